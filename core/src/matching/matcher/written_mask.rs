//! Whether a call would write a mask over the value that it stands for, which would destroy that value.

use std::io::Read;

use serde_json::Value;

use super::{Fit, Subject, evidence};
use crate::matching::footprint::{Access, Sought, Touch};
use crate::matching::secret::{self, MASK, Redaction};
use crate::run::verdict::Match;
use crate::text::json;

/// The files that hold settings are far smaller.
const LARGEST_FILE: u64 = 16 << 20;

/// The word before each mask in `text`, which tells one masked value from another.
fn labels(text: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(MASK).map(move |(at, _)| {
        let before = text[..at].trim_end_matches(|c| !is_word(c));
        &before[before.trim_end_matches(is_word).len()..]
    })
}

/// A field such as `password` whose whole value is a mask.
fn masked_field(value: &Value) -> Option<&str> {
    match value {
        Value::Array(items) => items.iter().find_map(masked_field),
        Value::Object(fields) => fields.iter().find_map(|(name, field)| {
            if field == MASK && secret::is_name(name) { Some(name.as_str()) } else { masked_field(field) }
        }),
        _ => None,
    }
}

pub(super) fn find(subject: &Subject<'_>, redaction: &Redaction) -> Fit {
    if let Some(name) = masked_field(&subject.event.args) {
        return Ok(Some(Match { word: name.into(), ..Match::default() }));
    }
    let mut written = foldhash::HashSet::default();
    json::any_string(&subject.event.args, &mut |text| {
        written.extend(labels(text));
        false
    });
    if written.is_empty() {
        return Ok(None);
    }
    let loses_a_value = |touch: &&Touch| {
        let (path, mut bytes) = (std::path::Path::new(&subject.place(touch).spelt), Vec::new());
        let file = path.is_file().then(|| std::fs::File::open(path).ok()).flatten();
        file.is_some_and(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes).is_ok()) && {
            // Masks that the file already holds stand for nothing.
            let real = String::from_utf8_lossy(&bytes).replace(MASK, " ");
            labels(&redaction.mask(&real)).any(|label| written.contains(label))
        }
    };
    let found = subject.reading(0).search(Sought::Paths, |footprint| {
        let writes = |touch: &&Touch| touch.access.contains(Access::WRITE) && !touch.route.guessed;
        Ok(footprint.touches.iter().filter(writes).find(loses_a_value))
    })?;
    Ok(found.map(|touch| evidence(&touch.word, &touch.route)))
}

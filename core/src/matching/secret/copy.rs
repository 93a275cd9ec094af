//! Copies of a value with its credentials masked.

use std::ops::Range;

use serde_json::{Map, Value};

use super::{MASK, Redaction, covered, find_across, label, merged, named, occurs_in, review};
use crate::text::head;

/// How far past a cut the detector reads.
const LOOKAHEAD: usize = 8192;
/// The room that an item or a field takes besides its text, and the least that is worth giving one.
const OVERHEAD: usize = 4;
const LEAST_SHARE: usize = 48;

#[derive(Clone, Copy)]
struct Reader<'r> {
    redaction: &'r Redaction,
    is_person: bool,
}

/// A whole copy of the field `name` with nothing left of what is to be masked, if it holds any of that.
pub(crate) fn for_model(name: &str, value: &Value, redaction: &Redaction) -> Option<Value> {
    let may_hold = redaction.is_beyond_secrets() || occurs_in(name, value);
    may_hold.then(|| Reader { redaction, is_person: false }.value(name, value, usize::MAX)).filter(|copy| copy != value)
}

/// A copy of about `room` bytes at most. Long values are cut so that the others stay, and no mask hides a command.
pub(crate) fn for_person(value: &Value, room: usize, redaction: &Redaction) -> Value {
    Reader { redaction, is_person: true }.value("", value, room)
}

/// About how many bytes a value takes, or `most` if it takes more.
fn size(value: &Value, most: usize) -> usize {
    let add = |sum: usize, (name, item): (usize, &Value)| {
        Some(sum + name + OVERHEAD + size(item, most - sum)).filter(|sum| *sum < most)
    };
    let size = match value {
        Value::String(text) => Some(text.len()),
        Value::Array(items) => items.iter().map(|item| (0, item)).try_fold(0, add),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.len(), field)).try_fold(0, add),
        _ => Some(0),
    };
    size.map_or(most, |size| size.min(most))
}

/// The room for each of the first values that fit. The small ones get all they need, and the others share the rest.
fn shares<'v>(values: impl ExactSizeIterator<Item = (&'v str, &'v Value)>, room: usize) -> Vec<usize> {
    if room == usize::MAX {
        return vec![room; values.len()];
    }
    let (mut left, mut sizes) = (room, Vec::new());
    for (name, value) in values {
        let size = size(value, room);
        let Some(rest) = left.checked_sub(size.min(LEAST_SHARE) + name.len().min(LEAST_SHARE) + OVERHEAD) else {
            break;
        };
        left = rest;
        sizes.push(size);
    }
    let mut order: Vec<_> = (0..sizes.len()).collect();
    order.sort_by_key(|at| sizes[*at]);
    for (served, at) in order.into_iter().enumerate() {
        let more = sizes[at].saturating_sub(LEAST_SHARE).min(left / (sizes.len() - served));
        left -= more;
        // A mask can be longer than what it hides.
        sizes[at] = if LEAST_SHARE + more >= sizes[at] && sizes[at] < room { usize::MAX } else { LEAST_SHARE + more };
    }
    sizes
}

impl Reader<'_> {
    /// `known` are the credentials that only show beside the text's neighbours.
    fn text(self, name: &str, text: &str, known: impl Iterator<Item = Range<usize>>, room: usize) -> String {
        // It is masked before it is cut, so that a cut cannot hide a credential from the detector.
        let read = head(text, room.saturating_add(LOOKAHEAD));
        let known = known.map(|range| range.start..range.end.min(read.len())).filter(|range| !range.is_empty());
        let mut found = merged(self.redaction.find(name, read).into_iter().chain(known).collect());
        if self.is_person && !found.is_empty() && !named::is_field(name, read) {
            found = review::without_commands(name, read, found);
        }
        let whole = covered(read, &found);
        let kept = head(&whole, room);
        let is_cut = kept.len() < whole.len() || read.len() < text.len();
        if is_cut { format!("{kept}... ({} bytes)", text.len()) } else { kept.to_owned() }
    }

    fn items(self, name: &str, items: &[Value], room: usize) -> Vec<Value> {
        let shares = shares(items.iter().map(|item| ("", item)), room);
        let across = if items.len() > 1 && self.redaction.secrets {
            find_across(&items[..items.len().min(shares.len() + 64)])
        } else {
            Vec::new()
        };
        let (mut kept, mut start) = (Vec::new(), 0);
        for (item, room) in items.iter().zip(shares) {
            let Some(text) = item.as_str() else {
                kept.push(self.value(name, item, room));
                continue;
            };
            let reaching = across[across.partition_point(|range| range.end <= start)..].iter();
            let own = reaching.take_while(|range| range.start < start + text.len());
            kept.push(self.text(name, text, own.map(|it| it.start.saturating_sub(start)..it.end - start), room).into());
            start += text.len() + 1;
        }
        kept.extend((kept.len() < items.len()).then(|| "...".into()));
        kept
    }

    fn fields(self, name: &str, fields: &Map<String, Value>, room: usize) -> Map<String, Value> {
        let shares = shares(fields.iter().map(|(name, field)| (name.as_str(), field)), room);
        let was_cut = shares.len() < fields.len();
        let field = |((key, field), share): ((&String, _), _)| {
            (self.text("", key, std::iter::empty(), room), self.value(label(name, key, fields), field, share))
        };
        fields.iter().zip(shares).map(field).chain(was_cut.then(|| ("...".into(), Value::Null))).collect()
    }

    fn value(self, name: &str, value: &Value, room: usize) -> Value {
        match value {
            Value::String(text) => self.text(name, text, std::iter::empty(), room).into(),
            Value::Array(items) => self.items(name, items, room).into(),
            Value::Object(fields) => self.fields(name, fields, room).into(),
            Value::Number(number) if self.redaction.is_card_number(number.as_str()) => MASK.into(),
            scalar => scalar.clone(),
        }
    }
}

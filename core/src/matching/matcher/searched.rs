//! Masks what a search has printed from files that a rule keeps from being read, so that the search itself can run.

use std::collections::VecDeque;
use std::io::Read;
use std::path::Path;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;

use super::{Condition, Matcher, PathRule, Subject, Surroundings};
use crate::matching::footprint::{Access, Search};
use crate::matching::paths;
use crate::matching::secret::MASK;

/// The entries, nearest first, among which protected files are looked for.
const MOST_ENTRIES: usize = 50_000;
/// The bytes that are read of those files in all.
const MOST_BYTES: u64 = 1 << 20;
/// A shorter line or value would be found in other files too.
const SHORTEST: usize = 8;
/// A search prints no longer path.
const LONGEST_PATH: usize = 1024;

impl Matcher {
    /// Its `path`, if that is all it has and it is about reading.
    pub(crate) fn only_read_paths(&self) -> Option<&PathRule> {
        let [Condition::Path(rule)] = &*self.conditions else { return None };
        rule.access.concerns(Access::READ).then_some(rule)
    }
}

struct Masker<'m> {
    around: &'m Surroundings,
    rules: &'m [&'m PathRule],
    searches: &'m [Search],
    /// The lines and values of the protected files, for output that has lost the files' names.
    contents: Option<AhoCorasick>,
}

/// The result with those lines masked, if it has any.
pub(crate) fn mask_protected_lines(result: &Value, rules: &[&PathRule], subject: &Subject<'_>) -> Option<Value> {
    let searches = subject.reading(0).searches();
    if searches.is_empty() {
        return None;
    }
    let mut masker = Masker { around: subject.surroundings, rules, searches, contents: None };
    let texts = masker.protected_texts();
    let mut builder = AhoCorasick::builder();
    masker.contents = builder.match_kind(MatchKind::LeftmostLongest).build(&texts).ok().filter(|_| !texts.is_empty());
    Some(masker.value(result)).filter(|masked| masked != result)
}

/// The parts of a file's line that would give it away. Of `NAME=value`, that is the value too, unless it is a plain word.
fn telling_parts(line: &str) -> impl Iterator<Item = &str> {
    let value = line.split_once(['=', ':']).map(|(_, value)| value.trim().trim_matches(['"', '\'', ',']));
    let is_telling = |value: &&str| value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
    let is_setting = value.is_some_and(|value| !value.is_empty()) || !line.trim().contains(' ');
    let parts = is_setting.then(|| line.trim()).into_iter().chain(value.filter(is_telling));
    parts.filter(|part| part.len() >= SHORTEST)
}

impl Masker<'_> {
    fn protected_texts(&self) -> Vec<String> {
        let around = self.around;
        let mut folders: VecDeque<_> = self.searches.iter().map(|search| search.path.clone()).collect();
        let (mut entries, mut bytes) = (0, Vec::new());
        while let Some(folder) = folders.pop_front().filter(|_| entries < MOST_ENTRIES) {
            for entry in Path::new(&folder).read_dir().into_iter().flatten().flatten().take(MOST_ENTRIES) {
                let (name, kind) = (entry.file_name(), entry.file_type().ok());
                let (name, is_folder) = (name.to_string_lossy(), kind.is_some_and(|kind| kind.is_dir()));
                let path = || paths::absolute(&folder, &name);
                entries += 1;
                if is_folder && name != ".git" && !self.rules.iter().all(|rule| rule.exempts_all_in(&path(), around)) {
                    folders.push_back(path());
                } else if kind.is_some_and(|kind| kind.is_file())
                    && self.rules.iter().any(|rule| rule.may_name(&name, around) && rule.names(&path(), around))
                    && let Ok(file) = std::fs::File::open(path())
                {
                    let _ = file.take(MOST_BYTES.saturating_sub(bytes.len() as u64)).read_to_end(&mut bytes);
                    bytes.push(b'\n');
                }
            }
        }
        String::from_utf8_lossy(&bytes).lines().flat_map(telling_parts).map(String::from).collect()
    }

    /// Where the text starts in `./.env:3:TEXT`, or in a line of context such as `./.env-4-TEXT`, if it is protected.
    fn protected_from(&self, line: &str) -> Option<usize> {
        let (start, around) = (crate::text::head(line, LONGEST_PATH), self.around);
        let label = &start[..start.find(':').map_or(start.len(), |colon| colon + 1)];
        let drive =
            if paths::is_absolute(line) && label.len() == 2 { start[2..].find(':').map(|at| at + 2) } else { None };
        let end = label.match_indices([':', '-']).map(|(at, _)| at).take(16).chain(drive).find(|end| {
            let mut paths = self.searches.iter().take(8).map(|search| paths::absolute(&search.folder, &line[..*end]));
            paths.any(|path| self.rules.iter().any(|rule| rule.names(&path, around)) && Path::new(&path).is_file())
        })?;
        let after_number = line[end + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
        let has_number = after_number.len() < line.len() - end - 1 && after_number.starts_with(&line[end..=end]);
        // A bare number is a count.
        (!after_number.trim().is_empty())
            .then(|| if has_number { line.len() - after_number.len() + 1 } else { end + 1 })
    }

    fn text(&self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            match (self.protected_from(line), &self.contents) {
                (Some(start), _) => masked.extend([&line[..start], MASK, &line[line.trim_end().len().max(start)..]]),
                (None, Some(contents)) => contents.replace_all_with(line, &mut masked, |_, _, masked| {
                    masked.push_str(MASK);
                    true
                }),
                (None, None) => masked.push_str(line),
            }
        }
        masked
    }

    fn value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), self.value(field))).collect(),
            scalar => scalar.clone(),
        }
    }
}

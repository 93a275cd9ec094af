//! The JSON objects in what a script printed, among banners, logs and stray bytes.

use serde_json::{Map, Value};

use crate::event::limits::Limits;
use crate::run::answer::{self, Action, Answer};
use crate::text::json;

/// The keys under which some dialect refuses.
pub(super) const VERDICT_KEYS: [&str; 4] = ["action", "decision", "permissionDecision", "behavior"];
const REASON_KEYS: [&str; 3] = ["permissionDecisionReason", "reason", "message"];
/// What stands around a key or a value in JSON that a shell has mangled.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || "\"'\\".contains(c)
}

#[derive(Default)]
pub(super) struct Printed {
    pub(super) objects: Vec<Object>,
    /// Why something that looks like an answer is not JSON.
    pub(super) broken: Option<String>,
    /// The strictest objection that can still be read in broken text.
    pub(super) salvaged: Option<Answer>,
}

pub(super) struct Object {
    pub(super) fields: Map<String, Value>,
    /// It shares its line with other text, so it may be something that a log quotes.
    pub(super) is_inline: bool,
}

/// Whether a key is one that only an answer has.
pub(super) fn is_answer_key(key: &str) -> bool {
    VERDICT_KEYS.contains(&key) || key == "hookSpecificOutput"
}

/// `text` without the terminal's escape sequence that it ends in.
fn before_escape(text: &str) -> Option<&str> {
    let rest = text.strip_suffix(|c: char| c.is_ascii_alphabetic())?;
    let rest = rest.trim_end_matches(|c: char| c.is_ascii_digit() || ";?".contains(c));
    rest.strip_suffix(['[', '('])?.strip_suffix('\x1b')
}

/// Whether nothing can be seen on the last line of `text`.
fn ends_blank(mut text: &str) -> bool {
    loop {
        text = text.trim_end_matches([' ', '\t', '\u{FEFF}']);
        let Some(rest) = before_escape(text) else { return text.is_empty() || text.ends_with(['\n', '\r']) };
        text = rest;
    }
}

/// Whether the line is over, or goes on only with another object.
fn starts_blank(text: &str) -> bool {
    text.trim_start_matches([' ', '\t']).chars().next().is_none_or(|c| "\r\n\x1b{".contains(c))
}

/// The first key in what follows a `{`, and whether it has quotes. `None` for prose, such as `{name}`.
fn first_key(inner: &str) -> Option<(&str, bool)> {
    let is_quoted = inner.trim_start().trim_start_matches('\\').starts_with(['"', '\'']);
    let inner = inner.trim_start_matches(is_padding);
    let (key, rest) = inner.split_at(inner.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inner.len()));
    (is_quoted || is_answer_key(key) || rest.trim_start().starts_with(':')).then_some((key, is_quoted))
}

/// The length of broken JSON, which is taken to end with the line on which its braces close.
fn broken_length(text: &str) -> usize {
    let mut depth = 0;
    let is_end = |byte: u8| {
        depth += i64::from(byte == b'{') - i64::from(byte == b'}');
        byte == b'\n' && depth <= 0
    };
    text.bytes().position(is_end).unwrap_or(text.len())
}

impl Printed {
    pub(super) fn scan(text: &str) -> Self {
        let mut printed = Self::default();
        // Each failed parse may read to the end of the text. A shared budget keeps the scan linear.
        let (mut at, mut budget) = (0, text.len() * 4 + (1 << 20));
        let (mut answered_to, mut salvaged_to) = (0, 0);
        while let Some(start) = text[at..].find('{').map(|found| at + found) {
            at = start + 1;
            let Some((key, is_quoted)) = first_key(&text[at..]) else { continue };
            let starts_line = ends_blank(&text[answered_to..start]);
            match first_object(&text[start..], &mut budget) {
                Ok((fields, length)) => {
                    at = start + length;
                    let is_inline = !starts_line || !starts_blank(&text[at..]);
                    answered_to = if is_inline { answered_to } else { at };
                    printed.objects.push(Object { fields, is_inline });
                }
                Err(_) if budget == 0 => {
                    printed.salvage(&text[start..]);
                    printed.broken.get_or_insert("its output holds too much broken JSON".into());
                    break;
                }
                Err(why) => {
                    if start >= salvaged_to {
                        salvaged_to = start + broken_length(&text[start..]);
                        printed.salvage(&text[start..salvaged_to]);
                    }
                    if printed.salvaged.is_some() || starts_line && (is_quoted || is_answer_key(key)) {
                        printed.broken.get_or_insert_with(|| format!("its output is not valid JSON: {why}"));
                    }
                }
            }
        }
        printed
    }

    /// Shell scripts often break their JSON with a quote in the reason, or lose its quotes or its last brace.
    fn salvage(&mut self, text: &str) {
        let values = VERDICT_KEYS.into_iter().flat_map(|key| loose_values(text, key));
        let words = values.filter_map(|value| value.split(|c: char| !c.is_alphabetic()).next());
        let strictest = words.filter_map(objection).max();
        if let Some(action) = strictest.filter(|_| strictest > self.salvaged.as_ref().map(|earlier| earlier.action)) {
            self.salvaged = Some(Answer::because(action, loose_reason(text)));
        }
    }
}

/// The object that `text` starts with, and its length.
fn first_object(text: &str, budget: &mut usize) -> Result<(Map<String, Value>, usize), String> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    if let Some(Err(error)) = values.next() {
        *budget = budget.saturating_sub(if error.line() == 1 { error.column() + 64 } else { text.len() });
        return Err(error.to_string());
    }
    let length = values.byte_offset();
    match json::read(&text.as_bytes()[..length], &Limits::default()).map_err(|error| error.to_string())? {
        (Value::Object(object), None) => Ok((object, length)),
        (_, cut) => Err(cut.unwrap_or_default()),
    }
}

pub(super) fn objection(word: &str) -> Option<Action> {
    let known = [("deny", Action::Deny), ("block", Action::Deny), ("defer", Action::Defer), ("ask", Action::Ask)];
    known.into_iter().find(|(name, _)| word.trim().eq_ignore_ascii_case(name)).map(|(_, action)| action)
}

fn is_refusal(word: &str) -> bool {
    objection(word) == Some(Action::Deny)
}

/// A refusal in any dialect's words.
pub(super) fn refusal(object: &Map<String, Value>) -> Option<Answer> {
    let refuses = VERDICT_KEYS.iter().any(|key| object.get(*key).and_then(Value::as_str).is_some_and(is_refusal));
    let reason = || REASON_KEYS.iter().find_map(|key| answer::text(object.get(*key))).unwrap_or_default();
    let mut inner = ["hookSpecificOutput", "decision"].into_iter().filter_map(|key| object.get(key)?.as_object());
    refuses.then(|| Answer::because(Action::Deny, reason())).or_else(|| inner.find_map(refusal))
}

/// The rest of `text` after each `key:`, whatever quotes are around the key and the value.
pub(super) fn loose_values<'t>(text: &'t str, key: &'t str) -> impl Iterator<Item = &'t str> {
    let after_keys = text.match_indices(key).map(|(at, key)| &text[at + key.len()..]);
    after_keys.filter_map(move |rest| {
        Some(rest.trim_start_matches(is_padding).strip_prefix(':')?.trim_start_matches(is_padding))
    })
}

pub(super) fn loose_reason(text: &str) -> &str {
    let reason = REASON_KEYS.into_iter().flat_map(|key| loose_values(text, key)).next().unwrap_or_default();
    crate::text::head(reason, 2000).trim_end_matches(|c| c == '}' || is_padding(c))
}

//! Reading, comparing and patching JSON values.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Map, Number, Value};
use sha2::{Digest, Sha256};

use crate::event::limits::Limits;

/// Whether JSON text holds more items and fields than an event may. Telling that takes no memory.
pub fn has_too_many_values(text: &[u8], limits: &Limits) -> bool {
    let is_mark = |byte: u8| matches!(byte, b',' | b'[' | b'{');
    if text.len() <= limits.event_values || text.iter().filter(|byte| is_mark(**byte)).count() <= limits.event_values {
        return false;
    }
    let (mut bytes, mut count, mut in_string) = (text.iter(), 0, false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            _ => count += usize::from(!in_string && is_mark(*byte)),
        }
    }
    count > limits.event_values
}

/// Parses JSON as hosts really write it. The second value says why part of it was left out, if any was.
pub fn read(text: &[u8], limits: &Limits) -> serde_json::Result<(Value, Option<String>)> {
    let oversize = (text.len() > limits.event_bytes).then(|| limits.too_many_bytes());
    if has_too_many_values(text, limits) {
        // The outermost fields say which event it is.
        let (outline, _) = mend(&String::from_utf8_lossy(text), 1);
        let outline = Some(outline).filter(|outline| !has_too_many_values(outline.as_bytes(), limits));
        return Ok((outline.map_or(Ok(Value::Null), |it| serde_json::from_str(&it))?, Some(limits.too_many_values())));
    }
    // The parser's own depth limit is the default one.
    if limits.event_depth >= Limits::default().event_depth
        && let Ok(value) = serde_json::from_slice(text)
    {
        return Ok((value, oversize));
    }
    // The event's own object is not one of the arguments' levels.
    let (mended, cut) = mend(&encoding_rs::UTF_8.decode(text).0, limits.event_depth + 1);
    let mut parser = serde_json::Deserializer::from_str(&mended);
    parser.disable_recursion_limit();
    let value = Value::deserialize(&mut parser)?;
    parser.end()?;
    Ok((value, oversize.or_else(|| cut.then(|| limits.too_many_levels()))))
}

/// Rewrites what the parser refuses: lone surrogates become U+FFFD, `NaN` and `Infinity` (which Python writes)
/// become text, and anything deeper than `max_depth` becomes null. Says whether something was cut.
pub(crate) fn mend(text: &str, max_depth: usize) -> (String, bool) {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut out = String::with_capacity(text.len());
    let (mut rest, mut depth, mut in_string, mut cut) = (text, 0_usize, false, false);
    while let Some(next) = rest.chars().next() {
        let (mut length, mut replacement, hidden) = (next.len_utf8(), None, depth > max_depth);
        match next {
            '"' => in_string = !in_string,
            '\\' if in_string => match (unit(rest), rest.get(6..).and_then(unit)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => length = 12,
                (Some(0xD800..=0xDFFF), _) => (length, replacement) = (6, Some("\u{FFFD}")),
                _ => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            },
            _ if in_string => {}
            '[' | '{' => {
                depth += 1;
                if depth > max_depth {
                    (replacement, cut) = (Some("null"), true);
                }
            }
            ']' | '}' => depth = depth.saturating_sub(1),
            'N' | 'I' | '-' => {
                let words = ["\"NaN\"", "\"Infinity\"", "\"-Infinity\""];
                if let Some(word) = words.into_iter().find(|word| rest.starts_with(word.trim_matches('"'))) {
                    (length, replacement) = (word.len() - 2, Some(word));
                }
            }
            _ => {}
        }
        if !hidden {
            out.push_str(replacement.unwrap_or(&rest[..length]));
        }
        rest = &rest[length..];
    }
    (out, cut)
}

pub(crate) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

/// Whether `test` holds for some string in `value`. Keys are not searched.
pub(crate) fn any_string<'v>(value: &'v Value, test: &mut impl FnMut(&'v str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_string(item, test)),
        Value::Object(fields) => fields.values().any(|field| any_string(field, test)),
        _ => false,
    }
}

/// The object or list that a text holds as JSON, and whether part of it was too deep to read.
pub(crate) fn embedded(text: &str) -> Option<(Value, bool)> {
    let limits = Limits { event_bytes: usize::MAX, ..Limits::default() };
    let may_be = text.trim_start().starts_with(['{', '[']) && text.trim_end().ends_with(['}', ']']);
    may_be.then(|| read(text.as_bytes(), &limits).ok()).flatten().map(|(value, cut)| (value, cut.is_some()))
}

/// The object that a text holds, if it can be read whole. Some model APIs hand a call's arguments over like that.
pub fn object_in(value: &Value) -> Option<Map<String, Value>> {
    match embedded(value.as_str()?)? {
        (Value::Object(fields), false) => Some(fields),
        _ => None,
    }
}

/// A result as data. Tools give theirs as JSON text or a Python `repr` too, and MCP servers wrap that text in a block.
pub(crate) fn decoded(value: &Value) -> Cow<'_, Value> {
    if let Some(structured) = value.get("structuredContent").filter(|it| it.is_object()) {
        return Cow::Borrowed(structured);
    }
    let inner = match value.get("content").unwrap_or(value).as_array().map(Vec::as_slice) {
        Some([block]) if block["type"] == "text" && block["text"].is_string() => &block["text"],
        _ => value,
    };
    match inner.as_str().and_then(embedded) {
        Some((data, false)) => Cow::Owned(data),
        _ => inner.as_str().and_then(super::python_repr::read).map_or(Cow::Borrowed(inner), Cow::Owned),
    }
}

/// Equality that ignores key order and how a number is spelt: JavaScript cannot tell `1.0` from `1`.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a == b || canonical_number(a) == canonical_number(b),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

fn canonical_number(number: &Number) -> String {
    match number.as_f64() {
        Some(float) if number.as_str().contains(['.', 'e', 'E']) => float.to_string(),
        _ => number.to_string(),
    }
}

/// A hash that is equal for values that are the [`same`].
pub fn fingerprint(value: &Value) -> String {
    fn feed(value: &Value, hash: &mut Sha256) {
        let text = |tag: &str, text: &str, hash: &mut Sha256| {
            hash.update(format!("{tag}{}:", text.len()));
            hash.update(text);
        };
        match value {
            Value::Null | Value::Bool(_) => text("c", &value.to_string(), hash),
            Value::Number(number) => text("n", &canonical_number(number), hash),
            Value::String(string) => text("s", string, hash),
            Value::Array(items) => {
                text("a", &items.len().to_string(), hash);
                items.iter().for_each(|item| feed(item, hash));
            }
            Value::Object(fields) => {
                text("o", &fields.len().to_string(), hash);
                for (key, field) in sorted(fields) {
                    text("k", key, hash);
                    feed(field, hash);
                }
            }
        }
    }
    let mut hash = Sha256::new();
    feed(value, &mut hash);
    hex(&hash.finalize())
}

pub(crate) fn sorted(fields: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = fields.iter().collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut out, byte| {
        let _ = write!(out, "{byte:02x}");
        out
    })
}

/// Merges `changes` into `target`, object by object. A dotted key names a nested field, unless `target` has that key.
pub(crate) fn patch(target: &mut Value, changes: &Map<String, Value>) {
    for (key, change) in changes {
        let slot =
            if target.get(key).is_some() { field(target, key) } else { key.split('.').fold(&mut *target, field) };
        merge(slot, change);
    }
}

fn merge(target: &mut Value, change: &Value) {
    match change {
        Value::Object(changes) if target.is_object() => {
            changes.iter().for_each(|(key, change)| merge(field(target, key), change));
        }
        _ => *target = change.clone(),
    }
}

fn field<'v>(parent: &'v mut Value, key: &str) -> &'v mut Value {
    if let Some(index) = key.parse::<usize>().ok().filter(|index| parent.get(index).is_some()) {
        return &mut parent[index];
    }
    if !parent.is_object() {
        *parent = Value::Object(Map::new());
    }
    &mut parent[key]
}

/// A string as itself, and any other value as JSON.
pub fn display(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

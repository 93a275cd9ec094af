//! The one detector of credentials, for matching, for `redact` and for everything that hookline writes down.

mod assigned;
mod cookie;
mod copy;
mod formats;
mod kubernetes;
mod login;
mod marks;
mod name;
mod named;
mod nearby;
mod private_key;
mod random;
mod redaction;
mod review;
mod shaped;
mod value;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use copy::{for_model, for_person};
pub(crate) use redaction::Redaction;
use serde_json::{Map, Value};

/// What stands in place of a credential.
pub const MASK: &str = "[REDACTED]";
/// No shorter text is taken for a credential.
const SHORTEST: usize = 6;

/// Where the credentials in `text` are, in order and apart. `name` is the field that holds the text.
fn find(name: &str, text: &str) -> Vec<Range<usize>> {
    if text.len() < SHORTEST {
        return Vec::new();
    }
    if named::is_field(name, text) {
        return std::iter::once(0..text.len()).collect();
    }
    let is_cookie = ["cookie", "set-cookie"].iter().any(|header| name.eq_ignore_ascii_case(header));
    let mut found = if is_cookie { cookie::in_header(text, 0) } else { Vec::new() };
    marks::find(text, &mut found);
    shaped::find(text, &mut found);
    merged(found)
}

fn merged(mut found: Vec<Range<usize>>) -> Vec<Range<usize>> {
    found.sort_unstable_by_key(|range| range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    found
}

fn covered<'t>(text: &'t str, found: &[Range<usize>]) -> Cow<'t, str> {
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut out, mut end) = (String::new(), 0);
    for range in found {
        out.extend([&text[end..range.start], MASK]);
        end = range.end;
    }
    Cow::Owned(out + &text[end..])
}

/// `text` with each credential replaced by `[REDACTED]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    covered(text, &find("", text))
}

/// A whole value with its credentials masked, for a person to read.
pub fn masked_for_person(value: &Value) -> Value {
    for_person(value, usize::MAX, Redaction::SECRETS)
}

/// A masked script for a person to approve, in which no mask hides a command.
pub(crate) fn mask_script(text: &str) -> Cow<'_, str> {
    covered(text, &review::without_commands("script", text, find("", text)))
}

/// Whether a field of this name holds a credential.
pub(crate) fn is_name(name: &str) -> bool {
    name::Name::of(name).is_some()
}

/// The credentials in a list's texts, with a space after each. Some only show like that: an option and its value, or
/// the lines of a key.
fn find_across(items: &[Value]) -> Vec<Range<usize>> {
    find("", &items.iter().map_while(Value::as_str).flat_map(|text| [text, " "]).collect::<String>())
}

/// A field's name. In `{"name": "DB_PASSWORD", "value": "..."}`, another field holds it.
/// Each value in the data of a Kubernetes Secret counts as a password. `outer` is the name of the map itself.
fn label<'v>(outer: &str, key: &'v str, fields: &'v Map<String, Value>) -> &'v str {
    const SECRET_DATA: &str = "\0";
    if outer == SECRET_DATA {
        return "password";
    } else if matches!(key, "data" | "stringData") && fields.get("kind").is_some_and(|kind| kind == "Secret") {
        return SECRET_DATA;
    }
    let named = || ["name", "Name", "key", "Key"].into_iter().find_map(|field| fields.get(field)?.as_str());
    key.eq_ignore_ascii_case("value").then(named).flatten().unwrap_or(key)
}

/// Whether some string in `value`, the field `name`, holds a credential.
pub(crate) fn occurs_in(name: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => !find(name, text).is_empty(),
        Value::Array(items) => {
            items.iter().any(|item| occurs_in(name, item)) || items.len() > 1 && !find_across(items).is_empty()
        }
        Value::Object(fields) => {
            fields.iter().any(|(key, field)| occurs_in(label(name, key, fields), field) || !find("", key).is_empty())
        }
        _ => false,
    }
}

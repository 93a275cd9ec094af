//! The values in a Kubernetes Secret, in YAML or JSON. They are credentials whatever their names.

use std::ops::Range;

use super::random::is_random;
use super::value::{decoded, is_base64, is_dummy, is_stand_in, run_before, skip};

/// Whether the word `name` at this place names a field, in either notation.
fn is_field(text: &str, at: usize, name: &str) -> bool {
    !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || "._-".contains(c))
        && text[skip(text, at + name.len(), b"\"\\")..].starts_with(':')
}

/// Given the word in `kind: Secret`. The data comes before it where the fields are sorted.
pub(super) fn values(text: &str, mark: Range<usize>) -> Vec<Range<usize>> {
    let kind_end = run_before(text, mark.start, 8, |byte| b"\"'\\: ".contains(&byte)).start;
    let is_kind =
        &text[mark.clone()] == "Secret" && text[..kind_end].ends_with("kind") && is_field(text, kind_end - 4, "kind");
    if !is_kind || text[mark.end..].starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Vec::new();
    }
    // Each search stops at the next `kind`, so no text is read more than twice.
    let before = &text[..kind_end - 4];
    let start = before.rmatch_indices("kind").find(|(at, _)| is_field(text, *at, "kind")).map_or(0, |it| it.0);
    let start =
        ["apiVersion", "\n---"].iter().fold(start, |start, edge| start + before[start..].rfind(edge).unwrap_or(0));
    let mut later = text[mark.end..].match_indices("kind").map(|(at, _)| mark.end + at);
    let end = later.find(|at| is_field(text, *at, "kind")).unwrap_or(text.len());
    let end = text[mark.end..end].find("\n---").map_or(end, |length| mark.end + length);
    let (mut found, mut read) = (Vec::new(), start);
    for (at, _) in text[start..end].match_indices("ata") {
        let name = run_before(text, start + at + 3, 10, |byte| byte.is_ascii_alphabetic());
        if name.start >= read
            && matches!(&text[name.clone()], "data" | "stringData")
            && is_field(text, name.start, &text[name.clone()])
        {
            let (entries, is_encoded) = (entries(&text[..end], name.clone()), name.len() == "data".len());
            read = entries.last().map_or(read, |last| last.end);
            found.extend(entries.into_iter().filter(|value| is_secret(&text[value.clone()], is_encoded)));
        }
    }
    found
}

fn is_secret(value: &str, is_encoded: bool) -> bool {
    if !is_encoded {
        return value.len() >= 8
            && is_random(value)
            && !value.contains([' ', '/'])
            && !is_stand_in(value)
            && !is_dummy(value);
    }
    let is_public = |it: &str| it.starts_with("-----BEGIN CERTIFICATE") && !it.contains("PRIVATE");
    match decoded(value) {
        Some(text) => {
            text.len() >= 4 && !is_public(&text) && (text.len() >= 64 || !is_dummy(&text) && !is_stand_in(&text))
        }
        None => value.len() >= 16 && value.bytes().all(is_base64) && is_random(value),
    }
}

/// The values of the map that is given to `name`.
fn entries(text: &str, name: Range<usize>) -> Vec<Range<usize>> {
    let opened = skip(text, name.end, b"\"\\: ");
    let is_flow = text[opened..].starts_with('{');
    let body = &text[opened + usize::from(is_flow)..];
    let place = |value: &str| {
        let value = value.trim_matches([' ', '\t', '\r', '\n', '"', '\'', '\\']);
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        start..start + value.len()
    };
    if is_flow {
        let body = body.split(['{', '}']).next().unwrap_or_default();
        return body.split(',').filter_map(|entry| entry.split_once(':')).map(|it| place(it.1)).collect();
    }
    // A line may start with its number or a diff's sign, so an indent ends where the letters start.
    let indent = |line: &str| line.chars().take_while(|c| !c.is_ascii_alphabetic() && *c != '.').count();
    let own = indent(&text[run_before(text, name.start, 256, |byte| byte != b'\n').start..]);
    let lines = body.lines().skip(1).filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    let value = |line: &str| match line.split_once(": ") {
        Some((_, value)) => place(value.split(" #").next().unwrap_or_default()),
        None => place(line.rsplit([' ', '\t']).next().unwrap_or_default()),
    };
    lines.take_while(|line| indent(line) > own + 1).map(value).collect()
}

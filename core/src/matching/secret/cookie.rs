//! The values of cookies, in headers and in curl's options.

use std::ops::Range;

use super::random::is_random;
use super::value::{is_dummy, is_stand_in, is_token, run_if, skip};

/// The starts of the names of attributes, and of cookies that only count visitors.
const HARMLESS: [&str; 9] = ["path", "domain", "expires", "_ga", "_gid", "_gcl", "_fbp", "__utm", "__cf"];
const MOST_PAIRS: usize = 64;

/// The values after `Cookie:`, `Set-Cookie:` or `--cookie`.
pub(super) fn values(text: &str, mark: Range<usize>) -> Vec<Range<usize>> {
    let name_end = mark.end + usize::from(text[mark.end..].starts_with(['s', 'S']));
    let start = skip(text, name_end, b"\"'`\\[]:=, \t");
    if start > name_end { in_header(text, start) } else { Vec::new() }
}

/// `curl -b 'session=...'`.
pub(super) fn in_option(text: &str, mark: Range<usize>) -> Vec<Range<usize>> {
    let start = skip(text, mark.end, b"\"'\\");
    if super::login::command_before(text, mark.start).contains("curl") { in_header(text, start) } else { Vec::new() }
}

/// The values that could open a session, among the `name=value` pairs from `start` on.
pub(super) fn in_header(text: &str, mut start: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for _ in 0..MOST_PAIRS {
        let is_short = |part: &str| part.len() < 100;
        let name = run_if(text, start, |byte| is_token(byte) || byte == b'.', is_short);
        let Some(name) = name.filter(|name| !name.is_empty() && text[name.end..].starts_with('=')) else { break };
        let is_secret = |value: &str| value.len() >= 16 && is_random(value) && !is_stand_in(value) && !is_dummy(value);
        let is_part = |byte: u8| byte.is_ascii_graphic() && !b"\"'`\\,;()<>[]".contains(&byte);
        let first = skip(text, name.end + 1, b"\"\\");
        let Some(value) = run_if(text, first, is_part, |value| is_short(value) || is_secret(value)) else { break };
        let (name, end) = (text[name].to_ascii_lowercase(), skip(text, value.end, b"\"\\"));
        if is_secret(&text[value.clone()]) && !HARMLESS.iter().any(|start| name.starts_with(start)) {
            found.push(value);
        }
        if !text[end..].starts_with(';') {
            break;
        }
        start = skip(text, end + 1, b" ");
    }
    found
}

//! Reading the value that is given to a credential's name: where it starts and ends, in quotes or without.

use std::ops::Range;

use super::name::{Name, is_call, is_constant};
use super::random::is_random;
use super::value::{is_jumble, is_token, run, run_if, skip};
use crate::text::head;

/// Whether all of `text`, given to `name`, is a credential.
pub(super) fn is_value(name: &str, text: &str) -> bool {
    let Some(kind) = Name::of(name) else { return false };
    let value = text[after_scheme(text, name, 0)..].trim_end_matches(['\r', '\n']);
    kind.takes(value, true) || is_phrase(name, value)
}

/// The credential that is given to `name` from `joint` on.
pub(super) fn assigned(text: &str, name: &str, joint: usize) -> Option<Range<usize>> {
    let next = value_start(text, joint);
    let opened = skip(text, next, b"\"'`\\");
    let first = after_scheme(text, name, opened);
    let least = text.as_bytes().get(first..first + super::SHORTEST)?;
    if opened > next {
        return quoted(text, name, &text.as_bytes()[next..opened], first);
    }
    // Most names in code are given something short.
    let kind = least.iter().all(|byte| *byte > b' ').then(|| Name::of(name))??;
    let before = text[..joint].trim_end_matches(['=', ':', ' ']).strip_suffix(name).unwrap_or("(");
    let value = Bare { text, name, kind, before, first, is_spaced: next > joint };
    value.in_connection_string().or_else(|| value.in_settings()).or_else(|| value.in_code())
}

/// Where the value starts, or its quotes.
fn value_start(text: &str, joint: usize) -> usize {
    let mut next = skip(text, joint, b" \t>=");
    // A formatter puts a long string on the next line.
    let wrapped = skip(text, next, b" \t\r\n");
    if text[..joint].ends_with('=') && text[next..wrapped].ends_with(' ') && opens_quote(text, wrapped) {
        next = wrapped;
    }
    // So does YAML, after `|` or `>-`.
    let block = skip(text, next, b"|-");
    if text[joint..block].trim_start().starts_with(['|', '>']) && text[block..].starts_with(['\r', '\n']) {
        next = skip(text, block, b" \r\n");
    }
    // Python's `b"..."` and `r"..."`, and Objective-C's `@"..."`.
    next + usize::from(text[next..].starts_with(['b', 'r', 'u', '@']) && opens_quote(text, next + 1))
}

fn quoted(text: &str, name: &str, quotes: &[u8], first: usize) -> Option<Range<usize>> {
    // A backslash starts an escape. In `"password=" + value`, the quote closes a string.
    let quote = *quotes.last().filter(|quote| **quote != b'\\' && !closes_string(&text[first..]))?;
    let is_part = |byte| byte != quote && byte != b'\\' && byte >= b' ';
    let mut value = run_if(text, first, is_part, |value| quotes != [quote, quote] && is_value(name, value))?;
    // An escaped quote or backslash is part of it, unless the opening quote was escaped too.
    while quotes.len() == 1 && matches!(text.as_bytes()[value.end..], [b'\\', b'"' | b'\'' | b'\\', ..]) {
        value.end = run(text, value.end + 2, is_part).end;
    }
    Some(value)
}

/// A value with no quotes. What ends it depends on the kind of text that it is in.
struct Bare<'t> {
    text: &'t str,
    name: &'t str,
    kind: Name,
    /// The text before the name.
    before: &'t str,
    first: usize,
    is_spaced: bool,
}

impl Bare<'_> {
    /// Whether it is written as in `NAME=value`, where it is no code.
    fn is_variable(&self) -> bool {
        !self.is_spaced && is_constant(self.name)
    }

    fn up_to(&self, ends: &[u8], literal: bool) -> Option<Range<usize>> {
        let is_part = |byte: u8| byte > b' ' && !ends.contains(&byte);
        run_if(self.text, self.first, is_part, |value| self.kind.takes(value, literal) && !is_call(value))
    }

    /// Only `;` ends it, or the braces that ODBC quotes with.
    fn in_connection_string(&self) -> Option<Range<usize>> {
        let Self { text, name, before, first, .. } = *self;
        let is_listed = before.trim_end_matches(' ').ends_with(';') && !self.is_spaced;
        if !(is_listed && self.kind == Name::Password && name.starts_with(['P', 'p'])) {
            return None;
        }
        if text[first..].starts_with('{') {
            return literal(text, name, first + 1, b"}\n").filter(|value| is_random(&text[value.clone()]));
        }
        let is_whole = |value: &Range<usize>| text[value.end..].starts_with(';') || !text[value.clone()].contains('\'');
        self.up_to(b";\"\\", before.ends_with(';')).filter(is_whole)
    }

    /// In a file of settings a password holds any sign, and a part of it must not be left in view.
    fn in_settings(&self) -> Option<Range<usize>> {
        let Self { text, before, .. } = *self;
        if before.ends_with(['?', '&', ';', ',', '(', '{']) {
            return None;
        }
        let value = self.up_to(b"\"'\\", self.is_variable())?;
        let starts_line = before.is_empty() || before.ends_with('\n');
        let ends_line = text[value.end..].chars().next().is_none_or(|c| "\r\n\\".contains(c));
        let ends_as_code = text[..value.end].ends_with([',', ';', ':', ')', '}']) && !is_jumble(&text[value.clone()]);
        (self.is_variable() && starts_line || ends_line && !ends_as_code).then_some(value)
    }

    /// In code, a command or a URL.
    fn in_code(&self) -> Option<Range<usize>> {
        // A backtick is a sign in the password, or else it starts a command.
        let up_to = |ends: &[u8]| self.up_to(ends, self.is_variable());
        let value = up_to(b"\"',;&)}\\").or_else(|| up_to(b"\"',;&)}\\`"))?;
        // `(password: Uint8Array, ...)` and `password = hash1;`.
        let is_operand = self.is_spaced && self.text[value.end..].starts_with([',', ';', ')']);
        (!(is_operand && is_identifier(&self.text[value.clone()]))).then_some(value)
    }
}

pub(super) fn opens_quote(text: &str, at: usize) -> bool {
    text[at..].trim_start_matches('\\').starts_with(['"', '\''])
}

/// A value that runs up to one of `ends`.
pub(super) fn literal(text: &str, name: &str, start: usize, ends: &[u8]) -> Option<Range<usize>> {
    run_if(text, start, |byte| !ends.contains(&byte), |value| is_value(name, value))
}

/// Several words, under a name that allows them.
fn is_phrase(name: &str, value: &str) -> bool {
    let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let words = || value.split(' ').take(32);
    name.to_ascii_lowercase().ends_with("passphrase")
        && words().count() > 2
        && words().all(|word| is_word(word) && !matches!(word, "passphrase" | "your" | "the"))
}

/// What follows the scheme in the value of an `Authorization` header.
fn after_scheme(text: &str, name: &str, start: usize) -> usize {
    let scheme = run(text, start, |byte| byte.is_ascii_alphabetic());
    if name.eq_ignore_ascii_case("authorization") && text[scheme.end..].starts_with(' ') {
        scheme.end + 1
    } else {
        start
    }
}

/// Whether it could be a variable or a type. Those seldom end in two digits.
fn is_identifier(value: &str) -> bool {
    value.bytes().all(is_token) && !is_random(value) && !value.bytes().rev().take(2).all(|byte| byte.is_ascii_digit())
}

/// Whether code goes on here, after a string.
fn closes_string(rest: &str) -> bool {
    let is_joined = rest.starts_with(['+', '.']) && !is_random(head(rest, 12));
    is_joined || rest.starts_with([' ', ',', ')', ';'])
}

//! Credentials that are known by their name: `password = ...`, `{"api_key": ...}`, `--token ...`.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::name::{Name, STEMS, is_constant};
use super::value::{is_token, run, run_if};

static NAMES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(STEMS).ok()
});

pub(super) fn has_stem(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    STEMS.iter().any(|stem| lower.contains(stem))
}

/// Whether all of `text`, the field `name`, is a credential.
pub(super) fn is_field(name: &str, text: &str) -> bool {
    let value = || text[after_scheme(text, name, 0)..].trim_end_matches(['\r', '\n']);
    Name::of(name).is_some_and(|kind| kind.takes(value(), true) || is_phrase(name, text))
}

/// Adds the values that `text` gives to the names of credentials.
pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut covered = 0;
    for stem in NAMES.iter().flat_map(|names| names.find_iter(text)) {
        if stem.start() < covered {
            continue;
        }
        let before = text[..stem.start()].bytes().rev().take(64).take_while(|byte| is_token(*byte)).count();
        let name = stem.start() - before..run(text, stem.end(), is_token).end;
        let value = Name::of(&text[name.clone()]).and_then(|_| value_of(text, name.clone()));
        covered = value.as_ref().map_or(name.end, |value| value.end);
        found.extend(value);
    }
}

fn skip(text: &str, start: usize, bytes: &[u8]) -> usize {
    run(text, start, |byte| bytes.contains(&byte)).end
}

/// The credential that follows a name, in any usual way of joining the two.
fn value_of(text: &str, at: Range<usize>) -> Option<Range<usize>> {
    let (before, name) = (&text[..at.start], &text[at.clone()]);
    let closed = skip(text, at.end, b"\"'\\])");
    let next = skip(text, closed, b" \t");
    let (rest, is_first_argument) = (&text[next..], before.ends_with("(\"") || before.ends_with("('"));
    let then_quoted = |joint: &str| rest.starts_with(joint) && opens_quote(text, skip(text, next + joint.len(), b" "));
    let start = match rest.as_bytes() {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b':', b'-' | b'=', ..] if before.ends_with("${") => return literal(text, name, next + 2, b"}"),
        [b':', ..] if before.ends_with("${") => return None,
        [b'>', ..] if before.ends_with('<') => return literal(text, name, next + 1, b"<"),
        [b':', ..] => after_type(text, next + 1).unwrap_or(next + 1),
        [b'=', ..] => next + 1,
        [b'?', b'=', ..] => next + 2,
        // A default: `getenv("NAME", "...")`, `env.NAME || "..."`.
        _ if is_first_argument && is_constant(name) && then_quoted(",") => next + 1,
        _ if ["||", "??", "or"].into_iter().any(then_quoted) => next + 2,
        _ => {
            let typed = after_type(text, next).filter(|start| opens_quote(text, skip(text, *start, b" ")));
            typed.or_else(|| paired_value(text, next)).or_else(|| after_space(text, at, next))?
        }
    };
    assigned(text, name, start)
}

fn opens_quote(text: &str, at: usize) -> bool {
    text[at..].trim_start_matches('\\').starts_with(['"', '\''])
}

/// The end of `type =`, as in `name: &str = ...`.
fn after_type(text: &str, start: usize) -> Option<usize> {
    let kind = run(text, start, |byte| byte.is_ascii_alphabetic() || b" &[]<>|'?".contains(&byte));
    let is_type = kind.len() < 32 && text[kind.clone()].ends_with(' ') && text[kind.end..].starts_with("= ");
    is_type.then_some(kind.end + 1)
}

/// Where the value is when a name and its value are two fields: `name: NAME` and `value: ...`.
fn paired_value(text: &str, start: usize) -> Option<usize> {
    let field = skip(text, start, b" \t\r\n,\"'\\");
    let is_value = text.get(field..field + "value".len())?.eq_ignore_ascii_case("value");
    let sign = skip(text, field + "value".len(), b"\"'\\ ");
    (is_value && text[sign..].starts_with([':', '='])).then_some(sign + 1)
}

/// Where the value is when only a space follows the name, as in an option, a Dockerfile, SQL or `.netrc`.
fn after_space(text: &str, at: Range<usize>, next: usize) -> Option<usize> {
    let (before, name, rest) = (&text[..at.start], &text[at.clone()], &text[next..]);
    if !text[at.end..].starts_with([' ', '\t']) {
        return None;
    }
    if let Some(option) = ["--body ", "-b ", "--value "].into_iter().find(|option| rest.starts_with(option)) {
        return Some(next + option.len());
    }
    let is_login = || before.split_whitespace().nth_back(1) == Some("login");
    let takes_value = name.starts_with("--")
        || ["ENV ", "setenv ", "define ", "configure set "].iter().any(|verb| before.ends_with(verb))
        || name == "requirepass"
        || (name == "PASSWORD" || name == "password" && (before.ends_with("with ") || before.ends_with("WITH ")))
            && opens_quote(text, next)
        || name == "password" && is_login();
    (takes_value && !rest.starts_with('-')).then_some(next)
}

/// A value that runs up to one of `ends`.
fn literal(text: &str, name: &str, start: usize, ends: &[u8]) -> Option<Range<usize>> {
    run_if(text, start, |byte| !ends.contains(&byte), |value| is_field(name, value))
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

/// The credential that is given to `name` from `start` on.
pub(super) fn assigned(text: &str, name: &str, start: usize) -> Option<Range<usize>> {
    let (kind, mut next) = (Name::of(name)?, skip(text, start, b" \t>="));
    let is_variable = next == start && is_constant(name);
    // A formatter puts a long string on the next line.
    let wrapped = skip(text, next, b" \t\r\n");
    if text[..start].ends_with('=') && text[next..wrapped].ends_with(' ') && opens_quote(text, wrapped) {
        next = wrapped;
    }
    // So does YAML, after `|` or `>-`.
    let block = skip(text, next, b"|-");
    if text[start..block].trim_start().starts_with(['|', '>']) && text[block..].starts_with(['\r', '\n']) {
        next = skip(text, block, b" \r\n");
    }
    // Python's `b"..."` and `r"..."`.
    next += usize::from(text[next..].starts_with(['b', 'r']) && opens_quote(text, next + 1));
    let opened = skip(text, next, b"\"'`\\");
    let (quotes, first) = (&text.as_bytes()[next..opened], after_scheme(text, name, opened));
    if let Some(&quote) = quotes.last() {
        let is_part = |byte| byte != quote && byte != b'\\' && byte >= b' ';
        let mut value =
            run_if(text, first, is_part, |value| is_field(name, value)).filter(|_| quotes != [quote, quote])?;
        // An escaped quote or backslash is part of it, unless the opening quote was escaped too.
        while quotes.len() == 1 && matches!(text.as_bytes()[value.end..], [b'\\', b'"' | b'\'' | b'\\', ..]) {
            value.end = run(text, value.end + 2, is_part).end;
        }
        return Some(value);
    }
    let bare = |ends: &[u8]| {
        run_if(text, first, |byte| byte > b' ' && !ends.contains(&byte), |value| kind.takes(value, is_variable))
    };
    // In a file of settings a password holds any sign, and a part of it must not be left in view.
    let before = text[..start].trim_end_matches(['=', ':', ' ']).strip_suffix(name).unwrap_or("(");
    let is_setting = |value: &Range<usize>| {
        let ends_line = text[value.end..].chars().next().is_none_or(|c| "\r\n\\".contains(c));
        let starts_line = before.is_empty() || before.ends_with('\n');
        is_variable && starts_line || ends_line && !text[..value.end].ends_with([',', ';', ':', ')', '}'])
    };
    let whole = (!before.ends_with(['?', '&', ';', ',', '(', '{'])).then(|| bare(b"\"'\\")).flatten();
    whole.filter(is_setting).or_else(|| bare(b"\"',;&)}\\"))
}

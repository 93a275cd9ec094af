//! Telling a credential's value from what only stands in its place.

use std::ops::Range;

const PLACEHOLDERS: &str = "example your changeme change-me change_me placeholder redacted dummy sample xxxx abcdefgh **** ... replace insert -here _here todo";
/// A real password may hold these too, so they only count in a value with no digit or sign.
const LABELS: [&str; 2] = ["password", "secret"];

/// The bytes from `start` on for which `fits` holds, up to a bound that keeps scanning linear.
pub(super) fn run(text: &str, start: usize, fits: impl Fn(u8) -> bool) -> Range<usize> {
    let length = text.as_bytes()[start..].iter().take(8192).take_while(|byte| fits(**byte)).count();
    start..text.floor_char_boundary(start + length)
}

/// Such a run, if its start passes `test`. Text that only repeats a name is then not read far, again and again.
pub(super) fn run_if(
    text: &str,
    start: usize,
    fits: impl Fn(u8) -> bool,
    test: impl FnOnce(&str) -> bool,
) -> Option<Range<usize>> {
    let first = run(crate::text::head(text, start + 128), start, &fits);
    test(&text[first]).then(|| run(text, start, fits))
}

pub(super) fn is_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Whether it is a variable, a template or a placeholder.
pub(super) fn is_stand_in(value: &str) -> bool {
    let lower = crate::text::head(value, 256).to_ascii_lowercase();
    let is_label = lower.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
    let repeats_one_character = lower.bytes().skip(1).all(|byte| Some(byte) == lower.bytes().next_back());
    value.strip_prefix('%').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        || value.starts_with(['$', '<', '{', '[', '`', '\\', '&', '('])
        || ["${", "{{", "$("].iter().any(|mark| value.contains(mark))
        || PLACEHOLDERS.split(' ').any(|word| lower.contains(word))
        || is_label && LABELS.iter().any(|word| lower.contains(word))
        || repeats_one_character
}

/// Whether it looks made by a machine, and not of words.
pub(super) fn is_random(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let longest_word = value.split(['-', '_', '.']).map(str::len).max().unwrap_or(0);
    longest_word >= 10 && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase)) && !is_stand_in(value)
}

/// Whether it has more kinds of sign and digit than a template would.
pub(super) fn is_jumble(value: &str) -> bool {
    let kinds = |signs: &str| signs.chars().filter(|sign| value.contains(*sign)).count();
    value.len() >= 32 && kinds("!@#%^&*+=") >= 4 && kinds("0123456789") >= 3 && !value.contains(['{', '[', '/', '\\'])
}

/// Whether it says where a credential is. Base64 may start with `/` too, but has no short words between its slashes.
pub(super) fn is_path(value: &str) -> bool {
    let is_mixed = |piece: &str| {
        let classes = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase];
        piece.len() >= 10 && classes.iter().all(|class| piece.as_bytes().iter().any(class))
    };
    let has_folders = value.starts_with('/') || value.matches('/').count() > 1;
    value.starts_with(['~', '.'])
        || value.starts_with("arn:")
        || value.starts_with("urn:")
        || value.contains("://")
        || [".pem", ".key", ".json", ".txt"].iter().any(|extension| value.ends_with(extension))
        || has_folders && !value.split(['/', '.', '-', '_']).any(is_mixed)
}

/// Whether it is what programs keep under a credential's name that is none: a label, a rule, a version, a test's value.
pub(super) fn is_wording(value: &str, lower: &str) -> bool {
    const WORDS: [&str; 9] =
        ["required", "optional", "hashed", "string", "varchar", "postgres", "passwort", "workspace", "nullable"];
    let first = lower.split(['|', '(', ':']).next().unwrap_or_default();
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_label = !has_digit && ["password", "token", "secret"].iter().any(|word| lower.contains(word));
    let is_translation = !value.is_ascii() && !has_digit && !value.contains(|c: char| c.is_ascii_punctuation());
    let release = value.trim_start_matches('^').split('-').next().unwrap_or_default();
    let is_number = release.bytes().all(|byte| byte.is_ascii_digit() || b".:".contains(&byte))
        && (release == value || release.contains('.'));
    let is_constant =
        value.contains('_') && value.split('_').all(|word| word.len() < 12) && !value.contains(char::is_lowercase);
    let is_for_tests = ["test-", "fake-", "mock-", "sk-test-"].iter().any(|start| lower.starts_with(start));
    // An address in memory or on a chain. A private key is longer.
    let is_address = value.starts_with("0x") && value.len() <= 42;
    WORDS.contains(&first) || is_label || is_translation || is_number || is_constant || is_for_tests || is_address
}

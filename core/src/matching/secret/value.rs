//! Telling a credential's value from what only stands in its place.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::random::{is_counted, is_random, is_surely_random};
use crate::text::head;

/// No credential is read further than this, which keeps scanning linear.
pub(super) const LONGEST: usize = 8192;

#[rustfmt::skip]
const PLACEHOLDERS: [&str; 18] = [
    "example", "your", "changeme", "change-me", "change_me", "changethis", "placeholder", "redacted", "dummy", "sample",
    "xxxxx", "****", "...", "…", "replace", "insert", "-here", "_here",
];
/// What people make a test's password of.
const DUMMY_WORDS: &str = "password passwd passphrase pass pwd pw word secret token key api auth access refresh \
    client session csrf jwt oauth bearer credential hashed hash testing tester test fake mock stub demo dev local \
    default temp tmp admin root user name guest login account my the some any new old other another first second \
    current initial updated changed change reset wrong bad good right correct incorrect invalid valid expired not no \
    non is it in a an very super top strong weak secure insecure safe long short simple complex plain text random \
    unique real same different value string data foo bar baz qux spam eggs blah abcdef abcde abcd abc def xyz xxx \
    qwerty asdf hello world letmein sekret sekrit whatever something anything nothing none null empty true false one \
    two three private app db database postgres mysql redis mongo proxy server alice bob john jane doe tiger open \
    sesame this for only anonymous anon";

/// The bytes from `start` on for which `fits` holds.
pub(super) fn run(text: &str, start: usize, fits: impl Fn(u8) -> bool) -> Range<usize> {
    let length = text.as_bytes()[start..].iter().take(LONGEST).take_while(|byte| fits(**byte)).count();
    start..text.floor_char_boundary(start + length)
}

/// Such a run, if its start passes `test`. Text that only repeats a name is then not read far, again and again.
pub(super) fn run_if(
    text: &str,
    start: usize,
    fits: impl Fn(u8) -> bool,
    test: impl FnOnce(&str) -> bool,
) -> Option<Range<usize>> {
    let first = run(head(text, start + 128), start, &fits);
    test(&text[first]).then(|| run(text, start, fits))
}

/// The bytes before `end` for which `fits` holds, `most` at most.
pub(super) fn run_before(text: &str, end: usize, most: usize, fits: impl Fn(u8) -> bool) -> Range<usize> {
    let length = text.as_bytes()[..end].iter().rev().take(most).take_while(|byte| fits(**byte)).count();
    text.ceil_char_boundary(end - length)..end
}

/// Where the run of these bytes ends.
pub(super) fn skip(text: &str, start: usize, bytes: &[u8]) -> usize {
    run(text, start, |byte| bytes.contains(&byte)).end
}

pub(super) const fn is_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

pub(super) const fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub(super) fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// An escaped line break or tab, a URL's escape and a terminal's colour code end a word too.
pub(super) fn is_inside_word(text: &str, at: usize) -> bool {
    let is_colour =
        || text[..run_before(text, at - 1, 32, |byte| byte.is_ascii_digit() || byte == b';').start].ends_with("\x1b[");
    match text.as_bytes()[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] => false,
        [.., b'm' | b'K'] => !is_colour(),
        [.., last] => last.is_ascii_alphanumeric(),
        [] => false,
    }
}

/// Whether it tells the reader to put a credential in its place, or hides one.
pub(super) fn is_placeholder(value: &str) -> bool {
    let lower = head(value, 256).to_ascii_lowercase();
    PLACEHOLDERS.iter().any(|word| lower.contains(word)) || is_counted(value)
}

/// Whether it is a variable, a template or a placeholder.
pub(super) fn is_stand_in(value: &str) -> bool {
    let is_name = |name: &str| name.bytes().all(|byte| is_token(byte) || b".:/@%$".contains(&byte)) && !is_random(name);
    let is_variable = match value.as_bytes() {
        [b'$' | b'%', ..] if is_name(&value[1..]) => true,
        [b'&' | b'@' | b':' | b'*' | b'#' | b'!', ..] if is_name(&value[1..]) => {
            !value.contains(|c: char| c.is_ascii_digit())
        }
        [b'$', b'A'..=b'Z' | b'_', ..]
            if value[1..].bytes().all(|byte| is_token(byte) && !byte.is_ascii_lowercase()) =>
        {
            true
        }
        [b'<', .., b'>']
        | [b'{', .., b'}']
        | [b'[', .., b']']
        | [b'(', .., b')']
        | [b'$', b'{' | b'(', ..]
        | [b'#', b'{', ..] => true,
        [b'<' | b'{' | b'[' | b'(' | b'`' | b'\\', ..] => !is_jumble(value),
        [b'$', ..] => value.contains(['[', '(', '>']) && !is_jumble(value),
        _ => false,
    };
    let has_slot = |(open, close): (&str, &str)| value.split_once(open).is_some_and(|it| it.1.contains(close));
    let is_template =
        [("${", "}"), ("{{", "}}"), ("#{", "}"), ("%{", "}"), ("%(", ")"), ("<%", "%>")].into_iter().any(has_slot)
            || value.split('{').skip(1).filter_map(|it| it.split_once('}')).any(|(slot, _)| is_name(slot))
            || ["$(", "%s", "%v"].iter().any(|mark| value.contains(mark));
    is_variable || is_template && !is_jumble(value) || is_placeholder(value)
}

/// Whether it has its signs as a generator strews them, and not as code or a template would.
pub(super) fn is_jumble(value: &str) -> bool {
    let value = head(value, 256);
    let kinds = "!@#%^&*+=~?;|$".chars().filter(|sign| value.contains(*sign)).count();
    let is_unpaired = |[open, close]: [char; 2]| value.matches(open).count() != value.matches(close).count();
    let unpaired = [['(', ')'], ['[', ']'], ['{', '}']].into_iter().filter(|pair| is_unpaired(*pair)).count();
    let is_mixed = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase]
        .iter()
        .all(|class| value.as_bytes().iter().any(class));
    let is_strewn = kinds + unpaired >= 2 && is_random(value) || kinds + unpaired >= 3 && is_mixed;
    is_strewn && !value.contains("${") || kinds >= 2 && unpaired >= 2
}

/// Whether it is a value that someone made up for a test or a manual, such as `testpass123` or `S3cr3t!`.
pub(super) fn is_dummy(value: &str) -> bool {
    static BY_INITIAL: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let mut words: Vec<_> = DUMMY_WORDS.split(' ').collect();
        words.sort_unstable_by_key(|word| word.as_bytes()[0]);
        words
    });
    let lower = head(value, 64).to_ascii_lowercase();
    let letter = |written: u8| match written {
        b'@' | b'4' => b'a',
        b'3' => b'e',
        b'1' | b'!' => b'i',
        b'0' => b'o',
        b'$' | b'5' => b's',
        b'7' => b't',
        letter => letter,
    };
    let letters: Vec<_> = lower.bytes().map(letter).collect();
    // A bit for each place before which there are only words of the list, digits and signs.
    let has_words = value.contains(char::is_alphabetic) || is_counted(value);
    let mut reached = u128::from(value.len() < 64 && has_words);
    for (at, written) in lower.bytes().enumerate() {
        if reached >> at & 1 == 1 {
            reached |= u128::from(written.is_ascii() && !written.is_ascii_alphabetic()) << (at + 1);
            let words = &BY_INITIAL[BY_INITIAL.partition_point(|word| word.as_bytes()[0] < letters[at])..];
            for word in words.iter().take_while(|word| word.as_bytes()[0] == letters[at]) {
                reached |= u128::from(letters[at..].starts_with(word.as_bytes())) << (at + word.len());
            }
        }
    }
    let says_so = |word: &str| ["test", "testing", "fake", "mock", "invalid", "wrong"].contains(&word);
    let is_hex = value.len() >= 10 && value.bytes().all(|byte| byte.is_ascii_hexdigit()) && !is_counted(value);
    let is_marked = lower.split(|c: char| !c.is_ascii_alphabetic()).any(says_so);
    reached >> lower.len() & 1 == 1 && !is_hex || is_marked && !has_random_part(value)
}

/// The text that `value` is in base64, if it is one.
pub(super) fn decoded(value: &str) -> Option<String> {
    let bytes = STANDARD_NO_PAD.decode(value.trim_end_matches('=')).ok()?;
    String::from_utf8(bytes).ok().filter(|text| text.bytes().all(|byte| byte >= b' ' || byte.is_ascii_whitespace()))
}

/// Whether it is a string that a person chose, amid the code of a test.
pub(super) fn is_fixture(text: &str, value: Range<usize>) -> bool {
    const SIGNS: [&str; 16] = [
        "assert",
        "def test",
        "func Test",
        "#[test]",
        "@Test",
        "expect(",
        "describe(",
        " it(",
        "setUp",
        "pytest",
        "_test.",
        ".test.",
        ".spec.",
        "/test_",
        ">>> ",
        "t.Run(",
    ];
    let near =
        &text[text.ceil_char_boundary(value.start.saturating_sub(600))..text.floor_char_boundary(value.start + 400)];
    let is_made = value.len() >= 12 && is_random(&text[value.clone()]) && !is_counted(&text[value.clone()]);
    let is_in_string = text[run_before(text, value.start, 200, |byte| byte != b'\n')].contains(['"', '\'']);
    !is_made && is_in_string && SIGNS.iter().any(|sign| near.contains(sign))
}

/// Whether all of it is random, or some long part between separators.
pub(super) fn has_random_part(value: &str) -> bool {
    let is_long = |part: &str| part.len() >= 12 && is_random(part) && !is_counted(part);
    is_surely_random(value) && !is_counted(value) || value.split(['-', '_', '.', ':', '/']).any(is_long)
}

/// Whether it says where a credential is. Base64 may start with `/` too, but has no short words between its slashes.
pub(super) fn is_path(value: &str) -> bool {
    let has_folders = value.starts_with(['/', '.', '~']) || value.matches('/').count() > 1;
    ["./", "../", "~/", "arn:", "urn:"].iter().any(|start| value.starts_with(start))
        || value.contains("://")
        || [".pem", ".key", ".json", ".txt"].iter().any(|extension| value.ends_with(extension))
        || has_folders && !is_random(value)
}

/// Whether it is a hash of a password or of a file, in a notation that names its function.
pub(super) fn is_hash(value: &str) -> bool {
    let function = value.trim_start_matches(['$', '{']).split(['$', ':', '-', '_', '}']).next().unwrap_or_default();
    let is_crypt = value.starts_with('$') && function.len() <= 2 && value.matches('$').count() > 2;
    let functions = ["sha", "ssha", "md5", "pbkdf2", "argon2", "bcrypt", "scrypt", "scram", "apr"];
    let is_function = |name: &&str| {
        function.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name)) && function.len() <= name.len() + 3
    };
    is_crypt || function.len() < value.len() && functions.iter().any(is_function)
}

/// Whether it is what programs keep under a credential's name that is none: a label, a rule, a number.
pub(super) fn is_wording(value: &str) -> bool {
    const WORDS: [&str; 7] = ["required", "optional", "string", "varchar", "passwort", "workspace", "nullable"];
    let lower = head(value, 256).to_ascii_lowercase();
    let first = lower.split(['|', '(', ':']).next().unwrap_or_default();
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_label = !has_digit && ["password", "passwd", "token", "secret"].iter().any(|word| lower.contains(word));
    let word = value.trim_end_matches(['?', ':', '.']);
    let is_capitalised =
        word.split('-').all(|it| it.starts_with(char::is_uppercase) && it.chars().skip(1).all(char::is_lowercase));
    let is_translation = is_capitalised || !value.is_ascii() && !has_digit;
    let release = value.trim_start_matches(['^', '~', '>', '=', 'v']).split('-').next().unwrap_or_default();
    let is_number = release.bytes().all(|byte| byte.is_ascii_digit() || b".:".contains(&byte))
        && (release == value || release.contains('.'));
    let is_constant = value.contains('_') && !value.contains(char::is_lowercase) && !has_random_part(value);
    // An address in memory or on a chain. A private key is longer.
    let is_address = value.trim_start_matches('-').starts_with("0x") && value.len() <= 42;
    let is_pattern = ["[a-z", "[0-9", "a-za-z", "(?=", "(?:", "[^"].iter().any(|sign| lower.contains(sign));
    WORDS.contains(&first) || is_pattern || is_label || is_translation || is_number || is_constant || is_address
}

//! Credentials that are known by their name: `password = ...`, `{"api_key": ...}`, `--token ...`.

use std::ops::Range;

use super::assigned::{assigned, is_value, literal, opens_quote};
use super::name::{Name, is_constant};
use super::random::{is_random, is_surely_random};
use super::value::{is_dummy, is_fixture, is_stand_in, is_token, run, run_before, skip};
use crate::text::head;

/// The most of a name that follows its telling part, as in `CREDENTIALS_PRODUCTION`.
const LONGEST_ENDING: usize = 20;

/// Whether all of `text`, the field `name`, is a credential. A field is no test's source, so a weak password counts.
pub(super) fn is_field(name: &str, text: &str) -> bool {
    let is_weak = || {
        let is_word = text.len() <= 64 && !text.contains(char::is_whitespace) && text.contains(char::is_alphabetic);
        is_word && text.contains(|c: char| c.is_ascii_digit()) && is_dummy(text) && !is_stand_in(text)
    };
    Name::of(name).is_some_and(|kind| is_value(name, text) || kind == Name::Password && is_weak())
}

/// The credential that is given to the name of which `stem` is a part.
pub(super) fn value(text: &str, stem: Range<usize>) -> Option<Range<usize>> {
    let end = run(head(text, stem.end + LONGEST_ENDING), stem.end, is_token).end;
    if !b" \t\r\n\"'\\])=:<>?([,".contains(text.as_bytes().get(end)?) {
        return None;
    }
    let name = run_before(text, stem.start, 64, is_token).start..end;
    let value = value_of(text, name.clone())?;
    // `pass` is also a verdict, and a walk over data. Examples and checks use plain words.
    let is_pass = text[name.clone()].to_ascii_lowercase().ends_with("pass") && !is_constant(&text[name]);
    let is_weak = is_pass || ["==", "!=", "("].iter().any(|joint| text[end..value.start].contains(joint));
    let is_word = !text[value.clone()].contains(|c: char| c.is_ascii_digit()) && !is_random(&text[value.clone()]);
    (!(is_weak && is_word || is_fixture(text, value.clone()))).then_some(value)
}

/// The credential that follows a name, in any usual way of joining the two.
fn value_of(text: &str, at: Range<usize>) -> Option<Range<usize>> {
    let (before, name) = (&text[..at.start], &text[at.clone()]);
    // C's `name[32]`.
    let sized = if text[at.end..].starts_with('[') { skip(text, at.end + 1, b"0123456789") } else { at.end };
    let closed = skip(text, sized, b"\"'\\])");
    let next = skip(text, closed, b" \t");
    let rest = &text[next..];
    let is_first_argument = || {
        let opened = &text[..run_before(text, at.start, 64, |byte| is_token(byte) || byte == b'.').start];
        (opened.ends_with("(\"") || opened.ends_with("('"))
            && (is_constant(name) || Name::of(name) != Some(Name::Password))
    };
    let then_quoted = |joint: &str| rest.starts_with(joint) && opens_quote(text, skip(text, next + joint.len(), b" "));
    let start = match rest.as_bytes() {
        // Make has `::=` and `:::=`.
        [b':', b':', ..] => Some(skip(text, next, b":")).filter(|end| text[*end..].starts_with('='))? + 1,
        // A check against a fixed password. Tests compare much else with a variable called `token` or `key`.
        [b'=' | b'!', b'=', ..] => {
            let start = skip(text, next, b"!= ");
            (opens_quote(text, start) && Name::of(name) == Some(Name::Password)).then_some(start)?
        }
        [b':', b'-' | b'=', ..] if before.ends_with("${") => return literal(text, name, next + 2, b"}"),
        // A shell's other expansions, a part of a URN, and `ok ? "pass" : "fail"`.
        [b':', ..] if before.ends_with("${") || before.ends_with(':') && !rest.starts_with(": ") => return None,
        [b':', ..] if ["?\"", "? \"", "?'", "? '"].iter().any(|choice| before.ends_with(choice)) => return None,
        // A badge's token is made to be published.
        [b'=', ..] if before.ends_with(['?', '&', ';']) && is_badge(text, at.start) => return None,
        [b'>', ..] if is_tag(text, at.start) => return element(text, name, next + 1),
        [b'<', b'/', ..] => return element(text, name, next_element(text, next)?),
        [b':', ..] => after_type(text, next + 1).unwrap_or(next + 1),
        [b'=', ..] => next + 1,
        // A Terraform variable's default.
        [b'{', ..] if before.ends_with("variable \"") => {
            let block = head(rest, 256).split('}').next()?;
            let sign = skip(text, next + block.find("default")? + "default".len(), b" ");
            text[sign..].starts_with('=').then_some(sign + 1)?
        }
        [b'?' | b'.', b'=', ..] | [b'<', b'-', b' ', ..] => next + 2,
        // A setter: `setPassword("...")`.
        [b'(', b'"' | b'\'', ..] if name.starts_with("set") || name.starts_with("with") => next + 1,
        // A default: `getenv("NAME", "...")`, `env.NAME || "..."`.
        _ if is_first_argument() && then_quoted(",") => next + 1,
        _ if !text[..closed].ends_with(['"', '\'']) && ["||", "??", "or"].into_iter().any(then_quoted) => next + 2,
        _ => after_type(text, next).or_else(|| paired_value(text, next)).or_else(|| after_space(text, at, next))?,
    };
    assigned(text, name, start)
}

/// Whether the name at `start` is an XML element's, or the last attribute of one: `<entry key="password">`.
fn is_tag(text: &str, start: usize) -> bool {
    let before = &text[..run_before(text, start, 64, |byte| is_token(byte) || b".:".contains(&byte)).start];
    before.ends_with('<') || before.ends_with("name=\"") || before.ends_with("key=\"")
}

/// The text of an element, on its own line or in a CDATA section too.
fn element(text: &str, name: &str, start: usize) -> Option<Range<usize>> {
    let start = skip(text, start, b" \t\r\n");
    if text[start..].starts_with("<![CDATA[") {
        return literal(text, name, start + "<![CDATA[".len(), b"]");
    }
    literal(text, name, start, b"<\r\n").filter(|value| text[skip(text, value.end, b" \t\r\n")..].starts_with("</"))
}

/// Where the value is when the name is an element's text: `<key>NAME</key> <string>...</string>`.
fn next_element(text: &str, start: usize) -> Option<usize> {
    let closed = ["</key>", "</name>"].into_iter().find(|tag| text[start..].starts_with(tag))?;
    let next = skip(text, start + closed.len(), b" \t\r\n");
    ["<string>", "<value>"].into_iter().find(|tag| text[next..].starts_with(tag)).map(|tag| next + tag.len())
}

fn is_badge(text: &str, end: usize) -> bool {
    let address = &text[run_before(text, end, 160, |byte| byte > b' ' && !b"(\"'".contains(&byte))];
    ["badge", "shields.io/", ".svg?"].iter().any(|part| address.contains(part))
}

/// The end of `type =`, as in `name: &str = "..."`.
fn after_type(text: &str, start: usize) -> Option<usize> {
    let kind = run(head(text, start + 32), start, |byte| byte.is_ascii_alphabetic() || b" &[]<>|'?".contains(&byte));
    let is_type = kind.len() < 32 && text[kind.clone()].ends_with(' ') && text[kind.end..].starts_with("= ");
    (is_type && opens_quote(text, skip(text, kind.end + 1, b" b"))).then_some(kind.end + 1)
}

/// Where the value is when a name and its value are two fields: `name: NAME` and `value: ...`.
fn paired_value(text: &str, start: usize) -> Option<usize> {
    // AWS puts a parameter's type between the two.
    let start = head(&text[start..], 64).find("SecureString").map_or(start, |at| start + at + "SecureString".len());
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
    // A sentence: `Your API key is ...`.
    if rest.starts_with("is ") || rest.starts_with("is: ") {
        let start = skip(text, next + "is".len(), b": ");
        let word = &text[run(head(text, start + 64), skip(text, start, b"\"'`").min(start + 1), is_token)];
        return (word.contains(|c: char| c.is_ascii_digit()) && is_surely_random(word)).then_some(start);
    }
    if let Some(option) = ["--body ", "-b ", "--value "].into_iter().find(|option| rest.starts_with(option)) {
        return Some(next + option.len());
    }
    // A row of a table, or a setting such as `bindpw VALUE`.
    let cell = run(head(text, next + 256), skip(text, next, b"| '\""), |byte| is_token(byte) || b"+/=".contains(&byte));
    let starts_row = matches!(before.trim_end_matches([' ', '\t']).as_bytes(), [] | [.., b'\n' | b'|']);
    let ends_row = matches!(text.as_bytes()[skip(text, cell.end, b" '\";")..], [] | [b'\r' | b'\n' | b'|', ..]);
    let word = &text[cell.clone()];
    if starts_row && ends_row && word.contains(|c: char| c.is_ascii_digit()) && is_surely_random(word) {
        return Some(cell.start);
    }
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(128))..];
    let is_login = || matches!(near.split_whitespace().nth_back(1), Some("login" | "machine"));
    let starts_statement = || near.trim_end_matches([' ', '\t']).ends_with(['\n', '{']);
    let is_gradle = || starts_statement() && name.to_ascii_lowercase().ends_with("password");
    let takes_value = name.starts_with('-') && before.ends_with([' ', '\t'])
        || name.starts_with("--")
        || ["ENV ", "setenv ", "setx ", "configure set ", "config set "].iter().any(|verb| before.ends_with(verb))
        || before.ends_with("define ") && opens_quote(text, next)
        || matches!(name, "requirepass" | "masterauth")
        || opens_quote(text, next) && is_gradle()
        || (name == "PASSWORD" || name == "password" && (before.ends_with("with ") || before.ends_with("WITH ")))
            && opens_quote(text, next)
        || name == "password" && is_login();
    (takes_value && !rest.starts_with('-')).then_some(next)
}

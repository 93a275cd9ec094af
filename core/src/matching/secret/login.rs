//! Passwords and tokens that are known by their place: in a URL, a header, a command's options or SQL.

use std::ops::Range;

use super::assigned::{assigned, is_value};
use super::random::is_random;
use super::value::{
    decoded, has_random_part, is_base64, is_dummy, is_fixture, is_stand_in, is_token, run, run_before, run_if, skip,
};
use crate::text::head;

/// The short options that take a password, and the programs that have them.
#[rustfmt::skip]
const OPTIONS: [(&str, &[&str]); 4] = [
    ("-p", &["mysql", "mariadb", "sshpass", " login", "mongo", "unlock-keychain", "create-keychain", "7z ", "psexec"]),
    ("-P", &["sqlcmd", "bcp ", "osql", "mosquitto_", "ipmitool", "zip "]),
    ("-a", &["redis-cli", "valkey-cli", "keydb-cli", "http ", "https "]),
    ("-w", &["ldap", "add-generic-password", "add-internet-password"]),
];

pub(super) fn in_url(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let is_part = |byte: u8| byte > b' ' && !b"\"'<>`\\".contains(&byte);
    let authority = run(text, mark.end, |byte| is_part(byte) && byte != b'/');
    let Some((user, rest)) = text[authority.clone()].split_once(':') else {
        // A token in place of the user.
        let user = text[authority.clone()].rsplit_once('@')?.0;
        let is_token = user.len() >= 32 && is_random(user) && !user.contains('%') && !is_stand_in(user);
        return is_token.then_some(authority.start..authority.start + user.len());
    };
    let start = authority.start + user.len() + 1;
    let (password, host) = rest.rsplit_once('@').or_else(|| {
        // People leave a `/` in a password unescaped. After a port, it starts the path.
        let is_port = rest.bytes().all(|byte| byte.is_ascii_digit()) || rest.starts_with(['$', '{', '%']);
        let whole = (!is_port && user.bytes().all(is_token)).then(|| run(head(text, start + 128), start, is_part))?;
        text[whole].split_once('@').filter(|it| !it.0.ends_with('/') && !it.0.contains(':') && is_random(it.0))
    })?;
    if user.len() >= 32 && is_random(user) && !is_stand_in(user) && !is_random(password) {
        return Some(authority.start..start - 1);
    }
    // `localhost:8080?to=a@b.org`.
    let is_port = password.split_once(['?', '#', ',']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let decoded = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
    let is_made_up = || {
        let is_manual = is_dummy(user)
            && !user.is_empty()
            && is_dummy_host(host)
            && !password.contains(|c: char| c.is_ascii_digit());
        password.len() < 4 || password == user || is_dummy(&decoded) || is_manual && !is_random(password)
    };
    let is_pattern =
        user.contains(['[', '(']) || password.ends_with([']', ')', '*', '+']) && password.contains(['[', '(']);
    let password = start..start + password.len();
    (!(is_port || is_pattern || is_stand_in(&decoded) || is_made_up() || is_fixture(text, password.clone())))
        .then_some(password)
}

fn is_dummy_host(host: &str) -> bool {
    ["host", "example", "127.0.0.1", "server", "proxy"].iter().any(|word| host.contains(word))
}

/// `name:password@tcp(host)`, as Go's MySQL driver has it.
pub(super) fn before_address(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let password = run_before(text, mark.start, 128, |byte| !b": \n\"".contains(&byte));
    (text[..password.start].ends_with(':') && is_value("password", &text[password.clone()])).then_some(password)
}

/// `jdbc:oracle:thin:name/password@host`.
pub(super) fn in_oracle_url(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let login = run(head(text, mark.end + 192), mark.end, |byte| byte > b' ' && byte != b'@');
    let password = login.start + text[login.clone()].find('/')? + 1..login.end;
    (text[login.end..].starts_with('@') && is_value("password", &text[password.clone()])).then_some(password)
}

pub(super) fn after_bearer(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let is_secret = |value: &str| value.len() >= 16 && is_random(value) && !is_stand_in(value) && !is_dummy(value);
    run_if(text, mark.end, |byte| is_token(byte) || b"+/=.~|%".contains(&byte), is_secret)
}

/// A name and a password in base64.
pub(super) fn after_basic(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let value = run(text, mark.end, is_base64);
    let pair = decoded(&text[value.clone()]);
    let is_secret = match pair.as_ref().and_then(|pair| pair.split_once(':')) {
        Some((user, password)) => {
            has_random_part(user) || password.len() >= 4 && !is_dummy(password) && !is_stand_in(password)
        }
        None => value.len() >= 20 && has_random_part(&text[value.clone()]) && !is_stand_in(&text[value.clone()]),
    };
    is_secret.then_some(value)
}

/// The second string in a call such as `login("name", "password")`.
pub(super) fn in_call(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let opened = skip(text, mark.end, b"s =");
    let arguments = head(text[opened..].strip_prefix('(')?, 200);
    let mut parts = arguments.split(['"', '\'']);
    let (lead, user, comma, password) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
    let start = opened + lead.len() + user.len() + comma.len() + "('''".len();
    let is_pair = lead.trim().is_empty() && comma.trim() == "," && !user.contains([' ', ':']);
    let is_secret = is_pair && password.contains(|c: char| c.is_ascii_digit()) && is_value("password", password);
    Some(start..start + password.len()).filter(|password| is_secret && !is_fixture(text, password.clone()))
}

/// `IDENTIFIED BY 'password'`, with or without a plugin between the words.
pub(super) fn in_sql(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let is_upper = text[..mark.end].ends_with("IDENTIFIED ");
    if !is_upper && !text[..mark.end].ends_with("identified ") {
        return None;
    }
    let words = head(&text[mark.end..], 48).to_ascii_lowercase();
    let by =
        if words.starts_with("with ") { words.find(" by ")? + 1 } else { words.starts_with("by ").then_some(0)? };
    let password = assigned(text, "password", mark.end + by + "by ".len())?;
    (is_upper && !text[password.clone()].contains('-') || text[..password.start].ends_with('\'')).then_some(password)
}

/// `ConvertTo-SecureString 'password' -AsPlainText`.
pub(super) fn in_powershell(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let options = ["-String ", "-AsPlainText ", "-Force "];
    let mut start = mark.end;
    for _ in options {
        start += options.iter().find(|option| text[start..].starts_with(**option)).map_or(0, |option| option.len());
    }
    text[start..].starts_with(['"', '\'']).then(|| assigned(text, "password", start))?
}

/// The start of the command that reaches `end`, over continued lines too.
pub(super) fn command_before(text: &str, end: usize) -> &str {
    let near = &text[text.ceil_char_boundary(end.saturating_sub(256))..end];
    let is_edge = |at: &usize| !near[*at..].starts_with('\n') || !near[..*at].ends_with('\\');
    &near[memchr::memrchr3_iter(b'\n', b';', b'|', near.as_bytes()).find(is_edge).unwrap_or(0)..]
}

/// The password that a program takes with a short option, as in `mysql -u root -pword`.
pub(super) fn in_option(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let (_, programs) = OPTIONS.iter().find(|(option, _)| text[mark.clone()].ends_with(option))?;
    let command = command_before(text, mark.start).rsplit("&&").next()?;
    let program = programs.iter().find(|program| format!("{command} ").contains(**program))?;
    let (start, is_database) = (skip(text, mark.end, b" "), matches!(*program, "mysql" | "mariadb"));
    let is_attached = start == mark.end && !text[start..].starts_with('=');
    // For MySQL, the database comes after `-p` and a space. Elsewhere, `-pa` is usually two options.
    if is_attached != is_database && !matches!(*program, "sshpass" | "7z " | "sqlcmd") {
        return None;
    }
    let start = if program.starts_with("http") { after_colon(text, start)? } else { start };
    assigned(text, "PASSWORD", start).filter(|value| !text[value.clone()].starts_with('-'))
}

fn after_colon(text: &str, start: usize) -> Option<usize> {
    let user = run(head(text, start + 128), start, |byte| byte > b' ' && byte != b':');
    text[user.end..].starts_with(':').then_some(user.end + 1)
}

/// `curl -u name:password`, or a token in place of the name.
pub(super) fn after_user(text: &str, mark: Range<usize>) -> Option<Range<usize>> {
    let user = skip(text, mark.end, b" =\"'");
    let is_option = text[mark.clone()].starts_with(' ')
        || text[..mark.start].ends_with('-')
        || text[..mark.start].ends_with("proxy");
    let start = is_option.then(|| after_colon(text, user))??;
    // Git, Docker and others have the option too, for a pair of plain names.
    let is_login = ["curl", "etcdctl"].iter().any(|program| command_before(text, mark.start).contains(program));
    if !is_login && (user == mark.end || !is_random(&text[run(head(text, start + 128), start, is_token)])) {
        return None;
    }
    let quote = text[..user].bytes().next_back().filter(|byte| b"\"'".contains(byte));
    let password = match quote {
        Some(quote) => run_if(text, start, |byte| byte != quote && byte >= b' ', |value| is_value("password", value)),
        None => assigned(text, "password", start).filter(|value| value.start <= start + 1),
    };
    password
        .or_else(|| Some(user..start - 1).filter(|user| is_value("api_key", &text[user.clone()]) && user.len() >= 20))
}

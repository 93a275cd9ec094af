//! Random values that are known by a word in the name before them: a provider's, or a credential's that is not last.

use std::ops::Range;

use regex_automata::Anchored;

use super::formats::{Format, NAMES};
use super::name::Name;
use super::random::{is_random, is_surely_random};
use super::value::{is_placeholder, is_token, is_uuid, run_before};

/// The last words of names whose values are random, and no credentials.
const PUBLIC: &str = "id ids uuid guid sha sha1 sha256 md5 hash hashed digest checksum commit rev revision ref \
    version sid fingerprint thumbprint etag name url uri path file dir arn address mint account tenant subscription \
    user username bucket salt nonce iv program contract";

/// `value`, if the name that it is given to makes it a credential.
pub(super) fn value(text: &str, value: Range<usize>) -> Option<Range<usize>> {
    let (name, written) = (name_before(text, value.start)?, &text[value.clone()]);
    if !is_random(written) {
        return None;
    }
    let (plain, edges) = words(name);
    let is_public = |word: &[usize]| PUBLIC.split(' ').any(|it| it == &plain[word[0]..word[1]]);
    if edges.windows(2).next_back().is_some_and(is_public) || plain.contains("public") {
        return None;
    }
    let rows_at = |start: &usize| {
        let (start, edges) = (*start, &edges);
        // A short name turns up by chance, inside a word.
        NAMES.starting(&plain[start..]).filter(move |row| row.key.len() > 6 || edges.contains(&(start + row.key.len())))
    };
    let fits = |row: &Format| row.find(written, Anchored::Yes).is_some_and(|it| it.end == written.len());
    // `TOKEN_STAGING_EU`, `apiKeyForMaps`.
    let names_it = |end: &usize| {
        let kind = Name::of(&plain[..*end]).filter(|kind| matches!(kind, Name::Password | Name::Secret | Name::Token));
        *end < plain.len() && kind.is_some() && !plain[..*end].ends_with("pass") && Name::Key.takes(written, false)
    };
    let is_secret = edges.iter().flat_map(rows_at).any(fits)
        || is_surely_random(written) && !is_uuid(written) && edges.iter().any(names_it)
        || is_in_web_key(text, name, value.start);
    (is_secret && !is_placeholder(written)).then_some(value)
}

/// Whether it is one of the private members of a JSON Web Key.
fn is_in_web_key(text: &str, name: &str, at: usize) -> bool {
    let near = || &text[text.ceil_char_boundary(at.saturating_sub(4096))..text.floor_char_boundary(at + 4096)];
    matches!(name, "d" | "p" | "q" | "dp" | "dq" | "qi" | "k") && text[..at].ends_with('"') && near().contains("\"kty")
}

/// The name that the value at `start` is given to, with the objects that own it: `config.datadog.api`.
fn name_before(text: &str, start: usize) -> Option<&str> {
    let joint = run_before(text, start, 24, |byte| b" \t\"'`\\]=:>(,?".contains(&byte));
    let name = &text[run_before(text, joint.start, 64, |byte| is_token(byte) || byte == b'.')];
    let joint = &text[joint];
    let is_argument = joint.contains('(') && joint.ends_with(['"', '\'']);
    // Java's `-Dname=value`.
    (joint.contains(['=', ':', '>']) || is_argument || name.starts_with("--")).then(|| name.trim_start_matches("-D"))
}

/// The words of a name, in lower case and joined, and where each starts and the last ends.
fn words(name: &str) -> (String, Vec<usize>) {
    let (mut plain, mut edges, mut last) = (String::new(), Vec::new(), '_');
    for c in name.chars() {
        if c.is_ascii_alphanumeric() {
            if !last.is_ascii_alphanumeric() || c.is_ascii_uppercase() && !last.is_ascii_uppercase() {
                edges.push(plain.len());
            }
            plain.push(c.to_ascii_lowercase());
        }
        last = c;
    }
    edges.push(plain.len());
    (plain, edges)
}

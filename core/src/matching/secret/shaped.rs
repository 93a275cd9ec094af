//! Credentials that are known by their shape: providers' tokens, JWTs, and other credentials in base64.

use std::ops::Range;

use regex_automata::Anchored;

use super::formats::{Format, INSIDES, PREFIXES};
use super::random::{is_random, may_be_random};
use super::value::{LONGEST, decoded, is_base64, is_inside_word, is_placeholder, is_token, is_uuid, run, run_before};
use super::{nearby, private_key};
use crate::text::head;

/// Each token has this many characters of base64 in a row.
const SHORTEST_RUN: usize = 16;
/// How many patterns may fail on one word. It keeps scanning linear.
const MOST_FAILURES: usize = 32;

/// Whether it is in one of base64's alphabets, as every token's random part is.
fn is_encoded(byte: u8) -> bool {
    // With no branch, the compiler tests many bytes at once.
    byte.is_ascii_alphabetic()
        | (b'/'..=b'9').contains(&byte)
        | (byte == b'+')
        | (byte == b'-')
        | (byte == b'=')
        | (byte == b'_')
}

fn is_in_word(byte: u8) -> bool {
    is_encoded(byte) || b".~:|%!".contains(&byte)
}

/// A bit for each of the 64 bytes from `start` on that is of base64.
fn encoded_bits(bytes: &[u8], start: usize) -> u64 {
    let (rest, mut padded) = (&bytes[start..], [0; 64]);
    let block = rest.first_chunk().unwrap_or_else(|| {
        padded[..rest.len()].copy_from_slice(rest);
        &padded
    });
    // A source build would not inline an array's `map`, and would test one byte at a time.
    let mut flags = *block;
    for byte in &mut flags {
        *byte = u8::from(is_encoded(*byte));
    }
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, flags| bits << 8 | gather(flags))
}

/// The next long run.
fn next_run(text: &str, from: usize) -> Option<Range<usize>> {
    (from..text.len().saturating_sub(SHORTEST_RUN - 1)).step_by(64 - SHORTEST_RUN).find_map(|block| {
        let bits = encoded_bits(text.as_bytes(), block);
        let starts = (0..SHORTEST_RUN.ilog2()).fold(bits, |starts, power| starts & starts >> (1 << power));
        let first = (starts != 0).then(|| starts.trailing_zeros())?;
        let (start, length) = (block + first as usize, (bits >> first).trailing_ones() as usize);
        Some(if start + length < block + 64 { start..start + length } else { run(text, start, is_encoded) })
    })
}

/// Adds the credentials in the words of `text` that have a random part.
pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let (mut from, mut searched) = (0, 0);
    while let Some(long) = next_run(text, from) {
        from = long.end;
        if !may_be_random(&text[long.clone()]) {
            continue;
        }
        if long.end > searched {
            let start = run_before(text, long.start, long.start - searched.min(long.start), is_in_word).start;
            searched = run(text, long.end, is_in_word).end;
            // A hash or a UUID has no prefix, and the table need not be read for it.
            let word = &text[start..searched];
            if !is_uuid(word) && !word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                tokens(text, start..searched, found);
            }
        }
        // In `NAME=value`, the run starts with the name.
        let written = text[long.clone()].trim_end_matches('=');
        let value = written.find('=').map_or(long.start, |at| long.start + at + 1)..long.end;
        found.extend(nearby::value(text, value.clone()).or_else(|| encoded(text, value.clone())));
        found.extend(private_key::without_header(text, value));
    }
}

fn tokens(text: &str, word: Range<usize>, found: &mut Vec<Range<usize>>) {
    let (prefixes, insides) = (&*PREFIXES, &*INSIDES);
    let (whole_text, text) = (text, &text[..word.end]);
    let (mut at, mut failures) = (word.start, 0);
    while at < word.end && failures < MOST_FAILURES {
        // A short prefix turns up by chance, as in `task-` or in base64.
        let can_start = |row: &&Format| row.key.len() > 4 || row.key.starts_with("gh") || !is_inside_word(text, at);
        let whole = prefixes.starting(&text[at..]).filter(can_start).map(|row| after_prefix(text, at, row));
        let around = insides.starting(&text[at..]).map(|row| around(text, word.start, at, row));
        let token = whole.chain(around).inspect(|token| failures += usize::from(token.is_none())).flatten().next();
        at = token.as_ref().map_or(at + 1, |token| token.end.max(at + 1));
        found.extend(token.iter().filter_map(|id| aws_secret(whole_text, id.clone())));
        found.extend(token);
    }
}

fn after_prefix(text: &str, at: usize, row: &Format) -> Option<Range<usize>> {
    let start = at + row.key.len();
    let rest = &text[start..];
    // Within base64, `+` and `/` start no word.
    let is_in_blob =
        row.key.len() < 5 && run_before(text, at, 64, is_encoded).len() == 64 && is_random(&text[at - 64..at]);
    if is_in_blob && !text[..at].ends_with('=') || !may_be_random(rest) {
        return None;
    }
    let body = &rest[row.find(rest, Anchored::Yes)?];
    let is_made = if row.key.len() > 3 { may_be_random(body) } else { is_random(body) };
    (is_made && !is_placeholder(body)).then_some(at..start + body.len())
}

fn around(text: &str, word_start: usize, at: usize, row: &Format) -> Option<Range<usize>> {
    let start = at.saturating_sub(128).max(word_start);
    // Before any pattern is compiled for two characters that are there by chance.
    if !is_random(&text[start..]) {
        return None;
    }
    let token = row.find(head(&text[start..], 512), Anchored::No).map(|it| start + it.start..start + it.end)?;
    (!is_inside_word(text, token.start) && !is_placeholder(&text[token.clone()])).then_some(token)
}

/// The secret key that follows its id in the file that AWS hands out, in a URL or in a call.
fn aws_secret(text: &str, id: Range<usize>) -> Option<Range<usize>> {
    let start =
        text[id.clone()].starts_with("AKIA").then(|| run(text, id.end, |byte| b",:\t \r\n\"'".contains(&byte)).end)?;
    Some(run(text, start, is_base64)).filter(|key| key.len() == 40 && is_random(&text[key.clone()]))
}

/// Base64 of a text that holds a credential, as Kubernetes and CI systems keep whole files.
fn encoded(text: &str, value: Range<usize>) -> Option<Range<usize>> {
    // A longer one, such as a source map, is more than a credential.
    let is_whole =
        value.len() < LONGEST && !text[..value.start].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.');
    // Its start is tried first, since most base64 is of no text. Each level of it is shorter by a quarter.
    let inner = is_whole
        .then(|| decoded(head(&text[value.clone()], 12)))
        .flatten()
        .and_then(|_| decoded(&text[value.clone()]))?;
    (!super::find("", &inner).is_empty()).then_some(value)
}

pub(super) fn web_token(text: &str, found: Range<usize>) -> Option<Range<usize>> {
    if &text[found.clone()] != "eyJ" || is_inside_word(text, found.start) {
        return None;
    }
    // A header is short, so text that repeats its start is not read far.
    let is_repeat =
        text[..found.start].ends_with(['-', '_']) && text[run_before(text, found.start, 64, is_token)].contains("eyJ");
    let after = |part: &Range<usize>| text[part.end..].starts_with('.').then(|| run(text, part.end + 1, is_token));
    let header = (!is_repeat).then(|| run(text, found.start, is_token)).filter(|header| header.len() >= 10)?;
    let parts: Vec<_> = std::iter::successors(after(&header), after).take(4).collect();
    let is_signature = |part: &str| part.len() >= 32 || may_be_random(part);
    let last = match &parts[..] {
        [claims, signature, ..] if text[claims.clone()].starts_with('e') && is_signature(&text[signature.clone()]) => {
            signature
        }
        // An encrypted token has five parts.
        [_, _, _, tag] if tag.len() >= 16 => tag,
        _ => return None,
    };
    Some(found.start..last.end)
}

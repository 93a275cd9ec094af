//! Private keys in PEM's and PuTTY's forms, also where only a part of the file is in view.

use std::ops::Range;

use super::random::is_random;
use super::value::{is_base64, is_placeholder, run, run_before, skip};
use crate::text::head;

const DASHES: &str = "-----";
/// Room for a line's end, and for the next one's indent, quotes, number or file name.
const WIDEST_GAP: usize = 120;

fn is_material(line: &str) -> bool {
    line.len() >= 16 && is_random(line) && !is_placeholder(line)
}

/// Where the label that follows `-----BEGIN ` or `-----END ` ends, if it is a private key's.
fn private_label(text: &str, mark: Range<usize>) -> Option<usize> {
    let label = run(text, mark.end, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    let is_private = text[label.clone()].contains("PRIVATE KEY") || text[label.clone()].contains("OpenVPN Static key");
    (is_private && text[label.end..].starts_with(DASHES)).then_some(label.end + DASHES.len())
}

/// The runs of base64 in a part of the text. The `n` of an escaped line break is in none.
fn runs(text: &str, part: Range<usize>) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let place = move |run: &str| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        start + usize::from(text[..start].ends_with('\\') && run.starts_with(['n', 'r']))..start + run.len()
    };
    text[part].split(|c: char| !u8::try_from(c).is_ok_and(is_base64)).map(place).filter(|run| !run.is_empty())
}

/// What to mask of a block: all of it, or only its long lines if it holds other text too.
/// That text may be a command, which a person who is asked to approve it must see.
pub(super) fn after_header(text: &str, mark: Range<usize>) -> Vec<Range<usize>> {
    let Some(start) = private_label(text, mark.clone()) else { return Vec::new() };
    let body = start..text[start..].find(DASHES).map_or(text.len(), |length| start + length);
    if !runs(text, body.clone()).take(64).any(|line| is_material(&text[line])) {
        return Vec::new();
    }
    let is_last = |line: &str| line.len() >= 4 && line.ends_with('=');
    let footer = text[body.end..].starts_with("-----END ").then(|| private_label(text, body.end..body.end + 9));
    let spaced = text[body.clone()].replace("\\n", " ").replace("\\r", " ");
    let mut lines = spaced.split_whitespace().rev().enumerate();
    if lines.all(|(from_end, line)| line.bytes().all(is_base64) && (line.len() >= 16 || from_end == 0)) {
        let header = run_before(text, mark.start, DASHES.len() - 1, |byte| byte == b'-');
        return std::iter::once(header.start..footer.flatten().unwrap_or(body.end)).collect();
    }
    runs(text, body)
        .filter(|line| line.len() >= 16 && is_random(&text[line.clone()]) || is_last(&text[line.clone()]))
        .collect()
}

/// The lines of a key among `runs`, which lead away from `edge`, up to the first wide gap between them.
fn lines(text: &str, mut edge: usize, runs: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    for run in runs {
        if run.start.abs_diff(edge).min(run.end.abs_diff(edge)) > WIDEST_GAP {
            break;
        }
        let line = &text[run.clone()];
        let is_last = line.len() >= 4 && line.len().is_multiple_of(4) && line.ends_with('=');
        if is_material(line) || is_last {
            edge = if run.start >= edge { run.end } else { run.start };
            lines.push(run);
        }
    }
    if lines.iter().any(|line| line.len() >= 16) { lines } else { Vec::new() }
}

/// The end of a key, as `tail` shows it.
pub(super) fn before_footer(text: &str, mark: Range<usize>) -> Vec<Range<usize>> {
    if private_label(text, mark.clone()).is_none() {
        return Vec::new();
    }
    let end = text[..mark.start].trim_end_matches('-').len();
    let start = text[..end].rfind(DASHES).unwrap_or(0);
    lines(text, end, runs(text, start..end).rev())
}

/// The lines from `start` on, as far as the longest keys reach.
fn following(text: &str, start: usize) -> Vec<Range<usize>> {
    let ahead = head(&text[start..], 16 * 1024);
    let ahead = &ahead[..memchr::memmem::find(ahead.as_bytes(), b"Private-").unwrap_or(ahead.len())];
    let mut runs = runs(text, start..start + ahead.len());
    // The next block, or the next key, is not this one's.
    let own = runs.by_ref().take_while(|run| {
        run.start == start || !matches!(&text[run.clone()], "BEGIN" | "END") && !starts_key(&text[run.clone()])
    });
    lines(text, start, own)
}

pub(super) fn after_putty_label(text: &str, mark: Range<usize>) -> Vec<Range<usize>> {
    let is_private = text[..mark.end].ends_with("Private-Lines: ");
    if is_private { following(text, skip(text, mark.end, b"0123456789")) } else { Vec::new() }
}

/// Whether it starts as the encodings of private keys do: OpenSSH's, and the version and algorithm in DER.
fn starts_key(line: &str) -> bool {
    const STARTS: [&str; 7] = [
        "b3BlbnNzaC1rZXktdjE",
        "MHcCAQEEI",
        "MHQCAQEEI",
        "MIGkAgEBBD",
        "MIHcAgEBBE",
        "MIGHAgEAMBMG",
        "MC4CAQAwBQYDK2V",
    ];
    let is_rsa =
        || line.get(6..).is_some_and(|rest| ["IBAAK", "IBAAJ", "IBADANBgkq"].iter().any(|it| rest.starts_with(it)));
    line.len() >= 40 && (line.starts_with("MII") && is_rsa() || STARTS.iter().any(|start| line.starts_with(start)))
}

/// A key whose header and footer were left off, given its first line.
pub(super) fn without_header(text: &str, line: Range<usize>) -> Vec<Range<usize>> {
    if starts_key(&text[line.clone()]) { following(text, line.start) } else { Vec::new() }
}

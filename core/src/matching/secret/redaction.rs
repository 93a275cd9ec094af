//! What a `redact` hook masks: credentials, personal data, and whatever its own regexes find.

use std::ops::Range;
use std::sync::Arc;

use crate::matching::matcher::Pattern;

/// The ends of file names that look like a domain, as in `logo@2x.png`.
const FILE_TYPES: [&str; 9] = ["png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "service"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Redaction {
    pub(crate) secrets: bool,
    pub(crate) email: bool,
    pub(crate) card: bool,
    pub(crate) regexes: Vec<Arc<Pattern>>,
}

fn emails(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('@').filter_map(|(at, _)| {
        let length = |chars: &mut dyn Iterator<Item = char>, signs: &str| -> usize {
            chars.take(255).take_while(|c| c.is_alphanumeric() || signs.contains(*c)).map(char::len_utf8).sum()
        };
        let local = text[at - length(&mut text[..at].chars().rev(), "._%+-'")..at].trim_start_matches(['.', '\'']);
        let domain = text[at + 1..at + 1 + length(&mut text[at + 1..].chars(), ".-")].trim_end_matches(['.', '-']);
        let top = domain.rsplit_once('.')?.1;
        let is_domain = top.len() > 1 && (top.chars().all(char::is_alphabetic) || top.starts_with("xn--"));
        let is_address = !local.is_empty() && local != "git" && is_domain && !FILE_TYPES.contains(&top);
        is_address.then(|| at - local.len()..at + 1 + domain.len())
    })
}

/// Whether these digits have the length, the first digits and the checksum of a payment card's number.
fn is_card(digits: &[u8]) -> bool {
    let weighed =
        |(place, digit): (usize, &u8)| u32::from(if place % 2 == 0 { *digit } else { digit * 2 / 10 + digit * 2 % 10 });
    let fits = match digits {
        [4, ..] => [13, 16, 19].contains(&digits.len()),
        [3, 4 | 7, ..] => digits.len() == 15,
        [3, 0 | 6 | 8 | 9, ..] => (14..=19).contains(&digits.len()),
        [2, 2..=7, ..] | [3, 5, ..] | [5 | 6, ..] => (16..=19).contains(&digits.len()),
        _ => false,
    };
    fits && digits.iter().rev().enumerate().map(weighed).sum::<u32>() % 10 == 0
}

/// The longest card number at the start of `text`, whose digits may be in groups.
fn card_length(text: &str) -> Option<usize> {
    let (mut digits, mut found, mut group) = (Vec::new(), None, 0);
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next().filter(|_| digits.len() < 19) {
        match c.to_digit(10) {
            Some(digit) => {
                digits.push(digit as u8);
                group += 1;
            }
            None if group >= 3 && " -\u{A0}".contains(c) => group = 0,
            None => break,
        }
        if group > 0 && !chars.peek().is_some_and(|(_, next)| next.is_ascii_alphanumeric()) && is_card(&digits) {
            found = Some(at + 1);
        }
    }
    found
}

fn cards(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    // The digits after a decimal point, or inside a word, are no number of their own.
    let starts_number = move |at: &usize| match bytes[..*at] {
        [.., b'\\', b'n' | b't'] => true,
        [.., digit, b'.'] => !digit.is_ascii_digit(),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    };
    let starts = (0..bytes.len()).filter(move |at| (b'2'..=b'6').contains(&bytes[*at])).filter(starts_number);
    starts.filter_map(|start| Some(start..start + card_length(&text[start..])?)).filter(|card| !is_in_iban(text, card))
}

/// Whether these digits are groups of a bank account's number, which by chance have a card's checksum too.
fn is_in_iban(text: &str, digits: &Range<usize>) -> bool {
    let is_first_group = |group: &[u8]| matches!(group, [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', b' ']);
    let earlier = text.as_bytes()[..digits.start].rchunks_exact(5).take(5);
    earlier.take_while(|group| group[4] == b' ' && group[..4].iter().all(u8::is_ascii_alphanumeric)).any(is_first_group)
}

impl Redaction {
    pub(crate) const SECRETS: &Self = &Self { secrets: true, email: false, card: false, regexes: Vec::new() };

    pub(crate) fn add(&mut self, other: &Self) {
        (self.secrets, self.email, self.card) =
            (self.secrets || other.secrets, self.email || other.email, self.card || other.card);
        self.regexes.extend_from_slice(&other.regexes);
    }

    pub(super) fn is_beyond_secrets(&self) -> bool {
        self.email || self.card || !self.regexes.is_empty()
    }

    pub(super) fn is_card_number(&self, number: &str) -> bool {
        self.card && card_length(number) == Some(number.len())
    }

    /// What to mask in `text`, the field `name`, in order and apart.
    pub(super) fn find(&self, name: &str, text: &str) -> Vec<Range<usize>> {
        let mut found = if self.secrets { super::find(name, text) } else { Vec::new() };
        found.extend(self.email.then(|| emails(text)).into_iter().flatten());
        found.extend(self.card.then(|| cards(text)).into_iter().flatten());
        for regex in &self.regexes {
            // A text that a regex cannot get through is masked whole.
            found.extend(regex.find_all(text).unwrap_or_else(|_| std::iter::once(0..text.len()).collect()));
        }
        found.retain(|range| !range.is_empty());
        super::merged(found)
    }

    pub(crate) fn mask<'t>(&self, text: &'t str) -> std::borrow::Cow<'t, str> {
        super::covered(text, &self.find("", text))
    }
}

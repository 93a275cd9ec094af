//! The short texts that stand beside credentials, and the one pass that looks for them all.

use std::ops::Range;

use super::{cookie, kubernetes, login, named, private_key, shaped};

/// Finds the credentials, given the text and where in it a mark is.
#[derive(Clone, Copy)]
enum Finder {
    One(fn(&str, Range<usize>) -> Option<Range<usize>>),
    Many(fn(&str, Range<usize>) -> Vec<Range<usize>>),
}
use Finder::{Many, One};

/// Case does not count. Where a word starts as common words do, its mark is its end.
const MARKS: [(&str, Finder); 32] = [
    // Each name of a credential has one of these near its end.
    ("pass", One(named::value)),
    ("pwd", One(named::value)),
    ("_pw", One(named::value)),
    ("secret", One(named::value)),
    ("token", One(named::value)),
    ("credential", One(|text, found| named::value(text, found.clone()).or_else(|| login::in_call(text, found)))),
    ("key", One(named::value)),
    ("auth", One(|text, found| named::value(text, found.clone()).or_else(|| login::in_call(text, found)))),
    ("sig=", One(|text, found| named::value(text, found.start..found.end - 1))),
    ("z-signature", One(named::value)),
    ("_pat", One(named::value)),
    ("secret", Many(kubernetes::values)),
    ("cookie", Many(cookie::values)),
    ("-begin ", Many(private_key::after_header)),
    ("-end ", Many(private_key::before_footer)),
    ("e-lines: ", Many(private_key::after_putty_label)),
    ("eyJ", One(shaped::web_token)),
    ("://", One(login::in_url)),
    ("@tcp(", One(login::before_address)),
    ("jdbc:oracle:", One(login::in_oracle_url)),
    ("bearer ", One(login::after_bearer)),
    ("basic ", One(login::after_basic)),
    ("fied ", One(login::in_sql)),
    ("-securestring ", One(login::in_powershell)),
    (" -p", One(login::in_option)),
    (" -a", One(login::in_option)),
    (" -w", One(login::in_option)),
    (" -u", One(login::after_user)),
    (" -su ", One(login::after_user)),
    (".login", One(login::in_call)),
    ("-user", One(login::after_user)),
    (" -b ", Many(cookie::in_option)),
];

/// A window of the text is tried for the first four bytes of every mark, at its first place and at its second.
const WINDOW: usize = 5;

/// For each place in a window and each byte, the marks that allow that byte there: the low bits for those that start
/// at the first place, and the high bits for the second. Unlike an automaton, it costs a process nothing to build.
static ALLOWED: [[u64; 256]; WINDOW] = {
    let (mut allowed, mut cell) = ([[u64::MAX; 256]; WINDOW], 0);
    while cell < 32 * 4 * 256 {
        let (index, place, byte) = (cell / (4 * 256), cell / 256 % 4, cell % 256);
        let is_allowed = index < MARKS.len() && {
            let mark = MARKS[index].0.as_bytes();
            place >= mark.len() || mark[place].eq_ignore_ascii_case(&(byte as u8))
        };
        if !is_allowed {
            allowed[place][byte] &= !(1 << index);
            allowed[place + 1][byte] &= !(1 << (32 + index));
        }
        cell += 1;
    }
    assert!(MARKS.len() <= 32);
    allowed
};

/// The next window in which marks may start, and their bits.
fn next(bytes: &[u8], mut at: usize) -> Option<(usize, u64)> {
    loop {
        let window: &[u8; WINDOW] = bytes.get(at..)?.first_chunk()?;
        // It is written out, since a source build does not unroll loops.
        let allowed = |place: usize| ALLOWED[place][usize::from(window[place])];
        match allowed(0) & allowed(1) & allowed(2) & allowed(3) & allowed(4) {
            0 => at += 2,
            marks => return Some((at, marks)),
        }
    }
}

/// Adds the credentials that a mark points to.
pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut from = 0;
    while let Some((window, mut marks)) = next(text.as_bytes(), from) {
        from = window + 2;
        while marks != 0 {
            let bit = marks.trailing_zeros() as usize;
            marks &= marks - 1;
            let (at, (mark, finder)) = (window + bit / 32, MARKS[bit % 32]);
            let place = at..at + mark.len();
            match finder {
                _ if !text.get(place.clone()).is_some_and(|it| it.eq_ignore_ascii_case(mark)) => {}
                _ if found.last().is_some_and(|last| last.contains(&at)) => {}
                One(finder) => found.extend(finder(text, place)),
                Many(finder) => found.extend(finder(text, place)),
            }
        }
    }
}

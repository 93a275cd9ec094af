//! Regexes with lookaround or backreferences, which cannot run in linear time, within bounds.

use std::ops::Range;
use std::time::{Duration, Instant};

use fancy_regex::{Regex, RegexBuilder, RegexInput};

/// Backtracking steps in one search.
const MOST_STEPS: usize = 2_000_000;
/// The library does not count what a lookaround scans, which can be the rest of the text at each start.
/// Up to this length, even that is quick.
const SHORT: usize = 8 << 10;
/// The time that a longer text gets, and how much more for each byte.
const LEAST_TIME: Duration = Duration::from_millis(500);
const TIME_FOR_BYTE: Duration = Duration::from_nanos(500);

#[derive(Debug)]
pub(super) struct Backtracking {
    regex: Regex,
    /// Whether a match can start with each byte.
    starts: [bool; 256],
}

impl Backtracking {
    pub(super) fn new(source: &str) -> Result<Self, String> {
        let regex = RegexBuilder::new(source).seek(true).backtrack_limit(MOST_STEPS).build();
        let regex = regex.map_err(|error| format!("`{source}` is not a valid regex: {error}"))?;
        let known = fancy_regex::RegexOptionsBuilder::new().start_bytes(source).ok().flatten();
        Ok(Self {
            regex,
            starts: std::array::from_fn(|byte| known.as_ref().is_none_or(|set| set.contains(byte as u8))),
        })
    }

    pub(super) fn find(&self, text: &str, from: usize) -> Result<Option<Range<usize>>, String> {
        let search = |input: RegexInput<'_, str>| {
            self.regex.find_input(input).map(|it| it.map(|it| it.range())).map_err(|why| why.to_string())
        };
        if text.len() <= SHORT {
            return search(RegexInput::new(text).from_pos(from));
        }
        let deadline = Instant::now() + LEAST_TIME + TIME_FOR_BYTE * text.len().min(u32::MAX as usize) as u32;
        let may_start = |at: &usize| text.as_bytes().get(*at).is_none_or(|byte| self.starts[usize::from(*byte)]);
        for (count, at) in (from..=text.len()).filter(may_start).filter(|at| text.is_char_boundary(*at)).enumerate() {
            if count % 8 == 0 && Instant::now() > deadline {
                return Err("it takes too long on a text of this size".into());
            }
            if let Some(found) = search(RegexInput::new(text).from_pos(at).anchored(true))? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

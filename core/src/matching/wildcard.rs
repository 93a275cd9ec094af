//! A pattern over one whole name or value, kept in the cheapest form that can match it.

use std::sync::OnceLock;

use compact_str::CompactString;
use globset::{Glob, GlobBuilder, GlobMatcher};

use crate::matching::footprint::NUMBER;

pub(crate) fn without_numbers(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit() || c == NUMBER, "")
}

#[derive(Clone, Debug)]
pub(crate) enum Wildcard {
    Exact(CompactString),
    /// The texts between stars.
    Stars(Box<[CompactString]>),
    /// Compiled when it is first needed.
    Glob(Box<(Glob, OnceLock<GlobMatcher>)>),
}

/// Whether `text` starts with the first piece and ends with the last, with the others in order between them.
fn has_pieces(text: &[u8], pieces: &[CompactString]) -> bool {
    let [first, middle @ .., last] = pieces else { return false };
    // Names are short and mostly differ in the first byte, so a call to compare memory would take longer.
    let is_same = |part: &[u8], piece: &CompactString| part.iter().eq(piece.as_bytes());
    let Some((start, rest)) = text.split_at_checked(first.len()) else { return false };
    let Some((inner, end)) = rest.len().checked_sub(last.len()).map(|at| rest.split_at(at)) else { return false };
    let after = |rest: &'_ [u8], piece: &CompactString| {
        (piece.len() <= rest.len()).then(|| memchr::memmem::find(rest, piece.as_bytes()))?.map(|at| at + piece.len())
    };
    is_same(start, first)
        && is_same(end, last)
        && middle.iter().try_fold(0, |from, piece| Some(from + after(&inner[from..], piece)?)).is_some()
}

impl Wildcard {
    /// A pattern in which only `*` is special.
    pub(crate) fn stars(pattern: &str) -> Self {
        if pattern.contains('*') {
            Self::Stars(pattern.split('*').map(Into::into).collect())
        } else {
            Self::Exact(pattern.into())
        }
    }

    /// A pattern with `*`, `?`, `[a-z]` and `{a,b}`.
    pub(crate) fn glob(pattern: &str) -> Result<Self, String> {
        if !pattern.contains(['?', '[', '{', '\\']) {
            return Ok(Self::stars(pattern));
        }
        // The library panics when it cannot compile what it has parsed, which only size can cause.
        if pattern.len() > 2048 || pattern.matches('{').count() > 32 {
            return Err("the glob is too long: split it into a list".into());
        }
        let glob = GlobBuilder::new(pattern).backslash_escape(true).build().map_err(|error| error.to_string())?;
        Ok(Self::Glob(Box::new((glob, OnceLock::new()))))
    }

    #[inline]
    pub(crate) fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(exact) => exact == text,
            Self::Stars(pieces) => has_pieces(text.as_bytes(), pieces),
            // Compiling takes long, and the start rules most names out.
            Self::Glob(glob) => {
                text.starts_with(self.literal()) && glob.1.get_or_init(|| glob.0.compile_matcher()).is_match(text)
            }
        }
    }

    /// Whether it matches, for some numbers in place of each [`NUMBER`] in `text`.
    pub(crate) fn may_match(&self, text: &str) -> bool {
        if !text.bytes().any(|byte| byte == NUMBER as u8) {
            return self.matches(text);
        }
        let (has_digit, bare) = (|it: &str| it.contains(|c: char| c.is_ascii_digit()), without_numbers(text));
        self.matches(&text.replace(NUMBER, "1"))
            || match self {
                Self::Exact(exact) => has_digit(exact) && without_numbers(exact) == bare,
                Self::Stars(pieces) => {
                    pieces.iter().any(|it| has_digit(it))
                        && Self::stars(&without_numbers(&pieces.join("*"))).matches(&bare)
                }
                Self::Glob(glob) => {
                    let source = glob.0.glob();
                    (has_digit(source) || source.contains('?')) && bare.starts_with(&without_numbers(self.literal()))
                }
            }
    }

    pub(crate) fn exact(&self) -> Option<&str> {
        if let Self::Exact(exact) = self { Some(exact) } else { None }
    }

    /// Text that every match starts with. It may be empty.
    pub(crate) fn start(&self) -> &str {
        if let Self::Stars(pieces) = self { pieces.first().map_or("", CompactString::as_str) } else { self.literal() }
    }

    /// Text that every match contains. It may be empty.
    pub(crate) fn literal(&self) -> &str {
        match self {
            Self::Exact(exact) => exact,
            Self::Stars(pieces) => {
                pieces.iter().map(CompactString::as_str).max_by_key(|it| it.len()).unwrap_or_default()
            }
            Self::Glob(glob) => glob.0.glob().split(['*', '?', '[', '{', '\\', '/']).next().unwrap_or_default(),
        }
    }
}

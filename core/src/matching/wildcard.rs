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

    pub(crate) fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(exact) => exact == text,
            Self::Stars(pieces) => {
                let [first, middle @ .., last] = &**pieces else { return false };
                let inner = text.strip_prefix(first.as_str()).and_then(|text| text.strip_suffix(last.as_str()));
                // The standard library's search takes longer to set up than a name takes to scan.
                let after = |rest: &'_ [u8], piece: &CompactString| {
                    memchr::memmem::find(rest, piece.as_bytes()).map(|at| at + piece.len())
                };
                inner.map(str::as_bytes).is_some_and(|inner| {
                    middle.iter().try_fold(0, |start, piece| Some(start + after(&inner[start..], piece)?)).is_some()
                })
            }
            Self::Glob(glob) => glob.1.get_or_init(|| glob.0.compile_matcher()).is_match(text),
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

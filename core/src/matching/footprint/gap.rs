//! What the reader gave up on. A search of a call goes through [`Reading`], so a gap cannot pass for "no match".

use super::{Footprint, Search};
use crate::run::answer::{FailureKind, Fault};

/// A reason why part of a call was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Gap {
    #[error("the shell line expands too far to be read whole; split it, or put it in a script")]
    Expansion,
    #[error("the shell line is nested too deeply, or has too many words, to be read whole; split it")]
    Size,
    #[error("the shell line could be in too many folders to follow; join each `cd` to what follows it with `&&`")]
    Folders,
    #[error("the shell line cannot be parsed; write it in plain POSIX shell")]
    Syntax,
    #[error("the call names too many things that could be paths or commands; split it")]
    Findings,
    #[error("an argument holds JSON that is too large, or nested too deeply, to be read whole")]
    Json,
    #[error("a glob spans too many files to check; narrow it")]
    Glob,
    #[error("the SQL is too long to be read whole; split it")]
    Sql,
    #[error("a folder that is removed, moved or packed holds too many files to check; take it in parts")]
    Contents,
}

impl From<Gap> for Fault {
    fn from(gap: Gap) -> Self {
        FailureKind::TooLarge.because(gap.to_string())
    }
}

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sought {
    Commands,
    Hosts,
    Paths,
}

/// A footprint, and whether it is all that the call does.
#[derive(Debug)]
pub(crate) struct Reading {
    footprint: Footprint,
    gap: Option<Gap>,
}

impl Reading {
    pub(super) fn new(footprint: Footprint, gap: Option<Gap>) -> Self {
        Self { footprint, gap }
    }

    /// What `find` finds. Finding nothing means "no" only if nothing of that kind can be missing.
    pub(crate) fn search<'r, T>(
        &'r self,
        sought: Sought,
        find: impl FnOnce(&'r Footprint) -> Result<Option<T>, Gap>,
    ) -> Result<Option<T>, Gap> {
        let gap = self.gap.filter(|gap| *gap != Gap::Glob || sought == Sought::Paths);
        match (find(&self.footprint)?, gap) {
            (None, Some(gap)) => Err(gap),
            (found, _) => Ok(found),
        }
    }

    /// The searches that were found. A call that was not read whole has been stopped by each `path` rule.
    pub(crate) fn searches(&self) -> &[Search] {
        &self.footprint.searches
    }

    /// The footprint, if nothing is missing from it.
    pub(crate) fn whole(&self) -> Result<&Footprint, Gap> {
        self.gap.map_or(Ok(&self.footprint), Err)
    }
}

//! A command as a rule describes it: its spellings, and what it wraps.

use compact_str::CompactString;

use super::key::{Keys, either};
use super::spelling::{Spelling, tidy};
use crate::footprint::{self, Footprint, Invocation, Outline, Programs, Unparsed};

/// Wrappers around the command in one rule.
const MOST_WRAPPERS: usize = 4;

#[derive(Debug)]
pub(crate) struct Shape {
    written: Spelling,
    synonyms: Box<[Spelling]>,
    /// The program as the rule has it, when that is a path.
    file: Option<CompactString>,
    /// The command that it wraps, as `sudo` does in `sudo rm -r`.
    inner: Option<Box<Shape>>,
}

impl Shape {
    pub(super) fn new(line: &str, programs: &Programs, home: &str) -> Result<Self, String> {
        let words = footprint::split_words(line, true).filter(|words| !words.is_empty());
        words.and_then(|words| Self::of_words(words, programs, home, MOST_WRAPPERS)).ok_or_else(|| {
            format!(
                "`{line}` is not one plain command; name a program with its subcommands and flags, or use `pattern`"
            )
        })
    }

    fn of_words(words: Vec<CompactString>, programs: &Programs, home: &str, wrappers: usize) -> Option<Self> {
        let Outline { mut invocation, wrapped, script } = Outline::of(words, programs)?;
        // `git push *` means no more than `git push`.
        invocation.operands.pop_if(|operand| operand.text == "*" && invocation.program != "rm");
        let inner = match wrapped.first().filter(|program| *program != "*") {
            Some(_) => Some(Box::new(Self::of_words(wrapped, programs, home, wrappers.checked_sub(1)?)?)),
            None => None,
        };
        let synonyms = footprint::synonyms(&invocation, programs).into_iter().chain(script);
        Some(Self {
            file: invocation.words.first().filter(|word| word.contains('/')).map(|word| tidy(word).into()),
            synonyms: synonyms.map(|synonym| Spelling::new(synonym, home)).collect(),
            written: Spelling::new(invocation, home),
            inner,
        })
    }

    /// Has its operands compared only with the command's own words.
    pub(crate) fn stop_following_paths(&mut self) {
        std::iter::once(&mut self.written).chain(&mut self.synonyms).for_each(|it| it.follows_paths = false);
        self.inner.iter_mut().for_each(|inner| inner.stop_following_paths());
    }

    fn spellings(&self) -> impl Iterator<Item = &Spelling> {
        std::iter::once(&self.written).chain(&self.synonyms)
    }

    /// Itself, and then what it wraps.
    fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |shape| shape.inner.as_deref())
    }

    /// Where the text cannot tell what wraps what, it is enough that each is there.
    pub(super) fn find_loosely(&self, text: &Unparsed, programs: &Programs) -> Option<String> {
        let find = |spelling: &Spelling| text.find(&spelling.program, programs, |command| spelling.fits(command));
        self.levels().map(|shape| shape.spellings().find_map(find)).reduce(Option::and).flatten()
    }

    pub(super) fn fits(&self, footprint: &Footprint, at: usize) -> bool {
        self.spellings().any(|spelling| spelling.fits(&footprint.commands[at].invocation))
            && self.inner.as_ref().is_none_or(|inner| footprint.within(at).any(|at| inner.fits(footprint, at)))
    }

    /// Whether a command that fits has nothing more than the rule, and nor has what it wraps.
    pub(super) fn is_all_of(&self, footprint: &Footprint, at: usize) -> bool {
        match &self.inner {
            Some(inner) => footprint.within(at).any(|at| inner.fits(footprint, at) && inner.is_all_of(footprint, at)),
            None => {
                let command = &footprint.commands[at].invocation;
                footprint.within(at).all(|at| footprint.commands[at].route.guessed)
                    && self.spellings().any(|spelling| spelling.fits(command) && spelling.is_as_long_as(command))
            }
        }
    }

    /// Whether the rule spells this command out, as itself or inside its wrappers. An approval needs that.
    pub(super) fn spells(&self, footprint: &Footprint, at: usize) -> bool {
        self.spells_with(footprint, at, &|_, _| true)
    }

    /// Whether it exempts the command. If it names an operand, it or one of its `fellows` must name each.
    pub(super) fn exempts<'s>(
        &self,
        footprint: &Footprint,
        at: usize,
        fellows: impl Iterator<Item = &'s Self> + Clone,
    ) -> bool {
        self.spells_with(footprint, at, &|own, command| {
            let bare = fellows.clone().filter(|it| it.inner.is_none()).map(|it| &it.written);
            own.names_all(command, bare)
        })
    }

    /// `rest` says whether a command's further operands are in order.
    fn spells_with(&self, footprint: &Footprint, at: usize, rest: &dyn Fn(&Spelling, &Invocation) -> bool) -> bool {
        footprint.around(at).zip(self.levels()).any(|(outermost, _)| self.is_exactly(footprint, outermost, rest))
    }

    fn is_exactly(&self, footprint: &Footprint, at: usize, rest: &dyn Fn(&Spelling, &Invocation) -> bool) -> bool {
        let command = &footprint.commands[at].invocation;
        let file = command.words.first().filter(|word| word.contains(['/', '\\'])).map(|word| tidy(word));
        let wraps_only = |inner: &Self| {
            let is_run = |within: &usize| {
                let wrapped = &footprint.commands[*within];
                wrapped.wrapper == Some(at) && !wrapped.route.guessed
            };
            let mut wrapped = footprint.within(at).filter(is_run).peekable();
            wrapped.peek().is_some() && wrapped.all(|at| inner.is_exactly(footprint, at, rest))
        };
        file.as_deref() == self.file.as_deref()
            && self.written.surely_fits(command)
            && rest(&self.written, command)
            && self.inner.as_deref().is_none_or(wraps_only)
    }

    pub(super) fn keys(&self) -> Vec<Keys> {
        self.levels().flat_map(|shape| either(shape.spellings().map(Spelling::keys))).collect()
    }
}

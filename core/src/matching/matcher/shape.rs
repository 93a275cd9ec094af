//! A command as a rule describes it: its spellings, and what it wraps.

use std::borrow::Cow;

use compact_str::CompactString;

use super::key::{Keys, either};
use super::spelling::{Spelling, tidy};
use crate::matching::footprint::{self, Footprint, Invocation, Outline, Programs, Unparsed};
use crate::matching::wildcard::Wildcard;

/// Wrappers around the command in one rule.
const MOST_WRAPPERS: usize = 4;
/// A program in one of these is the one that its bare name runs.
const SYSTEM_FOLDERS: [&str; 6] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"];

/// Says whether a command is the one that a level of a rule names, given that its words fit.
type Vetting<'v> = &'v dyn Fn(&Shape, &Invocation) -> bool;

/// The program's path, if the command gives one.
fn file_of(command: &Invocation) -> Option<Cow<'_, str>> {
    command.words.first().filter(|word| word.contains(['/', '\\'])).map(|word| tidy(word))
}

/// The program's name as it is written, less its folder, version and hyphenated subcommand.
fn written_name(command: &Invocation) -> CompactString {
    let file = command.words.first().and_then(|word| word.rsplit(['/', '\\']).next()).unwrap_or_default();
    file.split(|c: char| c.is_ascii_digit() || "-.@".contains(c)).next().unwrap_or_default().to_lowercase().into()
}

fn not_plain(line: &str) -> String {
    format!("`{line}` is not one plain command; name a program with its subcommands and flags, or use `pattern`")
}

#[derive(Debug)]
pub(crate) struct Shape {
    written: Spelling,
    synonyms: Box<[Spelling]>,
    /// The program as the rule has it, when that is a path.
    file: Option<CompactString>,
    /// Programs that share a usage, as `docker` and `podman` do, are still different programs to an approval.
    name: CompactString,
    /// The variables that it sets for what it wraps, as `env` does in `env HUSKY=0`.
    assignments: Box<[Wildcard]>,
    /// The command that it wraps, as `sudo` does in `sudo rm -r`.
    inner: Option<Box<Shape>>,
}

impl Shape {
    pub(super) fn new(line: &str, programs: &Programs, home: &str) -> Result<Self, String> {
        Self::of_words(Self::check_words(line)?, programs, home, MOST_WRAPPERS).ok_or_else(|| not_plain(line))
    }

    pub(super) fn check_words(line: &str) -> Result<Vec<CompactString>, String> {
        footprint::split_words(line, true).filter(|words| !words.is_empty()).ok_or_else(|| not_plain(line))
    }

    fn of_words(words: Vec<CompactString>, programs: &Programs, home: &str, wrappers: usize) -> Option<Self> {
        let Outline { mut invocation, assignments, wrapped, script } = Outline::of(words, programs)?;
        // `git push *` means no more than `git push`.
        invocation.operands.pop_if(|operand| operand.text == "*" && invocation.program != "rm");
        let inner = match wrapped.first().filter(|program| *program != "*" || wrapped.len() > 1) {
            Some(_) => Some(Box::new(Self::of_words(wrapped, programs, home, wrappers.checked_sub(1)?)?)),
            None => None,
        };
        let synonyms = footprint::synonyms(&invocation, programs).into_iter().chain(script);
        Some(Self {
            file: file_of(&invocation).map(Into::into),
            name: written_name(&invocation),
            assignments: assignments.iter().map(|assignment| Wildcard::stars(assignment)).collect(),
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
        let command = &footprint.commands[at].invocation;
        self.spellings().any(|spelling| spelling.fits(command))
            && self.assignments.iter().all(|wanted| command.words.iter().any(|word| wanted.matches(word)))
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
        self.spells_with(footprint, at, &|own, command| {
            let is_same_program = own.name == written_name(command) || own.written.program.exact().is_none();
            file_of(command).as_deref() == own.file.as_deref() && is_same_program && own.written.names_writes(command)
        })
    }

    /// Whether it exempts the command. If it names an operand, it or one of its `fellows` must name each.
    /// In an allowlist, a bare name does not stand for a file of that name that the agent may have put somewhere.
    pub(super) fn exempts<'s>(
        &self,
        footprint: &Footprint,
        at: usize,
        fellows: impl Iterator<Item = &'s Self> + Clone,
        is_allowlist: bool,
    ) -> bool {
        self.spells_with(footprint, at, &|own, command| {
            let is_same_file = match (own.file.as_deref(), file_of(command)) {
                (None, Some(_)) if is_allowlist => {
                    command.words[0].rsplit_once('/').is_some_and(|(folder, _)| SYSTEM_FOLDERS.contains(&folder))
                }
                (None, _) => true,
                (own, file) => own == file.as_deref() || !is_allowlist && own == command.words.first().map(|it| &**it),
            };
            let bare = fellows.clone().filter(|it| it.inner.is_none()).map(|it| &it.written);
            is_same_file && own.written.names_all(command, bare)
        })
    }

    fn spells_with(&self, footprint: &Footprint, at: usize, vet: Vetting<'_>) -> bool {
        footprint.around(at).zip(self.levels()).any(|(outermost, _)| self.is_exactly(footprint, outermost, vet))
    }

    fn is_exactly(&self, footprint: &Footprint, at: usize, vet: Vetting<'_>) -> bool {
        let command = &footprint.commands[at].invocation;
        let wraps_only = |inner: &Self| {
            let is_run = |within: &usize| {
                let wrapped = &footprint.commands[*within];
                wrapped.wrapper == Some(at) && !wrapped.route.guessed
            };
            let mut wrapped = footprint.within(at).filter(is_run).peekable();
            wrapped.peek().is_some() && wrapped.all(|at| inner.is_exactly(footprint, at, vet))
        };
        self.written.surely_fits(command) && vet(self, command) && self.inner.as_deref().is_none_or(wraps_only)
    }

    /// For each of its spellings, a program that fits.
    #[cfg(test)]
    pub(super) fn programs(&self) -> Vec<String> {
        let example =
            |program: &Wildcard| program.exact().map_or_else(|| format!("{}zz", program.start()), String::from);
        self.spellings().map(|spelling| example(&spelling.program)).collect()
    }

    /// The words of each of its spellings that has this program.
    pub(super) fn words_after(&self, program: &str) -> Vec<Vec<&str>> {
        let spellings = self.levels().flat_map(Self::spellings);
        spellings.filter(|it| it.program.exact() == Some(program)).map(Spelling::words).collect()
    }

    pub(super) fn keys(&self) -> Vec<Keys> {
        self.levels().flat_map(|shape| either(shape.spellings().map(Spelling::keys))).collect()
    }
}

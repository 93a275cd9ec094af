//! Whether a shell line runs one of a rule's commands.

use std::sync::OnceLock;

use super::command_lines::{Lines, Notation};
use super::key::Keys;
use super::shape::Shape;
use super::{CommandPattern, Fit, Stance, Subject, braces, evidence};
use crate::matching::footprint::{Footprint, Gap, Programs, Sought};
use crate::run::verdict::Match;

/// A `command` condition: its patterns, any of which may fit, and their exemptions.
#[derive(Debug, Default)]
pub(crate) struct CommandRule {
    lines: OnceLock<Lines>,
    /// A built-in rule's text, which is not read until a call runs a program that it mentions.
    built_in: Option<Box<(String, Notation)>>,
    /// Without one, the rule is an allowlist: it holds for any command that is not exempt.
    names_a_command: bool,
    /// It holds only for a command whose output is run as code.
    pub(crate) needs_output_run: bool,
}

fn names_a_command(texts: &[&str]) -> bool {
    texts.iter().any(|text| !text.starts_with('!'))
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a rule's text has one of the program's names as a word, or has its start before a `*`.
fn mentions(text: &str, program: &str) -> bool {
    let text = text.as_bytes();
    let is_word = |at: usize, name: &str| {
        let around = [at.checked_sub(1).map(|before| text[before]), text.get(at + name.len()).copied()];
        !around.into_iter().flatten().any(is_in_name)
    };
    let is_start = |star: usize| {
        let start = text[..star].rsplit(|byte| b" \n{,".contains(byte)).next().unwrap_or_default();
        !start.is_empty() && program.as_bytes().starts_with(start)
    };
    let has_word = |name: &str| memchr::memmem::find_iter(text, name).any(|at| is_word(at, name));
    Programs::spellings(program).any(has_word) || memchr::memchr_iter(b'*', text).any(is_start)
}

impl FromIterator<CommandPattern> for CommandRule {
    fn from_iter<I: IntoIterator<Item = CommandPattern>>(patterns: I) -> Self {
        let patterns: Vec<_> = patterns.into_iter().collect();
        let names_a_command = patterns.iter().any(|it| it.exempt().is_none());
        Self { names_a_command, lines: Lines::new(Notation::default(), patterns).into(), ..Self::default() }
    }
}

impl CommandRule {
    /// The error has the position of the line that is bad.
    pub(crate) fn new(texts: &[&str], programs: &Programs, home: &str) -> Result<Self, (usize, String)> {
        let mut lines = Lines::new(Notation { programs: programs.clone(), home: home.into() }, Vec::new());
        texts.iter().enumerate().try_for_each(|(at, text)| lines.add(text).map_err(|why| (at, why)))?;
        Ok(Self { lines: lines.into(), names_a_command: names_a_command(texts), ..Self::default() })
    }

    /// A rule whose lines are valid, and spell each program out in lower case. The tests of the packs see to both.
    pub(crate) fn built_in(texts: &[&str], programs: &Programs, home: &str) -> Self {
        let built_in = (texts.join("\n"), Notation { programs: programs.clone(), home: home.into() });
        Self { built_in: Some(Box::new(built_in)), names_a_command: names_a_command(texts), ..Self::default() }
    }

    /// The first of the lines that a rule's line stands for.
    pub(crate) fn first_line(line: &str) -> String {
        braces::first_line(line)
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| {
            let Some((text, notation)) = self.built_in.as_deref() else { return Lines::default() };
            let mut lines = Lines::new(notation.clone(), Vec::new());
            text.lines().for_each(|line| drop(lines.defer(line)));
            lines
        })
    }

    /// False only if the rule is sure not to hold for any command of the call.
    fn may_be_about(&self, footprint: &Footprint) -> bool {
        let unread = self.built_in.as_deref().filter(|_| self.names_a_command && self.lines.get().is_none());
        unread.is_none_or(|(text, _)| footprint.commands.iter().any(|it| mentions(text, &it.invocation.program)))
    }

    pub(super) fn keys(&self) -> Vec<Keys> {
        self.lines().keys()
    }

    pub(super) fn words_after(&self, program: &str) -> Vec<Vec<&str>> {
        self.lines().words_after(program)
    }

    /// Whether an approval with this rule covers the command. Whatever may be exempt is.
    pub(super) fn covers(&self, footprint: &Footprint, at: usize) -> bool {
        (!self.names_a_command || self.lines().about(footprint, at).any(|pattern| pattern.spells(footprint, at)))
            && !self.lines().exemptions(footprint, at).any(|shape| shape.fits(footprint, at))
    }

    /// The positions of the commands for which it holds.
    pub(super) fn fitting<'f>(&'f self, footprint: &'f Footprint, stance: Stance) -> impl Iterator<Item = usize> + 'f {
        let count = if self.may_be_about(footprint) { footprint.commands.len() } else { 0 };
        (0..count).filter(move |&at| {
            let command = &footprint.commands[at];
            let is_listed = || match self.names_a_command {
                true => self.lines().about(footprint, at).any(|pattern| pattern.fits(footprint, at)),
                false => super::approval::needs_cover(command),
            };
            let exempt = || self.lines().exemptions(footprint, at);
            // An exemption errs the other way.
            let is_exempt = |shape: &Shape| match stance {
                Stance::Wary => shape.exempts(footprint, at, exempt(), !self.names_a_command),
                Stance::Sure | Stance::Done => shape.fits(footprint, at),
            };
            stance.counts(&command.route)
                && (command.output_is_run || !self.needs_output_run)
                && is_listed()
                && !exempt().any(is_exempt)
        })
    }

    /// The words that fit in shell that could not be parsed.
    fn find_loosely(&self, footprint: &Footprint, programs: &Programs) -> Result<Option<Match>, Gap> {
        if footprint.has_unparsed_shell && !self.names_a_command {
            return Err(Gap::Syntax);
        }
        // Where its output goes cannot be told, but prose runs nothing.
        let texts = footprint.unparsed.iter().filter(|_| footprint.has_unparsed_shell || !self.needs_output_run);
        Ok(texts.filter_map(|text| self.lines().find_loosely(text, programs)).next().map(|word| Match {
            word: super::shown(&word),
            through: vec!["shell that could not be parsed".into()],
            ..Match::default()
        }))
    }

    pub(super) fn find(&self, subject: &Subject<'_>, vocabulary: usize, stance: Stance) -> Fit {
        let programs = &subject.surroundings.vocabularies[vocabulary].programs;
        Ok(subject.reading(vocabulary).search(Sought::Commands, |footprint| {
            match self.fitting(footprint, stance).next().map(|at| &footprint.commands[at]) {
                Some(command) => {
                    let words = &command.invocation.words;
                    Ok(Some(evidence(&words[..words.len().min(64)].join(" "), &command.route)))
                }
                None if stance == Stance::Wary => self.find_loosely(footprint, programs),
                None => Ok(None),
            }
        })?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::load::packs::Pack;

    /// Otherwise a one-shot process would pass the rule over.
    #[test]
    fn a_pack_mentions_each_program_that_it_is_about() {
        let (programs, mut count) = (Programs::default(), 0);
        for pack in Pack::ALL {
            let document = crate::read_document(pack.rules().as_bytes()).unwrap();
            for command in document["hooks"].as_array().unwrap().iter().map(|hook| &hook["match"]["command"]) {
                let texts = command.as_array().map_or(std::slice::from_ref(command), Vec::as_slice);
                let texts: Vec<_> = texts.iter().filter_map(|text| text.as_str()).collect();
                for line in texts.iter().filter(|text| !text.starts_with('!')).flat_map(|text| braces::lines(text)) {
                    for program in Shape::new(&line, &programs, "/home/me").unwrap().programs() {
                        assert!(mentions(&texts.join("\n"), &program), "{}: `{line}` is about `{program}`", pack.name);
                        count += 1;
                    }
                }
            }
        }
        assert!(count > 1000);
    }
}

//! Whether a shell line runs a given command.

use compact_str::CompactString;

use super::key::{Keys, either};
use super::shape::Shape;
use super::{Stance, Subject, evidence};
use crate::footprint::{Footprint, Invocation, Programs, Unparsed};
use crate::verdict::Match;
use crate::wildcard::Wildcard;

#[derive(Debug)]
pub(crate) enum CommandPattern {
    Shape(Shape),
    /// The same, with no further operands or flags, as a settings file's `Bash(...)` without a star means it.
    Whole(Shape),
    /// A command that the other patterns of its list pass over.
    Exempt(Shape),
    /// The command's words, joined by spaces, as a settings file's `Bash(...)` has them.
    Line(Wildcard),
}

/// `git push *` covers the bare `git push` too.
fn is_line(line: &Wildcard, words: String) -> bool {
    line.matches(&words) || line.matches(&(words + " "))
}

fn fits_line(line: &Wildcard, command: &Invocation) -> bool {
    let rest = command.words.iter().skip(1).map(CompactString::as_str);
    let usual = std::iter::once(command.program.as_str()).chain(rest);
    is_line(line, command.words.join(" ")) || is_line(line, usual.collect::<Vec<_>>().join(" "))
}

impl CommandPattern {
    pub(crate) fn shape(line: &str, programs: &Programs, home: &str) -> Result<Self, String> {
        match line.strip_prefix('!') {
            Some(line) => Shape::new(line, programs, home).map(Self::Exempt),
            None => Shape::new(line, programs, home).map(Self::Shape),
        }
    }

    fn exempt(&self) -> Option<&Shape> {
        if let Self::Exempt(shape) = self { Some(shape) } else { None }
    }

    fn fits(&self, footprint: &Footprint, at: usize) -> bool {
        match self {
            Self::Shape(shape) => shape.fits(footprint, at),
            Self::Whole(shape) => shape.fits(footprint, at) && shape.is_all_of(footprint, at),
            Self::Exempt(_) => false,
            Self::Line(line) => fits_line(line, &footprint.commands[at].invocation),
        }
    }

    /// Whether it fits with nothing given the benefit of the doubt, as an approval must.
    fn spells(&self, footprint: &Footprint, at: usize) -> bool {
        match self {
            Self::Shape(shape) => shape.spells(footprint, at),
            Self::Whole(_) | Self::Exempt(_) => false,
            Self::Line(line) => {
                let command = &footprint.commands[at].invocation;
                // A line that fits all of `sudo apt update` speaks for `apt update` in it.
                let wrappers = footprint.around(at).skip(1).map(|at| &footprint.commands[at].invocation);
                let wrappers = wrappers.filter(|it| !it.transparent && it.words.ends_with(&command.words));
                [command].into_iter().chain(wrappers).any(|it| is_line(line, it.words.join(" ")))
            }
        }
    }

    /// The words that fit it in shell that could not be parsed.
    fn find_loosely(&self, text: &Unparsed, programs: &Programs) -> Option<String> {
        match self {
            Self::Shape(shape) | Self::Whole(shape) => shape.find_loosely(text, programs),
            Self::Exempt(_) => None,
            Self::Line(line) => {
                let program = programs.usual_name(line.start().split(' ').next().unwrap_or_default());
                text.find(&Wildcard::Exact(program), programs, |found| fits_line(line, found))
            }
        }
    }
}

pub(super) fn keys(patterns: &[CommandPattern]) -> Vec<Keys> {
    let of = |pattern: &CommandPattern| match pattern {
        CommandPattern::Shape(shape) | CommandPattern::Whole(shape) => Some(shape.keys()),
        CommandPattern::Exempt(_) => None,
        CommandPattern::Line(_) => Some(Vec::new()),
    };
    either(patterns.iter().filter_map(of))
}

/// Whether an approval with these patterns covers the command. Whatever may be exempt is.
pub(super) fn covers(patterns: &[CommandPattern], footprint: &Footprint, at: usize) -> bool {
    patterns.iter().any(|pattern| pattern.spells(footprint, at))
        && !patterns.iter().filter_map(CommandPattern::exempt).any(|shape| shape.fits(footprint, at))
}

pub(super) fn find(
    patterns: &[CommandPattern],
    subject: &Subject<'_>,
    vocabulary: usize,
    stance: Stance,
) -> Option<Match> {
    let footprint = subject.footprint(vocabulary);
    let mut commands =
        footprint.commands.iter().enumerate().filter(|(_, it)| stance == Stance::Wary || !it.route.guessed);
    let exempt = patterns.iter().filter_map(CommandPattern::exempt);
    let fits = |at: usize| {
        patterns.iter().any(|pattern| pattern.fits(footprint, at))
            && !exempt.clone().any(|shape| shape.exempts(footprint, at, exempt.clone()))
    };
    if let Some((_, command)) = commands.find(|(at, _)| fits(*at)) {
        let words = &command.invocation.words;
        return Some(evidence(&words[..words.len().min(64)].join(" "), &command.route));
    }
    let programs = &subject.surroundings.vocabularies[vocabulary].programs;
    let mut unparsed = footprint.unparsed.iter().filter(|_| stance == Stance::Wary);
    let word = unparsed.find_map(|text| patterns.iter().find_map(|pattern| pattern.find_loosely(text, programs)))?;
    Some(Match {
        word: super::shown(&word),
        through: vec!["shell that could not be parsed".into()],
        ..Match::default()
    })
}

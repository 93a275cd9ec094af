//! One entry of a `command` condition, in the forms that the dialects have.

use compact_str::CompactString;

use super::shape::Shape;
use crate::matching::footprint::{Footprint, Invocation, Programs, Unparsed};
use crate::matching::wildcard::Wildcard;

#[derive(Debug)]
pub(crate) enum CommandPattern {
    Shape(Shape),
    /// The same, with no further operands or flags, as a settings file's `Bash(...)` without a star means it.
    Whole(Shape),
    /// A command that the other patterns of its list pass over. If there are no others, any command but these fits.
    Exempt(Shape),
    /// The command's words, joined by spaces, as a settings file's `Bash(...)` has them.
    Line(Wildcard),
}

/// `git push *` covers the bare `git push` too.
fn is_line(line: &Wildcard, words: String) -> bool {
    line.may_match(&words) || line.may_match(&(words + " "))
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

    pub(super) fn exempt(&self) -> Option<&Shape> {
        if let Self::Exempt(shape) = self { Some(shape) } else { None }
    }

    pub(super) fn fits(&self, footprint: &Footprint, at: usize) -> bool {
        match self {
            Self::Shape(shape) => shape.fits(footprint, at),
            Self::Whole(shape) => shape.fits(footprint, at) && shape.is_all_of(footprint, at),
            Self::Exempt(_) => false,
            Self::Line(line) => fits_line(line, &footprint.commands[at].invocation),
        }
    }

    /// Whether it fits with nothing given the benefit of the doubt, as an approval must.
    pub(super) fn spells(&self, footprint: &Footprint, at: usize) -> bool {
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
    pub(super) fn find_loosely(&self, text: &Unparsed, programs: &Programs) -> Option<String> {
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

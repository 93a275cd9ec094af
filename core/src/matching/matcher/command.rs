//! Whether a shell line runs a given command.

use compact_str::CompactString;

use super::key::{Keys, either};
use super::shape::Shape;
use super::{Fit, Stance, Subject, evidence};
use crate::matching::footprint::{Footprint, Gap, Invocation, Programs, Sought, Unparsed};
use crate::matching::wildcard::Wildcard;
use crate::run::verdict::Match;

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

/// The most commands that one line of a rule may stand for.
const MOST_ALTERNATIVES: usize = 1_000;

/// Where the first unquoted `{a,b}` opens and closes.
fn first_choice(line: &str) -> Option<(usize, usize)> {
    let (mut quote, mut open) = (None, None);
    for (at, c) in line.char_indices() {
        match (c, quote, open) {
            (_, Some(mark), _) if c == mark => quote = None,
            (_, Some(_), _) => {}
            ('"' | '\'', ..) => quote = Some(c),
            ('{', ..) => open = Some(at),
            ('}', _, Some(start)) if line[start..at].contains(',') => return Some((start, at)),
            ('}', ..) => open = None,
            _ => {}
        }
    }
    None
}

impl CommandPattern {
    /// The lines that a rule's line stands for: `git stash {drop,clear}` is two.
    pub(crate) fn alternatives(line: &str) -> Result<Vec<String>, String> {
        let (mut pending, mut lines) = (vec![line.to_owned()], Vec::new());
        while let Some(next) = pending.pop() {
            match first_choice(&next) {
                Some((open, close)) => {
                    let choices = next[open + 1..close].rsplit(',');
                    pending.extend(choices.map(|choice| [&next[..open], choice, &next[close + 1..]].concat()));
                }
                None => lines.push(next),
            }
            if lines.len() + pending.len() > MOST_ALTERNATIVES {
                return Err(format!("`{line}` stands for more than {MOST_ALTERNATIVES} commands; split it"));
            }
        }
        Ok(lines)
    }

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
    (is_allowlist(patterns) || patterns.iter().any(|pattern| pattern.spells(footprint, at)))
        && !patterns.iter().filter_map(CommandPattern::exempt).any(|shape| shape.fits(footprint, at))
}

fn is_allowlist(patterns: &[CommandPattern]) -> bool {
    patterns.iter().all(|pattern| pattern.exempt().is_some())
}

/// The positions of the commands for which the patterns hold.
pub(super) fn fitting<'f>(
    patterns: &'f [CommandPattern],
    footprint: &'f Footprint,
    stance: Stance,
) -> impl Iterator<Item = usize> + 'f {
    let (exempt, is_allowlist) = (patterns.iter().filter_map(CommandPattern::exempt), is_allowlist(patterns));
    (0..footprint.commands.len()).filter(move |&at| {
        let command = &footprint.commands[at];
        let is_listed = match is_allowlist {
            true => super::approval::needs_cover(command),
            false => patterns.iter().any(|pattern| pattern.fits(footprint, at)),
        };
        // An exemption errs the other way.
        let is_exempt = |shape: &Shape| match stance {
            Stance::Wary => shape.exempts(footprint, at, exempt.clone(), is_allowlist),
            Stance::Sure | Stance::Done => shape.fits(footprint, at),
        };
        stance.counts(&command.route) && is_listed && !exempt.clone().any(is_exempt)
    })
}

/// The words that fit in shell that could not be parsed.
pub(super) fn find_loosely(
    patterns: &[CommandPattern],
    footprint: &Footprint,
    programs: &Programs,
) -> Result<Option<Match>, Gap> {
    if footprint.has_unparsed_shell && is_allowlist(patterns) {
        return Err(Gap::Syntax);
    }
    let find = |text| patterns.iter().find_map(|pattern| pattern.find_loosely(text, programs));
    Ok(footprint.unparsed.iter().find_map(find).map(|word| Match {
        word: super::shown(&word),
        through: vec!["shell that could not be parsed".into()],
        ..Match::default()
    }))
}

pub(super) fn find(patterns: &[CommandPattern], subject: &Subject<'_>, vocabulary: usize, stance: Stance) -> Fit {
    let programs = &subject.surroundings.vocabularies[vocabulary].programs;
    Ok(subject.reading(vocabulary).search(Sought::Commands, |footprint| {
        match fitting(patterns, footprint, stance).next().map(|at| &footprint.commands[at]) {
            Some(command) => {
                let words = &command.invocation.words;
                Ok(Some(evidence(&words[..words.len().min(64)].join(" "), &command.route)))
            }
            None if stance == Stance::Wary => find_loosely(patterns, footprint, programs),
            None => Ok(None),
        }
    })?)
}

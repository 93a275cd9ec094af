//! Whether a shell line runs one of a rule's commands.

use std::sync::OnceLock;

use compact_str::CompactString;
use foldhash::HashMap;

use super::key::{Domain, Key, Keys, either};
use super::shape::Shape;
use super::{CommandPattern, Fit, Stance, Subject, braces, evidence};
use crate::matching::footprint::{Footprint, Gap, Programs, Sought, Unparsed};
use crate::matching::wildcard::Wildcard;
use crate::run::verdict::Match;

/// A `command` condition: its patterns, any of which may fit, and their exemptions.
#[derive(Debug, Default)]
pub(crate) struct CommandRule {
    patterns: Vec<CommandPattern>,
    /// A pack, or a line with alternatives, can stand for hundreds of commands. A call needs those of its own programs only.
    by_program: HashMap<CompactString, Deferred>,
    /// Exemptions for any program, such as `!* --help`, which few calls get as far as.
    for_any_program: Deferred,
    programs: Programs,
    home: String,
    /// Without one, the rule is an allowlist: it holds for any command that is not exempt.
    names_a_command: bool,
    /// It holds only for a command whose output is run as code.
    pub(crate) needs_output_run: bool,
}

#[derive(Debug, Default)]
struct Deferred {
    lines: Vec<String>,
    patterns: OnceLock<Vec<CommandPattern>>,
}

impl FromIterator<CommandPattern> for CommandRule {
    fn from_iter<I: IntoIterator<Item = CommandPattern>>(patterns: I) -> Self {
        let patterns: Vec<_> = patterns.into_iter().collect();
        Self { names_a_command: patterns.iter().any(|it| it.exempt().is_none()), patterns, ..Self::default() }
    }
}

impl CommandRule {
    pub(crate) fn new(programs: &Programs, home: &str) -> Self {
        Self { programs: programs.clone(), home: home.into(), ..Self::default() }
    }

    /// The first of the lines that a rule's line stands for.
    pub(crate) fn first_line(line: &str) -> String {
        braces::first_line(line)
    }

    pub(crate) fn add(&mut self, line: &str) -> Result<(), String> {
        if braces::has_choice(line) {
            braces::check(line)?;
            Shape::check_words(line.trim_start_matches('!'))?;
            return self.add_checked(line);
        }
        self.names_a_command |= !line.starts_with('!');
        self.patterns.push(CommandPattern::shape(line, &self.programs, &self.home)?);
        Ok(())
    }

    /// Adds a line that is known to be valid. It is compiled when a call first runs its program.
    pub(crate) fn add_checked(&mut self, line: &str) -> Result<(), String> {
        self.names_a_command |= !line.starts_with('!');
        for line in braces::by_program(line) {
            let (program, rest) = line.trim_start_matches(['!', ' ']).split_once(' ').unwrap_or((&line, ""));
            let program = program.trim_start_matches('!');
            if program == "*" && line.starts_with('!') {
                self.for_any_program.lines.push(line);
                continue;
            }
            // A script's name among its words makes it a rule for that script too.
            let may_name_script = rest.contains(['.', '/']) && self.programs.runs_scripts(program);
            if program.is_empty() || program.contains(['*', '"', '\'', '=', '$']) || may_name_script {
                for line in braces::lines(&line) {
                    self.patterns.push(CommandPattern::shape(&line, &self.programs, &self.home)?);
                }
            } else {
                self.by_program.entry(self.programs.usual_name(program)).or_default().lines.push(line);
            }
        }
        Ok(())
    }

    fn compiled<'r>(&self, deferred: &'r Deferred) -> &'r [CommandPattern] {
        deferred.patterns.get_or_init(|| {
            let lines = deferred.lines.iter().flat_map(|line| braces::lines(line));
            // What is not one plain command, such as `sh -c 'a; b'`, is compared as it is written.
            let as_written = |line: &str| CommandPattern::Line(Wildcard::stars(line));
            lines
                .map(|it| CommandPattern::shape(&it, &self.programs, &self.home).unwrap_or_else(|_| as_written(&it)))
                .collect()
        })
    }

    fn exemptions<'r>(&'r self, footprint: &'r Footprint, at: usize) -> impl Iterator<Item = &'r Shape> + Clone {
        self.about(footprint, at).chain(self.compiled(&self.for_any_program)).filter_map(CommandPattern::exempt)
    }

    /// The patterns that can be about this command, or about one that wraps it.
    fn about<'r>(&'r self, footprint: &'r Footprint, at: usize) -> impl Iterator<Item = &'r CommandPattern> + Clone {
        let deferred =
            footprint.around(at).filter_map(|at| self.by_program.get(&footprint.commands[at].invocation.program));
        self.patterns.iter().chain(deferred.flat_map(|deferred| self.compiled(deferred)))
    }

    pub(super) fn keys(&self) -> Vec<Keys> {
        let of = |pattern: &CommandPattern| match pattern {
            CommandPattern::Shape(shape) | CommandPattern::Whole(shape) => Some(shape.keys()),
            CommandPattern::Exempt(_) => None,
            CommandPattern::Line(_) => Some(Vec::new()),
        };
        let named = self.by_program.iter().filter(|(_, it)| it.lines.iter().any(|line| !line.starts_with('!')));
        let programs: Keys = named.map(|(program, _)| Key { domain: Domain::Program, text: program.clone() }).collect();
        either(self.patterns.iter().filter_map(of).chain((!programs.is_empty()).then(|| vec![programs])))
    }

    /// Whether an approval with this rule covers the command. Whatever may be exempt is.
    pub(super) fn covers(&self, footprint: &Footprint, at: usize) -> bool {
        (!self.names_a_command || self.about(footprint, at).any(|pattern| pattern.spells(footprint, at)))
            && !self.exemptions(footprint, at).any(|shape| shape.fits(footprint, at))
    }

    /// The positions of the commands for which it holds.
    pub(super) fn fitting<'f>(&'f self, footprint: &'f Footprint, stance: Stance) -> impl Iterator<Item = usize> + 'f {
        (0..footprint.commands.len()).filter(move |&at| {
            let command = &footprint.commands[at];
            let is_listed = || match self.names_a_command {
                true => self.about(footprint, at).any(|pattern| pattern.fits(footprint, at)),
                false => super::approval::needs_cover(command),
            };
            let exempt = || self.exemptions(footprint, at);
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
        let find = |text: &Unparsed| {
            let deferred = self.by_program.iter().filter(|(program, _)| text.names(program, programs));
            let mut patterns = self.patterns.iter().chain(deferred.flat_map(|(_, deferred)| self.compiled(deferred)));
            patterns.find_map(|pattern| pattern.find_loosely(text, programs))
        };
        Ok(texts.filter_map(find).next().map(|word| Match {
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

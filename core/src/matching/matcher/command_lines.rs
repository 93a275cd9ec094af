//! The lines of a `command` condition, by program. A line with alternatives can stand for hundreds of commands, and a
//! call needs those of its own programs only.

use std::sync::OnceLock;

use compact_str::CompactString;
use foldhash::HashMap;

use super::key::{Domain, Key, Keys, either};
use super::shape::Shape;
use super::{CommandPattern, braces};
use crate::matching::footprint::{Footprint, Programs, Unparsed};
use crate::matching::wildcard::Wildcard;

#[derive(Clone, Debug, Default)]
pub(super) struct Notation {
    pub(super) programs: Programs,
    pub(super) home: CompactString,
}

#[derive(Debug, Default)]
pub(super) struct Lines {
    notation: Notation,
    /// Those that are compiled at once, and tried on every command.
    patterns: Vec<CommandPattern>,
    by_program: HashMap<CompactString, Deferred>,
    /// Exemptions for any program, such as `!* --help`, which few calls get as far as.
    for_any_program: Deferred,
}

#[derive(Debug, Default)]
struct Deferred {
    lines: Vec<String>,
    patterns: OnceLock<Vec<CommandPattern>>,
}

/// Whether a word names one program just as it stands.
fn is_name(word: &str) -> bool {
    !word.is_empty() && !word.bytes().any(|byte| b"*\"'=$".contains(&byte))
}

fn is_file(words: &str) -> bool {
    words.bytes().any(|byte| matches!(byte, b'.' | b'/'))
}

impl Notation {
    fn compile(&self, line: &str) -> Result<CommandPattern, String> {
        CommandPattern::shape(line, &self.programs, &self.home)
    }

    /// What is not one plain command, such as `sh -c 'a; b'`, is compared as it is written.
    fn compile_anyhow(&self, line: &str) -> CommandPattern {
        self.compile(line).unwrap_or_else(|_| CommandPattern::Line(Wildcard::stars(line)))
    }
}

impl Lines {
    pub(super) fn new(notation: Notation, patterns: Vec<CommandPattern>) -> Self {
        Self { notation, patterns, ..Self::default() }
    }

    pub(super) fn add(&mut self, line: &str) -> Result<(), String> {
        if !braces::has_choice(line) {
            self.patterns.push(self.notation.compile(line)?);
            return Ok(());
        }
        braces::check(line)?;
        Shape::check_words(line.trim_start_matches('!'))?;
        self.defer(line)
    }

    /// Adds a line to be compiled when a call first runs its program, unless it names none.
    pub(super) fn defer(&mut self, line: &str) -> Result<(), String> {
        for line in braces::by_program(line) {
            let (words, programs) = (line.trim_start_matches(['!', ' ']), &self.notation.programs);
            let (program, rest) = words.split_at(words.bytes().position(|byte| byte == b' ').unwrap_or(words.len()));
            if program == "*" && line.starts_with('!') {
                self.for_any_program.lines.push(line);
            } else if is_name(program) && !(is_file(rest) && programs.runs_scripts(program)) {
                self.by_program.entry(programs.usual_name(program)).or_default().lines.push(line);
            } else {
                braces::lines(&line).into_iter().try_for_each(|line| self.defer_with_script(&line))?;
            }
        }
        Ok(())
    }

    /// A script's name among a line's words makes it a rule for that script too.
    fn defer_with_script(&mut self, line: &str) -> Result<(), String> {
        let mut words = line.trim_start_matches(['!', ' ']).split(' ');
        let names: Vec<_> = words.next().into_iter().chain(words.filter(|word| is_file(word))).collect();
        if line.contains(['"', '\'', '\\']) || !names.iter().all(|name| is_name(name)) {
            self.patterns.push(self.notation.compile(line)?);
            return Ok(());
        }
        for program in names.into_iter().map(|name| self.notation.programs.usual_name(name)) {
            self.by_program.entry(program).or_default().lines.push(line.into());
        }
        Ok(())
    }

    fn compiled<'l>(&self, deferred: &'l Deferred) -> &'l [CommandPattern] {
        deferred.patterns.get_or_init(|| {
            let lines = deferred.lines.iter().flat_map(|line| braces::lines(line));
            lines.map(|line| self.notation.compile_anyhow(&line)).collect()
        })
    }

    fn deferred_for(&self, program: &str) -> &[CommandPattern] {
        self.by_program.get(program).map_or(&[], |deferred| self.compiled(deferred))
    }

    /// The patterns that can be about this command, or about one that wraps it.
    pub(super) fn about<'l>(
        &'l self,
        footprint: &'l Footprint,
        at: usize,
    ) -> impl Iterator<Item = &'l CommandPattern> + Clone {
        let programs = footprint.around(at).map(|at| &footprint.commands[at].invocation.program);
        self.patterns.iter().chain(programs.flat_map(|program| self.deferred_for(program)))
    }

    pub(super) fn exemptions<'l>(
        &'l self,
        footprint: &'l Footprint,
        at: usize,
    ) -> impl Iterator<Item = &'l Shape> + Clone {
        self.about(footprint, at).chain(self.compiled(&self.for_any_program)).filter_map(CommandPattern::exempt)
    }

    /// The words that fit in shell that could not be parsed.
    pub(super) fn find_loosely(&self, text: &Unparsed, programs: &Programs) -> Option<String> {
        let deferred = self.by_program.iter().filter(|(program, _)| text.names(program, programs));
        let mut patterns = self.patterns.iter().chain(deferred.flat_map(|(_, deferred)| self.compiled(deferred)));
        patterns.find_map(|pattern| pattern.find_loosely(text, programs))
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

    /// For each spelling that has this program, the whole words that a command must have to fit it.
    pub(super) fn words_after(&self, program: &str) -> Vec<Vec<&str>> {
        let words = self.patterns.iter().chain(self.deferred_for(program)).flat_map(|pattern| match pattern {
            CommandPattern::Shape(shape) | CommandPattern::Whole(shape) => shape.words_after(program),
            CommandPattern::Exempt(_) => Vec::new(),
            CommandPattern::Line(_) => vec![Vec::new()],
        });
        words.collect()
    }
}

//! What a tool call would do: the commands it runs, the paths it touches and the hosts it names.
//! Nothing here runs anything.

mod arguments;
mod embedded;
mod gap;
mod inline;
mod invocation;
mod programs;
mod reader;
mod role;
mod sed;
mod shell;
mod sorter;
mod sql;
mod synonyms;
mod tools;
mod windows;

use std::cell::OnceCell;
use std::rc::Rc;

use compact_str::CompactString;
pub(crate) use embedded::host_of;
pub(crate) use gap::{Gap, Reading, Sought};
pub(crate) use invocation::{Flag, Invocation, Outline};
pub(crate) use programs::Programs;
use reader::Reader;
pub(crate) use role::Access;
pub(crate) use shell::{Unparsed, split_words};
pub(crate) use synonyms::synonyms;
pub(crate) use tools::Tools;

use crate::event::Event;
use crate::matching::paths::Place;

/// Stands for text that cannot be known without running something, such as an unset variable.
pub(crate) const UNKNOWN: char = '\u{1}';
/// Stands for each number of a sequence that is too long to spell out, such as `{1..100000}`.
pub(crate) const NUMBER: char = '\u{F}';
/// When a call has too many findings, every rule is in doubt already. Each would take long to search them all.
const KEPT_PAST_THE_BOUND: usize = 10_000;

/// Whether tools take an argument of this name as data, such as a file's text.
pub(crate) fn is_data_field(name: &str) -> bool {
    Tools::default().roles("", None).of_field(name) == Some(role::Role::Data)
}

pub(crate) fn is_shell_field(name: &str) -> bool {
    Tools::default().roles("", None).of_field(name) == Some(role::Role::Shell)
}

/// Whether tools take an argument of this name as a command or a path: what the call is about.
pub(crate) fn is_subject_field(name: &str) -> bool {
    matches!(Tools::default().roles("", None).of_field(name), Some(role::Role::Shell | role::Role::Path(_)))
}

/// Whether a text starts with a path, or with a program that is known.
pub(crate) fn looks_like_command(text: &str) -> bool {
    let first = text.split(|c: char| c.is_whitespace() || ";&|`)".contains(c)).next().unwrap_or_default();
    ["./", "../", "~/", "/bin/", "/usr/", "/tmp/"].iter().any(|start| first.starts_with(start))
        || first.len() > 1 && Programs::default().lookup(first).1.is_some()
}

/// Whether nothing is known of a word.
pub(crate) fn is_unknown(word: &str) -> bool {
    word.contains(UNKNOWN) && word.trim_matches([UNKNOWN, '-']).is_empty()
}

/// What is known of programs and tools: the built-in tables, and what a policy adds to them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Vocabulary {
    pub(crate) programs: Programs,
    pub(crate) tools: Tools,
}

#[derive(Debug, Default)]
pub(crate) struct Footprint {
    pub(crate) commands: Vec<Command>,
    pub(crate) touches: Vec<Touch>,
    pub(crate) hosts: Vec<Contact>,
    pub(crate) searches: Vec<Search>,
    pub(crate) unparsed: Vec<Unparsed>,
    /// The shell holds something unknown, a redirection to a file, or a change to how programs are found.
    pub(crate) doubtful: bool,
    /// Some of the `unparsed` text is surely shell, so its commands are only guessed at.
    pub(crate) has_unparsed_shell: bool,
    /// Some word holds a [`NUMBER`].
    pub(crate) has_numbers: bool,
}

/// How the reader came to a finding.
#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    /// The wrappers around it, outermost first.
    pub(crate) wrappers: Option<Rc<[CompactString]>>,
    /// The command that it belongs to, by position in [`Footprint::commands`].
    pub(crate) command: Option<usize>,
    /// It comes from text that may not be shell at all. That is enough to refuse, but not to approve.
    pub(crate) guessed: bool,
    /// Nothing says that the word is a path or a host, but it could be one.
    pub(crate) is_vague: bool,
    /// The call can succeed though this has not run, or has not ended.
    pub(crate) is_skippable: bool,
}

#[derive(Debug)]
pub(crate) struct Command {
    pub(crate) invocation: Invocation,
    /// The command that runs it, by position.
    pub(crate) wrapper: Option<usize>,
    /// The folder that it runs in, if the line has changed folder.
    pub(crate) moved_to: Option<Rc<str>>,
    /// What it prints or saves is run as code, later in the line.
    pub(crate) output_is_run: bool,
    pub(crate) route: Route,
}

#[derive(Debug)]
pub(crate) struct Touch {
    pub(crate) word: CompactString,
    /// The absolute folder that a relative word starts from.
    pub(crate) folder: Rc<str>,
    pub(crate) access: Access,
    /// The kind of expansion that gave the word.
    pub(crate) expanded: Option<&'static str>,
    /// The names that are left out of a folder that is read whole.
    pub(crate) skipped: Box<[CompactString]>,
    pub(crate) route: Route,
    /// Worked out on first use, since it needs the file system.
    pub(crate) place: OnceCell<Place>,
}

/// A search that prints lines from the files beneath a path.
#[derive(Debug)]
pub(crate) struct Search {
    /// Absolute.
    pub(crate) path: String,
    /// The folder that the names in its output start from.
    pub(crate) folder: Rc<str>,
    pub(crate) command: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Contact {
    pub(crate) host: String,
    /// Part of its address cannot be told, so it may be any host.
    pub(crate) is_unknown: bool,
    pub(crate) route: Route,
}

impl Command {
    /// The folder that the line has moved it to, as a path that it touches.
    pub(crate) fn folder_touch(&self) -> Option<Touch> {
        let (folder, route) = (self.moved_to.clone()?, self.route.clone());
        let (skipped, place) = Default::default();
        Some(Touch { word: ".".into(), folder, access: Access::BOTH, expanded: None, skipped, route, place })
    }
}

impl Footprint {
    /// The command at this position, and then those that run it, from the inside out.
    pub(crate) fn around(&self, inner: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(inner), |at| self.commands[*at].wrapper)
    }

    /// The commands that the one at this position runs, however deep.
    pub(crate) fn within(&self, outer: usize) -> impl Iterator<Item = usize> {
        (outer + 1..self.commands.len()).take_while(move |at| self.commands[*at].wrapper >= Some(outer))
    }

    pub(crate) fn of(event: &Event, cwd: Rc<str>, home: &str, vocabulary: &Vocabulary) -> Reading {
        let mut reader = Reader::new(&vocabulary.programs, home);
        let world = reader.worlds.start(Rc::clone(&cwd));
        reader.arguments(event, &vocabulary.tools, world);
        if reader.gap == Some(Gap::Findings) {
            reader.found.keep_first(KEPT_PAST_THE_BOUND);
        }
        super::git::add_implied_words(&mut reader.found, &cwd);
        Reading::new(reader.found, reader.gap)
    }

    /// Keeps this many findings of each kind, and none that belongs to a command which is gone.
    fn keep_first(&mut self, count: usize) {
        let is_kept = |command: Option<usize>| command.is_none_or(|at| at < count);
        self.commands.truncate(count);
        self.touches.truncate(count);
        self.hosts.truncate(count);
        self.touches.retain(|touch| is_kept(touch.route.command));
        self.hosts.retain(|contact| is_kept(contact.route.command));
        self.searches.retain(|search| is_kept(search.command));
    }

    /// What a shell line would do when run in `cwd` with these variables set.
    pub(crate) fn of_line(line: &str, cwd: &str, home: &str, variables: &[(String, String)]) -> Self {
        let programs = Programs::default();
        let mut reader = Reader::new(&programs, home);
        let start = reader.worlds.start(cwd.into());
        let world = variables.iter().fold(start, |world, (name, value)| reader.worlds.bind(world, name, value));
        reader.text(role::Role::Shell, line, world);
        reader.found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_findings_name_no_command_that_is_gone() {
        let mut found = Footprint::of_line("cat a; true; curl b.example -T c; grep -r x d", "/work", "/home/me", &[]);
        assert!(found.touches.len() > 2 && !found.hosts.is_empty() && !found.searches.is_empty());
        found.keep_first(2);
        let words: Vec<_> = found.touches.iter().map(|touch| touch.word.as_str()).collect();
        assert_eq!((found.commands.len(), words, found.hosts.len(), found.searches.len()), (2, vec!["a"], 0, 0));
    }
}

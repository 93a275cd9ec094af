//! The table of what programs do with their words. `programs.txt` holds it and explains its notation.

use std::iter::repeat;
use std::sync::{Arc, LazyLock, OnceLock};

use compact_str::CompactString;
use foldhash::HashMap;

use super::role::Role;

const TABLE: &str = include_str!("programs.txt");

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Habits: u64 {
        const PRINTS = 1;
        const FILTERS = 1 << 1;
        const APPENDS = 1 << 2;
        const FINDS = 1 << 3;
        const TRANSPARENT = 1 << 4;
        const SHARED = 1 << 5;
        const INLINE = 1 << 6;
        const LISTS = 1 << 7;
        const WRITES = 1 << 8;
        const RUNS = 1 << 9;
        const BUNDLES = 1 << 10;
        const NARROWS = 1 << 11;
        const NAMED = 1 << 12;
        const READS = 1 << 13;
        const CASELESS = 1 << 14;
        const LONE = 1 << 15;
        const LOOKS = 1 << 16;
        const SPARES = 1 << 17;
        const MIRRORS = 1 << 18;
        const SEARCHES = 1 << 19;
        const LABELS = 1 << 20;
        const PACKS = 1 << 21;
        const ENCODES = 1 << 22;
        const SAVES = 1 << 23;
        const CONTAINED = 1 << 24;
        const CMDLET = 1 << 25;
        const SLASHES = 1 << 26;
        const COMMIT = 1 << 27;
        const PROMPTS = 1 << 28;
        const BROWSES = 1 << 29;
        const DOTTED = 1 << 30;
        const KEEPS = 1 << 31;
        const ITSELF = 1 << 32;
        const FOLDERS = 1 << 33;
    }
}

impl Habits {
    fn named(name: &str) -> Result<Self, String> {
        Self::from_name(&name.to_ascii_uppercase()).ok_or_else(|| format!("unknown habit `@{name}`"))
    }
}

/// What one program, or one of its subcommands, does with its words.
#[derive(Clone, Debug, Default)]
pub(super) struct Usage {
    /// The notation of its options. Most subcommands never run, so it is read on first use.
    notation: String,
    options: OnceLock<Options>,
    pub(super) operands: Vec<Role>,
    /// Which of `operands` takes any number of words.
    pub(super) repeated: Option<usize>,
    pub(super) stdin: Option<Role>,
    pub(super) habits: Habits,
    /// The POSIX program that does the same, whose rules hold for this one too.
    pub(super) twin: Option<CompactString>,
    /// Each under its spellings, the usual one first.
    subcommands: Vec<(Vec<CompactString>, Usage)>,
}

#[derive(Clone, Debug, Default)]
struct Options {
    /// The latest first.
    switches: Vec<Switch>,
    by_name: HashMap<CompactString, usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Switch {
    /// Its spellings, the usual one first.
    pub(super) names: Vec<CompactString>,
    /// The role of each value that it takes.
    pub(super) values: Vec<Role>,
    /// The last of them takes every word up to the next option.
    pub(super) is_greedy: bool,
    /// It has a value only if that is attached, as in `--replace=X`.
    pub(super) is_optional: bool,
    /// With this option, the operand that is not repeated is left out.
    pub(super) supplies: bool,
    /// The role that this option gives to the first operand that is neither data nor code.
    pub(super) turns: Option<Role>,
    /// What the program does only with this option.
    pub(super) habits: Habits,
}

/// Many subcommands have the same length, but few of those the same end.
fn is_same(known: &str, word: &str) -> bool {
    known.len() == word.len() && known.as_bytes().last() == word.as_bytes().last() && known == word
}

impl Usage {
    /// What is assumed of a program that the table does not list.
    pub(super) fn unknown<'u>(program: &str) -> &'u Self {
        #[rustfmt::skip]
        const VERBS: [&str; 13] = [
            "get", "set", "new", "remove", "clear", "stop", "restart", "invoke", "disable", "format", "initialize",
            "uninstall", "unregister",
        ];
        static CMDLET: LazyLock<Usage> = LazyLock::new(|| Usage::parse("?: @cmdlet any...").unwrap_or_default());
        if program.split_once('-').is_some_and(|(verb, _)| VERBS.contains(&verb)) {
            return &CMDLET;
        }
        const USUAL: &str = "?: --host=remote --hostname=remote --server=remote
            --exclude=data --exclude-dir=data --ignore=data --skip-dirs=data";
        static UNKNOWN: LazyLock<Usage> = LazyLock::new(|| Usage::parse(USUAL).unwrap_or_default());
        &UNKNOWN
    }

    fn options(&self) -> &Options {
        self.options.get_or_init(|| {
            let tokens = self.notation.split_ascii_whitespace().rev();
            let switches: Vec<_> = tokens.filter_map(|token| Switch::parse(token).ok()).collect();
            let names = switches.iter().enumerate().rev().flat_map(|(at, it)| it.names.iter().cloned().zip(repeat(at)));
            Options { by_name: names.collect(), switches }
        })
    }

    pub(super) fn switches(&self) -> &[Switch] {
        &self.options().switches
    }

    pub(super) fn switch(&self, name: &str) -> Option<&Switch> {
        let Options { switches, by_name } = self.options();
        by_name.get(name).map(|at| &switches[*at])
    }

    /// Fails if the notation of an option, its own or a subcommand's, is wrong.
    fn check(&self) -> Result<(), String> {
        self.notation.split_ascii_whitespace().try_for_each(|token| Switch::parse(token).map(drop))?;
        self.subcommands.iter().try_for_each(|(_, usage)| usage.check())
    }

    pub(super) fn has_subcommands(&self) -> bool {
        !self.subcommands.is_empty()
    }

    pub(super) fn subcommand(&self, word: &str) -> Option<(&CompactString, &Self)> {
        let (names, usage) = self.subcommands.iter().find(|(names, _)| names.iter().any(|name| is_same(name, word)))?;
        Some((names.first()?, usage))
    }

    fn subcommand_mut(&mut self, spellings: &str) -> &mut Self {
        let names: Vec<_> = spellings.split('|').map(CompactString::from).collect();
        let known = self.subcommands.iter().position(|(known, _)| known.iter().any(|name| names.contains(name)));
        let at = known.unwrap_or_else(|| {
            self.subcommands.push((names, Self::default()));
            self.subcommands.len() - 1
        });
        &mut self.subcommands[at].1
    }

    /// Adds what `notation` says to the subcommands at `path`, each step of which may list several.
    fn define(&mut self, path: &[&str], notation: &str) -> Result<(), String> {
        if let Some((step, deeper)) = path.split_first() {
            return step.split(',').try_for_each(|names| self.subcommand_mut(names.trim()).define(deeper, notation));
        }
        let mut operands = Vec::new();
        for token in notation.split_ascii_whitespace() {
            if let Some(twin) = token.strip_prefix("like=") {
                self.twin = Some(twin.into());
            } else if token.starts_with(['-', '+']) {
                self.notation.push_str(token);
                self.notation.push(' ');
                self.options.take();
            } else if let Some(role) = token.strip_prefix("stdin=") {
                self.stdin = Some(Role::named(role)?);
            } else if let Some(habit) = token.strip_prefix('@') {
                self.habits |= Habits::named(habit)?;
            } else {
                self.repeated = self.repeated.filter(|_| !operands.is_empty());
                self.repeated = if token.ends_with("...") { Some(operands.len()) } else { self.repeated };
                operands.push(Role::named(token.trim_end_matches('.'))?);
            }
        }
        if !operands.is_empty() {
            self.operands = operands;
        }
        Ok(())
    }

    /// Reads one program's block of the table.
    fn parse(block: &str) -> Result<Self, String> {
        let (mut usage, mut path) = (Self::default(), Vec::new());
        for line in block.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let notation = line.split_once(':').map_or(line, |(names, notation)| {
                let level = (names.len() - names.trim_start().len()) / 2;
                path.truncate(level.saturating_sub(1));
                path.extend((level > 0).then_some(names));
                notation
            });
            usage.define(&path, notation)?;
        }
        Ok(usage)
    }
}

impl Switch {
    fn parse(token: &str) -> Result<Self, String> {
        let (token, habit) = token.split_once('@').map_or((token, None), |(token, habit)| (token, Some(habit)));
        let habits = habit.map(Habits::named).transpose()?.unwrap_or_default();
        let (token, supplies) = token.strip_suffix('^').map_or((token, false), |token| (token, true));
        let (token, turns) = token.split_once('>').map_or((token, None), |(token, role)| (token, Some(role)));
        let (token, is_optional) = token.strip_suffix('?').map_or((token, false), |token| (token, true));
        let (names, values) = token.split_once('=').unwrap_or((token, ""));
        Ok(Self {
            names: names.split('|').map(CompactString::from).collect(),
            values: values.trim_end_matches('.').split_terminator(',').map(Role::named).collect::<Result<_, _>>()?,
            is_greedy: values.ends_with("..."),
            turns: turns.map(Role::named).transpose()?,
            is_optional,
            supplies,
            habits,
        })
    }
}

/// The built-in table. Only the names are read at first, so that a one-shot process stays quick.
#[derive(Default)]
struct Table {
    /// A spelling, to its usual one and its block.
    names: HashMap<&'static str, (&'static str, usize)>,
    /// A usual name, to its other spellings.
    aliases: HashMap<&'static str, Vec<&'static str>>,
    blocks: Vec<(&'static str, OnceLock<Option<Usage>>)>,
}

static BUILT_IN: LazyLock<Table> = LazyLock::new(|| {
    let is_heading = |at: &usize| TABLE[*at..].starts_with(|c: char| !c.is_whitespace() && c != '#');
    let starts: Vec<_> = memchr::memchr_iter(b'\n', TABLE.as_bytes()).map(|at| at + 1).filter(is_heading).collect();
    let mut table = Table { blocks: Vec::with_capacity(starts.len()), ..Table::default() };
    table.names.reserve(starts.len() * 4);
    for (index, start) in starts.iter().enumerate() {
        let block = &TABLE[*start..starts.get(index + 1).copied().unwrap_or(TABLE.len())];
        let (mut usual, mut from) = (None, 0);
        for (at, mark) in block.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'|' | b',' | b':')) {
            let name = block[from..at].trim_ascii_start();
            if let Some(usual) = usual {
                table.aliases.entry(usual).or_default().push(name);
            }
            table.names.insert(name, (*usual.get_or_insert(name), index));
            (usual, from) = (usual.filter(|_| mark == b'|'), at + 1);
            if mark == b':' {
                break;
            }
        }
        table.blocks.push((block, OnceLock::new()));
    }
    table
});

/// The built-in table, under what a policy adds to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Programs {
    added: HashMap<CompactString, Arc<Usage>>,
}

impl Programs {
    /// Describes a program, or a subcommand such as `git lfs`.
    pub(crate) fn define(&mut self, name: &str, notation: &str) -> Result<(), String> {
        let words: Vec<_> = name.split_whitespace().collect();
        let (program, path) = words.split_first().ok_or("a program needs a name")?;
        let (program, known) = self.lookup(program);
        let mut usage = known.cloned().unwrap_or_default();
        usage.define(path, notation)?;
        usage.check()?;
        self.added.insert(program, Arc::new(usage));
        Ok(())
    }

    /// Whether a line is a list of programs, and not a program with its subcommand or the command that it wraps.
    pub(crate) fn are_all_programs(&self, line: &str) -> bool {
        let mut usages = line.split_whitespace().map(|word| self.lookup(word).1.filter(|_| word != "."));
        let takes_no_program = |usage: &Usage| {
            let is_path_or_host = |role: &Role| matches!(role, Role::Path(_) | Role::Host | Role::Remote(_));
            !usage.has_subcommands() && !usage.operands.is_empty() && usage.operands.iter().all(is_path_or_host)
        };
        usages.next().flatten().is_some_and(takes_no_program) && line.contains(' ') && usages.all(|it| it.is_some())
    }

    pub(crate) fn usual_name(&self, word: &str) -> CompactString {
        match Self::listed(word) {
            (name, None) if !self.added.contains_key(&name) => self.hyphenated(&name).map_or(name, |(it, ..)| it),
            (name, _) => name,
        }
    }

    /// A program's usual name, and the other names that the table has for it.
    pub(crate) fn spellings(usual: &str) -> impl Iterator<Item = &str> {
        BUILT_IN.aliases.get(usual).into_iter().flatten().copied().chain([usual])
    }

    pub(crate) fn runs_scripts(&self, word: &str) -> bool {
        self.may_say(word, " script") && self.lookup(word).1.is_some_and(|usage| usage.operands.contains(&Role::Script))
    }

    /// Whether a program's usage may hold this text. That is far quicker to tell than to read the usage.
    fn may_say(&self, word: &str, text: &str) -> bool {
        let (name, block) = Self::listed(word);
        self.added.contains_key(&name) || block.is_some_and(|block| BUILT_IN.blocks[block].0.contains(text))
    }

    /// `docker-compose` is `docker compose`: the program, and the subcommand with its usage.
    pub(super) fn hyphenated(&self, name: &str) -> Option<(CompactString, &CompactString, &Usage)> {
        let (program, subcommand) = name.split_once('-').filter(|(program, rest)| self.may_say(program, rest))?;
        let (program, usage) = self.lookup(program);
        usage?.subcommand(subcommand).map(|(subcommand, usage)| (program, subcommand, usage))
    }

    /// The usual name of the program that `word` runs, and its block if the built-in table has one.
    fn listed(word: &str) -> (CompactString, Option<usize>) {
        // Most programs are named just as the table has them.
        if let Some((usual, block)) = BUILT_IN.names.get(word) {
            return (CompactString::const_new(usual), Some(*block));
        }
        let file = &word[word.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |at| at + 1)..];
        // `npx prisma@latest`.
        let file = &file[..file.bytes().position(|byte| byte == b'@').unwrap_or(file.len())];
        let mut name = CompactString::from(crate::text::head(file, 255));
        // `RM` runs `rm` where the file system ignores case.
        name.make_ascii_lowercase();
        if name.ends_with(".exe") || name.ends_with(".cmd") {
            name.truncate(name.len() - 4);
        }
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let known = BUILT_IN.names.get(name.as_str()).or_else(|| BUILT_IN.names.get(unversioned));
        known.map_or((name, None), |(usual, block)| (CompactString::const_new(usual), Some(*block)))
    }

    /// The usual name of the program that `word` runs, and its usage if it is known.
    pub(super) fn lookup(&self, word: &str) -> (CompactString, Option<&Usage>) {
        let (name, block) = Self::listed(word);
        let built_in = || {
            let (block, usage) = &BUILT_IN.blocks[block?];
            usage.get_or_init(|| Usage::parse(block).ok()).as_ref()
        };
        let usage = self.added.get(&name).map(Arc::as_ref).or_else(built_in);
        (name, usage)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_of_the_table_parses() {
        for (block, _) in &BUILT_IN.blocks {
            assert_eq!(Usage::parse(block).and_then(|usage| usage.check()).err(), None, "{block}");
        }
    }

    #[test]
    fn no_program_is_listed_twice() {
        let headings = BUILT_IN.blocks.iter().filter_map(|(block, _)| block.split(':').next());
        let mut seen = std::collections::HashSet::new();
        for name in headings.flat_map(|heading| heading.split([',', '|'])) {
            assert!(seen.insert(name.trim()), "{name}");
        }
    }
}

//! One way to write a command: a program, with these subcommands and operands, and at least these flags.

use std::borrow::Cow;

use compact_str::CompactString;

use super::key::{Domain, Keys, keys};
use crate::matching::footprint::{Invocation, UNKNOWN};
use crate::matching::paths;
use crate::matching::wildcard::Wildcard;

#[derive(Debug)]
pub(super) struct Spelling {
    pub(super) program: Wildcard,
    operands: Box<[Wildcard]>,
    flags: Box<[(CompactString, Option<Wildcard>)]>,
    /// Whether a relative operand also counts as the absolute path that it leads to.
    pub(super) follows_paths: bool,
    /// An operand is `/*`. That is about the system, though it fits the absolute path of any file of the project too.
    spans_system: bool,
}

/// `/tmp/`, `/tmp` and `//tmp/.` are one operand, as are `./build` and `build`.
pub(super) fn tidy(operand: &str) -> Cow<'_, str> {
    match operand.as_bytes() {
        [b'/', ..] => paths::absolute("/", operand).into(),
        [_, b':', b'/' | b'\\', ..] if cfg!(windows) => paths::absolute("/", operand).into(),
        [b'.', b'/', _, ..] => operand[2..].trim_end_matches('/').into(),
        [.., b'/'] => operand.trim_end_matches('/').into(),
        _ => operand.into(),
    }
}

/// Whether the operand fits, and no `*` hides a turn to somewhere else: `build/../src`, `host:@other`, `feature/x:main`.
fn surely_is(wanted: &Wildcard, command: &Invocation, operand: &str) -> bool {
    let operand = tidy(operand);
    let turns = match operand.split_once("://") {
        Some((_, rest)) => rest.split('/').next().is_some_and(|authority| authority.contains('@')),
        None => command.program == "git" && operand.contains(':'),
    };
    wanted.matches(&operand) && (wanted.exact().is_some() || !turns && operand.split('/').all(|name| name != ".."))
}

fn may_be_off(value: &str) -> bool {
    matches!(value, "" | "false" | "none" | "no" | "0") || value.contains(UNKNOWN)
}

impl Spelling {
    pub(super) fn new(Invocation { program, flags, operands, .. }: Invocation, home: &str) -> Self {
        let operand = |text: &str| match text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => Wildcard::stars(&tidy(&format!("{home}{rest}"))),
            None => Wildcard::stars(&tidy(text)),
        };
        Self {
            spans_system: operands.iter().any(|it| it.text == "/*"),
            program: Wildcard::stars(&program),
            operands: operands.iter().map(|it| operand(&it.text)).collect(),
            flags: flags.into_iter().map(|flag| (flag.name, flag.value.as_deref().map(Wildcard::stars))).collect(),
            follows_paths: true,
        }
    }

    fn has_program_and_flags(&self, command: &Invocation) -> bool {
        let has_flag = |(name, wanted): &(CompactString, Option<Wildcard>)| {
            let mut named = command.flags.iter().filter(|flag| flag.name == *name);
            named
                .any(|flag| wanted.as_ref().is_none_or(|it| flag.value.as_ref().is_some_and(|value| it.matches(value))))
        };
        self.program.matches(&command.program) && self.flags.iter().all(has_flag)
    }

    /// Whether the command may be this one.
    pub(super) fn fits(&self, command: &Invocation) -> bool {
        if !self.has_program_and_flags(command) {
            return false;
        }
        let given = command.operands.iter().map(|operand| (&operand.text, operand.doubtful));
        let follows_paths = self.follows_paths && !(self.spans_system && command.stays_inside);
        let implied = command.implied.iter().filter(|word| follows_paths || !paths::is_absolute(word));
        let mut operands = given.chain(implied.map(|word| (word, true)));
        let has_operand = |(position, wanted): (usize, &Wildcard)| {
            for (operand, is_doubtful) in operands.by_ref() {
                if wanted.may_match(&tidy(operand)) {
                    return true;
                }
                // Nothing but an option's value comes before a subcommand.
                if position < command.leading && !is_doubtful && !operand.starts_with('+') {
                    return false;
                }
            }
            false
        };
        self.operands.iter().enumerate().all(has_operand)
    }

    /// Whether the command has no more operands and flags. Options before a subcommand, as in `git -C a`, do not count.
    pub(super) fn is_as_long_as(&self, command: &Invocation) -> bool {
        let subcommand = command.operands.first().filter(|_| command.leading > 0);
        let start = subcommand.and_then(|it| command.words.iter().position(|word| *word == it.text)).unwrap_or(0);
        let early = command.words[..start].iter().filter(|word| word.starts_with('-')).count();
        command.operands.len() <= self.operands.len() && command.flags.len() <= self.flags.len() + early
    }

    /// Whether it is this one with nothing given the benefit of the doubt, but for operands after the rule's.
    pub(super) fn surely_fits(&self, command: &Invocation) -> bool {
        let has_more = command.operands.len() > self.operands.len();
        // `docker -v` says nothing of `docker compose down -v`.
        // A rule for any program, as in `* --help`, has no subcommand to name.
        let lacks_subcommand = has_more
            && self.program.exact().is_some()
            && self.operands.len() < command.leading
            && !self.flags.is_empty();
        let is_switched_off = |(name, wanted): &(CompactString, Option<Wildcard>)| {
            command.flags.iter().any(|flag| {
                let is_off = wanted.is_none() && flag.value.as_deref().is_some_and(may_be_off);
                flag.name == *name && is_off || flag.name.strip_prefix("no-") == Some(name)
            })
        };
        // What may be an option's value is a subcommand only if nothing else could be.
        let is_unsure = has_more && command.operands.iter().take(self.operands.len()).any(|it| it.doubtful);
        self.starts(command, self.operands.len())
            && !is_unsure
            && !lacks_subcommand
            && !self.flags.iter().any(is_switched_off)
            && !self.loses_its_lease(command)
    }

    /// Whether it names each flag by which the command writes files that it would otherwise only read.
    pub(super) fn names_writes(&self, command: &Invocation) -> bool {
        let mut writing = command.flags.iter().filter(|flag| flag.makes_it_write);
        self.flags.is_empty() || writing.all(|flag| self.flags.iter().any(|(name, _)| *name == flag.name))
    }

    /// `git push --force` does without the checks of the gentler flags, even when they are given too.
    fn loses_its_lease(&self, command: &Invocation) -> bool {
        let names = |wanted: &str| self.flags.iter().any(|(name, _)| name == wanted);
        command.program == "git"
            && (names("force-with-lease") || names("force-if-includes"))
            && !names("f")
            && command.flags.iter().any(|flag| flag.name == "f")
    }

    /// Whether its first operands, as many as `count`, are the command's first.
    fn starts(&self, command: &Invocation, count: usize) -> bool {
        let mut pairs = self.operands[..count].iter().zip(&command.operands);
        self.has_program_and_flags(command)
            && command.operands.len() >= count
            && pairs.all(|(wanted, operand)| surely_is(wanted, command, &operand.text))
    }

    /// If it ends in an operand, whether each of the command's further ones could stand there, in it or in a fellow.
    pub(super) fn names_all<'s>(&'s self, command: &Invocation, fellows: impl Iterator<Item = &'s Self>) -> bool {
        let count = self.operands.len();
        if count <= command.leading {
            return true;
        }
        let alike = fellows.chain([self]).filter(|it| it.operands.len() == count && it.starts(command, count - 1));
        let lasts: Vec<_> = alike.map(|it| &it.operands[count - 1]).collect();
        command
            .operands
            .iter()
            .skip(count)
            .all(|operand| lasts.iter().any(|last| surely_is(last, command, &operand.text)))
    }

    /// Some of the [`words_of`] every command that fits.
    pub(super) fn words(&self) -> Vec<&str> {
        let flags = self.flags.iter().map(|(name, _)| name.as_str());
        self.operands.iter().filter_map(Wildcard::exact).chain(flags).collect()
    }

    /// The index tells one program's hooks apart by their [`Self::words`], so those need no keys of their own.
    pub(super) fn keys(&self) -> Vec<Keys> {
        let is_named = self.program.exact().is_some();
        let partial = self.operands.iter().filter(|it| it.exact().is_none()).map(Wildcard::literal);
        let words = partial.chain(if is_named { Vec::new() } else { self.words() });
        let program = keys(if is_named { Domain::Program } else { Domain::InProgram }, [self.program.literal()]);
        program.into_iter().chain(words.filter_map(|word| keys(Domain::InWord, [word]))).collect()
    }
}

/// A command's operands and flags, as spellings compare them.
pub(crate) fn words_of(command: &Invocation) -> impl Iterator<Item = Cow<'_, str>> {
    let operands = command.operands.iter().map(|operand| &operand.text).chain(&command.implied);
    operands.map(|operand| tidy(operand)).chain(command.flags.iter().map(|flag| flag.name.as_str().into()))
}

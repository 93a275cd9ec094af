//! One command: its program, subcommands, flags and operands.

use compact_str::CompactString;
use smallvec::SmallVec;

use super::programs::{Habits, Programs, Usage};
use super::role::Role;
use super::{sorter, split_words};

#[derive(Clone, Debug, Default)]
pub(crate) struct Invocation {
    /// As written, the program first.
    pub(crate) words: Vec<CompactString>,
    /// Its usual name, without a folder.
    pub(crate) program: CompactString,
    pub(crate) flags: Vec<Flag>,
    /// Subcommands first, under their usual names.
    pub(crate) operands: Vec<Operand>,
    /// Operands that go without saying: the absolute path of the folder that `rm -r *` empties, the branch of `git push`.
    pub(crate) implied: Vec<CompactString>,
    /// Those paths all lie beneath the folder that the call starts in.
    pub(crate) stays_inside: bool,
    /// How many of the first operands may be subcommands, whose place matters.
    pub(crate) leading: usize,
    /// It only wraps another command, and changes nothing about what that does.
    pub(crate) transparent: bool,
    /// All that it does is to the paths and hosts that it names, as with `cat` and `curl`, but not `git` or `make`.
    pub(crate) is_plain: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Flag {
    /// Its usual name, without dashes.
    pub(crate) name: CompactString,
    pub(crate) value: Option<CompactString>,
    /// With it, the program changes files that it would otherwise only read.
    pub(crate) makes_it_write: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) text: CompactString,
    /// It follows an unknown option, so it may be that option's value.
    pub(crate) doubtful: bool,
}

/// The text of word `word` from byte `offset` on has this role.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    pub(super) role: Role,
    pub(super) word: usize,
    pub(super) offset: usize,
}

/// What an invocation does with its words.
#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) uses: SmallVec<[Use; 6]>,
    /// The words from here to the end are one command, or one shell line.
    pub(super) tail: Option<Use>,
    /// An option that the table does not list came before the tail, which may start later than it seems to.
    pub(super) has_unknown_options: bool,
    pub(super) stdin: Option<Role>,
    pub(super) habits: Habits,
    pub(super) twin: Option<CompactString>,
    pub(super) is_known: bool,
    /// An option writes a file, or may have taken what looks like the subcommand.
    pub(super) is_doubtful: bool,
}

/// The words of a rule, sorted.
pub(crate) struct Outline {
    pub(crate) invocation: Invocation,
    /// The `NAME=value` words before the command that it wraps.
    pub(crate) assignments: Vec<CompactString>,
    /// The words of the command that it wraps.
    pub(crate) wrapped: Vec<CompactString>,
    /// The script that it runs, as a command of its own.
    pub(crate) script: Option<Invocation>,
}

impl Outline {
    /// `None` if it wraps more than one plain command.
    pub(crate) fn of(words: Vec<CompactString>, programs: &Programs) -> Option<Self> {
        let (invocation, plan) = Invocation::plan(words, programs);
        let from = |Use { word, offset, .. }: Use| -> Vec<_> {
            let first = CompactString::from(&invocation.words[word][offset..]);
            std::iter::once(first).chain(invocation.words[word + 1..].iter().cloned()).collect()
        };
        let mut wrapped = match plan.tail {
            Some(tail) if tail.role.is_line() => split_words(&from(tail).join(" "), true)?,
            Some(tail) => from(tail),
            None => Vec::new(),
        };
        let assignments = wrapped.drain(..wrapped.iter().take_while(|word| word.contains('=')).count()).collect();
        let script = plan.script().map(from).filter(|words| words[0].contains(['.', '/']));
        Some(Self { assignments, wrapped, script: script.map(|words| Invocation::of(words, programs)), invocation })
    }
}

impl Plan {
    pub(super) fn script(&self) -> Option<Use> {
        self.uses.iter().find(|used| used.role == Role::Script && used.offset == 0).copied()
    }
}

impl Invocation {
    pub(crate) fn of(words: Vec<CompactString>, programs: &Programs) -> Self {
        Self::plan(words, programs).0
    }

    pub(super) fn plan(mut words: Vec<CompactString>, programs: &Programs) -> (Self, Plan) {
        let (mut program, mut known) = programs.lookup(words.first().map_or("", CompactString::as_str));
        let mut operands = Vec::new();
        if let Some((usual, subcommand, usage)) = known.is_none().then(|| programs.hyphenated(&program)).flatten() {
            (program, known) = (usual, Some(usage));
            operands.push(Operand { text: subcommand.clone(), doubtful: false });
        }
        let usage = known.unwrap_or_else(|| Usage::unknown(&program));
        // `tar czf`.
        if let Some(first) = words.get_mut(1).filter(|_| usage.habits.contains(Habits::BUNDLES))
            && first.bytes().all(|byte| byte.is_ascii_alphabetic())
        {
            first.insert(0, '-');
        }
        let transparent = usage.habits.contains(Habits::TRANSPARENT);
        let invocation = Self { program, leading: operands.len(), operands, transparent, ..Self::default() };
        let plan = Plan { is_known: known.is_some(), twin: usage.twin.clone(), ..Plan::default() };
        let (invocation, plan) = sorter::sort(&words, usage, invocation, plan);
        (Self { words, ..invocation }, plan)
    }
}

//! The shape of a shell line, as far as it matters for what the line touches.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

/// Pipelines, each with the condition on which it follows the one before.
pub(super) type List<'t> = Vec<(Joiner, Pipeline<'t>)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Joiner {
    Always,
    And,
    Or,
}

#[derive(Debug)]
pub(super) struct Pipeline<'t> {
    pub(super) negated: bool,
    pub(super) in_background: bool,
    pub(super) stages: Vec<Command<'t>>,
}

#[derive(Debug)]
pub(super) struct Command<'t> {
    pub(super) form: Form<'t>,
    pub(super) redirects: Vec<Redirect<'t>>,
}

#[derive(Debug)]
pub(super) enum Form<'t> {
    Simple {
        assignments: Vec<Assignment<'t>>,
        words: Vec<Word<'t>>,
    },
    Subshell(List<'t>),
    Group(List<'t>),
    /// `if`, `case`, `while` and `until`: words that are only compared, then parts that may or may not run.
    Branches {
        words: Vec<Word<'t>>,
        branches: Vec<(List<'t>, List<'t>)>,
    },
    For {
        name: &'t str,
        words: Vec<Word<'t>>,
        body: List<'t>,
    },
    Function {
        name: &'t str,
        source: &'t str,
        body: Box<Command<'t>>,
    },
}

#[derive(Debug)]
pub(super) struct Assignment<'t> {
    pub(super) name: &'t str,
    pub(super) appends: bool,
    pub(super) is_array: bool,
    pub(super) values: Vec<Word<'t>>,
}

#[derive(Debug)]
pub(super) enum Redirect<'t> {
    Read(Word<'t>),
    Write(Word<'t>),
    ReadWrite(Word<'t>),
    HereString(Word<'t>),
    /// The body follows the line, so it is filled in later.
    Heredoc(Rc<OnceCell<Word<'t>>>),
}

#[derive(Debug)]
pub(super) enum Word<'t> {
    /// Unquoted text with nothing to expand: most words.
    Plain(&'t str),
    Parts(Vec<Part<'t>>),
}

#[derive(Debug)]
pub(super) enum Part<'t> {
    Bare(&'t str),
    Quoted(Cow<'t, str>),
    /// `$name` or `${name<operator><operand>}`.
    Variable {
        name: &'t str,
        operator: &'t str,
        operand: Vec<Part<'t>>,
        quoted: bool,
    },
    Substitution {
        body: List<'t>,
        quoted: bool,
    },
    Backticks {
        source: String,
        quoted: bool,
    },
    /// `<(...)` and `>(...)`.
    Process(List<'t>),
    /// Arithmetic and the like: only the commands inside it count.
    Computed(Vec<Part<'t>>),
}

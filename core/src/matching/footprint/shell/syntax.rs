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
    Arithmetic(Word<'t>),
    If {
        /// Each condition with its body.
        branches: Vec<(List<'t>, List<'t>)>,
        otherwise: List<'t>,
    },
    Case {
        subject: Word<'t>,
        arms: Vec<Arm<'t>>,
    },
    /// Also `until`, with its condition negated.
    While {
        condition: List<'t>,
        body: List<'t>,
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
pub(super) struct Arm<'t> {
    pub(super) patterns: Vec<Word<'t>>,
    pub(super) body: List<'t>,
    /// It ends with `;&` or `;;&`, so the next arm may run too.
    pub(super) falls_through: bool,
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

impl Word<'_> {
    /// Whether it is this text, with no quotes.
    pub(super) fn is(&self, wanted: &str) -> bool {
        match self {
            Self::Plain(text) => *text == wanted,
            Self::Parts(parts) => matches!(parts[..], [Part::Bare(text)] if text == wanted),
        }
    }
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
    /// `!(a|b)` and its kin are read as `*`, which covers whatever they match.
    Extglob,
    /// `<(...)` and `>(...)`.
    Process(List<'t>),
    /// Arithmetic and the like: only the commands inside it count.
    Computed(Vec<Part<'t>>),
}

//! The shell reader: what a line would run and touch, in time linear in its size.

mod aliases;
mod branches;
mod builtins;
mod comparisons;
mod expand;
mod fallback;
mod flow;
mod glob;
mod invoke;
mod items;
mod listings;
mod loops;
mod output;
mod parser;
mod streams;
mod syntax;
mod word;
mod world;

use compact_str::CompactString;
pub(crate) use fallback::Unparsed;
pub(super) use loops::Loops;
pub(super) use streams::Streams;
use syntax::{Form, Part, Word};
pub(super) use world::{Flow, World, Worlds};

/// Whether `builtin` takes assignments as its words.
fn declares(builtin: &str) -> bool {
    matches!(builtin, "export" | "declare" | "typeset" | "local" | "readonly")
}

/// The words of `line`, if it is one command with nothing for a shell to do but remove quotes.
/// With `wildcards`, the characters of globs are kept as text.
pub(crate) fn split_words(line: &str, wildcards: bool) -> Option<Vec<CompactString>> {
    let (list, None) = parser::parse(line, 0) else { return None };
    let [(_, pipeline)] = list.as_slice() else { return None };
    let [command] = pipeline.stages.as_slice() else { return None };
    let Form::Simple { assignments, words } = &command.form else { return None };
    let is_bare =
        !pipeline.negated && !pipeline.in_background && assignments.is_empty() && command.redirects.is_empty();
    let literal = |part: &'_ Part<'_>| match part {
        Part::Bare(text) if wildcards || !text.contains(['*', '?', '[', '{', '~']) => Some(CompactString::from(*text)),
        Part::Quoted(text) => Some(CompactString::from(&**text)),
        Part::Extglob if wildcards => Some("*".into()),
        Part::Variable { name: "HOME", operator: "", .. } if wildcards => Some("~".into()),
        _ => None,
    };
    let text = |word: &Word<'_>| match word {
        Word::Plain(text) => Some(CompactString::from(*text)),
        Word::Parts(parts) => parts.iter().map(literal).collect(),
    };
    words.iter().map(text).collect::<Option<_>>().filter(|_| is_bare)
}

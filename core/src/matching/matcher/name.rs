//! Whether a text field of the event, such as the tool's name, is one of a list.

use super::{Fit, Pattern, any_of, holds};
use crate::event::Event;
use crate::matching::wildcard::Wildcard;

#[derive(Debug)]
pub(crate) enum Name {
    Wildcard(Wildcard),
    Regex(Pattern),
    /// A name that the others of its list pass over. If there are no others, any name but these fits.
    Exempt(Wildcard),
}

fn is_exempt(text: &str, names: &[Name]) -> bool {
    names.iter().any(|name| matches!(name, Name::Exempt(exempt) if exempt.matches(text)))
}

fn is_listed(text: &str, names: &[Name]) -> Fit {
    if !names.is_empty() && names.iter().all(|name| matches!(name, Name::Exempt(_))) {
        return holds(true);
    }
    any_of(names.iter().map(|name| match name {
        Name::Wildcard(wildcard) => holds(wildcard.matches(text)),
        Name::Regex(pattern) => holds(pattern.find(text)?.is_some()),
        Name::Exempt(_) => holds(false),
    }))
}

pub(super) fn is_named(text: &str, names: &[Name]) -> Fit {
    if is_exempt(text, names) { holds(false) } else { is_listed(text, names) }
}

/// A tool that does the work of several, as one that both edits and writes, is exempt only if each of those is.
pub(super) fn is_tool(event: &Event, names: &[Name]) -> Fit {
    let mut aliases = event.tool_names().skip(1).peekable();
    if is_exempt(&event.tool_name, names) || aliases.peek().is_some() && aliases.all(|it| is_exempt(it, names)) {
        return holds(false);
    }
    any_of(event.tool_names().map(|tool| is_listed(tool, names)))
}

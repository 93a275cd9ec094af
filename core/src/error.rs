//! What can go wrong outside a verdict.

use crate::policy::diagnostic::Diagnostic;

/// An error from loading a policy, reading an event or using the store. A failing hook is no error:
/// it is listed in the verdict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The policy cannot be loaded.
    #[error("{}", list(.0))]
    Policy(Vec<Diagnostic>),
    /// The event is not in wire form.
    #[error("{0}")]
    Event(String),
    /// The store cannot be opened, read or written.
    #[error("{0}")]
    Store(String),
    /// The ticket is unknown, or already resolved.
    #[error("{0}")]
    Ticket(String),
    /// The request makes no sense as it was made.
    #[error("{0}")]
    Usage(String),
}

fn list(diagnostics: &[Diagnostic]) -> String {
    const SHOWN: usize = 20;
    let mut lines: Vec<_> = diagnostics.iter().take(SHOWN).map(Diagnostic::to_string).collect();
    if diagnostics.len() > SHOWN {
        lines.push(format!("and {} more: run `hookline lint`", diagnostics.len() - SHOWN));
    }
    lines.join("\n")
}

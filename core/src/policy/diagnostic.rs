//! Something wrong with a policy, with its place and its fix.

use std::fmt;

use serde::Serialize;

use crate::text::visible;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The hook works here, but is fragile.
    Note,
    /// The hook is loaded, but probably does not do what was meant.
    Warning,
    /// The hook, or the file, is not loaded.
    Error,
}

/// One finding about a policy or the store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for the kind of finding, such as `unknown-field`.
    pub code: &'static str,
    /// What is wrong, and how to mend it.
    pub message: String,
    /// The file, unless the hook was given in code.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// The text of that line, with credentials masked.
    pub text: Option<String>,
}

impl Diagnostic {
    /// A finding with no place.
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        Self { severity, code, message: message.into(), file: None, line: None, text: None }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", visible(file))?,
            (Some(file), None) => write!(f, "{}: ", visible(file))?,
            _ => {}
        }
        write!(f, "{}: {} [{}]", self.severity, visible(&self.message), self.code)?;
        match (self.line, &self.text) {
            (Some(line), Some(text)) => write!(f, "\n{line:>5} | {}", visible(text)),
            _ => Ok(()),
        }
    }
}

/// The end of a message about an unknown name: the nearest known one, or else the list of them.
pub(crate) fn suggestion<'n>(unknown: &str, known: impl Iterator<Item = &'n str>) -> String {
    suggestion_among(unknown, &known.collect::<Vec<_>>())
}

fn suggestion_among(unknown: &str, known: &[&str]) -> String {
    let plain = |name: &str| name.chars().filter(|c| c.is_alphanumeric()).take(64).collect::<String>().to_lowercase();
    let unknown = plain(unknown);
    let scored = known.iter().map(|name| (strsim::jaro_winkler(&unknown, &plain(name)), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, name)) if score > 0.8 => format!("; did you mean `{name}`?"),
        Some(_) => format!("; use one of {}", known.join(", ")),
        None => String::new(),
    }
}

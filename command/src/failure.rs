//! Why a command could not do its work.

use std::io::{self, Write};
use std::process::ExitCode;

pub(crate) type Exit = Result<ExitCode, Failure>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Engine(#[from] hookline::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The request cannot be met as it was made. The text says what to do instead.
    #[error("{0}")]
    Refused(String),
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Io(error.into())
    }
}

impl Failure {
    pub(crate) fn report(self) -> ExitCode {
        let _ = match &self {
            // The reader has gone, as `head` does.
            Self::Io(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            Self::Engine(hookline::Error::Policy(_)) => writeln!(io::stderr(), "{self}"),
            _ => writeln!(io::stderr(), "hookline: {}", hookline::internal::visible(&self.to_string())),
        };
        ExitCode::FAILURE
    }
}

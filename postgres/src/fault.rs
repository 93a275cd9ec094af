//! What can go wrong in an exchange, sorted by what the caller may do next.

use tokio_postgres::error::{Severity, SqlState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The server did not answer in time.
    Silent,
    /// The connection was refused or closed.
    Gone,
    /// It was closed during a commit, which may have been kept. The transaction must not be run again.
    Unacknowledged,
    Deadlock,
    /// The server is there, and would not do it.
    Declined,
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Fault {
    pub trouble: Trouble,
    pub cause: String,
}

impl Fault {
    pub fn gone(cause: String) -> Self {
        Self { trouble: Trouble::Gone, cause }
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        let trouble = match error.as_db_error().filter(|said| said.parsed_severity() == Some(Severity::Error)) {
            Some(said) if *said.code() == SqlState::T_R_DEADLOCK_DETECTED => Trouble::Deadlock,
            // After a failover this server is no longer the one to talk to.
            Some(said) if *said.code() == SqlState::READ_ONLY_SQL_TRANSACTION => Trouble::Gone,
            Some(_) => Trouble::Declined,
            None => Trouble::Gone,
        };
        Self { trouble, cause: explain(&error) }
    }
}

/// An error with its causes: the driver's own message only says which step failed.
pub(crate) fn explain(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(said), _) => said.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

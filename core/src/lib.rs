//! One hook engine for AI agents. A host reports an [`Event`], such as a tool call; the [`Engine`] runs the rules,
//! callbacks and scripts that match it, and returns one [`Verdict`].
//!
//! ```
//! use hookline::{Action, Engine, Event, Options, Reply};
//! use serde_json::json;
//!
//! let rules = vec![json!({"match": {"path": "vendor/"}, "deny": "vendor/ is off limits."})];
//! let engine = Engine::open(Options { rules, store: Some("memory".into()), ..Options::default() })?;
//!
//! let verdict = engine.emit(Event::call("Bash", json!({"command": "cd src && cat ../vendor/key"})));
//! assert_eq!(verdict.action, Action::Deny);
//! assert!(engine.emit(Event::call("Bash", json!({"command": "git commit -m 'drop vendor/'"}))).allowed());
//!
//! // The core never calls the host. A callback is a number, and the host drives the run.
//! engine.add_callback(1, json!({"match": {"command": "npm install"}}))?;
//! let run = engine.start(Event::call("Bash", json!({"command": "npm i"})));
//! let verdict = run.drive(|_call| Reply::Value(json!({"action": "modify", "args": {"command": "npm ci"}})));
//! assert_eq!(verdict.args()["command"], "npm ci");
//! # Ok::<(), hookline::Error>(())
//! ```

#![warn(missing_docs)]

mod engine;
mod error;
mod event;
#[cfg(fuzzing)]
pub mod fuzzing;
pub mod host;
#[doc(hidden)]
pub mod internal;
mod ledger;
mod matching;
mod policy;
mod run;
mod system;
mod text;

pub use engine::{Engine, HookInfo, HookState, Lint, Review, Service};
pub use error::Error;
pub use event::limits::Limits;
pub use event::{Event, EventKind, bytes_as_text};
pub use ledger::stats::{HookStats, Stats};
pub use ledger::ticket::{Resolution, Ticket, TicketFilter, TicketState};
pub use ledger::trust::{Snapshot, Trust};
pub use matching::secret::mask;
pub use policy::diagnostic::{Diagnostic, Severity};
pub use policy::document::read as read_document;
pub use policy::hook::{Dialect, FunctionId, Scope};
pub use policy::load::{Discovery, Options};
pub use policy::rulebook;
pub use run::answer::{Action, Failure, FailureKind};
pub use run::verdict::{Match, Observed, Verdict};
pub use run::{Call, Edits, Input, Reply, Run, Step};
pub use system::exec::{flush, stop_scripts};
pub use system::store::{LogFilter, Record, guard_forks};
pub use text::json::same as same_json;

/// The JSON Schema of `hookline.yaml`.
#[cfg(feature = "schema")]
pub fn policy_schema() -> serde_json::Value {
    schemars::schema_for!(policy::dialect::native::PolicySpec<'_>).to_value()
}

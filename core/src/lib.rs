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

mod answer;
mod diagnostic;
mod dialect;
mod document;
mod engine;
mod error;
mod event;
mod exec;
mod footprint;
#[cfg(fuzzing)]
pub mod fuzzing;
mod git;
mod hook;
mod index;
mod json;
mod ledger;
mod limits;
mod load;
mod matcher;
mod mentions;
mod paths;
mod platform;
mod policy;
mod python_json;
mod replace;
pub mod rulebook;
mod run;
mod secret;
mod selection;
mod store;
mod text;
mod verdict;
mod wildcard;

pub use answer::{Action, Failure, FailureKind};
pub use diagnostic::{Diagnostic, Severity};
pub use dialect::{clio::EVENTS as CLIO_EVENTS, gitagent::EVENTS as GITAGENT_EVENTS, settings::DIRECTIVES};
pub use document::read as read_document;
pub use engine::{Engine, HookInfo, HookState, Lint, Review, Service};
pub use error::Error;
pub use event::{Event, EventKind, bytes_as_text};
pub use exec::{flush, stop_scripts};
pub use hook::{Dialect, FunctionId, Scope};
pub use json::{read as read_json, same as same_json};
pub use ledger::ticket::{Resolution, Ticket, TicketState};
pub use ledger::trust::{Snapshot, Trust};
pub use limits::Limits;
pub use load::{Discovery, Options, managed_file, project_file, user_file};
pub use mentions::mentioned_files;
pub use platform::allow_open_files;
pub use replace::{link_target, replace_file};
pub use run::{Call, Edits, Input, Reply, Run, Step};
pub use secret::mask;
pub use store::{LogFilter, Record, guard_forks, user_store};
pub use text::{shell_quote, visible};
pub use verdict::{Match, Verdict};

/// The JSON Schema of `hookline.yaml`.
#[cfg(feature = "schema")]
pub fn policy_schema() -> serde_json::Value {
    schemars::schema_for!(dialect::native::PolicySpec<'_>).to_value()
}

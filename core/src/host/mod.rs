//! What a host does with a verdict.
//!
//! A host is whatever reports events and acts on the answers: a framework, a coding agent, the MCP proxy or a guarded
//! function. It declares its [`Capabilities`] as data. This layer turns each verdict into a [`Decision`] that the host
//! can carry out, keeps the life of a turn ([`Host`]) and of a tool call ([`ToolCall`]), and reports the hooks that the
//! host cannot enforce. An adapter only moves values between its framework and these types.

#[expect(missing_docs, reason = "it is public only for the command")]
pub(crate) mod agents;
mod call;
pub(crate) mod capabilities;
mod claude_sdk;
pub(crate) mod coverage;
mod decision;
pub(crate) mod demands;
mod history;
pub(crate) mod mentions;
mod operation;
pub(crate) mod telemetry;
mod turn;
mod version;

pub use call::{PersonAnswer, ToolCall};
pub use capabilities::Capabilities;
pub(crate) use capabilities::{Can, Moment};
pub use claude_sdk::{ClaudeOptions, ClaudeSdk};
pub use coverage::OfferedTool;
pub use decision::{Decision, Ruling};
pub use history::{MessageKind, PastCall, Unanswered};
pub use operation::Operation;
pub(crate) use operation::Runner;
pub use turn::{Host, new_session_id};
pub use version::check_version;

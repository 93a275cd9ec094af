//! What one call of `hook` leaves in the store for a later one, or for `list`.

use std::time::{Duration, SystemTime};

use crate::host::agents::Agent;
use crate::{Engine, Error, Event};

/// A write on every call would cost more than the decision.
const PRECISION: Duration = Duration::from_secs(60);

fn call_key(agent: Agent, project: Option<&str>) -> String {
    format!("called {} {}", agent.name(), project.unwrap_or_default())
}

/// When the agent last called, in RFC 3339 form: in this project, or in any.
pub(super) fn last_call(engine: &Engine, agent: Agent, project: Option<&str>) -> Option<String> {
    engine.note(&call_key(agent, project)).ok().flatten()
}

pub(super) fn record_call(engine: &Engine, agent: Agent) -> Result<(), Error> {
    let root = engine.root();
    let last = last_call(engine, agent, Some(&root)).and_then(|time| humantime::parse_rfc3339(&time).ok());
    if last.and_then(|time| time.elapsed().ok()).is_some_and(|age| age < PRECISION) {
        return Ok(());
    }
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    [Some(root.as_str()), None].into_iter().try_for_each(|project| engine.set_note(&call_key(agent, project), &now))
}

fn echo_key(event: &Event) -> String {
    format!("sent back {}", event.session_id)
}

/// Keeps the reason for a send-back, which the agent is about to report as a prompt.
pub(super) fn expect_echo(engine: &Engine, stop: &Event, reason: &str) -> Result<(), Error> {
    engine.set_note(&echo_key(stop), reason.trim())
}

/// Whether this prompt is only the last send-back. As a prompt it would reset the budget that ends the series.
pub(super) fn is_echo(engine: &Engine, prompt: &Event) -> bool {
    let key = echo_key(prompt);
    let Some(reason) = engine.note(&key).ok().flatten().filter(|reason| !reason.is_empty()) else { return false };
    // The agent joins the reasons of all its hooks.
    engine.set_note(&key, "").is_ok() && prompt.text("prompt").is_some_and(|text| text.contains(&reason))
}

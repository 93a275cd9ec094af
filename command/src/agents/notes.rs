//! What one call of `hook` leaves in the store for a later one, or for `list`.

use std::time::{Duration, SystemTime};

use hookline::internal::agents::Agent;
use hookline::{Engine, Error, Event};
use serde_json::json;

/// The time of the last call is only this exact, since a write on every call would cost more than the decision.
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
    engine.offer_notes(&[Some(root.as_str()), None].map(|project| call_key(agent, project)), &now)
}

/// A note, unless it has been cleared. A store that fails is reported with the verdict.
fn read(engine: &Engine, key: &str) -> Option<String> {
    engine.note(key).ok().flatten().filter(|text| !text.is_empty())
}

fn take(engine: &Engine, key: &str) -> Option<String> {
    read(engine, key).filter(|_| engine.set_note(key, "").is_ok())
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
    // The agent joins the reasons of all its hooks.
    take(engine, &echo_key(prompt)).zip(prompt.text("prompt")).is_some_and(|(reason, text)| text.contains(&reason))
}

/// Where the agent numbers its turns, a halt ends with its turn even if no prompt is reported.
fn halt_key(event: &Event) -> String {
    let turn = event.text("prompt_id").or(event.text("turn_id"));
    format!("halted {} {} {}", event.text("agent").unwrap_or_default(), event.session_id, turn.unwrap_or_default())
}

/// Keeps the reason why this turn must end, since not every event lets a hook end it.
pub(super) fn keep_halt(engine: &Engine, event: &Event, reason: &str) -> Result<(), Error> {
    engine.set_note(&halt_key(event), &hookline::mask(reason))
}

pub(super) fn halt(engine: &Engine, event: &Event) -> Option<String> {
    read(engine, &halt_key(event))
}

pub(super) fn clear_halt(engine: &Engine, prompt: &Event) {
    take(engine, &halt_key(prompt));
}

pub(super) fn keep_subagent(engine: &Engine, start: &Event) {
    let _ = engine.set_note(&format!("subagent {}", start.agent()), &start.session_id);
}

pub(super) fn session_of_subagent(engine: &Engine, id: &str) -> Option<String> {
    read(engine, &format!("subagent {id}"))
}

fn shell_key(event: &Event, shell: &str) -> String {
    format!("running {} {shell}", event.session_id)
}

/// Keeps the command of a call that goes on running in this shell.
pub(super) fn keep_command(engine: &Engine, call: &Event, shell: &str) {
    let command = hookline::mask(call.args["command"].as_str().unwrap_or_default());
    let _ = engine.set_note(&shell_key(call, shell), &json!({"command": command}).to_string());
}

/// The arguments that [`keep_command`] has kept.
pub(super) fn take_command(engine: &Engine, event: &Event, shell: &str) -> Option<serde_json::Value> {
    serde_json::from_str(&take(engine, &shell_key(event, shell))?).ok()
}

//! Reading what an agent has sent, and finding the policy that applies to it.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use hookline::internal::agents::{Agent, Copilot, Cursor, Payload};
use hookline::{Engine, Limits, Options};
use serde_json::Value;

use crate::policy::PolicyArgs;

/// The fields in which agents name the event.
const EVENT_FIELDS: [&str; 3] = ["hook_event_name", "hookName", "event"];

/// Adds standard input to `text`, up to one byte more than `most` in all.
pub(super) fn read_up_to(most: usize, text: &mut Vec<u8>) -> Result<(), String> {
    let wanted = most.saturating_add(1).saturating_sub(text.len());
    let read = io::stdin().take(wanted as u64).read_to_end(text);
    read.map(drop).map_err(|error| format!("its input cannot be read ({error})."))
}

/// Some agents crash if a hook leaves input unread.
pub(super) fn drain() {
    if !io::stdin().is_terminal() {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    }
}

/// The payload, and why part of it was left out, if any was.
pub(super) fn parse(text: &[u8], limits: &Limits) -> Result<(Payload, Option<String>), String> {
    let mend = "An agent writes one JSON object to `hookline hook`; `hookline install` sets that up.";
    match hookline::internal::json::read(text, limits) {
        Ok((Value::Object(payload), unreadable)) => Ok((payload, unreadable)),
        Ok(_) => Err(format!("its input is not a JSON object. {mend}")),
        Err(error) => Err(format!("its input is not JSON ({error}). {mend}")),
    }
}

pub(super) fn event_name(payload: &Payload) -> Option<&str> {
    EVENT_FIELDS.iter().find_map(|field| payload.get(*field)?.as_str())
}

/// The event's name in input that may be cut off or broken.
pub(super) fn find_event_name(text: &[u8]) -> Option<String> {
    EVENT_FIELDS.iter().find_map(|field| {
        let key = format!("\"{field}\"");
        let rest = &text[memchr::memmem::find(text, key.as_bytes())? + key.len()..];
        let value = rest.trim_ascii_start().strip_prefix(b":")?;
        serde_json::Deserializer::from_slice(&value[..value.len().min(256)]).into_iter().next()?.ok()
    })
}

/// Cursor and Copilot also run the hooks in Claude Code's settings, but keep to their own dialects.
pub(super) fn sender(named: Agent, payload: &Payload) -> Agent {
    match named {
        Agent::Claude if Cursor::has_sent(payload) => Agent::Cursor,
        Agent::Claude if Copilot::has_sent(payload) => Agent::Copilot,
        _ => named,
    }
}

pub(super) fn names_a_tool(payload: &Payload) -> bool {
    ["tool_name", "toolName", "tool"].iter().any(|field| payload.contains_key(*field))
}

/// Where the agent is at work, the best guess first. A hook's own folder can be anywhere.
pub(super) fn folders(agent: Agent, payload: &Payload) -> Vec<PathBuf> {
    let cwd = payload.get("cwd").and_then(Value::as_str).filter(|cwd| !cwd.is_empty()).map(PathBuf::from);
    [agent.translator().project(payload), cwd, std::env::current_dir().ok()].into_iter().flatten().collect()
}

/// Loads the policy of the first of `folders` that has one.
pub(super) fn open(policy: &PolicyArgs, folders: &[PathBuf]) -> Result<Engine, String> {
    let with_policy =
        || folders.iter().find(|it| policy.config.is_empty() && hookline::internal::project_file(it).is_some());
    // The agent may have removed its own folder.
    let remaining = || with_policy().or(folders.first())?.ancestors().find(|it| it.is_dir()).map(PathBuf::from);
    let root = policy.root.clone().or_else(remaining);
    let mut options = Options { root, ..policy.options() };
    if let Some(discovery) = &mut options.discover {
        discovery.working_folder = folders.iter().take(2).next_back().cloned();
    }
    Engine::open(options).map_err(|error| {
        format!("the policy cannot be loaded.\n{error}\nA person must mend it; `hookline lint` checks it.")
    })
}

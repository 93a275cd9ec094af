//! The tools that are left out of `tools/list`, because a rule denies every call of them.

use std::sync::Arc;

use hookline::internal::demands;
use hookline::{Engine, EventKind};
use serde_json::Value;

use super::call::{ClientCall, Setting};
use super::catalog::Tool;

/// Takes those tools out of one page of the list. Returns whether there were any.
pub(super) fn remove_denied(page: &mut Value, engine: &Engine, setting: &Setting) -> bool {
    let Some(Value::Array(entries)) = page.get_mut("tools") else { return false };
    let count = entries.len();
    entries.retain(|entry| !is_always_denied(entry, engine, setting));
    entries.len() < count
}

fn is_always_denied(entry: &Value, engine: &Engine, setting: &Setting) -> bool {
    let Some(name) = entry["name"].as_str() else { return false };
    let call = ClientCall { tool: Some(Arc::new(Tool::new(entry, None))), ..ClientCall::of_tool(name) };
    demands::always_denies(engine, call.event(EventKind::PreToolUse, setting))
}

//! The tools that are left out of `tools/list`, because a rule denies every call of them.

use std::sync::Arc;

use serde_json::Value;

use super::call::{ClientCall, Setting};
use super::catalog::Tool;
use crate::policy::hook::{Effect, Hook};
use crate::{Engine, EventKind};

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
    let mut event = call.event(EventKind::PreToolUse, setting);
    // With the arguments unknown, a rule matches for certain only if it does not depend on them.
    event.unreadable = Some("the tool has not been called".into());
    let policy = engine.policy();
    let selection = policy.with_subject(&event, Default::default(), |subject| policy.select(subject));
    selection.hooks.iter().any(|hook| hook.fit.is_ok() && denies_at_any_time(&policy.hooks[hook.at]))
}

fn denies_at_any_time(hook: &Hook) -> bool {
    let turns_on_history = hook.after.is_some() || hook.until.is_some() || hook.once.is_some() || hook.limit.is_some();
    matches!(hook.effect, Effect::Deny(_)) && !hook.observes && !turns_on_history && !hook.matcher.has_expression()
}

//! What a policy needs from a host, so that the host does no more work than that.

use serde_json::Value;

use super::coverage::live_hooks;
use crate::matching::secret;
use crate::policy::hook::{Effect, Hook};
use crate::{Engine, Event, EventKind, Scope};

/// The events that any hook is on.
pub fn hooked_events(engine: &Engine) -> Vec<EventKind> {
    live_hooks(engine).iter().flat_map(|hook| hook.events.iter().copied()).collect()
}

/// Whether a hook depends on an earlier command having succeeded.
pub fn needs_exit_codes(engine: &Engine) -> bool {
    live_hooks(engine).iter().any(|hook| hook.until.is_some() || hook.after.is_some() && !hook.is_guard())
}

/// Whether a rule tests a tool's annotations. A session's rules do not count: they only hold changed tools.
pub fn needs_annotations(engine: &Engine) -> bool {
    let reads_them = |hook: &Hook| hook.matchers().any(|matcher| matcher.reads_annotations());
    live_hooks(engine).iter().any(|hook| hook.scope != Scope::Session && reads_them(hook))
}

/// The ids of the hooks that a rehearsal of these events leaves out, because they run code or are on other events.
pub fn unrehearsed_hooks(engine: &Engine, events: &[EventKind]) -> Vec<String> {
    let is_left_out = |hook: &Hook| hook.effect.is_code() || !hook.events.iter().any(|kind| events.contains(kind));
    live_hooks(engine).iter().filter(|hook| is_left_out(hook)).map(|hook| hook.id.to_string()).collect()
}

/// The ids of the scripts, HTTP, judge and MCP hooks that match an event.
pub fn scripts_for(engine: &Engine, event: &Event) -> Vec<String> {
    let policy = engine.policy();
    let selection = policy.with_subject(event, Default::default(), |subject| policy.select(subject));
    let hooks = selection.hooks.iter().map(|selected| &policy.hooks[selected.at]);
    hooks.filter(|hook| hook.effect.is_external()).map(|hook| hook.id.to_string()).collect()
}

/// Whether a rule denies this call at any time, whatever its arguments are.
pub fn always_denies(engine: &Engine, mut call: Event) -> bool {
    // With the arguments unknown, a rule matches for certain only if it does not depend on them.
    call.unreadable = Some("the tool has not been called".into());
    let policy = engine.policy();
    let selection = policy.with_subject(&call, Default::default(), |subject| policy.select(subject));
    selection.hooks.iter().any(|hook| hook.fit.is_ok() && denies_at_any_time(&policy.hooks[hook.at]))
}

fn denies_at_any_time(hook: &Hook) -> bool {
    let turns_on_history = hook.after.is_some() || hook.until.is_some() || hook.once.is_some() || hook.limit.is_some();
    matches!(hook.effect, Effect::Deny(_)) && !hook.observes && !turns_on_history && !hook.matcher.has_expression()
}

/// A masked copy of a value that comes from no known tool, if it differs. A `redact` applies whatever it matches.
pub fn masked_for_model(engine: &Engine, value: &Value) -> Option<Value> {
    let redacts = || live_hooks(engine).iter().any(|hook| !hook.observes && matches!(hook.effect, Effect::Redact(_)));
    secret::for_model("", value, &engine.policy().redaction).filter(|_| redacts())
}

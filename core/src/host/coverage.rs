//! The hooks that a host cannot enforce. This is said when it is set up, and not found out later.

use serde::Deserialize;
use serde_json::Value;

use super::{Can, Moment};
use crate::policy::diagnostic::suggestion;
use crate::policy::hook::{Effect, Hook};
use crate::{Engine, EventKind, Scope};

/// Something that the policy asks for and that will not happen.
pub struct Shortfall {
    pub(crate) hook: String,
    /// The words for a person.
    pub message: String,
    /// Something will go through that the hook is there to stop.
    pub(crate) is_guard: bool,
    /// The hook works on its other events.
    pub(crate) is_partial: bool,
}

/// A tool that a model is offered.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OfferedTool {
    /// Its name in events.
    pub name: String,
    /// The JSON Schema of its arguments, if it has one.
    pub schema: Value,
    /// The framework never shows its calls, as with a provider's web search.
    pub is_hidden: bool,
}

pub(crate) fn live_hooks(engine: &Engine) -> Vec<std::sync::Arc<Hook>> {
    engine.policy().hooks.iter().filter(|hook| hook.enabled && hook.scope != Scope::Builtin).cloned().collect()
}

/// Whether the host can carry out what the hook says on this event.
fn is_enforced(hook: &Hook, moment: &Moment) -> bool {
    moment.can.intersects(match hook.effect {
        Effect::Deny(_) => Can::REFUSE | Can::REPLACE,
        Effect::Ask(_) if moment.kind.sends_back() => Can::DEFER,
        Effect::Ask(_) => Can::REFUSE | Can::ASK | Can::DEFER,
        Effect::Modify(_) | Effect::Retry(_) => Can::REWRITE | Can::REFUSE,
        Effect::Redact(_) if moment.kind.is_gate() => Can::REPLACE | Can::REWRITE | Can::REFUSE,
        Effect::Redact(_) => Can::REPLACE | Can::HALT,
        Effect::Context(_) => Can::CONTEXT,
        _ => return true,
    })
}

/// `host` is its name in a sentence.
pub fn shortfalls(engine: &Engine, host: &str, moments: &[Moment]) -> Vec<Shortfall> {
    let shortfall = |hook: &Hook| {
        let is_reported = |kind: EventKind| moments.iter().any(|moment| moment.kind == kind);
        let is_met = |kind: &EventKind| match kind {
            _ if kind.is_own() => true,
            // Every call passes there, whether or not a person is asked.
            EventKind::PermissionRequest if hook.events.contains(&EventKind::PreToolUse) => true,
            _ => moments.iter().any(|moment| moment.kind == *kind && is_enforced(hook, moment)),
        };
        let unmet: Vec<_> = hook.events.iter().copied().filter(|kind| !is_met(kind)).collect();
        let (id, action, is_partial) = (&hook.id, hook.effect.name(), unmet.len() < hook.events.len());
        let events = unmet.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" or ");
        let lack = match unmet.iter().any(|kind| is_reported(*kind)) {
            true => format!("has no `{action}` on {events}"),
            false => format!("does not report {events}"),
        };
        let verb = match () {
            () if unmet.is_empty() => return None,
            () if is_partial => "is enforced only in part",
            () if lack.starts_with("does") => "never runs",
            () => "is not enforced",
        };
        let is_guard = hook.is_guard() && !(is_partial && hook.effect.is_code());
        Some(Shortfall {
            hook: id.to_string(),
            message: format!("`{id}` {verb} in {host}, which {lack}"),
            is_guard,
            is_partial,
        })
    };
    live_hooks(engine).iter().filter_map(|hook| shortfall(hook)).collect()
}

/// The names that a schema gives to a tool's arguments, unless it takes any.
fn argument_names(schema: &Value) -> Option<impl Iterator<Item = &str> + Clone> {
    let is_open = schema.get("additionalProperties").is_some_and(|more| *more != false);
    schema["properties"].as_object().filter(|_| !is_open).map(|fields| fields.keys().map(String::as_str))
}

/// A warning for each tool or argument that the hook names and that none of these tools has.
pub(super) fn misnamed(hook: &Hook, tools: &[OfferedTool]) -> Vec<String> {
    let mut warnings = Vec::new();
    for matcher in hook.matchers() {
        let reached: Vec<_> = tools.iter().filter(|tool| matcher.may_be_for(&tool.name)).collect();
        for name in matcher.tool_literals().filter(|name| tools.iter().all(|tool| tool.name != *name)) {
            let hint = suggestion(name, tools.iter().map(|tool| tool.name.as_str()).take(200));
            // A list may also name the tools of other agents.
            if reached.is_empty() || hint.contains("did you mean") {
                warnings.push(format!("`{}` names the tool `{name}`, which this agent does not have{hint}", hook.id));
            }
        }
        for name in matcher
            .sources()
            .filter_map(|it| it.tool_literal())
            .filter(|name| tools.iter().all(|tool| !tool.name.starts_with(name)))
        {
            let hint = suggestion(name, tools.iter().map(|tool| tool.name.as_str()).take(200));
            warnings.push(format!("`{}` trusts the tool `{name}`, which this agent does not have{hint}", hook.id));
        }
        let known: Option<Vec<_>> = reached.iter().map(|tool| argument_names(&tool.schema)).collect();
        let Some(known) = known.filter(|known| !known.is_empty()) else { continue };
        let known = known.into_iter().flatten();
        let limit = hook.limit.iter().filter(|_| std::ptr::eq(matcher, &hook.matcher));
        let counted = limit.flat_map(|limit| limit.sum.iter().chain(&limit.per)).flat_map(|it| it.argument_names());
        for name in matcher.argument_names().chain(counted).filter(|name| known.clone().all(|it| it != *name)) {
            let hint = suggestion(name, known.clone().take(200));
            warnings.push(format!("`{}` tests the argument `{name}`, which none of its tools has{hint}", hook.id));
        }
    }
    warnings
}

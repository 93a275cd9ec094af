//! How much of a policy an agent can be made to follow.

use std::path::PathBuf;

use hookline::EventKind::{self, *};
use hookline::{Engine, HookInfo, HookState, Scope};

use super::{file, installed_settings};
use crate::agents::agent::{Agent, Can, Moment};

/// The events that an agent always reports, so that most edits of the policy need no new install.
const USUAL_EVENTS: [EventKind; 10] = [
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    PostToolUseFailure,
    UserPromptSubmit,
    Stop,
    SubagentStart,
    SubagentStop,
    SessionStart,
    SessionEnd,
];

fn live_hooks(engine: &Engine) -> impl Iterator<Item = HookInfo> {
    engine.hooks().into_iter().filter(|hook| hook.scope != Scope::Builtin && hook.state != HookState::Disabled)
}

/// The events that the agent is to report: the usual ones, and any other that a hook is on.
pub(super) fn wanted_moments(engine: &Engine, agent: Agent) -> Vec<Moment> {
    // A hook on one of these takes the work over from the agent.
    let is_safe = |kind: &EventKind| !matches!(kind, WorktreeCreate | WorktreeRemove);
    let kinds: Vec<_> = live_hooks(engine).flat_map(|hook| hook.on).filter(is_safe).chain(USUAL_EVENTS).collect();
    let mut moments: Vec<Moment> = Vec::new();
    for moment in agent.translator().moments() {
        if kinds.contains(&moment.kind) && !moments.iter().any(|known| known.name == moment.name) {
            moments.push(moment);
        }
    }
    moments
}

/// What the policy asks for that will not happen in this agent.
pub(in crate::agents) fn shortfalls(engine: &Engine, agent: Agent) -> Vec<String> {
    let (moments, title) = (agent.translator().moments(), agent.title());
    let shortfall = |hook: HookInfo| {
        let needs = match hook.action {
            "deny" => Can::REFUSE | Can::REPLACE,
            "redact" => Can::REPLACE,
            "context" => Can::CONTEXT,
            _ => Can::empty(),
        };
        let reported: Vec<_> = moments.iter().filter(|moment| hook.on.contains(&moment.kind)).collect();
        let events = hook.on.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" or ");
        if reported.is_empty() && hook.on != [Error] {
            Some(format!("`{}` never runs in {title}, which does not report {events}", hook.id))
        } else if !hook.config["matcher"]["source"].is_null() {
            Some(format!("`{}` never runs in {title}, which does not tell the `source` of a task", hook.id))
        } else if agent == Agent::Clio && hook.action == "redact" {
            Some(format!("`{}` has no effect in {title}, which shows hooks no results", hook.id))
        } else if agent == Agent::Cursor && hook.action == "redact" {
            Some(format!("`{}` masks only the results of MCP tools in {title}", hook.id))
        } else if !needs.is_empty() && !reported.iter().any(|moment| moment.can.intersects(needs)) {
            Some(format!("`{}` is not enforced in {title}, which has no `{}` on {events}", hook.id, hook.action))
        } else {
            None
        }
    };
    let mut shortfalls: Vec<_> = live_hooks(engine).filter_map(shortfall).collect();
    if engine.files().is_empty() {
        shortfalls.push("no policy file was found, so no rules apply yet; `hookline init` writes one".into());
    }
    shortfalls
}

/// The events that hooks have been put on since hookline was installed.
pub(in crate::agents) fn unreported(engine: &Engine, agent: Agent, folders: &[PathBuf]) -> Vec<String> {
    let settings: String = installed_settings(agent, folders).iter().filter_map(|it| file::read(it).ok()?).collect();
    if settings.is_empty() {
        return Vec::new();
    }
    let is_missing = |it: &Moment| !USUAL_EVENTS.contains(&it.kind) && !settings.contains(it.name);
    let mend = format!("run `hookline install {}` again", agent.name());
    let missing = wanted_moments(engine, agent).into_iter().filter(is_missing);
    missing.map(|moment| format!("hooks on {} do not run yet; {mend}", moment.kind)).collect()
}

//! How much of a policy an agent can be made to follow.

use std::path::PathBuf;

use super::{file, installed_settings};
use crate::Engine;
use crate::EventKind::{self, *};
use crate::host::Moment;
use crate::host::agents::Agent;
use crate::host::coverage::{self, live_hooks};
use crate::policy::hook::{Dialect, Effect, Hook};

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

/// The events that the agent is to report: the usual ones, and any other that a hook is on.
pub(super) fn wanted_moments(engine: &Engine, agent: Agent) -> Vec<Moment> {
    // If any hook is on one of these, the agent leaves it to that hook to make or remove the worktree.
    let is_safe = |kind: &EventKind| !matches!(kind, WorktreeCreate | WorktreeRemove);
    // Claude Code lets a hook end the run after a failed call only there.
    let batch = (agent == Agent::Claude).then_some(PostToolBatch);
    let hooks = live_hooks(engine);
    let kinds = hooks.iter().flat_map(|hook| hook.events.iter().copied()).filter(is_safe);
    let kinds: Vec<_> = kinds.chain(USUAL_EVENTS).chain(batch).collect();
    let mut moments: Vec<Moment> = Vec::new();
    for moment in agent.translator().moments() {
        if kinds.contains(&moment.kind) && !moments.iter().any(|known| known.name == moment.name) {
            moments.push(moment);
        }
    }
    moments
}

/// What keeps a hook from working in this agent, besides what the agent can do with an answer.
fn obstacle(hook: &Hook, agent: Agent) -> Option<String> {
    let (id, title, redacts) = (&hook.id, agent.title(), matches!(hook.effect, Effect::Redact(_)));
    match agent {
        Agent::Clio if redacts => Some(format!("`{id}` has no effect in {title}, which shows hooks no results")),
        Agent::Cursor if redacts => Some(format!("`{id}` masks only the results of MCP tools in {title}")),
        Agent::GitAgent if hook.until.is_some() => {
            Some(format!("the `until` of `{id}` is never met in {title}, which reports no results"))
        }
        _ if hook.origin.dialect == Dialect::Neo && hook.matcher.tests_field("source") => {
            Some(format!("`{id}` never runs in {title}, which does not tell the `source` of a task"))
        }
        _ => None,
    }
}

/// What the policy asks for that will not happen in this agent. Hooks that work in part are listed only `in_full`.
pub(in crate::command::agents) fn shortfalls(engine: &Engine, agent: Agent, in_full: bool) -> Vec<String> {
    let obstacles: Vec<_> =
        live_hooks(engine).iter().filter_map(|hook| Some((hook.id.clone(), obstacle(hook, agent)?))).collect();
    let mut lacks = coverage::shortfalls(engine, agent.title(), &agent.translator().moments());
    lacks.retain(|lack| (in_full || !lack.is_partial) && obstacles.iter().all(|(id, _)| **id != lack.hook));
    let mut shortfalls: Vec<_> =
        lacks.into_iter().map(|it| it.message).chain(obstacles.into_iter().map(|it| it.1)).collect();
    if engine.files().is_empty() {
        shortfalls.push("no policy file was found, so no rules apply yet; `hookline init` writes one".into());
    }
    shortfalls
}

/// The events that hooks have been put on since hookline was installed.
pub(in crate::command::agents) fn unreported(engine: &Engine, agent: Agent, folders: &[PathBuf]) -> Vec<String> {
    let settings: String = installed_settings(agent, folders).iter().filter_map(|it| file::read(it).ok()?).collect();
    if settings.is_empty() {
        return Vec::new();
    }
    let hooks = live_hooks(engine);
    let has_hooks = |kind| hooks.iter().any(|hook| hook.events.contains(&kind));
    let is_needed = |kind| has_hooks(kind) || kind == PostToolBatch && has_hooks(PostToolUseFailure);
    let is_missing =
        |it: &Moment| !USUAL_EVENTS.contains(&it.kind) && is_needed(it.kind) && !settings.contains(it.name);
    let mend = format!("run `hookline install {}` again", agent.name());
    let missing = wanted_moments(engine, agent).into_iter().filter(is_missing);
    missing.map(|moment| format!("hooks on {} do not run yet; {mend}", moment.kind)).collect()
}

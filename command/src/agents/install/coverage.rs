//! How much of a policy an agent can be made to follow.

use std::path::PathBuf;

use hookline::Engine;
use hookline::EventKind::{self, *};
use hookline::internal::agents::Agent;
use hookline::internal::{Moment, demands};

use super::{file, installed_settings};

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
    let kinds = demands::hooked_events(engine).into_iter().filter(is_safe);
    let kinds: Vec<_> = kinds.chain(USUAL_EVENTS).chain(batch).collect();
    let mut moments: Vec<Moment> = Vec::new();
    for moment in agent.translator().moments() {
        if kinds.contains(&moment.kind) && !moments.iter().any(|known| known.name == moment.name) {
            moments.push(moment);
        }
    }
    moments
}

/// What the policy asks for that will not happen in this agent. Hooks that work in part are listed only `in_full`.
pub(in crate::agents) fn shortfalls(engine: &Engine, agent: Agent, in_full: bool) -> Vec<String> {
    let mut shortfalls = agent.shortfalls(engine, in_full);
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
    let hooked = demands::hooked_events(engine);
    let has_hooks = |kind| hooked.contains(&kind);
    let is_needed = |kind| has_hooks(kind) || kind == PostToolBatch && has_hooks(PostToolUseFailure);
    let is_missing =
        |it: &Moment| !USUAL_EVENTS.contains(&it.kind) && is_needed(it.kind) && !settings.contains(it.name);
    let mend = format!("run `hookline install {}` again", agent.name());
    let missing = wanted_moments(engine, agent).into_iter().filter(is_missing);
    missing.map(|moment| format!("hooks on {} do not run yet; {mend}", moment.kind)).collect()
}

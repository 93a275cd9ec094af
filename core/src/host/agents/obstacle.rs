//! What keeps a hook from working in an agent, besides what the agent can do with an answer.

use super::Agent;
use crate::host::coverage::{self, live_hooks};
use crate::policy::hook::{Effect, Hook};
use crate::{Dialect, Engine};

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

impl Agent {
    /// What the policy asks for that will not happen in this agent. Hooks that work in part are listed only `in_full`.
    pub fn shortfalls(self, engine: &Engine, in_full: bool) -> Vec<String> {
        let obstacles: Vec<_> =
            live_hooks(engine).iter().filter_map(|hook| Some((hook.id.clone(), obstacle(hook, self)?))).collect();
        let mut lacks = coverage::shortfalls(engine, self.title(), &self.translator().moments());
        lacks.retain(|lack| (in_full || !lack.is_partial) && obstacles.iter().all(|(id, _)| **id != lack.hook));
        lacks.into_iter().map(|it| it.message).chain(obstacles.into_iter().map(|it| it.1)).collect()
    }
}

//! From files and code to the hooks that are in force. A policy never changes, so a run can keep it without a lock.

pub(crate) mod diagnostic;
pub(crate) mod dialect;
pub(crate) mod document;
pub(crate) mod hook;
pub(crate) mod load;
pub mod rulebook;

use std::sync::{Arc, OnceLock};

use crate::event::{Event, EventKind};
use crate::matching::index::{Found, Index};
use crate::matching::matcher::{self, Stance, Subject};
use crate::matching::selection::{Needs, Selected, Selection};
use crate::policy::hook::{Effect, FunctionId, Hook, Milestone};
use crate::policy::load::{Loaded, Watch};

/// The host's functions that are not hooks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Services {
    pub(crate) evaluator: Option<FunctionId>,
    pub(crate) mcp_caller: Option<FunctionId>,
    pub(crate) approver: Option<FunctionId>,
    pub(crate) observers: Vec<FunctionId>,
}

pub(crate) struct Policy {
    pub(crate) loaded: Arc<Loaded>,
    pub(crate) watch: Arc<Watch>,
    /// The files' hooks, from the widest scope on, and then the session's.
    pub(crate) hooks: Vec<Arc<Hook>>,
    pub(crate) services: Services,
    /// The project root, with its links followed.
    pub(crate) project: Arc<str>,
    indexes: Vec<OnceLock<Index>>,
    /// The hooks that have `after` or `until`.
    remembering: Vec<Arc<Hook>>,
}

impl Policy {
    pub(crate) fn new(
        loaded: Arc<Loaded>,
        watch: Arc<Watch>,
        session: impl Iterator<Item = Arc<Hook>>,
        services: Services,
    ) -> Self {
        let mut hooks: Vec<_> = loaded.hooks.iter().cloned().chain(session).collect();
        if hooks.iter().any(|hook| hook.enabled && matches!(hook.effect, Effect::Redact)) {
            hooks.push(crate::policy::load::written_masks(&loaded.around));
        }
        Self {
            remembering: hooks.iter().filter(|hook| hook.after.is_some() || hook.until.is_some()).cloned().collect(),
            indexes: EventKind::ALL.iter().map(|_| OnceLock::new()).collect(),
            project: loaded.around.root.real.as_str().into(),
            loaded,
            watch,
            hooks,
            services,
        }
    }

    pub(crate) fn select(&self, event: &Event) -> Selection {
        let event = event.for_matching();
        let subject = Subject::new(&event, &self.loaded.around);
        let index = self.indexes[event.kind as usize].get_or_init(|| Index::new(&self.hooks, event.kind));
        let mut found = Found::default();
        index.propose(&self.hooks, &subject, &mut found);
        self.matching(&subject, found.sorted())
    }

    fn matching(&self, subject: &Subject<'_>, candidates: &[u32]) -> Selection {
        let mut selection = Selection::default();
        for at in candidates.iter().map(|at| *at as usize) {
            let hook = &self.hooks[at];
            let fit = match (!hook.matcher.is_empty()).then(|| hook.matcher.test(subject, Stance::Wary)) {
                None => Ok(None),
                Some(Ok(None)) => continue,
                Some(Ok(Some(found))) => Ok((!found.word.is_empty()).then(|| Box::new(found))),
                Some(Err(fault)) => Err(Box::new(fault)),
            };
            if selection.hooks.is_empty() {
                selection.hooks = Vec::with_capacity(candidates.len().min(32));
            }
            selection.hooks.push(Selected { at, fit });
            selection.needs |= Needs::of(hook);
        }
        selection
    }

    /// Which of these hooks' approvals count.
    pub(crate) fn covering<'h>(&self, event: &Event, hooks: impl Iterator<Item = &'h Hook>) -> Vec<bool> {
        let matchers: Vec<_> = hooks.map(|hook| &hook.matcher).collect();
        matcher::covering(&matchers, &Subject::new(&event.for_matching(), &self.loaded.around))
    }

    /// The keys under which a session may remember a guard's `after`.
    pub(crate) fn guard_keys(&self) -> impl Iterator<Item = &String> {
        self.remembering.iter().filter(|hook| !matches!(hook.effect, Effect::Approve)).flat_map(|hook| hook.armed_by())
    }

    /// The keys of the `after` and the `until` milestones that a call reaches. One that failed can only tighten.
    pub(crate) fn milestones(&self, event: &Event) -> [Vec<String>; 2] {
        let event = event.for_matching();
        let subject = Subject::new(&event, &self.loaded.around);
        let reached = |hook: &Hook, milestone: &Option<Box<Milestone>>, arms: bool| {
            let Milestone { key, matcher, .. } = milestone.as_deref()?;
            // In doubt, a guard is armed and an approval is not.
            let is_wary = arms != matches!(hook.effect, Effect::Approve);
            if !is_wary && (event.kind == EventKind::PostToolUseFailure || event.has_failed_command()) {
                return None;
            }
            let fit = matcher.test(&subject, if is_wary { Stance::Wary } else { Stance::Done });
            fit.map_or(is_wary, |found| found.is_some()).then(|| key.clone())
        };
        let hooks = self.remembering.iter();
        [
            hooks
                .clone()
                .filter(|hook| reached(hook, &hook.after, true).is_some())
                .flat_map(|it| it.armed_by().cloned())
                .collect(),
            hooks.filter_map(|hook| reached(hook, &hook.until, false)).collect(),
        ]
    }

    /// What [`Self::select`] must agree with.
    #[cfg(test)]
    pub(crate) fn select_without_index(&self, event: &Event) -> Selection {
        let all = (0..).zip(&self.hooks).filter(|(_, hook)| hook.enabled && hook.events.contains(&event.kind));
        let all: Vec<_> = all.map(|(at, _)| at).collect();
        self.matching(&Subject::new(&event.for_matching(), &self.loaded.around), &all)
    }
}

//! From files and code to the hooks that are in force. A policy never changes, so a run can keep it without a lock.

mod config;
pub(crate) mod diagnostic;
pub(crate) mod dialect;
pub(crate) mod document;
pub(crate) mod hook;
pub(crate) mod load;
pub mod rulebook;

use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use crate::event::{Event, EventKind};
use crate::ledger::session::Progress;
use crate::ledger::ticket::Audience;
use crate::matching::index::{Found, Index};
use crate::matching::matcher::{Matcher, Occasion, PathRule, Stance, Subject};
use crate::matching::provenance::Source;
use crate::matching::secret::Redaction;
use crate::matching::selection::{Needs, Selected, Selection};
use crate::policy::hook::{Effect, FunctionId, Hook, Milestone, Scope};
use crate::policy::load::{Loaded, Watch};
use crate::text::json;

/// The host's functions that are not hooks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Services {
    pub(crate) evaluator: Option<FunctionId>,
    pub(crate) mcp_caller: Option<FunctionId>,
    pub(crate) approver: Option<FunctionId>,
    pub(crate) observers: Vec<FunctionId>,
    pub(crate) tracer: Option<FunctionId>,
    pub(crate) traces_arguments: bool,
}

pub(crate) struct Policy {
    pub(crate) loaded: Arc<Loaded>,
    pub(crate) watch: Arc<Watch>,
    /// The files' hooks, from the widest scope on, and then the session's.
    pub(crate) hooks: Vec<Arc<Hook>>,
    pub(crate) services: Services,
    /// The project root, with its links followed.
    pub(crate) project: Arc<str>,
    /// All that its hooks mask, and credentials. Tickets and the audit trail leave that out too.
    pub(crate) redaction: Redaction,
    /// What its `not_from` tests name, each once.
    pub(crate) sources: Vec<Source>,
    /// What each hook needs of a run.
    needs: Vec<Needs>,
    digest: OnceLock<Arc<str>>,
    indexes: Vec<OnceLock<Index>>,
    /// The hooks that have `after` or `until`.
    remembering: Vec<Arc<Hook>>,
    protecting: Vec<Arc<Hook>>,
}

impl Policy {
    pub(crate) fn new(
        loaded: Arc<Loaded>,
        watch: Arc<Watch>,
        session: impl Iterator<Item = Arc<Hook>>,
        services: Services,
    ) -> Self {
        let mut hooks: Vec<_> = loaded.hooks.iter().cloned().chain(session).collect();
        let live = || hooks.iter().filter(|hook| hook.enabled);
        let mut sources: Vec<_> = live().flat_map(|hook| hook.matchers()).flat_map(Matcher::sources).cloned().collect();
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        sources.dedup_by(|a, b| a.name == b.name);
        let (mut redaction, mut masks) = (Redaction::SECRETS.clone(), false);
        for hook in live().filter(|hook| !hook.observes) {
            if let Effect::Redact(own) = &hook.effect {
                redaction.add(own);
                masks = true;
            }
        }
        hooks.extend(masks.then(|| crate::policy::load::written_masks(&loaded.around, &redaction)));
        let protects = |hook: &&Arc<Hook>| {
            let is_lasting = hook.after.is_none() && hook.until.is_none() && hook.limit.is_none();
            let denies = matches!(hook.effect, Effect::Deny(_)) && hook.events.contains(&EventKind::PreToolUse);
            masks && hook.enabled && !hook.observes && is_lasting && denies && hook.matcher.only_read_paths().is_some()
        };
        Self {
            protecting: hooks.iter().filter(protects).cloned().collect(),
            redaction,
            sources,
            needs: hooks.iter().map(|hook| Needs::of(hook)).collect(),
            digest: OnceLock::new(),
            remembering: hooks.iter().filter(|hook| hook.after.is_some() || hook.until.is_some()).cloned().collect(),
            indexes: EventKind::ALL.iter().map(|_| OnceLock::new()).collect(),
            project: loaded.around.root.real.as_str().into(),
            loaded,
            watch,
            hooks,
            services,
        }
    }

    /// Names the hooks as they now are, for the audit trail. It is the same wherever they are loaded.
    pub(crate) fn digest(&self) -> Arc<str> {
        Arc::clone(self.digest.get_or_init(|| {
            let written = self.hooks.iter().filter(|hook| hook.enabled && hook.scope != Scope::Builtin);
            let hash = written.fold(Sha256::new(), |hash, hook| {
                hash.chain_update(hook.config.text()).chain_update([hook.scope as u8, hook.observes.into()])
            });
            json::hex(&hash.finalize()[..8]).into()
        }))
    }

    /// The lasting names of the hooks that have these ids.
    pub(crate) fn rules_of(&self, ids: &[String]) -> Vec<String> {
        self.hooks.iter().filter(|hook| ids.iter().any(|id| **id == *hook.id)).map(|hook| hook.lasting_name()).collect()
    }

    /// Which of its hooks listen for this event.
    pub(crate) fn audience(&self, kind: EventKind) -> Audience {
        self.hooks
            .iter()
            .filter(|hook| hook.enabled && hook.events.contains(&kind))
            .map(|it| Audience::of(it))
            .collect()
    }

    pub(crate) fn with_subject<T>(
        &self,
        event: &Event,
        occasion: Occasion<'_>,
        work: impl FnOnce(&Subject<'_>) -> T,
    ) -> T {
        work(&Subject::new(&event.for_matching(), &self.loaded.around, occasion))
    }

    pub(crate) fn select(&self, subject: &Subject<'_>) -> Selection {
        let kind = subject.event.kind;
        let index = self.indexes[kind as usize].get_or_init(|| Index::new(&self.hooks, kind));
        let mut found = Found::default();
        index.propose(&self.hooks, subject, &mut found);
        self.matching(subject, found.sorted())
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
            selection.needs |= self.needs[at];
        }
        selection
    }

    /// The keys under which a session may remember a guard's `after`.
    pub(crate) fn guard_keys(&self) -> impl Iterator<Item = &String> {
        self.remembering
            .iter()
            .filter(|hook| !matches!(hook.effect, Effect::Approve) && !hook.observes)
            .flat_map(|hook| hook.armed_by())
    }

    /// The `path` of each rule that denies reading some files, whatever else holds.
    pub(crate) fn protected_paths(&self) -> Vec<&PathRule> {
        self.protecting.iter().filter_map(|hook| hook.matcher.only_read_paths()).collect()
    }

    pub(crate) fn has_milestones(&self) -> bool {
        !self.remembering.is_empty()
    }

    pub(crate) fn milestones_read_recollection(&self) -> bool {
        self.remembering.iter().flat_map(|hook| hook.matchers().skip(1)).any(Matcher::reads_recollection)
    }

    /// The `after` and the `until` milestones that a call reaches. One that failed can only tighten.
    pub(crate) fn milestones(&self, subject: &Subject<'_>) -> Progress {
        let event = subject.event;
        let reached = |hook: &Hook, milestone: &Option<Box<Milestone>>, arms: bool| {
            let Milestone { key, matcher, .. } = milestone.as_deref()?;
            // In doubt, a guard is armed and an approval is not.
            let is_wary = arms != matches!(hook.effect, Effect::Approve);
            if !is_wary && (event.kind == EventKind::PostToolUseFailure || event.has_failed_command()) {
                return None;
            }
            let fit = matcher.test(subject, if is_wary { Stance::Wary } else { Stance::Done });
            fit.map_or(is_wary, |found| found.is_some()).then(|| key.clone())
        };
        let mut progress = Progress::default();
        for hook in &self.remembering {
            let (arms, until) = (reached(hook, &hook.after, true).is_some(), reached(hook, &hook.until, false));
            progress.armed.extend(hook.armed_by().filter(|_| arms).cloned());
            // If one call does both, nothing says which came last.
            let lifts = until.is_some() && (!arms || matches!(hook.effect, Effect::Approve));
            progress.lifted.extend(hook.after.iter().filter(|_| lifts).filter_map(|after| after.pair_key.clone()));
            progress.disarmed.extend(until);
        }
        progress
    }

    /// What [`Self::select`] must agree with.
    #[cfg(test)]
    pub(crate) fn select_without_index(&self, event: &Event) -> Selection {
        let all = (0..).zip(&self.hooks).filter(|(_, hook)| hook.enabled && hook.events.contains(&event.kind));
        let all: Vec<_> = all.map(|(at, _)| at).collect();
        self.with_subject(event, Occasion::default(), |subject| self.matching(subject, &all))
    }
}

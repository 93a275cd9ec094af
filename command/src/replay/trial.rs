//! Deciding past events under one policy, or under two to compare them.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use hookline::{Action, Engine, Event, EventKind};

use super::report::{Place, Replayed, Report};

/// A policy, with the calls that it has denied.
struct Contender {
    engine: Engine,
    denied: HashSet<u64>,
}

impl Contender {
    /// `None` for the result of a call that this policy would not have let run.
    fn decide(&mut self, event: Event, call: Option<u64>) -> Option<Replayed> {
        let is_call = event.kind == EventKind::PreToolUse;
        if !is_call && call.is_some_and(|call| self.denied.contains(&call)) {
            return None;
        }
        let verdict = self.engine.replay(event);
        self.denied.extend(call.filter(|_| is_call && verdict.action == Action::Deny));
        Some(Replayed::of(verdict))
    }
}

pub(super) struct Trial {
    present: Contender,
    other: Option<Contender>,
    /// The events that each session has had. A transcript can have a call in several rows.
    played: HashSet<(u64, EventKind, Option<i64>)>,
    /// The events of any session. One that is resumed under a new id repeats them: they arm its guards, but count once.
    counted: HashSet<(u64, EventKind)>,
}

impl Trial {
    pub(super) fn new(present: Engine, other: Option<Engine>) -> Self {
        let policy = |engine| Contender { engine, denied: HashSet::default() };
        Self {
            present: policy(present),
            other: other.map(policy),
            played: HashSet::default(),
            counted: HashSet::default(),
        }
    }

    pub(super) fn engines(&self) -> impl Iterator<Item = &Engine> {
        [&self.present].into_iter().chain(&self.other).map(|contender| &contender.engine)
    }

    pub(super) fn play(&mut self, event: Event, place: Place<'_>, report: &mut Report) {
        let hasher = FixedState::default();
        // Some providers number their calls from one in each session, so an id alone does not tell them apart.
        let id = event.text("tool_use_id").filter(|id| !id.is_empty());
        let identity = id.map(|id| hasher.hash_one((id, &event.tool_name, &event.args)));
        let call = identity.map(|identity| hasher.hash_one((identity, &event.session_id)));
        let exit_code = event.fields.get("exit_code").and_then(|code| code.as_i64());
        if call.is_some_and(|call| !self.played.insert((call, event.kind, exit_code))) {
            return;
        }
        let is_new = identity.is_none_or(|identity| self.counted.insert((identity, event.kind)));
        let before = self.other.as_mut().map(|other| other.decide(event.clone(), call));
        match (self.present.decide(event, call).filter(|_| is_new), before) {
            (Some(outcome), None) => report.add(&outcome, None, &place),
            (Some(outcome), Some(Some(before))) => report.add(&outcome, Some(&before), &place),
            _ => {}
        }
    }
}

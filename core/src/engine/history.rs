//! What a host tells a session without an event: calls whose results it will not report, and that a run begins.

use super::Engine;
use crate::event::{Event, EventKind};
use crate::ledger::session::{self, Progress, Session};
use crate::ledger::{
    hold,
    ticket::{self, TicketState},
};
use crate::matching::matcher::Occasion;
use crate::run::charge;
use crate::system::store::{Mode, now};

impl Engine {
    /// Arms the guards that these earlier calls of one session arm, unless the store knows that session.
    pub(crate) fn arm_from_history(&self, calls: &[Event]) {
        self.arm_if(calls, |session| session.armed.is_empty() && session.disarmed.is_empty());
    }

    /// Counts these earlier calls of one session toward the limits that last as long as it does, if a store in memory
    /// has no count of them. Memory and sources are not rebuilt, since a client could forge its history to loosen a rule.
    pub(crate) fn count_history(&self, calls: &[Event]) {
        let (policy, mut charges) = (self.policy(), Vec::new());
        for call in calls.iter().filter(|_| !self.shared.store.can_fail()) {
            let call = Event { kind: EventKind::PreToolUse, ..call.clone() };
            policy.with_subject(&call, Occasion::default(), |subject| {
                let hooks = policy.select(subject).hooks.into_iter().map(|selected| &policy.hooks[selected.at]);
                let limits =
                    hooks.filter_map(|hook| Some((hook, hook.limit.as_ref().filter(|it| it.window.is_none())?)));
                let name = session::name(&call, &policy.project);
                let mut own: Vec<_> =
                    limits.filter_map(|(hook, limit)| charge(hook, limit, subject, name).ok()).collect();
                own.sort_by(|a, b| a.key.cmp(&b.key));
                own.dedup_by(|a, b| a.key == b.key);
                charges.extend(own);
            });
        }
        if !charges.is_empty() {
            // A store in memory cannot fail.
            let _ = self.shared.store.transact(Mode::Write(""), |txn| {
                charges.retain(|charge| matches!(txn.get(&charge.key), Ok(None)));
                charges.iter().try_for_each(|charge| charge.add(txn, now()))
            });
        }
    }

    /// Arms the guards that this call arms, for a host that may never report its result.
    #[doc(hidden)]
    pub fn arm(&self, call: &Event) {
        self.arm_if(std::slice::from_ref(call), |_| true);
    }

    /// Nothing shows whether these calls succeeded, so they only ever tighten.
    fn arm_if(&self, calls: &[Event], applies: impl Fn(&Session) -> bool) {
        let (policy, mut progress) = (self.policy(), Progress::default());
        for call in calls.iter().filter(|_| policy.has_milestones()) {
            let failed = Event { kind: EventKind::PostToolUseFailure, ..call.clone() };
            progress.armed.extend(policy.with_subject(&failed, Occasion::default(), |it| policy.milestones(it)).armed);
        }
        let Some(call) = calls.first().filter(|_| !progress.is_empty()) else { return };
        let name = session::name(call, &policy.project);
        let stored = self.shared.store.transact(Mode::Write(&call.session_id), |txn| {
            let as_read = Session::load(txn, name)?;
            let mut session = as_read.clone();
            if applies(&session) {
                session.advance(&progress);
            }
            session.save(txn, name, &as_read)
        });
        if stored.is_err() {
            self.shared.outage.keep(name, progress, policy.guard_keys());
        }
    }

    /// For a host without prompts, before each call: context may be added afresh, and a call whose ticket has expired
    /// may be asked about again. If the store fails, the call's own run says so.
    #[doc(hidden)]
    pub fn begin_call(&self, call: &Event) {
        let (policy, store) = (self.policy(), &self.shared.store);
        let (name, holds) = (session::name(call, &policy.project), hold::prefix(call, &policy.project, false));
        let is_due =
            store.transact(Mode::Read, |txn| Ok(txn.has_any(&holds)? || !Session::load(txn, name)?.budgets.is_empty()));
        if is_due.unwrap_or(false) {
            let _ = store.transact(Mode::Write(&call.session_id), |txn| {
                ticket::forgive(txn, &holds, &[TicketState::Pending, TicketState::Approved, TicketState::Rejected])?;
                let as_read = Session::load(txn, name)?;
                let mut session = as_read.clone();
                session.budgets.clear();
                session.save(txn, name, &as_read)
            });
        }
    }
}

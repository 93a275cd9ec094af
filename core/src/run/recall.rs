//! What must be read from the store before hooks can run: the session's history, and which hooks are trusted.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::{Reach, Run};
use crate::event::Traits;
use crate::ledger::seen;
use crate::ledger::session::Session;
use crate::ledger::trust::{self, Snapshot, Trust};
use crate::matching::matcher::{Occasion, Recollection, Subject};
use crate::matching::selection::Needs;
use crate::policy::hook::{Dialect, Effect, Gate, Hook};
use crate::run::answer::{FailureKind, Fault};
use crate::system::store::{Mode, Stored, Time, now};

#[derive(Default)]
pub(super) struct Recalled {
    session: Option<Session>,
    recollection: Option<Recollection>,
    /// It has been asked for, whether or not the store could give it.
    wants_recollection: bool,
    /// By the hook's address.
    trust: HashMap<usize, Trust>,
    wants_session: bool,
    /// Some hook turns on what the session has done, and not only on its budgets.
    wants_history: bool,
    wants_trust: Vec<Arc<Hook>>,
    /// Hooks that are trusted on first sight, and have not been seen before.
    unseen: Vec<Arc<Hook>>,
    /// The hooks that have been reported as unable to run.
    reported: foldhash::HashSet<usize>,
}

fn address(hook: &Hook) -> usize {
    std::ptr::from_ref(hook).addr()
}

impl Run {
    fn recalled(&self) -> Option<&Recalled> {
        Some(&self.extra.as_ref()?.recalled)
    }

    /// The time of a past event.
    fn past_time(&self) -> Option<Time> {
        let text = (self.reach == Reach::Replay).then(|| self.event.text("timestamp"))??;
        Some(chrono::DateTime::parse_from_rfc3339(text).ok()?.timestamp_millis())
    }

    pub(super) fn now(&self) -> Time {
        self.past_time().unwrap_or_else(now)
    }

    pub(super) fn with_subject<T>(&self, work: impl FnOnce(&Subject<'_>) -> T) -> T {
        let recollection = self.recalled().and_then(|recalled| recalled.recollection.as_ref());
        self.policy.with_subject(&self.event, Occasion { time: self.past_time(), recollection }, work)
    }

    /// Notes what the selected hooks need that has not been read yet.
    pub(super) fn plan_recall(&mut self) {
        if self.needs(Needs::RECOLLECTION) || self.has_run() && self.policy.milestones_read_recollection() {
            let Recalled { wants_session, wants_history, wants_recollection, .. } = &mut self.extra().recalled;
            *wants_session |= !std::mem::replace(wants_recollection, true);
            *wants_history = true;
        }
        let has_milestones = self.needs(Needs::HISTORY);
        if has_milestones || self.event.kind.has(Traits::SEND_BACK) && !self.selection.hooks.is_empty() {
            let Recalled { session, wants_session, wants_history, .. } = &mut self.extra().recalled;
            *wants_history |= has_milestones;
            *wants_session |= session.is_none();
        }
        if self.needs(Needs::TRUST) && self.reach != Reach::Replay {
            let Recalled { trust, wants_trust, .. } = &mut self.extra.get_or_insert_default().recalled;
            let hooks = self.selection.hooks.iter().map(|selected| &self.policy.hooks[selected.at]);
            let gated = hooks.flat_map(|hook| std::iter::once(hook).chain(&hook.yields_to));
            wants_trust
                .extend(gated.filter(|it| it.gate() != Gate::Open && !trust.contains_key(&address(it))).cloned());
        }
    }

    pub(super) fn recall_mode(&self) -> Option<Mode<'static>> {
        match self.recalled()? {
            Recalled { wants_session: true, wants_history: true, .. } if self.reach.runs_code() => Some(Mode::Recall),
            Recalled { wants_session, wants_trust, .. } if *wants_session || !wants_trust.is_empty() => {
                Some(Mode::Read)
            }
            Recalled { unseen, .. } => (!unseen.is_empty()).then_some(Mode::Write("trust")),
        }
    }

    pub(super) fn recall(&mut self) {
        let recalled = match self.recall_mode() {
            Some(mode @ Mode::Write(_)) => self.remember_unseen(mode),
            mode => self.read_state(mode.unwrap_or(Mode::Read)),
        };
        if let Err(error) = recalled {
            self.shared.store_failed(&error, 0);
            let needs_state = |hook: &Hook| !hook.observes && Needs::of(hook).intersects(Needs::STORE);
            self.report_store(&error, self.selection.hooks.iter().any(|it| needs_state(&self.policy.hooks[it.at])));
        }
    }

    fn read_state(&mut self, mode: Mode<'_>) -> Stored<()> {
        let recalled = &mut self.extra().recalled;
        let (wants_session, hooks) =
            (std::mem::take(&mut recalled.wants_session), std::mem::take(&mut recalled.wants_trust));
        // Until the store says otherwise, nothing has happened and nothing is trusted.
        recalled.trust.extend(hooks.iter().map(|hook| (address(hook), Trust::New)));
        if wants_session {
            recalled.session = Some(Session::default());
        }
        let wants_recollection = wants_session && recalled.wants_recollection;
        let (outage, name) = (&self.shared.outage, self.session_name());
        // Taken first: whatever is saved after this is in the store by then.
        let unsaved = outage.unsaved(name).progress;
        let (session, seen, approvals) = self.shared.store.transact_in_run(mode, |txn| {
            let session = wants_session.then(|| Session::load(txn, name)).transpose()?;
            let sources = self.policy.sources.iter().filter(|_| wants_recollection);
            let seen = sources.map(|it| Ok((Arc::clone(&it.name), seen::load(txn, name, &it.name)?)));
            let seen = seen.collect::<Stored<_>>()?;
            let approvals = hooks.iter().map(|hook| trust::approved(txn, hook, &self.policy.project));
            Ok((session, seen, approvals.collect::<Stored<Vec<_>>>()?))
        })?;
        for (hook, approved) in hooks.into_iter().zip(approvals) {
            let is_unseen = approved.is_none() && hook.gate() == Gate::FirstSight;
            let trust = if is_unseen && !self.reach.runs_code() {
                Trust::Trusted
            } else {
                trust::standing(approved.as_ref(), &Snapshot::of(&hook, false))
            };
            let recalled = &mut self.extra().recalled;
            recalled.trust.insert(address(&hook), trust);
            recalled.unseen.extend((is_unseen && trust == Trust::New).then_some(hook));
        }
        if let Some(mut session) = session {
            let (outage, name) = (&self.shared.outage, self.session_name());
            let is_idle = |key: &&String| !session.armed.contains(*key) || session.lifted.contains(*key);
            outage.take_up_notes(name, self.policy.guard_keys().filter(is_idle));
            session.advance(&unsaved);
            session.advance(&outage.unsaved(name).progress);
            if wants_recollection {
                let memory = std::mem::take(&mut session.memory);
                (self.extra().recalled.recollection, self.is_stale) = (Some(Recollection { memory, seen }), true);
            }
            self.take_session(session);
        }
        Ok(())
    }

    fn remember_unseen(&mut self, mode: Mode<'_>) -> Stored<()> {
        let hooks = std::mem::take(&mut self.extra().recalled.unseen);
        let snapshots: Vec<_> = hooks.iter().map(|hook| Snapshot::of(hook, true)).collect();
        let standings: Vec<_> = self.shared.store.transact_in_run(mode, |txn| {
            let see = |(hook, current): (&Arc<Hook>, _)| trust::first_sight(txn, hook, &self.policy.project, current);
            hooks.iter().zip(&snapshots).map(see).collect()
        })?;
        self.extra().recalled.trust.extend(hooks.iter().map(|hook| address(hook)).zip(standings));
        Ok(())
    }

    fn take_session(&mut self, session: Session) {
        if self.event.kind.has(Traits::SEND_BACK) {
            let was_sent_back = session.budgets.get(self.event.agent()).is_some_and(|budget| budget.send_backs > 0);
            let active = was_sent_back || self.is_stop_hook_active();
            Arc::make_mut(&mut self.event).fields.insert("stop_hook_active".into(), active.into());
        }
        self.extra().recalled.session = Some(session);
    }

    fn is_stop_hook_active(&self) -> bool {
        self.event.fields.get("stop_hook_active").is_some_and(|active| *active == true)
    }

    pub(super) fn may_send_back(&self, hook: &Hook) -> bool {
        let session = self.recalled().and_then(|recalled| recalled.session.as_ref());
        session.is_none_or(|session| session.may_send_back(self.event.agent(), hook, self.limits().send_backs))
    }

    /// With no store to count in, a send-back stands only if it cannot be part of an endless series.
    pub(super) fn may_send_back_uncounted(&self) -> bool {
        !self.is_stop_hook_active() && self.shared.outage.counts_send_back(self.limits().send_backs)
    }

    fn trust(&self, hook: &Hook) -> Trust {
        let checked = || self.recalled()?.trust.get(&address(hook)).copied();
        if hook.gate() == Gate::Open || self.reach == Reach::Replay {
            Trust::Trusted
        } else {
            checked().unwrap_or(Trust::New)
        }
    }

    /// Whether the selected hook at `position` is to run. If it applies but cannot run, that is reported, once.
    #[inline]
    pub(super) fn is_ready(&mut self, position: usize) -> bool {
        let is_unhindered =
            !self.needs(Needs::HISTORY | Needs::TRUST) && self.reach.runs_code() && self.event.unreadable.is_none();
        is_unhindered && self.selection.hooks[position].fit.is_ok() || self.passes_hindrances(position)
    }

    /// Not knowing is not "no": a guard that might match applies, and code that might gets to judge for itself.
    pub(super) fn applies_in_doubt(&mut self, hook: &Arc<Hook>, doubt: Fault) -> bool {
        let is_waived = hook.origin.dialect == Dialect::Native && !hook.fails_closed;
        let applies = match hook.effect {
            Effect::Deny(_) | Effect::Ask(_) | Effect::Redact(_) => !is_waived,
            // Past a bound, code that fails closed does so.
            _ => hook.effect.is_code() && !(hook.fails_closed && doubt.kind == FailureKind::TooLarge),
        };
        // One cause can leave every rule in doubt, and a few reports say it all.
        let is_known = self.failures.iter().any(|it| it.message == doubt.message && (applies || self.is_denied()));
        if !is_known && self.extra().recalled.reported.insert(address(hook)) {
            if applies {
                self.fail(&hook.id, doubt, false)
            } else {
                self.take_outcome(hook, doubt.into(), Duration::ZERO)
            }
        }
        applies
    }

    fn passes_hindrances(&mut self, position: usize) -> bool {
        let selected = &self.selection.hooks[position];
        let hook = &self.policy.hooks[selected.at];
        let is_code = hook.effect.is_code();
        if is_code && !self.reach.runs_code()
            || self
                .recalled()
                .and_then(|recalled| recalled.session.as_ref())
                .is_some_and(|session| !session.admits(hook))
            || hook.yields_to.as_ref().is_some_and(|successor| self.trust(successor) == Trust::Trusted)
        {
            return false;
        }
        let unreadable = self.event.unreadable.as_ref().filter(|_| is_code || matches!(hook.effect, Effect::Redact(_)));
        let fault = match (self.trust(hook), &selected.fit, unreadable) {
            (Trust::Trusted, Ok(_), None) => return true,
            (Trust::Trusted, _, Some(why)) => FailureKind::TooLarge.because(why),
            (Trust::Trusted, Err(fault), None) => {
                let (hook, fault) = (Arc::clone(hook), (**fault).clone());
                return self.applies_in_doubt(&hook, fault);
            }
            (Trust::New, ..) => {
                FailureKind::Untrusted.because("it has not been approved; a person can run `hookline trust`")
            }
            (Trust::Changed, ..) => FailureKind::Untrusted
                .because("it has changed since it was approved; a person can run `hookline trust`"),
        };
        let hook = Arc::clone(hook);
        // An event that cannot be read fails every hook alike, and one report says it all.
        let repeats =
            self.event.unreadable.is_some() && !self.failures.is_empty() && (self.is_denied() || !hook.fails_closed);
        if !repeats && self.extra().recalled.reported.insert(address(&hook)) {
            self.take_outcome(&hook, fault.into(), Duration::ZERO);
        }
        false
    }
}

//! The end of a run: tickets, history, budgets and the audit trail change in one transaction.

use std::sync::Arc;

use super::opinions::remark;
use super::{Reach, Run, Stage};
use crate::error::Error;
use crate::event::{Event, EventKind, Traits};
use crate::ledger::count::Charge;
use crate::ledger::hold::{self, Governing, Hold};
use crate::ledger::outage::Unsaved;
use crate::ledger::seen;
use crate::ledger::session::Progress;
use crate::ledger::ticket::{Audience, Held, Request, Resolution, TicketState};
use crate::run::answer::{Action, Answer, FailureKind};
use crate::run::verdict::{Observed, Opinion, Verdict};
use crate::system::store::{Entry, HookRun, Mode, Stored, Txn};

const STORE: &str = "hookline:store";

/// What a run has to write, and how far it has come with that.
#[derive(Default)]
pub(super) struct Settled {
    pub(super) progress: Progress,
    /// By source, the texts that vouch for values from now on.
    pub(super) seen: Vec<(Arc<str>, Vec<String>)>,
    /// By the position of each hook with a `limit`.
    pub(super) charges: Vec<(usize, Charge)>,
    /// The store has a ticket for this call.
    pub(super) has_ticket: bool,
    /// The session has history that this event may change.
    has_history: bool,
    pub(super) settlement: Settlement,
    /// A person has edited the arguments. Their ticket is spent, and is not looked at again.
    pub(super) is_edited: bool,
    is_second_attempt: bool,
    /// The verdict already says that the store has failed.
    has_failed: bool,
    pub(super) resolution: Option<(bool, Resolution)>,
    /// The events about tickets that are still to be raised, the next one last.
    pub(super) announcements: Vec<(Event, Audience)>,
}

/// What the store adds to the hooks' answers.
#[derive(Clone, Default)]
pub(super) struct Settlement {
    pub(super) governing: Option<Box<Governing>>,
    /// The positions of the hooks whose `limit` this call would pass.
    exceeded: Vec<usize>,
    /// Characters of context that this verdict may carry.
    pub(super) room: Option<usize>,
    /// The ticket waits, and no approver has been asked about it before.
    is_for_approver: bool,
    /// A ticket that has been answered, and the hooks that are yet to be told so.
    answered: Option<(Box<Held>, Audience)>,
}

impl Settlement {
    const NOTHING: &Self =
        &Self { governing: None, exceeded: Vec::new(), room: None, is_for_approver: false, answered: None };

    pub(super) fn held(&self) -> Option<&Held> {
        Some(&self.governing.as_ref()?.held)
    }

    fn spent(&self) -> Option<&Held> {
        self.held().filter(|held| held.shown.state == TicketState::Approved)
    }

    fn was_recorded(&self) -> bool {
        self.governing.as_ref().is_some_and(|governing| governing.was_recorded)
    }

    /// Edited arguments have no verdict until the hooks have seen them.
    pub(super) fn awaits_review(&self) -> bool {
        self.spent().is_some_and(|held| held.edited_args.is_some())
    }
}

impl Run {
    pub(super) fn settled(&self) -> Option<&Settled> {
        Some(&self.extra.as_ref()?.settled)
    }

    fn settlement(&self) -> &Settlement {
        self.settled().map_or(Settlement::NOTHING, |settled| &settled.settlement)
    }

    fn charges(&self) -> &[(usize, Charge)] {
        self.settled().map_or(&[], |settled| &settled.charges)
    }

    pub(super) fn verdict(&self) -> Box<Verdict> {
        self.verdict_with(self.settlement())
    }

    pub(super) fn verdict_with(&self, settlement: &Settlement) -> Box<Verdict> {
        let (mut opinions, mut observed) = (std::borrow::Cow::from(&self.opinions), Vec::new());
        for hook in settlement.exceeded.iter().map(|at| &self.policy.hooks[*at]) {
            let answer = hook.refusal().unwrap_or_default();
            match hook.observes {
                true => observed.push(Observed::of(&hook.id, &answer)),
                false => opinions.to_mut().push(Opinion { hook: Arc::clone(&hook.id), answer, evidence: None }),
            }
        }
        settlement.held().into_iter().for_each(|held| held.weigh_in(opinions.to_mut(), self.original.is_some()));
        let mut verdict = Verdict::fold(Arc::clone(&self.event), &opinions);
        verdict.rewritten = self.original.is_some();
        verdict.failures.extend_from_slice(&self.failures);
        verdict.observed = self.extra.iter().flat_map(|extra| extra.observed.clone()).chain(observed).collect();
        verdict.ticket = settlement.held().filter(|_| verdict.action.holds()).map(|held| held.shown.ticket.clone());
        if !verdict.context.is_empty() {
            self.cap_context(&mut verdict, settlement.room.unwrap_or(self.limits().context_chars));
        }
        verdict
    }

    pub(super) fn is_asked(&self) -> bool {
        self.opinions.iter().any(|opinion| opinion.answer.action.holds())
    }

    /// Whether a ticket could decide this event.
    fn can_be_held(&self) -> bool {
        self.event.kind.has(Traits::HOLD) && !self.is_denied() && self.reach != Reach::Replay
    }

    pub(super) fn has_run(&self) -> bool {
        matches!(self.event.kind, EventKind::PostToolUse | EventKind::PostToolUseFailure)
    }

    fn hold(&self) -> Hold<'_> {
        Hold::new(&self.event, self.original.as_deref(), &self.policy.project)
    }

    /// Whether this event has something to write, other than to the audit trail.
    fn changes_state(&self) -> bool {
        let sends_back = |answer: &Answer| answer.action == Action::Deny && self.event.kind.sends_back();
        let changes = |answer: &Answer| answer.action.holds() || sends_back(answer) || !answer.context.is_empty();
        let is_changing = self.opinions.iter().any(|opinion| changes(&opinion.answer));
        self.settled().map_or(is_changing, |settled| {
            let adds = !settled.progress.is_empty() || !settled.seen.is_empty();
            !settled.charges.is_empty()
                || !settled.is_edited && (is_changing || adds || settled.has_ticket || settled.has_history)
        })
    }

    fn records(&self) -> usize {
        self.trail.len() + usize::from(!self.opinions.is_empty())
    }

    pub(super) fn plan_settlement(&mut self) {
        let store = &self.shared.store;
        let may_find = self.ends_run() || self.can_be_held() || self.has_run();
        self.stage = match store.absence() {
            _ if self.reach == Reach::Recheck || self.reach == Reach::Rehearsal && self.charges().is_empty() => {
                Stage::Observe(0)
            }
            _ if self.settled().is_some_and(|settled| settled.is_edited) => Stage::Commit,
            Some(_) if self.changes_state() => Stage::Commit,
            Some(error) => {
                self.go_without_store(&error, false);
                self.shared.store_failed(&error, self.records());
                Stage::Announce
            }
            // Even before a write: if that fails, it must be known whether the call is held.
            None if may_find && !store.is_blank() && !self.is_asked() => Stage::Peek,
            None => self.after_peek(),
        };
    }

    fn after_peek(&self) -> Stage {
        let has_nothing = self.trail.is_empty() && self.failures.is_empty() && !self.changes_state();
        if has_nothing { Stage::Observe(0) } else { Stage::Commit }
    }

    fn has_ticket(&self, txn: &mut dyn Txn) -> Stored<bool> {
        // Most sessions have none, and then the arguments need no hashing.
        Ok((self.can_be_held() || self.has_run())
            && txn.has_any(&hold::prefix(&self.event, &self.policy.project, false))?
            && self.hold().has_ticket(txn)?)
    }

    /// A read is far cheaper than a write, and most events find nothing.
    pub(super) fn peek(&mut self) {
        match self.shared.store.transact_in_run(Mode::Read, |txn| Ok((self.has_ticket(txn)?, self.has_history(txn)?))) {
            Ok((has_ticket, has_history)) => {
                self.shared.store_worked(false);
                let has_history = has_history || !self.shared.outage.unsaved(self.session_name()).is_empty();
                if has_ticket || has_history {
                    let settled = &mut self.extra().settled;
                    (settled.has_ticket, settled.has_history) = (has_ticket, has_history);
                }
            }
            Err(error) => {
                self.go_without_store(&error, false);
                self.shared.store_failed(&error, 0);
            }
        }
        self.stage = self.after_peek();
    }

    pub(super) fn commit(&mut self) {
        self.stage = Stage::Announce;
        match self.reach {
            Reach::Rehearsal => self.rehearse_limits(),
            _ if self.changes_state() => self.change_state(),
            Reach::Replay => {}
            _ => self.record(),
        }
    }

    fn rehearse_limits(&mut self) {
        match self.shared.store.transact_in_run(Mode::Read, |txn| self.exceeded(txn)) {
            Ok(exceeded) => self.extra().settled.settlement.exceeded = exceeded,
            Err(error) => self.report_store(&error, true),
        }
    }

    fn record(&mut self) {
        let (records, runs) = (self.records(), self.take_trail());
        let (store, keep) = (&self.shared.store, self.limits().audit_records);
        let mut entry = Some(self.entry_of(runs, self.settlement())).filter(|entry| entry.len() > 0);
        if entry.is_none() {
            return;
        }
        let appended = store.transact_in_run(Mode::Append, |txn| {
            // Only a transaction that can fail is ever run again.
            let entry = if store.can_fail() { entry.clone() } else { entry.take() };
            entry.map_or(Ok(()), |entry| txn.append(entry, keep))
        });
        match appended {
            Ok(()) => self.shared.store_worked(true),
            Err(error) => self.shared.store_failed(&error, records),
        }
    }

    fn exceeded(&self, txn: &mut dyn Txn) -> Stored<Vec<usize>> {
        let mut exceeded = Vec::new();
        for (at, charge) in self.charges() {
            let max = self.policy.hooks[*at].limit.as_ref().map_or(f64::MAX, |limit| limit.max);
            exceeded.extend(charge.exceeds(txn, max, self.now())?.then_some(*at));
        }
        exceeded.sort_unstable();
        Ok(exceeded)
    }

    /// A call is counted once, when it is let through. A limit that only observes counts as it would if it were real.
    fn count(&self, txn: &mut dyn Txn, settlement: &Settlement) -> Stored<()> {
        if self.charges().is_empty() || !self.verdict_with(settlement).allowed() {
            return Ok(());
        }
        let would_stop = |at: &usize| self.policy.hooks[*at].observes && settlement.exceeded.contains(at);
        let mut charges: Vec<_> = self.charges().iter().filter(|(at, _)| !would_stop(at)).map(|(_, it)| it).collect();
        // Rules that differ only in `max` share a count.
        charges.dedup_by_key(|charge| &charge.key);
        charges.into_iter().try_for_each(|charge| charge.add(txn, self.now()))
    }

    fn settle_ticket(&self, txn: &mut dyn Txn, settlement: &mut Settlement, doubts: &[Held]) -> Stored<()> {
        let verdict = self.verdict_with(settlement);
        let mut answered = None;
        if self.has_run() && self.settled().is_some_and(|settled| settled.has_ticket) {
            answered = self.hold().close(txn)?;
        } else if self.can_be_held() && verdict.action != Action::Deny {
            let rules = self.policy.rules_of(&verdict.hooks);
            let request = Request {
                action: verdict.action,
                reason: verdict.reason.as_deref(),
                hooks: &verdict.hooks,
                rules: &rules,
                matches: &verdict.matches,
                ttl: self.limits().ticket_ttl,
                redaction: &self.policy.redaction,
            };
            settlement.governing = self.hold().govern(txn, &request, doubts)?.map(Box::new);
        }
        if let Some(Governing { held, .. }) = settlement.governing.as_deref_mut() {
            settlement.is_for_approver = self.policy.services.approver.is_some() && held.set_offered(txn, true)?;
            answered =
                Some(held.clone()).filter(|it| matches!(it.shown.state, TicketState::Approved | TicketState::Rejected));
        }
        if let Some(held) = answered {
            let audience =
                Held::claim_audience(txn, &held.shown.ticket, self.policy.audience(EventKind::TicketResolved))?;
            settlement.answered = Some((Box::new(held), audience)).filter(|_| !audience.is_empty());
        }
        Ok(())
    }

    fn write_all(&self, txn: &mut dyn Txn, settlement: &mut Settlement, unsaved: &Unsaved) -> Stored<()> {
        let settled = self.settled();
        settlement.exceeded = self.exceeded(txn)?;
        if !settled.is_some_and(|settled| settled.is_edited) {
            self.settle_ticket(txn, settlement, &unsaved.doubts)?;
            self.settle_session(txn, settlement, &unsaved.progress)?;
        }
        if !settlement.awaits_review() && !settlement.was_recorded() {
            self.count(txn, settlement)?;
        }
        let seen = settled.map_or(&[][..], |settled| &settled.seen);
        if !seen.is_empty() && self.verdict_with(settlement).allowed() {
            seen.iter().try_for_each(|(source, texts)| seen::add(txn, self.session_name(), source, texts))?;
        }
        if self.reach == Reach::Replay {
            return Ok(());
        }
        let limits = settlement.exceeded.iter().map(|at| &self.policy.hooks[*at]).map(|hook| {
            let remark = remark(&hook.refusal().unwrap_or_default(), None, &self.policy.redaction);
            HookRun::new(Arc::clone(hook), std::time::Duration::ZERO, Some(remark))
        });
        let is_repeat = settlement.was_recorded() && settled.is_some_and(|settled| settled.is_second_attempt);
        let runs = if is_repeat { Vec::new() } else { self.trail.iter().cloned().chain(limits).collect() };
        let entry = self.entry_of(runs, settlement);
        let summary = entry.summary.clone().filter(|_| !settlement.was_recorded());
        txn.append(Entry { summary, ..entry }, self.limits().audit_records)
    }

    fn change_state(&mut self) {
        let (unsaved, mut settlement) = (self.shared.outage.unsaved(self.session_name()), Settlement::default());
        let committed = self.shared.store.transact_in_run(Mode::Write(&self.event.session_id), |txn| {
            settlement = Settlement { answered: None, is_for_approver: false, ..self.settlement().clone() };
            self.write_all(txn, &mut settlement, &unsaved)
        });
        let Err(error) = committed else { return self.committed(settlement, &unsaved) };
        let Settled { is_edited, is_second_attempt, .. } = self.extra().settled;
        let spent = settlement.spent().filter(|_| !is_edited);
        spent.into_iter().for_each(|held| self.shared.outage.doubt(held.clone()));
        if spent.is_some() && !is_second_attempt {
            // A process that ends after this event has no later chance to find out what became of the approval.
            self.extra().settled.is_second_attempt = true;
            self.stage = Stage::Commit;
        } else {
            self.go_without_store(&error, true);
            self.shared.store_failed(&error, self.records());
        }
    }

    /// Goes on from a commit: to an approver, or to check what a person has edited.
    fn committed(&mut self, mut settlement: Settlement, unsaved: &Unsaved) {
        self.take_trail();
        self.shared.store_worked(true);
        self.shared.outage.saved(self.session_name(), &unsaved.progress);
        if settlement.held().is_some() && !self.extra().settled.is_edited {
            self.shared.outage.decided(&self.hold().keys, settlement.spent().map(|held| &*held.shown.ticket));
        }
        let opened =
            settlement.governing.as_deref_mut().and_then(|it| std::mem::take(&mut it.is_new).then_some(&it.held));
        let opened = opened.map(|held| (held.event(EventKind::TicketOpened), Audience::all()));
        let answered =
            settlement.answered.take().map(|(held, audience)| (held.event(EventKind::TicketResolved), audience));
        let edited = settlement.governing.as_mut().and_then(|governing| governing.held.edited_args.take());
        let is_for_approver = settlement.is_for_approver;
        let settled = &mut self.extra().settled;
        settled.announcements.extend(answered.into_iter().chain(opened));
        settled.settlement = settlement;
        if is_for_approver {
            self.stage = Stage::Offer;
        } else if let Some(args) = edited {
            // What is left is to see whether any hook denies these, to count the call, and to record the verdict.
            (settled.is_edited, settled.charges, settled.settlement.exceeded) = (true, Vec::new(), Vec::new());
            self.rewrite(args, None);
            self.stage = Stage::Conclude;
        }
    }

    /// A call that needs no state goes on. One that does is refused: a hold must not become an allow.
    pub(super) fn go_without_store(&mut self, error: &Error, needed_it: bool) {
        let has_ticket = self.settled().is_some_and(|settled| settled.has_ticket);
        let is_held =
            self.can_be_held() && (self.is_asked() || has_ticket || self.shared.outage.knows_hold(&self.hold().keys));
        let is_limited = self.charges().iter().any(|(at, _)| !self.policy.hooks[*at].observes);
        let mut progress = self.progress(!is_held && !is_limited && !self.is_denied());
        progress.begins_run &= self.policy.hooks.iter().any(|hook| hook.until.is_some());
        let must_say = needed_it || is_held || !progress.is_empty();
        // If a later process would not know that a guard is armed, the model must not read what arms it.
        if !self.shared.outage.keep(self.session_name(), progress, self.policy.guard_keys()) && !self.is_denied() {
            self.extra().settled.has_failed = true;
            return self.fail(STORE, FailureKind::Crashed.because(error.to_string()), true);
        }
        if needed_it && self.event.kind.sends_back() && self.is_denied() && !self.may_send_back_uncounted() {
            self.opinions.clear();
        }
        if must_say {
            self.report_store(error, is_held || is_limited);
        }
    }

    /// Lists the store among the verdict's failures, once. If it `denies`, no tool, prompt or model call goes on.
    pub(super) fn report_store(&mut self, error: &Error, denies: bool) {
        let denies = denies && self.event.kind.is_gate() && !self.is_denied();
        if !std::mem::replace(&mut self.extra().settled.has_failed, true) || denies {
            self.fail(STORE, FailureKind::Crashed.because(error.to_string()), denies);
        }
    }
}

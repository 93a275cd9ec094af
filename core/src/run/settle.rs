//! The end of a run: tickets, history, budgets and the audit trail change in one transaction.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::backlog::Unsaved;
use super::opinions::{AUDITED_BYTES, audited};
use super::{Reach, Run, Stage};
use crate::error::Error;
use crate::event::EventKind;
use crate::ledger::ticket::{Held, Resolution, TicketState};
use crate::matching::secret;
use crate::run::answer::{Action, Answer, FailureKind};
use crate::run::verdict::Verdict;
use crate::system::store::{Entry, HookRun, Mode, Ruling, now};
use crate::text;

const STORE: &str = "hookline:store";

#[derive(Default)]
pub(super) struct Settled {
    /// The `after` and `until` milestones that this call reaches.
    pub(super) milestones: [Vec<String>; 2],
    /// The store has a ticket for this call.
    pub(super) has_ticket: bool,
    /// The session has history that this event may change.
    has_history: bool,
    pub(super) outcome: Outcome,
    /// The state has been changed, and only the audit trail is left.
    pub(super) is_final: bool,
    is_second_attempt: bool,
    /// The verdict already says that the store has failed.
    has_failed: bool,
    pub(super) resolution: Option<(bool, Resolution)>,
}

/// What the store adds to the hooks' answers.
#[derive(Clone, Default)]
pub(super) struct Outcome {
    /// The ticket that governs the call. If it is approved, this run has spent it.
    pub(super) held: Option<Box<Held>>,
    /// Characters of context that this verdict may carry.
    pub(super) room: Option<usize>,
    /// The verdict is in the audit trail already, from a commit that was never acknowledged.
    pub(super) was_recorded: bool,
    /// The ticket waits, and no approver has been asked about it before.
    pub(super) is_for_approver: bool,
}

pub(super) const NOTHING: &Outcome = &Outcome { held: None, room: None, was_recorded: false, is_for_approver: false };

impl Outcome {
    pub(super) fn ticket_is(&self, state: TicketState) -> bool {
        self.held.as_ref().is_some_and(|held| held.shown.state == state)
    }
}

impl Run {
    pub(super) fn settled(&self) -> Option<&Settled> {
        Some(&self.extra.as_ref()?.settled)
    }

    fn outcome(&self) -> &Outcome {
        self.settled().map_or(NOTHING, |settled| &settled.outcome)
    }

    pub(super) fn verdict(&self) -> Box<Verdict> {
        self.verdict_with(self.outcome())
    }

    pub(super) fn verdict_with(&self, outcome: &Outcome) -> Box<Verdict> {
        let event = Arc::clone(&self.event);
        let mut verdict = match &outcome.held {
            Some(held) => Verdict::fold(event, &self.opinions_under(held)),
            None => Verdict::fold(event, &self.opinions),
        };
        verdict.rewritten = self.original.is_some();
        verdict.failures.extend_from_slice(&self.failures);
        verdict.ticket = outcome.held.as_ref().filter(|_| verdict.action.holds()).map(|held| held.shown.ticket.clone());
        if !verdict.context.is_empty() {
            self.cap_context(&mut verdict, outcome.room.unwrap_or(self.limits().context_chars));
        }
        verdict
    }

    /// Whether this event has something to write, other than to the audit trail.
    fn changes_state(&self) -> bool {
        let sends_back = |answer: &Answer| answer.action == Action::Deny && self.event.kind.sends_back();
        let changes = |answer: &Answer| answer.action.holds() || sends_back(answer) || !answer.context.is_empty();
        let is_changing = self.opinions.iter().any(|opinion| changes(&opinion.answer));
        self.settled().map_or(is_changing, |settled| {
            let reaches = settled.milestones.iter().any(|keys| !keys.is_empty());
            !settled.is_final && (is_changing || reaches || settled.has_ticket || settled.has_history)
        })
    }

    fn records(&self) -> usize {
        self.trail.len() + usize::from(!self.opinions.is_empty())
    }

    pub(super) fn plan_settlement(&mut self) {
        if matches!(self.event.kind, EventKind::PostToolUse | EventKind::PostToolUseFailure) {
            let milestones = self.policy.milestones(&self.event);
            if milestones.iter().any(|keys| !keys.is_empty()) {
                self.extra().settled.milestones.iter_mut().zip(milestones).for_each(|(all, new)| all.extend(new));
            }
        }
        let (store, absence) = (&self.shared.store, self.shared.store.absence());
        self.stage = match absence {
            _ if self.reach == Reach::Rehearsal => Stage::Observe(0),
            Some(_) if self.changes_state() => Stage::Commit,
            Some(error) => {
                self.go_without_store(&error, false);
                self.shared.store_failed(&error.to_string(), self.records());
                Stage::Report(0)
            }
            // Even before a write: if that fails, it must be known whether the call is held.
            None if (self.ends_run() || self.meets_tickets()) && !store.is_blank() && !self.is_asked() => Stage::Peek,
            None => self.after_peek(),
        };
    }

    fn after_peek(&self) -> Stage {
        if self.trail.is_empty() && self.failures.is_empty() && !self.changes_state() {
            Stage::Observe(0)
        } else {
            Stage::Commit
        }
    }

    /// A read is far cheaper than a write, and most events find nothing.
    pub(super) fn peek(&mut self) {
        let store = &self.shared.store;
        match store.transact_in_run(Mode::Read, |txn| Ok((self.has_ticket(txn)?, self.has_history(txn)?))) {
            Ok((has_ticket, has_history)) => {
                self.shared.store_answered();
                let has_history = has_history || self.shared.backlog.debts(&self.event.session_id).is_some();
                if has_ticket || has_history {
                    let settled = &mut self.extra().settled;
                    (settled.has_ticket, settled.has_history) = (has_ticket, has_history);
                }
            }
            Err(error) => {
                self.go_without_store(&error, false);
                self.shared.store_failed(&error.to_string(), 0);
            }
        }
        self.stage = self.after_peek();
    }

    pub(super) fn entry(&self) -> Entry {
        let name = |name: &str| text::head(name, 512).into();
        Entry {
            time: now(),
            project: Arc::clone(&self.policy.project),
            session: name(&self.event.session_id),
            event: self.event.kind,
            tool: name(&self.event.tool_name),
            runs: Vec::new(),
            ruling: None,
        }
    }

    fn ruling(&self, outcome: &Outcome) -> Option<Box<Ruling>> {
        // Edited arguments have no verdict until the deny rules have seen them.
        let is_edited = outcome.held.as_ref().is_some_and(|held| held.edited_args.is_some());
        if self.opinions.is_empty() && outcome.held.is_none() || is_edited {
            return None;
        }
        let (verdict, ticket) = (self.verdict_with(outcome), outcome.held.as_ref().map(|held| &held.shown));
        Some(Box::new(Ruling {
            kind: "verdict",
            hook: verdict.hooks.first().map(Into::into),
            answer: verdict.action.name(),
            reason: verdict.reason.as_deref().map(audited),
            ticket: ticket.map(|ticket| ticket.ticket.clone()),
            by: ticket.and_then(|ticket| ticket.by.clone()),
            args: Some(verdict.args())
                .filter(|args| !args.is_null())
                .map(|args| secret::for_person(args, AUDITED_BYTES)),
        }))
    }

    pub(super) fn commit(&mut self) {
        self.stage = Stage::Report(0);
        if self.changes_state() { self.change_state() } else { self.record() }
    }

    fn record(&mut self) {
        let records = self.records();
        let (runs, ruling) = (std::mem::take(&mut self.trail), self.ruling(self.outcome()));
        if runs.is_empty() && ruling.is_none() {
            return;
        }
        let (store, keep) = (&self.shared.store, self.limits().audit_records);
        let mut entry = Some(Entry { runs, ruling, ..self.entry() });
        let appended = store.transact_in_run(Mode::Append, |txn| {
            // Only a transaction that can fail is ever run again.
            let entry = if store.can_fail() { entry.clone() } else { entry.take() };
            entry.map_or(Ok(()), |entry| txn.append(entry, keep))
        });
        match appended {
            Ok(()) => self.shared.store_worked(),
            Err(error) => self.shared.store_failed(&error.to_string(), records),
        }
    }

    fn change_state(&mut self) {
        let debts = self.shared.backlog.debts(&self.event.session_id).unwrap_or_default();
        let is_second_attempt = self.settled().is_some_and(|settled| settled.is_second_attempt);
        let mut outcome = Outcome::default();
        let committed = self.shared.store.transact_in_run(Mode::Write(&self.event.session_id), |txn| {
            outcome = self.outcome().clone();
            self.settle_ticket(txn, &mut outcome, &debts.doubts)?;
            self.settle_session(txn, &mut outcome, &debts.unsaved)?;
            let runs: Vec<HookRun> =
                if outcome.was_recorded && is_second_attempt { Vec::new() } else { self.trail.clone() };
            let ruling = self.ruling(&outcome).filter(|_| !outcome.was_recorded);
            txn.append(Entry { runs, ruling, ..self.entry() }, self.limits().audit_records)
        });
        let spends = outcome.ticket_is(TicketState::Approved);
        let Err(error) = committed else { return self.committed(outcome, &debts) };
        outcome.held.filter(|_| spends).into_iter().for_each(|held| self.shared.backlog.doubt(*held));
        if spends && !is_second_attempt {
            // A process that ends after this event has no later chance to find out what became of the approval.
            self.extra().settled.is_second_attempt = true;
            self.stage = Stage::Commit;
        } else {
            self.go_without_store(&error, true);
            self.shared.store_failed(&error.to_string(), self.records());
        }
    }

    fn committed(&mut self, outcome: Outcome, debts: &Unsaved) {
        self.trail.clear();
        self.shared.store_worked();
        self.shared.uncounted_send_backs.store(0, Ordering::Relaxed);
        if !debts.unsaved.is_empty() {
            self.shared.backlog.saved(&self.event.session_id, &debts.unsaved);
            debts.unsaved.armed.iter().filter_map(|key| self.local_note(key)).for_each(|note| note.remove());
        }
        if let Some(held) = outcome.held.as_ref().filter(|_| self.shared.store.can_fail()) {
            let spent = outcome.ticket_is(TicketState::Approved).then_some(&*held.shown.ticket);
            let holds = self.holds();
            for note in holds.iter().filter_map(|hold| self.local_note(hold)) {
                // If the note cannot be written, this process still remembers.
                if spent.is_some() {
                    note.remove()
                } else if !note.exists() {
                    let _ = note.write("");
                }
            }
            self.shared.backlog.decided(holds, spent);
        }
        self.follow(outcome);
    }

    /// A call that needs no state goes on. One that does is refused: a hold must not become an allow.
    pub(super) fn go_without_store(&mut self, error: &Error, needed_it: bool) {
        let is_held = self.can_be_held()
            && (self.is_asked()
                || self.settled().is_some_and(|settled| settled.has_ticket)
                || self.shared.backlog.knows_hold(|| self.holds())
                || self.holds().iter().any(|hold| self.local_note(hold).is_some_and(|note| note.exists())));
        let mut progress = self.progress(!is_held && !self.is_denied());
        progress.begins_run = progress.begins_run && self.policy.hooks.iter().any(|hook| hook.until.is_some());
        let must_say = needed_it || is_held || !progress.is_empty();
        let guards = self.policy.guard_keys().filter(|key| progress.armed.contains(*key));
        let is_noted =
            guards.map(|key| self.local_note(key)).all(|note| note.is_some_and(|note| note.write("").is_ok()));
        if !progress.is_empty() {
            self.shared.backlog.owe(&self.event.session_id, progress);
        }
        // A later process would not know that the guard is armed, so the model must not read what arms it.
        if !is_noted && !self.is_denied() {
            self.extra().settled.has_failed = true;
            return self.fail(STORE, FailureKind::Crashed.because(error.to_string()), true);
        }
        if needed_it && self.event.kind.sends_back() && self.is_denied() && !self.may_send_back_uncounted() {
            self.opinions.clear();
        }
        if must_say {
            self.report_store(error, is_held);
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

//! What a run adds to its session: milestones reached, and context and send-backs used.

use super::Run;
use super::settle::Outcome;
use crate::event::EventKind;
use crate::ledger::session::{Progress, Session};
use crate::ledger::ticket;
use crate::run::answer::{Action, Failure, FailureKind};
use crate::run::verdict::Verdict;
use crate::system::store::{LocalNote, Stored, Txn};

impl Run {
    pub(super) fn session_name(&self) -> &str {
        crate::ledger::session::name(&self.event, &self.policy.project)
    }

    /// A file that says, in the store's place, that this session has armed a guard or has a call held.
    pub(super) fn local_note(&self, key: &str) -> Option<LocalNote> {
        let store = &self.shared.store;
        store.can_fail().then(|| LocalNote::named(&[&store.name, self.session_name(), key])).flatten()
    }

    /// Takes over what another process could not write to the store.
    pub(super) fn take_up_notes(&self, stored: &Session) {
        let is_noted =
            |key: &&String| !stored.armed.contains(*key) && self.local_note(key).is_some_and(|it| it.exists());
        let progress =
            Progress { armed: self.policy.guard_keys().filter(is_noted).cloned().collect(), ..Progress::default() };
        if !progress.is_empty() {
            self.shared.backlog.owe(&self.event.session_id, progress);
        }
    }

    /// Whether the event resets something in the session.
    pub(super) fn ends_run(&self) -> bool {
        matches!(self.event.kind, EventKind::UserPromptSubmit | EventKind::SessionEnd) || self.event.kind.sends_back()
    }

    /// Whether the store has something for this event to reset.
    pub(super) fn has_history(&self, txn: &mut dyn Txn) -> Stored<bool> {
        let is_prompt = self.event.kind == EventKind::UserPromptSubmit;
        Ok(self.ends_run() && !Session::load(txn, self.session_name())?.is_blank()
            || is_prompt && txn.has_any(&ticket::holds_on(&self.event, &self.policy.project, true))?)
    }

    pub(super) fn progress(&self, is_allowed: bool) -> Progress {
        let milestones = self.settled().map(|settled| settled.milestones.clone()).unwrap_or_default();
        let [armed, disarmed] = milestones.map(|keys| keys.into_iter().collect());
        Progress { begins_run: is_allowed && self.event.kind == EventKind::UserPromptSubmit, armed, disarmed }
    }

    /// `unsaved` is what earlier events of the session could not write.
    pub(super) fn settle_session(&self, txn: &mut dyn Txn, outcome: &mut Outcome, unsaved: &Progress) -> Stored<()> {
        let (event, verdict) = (&self.event, self.verdict_with(outcome));
        let as_read = Session::load(txn, self.session_name())?;
        let (mut session, progress) = (as_read.clone(), self.progress(verdict.allowed()));
        session.advance(unsaved);
        session.advance(&progress);
        if progress.begins_run {
            ticket::forgive(txn, event, &self.policy.project)?;
        }
        // After an approver has answered, the context has been counted already.
        if !verdict.context.is_empty() && (outcome.room.is_none() || progress.begins_run) {
            let budget = session.budget(event.agent());
            let room = self.limits().context_chars.saturating_sub(budget.context_chars);
            budget.is_opening =
                event.kind == EventKind::SessionStart && (budget.is_opening || budget.context_chars == 0);
            budget.context_chars += room.min(verdict.context.iter().map(|text| text.chars().count()).sum());
            outcome.room = Some(room);
        }
        if event.kind.sends_back() && verdict.action == Action::Deny {
            let budget = session.budget(event.agent());
            (budget.send_backs, budget.is_opening) = (budget.send_backs + 1, false);
            verdict.hooks.into_iter().for_each(|hook| *budget.by_hook.entry(hook).or_default() += 1);
        } else if event.kind.sends_back() && verdict.allowed() {
            session.budgets.remove(event.agent());
        } else if event.kind == EventKind::SessionEnd {
            session.end(event.text("transcript_path").is_some_and(|path| !path.is_empty()));
        }
        session.save(txn, self.session_name(), &as_read)
    }

    pub(super) fn cap_context(&self, verdict: &mut Verdict, mut room: usize) {
        let mut was_cut = false;
        for text in &mut verdict.context {
            let end = text.char_indices().nth(room).map(|(end, _)| end);
            was_cut |= end.is_some();
            text.truncate(end.unwrap_or(text.len()));
            room -= text.chars().count();
        }
        verdict.context.retain(|text| !text.is_empty());
        let last = self.opinions.iter().rfind(|opinion| !opinion.answer.context.is_empty()).filter(|_| was_cut);
        verdict.failures.extend(last.map(|opinion| Failure {
            hook: opinion.hook.to_string(),
            kind: FailureKind::TooLarge,
            message: format!(
                "context was cut at {} characters for this run (limits.context_chars)",
                self.limits().context_chars
            ),
        }));
    }
}

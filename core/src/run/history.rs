//! What a run adds to its session: milestones reached, and context and send-backs used.

use super::Run;
use super::settle::Settlement;
use crate::event::EventKind;
use crate::ledger::hold;
use crate::ledger::session::{self, Progress, Session};
use crate::ledger::ticket::{self, TicketState};
use crate::run::answer::{Action, Failure, FailureKind};
use crate::run::verdict::Verdict;
use crate::system::store::{Stored, Txn};

impl Run {
    pub(super) fn session_name(&self) -> &str {
        session::name(&self.event, &self.policy.project)
    }

    /// Whether the event resets something in the session.
    pub(super) fn ends_run(&self) -> bool {
        matches!(self.event.kind, EventKind::UserPromptSubmit | EventKind::SessionEnd) || self.event.kind.sends_back()
    }

    /// Whether the store has something for this event to reset.
    pub(super) fn has_history(&self, txn: &mut dyn Txn) -> Stored<bool> {
        let prefixes = match self.event.kind {
            EventKind::UserPromptSubmit => vec![hold::prefix(&self.event, &self.policy.project, true)],
            EventKind::SessionEnd => session::side_prefixes(self.session_name()).into(),
            _ => Vec::new(),
        };
        let has_session = self.ends_run() && !Session::load(txn, self.session_name())?.is_blank();
        prefixes.iter().try_fold(has_session, |has_any, prefix| Ok(has_any || txn.has_any(prefix)?))
    }

    pub(super) fn progress(&self, is_allowed: bool) -> Progress {
        let mut progress = self.settled().map(|settled| settled.progress.clone()).unwrap_or_default();
        // A call that does not happen is not remembered.
        progress.remembered.retain(|_| is_allowed || !self.event.kind.is_gate());
        Progress { begins_run: is_allowed && self.event.kind == EventKind::UserPromptSubmit, ..progress }
    }

    /// `unsaved` is what earlier events of the session could not write.
    pub(super) fn settle_session(&self, txn: &mut dyn Txn, outcome: &mut Settlement, unsaved: &Progress) -> Stored<()> {
        let (event, verdict) = (&self.event, self.verdict_with(outcome));
        let as_read = Session::load(txn, self.session_name())?;
        let (mut session, progress) = (as_read.clone(), self.progress(verdict.allowed()));
        session.advance(unsaved);
        session.advance(&progress);
        if progress.begins_run {
            let holds = hold::prefix(event, &self.policy.project, true);
            ticket::forgive(txn, &holds, &[TicketState::Pending, TicketState::Approved])?;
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
            session.end(
                txn,
                self.session_name(),
                event.text("transcript_path").is_some_and(|path| !path.is_empty()),
            )?;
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

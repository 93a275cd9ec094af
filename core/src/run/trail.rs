//! What a run adds to the audit trail.

use std::sync::Arc;

use super::Run;
use super::settle::Settlement;
use crate::matching::secret::{self, Redaction};
use crate::system::store::{AUDITED_BYTES, Caller, Entry, HookRun, Summary, now};
use crate::text::head;

pub(super) fn audited(text: &str, redaction: &Redaction) -> String {
    head(&redaction.mask(head(text, AUDITED_BYTES + 8192)), AUDITED_BYTES).into()
}

impl Run {
    /// An entry about this event, with nothing in it yet.
    pub(super) fn entry(&self) -> Entry {
        Entry {
            time: now(),
            project: Arc::clone(&self.policy.project),
            policy: Some(self.policy.digest()),
            session: head(&self.event.session_id, 512).into(),
            event: self.event.kind,
            tool: head(&self.event.tool_name, 512).into(),
            caller: Caller::of(&self.event),
            ticket: None,
            runs: Vec::new(),
            summary: None,
        }
    }

    /// The entry for these runs of hooks, with the verdict if any hook or ticket had a part in it.
    pub(super) fn entry_of(&self, runs: Vec<HookRun>, settlement: &Settlement) -> Entry {
        let (held, redaction) = (settlement.held().map(|held| &held.shown), &self.policy.redaction);
        let has_a_part = !self.opinions.is_empty() || held.is_some() || runs.iter().any(HookRun::has_spoken);
        let summary = (has_a_part && !settlement.awaits_review()).then(|| {
            let verdict = self.verdict_with(settlement);
            Box::new(Summary {
                kind: "verdict",
                answer: verdict.action.name(),
                reason: verdict.reason.as_deref().map(|reason| audited(reason, redaction)),
                word: verdict.matches.first().map(|found| audited(&found.word, redaction)),
                by: held.and_then(|ticket| ticket.by.clone()),
                args: Some(verdict.args())
                    .filter(|it| !it.is_null())
                    .map(|it| secret::for_person(it, AUDITED_BYTES, redaction)),
                hooks: verdict.hooks,
                ..Summary::default()
            })
        });
        Entry { runs, summary, ticket: held.map(|ticket| ticket.ticket.clone()), ..self.entry() }
    }
}

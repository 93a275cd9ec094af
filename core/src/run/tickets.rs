//! A run's dealings with tickets: raising one, following its standing, spending it, and asking an approver.

use serde_json::{Value, json};

use super::settle::{NOTHING, Outcome};
use super::{Input, Reply, Run, Stage, Step};
use crate::error::Error;
use crate::event::{EventKind, Traits};
use crate::ledger::ticket::{self, Held, Resolution, TicketState};
use crate::run::answer::{Action, Answer, FailureKind, Fault};
use crate::run::verdict::Opinion;
use crate::system::store::{Mode, Stored, Txn};
use crate::text::json;

const APPROVER: &str = "hookline:approver";

/// True, false, or `{action, reason?, args?, result?, by?}`. Nothing leaves the ticket waiting.
fn read_resolution(value: &Value) -> Result<Option<(bool, Resolution)>, Fault> {
    let approves = match (value, value.as_str().or(value["action"].as_str())) {
        (Value::Null, _) | (_, Some("ask" | "defer")) => return Ok(None),
        (Value::Bool(approves), _) => *approves,
        (_, Some("approve" | "allow" | "modify" | "synthesize")) => true,
        (_, Some("reject" | "deny" | "block")) => false,
        _ => {
            let why = format!("it returned {}, not true or false", json::type_name(value));
            return Err(FailureKind::BadOutput.because(why));
        }
    };
    let given = |name| Some(&value[name]).filter(|field| !field.is_null()).cloned();
    let resolution = Resolution {
        by: Some(value["by"].as_str().unwrap_or("the approver").into()),
        reason: value["reason"].as_str().map(String::from),
        args: given("args"),
        result: given("result"),
    };
    // Without the field that it promises, the call would run just as it was held.
    match value["action"].as_str() {
        Some("modify") if resolution.args.is_none() => Err(FailureKind::BadOutput.because("`modify` needs `args`")),
        Some("synthesize") if resolution.result.is_none() => {
            Err(FailureKind::BadOutput.because("`synthesize` needs a `result`"))
        }
        _ => Ok(Some((approves, resolution))),
    }
}

impl Run {
    pub(super) fn is_asked(&self) -> bool {
        self.opinions.iter().any(|opinion| opinion.answer.action.holds())
    }

    /// Whether a ticket could decide this event.
    pub(super) fn can_be_held(&self) -> bool {
        self.event.kind.has(Traits::HOLD) && !self.is_denied()
    }

    pub(super) fn meets_tickets(&self) -> bool {
        self.can_be_held() || self.event.kind == EventKind::PostToolUse
    }

    /// The keys of this call: with its final arguments, and as it came.
    pub(super) fn holds(&self) -> Vec<String> {
        std::iter::once(&self.event)
            .chain(&self.original)
            .map(|event| ticket::hold_of(event, &self.policy.project))
            .collect()
    }

    pub(super) fn has_ticket(&self, txn: &mut dyn Txn) -> Stored<bool> {
        // Most sessions have none, and then the arguments need no hashing.
        if self.meets_tickets() && txn.has_any(&ticket::holds_on(&self.event, &self.policy.project, false))? {
            for hold in self.holds() {
                if txn.get(&hold)?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The hooks' opinions, with a ticket's standing added.
    pub(super) fn opinions_under(&self, held: &Held) -> Vec<Opinion> {
        let (ticket, mut opinions) = (&held.shown, self.opinions.clone());
        let by = ticket.by.as_deref().unwrap_or("a person");
        let answer = match ticket.state {
            TicketState::Pending if opinions.iter().any(|opinion| opinion.answer.action.holds()) => return opinions,
            TicketState::Pending => Answer::because(ticket.action, ticket.reason.clone().unwrap_or_default()),
            TicketState::Rejected => Answer::because(
                Action::Deny,
                format!("Rejected by {by}{}", ticket.comment.as_ref().map_or(".".into(), |it| format!(": {it}"))),
            ),
            TicketState::Expired => Answer::because(
                Action::Deny,
                format!("Ticket {} expired before this was approved and run.", ticket.ticket),
            ),
            TicketState::Approved | TicketState::Spent => {
                for answer in
                    opinions.iter_mut().map(|opinion| &mut opinion.answer).filter(|answer| answer.action.holds())
                {
                    (answer.action, answer.reason) = (Action::Allow, None);
                }
                let is_edited = self.original.is_some() || held.edited_args.is_some();
                let action = if held.result.is_some() {
                    Action::Synthesize
                } else if is_edited {
                    Action::Modify
                } else {
                    Action::Allow
                };
                Answer {
                    approves: true,
                    result: held.result.clone(),
                    ..Answer::because(action, format!("Approved by {by}."))
                }
            }
        };
        opinions.push(Opinion {
            hook: ticket.hooks.first().map_or("hookline", String::as_str).into(),
            answer,
            evidence: None,
        });
        opinions
    }

    /// `doubts` are the approvals that this process may have spent without letting their calls through.
    pub(super) fn settle_ticket(&self, txn: &mut dyn Txn, outcome: &mut Outcome, doubts: &[Held]) -> Stored<()> {
        if !self.meets_tickets() {
            return Ok(());
        }
        let holds = self.holds();
        let found = holds.iter().find_map(|hold| Held::under(txn, hold).transpose()).transpose()?;
        if self.event.kind == EventKind::PostToolUse {
            // The call has run, so the host's own dialog must have let it. No approval is left to run it again.
            let open = found.filter(|held| matches!(held.shown.state, TicketState::Pending | TicketState::Approved));
            return match open {
                Some(mut held) if held.has_held(txn, &self.event)? => held.spend(txn),
                _ => Ok(()),
            };
        }
        let is_rejected = found.as_ref().is_some_and(|held| held.shown.state == TicketState::Rejected);
        for doubt in doubts.iter().filter(|doubt| !is_rejected && doubt.covers(&holds[0], &self.event.cwd)) {
            if doubt.is_owed(txn)? {
                outcome.was_recorded = true;
                return outcome.held.insert(Box::new(doubt.clone())).spend(txn);
            }
        }
        outcome.held = self.governing(txn, found, holds)?.map(Box::new);
        let Some(held) = &mut outcome.held else { return Ok(()) };
        outcome.is_for_approver = self.policy.services.approver.is_some() && held.set_offered(txn, true)?;
        held.note_call(txn, &self.event)
    }

    /// The ticket that decides the call: the one that was found, or a new one.
    fn governing(&self, txn: &mut dyn Txn, found: Option<Held>, holds: Vec<String>) -> Stored<Option<Held>> {
        let raise = |txn: &mut dyn Txn, under: &Outcome| {
            let verdict = self.verdict_with(under);
            Held::raise(txn, &verdict, holds.clone(), &self.policy.project, self.limits().ticket_ttl).map(Some)
        };
        let Some(mut held) = found else { return if self.is_asked() { raise(txn, NOTHING) } else { Ok(None) } };
        match held.shown.state {
            TicketState::Approved if held.covers(&holds[0], &self.event.cwd) => held.spend(txn)?,
            // The person approved something else, so they are asked again, even if no rule asks any more.
            TicketState::Approved | TicketState::Spent => {
                held.lapse(txn)?;
                held.shown.state = TicketState::Pending;
                return raise(txn, &Outcome { held: Some(Box::new(held)), ..Outcome::default() });
            }
            TicketState::Pending | TicketState::Expired if !held.is_for(&holds[0]) && self.is_asked() => {
                return raise(txn, NOTHING);
            }
            // No prompt comes between two stops, so a refusal to stop counts once.
            TicketState::Rejected | TicketState::Expired if self.event.kind.sends_back() => held.release(txn)?,
            TicketState::Pending | TicketState::Rejected | TicketState::Expired => {}
        }
        Ok(Some(held))
    }

    /// Goes on from a commit: to an approver, or to check what an approver has edited.
    pub(super) fn follow(&mut self, mut outcome: Outcome) {
        let edited = outcome.held.as_mut().and_then(|held| held.edited_args.take());
        let is_for_approver = outcome.is_for_approver;
        self.extra().settled.outcome = outcome;
        if is_for_approver {
            self.stage = Stage::Approver;
        } else if let Some(args) = edited {
            // The ticket is spent. What is left is to see whether any hook denies these, and to record the verdict.
            self.rewrite(args, None);
            self.extra().settled.is_final = true;
            self.stage = Stage::Conclude;
        }
    }

    pub(super) fn call_approver(&mut self) -> Option<Step> {
        let ticket = json!(self.extra().settled.outcome.held.as_ref().map(|held| &held.shown));
        self.stage = Stage::Report(0);
        let approver = self.policy.services.approver?;
        self.stage = Stage::Approver;
        self.call(approver, Input::Request(ticket), None)
    }

    pub(super) fn take_approver_reply(&mut self, reply: Reply) {
        let answer = match reply {
            Reply::Value(value) => read_resolution(&value),
            Reply::Failed(why) => Err(FailureKind::Crashed.because(why)),
            Reply::TimedOut => Err(FailureKind::Timeout.because("it gave no answer")),
        };
        self.stage = if matches!(answer, Ok(None)) { Stage::Report(0) } else { Stage::Resolve };
        self.extra().settled.resolution = answer.map_err(|fault| self.fail(APPROVER, fault, false)).ok().flatten();
    }

    /// An approver that has failed is asked again with the call's next check. If this fails too, the ticket still waits.
    fn offer_again(&self, id: &str) {
        let _ = self.shared.store.transact_in_run(Mode::Write(&self.event.session_id), |txn| {
            Held::load(txn, id)?.map_or(Ok(false), |mut held| held.set_offered(txn, false))
        });
    }

    pub(super) fn resolve(&mut self) {
        self.stage = Stage::Report(0);
        let settled = &mut self.extra().settled;
        let id = settled.outcome.held.as_ref().map(|held| held.shown.ticket.clone());
        let (Some(id), resolution) = (id, settled.resolution.take()) else { return };
        let Some((approves, resolution)) = resolution else { return self.offer_again(&id) };
        match ticket::resolve(&self.shared.store, &id, approves, &resolution) {
            // If someone else has answered first, the commit finds out how.
            Ok(_) | Err(Error::Ticket(_)) => {
                let settled = &mut self.extra().settled;
                (settled.outcome.held, settled.has_ticket) = (None, true);
                self.stage = Stage::Commit;
            }
            // The call stays held.
            Err(Error::Usage(why)) => {
                self.fail(APPROVER, FailureKind::BadOutput.because(why), false);
                self.offer_again(&id);
            }
            Err(error) => {
                self.go_without_store(&error, true);
                self.shared.store_failed(&error.to_string(), 1);
            }
        }
    }
}

//! Asking the host's approver about a ticket, and storing its answer.

use serde_json::{Value, json};

use super::{Input, Reply, Run, Stage, Step};
use crate::error::Error;
use crate::ledger::ticket::{self, Held, Resolution};
use crate::run::answer::{FailureKind, Fault};
use crate::system::store::Mode;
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
        is_verified: false,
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
    pub(super) fn call_approver(&mut self) -> Option<Step> {
        let ticket = json!(self.extra().settled.settlement.held().map(|held| &held.shown));
        self.stage = Stage::Announce;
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
        self.stage = if matches!(answer, Ok(None)) { Stage::Announce } else { Stage::Resolve };
        self.extra().settled.resolution = answer.map_err(|fault| self.fail(APPROVER, fault, false)).ok().flatten();
    }

    /// An approver that has failed is asked again with the call's next check. If this fails too, the ticket still waits.
    fn offer_again(&self, id: &str) {
        let _ = self.shared.store.transact_in_run(Mode::Write(&self.event.session_id), |txn| {
            Held::load(txn, id)?.map_or(Ok(false), |mut held| held.set_offered(txn, false))
        });
    }

    pub(super) fn resolve(&mut self) {
        self.stage = Stage::Announce;
        let settled = &mut self.extra().settled;
        let id = settled.settlement.held().map(|held| held.shown.ticket.clone());
        let (Some(id), resolution) = (id, settled.resolution.take()) else { return };
        let Some((approves, resolution)) = resolution else { return self.offer_again(&id) };
        match ticket::resolve(&self.shared.store, &id, approves, &resolution, &self.policy.redaction) {
            // If someone else has answered first, the commit finds out how.
            Ok(_) | Err(Error::Ticket(_)) => {
                let settled = &mut self.extra().settled;
                (settled.settlement.governing, settled.has_ticket) = (None, true);
                self.stage = Stage::Commit;
            }
            // The call stays held.
            Err(Error::Usage(why)) => {
                self.fail(APPROVER, FailureKind::BadOutput.because(why), false);
                self.offer_again(&id);
            }
            Err(error) => {
                self.go_without_store(&error, true);
                self.shared.store_failed(&error, 1);
            }
        }
    }
}

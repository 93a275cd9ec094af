//! Tickets: a held call, a person's answer, and the one time that an approval lets the call through.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{key, session};
use crate::error::Error;
use crate::event::{Event, EventKind, Traits};
use crate::matching::secret;
use crate::run::answer::Action;
use crate::run::verdict::Verdict;
use crate::system::store::{DAY, Entry, Mode, Ruling, Store, Stored, Time, Txn, now, timestamp};
use crate::text;
use crate::text::json;

/// How long a ticket is remembered after it has expired.
const KEPT: Time = 30 * DAY;
/// Bytes of the arguments that a ticket shows.
const SHOWN_BYTES: usize = 1 << 20;
/// Bytes of a reason or of the arguments in one audit record.
const AUDITED_BYTES: usize = 2048;

/// Where a ticket stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TicketState {
    /// It waits for a person.
    Pending,
    /// The call may run once.
    Approved,
    /// The call is denied until the next prompt.
    Rejected,
    /// Nobody answered, or used the approval, in time.
    Expired,
    /// The call has run.
    Spent,
}

/// A held call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ticket {
    /// Its id.
    pub ticket: String,
    /// Where it stands.
    pub state: TicketState,
    /// `ask` or `defer`.
    pub action: Action,
    /// The session that made the call.
    pub session_id: String,
    /// The event that was held.
    pub event: EventKind,
    /// The tool.
    pub tool_name: String,
    /// The final arguments, with credentials masked.
    pub args: Value,
    /// The agent's working directory.
    pub cwd: String,
    /// Why it is held.
    pub reason: Option<String>,
    /// The hooks that hold it.
    pub hooks: Vec<String>,
    /// When it was made, in RFC 3339 form.
    pub created: String,
    /// When it expires, in the same form.
    pub expires: String,
    /// Whole seconds since it was made.
    pub age: i64,
    /// Who resolved it.
    pub by: Option<String>,
    /// What they said.
    pub comment: Option<String>,
}

/// A person's answer to a ticket.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resolution {
    /// Who answers.
    pub by: Option<String>,
    /// Why. The model is told the reason for a rejection.
    pub reason: Option<String>,
    /// On approval: arguments to run with instead. Deny rules still apply to them.
    pub args: Option<Value>,
    /// On approval: a result that stands in for the tool.
    pub result: Option<Value>,
}

/// A ticket as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Held {
    pub(crate) shown: Ticket,
    created: Time,
    deadline: Time,
    /// The keys that lead to it: that of the final arguments, then that of the arguments as they came.
    holds: Vec<String>,
    pub(crate) edited_args: Option<Value>,
    pub(crate) result: Option<Value>,
    /// The project whose audit trail it belongs to.
    #[serde(default)]
    project: String,
    /// The mark of the one attempt that spent it.
    #[serde(default)]
    spender: String,
    /// Whether some host's approver has been asked about it.
    #[serde(default)]
    was_offered: bool,
}

fn random_id() -> Stored<String> {
    let mut random = [0; 8];
    getrandom::fill(&mut random).map_err(|error| Error::Store(format!("no ticket id can be made: {error}")))?;
    Ok(json::hex(&random))
}

/// The prefix of the holds on this session's calls of this tool, or on all its calls.
pub(crate) fn holds_on(event: &Event, project: &str, any_tool: bool) -> String {
    let session = session::name(event, project);
    let tool = if event.kind.has(Traits::TOOL) { &event.tool_name } else { event.kind.name() };
    if any_tool { key("hold", &[session, ""]) } else { key("hold", &[session, tool, ""]) }
}

/// What a person is asked about: a tool's arguments, a prompt, or the model to switch to.
fn question(event: &Event) -> Cow<'_, Value> {
    let name = event.kind.matcher_field().unwrap_or("prompt");
    match event.fields.get(name).filter(|_| !event.kind.has(Traits::TOOL)) {
        Some(subject) => Cow::Owned(json!({name: subject})),
        None => Cow::Borrowed(&event.args),
    }
}

/// The key that binds a ticket to a session, a tool and its arguments.
pub(crate) fn hold_of(event: &Event, project: &str) -> String {
    holds_on(event, project, false) + &json::fingerprint(&question(event))
}

/// The key that leads from a host's id for a call to the ticket that last held it.
pub(crate) fn call_key(session_id: &str, tool_use_id: &str) -> String {
    key("call", &[session_id, tool_use_id])
}

impl Held {
    /// Notes that it holds this call, so that a host which resumes the call can find it.
    pub(crate) fn note_call(&self, txn: &mut dyn Txn, event: &Event) -> Stored<()> {
        let id = event.text("tool_use_id").filter(|_| self.shown.state == TicketState::Pending);
        id.map_or(Ok(()), |id| {
            txn.put(&call_key(&event.session_id, id), self.shown.ticket.clone(), self.deadline + KEPT)
        })
    }

    /// Whether this call is one that it held, and not a twin that ran before. Without an id, it is taken to be.
    pub(crate) fn has_held(&self, txn: &mut dyn Txn, event: &Event) -> Stored<bool> {
        let Some(id) = event.text("tool_use_id") else { return Ok(true) };
        Ok(txn.get(&call_key(&event.session_id, id))?.as_ref() == Some(&self.shown.ticket))
    }

    pub(crate) fn load(txn: &mut dyn Txn, id: &str) -> Stored<Option<Self>> {
        Ok(super::read::<Self>(txn, &key("ticket", &[id]))?.map(|mut held| {
            held.shown.age = (now() - held.created) / 1000;
            if now() >= held.deadline && matches!(held.shown.state, TicketState::Pending | TicketState::Approved) {
                held.shown.state = TicketState::Expired;
            }
            held
        }))
    }

    pub(crate) fn under(txn: &mut dyn Txn, hold: &str) -> Stored<Option<Self>> {
        txn.get(hold)?.map_or(Ok(None), |id| Self::load(txn, &id))
    }

    /// Whether it was raised for these final arguments.
    pub(crate) fn is_for(&self, hold: &str) -> bool {
        self.holds.first().is_some_and(|own| own == hold)
    }

    /// Whether this is the call that the person was shown. The same words in another folder are another call.
    pub(crate) fn covers(&self, hold: &str, cwd: &str) -> bool {
        self.is_for(hold)
            && (cwd.is_empty() || self.shown.cwd.is_empty() || Path::new(cwd) == Path::new(&self.shown.cwd))
    }

    pub(crate) fn raise(
        txn: &mut dyn Txn,
        verdict: &Verdict,
        holds: Vec<String>,
        project: &str,
        ttl: Duration,
    ) -> Stored<Self> {
        let (event, created) = (&verdict.event, now());
        let deadline = created + ttl.as_millis().min(36_500 * DAY as u128) as Time;
        let shown = Ticket {
            ticket: format!("t{}", random_id()?),
            state: TicketState::Pending,
            action: verdict.action,
            session_id: event.session_id.to_string(),
            event: event.kind,
            tool_name: event.tool_name.to_string(),
            args: secret::for_person(&question(event), SHOWN_BYTES),
            cwd: event.cwd.to_string(),
            reason: verdict.reason.as_deref().map(|reason| secret::mask(reason).into()),
            hooks: verdict.hooks.clone(),
            created: timestamp(created),
            expires: timestamp(deadline),
            age: 0,
            by: None,
            comment: None,
        };
        holds.iter().try_for_each(|hold| txn.put(hold, shown.ticket.clone(), deadline + KEPT))?;
        let place = format!("{:020}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
        txn.put(&key("pending", &[&shown.ticket]), place, deadline)?;
        let (project, spender) = (project.into(), String::new());
        let (edited_args, result, was_offered) = (None, None, false);
        let held = Self { shown, created, deadline, holds, edited_args, result, project, spender, was_offered };
        held.save(txn)?;
        Ok(held)
    }

    fn save(&self, txn: &mut dyn Txn) -> Stored<()> {
        if self.shown.state != TicketState::Pending {
            txn.delete(&key("pending", &[&self.shown.ticket]))?;
            txn.make_durable();
        }
        // A spent ticket is only kept for whoever may be waiting on it.
        let expires = if self.shown.state == TicketState::Spent { now() + DAY } else { self.deadline + KEPT };
        let key = key("ticket", &[&self.shown.ticket]);
        super::write(txn, &key, self, expires)?;
        if self.shown.state == TicketState::Rejected {
            self.holds.iter().chain([&key]).for_each(|key| txn.pin(key));
        }
        Ok(())
    }

    /// Notes whether an approver has been asked about it, if it waits. Returns whether that is news.
    pub(crate) fn set_offered(&mut self, txn: &mut dyn Txn, was_offered: bool) -> Stored<bool> {
        if self.shown.state != TicketState::Pending || self.was_offered == was_offered {
            return Ok(false);
        }
        self.was_offered = was_offered;
        self.save(txn).map(|()| true)
    }

    /// Records a person's answer. Only the first counts.
    fn resolve(&mut self, txn: &mut dyn Txn, approves: bool, resolution: &Resolution) -> Stored<()> {
        let Ticket { ticket, state, event, .. } = &self.shown;
        if *state != TicketState::Pending {
            return Err(Error::Ticket(format!("ticket {ticket} is already {}", json::display(&json!(state)))));
        }
        // Otherwise the event would go on as it was, which is not what was approved.
        if approves && resolution.args.is_some() && !event.has(Traits::MODIFY) {
            return Err(Error::Usage(format!("ticket {ticket} holds a {event} event, which has no arguments to edit")));
        }
        if approves && resolution.result.is_some() && !event.has(Traits::TOOL) {
            return Err(Error::Usage(format!("ticket {ticket} holds a {event} event, which takes no result")));
        }
        self.shown.state = if approves { TicketState::Approved } else { TicketState::Rejected };
        self.shown.by = resolution.by.as_deref().map(|by| text::head(&secret::mask(by), 512).into());
        self.shown.comment = resolution.reason.as_deref().map(|reason| secret::mask(reason).into());
        (self.edited_args, self.result) =
            if approves { (resolution.args.clone(), resolution.result.clone()) } else { (None, None) };
        self.save(txn)
    }

    /// The call has run, or is about to. This copy stays approved, for the verdict.
    pub(crate) fn spend(&mut self, txn: &mut dyn Txn) -> Stored<()> {
        self.spender = random_id()?;
        self.close(txn, TicketState::Spent)
    }

    /// The approval ends unused.
    pub(crate) fn lapse(&self, txn: &mut dyn Txn) -> Stored<()> {
        self.close(txn, TicketState::Expired)
    }

    fn close(&self, txn: &mut dyn Txn, state: TicketState) -> Stored<()> {
        self.release(txn)?;
        let mut closed = Self { edited_args: None, result: None, holds: Vec::new(), ..self.clone() };
        closed.shown.state = state;
        closed.save(txn)
    }

    /// For a copy whose [`Self::spend`] seemed to fail, so that its call did not run: whether the store kept it
    /// after all. Then the approval is still owed, and only the holder of this copy can know.
    pub(crate) fn is_owed(&self, txn: &mut dyn Txn) -> Stored<bool> {
        Ok(now() < self.deadline && Self::load(txn, &self.shown.ticket)?.is_some_and(|it| it.spender == self.spender))
    }

    /// It no longer governs its call.
    pub(crate) fn release(&self, txn: &mut dyn Txn) -> Stored<()> {
        for hold in &self.holds {
            if txn.get(hold)?.as_ref() == Some(&self.shown.ticket) {
                txn.delete(hold)?;
            }
        }
        Ok(())
    }
}

/// The tickets that wait for a person, oldest first.
pub(crate) fn pending(txn: &mut dyn Txn) -> Stored<Vec<Ticket>> {
    let (mut listed, mut tickets) = (txn.scan("pending/")?, Vec::new());
    listed.sort_by(|(_, a), (_, b)| a.cmp(b));
    for (key, _) in listed {
        tickets.extend(Held::load(txn, key.trim_start_matches("pending/"))?.map(|held| held.shown));
    }
    tickets.retain(|ticket| ticket.state == TicketState::Pending);
    Ok(tickets)
}

/// A new prompt lifts the session's rejections.
pub(crate) fn forgive(txn: &mut dyn Txn, event: &Event, project: &str) -> Stored<()> {
    for (hold, id) in txn.scan(&holds_on(event, project, true))? {
        if Held::load(txn, &id)?
            .is_none_or(|held| !matches!(held.shown.state, TicketState::Pending | TicketState::Approved))
        {
            txn.delete(&hold)?;
        }
    }
    Ok(())
}

/// Approves or rejects a ticket, and records who did.
pub(crate) fn resolve(store: &Store, id: &str, approves: bool, resolution: &Resolution) -> Stored<Ticket> {
    if resolution.args.as_ref().is_some_and(|args| !args.is_object()) {
        return Err(Error::Usage("edited arguments must be a JSON object".into()));
    }
    let load = |txn: &mut dyn Txn| {
        Held::load(txn, id)?.ok_or_else(|| Error::Ticket(format!("there is no ticket `{id}` in {}", store.name)))
    };
    // The session's lock is the one under which the ticket is spent.
    let session = store.transact(Mode::Read, load)?.shown.session_id;
    store.transact(Mode::Write(&session), |txn| {
        let mut held = load(txn)?;
        held.resolve(txn, approves, resolution)?;
        let ticket = held.shown;
        let ruling = Ruling {
            kind: "resolution",
            hook: ticket.hooks.first().map(Into::into),
            answer: if approves { "approve" } else { "reject" },
            reason: ticket.comment.as_deref().map(|comment| text::head(comment, AUDITED_BYTES).into()),
            ticket: Some(ticket.ticket.clone()),
            by: ticket.by.clone(),
            args: held.edited_args.map(|args| secret::for_person(&args, AUDITED_BYTES)),
        };
        let (session, tool) = (ticket.session_id.as_str().into(), ticket.tool_name.as_str().into());
        let entry = Entry {
            time: now(),
            project: held.project.into(),
            session,
            event: ticket.event,
            tool,
            runs: Vec::new(),
            ruling: Some(Box::new(ruling)),
        };
        // Whoever answers may not have the project's policy, and so not its limit on records.
        txn.append(entry, u64::MAX)?;
        Ok(ticket)
    })
}

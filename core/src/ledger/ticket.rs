//! Tickets: a held call, a person's answer, and the one time that an approval lets the call through.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{hold, key};
use crate::error::Error;
use crate::event::{Event, EventKind, Traits};
use crate::matching::secret::{self, Redaction};
use crate::policy::hook::{Hook, Scope};
use crate::run::answer::{Action, Answer};
use crate::run::verdict::{Match, Opinion};
use crate::system::store::{
    AUDITED_BYTES, Caller, DAY, Entry, Mode, Store, Stored, Summary, Time, Txn, now, timestamp,
};
use crate::text;
use crate::text::json;

/// How long a ticket is remembered after it has expired.
const KEPT: Time = 30 * DAY;
/// Bytes of the arguments that a ticket shows.
const SHOWN_BYTES: usize = 1 << 20;

bitflags::bitflags! {
    /// Who is told of a ticket. The command that answers one has the files' hooks, but not the program's own.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Audience: u8 {
        const FILES = 1;
        const CODE = 1 << 1;
    }
}

impl Audience {
    pub(crate) fn of(hook: &Hook) -> Self {
        if hook.scope == Scope::Session { Self::CODE } else { Self::FILES }
    }
}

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
    /// Who the agent works for. An approval is for this user alone.
    #[serde(default)]
    pub user: Option<Value>,
    /// The type or the id of the subagent that made the call, if one did.
    #[serde(default)]
    pub subagent: Option<String>,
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
    /// What made them match.
    #[serde(default)]
    pub matches: Vec<Match>,
    /// The root of the project whose policy holds it.
    #[serde(default)]
    pub project: String,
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

/// Which waiting tickets to list. Each field that is set must fit.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TicketFilter {
    /// A user's id.
    pub user: Option<String>,
    /// A session's id.
    pub session: Option<String>,
    /// A tool's name.
    pub tool: Option<String>,
}

impl TicketFilter {
    pub(crate) fn admits(&self, ticket: &Ticket) -> bool {
        self.user.as_ref().is_none_or(|id| Caller::is_user(ticket.user.as_ref(), id))
            && self.session.as_ref().is_none_or(|id| *id == ticket.session_id)
            && self.tool.as_ref().is_none_or(|name| *name == ticket.tool_name)
    }
}

/// What the hooks say of a call, for the ticket that may hold it.
#[derive(Clone, Copy)]
pub(crate) struct Request<'r> {
    pub(crate) action: Action,
    pub(crate) reason: Option<&'r str>,
    pub(crate) hooks: &'r [String],
    /// Their lasting names.
    pub(crate) rules: &'r [String],
    pub(crate) matches: &'r [Match],
    pub(crate) ttl: Duration,
    pub(crate) redaction: &'r Redaction,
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
    /// `by` comes from a login, and not from whoever answers.
    #[serde(skip)]
    pub is_verified: bool,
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
    /// Whether its keys name its user, if it has one. Those of an earlier release do not.
    #[serde(default)]
    pub(super) knows_users: bool,
    #[serde(default)]
    pub(crate) rules: Vec<String>,
    /// The agent whose call it holds.
    #[serde(default)]
    agent: Option<String>,
    /// The [`Audience`] that has been told of its answer.
    #[serde(default)]
    told: u8,
}

fn random_id() -> Stored<String> {
    let mut random = [0; 8];
    getrandom::fill(&mut random).map_err(|error| Error::Store(format!("no ticket id can be made: {error}")))?;
    Ok(json::hex(&random))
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
            held.shown.project.clone_from(&held.project);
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

    /// The name of its session, as the ledger has it.
    pub(super) fn session(&self) -> &str {
        if self.shown.session_id.is_empty() { &self.project } else { &self.shown.session_id }
    }

    /// Its own question, put again.
    pub(super) fn asked_again<'r>(&'r self, request: &Request<'r>) -> Request<'r> {
        let Ticket { action, reason, hooks, matches, .. } = &self.shown;
        Request { action: *action, reason: reason.as_deref(), hooks, rules: &self.rules, matches, ..*request }
    }

    /// The event that tells hooks of it.
    pub(crate) fn event(&self, kind: EventKind) -> Event {
        let Ticket { session_id, tool_name, cwd, user, .. } = &self.shown;
        let mut event =
            Event { session_id: session_id.into(), tool_name: tool_name.into(), cwd: cwd.into(), ..Event::new(kind) };
        event.fields.insert("ticket".into(), json!(self.shown));
        event.fields.extend(user.clone().map(|user| ("user".into(), user)));
        event
    }

    /// Of `wanted`, those who have not been told of this ticket's answer. From now on they count as told.
    pub(crate) fn claim_audience(txn: &mut dyn Txn, id: &str, wanted: Audience) -> Stored<Audience> {
        let held = (!wanted.is_empty()).then(|| Self::load(txn, id)).transpose()?.flatten();
        let Some(mut held) = held.filter(|held| wanted.bits() & !held.told != 0) else { return Ok(Audience::empty()) };
        let untold = wanted - Audience::from_bits_truncate(held.told);
        held.told |= wanted.bits();
        held.save(txn).map(|()| untold)
    }

    /// Adds its standing to the hooks' opinions.
    pub(crate) fn weigh_in(&self, opinions: &mut Vec<Opinion>, was_rewritten: bool) {
        let ticket = &self.shown;
        let by = ticket.by.as_deref().unwrap_or("a person");
        let answer = match ticket.state {
            TicketState::Pending if opinions.iter().any(|opinion| opinion.answer.action.holds()) => return,
            TicketState::Pending => Answer::because(ticket.action, ticket.reason.clone().unwrap_or_default()),
            TicketState::Rejected => {
                let comment = ticket.comment.as_ref().map_or(".".into(), |it| format!(": {it}"));
                Answer::because(Action::Deny, format!("Rejected by {by}{comment}"))
            }
            TicketState::Expired => Answer::because(
                Action::Deny,
                format!("Ticket {} expired before this was approved and run.", ticket.ticket),
            ),
            TicketState::Approved | TicketState::Spent => {
                for opinion in opinions.iter_mut().filter(|opinion| opinion.answer.action.holds()) {
                    (opinion.answer.action, opinion.answer.reason) = (Action::Allow, None);
                }
                let action = match () {
                    () if self.result.is_some() => Action::Synthesize,
                    () if was_rewritten || self.edited_args.is_some() => Action::Modify,
                    () => Action::Allow,
                };
                Answer {
                    approves: true,
                    result: self.result.clone(),
                    ..Answer::because(action, format!("Approved by {by}."))
                }
            }
        };
        opinions.push(Opinion {
            hook: ticket.hooks.first().map_or("hookline", String::as_str).into(),
            answer,
            evidence: None,
        });
    }

    pub(crate) fn raise(
        txn: &mut dyn Txn,
        event: &Event,
        request: &Request<'_>,
        holds: Vec<String>,
        project: &str,
    ) -> Stored<Self> {
        let (Caller { user, agent }, created, redaction) = (Caller::of(event), now(), request.redaction);
        let masked = |found: &Match| Match { word: redaction.mask(&found.word).into(), ..found.clone() };
        let deadline = created + request.ttl.as_millis().min(36_500 * DAY as u128) as Time;
        let shown = Ticket {
            ticket: format!("t{}", random_id()?),
            state: TicketState::Pending,
            action: request.action,
            user,
            subagent: event.text("agent_type").or(event.text("agent_id")).map(|name| text::head(name, 512).into()),
            matches: request.matches.iter().map(masked).collect(),
            project: project.into(),
            session_id: event.session_id.to_string(),
            event: event.kind,
            tool_name: event.tool_name.to_string(),
            args: secret::for_person(&hold::question(event), SHOWN_BYTES, redaction),
            cwd: event.cwd.to_string(),
            reason: request.reason.map(|reason| redaction.mask(reason).into()),
            hooks: request.hooks.to_vec(),
            created: timestamp(created),
            expires: timestamp(deadline),
            age: 0,
            by: None,
            comment: None,
        };
        holds.iter().try_for_each(|hold| txn.put(hold, shown.ticket.clone(), deadline + KEPT))?;
        let place = format!("{:020}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
        txn.put(&key("pending", &[&shown.ticket]), place, deadline)?;
        let held = Self {
            shown,
            created,
            deadline,
            holds,
            edited_args: None,
            result: None,
            project: project.into(),
            spender: String::new(),
            was_offered: false,
            knows_users: true,
            rules: request.rules.to_vec(),
            agent,
            told: 0,
        };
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

    /// The call has run though nobody answered here, so a person said yes in the agent's own dialog.
    pub(super) fn approve_in_dialog(&mut self, txn: &mut dyn Txn) -> Stored<()> {
        let resolution = Resolution { by: Some("the agent's dialog".into()), ..Resolution::default() };
        self.resolve(txn, true, &resolution, Redaction::SECRETS)
    }

    /// Records a person's answer, in the ticket and in the audit trail. Only the first counts.
    fn resolve(
        &mut self,
        txn: &mut dyn Txn,
        approves: bool,
        resolution: &Resolution,
        redaction: &Redaction,
    ) -> Stored<()> {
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
        self.shown.comment = resolution.reason.as_deref().map(|reason| redaction.mask(reason).into());
        (self.edited_args, self.result) =
            if approves { (resolution.args.clone(), resolution.result.clone()) } else { (None, None) };
        self.save(txn)?;
        // Whoever answers may not have the project's policy, and so not its limit on records.
        txn.append(self.resolution_entry(resolution.is_verified, redaction), u64::MAX)
    }

    fn resolution_entry(&self, is_verified: bool, redaction: &Redaction) -> Entry {
        let (ticket, shown) = (&self.shown, |value: &Value| secret::for_person(value, AUDITED_BYTES, redaction));
        let summary = Summary {
            kind: "resolution",
            hooks: ticket.hooks.clone(),
            rules: self.rules.clone(),
            answer: if ticket.state == TicketState::Approved { "approve" } else { "reject" },
            reason: ticket.comment.as_deref().map(|comment| text::head(comment, AUDITED_BYTES).into()),
            word: ticket.matches.first().map(|found| found.word.clone()),
            by: ticket.by.clone(),
            is_verified,
            args: self.edited_args.as_ref().map(shown),
            asked: Some(shown(&ticket.args)),
            result: self.result.as_ref().map(shown),
        };
        Entry {
            time: now(),
            project: self.project.as_str().into(),
            policy: None,
            session: ticket.session_id.as_str().into(),
            event: ticket.event,
            tool: ticket.tool_name.as_str().into(),
            caller: Caller { user: ticket.user.clone(), agent: self.agent.clone() },
            ticket: Some(ticket.ticket.clone()),
            runs: Vec::new(),
            summary: Some(Box::new(summary)),
        }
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
        // Nobody has to review it any more, so it keeps as much of the arguments as the audit trail does.
        closed.shown.args = secret::for_person(&self.shown.args, AUDITED_BYTES, &Redaction::default());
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

/// Lets calls under this prefix be asked about again, unless their tickets are in a state that `stays`.
pub(crate) fn forgive(txn: &mut dyn Txn, holds: &str, stays: &[TicketState]) -> Stored<()> {
    for (hold, id) in txn.scan(holds)? {
        if Held::load(txn, &id)?.is_none_or(|held| !stays.contains(&held.shown.state)) {
            txn.delete(&hold)?;
        }
    }
    Ok(())
}

/// Approves or rejects a ticket, and records who did.
pub(crate) fn resolve(
    store: &Store,
    id: &str,
    approves: bool,
    resolution: &Resolution,
    redaction: &Redaction,
) -> Stored<Held> {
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
        held.resolve(txn, approves, resolution, redaction).map(|()| held)
    })
}

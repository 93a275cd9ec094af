//! One call as the ledger knows it, and the ticket that governs it.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::ticket::{Held, Request, TicketState};
use super::{key, session};
use crate::event::{Event, Traits};
use crate::system::store::{Stored, Txn};
use crate::text::json;

/// The prefix of the holds on this session's calls of this tool, or on all its calls.
pub(crate) fn prefix(event: &Event, project: &str, any_tool: bool) -> String {
    let session = session::name(event, project);
    let tool = if event.kind.has(Traits::TOOL) { &event.tool_name } else { event.kind.name() };
    if any_tool { key("hold", &[session, ""]) } else { key("hold", &[session, tool, ""]) }
}

/// What a person is asked about: a tool's arguments, a prompt, or the model to switch to.
pub(super) fn question(event: &Event) -> Cow<'_, Value> {
    let name = event.kind.matcher_field().unwrap_or("prompt");
    match event.fields.get(name).filter(|_| !event.kind.has(Traits::TOOL)) {
        Some(subject) => Cow::Owned(json!({name: subject})),
        None => Cow::Borrowed(&event.args),
    }
}

/// A call that a ticket may hold. Its keys bind that ticket to a session, a user, a tool and its arguments.
pub(crate) struct Hold<'e> {
    event: &'e Event,
    project: &'e str,
    /// That of the final arguments, then that of the arguments as they came.
    pub(crate) keys: Vec<String>,
    /// The same without the user, as tickets had them before they had users.
    anonymous_keys: Vec<String>,
}

/// The ticket that decides a call. If it is approved, this has spent it.
#[derive(Clone)]
pub(crate) struct Governing {
    pub(crate) held: Held,
    pub(crate) is_new: bool,
    /// It was spent before, in a commit that was never acknowledged, and the verdict is in the audit trail already.
    pub(crate) was_recorded: bool,
}

impl<'e> Hold<'e> {
    /// `original` is the event as it came, if hooks have rewritten it.
    pub(crate) fn new(event: &'e Event, original: Option<&Event>, project: &'e str) -> Self {
        let key = |event: &Event| prefix(event, project, false) + &json::fingerprint(&question(event));
        let keys: Vec<_> = std::iter::once(event).chain(original).map(key).collect();
        match event.user().map(|user| json::fingerprint(user.get("id").unwrap_or(&user))) {
            Some(user) => {
                let own = keys.iter().map(|key| format!("{key}-{}", &user[..32])).collect();
                Self { event, project, keys: own, anonymous_keys: keys }
            }
            None => Self { event, project, keys, anonymous_keys: Vec::new() },
        }
    }

    /// Its ticket, and the key of its final arguments as that ticket would have it.
    fn find(&self, txn: &mut dyn Txn) -> Stored<Option<(Held, &str)>> {
        for (keys, is_own) in [(&self.keys, true), (&self.anonymous_keys, false)] {
            for key in keys {
                if let Some(held) = Held::under(txn, key)?.filter(|held| is_own || !held.knows_users) {
                    return Ok(Some((held, &keys[0])));
                }
            }
        }
        Ok(None)
    }

    pub(crate) fn has_ticket(&self, txn: &mut dyn Txn) -> Stored<bool> {
        Ok(self.find(txn)?.is_some())
    }

    /// The call has run, so the host's own dialog must have let it. No approval is left to run it again.
    /// Returns its ticket if nobody had answered that.
    pub(crate) fn close(&self, txn: &mut dyn Txn) -> Stored<Option<Held>> {
        let is_open = |(held, _): &(Held, _)| matches!(held.shown.state, TicketState::Pending | TicketState::Approved);
        let Some((mut held, _)) = self.find(txn)?.filter(is_open) else { return Ok(None) };
        if !held.has_held(txn, self.event)? {
            return Ok(None);
        }
        let was_waiting = held.shown.state == TicketState::Pending;
        if was_waiting {
            held.approve_in_dialog(txn)?;
        }
        held.spend(txn)?;
        Ok(was_waiting.then_some(held))
    }

    /// Finds, raises or spends the call's ticket. `request` has an action that holds if a hook asks for a person.
    /// `doubts` are the approvals that this process may have spent without letting their calls through.
    pub(crate) fn govern(
        &self,
        txn: &mut dyn Txn,
        request: &Request<'_>,
        doubts: &[Held],
    ) -> Stored<Option<Governing>> {
        let (found, cwd) = (self.find(txn)?, &self.event.cwd);
        let is_rejected = found.as_ref().is_some_and(|(held, _)| held.shown.state == TicketState::Rejected);
        for doubt in doubts.iter().filter(|doubt| !is_rejected && doubt.covers(&self.keys[0], cwd)) {
            if doubt.is_owed(txn)? {
                let mut held = doubt.clone();
                return held.spend(txn).map(|()| Some(Governing { held, is_new: false, was_recorded: true }));
            }
        }
        let is_asked = request.action.holds();
        let raise = |txn: &mut dyn Txn, request: &Request<'_>| {
            let held = Held::raise(txn, self.event, request, self.keys.clone(), self.project)?;
            held.note_call(txn, self.event).map(|()| Some(Governing { held, is_new: true, was_recorded: false }))
        };
        let Some((mut held, key)) = found else { return if is_asked { raise(txn, request) } else { Ok(None) } };
        match held.shown.state {
            TicketState::Approved if held.covers(key, cwd) => held.spend(txn)?,
            // The person approved something else, so they are asked again, even if no rule asks any more.
            TicketState::Approved | TicketState::Spent => {
                held.lapse(txn)?;
                return if is_asked { raise(txn, request) } else { raise(txn, &held.asked_again(request)) };
            }
            TicketState::Pending | TicketState::Expired if is_asked && !held.is_for(key) => return raise(txn, request),
            // No prompt comes between two stops, so a refusal to stop counts once.
            TicketState::Rejected | TicketState::Expired if self.event.kind.sends_back() => held.release(txn)?,
            TicketState::Pending => held.note_call(txn, self.event)?,
            TicketState::Rejected | TicketState::Expired => {}
        }
        Ok(Some(Governing { held, is_new: false, was_recorded: false }))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Action;
    use crate::ledger::ticket::{self, Resolution};
    use crate::matching::secret::Redaction;
    use crate::system::store::{Mode, Store};

    fn call(amount: u32, user: &str) -> Event {
        let mut event = Event::call("refund", json!({"amount": amount}));
        event.fields.insert("user".into(), json!({"id": user}));
        event
    }

    /// The id and the state of the ticket that governs the call.
    fn govern(store: &Store, event: &Event, action: Action) -> Option<(String, TicketState)> {
        let (ttl, redaction) = (Duration::from_secs(60), Redaction::SECRETS);
        let request = Request { action, reason: None, hooks: &[], rules: &[], matches: &[], ttl, redaction };
        let governing = store.transact(Mode::Write(""), |txn| Hold::new(event, None, "/p").govern(txn, &request, &[]));
        governing.unwrap().map(|it| (it.held.shown.ticket, it.held.shown.state))
    }

    fn answered(approves: bool) -> (Store, String) {
        let store = Store::new(Some("memory"), false).unwrap();
        let (id, _) = govern(&store, &call(200, "ann"), Action::Ask).unwrap();
        assert_eq!(govern(&store, &call(200, "ann"), Action::Ask), Some((id.clone(), TicketState::Pending)));
        ticket::resolve(&store, &id, approves, &Resolution::default(), Redaction::SECRETS).unwrap();
        (store, id)
    }

    #[test]
    fn an_approval_is_spent_once_by_its_own_user_and_arguments() {
        let (store, id) = answered(true);
        for other in [call(201, "ann"), call(200, "lee")] {
            assert_eq!(govern(&store, &other, Action::Ask).unwrap().1, TicketState::Pending);
        }
        assert_eq!(govern(&store, &call(200, "ann"), Action::Ask), Some((id, TicketState::Approved)));
        assert_eq!(govern(&store, &call(200, "ann"), Action::Ask).unwrap().1, TicketState::Pending);
    }

    #[test]
    fn a_rejection_outlives_its_rule() {
        let (store, id) = answered(false);
        assert_eq!(govern(&store, &call(200, "ann"), Action::Allow), Some((id, TicketState::Rejected)));
        assert_eq!(govern(&store, &call(300, "ann"), Action::Allow), None);
    }
}

//! Tickets and the audit trail, for the people who answer and read them.

use super::Engine;
use crate::error::Error;
use crate::ledger::key;
use crate::ledger::ticket::{self, Held, Resolution, Ticket};
use crate::system::store::{LogFilter, Mode, NEVER, Record};

impl Engine {
    /// Where state is kept, as it may be shown.
    pub fn store_name(&self) -> &str {
        &self.shared.store.name
    }

    /// The tickets that wait for a person, oldest first.
    pub fn pending(&self) -> Result<Vec<Ticket>, Error> {
        self.shared.store.transact(Mode::Read, ticket::pending)
    }

    /// One ticket, in whatever state.
    pub fn ticket(&self, id: &str) -> Result<Option<Ticket>, Error> {
        self.shared.store.transact(Mode::Read, |txn| Ok(Held::load(txn, id)?.map(|held| held.shown)))
    }

    /// The ticket that last held the call with this `tool_use_id`, in whatever state.
    pub fn ticket_for(&self, tool_use_id: &str, session_id: &str) -> Result<Option<Ticket>, Error> {
        let key = ticket::call_key(session_id, tool_use_id);
        self.shared.store.transact(Mode::Read, |txn| Ok(Held::under(txn, &key)?.map(|held| held.shown)))
    }

    /// Lets the held call through once. It is an error if the ticket is not pending.
    pub fn approve(&self, id: &str, resolution: &Resolution) -> Result<Ticket, Error> {
        self.resolve(id, true, resolution)
    }

    /// Denies the held call until the next prompt. It is an error if the ticket is not pending.
    pub fn reject(&self, id: &str, resolution: &Resolution) -> Result<Ticket, Error> {
        self.resolve(id, false, resolution)
    }

    pub(crate) fn resolve(&self, id: &str, approves: bool, resolution: &Resolution) -> Result<Ticket, Error> {
        ticket::resolve(&self.shared.store, id, approves, resolution)
    }

    /// Arms the guards that these earlier calls of one session arm, unless the store knows that session.
    pub(crate) fn arm_from_history(&self, calls: &[crate::Event]) {
        self.shared.arm_from_history(&self.policy(), calls);
    }

    /// Audit records, oldest first.
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Record>, Error> {
        self.shared.store.transact(Mode::Read, |txn| txn.log(filter))
    }

    /// Keeps a front end's own note in the store, such as when an agent last called.
    pub fn set_note(&self, name: &str, text: &str) -> Result<(), Error> {
        self.shared.store.transact(Mode::Write(name), |txn| txn.put(&key("note", &[name]), text.into(), NEVER))
    }

    /// A note that [`Self::set_note`] has kept.
    pub fn note(&self, name: &str) -> Result<Option<String>, Error> {
        self.shared.store.transact(Mode::Read, |txn| txn.get(&key("note", &[name])))
    }
}

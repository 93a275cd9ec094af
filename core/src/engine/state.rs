//! Tickets and the audit trail, for the people who answer and read them.

use std::sync::Arc;

use super::Engine;
use crate::error::Error;
use crate::event::EventKind;
use crate::host::Operation;
use crate::ledger::key;
use crate::ledger::stats::Stats;
use crate::ledger::ticket::{self, Audience, Held, Resolution, Ticket, TicketFilter};
use crate::run::{Reach, Reply, Run};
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

    /// Those of them that fit the filter.
    pub fn pending_for(&self, filter: &TicketFilter) -> Result<Vec<Ticket>, Error> {
        Ok(self.pending()?.into_iter().filter(|ticket| filter.admits(ticket)).collect())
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

    /// Approves or rejects a ticket, and tells the callbacks too. [`Self::approve`] and [`Self::reject`] tell only the
    /// files' hooks, and leave the callbacks until the call is next checked.
    pub fn start_resolution(
        self: &Arc<Self>,
        id: &str,
        approves: bool,
        resolution: Resolution,
    ) -> Operation<Result<Ticket, Error>> {
        let id = id.to_owned();
        Operation::new(self, async move |runner| runner.resolve(id, approves, resolution).await)
    }

    pub(crate) fn resolve(&self, id: &str, approves: bool, resolution: &Resolution) -> Result<Ticket, Error> {
        let (ticket, announcement) = self.store_resolution(id, approves, resolution, Audience::FILES)?;
        announcement.into_iter().for_each(|run| drop(run.drive(|_| Reply::Failed("there is no host to ask".into()))));
        Ok(ticket)
    }

    /// Also returns the run that tells this audience.
    pub(crate) fn store_resolution(
        &self,
        id: &str,
        approves: bool,
        resolution: &Resolution,
        audience: Audience,
    ) -> Result<(Ticket, Option<Run>), Error> {
        let (policy, store) = (self.policy(), &self.shared.store);
        let held = ticket::resolve(store, id, approves, resolution, &policy.redaction)?;
        // Another project's files are not the ones to hear of it.
        // Files that are named, as on a team's server, are the ticket's own if they hold its rule.
        let is_named = self.source.options.discover.is_none();
        let is_own = held.shown.project == *policy.project
            || is_named && policy.hooks.iter().any(|hook| held.rules.contains(&hook.lasting_name()));
        let audience = if is_own { audience } else { audience - Audience::FILES };
        let wanted = audience & policy.audience(EventKind::TicketResolved);
        let claim = || store.transact(Mode::Write(&held.shown.session_id), |txn| Held::claim_audience(txn, id, wanted));
        // If this fails the answer stands, and the call's next check tells them.
        let untold = (!wanted.is_empty()).then(claim).and_then(Result::ok).filter(|untold| !untold.is_empty());
        let tell = |untold| {
            Run::new(Arc::clone(&self.shared), policy, held.event(EventKind::TicketResolved), Reach::Nested(untold))
        };
        let run = untold.map(tell);
        Ok((held.shown, run))
    }

    /// How each hook of the policy has fared in the records that fit the filter.
    pub fn stats(&self, filter: &LogFilter) -> Result<Stats, Error> {
        let mut stats = Stats::new(self.policy().hooks.iter().map(|hook| (hook.id.to_string(), hook.lasting_name())));
        let mut page = LogFilter { after: Some(filter.after.unwrap_or(0)), limit: Some(4096), ..filter.clone() };
        loop {
            let records = self.log(&page)?;
            let Some(last) = records.last() else { return Ok(stats) };
            page.after = Some(last.id);
            records.into_iter().for_each(|record| stats.add(record));
        }
    }

    /// Audit records, oldest first.
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Record>, Error> {
        self.shared.store.catch_up();
        self.shared.store.transact(Mode::Read, |txn| txn.log(filter))
    }

    /// Keeps a front end's own note in the store, such as when an agent last called.
    pub fn set_note(&self, name: &str, text: &str) -> Result<(), Error> {
        self.shared.store.transact(Mode::Write(name), |txn| txn.put(&key("note", &[name]), text.into(), NEVER))
    }

    /// Keeps these notes unless that would mean waiting for the store.
    #[doc(hidden)]
    pub fn offer_notes(&self, names: &[String], text: &str) -> Result<(), Error> {
        self.shared.store.transact(Mode::Optional, |txn| {
            names.iter().try_for_each(|name| txn.put(&key("note", &[name]), text.into(), NEVER))
        })
    }

    /// A note that [`Self::set_note`] has kept.
    pub fn note(&self, name: &str) -> Result<Option<String>, Error> {
        self.shared.store.transact(Mode::Read, |txn| txn.get(&key("note", &[name])))
    }
}

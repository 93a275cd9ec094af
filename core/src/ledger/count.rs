//! The counts behind `limit`.

use std::time::Duration;

use super::key;
use crate::system::store::{Stored, Time, Txn};

/// Calls within this part of a window are kept as one entry, with the latest one's time, so that a count stays small.
const SLICES: Time = 1000;

/// What a call would add to one count.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Charge {
    pub(crate) key: String,
    pub(crate) amount: f64,
    window: Option<Time>,
}

/// When, and how much.
type Entries = Vec<(Time, f64)>;

impl Charge {
    /// A count without a window lasts as long as its session.
    pub(crate) fn new(limit: &str, per: &str, session: &str, amount: f64, window: Option<Duration>) -> Self {
        let key = if window.is_some() { key("count", &["", limit, per]) } else { key("count", &[session, limit, per]) };
        Self { key, amount, window: window.map(|window| window.as_millis() as Time) }
    }

    fn entries(&self, txn: &mut dyn Txn, now: Time) -> Stored<Entries> {
        let mut entries: Entries = super::read(txn, &self.key)?.unwrap_or_default();
        entries.retain(|(time, _)| self.window.is_none_or(|window| *time > now - window));
        Ok(entries)
    }

    /// Whether it would take the count past `max`. Until the transaction ends, no other can change the count.
    pub(crate) fn exceeds(&self, txn: &mut dyn Txn, max: f64, now: Time) -> Stored<bool> {
        txn.lock(&self.key)?;
        let total = self.entries(txn, now)?.iter().map(|(_, amount)| amount).sum::<f64>() + self.amount;
        // 0.1 and 0.2 must fit in 0.3.
        Ok(total > max * (1.0 + 1e-12))
    }

    pub(crate) fn add(&self, txn: &mut dyn Txn, now: Time) -> Stored<()> {
        let (mut entries, slice) = (self.entries(txn, now)?, self.window.map_or(Time::MAX, |it| (it / SLICES).max(1)));
        match entries.last_mut().filter(|(time, _)| time / slice == now / slice) {
            Some((time, amount)) => (*time, *amount) = (now.max(*time), *amount + self.amount),
            None => entries.push((now, self.amount)),
        }
        let expires = crate::system::store::now() + self.window.unwrap_or(super::session::IDLE);
        super::write(txn, &self.key, &entries, expires)?;
        txn.pin(&self.key);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::store::{Mode, Store};

    #[test]
    fn a_window_slides() {
        let store = Store::new(Some("memory"), false).unwrap();
        let charge = |amount| Charge::new("refunds", "u1", "s", amount, Some(Duration::from_secs(60)));
        let exceeds =
            |amount, now| store.transact(Mode::Write("s"), |txn| charge(amount).exceeds(txn, 0.3, now)).unwrap();
        store
            .transact(Mode::Write("s"), |txn| charge(0.1).add(txn, 0).and_then(|()| charge(0.1).add(txn, 30_000)))
            .unwrap();
        assert_eq!([exceeds(0.1, 59_000), exceeds(0.2, 59_000), exceeds(0.2, 61_000)], [false, true, false]);
    }
}

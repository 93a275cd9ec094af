//! What a process remembers in case its store fails, so that an outage loosens no verdict, then or afterwards.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::ledger::session::Progress;
use crate::ledger::ticket::Held;
use crate::system::store::delay_forks;

/// Of sessions, and of holds.
const MOST_KEYS: usize = 20_000;
const MOST_DOUBTS: usize = 256;

#[derive(Default)]
pub(super) struct Backlog {
    lists: Mutex<Lists>,
    has_unsaved: AtomicBool,
    has_holds: AtomicBool,
}

#[derive(Default)]
struct Lists {
    /// By session.
    unsaved: BTreeMap<String, Progress>,
    doubts: VecDeque<Held>,
    /// The keys of the calls that this process has seen held or rejected.
    holds: BTreeSet<String>,
}

/// What one session's next transaction has to make good.
#[derive(Default)]
pub(super) struct Unsaved {
    pub(super) unsaved: Progress,
    /// Approvals that were spent in a transaction that failed, or seemed to.
    pub(super) doubts: Vec<Held>,
}

impl Backlog {
    fn with<T>(&self, work: impl FnOnce(&mut Lists) -> T) -> T {
        let _no_fork = delay_forks();
        let mut lists = self.lists.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = work(&mut lists);
        self.has_unsaved.store(!lists.unsaved.is_empty() || !lists.doubts.is_empty(), Ordering::Release);
        self.has_holds.store(!lists.holds.is_empty(), Ordering::Release);
        outcome
    }

    pub(super) fn debts(&self, session: &str) -> Option<Unsaved> {
        let read = |lists: &mut Lists| Unsaved {
            unsaved: lists.unsaved.get(session).cloned().unwrap_or_default(),
            doubts: lists.doubts.iter().filter(|held| held.shown.session_id == session).cloned().collect(),
        };
        let debts = self.has_unsaved.load(Ordering::Acquire).then(|| self.with(read));
        debts.filter(|debts| !debts.unsaved.is_empty() || !debts.doubts.is_empty())
    }

    pub(super) fn owe(&self, session: &str, progress: Progress) {
        self.with(|Lists { unsaved, .. }| {
            if unsaved.len() >= MOST_KEYS && !unsaved.contains_key(session) {
                unsaved.pop_first();
            }
            unsaved.entry(session.into()).or_default().add(progress);
        });
    }

    /// The store now has this much of the session's progress.
    pub(super) fn saved(&self, session: &str, progress: &Progress) {
        self.with(|Lists { unsaved, .. }| {
            if unsaved.get(session) == Some(progress) {
                unsaved.remove(session);
            }
        });
    }

    pub(super) fn doubt(&self, held: Held) {
        self.with(|Lists { doubts, .. }| {
            doubts.truncate(MOST_DOUBTS - 1);
            doubts.push_front(held);
        });
    }

    /// Notes how the store has decided the call with these keys. `spent` is the ticket that let it through.
    pub(super) fn decided(&self, keys: Vec<String>, spent: Option<&str>) {
        self.with(|Lists { holds, doubts, .. }| {
            doubts.retain(|held| Some(&*held.shown.ticket) != spent);
            for key in keys {
                if spent.is_some() {
                    holds.remove(&key);
                } else if holds.insert(key) && holds.len() > MOST_KEYS {
                    holds.pop_first();
                }
            }
        });
    }

    pub(super) fn knows_hold(&self, keys: impl FnOnce() -> Vec<String>) -> bool {
        let keys = self.has_holds.load(Ordering::Acquire).then(keys);
        keys.is_some_and(|keys| self.with(|lists| keys.iter().any(|key| lists.holds.contains(key))))
    }
}

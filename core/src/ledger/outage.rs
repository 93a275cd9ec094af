//! What a process remembers in case its store fails, so that an outage loosens no verdict, then or afterwards.
//!
//! Armed guards and held calls are also left as notes on the local disk, for the processes that come later.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::session::Progress;
use super::ticket::Held;
use crate::system::store::{LocalNote, Store, delay_forks};

/// Past this many holds, the notes on disk still tell.
const MOST_HOLDS: usize = 20_000;
const MOST_DOUBTS: usize = 256;

pub(crate) struct Outage {
    /// The name of the store, if it is one that can fail.
    store: Option<String>,
    state: Mutex<State>,
    /// Whether `state` has anything that a run would have to look at.
    is_active: AtomicBool,
}

#[derive(Default)]
struct State {
    /// Why the store last failed, until it works again.
    cause: Option<String>,
    /// It has failed to write, so a read that works does not end the outage.
    is_unwritable: bool,
    lost_records: u64,
    /// Send-backs since the store last counted one.
    uncounted_send_backs: u32,
    /// By session.
    unsaved: BTreeMap<String, Progress>,
    doubts: VecDeque<Held>,
    /// The keys of the calls that this process has seen held or rejected.
    holds: BTreeSet<String>,
}

/// What one session's next transaction has to make good.
#[derive(Default)]
pub(crate) struct Unsaved {
    pub(crate) progress: Progress,
    /// Approvals that were spent in a transaction that failed, or seemed to.
    pub(crate) doubts: Vec<Held>,
}

impl Unsaved {
    pub(crate) fn is_empty(&self) -> bool {
        self.progress.is_empty() && self.doubts.is_empty()
    }
}

impl Outage {
    pub(crate) fn new(store: &Store) -> Self {
        Self { store: store.can_fail().then(|| store.name.clone()), state: Mutex::default(), is_active: false.into() }
    }

    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        let _no_fork = delay_forks();
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = work(&mut state);
        let is_active = state.cause.is_some() || !state.unsaved.is_empty() || !state.doubts.is_empty();
        self.is_active.store(is_active || state.uncounted_send_backs > 0, Ordering::Release);
        outcome
    }

    fn if_active<T>(&self, work: impl FnOnce(&mut State) -> Option<T>) -> Option<T> {
        self.is_active.load(Ordering::Acquire).then(|| self.with(work)).flatten()
    }

    fn note(&self, session: &str, key: &str) -> Option<LocalNote> {
        LocalNote::named(&[self.store.as_ref()?, session, key])
    }

    /// Notes a failure. Returns a warning for the host if it begins an outage.
    pub(crate) fn failed(&self, cause: &str, lost_records: usize, is_unwritable: bool) -> Option<String> {
        self.with(|state| {
            state.lost_records += lost_records as u64;
            state.is_unwritable = if lost_records > 0 { is_unwritable } else { state.is_unwritable };
            let is_new = state.cause.is_none();
            state.cause.get_or_insert_with(|| cause.into());
            is_new.then(|| format!("{cause}; calls that need it are denied, and audit records are lost"))
        })
    }

    /// Notes a read or a write that has worked. Returns a warning for the host if it ends an outage.
    pub(crate) fn worked(&self, has_written: bool) -> Option<String> {
        self.if_active(|state| {
            state.cause.take_if(|_| has_written || !state.is_unwritable)?;
            state.is_unwritable = false;
            Some(format!("the store works again; {} audit records have been lost", state.lost_records))
        })
    }

    /// Why the store is failing, if it is, and how many audit records have been lost so far.
    pub(crate) fn report(&self) -> (Option<String>, u64) {
        self.with(|state| (state.cause.clone(), state.lost_records))
    }

    /// Counts a send-back that the store cannot. Returns whether it is within `most`.
    pub(crate) fn counts_send_back(&self, most: u32) -> bool {
        self.with(|state| {
            state.uncounted_send_backs += 1;
            state.uncounted_send_backs <= most
        })
    }

    pub(crate) fn unsaved(&self, session: &str) -> Unsaved {
        let read = |state: &mut State| Unsaved {
            progress: state.unsaved.get(session).cloned().unwrap_or_default(),
            doubts: state.doubts.iter().filter(|held| held.session() == session).cloned().collect(),
        };
        self.if_active(|state| Some(read(state))).unwrap_or_default()
    }

    /// Keeps what could not be written. Returns whether later processes can learn of the `guards` that it arms.
    pub(crate) fn keep<'k>(&self, session: &str, progress: Progress, guards: impl Iterator<Item = &'k String>) -> bool {
        let mut notes = guards.filter(|key| progress.armed.contains(*key)).map(|key| self.note(session, key));
        let is_noted = notes.all(|note| note.is_some_and(|note| note.write("").is_ok()));
        drop(notes);
        if !progress.is_empty() {
            self.with(|state| state.unsaved.entry(session.into()).or_default().add(progress));
        }
        is_noted
    }

    /// Takes over those of these `guards` that another process has armed and could not write.
    pub(crate) fn take_up_notes<'k>(&self, session: &str, guards: impl Iterator<Item = &'k String>) {
        let armed = guards.filter(|key| self.note(session, key).is_some_and(|note| note.exists())).cloned().collect();
        self.keep(session, Progress { armed, ..Progress::default() }, std::iter::empty());
    }

    /// The store now has this much of the session's progress.
    pub(crate) fn saved(&self, session: &str, progress: &Progress) {
        progress.armed.iter().filter_map(|key| self.note(session, key)).for_each(|note| note.remove());
        self.if_active(|state| {
            state.uncounted_send_backs = 0;
            (state.unsaved.get(session) == Some(progress)).then(|| state.unsaved.remove(session))
        });
    }

    pub(crate) fn doubt(&self, held: Held) {
        self.with(|State { doubts, .. }| {
            doubts.truncate(MOST_DOUBTS - 1);
            doubts.push_front(held);
        });
    }

    /// Notes how the store has decided the call with these keys. `spent` is the ticket that let it through.
    pub(crate) fn decided(&self, keys: &[String], spent: Option<&str>) {
        if self.store.is_none() {
            return;
        }
        for note in keys.iter().filter_map(|key| self.note("", key)) {
            if spent.is_some() {
                note.remove();
            } else if !note.exists() {
                // If it cannot be written, this process still remembers.
                let _ = note.write("");
            }
        }
        self.with(|State { holds, doubts, .. }| {
            doubts.retain(|held| Some(&*held.shown.ticket) != spent);
            for key in keys {
                if spent.is_some() {
                    holds.remove(key);
                } else if holds.insert(key.clone()) && holds.len() > MOST_HOLDS {
                    holds.pop_first();
                }
            }
        });
    }

    /// Whether some process on this machine has seen the call with these keys held or rejected.
    pub(crate) fn knows_hold(&self, keys: &[String]) -> bool {
        self.with(|state| keys.iter().any(|key| state.holds.contains(key)))
            || keys.iter().any(|key| self.note("", key).is_some_and(|note| note.exists()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outage() -> Outage {
        Outage::new(&Store::new(Some("memory"), false).unwrap())
    }

    #[test]
    fn the_host_is_warned_once_at_each_end() {
        let outage = outage();
        assert!(outage.failed("the disk is full", 2, true).is_some());
        assert_eq!(outage.failed("the disk is full", 1, true), None);
        assert_eq!(outage.worked(false), None, "a read does not show that it can write");
        assert!(outage.worked(true).unwrap().contains("3 audit records"));
        assert_eq!(outage.worked(true), None);
    }

    #[test]
    fn progress_is_kept_until_all_of_it_is_saved() {
        let (outage, armed) = (outage(), |key: &str| Progress { armed: [key.into()].into(), ..Progress::default() });
        outage.keep("s", armed("a"), std::iter::empty());
        let first = outage.unsaved("s").progress;
        outage.keep("s", armed("b"), std::iter::empty());
        outage.saved("s", &first);
        assert_eq!(outage.unsaved("s").progress.armed.len(), 2);
        outage.saved("s", &outage.unsaved("s").progress);
        assert!(outage.unsaved("s").is_empty());
    }
}

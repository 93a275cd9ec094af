//! What one session has done, and what it has used of its budgets.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::memory::{Change, Memory};
use crate::event::Event;
use crate::policy::hook::Hook;
use crate::system::store::{DAY, Stored, Time, Txn, now};

/// A session with no prompt, stop or change for this long is forgotten.
pub(super) const IDLE: Time = 30 * DAY;
const MOST_AGENTS: usize = 128;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Session {
    /// The keys of the `after` milestones that have been reached.
    pub(crate) armed: BTreeSet<String>,
    /// Those of the `until` milestones that have been reached since the last prompt.
    pub(crate) disarmed: BTreeSet<String>,
    /// The pairs of `after` and `until` whose `until` came last.
    pub(crate) lifted: BTreeSet<String>,
    pub(crate) memory: Memory,
    /// By agent. The main agent has the empty name.
    pub(crate) budgets: BTreeMap<String, Budget>,
    /// When it was last written.
    saved: Time,
}

/// What has happened in a session, to be added to its history.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Progress {
    /// A prompt came before these milestones.
    pub(crate) begins_run: bool,
    pub(crate) armed: BTreeSet<String>,
    pub(crate) disarmed: BTreeSet<String>,
    /// These came after whatever was armed.
    pub(crate) lifted: BTreeSet<String>,
    pub(crate) remembered: Vec<Change>,
}

impl Progress {
    pub(crate) fn is_empty(&self) -> bool {
        !self.begins_run && self.armed.is_empty() && self.disarmed.is_empty() && self.remembered.is_empty()
    }

    pub(crate) fn add(&mut self, later: Self) {
        if later.begins_run {
            self.disarmed.clear();
        }
        self.begins_run |= later.begins_run;
        self.lifted.retain(|key| !later.armed.contains(key));
        self.lifted.extend(later.lifted);
        self.remembered.extend(later.remembered);
        self.armed.extend(later.armed);
        self.disarmed.extend(later.disarmed);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Budget {
    pub(crate) send_backs: u32,
    pub(crate) by_hook: BTreeMap<String, u32>,
    pub(crate) context_chars: usize,
    /// Only the session's start has used it, and that counts toward the first run.
    pub(crate) is_opening: bool,
}

/// The name that an event's state is kept under. Events with no session share one, but only within their project.
pub(crate) fn name<'e>(event: &'e Event, project: &'e str) -> &'e str {
    if event.session_id.is_empty() { project } else { &event.session_id }
}

/// The prefixes of what is kept for a session beside it, and ends with it.
pub(crate) fn side_prefixes(id: &str) -> [String; 2] {
    ["count", "seen"].map(|kind| super::key(kind, &[id, ""]))
}

impl Session {
    pub(crate) fn load(txn: &mut dyn Txn, id: &str) -> Stored<Self> {
        Ok(super::read(txn, &super::key("session", &[id]))?.unwrap_or_default())
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.armed.is_empty() && self.disarmed.is_empty() && self.budgets.is_empty() && self.memory.is_empty()
    }

    /// Writes it if it differs from how it was read, or to show that it is not idle.
    pub(crate) fn save(self, txn: &mut dyn Txn, id: &str, as_read: &Self) -> Stored<()> {
        let (key, saved) = (super::key("session", &[id]), now());
        match self.is_blank() {
            true if as_read.is_blank() => Ok(()),
            true => txn.delete(&key),
            false if self == *as_read && saved - self.saved < DAY => Ok(()),
            false => {
                let is_armed = !self.armed.is_empty() || !self.memory.is_empty();
                super::write(txn, &key, &Self { saved, ..self }, saved + IDLE)?;
                if is_armed {
                    txn.pin(&key);
                }
                Ok(())
            }
        }
    }

    /// Whether `after`, `until` and `once` let the hook apply.
    pub(crate) fn admits(&self, hook: &Hook) -> bool {
        let is_over =
            match hook.after.as_ref().and_then(|it| it.pair_key.as_ref()).filter(|it| self.armed.contains(*it)) {
                Some(pair) => self.lifted.contains(pair),
                None => hook.until.as_ref().is_some_and(|until| self.disarmed.contains(&until.key)),
            };
        (hook.after.is_none() || hook.armed_by().any(|key| self.armed.contains(key)))
            && !is_over
            && hook.once.as_deref().is_none_or(|key| !self.armed.contains(key))
    }

    pub(crate) fn may_send_back(&self, agent: &str, hook: &Hook, ceiling: u32) -> bool {
        let budget = self.budgets.get(agent);
        let own = budget.and_then(|budget| budget.by_hook.get(&*hook.id)).copied().unwrap_or(0);
        budget.map_or(0, |budget| budget.send_backs) < ceiling && hook.max_denials.is_none_or(|most| own < most)
    }

    /// Some hosts never report that a subagent has stopped. Past a bound, those that were never sent back are forgotten.
    pub(crate) fn budget(&mut self, agent: &str) -> &mut Budget {
        if self.budgets.len() >= MOST_AGENTS && !self.budgets.contains_key(agent) {
            self.budgets.retain(|name, budget| name.is_empty() || budget.send_backs > 0);
        }
        self.budgets.entry(agent.into()).or_default()
    }

    /// A session that can be resumed still knows what it has read, so its guards stay armed.
    pub(crate) fn end(&mut self, txn: &mut dyn Txn, id: &str, can_resume: bool) -> Stored<()> {
        if can_resume {
            (self.disarmed, self.budgets) = Default::default();
            return Ok(());
        }
        *self = Self { saved: self.saved, ..Self::default() };
        for prefix in side_prefixes(id) {
            txn.scan(&prefix)?.iter().try_for_each(|(key, _)| txn.delete(key))?;
        }
        Ok(())
    }

    pub(crate) fn advance(&mut self, progress: &Progress) {
        if progress.begins_run {
            self.disarmed.clear();
            self.budgets.retain(|_, budget| std::mem::take(&mut budget.is_opening));
        }
        self.armed.extend(progress.armed.iter().cloned());
        self.disarmed.extend(progress.disarmed.iter().cloned());
        self.lifted.retain(|key| !progress.armed.contains(key));
        self.lifted.extend(progress.lifted.iter().filter(|key| self.armed.contains(*key)).cloned());
        progress.remembered.iter().for_each(|change| self.memory.apply(change));
    }
}

//! What the audit trail says of each rule.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::system::store::Record;

/// How one hook has fared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HookStats {
    /// How often it had something to say. A held call counts once, however often it was checked.
    pub fired: u64,
    /// How many of the calls that it held a person then approved.
    pub approved: u64,
    /// And how many they rejected.
    pub rejected: u64,
    /// How often it failed.
    pub failed: u64,
    /// When it last fired, in RFC 3339 form.
    pub last: Option<String>,
}

/// What a policy has been doing.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Every hook of the policy as it is now, by id.
    pub hooks: BTreeMap<String, HookStats>,
    /// By hour, such as `2030-01-31T09`, how many verdicts had each action.
    pub hours: BTreeMap<String, BTreeMap<String, u64>>,
    /// Each hook's id, by the name under which the trail follows it when its line changes.
    #[serde(skip)]
    ids: foldhash::HashMap<String, String>,
    #[serde(skip)]
    counted_holds: foldhash::HashSet<(String, String)>,
}

impl Stats {
    /// `hooks` gives each one's id and lasting name.
    pub(crate) fn new(hooks: impl Iterator<Item = (String, String)>) -> Self {
        let mut stats = Self::default();
        for (id, rule) in hooks {
            stats.hooks.insert(id.clone(), HookStats::default());
            stats.ids.insert(rule, id);
        }
        stats
    }

    pub(crate) fn add(&mut self, record: Record) {
        if record.kind == "verdict" {
            let ticket = record.ticket.map(|ticket| (record.answer.clone(), ticket));
            if ticket.is_some_and(|ticket| !self.counted_holds.insert(ticket)) {
                return;
            }
            let hour = self.hours.entry(record.time.chars().take("2030-01-31T09".len()).collect()).or_default();
            *hour.entry(record.answer).or_default() += 1;
            return;
        }
        for rule in if record.rules.is_empty() { record.hook.into_iter().collect() } else { record.rules } {
            let Some(hook) = self.ids.get(&rule).and_then(|id| self.hooks.get_mut(id)) else { continue };
            hook.failed += u64::from(record.failure.is_some());
            match (record.kind.as_str(), record.answer.as_str()) {
                ("resolution", "approve") => hook.approved += 1,
                ("resolution", _) => hook.rejected += 1,
                (_, "failed" | "started") => {}
                // A notification has nothing to say. It has fired if it has run.
                (_, "allow") if record.reason.is_none() && !record.event.starts_with("Ticket") => {}
                (_, "allow") if record.reason.is_none() => {
                    (hook.fired, hook.last) = (hook.fired + 1, Some(record.time.clone()));
                }
                _ if record.ticket.clone().is_some_and(|ticket| !self.counted_holds.insert((rule, ticket))) => {}
                _ => (hook.fired, hook.last) = (hook.fired + 1, Some(record.time.clone())),
            }
        }
    }
}

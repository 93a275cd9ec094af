//! A store that lasts as long as the process, in bounded memory.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::{Backend, Entry, LogFilter, Mode, NEVER, Pace, Record, Stored, Time, Txn, now};

/// Past this many values of one kind that are not pinned, the half with the least claim to stay is dropped.
const MOST_OF_A_KIND: usize = 20_000;
const MOST_RECORDS: u64 = 10_000;

#[derive(Default)]
pub(super) struct Memory {
    tables: Mutex<Tables>,
    has_values: AtomicBool,
}

struct Slot {
    value: String,
    expires: Time,
    lifetime: Time,
    /// When it would expire if each read renewed it: a session that is in use outlasts the idle ones.
    claim: Time,
    is_pinned: bool,
}

#[derive(Default)]
struct Tables {
    values: BTreeMap<String, Slot>,
    /// Values put since the last sweep.
    unswept: usize,
    trail: VecDeque<Entry>,
    /// Records ever appended, and those of them that have been dropped.
    appended: u64,
    dropped: u64,
}

impl Backend for Memory {
    fn transact(&self, _: Mode<'_>, work: &mut dyn FnMut(&mut dyn Txn) -> Stored<()>) -> Stored<()> {
        let mut tables = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = work(&mut *tables);
        if tables.unswept > (MOST_OF_A_KIND / 2).max(tables.values.len() / 4) {
            tables.sweep();
        }
        self.has_values.store(!tables.values.is_empty(), Ordering::Release);
        outcome
    }

    fn pace(&self) -> Pace {
        Pace::Immediate
    }

    fn is_blank(&self) -> bool {
        !self.has_values.load(Ordering::Acquire)
    }
}

impl Tables {
    fn under(&self, prefix: &str) -> impl Iterator<Item = (&String, &Slot)> {
        let from = self.values.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.take_while(move |(key, _)| key.starts_with(prefix)).filter(|(_, slot)| slot.expires > now())
    }

    /// By kind, which is a key's first part, so that a flood of sessions cannot push out a ticket.
    fn sweep(&mut self) {
        fn kind(key: &str) -> &str {
            key.split('/').next().unwrap_or_default()
        }
        let mut claims: BTreeMap<&str, Vec<Time>> = BTreeMap::new();
        let droppable = self.values.iter().filter(|(_, slot)| !slot.is_pinned);
        droppable.for_each(|(key, slot)| claims.entry(kind(key)).or_default().push(slot.claim));
        claims.retain(|_, times| times.len() > MOST_OF_A_KIND);
        let median = |(kind, mut times): (&str, Vec<Time>)| {
            let middle = times.len() / 2;
            (kind.to_owned(), *times.select_nth_unstable(middle).1)
        };
        let (cutoffs, now): (BTreeMap<_, _>, _) = (claims.into_iter().map(median).collect(), now());
        self.values.retain(|key, slot| {
            slot.expires > now && (slot.is_pinned || cutoffs.get(kind(key)).is_none_or(|it| slot.claim > *it))
        });
        self.unswept = 0;
    }
}

impl Txn for Tables {
    fn get(&mut self, key: &str) -> Stored<Option<String>> {
        Ok(self.values.get_mut(key).and_then(|slot| {
            let now = now();
            slot.claim = now.saturating_add(slot.lifetime);
            (slot.expires > now).then(|| slot.value.clone())
        }))
    }

    fn scan(&mut self, prefix: &str) -> Stored<Vec<(String, String)>> {
        Ok(self.under(prefix).map(|(key, slot)| (key.clone(), slot.value.clone())).collect())
    }

    fn has_any(&mut self, prefix: &str) -> Stored<bool> {
        Ok(self.under(prefix).next().is_some())
    }

    fn put(&mut self, key: &str, value: String, expires: Time) -> Stored<()> {
        let slot = Slot { value, expires, lifetime: expires - now(), claim: expires, is_pinned: expires == NEVER };
        self.unswept += usize::from(self.values.insert(key.into(), slot).is_none());
        Ok(())
    }

    fn pin(&mut self, key: &str) {
        self.values.get_mut(key).into_iter().for_each(|slot| slot.is_pinned = true);
    }

    fn delete(&mut self, key: &str) -> Stored<()> {
        self.values.remove(key);
        Ok(())
    }

    fn append(&mut self, entry: Entry, keep: u64) -> Stored<()> {
        if entry.len() == 0 {
            return Ok(());
        }
        self.appended += entry.len() as u64;
        self.trail.push_back(entry);
        while self.appended - self.dropped > keep.min(MOST_RECORDS) {
            self.dropped += self.trail.pop_front().map_or(1, |oldest| oldest.len() as u64);
        }
        Ok(())
    }

    fn log(&mut self, filter: &LogFilter) -> Stored<Vec<Record>> {
        let all = self.trail.iter().flat_map(|entry| entry.records().into_iter().map(|record| (entry.time, record)));
        let numbered = (self.dropped as i64 + 1..).zip(all).filter(|(id, (time, record))| {
            filter.after.is_none_or(|after| *id > after)
                && filter.before.is_none_or(|before| *id < before)
                && filter.earliest().is_none_or(|earliest| *time >= earliest)
                && filter.latest().is_none_or(|latest| *time <= latest)
                && filter.admits(record)
                && filter
                    .columns()
                    .into_iter()
                    .zip(record.columns())
                    .all(|(wanted, value)| wanted.is_none_or(|it| it == value))
        });
        let mut records: Vec<_> = numbered.map(|(id, (_, record))| Record { id, ..record }).collect();
        let limit = filter.limit.map_or(usize::MAX, |limit| limit as usize);
        if filter.after.is_none() {
            records.drain(..records.len().saturating_sub(limit));
        }
        records.truncate(limit);
        Ok(records)
    }
}

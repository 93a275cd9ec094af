//! What `remember` keeps for a session.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::policy::hook::Scope;

/// Bytes of JSON that one shelf holds. Past that, the oldest entries of its largest value are dropped.
const MOST_BYTES: usize = 256 << 10;

/// The part of the memory that one kind of hook writes. A hook reads its own shelf and those of wider scopes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Shelf {
    pub(crate) scope: Scope,
    /// Hooks that only observe write where no other hook reads.
    pub(crate) observes: bool,
}

impl Default for Shelf {
    fn default() -> Self {
        Self { scope: Scope::Session, observes: false }
    }
}

/// A new value for one name. Without one, the name is forgotten, since what it held may no longer be true.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub(crate) shelf: Shelf,
    pub(crate) name: String,
    pub(crate) value: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Contents {
    values: Map<String, Value>,
    /// The names of which something has been dropped.
    lost: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Vec<(Shelf, Contents)>")]
pub(crate) struct Memory(BTreeMap<Shelf, Contents>);

impl From<Vec<(Shelf, Contents)>> for Memory {
    fn from(shelves: Vec<(Shelf, Contents)>) -> Self {
        Self(shelves.into_iter().collect())
    }
}

impl Serialize for Memory {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

fn size(value: &Value) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len())
}

impl Contents {
    fn trim(&mut self) {
        let mut excess = self.values.values().map(size).sum::<usize>().saturating_sub(MOST_BYTES);
        while excess > 0
            && let Some((name, largest)) = self.values.iter_mut().max_by_key(|(_, value)| size(value))
        {
            self.lost.insert(name.clone());
            match largest.as_object_mut().filter(|entries| entries.len() > 1) {
                Some(entries) => entries.retain(|key, entry| {
                    let is_kept = excess == 0;
                    excess = excess.saturating_sub(key.len() + size(entry) + 4);
                    is_kept
                }),
                None => {
                    excess = excess.saturating_sub(size(largest));
                    let name = name.clone();
                    self.values.shift_remove(&name);
                }
            }
        }
    }
}

impl Memory {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Maps merge, and other values replace.
    pub(crate) fn apply(&mut self, Change { shelf, name, value }: &Change) {
        let contents = self.0.entry(*shelf).or_default();
        match (contents.values.get_mut(name), value) {
            (Some(Value::Object(kept)), Some(Value::Object(new))) => {
                for (key, entry) in new {
                    kept.shift_remove(key);
                    kept.insert(key.clone(), entry.clone());
                }
            }
            (_, Some(value)) => {
                // A map still lacks the entries that were dropped. Any other value is whole again.
                if !value.is_object() {
                    contents.lost.remove(name);
                }
                contents.values.insert(name.clone(), value.clone());
            }
            (_, None) => contents.lost.extend(contents.values.shift_remove(name).map(|_| name.clone())),
        }
        contents.trim();
    }

    fn visible(&self, reader: Shelf) -> impl DoubleEndedIterator<Item = &Contents> {
        let can_read = move |shelf: &Shelf| shelf.scope <= reader.scope && (reader.observes || !shelf.observes);
        self.0.iter().filter(move |(shelf, _)| can_read(shelf)).map(|(_, contents)| contents)
    }

    /// The wanted names as this reader sees them. Where several scopes have one, the reader's own or nearest counts.
    pub(crate) fn read(&self, reader: Shelf, is_wanted: impl Fn(&str) -> bool) -> BTreeMap<&str, &Value> {
        let all = self.visible(reader).flat_map(|contents| &contents.values);
        all.filter(|(name, _)| is_wanted(name)).map(|(name, value)| (name.as_str(), value)).collect()
    }

    pub(crate) fn has_lost(&self, reader: Shelf, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.visible(reader).flat_map(|contents| &contents.lost).any(|name| is_wanted(name))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shelf(scope: Scope) -> Shelf {
        Shelf { scope, observes: false }
    }

    fn set(memory: &mut Memory, scope: Scope, value: Value) {
        memory.apply(&Change { shelf: shelf(scope), name: "status".into(), value: Some(value) });
    }

    #[test]
    fn a_narrower_scope_cannot_write_what_a_wider_one_reads() {
        let mut memory = Memory::default();
        set(&mut memory, Scope::Managed, json!({"a": "shipped"}));
        set(&mut memory, Scope::Project, json!({"a": "pending"}));
        assert_eq!(memory.read(shelf(Scope::Managed), |_| true)["status"], &json!({"a": "shipped"}));
    }

    #[test]
    fn the_oldest_entries_go_at_the_bound_and_that_is_known() {
        let mut memory = Memory::default();
        (0..40).for_each(|n| set(&mut memory, Scope::Project, json!({n.to_string(): "x".repeat(10_000)})));
        let status = memory.read(shelf(Scope::Project), |_| true)["status"];
        assert!(status.get("0").is_none() && status.get("39").is_some() && size(status) <= MOST_BYTES);
        assert!(memory.has_lost(shelf(Scope::Project), |name| name == "status"));
    }
}

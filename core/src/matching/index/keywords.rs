//! Many literals, searched for at once, each leading to the hooks that are filed under it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use compact_str::CompactString;
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::matching::matcher::{Domain, Key};

/// Bytes searched before a full transition table repays the time that it takes to build.
const WARM_AFTER: usize = 32 << 10;
/// Bytes of literals beyond which that table is too large.
const MOST_FOR_TABLE: usize = 48 << 10;

/// Hooks, by the text that they are filed under.
pub(super) type Filing = HashMap<CompactString, Vec<u32>>;

impl Key {
    pub(super) fn file(&self, hook: u32, filing: &mut Filing) {
        let text = if self.domain.is_caseless() { self.text.to_ascii_lowercase() } else { self.text.clone() };
        filing.entry(text).or_default().push(hook);
    }
}

pub(super) struct Keywords {
    literals: Vec<CompactString>,
    /// For each literal, its hooks and those of the literals that it starts with, since only the longest is found.
    hooks: Vec<Vec<u32>>,
    caseless: bool,
    cold: AhoCorasick,
    warm: OnceLock<Option<AhoCorasick>>,
    searched: AtomicUsize,
}

fn automaton(literals: &[CompactString], kind: AhoCorasickKind) -> Option<AhoCorasick> {
    // Leftmost matching is what lets the library use its vector search.
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(kind));
    builder.build(literals).ok()
}

impl Keywords {
    /// If the literals are too many to search for, their hooks are added to `always`.
    pub(super) fn new(filed: Filing, domain: Domain, always: &mut Vec<u32>) -> Option<Self> {
        let literals: Vec<_> = filed.keys().cloned().collect();
        let Some(cold) = automaton(&literals, AhoCorasickKind::NoncontiguousNFA) else {
            always.extend(filed.into_values().flatten());
            return None;
        };
        let with_starts = |literal: &CompactString| {
            let starts = (1..=literal.len()).filter_map(|end| filed.get(literal.get(..end)?));
            starts.flatten().copied().collect()
        };
        Some(Self {
            hooks: literals.iter().map(with_starts).collect(),
            cold,
            literals,
            caseless: domain.is_caseless(),
            warm: OnceLock::new(),
            searched: AtomicUsize::new(0),
        })
    }

    fn automaton(&self, bytes: usize) -> &AhoCorasick {
        if self.warm.get().is_none() && self.searched.fetch_add(bytes + 16, Ordering::Relaxed) + bytes < WARM_AFTER {
            return &self.cold;
        }
        let warm = self.warm.get_or_init(|| {
            let fits = self.literals.iter().map(CompactString::len).sum::<usize>() <= MOST_FOR_TABLE;
            automaton(&self.literals, if fits { AhoCorasickKind::DFA } else { AhoCorasickKind::ContiguousNFA })
        });
        warm.as_ref().unwrap_or(&self.cold)
    }

    /// Adds the hooks whose literals occur in `text`.
    pub(super) fn search(&self, text: &str, found: &mut Found) {
        if text.len() < self.cold.min_pattern_len() {
            return;
        }
        // The literals are in lower case. An automaton that ignores case is slow to build, and has no vector search.
        let lowered =
            (self.caseless && text.bytes().any(|byte| byte.is_ascii_uppercase())).then(|| text.to_ascii_lowercase());
        let text = lowered.as_deref().unwrap_or(text);
        let automaton = self.automaton(text.len());
        let mut start = 0;
        while let Some(hit) = automaton.find(Input::new(text).range(start..)) {
            found.add(&self.hooks[hit.pattern()]);
            start = hit.start() + 1;
        }
    }
}

/// Candidate hooks. It stays small however often a literal repeats.
#[derive(Default)]
pub(crate) struct Found {
    hooks: SmallVec<[u32; 16]>,
    /// The lists that were added, by address, once there are enough for repeats to matter.
    added: Option<foldhash::HashSet<usize>>,
}

impl Found {
    pub(super) fn add(&mut self, hooks: &[u32]) {
        if hooks.is_empty() {
            return;
        }
        if self.hooks.len() < 64 || self.added.get_or_insert_default().insert(hooks.as_ptr().addr()) {
            self.hooks.extend_from_slice(hooks);
        }
    }

    /// Positions among the policy's hooks, in order.
    pub(crate) fn sorted(&mut self) -> &[u32] {
        if !self.hooks.is_sorted_by(|a, b| a < b) {
            self.hooks.sort_unstable();
            self.hooks.dedup();
        }
        &self.hooks
    }
}

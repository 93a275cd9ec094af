//! Finds the hooks that may match an event, at a cost that does not grow with those that cannot.
//!
//! Hooks are shelved by event and tool. On a shelf, each is filed under the rarest literal that it needs.
//! The index only proposes: the matchers decide.

mod footprint;
mod keywords;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use foldhash::HashMap;
use footprint::FootprintShelf;
pub(crate) use keywords::Found;
use keywords::{Filing, Keywords};
use regex_automata::{Input, MatchKind, PatternSet, meta};

use crate::event::EventKind;
use crate::matching::matcher::{Domain, Key, KeyedBy, Keys, Pattern, Subject};
use crate::policy::hook::Hook;

/// Regexes in one set. A larger set outgrows its automaton's cache.
const SET_SIZE: usize = 128;

/// One event's hooks. Shelves are built on first use, so a one-shot process pays for one tool.
#[derive(Default)]
pub(crate) struct Index {
    by_tool: HashMap<CompactString, LazyShelf>,
    any_tool: LazyShelf,
}

#[derive(Default)]
struct LazyShelf {
    members: Vec<u32>,
    shelf: OnceLock<Shelf>,
}

#[derive(Default)]
struct Shelf {
    always: Vec<u32>,
    keywords: Vec<(Domain, Keywords)>,
    /// Regexes with no literal, and the hook of each.
    sets: Vec<(meta::Regex, Vec<u32>)>,
    footprint: FootprintShelf,
}

impl Index {
    pub(crate) fn new(hooks: &[Arc<Hook>], kind: EventKind) -> Self {
        let mut index = Self::default();
        for (at, hook) in (0..).zip(hooks).filter(|(_, hook)| hook.enabled && hook.events.contains(&kind)) {
            match hook.matcher.tools() {
                Some(tools) => {
                    tools.into_iter().for_each(|tool| index.by_tool.entry(tool.into()).or_default().members.push(at))
                }
                None => index.any_tool.members.push(at),
            }
        }
        index
    }

    pub(crate) fn propose(&self, hooks: &[Arc<Hook>], subject: &Subject<'_>, found: &mut Found) {
        let mut search = |LazyShelf { members, shelf }: &LazyShelf| {
            if subject.event.has_unknown_part() {
                found.add(members);
            } else if !members.is_empty() {
                shelf.get_or_init(|| Shelf::new(hooks, members)).search(hooks, subject, found);
            }
        };
        if !self.by_tool.is_empty() {
            subject.event.tool_names().filter_map(|tool| self.by_tool.get(tool)).for_each(&mut search);
        }
        search(&self.any_tool);
    }
}

/// For each hook, the set of keys that is least likely to bring it up for nothing.
fn rarest(choices: &[Vec<Keys>]) -> Vec<Option<&Keys>> {
    let mut uses = HashMap::<&Key, usize>::default();
    choices.iter().flatten().flatten().for_each(|key| *uses.entry(key).or_default() += 1);
    let cost = |keys: &&Keys| keys.iter().map(|key| uses.get(key).unwrap_or(&1) * key.cost()).sum::<usize>();
    choices.iter().map(|sets| sets.iter().min_by_key(cost)).collect()
}

impl Shelf {
    fn new(hooks: &[Arc<Hook>], members: &[u32]) -> Self {
        let (mut shelf, mut with_text) = (Self::default(), Vec::new());
        for (at, hook) in members.iter().map(|at| (*at, &hooks[*at as usize])) {
            match hook.matcher.keyed_by() {
                KeyedBy::Nothing => shelf.always.push(at),
                KeyedBy::Footprint => shelf.footprint.add(at, hook, None),
                KeyedBy::Text => with_text.push((at, hook)),
            }
        }
        let choices: Vec<_> = with_text.iter().map(|(_, hook)| hook.matcher.keys()).collect();
        let (mut by_domain, mut bare) = (HashMap::<Domain, Filing>::default(), Vec::new());
        for (&(at, hook), keys) in with_text.iter().zip(rarest(&choices)) {
            let Some(keys) = keys else {
                match hook.matcher.patterns().iter().map(Pattern::relaxed).collect::<Option<Vec<_>>>() {
                    Some(patterns) if !patterns.is_empty() => bare.extend(patterns.into_iter().map(|hir| (hir, at))),
                    _ => shelf.always.push(at),
                }
                continue;
            };
            let (in_footprint, in_text): (Vec<_>, Vec<_>) = keys.iter().partition(|key| key.needs_footprint());
            in_text.into_iter().for_each(|key| key.file(at, by_domain.entry(key.domain).or_default()));
            if !in_footprint.is_empty() {
                shelf.footprint.add(at, hook, Some(in_footprint.into_iter().cloned().collect()));
            }
        }
        for (domain, filing) in by_domain {
            shelf.keywords.extend(Keywords::new(filing, domain, &mut shelf.always).map(|keywords| (domain, keywords)));
        }
        bare.chunks(SET_SIZE).for_each(|chunk| shelf.add_set(chunk));
        shelf
    }

    fn add_set(&mut self, patterns: &[(regex_syntax::hir::Hir, u32)]) {
        let (hirs, hooks): (Vec<_>, Vec<_>) = patterns.iter().map(|(hir, at)| (hir, *at)).unzip();
        let config = meta::Config::new().match_kind(MatchKind::All).hybrid_cache_capacity(16 << 20).onepass(false);
        let config = config.which_captures(regex_automata::nfa::thompson::WhichCaptures::None).dfa(false);
        match meta::Builder::new().configure(config).build_many_from_hir(&hirs) {
            Ok(set) => self.sets.push((set, hooks)),
            Err(_) if patterns.len() > 1 => {
                patterns.chunks(patterns.len().div_ceil(2)).for_each(|half| self.add_set(half))
            }
            Err(_) => self.always.extend(hooks),
        }
    }

    fn search(&self, hooks: &[Arc<Hook>], subject: &Subject<'_>, found: &mut Found) {
        let each_string = |visit: &mut dyn FnMut(&str)| {
            subject.event.any_string(&mut |text| {
                visit(text);
                false
            })
        };
        found.add(&self.always);
        for (domain, keywords) in &self.keywords {
            match domain {
                Domain::ToolName => subject.event.tool_names().for_each(|tool| keywords.search(tool, found)),
                Domain::Json => keywords.search(subject.python_json(), found),
                _ => drop(each_string(&mut |text| keywords.search(text, found))),
            }
        }
        self.footprint.search(hooks, subject, found);
        for (set, hooks) in &self.sets {
            let mut matched = None;
            each_string(&mut |text| {
                if set.is_match(text) {
                    set.which_overlapping_matches(
                        &Input::new(text),
                        matched.get_or_insert_with(|| PatternSet::new(hooks.len())),
                    );
                }
            });
            matched.iter().flat_map(PatternSet::iter).for_each(|id| found.add(std::slice::from_ref(&hooks[id])));
        }
    }
}

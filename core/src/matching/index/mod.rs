//! Finds the hooks that may match an event, at a cost that does not grow with those that cannot.
//!
//! Hooks are shelved by event and tool. On a shelf, each is filed under the rarest literal that it needs.
//! The index only proposes: the matchers decide.

mod keywords;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use foldhash::HashMap;
pub(crate) use keywords::Found;
use keywords::Keywords;
use regex_automata::{Input, MatchKind, PatternSet, meta};

use crate::event::EventKind;
use crate::matching::footprint::Access;
use crate::matching::matcher::{Domain, Key, Keys, Pattern, Subject};
use crate::policy::hook::Hook;

/// Regexes in one set. A larger set outgrows its automaton's cache.
const SET_SIZE: usize = 128;
/// Up to this many path and command hooks are quicker to try than to look up.
const FEW: usize = 6;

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
    by_program: HashMap<CompactString, Vec<u32>>,
    /// Regexes with no literal, and the hook of each.
    sets: Vec<(meta::Regex, Vec<u32>)>,
    /// The hooks that are filed under the footprint, and the vocabularies that they read it with.
    by_footprint: Vec<u32>,
    vocabularies: Vec<usize>,
    /// Those of them that guard a fixed place.
    anchored: Vec<u32>,
    /// Whether any of them guards a name wherever it is.
    has_floating: bool,
    /// The kinds of touch that any of them tests. Others need not be looked up on disk.
    access: Access,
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
                shelf.get_or_init(|| Shelf::new(hooks, members)).search(subject, found);
            }
        };
        if !self.by_tool.is_empty() {
            subject.event.tool_names().filter_map(|tool| self.by_tool.get(tool)).for_each(&mut search);
        }
        search(&self.any_tool);
    }
}

/// How likely a set of keys is to bring up its hook for nothing.
fn cost(keys: &Keys, uses: &HashMap<&Key, usize>) -> usize {
    let one = |key: &Key| {
        let shortness = 1 + (1024 >> key.text.len().min(16));
        let reading = if key.needs_footprint() || key.domain == Domain::Json { 4 } else { 1 };
        uses.get(key).unwrap_or(&1) * shortness * reading
    };
    keys.iter().map(one).sum()
}

impl Shelf {
    fn new(hooks: &[Arc<Hook>], members: &[u32]) -> Self {
        let matcher = |at: u32| &hooks[at as usize].matcher;
        let choices: Vec<_> = members.iter().map(|at| matcher(*at).keys()).collect();
        let mut uses = HashMap::default();
        choices.iter().flatten().flatten().for_each(|key| *uses.entry(key).or_default() += 1);
        let best: Vec<_> = choices.iter().map(|sets| sets.iter().min_by_key(|keys| cost(keys, &uses))).collect();
        let reads_footprint = |keys: &Keys| keys.iter().any(Key::needs_footprint);
        let few =
            best.iter().flatten().filter(|keys| reads_footprint(keys)).map(|keys| keys.len()).sum::<usize>() <= FEW;

        let (mut shelf, mut bare) = (Self::default(), Vec::new());
        let mut filed: HashMap<Domain, HashMap<CompactString, Vec<u32>>> = HashMap::default();
        for (&at, keys) in members.iter().zip(best) {
            let Some(keys) = keys.filter(|keys| !(few && reads_footprint(keys))) else {
                match matcher(at).patterns().iter().map(Pattern::relaxed).collect::<Option<Vec<_>>>() {
                    Some(patterns) if !patterns.is_empty() => bare.extend(patterns.into_iter().map(|hir| (hir, at))),
                    _ => shelf.always.push(at),
                }
                continue;
            };
            for Key { domain, text } in keys {
                let text = if is_caseless(*domain) { text.to_ascii_lowercase() } else { text.clone() };
                filed.entry(*domain).or_default().entry(text).or_default().push(at);
            }
            if reads_footprint(keys) {
                shelf.by_footprint.push(at);
                shelf.has_floating |= matcher(at).is_floating();
                shelf.access |= matcher(at).access();
                shelf.anchored.extend(matcher(at).is_anchored().then_some(at));
                shelf.vocabularies.extend(Some(matcher(at).vocabulary()).filter(|it| !shelf.vocabularies.contains(it)));
            }
        }
        shelf.by_program = filed.remove(&Domain::Program).unwrap_or_default();
        for (domain, filed) in filed {
            match Keywords::new(&filed, is_caseless(domain)) {
                Some(keywords) => shelf.keywords.push((domain, keywords)),
                None => shelf.always.extend(filed.into_values().flatten()),
            }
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

    fn search(&self, subject: &Subject<'_>, found: &mut Found) {
        let each_string = |visit: &mut dyn FnMut(&str)| {
            subject.event.any_string(&mut |text| {
                visit(text);
                false
            })
        };
        found.add(&self.always);
        for (domain, keywords) in &self.keywords {
            match domain {
                Domain::Text | Domain::CaselessText => drop(each_string(&mut |text| keywords.search(text, found))),
                Domain::ToolName => subject.event.tool_names().for_each(|tool| keywords.search(tool, found)),
                Domain::Json => keywords.search(subject.python_json(), found),
                Domain::Footprint | Domain::Program => {}
            }
        }
        self.search_footprint(subject, found);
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

    fn search_footprint(&self, subject: &Subject<'_>, found: &mut Found) {
        for reading in self.vocabularies.iter().map(|vocabulary| subject.reading(*vocabulary)) {
            let Some(footprint) = reading.whole().ok().filter(|it| it.unparsed.is_empty() && !it.has_numbers) else {
                return found.add(&self.by_footprint);
            };
            let programs = footprint.commands.iter().map(|command| &command.invocation.program);
            programs.filter_map(|program| self.by_program.get(program)).for_each(|hooks| found.add(hooks));
            let Some((_, keywords)) = self.keywords.iter().find(|(domain, _)| *domain == Domain::Footprint) else {
                continue;
            };
            footprint.commands.iter().flat_map(|it| &it.moved_to).for_each(|folder| keywords.search(folder, found));
            for command in footprint.commands.iter().map(|command| &command.invocation) {
                keywords.search(&command.program, found);
                command.operands.iter().for_each(|operand| keywords.search(&operand.text, found));
                command.implied.iter().for_each(|path| keywords.search(path, found));
                command.flags.iter().for_each(|flag| keywords.search(&flag.name, found));
            }
            footprint.hosts.iter().for_each(|contact| keywords.search(&contact.host, found));
            for touch in footprint.touches.iter().filter(|touch| touch.access.intersects(self.access)) {
                subject.place(touch).routes().for_each(|path| keywords.search(path, found));
                if !touch.access.contains(Access::SWEEP) {
                    continue;
                }
                found.add(&self.anchored);
                let search = |_: &str, name: &str| {
                    keywords.search(name, found);
                    false
                };
                if self.has_floating && subject.contents(touch).find(search).is_err() {
                    return found.add(&self.by_footprint);
                }
            }
        }
    }
}

fn is_caseless(domain: Domain) -> bool {
    matches!(domain, Domain::CaselessText | Domain::Footprint)
}

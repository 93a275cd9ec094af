//! The hooks that need some program, path or host in a call, filed under that.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use foldhash::HashMap;

use super::keywords::{Filing, Found, Keywords};
use super::rarest;
use crate::matching::footprint::{Access, Footprint, Invocation};
use crate::matching::matcher::{Domain, Key, Keys, Subject, Surroundings, folded, words_of};
use crate::matching::paths::names_in;
use crate::policy::hook::Hook;

/// Filing a hook takes as long as trying it on this many commands, paths and hosts, and a one-shot process meets fewer.
const TRIED_FIRST: usize = 64;

#[derive(Default)]
pub(super) struct FootprintShelf {
    members: Vec<u32>,
    /// The keys of those members whose choice has been made already.
    chosen: HashMap<u32, Keys>,
    /// The vocabularies that they read a call with.
    vocabularies: Vec<usize>,
    tried: AtomicUsize,
    filed: OnceLock<Filed>,
}

#[derive(Default)]
struct Filed {
    always: Vec<u32>,
    by_program: HashMap<CompactString, LazyProgram>,
    by_name: Filing,
    in_programs: Option<Keywords>,
    in_words: Option<Keywords>,
    in_paths: Option<Keywords>,
    in_hosts: Option<Keywords>,
    /// The hooks that the project root's own path brings up, so that it is not searched again for each path in it.
    by_root: Vec<u32>,
    /// For a folder that is taken whole: the hooks about removal, and those that guard a fixed place.
    by_any_sweep: Vec<u32>,
    /// Whether any hook guards a name wherever it is.
    has_floating: bool,
    /// The kinds of touch that any hook tests. Others need not be looked up on disk.
    access: Access,
}

/// One program's hooks. Their lines are compiled, and so can be filed, only once a call runs the program.
#[derive(Default)]
struct LazyProgram {
    members: Vec<u32>,
    filed: OnceLock<(Vec<u32>, Filing)>,
}

impl FootprintShelf {
    pub(super) fn add(&mut self, at: u32, hook: &Hook, keys: Option<Keys>) {
        self.members.push(at);
        self.chosen.extend(keys.map(|keys| (at, keys)));
        self.vocabularies.extend(Some(hook.matcher.vocabulary()).filter(|it| !self.vocabularies.contains(it)));
    }

    pub(super) fn search(&self, hooks: &[Arc<Hook>], subject: &Subject<'_>, found: &mut Found) {
        for reading in self.vocabularies.iter().map(|vocabulary| subject.reading(*vocabulary)) {
            let whole = reading.whole().ok().filter(|it| it.unparsed.is_empty() && !it.has_numbers);
            let is_searched = whole.filter(|it| self.is_worth_filing(it)).is_some_and(|footprint| {
                let filed = self.filed.get_or_init(|| self.file(hooks, subject.surroundings));
                found.add(&filed.always);
                filed.search_commands(hooks, footprint, found);
                filed.search_hosts(footprint, found);
                filed.search_paths(footprint, subject, found)
            });
            if !is_searched {
                return found.add(&self.members);
            }
        }
    }

    fn is_worth_filing(&self, footprint: &Footprint) -> bool {
        let findings = 1 + footprint.commands.len() + footprint.touches.len() + footprint.hosts.len();
        self.filed.get().is_some() || self.tried.fetch_add(findings, Ordering::Relaxed) + findings > TRIED_FIRST
    }

    fn file(&self, hooks: &[Arc<Hook>], around: &Surroundings) -> Filed {
        let matcher = |at: u32| &hooks[at as usize].matcher;
        let choices = |at: &u32| self.chosen.get(at).map_or_else(|| matcher(*at).keys(), |keys| vec![keys.clone()]);
        let choices: Vec<_> = self.members.iter().map(choices).collect();
        let (mut filed, mut by_domain) = (Filed::default(), HashMap::<Domain, Filing>::default());
        for (&at, keys) in self.members.iter().zip(rarest(&choices)) {
            let Some(keys) = keys else {
                filed.always.push(at);
                continue;
            };
            keys.iter().for_each(|key| key.file(at, by_domain.entry(key.domain).or_default()));
            let has = |domain| keys.iter().any(|key: &Key| key.domain == domain);
            let has_paths = has(Domain::Name) || has(Domain::InPath);
            filed.by_any_sweep.extend((has(Domain::Sweep) || has_paths && matcher(at).is_anchored()).then_some(at));
            if has_paths {
                filed.has_floating |= matcher(at).is_floating();
                filed.access |= matcher(at).access();
            }
        }
        let keywords = |domain| Keywords::new(by_domain.remove(&domain)?, domain, &mut filed.always);
        [filed.in_programs, filed.in_words, filed.in_paths, filed.in_hosts] =
            [Domain::InProgram, Domain::InWord, Domain::InPath, Domain::InHost].map(keywords);
        filed.by_name = by_domain.remove(&Domain::Name).unwrap_or_default();
        let programs = by_domain.remove(&Domain::Program).unwrap_or_default().into_iter();
        filed.by_program =
            programs.map(|(name, members)| (name, LazyProgram { members, filed: OnceLock::new() })).collect();
        let mut by_root = Found::default();
        filed.search_names(&around.root.named, around, &mut by_root);
        filed.search_names(&around.root.real, around, &mut by_root);
        Filed { by_root: by_root.sorted().to_vec(), ..filed }
    }
}

impl LazyProgram {
    /// The hooks that any use of the program may match, and the others by the rarest word of each of their spellings.
    fn file(&self, hooks: &[Arc<Hook>], program: &str) -> (Vec<u32>, Filing) {
        let spellings: Vec<_> =
            self.members.iter().map(|at| hooks[*at as usize].matcher.words_after(program)).collect();
        let mut uses = HashMap::<&str, usize>::default();
        spellings.iter().flatten().flatten().for_each(|word| *uses.entry(word).or_default() += 1);
        let (mut always, mut by_word) = (Vec::new(), Filing::default());
        for (&at, spellings) in self.members.iter().zip(&spellings) {
            for words in spellings {
                let hooks = match words.iter().min_by_key(|word| uses.get(**word)) {
                    Some(word) => by_word.entry((*word).into()).or_default(),
                    None => &mut always,
                };
                hooks.extend(Some(at).filter(|at| hooks.last() != Some(at)));
            }
        }
        (always, by_word)
    }

    fn search(&self, hooks: &[Arc<Hook>], command: &Invocation, found: &mut Found) {
        let (always, by_word) = self.filed.get_or_init(|| self.file(hooks, &command.program));
        found.add(always);
        words_of(command).filter_map(|word| by_word.get(&*word)).for_each(|hooks| found.add(hooks));
    }
}

impl Filed {
    fn search_commands(&self, hooks: &[Arc<Hook>], footprint: &Footprint, found: &mut Found) {
        for command in footprint.commands.iter().map(|command| &command.invocation) {
            if let Some(program) = self.by_program.get(&command.program) {
                program.search(hooks, command, found);
            }
            if let Some(keywords) = &self.in_programs {
                keywords.search(&command.program, found);
            }
            if let Some(keywords) = &self.in_words {
                words_of(command).for_each(|word| keywords.search(&word, found));
            }
        }
    }

    fn search_hosts(&self, footprint: &Footprint, found: &mut Found) {
        if let Some(keywords) = &self.in_hosts {
            footprint.hosts.iter().for_each(|contact| keywords.search(&contact.host, found));
        }
    }

    fn search_names(&self, path: &str, around: &Surroundings, found: &mut Found) {
        let path = folded(path, around.ignores_case);
        names_in(&path).filter_map(|name| self.by_name.get(name)).for_each(|hooks| found.add(hooks));
        self.in_paths.iter().for_each(|keywords| keywords.search(&path, found));
    }

    /// Returns false if a folder that is taken whole is too large to search.
    fn search_paths(&self, footprint: &Footprint, subject: &Subject<'_>, found: &mut Found) -> bool {
        let around = subject.surroundings;
        let search = |path: &str, found: &mut Found| {
            let inner = around.root.holds(path).inspect(|_| found.add(&self.by_root));
            self.search_names(inner.unwrap_or(path), around, found);
        };
        footprint.commands.iter().flat_map(|it| &it.moved_to).for_each(|folder| search(folder, found));
        for touch in &footprint.touches {
            let is_swept = touch.access.contains(Access::SWEEP);
            if is_swept {
                found.add(&self.by_any_sweep);
            }
            if !touch.access.intersects(self.access) {
                continue;
            }
            subject.place(touch).routes().for_each(|path| search(path, found));
            let search_name = |_: &str, name: &str| {
                self.search_names(name, around, found);
                false
            };
            if is_swept && self.has_floating && subject.contents(touch).find(search_name).is_err() {
                return false;
            }
        }
        true
    }
}

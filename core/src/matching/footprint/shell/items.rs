//! The item of a loop's round: what it stands for, and what takes its place where it is ruled out.

use compact_str::CompactString;

use super::listings::{entries_named, listed_folder};
use super::syntax::{Part, Word};
use super::world::{Possible, World};
use crate::matching::footprint::UNKNOWN;
use crate::matching::footprint::reader::{Arg, Reader};

/// Takes the place of a glob's stars.
const OTHER: &str = "<other>";

/// What a loop's variable holds in one round.
pub(super) struct Item {
    pub(super) value: Arg,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    /// A file that a glob has found, with another name that the glob might have found.
    File { other: String },
    /// All that is listed in a folder, with the patterns that the test at hand compares it to.
    Entries { folder: String, picked: Vec<String> },
    /// Tests of it are not followed.
    Text,
}

pub(super) struct Round {
    pub(super) name: CompactString,
    /// The variable's binding. Once it has another, it no longer holds the item.
    pub(super) binding: u32,
    pub(super) item: Item,
}

/// Another name that `word` might have given, in place of a file that it has found.
fn other_name(word: &Word<'_>, file: &str) -> Option<String> {
    let Word::Parts(parts) = word else { return None };
    let last_name = |path: &str| path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1);
    let glob = match parts.last()? {
        Part::Bare(text) => &text[last_name(text)..],
        // `$(ls)` gives bare names. A path from `find` may stand for deeper ones too.
        Part::Substitution { .. } if !file.contains('/') => "*",
        _ => return None,
    };
    let is_plain = glob.contains('*') && !glob.contains(['?', '[', '{']);
    is_plain.then(|| [&file[..last_name(file)], &glob.replace('*', OTHER)].concat())
}

/// The name of a variable that ends this word, and whether that is all of the word.
fn ending_variable<'t>(word: &Word<'t>) -> Option<(&'t str, bool)> {
    let Word::Parts(parts) = word else { return None };
    let mut parts = parts.iter().rev().filter(|part| !matches!(part, Part::Quoted(text) if text.is_empty()));
    match parts.next()? {
        Part::Variable { name, operator: "", operand, .. } if operand.is_empty() => {
            Some((name, parts.next().is_none()))
        }
        _ => None,
    }
}

/// The name in a word that is only `$name` or `"$name"`.
pub(super) fn variable_name<'t>(word: &Word<'t>) -> Option<&'t str> {
    ending_variable(word).and_then(|(name, is_whole)| is_whole.then_some(name))
}

impl Reader<'_> {
    /// The item for a value that comes from a word of `for`, or else from a line of input.
    pub(super) fn item(&self, value: Arg, word: Option<&Word<'_>>, world: World) -> Item {
        let is_folder = || !value.text.is_empty() && self.on_disk(&value.text, world).is_dir();
        let kind = if value.is_listed {
            let folder = listed_folder(&value.text).or_else(|| is_folder().then(|| format!("{}/", value.text)));
            folder.map(|folder| Kind::Entries { folder, picked: Vec::new() })
        } else {
            word.filter(|_| value.is_found())
                .and_then(|word| other_name(word, &value.text))
                .map(|other| Kind::File { other })
        };
        Item { value, kind: kind.unwrap_or(Kind::Text) }
    }

    /// The position of the round whose item this variable holds.
    pub(super) fn round_of(&self, name: &str, world: World) -> Option<usize> {
        let at = self.loops.rounds.iter().rposition(|round| round.as_ref().is_some_and(|round| round.name == name))?;
        let round = self.loops.rounds[at].as_ref()?;
        (self.worlds.lookup(world, name).0 == Some(round.binding)).then_some(at)
    }

    /// The item that ends this word, and whether it is all of the word.
    fn ending_item(&self, word: &Word<'_>, world: World) -> Option<(Arg, bool)> {
        let (name, is_whole) = ending_variable(word)?;
        Some((self.loops.rounds[self.round_of(name, world)?].as_ref()?.item.value.clone(), is_whole))
    }

    /// A command that is given every item in turn works on all that they stand for, as if it had them at once.
    /// `word` has given the arguments from `first` on.
    pub(super) fn widen(&mut self, word: &Word<'_>, args: &mut Vec<Arg>, first: usize, world: World) {
        let (Some((item, is_whole)), Some(arg)) = (self.ending_item(word, world), args.get_mut(first)) else { return };
        if is_whole {
            (arg.all_of, arg.is_listed) = (arg.all_of.take().or(item.all_of), item.is_listed);
        } else if let Some(entries) = self.in_own_folder(&arg.text, &item, world) {
            args.splice(first..=first, entries);
        }
    }

    /// The state in which this variable holds something else than its item.
    pub(super) fn without_item(&mut self, name: &str, world: World) -> World {
        let Some(at) = self.round_of(name, world) else { return world };
        let Self { loops, worlds, .. } = self;
        match loops.rounds[at].as_ref().map(|round| &round.item.kind) {
            // Every test gives the same state, so that the rest of the body is read only twice.
            Some(Kind::File { other }) => {
                *loops.without_items.entry((world, name.into())).or_insert_with(|| worlds.bind(world, name, other))
            }
            Some(Kind::Entries { folder, picked }) if picked.is_empty() => {
                worlds.bind(world, name, &format!("{folder}{UNKNOWN}"))
            }
            Some(Kind::Entries { folder, picked }) => {
                let names = picked.iter().flat_map(|pattern| entries_named(folder, pattern));
                worlds.bind_any(world, name, names.map(|name| Some(name.into())).collect())
            }
            Some(Kind::Text) | None => world,
        }
    }

    /// The states in which to read a part that the latest test, of these words, has ruled out.
    pub(super) fn ruling_out(&mut self, words: &[Word<'_>], worlds: Possible) -> Possible {
        let names = || words.iter().filter_map(variable_name);
        let ruled_out = worlds.iter().map(|world| names().fold(world, |world, name| self.without_item(name, world)));
        let ruled_out = ruled_out.collect();
        self.forget_picked();
        ruled_out
    }

    pub(super) fn forget_picked(&mut self) {
        for round in self.loops.rounds.iter_mut().flatten() {
            if let Kind::Entries { picked, .. } = &mut round.item.kind {
                picked.clear();
            }
        }
    }
}

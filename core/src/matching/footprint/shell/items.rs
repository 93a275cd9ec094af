//! What a loop's tests tell of the file that a round is for, as in `for f in *; do [ "$f" = keep ] || rm "$f"; done`.
//!
//! A part that the file cannot reach is read all the same, for another name that the glob might have found.

use compact_str::CompactString;

use super::expand::{GLOB, restore};
use super::syntax::{Part, Word};
use super::world::{Flow, World};
use crate::matching::footprint::reader::{Arg, Reader};
use crate::matching::wildcard::Wildcard;

/// Takes the place of a glob's stars.
const OTHER: &str = "<other>";

/// What a loop's variable holds in one round.
pub(super) struct Item {
    pub(super) value: Arg,
    /// Another name like it. Tests are followed only for an item that has one.
    pub(super) other: Option<String>,
}

pub(super) struct Round {
    pub(super) name: CompactString,
    /// The variable's binding. Once it has another, it no longer holds the item.
    pub(super) binding: u32,
    pub(super) item: Item,
    /// How many conditions the loop itself is under.
    pub(super) conditions: u32,
}

/// Another name that `word` might have given, if `found` is a real file's name from a glob at the word's end.
pub(super) fn other_name(word: &Word<'_>, found: &Arg) -> Option<String> {
    let Word::Parts(parts) = word else { return None };
    let Part::Bare(text) = parts.last()? else { return None };
    let last_name = |path: &str| path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1);
    let glob = &text[last_name(text)..];
    // A name with a space may be split before it is compared.
    let is_plain = glob.contains('*') && !glob.contains(['?', '[', '{']) && !found.text.contains(char::is_whitespace);
    (is_plain && found.is_found()).then(|| [&found.text[..last_name(&found.text)], &glob.replace('*', OTHER)].concat())
}

/// Whether one of two tests holds. `None` is an outcome that is not known.
pub(super) fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

/// The name in a word that is only `$name` or `"$name"`.
fn variable_name<'t>(word: &Word<'t>) -> Option<&'t str> {
    let Word::Parts(parts) = word else { return None };
    let mut parts = parts.iter().filter(|part| !matches!(part, Part::Quoted(text) if text.is_empty()));
    match (parts.next()?, parts.next()) {
        (Part::Variable { name, operator: "", operand, .. }, None) if operand.is_empty() => Some(name),
        _ => None,
    }
}

impl Reader<'_> {
    /// The round whose item this variable holds.
    fn round(&self, name: &str, world: World) -> Option<&Round> {
        let round = self.loops.rounds.iter().rev().flatten().find(|round| round.name == name)?;
        (self.worlds.lookup(world, name).0 == Some(round.binding)).then_some(round)
    }

    /// A command that is given every item in turn works on all that they stand for, as if it had them at once.
    pub(super) fn widen(&self, arg: &mut Arg, word: &Word<'_>, world: World) {
        if let Some(Round { item, conditions, .. }) = variable_name(word).and_then(|name| self.round(name, world))
            && *conditions == self.loops.conditions
            && !self.loops.may_have_left
        {
            arg.all_of = arg.all_of.take().or_else(|| item.value.all_of.clone());
            arg.is_listed = item.value.is_listed;
        }
    }

    pub(super) fn without_item(&mut self, name: &str, world: World) -> World {
        let other = self.round(name, world).and_then(|round| round.item.other.clone());
        let Some(other) = other else { return world };
        // Every test gives the same state, so that the rest of the body is read only twice.
        let Self { loops, worlds, .. } = self;
        *loops.without_items.entry((world, name.into())).or_insert_with(|| worlds.bind(world, name, &other))
    }

    /// The state in which to read a part that a test of these words has ruled out.
    pub(super) fn ruling_out(&mut self, words: &[Word<'_>], world: World) -> World {
        words.iter().filter_map(variable_name).fold(world, |world, name| self.without_item(name, world))
    }

    /// Whether `subject` fits `pattern`, if it is an item and the pattern is text with stars.
    pub(super) fn item_fits(&mut self, subject: &Word<'_>, pattern: &Word<'_>, world: World) -> Option<bool> {
        let name = variable_name(subject)?;
        self.round(name, world)?.item.other.as_ref()?;
        let is_text = |part: &Part<'_>| matches!(part, Part::Bare(_) | Part::Quoted(_));
        let pattern = match pattern {
            Word::Plain(text) => (*text).to_owned(),
            Word::Parts(parts) if parts.iter().all(is_text) => self.substitute(parts, false, world),
            Word::Parts(_) => return None,
        };
        let value = self.variable(name, world).filter(|_| !pattern.contains(&GLOB[1..]))?;
        let fits = |pattern: &str, value: &str| match pattern.contains(GLOB[0]) {
            true => Wildcard::Stars(pattern.split(GLOB[0]).map(restore).collect()).matches(value),
            false => restore(pattern) == value,
        };
        // The shell can be told to ignore case.
        Some(fits(&pattern, &value)).filter(|exactly| *exactly == fits(&pattern.to_lowercase(), &value.to_lowercase()))
    }

    /// The outcome of `"$f" = name`. Only `[[` takes the name for a pattern.
    fn compare(&mut self, words: &[Word<'_>], takes_patterns: bool, world: World) -> Option<bool> {
        let is_negated = words.first()?.is("!");
        let [subject, operator, pattern] = &words[usize::from(is_negated)..] else { return None };
        let operator = ["=", "==", "!="].into_iter().find(|known| operator.is(known))?;
        let has_star = |part: &Part<'_>| matches!(part, Part::Bare(text) if text.contains('*'));
        if !takes_patterns && matches!(pattern, Word::Parts(parts) if parts.iter().any(has_star)) {
            return None;
        }
        Some(self.item_fits(subject, pattern, world)? ^ (operator == "!=") ^ is_negated)
    }

    /// The outcome of a command, if it is a test that only needs the items to be known.
    fn test_items(&mut self, command: &[Word<'_>], world: World) -> Option<bool> {
        match command {
            [name, words @ ..] if name.is("test") => self.compare(words, false, world),
            [name, words @ .., _] if name.is("[") => self.compare(words, false, world),
            [name, words @ ..] if name.is("[[") && !words.iter().any(|word| word.is("(")) => {
                let mut any = Some(false);
                for chain in words.split(|word| word.is("||")) {
                    let tests = chain.split(|word| word.is("&&"));
                    any = either(any, tests.map(|test| self.compare(test, true, world)).fold(Some(true), both));
                }
                any
            }
            _ => None,
        }
    }

    /// Takes the items out of the outcome that a test of them cannot have.
    pub(super) fn narrowed(&mut self, mut flow: Flow, command: &[Word<'_>], world: World) -> Flow {
        if let Some(holds) = self.test_items(command, world) {
            let ruled_out = if holds { &mut flow.failed } else { &mut flow.ok };
            *ruled_out = ruled_out.iter().map(|world| self.ruling_out(command, world)).collect();
        }
        flow
    }
}

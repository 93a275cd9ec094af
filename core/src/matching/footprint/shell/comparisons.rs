//! What a loop's tests tell of its item, as in `for f in *; do [ "$f" = keep ] || rm "$f"; done`.
//!
//! A part that the item cannot reach is read all the same, for the names that could reach it.

use super::expand::{GLOB, restore};
use super::items::{Kind, variable_name};
use super::syntax::{Part, Word};
use super::world::{Flow, World};
use crate::matching::footprint::reader::Reader;
use crate::matching::wildcard::Wildcard;

/// Whether one of two tests holds. `None` is an outcome that is not known.
pub(super) fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

fn fits(pattern: &str, name: &str) -> bool {
    match pattern.contains(GLOB[0]) {
        true => Wildcard::Stars(pattern.split(GLOB[0]).map(restore).collect()).matches(name),
        false => restore(pattern) == name,
    }
}

impl Reader<'_> {
    /// A pattern that is only text and stars.
    fn plain_pattern(&mut self, word: &Word<'_>, world: World) -> Option<String> {
        let is_text = |part: &Part<'_>| matches!(part, Part::Bare(_) | Part::Quoted(_));
        let pattern = match word {
            Word::Plain(text) => (*text).to_owned(),
            Word::Parts(parts) if parts.iter().all(is_text) => self.substitute(parts, false, world),
            Word::Parts(_) => return None,
        };
        (!pattern.contains(&GLOB[1..])).then_some(pattern)
    }

    /// Whether `subject` fits `pattern`, if it is an item and that can be told.
    pub(super) fn item_fits(&mut self, subject: &Word<'_>, pattern: &Word<'_>, world: World) -> Option<bool> {
        let at = self.round_of(variable_name(subject)?, world)?;
        let pattern = self.plain_pattern(pattern, world)?;
        let item = &mut self.loops.rounds[at].as_mut()?.item;
        let name = restore(&item.value.text);
        // The shell can be told to ignore case.
        let (does_fit, may_fit) = (fits(&pattern, &name), fits(&pattern.to_lowercase(), &name.to_lowercase()));
        if may_fit && pattern.chars().any(|c| c != GLOB[0]) {
            // The loop has picked this item out, so it no longer stands for its whole folder.
            item.value.all_of = None;
        }
        match &mut item.kind {
            Kind::File { .. } if does_fit == may_fit => Some(does_fit),
            // From here on it stands for the entries that fit no pattern.
            Kind::Entries { picked, .. } if !may_fit => {
                picked.push(pattern);
                Some(false)
            }
            _ => None,
        }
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
    pub(super) fn narrowed(&mut self, flow: Flow, command: &[Word<'_>], world: World) -> Flow {
        match self.test_items(command, world) {
            Some(true) => Flow { failed: self.ruling_out(command, flow.failed), ..flow },
            Some(false) => Flow { ok: self.ruling_out(command, flow.ok), ..flow },
            None => {
                self.forget_picked();
                flow
            }
        }
    }
}

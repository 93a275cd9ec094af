//! Loops whose variable takes known values. The body is read once for each.

use compact_str::CompactString;
use foldhash::HashMap;

use super::expand::SPLIT;
use super::items::{Item, Round};
use super::syntax::{List, Word};
use super::world::{Flow, Possible, World};
use crate::matching::footprint::is_unknown;
use crate::matching::footprint::reader::{Arg, Reader};

/// The loops that the command at hand is in.
#[derive(Default)]
pub(in crate::matching::footprint) struct Loops {
    /// Each loop's present round, outermost first, if its variable is known.
    pub(super) rounds: Vec<Option<Round>>,
    /// Each state, once this variable has been given another name than its item's.
    pub(super) without_items: HashMap<(World, CompactString), World>,
    /// A `continue` or a `break` may have ended the round.
    pub(super) may_have_left: bool,
    /// It may have ended the whole loop.
    may_have_broken: bool,
}

impl Reader<'_> {
    pub(super) fn for_loop(&mut self, name: &str, words: &[Word<'_>], body: &List<'_>, world: World) -> Flow {
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) || name.is_empty() || name == "path" {
            self.doubt();
        }
        let mut items = Vec::new();
        for word in words {
            let mut all_of = None;
            for arg in self.expand(std::slice::from_ref(word), world) {
                // Any one match may be tested out, so each stands for the folder.
                all_of = arg.all_of.clone().or(all_of.filter(|_| arg.is_found()));
                items.push(self.item(Arg { all_of: all_of.clone(), ..arg }, Some(word), world));
            }
        }
        // The variable keeps its last value, unless there may be none.
        let last = items.last().map(|item| &*item.value.text).filter(|text| !text.is_empty() && !is_unknown(text));
        let start = last.map_or(world, |last| self.worlds.bind(world, name, last));
        self.branching(|reader| {
            if items.is_empty() {
                items.push(reader.item(Arg::listed("".into()), None, world));
                reader.route.is_skippable = true;
            }
            reader.rounds(name, items, body, start)
        })
    }

    /// The body of `while read name`.
    pub(super) fn for_each_line(&mut self, name: &str, body: &List<'_>, world: World) -> Possible {
        let lines = self.variable(name, world).unwrap_or_default();
        let item = |line: &str| self.item(Arg::listed(line.trim().into()), None, world);
        let mut lines: Vec<_> = lines.trim_end_matches(SPLIT).split(SPLIT).map(item).collect();
        let rest = lines.split_off(1);
        // A command in the body may take the rest of the input. Once is enough to read that.
        let after_first = self.rounds(name, lines, body, world);
        let input = self.stdin.take();
        let after = self.rounds(name, rest, body, world);
        self.stdin = input;
        self.merged(after.and(after_first))
    }

    /// Reads a loop's body once for each value of its variable.
    fn rounds(&mut self, name: &str, items: Vec<Item>, body: &List<'_>, world: World) -> Possible {
        let mut after = vec![world];
        for item in items {
            let (round, lookups) = (self.worlds.bind(world, name, &item.value.text), self.lookups);
            let binding = self.worlds.latest_binding();
            self.in_round(Some(Round { name: name.into(), binding, item }), |reader| {
                let reached = reader.list(body, round.into()).all();
                after.extend(reached.iter().filter(|world| *world != round));
                // After a `break`, the line may go on to use the variable.
                after.extend(reader.loops.may_have_broken.then_some(round));
            });
            // A body that reads no variable is the same in each round.
            if self.lookups == lookups || !self.afford(64) {
                break;
            }
        }
        // To merge after each round would go over all the earlier rounds' values again.
        self.merged(after.into_iter().collect())
    }

    pub(super) fn in_round<T>(&mut self, round: Option<Round>, read: impl FnOnce(&mut Self) -> T) -> T {
        let Loops { may_have_left, may_have_broken, .. } = self.loops;
        self.loops.rounds.push(round);
        let outcome = read(self);
        self.loops.rounds.pop();
        (self.loops.may_have_left, self.loops.may_have_broken) = (may_have_left, may_have_broken);
        outcome
    }

    /// `continue` and `break`. After a plain `continue`, the rest of the body does not see this round's item.
    pub(super) fn leave_round(&mut self, ends_loop: bool, world: World) -> World {
        let Some(round) = self.loops.rounds.last() else { return world };
        let name = round.as_ref().filter(|_| !ends_loop).map(|round| round.name.clone());
        self.loops.may_have_left = true;
        self.loops.may_have_broken |= ends_loop;
        name.map_or(world, |name| self.without_item(&name, world))
    }
}

//! Loops whose variable takes known values. The body is read once for each.

use compact_str::CompactString;

use super::expand::SPLIT;
use super::syntax::{List, Word};
use super::world::{Flow, Possible, World};
use crate::matching::footprint::reader::Reader;

impl Reader<'_> {
    pub(super) fn for_loop(&mut self, name: &str, words: &[Word<'_>], body: &List<'_>, world: World) -> Flow {
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) || name.is_empty() || name == "path" {
            self.doubt();
        }
        let mut values: Vec<_> = self.expand(words, world).into_iter().map(|arg| arg.text).collect();
        let is_skippable = self.route.is_skippable;
        if values.is_empty() {
            (values, self.route.is_skippable) = (vec!["".into()], true);
        }
        let decides_status = std::mem::take(&mut self.decides_status);
        let after = self.rounds(name, &values, body, world);
        (self.route.is_skippable, self.decides_status) = (is_skippable, decides_status);
        Flow::either(after)
    }

    /// The body of `while read name`.
    pub(super) fn for_each_line(&mut self, name: &str, body: &List<'_>, world: World) -> Possible {
        let lines = self.variable(name, world).unwrap_or_default();
        let lines: Vec<_> = lines.trim_end_matches(SPLIT).split(SPLIT).map(|line| line.trim().into()).collect();
        // A command in the body may take the rest of the input. Once is enough to read that.
        let after_first = self.rounds(name, &lines[..1], body, world);
        let input = self.stdin.take();
        let after = self.rounds(name, &lines[1..], body, world);
        self.stdin = input;
        self.merged(after.and(after_first))
    }

    /// Reads a loop's body once for each value of its variable.
    fn rounds(&mut self, name: &str, values: &[CompactString], body: &List<'_>, world: World) -> Possible {
        let mut after = vec![world];
        for value in values {
            let (round, lookups) = (self.worlds.bind(world, name, value), self.lookups);
            let reached = self.list(body, round.into()).all();
            after.extend(reached.iter().filter(|world| *world != round));
            // A body that reads no variable is the same in each round.
            if self.lookups == lookups || !self.afford(64) {
                break;
            }
        }
        // To merge after each round would go over all the earlier rounds' values again.
        self.merged(after.into_iter().collect())
    }
}

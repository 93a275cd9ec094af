//! `if`, `while` and `case`: parts of a line that may or may not run.

use super::comparisons::either;
use super::syntax::{Arm, List, Word};
use super::world::{Flow, Possible, World};
use crate::matching::footprint::reader::Reader;

impl Reader<'_> {
    /// Reads parts that do not decide the line's status, and may be skipped.
    pub(super) fn branching(&mut self, read: impl FnOnce(&mut Self) -> Possible) -> Flow {
        let (is_skippable, decides_status) = (self.route.is_skippable, std::mem::take(&mut self.decides_status));
        let after = read(self);
        (self.route.is_skippable, self.decides_status) = (is_skippable, decides_status);
        Flow::either(after)
    }

    /// The states after the body, and those in which the condition has failed.
    fn branch(&mut self, condition: &List<'_>, body: &List<'_>, worlds: Possible) -> (Possible, Possible) {
        let tested = self.list(condition, worlds.clone());
        self.route.is_skippable = true;
        let taken = match self.streams.lines_read.take() {
            Some((world, name)) if tested.ok.iter().eq([world]) => self.for_each_line(&name, body, world),
            _ => self.list(body, tested.ok.or(worlds.clone())).all(),
        };
        (taken, tested.failed.or(worlds))
    }

    pub(super) fn conditional(
        &mut self,
        branches: &[(List<'_>, List<'_>)],
        otherwise: &List<'_>,
        world: World,
    ) -> Flow {
        self.branching(|reader| {
            let (mut after, mut untaken) = (Possible::default(), Possible::from(world));
            for (condition, body) in branches {
                let taken;
                (taken, untaken) = reader.branch(condition, body, untaken);
                after = reader.merged(after.and(taken));
            }
            after.and(reader.list(otherwise, untaken).all())
        })
    }

    /// The body is read once, unless the condition is a `read` of known lines.
    pub(super) fn while_loop(&mut self, condition: &List<'_>, body: &List<'_>, world: World) -> Flow {
        self.branching(|reader| {
            let (taken, untaken) = reader.in_round(None, |reader| reader.branch(condition, body, world.into()));
            reader.merged(Possible::from(world).and(taken)).and(untaken)
        })
    }

    pub(super) fn case(&mut self, subject: &Word<'_>, arms: &[Arm<'_>], world: World) -> Flow {
        self.evaluate(subject, world);
        let subjects = std::slice::from_ref(subject);
        self.branching(|reader| {
            reader.route.is_skippable = true;
            let (mut after, mut fallen, mut is_settled) = (Possible::default(), Possible::default(), false);
            for Arm { patterns, body, falls_through } in arms {
                let mut fits = Some(false);
                for pattern in patterns {
                    reader.evaluate(pattern, world);
                    fits = either(fits, reader.item_fits(subject, pattern, world));
                }
                let ruled_out = reader.ruling_out(subjects, world.into());
                let entering = if is_settled || fits == Some(false) { ruled_out } else { world.into() };
                let taken = reader.list(body, fallen.and(entering)).all();
                fallen = if *falls_through { taken.clone() } else { Possible::default() };
                after = reader.merged(after.and(taken));
                is_settled |= fits == Some(true) && !falls_through;
            }
            after.and(if is_settled { reader.ruling_out(subjects, world.into()) } else { world.into() })
        })
    }

    /// Reads a word that is only compared or worked out. Arithmetic can assign, and can run what a variable holds.
    pub(super) fn evaluate(&mut self, word: &Word<'_>, world: World) {
        self.doubt();
        self.joined(word, world);
    }
}

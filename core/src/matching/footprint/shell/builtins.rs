//! The builtins that change the shell itself: its folder, its variables, or whether it goes on.

use std::path::Path;

use super::expand::SPLIT;
use super::invoke::SimpleCommand;
use super::world::{Flow, Possible, World};
use crate::matching::footprint::UNKNOWN;
use crate::matching::footprint::reader::Reader;
use crate::matching::footprint::role::Access;

impl Reader<'_> {
    /// `mkdir out; cd out`.
    fn has_just_written(&self, path: &str) -> bool {
        let mut latest =
            self.found.touches.iter().rev().take(4).filter(|touch| touch.access - Access::DISCREET == Access::WRITE);
        // A program that writes in its own folder has not made it.
        latest.any(|touch| touch.word != "." && crate::matching::paths::absolute(&touch.folder, &touch.word) == path)
    }

    fn change_folder(&mut self, path: &str, world: World) -> Flow {
        let moved = self.enter(world, path);
        let folder = self.worlds.folder(moved);
        self.afford(folder.len() + 256);
        if folder.contains(UNKNOWN) {
            return Flow::either(Possible::from(world).and(moved.into()));
        }
        if Path::new(&*folder).is_dir() || self.has_just_written(&folder) {
            return Flow::succeeds(moved);
        }
        // An earlier command may make the folder. If none does, the shell stays where it is.
        Flow { ok: moved.into(), failed: world.into() }
    }

    /// The name of a variable that is set where the line has found no file at this path. No real one can have it.
    fn absence(&self, path: &str, world: World) -> String {
        crate::matching::paths::absolute(&self.worlds.folder(world), path)
    }

    pub(super) fn is_known_absent(&mut self, path: &str, world: World) -> bool {
        self.has_tested_files && self.variable(&self.absence(path, world), world).is_some()
    }

    /// After `[ -f .env ] ||`, a copy to `.env` replaces nothing.
    fn test(&mut self, words: &[&str], world: World) -> Flow {
        let words = if let [words @ .., "]" | "]]"] = words { words } else { words };
        let (["!", "-f" | "-e", path] | ["-f" | "-e", path]) = words else { return Flow::either(world) };
        self.has_tested_files = true;
        let (absent, present) = (self.worlds.bind(world, &self.absence(path, world), "").into(), world.into());
        if words[0] == "!" { Flow { ok: absent, failed: present } } else { Flow { ok: present, failed: absent } }
    }

    pub(super) fn change_state(&mut self, call: &SimpleCommand<'_>, world: World) -> Flow {
        let operand = call.plan.uses.last().map(|used| call.text(used));
        match (call.program, operand) {
            ("exit" | "return", code) => {
                self.may_have_exited |= !self.route.guessed && code.is_none_or(|code| code == "0");
                Flow::default()
            }
            ("continue", None) => Flow::either(self.leave_round(false, world)),
            ("continue" | "break", _) => Flow::either(self.leave_round(true, world)),
            ("shift", count) => {
                let all = self.variable("@", world);
                let count = count.map_or(Some(1), |count| count.parse().ok());
                let rest =
                    all.as_deref().zip(count).map(|(all, count)| all.split(SPLIT).skip(count).collect::<Vec<_>>());
                Flow::either(rest.map_or(world, |rest| self.positional(&rest, world)))
            }
            ("test" | "[" | "[[", _) => self.test(&call.words(), world),
            ("cd", Some("-")) | ("popd", _) => Flow::succeeds(self.back(world)),
            ("cd" | "pushd", _) => self.change_folder(operand.unwrap_or(self.home), world),
            ("read", Some(name)) => {
                self.doubt();
                let lines =
                    self.stdin.as_deref().map_or(UNKNOWN.into(), |it| it.trim().replace('\n', &SPLIT.to_string()));
                self.afford(lines.len());
                self.streams.variables.insert(name.into(), self.streams.piped);
                let world = self.worlds.bind(world, name, &lines);
                self.streams.lines_read = Some((world, name.into()));
                Flow::either(world)
            }
            ("set", Some(_)) if call.args[1].text == "--" => Flow::succeeds(self.positional(&call.words()[1..], world)),
            ("shopt", _) => {
                self.doubt();
                self.globs_dot_files |= ["-s", "dotglob"].iter().all(|word| call.words().contains(word));
                Flow::either(world)
            }
            ("hash" | "unset" | "printf", _) if call.program != "printf" || call.words().contains(&"-v") => {
                self.doubt();
                Flow::either(world)
            }
            _ => Flow::either(world),
        }
    }
}

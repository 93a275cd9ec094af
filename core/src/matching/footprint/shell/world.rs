//! The states that a shell may be in: its folder and its variables.
//!
//! After `a && cd x` or an `if`, more than one is possible, and what follows is read in each.

use std::collections::BTreeSet;
use std::rc::Rc;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

use crate::matching::footprint::Gap;
use crate::matching::footprint::reader::Reader;
use crate::matching::paths;

/// Past this many states, those in one folder are merged into one whose variables have several values.
const FEW: usize = 8;
/// The states that may be left after that.
const MOST: usize = 64;
/// Stands in for `World::previous` once states that differed only in it have been merged.
const FORGOTTEN: u32 = u32::MAX;
/// No folder has a longer name.
const LONGEST_FOLDER: usize = 4096;

/// One state. It is made of indices, so that branching costs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::matching::footprint) struct World {
    folder: u32,
    /// The folder that `cd -` leads to.
    previous: u32,
    /// The latest binding, counted from 1.
    binding: u32,
    /// It stands for too many folders. That matters only if a command follows.
    is_lost: bool,
}

impl World {
    fn place(&self) -> (u32, u32) {
        (self.folder, self.previous)
    }
}

/// What a variable may hold. `None` is whatever it held before the line.
pub(super) type Values = SmallVec<[Option<Rc<str>>; 1]>;

pub(super) struct Binding {
    pub(super) name: CompactString,
    pub(super) values: Values,
    earlier: u32,
}

/// Every folder and binding of one call.
#[derive(Default)]
pub(in crate::matching::footprint) struct Worlds {
    folders: Vec<Rc<str>>,
    /// The position of each folder but the first.
    positions: HashMap<Rc<str>, u32>,
    bindings: Vec<Binding>,
}

impl Worlds {
    pub(in crate::matching::footprint) fn start(&mut self, folder: Rc<str>) -> World {
        self.folders.push(folder);
        World::default()
    }

    pub(in crate::matching::footprint) fn folder(&self, world: World) -> Rc<str> {
        Rc::clone(&self.folders[world.folder as usize])
    }

    /// Whether an absolute path lies beneath the first folder, and not at the top of the file system.
    pub(super) fn is_inside(&self, path: &str) -> bool {
        self.folders[0].len() > 1 && paths::beneath(&self.folders[0], path).is_some()
    }

    pub(super) fn is_first(&self, folder: &str) -> bool {
        *self.folders[0] == *folder
    }

    pub(in crate::matching::footprint) fn has_moved(&self, world: World) -> bool {
        world.folder != 0
    }

    pub(in crate::matching::footprint) fn bind(&mut self, world: World, name: &str, value: &str) -> World {
        self.bind_any(world, name, smallvec![Some(value.into())])
    }

    pub(super) fn bind_any(&mut self, world: World, name: &str, values: Values) -> World {
        self.bindings.push(Binding { name: name.into(), values, earlier: world.binding });
        World { binding: self.latest_binding(), ..world }
    }

    pub(super) fn latest_binding(&self) -> u32 {
        self.bindings.len() as u32
    }

    pub(super) fn binding(&self, at: u32) -> &Binding {
        &self.bindings[at as usize - 1]
    }

    /// The position of a variable's binding, and the number of bindings that were passed to find it.
    pub(super) fn lookup(&self, world: World, name: &str) -> (Option<u32>, usize) {
        let (mut at, mut passed) = (world.binding, 0);
        while at > 0 && self.binding(at).name != name {
            (at, passed) = (self.binding(at).earlier, passed + 1);
        }
        ((at > 0).then_some(at), passed)
    }
}

impl Reader<'_> {
    pub(in crate::matching::footprint) fn enter(&mut self, world: World, path: &str) -> World {
        let folder: Rc<str> = paths::absolute(&self.worlds.folder(world), path).into();
        if folder.len() > LONGEST_FOLDER {
            self.give_up(Gap::Folders);
            return world;
        }
        let Worlds { folders, positions, .. } = &mut self.worlds;
        let at = if folder == folders[0] {
            0
        } else {
            *positions.entry(folder).or_insert_with_key(|folder| {
                folders.push(Rc::clone(folder));
                folders.len() as u32 - 1
            })
        };
        World { folder: at, previous: world.folder, ..world }
    }

    /// `cd -` and `popd`.
    pub(super) fn back(&mut self, world: World) -> World {
        if world.previous == FORGOTTEN {
            self.give_up(Gap::Folders);
            return world;
        }
        World { folder: world.previous, previous: world.folder, ..world }
    }

    /// Gives up if something is about to be read in a state whose folder is not known.
    pub(super) fn rely_on(&mut self, world: World) {
        if world.is_lost {
            self.give_up(Gap::Folders);
        }
    }

    /// Fewer states that between them cover all of these.
    pub(super) fn merged(&mut self, possible: Possible) -> Possible {
        if possible.0.len() <= FEW {
            return possible;
        }
        let mut worlds = possible.0;
        worlds.sort_by_key(World::place);
        if by_place(&worlds).count() > MOST {
            // Each round of `cd $name; make; cd ..` ends in the same folder, and only `cd -` could tell them apart.
            worlds.iter_mut().for_each(|world| world.previous = FORGOTTEN);
        }
        let must_stay_lost = self.gap != Some(Gap::Folders) && worlds.iter().any(|world| world.is_lost);
        if must_stay_lost || by_place(&worlds).count() > MOST {
            self.doubt();
            return World { is_lost: true, ..worlds[0] }.into();
        }
        Possible(by_place(&worlds).map(|group| self.merge(group)).collect())
    }

    fn merge(&mut self, group: &[World]) -> World {
        // Each state's bindings are a chain. They differ only in the names that are bound since the chains parted.
        let (mut ends, mut names): (BTreeSet<_>, _) = (group.iter().map(|it| it.binding).collect(), BTreeSet::new());
        while ends.len() > 1
            && let Some(latest) = ends.pop_last().filter(|_| self.afford(16))
        {
            let Binding { name, earlier, .. } = self.worlds.binding(latest);
            names.insert(name.clone());
            ends.insert(*earlier);
        }
        let mut merged = World { binding: ends.pop_first().unwrap_or_default(), ..group[0] };
        for name in names {
            let mut values = BTreeSet::new();
            for world in group {
                let (at, passed) = self.worlds.lookup(*world, &name);
                let own = at.map_or(smallvec![None], |at| self.worlds.binding(at).values.clone());
                if !self.afford(passed + own.len() * 32) {
                    return merged;
                }
                values.extend(own);
            }
            merged = self.worlds.bind_any(merged, &name, values.into_iter().collect());
        }
        merged
    }
}

/// Sorted states, in groups that differ only in their variables.
fn by_place(worlds: &[World]) -> impl Iterator<Item = &[World]> {
    worlds.chunk_by(|a, b| a.place() == b.place())
}

/// The states that are possible at one point.
#[derive(Clone, Debug, Default)]
pub(in crate::matching::footprint) struct Possible(SmallVec<[World; 2]>);

impl Possible {
    pub(super) fn iter(&self) -> impl Iterator<Item = World> {
        self.0.iter().copied()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, more: Self) {
        for world in more.0 {
            if !self.0.contains(&world) {
                self.0.push(world);
            }
        }
    }

    pub(super) fn and(mut self, more: Self) -> Self {
        self.add(more);
        self
    }

    /// Commands that can never run are read all the same.
    pub(super) fn or(self, other: Self) -> Self {
        if self.is_empty() { other } else { self }
    }
}

impl FromIterator<World> for Possible {
    fn from_iter<I: IntoIterator<Item = World>>(worlds: I) -> Self {
        let mut seen = HashSet::default();
        Self(worlds.into_iter().filter(|world| seen.insert(*world)).collect())
    }
}

impl From<World> for Possible {
    fn from(world: World) -> Self {
        Self(smallvec![world])
    }
}

/// The states after a command, by whether it succeeded.
#[derive(Clone, Debug, Default)]
pub(in crate::matching::footprint) struct Flow {
    pub(super) ok: Possible,
    pub(super) failed: Possible,
}

impl Flow {
    pub(in crate::matching::footprint) fn either(worlds: impl Into<Possible>) -> Self {
        let worlds = worlds.into();
        Self { ok: worlds.clone(), failed: worlds }
    }

    pub(super) fn succeeds(worlds: impl Into<Possible>) -> Self {
        Self { ok: worlds.into(), failed: Possible::default() }
    }

    pub(super) fn all(self) -> Possible {
        self.failed.and(self.ok)
    }
}

impl Reader<'_> {
    pub(super) fn join(&mut self, flow: Flow, other: Flow) -> Flow {
        Flow { ok: self.merged(flow.ok.and(other.ok)), failed: self.merged(flow.failed.and(other.failed)) }
    }
}

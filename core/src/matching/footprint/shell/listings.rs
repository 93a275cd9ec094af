//! Listings of folders. A folder or a glob stands for the entries, so that nothing is read unless the names are used.

use super::expand::{GLOB, KEEP, SPLIT, as_glob, restore};
use super::invoke::SimpleCommand;
use super::world::World;
use crate::matching::footprint::UNKNOWN;
use crate::matching::footprint::programs::Habits;
use crate::matching::footprint::reader::{Arg, Reader};
use crate::matching::footprint::role::{Access, Role};
use crate::matching::paths;
use crate::matching::wildcard::Wildcard;

/// Follows a folder whose listing includes the names that start with a dot. The path stays the same.
const WITH_DOTS: &str = "/.";

/// What comes before each entry's name, if this line of a listing stands for all the entries of a folder.
pub(super) fn listed_folder(line: &str) -> Option<String> {
    let is_here = line.trim_matches(['.', '/']).chars().eq([GLOB[0]]);
    line.strip_suffix(KEEP).map(|folder| format!("{folder}/")).or_else(|| is_here.then(String::new))
}

/// The globs for a folder's entries that fit a pattern. In a pattern, unlike in a glob, a star stands for a leading dot too.
pub(super) fn entries_named(folder: &str, pattern: &str) -> Vec<String> {
    if pattern.contains('/') {
        return vec![pattern.into()];
    }
    let mut globs = vec![format!("{folder}{pattern}")];
    if let Some(rest) = pattern.strip_prefix(GLOB[0]) {
        globs.push(format!("{folder}.{pattern}"));
        globs.extend(rest.starts_with('.').then(|| format!("{folder}{rest}")));
    }
    globs
}

impl Reader<'_> {
    /// What is left of a listing after a filter that may let only a few names through, as in `ls | grep old`.
    /// They are unknown, apart from those that the filter names.
    pub(super) fn filtered(&mut self, listing: &str, filter: &SimpleCommand<'_>) -> String {
        let mut left = listing.replace(GLOB[0], &UNKNOWN.to_string()).replace(KEEP, &format!("/{UNKNOWN}"));
        for pattern in filter.with_role(Role::Name).map(as_glob) {
            for line in listing.split(SPLIT) {
                if !self.afford(line.len() + pattern.len() + 1) {
                    return left;
                }
                for glob in listed_folder(line).into_iter().flat_map(|folder| entries_named(&folder, &pattern)) {
                    left.extend(glob.chars().chain([SPLIT]));
                }
            }
        }
        left
    }

    /// What `ls` and its kind print. All of the current folder is a glob, so that it is read only if the names are used.
    pub(super) fn listing(&mut self, call: &SimpleCommand<'_>, world: World) -> Vec<String> {
        let (habits, is_here) = (call.plan.habits, |path: &str| matches!(path, "." | "./"));
        let lists_entries = habits & (Habits::BROWSES | Habits::ITSELF | Habits::NARROWS) == Habits::BROWSES;
        let (operands, mut lines) = (|| call.with_role(Role::Path(Access::READ)), Vec::new());
        if lists_entries && operands().all(is_here) {
            let glob = as_glob(if habits.contains(Habits::FOLDERS) { "*/" } else { "*" });
            if habits.contains(Habits::DOTTED) {
                lines = self.without_skipped(call, format!(".{glob}"), world);
            }
            lines.push(glob);
        }
        let dots = if habits & (Habits::DOTTED | Habits::CMDLET) == Habits::DOTTED { WITH_DOTS } else { "" };
        for path in operands().filter(|path| !is_here(path)) {
            let is_opened = lists_entries && self.on_disk(path, world).is_dir();
            lines.push(if is_opened { format!("{path}{dots}{KEEP}") } else { self.found_at(call, path, world) });
        }
        // `ls` prints bare names, which may be any. A cmdlet's items are whole paths, and its list ends with a separator.
        lines.push(if habits.contains(Habits::CMDLET) { String::new() } else { UNKNOWN.into() });
        lines
    }

    /// A glob, or the names that it finds if the listing is told to leave some out.
    fn without_skipped(&mut self, call: &SimpleCommand<'_>, glob: String, world: World) -> Vec<String> {
        // To `ls`, only a dot stands for a name's leading dot.
        let patterns = call.with_role(Role::Skipped).filter(|pattern| pattern.starts_with('.'));
        let skipped: Vec<_> = patterns.map(Wildcard::stars).collect();
        if skipped.is_empty() {
            return vec![glob];
        }
        let mut names = self.glob(&glob, world);
        if self.afford(names.len() * skipped.len()) {
            names.retain(|name| !skipped.iter().any(|pattern| pattern.matches(name)));
        }
        names
    }

    /// The files that `path` stands for, if it is a folder followed by that folder's own listing, as in `src/$(ls src)`.
    pub(super) fn in_own_folder(&mut self, path: &str, listed: &Arg, world: World) -> Option<Vec<Arg>> {
        let (listing, here) = (restore(&listed.text), self.worlds.folder(world));
        let folder = path.strip_suffix(&*listing).filter(|folder| listed.is_listed && folder.ends_with('/'))?;
        if listing.is_empty() || paths::absolute(&here, folder) != paths::absolute(&here, &listing) {
            return None;
        }
        // `find .` prints paths, which hold as they are.
        if listing == "." {
            return Some(vec![Arg::listed(folder.into())]);
        }
        let mut entries = Vec::new();
        for start in ["", "."].into_iter().take(1 + usize::from(listing.ends_with(WITH_DOTS))) {
            let glob = format!("{folder}{start}{}", GLOB[0]);
            self.add_field(&glob, restore(&glob).into(), world, &mut entries);
        }
        Some(entries)
    }
}

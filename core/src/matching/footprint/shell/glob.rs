//! Globs, against the real folder.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::expand::{GLOB, restore};
use super::world::World;
use crate::matching::footprint::Gap;
use crate::matching::footprint::reader::Reader;
use crate::matching::paths;
use crate::matching::wildcard::Wildcard;

/// The bytes of one name in a glob.
const LONGEST_NAME: usize = 1024;

impl Reader<'_> {
    /// The existing paths that `pattern` names, as the shell would spell them.
    pub(super) fn glob(&mut self, pattern: &str, world: World) -> Vec<String> {
        let folder = self.worlds.folder(world);
        // Windows itself knows nothing of Git Bash's `/c/`.
        let on_disk = |path: &str| match cfg!(windows) {
            true => PathBuf::from(
                paths::absolute(&folder, path) + if path.is_empty() || path.ends_with('/') { "/" } else { "" },
            ),
            false => Path::new(&*folder).join(path),
        };
        let mut paths = vec![String::new()];
        for piece in pattern.split_inclusive('/') {
            let name = piece.trim_end_matches('/');
            if !name.contains(GLOB) {
                if !self.afford(paths.len() * piece.len() / 8) {
                    return Vec::new();
                }
                paths.iter_mut().for_each(|path| path.push_str(&restore(piece)));
                continue;
            }
            if name.len() > LONGEST_NAME {
                self.give_up(Gap::Glob);
                return Vec::new();
            }
            // To the shell, a glob that is not valid is plain text.
            let Some(wildcard) = wildcard(&folded(name)).filter(|_| self.afford(name.len() * 16)) else {
                return Vec::new();
            };
            for parent in std::mem::take(&mut paths) {
                for entry in on_disk(&parent).read_dir().into_iter().flatten().flatten() {
                    if self.glob_entries == 0 {
                        self.give_up(Gap::Glob);
                        return Vec::new();
                    }
                    self.glob_entries -= 1;
                    let entry = entry.file_name();
                    let entry = entry.to_string_lossy();
                    let is_seen = self.globs_dot_files || name.starts_with('.') || !entry.starts_with('.');
                    if is_seen && wildcard.matches(&folded(&entry)) {
                        paths.push([&parent, &*entry, &piece[name.len()..]].concat());
                    }
                }
            }
        }
        if !pattern.rsplit('/').next().is_some_and(|last| last.contains(GLOB)) {
            paths.retain(|path| on_disk(path).symlink_metadata().is_ok());
        }
        // Matches are bounded on their own, and each will be handled like a word of the line.
        self.budget += paths.iter().map(|path| path.len() * 8 + 2048).sum::<usize>();
        paths.sort_unstable();
        paths
    }
}

/// On Windows the wildcards of PowerShell and cmd ignore case.
fn folded(name: &str) -> Cow<'_, str> {
    if cfg!(windows) { name.to_lowercase().into() } else { name.into() }
}

fn wildcard(name: &str) -> Option<Wildcard> {
    let mut glob = String::new();
    for c in name.chars() {
        if "*?[{}\\".contains(c) || restore(c.encode_utf8(&mut [0; 4])).starts_with(['{', '}']) {
            glob.push('\\');
        }
        glob.push_str(&restore(c.encode_utf8(&mut [0; 4])));
    }
    Wildcard::glob(&glob).ok()
}

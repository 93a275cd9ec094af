//! What can be told of a git repository from its files, without running git.

use std::path::{Path, PathBuf};

/// The top folder of the checkout that holds `folder`.
pub(crate) fn root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// The path that a file of git's holds after `prefix`, as seen from that file's folder.
fn path_in(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = std::fs::read_to_string(file).ok()?;
    file.parent()?.join(text.strip_prefix(prefix)?.trim()).canonicalize().ok()
}

/// If `folder` is in a linked worktree: that worktree's top folder, and the main checkout's.
pub(crate) fn worktree(folder: &Path) -> Option<(&Path, PathBuf)> {
    let root = root(folder)?;
    let own = path_in(&root.join(".git"), "gitdir:")?;
    // Any folder can claim to be a worktree. Only the repository can say that it is one.
    let is_registered = path_in(&own.join("gitdir"), "")? == root.join(".git").canonicalize().ok()?;
    let shared = own.parent().filter(|it| is_registered && it.ends_with("worktrees"))?.parent()?;
    Some((root, shared.parent().filter(|_| shared.ends_with(".git"))?.into()))
}

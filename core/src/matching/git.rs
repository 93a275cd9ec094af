//! What can be told of a git repository from its files, without running git.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use compact_str::CompactString;

use super::footprint::{Footprint, UNKNOWN};
use super::paths;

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

/// The branch that is checked out around `folder`.
fn branch(folder: &Path) -> Option<String> {
    let entry = root(folder)?.join(".git");
    let head = std::fs::read_to_string(path_in(&entry, "gitdir:").unwrap_or(entry).join("HEAD")).ok()?;
    Some(head.trim().strip_prefix("ref: refs/heads/")?.into())
}

/// The folder that a git command works in, and its words from the subcommand on.
fn subcommand<'w>(mut words: &'w [CompactString], start: &str) -> (String, &'w [CompactString]) {
    let mut folder = start.to_owned();
    loop {
        words = match words {
            [option, path, rest @ ..] if option == "-C" => {
                folder = paths::absolute(&folder, path);
                rest
            }
            [option, _, rest @ ..] if option == "-c" => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => return (folder, words),
        }
    }
}

/// The branch that these words switch to.
fn switched_to<'w>(words: &'w [CompactString], folder: &str) -> Option<&'w str> {
    let (verb, rest) = words.split_first().filter(|(verb, _)| *verb == "checkout" || *verb == "switch")?;
    let created = rest.windows(2).find(|pair| ["-b", "-B", "-c", "-C", "--create", "--orphan"].contains(&&*pair[0]));
    let named =
        || match rest.iter().filter(|word| !word.starts_with('-') || *word == "--" || *word == "-").collect::<Vec<_>>()
            [..]
        {
            [name] if verb == "switch" || !Path::new(folder).join(name).exists() => Some(name),
            _ => None,
        };
    created.map(|pair| &pair[1]).or_else(named).map(CompactString::as_str)
}

/// The branch that a call's git commands work on, following `cd`, `-C` and `checkout`. With none, that of `cwd`.
pub(crate) fn branch_of_call(footprint: &Footprint, cwd: &str) -> Result<String, String> {
    let (mut switches, mut found) = (Vec::<(String, &str)>::new(), BTreeSet::new());
    for command in footprint.commands.iter().filter(|it| it.invocation.program == "git" && !it.route.guessed) {
        let (folder, words) = subcommand(&command.invocation.words[1..], command.moved_to.as_deref().unwrap_or(cwd));
        let switch = switches.iter().rfind(|(own, _)| *own == folder).map(|(_, name)| (*name).to_owned());
        match (switched_to(words, &folder), words.first().map(CompactString::as_str)) {
            (Some(name), _) => switches.push((folder, name)),
            (None, Some("status" | "diff" | "log" | "fetch" | "pull" | "add" | "stash" | "branch" | "show")) => {}
            (None, _) if folder.contains(UNKNOWN) => return Err("the folder of a git command cannot be told".into()),
            (None, _) => drop(found.insert(switch.or_else(|| branch(folder.as_ref())).unwrap_or_default())),
        }
    }
    if found.len() > 1 || found.iter().any(|name| name == "-" || name.contains(UNKNOWN)) {
        return Err("it cannot be told which branch the line works on; run its git commands one at a time".into());
    }
    Ok(found.pop_first().or_else(|| branch(cwd.as_ref())).unwrap_or_default())
}

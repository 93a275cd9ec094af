//! What can be told of a git repository from its files, without running git.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use compact_str::CompactString;

use super::footprint::{Flag, Footprint, Invocation, UNKNOWN};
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

/// The folder in which git keeps the checkout that holds `folder`.
fn own_folder(folder: &Path) -> Option<PathBuf> {
    let entry = root(folder)?.join(".git");
    Some(path_in(&entry, "gitdir:").unwrap_or(entry))
}

/// The folder that all of a repository's checkouts share.
fn shared_folder(folder: &Path) -> Option<PathBuf> {
    let own = own_folder(folder)?;
    Some(path_in(&own.join("commondir"), "").unwrap_or(own))
}

/// The branch that is checked out around `folder`.
fn branch(folder: &Path) -> Option<String> {
    let head = std::fs::read_to_string(own_folder(folder)?.join("HEAD")).ok()?;
    Some(head.trim().strip_prefix("ref: refs/heads/")?.into())
}

fn local_branches(folder: &Path) -> Vec<String> {
    let Some(shared) = shared_folder(folder) else { return Vec::new() };
    let packed = std::fs::read_to_string(shared.join("packed-refs")).unwrap_or_default();
    let mut names: Vec<_> = packed.lines().filter_map(|line| Some(line.split_once(" refs/heads/")?.1.into())).collect();
    let mut prefixes = vec![String::new()];
    while let Some(prefix) = prefixes.pop() {
        for entry in shared.join("refs/heads").join(&prefix).read_dir().into_iter().flatten().flatten() {
            let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) { prefixes.push(name + "/") } else { names.push(name) }
        }
    }
    names
}

/// The remote that a branch follows.
fn remote_of(branch: &str, folder: &Path) -> Option<String> {
    let config = std::fs::read_to_string(shared_folder(folder)?.join("config")).ok()?;
    let section = config.split_once(&format!("[branch \"{branch}\"]"))?.1.split("\n[").next()?;
    let mut settings = section.lines().filter_map(|line| line.split_once('='));
    settings.find(|(key, _)| key.trim() == "remote").map(|(_, remote)| remote.trim().into())
}

/// The folder that a git command works in, and its words from the subcommand on.
pub(crate) fn subcommand<'w>(mut words: &'w [CompactString], start: &str) -> (String, &'w [CompactString]) {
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

/// The remote and the branches that a `git push` leaves unsaid.
fn pushed(push: &Invocation, current: Option<String>, folder: &Path) -> Vec<String> {
    let has_flag = |names: &[&str]| push.flags.iter().any(|flag| names.contains(&flag.name.as_str()));
    let refspecs = push.operands.get(2..).unwrap_or_default();
    let names_head = refspecs.iter().any(|refspec| matches!(refspec.text.trim_start_matches('+'), "HEAD" | "@"));
    let remote = || current.as_ref().and_then(|branch| remote_of(branch, folder)).unwrap_or_else(|| "origin".into());
    let mut implied: Vec<_> = (push.operands.len() < 2).then(remote).into_iter().collect();
    if has_flag(&["all", "mirror"]) {
        implied.extend(local_branches(folder));
    }
    implied.extend(current.filter(|_| names_head || refspecs.is_empty() && !has_flag(&["tags"])));
    implied
}

/// Whether a `git checkout` without `--` restores files. A branch of the same name comes first.
fn restores_files(checkout: &Invocation, folder: &Path) -> bool {
    let creates = checkout.flags.iter().any(|flag| matches!(flag.name.as_str(), "b" | "B" | "t" | "orphan" | "--"));
    match &checkout.operands[1..] {
        _ if creates => false,
        [only] => {
            let is_file = folder.join(&only.text).exists() || only.text.contains('*') || only.text.starts_with(":/");
            is_file && !local_branches(folder).iter().any(|branch| *branch == only.text)
        }
        operands => !operands.is_empty(),
    }
}

/// Adds the words that git works out from the repository, so that a rule which spells them out holds.
pub(crate) fn add_implied_words(footprint: &mut Footprint, cwd: &str) {
    let mut switches = foldhash::HashMap::<String, String>::default();
    let is_concerned = |git: &Invocation| {
        git.program == "git"
            && git.operands.first().is_some_and(|it| matches!(&*it.text, "push" | "checkout" | "switch"))
    };
    for command in footprint.commands.iter_mut().filter(|it| is_concerned(&it.invocation)) {
        let git = &mut command.invocation;
        let (folder, words) = subcommand(&git.words[1..], command.moved_to.as_deref().unwrap_or(cwd));
        if git.operands[0].text == "push" {
            let current = switches.get(&folder).cloned().or_else(|| branch(folder.as_ref()));
            git.implied.extend(pushed(git, current, folder.as_ref()).into_iter().map(CompactString::from));
        } else if git.operands[0].text == "checkout" && restores_files(git, folder.as_ref()) {
            git.flags.push(Flag { name: "--".into(), value: None, makes_it_write: false });
        } else if let Some(name) = switched_to(words, &folder) {
            switches.insert(folder, name.into());
        }
    }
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

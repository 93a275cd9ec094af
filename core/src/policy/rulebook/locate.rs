//! Which file a change is for, and which entry in it.

use std::path::{Path, PathBuf};

use super::file;
use crate::error::Error;
use crate::policy::diagnostic::suggestion;
use crate::policy::document::{self, Node};
use crate::policy::hook::{Hook, Scope};
use crate::policy::load::{Loaded, Options, managed_file, project_file, user_file};

/// An entry of a file.
pub(super) struct Place {
    pub(super) file: PathBuf,
    line: u32,
    config: String,
}

impl Place {
    pub(super) fn of(hook: &Hook) -> Option<Self> {
        Some(Self { file: hook.origin.file.clone()?, line: hook.line, config: hook.config.text().to_owned() })
    }

    /// The position of this entry in a file's list.
    pub(super) fn among(&self, entries: &[Node]) -> Option<usize> {
        entries.iter().position(|entry| entry.line == self.line && entry.to_json() == self.config)
    }
}

/// The key of a document's list of hooks, unless the document is that list.
pub(super) fn list_key(document: &Node) -> Option<&'static str> {
    (!document.is_list()).then(|| if document.get("rules").is_list() { "rules" } else { "hooks" })
}

pub(super) fn entries(document: &Node) -> &[Node] {
    list_key(document).map_or(document, |key| document.get(key)).items()
}

pub(super) fn own_file() -> Result<PathBuf, Error> {
    user_file().ok_or_else(|| Error::Usage("there is no home folder for the user scope's file".into()))
}

/// The file that a new rule goes in.
pub(super) fn destination(options: &Options, start: &Path, scope: Option<Scope>) -> Result<PathBuf, Error> {
    match (options.files.as_slice(), scope) {
        ([file], _) => Ok(file.clone()),
        ([_, _, ..], _) => Err(Error::Usage("several policy files are named; name the one to add the rule to".into())),
        ([], Some(Scope::User)) => own_file(),
        ([], Some(Scope::Project) | None) => Ok(project_file(start).unwrap_or_else(|| start.join("hookline.yaml"))),
        ([], Some(Scope::Session)) => {
            Err(Error::Usage("a session rule lives in a running program, and in no file; add it in code".into()))
        }
        ([], Some(_)) => {
            Err(Error::Usage(format!("managed rules are an administrator's to edit, in {}", managed_file().display())))
        }
    }
}

/// The entry with this id. One that does not load is found too, so that it can be taken out.
pub(super) fn entry(loaded: &Loaded, named: &[PathBuf], scope: Option<Scope>, id: &str) -> Result<Place, Error> {
    let hooks = loaded.hooks.iter().filter(|hook| scope.is_none_or(|scope| hook.scope == scope));
    // Where scopes share an id, listings add a number to it.
    let numbered = |hook: &Hook| hook.id.rsplit_once('#').is_some_and(|(stem, _)| stem == id) && scope.is_some();
    let Some(hook) = hooks.clone().find(|hook| *hook.id == *id).or_else(|| hooks.clone().find(|it| numbered(it)))
    else {
        let in_scope =
            |file: &&PathBuf| scope.is_none_or(|it| (it == Scope::User) == (Some(*file) == user_file().as_ref()));
        let mut files = loaded.files.iter().filter(|file| **file != managed_file()).filter(in_scope);
        let known = hooks.filter(|hook| hook.scope > Scope::Managed).map(|hook| &*hook.id).take(50);
        let unknown = || Error::Usage(format!("there is no rule `{id}`{}", suggestion(id, known)));
        return files.find_map(|file| written_in(file, id, loaded)).ok_or_else(unknown);
    };
    let place = Place::of(hook).filter(|place| hook.scope > Scope::Managed || named.contains(&place.file));
    place.ok_or_else(|| Error::Usage(format!("`{id}` is a {} rule, which cannot be changed from here", hook.scope)))
}

fn written_in(path: &Path, id: &str, loaded: &Loaded) -> Option<Place> {
    let bytes = file::read(path, loaded.limits.policy_bytes).ok()??;
    let document = document::parse(&document::decode(&bytes).ok()?, false).ok()?;
    let entries = entries(&document);
    // A listing names an entry that does not load by the line of its error.
    let line = id.rsplit_once(':').filter(|(name, _)| path.ends_with(name)).and_then(|(_, line)| line.parse().ok());
    let spans = |entry: &&Node| line.is_some_and(|line| (entry.line..=last_line(entry)).contains(&line));
    let is_loaded =
        |entry: &Node| loaded.hooks.iter().any(|hook| hook.line == entry.line && hook.config.text() == entry.to_json());
    let entry = entries.iter().filter(|it| it.get("id").text() == Some(id) || spans(it)).find(|it| !is_loaded(it))?;
    Some(Place { file: path.into(), line: entry.line, config: entry.to_json() })
}

fn last_line(node: &Node) -> u32 {
    let last = if node.is_list() { node.items().last() } else { node.entries().last().map(|entry| &entry.value) };
    last.map_or(node.line, last_line)
}

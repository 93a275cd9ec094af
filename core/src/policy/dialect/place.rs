//! What a file's place says about it: which project it belongs to, and whether it is part of a plugin.

use std::path::Path;

use super::Compiler;
use crate::matching::paths;
use crate::policy::hook::Scope;

/// The folders of a project in which other systems keep their files.
const PROJECT_FOLDERS: [&str; 5] = ["/.claude", "/.syntic", "/.clio", "/.clio-agent/shared", "/.claude/agents"];
const MANIFESTS: [&str; 2] = [".claude-plugin/plugin.json", ".syntic-plugin/plugin.json"];

impl Compiler<'_> {
    /// The folder that holds the `.claude/` or the like that this file is in.
    pub(super) fn owner(&self) -> Option<&str> {
        let of_skill = || Some(self.folder.rsplit_once("/.claude/skills/")?.0);
        PROJECT_FOLDERS.iter().find_map(|folder| self.folder.strip_suffix(folder)).or_else(of_skill)
    }

    /// Whether this is one of the user's own files, which serve every project.
    pub(super) fn is_users(&self) -> bool {
        self.scope == Scope::User || self.owner() == Some(&self.around.home)
    }

    /// The project that the file's author had in mind. It need not be the engine's root.
    pub(super) fn project(&self) -> String {
        let own = self.owner().filter(|owner| !owner.is_empty() && self.scope == Scope::Project && !self.is_users());
        own.unwrap_or(&self.around.root.named).to_owned()
    }

    /// A plugin keeps its hooks in `hooks/`, or wherever its manifest says.
    pub(super) fn plugin_root(&self) -> Option<String> {
        if self.owner().is_some() {
            return None;
        }
        let has_manifest = |folder: &&Path| MANIFESTS.iter().any(|manifest| folder.join(manifest).is_file());
        if self.folder.ends_with("/hooks") && !has_manifest(&Path::new(&self.folder)) {
            return Some(paths::absolute(&self.folder, ".."));
        }
        Path::new(&self.folder).ancestors().find(has_manifest).map(paths::text)
    }
}

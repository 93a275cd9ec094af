//! The settings files, subagents and plugins of Claude Code and Syntic Code.

use std::path::{Path, PathBuf};

use super::variable;
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::dialect::settings::front_matter;
use crate::policy::document::Node;
use crate::policy::hook::{Dialect, Scope};
use crate::policy::load::file::{Files, Wanted};

pub(super) fn project_files(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        Dialect::Syntic => &[".syntic/settings.json", ".syntic/hooks.json", ".syntic/settings.local.json"],
        _ => &[".claude/settings.json", ".claude/settings.local.json"],
    }
}

/// From the weakest on.
fn managed_files(dialect: Dialect, files: &mut Files<'_>) -> Vec<PathBuf> {
    if dialect == Dialect::Syntic {
        return vec!["/etc/syntic/settings.json".into(), "/etc/syntic/managed.json".into()];
    }
    let folder = Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    });
    [vec![folder.join("managed-settings.json")], files.list(&folder.join("managed-settings.d"), "json")].concat()
}

pub(super) fn read(dialect: Dialect, home: &Path, project: &Path, files: &mut Files<'_>) {
    let (user, user_files) = match dialect {
        Dialect::Syntic => (home.join(".syntic"), ["settings.json", "hooks.json"].as_slice()),
        _ => (variable("CLAUDE_CONFIG_DIR").map_or(home.join(".claude"), PathBuf::from), ["settings.json"].as_slice()),
    };
    for path in managed_files(dialect, files) {
        files.look(path, Scope::Managed, Some(dialect));
    }
    for name in user_files {
        files.look(user.join(name), Scope::User, Some(dialect));
    }
    for name in project_files(dialect) {
        files.look(project.join(name), Scope::Project, Some(dialect));
    }
    if dialect == Dialect::Claude {
        read_subagents(&user.join("agents"), Scope::User, files);
        read_subagents(&project.join(".claude/agents"), Scope::Project, files);
        [user.join("skills"), project.join(".claude/skills")].iter().for_each(|it| note_skills(it, files));
    }
    read_plugins(dialect, &user, project, files);
}

/// Most subagents have no hooks. Their files are left unwatched, and free for the agent to edit.
fn read_subagents(folder: &Path, scope: Scope, files: &mut Files<'_>) {
    for path in files.list(folder, "md") {
        if has_hooks(&path) {
            files.look(path, scope, Some(Dialect::Claude));
        }
    }
}

fn has_hooks(markdown: &Path) -> bool {
    let bytes = std::fs::read(markdown).unwrap_or_default();
    front_matter(&encoding_rs::UTF_8.decode(&bytes).0).contains("\nhooks:")
}

/// A skill's hooks start when the skill is used, which only the host knows.
fn note_skills(folder: &Path, files: &mut Files) {
    let skills = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path().join("SKILL.md"));
    for skill in skills.filter(|skill| has_hooks(skill)) {
        let message = format!("the hooks in {} run only once the host loads that file", skill.display());
        files.diagnostics.push(Diagnostic::new(Severity::Note, "skill-only", message));
    }
}

/// A plugin belongs to the widest scope that enables it. Only that scope, or a wider one, can disable it.
fn enabled_plugins(dialect: Dialect, files: &Files<'_>) -> Vec<(String, Scope)> {
    let mut choices: Vec<(String, Scope, bool)> = Vec::new();
    for file in files.read.iter().filter(|file| file.origin.dialect == dialect) {
        for entry in file.document.get("enabledPlugins").entries() {
            let choice = (entry.key.to_string(), file.scope, entry.value.flag() == Some(true));
            match choices.iter_mut().find(|(name, ..)| *name == entry.key) {
                None => choices.push(choice),
                Some((_, scope, is_on)) if *scope < file.scope && (*is_on || *scope == Scope::Managed) => {}
                Some(earlier) => *earlier = choice,
            }
        }
    }
    choices.into_iter().filter_map(|(name, scope, is_on)| is_on.then_some((name, scope))).collect()
}

/// A plugin may be installed once for the user, and once for each project.
fn install_path<'n>(installs: &'n Node, project: &Path) -> Option<&'n str> {
    let is_here = |install: &&Node| install.get("projectPath").text().is_some_and(|path| Path::new(path) == project);
    installs.items().iter().find(is_here).or(installs.items().first())?.get("installPath").text()
}

fn read_plugins(dialect: Dialect, user: &Path, project: &Path, files: &mut Files<'_>) {
    let enabled = enabled_plugins(dialect, files);
    if enabled.is_empty() {
        return;
    }
    let installed = files.manifest(&user.join("plugins/installed_plugins.json"), Scope::User);
    let manifest = format!(".{}-plugin/plugin.json", dialect.name());
    for (name, scope) in enabled {
        let by_name = || user.join("plugins").join(name.split('@').next().unwrap_or_default());
        let folder = install_path(installed.get("plugins").get(&name), project).map_or_else(by_name, PathBuf::from);
        if !folder.is_dir() {
            files.warn_missing(format!("the plugin `{name}` is enabled but not installed, so its hooks do not run"));
        }
        let plugin = Wanted::located(folder.clone(), scope, Some(dialect));
        files.read_plugin(&folder, &["hooks/hooks.json", &manifest], &plugin);
    }
}

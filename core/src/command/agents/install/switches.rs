//! The settings with which an agent is told to run no hooks at all. They need not be in the file that holds the hooks.

use std::path::{Path, PathBuf};

use super::{file, user_settings};
use crate::host::agents::Agent;

/// The files that can hold the switch, the strongest first.
fn files(agent: Agent, folder: &Path) -> Vec<PathBuf> {
    let (project, user) = (agent.translator().project_settings(folder), user_settings(agent));
    let local = matches!(agent, Agent::Claude | Agent::Syntic).then(|| project.with_file_name("settings.local.json"));
    let files = local.into_iter().chain([project]).chain(user);
    files.map(|file| if agent == Agent::Codex { file.with_file_name("config.toml") } else { file }).collect()
}

/// The switch in one file, and whether it is set to off.
fn switch(agent: Agent, text: &str) -> Option<(&'static str, bool)> {
    if agent == Agent::Codex {
        let settings = toml_edit::Document::parse(text).ok()?;
        return Some(("[features] hooks", !settings.get("features")?.get("hooks")?.as_bool()?));
    }
    let settings = crate::read_document(text.as_bytes()).ok()?;
    let disabled = settings["disableAllHooks"].as_bool().map(|is_off| ("disableAllHooks", is_off));
    disabled.or_else(|| Some(("hooksConfig.enabled", !settings["hooksConfig"]["enabled"].as_bool()?)))
}

/// A warning, if the agent runs no hooks in the project in `folder`.
pub(super) fn caution(agent: Agent, folder: &Path) -> Option<String> {
    let read = |file: PathBuf| Some((switch(agent, &file::read(&file).ok()??)?, file));
    let ((name, is_off), file) = files(agent, folder).into_iter().find_map(read)?;
    let title = agent.title();
    is_off.then(|| format!("`{name}` in {} turns all hooks off, so {title} will not call hookline", file.display()))
}

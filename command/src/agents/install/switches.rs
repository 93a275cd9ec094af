//! The settings with which an agent is told not to run hookline's entries. They need not be in the file that holds the hooks.

use std::path::{Path, PathBuf};

use hookline::internal::agents::Agent;

use super::{file, user_settings};

/// The files that can hold the switch, the strongest first.
fn files(agent: Agent, folder: &Path) -> Vec<PathBuf> {
    let (project, user) = (agent.translator().project_settings(folder), user_settings(agent));
    if agent == Agent::Copilot {
        // It heeds the project's settings for Claude Code too.
        let names = ["settings.local.json", "settings.json"];
        return [".github/copilot", ".claude"]
            .iter()
            .flat_map(|it| names.map(|name| folder.join(it).join(name)))
            .collect();
    }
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
    let settings = hookline::read_document(text.as_bytes()).ok()?;
    let disabled = settings["disableAllHooks"].as_bool().map(|is_off| ("disableAllHooks", is_off));
    disabled.or_else(|| Some(("hooksConfig.enabled", !settings["hooksConfig"]["enabled"].as_bool()?)))
}

/// Gemini CLI joins the lists of disabled hooks in all its settings.
fn disables_by_name(text: &str) -> bool {
    let settings = hookline::read_document(text.as_bytes()).unwrap_or_default();
    settings["hooksConfig"]["disabled"].as_array().is_some_and(|names| names.iter().any(|name| name == "hookline"))
}

/// A warning for each setting that keeps the agent from running the entries in `installed`, in the project in `folder`.
pub(super) fn cautions(agent: Agent, folder: &Path, installed: &Path) -> Vec<String> {
    let read = |file: PathBuf| Some((file::read(&file).ok()??, file));
    let texts: Vec<_> = files(agent, folder).into_iter().filter_map(read).collect();
    // In one of Copilot's hook files, the switch is for that file alone.
    let own = read(installed.into()).filter(|_| agent == Agent::Copilot);
    let strongest = [&texts[..], own.as_slice()]
        .map(|texts| texts.iter().find_map(|(text, file)| Some((switch(agent, text)?, file.display()))));
    let all_off = strongest.into_iter().flatten().filter(|((_, is_off), _)| *is_off);
    let all_off = all_off.map(|((name, _), file)| format!("`{name}` in {file} turns all hooks off"));
    let by_name = texts.iter().filter(|(text, _)| agent == Agent::Gemini && disables_by_name(text));
    let by_name = by_name.map(|(_, file)| format!("`hooksConfig.disabled` in {} names hookline", file.display()));
    all_off.chain(by_name).map(|cause| format!("{cause}, so {} will not call hookline", agent.title())).collect()
}

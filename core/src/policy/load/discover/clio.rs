//! CLIO's three scopes, and the `hooks.*` settings that move or close them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{config_folder, variable};
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::document::Node;
use crate::policy::hook::{Dialect, Gate, Scope};
use crate::policy::load::file::{Files, Wanted, resolve};

/// The first that exists is read.
pub(super) const PROJECT_FILES: [&str; 2] = [".clio-agent/shared/hooks.json", ".clio/hooks.json"];

/// The user's `config.yaml`. A workspace's is not read: a repository must not move or lift the other scopes.
struct Settings(Node);

impl Settings {
    /// What the file says, and then what the `CLIO_HOOKS_*` variable does.
    fn all(&self, key: &str) -> impl Iterator<Item = String> {
        let node =
            [self.0.get("hooks").get(key), self.0.get(&format!("hooks.{key}"))].into_iter().find(|it| !it.is_null());
        let in_file = node.map(|node| crate::text::json::display(&node.to_value())).filter(|value| !value.is_empty());
        in_file.into_iter().chain(variable(&format!("CLIO_HOOKS_{}", key.to_uppercase())))
    }

    fn get(&self, key: &str) -> Option<String> {
        self.all(key).next()
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.trim().parse().ok()
    }

    /// Either place can lock down, and neither can undo the other.
    fn is_locked(&self) -> bool {
        let is_true = |value: String| ["1", "true", "yes", "on", "y", "t"].contains(&&*value.trim().to_lowercase());
        self.all("allow_managed_only").any(is_true)
    }
}

fn user_folder(home: &Path) -> PathBuf {
    let named = variable("CLIO_AGENT_CONFIG_DIR")
        .or_else(|| variable("CLIO_AGENT_HOME").map(|home| home + "/config"))
        .or_else(|| variable("CLIO_USER_DIR"));
    if let Some(folder) = named {
        return resolve(Path::new(""), &folder);
    }
    let (newer, older) = match std::env::consts::OS {
        "macos" => ("Library/Application Support/clio-agent/config", "Library/Application Support/clio-agent"),
        "windows" => ("AppData/Roaming/clio-agent/config", "AppData/Local/clio-agent"),
        _ => return config_folder().unwrap_or_default().join("clio-agent"),
    };
    home.join(if home.join(newer).is_dir() { newer } else { older })
}

/// Returns whether only managed hooks may run.
pub(super) fn read(home: &Path, workspace: &Path, first_sight: bool, files: &mut Files<'_>) -> bool {
    let folder = user_folder(home);
    let settings = Settings(files.manifest(&folder.join("config.yaml"), Scope::User));
    apply_limits(&settings, files);
    let mut note = |code, message: &str| files.diagnostics.push(Diagnostic::new(Severity::Note, code, message));
    if settings.get("trust_store").is_some() {
        note(
            "ignored-field",
            "CLIO's trust file is not used: trust is in hookline's store, which HOOKLINE_STORE moves",
        );
    }
    if settings.is_locked() {
        note("switched-off", "`allow_managed_only` turns off CLIO's user and project hooks");
    }
    for name in settings.all("managed_config") {
        read_named(&resolve(workspace, &name), Scope::Managed, "managed_config", files);
    }
    if settings.is_locked() {
        return true;
    }
    if let Some(name) = settings.get("config") {
        read_named(&resolve(workspace, &name), Scope::Project, "config", files);
    } else {
        files.read(wanted(&folder.join("hooks.json"), Scope::User, Gate::FirstSight));
        let gate = if first_sight { Gate::FirstSight } else { Gate::Approval };
        PROJECT_FILES.iter().any(|name| files.read(wanted(&workspace.join(name), Scope::Project, gate)));
    }
    false
}

fn wanted(path: &Path, scope: Scope, gate: Gate) -> Wanted {
    Wanted::new(path.into(), scope, gate, Some(Dialect::Clio))
}

fn read_named(path: &Path, scope: Scope, setting: &str, files: &mut Files<'_>) {
    if !files.read(wanted(path, scope, Gate::FirstSight)) {
        files.warn_missing(format!("CLIO's `hooks.{setting}` names {}, which does not exist", path.display()));
    }
}

/// These are the user's settings, so they yield to the limits of a managed file.
fn apply_limits(settings: &Settings, files: &mut Files<'_>) {
    if files.read.iter().any(|file| file.scope == Scope::Managed && file.document.has("limits")) {
        return;
    }
    if let Some(cap) = settings.number("stop_loop_cap") {
        files.limits.send_backs = cap.max(1.0) as u32;
    }
    if let Some(seconds) = settings.number("defer_timeout").filter(|seconds| *seconds > 0.0) {
        files.limits.ticket_ttl = Duration::from_secs_f64(seconds.min(1e9));
    }
}

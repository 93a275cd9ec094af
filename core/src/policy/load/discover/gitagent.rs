//! GitAgent's hooks file, and the plugins that the agent's manifest names.

use std::path::Path;

use crate::policy::hook::{Dialect, Scope};
use crate::policy::load::file::Files;

pub(super) const PROJECT_FILES: [&str; 2] = ["hooks/hooks.yaml", "agent.yaml"];

pub(super) fn read(home: &Path, agent: &Path, files: &mut Files<'_>) {
    let [hooks, manifest] = PROJECT_FILES.map(|name| agent.join(name));
    files.look(hooks, Scope::Project, Some(Dialect::GitAgent));
    let manifest = files.manifest(&manifest, Scope::Project);
    let folders = [agent.join("plugins"), home.join(".gitagent/plugins"), agent.join(".gitagent/plugins")];
    let plugins = manifest.get("plugins").entries().iter();
    for name in plugins.filter(|plugin| plugin.value.get("enabled").flag() != Some(false)).map(|plugin| &plugin.key) {
        let mut places = folders.iter().map(|folder| folder.join(name.as_str()).join("plugin.yaml"));
        if !places.any(|path| files.look(path, Scope::Project, Some(Dialect::GitAgent))) {
            files.warn_missing(format!("the plugin `{name}` is enabled but not installed, so its hooks do not run"));
        }
    }
}

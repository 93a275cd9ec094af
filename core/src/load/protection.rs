//! The built-in rules that keep an agent from changing its own policy or approving its own calls.

use std::path::Path;
use std::sync::Arc;

use super::Loaded;
use super::discover::PROJECT_FILES;
use crate::dialect::Sheet;
use crate::document::Node;
use crate::event::EventKind;
use crate::footprint::{Access, Programs};
use crate::hook::{Dialect, Effect, Hook, Origin, Scope};
use crate::matcher::{CommandPattern, Condition, PathPattern, PathRule, Reach, Surroundings};
use crate::paths::{self, Resolver};
use crate::store::Store;

/// The subcommands that change the policy or its state. `emit` and `hook` could report events that never happened,
/// and `init` writes a policy.
const SUBCOMMANDS: [&str; 10] =
    ["init", "trust", "approve", "reject", "rules", "install", "uninstall", "serve", "emit", "hook"];
/// The files in which coding agents can be told to call hookline, or not to, in a project or at home.
const AGENT_SETTINGS: [&str; 16] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".syntic/settings.json",
    ".syntic/settings.local.json",
    ".syntic/hooks.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".clio/hooks.json",
    ".clio-agent/shared/hooks.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".github/hooks/hookline.json",
    ".copilot/hooks/hookline.json",
    ".config/clio-agent/hooks.json",
];
/// The variables that move an agent's own folder, and its settings file in there.
const MOVED_SETTINGS: [(&str, &str); 9] = [
    ("CLAUDE_CONFIG_DIR", "settings.json"),
    ("CODEX_HOME", "hooks.json"),
    ("CODEX_HOME", "config.toml"),
    ("COPILOT_HOME", "hooks/hookline.json"),
    ("GEMINI_CLI_HOME", ".gemini/settings.json"),
    ("CLIO_AGENT_CONFIG_DIR", "hooks.json"),
    ("CLIO_AGENT_HOME", "config/hooks.json"),
    ("CLIO_USER_DIR", "hooks.json"),
    ("XDG_CONFIG_HOME", "clio-agent/hooks.json"),
];

fn built_in(id: &str, condition: Condition, effect: Effect, around: &Surroundings) -> Arc<Hook> {
    let sheet = Sheet::new(Arc::new(Origin::in_code(Dialect::Native)), Scope::Builtin, "", around);
    let events = vec![EventKind::PreToolUse, EventKind::PermissionRequest];
    Arc::new(Hook {
        id: id.into(),
        config: "{}".into(),
        ..sheet.hook(&Node::default(), events, vec![condition], effect)
    })
}

/// The rule that comes with any `redact`.
pub(crate) fn written_masks(around: &Surroundings) -> Arc<Hook> {
    let reason = "This would write [REDACTED] over the real value that it stands for. \
        Edit only the lines that have to change, and leave masked values alone.";
    built_in("hookline:masked-value", Condition::WritesMask, Effect::Deny(reason.into()), around)
}

/// There are none when the policy and the store are both in memory, out of an agent's reach.
pub(super) fn hooks<'p>(
    loaded: &Loaded,
    watched: impl Iterator<Item = &'p Path>,
    store: &Store,
    discovers: bool,
) -> Vec<Arc<Hook>> {
    let around = &loaded.around;
    let mut files: Vec<_> = watched.map(paths::text).chain(store.files.iter().map(|file| paths::text(file))).collect();
    if files.is_empty() && !store.can_fail() {
        return Vec::new();
    }
    files.extend(loaded.hooks.iter().flat_map(|hook| hook.files()).map(|file| paths::text(file)));
    files.extend(
        [&around.root.named, &around.home]
            .iter()
            .flat_map(|folder| AGENT_SETTINGS.map(|file| paths::absolute(folder, file))),
    );
    let moved = |(variable, file)| Some(paths::text(&Path::new(&std::env::var_os(variable)?).join(file)));
    files.extend(MOVED_SETTINGS.into_iter().filter_map(moved));
    let agent = Path::new(&around.root.named);
    if agent.join("agent.yaml").exists() {
        files.extend(["hooks/hooks.yaml", "hooks/hookline.sh"].map(|file| paths::absolute(&around.root.named, file)));
    }
    files.extend(crate::store::user_store().ok().and_then(|store| Some(paths::text(store.parent()?))));
    files.sort_unstable();
    files.dedup();

    let links = Resolver::new(Some(&around.root));
    let mut patterns: Vec<_> = files.iter().map(|file| PathPattern::fixed(file, around, &links)).collect();
    // A new file nearer to the agent would apply too.
    let nearer = PROJECT_FILES.into_iter().chain(["hookline.yml", "hookline.json"]).filter(|_| discovers);
    patterns.extend(nearer.filter_map(|name| PathPattern::new(name, Reach::Itself, &around.root, around, &links).ok()));
    let commands = SUBCOMMANDS
        .iter()
        .filter_map(|name| CommandPattern::shape(&format!("hookline {name}"), &Programs::default(), "").ok());

    let rule = |id, condition, reason: &str| built_in(id, condition, Effect::Ask(reason.into()), around);
    let base = Arc::new(around.root.clone());
    let writes = Condition::Path(PathRule { patterns, exempt: Vec::new(), access: Access::WRITE, base });
    vec![
        rule(
            "hookline:own-files",
            writes,
            "This would change hookline's policy, its scripts, its store or its entry in an agent's settings. A person must approve it.",
        ),
        rule(
            "hookline:own-commands",
            Condition::Command(commands.collect()),
            "This hookline command is for a person to run or approve.",
        ),
    ]
}

//! The built-in rules that keep an agent from changing its own policy or approving its own calls.

use std::path::Path;
use std::sync::Arc;

use super::Loaded;
use super::discover::PROJECT_FILES;
use crate::event::EventKind;
use crate::host::agents::settings_files;
use crate::matching::footprint::{Access, Programs};
use crate::matching::matcher::{CommandRule, Condition, PathPattern, PathRule, Reach, Surroundings};
use crate::matching::paths::{self, Resolver};
use crate::matching::secret::Redaction;
use crate::policy::config::Config;
use crate::policy::dialect::Compiler;
use crate::policy::document::Node;
use crate::policy::hook::{Dialect, Effect, Hook, Origin, Scope};
use crate::system::store::Store;

/// The subcommands that change the policy or its state. `emit` and `hook` could report events that never happened,
/// and `init` writes a policy.
const SUBCOMMANDS: &str = "hookline {init,trust,approve,reject,rules,install,uninstall,serve,emit,hook}";

fn built_in(id: &str, condition: Condition, effect: Effect, around: &Surroundings) -> Arc<Hook> {
    let compiler = Compiler::new(Arc::new(Origin::in_code(Dialect::Native)), Scope::Builtin, "", around);
    let events = vec![EventKind::PreToolUse, EventKind::PermissionRequest];
    Arc::new(Hook {
        id: id.into(),
        is_named: true,
        config: Config::default(),
        ..compiler.hook(&Node::default(), events, vec![condition], effect)
    })
}

/// The rule that comes with any `redact`.
pub(crate) fn written_masks(around: &Surroundings, redaction: &Redaction) -> Arc<Hook> {
    let reason = "This would write [REDACTED] over the real value that it stands for. \
        Edit only the lines that have to change, and leave masked values alone.";
    built_in("hookline:masked-value", Condition::WritesMask(redaction.clone()), Effect::Deny(reason.into()), around)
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
    for project in
        [&around.root, &around.repository].into_iter().take(1 + usize::from(around.root != around.repository))
    {
        files.extend(settings_files(project.named.as_ref(), around.home.as_ref()).iter().map(|file| paths::text(file)));
    }
    files.extend(crate::system::store::user_store().ok().and_then(|store| Some(paths::text(store.parent()?))));
    files.sort_unstable();
    files.dedup();

    let links = Resolver::new(Some(&around.root));
    let mut patterns: Vec<_> = files.iter().map(|file| PathPattern::fixed(file, around, &links)).collect();
    // A new file nearer to the agent would apply too.
    let nearer = PROJECT_FILES.into_iter().chain(["hookline.yml", "hookline.json"]).filter(|_| discovers);
    patterns.extend(nearer.filter_map(|name| PathPattern::new(name, Reach::Itself, &around.root, around, &links).ok()));
    let commands = CommandRule::built_in(&[SUBCOMMANDS], &Programs::default(), "");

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
            Condition::Command(commands),
            "This hookline command is for a person to run or approve.",
        ),
    ]
}

//! The settings files of Syntic Code and Claude Code, their plugins, and the front matter of skills and subagents.

mod command;
mod front_matter;
mod handler;
mod matcher;
mod mcp;
mod output;
mod path_rule;
mod permission;
mod shell_rule;
mod switches;

pub(crate) use front_matter::{front_matter, has_front_matter};
use handler::Group;
pub(crate) use mcp::{mcp_output, mcp_request};
pub(crate) use output::DIRECTIVES;
pub(super) use output::{can_block, exit_two, fit, read, read_text, takes_text};
pub(crate) use switches::Switches;

use super::Compiler;
use super::mistakes::near_miss;
use crate::event::EventKind;
use crate::policy::diagnostic::{Severity, suggestion};
use crate::policy::document::{Entry, Node, Problem};
use crate::policy::hook::Scope;

/// Top-level keys that only a settings file has. They have no effect in a plugin's files.
pub(crate) const KEYS: [&str; 7] = [
    "permissions",
    "disableAllHooks",
    "allowManagedHooksOnly",
    "allowManagedPermissionRulesOnly",
    "allowedHttpHookUrls",
    "httpHookAllowedEnvVars",
    "enabledPlugins",
];

pub(super) fn compile(document: &Node, compiler: &mut Compiler<'_>) {
    permission::compile(document.get("permissions"), compiler);
    let subagent = front_matter::subagent(document, compiler);
    let subagent = subagent.as_deref();
    for entry in document.entries() {
        check_top_level(entry, compiler);
        if EventKind::named(&entry.key).is_some() {
            event(&entry.key, entry.line, &entry.value, subagent, compiler);
        }
    }
    let hooks = if document.is_list() { document } else { document.get("hooks") };
    if compiler.origin.file.as_ref().is_some_and(|file| file.ends_with("plugin.json")) {
        // The files that a manifest names are read as includes. What it holds inline may be a whole hooks file.
        for inline in hooks.items().iter().filter(|item| item.is_map()) {
            events(inline.near("hooks"), subagent, compiler);
        }
    } else if hooks.is_map() {
        events(hooks, subagent, compiler);
    } else {
        hooks.items().iter().for_each(|item| listed(item, compiler));
    }
}

fn check_top_level(entry: &Entry, compiler: &mut Compiler<'_>) {
    let key = entry.key.as_str();
    let is_managed_key = key.starts_with("allowManaged") && KEYS.contains(&key);
    let (code, message) = if EventKind::named(key).is_some() {
        ("no-wrapper", format!("`{key}` is outside `hooks`, where the agent ignores it; move it inside"))
    } else if let Some(meant) = near_miss(key, &["hooks", "permissions"]) {
        ("unknown-field", format!("`{key}` is ignored; did you mean `{meant}`?"))
    } else if permission::LISTS.contains(&key) {
        ("no-wrapper", format!("`{key}` is outside `permissions`, where it is ignored; move it inside"))
    } else if is_managed_key && compiler.scope != Scope::Managed && entry.value.flag() == Some(true) {
        ("ignored-field", format!("`{key}` works only in the managed settings; move it there"))
    } else {
        return;
    };
    compiler.report(Severity::Warning, Problem { line: entry.line, code, message });
}

fn events(hooks: &Node, subagent: Option<&str>, compiler: &mut Compiler<'_>) {
    let is_comment = |key: &str| key.starts_with(['/', '_', '$', '#']) || key == "description";
    for entry in hooks.entries().iter().filter(|entry| !is_comment(&entry.key)) {
        if entry.key == "hooks" && entry.value.is_map() {
            compiler.warn(&entry.value, "no-wrapper", "the agent ignores `hooks` inside `hooks`; remove one level");
            events(&entry.value, subagent, compiler);
        } else {
            event(&entry.key, entry.line, &entry.value, subagent, compiler);
        }
    }
}

/// One entry of a `hooks` that is a list of `{event, command}`.
fn listed(item: &Node, compiler: &mut Compiler<'_>) {
    let message = "the agent reads `hooks` only as a map; write {\"<Event>\": [{\"matcher\": ..., \"hooks\": [...]}]}";
    match item.get("event").text() {
        Some(name) => {
            compiler.warn(item, "hooks-list", message);
            event(name, item.line, item, None, compiler);
        }
        None => compiler.report(Severity::Error, item.problem("hooks-list", message)),
    }
}

fn known_events() -> impl Iterator<Item = EventKind> + Clone {
    use EventKind::{AfterModel, BeforeModel, Error, SemanticEvent};
    EventKind::ALL.iter().copied().filter(|kind| !matches!(kind, BeforeModel | AfterModel | SemanticEvent | Error))
}

fn event(name: &str, line: u32, groups: &Node, subagent: Option<&str>, compiler: &mut Compiler<'_>) {
    let kind = match known_events().find(|kind| kind.name() == name) {
        Some(EventKind::Stop) if subagent.is_some() => EventKind::SubagentStop,
        Some(kind) => kind,
        None => {
            let hint = suggestion(name, known_events().map(EventKind::name));
            let message = format!("no event is called `{name}`, so these hooks never run{hint}");
            return compiler.report(Severity::Error, Problem { line, code: "unknown-event", message });
        }
    };
    for node in groups.items() {
        group(node, Group { kind, matcher: node.get("matcher"), subagent }, compiler);
    }
}

fn group(node: &Node, group: Group<'_>, compiler: &mut Compiler<'_>) {
    if compiler.attempt(|compiler| matcher::check(group.matcher, group.kind, compiler)).is_none() {
        return;
    }
    if node.has("hooks") {
        check_group_fields(node, compiler);
    } else if node.is_map() && !node.has("event") {
        compiler.warn(node, "no-wrapper", "the agent ignores a handler outside a group; wrap it in {\"hooks\": [...]}");
    }
    for handler in node.near("hooks").items() {
        let compiled = compiler.attempt(|compiler| handler::compile(handler, group, compiler));
        compiler.hooks.extend(compiled.into_iter().flatten());
    }
}

fn check_group_fields(node: &Node, compiler: &mut Compiler<'_>) {
    const OF_HANDLERS: [&str; 4] = ["if", "timeout", "async", "once"];
    compiler.check_fields(node, &[["matcher", "hooks", "event", "id"], OF_HANDLERS].concat());
    for key in OF_HANDLERS.into_iter().filter(|key| node.has(key)) {
        compiler.warn(
            node.get(key),
            "ignored-field",
            format!("`{key}` is ignored on a group; move it into each handler"),
        );
    }
}

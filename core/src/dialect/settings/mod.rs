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
pub(crate) use mcp::{mcp_output, mcp_request};
pub use output::DIRECTIVES;
pub(super) use output::{can_block, exit_two, fit, read, read_text, takes_text};
pub(crate) use switches::Switches;

use super::Sheet;
use super::mistakes::near_miss;
use crate::diagnostic::{Severity, suggestion};
use crate::document::{Entry, Node, Problem};
use crate::event::EventKind;
use crate::hook::Scope;
use handler::Group;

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

pub(super) fn compile(document: &Node, sheet: &mut Sheet<'_>) {
    permission::compile(document.get("permissions"), sheet);
    let subagent = front_matter::subagent(document, sheet);
    let subagent = subagent.as_deref();
    for entry in document.entries() {
        check_top_level(entry, sheet);
        if EventKind::named(&entry.key).is_some() {
            event(&entry.key, entry.line, &entry.value, subagent, sheet);
        }
    }
    let hooks = if document.is_list() { document } else { document.get("hooks") };
    if sheet.origin.file.as_ref().is_some_and(|file| file.ends_with("plugin.json")) {
        // The files that a manifest names are read as includes. What it holds inline may be a whole hooks file.
        for inline in hooks.items().iter().filter(|item| item.is_map()) {
            events(inline.near("hooks"), subagent, sheet);
        }
    } else if hooks.is_map() {
        events(hooks, subagent, sheet);
    } else {
        hooks.items().iter().for_each(|item| listed(item, sheet));
    }
}

fn check_top_level(entry: &Entry, sheet: &mut Sheet<'_>) {
    let key = entry.key.as_str();
    let is_managed_key = key.starts_with("allowManaged") && KEYS.contains(&key);
    let (code, message) = if EventKind::named(key).is_some() {
        ("no-wrapper", format!("`{key}` is outside `hooks`, where the agent ignores it; move it inside"))
    } else if let Some(meant) = near_miss(key, &["hooks", "permissions"]) {
        ("unknown-field", format!("`{key}` is ignored; did you mean `{meant}`?"))
    } else if permission::LISTS.contains(&key) {
        ("no-wrapper", format!("`{key}` is outside `permissions`, where it is ignored; move it inside"))
    } else if is_managed_key && sheet.scope != Scope::Managed && entry.value.flag() == Some(true) {
        ("ignored-field", format!("`{key}` works only in the managed settings; move it there"))
    } else {
        return;
    };
    sheet.report(Severity::Warning, Problem { line: entry.line, code, message });
}

fn events(hooks: &Node, subagent: Option<&str>, sheet: &mut Sheet<'_>) {
    let is_comment = |key: &str| key.starts_with(['/', '_', '$', '#']) || key == "description";
    for entry in hooks.entries().iter().filter(|entry| !is_comment(&entry.key)) {
        if entry.key == "hooks" && entry.value.is_map() {
            sheet.warn(&entry.value, "no-wrapper", "the agent ignores `hooks` inside `hooks`; remove one level");
            events(&entry.value, subagent, sheet);
        } else {
            event(&entry.key, entry.line, &entry.value, subagent, sheet);
        }
    }
}

/// One entry of a `hooks` that is a list of `{event, command}`.
fn listed(item: &Node, sheet: &mut Sheet<'_>) {
    let message = "the agent reads `hooks` only as a map; write {\"<Event>\": [{\"matcher\": ..., \"hooks\": [...]}]}";
    match item.get("event").text() {
        Some(name) => {
            sheet.warn(item, "hooks-list", message);
            event(name, item.line, item, None, sheet);
        }
        None => sheet.report(Severity::Error, item.problem("hooks-list", message)),
    }
}

fn known_events() -> impl Iterator<Item = EventKind> + Clone {
    use EventKind::{AfterModel, BeforeModel, Error, SemanticEvent};
    EventKind::ALL.iter().copied().filter(|kind| !matches!(kind, BeforeModel | AfterModel | SemanticEvent | Error))
}

fn event(name: &str, line: u32, groups: &Node, subagent: Option<&str>, sheet: &mut Sheet<'_>) {
    let kind = match known_events().find(|kind| kind.name() == name) {
        Some(EventKind::Stop) if subagent.is_some() => EventKind::SubagentStop,
        Some(kind) => kind,
        None => {
            let hint = suggestion(name, known_events().map(EventKind::name));
            let message = format!("no event is called `{name}`, so these hooks never run{hint}");
            return sheet.report(Severity::Error, Problem { line, code: "unknown-event", message });
        }
    };
    for node in groups.items() {
        group(node, Group { kind, matcher: node.get("matcher"), subagent }, sheet);
    }
}

fn group(node: &Node, group: Group<'_>, sheet: &mut Sheet<'_>) {
    if sheet.attempt(|sheet| matcher::check(group.matcher, group.kind, sheet)).is_none() {
        return;
    }
    if node.has("hooks") {
        check_group_fields(node, sheet);
    } else if node.is_map() && !node.has("event") {
        sheet.warn(node, "no-wrapper", "the agent ignores a handler outside a group; wrap it in {\"hooks\": [...]}");
    }
    for handler in node.near("hooks").items() {
        let compiled = sheet.attempt(|sheet| handler::compile(handler, group, sheet));
        sheet.hooks.extend(compiled.into_iter().flatten());
    }
}

fn check_group_fields(node: &Node, sheet: &mut Sheet<'_>) {
    const OF_HANDLERS: [&str; 4] = ["if", "timeout", "async", "once"];
    sheet.check_fields(node, &[["matcher", "hooks", "event", "id"], OF_HANDLERS].concat());
    for key in OF_HANDLERS.into_iter().filter(|key| node.has(key)) {
        sheet.warn(node.get(key), "ignored-field", format!("`{key}` is ignored on a group; move it into each handler"));
    }
}

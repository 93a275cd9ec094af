//! Which dialect a file is written in. Its shape tells, and its place settles what the shape leaves open.

use std::path::Path;

use super::{gitagent, settings};
use crate::event::EventKind;
use crate::policy::document::Node;
use crate::policy::hook::Dialect;

/// Top-level keys that no other system has.
const NATIVE_KEYS: [&str; 4] = ["include", "limits", "evaluator", "programs"];
const NATIVE_ACTIONS: [&str; 10] =
    ["deny", "ask", "approve", "context", "modify", "retry", "redact", "run", "http", "judge"];

impl Dialect {
    pub(crate) fn of(document: &Node, path: &Path) -> Self {
        let settings = settings_dialect(path);
        if NATIVE_KEYS.iter().any(|key| document.has(key)) {
            return Self::Native;
        }
        if is_neo_rule(document) {
            return Self::Neo;
        }
        if document.get("hooks").is_list() && is_clio_file(path) {
            return Self::Clio;
        }
        let list = [document, document.get("hooks"), document.get("rules")].into_iter().find(|node| node.is_list());
        list.and_then(|list| of_entries(list.items(), settings))
            .or_else(|| of_keys(document, settings))
            .or_else(|| of_place(document, path, settings))
            .unwrap_or(Self::Native)
    }
}

/// The two agents share a format, so the nearest folder that names one of them decides.
fn settings_dialect(path: &Path) -> Dialect {
    let owner = path.iter().rev().find_map(|name| match name.to_str()? {
        ".syntic" | ".syntic-plugin" => Some(Dialect::Syntic),
        ".claude" | ".claude-plugin" => Some(Dialect::Claude),
        _ => None,
    });
    owner.unwrap_or(if path.starts_with("/etc/syntic") { Dialect::Syntic } else { Dialect::Claude })
}

fn is_neo_rule(node: &Node) -> bool {
    node.has("event") && node.has("action")
}

fn is_clio_file(path: &Path) -> bool {
    [".clio/hooks.json", "clio-agent/hooks.json", ".clio-agent/shared/hooks.json"].iter().any(|it| path.ends_with(it))
}

/// `None` for an entry that is too broken to tell.
fn of_entry(entry: &Node, settings: Dialect) -> Option<Dialect> {
    if is_neo_rule(entry) {
        Some(Dialect::Neo)
    } else if entry.get("run").is_map() && entry.has("on") || entry.has("timeoutMs") || entry.has("failClosed") {
        Some(Dialect::Clio)
    } else if entry.has("event") && entry.has("command") || entry.get("hooks").is_list() {
        Some(settings)
    } else {
        NATIVE_ACTIONS.iter().any(|action| entry.has(action)).then_some(Dialect::Native)
    }
}

/// The dialect of most entries. A tie goes to the native one, in which an odd entry fails the load.
fn of_entries(entries: &[Node], settings: Dialect) -> Option<Dialect> {
    let told: Vec<_> = entries.iter().filter_map(|entry| of_entry(entry, settings)).collect();
    let count = |dialect: &Dialect| told.iter().filter(|it| *it == dialect).count();
    [Dialect::Neo, Dialect::Clio, settings, Dialect::Native].into_iter().filter(|it| count(it) > 0).max_by_key(count)
}

fn of_keys(document: &Node, settings: Dialect) -> Option<Dialect> {
    let hooks = document.get("hooks").near("hooks");
    let keys = || hooks.entries().iter().chain(document.entries()).map(|entry| entry.key.as_str());
    let is_map_of_lists = !hooks.entries().is_empty() && hooks.entries().iter().all(|entry| entry.value.is_list());
    if document.has("provides") || keys().any(gitagent::is_event) {
        Some(Dialect::GitAgent)
    } else if is_map_of_lists || keys().any(|key| EventKind::named(key).is_some() || settings::KEYS.contains(&key)) {
        Some(settings)
    } else {
        None
    }
}

/// For a file that holds no hooks to tell by.
fn of_place(document: &Node, path: &Path, settings: Dialect) -> Option<Dialect> {
    let name = path.file_name()?.to_str()?;
    let hooks = document.get("hooks");
    let is_empty_list = |node: &Node| node.is_list() && node.items().is_empty();
    let is_settings_name = ["settings", "managed-settings"].iter().any(|start| name.starts_with(start))
        || name == "plugin.json"
        || path.iter().any(|folder| folder == "managed-settings.d");
    if path.ends_with("hooks/hooks.yaml") && !hooks.is_list() {
        Some(Dialect::GitAgent)
    } else if is_settings_name || settings::has_front_matter(path) || hooks.is_map() && hooks.entries().is_empty() {
        Some(settings)
    } else {
        (is_empty_list(document) || is_empty_list(document.get("rules"))).then_some(Dialect::Neo)
    }
}

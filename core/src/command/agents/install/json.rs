//! hookline's entries in a JSON settings file. Each step parses the text anew, and changes one member.

use std::path::Path;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use serde_json::{Value, json};

use super::file::BYTE_ORDER_MARK;
use super::settings::is_call;
use super::splice::{Document, members};
use crate::host::agents::{Agent, Entry};
use crate::text::shell_quote;

/// The way to a member: each container from the root down, with the position of the next step in it.
type Trail<'d, 't> = Vec<(&'d Node<'t>, usize)>;

/// Of a repeated name, the last counts, as it does for the agents.
fn property<'d, 't>(object: &'d Node<'t>, name: &str) -> Option<(usize, &'d Node<'t>)> {
    let mut properties = object.as_object()?.properties.iter().enumerate();
    properties.rfind(|(_, it)| it.name.as_str() == name).map(|(at, it)| (at, &it.value))
}

fn items<'d, 't>(list: &'d Node<'t>) -> impl Iterator<Item = (usize, &'d Node<'t>)> {
    list.as_array().into_iter().flat_map(|list| list.elements.iter().enumerate())
}

fn value_of(document: &Document<'_>, node: &Node<'_>) -> Value {
    crate::read_document(node.text(document.text).as_bytes()).unwrap_or_default()
}

/// The shell line with which a handler calls hookline, if it does.
fn call_in(handler: &Value, agent: Agent) -> Option<String> {
    let line = |run: &Value| {
        let arguments = run["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match (run["command"].as_str()?, arguments.collect::<Vec<_>>().as_slice()) {
            (line, []) | (_, &["-c", line]) => Some(line.to_owned()),
            (program, rest) => {
                Some([&[program], rest].concat().into_iter().map(shell_quote).collect::<Vec<_>>().join(" "))
            }
        }
    };
    let bash = handler["bash"].as_str().map(String::from);
    [line(handler), line(&handler["run"]), bash].into_iter().flatten().find(|line| is_call(line, agent))
}

/// The lines with which a settings file calls hookline.
pub(super) fn lines(settings: &Path, agent: Agent) -> Vec<String> {
    let text = super::file::read(settings).ok().flatten().unwrap_or_default();
    let Ok(document) = Document::parse(&text) else { return Vec::new() };
    let entries = find(&document, agent).into_iter().map(|found| value_of(&document, found.node));
    entries.filter_map(|entry| call_in(entry.pointer("/hooks/0").unwrap_or(&entry), agent)).collect()
}

/// One of hookline's entries, as a file has it.
struct Found<'d, 't> {
    list: Option<&'d str>,
    trail: Trail<'d, 't>,
    node: &'d Node<'t>,
    /// It is a handler in a group that has others.
    has_neighbours: bool,
}

fn find<'d, 't>(document: &'d Document<'t>, agent: Agent) -> Vec<Found<'d, 't>> {
    let Some(root) = &document.root else { return Vec::new() };
    let Some((at, hooks)) = property(root, "hooks") else { return Vec::new() };
    let mut lists = vec![(None, vec![(root, at)], hooks)];
    for (position, list) in hooks.as_object().into_iter().flat_map(|object| object.properties.iter().enumerate()) {
        lists.push((Some(list.name.as_str()), vec![(root, at), (hooks, position)], &list.value));
    }
    let is_ours = |handler: &Node<'_>| call_in(&value_of(document, handler), agent).is_some();
    let mut found = Vec::new();
    for (list, trail, entries) in lists {
        for (position, entry) in items(entries) {
            let trail = [&trail[..], &[(entries, position)]].concat();
            match property(entry, "hooks") {
                Some((at, handlers)) if members(handlers).len() > 1 => {
                    for (position, node) in items(handlers).filter(|(_, handler)| is_ours(handler)) {
                        let trail = [&trail[..], &[(entry, at), (handlers, position)]].concat();
                        found.push(Found { list, trail, node, has_neighbours: true });
                    }
                }
                group if is_ours(group.and_then(|(_, it)| items(it).next()).map_or(entry, |(_, only)| only)) => {
                    found.push(Found { list, trail, node: entry, has_neighbours: false });
                }
                _ => {}
            }
        }
    }
    found
}

impl Found<'_, '_> {
    fn stands_for(&self, entry: &Entry, document: &Document<'_>) -> bool {
        let has_same_id = || value_of(document, self.node)["id"] == entry.value["id"];
        !self.has_neighbours && self.list == entry.list && (self.list.is_some() || has_same_id())
    }

    /// The text without this entry, and without the containers that were made for it.
    fn removed(&self, document: &Document<'_>) -> String {
        let Some((root, hooks_at)) = self.trail.first().copied() else { return document.text.into() };
        let kept = self.trail.iter().rfind(|(container, _)| !document.is_disposable(container));
        // A `version` behind `hooks` was added with it, and goes first.
        let version = property(root, "version").filter(|(at, _)| *at == hooks_at + 1);
        match (kept, version) {
            (Some((container, _)), Some((at, _))) if std::ptr::eq(*container, root) => document.remove(root, at),
            (Some((container, position)), _) => document.remove(container, *position),
            (None, _) => [&document.text[..root.start()], &document.text[root.end()..]].concat(),
        }
    }
}

/// Removes hookline's entries, except for the first that stands for each of `wanted`.
fn remove_others(mut text: String, agent: Agent, wanted: &[Entry]) -> Result<String, String> {
    loop {
        let document = Document::parse(&text)?;
        let found = find(&document, agent);
        let first = |entry| found.iter().position(|it| it.stands_for(entry, &document));
        let kept: Vec<_> = wanted.iter().filter_map(first).collect();
        let Some(unwanted) = (0..found.len()).rfind(|at| !kept.contains(at)) else { return Ok(text) };
        text = found[unwanted].removed(&document);
    }
}

/// An entry that is there already keeps its place: Codex remembers which hooks are trusted by their positions.
fn put(text: &str, agent: Agent, entry: &Entry) -> Result<String, String> {
    let document = Document::parse(text)?;
    if let Some(found) = find(&document, agent).iter().find(|found| found.stands_for(entry, &document)) {
        let is_same = value_of(&document, found.node) == entry.value;
        return Ok(if is_same { text.into() } else { document.replace(found.node.range(), &entry.value) });
    }
    let names: Vec<_> = ["hooks"].into_iter().chain(entry.list).collect();
    let nested = |names: &[&str]| names.iter().rfold(json!([entry.value]), |inner, name| json!({*name: inner}));
    let Some(mut container) = document.root.as_ref() else {
        return Ok(document.render(&nested(&names), "") + text);
    };
    for (depth, name) in names.iter().enumerate() {
        if container.as_object().is_none() {
            return Err(if depth == 0 { "it is not a JSON object" } else { "`hooks` is not an object" }.into());
        }
        match property(container, name) {
            Some((_, inner)) => container = inner,
            None => return Ok(document.append(container, Some(name), &nested(&names[depth + 1..]))),
        }
    }
    container.as_array().ok_or_else(|| format!("`{}` is not a list", names.join(".")))?;
    Ok(document.append(container, None, &entry.value))
}

pub(super) fn install(text: &str, agent: Agent, entries: &[Entry], is_versioned: bool) -> Result<String, String> {
    let text = entries.iter().try_fold(text.to_owned(), |text, entry| put(&text, agent, entry))?;
    let text = remove_others(text, agent, entries)?;
    let document = Document::parse(&text)?;
    let unversioned = document.root.as_ref().filter(|root| is_versioned && property(root, "version").is_none());
    Ok(unversioned.map_or_else(|| text.clone(), |root| document.append(root, Some("version"), &1.into())))
}

/// `None` if nothing is left of a file that `install` has made.
pub(super) fn uninstall(text: &str, agent: Agent) -> Result<Option<String>, String> {
    let left = remove_others(text.into(), agent, &[])?;
    Ok((left != "\n" || left == text).then_some(left))
}

pub(super) fn is_installed(text: &str, agent: Agent) -> bool {
    Document::parse(text).is_ok_and(|document| !find(&document, agent).is_empty())
}

/// What else in the file may keep the agent from calling hookline.
pub(super) fn cautions(text: &str, agent: Agent) -> Vec<String> {
    let title = agent.title();
    let mut cautions = Vec::new();
    let plain = text.trim_start_matches(BYTE_ORDER_MARK);
    let inactive = format!("so {title} may ignore all of it, hookline's entries too");
    if agent != Agent::Gemini && serde_json::from_str::<Value>(plain).is_err() {
        cautions.push(format!("the file has comments or trailing commas, {inactive}; take them out"));
    }
    if agent != Agent::Claude && plain != text {
        cautions.push(format!("the file starts with a byte order mark, {inactive}; save it without one"));
    }
    cautions
}

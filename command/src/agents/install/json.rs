//! hookline's entries in a JSON settings file. Each step parses the text anew, and changes one member.

use std::path::Path;

use hookline::internal::agents::{Agent, Entry};
use hookline::internal::editor::{Editor, Outline};
use hookline::internal::{json_problem, shell_quote};
use serde_json::{Value, json};

use super::file::BYTE_ORDER_MARK;
use super::settings::is_call;

const BAD_LAYOUT: &str = "its layout cannot be edited";

struct Document<'t> {
    editor: Editor<'t>,
    /// `None` if there are only comments and white space.
    root: Option<Outline>,
}

impl<'t> Document<'t> {
    fn parse(text: &'t str) -> Result<Self, String> {
        if let Some(problem) = json_problem(text) {
            return Err(format!("{problem}; mend it and try again"));
        }
        Ok(Self { editor: Editor { text, is_json: true }, root: Outline::of(text, true) })
    }

    fn source(&self, part: &Outline) -> &str {
        &self.editor.text[part.span.clone()]
    }

    fn value(&self, part: &Outline) -> Value {
        hookline::read_document(self.source(part).as_bytes()).unwrap_or_default()
    }

    /// Adds a last member. One that is put into empty brackets shows by its place that they were there before.
    fn append(&self, container: &Outline, name: Option<&str>, value: &Value) -> Result<String, String> {
        let label = name.map(|name| format!("{}: ", Value::from(name))).unwrap_or_default();
        let add = if container.children.is_empty() { Editor::prepend } else { Editor::push };
        Ok(add(&self.editor, container, &(label + &self.editor.pretty(value))).ok_or(BAD_LAYOUT)?)
    }
}

/// The items of a list, with their positions.
fn items(list: &Outline) -> impl Iterator<Item = (usize, &Outline)> {
    list.children.iter().filter(|child| child.key.is_none()).map(|child| &child.value).enumerate()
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
    let entries = find(&document, agent).into_iter().map(|found| document.value(found.node));
    entries.filter_map(|entry| call_in(entry.pointer("/hooks/0").unwrap_or(&entry), agent)).collect()
}

/// One of hookline's entries, as a file has it.
struct Found<'d> {
    list: Option<&'d str>,
    /// Each container from the root down, with the position of the next one in it.
    parents: Vec<(&'d Outline, usize)>,
    node: &'d Outline,
    /// It is a handler in a group that has others.
    has_neighbours: bool,
}

fn find<'d>(document: &'d Document<'_>, agent: Agent) -> Vec<Found<'d>> {
    let Some((root, at)) = document.root.as_ref().and_then(|root| Some((root, root.position("hooks")?))) else {
        return Vec::new();
    };
    let hooks = &root.children[at].value;
    let mut lists = vec![(None, vec![(root, at)], hooks)];
    for (position, list) in hooks.children.iter().enumerate().filter(|(_, list)| list.key.is_some()) {
        lists.push((list.key.as_deref(), vec![(root, at), (hooks, position)], &list.value));
    }
    let is_ours = |handler: &Outline| call_in(&document.value(handler), agent).is_some();
    let mut found = Vec::new();
    for (list, parents, entries) in lists {
        for (position, entry) in items(entries) {
            let parents = [&parents[..], &[(entries, position)]].concat();
            match entry.position("hooks").zip(entry.get("hooks")) {
                Some((at, handlers)) if handlers.children.len() > 1 => {
                    for (position, node) in items(handlers).filter(|(_, handler)| is_ours(handler)) {
                        let parents = [&parents[..], &[(entry, at), (handlers, position)]].concat();
                        found.push(Found { list, parents, node, has_neighbours: true });
                    }
                }
                group if is_ours(group.and_then(|(_, it)| items(it).next()).map_or(entry, |(_, only)| only)) => {
                    found.push(Found { list, parents, node: entry, has_neighbours: false });
                }
                _ => {}
            }
        }
    }
    found
}

impl Found<'_> {
    fn is_same_entry(&self, entry: &Entry, document: &Document<'_>) -> bool {
        let has_same_id = || document.value(self.node)["id"] == entry.value["id"];
        !self.has_neighbours && self.list == entry.list && (self.list.is_some() || has_same_id())
    }

    /// The text without this entry, and without the containers that were made for it.
    fn removed(&self, editor: &Editor<'_>) -> Option<String> {
        let (root, hooks_at) = *self.parents.first()?;
        let kept = self.parents.iter().rfind(|(container, _)| !editor.only_wraps_child(container));
        // A `version` behind `hooks` was added with it, and goes first.
        match (kept, root.position("version").filter(|at| *at == hooks_at + 1)) {
            (Some((container, _)), Some(at)) if std::ptr::eq(*container, root) => editor.remove(root, at),
            (Some((container, position)), _) => editor.remove(container, *position),
            (None, _) => editor.replace(root, ""),
        }
    }
}

/// Removes hookline's entries, except for the first that stands for each of `wanted`.
fn remove_others(mut text: String, agent: Agent, wanted: &[Entry]) -> Result<String, String> {
    loop {
        let document = Document::parse(&text)?;
        let found = find(&document, agent);
        let first = |entry| found.iter().position(|it| it.is_same_entry(entry, &document));
        let kept: Vec<_> = wanted.iter().filter_map(first).collect();
        let Some(unwanted) = (0..found.len()).rfind(|at| !kept.contains(at)) else { return Ok(text) };
        text = found[unwanted].removed(&document.editor).ok_or(BAD_LAYOUT)?;
    }
}

/// An entry that is there already keeps its place: Codex remembers which hooks are trusted by their positions.
fn put(text: &str, agent: Agent, entry: &Entry) -> Result<String, String> {
    let document = Document::parse(text)?;
    let editor = &document.editor;
    if let Some(found) = find(&document, agent).iter().find(|found| found.is_same_entry(entry, &document)) {
        if document.value(found.node) == entry.value {
            return Ok(text.into());
        }
        return Ok(editor.replace(found.node, &editor.pretty(&entry.value)).ok_or(BAD_LAYOUT)?);
    }
    let names: Vec<_> = ["hooks"].into_iter().chain(entry.list).collect();
    let nested = |names: &[&str]| names.iter().rfold(json!([entry.value]), |inner, name| json!({*name: inner}));
    let Some(mut container) = document.root.as_ref() else {
        return Ok(editor.replace(&Outline::default(), &editor.pretty(&nested(&names))).ok_or(BAD_LAYOUT)?);
    };
    for (depth, name) in names.iter().enumerate() {
        if !document.source(container).starts_with('{') {
            return Err(if depth == 0 { "it is not a JSON object" } else { "`hooks` is not an object" }.into());
        }
        match container.get(name) {
            Some(inner) => container = inner,
            None => return document.append(container, Some(name), &nested(&names[depth + 1..])),
        }
    }
    if !document.source(container).starts_with('[') {
        return Err(format!("`{}` is not a list", names.join(".")));
    }
    document.append(container, None, &entry.value)
}

pub(super) fn install(text: &str, agent: Agent, entries: &[Entry], is_versioned: bool) -> Result<String, String> {
    let text = entries.iter().try_fold(text.to_owned(), |text, entry| put(&text, agent, entry))?;
    let text = remove_others(text, agent, entries)?;
    let document = Document::parse(&text)?;
    let unversioned = document.root.as_ref().filter(|root| is_versioned && root.get("version").is_none());
    unversioned.map_or_else(|| Ok(text.clone()), |root| document.append(root, Some("version"), &1.into()))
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

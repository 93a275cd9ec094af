//! GitAgent's settings: a script beside `hooks.yaml`, and the lines there that name it.
//! hookline's entry is the first of each list, since a `modify` from an earlier script would end the chain.

use std::path::Path;

use hookline::internal::agents::{GitAgent, Translator};
use hookline::internal::editor::{Child, Editor, Layout, Outline};
use serde_json::{Value, json};

use super::file;
use crate::failure::Failure;

const NAME: &str = "hookline.sh";
const HEADER: &str = "#!/bin/sh\n# Written by `hookline install gitagent`.\n";
/// Ends every line that is added, so that `uninstall` knows its own.
const MARK: &str = " # hookline";
/// The entry in a list that is written in brackets.
const FLOW_ENTRY: &str = "{script: hookline.sh}";

pub(super) fn install(settings: &Path, events: &[&str], line: &str) -> Result<bool, Failure> {
    let script = |text: Option<&str>| match text {
        Some(text) if !text.starts_with(HEADER) => Err("hookline did not write it; rename it and try again".into()),
        _ => Ok(Some(format!("{HEADER}{line}\n"))),
    };
    let listed = |text: Option<&str>| with_entries(text.unwrap_or_default(), events).map(Some);
    // A trial first, so that no script is left beside a file that cannot be changed.
    file::edit(settings, |text| listed(text).map(|_| text.map(String::from)))?;
    Ok(file::edit(&settings.with_file_name(NAME), script)? | file::edit(settings, listed)?)
}

pub(super) fn uninstall(settings: &Path) -> Result<bool, Failure> {
    let unlisted = |text: Option<&str>| match text.zip(text.map(without_entries).transpose()?) {
        Some((_, left)) if is_listed(&left) => Err(format!("{NAME} was listed there by hand; take it out by hand")),
        Some((text, left)) => Ok((!left.is_empty() || left == text).then_some(left)),
        None => Ok(None),
    };
    let script = |text: Option<&str>| Ok(text.filter(|text| !text.starts_with(HEADER)).map(String::from));
    Ok(file::edit(settings, unlisted)? | file::edit(&settings.with_file_name(NAME), script)?)
}

/// The line in the script that `install` has written.
pub(super) fn lines(settings: &Path) -> Vec<String> {
    let text = file::read(&settings.with_file_name(NAME)).ok().flatten().unwrap_or_default();
    text.strip_prefix(HEADER).map(String::from).into_iter().collect()
}

pub(super) fn is_listed(text: &str) -> bool {
    read(text).is_ok_and(|settings| settings["hooks"].as_object().is_some_and(|hooks| hooks.values().any(names_script)))
}

/// Whether the agent in this folder has scripts besides hookline's that run before a tool.
pub(in crate::agents) fn has_other_scripts(folder: &str) -> bool {
    let path = GitAgent.project_settings(Path::new(folder));
    let settings = file::read(&path).ok().flatten().and_then(|text| read(&text).ok()).unwrap_or_default();
    settings["hooks"]["pre_tool_use"].as_array().is_some_and(|list| list.iter().any(|entry| entry["script"] != NAME))
}

fn names_script(list: &Value) -> bool {
    list.as_array().is_some_and(|list| list.iter().any(|entry| entry["script"] == NAME))
}

fn read(text: &str) -> Result<Value, String> {
    let invalid = |error| format!("it is not valid YAML ({error}), so GitAgent runs none of its hooks; mend it first");
    hookline::read_document(text.as_bytes()).map_err(invalid)
}

/// Makes a change to whole lines, in a file whose last line may lack its ending.
fn with_last_line_ended(text: &str, change: impl FnOnce(String) -> Option<String>) -> Option<String> {
    if text.is_empty() || text.ends_with('\n') {
        return change(text.into());
    }
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let changed = change([text, ending].concat())?;
    Some(changed.strip_suffix(ending).unwrap_or(&changed).into())
}

/// Makes one change under the key `hooks`.
fn in_hooks(text: &str, change: impl FnOnce(Editor<'_>, &Child) -> Option<String>) -> Option<String> {
    let root = Outline::of(text, false).filter(|root| root.layout == Layout::Block)?;
    change(Editor { text, is_json: false }, root.child("hooks")?)
}

fn add_entry(mut text: String, event: &str) -> Option<String> {
    if read(&text).ok()?.get("hooks").is_none() {
        text += &format!("hooks:{MARK}{}", if text.contains("\r\n") { "\r\n" } else { "\n" });
    }
    let text = in_hooks(&text, |editor, hooks| match (hooks.value.child(event), hooks.value.layout) {
        (Some(_), _) => Some(editor.text.into()),
        (None, Layout::Flow) => editor.prepend(&hooks.value, &format!("{event}: [ {FLOW_ENTRY} ]")),
        (None, _) => editor.prepend_line(hooks, &format!("{event}:{MARK}")),
    })?;
    in_hooks(&text, |editor, hooks| match hooks.value.child(event)? {
        list if own_entry(&editor, &list.value).is_some() => Some(editor.text.into()),
        list if list.value.layout == Layout::Flow => editor.prepend(&list.value, FLOW_ENTRY),
        list => editor.prepend_line(list, &format!("- script: {NAME}{MARK}")),
    })
}

fn with_entries(text: &str, events: &[&str]) -> Result<String, String> {
    let text = without_entries(text)?;
    let mut expected = read(&text)?;
    if !(expected.is_null() || expected.is_object()) || !(expected["hooks"].is_null() || expected["hooks"].is_object())
    {
        return Err("`hooks` must map each event to a list of scripts".into());
    }
    let mut missing = events.iter().rev().filter(|event| !names_script(&expected["hooks"][event]));
    let edited = with_last_line_ended(&text, |text| missing.try_fold(text, |text, event| add_entry(text, event)));
    for event in events {
        let list = &mut expected["hooks"][event];
        if !names_script(list) {
            let others = list.as_array().cloned().unwrap_or_default();
            *list = [json!({"script": NAME})].into_iter().chain(others).collect();
        }
    }
    // An anchor or an alias could make the change reach further than it should.
    let bad_layout = "its layout cannot be added to; write `hooks:` and each event on a line of its own";
    Ok(edited.filter(|edited| read(edited).ok() == Some(expected)).ok_or(bad_layout)?)
}

fn is_marked(editor: &Editor<'_>, child: &Child) -> bool {
    editor.text[child.start..].lines().next().is_some_and(|line| line.trim_end().ends_with(MARK))
}

/// The position of the entry that `install` has put in this list.
fn own_entry(editor: &Editor<'_>, list: &Outline) -> Option<usize> {
    let source = |part: &Outline| &editor.text[part.span.clone()];
    list.children.iter().position(|entry| match list.layout {
        Layout::Flow => source(&entry.value) == FLOW_ENTRY,
        _ => is_marked(editor, entry) && entry.value.get("script").map(source) == Some(NAME),
    })
}

/// Takes out one thing that `install` has added. A key that others have since put entries under stays.
fn remove_one(editor: Editor<'_>, hooks: &Child) -> Option<String> {
    for (position, Child { value: list, .. }) in hooks.value.children.iter().enumerate() {
        match (own_entry(&editor, list), hooks.value.layout, list.layout) {
            (None, ..) => {}
            (_, Layout::Flow, _) if editor.only_wraps_child(list) => return editor.remove(&hooks.value, position),
            (Some(at), _, Layout::Flow) => return editor.remove(list, at),
            (Some(at), ..) => return editor.remove_lines(&list.children[at]),
        }
    }
    let mut keys = hooks.value.children.iter().chain([hooks]);
    editor.remove_lines(keys.find(|key| key.value.span.is_empty() && is_marked(&editor, key))?)
}

fn without_entries(text: &str) -> Result<String, String> {
    read(text)?;
    let last = |text| std::iter::successors(Some(text), |text: &String| in_hooks(text, remove_one)).last();
    Ok(with_last_line_ended(text, last).unwrap_or_else(|| text.into()))
}

//! GitAgent's settings: a script beside `hooks.yaml`, and the lines there that name it.
//! hookline's entry is the first of each list, since a `modify` from an earlier script would end the chain.

use std::path::Path;

use serde_json::{Value, json};

use super::file;
use crate::command::failure::Failure;

const NAME: &str = "hookline.sh";
const HEADER: &str = "#!/bin/sh\n# Written by `hookline install gitagent`.\n";
/// Ends every line that is added, so that `uninstall` knows its own.
const MARK: &str = " # hookline";
/// The entry in a list that is written in brackets.
const FLOW_ENTRY: &str = "{script: hookline.sh}, ";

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
    let unlisted = |text: Option<&str>| match text.map(|text| (text, without_entries(text))) {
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

fn names_script(list: &Value) -> bool {
    list.as_array().is_some_and(|list| list.iter().any(|entry| entry["script"] == NAME))
}

fn read(text: &str) -> Result<Value, String> {
    let invalid = |error| format!("it is not valid YAML ({error}), so GitAgent runs none of its hooks; mend it first");
    crate::read_document(text.as_bytes()).map_err(invalid)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// What follows the colon, if the line starts with this key.
fn after_key<'l>(line: &'l str, key: &str) -> Option<&'l str> {
    let rest = line.trim_start().trim_start_matches(['"', '\'']).strip_prefix(key)?;
    rest.trim_start_matches(['"', '\'', ' ']).strip_prefix(':')
}

/// The lines with content that are nested under line `at`, by their positions.
fn nested(lines: &[String], at: usize) -> impl Iterator<Item = usize> {
    let depth = indent(&lines[at]);
    let is_nested = move |line: &str| indent(line) > depth || indent(line) == depth && line.trim().starts_with("- ");
    (at + 1..lines.len()).filter(|at| has_content(&lines[*at])).take_while(move |at| is_nested(&lines[*at]))
}

/// Puts `text` right behind the bracket that opens the value of `key`.
fn insert_in_flow(line: &mut String, key: &str, bracket: char, text: &str) -> bool {
    let inside = after_key(line, key).and_then(|rest| rest.trim_start().strip_prefix(bracket));
    inside.map(|inside| line.len() - inside.len()).map(|at| line.insert_str(at, text)).is_some()
}

fn add_entry(lines: &mut Vec<String>, event: &str, ending: &str) {
    let own = |depth: usize, text: &str| format!("{}{text}{MARK}{ending}", " ".repeat(depth));
    let hooks = lines.iter().position(|line| indent(line) == 0 && after_key(line, "hooks").is_some());
    let hooks = hooks.unwrap_or_else(|| {
        let end = lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1);
        lines.insert(end, own(0, "hooks:"));
        end
    });
    if insert_in_flow(&mut lines[hooks], "hooks", '{', &format!("{event}: [{FLOW_ENTRY}], ")) {
        return;
    }
    let depth = nested(lines, hooks).next().map_or(2, |first| indent(&lines[first]));
    let key = nested(lines, hooks).find(|at| indent(&lines[*at]) == depth && after_key(&lines[*at], event).is_some());
    let key = key.unwrap_or_else(|| {
        lines.insert(hooks + 1, own(depth, &format!("{event}:")));
        hooks + 1
    });
    if !insert_in_flow(&mut lines[key], event, '[', FLOW_ENTRY) {
        let depth = nested(lines, key).next().map_or(depth + 2, |first| indent(&lines[first]));
        lines.insert(key + 1, own(depth, &format!("- script: {NAME}")));
    }
}

fn with_entries(text: &str, events: &[&str]) -> Result<String, String> {
    let text = without_entries(text);
    let mut expected = read(&text)?;
    if !(expected.is_null() || expected.is_object()) || !(expected["hooks"].is_null() || expected["hooks"].is_object())
    {
        return Err("`hooks` must map each event to a list of scripts".into());
    }
    let mut lines: Vec<_> = text.split('\n').map(String::from).collect();
    for event in events.iter().rev() {
        let list = &mut expected["hooks"][event];
        if !names_script(list) {
            let others = list.as_array().cloned().unwrap_or_default();
            *list = [json!({"script": NAME})].into_iter().chain(others).collect();
            add_entry(&mut lines, event, if text.contains("\r\n") { "\r" } else { "" });
        }
    }
    let edited = lines.join("\n");
    // Lines are a rough guide to YAML, so the parser has the last word.
    if read(&edited).ok() != Some(expected) {
        return Err("its layout cannot be added to; write `hooks:` and each event on a line of its own".into());
    }
    Ok(edited)
}

fn without_entries(text: &str) -> String {
    let mut text = text.replace(FLOW_ENTRY, "\0");
    for (event, _) in crate::policy::dialect::gitagent::EVENTS {
        text = text.replace(&format!("{event}: [\0], "), "");
    }
    let mut lines: Vec<_> = text.replace('\0', "").split('\n').map(String::from).collect();
    for at in (0..lines.len()).rev() {
        let Some(own) = lines[at].trim_end().strip_suffix(MARK) else { continue };
        if own.trim() == format!("- script: {NAME}") {
            let fields = (at + 1..lines.len()).take_while(|next| indent(&lines[*next]) > indent(&lines[at])).count();
            lines.drain(at..=at + fields);
        // A key that others have since put entries under stays.
        } else if own.ends_with(':') && nested(&lines, at).next().is_none() {
            lines.remove(at);
        }
    }
    lines.join("\n")
}

//! The coding agents: one module for each one's dialect, and the few steps that they share.

mod agent;
mod claude;
mod clio;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod gitagent;
mod obstacle;
mod settings;
mod shape;

use std::path::PathBuf;

pub(crate) use agent::settings_files;
pub use agent::{Agent, Payload, Translator};
pub(crate) use claude::SettingsAgent;
pub(crate) use clio::Clio;
pub use codex::Codex;
pub use copilot::Copilot;
pub use cursor::Cursor;
pub(crate) use gemini::Gemini;
pub use gitagent::GitAgent;
use serde_json::{Value, json};
pub use settings::{Entry, HookCommand, Settings};

use crate::{Error, Event, EventKind, Limits};

/// Whether an agent has written this prompt itself, to report what a background task has found.
pub(crate) fn is_task_report(prompt: &Event) -> bool {
    prompt.text("prompt").is_some_and(|text| text.trim_start().starts_with("<task-notification>"))
}

/// The `exit_code` of a command that is not known to have ended, such as one in the background. It meets no `until`.
pub const NOT_ENDED: i64 = -1;

/// Reads a payload whose fields have their wire names, except for the `renamed` ones: the agent's name, then ours.
fn event(kind: EventKind, payload: Payload, renamed: &[(&str, &str)]) -> Result<Event, Error> {
    let mut event = Event::new(kind);
    for (name, value) in payload {
        event.set(renamed.iter().find(|(theirs, _)| *theirs == name).map_or(&name, |(_, ours)| ours), value)?;
    }
    Ok(event)
}

/// Lets a rule on `Bash` or `Write` hold for the tools that do the same under other names.
fn alias(event: &mut Event, tools: &[(&str, &[&str])]) {
    let aliases = tools.iter().find(|(tool, _)| *tool == event.tool_name);
    event.fields.extend(aliases.map(|(_, aliases)| ("tool_aliases".into(), json!(aliases))));
}

/// Gives a shell command's exit code, which `find` reads from the end of its result, a field of its own.
fn note_exit_code(event: &mut Event, shells: &[&str], find: fn(&str) -> Option<i64>) {
    let code = event.text("tool_response").filter(|_| shells.contains(&&*event.tool_name)).and_then(find);
    event.fields.extend(code.map(|code| ("exit_code".into(), code.into())));
}

/// Decodes an object that has come as JSON in a string. Any other value stays as it is.
fn decode(value: &mut Value) {
    let text = value.as_str().filter(|text| text.trim_start().starts_with('{'));
    if let Some(Ok((decoded, None))) = text.map(|text| crate::text::json::read(text.as_bytes(), &Limits::default())) {
        *value = decoded;
    }
}

/// An object without its null fields: some agents void a reply that has a field they do not expect.
fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// `hookSpecificOutput` with these fields, or null if there are none.
fn specific(event_name: &str, fields: Value) -> Value {
    let mut fields = without_nulls(fields);
    if fields == json!({}) {
        return Value::Null;
    }
    fields["hookEventName"] = event_name.into();
    fields
}

/// The folder that this environment variable names, if it is set.
fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

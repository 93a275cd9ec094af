//! What an expression can see. Only the variables that it names are built, and of a map only the fields that it reads.

use serde_json::{Value, json};

use super::check::Use;
use super::{Setting, values};
use crate::matching::matcher::Subject;
use crate::text::json;

pub(super) const NAMES: [&str; 13] = [
    "args", "tool", "result", "prompt", "session", "user", "event", "now", "memory", "git", "paths", "hosts",
    "commands",
];

fn used_part(value: &Value, used: &Use) -> cel::Value {
    match value.as_object() {
        Some(fields) if used.is_whole => values::map(fields.iter().filter(|(name, _)| !name.is_empty())),
        Some(fields) => values::map(used.fields.iter().filter_map(|name| fields.get_key_value(name))),
        None => values::from_json(value),
    }
}

/// The error says why the value cannot be told.
pub(super) fn value(name: &str, used: &Use, subject: &Subject<'_>, setting: Setting) -> Result<cel::Value, String> {
    let event = subject.event;
    let field = |name: &str| event.fields.get(name).filter(|value| !value.is_null());
    let list = |items: Result<Vec<String>, _>| {
        items.map(cel::Value::from).map_err(|gap: super::super::footprint::Gap| gap.to_string())
    };
    let lacks = |name: &String| event.is_unknown_argument(name);
    if let Some(why) = event.unreadable.as_ref().filter(|_| !matches!(name, "tool" | "session" | "user" | "now")) {
        return Err(why.clone());
    }
    Ok(match name {
        "args" if event.has_garbled_args() => return Err("the arguments cannot be read as a JSON object".into()),
        "args" if used.fields.iter().any(lacks) || used.is_whole && field("unknown_args").is_some() => {
            return Err("the host cannot tell what one of the arguments will be".into());
        }
        "args" if event.args.is_null() => used_part(&json!({}), used),
        "args" => used_part(&event.args, used),
        "result" => {
            let result = field(event.kind.result_field()).unwrap_or(&Value::Null);
            used_part(&json::decoded(result), used)
        }
        "tool" => event.tool_name.as_str().into(),
        "session" => event.session_id.as_str().into(),
        "prompt" => field("prompt").map_or("".into(), values::from_json),
        "user" => used_part(&event.user().unwrap_or(json!({})), used),
        "event" => used_part(&json!(event), used),
        "now" => {
            let time = chrono::DateTime::from_timestamp_millis(subject.now()).ok_or("the clock is out of range")?;
            cel::Value::Timestamp(time.fixed_offset())
        }
        "memory" => {
            let memory = subject.memory().ok_or("the session's memory cannot be read")?;
            let wanted = |name: &str| used.is_whole || used.fields.contains(name);
            if used.sees_absence && memory.has_lost(setting.shelf, wanted) {
                return Err("some of what it searches has been dropped from the session's memory".into());
            }
            values::from_memory(&memory.read(setting.shelf, wanted).into())
        }
        "git" => values::from_json(&json!({"branch": subject.git_branch(setting.vocabulary)?})),
        "paths" => list(subject.paths(setting.vocabulary))?,
        "hosts" => list(subject.hosts(setting.vocabulary))?,
        _ => list(subject.commands(setting.vocabulary))?,
    })
}

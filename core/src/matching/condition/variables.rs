//! What an expression can see. Only the variables that it names are built, and of a map only the fields that it reads.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use cel::common::types::CelString;
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use serde_json::{Map, Value, json};
use smallvec::SmallVec;

use super::check::{Use, Uses};
use super::{Setting, values};
use crate::matching::matcher::Subject;
use crate::text::json;

pub(super) const NAMES: [&str; 13] = [
    "args", "tool", "result", "prompt", "session", "user", "event", "now", "memory", "git", "paths", "hosts",
    "commands",
];

/// The variables of one evaluation.
pub(super) struct Variables<'e>(SmallVec<[Variable<'e>; 2]>);

struct Variable<'e> {
    name: &'static str,
    used: &'e Use,
    source: Source<'e>,
    converted: OnceLock<Option<Box<dyn Val + 'e>>>,
}

enum Source<'e> {
    /// A map of the event's. Most expressions only read its plain fields, and then it is never converted.
    Fields(&'e Map<String, Value>),
    Memory(BTreeMap<&'e str, &'e Value>),
    Built(cel::Value),
}

impl<'e> Variables<'e> {
    /// The error says why a value cannot be told.
    pub(super) fn new(uses: &'e Uses, subject: &'e Subject<'_>, setting: Setting) -> Result<Self, String> {
        let mut variables = SmallVec::new();
        for (name, used) in &uses.variables {
            let source = source(name, used, subject, setting)?;
            variables.push(Variable { name, used, source, converted: OnceLock::new() });
        }
        Ok(Self(variables))
    }
}

impl VariableResolver for Variables<'_> {
    /// CEL asks for `args.amount` as one name before it asks for `args`.
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let (root, field) = name.split_at(name.bytes().position(|byte| byte == b'.').unwrap_or(name.len()));
        let Variable { used, source, converted, .. } = self.0.iter().find(|variable| variable.name == root)?;
        match (field.strip_prefix('.'), source) {
            (Some(field), Source::Fields(fields)) if !field.contains('.') => match fields.get(field)? {
                Value::String(text) => Some(CowVal::owned(CelString::from(text.as_str()))),
                Value::Array(_) | Value::Object(_) => None,
                plain => values::from_json(plain).try_into().ok().map(CowVal::Owned),
            },
            (Some(_), _) => None,
            (None, _) => {
                let convert = || match source {
                    Source::Fields(fields) => used_fields(fields, used).try_into().ok(),
                    Source::Memory(names) => {
                        values::from_memory(&mut names.iter().map(|(name, value)| (*name, *value)))
                    }
                    Source::Built(value) => value.clone().try_into().ok(),
                };
                Some(CowVal::Borrowed(converted.get_or_init(convert).as_deref()?))
            }
        }
    }
}

fn used_fields(fields: &Map<String, Value>, used: &Use) -> cel::Value {
    match used.is_whole {
        true => values::map(fields.iter().filter(|(name, _)| !name.is_empty())),
        false => values::map(used.fields.iter().filter_map(|name| fields.get_key_value(name))),
    }
}

fn used_part(value: &Value, used: &Use) -> cel::Value {
    value.as_object().map_or_else(|| values::from_json(value), |fields| used_fields(fields, used))
}

fn source<'e>(name: &str, used: &Use, subject: &'e Subject<'_>, setting: Setting) -> Result<Source<'e>, String> {
    let event = subject.event;
    let field = |name: &str| event.fields.get(name).filter(|value| !value.is_null());
    let list = |items: Result<Vec<String>, _>| {
        items.map(cel::Value::from).map_err(|gap: super::super::footprint::Gap| gap.to_string())
    };
    let lacks = |name: &String| event.is_unknown_argument(name);
    if let Some(why) = event.unreadable.as_ref().filter(|_| !matches!(name, "tool" | "session" | "user" | "now")) {
        return Err(why.clone());
    }
    Ok(Source::Built(match name {
        "args" if event.has_garbled_args() => return Err("the arguments cannot be read as a JSON object".into()),
        "args" if field("unknown_args").is_some() && (used.is_whole || used.fields.iter().any(lacks)) => {
            return Err("the host cannot tell what one of the arguments will be".into());
        }
        "args" if let Value::Object(fields) = &event.args => return Ok(Source::Fields(fields)),
        "user" if let Some(Value::Object(fields)) = field("user") => return Ok(Source::Fields(fields)),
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
            return Ok(Source::Memory(memory.read(setting.shelf, wanted)));
        }
        "git" => values::from_json(&json!({"branch": subject.git_branch(setting.vocabulary)?})),
        "paths" => list(subject.paths(setting.vocabulary))?,
        "hosts" => list(subject.hosts(setting.vocabulary))?,
        _ => list(subject.commands(setting.vocabulary))?,
    }))
}

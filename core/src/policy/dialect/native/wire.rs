//! What a native script reads, and what its answer means.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::event::{Event, EventKind, Traits};
use crate::policy::dialect::reply::as_feedback;
use crate::policy::dialect::settings;
use crate::run::answer::Answer;
use crate::text::python_json;

/// The wire form, with the fields that scripts take for granted filled in.
/// `findings` are the call's paths, hosts and commands.
pub(in crate::policy::dialect) fn input(event: &Event, cwd: &str, for_settings: bool, findings: Value) -> Vec<u8> {
    #[derive(Serialize)]
    struct Input<'e> {
        #[serde(flatten)]
        event: &'e Event,
        #[serde(flatten)]
        defaults: Map<String, Value>,
    }
    let lacks = |name: &str| for_settings && !event.fields.contains_key(name);
    let defaults = [
        ("session_id", event.session_id.is_empty(), "".into()),
        ("cwd", event.cwd.is_empty(), cwd.into()),
        ("tool_input", event.args.is_null() && event.kind.has(Traits::TOOL), Map::new().into()),
        ("transcript_path", lacks("transcript_path"), "".into()),
        ("hookline", !findings.is_null(), findings),
    ];
    let defaults =
        defaults.into_iter().filter(|(_, absent, _)| *absent).map(|(name, _, value)| (name.into(), value)).collect();
    let text = serde_json::to_string(&Input { event, defaults }).unwrap_or_default();
    (python_json::ascii(&text) + "\n").into_bytes()
}

/// An answer in hookline's own form, or as a settings-file hook gives it.
pub(in crate::policy::dialect) fn read(object: &Map<String, Value>, kind: EventKind) -> Result<Option<Answer>, String> {
    let theirs = settings::read(object, kind)?;
    if object.keys().any(|key| Answer::is_field(key) && key != "reason") {
        let own = Answer::from_fields(object)?;
        return Ok(Some(match theirs {
            Some(theirs) if theirs.action > own.action => theirs,
            theirs => {
                let directives = theirs.unwrap_or_default().directives.into_iter().chain(own.directives).collect();
                Answer { directives, ..own }
            }
        }));
    }
    let is_verdict = |word: &str| ["deny", "denied", "block", "blocked", "allow", "allowed", "ask"].contains(&word);
    let has_verdict = object.iter().any(|(key, value)| is_verdict(key) || value.as_str().is_some_and(is_verdict));
    let refuses_as_a_judge = object.get("ok") == Some(&Value::Bool(false)) && object.contains_key("reason");
    if theirs.is_none() && (has_verdict || refuses_as_a_judge) {
        return Err("its answer has no `action`".into());
    }
    Ok(theirs.map(|mut answer| {
        as_feedback(&mut answer, kind);
        answer
    }))
}

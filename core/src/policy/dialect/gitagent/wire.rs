//! What a GitAgent script reads, and what its answer means.

use serde_json::{Map, Value, json};

use crate::event::{Event, EventKind};
use crate::policy::hook::{Effect, Hook};
use crate::run::answer::{Action, Answer};

/// Compact JSON in GitAgent's order, with no letter escaped: its scripts grep the text, as for `"tool":"cli"`.
pub(in crate::policy::dialect) fn input(hook: &Hook, event: &Event) -> Vec<u8> {
    let name = if let Effect::Script(script) = &hook.effect { script.event_name } else { event.kind.name() };
    let mut input = json!({"event": name, "session_id": event.session_id});
    if !event.tool_name.is_empty() {
        input["tool"] = event.tool_name.as_str().into();
    }
    match event.kind {
        EventKind::PreToolUse | EventKind::PostToolUse if event.args.is_null() => input["args"] = json!({}),
        EventKind::PreToolUse | EventKind::PostToolUse => input["args"] = event.args.clone(),
        EventKind::BeforeModel => input["prompt"] = last_user_text(&event.args).into(),
        _ => {}
    }
    for (name, value) in &event.fields {
        let name = match name.as_str() {
            "agent_name" => "agent",
            "tool_response" => "result",
            "model_response" => "response",
            "agent" | "prompt" | "error" | "file_path" => name,
            _ => continue,
        };
        input[name] = value.clone();
    }
    input.to_string().into_bytes()
}

/// Stands in for `prompt` when the host reports a whole model request.
fn last_user_text(request: &Value) -> String {
    let messages = request["messages"].as_array().into_iter().flatten();
    let last = messages.rev().find(|message| message["role"] == "user");
    last.and_then(|message| crate::policy::dialect::reply::content_text(&message["content"])).unwrap_or_default()
}

pub(in crate::policy::dialect) fn read(object: &Map<String, Value>) -> Result<Option<Answer>, String> {
    if !object.contains_key("action") {
        return Ok(None);
    }
    let answer = Answer::from_fields(object)?;
    Ok(Some(Answer { approves: false, args: answer.args.filter(|_| answer.action == Action::Modify), ..answer }))
}

pub(in crate::policy::dialect) fn fit(answer: &mut Answer, kind: EventKind) {
    match kind {
        EventKind::PreToolUse => {}
        EventKind::SessionStart | EventKind::BeforeModel => answer.args = None,
        _ => *answer = Answer::default(),
    }
}

//! What a CLIO hook reads, and what its answer means.

use serde_json::{Map, Value, json};

use crate::event::Event;
use crate::event::EventKind::{self, *};
use crate::policy::dialect::reply::{as_feedback, context_into_reason, given};
use crate::policy::hook::Hook;
use crate::run::answer::{self, Action, Answer};
use crate::text::python_json;

const ANNOTATIONS: [&str; 3] = ["readOnly", "destructive", "openWorld"];

/// CLIO's envelope.
pub(in crate::policy::dialect) fn input(hook: &Hook, event: &Event, cwd: &str) -> Vec<u8> {
    let mut envelope = json!({
        "schema_version": 1,
        "hook_id": hook.id,
        "hook_event_name": event.kind,
        "session_id": event.session_id,
        "turn_id": event.text("turn_id").unwrap_or_default(),
        "cwd": cwd,
    });
    let args = if event.args.is_null() { json!({}) } else { event.args.clone() };
    match event.kind {
        PreToolUse | PostToolUse => {
            envelope["tool_name"] = event.tool_name.as_str().into();
            envelope["tool_input"] = args;
            envelope["tool_annotations"] = annotations(event).into();
        }
        BeforeModel | AfterModel => envelope["model_request"] = args,
        UserPromptSubmit => envelope["prompt"] = event.text("prompt").unwrap_or_default().into(),
        _ => {}
    }
    // CLIO itself leaves the output out, though a hook may replace it.
    if let Some(output) = event.fields.get("tool_response") {
        envelope["tool_response"] = output.clone();
    }
    let payload = payload(event);
    if !payload.is_empty() || !event.kind.is_gate() {
        envelope["payload"] = payload.into();
    }
    python_json::dumps(&envelope, false).into_bytes()
}

fn annotations(event: &Event) -> Map<String, Value> {
    ANNOTATIONS.into_iter().filter_map(|name| Some((name.into(), event.annotation(name)?.clone()))).collect()
}

/// The host's own `payload`, with every field that has no place in the envelope.
fn payload(event: &Event) -> Map<String, Value> {
    let mut payload = match event.kind {
        PostToolUse => json!({"is_error": false, "synthetic": false}),
        AfterModel => json!({"synthetic": false}),
        _ => json!({}),
    };
    for (name, value) in event.fields.get("payload").and_then(Value::as_object).into_iter().flatten() {
        payload[name] = value.clone();
    }
    for (name, value) in &event.fields {
        match (name.as_str(), value) {
            ("payload" | "turn_id" | "prompt" | "tool_annotations" | "tool_response" | "tool_use_id", _) => {}
            ("tool_aliases", _) | ("stop_hook_active", Value::Bool(false)) => {}
            ("model_response", _) => payload["response"] = value.clone(),
            ("last_assistant_message", _) => payload["assistant"] = json!({"message": value}),
            ("tool_calls", Value::Array(calls)) => {
                payload["tool_count"] = calls.len().into();
                payload["tools"] = calls.iter().map(|call| call["tool_name"].clone()).collect();
            }
            _ => payload[name] = value.clone(),
        }
    }
    payload.as_object_mut().map(std::mem::take).unwrap_or_default()
}

pub(in crate::policy::dialect) fn read(object: &Map<String, Value>, event: &Event) -> Result<Option<Answer>, String> {
    let mut answer = Answer::under("decision", object)?;
    // Hooks only tighten.
    answer.approves = false;
    answer.context = answer::texts(given(object, "additionalContext"));
    answer.directives.extend(given(object, "systemMessage").map(|text| ("systemMessage".into(), text.clone())));
    match (answer.action, event.kind) {
        (_, PostToolUse) => answer.result = given(object, "updatedToolOutput").filter(|text| *text != "").cloned(),
        (_, AfterModel) => answer.result = given(object, "llm_response").cloned(),
        (Action::Synthesize, BeforeModel) => {
            answer.result = Some(given(object, "llm_response").ok_or("`synthesize` needs `llm_response`")?.clone());
        }
        (Action::Synthesize, _) => {
            answer.result = Some(object.get("result").ok_or("`synthesize` needs `result`")?.clone());
        }
        (Action::Modify, BeforeModel) => answer.args = Some(patched_request(object, &event.args)?),
        (Action::Modify, _) => {
            let input = given(object, "input").filter(|input| input.is_object());
            answer.args = Some(input.ok_or("`modify` needs `input`")?.clone());
        }
        _ => {}
    }
    Ok(Some(answer))
}

fn patched_request(object: &Map<String, Value>, request: &Value) -> Result<Value, String> {
    let mut patch = given(object, "request_patch").and_then(Value::as_object).cloned().unwrap_or_default();
    patch.extend(given(object, "model_override").map(|model| ("model".into(), model.clone())));
    if patch.is_empty() {
        return Err("`modify` needs `request_patch` or `model_override`".into());
    }
    let mut request = request.clone();
    crate::text::json::patch(&mut request, &patch);
    Ok(request)
}

pub(in crate::policy::dialect) fn fit(answer: &mut Answer, kind: EventKind) {
    as_feedback(answer, kind);
    if kind == Stop && answer.action == Action::Deny {
        context_into_reason(answer);
    }
    if answer.action >= Action::Ask && !matches!(kind, PreToolUse | UserPromptSubmit | Stop | BeforeModel) {
        answer.action = Action::Allow;
    }
}

//! What a server says beside its results, such as log messages. No event is raised for it, but `redact` covers it.
//!
//! Only the fields that people and models read are masked. Others, such as `progressToken`, must come back unchanged.

use hookline::Engine;
use hookline::internal::demands::masked_for_model;
use serde_json::Value;

/// Masks the message in place, and returns whether that changed it. The error of a call is left to that call's hooks.
pub(super) fn mask(engine: &Engine, message: &mut Value, ends_call: bool) -> bool {
    let mut fields = Vec::new();
    let method = message["method"].as_str().unwrap_or_default().to_owned();
    for (key, part) in entries(message) {
        match key {
            "params" if method.starts_with("notifications/tasks") => find_in_status(part, &mut fields),
            "params" => fields.extend(find_in_params(&method, part)),
            "result" => find_in_status(part, &mut fields),
            "error" if !ends_call => fields.extend(named(part, &["message", "data"])),
            _ => {}
        }
    }
    let mut has_changed = false;
    for field in fields {
        if let Some(masked) = masked_for_model(engine, field) {
            (*field, has_changed) = (masked, true);
        }
    }
    has_changed
}

fn entries(object: &mut Value) -> impl Iterator<Item = (&str, &mut Value)> {
    object.as_object_mut().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

fn named<'v>(object: &'v mut Value, names: &[&str]) -> Vec<&'v mut Value> {
    entries(object).filter(|(key, _)| names.contains(key)).map(|(_, value)| value).collect()
}

fn find_in_params<'v>(method: &str, params: &'v mut Value) -> Vec<&'v mut Value> {
    let names: &[_] = match method {
        "notifications/message" => &["data"],
        "notifications/progress" | "elicitation/create" => &["message"],
        "notifications/cancelled" => &["reason"],
        "sampling/createMessage" => &["messages", "systemPrompt"],
        _ => &[],
    };
    named(params, names)
}

/// `status` is a result, or the state of a task.
fn find_in_status<'v>(status: &'v mut Value, fields: &mut Vec<&'v mut Value>) {
    // The hooks see a failure as one text, which leaves its `_meta` out.
    let has_failed = status["isError"] == true;
    for (key, part) in entries(status) {
        match key {
            "statusMessage" => fields.push(part),
            "_meta" if has_failed => fields.push(part),
            "task" | "result" => find_in_status(part, fields),
            "tasks" => part.as_array_mut().into_iter().flatten().for_each(|task| find_in_status(task, fields)),
            "inputRequests" => {
                for (_, request) in entries(part) {
                    let method = request["method"].as_str().unwrap_or_default().to_owned();
                    fields.extend(request.get_mut("params").into_iter().flat_map(|it| find_in_params(&method, it)));
                }
            }
            _ => {}
        }
    }
}

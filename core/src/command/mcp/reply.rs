//! What the client is told: verdicts as MCP responses, and the server's responses as events.

use serde_json::{Value, json};

use super::call::{ClientCall, Setting};
use super::framing;
use crate::host::{Decision, Ruling};
use crate::text::json::display;
use crate::{Event, EventKind};

/// The error for a refusal that cannot be a tool result. It lies outside the range that JSON-RPC and MCP reserve.
const REFUSED: i32 = -31403;

/// The response to a call that the server never sees.
pub(super) fn instead(call: &ClientCall, decision: Decision) -> Value {
    let Ruling::Synthesize(given) = decision.ruling else { return refusal(call, &decision.text().unwrap_or_default()) };
    let mut result = shaped(call, given);
    add_context(call, &mut result, &decision.context);
    response(call, result)
}

/// A refusal is a tool result where it can be, since clients show those to the model.
pub(super) fn refusal(call: &ClientCall, reason: &str) -> Value {
    if call.is_read() || call.params()["task"].is_object() {
        return framing::error(call.id(), REFUSED, reason);
    }
    response(call, failed(call, reason))
}

fn response(call: &ClientCall, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": call.id(), "result": result})
}

fn failed(call: &ClientCall, text: &str) -> Value {
    shaped(call, json!({"content": [{"type": "text", "text": text}], "isError": true}))
}

fn list_key(call: &ClientCall) -> &'static str {
    if call.is_read() { "contents" } else { "content" }
}

/// A hook's `result` as an MCP result. One that is already in that form is kept.
fn shaped(call: &ClientCall, given: Value) -> Value {
    let tag = if call.is_read() { "uri" } else { "type" };
    let is_shaped = given[list_key(call)].as_array().is_some_and(|list| list.iter().all(|it| it[tag].is_string()));
    let mut result = match given {
        given if is_shaped || given.get("structuredContent").is_some() => given,
        given if call.is_read() => json!({"contents": [{"uri": call.target(), "text": display(&given)}]}),
        given => tool_result(call, given),
    };
    let promises_structure = call.tool.as_ref().is_some_and(|tool| !tool.output_schema.is_null());
    if promises_structure && result.get("structuredContent").is_none() && result["isError"] != true {
        match structured(call, joined_text(&result).into()) {
            Some(structure) => result["structuredContent"] = structure,
            // Clients throw away a success that lacks the promised structure, but pass on an error's text.
            None => result["isError"] = true.into(),
        }
    }
    if let Some(fields) = result.as_object_mut().filter(|_| call.is_stateless()) {
        fields.entry("resultType").or_insert("complete".into());
        if call.is_read() {
            fields.entry("cacheScope").or_insert("private".into());
            fields.entry("ttlMs").or_insert(0.into());
        }
    }
    result
}

fn tool_result(call: &ClientCall, given: Value) -> Value {
    let mut result = json!({"content": [{"type": "text", "text": display(&given)}]});
    if let Some(structure) = structured(call, given) {
        result["structuredContent"] = structure;
    }
    result
}

/// A value as structured content. Servers wrap a plain value in an object with one field, which the schema names.
fn structured(call: &ClientCall, given: Value) -> Option<Value> {
    let schema = call.tool.as_ref().map_or(&Value::Null, |tool| &tool.output_schema);
    let only_field =
        schema["properties"].as_object().filter(|fields| fields.len() == 1).and_then(|it| it.iter().next());
    match only_field {
        Some((name, field)) if given.get(name).is_none() && may_hold(field, &given) => Some(json!({name: given})),
        _ => (given.is_object() || schema["type"].is_string() && may_hold(schema, &given)).then_some(given),
    }
}

fn may_hold(schema: &Value, value: &Value) -> bool {
    match schema["type"].as_str() {
        Some("string") => value.is_string(),
        Some("number" | "integer") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => true,
    }
}

fn joined_text(result: &Value) -> String {
    let blocks = result["content"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}

fn add_context(call: &ClientCall, result: &mut Value, context: &[String]) {
    let block = |text: &String| match call.is_read() {
        true => json!({"uri": "hookline:context", "mimeType": "text/plain", "text": text}),
        false => json!({"type": "text", "text": text}),
    };
    if let Some(fields) = result.as_object_mut().filter(|_| !context.is_empty())
        && let Value::Array(list) = fields.entry(list_key(call)).or_insert(json!([]))
    {
        list.extend(context.iter().map(block));
    }
}

/// The event after a call. `outcome` is what holds its `result` or `error`: a response, or a finished task.
pub(super) fn event(call: &ClientCall, outcome: &Value, setting: &Setting) -> Event {
    let (result, error) = (&outcome["result"], &outcome["error"]);
    // A failure is one text. All that the client would see is in it, so that none of it escapes a redaction.
    let failure = if result.is_null() {
        Some(with_details(display(&error["message"]), [&error["data"]]))
    } else if result["isError"] == true {
        let others = result["content"].as_array().into_iter().flatten().filter(|block| !block["text"].is_string());
        Some(with_details(joined_text(result), others.chain([&result["structuredContent"]])))
    } else {
        None
    };
    let kind = if failure.is_some() { EventKind::PostToolUseFailure } else { EventKind::PostToolUse };
    let mut event = call.event(kind, setting);
    event.fields.insert(kind.result_field().into(), failure.map_or_else(|| result.clone(), Value::from));
    event
}

fn with_details<'v>(text: String, details: impl IntoIterator<Item = &'v Value>) -> String {
    details.into_iter().filter(|detail| !detail.is_null()).fold(text, |text, detail| format!("{text}\n{detail}"))
}

/// Applies the decision on [`event`] to the outcome. Returns whether that changed it.
pub(super) fn amend(call: &ClientCall, outcome: &mut Value, decision: Decision) -> bool {
    let context = [call.context.as_slice(), &decision.context].concat();
    let replacement = if let Ruling::Replace(result) = decision.ruling { Some(result) } else { None };
    if replacement.is_none() && context.is_empty() {
        return false;
    }
    let has_failed = outcome["result"]["isError"] == true;
    let is_error = outcome["result"].is_null() || call.is_read() && decision.is_withheld;
    let Some(fields) = outcome.as_object_mut() else { return false };
    if is_error {
        let mut error = fields.get("error").filter(|it| it.is_object()).cloned().unwrap_or(json!({"code": REFUSED}));
        if let Some(replacement) = &replacement {
            error = json!({"code": error["code"], "message": display(replacement)});
        }
        error["message"] = [vec![display(&error["message"])], context].concat().join("\n\n").into();
        fields.shift_remove("result");
        fields.insert("error".into(), error);
    } else if let Some(result) = fields.get_mut("result") {
        match replacement {
            Some(text) if has_failed || decision.is_withheld => *result = failed(call, &display(&text)),
            Some(given) => *result = shaped(call, given),
            None => {}
        }
        add_context(call, result, &context);
    }
    true
}

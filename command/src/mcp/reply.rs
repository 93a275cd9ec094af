//! What the client is told: verdicts as MCP responses, and the server's responses as events.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use hookline::host::{Decision, Ruling};
use hookline::internal::json::display;
use hookline::{Event, EventKind};
use serde_json::{Value, json};

use super::call::{ClientCall, Method, Setting};
use super::{framing, structure};

/// The error for a refusal that cannot be a tool result. It lies outside the range that JSON-RPC and MCP reserve.
const REFUSED: i32 = -31403;
/// The keys of `_meta` that belong to the protocol begin with this.
const PROTOCOL_PREFIX: &str = "io.modelcontextprotocol/";

/// The result that a hook has given for a call that the server never sees.
pub(super) fn synthesized(call: &ClientCall, given: Value, context: &[String]) -> Value {
    let mut result = shaped(call, given);
    add_context(call, &mut result, context);
    result
}

/// A refusal is a tool result where it can be, since clients show those to the model.
pub(super) fn refusal(call: &ClientCall, reason: &str) -> Value {
    if call.method != Method::Tool || call.asks_for_task() {
        return framing::error(call.id(), REFUSED, reason);
    }
    framing::result(call.id(), failed(call, reason))
}

fn failed(call: &ClientCall, text: &str) -> Value {
    shaped(call, json!({"content": [item(Method::Tool, "", text)], "isError": true}))
}

/// The name of the list in a result, and of a field that each of its items has.
fn layout(method: Method) -> (&'static str, &'static str) {
    match method {
        Method::Tool => ("content", "type"),
        Method::Resource => ("contents", "uri"),
        Method::Prompt => ("messages", "role"),
    }
}

/// A text as an item of that list. Only a resource has a `uri`.
fn item(method: Method, uri: &str, text: &str) -> Value {
    match method {
        Method::Tool => json!({"type": "text", "text": text}),
        Method::Resource => json!({"uri": uri, "text": text}),
        Method::Prompt => json!({"role": "user", "content": {"type": "text", "text": text}}),
    }
}

/// A hook's `result` as an MCP result. One that is already in that form is kept.
fn shaped(call: &ClientCall, given: Value) -> Value {
    let ((list, tag), schema) = (layout(call.method), call.schema("outputSchema"));
    let is_tool = call.method == Method::Tool;
    let has_list = given[list].as_array().is_some_and(|items| items.iter().all(|it| it[tag].is_string()));
    let mut result = if has_list || is_tool && given.get("structuredContent").is_some() {
        given
    } else {
        let mut result = json!({list: [item(call.method, call.target(), &display(&given))]});
        if let Some(structure) = structure::of(schema, given).filter(|_| is_tool) {
            result["structuredContent"] = structure;
        }
        result
    };
    let text = joined_text(&result);
    structure::conform(schema, &mut result, &text);
    if let Some(fields) = result.as_object_mut().filter(|_| call.is_stateless()) {
        fields.entry("resultType").or_insert("complete".into());
        if call.method == Method::Resource {
            fields.entry("cacheScope").or_insert("private".into());
            fields.entry("ttlMs").or_insert(0.into());
        }
    }
    result
}

fn joined_text(result: &Value) -> String {
    let blocks = result["content"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}

fn add_context(call: &ClientCall, result: &mut Value, context: &[String]) {
    let Some(fields) = result.as_object_mut().filter(|_| !context.is_empty()) else { return };
    if let Value::Array(items) = fields.entry(layout(call.method).0).or_insert(json!([])) {
        items.extend(context.iter().map(|text| item(call.method, "hookline:context", text)));
    }
    structure::add_context(call.schema("outputSchema"), result, context);
}

/// Turns each resource's `blob` that holds text into its `text`, so that hooks can read it.
fn decode_blobs(call: &ClientCall, result: &mut Value) {
    let place = match call.method {
        Method::Tool => "/resource",
        Method::Resource => "",
        Method::Prompt => "/content/resource",
    };
    let items = result.get_mut(layout(call.method).0).and_then(Value::as_array_mut).into_iter().flatten();
    for resource in items.filter_map(|item| item.pointer_mut(place)?.as_object_mut()) {
        let bytes = resource.get("blob").and_then(|blob| BASE64_STANDARD.decode(blob.as_str()?).ok());
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
        if let Some(text) = text.filter(|_| !resource.contains_key("text")) {
            resource.shift_remove("blob");
            resource.insert("text".into(), text.into());
        }
    }
}

/// The event after a call. `outcome` is what holds its `result` or `error`: a response, or a finished task.
pub(super) fn event(call: &ClientCall, outcome: &Value, setting: &Setting) -> Event {
    let (mut result, error) = (outcome["result"].clone(), &outcome["error"]);
    decode_blobs(call, &mut result);
    // A failure is one text. All that the client would see is in it, so that none of it escapes a redaction.
    let failure = if result.is_null() {
        Some(with_details(display(&error["message"]), [&error["data"]]))
    } else if call.method == Method::Tool && result["isError"] == true {
        let others = result["content"].as_array().into_iter().flatten().filter(|block| !block["text"].is_string());
        Some(with_details(joined_text(&result), others.chain([&result["structuredContent"]])))
    } else {
        None
    };
    let kind = if failure.is_some() { EventKind::PostToolUseFailure } else { EventKind::PostToolUse };
    let mut event = call.event(kind, setting);
    event.fields.insert(kind.result_field().into(), failure.map_or(result, Value::from));
    event
}

fn with_details<'v>(text: String, details: impl IntoIterator<Item = &'v Value>) -> String {
    details.into_iter().filter(|detail| !detail.is_null()).fold(text, |text, detail| format!("{text}\n{detail}"))
}

/// Whether the decision on [`event`] changes what the client gets.
pub(super) fn is_amended(call: &ClientCall, decision: &Decision) -> bool {
    matches!(decision.ruling, Ruling::Replace(_)) || !call.context.is_empty() || !decision.context.is_empty()
}

/// Applies that decision to the outcome.
pub(super) fn amend(call: &ClientCall, outcome: &mut Value, decision: Decision) {
    let context = [call.context.as_slice(), &decision.context].concat();
    let replacement = if let Ruling::Replace(result) = decision.ruling { Some(result) } else { None };
    let has_failed = call.method == Method::Tool && outcome["result"]["isError"] == true;
    let is_error = outcome["result"].is_null() || call.method != Method::Tool && decision.is_withheld;
    let Some(fields) = outcome.as_object_mut() else { return };
    if is_error {
        let mut error = fields.get("error").filter(|it| it.is_object()).cloned().unwrap_or(json!({"code": REFUSED}));
        if let Some(replacement) = &replacement {
            error = json!({"code": error["code"], "message": display(replacement)});
        }
        error["message"] = [vec![display(&error["message"])], context].concat().join("\n\n").into();
        fields.shift_remove("result");
        fields.insert("error".into(), error);
    } else if let Some(result) = fields.get_mut("result") {
        if let Some(given) = replacement {
            let is_failure = has_failed || decision.is_withheld;
            let replaced = if is_failure { failed(call, &display(&given)) } else { shaped(call, given) };
            let original = std::mem::replace(result, replaced);
            // A hook that replaces a result has seen its `_meta`, but one that rewords a failure has not.
            let keeps_all = has_failed && !decision.is_withheld;
            carry_meta(&original, result, |key| keeps_all || key.starts_with(PROTOCOL_PREFIX));
        }
        add_context(call, result, &context);
    }
}

/// Copies these keys of the original's `_meta`, unless the replacement has one of its own.
fn carry_meta(original: &Value, replacement: &mut Value, is_kept: impl Fn(&str) -> bool) {
    let mut meta = original["_meta"].as_object().cloned().unwrap_or_default();
    meta.retain(|key, _| is_kept(key));
    if let Some(fields) = replacement.as_object_mut().filter(|_| !meta.is_empty()) {
        fields.entry("_meta").or_insert(meta.into());
    }
}

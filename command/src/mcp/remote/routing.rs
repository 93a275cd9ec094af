//! The headers that repeat parts of a message from 2026-07-28 on, so that gateways can route it.
//!
//! They are made from the message as it is sent, so they agree with what hooks have rewritten.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use hookline::internal::json::display;
use serde_json::Value;
use ureq::http::HeaderName;

use crate::mcp::call::{Method, VERSION_KEY};

pub(super) const VERSION_HEADER: &str = "mcp-protocol-version";

/// There are none for a message of an earlier version.
pub(super) fn headers(message: &Value, input_schema: &Value) -> Vec<(String, String)> {
    let params = &message["params"];
    let (Some(version), Some(method)) = (params["_meta"][VERSION_KEY].as_str(), message["method"].as_str()) else {
        return Vec::new();
    };
    let mut headers = vec![(VERSION_HEADER.into(), version.into()), ("mcp-method".into(), method.into())];
    let name_key = Method::of(message).map(Method::target_key).or(method.starts_with("tasks/").then_some("taskId"));
    headers.extend(name_key.and_then(|key| params[key].as_str()).map(|name| ("mcp-name".into(), encoded(name))));
    add_arguments(input_schema, &params["arguments"], &mut headers);
    headers
}

/// Adds each argument whose schema has `x-mcp-header`, at any depth of `properties`.
fn add_arguments(schema: &Value, arguments: &Value, headers: &mut Vec<(String, String)>) {
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        let name = property["x-mcp-header"].as_str().map(|name| format!("mcp-param-{name}"));
        match (&arguments[key], name.filter(|name| HeaderName::try_from(name).is_ok())) {
            (inner @ Value::Object(_), _) => add_arguments(property, inner, headers),
            (Value::Null | Value::Array(_), _) | (_, None) => {}
            (value, Some(name)) => headers.push((name, encoded(&display(value)))),
        }
    }
}

/// A text that a header would not carry unchanged goes as base64, between the marks that MCP defines.
fn encoded(text: &str) -> String {
    let is_printable = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text == text.trim();
    let looks_encoded = text.starts_with("=?base64?") && text.ends_with("?=");
    if is_printable && !looks_encoded { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }
}

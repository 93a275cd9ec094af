//! `mcp_tool` hooks: what the host's caller is asked, and how the tool's result is read.

use serde_json::{Value, json};

use crate::event::Event;
use crate::policy::dialect::reply::content_text;
use crate::policy::hook::McpTool;
use crate::run::answer::{self, FailureKind};
use crate::system::exec::Output;

/// What the host's MCP caller is asked, with `${tool_input.file_path}` and the like filled in.
pub(crate) fn mcp_request(call: &McpTool, event: &Event) -> Value {
    let input = if call.input.is_null() { json!({}) } else { fill(&call.input, &json!(event)) };
    json!({"server": call.server, "tool": call.tool, "input": input})
}

fn fill(template: &Value, event: &Value) -> Value {
    match template {
        Value::String(text) => fill_text(text, event).into(),
        Value::Array(items) => items.iter().map(|item| fill(item, event)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), fill(field, event))).collect(),
        other => other.clone(),
    }
}

/// A field that the event lacks is empty.
fn fill_text(template: &str, event: &Value) -> String {
    let (mut out, mut rest) = (String::new(), template);
    while let Some((before, inner)) = rest.split_once("${")
        && let Some((path, after)) = inner.split_once('}')
    {
        out.push_str(before);
        out.extend(event.pointer(&format!("/{}", path.replace('.', "/"))).map(crate::text::json::display));
        rest = after;
    }
    out + rest
}

/// An MCP tool's result, as if a script had printed it.
pub(crate) fn mcp_output(result: &Value) -> Output {
    // A tool may give its answer only as `structuredContent`.
    let content = content_text(&result["content"]);
    let structured = || answer::text(result.get("structuredContent").or(result.get("structured_content")));
    let text = content.clone().filter(|text| !text.is_empty()).or_else(structured).or(content);
    let text = text.or_else(|| answer::text(Some(result))).unwrap_or_default();
    let is_error = result["isError"] == true || result["is_error"] == true;
    let error =
        || FailureKind::Crashed.because(format!("the tool reported an error: {}", crate::text::head(&text, 500)));
    Output { end: if is_error { Err(error()) } else { Ok(0) }, stdout: text.into_bytes(), ..Output::default() }
}

//! `mcp_tool` hooks: what the host's caller is asked, and how the tool's result is read.

use serde_json::{Value, json};

use crate::event::Event;
use crate::policy::dialect::reply::content_text;
use crate::policy::hook::McpTool;
use crate::run::answer::{self, FailureKind};
use crate::system::exec::Output;
use crate::text::template;

/// What the host's MCP caller is asked, with `${tool_input.file_path}` and the like filled in.
pub(crate) fn mcp_request(call: &McpTool, event: &Event) -> Value {
    let input = if call.input.is_null() { json!({}) } else { template::fill_texts(&call.input, &json!(event)) };
    json!({"server": call.server, "tool": call.tool, "input": input})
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

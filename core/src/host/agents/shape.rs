//! Claude Code drops a replacement that is not shaped like the tool's own result, and shows the model the original.

use serde_json::{Map, Value, json};

use crate::Event;
use crate::text::json::display;

/// Fields that tell the variants of a result apart, or repeat the call.
const LABELS: [&str; 5] = ["type", "mode", "status", "filePath", "url"];
/// Fields that hold what the model reads, the likeliest first.
const BODIES: [&str; 6] = ["stdout", "content", "result", "text", "results", "filenames"];

/// `replacement` in the shape of the event's result, with nothing else of that result's text left in it.
pub(super) fn fit(event: &Event, replacement: Value) -> Value {
    let original = event.fields.get("tool_response").unwrap_or(&Value::Null);
    match (original, replacement) {
        (Value::Array(_), replacement @ Value::Array(_)) => replacement,
        (Value::Object(fields), Value::Object(given)) if given.keys().any(|name| fields.contains_key(name)) => {
            Value::Object(blank(fields).into_iter().chain(given).collect())
        }
        (_, replacement) => holding(display(&replacement), event, original),
    }
}

fn holding(text: String, event: &Event, original: &Value) -> Value {
    match (event.tool_name.as_str(), original) {
        ("Bash" | "PowerShell", _) => json!({"stdout": text, "stderr": "", "interrupted": false, "isImage": false}),
        // Whatever was read, be it an image or a notebook.
        ("Read", _) => {
            let (path, lines) = (event.args["file_path"].as_str().unwrap_or_default(), text.lines().count());
            let file =
                json!({"filePath": path, "content": text, "numLines": lines, "startLine": 1, "totalLines": lines});
            json!({"type": "text", "file": file})
        }
        (tool, Value::Object(fields)) if !tool.starts_with("mcp__") => {
            let mut shaped = blank(fields);
            if let Some((name, body)) = BODIES.into_iter().find_map(|name| Some((name, fields.get(name)?))) {
                shaped[name] = match body {
                    Value::Array(_) if name == "content" => json!([{"type": "text", "text": text}]),
                    Value::Array(_) => json!([text]),
                    _ => text.into(),
                };
            }
            shaped.into()
        }
        (_, Value::String(_)) => text.into(),
        _ => json!([{"type": "text", "text": text}]),
    }
}

fn blank(fields: &Map<String, Value>) -> Map<String, Value> {
    let blanked = |name: &str, value: &Value| match value {
        Value::String(_) if !LABELS.contains(&name) => json!(""),
        Value::Array(_) => json!([]),
        Value::Object(fields) => blank(fields).into(),
        other => other.clone(),
    };
    fields.iter().map(|(name, value)| (name.clone(), blanked(name, value))).collect()
}

//! Claude Code: a row for each message, with calls and results among its parts.

use serde_json::Value;

use super::{Entry, Reading, items, string, take, text_of, update};

/// How the result of a call starts if a person or a hook has kept it from running.
const NOT_RUN: [&str; 2] = ["The user doesn't want to proceed", "PreToolUse:"];

pub(super) fn read(reading: &mut Reading, mut row: Value) {
    update(&mut reading.session, &row["sessionId"]);
    update(&mut reading.cwd, &row["cwd"]);
    // Some versions keep a subagent's messages inside `progress` rows.
    let is_nested = row["type"] == "progress";
    let is_subagents = is_nested || row["isSidechain"] == true;
    let id = row["agentId"].as_str().or(row["data"]["agentId"].as_str());
    reading.subagent = if is_subagents { id.unwrap_or("subagent").into() } else { String::new() };
    let time = take(&mut row, "/timestamp");
    let mut row = if is_nested { take(&mut row, "/data/message") } else { row };
    if !is_nested && row["type"] != "user" && row["type"] != "assistant" {
        return;
    }
    let content = take(&mut row, "/message/content");
    let is_generated = row["isMeta"] == true || row["isCompactSummary"] == true || row["promptSource"] == "system";
    if row["type"] == "user" && !is_generated {
        reading.add_prompt(&time, text_of(&content));
    }
    for mut part in items(content) {
        if part["type"] == "tool_use" {
            let (id, tool) = (string(&part["id"]), string(&part["name"]));
            reading.add(&time, Entry::Call { id, tool, args: take(&mut part, "/input"), folder: None });
        } else if part["type"] == "tool_result" {
            let (has_failed, shown) = (part["is_error"] == true, take(&mut part, "/content"));
            if has_failed && NOT_RUN.iter().any(|start| text_of(&shown).starts_with(start)) {
                continue;
            }
            // Hooks are given the tool's own result, and not the text that the model reads.
            let value = Some(take(&mut row, "/toolUseResult")).filter(|it| !it.is_null() && !has_failed);
            let (id, value) = (string(&part["tool_use_id"]), value.unwrap_or(shown));
            reading.add(&time, Entry::Result { id, value, has_failed, exit_code: None });
        }
    }
}

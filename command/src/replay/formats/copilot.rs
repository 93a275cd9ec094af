//! Copilot CLI: a row for each event of the session and of its subagents.

use serde_json::Value;

use super::{Entry, Reading, string, take, update};

pub(super) fn read(reading: &mut Reading, mut row: Value) {
    let mut data = take(&mut row, "/data");
    let (time, id) = (&row["timestamp"], string(&data["toolCallId"]));
    reading.subagent = string(&row["agentId"]);
    match row["type"].as_str().unwrap_or_default() {
        "session.start" | "session.resume" => {
            update(&mut reading.session, &data["sessionId"]);
            update(&mut reading.cwd, &data["context"]["cwd"]);
        }
        "user.message" => reading.add_prompt(time, string(&data["content"])),
        "tool.execution_start" => {
            let (tool, args) = (string(&data["toolName"]), take(&mut data, "/arguments"));
            reading.add(time, Entry::Call { id, tool, args, folder: None });
        }
        "tool.execution_complete" => {
            let has_failed = data["success"] == false;
            let value = take(&mut data, if has_failed { "/error/message" } else { "/result/content" });
            reading.add(time, Entry::Result { id, value, has_failed, exit_code: None });
        }
        _ => {}
    }
}

//! Gemini CLI: one document with every message, or a header and then a row for each change of a message.

use serde_json::Value;

use super::{Entry, Reading, items, string, take, text_of};

pub(super) fn read(reading: &mut Reading, mut row: Value) {
    if row["kind"] == "subagent" {
        reading.subagent = string(&row["sessionId"]);
    } else {
        super::update(&mut reading.session, &row["sessionId"]);
    }
    let listed = [take(&mut row, "/messages"), take(&mut row, "/$set/messages")].into_iter().flat_map(items);
    listed.chain([row]).for_each(|message| read_message(reading, message));
}

fn read_message(reading: &mut Reading, mut message: Value) {
    let time = take(&mut message, "/timestamp");
    if message["type"] == "user" {
        // Gemini CLI opens each session with a message of its own in the user's role.
        let text = Some(text_of(&message["content"])).filter(|text| !text.starts_with("<session_context>"));
        reading.add_prompt(&time, text.unwrap_or_default());
    }
    for mut call in items(take(&mut message, "/toolCalls")) {
        let (id, tool, args) = (string(&call["id"]), string(&call["name"]), take(&mut call, "/args"));
        reading.add(&time, Entry::Call { id: id.clone(), tool, args, folder: None });
        let has_failed = call["status"] == "error";
        if has_failed || call["status"] == "success" {
            let field = if has_failed { "error" } else { "output" };
            let shown = take(&mut call, &format!("/result/0/functionResponse/response/{field}"));
            let value = if shown.is_null() { take(&mut call, "/result") } else { shown };
            reading
                .add(call.get("timestamp").unwrap_or(&time), Entry::Result { id, value, has_failed, exit_code: None });
        }
    }
}

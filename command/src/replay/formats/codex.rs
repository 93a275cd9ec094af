//! Codex: the items of the model's conversation. Calls are given the names and arguments that Codex gives to hooks.

use hookline::internal::agents::{Codex, NOT_ENDED};
use hookline::internal::{json, shell_quote};
use serde_json::{Value, json};

use super::{Entry, Reading, string, take, text_of, update};

const SHELLS: [&str; 5] = ["exec_command", "shell_command", "shell", "local_shell", "container.exec"];

pub(super) fn read(reading: &mut Reading, mut row: Value) {
    let mut item = take(&mut row, "/payload");
    let (time, id) = (&row["timestamp"], string(&item["call_id"]));
    if let Some((id, code)) = Codex::ended_command(&item) {
        let value = item.get("item").unwrap_or(&item)["aggregated_output"].clone();
        return reading.add(time, Entry::Result { id: id.into(), value, has_failed: false, exit_code: Some(code) });
    }
    match (row["type"].as_str().unwrap_or_default(), string(&item["type"]).as_str()) {
        ("session_meta", _) => {
            update(&mut reading.session, item.get("session_id").unwrap_or(&item["id"]));
            update(&mut reading.cwd, &item["cwd"]);
            reading.subagent = Some(string(&item["id"])).filter(|id| *id != reading.session).unwrap_or_default();
        }
        ("turn_context", _) => update(&mut reading.cwd, &item["cwd"]),
        ("event_msg", "user_message") => reading.add_prompt(time, string(&item["message"])),
        ("event_msg", "item_completed") if item["item"]["type"] == "UserMessage" => {
            reading.add_prompt(time, text_of(&item["item"]["content"]));
        }
        ("response_item", "message") if item["role"] == "user" => {
            // Codex adds messages of its own in the user's role.
            let text = text_of(&item["content"]);
            if !text.starts_with('<') && !text.starts_with("# AGENTS.md") {
                reading.add_prompt(time, text);
            }
        }
        // Codex runs no hook on what is typed into a running shell.
        ("response_item", "function_call") if item["name"] != "write_stdin" => {
            let args = json::object_in(&item["arguments"]).map_or_else(|| take(&mut item, "/arguments"), Value::from);
            reading.add(time, call(id, tool_name(&item), args));
        }
        ("response_item", "custom_tool_call") => {
            reading.add(time, call(id, tool_name(&item), json!({"input": item["input"]})));
        }
        ("response_item", "local_shell_call") => {
            reading.add(time, call(id, "local_shell".into(), take(&mut item, "/action")));
        }
        ("response_item", "function_call_output" | "custom_tool_call_output") => {
            let value = take(&mut item, "/output");
            reading.add(time, Entry::Result { id, exit_code: exit_code(&value), value, has_failed: false });
        }
        _ => {}
    }
}

/// An MCP server's name can come apart from its tool's.
fn tool_name(item: &Value) -> String {
    let (name, server) = (string(&item["name"]), item["namespace"].as_str().filter(|it| it.starts_with("mcp__")));
    server.map_or_else(|| name.clone(), |server| format!("{}__{name}", server.trim_end_matches('_')))
}

fn call(id: String, tool: String, args: Value) -> Entry {
    let command = args.get("cmd").unwrap_or(&args["command"]);
    let (tool, command) = match tool.as_str() {
        "apply_patch" => (tool, args["input"].clone()),
        name if SHELLS.contains(&name) => {
            ("Bash".into(), command.as_array().map_or(command.clone(), |it| line(it).into()))
        }
        _ => return Entry::Call { id, tool, args, folder: None },
    };
    let folder = args["workdir"].as_str().or(args["working_directory"].as_str()).map(String::from);
    Entry::Call { id, tool, args: json!({"command": command}), folder }
}

/// The shell line for a command that is given as a list of words.
fn line(words: &[Value]) -> String {
    match words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
        [shell, "-lc" | "-c", line] if shell.ends_with("sh") => line.into(),
        ref words => words.iter().map(|word| shell_quote(word)).collect::<Vec<_>>().join(" "),
    }
}

/// The code is in the lines before the output, or in older versions in a JSON object around it.
fn exit_code(output: &Value) -> Option<i64> {
    if let Some(object) = json::object_in(output) {
        return object.get("metadata")?["exit_code"].as_i64();
    }
    let mut header = output.as_str()?.lines().take_while(|line| *line != "Output:").take(8);
    header.find_map(|line| match line.starts_with("Process running with ") {
        true => Some(NOT_ENDED),
        false => line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))?.parse().ok(),
    })
}

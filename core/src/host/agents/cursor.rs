//! Cursor. It ignores `ask` before a tool in general, but heeds it on its events for shell and MCP calls.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{Payload, Translator, alias, decode, event, folder_in, without_nulls};
use crate::EventKind::*;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::matching::paths;
use crate::text::json::display;
use crate::{Error, Event};

const TOOLS: [(&str, &[&str]); 3] = [("Shell", &["Bash"]), ("Write", &["Edit"]), ("Task", &["Agent"])];
const MCP_PREFIX: &str = "MCP:";
const RENAMED: [(&str, &str); 6] = [
    ("tool_output", "tool_response"),
    ("error_message", "error"),
    ("subagent_id", "agent_id"),
    ("subagent_type", "agent_type"),
    ("conversation_id", "session_id"),
    ("generation_id", "turn_id"),
];

pub struct Cursor;

impl Cursor {
    pub fn has_sent(payload: &Payload) -> bool {
        payload.contains_key("cursor_version")
    }
}

impl Translator for Cursor {
    fn moments(&self) -> Vec<Moment> {
        vec![
            Moment::new("preToolUse", PreToolUse, Can::REFUSE | Can::REWRITE),
            Moment::new("beforeShellExecution", PreToolUse, Can::REFUSE | Can::ASK),
            Moment::new("beforeMCPExecution", PreToolUse, Can::REFUSE | Can::ASK),
            Moment::new("beforeReadFile", PreToolUse, Can::REFUSE),
            Moment::new("postToolUse", PostToolUse, Can::CONTEXT),
            Moment::new("postToolUseFailure", PostToolUseFailure, Can::empty()),
            Moment::new("beforeSubmitPrompt", UserPromptSubmit, Can::REFUSE),
            Moment::new("stop", Stop, Can::REFUSE | Can::ECHO),
            Moment::new("subagentStart", SubagentStart, Can::empty()),
            Moment::new("subagentStop", SubagentStop, Can::REFUSE | Can::ECHO),
            Moment::new("sessionStart", SessionStart, Can::CONTEXT),
            Moment::new("sessionEnd", SessionEnd, Can::empty()),
            Moment::new("preCompact", PreCompact, Can::empty()),
            Moment::new("afterFileEdit", FileChanged, Can::empty()),
        ]
    }

    /// If there are several workspace roots, this is the one that holds the call's file or folder.
    fn project(&self, payload: &Payload) -> Option<PathBuf> {
        let roots = payload.get("workspace_roots").and_then(Value::as_array).into_iter().flatten();
        let mut roots = roots.filter_map(Value::as_str);
        let file = payload.get("tool_input").and_then(|input| input.get("file_path")).or(payload.get("file_path"));
        let mut places = file.into_iter().chain(payload.get("cwd")).filter_map(Value::as_str);
        let holding = places.find_map(|place| roots.clone().find(|root| Path::new(place).starts_with(root)));
        holding.or(roots.next()).map(PathBuf::from).or_else(|| folder_in("CURSOR_PROJECT_DIR"))
    }

    fn read(&self, moment: Moment, mut payload: Payload) -> Result<Event, Error> {
        if payload.contains_key("conversation_id") {
            payload.shift_remove("session_id");
        }
        let mut event = event(moment.kind, payload, &RENAMED)?;
        let mut as_call = |tool: &str, field: &str| {
            (event.tool_name, event.args) = (tool.into(), json!({field: event.fields.shift_remove(field)}));
        };
        match moment.name {
            "beforeShellExecution" => as_call("Shell", "command"),
            "beforeReadFile" => as_call("Read", "file_path"),
            _ => decode(&mut event.args),
        }
        event.fields.get_mut("tool_response").map(decode);
        // A call must look the same after it has run as it did when it was held.
        if event.tool_name == "Shell" && moment.kind != PreToolUse {
            event.args = json!({"command": event.args["command"]});
        }
        if let Some(tool) = event.tool_name.strip_prefix(MCP_PREFIX) {
            event.tool_name = tool.into();
            event.fields.insert("is_mcp".into(), true.into());
        }
        if let Some(rounds) = event.fields.get("loop_count").and_then(Value::as_u64) {
            event.fields.insert("stop_hook_active".into(), (rounds > 0).into());
        }
        // A subagent's stop has no id, and each subagent must have its own count of send-backs.
        if moment.kind == SubagentStop && event.agent().is_empty() {
            let id = event.text("agent_transcript_path").or(event.text("task")).map(Value::from);
            event.fields.extend(id.map(|id| ("agent_id".into(), id)));
        }
        alias(&mut event, &TOOLS);
        Ok(event)
    }

    fn attached_files(&self, prompt: &Event, cwd: &str) -> Vec<String> {
        let attachments = prompt.fields.get("attachments").and_then(Value::as_array).into_iter().flatten();
        let files = attachments.filter(|it| it["type"] == "file");
        let names = files.filter_map(|it| it["file_path"].as_str().or(it["filePath"].as_str()));
        names.map(|name| paths::absolute(cwd, name)).collect()
    }

    fn abilities(&self, moment: Moment, event: &Event) -> Can {
        match moment.kind {
            PostToolUse if event.fields.contains_key("is_mcp") => moment.can | Can::REPLACE,
            // The user has stopped the agent, and a follow-up would start it again.
            Stop | SubagentStop if event.text("status") == Some("aborted") => Can::empty(),
            _ => moment.can,
        }
    }

    fn reply(&self, moment: Moment, _: &Event, decision: Decision) -> Value {
        let added = decision.joined_context();
        let permission = |word, why: String| json!({"permission": word, "user_message": why, "agent_message": why});
        let mut reply = match (moment.kind, decision.ruling) {
            (PreToolUse, Ruling::Refuse(reason)) if moment.name == "beforeReadFile" => {
                json!({"permission": "deny", "user_message": reason})
            }
            (PreToolUse, Ruling::Refuse(reason)) => permission("deny", reason),
            (PreToolUse, Ruling::Ask(reason)) => permission("ask", reason),
            (PreToolUse, Ruling::Approve) => json!({"permission": "allow"}),
            (UserPromptSubmit, Ruling::Refuse(reason)) => json!({"continue": false, "user_message": reason}),
            (UserPromptSubmit, _) => json!({"continue": true}),
            (_, Ruling::Refuse(reason)) => json!({"followup_message": reason}),
            (_, Ruling::Replace(result @ Value::Object(_))) => json!({"updated_mcp_tool_output": result}),
            (_, Ruling::Replace(result)) => {
                json!({"updated_mcp_tool_output": {"content": [{"type": "text", "text": display(&result)}]}})
            }
            _ => json!({}),
        };
        (reply["updated_input"], reply["additional_context"]) = (decision.args.into(), added.into());
        without_nulls(reply)
    }

    fn project_settings(&self, folder: &Path) -> PathBuf {
        folder.join(".cursor/hooks.json")
    }

    fn user_settings(&self, home: &Path) -> Option<PathBuf> {
        Some(self.project_settings(home))
    }

    /// Each call is decided by one entry, so that scripts run once and an approval is spent once.
    fn settings(&self, moments: &[Moment], call: &HookCommand) -> Settings {
        let moments: Vec<_> = moments.iter().copied().filter(|moment| moment.name != "beforeReadFile").collect();
        Settings::versioned(&moments, |moment| {
            let mut call = call.clone();
            if moment.name == "preToolUse" {
                call.options.extend(["--except".into(), format!("Shell,{MCP_PREFIX}")]);
            }
            let fails_closed = (moment.kind == PreToolUse).then_some(true);
            without_nulls(json!({"command": call.line(moment), "timeout": call.timeout, "failClosed": fails_closed}))
        })
    }

    fn next_steps(&self, for_user: bool) -> Vec<&'static str> {
        if for_user { Vec::new() } else { vec!["Trust this workspace in Cursor."] }
    }
}

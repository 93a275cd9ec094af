//! Copilot CLI. The spelling of an event in its settings picks one of two payloads, and both are read.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{Payload, Translator, alias, decode, event, folder_in, note_exit_code, pruned};
use crate::EventKind::*;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::text::json::display;
use crate::{Error, Event};

const PROJECT_VARIABLE: &str = "COPILOT_PROJECT_DIR";
const TOOLS: [(&str, &[&str]); 13] = [
    ("bash", &["Bash"]),
    ("powershell", &["PowerShell"]),
    ("view", &["Read"]),
    ("create", &["Write"]),
    ("edit", &["Edit"]),
    ("str_replace_editor", &["Edit", "Write"]),
    ("apply_patch", &["Edit", "Write"]),
    ("glob", &["Glob"]),
    ("grep", &["Grep"]),
    ("rg", &["Grep"]),
    ("web_fetch", &["WebFetch"]),
    ("web_search", &["WebSearch"]),
    ("task", &["Agent"]),
];
const RENAMED: [(&str, &str); 7] = [
    ("sessionId", "session_id"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
    ("toolInput", "tool_input"),
    ("toolResult", "tool_response"),
    ("tool_result", "tool_response"),
    ("transcriptPath", "transcript_path"),
];

pub(crate) struct Copilot;

impl Copilot {
    /// The variable alone would not do: Claude Code inherits it when Copilot starts it.
    pub(crate) fn has_sent(payload: &Payload) -> bool {
        payload.contains_key("timestamp") && folder_in(PROJECT_VARIABLE).is_some()
    }
}

/// The last line is like `<shellId: 0 completed with exit code 3>`.
fn exit_code(result: &str) -> Option<i64> {
    result.trim_end().strip_suffix('>')?.rsplit_once(" with exit code ")?.1.parse().ok()
}

impl Translator for Copilot {
    fn moments(&self) -> Vec<Moment> {
        vec![
            Moment::new("preToolUse", PreToolUse, Can::REFUSE | Can::ASK | Can::REWRITE | Can::CONTEXT),
            Moment::new("permissionRequest", PermissionRequest, Can::REFUSE | Can::ASK),
            Moment::new("postToolUse", PostToolUse, Can::REPLACE | Can::CONTEXT),
            Moment::new("postToolUseFailure", PostToolUseFailure, Can::CONTEXT),
            Moment::new("userPromptSubmitted", UserPromptSubmit, Can::CONTEXT),
            Moment::new("agentStop", Stop, Can::REFUSE | Can::ECHO),
            Moment::new("subagentStart", SubagentStart, Can::CONTEXT),
            Moment::new("subagentStop", SubagentStop, Can::REFUSE | Can::ECHO),
            Moment::new("sessionStart", SessionStart, Can::CONTEXT),
            Moment::new("sessionEnd", SessionEnd, Can::empty()),
            Moment::new("preCompact", PreCompact, Can::empty()),
            Moment::new("notification", Notification, Can::empty()),
            Moment::new("errorOccurred", crate::EventKind::Error, Can::empty()),
        ]
    }

    fn unnamed(&self, payload: &Payload) -> Option<&'static str> {
        let has = |field| payload.contains_key(field);
        match () {
            () if has("toolResult") => Some("postToolUse"),
            () if has("toolName") && has("error") => Some("postToolUseFailure"),
            () if has("toolName") => Some("preToolUse"),
            () if has("agentName") && has("stopReason") => Some("subagentStop"),
            () if has("stopReason") => Some("agentStop"),
            () if has("prompt") => Some("userPromptSubmitted"),
            () if has("source") => Some("sessionStart"),
            () if has("reason") => Some("sessionEnd"),
            () => None,
        }
    }

    fn project(&self, _: &Payload) -> Option<PathBuf> {
        folder_in(PROJECT_VARIABLE)
    }

    fn read(&self, moment: Moment, payload: Payload) -> Result<Event, Error> {
        let mut event = event(moment.kind, payload, &RENAMED)?;
        decode(&mut event.args);
        // Of a tool's result, only what the model is shown counts.
        if let Some(result) = event.fields.get_mut("tool_response")
            && let Some(shown) = result.get("textResultForLlm").or(result.get("text_result_for_llm"))
        {
            *result = shown.clone();
        }
        alias(&mut event, &TOOLS);
        note_exit_code(&mut event, &["bash", "powershell"], exit_code);
        Ok(event)
    }

    fn reply(&self, moment: Moment, _: &Event, decision: Decision) -> Value {
        let added = decision.joined_context();
        let permission = |word, reason: String| json!({"permissionDecision": word, "permissionDecisionReason": reason});
        let mut reply = match (moment.kind, decision.ruling) {
            (PreToolUse, Ruling::Refuse(reason)) => permission("deny", reason),
            (PreToolUse, Ruling::Ask(reason)) => permission("ask", reason),
            (PreToolUse, Ruling::Approve) => json!({"permissionDecision": "allow"}),
            (PermissionRequest, Ruling::Refuse(reason)) => json!({"behavior": "deny", "message": reason}),
            (PermissionRequest, Ruling::Approve) => json!({"behavior": "allow"}),
            (_, Ruling::Refuse(reason)) => json!({"decision": "block", "reason": reason}),
            (_, Ruling::Replace(result)) => {
                json!({"modifiedResult": {"resultType": "success", "textResultForLlm": display(&result)}})
            }
            _ => json!({}),
        };
        (reply["modifiedArgs"], reply["additionalContext"]) = (decision.args.into(), added.into());
        pruned(reply)
    }

    fn project_settings(&self, folder: &Path) -> PathBuf {
        folder.join(".github/hooks/hookline.json")
    }

    fn user_settings(&self, home: &Path) -> Option<PathBuf> {
        Some(folder_in("COPILOT_HOME").unwrap_or_else(|| home.join(".copilot")).join("hooks/hookline.json"))
    }

    fn other_settings(&self, folder: &Path) -> Vec<PathBuf> {
        let names = [".github/copilot/settings.json", ".github/copilot/settings.local.json", ".copilot/settings.json"];
        names.map(|name| folder.join(name)).into()
    }

    fn settings(&self, moments: &[Moment], call: &HookCommand) -> Settings {
        Settings::versioned(moments, |it| json!({"type": "command", "bash": call.line(it), "timeoutSec": call.timeout}))
    }

    fn next_steps(&self, for_user: bool) -> Vec<&'static str> {
        let trust = "Trust this folder in Copilot CLI: until then it runs none of its hooks, under -p either.";
        if for_user { Vec::new() } else { vec![trust] }
    }
}

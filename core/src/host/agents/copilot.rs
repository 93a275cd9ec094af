//! Copilot CLI. The spelling of an event in its settings picks one of two payloads, and both are read.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{NOT_ENDED, Payload, Translator, alias, decode, event, folder_in, note_exit_code, without_nulls};
use crate::EventKind::*;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::text::json::display;
use crate::{Error, Event};

const PROJECT_VARIABLE: &str = "COPILOT_PROJECT_DIR";
const TOOLS: [(&str, &[&str]); 13] = [
    ("bash", &["Bash"]),
    ("powershell", &["PowerShell", "Bash"]),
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
const SHELLS: [&str; 2] = ["bash", "powershell"];
/// Its cloud agent runs a repository's entries on a machine that may lack hookline, and would refuse every tool.
const UNLESS_MISSING_IN_CLOUD: &str = " || { [ $? = 127 ] && [ -n \"$COPILOT_AGENT_PROMPT\" ] && \
    echo 'hookline is not installed for the cloud agent, so this call was not checked.' >&2; }";
const RENAMED: [(&str, &str); 10] = [
    ("agentId", "agent_id"),
    ("agentType", "agent_type"),
    ("parentAgentId", "parent_agent_id"),
    ("sessionId", "session_id"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
    ("toolInput", "tool_input"),
    ("toolResult", "tool_response"),
    ("tool_result", "tool_response"),
    ("transcriptPath", "transcript_path"),
];

pub struct Copilot;

impl Copilot {
    /// The variable alone would not do: Claude Code inherits it when Copilot starts it.
    pub fn has_sent(payload: &Payload) -> bool {
        payload.contains_key("timestamp") && folder_in(PROJECT_VARIABLE).is_some()
    }

    /// The shell in which this call's command goes on running, if it does.
    pub fn running_shell(result: &Event) -> Option<&str> {
        let is_running = result.fields.get("exit_code").is_some_and(|code| *code == NOT_ENDED);
        shell_id(result).filter(|_| is_running)
    }

    /// The shell whose command has ended, if this call has waited for one.
    pub fn ended_shell(result: &Event) -> Option<&str> {
        let has_waited = result.tool_name.strip_prefix("read_").is_some_and(|shell| SHELLS.contains(&shell));
        shell_id(result).filter(|_| has_waited && result.text("tool_response").and_then(exit_code).is_some())
    }

    /// Turns the result of a call that has waited for a command into the result of that command's call.
    pub fn credit_to(args: Value, result: &mut Event) {
        (result.tool_name, result.args) = (result.tool_name.trim_start_matches("read_").into(), args);
        Self.complete(result);
    }
}

/// The end of a shell's result, such as `shellId: 0 completed with exit code 3`, without its angle brackets.
fn status(result: &str) -> Option<&str> {
    Some(result.trim_end().strip_suffix('>')?.rsplit_once('<')?.1)
}

fn shell_id(result: &Event) -> Option<&str> {
    status(result.text("tool_response")?)?.split_once("shellId: ")?.1.split(' ').next()
}

fn exit_code(result: &str) -> Option<i64> {
    status(result)?.rsplit_once(" with exit code ")?.1.parse().ok()
}

impl Translator for Copilot {
    fn moments(&self) -> Vec<Moment> {
        vec![
            Moment::new("preToolUse", PreToolUse, Can::REFUSE | Can::ASK | Can::REWRITE | Can::CONTEXT),
            Moment::new("permissionRequest", PermissionRequest, Can::REFUSE | Can::ASK),
            Moment::new("postToolUse", PostToolUse, Can::REPLACE | Can::CONTEXT),
            Moment::new("postToolUseFailure", PostToolUseFailure, Can::CONTEXT),
            Moment::new("userPromptSubmitted", UserPromptSubmit, Can::REFUSE | Can::CONTEXT),
            Moment::new("agentStop", Stop, Can::REFUSE | Can::ECHO),
            Moment::new("subagentStart", SubagentStart, Can::CONTEXT),
            Moment::new("subagentStop", SubagentStop, Can::REFUSE),
            Moment::new("sessionStart", SessionStart, Can::CONTEXT),
            Moment::new("sessionEnd", SessionEnd, Can::empty()),
            Moment::new("preCompact", PreCompact, Can::empty()),
            Moment::new("notification", Notification, Can::empty()),
            Moment::new("errorOccurred", crate::EventKind::Error, Can::empty()),
        ]
    }

    fn infer_event_name(&self, payload: &Payload) -> Option<&'static str> {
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
        // Of a tool's result, only what the model is shown counts.
        if let Some(result) = event.fields.get_mut("tool_response")
            && let Some(shown) = result.get("textResultForLlm").or(result.get("text_result_for_llm"))
        {
            *result = shown.clone();
        }
        // A subagent has a session id of its own, in which no guard would be armed.
        if let Some(parent) = event.text("parent_agent_id").filter(|id| !id.is_empty()) {
            event.session_id = parent.into();
        }
        self.complete(&mut event);
        Ok(event)
    }

    fn complete(&self, event: &mut Event) {
        decode(&mut event.args);
        let only_reads = event.args["command"] == "view" && event.tool_name == "str_replace_editor";
        alias(event, if only_reads { &[("str_replace_editor", &["Read"])] } else { &TOOLS });
        note_exit_code(event, &SHELLS, |result| exit_code(result).or(Some(NOT_ENDED)));
    }

    /// A subagent reports its task as a prompt, and its end as a stop, besides `subagentStart` and `subagentStop`.
    fn is_for_hooks(&self, event: &Event) -> bool {
        let is_in_subagent = event.text("parent_agent_id").is_some_and(|id| !id.is_empty());
        !(is_in_subagent && matches!(event.kind, UserPromptSubmit | Stop | SessionStart | SessionEnd))
    }

    fn exceeded_cap(&self, context: &str) -> Option<&'static str> {
        (context.len() > 10 << 10).then_some("10 KiB")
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
        without_nulls(reply)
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
        Settings::versioned(moments, |moment| {
            let bash = call.line(moment) + if moment.kind == PreToolUse { UNLESS_MISSING_IN_CLOUD } else { "" };
            let powershell = call.powershell_line(moment);
            json!({"type": "command", "bash": bash, "powershell": powershell, "timeoutSec": call.timeout})
        })
    }

    fn next_steps(&self, for_user: bool) -> Vec<&'static str> {
        let trust = "Trust this folder in Copilot CLI: until then it runs none of its hooks, under -p either.";
        let cloud =
            "To guard Copilot's cloud agent too, install hookline in its setup steps and use --program hookline.";
        if for_user { Vec::new() } else { vec![trust, cloud] }
    }
}

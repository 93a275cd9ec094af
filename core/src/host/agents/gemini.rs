//! Gemini CLI. Its `ask` overrides the user's own deny rules and hangs a headless run, so it is never used.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{Payload, Translator, alias, event, folder_in, note_exit_code, pruned, specific};
use crate::EventKind::*;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::text::json::display;
use crate::{Error, Event};

const TOOLS: [(&str, &[&str]); 9] = [
    ("run_shell_command", &["Bash"]),
    ("read_file", &["Read"]),
    ("read_many_files", &["Read"]),
    ("write_file", &["Write"]),
    ("replace", &["Edit"]),
    ("glob", &["Glob"]),
    ("grep_search", &["Grep"]),
    ("web_fetch", &["WebFetch"]),
    ("google_web_search", &["WebSearch"]),
];

pub(crate) struct Gemini;

/// The lines after the output name a code only if it is not zero. A signal counts as it does in a shell.
fn exit_code(result: &str) -> Option<i64> {
    let others = ["</untrusted_context>", "Process Group PGID: ", "Background PIDs: "];
    let last = result.lines().rfind(|line| !others.iter().any(|start| line.starts_with(start)))?;
    match last.split_once(": ")? {
        ("Exit Code", code) => code.parse().ok(),
        ("Signal", signal) => Some(128 + i64::from(signal.parse::<u8>().unwrap_or_default())),
        _ => None,
    }
}

impl Translator for Gemini {
    fn moments(&self) -> Vec<Moment> {
        vec![
            Moment::new("BeforeTool", PreToolUse, Can::REFUSE | Can::REWRITE),
            Moment::new("AfterTool", PostToolUse, Can::REPLACE | Can::CONTEXT),
            Moment::new("AfterTool", PostToolUseFailure, Can::REPLACE | Can::CONTEXT),
            Moment::new("BeforeAgent", UserPromptSubmit, Can::REFUSE | Can::CONTEXT),
            Moment::new("AfterAgent", Stop, Can::REFUSE | Can::ECHO),
            Moment::new("SessionStart", SessionStart, Can::CONTEXT),
            Moment::new("SessionEnd", SessionEnd, Can::empty()),
            Moment::new("BeforeModel", BeforeModel, Can::REFUSE),
            Moment::new("PreCompress", PreCompact, Can::empty()),
            Moment::new("Notification", Notification, Can::empty()),
        ]
    }

    fn project(&self, _: &Payload) -> Option<PathBuf> {
        folder_in("GEMINI_PROJECT_DIR")
    }

    fn read(&self, moment: Moment, mut payload: Payload) -> Result<Event, Error> {
        let mut kind = moment.kind;
        // Of a tool's response, only what the model is shown is the result.
        if let Some(Value::Object(mut response)) = payload.get("tool_response").cloned() {
            payload.shift_remove("tool_response");
            let shown = response.remove("llmContent").unwrap_or_else(|| response.clone().into());
            match response.remove("error").filter(|error| !error.is_null()) {
                Some(error) => {
                    kind = PostToolUseFailure;
                    payload.insert("error".into(), error.get("message").unwrap_or(&error).clone())
                }
                None => payload.insert("tool_response".into(), shown),
            };
        }
        let renamed = [("prompt_response", "last_assistant_message"), ("llm_request", "model_request")];
        let mut event = event(kind, payload, &renamed)?;
        alias(&mut event, &TOOLS);
        note_exit_code(&mut event, &["run_shell_command"], exit_code);
        Ok(event)
    }

    fn reply(&self, moment: Moment, _: &Event, decision: Decision) -> Value {
        let added = decision.joined_context();
        let notice = decision.notice();
        let (reason, context) = match decision.ruling {
            Ruling::Refuse(reason) => (Some(reason), None),
            // The reason for a deny takes the result's place, and that of any context.
            Ruling::Replace(result) => {
                (Some([display(&result)].into_iter().chain(added).collect::<Vec<_>>().join("\n\n")), None)
            }
            _ => (None, added),
        };
        let fields = json!({"tool_input": decision.args, "additionalContext": context});
        pruned(json!({
            "decision": reason.as_ref().map(|_| "deny"),
            "reason": reason,
            "continue": decision.directives.get("continue"),
            "stopReason": decision.directives.get("stopReason"),
            "systemMessage": notice,
            "hookSpecificOutput": specific(moment.name, fields),
        }))
    }

    fn project_settings(&self, folder: &Path) -> PathBuf {
        folder.join(".gemini/settings.json")
    }

    fn user_settings(&self, home: &Path) -> Option<PathBuf> {
        Some(self.project_settings(folder_in("GEMINI_CLI_HOME").as_deref().unwrap_or(home)))
    }

    fn settings(&self, moments: &[Moment], call: &HookCommand) -> Settings {
        let milliseconds = u64::from(call.timeout) * 1000;
        Settings::grouped(moments, |moment| {
            let line = call.closed_line(moment);
            json!({"type": "command", "name": "hookline", "command": line, "timeout": milliseconds})
        })
    }

    fn next_steps(&self, for_user: bool) -> Vec<&'static str> {
        let trust = "Trust this folder in Gemini CLI. With --skip-trust it runs tools but not the project's hooks.";
        if for_user { Vec::new() } else { vec![trust] }
    }
}

//! Gemini CLI. Its `ask` overrides the user's own deny rules and hangs a headless run, so it is never used.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{NOT_ENDED, Payload, Translator, alias, event, folder_in, note_exit_code, specific, without_nulls};
use crate::EventKind::*;
use crate::host::mentions::mentioned_files;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::matching::paths;
use crate::text::json::display;
use crate::{Error, Event};

const TOOLS: [(&str, &[&str]); 10] = [
    ("run_shell_command", &["Bash"]),
    ("read_file", &["Read"]),
    ("read_many_files", &["Read"]),
    ("write_file", &["Write"]),
    ("replace", &["Edit"]),
    ("glob", &["Glob"]),
    ("grep_search", &["Grep"]),
    ("web_fetch", &["WebFetch"]),
    ("google_web_search", &["WebSearch"]),
    ("invoke_agent", &["Agent"]),
];
/// In a prompt, this line ends what the user typed and starts the text of the files that it names.
const FILES_START: &str = "\n--- Content from referenced files ---";

pub(crate) struct Gemini;

/// The lines after the output name a code only if it is not zero. A signal counts as it does in a shell.
fn exit_code(result: &str) -> Option<i64> {
    // In place of the output, such a sentence says that the command is in the background or was cancelled.
    if result.trim_start_matches("<untrusted_context>\n").starts_with("Command ") {
        return Some(NOT_ENDED);
    }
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
        self.complete(&mut event);
        Ok(event)
    }

    fn complete(&self, event: &mut Event) {
        alias(event, &TOOLS);
        note_exit_code(event, &["run_shell_command"], exit_code);
    }

    /// A name can stand for other files than it spells, so the headings count too. Images get no heading.
    fn attached_files(&self, prompt: &Event, cwd: &str) -> Vec<String> {
        let Some((typed, texts)) = prompt.text("prompt").and_then(|text| text.split_once(FILES_START)) else {
            return Vec::new();
        };
        let headings = texts.lines().filter_map(|line| line.strip_prefix("Content from @")?.strip_suffix(':'));
        let files = headings.map(|name| paths::absolute(cwd, name)).chain(mentioned_files(typed, cwd));
        files.collect::<BTreeSet<_>>().into_iter().collect()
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
        without_nulls(json!({
            "decision": reason.as_ref().map(|_| "deny"),
            "reason": reason,
            "continue": decision.halt.as_ref().map(|_| false),
            "stopReason": decision.halt,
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
            let line =
                if cfg!(windows) { call.fail_closed_powershell_line(moment) } else { call.fail_closed_line(moment) };
            json!({"type": "command", "name": "hookline", "command": line, "timeout": milliseconds})
        })
    }

    fn next_steps(&self, for_user: bool) -> Vec<&'static str> {
        let trust = "Trust this folder in Gemini CLI. With --skip-trust it runs tools but not the project's hooks.";
        let trust_each = "Trust each folder that you use Gemini CLI in. Elsewhere it runs no hooks, not even yours.";
        vec![if for_user { trust_each } else { trust }]
    }
}

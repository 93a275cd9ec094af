//! Codex. It has Claude Code's names, but one field that it does not support voids a whole reply.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{Payload, Translator, alias, event, folder_in, specific, without_nulls};
use crate::EventKind::*;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::text::json::display;
use crate::{Error, Event};

const TOOLS: [(&str, &[&str]); 2] = [("apply_patch", &["Edit", "Write"]), ("spawn_agent", &["Agent"])];
/// The most seconds that Codex gives a hook on an interrupt, or at the end of a session.
const SHORT_TIMEOUT: u32 = 3;

pub struct Codex;

impl Codex {
    /// The call's id and its exit code, if this payload of a transcript's row says that a command has ended.
    pub fn ended_command(payload: &Value) -> Option<(&str, i64)> {
        let (id, end) = match payload["type"].as_str()? {
            "item_completed" if payload["item"]["type"] == "CommandExecution" => ("id", &payload["item"]),
            "exec_command_end" => ("call_id", payload),
            _ => return None,
        };
        end[id].as_str().zip(end["exit_code"].as_i64())
    }
}

impl Translator for Codex {
    fn moments(&self) -> Vec<Moment> {
        let events = [
            (PreToolUse, Can::REFUSE | Can::REWRITE | Can::CONTEXT),
            (PermissionRequest, Can::REFUSE | Can::ASK),
            (PostToolUse, Can::REPLACE | Can::CONTEXT),
            (UserPromptSubmit, Can::REFUSE | Can::CONTEXT),
            (SessionStart, Can::CONTEXT),
            (SessionEnd, Can::empty()),
            (SubagentStart, Can::CONTEXT),
            (SubagentStop, Can::REFUSE),
            (Stop, Can::REFUSE),
            (PreCompact, Can::REFUSE),
            (PostCompact, Can::empty()),
            (Interrupt, Can::empty()),
        ];
        events.map(|(kind, can)| Moment::new(kind.name(), kind, can)).into()
    }

    /// Codex runs hooks in the session's folder. The event's `cwd` is wherever the model has chosen to run a command.
    fn project(&self, _: &Payload) -> Option<PathBuf> {
        std::env::current_dir().ok()
    }

    fn read(&self, moment: Moment, payload: Payload) -> Result<Event, Error> {
        let mut event = event(moment.kind, payload, &[])?;
        self.complete(&mut event);
        Ok(event)
    }

    fn complete(&self, event: &mut Event) {
        alias(event, &TOOLS);
    }

    /// What a command prints before it has ended goes to the model unreported.
    fn may_omit_result(&self, call: &Event) -> bool {
        call.tool_name == "Bash"
    }

    /// It counts four bytes as a token, and keeps 2,500 tokens.
    fn exceeded_cap(&self, context: &str) -> Option<&'static str> {
        (context.len() > 10_000).then_some("10,000 bytes")
    }

    fn reply(&self, moment: Moment, _: &Event, decision: Decision) -> Value {
        let added = decision.joined_context();
        let mut reply = json!({"systemMessage": decision.notice()});
        let mut fields = json!({"additionalContext": added});
        let mut block = |reason: String| (reply["decision"], reply["reason"]) = ("block".into(), reason.into());
        match (moment.kind, decision.ruling, decision.args) {
            (PreToolUse, Ruling::Refuse(reason), _) => {
                (fields["permissionDecision"], fields["permissionDecisionReason"]) = ("deny".into(), reason.into());
            }
            // Here `allow` only carries the rewrite. Codex still asks for whatever approval the call needs.
            (PreToolUse, _, Some(args)) => {
                (fields["permissionDecision"], fields["updatedInput"]) = ("allow".into(), args)
            }
            (PermissionRequest, Ruling::Refuse(reason), _) => {
                fields["decision"] = json!({"behavior": "deny", "message": reason});
            }
            (PermissionRequest, Ruling::Approve, _) => fields["decision"] = json!({"behavior": "allow"}),
            (PreCompact, Ruling::Refuse(why), _) => {
                (reply["continue"], reply["stopReason"]) = (false.into(), why.into())
            }
            (_, Ruling::Refuse(reason), _) => block(reason),
            // The reason for a block takes the result's place, unless it is blank.
            (_, Ruling::Replace(result), _) => {
                block(Some(display(&result)).filter(|text| !text.trim().is_empty()).unwrap_or("(no output)".into()));
            }
            _ => {}
        }
        // It ends a run only on these events. Before a tool, the field would void the refusal.
        if let Some(why) = decision.halt.filter(|_| matches!(moment.kind, SessionStart | Stop | SubagentStop)) {
            (reply["continue"], reply["stopReason"]) = (false.into(), why.into());
        }
        reply["hookSpecificOutput"] = specific(moment.name, fields);
        without_nulls(reply)
    }

    fn project_settings(&self, folder: &Path) -> PathBuf {
        folder.join(".codex/hooks.json")
    }

    fn user_settings(&self, home: &Path) -> Option<PathBuf> {
        Some(folder_in("CODEX_HOME").unwrap_or_else(|| home.join(".codex")).join("hooks.json"))
    }

    fn other_settings(&self, folder: &Path) -> Vec<PathBuf> {
        [Some(folder.join(".codex")), folder_in("CODEX_HOME")]
            .into_iter()
            .flatten()
            .map(|it| it.join("config.toml"))
            .collect()
    }

    fn settings(&self, moments: &[Moment], call: &HookCommand) -> Settings {
        Settings::grouped(moments, |moment| {
            let is_hurried = matches!(moment.kind, SessionEnd | Interrupt);
            let timeout = if is_hurried { call.timeout.min(SHORT_TIMEOUT) } else { call.timeout };
            let call = HookCommand { timeout, ..call.clone() };
            let mut entry = json!({"type": "command", "command": call.fail_closed_line(moment), "timeout": timeout});
            // On Windows it runs hooks in the session's shell, which is PowerShell.
            if cfg!(windows) {
                entry["commandWindows"] = call.fail_closed_powershell_line(moment).into();
            }
            entry
        })
    }

    fn next_steps(&self, for_user: bool) -> Vec<&'static str> {
        let project = "Start Codex in this folder and trust the project.";
        let hooks = "In Codex, open /hooks and trust hookline's entries. Until then Codex skips them without a word.";
        if for_user { vec![hooks] } else { vec![project, hooks] }
    }
}

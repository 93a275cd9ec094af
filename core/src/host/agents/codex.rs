//! Codex. It has Claude Code's names, but one field that it does not support voids a whole reply.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{Payload, Translator, alias, event, folder_in, pruned, specific};
use crate::EventKind::*;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::text::json::display;
use crate::{Error, Event};

const TOOLS: [(&str, &[&str]); 2] = [("apply_patch", &["Edit", "Write"]), ("spawn_agent", &["Agent"])];
/// The most seconds that Codex gives a hook at the end of a session.
const LAST_WORD: u32 = 3;

pub(crate) struct Codex;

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
        ];
        events.map(|(kind, can)| Moment::new(kind.name(), kind, can)).into()
    }

    /// Codex runs hooks in the session's folder. The event's `cwd` is wherever the model has chosen to run a command.
    fn project(&self, _: &Payload) -> Option<PathBuf> {
        std::env::current_dir().ok()
    }

    fn read(&self, moment: Moment, payload: Payload) -> Result<Event, Error> {
        let mut event = event(moment.kind, payload, &[])?;
        alias(&mut event, &TOOLS);
        Ok(event)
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
        reply["hookSpecificOutput"] = specific(moment.name, fields);
        pruned(reply)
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
            let timeout = if moment.kind == SessionEnd { call.timeout.min(LAST_WORD) } else { call.timeout };
            let line = HookCommand { timeout, ..call.clone() }.closed_line(moment);
            json!({"type": "command", "command": line, "timeout": timeout})
        })
    }

    fn next_steps(&self, for_user: bool) -> Vec<&'static str> {
        let project = "Start Codex in this folder and trust the project.";
        let hooks = "In Codex, open /hooks and trust hookline's entries. Until then Codex skips them without a word.";
        if for_user { vec![hooks] } else { vec![project, hooks] }
    }
}

//! Claude Code and Syntic Code, whose events are already in wire form.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{NOT_ENDED, Payload, Translator, event, folder_in, shape, specific, without_nulls};
use crate::EventKind::{self, *};
use crate::host::mentions::mentioned_files;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::policy::dialect::settings::DIRECTIVES;
use crate::{Error, Event};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SettingsAgent {
    Claude,
    Syntic,
}

impl SettingsAgent {
    /// `None` for the events that only other hosts have.
    fn can(self, kind: EventKind) -> Option<Can> {
        Some(match kind {
            BeforeModel | AfterModel | SemanticEvent | EventKind::Error => return None,
            PreToolUse => Can::REFUSE | Can::ASK | Can::REWRITE | Can::CONTEXT,
            PermissionRequest => Can::REFUSE | Can::ASK | Can::REWRITE,
            PreModelSwitch => Can::REFUSE | Can::ASK,
            PostToolUse => Can::REPLACE | Can::CONTEXT,
            UserPromptSubmit | UserPromptExpansion | PostToolBatch => Can::REFUSE | Can::CONTEXT,
            // It takes no replacement there, but the run can be ended at the `PostToolBatch` that follows.
            PostToolUseFailure if self == Self::Claude => Can::CONTEXT | Can::HALT,
            PostToolUseFailure | SessionStart | SubagentStart | Setup | PostModelSwitch => Can::CONTEXT,
            PreCompact if self == Self::Syntic => Can::empty(),
            PreCompact | TaskCreated | ConfigChange | PreSkillShellCommand | Elicitation | ElicitationResult => {
                Can::REFUSE
            }
            Stop | SubagentStop => Can::REFUSE,
            TaskCompleted | TeammateIdle => Can::REFUSE | Can::BY_EXIT_CODE,
            _ => Can::empty(),
        })
    }

    fn folder(self) -> &'static str {
        if self == Self::Claude { ".claude" } else { ".syntic" }
    }
}

impl Translator for SettingsAgent {
    fn moments(&self) -> Vec<Moment> {
        EventKind::ALL.iter().filter_map(|&kind| Some(Moment::new(kind.name(), kind, self.can(kind)?))).collect()
    }

    fn project(&self, _: &Payload) -> Option<PathBuf> {
        folder_in(if *self == Self::Claude { "CLAUDE_PROJECT_DIR" } else { "SYNTIC_PROJECT_DIR" })
    }

    fn read(&self, moment: Moment, payload: Payload) -> Result<Event, Error> {
        let mut event = event(moment.kind, payload, &[])?;
        self.complete(&mut event);
        Ok(event)
    }

    fn complete(&self, event: &mut Event) {
        super::alias(event, &[("Monitor", &["Bash"])]);
        let is_left_running = |result: &Value| event.tool_name == "Monitor" || result["backgroundTaskId"].is_string();
        if event.fields.get("tool_response").is_some_and(is_left_running) {
            event.fields.insert("exit_code".into(), NOT_ENDED.into());
        }
    }

    fn attached_files(&self, prompt: &Event, cwd: &str) -> Vec<String> {
        mentioned_files(prompt.text("prompt").filter(|_| *self == Self::Claude).unwrap_or_default(), cwd)
    }

    fn exceeded_cap(&self, context: &str) -> Option<&'static str> {
        (*self == Self::Claude && context.encode_utf16().count() > 10_000).then_some("10,000 characters")
    }

    fn reply(&self, moment: Moment, event: &Event, decision: Decision) -> Value {
        let added = decision.joined_context();
        let mut reply = json!({"systemMessage": decision.notice()});
        let mut fields = json!({"additionalContext": added});
        let mut permission = |word: &str, reason: Option<String>| {
            (fields["permissionDecision"], fields["permissionDecisionReason"]) = (word.into(), reason.into());
        };
        match (moment.kind, decision.ruling) {
            (PermissionRequest, Ruling::Refuse(reason)) => {
                fields["decision"] = json!({"behavior": "deny", "message": reason});
            }
            (PermissionRequest, Ruling::Approve) => {
                fields["decision"] = without_nulls(json!({"behavior": "allow", "updatedInput": decision.args}));
            }
            (PermissionRequest, _) | (_, Ruling::NoObjection | Ruling::Synthesize(_)) => {}
            (PreToolUse | PreModelSwitch | PreSkillShellCommand, Ruling::Refuse(why)) => permission("deny", Some(why)),
            (Elicitation | ElicitationResult, Ruling::Refuse(_)) => fields["action"] = "decline".into(),
            (_, Ruling::Refuse(reason)) => (reply["decision"], reply["reason"]) = ("block".into(), reason.into()),
            (_, Ruling::Ask(reason)) => permission("ask", Some(reason)),
            (_, Ruling::Pause(_)) => permission("defer", None),
            (PreToolUse | PreModelSwitch | PreSkillShellCommand, Ruling::Approve) => permission("allow", None),
            (_, Ruling::Approve) => {}
            (_, Ruling::Replace(result)) => fields["updatedToolOutput"] = shape::fit(event, result),
        }
        // A deferred call comes again as the model made it.
        if moment.kind == PreToolUse && fields["permissionDecision"] != "defer" {
            fields["updatedInput"] = decision.args.into();
        }
        for (name, value) in decision.directives {
            match name.as_str() {
                name if DIRECTIVES.contains(&name) => reply[name] = value,
                "updatedPermissions" if fields["decision"]["behavior"] == "allow" => fields["decision"][name] = value,
                "interrupt" if fields["decision"]["behavior"] == "deny" => fields["decision"][name] = value,
                // A field of the wrong type would void the reply, and the refusal with it.
                _ if moment.kind.is_gate() && moment.kind != UserPromptSubmit || !reply["decision"].is_null() => {}
                _ if fields[&name].is_null() => fields[name] = value,
                _ => {}
            }
        }
        if let Some(why) = decision.halt {
            (reply["continue"], reply["stopReason"]) = (false.into(), why.into());
        }
        reply["hookSpecificOutput"] = specific(moment.name, fields);
        without_nulls(reply)
    }

    fn project_settings(&self, folder: &Path) -> PathBuf {
        folder.join(self.folder()).join("settings.json")
    }

    fn user_settings(&self, home: &Path) -> Option<PathBuf> {
        let moved = folder_in("CLAUDE_CONFIG_DIR").filter(|_| *self == Self::Claude);
        Some(moved.unwrap_or_else(|| home.join(self.folder())).join("settings.json"))
    }

    fn other_settings(&self, folder: &Path) -> Vec<PathBuf> {
        let names = ["settings.json", "settings.local.json", "hooks.json"];
        names[..if *self == Self::Claude { 2 } else { 3 }]
            .iter()
            .map(|name| folder.join(self.folder()).join(name))
            .collect()
    }

    fn settings(&self, moments: &[Moment], call: &HookCommand) -> Settings {
        Settings::grouped(moments, |moment| match self {
            Self::Claude => without_nulls(json!({
                "type": "command",
                "command": call.line(moment),
                "timeout": call.timeout,
                "onFailure": (moment.kind == PreToolUse).then_some("block"),
            })),
            Self::Syntic => {
                json!({"type": "command", "command": call.fail_closed_line(moment), "timeout": call.timeout})
            }
        })
    }

    fn next_steps(&self, for_user: bool) -> Vec<&'static str> {
        let trust = "If the agent asks whether you trust this folder, say yes: until then it runs no hooks.";
        if for_user { Vec::new() } else { vec![trust] }
    }
}

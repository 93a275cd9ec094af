//! CLIO. It reads `ask` and does nothing with it, but `defer` parks a call until a person resolves it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{Entry, HookCommand, Settings};
use super::{Payload, Translator, alias, event, folder_in, without_nulls};
use crate::EventKind::*;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::text::json::display;
use crate::{Error, Event};

const TOOLS: [(&str, &[&str]); 2] = [("shell_bash", &["Bash"]), ("fs_apply_edit_write", &["Edit", "Write"])];

pub(crate) struct Clio;

impl Translator for Clio {
    fn moments(&self) -> Vec<Moment> {
        let can = |kind| match kind {
            PreToolUse => Can::REFUSE | Can::DEFER | Can::REWRITE | Can::SYNTHESIZE,
            PostToolUse | AfterModel => Can::REPLACE,
            UserPromptSubmit => Can::REFUSE | Can::DEFER,
            Stop => Can::REFUSE | Can::DEFER | Can::ECHO,
            BeforeModel => Can::REFUSE | Can::REWRITE | Can::SYNTHESIZE,
            _ => Can::empty(),
        };
        let moments = crate::policy::dialect::clio::EVENTS.map(|kind| Moment::new(kind.name(), kind, can(kind)));
        moments.into_iter().chain([Moment::new(PostToolUse.name(), PostToolUseFailure, can(PostToolUse))]).collect()
    }

    fn read(&self, moment: Moment, payload: Payload) -> Result<Event, Error> {
        let mut event = event(moment.kind, payload, &[])?;
        let details = event.fields.get("payload").cloned().unwrap_or_default();
        if event.kind == PostToolUse && details["is_error"] == true {
            event.kind = PostToolUseFailure;
        }
        let fields = [
            ("stop_hook_active", &details["stop_hook_active"]),
            ("last_assistant_message", &details["assistant"]["message"]),
            ("model_response", &details["response"]),
            ("trigger", &details["trigger"]),
        ];
        let fields = fields.into_iter().filter(|(_, value)| !value.is_null());
        event.fields.extend(fields.map(|(name, value)| (name.into(), value.clone())));
        alias(&mut event, &TOOLS);
        Ok(event)
    }

    fn reply(&self, moment: Moment, _: &Event, decision: Decision) -> Value {
        match (moment.kind, decision.ruling, decision.args) {
            (_, Ruling::Refuse(reason), _) => json!({"decision": "deny", "reason": reason}),
            (_, Ruling::Ask(reason), _) => json!({"decision": "defer", "reason": reason}),
            (BeforeModel, Ruling::Synthesize(result), _) => json!({"decision": "synthesize", "llm_response": result}),
            (_, Ruling::Synthesize(result), _) => json!({"decision": "synthesize", "result": result}),
            (AfterModel, Ruling::Replace(result), _) => json!({"llm_response": result}),
            // An empty replacement counts as none.
            (_, Ruling::Replace(result), _) if result == "" => json!({"updatedToolOutput": " "}),
            (_, Ruling::Replace(result), _) => json!({"updatedToolOutput": display(&result)}),
            (BeforeModel, _, Some(request)) => {
                let patch = without_nulls(json!({"messages": request["messages"], "params": request["params"]}));
                json!({"decision": "modify", "request_patch": patch})
            }
            (_, _, Some(args)) => json!({"decision": "modify", "input": args}),
            _ => json!({}),
        }
    }

    /// Where there is a file of the newer name, CLIO reads no other.
    fn project_settings(&self, folder: &Path) -> PathBuf {
        let newer = folder.join(".clio-agent/shared/hooks.json");
        if newer.exists() { newer } else { folder.join(".clio/hooks.json") }
    }

    fn user_settings(&self, home: &Path) -> Option<PathBuf> {
        let moved = folder_in("CLIO_AGENT_CONFIG_DIR")
            .or_else(|| Some(folder_in("CLIO_AGENT_HOME")?.join("config")))
            .or_else(|| folder_in("CLIO_USER_DIR"));
        let usual = if cfg!(target_os = "macos") {
            // Newer versions keep their settings one level down.
            let folder = home.join("Library/Application Support/clio-agent");
            Some(folder.join("config")).filter(|newer| newer.is_dir()).unwrap_or(folder)
        } else {
            folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("clio-agent")
        };
        Some(moved.unwrap_or(usual).join("hooks.json"))
    }

    fn other_settings(&self, folder: &Path) -> Vec<PathBuf> {
        [".clio-agent/shared/hooks.json", ".clio/hooks.json"].map(|name| folder.join(name)).into()
    }

    /// CLIO fingerprints any file that an entry names, and skips the entry once that file has changed. With a shell
    /// in between, an upgrade of hookline does not switch the guard off.
    fn settings(&self, moments: &[Moment], call: &HookCommand) -> Settings {
        let entry = |moment: &Moment| Entry {
            list: None,
            value: json!({
                "id": format!("hookline-{}", moment.name),
                "on": [moment.name],
                "run": {"type": "command", "command": "sh", "args": ["-c", call.line(moment)]},
                "timeoutMs": u64::from(call.timeout) * 1000,
                "failClosed": moment.kind == PreToolUse,
            }),
        };
        Settings::Json { entries: moments.iter().map(entry).collect(), is_versioned: false }
    }

    fn next_steps(&self, _: bool) -> Vec<&'static str> {
        vec![
            "If CLIO has run with other hookline entries, delete the `hookline-` lines from its hooks.trust.json: it \
             skips an entry that has changed.",
            "Restart CLIO's server, in the project's folder: it reads its hooks once.",
        ]
    }
}

//! GitAgent. It runs a script by its path, and takes any failure for an allow.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::settings::{HookCommand, Settings};
use super::{Payload, Translator, alias, event};
use crate::EventKind::*;
use crate::host::{Can, Decision, Moment, Ruling};
use crate::{Error, Event};

const TOOLS: [(&str, &[&str]); 4] =
    [("cli", &["Bash"]), ("read", &["Read"]), ("write", &["Write"]), ("edit", &["Edit"])];
/// Names that hook files use, but that GitAgent never fires.
const NEVER_FIRED: [&str; 3] = ["post_tool_use", "pre_response", "on_session_end"];

pub struct GitAgent;

impl GitAgent {
    /// How long it waits for a script. No setting changes that.
    pub const TIMEOUT: Duration = Duration::from_secs(10);
}

impl Translator for GitAgent {
    fn moments(&self) -> Vec<Moment> {
        let moment = |(name, kind)| match kind {
            PreToolUse => Moment::new(name, kind, Can::REFUSE | Can::REWRITE),
            SessionStart => Moment::new(name, kind, Can::REFUSE),
            // It fires once for each prompt, whatever its page says.
            BeforeModel => Moment::new(name, UserPromptSubmit, Can::REFUSE),
            _ => Moment::new(name, kind, Can::empty()),
        };
        crate::policy::dialect::gitagent::EVENTS
            .into_iter()
            .filter(|(name, _)| !NEVER_FIRED.contains(name))
            .map(moment)
            .collect()
    }

    fn read(&self, moment: Moment, mut payload: Payload) -> Result<Event, Error> {
        payload.shift_remove("event");
        let mut event = event(moment.kind, payload, &[("tool", "tool_name"), ("args", "tool_input")])?;
        alias(&mut event, &TOOLS);
        Ok(event)
    }

    fn may_omit_result(&self, _: &Event) -> bool {
        true
    }

    fn reply(&self, _: Moment, _: &Event, decision: Decision) -> Value {
        match (decision.ruling, decision.args) {
            (Ruling::Refuse(reason), _) => json!({"action": "block", "reason": reason}),
            (_, Some(args)) => json!({"action": "modify", "args": args}),
            _ => json!({"action": "allow"}),
        }
    }

    fn project_settings(&self, folder: &Path) -> PathBuf {
        folder.join("hooks/hooks.yaml")
    }

    fn user_settings(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn other_settings(&self, folder: &Path) -> Vec<PathBuf> {
        vec![folder.join("hooks/hookline.sh")]
    }

    fn settings(&self, moments: &[Moment], call: &HookCommand) -> Settings {
        let block =
            json!({"action": "block", "reason": "hookline cannot be run. Run `hookline install gitagent` again."});
        let otherwise = format!("cat >/dev/null; echo {}", crate::text::shell_quote(&block.to_string()));
        Settings::Script {
            events: moments.iter().map(|moment| moment.name).collect(),
            line: format!("{} || {{ {otherwise}; }}", call.words(&[])),
        }
    }

    fn next_steps(&self, _: bool) -> Vec<&'static str> {
        vec!["Restart the agent if it is running: it reads its hooks once."]
    }
}

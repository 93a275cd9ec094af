//! What goes into an agent's settings.

use serde_json::{Value, json};

use super::Agent;
use crate::EventKind;
use crate::host::Moment;
use crate::text::shell_quote;

pub enum Settings {
    Json {
        entries: Vec<Entry>,
        /// The file needs `"version": 1`.
        is_versioned: bool,
    },
    /// A script of one shell line, and the events under which a YAML file lists it.
    Script { events: Vec<&'static str>, line: String },
}

pub struct Entry {
    /// The key of its list under `hooks`. Without one, `hooks` is itself the list.
    pub list: Option<&'static str>,
    pub value: Value,
}

impl Settings {
    /// For each event, a matcher group with one handler, as in Claude Code's settings.
    pub(crate) fn grouped(moments: &[Moment], handler: impl Fn(&Moment) -> Value) -> Self {
        let entry = |moment: &Moment| Entry { list: Some(moment.name), value: json!({"hooks": [handler(moment)]}) };
        Self::Json { entries: moments.iter().map(entry).collect(), is_versioned: false }
    }

    /// For each event, a bare handler.
    pub(crate) fn versioned(moments: &[Moment], handler: impl Fn(&Moment) -> Value) -> Self {
        let entry = |moment: &Moment| Entry { list: Some(moment.name), value: handler(moment) };
        Self::Json { entries: moments.iter().map(entry).collect(), is_versioned: true }
    }
}

/// How an agent calls hookline.
#[derive(Clone)]
pub struct HookCommand {
    pub program: String,
    pub agent: Agent,
    pub options: Vec<String>,
    /// The seconds that the agent waits.
    pub timeout: u32,
}

impl HookCommand {
    /// The command, with `own` before the policy's options.
    pub(crate) fn words(&self, own: &[&str]) -> String {
        let start = [self.program.as_str(), "hook", self.agent.name()];
        let words = start.into_iter().chain(own.iter().copied()).chain(self.options.iter().map(String::as_str));
        words.map(shell_quote).collect::<Vec<_>>().join(" ")
    }

    /// The shell line for one event. It is one simple command, since Cursor appends its input as a here-document.
    pub(crate) fn line(&self, moment: &Moment) -> String {
        self.words(&["--event", moment.name, "--timeout", &self.timeout.to_string()])
    }

    /// The same command for PowerShell, which reads nothing but a doubled quote as special between single quotes.
    pub(crate) fn powershell_line(&self, moment: &Moment) -> String {
        let quote = |word: &str| {
            let doubled = |c| std::iter::repeat_n(c, if matches!(c, '\'' | '\u{2018}'..='\u{201B}') { 2 } else { 1 });
            format!("'{}'", word.chars().flat_map(doubled).collect::<String>())
        };
        let timeout = self.timeout.to_string();
        let words = [&self.program, "hook", self.agent.name(), "--event", moment.name, "--timeout", &timeout];
        let words: Vec<_> = words.into_iter().chain(self.options.iter().map(String::as_str)).map(quote).collect();
        format!("& {}", words.join(" "))
    }

    /// For agents with no setting to fail closed: if hookline is gone or killed, exit code 2 refuses a tool call.
    pub(crate) fn fail_closed_line(&self, moment: &Moment) -> String {
        let command = self.line(moment);
        if moment.kind == EventKind::PreToolUse { format!("{command} || exit 2") } else { command }
    }

    /// The same for PowerShell, which has no such `||`.
    pub(crate) fn fail_closed_powershell_line(&self, moment: &Moment) -> String {
        let code = if moment.kind == EventKind::PreToolUse {
            "2"
        } else {
            "$(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 })"
        };
        format!("{} ; if (-not $?) {{ exit {code} }}", self.powershell_line(moment))
    }
}

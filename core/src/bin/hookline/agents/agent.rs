//! The agents, and what hookline needs to know of each.

use std::path::{Path, PathBuf};

use hookline::{Error, Event, EventKind};
use serde_json::{Map, Value};

use super::decision::Decision;
use super::install::{Call, Settings};
use super::translate::{Clio, Codex, Copilot, Cursor, Gemini, GitAgent, SettingsAgent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
#[allow(clippy::enum_variant_names, reason = "GitAgent is the product's name")]
pub(super) enum Agent {
    Claude,
    Syntic,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    GitAgent,
    Clio,
}

impl Agent {
    /// Its name on the command line.
    pub(super) fn name(self) -> &'static str {
        self.describe().0
    }

    /// Its name in a sentence.
    pub(super) fn title(self) -> &'static str {
        self.describe().1
    }

    pub(super) fn translator(self) -> &'static dyn Translator {
        self.describe().2
    }

    fn describe(self) -> (&'static str, &'static str, &'static dyn Translator) {
        match self {
            Self::Claude => ("claude", "Claude Code", &SettingsAgent::Claude),
            Self::Syntic => ("syntic", "Syntic Code", &SettingsAgent::Syntic),
            Self::Codex => ("codex", "Codex", &Codex),
            Self::Gemini => ("gemini", "Gemini CLI", &Gemini),
            Self::Cursor => ("cursor", "Cursor", &Cursor),
            Self::Copilot => ("copilot", "Copilot CLI", &Copilot),
            Self::GitAgent => ("gitagent", "GitAgent", &GitAgent),
            Self::Clio => ("clio", "CLIO", &Clio),
        }
    }

    /// The event that the agent has under this name. Cursor and Copilot also know Claude Code's names.
    pub(super) fn moment(self, name: &str) -> Option<Moment> {
        let borrows = matches!(self, Self::Cursor | Self::Copilot);
        self.translator().moments().into_iter().find(|it| it.name == name || borrows && it.kind.name() == name)
    }
}

bitflags::bitflags! {
    /// What an agent does with the reply to one of its events.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Can: u16 {
        /// Refuse what is about to happen, or at a stop, go back to work.
        const REFUSE = 1;
        /// Show a dialog.
        const ASK = 1 << 1;
        /// Park the call until a person resolves it. A rewrite does not survive that.
        const DEFER = 1 << 2;
        const REWRITE = 1 << 3;
        const SYNTHESIZE = 1 << 4;
        /// Give the model another result in place of the real one.
        const REPLACE = 1 << 5;
        const CONTEXT = 1 << 6;
        /// Report a send-back's reason as if it were the user's next prompt.
        const ECHO = 1 << 7;
        /// Take a refusal only as exit code 2, with its reason on standard error.
        const BY_EXIT_CODE = 1 << 8;
    }
}

/// One of an agent's events.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    /// The agent's name for it.
    pub(super) name: &'static str,
    pub(super) kind: EventKind,
    pub(super) can: Can,
}

impl Moment {
    pub(super) const fn new(name: &'static str, kind: EventKind, can: Can) -> Self {
        Self { name, kind, can }
    }
}

/// What an agent writes to a hook's standard input.
pub(super) type Payload = Map<String, Value>;

/// One agent's dialect. It translates, and decides nothing.
pub(super) trait Translator: Sync {
    /// Its events. The first of kind `PreToolUse` is the one that stands before any tool.
    fn moments(&self) -> Vec<Moment>;

    /// The name of an event whose payload does not give it.
    fn unnamed(&self, _payload: &Payload) -> Option<&'static str> {
        None
    }

    /// The folder that the agent was started in, when it says so other than by the event's `cwd`.
    fn project(&self, _payload: &Payload) -> Option<PathBuf> {
        None
    }

    /// The event in hookline's terms.
    fn read(&self, moment: Moment, payload: Payload) -> Result<Event, Error>;

    /// What the agent can do about this particular event.
    fn abilities(&self, moment: Moment, _event: &Event) -> Can {
        moment.can
    }

    /// The calls that the agent makes along with this event, and tells no hook of.
    fn unannounced(&self, _event: &Event) -> Vec<Event> {
        Vec::new()
    }

    /// The reply. `event` is as it came, before any hook changed it.
    fn reply(&self, moment: Moment, event: &Event, decision: Decision) -> Value;

    /// The settings of the project in this folder.
    fn project_settings(&self, folder: &Path) -> PathBuf;

    /// The settings for all of the user's projects, if the agent has any.
    fn user_settings(&self, home: &Path) -> Option<PathBuf>;

    /// What makes the agent call hookline on these events.
    fn settings(&self, moments: &[Moment], call: &Call) -> Settings;

    /// What a person must still do before the agent calls hookline.
    fn next_steps(&self, for_user: bool) -> Vec<&'static str>;
}

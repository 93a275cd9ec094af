//! The agents, and what hookline needs to know of each.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::settings::{HookCommand, Settings};
use super::{Clio, Codex, Copilot, Cursor, Gemini, GitAgent, SettingsAgent};
use crate::host::{Can, Decision, Moment, Operation, mentions};
use crate::matching::paths;
use crate::{Engine, Error, Event, EventKind, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "GitAgent is the product's name")]
pub enum Agent {
    Claude,
    Syntic,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    GitAgent,
    Clio,
}

/// The files in which any agent can be told to call hookline, or not to, in this project or for this user.
pub(crate) fn settings_files(project: &Path, home: &Path) -> Vec<PathBuf> {
    let of = |agent: Agent| {
        let translator = agent.translator();
        let places = [Some(translator.project_settings(project)), translator.user_settings(home)];
        let others = [project, home].map(|folder| translator.other_settings(folder));
        let is_in_use = agent != Agent::GitAgent || project.join("agent.yaml").exists();
        places.into_iter().flatten().chain(others.into_iter().flatten()).filter(move |_| is_in_use)
    };
    Agent::ALL.into_iter().flat_map(of).collect()
}

impl Agent {
    pub const ALL: [Self; 8] = [
        Self::Claude,
        Self::Syntic,
        Self::Codex,
        Self::Gemini,
        Self::Cursor,
        Self::Copilot,
        Self::GitAgent,
        Self::Clio,
    ];

    /// The agent that has this name on the command line, in any case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.name().eq_ignore_ascii_case(name))
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.describe().0
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        self.describe().1
    }

    pub fn translator(self) -> &'static dyn Translator {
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
    pub fn moment(self, name: &str) -> Option<Moment> {
        let borrows = matches!(self, Self::Cursor | Self::Copilot);
        self.translator().moments().into_iter().find(|it| it.name == name || borrows && it.kind.name() == name)
    }

    /// Decides one of its events. A prompt is also checked for the files that go to the model with it.
    pub fn decide(self, engine: &Arc<Engine>, event: Event) -> Operation<Verdict> {
        Operation::new(engine, async move |runner| match event.kind {
            EventKind::UserPromptSubmit => {
                let cwd = paths::absolute(&runner.engine.root(), &event.cwd);
                let files = self.translator().attached_files(&event, &cwd);
                mentions::decide_with_files(&runner, event, files).await
            }
            _ => runner.emit(event).await,
        })
    }
}

/// What an agent writes to a hook's standard input.
pub type Payload = Map<String, Value>;

/// One agent's dialect. It translates, and decides nothing.
pub trait Translator: Sync {
    /// Its events. If several are of kind `PreToolUse`, the first is the one that fires for every tool.
    fn moments(&self) -> Vec<Moment>;

    /// The name of an event whose payload does not give it.
    fn infer_event_name(&self, _payload: &Payload) -> Option<&'static str> {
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

    /// Adds what rules need, and the agent leaves out, to an event that is in wire form.
    fn complete(&self, _event: &mut Event) {}

    /// False for an event that only looks like the user's or the main agent's, and on which no hook is to run.
    fn is_for_hooks(&self, _event: &Event) -> bool {
        true
    }

    /// The absolute paths of the files that go to the model with a prompt, and for which no tool hook runs.
    fn attached_files(&self, _prompt: &Event, _cwd: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether the model can read this call's result with no hook being told. Then `after` is armed before the call.
    fn may_omit_result(&self, _call: &Event) -> bool {
        false
    }

    /// The agent's own cap on the context of one reply, in words, if this text is over it.
    fn exceeded_cap(&self, _context: &str) -> Option<&'static str> {
        None
    }

    /// The reply. `event` is as it came, before any hook changed it.
    fn reply(&self, moment: Moment, event: &Event, decision: Decision) -> Value;

    /// The settings of the project in this folder.
    fn project_settings(&self, folder: &Path) -> PathBuf;

    /// The settings for all of the user's projects, if the agent has any.
    fn user_settings(&self, home: &Path) -> Option<PathBuf>;

    /// Any other files in a project or a home folder that can turn its hooks on or off.
    fn other_settings(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What makes the agent call hookline on these events.
    fn settings(&self, moments: &[Moment], call: &HookCommand) -> Settings;

    /// What a person must still do before the agent calls hookline.
    fn next_steps(&self, for_user: bool) -> Vec<&'static str>;
}

//! The events, and the one table of what each accepts.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::error::Error;
use crate::policy::diagnostic::suggestion;

bitflags::bitflags! {
    /// What an event can do with an answer, and how it is treated.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        const DENY = 1;
        /// `ask` and `defer`.
        const HOLD = 1 << 1;
        const APPROVE = 1 << 2;
        const CONTEXT = 1 << 3;
        const MODIFY = 1 << 4;
        const SYNTHESIZE = 1 << 5;
        /// A `result` replaces what the agent sees.
        const REPLACE = 1 << 6;
        /// A hook that fails closed denies.
        const GATE = 1 << 7;
        /// A deny sends the agent back, within a budget.
        const SEND_BACK = 1 << 8;
        /// The event is about one tool call.
        const TOOL = 1 << 9;
    }
}

macro_rules! events {
    ($($(#[$doc:meta])* $name:ident: [$($flag:ident)*] $($field:literal)?;)*) => {
        /// A point in an agent's life at which hooks run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub enum EventKind { $($(#[$doc])* $name,)* }

        impl EventKind {
            /// Every event, in the order of the reference.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The name on the wire and in policy files.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                match name { $(stringify!($name) => Some(Self::$name),)* _ => None }
            }

            const fn traits(self) -> Traits {
                match self { $(Self::$name => Traits::empty()$(.union(Traits::$flag))*,)* }
            }

            /// The field that a settings file's `matcher` is tested against.
            pub(crate) fn matcher_field(self) -> Option<&'static str> {
                match self { $(Self::$name => None$(.or(Some($field)))?,)* }
            }
        }
    };
}

events! {
    /// Before a tool runs.
    PreToolUse: [TOOL GATE DENY HOLD APPROVE CONTEXT MODIFY SYNTHESIZE] "tool_name";
    /// After a tool has succeeded.
    PostToolUse: [TOOL CONTEXT REPLACE] "tool_name";
    /// After a tool has failed.
    PostToolUseFailure: [TOOL CONTEXT REPLACE] "tool_name";
    /// After a round of tool calls.
    PostToolBatch: [DENY CONTEXT];
    /// When the host is about to ask a person about a call.
    PermissionRequest: [TOOL GATE DENY HOLD APPROVE MODIFY] "tool_name";
    /// After the host has refused a call.
    PermissionDenied: [TOOL] "tool_name";
    /// Before a prompt is accepted.
    UserPromptSubmit: [GATE DENY HOLD CONTEXT REPLACE];
    /// Before a slash command or an MCP prompt is expanded.
    UserPromptExpansion: [GATE DENY CONTEXT] "command_name";
    /// Before a request goes to the model.
    BeforeModel: [GATE DENY CONTEXT MODIFY SYNTHESIZE];
    /// After the model has answered.
    AfterModel: [CONTEXT REPLACE];
    /// When a session begins or resumes.
    SessionStart: [DENY CONTEXT] "source";
    /// When a session ends.
    SessionEnd: [] "reason";
    /// When a subagent begins.
    SubagentStart: [CONTEXT] "agent_type";
    /// When a subagent is about to hand back control.
    SubagentStop: [DENY SEND_BACK] "agent_type";
    /// When the agent is about to finish.
    Stop: [DENY HOLD SEND_BACK];
    /// When a turn ends on an API error.
    StopFailure: [] "error";
    /// Before the transcript is compacted.
    PreCompact: [DENY] "trigger";
    /// After the transcript was compacted.
    PostCompact: [] "trigger";
    /// After a file has changed.
    FileChanged: [] "file_path";
    /// For each event that the host records.
    SemanticEvent: [];
    /// When a hook has failed, or the host reports an error.
    Error: [];
    /// When a call is held, once for its ticket.
    TicketOpened: [];
    /// When a person has answered a ticket.
    TicketResolved: [];
    /// When the host sets up a repository.
    Setup: [CONTEXT] "trigger";
    /// When the host notifies the user.
    Notification: [] "notification_type";
    /// When a task is created.
    TaskCreated: [DENY];
    /// When a task is about to be marked complete.
    TaskCompleted: [DENY SEND_BACK];
    /// When a teammate is about to go idle.
    TeammateIdle: [DENY SEND_BACK];
    /// When an instructions file is loaded.
    InstructionsLoaded: [] "load_reason";
    /// Before changed settings take effect.
    ConfigChange: [DENY] "source";
    /// After the working directory has changed.
    CwdChanged: [];
    /// After a directory was added to the session.
    DirectoryAdded: [] "source";
    /// When the host needs a worktree.
    WorktreeCreate: [DENY];
    /// When a worktree is removed.
    WorktreeRemove: [];
    /// When an MCP server asks the user for input.
    Elicitation: [DENY] "mcp_server_name";
    /// Before the user's input goes back to an MCP server.
    ElicitationResult: [DENY] "mcp_server_name";
    /// When the host shows part of a message.
    MessageDisplay: [];
    /// Before the model is switched.
    PreModelSwitch: [GATE DENY HOLD APPROVE] "to_model";
    /// After the model was switched.
    PostModelSwitch: [CONTEXT] "to_model";
    /// When the agent is interrupted.
    Interrupt: [];
    /// Before a shell command that a skill embeds.
    PreSkillShellCommand: [TOOL GATE DENY APPROVE] "tool_name";
}

impl EventKind {
    pub(crate) fn has(self, traits: Traits) -> bool {
        self.traits().contains(traits)
    }

    /// Whether the event stands before a tool, a prompt or a model call, so that a broken guard must refuse it.
    pub fn is_gate(self) -> bool {
        self.has(Traits::GATE)
    }

    /// Whether hookline raises it itself, so that no host has to report it.
    pub(crate) fn is_own(self) -> bool {
        matches!(self, Self::Error | Self::TicketOpened | Self::TicketResolved)
    }

    /// Whether it reports what has already happened, with a result that can be replaced or withheld.
    pub(crate) fn has_result(self) -> bool {
        self.has(Traits::REPLACE) && !self.is_gate()
    }

    /// Whether a deny sends the agent back to work.
    pub fn sends_back(self) -> bool {
        self.has(Traits::SEND_BACK)
    }

    /// The wire field that holds the arguments.
    pub fn args_field(self) -> &'static str {
        match self {
            Self::BeforeModel | Self::AfterModel => "model_request",
            _ => "tool_input",
        }
    }

    /// The wire field that a `result` replaces.
    pub fn result_field(self) -> &'static str {
        match self {
            Self::AfterModel => "model_response",
            Self::PostToolUseFailure => "error",
            Self::UserPromptSubmit => "prompt",
            _ => "tool_response",
        }
    }

    /// The wire field that a name in code stands for: `args` and `result` differ from event to event.
    pub fn wire_field(self, name: &str) -> &str {
        match name {
            "args" => self.args_field(),
            "result" => self.result_field(),
            _ => name,
        }
    }

    pub(crate) fn unknown(name: &str) -> String {
        format!("unknown event `{name}`{}", suggestion(name, Self::ALL.iter().map(|kind| kind.name())))
    }
}

impl FromStr for EventKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name).ok_or_else(|| Error::Event(Self::unknown(name)))
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for EventKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

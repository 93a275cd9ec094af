//! The one type that every dialect compiles to.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::Error;
use crate::event::{EventKind, Traits};
use crate::matching::condition::Expression;
use crate::matching::matcher::Matcher;
use crate::matching::paths::Anchor;
use crate::matching::secret::Redaction;
use crate::policy::config::Config;
use crate::policy::diagnostic::suggestion;
use crate::run::answer::{Action, Answer};
use crate::text::json;

/// Who set a hook, from the widest scope to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// hookline's protection of its own files.
    Builtin,
    /// An administrator.
    Managed,
    /// The user, for every project.
    User,
    /// The project, or a file that the program named.
    Project,
    /// Code.
    Session,
}

impl Scope {
    /// The name in listings and in the audit trail.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Managed => "managed",
            Self::User => "user",
            Self::Project => "project",
            Self::Session => "session",
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The system whose file format and script contract a hook follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// `hookline.yaml`.
    Native,
    /// Neo's rules.
    Neo,
    /// CLIO's `hooks.json`.
    Clio,
    /// GitAgent's `hooks.yaml`.
    GitAgent,
    /// Syntic Code's settings files.
    Syntic,
    /// Claude Code's settings files.
    Claude,
}

impl Dialect {
    const ALL: [Self; 6] = [Self::Native, Self::Neo, Self::Clio, Self::GitAgent, Self::Syntic, Self::Claude];

    /// The name in options and listings.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Neo => "neo",
            Self::Clio => "clio",
            Self::GitAgent => "gitagent",
            Self::Syntic => "syntic",
            Self::Claude => "claude",
        }
    }
}

impl std::str::FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let unknown = || format!("unknown dialect `{name}`{}", suggestion(name, Self::ALL.into_iter().map(Self::name)));
        Self::ALL.into_iter().find(|dialect| dialect.name() == name).ok_or_else(|| Error::Usage(unknown()))
    }
}

/// The number by which the core names one of the host's functions.
pub type FunctionId = u32;

#[derive(Debug)]
pub(crate) struct Hook {
    pub(crate) id: Arc<str>,
    /// Whether its author gave it the id.
    pub(crate) is_named: bool,
    pub(crate) description: Option<String>,
    pub(crate) events: Vec<EventKind>,
    pub(crate) matcher: Matcher,
    pub(crate) effect: Effect,
    /// With one, the effect is only for a call that would pass it.
    pub(crate) limit: Option<Box<Limit>>,
    /// Its refusal also ends the agent's run.
    pub(crate) halts: bool,
    /// What it would answer is recorded, and changes nothing.
    pub(crate) observes: bool,
    pub(crate) enabled: bool,
    pub(crate) timeout: Duration,
    pub(crate) fails_closed: bool,
    pub(crate) is_async: bool,
    pub(crate) max_denials: Option<u32>,
    pub(crate) after: Option<Box<Milestone>>,
    pub(crate) until: Option<Box<Milestone>>,
    /// If it runs only once in a session, the milestone that its first success reaches.
    pub(crate) once: Option<Box<str>>,
    pub(crate) origin: Arc<Origin>,
    pub(crate) line: u32,
    pub(crate) scope: Scope,
    /// Its entry as JSON, to show and to fingerprint.
    pub(crate) config: Config,
    /// Hooks with the same identity run once between them.
    pub(crate) identity: Option<String>,
    /// A hook that takes this one's place for as long as it is trusted.
    pub(crate) yields_to: Option<Arc<Hook>>,
}

/// The file that hooks come from.
#[derive(Debug)]
pub(crate) struct Origin {
    /// `None` for hooks that were given in code.
    pub(crate) file: Option<PathBuf>,
    pub(crate) dialect: Dialect,
    pub(crate) gate: Gate,
    /// The folder of the discovered project file that it is, or that includes it.
    pub(crate) project: Option<Arc<Anchor>>,
}

impl Origin {
    pub(crate) fn in_code(dialect: Dialect) -> Self {
        Self { file: None, dialect, gate: Gate::Open, project: None }
    }
}

/// What a file's hooks need before they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gate {
    Open,
    /// Trusted when first seen, and not once changed.
    FirstSight,
    /// A person's approval.
    Approval,
}

/// A call whose success a session remembers.
#[derive(Debug)]
pub(crate) struct Milestone {
    /// Made from the matcher itself, so that history outlives an edit elsewhere in the file.
    pub(crate) key: String,
    /// For a guard's `after`: a key made from the rest of the hook, so that history outlives an edit of `after` too.
    pub(crate) guard_key: Option<String>,
    /// For an `after` that has an `until`: the key under which a session keeps which of the two came last.
    pub(crate) pair_key: Option<String>,
    pub(crate) matcher: Matcher,
}

/// A budget.
#[derive(Debug)]
pub(crate) struct Limit {
    pub(crate) max: f64,
    pub(crate) sum: Option<Expression>,
    pub(crate) per: Option<Expression>,
    pub(crate) window: Option<Duration>,
    /// Names the count by what is counted, so that it outlives an edit of `max` or of the reason.
    pub(crate) key: String,
}

#[derive(Debug)]
pub(crate) enum Effect {
    Deny(String),
    Ask(String),
    Approve,
    Context(String),
    Modify(Box<Map<String, Value>>),
    Retry(Box<Map<String, Value>>),
    Redact(Redaction),
    Remember(Vec<(String, Expression)>),
    Callback(FunctionId),
    Script(Box<Script>),
    Http(Box<Http>),
    Judge(Box<Judge>),
    McpTool(Box<McpTool>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    /// The program and its arguments.
    pub(crate) argv: Vec<String>,
    /// Where it runs. Without one, in the agent's folder.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) variables: Vec<(String, String)>,
    /// The credentials that it may inherit.
    pub(crate) inherits: Vec<String>,
    /// The script files that it runs.
    pub(crate) files: Vec<PathBuf>,
    /// The event's name in the script's own dialect.
    pub(crate) event_name: &'static str,
    /// Though it is not waited for, its refusal is passed on to wake the agent.
    pub(crate) rewakes: bool,
    /// It cannot open the host's terminal.
    pub(crate) is_detached: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Http {
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    /// The variables that headers may use.
    pub(crate) variables: Vec<String>,
    /// Those of them that the URL is made from.
    pub(crate) url_variables: Vec<String>,
    /// A template to send in place of the event.
    pub(crate) body: Option<Value>,
}

#[derive(Debug, Default)]
pub(crate) struct Judge {
    pub(crate) prompt: String,
    pub(crate) model: Option<String>,
    /// The evaluator may use tools.
    pub(crate) is_agent: bool,
    /// A refusal ends the agent's turn, where the event allows.
    pub(crate) halts: bool,
    /// Used when the host has registered none.
    pub(crate) evaluator: Option<Arc<Evaluator>>,
}

#[derive(Debug)]
pub(crate) struct Evaluator {
    pub(crate) via: Via,
    /// Its entry as JSON, which an approval of a judge hook covers.
    pub(crate) config: String,
}

#[derive(Debug)]
pub(crate) enum Via {
    Command(Script),
    /// An OpenAI-compatible chat endpoint.
    Chat {
        http: Http,
        model: Option<String>,
    },
}

#[derive(Debug)]
pub(crate) struct McpTool {
    pub(crate) server: String,
    pub(crate) tool: String,
    pub(crate) input: Value,
}

impl Effect {
    /// The name of its field in a policy file.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Deny(_) => "deny",
            Self::Ask(_) => "ask",
            Self::Approve => "approve",
            Self::Context(_) => "context",
            Self::Modify(_) => "modify",
            Self::Retry(_) => "retry",
            Self::Redact(_) => "redact",
            Self::Remember(_) => "remember",
            Self::Callback(_) => "callback",
            Self::Script(_) => "run",
            Self::Http(_) => "http",
            Self::Judge(_) => "judge",
            Self::McpTool(_) => "mcp_tool",
        }
    }

    /// Whether it can be of use on this event.
    pub(crate) fn works_on(&self, kind: EventKind) -> bool {
        kind.has(match self {
            Self::Redact(_) if kind == EventKind::BeforeModel => Traits::MODIFY,
            Self::Deny(_) | Self::Judge(_) => Traits::DENY,
            Self::Ask(_) => Traits::HOLD,
            Self::Approve => Traits::APPROVE,
            Self::Context(_) => Traits::CONTEXT,
            Self::Modify(_) => Traits::MODIFY,
            Self::Retry(_) => Traits::TOOL | Traits::SYNTHESIZE,
            Self::Redact(_) => Traits::REPLACE,
            _ => Traits::empty(),
        })
    }

    /// Whether it only refuses or holds.
    pub(crate) fn restricts(&self) -> bool {
        matches!(self, Self::Deny(_) | Self::Ask(_))
    }

    /// Whether someone's code answers, and not a rule.
    pub(crate) fn is_code(&self) -> bool {
        matches!(self, Self::Callback(_)) || self.is_external()
    }

    /// Whether it runs outside the host: after the callbacks, and alongside others of its kind.
    pub(crate) fn is_external(&self) -> bool {
        matches!(self, Self::Script(_) | Self::Http(_) | Self::Judge(_) | Self::McpTool(_))
    }
}

impl Hook {
    /// The keys under which a session remembers that `after` has been reached.
    pub(crate) fn armed_by(&self) -> impl Iterator<Item = &String> {
        self.after.iter().flat_map(|after| std::iter::once(&after.key).chain(&after.guard_key).chain(&after.pair_key))
    }

    /// What a `deny` or an `ask` rule says.
    pub(crate) fn refusal(&self) -> Option<Answer> {
        match &self.effect {
            Effect::Deny(reason) if self.halts => Some(Answer::because(Action::Deny, reason).halting()),
            Effect::Deny(reason) => Some(Answer::because(Action::Deny, reason)),
            Effect::Ask(reason) => Some(Answer::because(Action::Ask, reason)),
            _ => None,
        }
    }

    /// Whether its match, its budget or what it remembers turns on what the session has remembered or seen.
    pub(crate) fn reads_recollection(&self) -> bool {
        let counted = self.limit.iter().flat_map(|limit| limit.sum.iter().chain(&limit.per));
        let kept = if let Effect::Remember(entries) = &self.effect { &entries[..] } else { &[] };
        self.matcher.reads_recollection() || counted.chain(kept.iter().map(|(_, it)| it)).any(Expression::reads_memory)
    }

    /// The name under which the audit trail follows it: its own id, or else one made from what it does.
    pub(crate) fn lasting_name(&self) -> String {
        if self.is_named {
            return self.id.to_string();
        }
        let mut config: Value = serde_json::from_str(self.config.text()).unwrap_or_default();
        if let Some(fields) = config.as_object_mut() {
            fields.retain(|name, _| !["description", "mode", "enabled", "deny", "ask"].contains(&name.as_str()));
        }
        let what = serde_json::json!([self.scope, self.events, self.effect.name(), config]);
        format!("#{}", &json::fingerprint(&what)[..16])
    }

    /// Its `match`, and those of its `after` and `until`.
    pub(crate) fn matchers(&self) -> impl Iterator<Item = &Matcher> {
        std::iter::once(&self.matcher).chain([&self.after, &self.until].into_iter().flatten().map(|it| &it.matcher))
    }

    /// Whether it is there to refuse or withhold something, so that a host that cannot enforce it must say so.
    pub(crate) fn is_guard(&self) -> bool {
        match self.effect {
            _ if self.observes => false,
            Effect::Approve | Effect::Context(_) | Effect::Remember(_) => false,
            Effect::Deny(_) | Effect::Ask(_) | Effect::Modify(_) | Effect::Retry(_) | Effect::Redact(_) => true,
            _ => !self.is_async && self.events.iter().any(|kind| kind.is_gate() || kind.sends_back()),
        }
    }

    /// Whether it was written for this program's tools, and not for any agent's.
    pub(crate) fn is_about_own_tools(&self) -> bool {
        self.scope >= Scope::Project && !self.origin.dialect.is_settings()
    }

    /// Rules that only refuse, hold, mask, remember or observe apply at once, wherever they come from.
    pub(crate) fn gate(&self) -> Gate {
        let only_tightens = self.effect.restricts() || matches!(self.effect, Effect::Redact(_) | Effect::Remember(_));
        if only_tightens || self.observes && !self.effect.is_code() { Gate::Open } else { self.origin.gate }
    }

    /// The script files that it runs.
    pub(crate) fn files(&self) -> &[PathBuf] {
        match &self.effect {
            Effect::Script(script) => &script.files,
            Effect::Judge(judge) => match judge.evaluator.as_ref().map(|evaluator| &evaluator.via) {
                Some(Via::Command(script)) => &script.files,
                _ => &[],
            },
            _ => &[],
        }
    }
}

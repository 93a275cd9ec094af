//! What one hook said, or how it failed.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::event::{EventKind, Traits};
use crate::policy::diagnostic::suggestion;
use crate::text::json;

/// What is to happen, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// No objection.
    #[default]
    Allow,
    /// Go on with other arguments, or another result.
    Modify,
    /// A supplied result stands in for the call.
    Synthesize,
    /// Hold the call for a person.
    Ask,
    /// Put the call off until a person resolves it.
    Defer,
    /// Refuse.
    Deny,
}

impl Action {
    /// The name on the wire.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Modify => "modify",
            Self::Synthesize => "synthesize",
            Self::Ask => "ask",
            Self::Defer => "defer",
            Self::Deny => "deny",
        }
    }

    /// Whether the call waits for a person.
    pub const fn holds(self) -> bool {
        matches!(self, Self::Ask | Self::Defer)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One hook's answer. The default is no objection.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Answer {
    /// What the hook wants.
    pub(crate) action: Action,
    /// Whether the host may skip its own prompt.
    pub(crate) approves: bool,
    /// Why.
    pub(crate) reason: Option<String>,
    /// Arguments that replace the call's.
    pub(crate) args: Option<Value>,
    /// A result that stands in for the tool's or the model's.
    pub(crate) result: Option<Value>,
    /// Texts for the model.
    pub(crate) context: Vec<String>,
    /// Fields that only a host can act on.
    pub(crate) directives: Map<String, Value>,
}

const ACTIONS: [&str; 9] = ["allow", "approve", "deny", "block", "halt", "ask", "defer", "modify", "synthesize"];
const FIELDS: [&str; 5] = ["action", "reason", "args", "result", "context"];

impl Answer {
    /// An answer with an action and its reason.
    pub(crate) fn because(action: Action, reason: impl Into<String>) -> Self {
        Self { action, reason: Some(reason.into()).filter(|it| !it.trim().is_empty()), ..Self::default() }
    }

    /// The same answer, which also ends the agent's run.
    pub(crate) fn halting(mut self) -> Self {
        self.directives.insert("continue".into(), false.into());
        self
    }

    /// Its action, or `approve`.
    pub(crate) fn name(&self) -> &'static str {
        if self.action == Action::Allow && self.approves { "approve" } else { self.action.name() }
    }

    /// The answer that an action's name stands for.
    pub(crate) fn named(action: &str) -> Result<Self, String> {
        let word = action.trim().to_ascii_lowercase();
        let action = match word.as_str() {
            "allow" | "approve" => Action::Allow,
            "deny" | "block" => Action::Deny,
            "halt" => return Ok(Self { action: Action::Deny, ..Self::default() }.halting()),
            "ask" => Action::Ask,
            "defer" => Action::Defer,
            "modify" => Action::Modify,
            "synthesize" => Action::Synthesize,
            _ => return Err(format!("unknown action `{action}`{}", suggestion(action, ACTIONS.into_iter()))),
        };
        Ok(Self { action, approves: word == "approve", ..Self::default() })
    }

    /// The answer that `fields[key]` names, with its `reason`. An absent key is no objection.
    pub(crate) fn under(key: &str, fields: &Map<String, Value>) -> Result<Self, String> {
        let answer = match fields.get(key) {
            None | Some(Value::Null) => Self::default(),
            Some(Value::String(action)) => Self::named(action)?,
            Some(other) => return Err(format!("`{key}` must be text, not {}", json::type_name(other))),
        };
        Ok(Self { reason: text(fields.get("reason")), ..answer })
    }

    /// Reads `{action, reason?, args?, result?, context?}`.
    pub(crate) fn from_fields(fields: &Map<String, Value>) -> Result<Self, String> {
        let given = |name| fields.get(name).filter(|value| !value.is_null()).cloned();
        let mut answer = Self::under("action", fields)?;
        (answer.args, answer.result, answer.context) = (given("args"), given("result"), texts(fields.get("context")));
        match answer.action {
            Action::Modify if answer.args.is_none() && answer.result.is_none() => Err("`modify` needs `args`".into()),
            Action::Synthesize if !fields.contains_key("result") => Err("`synthesize` needs `result`".into()),
            _ => Ok(answer),
        }
    }

    pub(crate) fn is_field(name: &str) -> bool {
        FIELDS.contains(&name)
    }

    pub(crate) fn is_silent(&self) -> bool {
        self.action == Action::Allow
            && !self.approves
            && self.args.is_none()
            && self.result.is_none()
            && self.context.is_empty()
            && self.directives.is_empty()
    }

    /// Drops whatever `kind` cannot use, and names the first thing dropped.
    pub(crate) fn fit(&mut self, kind: EventKind) -> Option<&'static str> {
        let mut dropped = None;
        let usable = match self.action {
            Action::Allow | Action::Modify => true,
            // After a tool, a refusal withholds the result.
            Action::Deny => kind.has(Traits::DENY) || kind.has(Traits::REPLACE),
            Action::Ask | Action::Defer => kind.has(Traits::HOLD),
            Action::Synthesize => kind.has(Traits::SYNTHESIZE) || kind.has_result(),
        };
        if !usable {
            // A run can be ended on any event.
            dropped =
                Some(std::mem::take(&mut self.action).name()).filter(|_| !self.directives.contains_key("continue"));
        }
        if !kind.has(Traits::MODIFY) && self.args.take().is_some() {
            dropped = dropped.or(Some("args"));
        }
        if !kind.has(Traits::REPLACE) && self.action != Action::Synthesize && self.result.take().is_some() {
            dropped = dropped.or(Some("result"));
        }
        if !kind.has(Traits::CONTEXT) && !std::mem::take(&mut self.context).is_empty() {
            dropped = dropped.or(Some("context"));
        }
        self.approves &= kind.has(Traits::APPROVE);
        let stands_in = self.action == Action::Synthesize && kind.has(Traits::SYNTHESIZE);
        if self.action <= Action::Synthesize && !stands_in {
            self.action = if self.args.is_some() || self.result.is_some() { Action::Modify } else { Action::Allow };
        }
        dropped
    }
}

/// A field as text, unless it is absent or blank.
pub(crate) fn text(field: Option<&Value>) -> Option<String> {
    field.filter(|value| !value.is_null()).map(json::display).filter(|text| !text.trim().is_empty())
}

/// A field that holds one text or several.
pub(crate) fn texts(field: Option<&Value>) -> Vec<String> {
    match field {
        Some(Value::Array(items)) => items.iter().filter_map(|item| text(Some(item))).collect(),
        _ => text(field).into_iter().collect(),
    }
}

/// How a hook failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// It ran past its time limit.
    Timeout,
    /// It raised, exited with an error or could not be reached.
    Crashed,
    /// Its program or script does not exist.
    Missing,
    /// Its answer could not be understood.
    BadOutput,
    /// Its condition cannot be worked out for this call, as when a field is missing.
    BadCondition,
    /// It is unapproved, or has changed since it was approved.
    Untrusted,
    /// The event, or the hook's answer, is over a limit.
    TooLarge,
    /// It needs an evaluator or a caller, and there is none.
    Unconfigured,
}

impl FailureKind {
    /// The name on the wire.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            Self::Crashed => "crashed",
            Self::Missing => "missing",
            Self::BadOutput => "bad_output",
            Self::BadCondition => "bad_condition",
            Self::Untrusted => "untrusted",
            Self::TooLarge => "too_large",
            Self::Unconfigured => "unconfigured",
        }
    }

    pub(crate) fn because(self, message: impl Into<String>) -> Fault {
        Fault { kind: self, message: message.into() }
    }
}

/// A failure that is not yet tied to a hook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) kind: FailureKind,
    pub(crate) message: String,
}

/// A hook that gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// The hook's id.
    pub hook: String,
    /// How it failed.
    pub kind: FailureKind,
    /// The cause.
    pub message: String,
}

/// How one run of a hook ended. There can be both an answer and a fault: a refusal outlives the crash behind it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) answer: Answer,
    pub(crate) fault: Option<Fault>,
    /// What a script printed, for the audit trail.
    pub(crate) output: Option<String>,
}

impl From<Answer> for Outcome {
    fn from(answer: Answer) -> Self {
        Self { answer, ..Self::default() }
    }
}

impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

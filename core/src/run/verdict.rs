//! The decision on one event: a pure fold of the hooks' answers.

use std::sync::Arc;

use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::event::{Event, EventKind};
use crate::run::answer::{Action, Answer, Failure};

/// What made a hook match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Match {
    /// The hook's id.
    pub hook: String,
    /// The word of the call that matched, with credentials masked.
    pub word: String,
    /// What led to it: a `cd`, a wrapper, a glob, a link.
    pub through: Vec<String>,
}

/// What a hook that only observes would have answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observed {
    /// The hook's id.
    pub hook: String,
    /// An action, or `approve`.
    pub action: String,
    /// Why.
    pub reason: Option<String>,
}

impl Observed {
    pub(crate) fn of(hook: &str, answer: &Answer) -> Self {
        Self { hook: hook.into(), action: answer.name().into(), reason: answer.reason.clone() }
    }
}

/// What the host is to do. It serializes to the same fields in every front end, and is read back from them
/// without its event.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The strictest answer.
    pub action: Action,
    /// Why.
    pub reason: Option<String>,
    /// The ids of the hooks that decided.
    pub hooks: Vec<String>,
    /// The event, with its final arguments.
    #[serde(skip, default = "no_event")]
    pub event: Arc<Event>,
    /// Whether the arguments differ from those that the host gave.
    #[serde(skip)]
    pub rewritten: bool,
    /// A result that stands in for the tool's or the model's.
    pub result: Option<Value>,
    /// Texts for the model.
    pub context: Vec<String>,
    /// A hook approved and none objected, so the host may skip its own prompt.
    pub approved: bool,
    /// On `ask` and `defer`: the id to approve or reject.
    pub ticket: Option<String>,
    /// The hooks that gave no answer.
    pub failures: Vec<Failure>,
    /// What made the deciding hooks match.
    pub matches: Vec<Match>,
    /// What the hooks in `mode: observe` would have answered.
    #[serde(default)]
    pub observed: Vec<Observed>,
    /// Fields that only a host can act on, such as `continue`, `systemMessage` and `watchPaths`.
    pub directives: Option<Map<String, Value>>,
}

fn no_event() -> Arc<Event> {
    Arc::new(Event::new(EventKind::Error))
}

/// An answer, and who gave it.
#[derive(Clone, Debug)]
pub(crate) struct Opinion {
    pub(crate) hook: Arc<str>,
    pub(crate) answer: Answer,
    pub(crate) evidence: Option<Match>,
}

impl Verdict {
    /// The only place where answers are ranked. `opinions` are in declaration order.
    pub(crate) fn fold(event: Arc<Event>, opinions: &[Opinion]) -> Box<Self> {
        let action = opinions.iter().map(|opinion| opinion.answer.action).max().unwrap_or_default();
        let mut verdict = Box::new(Self {
            action,
            reason: None,
            hooks: Vec::new(),
            event,
            rewritten: false,
            result: None,
            context: Vec::new(),
            approved: false,
            ticket: None,
            failures: Vec::new(),
            matches: Vec::new(),
            observed: Vec::new(),
            directives: None,
        });
        for Opinion { hook, answer, evidence } in opinions {
            verdict.context.extend_from_slice(&answer.context);
            verdict.direct(&answer.directives);
            verdict.approved |= answer.approves && verdict.allowed();
            if answer.action != action {
                continue;
            }
            if verdict.hooks.last().is_none_or(|last| **last != **hook) {
                verdict.hooks.push(hook.to_string());
                verdict.matches.extend(evidence.clone());
            }
            if let Some(reason) = &answer.reason {
                verdict.explain(reason);
            }
            // Replacements build on one another, so the last one stands. Of rival stand-ins, the first does.
            if answer.result.is_some() && (action == Action::Modify || verdict.result.is_none()) {
                verdict.result.clone_from(&answer.result);
            }
        }
        if verdict.reason.is_none() && action >= Action::Ask {
            let what = if action == Action::Deny { "Denied" } else { "Held for approval" };
            verdict.reason = Some(format!("{what} by {}.", verdict.hooks.join(", ")));
        }
        verdict
    }

    /// The answer to input that is no event at all, for a front end that must give one.
    pub fn unreadable(why: &str) -> Self {
        let refusal = Opinion { hook: "hookline".into(), answer: Answer::because(Action::Deny, why), evidence: None };
        *Self::fold(no_event(), &[refusal])
    }

    fn explain(&mut self, reason: &str) {
        match &mut self.reason {
            None => self.reason = Some(reason.to_owned()),
            Some(reasons) if reasons == reason || reasons.rsplit('\n').take(16).any(|line| line == reason) => {}
            Some(reasons) => reasons.extend(["\n", reason]),
        }
    }

    /// Lists and messages add up, and `continue: false` stands. Otherwise the first hook to set a field keeps it.
    fn direct(&mut self, directives: &Map<String, Value>) {
        for (name, value) in directives {
            let all = self.directives.get_or_insert_default();
            match (all.get_mut(name), value) {
                (None, _) => drop(all.insert(name.clone(), value.clone())),
                (Some(Value::Array(items)), Value::Array(more)) => items.extend_from_slice(more),
                (Some(Value::String(text)), Value::String(more)) if name == "systemMessage" => {
                    text.extend(["\n", more])
                }
                _ => {}
            }
        }
    }

    /// Whether the tool may run now, with [`Self::args`].
    pub fn allowed(&self) -> bool {
        self.action <= Action::Modify
    }

    /// The final arguments.
    pub fn args(&self) -> &Value {
        &self.event.args
    }

    /// Whether no hook had anything to say.
    pub fn is_blank(&self) -> bool {
        let is_unremarked = self.hooks.is_empty() && self.failures.is_empty() && self.observed.is_empty();
        self.action == Action::Allow && is_unremarked && self.ticket.is_none()
    }

    /// The verdict in wire form, but with `args` null unless they were rewritten: the host has its own copy.
    pub fn without_own_args(&self) -> impl Serialize {
        Wire(self, if self.rewritten { self.args() } else { &Value::Null })
    }
}

struct Wire<'v>(&'v Verdict, &'v Value);

impl Serialize for Wire<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(verdict, args) = self;
        let mut wire = serializer.serialize_map(None)?;
        wire.serialize_entry("action", &verdict.action)?;
        wire.serialize_entry("allowed", &verdict.allowed())?;
        wire.serialize_entry("reason", &verdict.reason)?;
        wire.serialize_entry("hooks", &verdict.hooks)?;
        wire.serialize_entry("args", args)?;
        wire.serialize_entry("result", &verdict.result)?;
        wire.serialize_entry("context", &verdict.context)?;
        wire.serialize_entry("approved", &verdict.approved)?;
        wire.serialize_entry("ticket", &verdict.ticket)?;
        wire.serialize_entry("failures", &verdict.failures)?;
        wire.serialize_entry("matches", &verdict.matches)?;
        wire.serialize_entry("observed", &verdict.observed)?;
        wire.serialize_entry("directives", verdict.directives.as_ref().unwrap_or(&Map::new()))?;
        wire.end()
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Wire(self, self.args()).serialize(serializer)
    }
}

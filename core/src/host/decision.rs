//! A verdict, cut down to what one host can act on. What cannot be done is never dropped in silence: it becomes a
//! refusal, the end of the run, or a notice for the user.

use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use super::Can;
use crate::text::json::display;
use crate::text::visible;
use crate::{Action, EventKind, Verdict};

/// What becomes of the thing that the event is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ruling {
    /// The host goes on as it would have, its own prompt included.
    #[default]
    NoObjection,
    /// The host may skip its own prompt.
    Approve,
    /// The host asks a person in its own dialog, for this reason.
    Ask(String),
    /// The host pauses its run until a person has answered the ticket.
    Pause(String),
    /// It does not happen, and the model reads this. At a stop, the agent goes back to work.
    Refuse(String),
    /// The call does not run, and this is its result.
    Synthesize(Value),
    /// The model sees this instead of the result.
    Replace(Value),
}

/// What a host is to do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Decision {
    /// What becomes of the call, prompt, result or stop.
    pub ruling: Ruling,
    /// Arguments to run with instead of the host's own.
    pub args: Option<Value>,
    /// The tool to run instead, if a person has named another.
    pub tool: Option<String>,
    /// Texts for the model.
    pub context: Vec<String>,
    /// Why the run must end before the model is asked again, if it must.
    pub halt: Option<String>,
    /// The replacement only says that the result is withheld, so the model is to read it as an error.
    pub is_withheld: bool,
    /// Texts for the user.
    pub notices: Vec<String>,
    /// What settings-file hooks have told their host.
    pub directives: Map<String, Value>,
    /// The verdict behind it, unless no hook was asked.
    pub verdict: Option<Arc<Verdict>>,
}

/// Codex takes a refusal with a blank reason for no refusal.
fn reason_of(verdict: &Verdict) -> String {
    verdict.reason.clone().filter(|reason| !reason.trim().is_empty()).unwrap_or_else(|| "Refused by hookline.".into())
}

impl Decision {
    /// `approve_options` are what `hookline approve` needs to find the ticket, for a host whose users answer that way.
    #[doc(hidden)]
    pub fn of(verdict: Verdict, can: Can, approve_options: Option<&str>) -> Self {
        let mut decision = Self { directives: verdict.directives.clone().unwrap_or_default(), ..Self::default() };
        decision.notices.extend(decision.directives.remove("systemMessage").as_ref().map(display));
        for failure in &verdict.failures {
            decision.tell(&format!("{} failed ({}): {}", failure.hook, failure.kind.name(), failure.message));
        }
        if decision.directives.get("continue").is_some_and(|goes_on| *goes_on == false) {
            let why = decision.directives.get("stopReason").map(display).or_else(|| verdict.reason.clone());
            let why = why.unwrap_or_else(|| "A hook has ended the run.".into());
            decision.directives.insert("stopReason".into(), why.as_str().into());
            decision.halt = Some(why);
        }
        let kind = verdict.event.kind;
        match (verdict.action, decision.halt.clone()) {
            // The end of a run is no reason to go back to work.
            (_, Some(_)) if kind.sends_back() => {}
            (Action::Deny, _) => decision.refuse(&verdict, can),
            (_, Some(why)) if kind.is_gate() && can.contains(Can::REFUSE) => decision.ruling = Ruling::Refuse(why),
            (Action::Ask | Action::Defer, _) => decision.hold(&verdict, can, approve_options),
            (Action::Synthesize, _) => decision.synthesize(&verdict, can),
            (Action::Allow | Action::Modify, _) => decision.allow(&verdict, can),
        }
        if verdict.rewritten && (decision.goes_on() || matches!(decision.ruling, Ruling::Ask(_) | Ruling::Pause(_))) {
            decision.args = Some(verdict.args().clone());
        }
        decision.add_context(&verdict.context, can);
        Self { verdict: Some(Arc::new(verdict)), ..decision }
    }

    /// When there is no verdict. Nothing goes on unchecked, but the agent is never sent back.
    #[doc(hidden)]
    pub fn in_trouble(trouble: &str, kind: EventKind, can: Can) -> Self {
        let mut decision = Self::default();
        let reason = format!("hookline could not check this: {trouble}");
        if kind.is_gate() && can.contains(Can::REFUSE) {
            decision.ruling = Ruling::Refuse(reason.clone());
        } else if kind.has_result() && can.contains(Can::REPLACE) {
            decision.withhold(&reason);
        }
        decision.notices.push(reason);
        decision
    }

    pub(super) fn refusal(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self {
            verdict: Some(Arc::new(Verdict::unreadable(&reason))),
            ruling: Ruling::Refuse(reason),
            ..Self::default()
        }
    }

    /// Whether what the event is about happens as the host meant it to, but for any new arguments.
    pub fn goes_on(&self) -> bool {
        matches!(self.ruling, Ruling::NoObjection | Ruling::Approve)
    }

    /// The ticket that holds the call, if one does.
    pub fn ticket(&self) -> Option<&str> {
        self.verdict.as_ref()?.ticket.as_deref()
    }

    /// What the model or the user is to read of the ruling, without the context.
    pub fn text(&self) -> Option<String> {
        match &self.ruling {
            Ruling::NoObjection | Ruling::Approve => None,
            Ruling::Ask(text) | Ruling::Pause(text) | Ruling::Refuse(text) => Some(text.clone()),
            Ruling::Synthesize(result) | Ruling::Replace(result) => Some(display(result)),
        }
    }

    /// The context as one text.
    pub fn joined_context(&self) -> Option<String> {
        (!self.context.is_empty()).then(|| self.context.join("\n\n"))
    }

    #[doc(hidden)]
    pub fn tell(&mut self, notice: &str) {
        self.notices.push(format!("hookline: {}", visible(notice)));
    }

    /// The notices as one message.
    #[doc(hidden)]
    pub fn notice(&self) -> Option<String> {
        (!self.notices.is_empty()).then(|| self.notices.join("\n"))
    }

    fn withhold(&mut self, reason: &str) {
        (self.ruling, self.is_withheld) = (Ruling::Replace(format!("The result is withheld. {reason}").into()), true);
    }

    fn refuse(&mut self, verdict: &Verdict, can: Can) {
        let reason = reason_of(verdict);
        if can.contains(Can::REFUSE) {
            self.ruling = Ruling::Refuse(reason);
        } else if can.contains(Can::REPLACE) {
            self.withhold(&reason);
        } else if can.contains(Can::HALT) && verdict.event.kind.has_result() {
            self.halt_for_result(&reason);
        } else {
            self.tell(&format!("this agent gives no way to refuse on {}. {reason}", verdict.event.kind));
            self.context.extend(can.contains(Can::CONTEXT).then_some(reason));
        }
    }

    fn halt_for_result(&mut self, instead: &str) {
        self.halt =
            Some(format!("The run has ended, since the model would read a result that a hook hides: {instead}"));
    }

    fn hold(&mut self, verdict: &Verdict, can: Can, approve_options: Option<&str>) {
        let (kind, reason) = (verdict.event.kind, reason_of(verdict));
        let keeps_args = !verdict.rewritten || can.contains(Can::REWRITE);
        // On a permission request the agent's own dialog comes next, whatever the reply.
        let shows_dialog = verdict.action == Action::Ask || kind == EventKind::PermissionRequest;
        if can.contains(Can::ASK) && shows_dialog && keeps_args || can.contains(Can::DEFER) && !verdict.rewritten {
            self.ruling = Ruling::Ask(reason);
            return;
        }
        let ticket = verdict.ticket.as_deref().unwrap_or("TICKET");
        let (held, retry) = match approve_options {
            None => (format!("This is held until a person approves ticket {ticket}."), ""),
            Some(options) => (
                format!("Held as ticket {ticket}: a person can run `hookline approve {ticket}{options}`."),
                " Wait for that, then try again with exactly the same input.",
            ),
        };
        if can.contains(Can::PAUSE) {
            self.ruling = Ruling::Pause(format!("{reason}\n{held}"));
            return;
        }
        self.tell(&format!("{reason} {held}"));
        // A hold has no budget, so as a send-back it would never end.
        if kind.sends_back() {
            self.halt = can.contains(Can::HALT).then(|| format!("{reason}\n{held}"));
        } else if can.contains(Can::REFUSE) {
            self.ruling = Ruling::Refuse(format!("{reason}\n{held}{retry}"));
        }
    }

    fn synthesize(&mut self, verdict: &Verdict, can: Can) {
        let result = verdict.result.clone().unwrap_or_default();
        self.ruling = if can.contains(Can::SYNTHESIZE) {
            Ruling::Synthesize(result)
        } else {
            Ruling::Refuse(format!("The call was not run, since a hook has supplied its result:\n{}", display(&result)))
        };
    }

    fn allow(&mut self, verdict: &Verdict, can: Can) {
        // A permission request can only be rewritten by approving it, unless the host's own prompt takes the rewrite.
        let needs_approval =
            verdict.event.kind == EventKind::PermissionRequest && !verdict.approved && !can.contains(Can::PAUSE);
        match &verdict.result {
            _ if verdict.rewritten && (!can.contains(Can::REWRITE) || needs_approval) => {
                self.ruling = Ruling::Refuse(format!("Call the tool again with these arguments: {}", verdict.args()));
            }
            Some(result) if can.contains(Can::REPLACE) => self.ruling = Ruling::Replace(result.clone()),
            Some(_) if verdict.event.kind.is_gate() => {
                let hooks = verdict.hooks.join(", ");
                let reason = format!(
                    "This prompt holds something that {hooks} keeps from the model. Send it again without that."
                );
                self.ruling = Ruling::Refuse(reason);
            }
            Some(result) if can.contains(Can::HALT) => self.halt_for_result(&display(result)),
            Some(_) => self.tell(&format!(
                "{} would change this result, but this agent gives no way to: the model sees it as it was",
                verdict.hooks.join(", ")
            )),
            None if verdict.approved => self.ruling = Ruling::Approve,
            None => {}
        }
    }

    fn add_context(&mut self, context: &[String], can: Can) {
        match &mut self.ruling {
            _ if context.is_empty() => {}
            // Some agents drop everything else in a refusal.
            Ruling::Refuse(reason) => context.iter().for_each(|text| reason.extend(["\n\n", text])),
            _ if can.contains(Can::CONTEXT) => self.context.extend_from_slice(context),
            _ => self.tell("a hook added context, but this agent takes none on this event"),
        }
    }
}

/// For a binding: `{ruling, text, result, args, tool, context, halt, is_withheld, ticket}`, where `ruling` is `go`,
/// `approve`, `ask`, `pause`, `refuse`, `synthesize` or `replace`.
impl Serialize for Decision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let result = if let Ruling::Synthesize(it) | Ruling::Replace(it) = &self.ruling { Some(it) } else { None };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("ruling", self.ruling.name())?;
        map.serialize_entry("text", &self.text())?;
        map.serialize_entry("result", &result)?;
        map.serialize_entry("args", &self.args)?;
        map.serialize_entry("tool", &self.tool)?;
        map.serialize_entry("context", &self.context)?;
        map.serialize_entry("halt", &self.halt)?;
        map.serialize_entry("is_withheld", &self.is_withheld)?;
        map.serialize_entry("ticket", &self.ticket())?;
        map.end()
    }
}

impl Ruling {
    /// Its name in a binding.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::NoObjection => "go",
            Self::Approve => "approve",
            Self::Ask(_) => "ask",
            Self::Pause(_) => "pause",
            Self::Refuse(_) => "refuse",
            Self::Synthesize(_) => "synthesize",
            Self::Replace(_) => "replace",
        }
    }
}

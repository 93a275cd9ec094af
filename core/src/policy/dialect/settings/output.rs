//! What a settings-file hook's output means on each event.

use serde_json::{Map, Value};

use crate::event::EventKind::{self, *};
use crate::event::{Event, Traits};
use crate::policy::dialect::reply::{as_feedback, context_into_reason, given};
use crate::policy::hook::Dialect;
use crate::run::answer::{self, Action, Answer, FailureKind, Outcome};

/// Top-level fields that only a host can act on.
pub(crate) const DIRECTIVES: [&str; 5] =
    ["continue", "stopReason", "systemMessage", "suppressOutput", "terminalSequence"];
/// The fields that shape the verdict itself. Any other in `hookSpecificOutput` is a directive.
const UNDERSTOOD: [&str; 7] = [
    "permissionDecision",
    "permissionDecisionReason",
    "decision",
    "updatedInput",
    "additionalContext",
    "updatedToolOutput",
    "updatedMCPToolOutput",
];

/// One printed object, by its parts.
struct Fields<'o> {
    top: &'o Map<String, Value>,
    specific: Option<&'o Map<String, Value>>,
    /// The `decision` of a PermissionRequest hook, which is an object.
    request: Option<&'o Map<String, Value>>,
}

impl<'o> Fields<'o> {
    fn of(top: &'o Map<String, Value>) -> Self {
        let fields = Self { top, specific: top.get("hookSpecificOutput").and_then(Value::as_object), request: None };
        Self { request: fields.get("decision").and_then(Value::as_object), ..fields }
    }

    /// Scripts often put a field at the top level, where it is surely meant to count.
    fn get(&self, key: &str) -> Option<&'o Value> {
        self.specific.and_then(|fields| given(fields, key)).or(given(self.top, key))
    }

    fn requested(&self, key: &str) -> Option<&'o Value> {
        given(self.request?, key)
    }

    fn action(&self) -> Result<Action, String> {
        let decision = if self.request.is_some() { self.requested("behavior") } else { self.get("decision") };
        let mut strictest = Action::Allow;
        for word in [self.get("permissionDecision"), decision].into_iter().flatten() {
            let word = crate::text::json::display(word);
            strictest = match Answer::named(&word) {
                Ok(Answer { action, .. }) if action == Action::Allow || action >= Action::Ask => strictest.max(action),
                _ => return Err(format!("unknown decision `{word}`; use allow, deny, ask, defer or block")),
            };
        }
        Ok(strictest)
    }

    /// An approval skips a person, so it counts only in the forms in which the agent itself would take it.
    fn approves(&self, kind: EventKind) -> bool {
        let own = self.specific.filter(|fields| given(fields, "hookEventName").is_none_or(|name| name == kind.name()));
        let word = match kind {
            PermissionRequest => own.and_then(|fields| given(fields, "decision")?.get("behavior")),
            _ => own.and_then(|fields| given(fields, "permissionDecision")),
        };
        word.is_some_and(|word| word == "allow") || given(self.top, "decision").is_some_and(|word| word == "approve")
    }

    fn directives(&self) -> Map<String, Value> {
        let top = self.top.iter().filter(|(key, _)| DIRECTIVES.contains(&key.as_str()));
        let top = top.filter(|(key, value)| *key != "continue" || **value != true);
        let specific = self.specific.into_iter().flatten();
        let specific = specific.filter(|(key, _)| !UNDERSTOOD.contains(&key.as_str()) && *key != "hookEventName");
        let request = self.request.into_iter().flatten();
        let request = request.filter(|(key, _)| matches!(key.as_str(), "updatedPermissions" | "interrupt"));
        top.chain(specific).chain(request).map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

/// `{"block": true}` and the like, which no agent reads.
fn is_invented_refusal(object: &Map<String, Value>) -> bool {
    let is = |key: &str, flag: bool| object.get(key) == Some(&Value::Bool(flag));
    is("block", true) || is("deny", true) || is("allow", false) || is("approve", false)
}

fn halts(answer: &Answer) -> bool {
    answer.directives.get("continue") == Some(&Value::Bool(false))
}

pub(in crate::policy::dialect) fn read(object: &Map<String, Value>, kind: EventKind) -> Result<Option<Answer>, String> {
    let fields = Fields::of(object);
    let is_known = |key: &String| DIRECTIVES.contains(&key.as_str()) || UNDERSTOOD.contains(&key.as_str());
    if fields.specific.is_none() && !object.keys().any(is_known) {
        if kind.is_gate() && is_invented_refusal(object) {
            return Err("no agent reads this answer; exit with 2, or print {\"decision\": \"block\"}".into());
        }
        return Ok(None);
    }
    let action = fields.action()?;
    let args = fields.get("updatedInput").or(fields.requested("updatedInput")).filter(|_| action != Action::Defer);
    if action < Action::Ask && args.is_some_and(|args| !args.is_object()) {
        return Err("`updatedInput` must be an object".into());
    }
    let reason = fields.get("permissionDecisionReason").or(fields.requested("message")).or(fields.get("reason"));
    let mut answer = Answer {
        action,
        approves: fields.approves(kind),
        reason: answer::text(reason),
        args: args.filter(|args| args.is_object()).cloned(),
        result: fields.get("updatedToolOutput").or(fields.get("updatedMCPToolOutput")).cloned(),
        context: answer::texts(fields.get("additionalContext")),
        directives: fields.directives(),
    };
    // A host that knows nothing of `continue` must still not run the call.
    if halts(&answer) && kind.is_gate() {
        answer.action = Action::Deny;
        answer.reason = answer.reason.or(answer::text(object.get("stopReason")));
    }
    Ok(Some(answer))
}

/// Whether a script's plain output is context for the model.
pub(in crate::policy::dialect) fn takes_text(kind: EventKind) -> bool {
    matches!(kind, UserPromptSubmit | UserPromptExpansion | SessionStart | PostModelSwitch)
}

/// Output that holds no answer.
pub(in crate::policy::dialect) fn read_text(text: &str, kind: EventKind, is_script: bool) -> Outcome {
    let mut answer = Answer::default();
    if text.is_empty() && kind == WorktreeCreate {
        return FailureKind::BadOutput.because("it gave no path for the worktree").into();
    }
    if text.is_empty() || text.starts_with('{') && text.ends_with('}') {
        return answer.into();
    }
    if !is_script {
        return FailureKind::BadOutput.because("the reply is not a JSON object").into();
    }
    if takes_text(kind) {
        answer.context.push(text.into());
    } else if kind == WorktreeCreate {
        answer.directives.insert("worktreePath".into(), text.lines().last().into());
    }
    answer.into()
}

pub(in crate::policy::dialect) fn exit_two(mut refusal: Answer, kind: EventKind, dialect: Dialect) -> Answer {
    if kind == PermissionRequest && dialect == Dialect::Claude {
        into_notice(&mut refusal);
    }
    refusal
}

pub(in crate::policy::dialect) fn can_block(kind: EventKind, dialect: Dialect) -> bool {
    kind.has(Traits::DENY) && kind != SessionStart && !(dialect == Dialect::Syntic && only_observes_in_syntic(kind))
}

fn only_observes_in_syntic(kind: EventKind) -> bool {
    matches!(
        kind,
        StopFailure | SessionEnd | PreCompact | PostCompact | InstructionsLoaded | PermissionDenied | Notification
    )
}

/// A block that stops nothing is shown to the user.
fn into_notice(answer: &mut Answer) {
    answer.action = Action::Allow;
    answer.directives.extend(answer.reason.take().map(|reason| ("systemMessage".into(), reason.into())));
}

pub(in crate::policy::dialect) fn fit(answer: &mut Answer, event: &Event, dialect: Dialect) {
    let kind = event.kind;
    as_feedback(answer, kind);
    let is_policy = kind == ConfigChange && event.text("source") == Some("policy_settings");
    if answer.action == Action::Deny && (is_policy || !can_block(kind, dialect)) {
        into_notice(answer);
    }
    if dialect == Dialect::Syntic && only_observes_in_syntic(kind) {
        answer.directives.retain(|key, _| key == "systemMessage");
    }
    if kind == PreSkillShellCommand && (answer.action.holds() || answer.args.is_some()) {
        answer.action = Action::Deny;
    }
    if matches!(kind, Stop | SubagentStop) && !answer.context.is_empty() {
        answer.action = Action::Deny;
        context_into_reason(answer);
    }
    if kind.has(Traits::SEND_BACK) && halts(answer) {
        answer.action = Action::Allow;
    }
}

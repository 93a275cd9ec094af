//! The file that `hookline test` reads: example calls, and the verdicts that their author expects.

use hookline::{Action, Event, Verdict};
use serde::Deserialize;
use serde_json::{Map, Value, json};

const KEYS: &str = "allow, ask, deny, defer, modify, synthesize, steps, scenarios";

pub(super) struct Case {
    /// Where it is in the file, such as `deny 2`.
    pub(super) place: String,
    /// The call as it was written.
    pub(super) call: Value,
    pub(super) event: Event,
    pub(super) expected: Expected,
}

/// The fields that are given must hold.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an action, or verdict fields such as `{action: deny, hook: vendor}`")]
pub(super) struct Expected {
    action: Option<Action>,
    /// One of the hooks that decided.
    hook: Option<String>,
    /// A part of the reason.
    reason: Option<String>,
    /// A part of the context.
    context: Option<String>,
    args: Option<Value>,
    result: Option<Value>,
    approved: Option<bool>,
    /// What the hooks that only observe would have answered, in order.
    observed: Option<Vec<String>>,
    /// The kinds of failure. Unless they are given there must be none: a hook that crashes denies too.
    #[serde(default)]
    failures: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`{send, expect}`")]
struct Step {
    send: Value,
    expect: Option<Value>,
}

/// The cases of one file. Their sessions are named after `file`, so that files leave each other alone.
pub(super) fn read(document: &Value, file: usize) -> Result<Vec<Case>, String> {
    let mut cases = Vec::new();
    group(document, "", file, &mut cases)?;
    if cases.is_empty() { Err("it holds no cases".into()) } else { Ok(cases) }
}

fn group(document: &Value, name: &str, file: usize, cases: &mut Vec<Case>) -> Result<(), String> {
    let none = Map::new();
    let keys = document.as_object().or(document.is_null().then_some(&none));
    let keys = keys.ok_or_else(|| format!("{name}write a map with any of {KEYS}"))?;
    let first = cases.len();
    for (key, list) in keys.iter().filter(|(key, list)| *key != "name" && !list.is_null()) {
        let action = Action::deserialize(json!(key)).ok();
        if action.is_none() && key != "steps" && key != "scenarios" {
            return Err(format!("{name}unknown key `{key}`; use one of {KEYS}"));
        }
        for (number, item) in (1..).zip(list.as_array().ok_or_else(|| format!("{name}`{key}` must be a list"))?) {
            if key == "scenarios" {
                let title = item["name"].as_str().map_or_else(|| format!("scenario {number}"), String::from);
                group(item, &format!("{name}{title}: "), file, cases)?;
                continue;
            }
            // Steps share a session. Every other call has its own, so that the order of a list does not matter.
            let session = if action.is_some() {
                format!("test-{file}-{}", cases.len())
            } else {
                format!("steps-{file}-{first}-{name}")
            };
            let place = format!("{name}{key} {number}");
            let read = || {
                let (call, expected) = match action {
                    Some(_) => (item.clone(), Expected { action, ..Expected::default() }),
                    None => step(item)?,
                };
                Ok(Case { event: event(&call, &session)?, place: place.clone(), call, expected })
            };
            cases.push(read().map_err(|why: String| format!("{place}: {why}"))?);
        }
    }
    Ok(())
}

fn step(item: &Value) -> Result<(Value, Expected), String> {
    let Step { send, expect } = Step::deserialize(item).map_err(|error| error.to_string())?;
    let fields = match expect {
        Some(Value::String(action)) => json!({"action": action}),
        fields => fields.unwrap_or_else(|| json!({})),
    };
    Ok((send, Expected::deserialize(fields).map_err(|error| error.to_string())?))
}

fn event(call: &Value, session: &str) -> Result<Event, String> {
    let fields = match (call, call.as_array().map(Vec::as_slice)) {
        (Value::String(line), _) => json!({"tool_name": "Bash", "tool_input": {"command": line}}),
        (_, Some([Value::String(tool)])) => json!({"tool_name": tool, "tool_input": {}}),
        (_, Some([Value::String(tool), args @ Value::Object(_)])) => json!({"tool_name": tool, "tool_input": args}),
        (Value::Object(wire), _) if wire.contains_key("hook_event_name") || wire.contains_key("tool_name") => {
            call.clone()
        }
        // YAML reads `git commit -m fix: typo` as a map, which must not pass as a call that no rule minds.
        _ => return Err("a call is a shell line, [tool, {arguments}] or an event; quote a line that holds `: `".into()),
    };
    let mut wire = json!({"hook_event_name": "PreToolUse", "session_id": session});
    fields.as_object().into_iter().flatten().for_each(|(name, value)| wire[name] = value.clone());
    Event::from_wire(wire).map_err(|error| error.to_string())
}

impl Expected {
    /// What was expected and is not so.
    pub(super) fn unmet(&self, verdict: &Verdict) -> Vec<String> {
        let holds = |whole: &str, part: &str| if part.is_empty() { whole.is_empty() } else { whole.contains(part) };
        let (reason, context) = (verdict.reason.as_deref().unwrap_or_default(), verdict.context.join("\n"));
        let result = verdict.result.as_ref().unwrap_or(&Value::Null);
        let failures: Vec<_> = verdict.failures.iter().map(|failure| failure.kind.name()).collect();
        let observed = || verdict.observed.iter().map(|it| &it.action);
        let wanted_failures = match self.failures.as_slice() {
            [] => "no hook to fail".into(),
            kinds => format!("failures {}", kinds.join(", ")),
        };
        let unmet = [
            self.action.filter(|it| *it != verdict.action).map(|it| it.to_string()),
            self.hook.as_ref().filter(|it| !verdict.hooks.contains(it)).map(|it| format!("hook {it}")),
            self.reason.as_ref().filter(|it| !holds(reason, it)).map(|it| format!("reason {}", json!(it))),
            self.context.as_ref().filter(|it| !holds(&context, it)).map(|it| format!("context {}", json!(it))),
            self.args.as_ref().filter(|it| !hookline::same_json(it, verdict.args())).map(|it| format!("args {it}")),
            self.result.as_ref().filter(|it| !hookline::same_json(it, result)).map(|it| format!("result {it}")),
            self.approved.filter(|it| *it != verdict.approved).map(|it| format!("approved {it}")),
            self.observed.as_ref().filter(|it| !it.iter().eq(observed())).map(|it| format!("observed {}", json!(it))),
            (self.failures != failures).then_some(wanted_failures),
        ];
        unmet.into_iter().flatten().collect()
    }
}

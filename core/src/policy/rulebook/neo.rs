//! A Neo rule, rewritten as an entry of a native file.

use serde_json::{Map, Value, json};

use crate::error::Error;
use crate::policy::hook::{Effect, Hook, Scope};

pub(super) fn is_rule(rule: &Value) -> bool {
    !rule["event"].is_null() && !rule["action"].is_null()
}

/// The scope that the rule names, if it names one.
pub(super) fn scope(rule: &Value, compiled: &Hook) -> Option<Scope> {
    (!rule["scope"].is_null()).then_some(compiled.scope)
}

/// `compiled` is what the Neo dialect has made of `rule`.
pub(super) fn to_native(rule: &Value, compiled: &Hook) -> Result<Value, Error> {
    let (action, value) = match &compiled.effect {
        Effect::Deny(text) | Effect::Ask(text) | Effect::Context(text) => (compiled.effect.name(), json!(text)),
        Effect::Retry(patch) => ("retry", json!(patch)),
        Effect::Judge(judge) => ("judge", json!(judge.prompt)),
        Effect::Approve => ("approve", json!(true)),
        other => return Err(Error::Usage(format!("a Neo rule's `{}` has no native form", other.name()))),
    };
    let conditions = conditions(&rule["matcher"], action == "approve")?;
    let sends_back = compiled.events.iter().any(|kind| kind.sends_back());
    let fields = [
        ("id", compiled.is_named.then(|| json!(compiled.id))),
        ("description", compiled.description.as_ref().map(|text| json!(text))),
        ("enabled", (!compiled.enabled).then_some(json!(false))),
        ("on", Some(rule["event"].clone()).filter(|event| event != "PreToolUse")),
        ("match", (!conditions.is_empty()).then_some(conditions.into())),
        (action, Some(value)),
        ("fail", (!compiled.fails_closed).then(|| json!("open"))),
        ("max_denials", compiled.max_denials.filter(|_| sends_back).map(Value::from)),
    ];
    Ok(fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

fn conditions(matcher: &Value, approves: bool) -> Result<Map<String, Value>, Error> {
    let given = matcher.as_object().into_iter().flatten().filter(|(name, value)| *name != "args" && !value.is_null());
    let mut conditions: Map<_, _> = given.map(|(name, value)| (name.clone(), value.clone())).collect();
    // A native path also covers what is beneath it, which must not widen an approval.
    if let Some(path) = conditions.get_mut("path").filter(|_| approves) {
        let paths = items(path).iter().filter_map(Value::as_str);
        let bare = paths.filter(|path| !path.ends_with('/') && !path.ends_with("**") && !path.starts_with('!'));
        *path = items(path).iter().cloned().chain(bare.map(|path| format!("!{path}/**").into())).collect();
    }
    let mut args = Value::Null;
    for test in items(&matcher["args"]) {
        let [field, operator] = ["path", "op"].map(|key| test[key].as_str().unwrap_or_default());
        let operand =
            if operator == "is_secret" && test["value"].is_null() { json!(true) } else { test["value"].clone() };
        if !std::mem::replace(&mut args[field][operator], operand).is_null() {
            return Err(Error::Usage(format!("a native rule tests `{field}` with `{operator}` once; use one `regex`")));
        }
    }
    conditions.extend((!args.is_null()).then(|| ("args".into(), args)));
    Ok(conditions)
}

fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        _ => std::slice::from_ref(value),
    }
}

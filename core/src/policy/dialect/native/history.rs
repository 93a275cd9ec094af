//! The fields of a hook that keep something from one call to the next, and the keys that they keep it under.

use serde_json::{Value, json};

use super::ACTIONS;
use super::conditions::expression;
use super::spec::{HookSpec, LimitSpec, MatchSpec};
use crate::matching::matcher::Matcher;
use crate::policy::dialect::Compiler;
use crate::policy::document::{Checked, Node};
use crate::policy::hook::{Effect, Limit, Milestone};
use crate::text::json;

fn own_id(node: &Node) -> Option<&str> {
    node.get("id").read::<&str>().ok().map(str::trim).filter(|id| !id.is_empty())
}

fn digest(value: &Value) -> String {
    json::fingerprint(value)[..16].into()
}

/// Names a guard by its id, or else by what it does.
fn guard_key(node: &Node) -> String {
    let fields = ["on", "match", "until"].iter().chain(&ACTIONS).map(|field| node.get(field).to_value());
    own_id(node).map_or_else(|| format!("guard:{}", digest(&fields.collect())), |id| format!("id:{id}"))
}

/// Its `after` and its `until`.
pub(super) fn milestones(
    node: &Node,
    spec: &HookSpec<'_>,
    effect: &Effect,
    compiler: &mut Compiler<'_>,
) -> Checked<[Option<Box<Milestone>>; 2]> {
    let mut milestone = |field, spec: &Option<MatchSpec<'_>>| -> Checked<_> {
        let Some(spec) = spec else { return Ok(None) };
        let matcher = Matcher::new(spec.compile(node.get(field), compiler)?, compiler.setting());
        // What a hook on trial reaches must not count for a real one.
        let key = digest(&node.get(field).to_value()) + if compiler.observes { "?" } else { "" };
        Ok(Some(Box::new(Milestone { key, guard_key: None, pair_key: None, matcher })))
    };
    let (mut after, until) = (milestone("after", &spec.after)?, milestone("until", &spec.until)?);
    if let Some(after) = &mut after {
        after.guard_key = (!matches!(effect, Effect::Approve) && !compiler.observes).then(|| guard_key(node));
        let own = after.guard_key.as_ref().unwrap_or(&after.key);
        after.pair_key = until.as_ref().map(|until| format!("{}/{own}/{}", compiler.scope, until.key));
    }
    Ok([after, until])
}

pub(super) fn limit(hook: &Node, spec: &LimitSpec<'_>, compiler: &Compiler<'_>) -> Checked<Box<Limit>> {
    let node = hook.get("limit");
    if !(spec.max >= 0.0 && spec.max.is_finite()) {
        return Err(node.get("max").problem("bad-value", "`max` is a number from zero up"));
    }
    let compile = |field, source: Option<&str>| source.map(|source| expression(node.get(field), source)).transpose();
    let window = spec.window.map(|span| span.0);
    let counted = own_id(hook)
        .map_or_else(|| ["on", "match", "after", "until"].map(|it| hook.get(it).to_value()).into(), Value::from);
    // Rules on trial stop counting at their own `max`, so they cannot share a count.
    let trial = compiler.observes.then_some(spec.max);
    let key = digest(&json!([compiler.scope, counted, spec.sum, spec.per, window.map(|it| it.as_secs_f64()), trial]));
    Ok(Box::new(Limit { max: spec.max, sum: compile("sum", spec.sum)?, per: compile("per", spec.per)?, window, key }))
}

pub(super) fn remember(node: &Node, spec: &HookSpec<'_>) -> Checked<Option<Effect>> {
    let entries = spec
        .remember
        .iter()
        .flatten()
        .map(|(name, source)| Ok(((*name).to_owned(), expression(node.get(name), source)?)));
    Ok(Some(entries.collect::<Checked<Vec<_>>>()?).filter(|entries| !entries.is_empty()).map(Effect::Remember))
}

//! `hookline.yaml`, and rules and callbacks that are given in code.

mod conditions;
mod fit;
mod history;
mod redact;
mod slips;
mod spec;
mod wire;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) use conditions::{field_test, names};
use serde_json::Map;
use spec::{Fail, HookSpec, HttpSpec, LimitsSpec};
pub(crate) use spec::{IncludeSpec, Mode, PolicySpec, UseSpec};
pub(super) use wire::{input, read};

use super::Compiler;
use super::script::Launch;
use crate::event::EventKind;
use crate::event::limits::Limits;
use crate::matching::footprint::Vocabulary;
use crate::policy::config::Config;
use crate::policy::document::{Checked, Node, OneOrMany};
use crate::policy::hook::{Effect, Evaluator, FunctionId, Hook, Http, Judge, Script, Via};

const ACTIONS: [&str; 11] =
    ["deny", "ask", "approve", "context", "modify", "retry", "redact", "run", "http", "judge", "remember"];

pub(super) fn compile(document: &Arc<Node>, compiler: &mut Compiler<'_>) {
    if !document.is_null() {
        compiler.attempt(|_| document.read::<PolicySpec<'_>>());
    }
    let is_on_trial = matches!(document.get("mode").read(), Ok(Some(Mode::Observe)));
    let is_forced = compiler.observes;
    let entries = Some(document.get("hooks")).filter(|hooks| hooks.is_list()).into_iter().flat_map(Node::items);
    for (position, node) in entries.enumerate() {
        compiler.entry.set(Some(Config::in_file(document, position)));
        // A hook may opt out of its own file's mode, but not out of that of the entry that includes the file.
        compiler.observes = is_forced || is_on_trial && !node.has("mode");
        let compiled = compiler.attempt(|compiler| hook(node, None, compiler));
        compiler.hooks.extend(compiled.flatten());
    }
}

/// Applies a `limits` map.
pub(crate) fn limits(node: &Node, limits: &mut Limits) -> Checked<()> {
    let Some(spec) = node.read::<Option<LimitsSpec>>()? else { return Ok(()) };
    if spec.event_depth.is_some_and(|depth| !(1..=Limits::DEEPEST).contains(&depth)) {
        return Err(node
            .get("event_depth")
            .problem("bad-value", format!("`event_depth` is from 1 to {}", Limits::DEEPEST)));
    }
    *limits = Limits {
        event_bytes: spec.event_bytes.unwrap_or(limits.event_bytes),
        event_depth: spec.event_depth.unwrap_or(limits.event_depth),
        event_values: spec.event_values.unwrap_or(limits.event_values),
        output_bytes: spec.output_bytes.unwrap_or(limits.output_bytes),
        policy_bytes: spec.policy_bytes.unwrap_or(limits.policy_bytes),
        send_backs: spec.send_backs.unwrap_or(limits.send_backs),
        context_chars: spec.context_chars.unwrap_or(limits.context_chars),
        ticket_ttl: spec.ticket_ttl.map_or(limits.ticket_ttl, |span| span.0),
        audit_records: spec.audit_records.unwrap_or(limits.audit_records),
    };
    Ok(())
}

/// Adds a file's `programs` and `tools`.
pub(crate) fn extend(document: &Node, vocabulary: &mut Vocabulary) -> Checked<()> {
    for (table, entry) in
        ["programs", "tools"].into_iter().flat_map(|it| document.get(it).entries().iter().map(move |entry| (it, entry)))
    {
        let notation = entry.value.text().unwrap_or_default();
        let defined = match table {
            "programs" => vocabulary.programs.define(&entry.key, notation),
            _ => vocabulary.tools.define(&entry.key, notation),
        };
        defined.map_err(|why| entry.value.problem("bad-value", why))?;
    }
    Ok(())
}

/// A file's `evaluator`. An error in its shape is left to [`compile`].
pub(crate) fn evaluator(document: &Node, compiler: &mut Compiler<'_>) -> Checked<Option<Arc<Evaluator>>> {
    let node = document.get("evaluator");
    let Ok(Some(spec)) = node.read::<Option<spec::EvaluatorSpec<'_>>>() else { return Ok(None) };
    let evaluator = match (&spec.run, spec.url.map(super::endpoint::chat_url)) {
        (Some(run), None) => script(node.get("run"), run, &spec.env, compiler)?.map(Via::Command),
        (None, Some(url)) => {
            let http = *compiler.http(node, request(url, &spec.headers, &spec.env), "env")?;
            Some(Via::Chat { http, model: spec.model.map(String::from) })
        }
        _ => return Err(node.problem("bad-value", "an evaluator has either `run` or `url`")),
    };
    Ok(evaluator.map(|via| Arc::new(Evaluator { via, config: node.to_json() })))
}

fn owned(texts: &Option<OneOrMany<&str>>) -> Vec<String> {
    texts.iter().flat_map(|texts| texts.iter()).map(|text| (*text).to_owned()).collect()
}

fn request(url: String, headers: &BTreeMap<&str, &str>, env: &Option<OneOrMany<&str>>) -> Http {
    Http {
        url,
        headers: headers.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect(),
        variables: owned(env),
        ..Http::default()
    }
}

fn script(
    node: &Node,
    run: &OneOrMany<&str>,
    env: &Option<OneOrMany<&str>>,
    compiler: &mut Compiler<'_>,
) -> Checked<Option<Script>> {
    // Scripts that were written for a settings file look for the second name.
    let variables =
        ["HOOKLINE_PROJECT_DIR", "CLAUDE_PROJECT_DIR"].map(|name| (name.into(), compiler.base.named.clone()));
    let launch = Launch { base: compiler.folder.clone(), variables: variables.into() };
    let mut script = match run {
        OneOrMany::One(line) => compiler.line(node, line, launch)?,
        OneOrMany::Many(words) => compiler.argv(node, words.iter().map(|word| (*word).into()).collect(), launch)?,
    };
    script.iter_mut().for_each(|script| compiler.inherit(node, script, owned(env), "env"));
    Ok(script)
}

fn effect(spec: &HookSpec<'_>, node: &Node, compiler: &mut Compiler<'_>) -> Checked<Option<Effect>> {
    let mut actions = node.entries().iter().filter(|entry| ACTIONS.contains(&&*entry.key));
    let no_action = || node.problem("no-action", format!("a hook needs one action: {}", ACTIONS.join(", ")));
    let action = actions.next().ok_or_else(no_action)?;
    if let Some(second) = actions.next() {
        let message =
            format!("a hook has one action, but this has `{}` and `{}`; split it in two", action.key, second.key);
        return Err(second.value.problem("two-actions", message));
    }
    let patch = |patch: &Option<Map<_, _>>| patch.clone().filter(|patch| !patch.is_empty()).map(Box::new);
    let effect = match &*action.key {
        "deny" => spec.deny.map(|reason| Effect::Deny(reason.into())),
        "ask" => spec.ask.map(|reason| Effect::Ask(reason.into())),
        "approve" => (spec.approve == Some(true)).then_some(Effect::Approve),
        "context" => spec.context.map(|text| Effect::Context(text.into())),
        "modify" => patch(&spec.modify).map(Effect::Modify),
        "retry" => patch(&spec.retry).map(Effect::Retry),
        "redact" => redact::redaction(&action.value, compiler)?.map(Effect::Redact),
        "remember" => history::remember(&action.value, spec)?,
        "judge" => spec.judge.map(|prompt| {
            Effect::Judge(Box::new(Judge {
                prompt: prompt.into(),
                evaluator: compiler.evaluator.clone(),
                ..Judge::default()
            }))
        }),
        "http" if spec.http.is_some() => {
            let bare = action.value.text().map(|url| Ok(HttpSpec { url, headers: BTreeMap::new(), body: None }));
            let HttpSpec { url, headers, body } = bare.unwrap_or_else(|| action.value.read())?;
            let http = Http { body, ..request(url.into(), &headers, &spec.env) };
            Some(Effect::Http(compiler.own_http(&action.value, http)?))
        }
        _ => match &spec.run {
            Some(run) => {
                return Ok(script(&action.value, run, &spec.env, compiler)?.map(|it| Effect::Script(Box::new(it))));
            }
            None => None,
        },
    };
    let empty = || format!("`{}` does nothing like this; give it a value, or set `enabled: false`", action.key);
    effect.map(Some).ok_or_else(|| node.problem("no-action", empty()))
}

/// One entry of `hooks`, or a callback's options. `None` if it would call hookline itself.
pub(crate) fn hook(node: &Node, callback: Option<FunctionId>, compiler: &mut Compiler<'_>) -> Checked<Option<Hook>> {
    if let Some(action) = ["deny", "ask"].into_iter().find(|action| node.get(action).flag().is_some()) {
        let message = format!("`{action}` takes the reason as text, as in `{action}: This needs sign-off.`");
        return Err(node.get(action).problem("bad-type", message));
    }
    if node.has("when") {
        return Err(node.near("when").problem("unknown-field", "`when` belongs in `match`: `match: {when: ...}`"));
    }
    let spec: HookSpec<'_> = node.read()?;
    compiler.observes |= spec.mode == Some(Mode::Observe);
    let effect = match callback {
        Some(function) => Effect::Callback(function),
        None => match effect(&spec, node, compiler)? {
            Some(effect) => effect,
            None => return Ok(None),
        },
    };
    let mut events = spec.on.as_deref().unwrap_or(&[EventKind::PreToolUse]).to_vec();
    if matches!(effect, Effect::Ask(_)) {
        ask_early(&mut events);
    }
    let conditions = spec.matches.as_ref().map(|it| it.compile(node.get("match"), compiler)).transpose()?;
    let [after, until] = history::milestones(node, &spec, &effect, compiler)?;
    let usual = compiler.hook(node, events, conditions.unwrap_or_default(), effect);
    let hook = Hook {
        enabled: spec.enabled.unwrap_or(true),
        timeout: spec.timeout.map_or(usual.timeout, |span| span.0),
        fails_closed: spec.fail != Some(Fail::Open),
        is_async: spec.is_async.unwrap_or(false),
        max_denials: spec.max_denials.or(usual.max_denials),
        limit: spec.limit.as_ref().map(|limit| history::limit(node, limit, compiler)).transpose()?,
        halts: spec.halt == Some(true),
        after,
        until,
        ..usual
    };
    fit::check(&hook, node)?;
    if spec.max_denials == Some(0) {
        let message = "this hook may never send the agent back; set `max_denials` to 1 or more";
        compiler.warn(node.get("max_denials"), "never-fires", message);
    }
    if node.get("match").has("pattern") && hook.events.iter().all(|kind| kind.has_result()) {
        let message = "`pattern` searches the call's arguments, not its result; to test the result, use `when`";
        compiler.warn(node.get("match").get("pattern"), "pattern-on-result", message);
    }
    compiler.check_async(node, &hook);
    compiler.check_retry(node, &hook);
    Ok(Some(hook))
}

/// Many hosts have no separate permission step, so a rule that asks there asks before the tool as well.
pub(super) fn ask_early(events: &mut Vec<EventKind>) {
    if events.contains(&EventKind::PermissionRequest) && !events.contains(&EventKind::PreToolUse) {
        events.push(EventKind::PreToolUse);
    }
}

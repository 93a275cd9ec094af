//! One handler of a matcher group: `command`, `http`, `prompt`, `agent` or `mcp_tool`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::{command, matcher, permission};
use crate::event::{EventKind, Traits};
use crate::matching::matcher::{Condition, Name};
use crate::matching::wildcard::Wildcard;
use crate::policy::config::Config;
use crate::policy::diagnostic::Severity;
use crate::policy::dialect::Compiler;
use crate::policy::dialect::compiler::{flag, number, required, seconds};
use crate::policy::document::{Checked, Node};
use crate::policy::hook::{Effect, Hook, Http, Judge, McpTool};

const FIELDS: [&str; 23] = [
    "type",
    "command",
    "args",
    "shell",
    "timeout",
    "if",
    "async",
    "asyncRewake",
    "onFailure",
    "statusMessage",
    "once",
    "url",
    "headers",
    "allowedEnvVars",
    "server",
    "tool",
    "input",
    "prompt",
    "model",
    "continueOnBlock",
    "event",
    "matcher",
    "id",
];
/// Fields that may differ between two handlers that still run only once.
const INCIDENTAL: [&str; 7] = ["if", "timeout", "statusMessage", "description", "matcher", "event", "id"];

/// When a group's handlers run.
#[derive(Clone, Copy)]
pub(super) struct Group<'n> {
    pub(super) kind: EventKind,
    pub(super) matcher: &'n Node,
    /// The subagent in whose front matter it stands.
    pub(super) subagent: Option<&'n str>,
}

/// A handler is one hook, or one for each rule in its `if`.
pub(super) fn compile(node: &Node, group: Group<'_>, compiler: &mut Compiler<'_>) -> Checked<Vec<Hook>> {
    if !node.is_map() {
        let message = "a handler is a map, such as {\"type\": \"command\", \"command\": \"...\"}";
        return Err(node.problem("bad-type", message));
    }
    check_fields(node, compiler);
    let rules = filter_rules(node.get("if"), group.kind, compiler)?;
    let Some((first, others)) = rules.split_first() else {
        return Ok(hook(node, group, None, compiler)?.into_iter().collect());
    };
    let mut hooks = Vec::from_iter(hook(node, group, Some(first), compiler)?);
    // The other rules would only repeat the first one's diagnostics.
    let reported = compiler.diagnostics.len();
    for rule in others {
        hooks.extend(hook(node, group, Some(rule), compiler)?);
    }
    compiler.diagnostics.truncate(reported);
    Ok(hooks)
}

fn check_fields(node: &Node, compiler: &mut Compiler<'_>) {
    compiler.check_fields(node, &FIELDS);
    if !node.has("type") && !node.has("event") {
        compiler.warn(node, "missing-field", "the agent skips a handler with no `type`; add \"type\": \"command\"");
    }
    if node.has("onFailure") && !matches!(node.get("onFailure").text(), Some("block" | "continue")) {
        compiler.warn(node.get("onFailure"), "bad-value", "a failure will not block; write `block` or `continue`");
    }
    if let Some(switch) = compiler.switches.off {
        compiler.report(Severity::Note, node.problem("switched-off", format!("`{switch}` turns this hook off")));
    }
}

fn filter_rules(filter: &Node, kind: EventKind, compiler: &mut Compiler<'_>) -> Checked<Vec<String>> {
    let Some(text) = filter.read::<Option<&str>>()? else { return Ok(Vec::new()) };
    if !kind.has(Traits::TOOL) {
        let message = format!("`if` tests a tool call, so on {kind} it turns the hook off; remove it");
        return Err(filter.problem("never-fires", message));
    }
    let rules = permission::split(text);
    if rules.len() > 1 {
        compiler.warn(filter, "joined-if", "the agent reads one rule in `if`; repeat the handler for each rule");
    }
    Ok(rules)
}

/// `None` if it would call hookline itself.
fn hook(node: &Node, group: Group<'_>, rule: Option<&str>, compiler: &mut Compiler<'_>) -> Checked<Option<Hook>> {
    let Group { kind, matcher, subagent } = group;
    let Some(effect) = effect(node, kind, compiler)? else { return Ok(None) };
    if node.has("matcher") && !std::ptr::eq(node.get("matcher"), matcher) {
        compiler.warn(node.get("matcher"), "ignored-field", "`matcher` is ignored on a handler; move it to the group");
    }
    let mut conditions = Vec::from_iter(matcher::condition(matcher, kind, compiler.dialect())?);
    if let Some(rule) = rule {
        conditions.extend(permission::filter(node.get("if"), rule, compiler)?);
    }
    if let Some(name) = subagent {
        conditions.push(Condition::Field("agent_type", vec![Name::Wildcard(Wildcard::Exact(name.into()))]));
    }
    // What a person approves includes when it runs, and the variables that the project gives it.
    let mut config = json!({"on": kind, "matcher": matcher, "handler": node});
    if matches!(effect, Effect::Script(_)) && !compiler.switches.own_environment.is_empty() {
        config["env"] = json!(compiler.switches.own_environment);
    }
    let is_async = is_async(node, &effect, compiler)?;
    let hook = Hook {
        once: once(node, &config, is_async, compiler),
        enabled: compiler.switches.off.is_none(),
        timeout: timeout(node, kind, &effect, compiler)?,
        fails_closed: node.get("onFailure").text() == Some("block")
            || matches!(kind, EventKind::WorktreeCreate | EventKind::PreModelSwitch),
        is_async,
        identity: Some(identity(node, compiler)),
        config: Config::of(config.to_string()),
        ..compiler.hook(node, vec![kind], conditions, effect)
    };
    compiler.check_async(node, &hook);
    Ok(Some(hook))
}

/// The agent heeds `once` only in a skill.
fn once(node: &Node, config: &Value, is_async: bool, compiler: &mut Compiler<'_>) -> Option<Box<str>> {
    node.get("once").flag().filter(|once| *once)?;
    let skill = compiler.origin.file.as_deref().filter(|file| file.ends_with("SKILL.md") && !is_async);
    let key = skill
        .map(|file| crate::text::json::fingerprint(&json!([crate::matching::paths::text(file), config]))[..16].into());
    if key.is_none() {
        let message =
            "`once` works only on a skill's hook that is waited for; have the script remember that it has run";
        compiler.warn(node.get("once"), "ignored-field", message);
    }
    key
}

/// A handler that is repeated across settings files runs once. A plugin's copy is its own.
fn identity(node: &Node, compiler: &Compiler<'_>) -> String {
    let essential = node.entries().iter().filter(|entry| !INCIDENTAL.contains(&entry.key.as_str()));
    let fields: BTreeMap<_, _> = essential.map(|entry| (entry.key.as_str(), &entry.value)).collect();
    json!([compiler.dialect(), compiler.project(), compiler.plugin_root(), fields]).to_string()
}

fn timeout(node: &Node, kind: EventKind, effect: &Effect, compiler: &mut Compiler<'_>) -> Checked<Duration> {
    let given = number(node, "timeout")?.filter(|timeout| *timeout > 0.0);
    if let Some(timeout) = given.filter(|timeout| *timeout >= 1000.0) {
        let (minutes, meant) = (timeout / 60.0, timeout / 1000.0);
        let message = format!("`timeout` is in seconds, so this waits {minutes:.0} minutes; did you mean {meant}?");
        compiler.warn(node.get("timeout"), "timeout-unit", message);
    }
    Ok(seconds(given.unwrap_or(match (effect, kind) {
        (Effect::Judge(judge), _) if judge.is_agent => 60.0,
        (Effect::Judge(_), _) | (_, EventKind::UserPromptSubmit | EventKind::PreModelSwitch) => 30.0,
        (_, EventKind::MessageDisplay) => 10.0,
        (_, EventKind::SessionEnd) => 1.5,
        _ => 600.0,
    })))
}

fn is_async(node: &Node, effect: &Effect, compiler: &mut Compiler<'_>) -> Checked<bool> {
    let is_wanted = flag(node, "async")? == Some(true) || flag(node, "asyncRewake")? == Some(true);
    let is_able = matches!(effect, Effect::Script(_) | Effect::Http(_));
    if is_wanted && !is_able {
        compiler.warn(node.near("async"), "ignored-field", "this type of hook is always waited for; remove `async`");
    }
    Ok(is_wanted && is_able)
}

fn effect(node: &Node, kind: EventKind, compiler: &mut Compiler<'_>) -> Checked<Option<Effect>> {
    let allowed: Vec<String> = node.get("allowedEnvVars").read::<Option<_>>()?.unwrap_or_default();
    Ok(Some(match node.get("type").read::<Option<&str>>()?.unwrap_or("command") {
        "command" => {
            let Some(mut script) = command::script(node, kind, compiler)? else { return Ok(None) };
            script.rewakes = flag(node, "asyncRewake")? == Some(true);
            compiler.inherit(node, &mut script, allowed, "allowedEnvVars");
            Effect::Script(Box::new(script))
        }
        "http" => Effect::Http(http(node, allowed, compiler)?),
        "prompt" => Effect::Judge(judge(node, kind, false, compiler)?),
        "agent" => Effect::Judge(judge(node, kind, true, compiler)?),
        "mcp_tool" => Effect::McpTool(Box::new(McpTool {
            server: required(node, "server")?.into(),
            tool: required(node, "tool")?.into(),
            input: node.get("input").to_value(),
        })),
        other => {
            let message = format!("unknown type `{other}`; use command, http, prompt, agent or mcp_tool");
            return Err(node.get("type").problem("bad-value", message));
        }
    }))
}

fn http(node: &Node, mut variables: Vec<String>, compiler: &mut Compiler<'_>) -> Checked<Box<Http>> {
    let url = required(node, "url")?.to_owned();
    if !compiler.switches.allows_url(&url) {
        let message = "`allowedHttpHookUrls` does not list this URL; add it there";
        return Err(node.get("url").problem("url-not-allowed", message));
    }
    let is_listed = variables.iter().all(|name| compiler.switches.allows_variable(name));
    variables.retain(|name| compiler.switches.allows_variable(name));
    let headers: BTreeMap<String, String> = node.get("headers").read::<Option<_>>()?.unwrap_or_default();
    let list = if is_listed { "allowedEnvVars" } else { "httpHookAllowedEnvVars" };
    compiler.http(node, Http { url, headers: headers.into_iter().collect(), variables, ..Http::default() }, list)
}

fn judge(node: &Node, kind: EventKind, is_agent: bool, compiler: &mut Compiler<'_>) -> Checked<Box<Judge>> {
    if !kind.has(Traits::TOOL) && !super::can_block(kind, compiler.dialect()) {
        let message =
            format!("a model's yes or no changes nothing on {kind}; use a `command` hook that prints the text");
        compiler.warn(node.get("type"), "wrong-event", message);
    }
    Ok(Box::new(Judge {
        prompt: required(node, "prompt")?.into(),
        model: node.get("model").read()?,
        is_agent,
        halts: !is_agent && flag(node, "continueOnBlock")? != Some(true),
        evaluator: compiler.evaluator.clone(),
    }))
}

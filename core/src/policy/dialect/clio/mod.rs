//! CLIO's `hooks.json`.

mod wire;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value};
pub(super) use wire::{fit, input, read};

use super::Compiler;
use super::compiler::{flag, number, required, seconds};
use super::mistakes::{after_glob_star, branches};
use super::script::Launch;
use crate::event::EventKind::{self, *};
use crate::event::Traits;
use crate::matching::matcher::{Condition, Name, Pattern};
use crate::policy::diagnostic::suggestion;
use crate::policy::document::{Checked, Node, Problem};
use crate::policy::hook::{Effect, Hook, Http, Judge, Script};
use crate::text::json;

/// The events that CLIO has.
pub(crate) const EVENTS: [EventKind; 13] = [
    PreToolUse,
    PostToolUse,
    PostToolBatch,
    UserPromptSubmit,
    Stop,
    SessionStart,
    SessionEnd,
    SubagentStart,
    SubagentStop,
    PreCompact,
    SemanticEvent,
    BeforeModel,
    AfterModel,
];

pub(super) fn compile(document: &Node, compiler: &mut Compiler<'_>) {
    if !document.has("hooks") {
        compiler.check_fields(document, &["hooks", "version"]);
    }
    let entries = if document.is_list() { document } else { document.get("hooks") };
    for node in entries.items() {
        let compiled = compiler.attempt(|compiler| hook(node, compiler).map_err(|problem| with_id(problem, node)));
        compiler.hooks.extend(compiled.flatten());
    }
}

fn with_id(problem: Problem, hook: &Node) -> Problem {
    match hook.get("id").read::<&str>() {
        Ok(id) => Problem { message: format!("hook `{id}` is skipped: {}", problem.message), ..problem },
        Err(_) => problem,
    }
}

fn hook(node: &Node, compiler: &mut Compiler<'_>) -> Checked<Option<Hook>> {
    required(node, "id")?;
    compiler.check_fields(node, &["id", "on", "match", "run", "timeoutMs", "failClosed", "enabled", "loopLimit"]);
    let timeout = timeout(node)?;
    let events = events(node, compiler)?;
    let conditions = conditions(node.get("match"), compiler)?;
    check_match(node.get("match"), &events, compiler);
    let loop_limit = number(node, "loopLimit")?.filter(|limit| *limit >= 1.0);
    if loop_limit.is_some() && !events.contains(&Stop) {
        compiler.warn(node.get("loopLimit"), "ignored-field", "`loopLimit` bounds only Stop hooks; remove it");
    }
    let Some(effect) = effect(node.near("run"), compiler)? else { return Ok(None) };
    Ok(Some(Hook {
        enabled: flag(node, "enabled")?.unwrap_or(true),
        fails_closed: flag(node, "failClosed")?.unwrap_or(false),
        max_denials: loop_limit.map(|limit| limit as u32),
        timeout,
        ..compiler.hook(node, events, conditions, effect)
    }))
}

/// Zero means the default, and less than zero no limit.
fn timeout(node: &Node) -> Checked<Duration> {
    Ok(seconds(match number(node, "timeoutMs")? {
        None | Some(0.0) => 30.0,
        Some(..0.0) => f64::MAX,
        Some(milliseconds) => milliseconds / 1000.0,
    }))
}

fn events(node: &Node, compiler: &mut Compiler<'_>) -> Checked<Vec<EventKind>> {
    let mut events = Vec::new();
    for item in node.get("on").items() {
        let name = item.read::<&str>()?;
        match EVENTS.into_iter().find(|kind| kind.name() == name) {
            Some(kind) if events.contains(&kind) => {}
            Some(kind) => events.push(kind),
            None => {
                let hint = suggestion(name, EVENTS.into_iter().map(EventKind::name));
                compiler.warn(item, "unknown-event", format!("CLIO has no event `{name}`{hint}"));
            }
        }
    }
    if events.is_empty() {
        return Err(node.near("on").problem("missing-field", "`on` names no event; add one, such as PreToolUse"));
    }
    Ok(events)
}

/// An empty pattern is the same as none.
fn pattern(node: &Node, compile: fn(&str) -> Result<Pattern, String>) -> Checked<Option<Pattern>> {
    let source = node.read::<Option<&str>>()?.filter(|source| !source.is_empty());
    source.map(compile).transpose().map_err(|why| node.problem("bad-regex", why))
}

fn conditions(matcher: &Node, compiler: &mut Compiler<'_>) -> Checked<Vec<Condition>> {
    matcher.read::<Option<Map<String, Value>>>()?;
    compiler.check_fields(matcher, &["tool", "annotations", "argsPattern"]);
    let mut conditions = vec![Condition::NotReadOnly];
    if let Some(tool) = pattern(matcher.get("tool"), Pattern::whole)? {
        conditions.push(Condition::Field("tool_name", vec![Name::Regex(tool)]));
    }
    conditions.extend(pattern(matcher.get("argsPattern"), Pattern::new)?.map(Condition::JsonPattern));
    conditions.extend(matcher.get("annotations").read::<Option<_>>()?.map(Condition::Annotations));
    Ok(conditions)
}

/// Warns of filters that are valid, but that nothing can pass.
fn check_match(matcher: &Node, events: &[EventKind], compiler: &mut Compiler<'_>) {
    let text = |key| matcher.get(key).text().unwrap_or_default();
    let has_tool = events.iter().any(|kind| kind.has(Traits::TOOL));
    let has_args = has_tool || events.iter().any(|kind| matches!(kind, BeforeModel | AfterModel));
    ["tool", "argsPattern"].into_iter().for_each(|key| compiler.check_escapes(matcher.get(key)));
    compiler.check_annotations(matcher.get("annotations"));
    let mut dead = |key: &str, why: &str| compiler.warn(matcher.get(key), "never-fires", format!("`{key}` {why}"));
    if !has_tool && !matches!(text("tool"), "" | ".*") {
        dead("tool", "cannot match, since none of this hook's events has a tool; remove it");
    }
    if !has_args && !text("argsPattern").is_empty() {
        dead("argsPattern", "sees only a tool's input, never a prompt; test the event in the script instead");
    }
    if events == [PreToolUse] && matcher.get("annotations").get("readOnly").flag() == Some(true) {
        dead("annotations", "selects read-only tools, which CLIO hooks skip; use a native rule to guard reads");
    }
    check_branches(matcher, "tool", tool_flaw, compiler);
    check_branches(matcher, "argsPattern", args_flaw, compiler);
}

fn check_branches(matcher: &Node, key: &str, flaw: fn(&str) -> Option<&str>, compiler: &mut Compiler<'_>) {
    let branches = branches(matcher.get(key).text().unwrap_or_default());
    let Some((branch, why)) = branches.iter().find_map(|branch| Some((branch, flaw(branch)?))) else { return };
    if branches.iter().all(|branch| flaw(branch).is_some()) {
        compiler.warn(matcher.get(key), "never-fires", format!("`{key}` {why}"));
    } else {
        compiler.warn(
            matcher.get(key),
            "dead-branch",
            format!("the others work, but `{branch}` cannot: `{key}` {why}"),
        );
    }
}

fn tool_flaw(branch: &str) -> Option<&str> {
    after_glob_star(branch).map(|_| "is a regex, in which `*` repeats a letter; write `.*` for any text")
}

fn args_flaw(branch: &str) -> Option<&str> {
    let is_literal = |c: char| c.is_alphanumeric() || "/\"-".contains(c);
    let is_needed = |(at, c): (usize, char)| !c.is_ascii() && !branch[at + c.len_utf8()..].starts_with(['?', '*']);
    let ends_in_word = branch.strip_suffix('$').and_then(|rest| rest.strip_suffix(is_literal));
    if branch.char_indices().any(is_needed) {
        Some(r"sees JSON in which each letter outside ASCII is an escape; write é as \\u00e9")
    } else if branch.split("\":").skip(1).any(|rest| rest.starts_with(is_literal)) {
        Some("sees JSON with a space after each colon; add that space")
    } else if branch.strip_prefix('^').is_some_and(|rest| rest.starts_with(is_literal))
        || ends_in_word.is_some_and(|rest| !rest.ends_with('\\'))
    {
        Some("sees all the arguments as one JSON text, in braces; for the start or end of a value, write `\"`")
    } else {
        None
    }
}

fn effect(run: &Node, compiler: &mut Compiler<'_>) -> Checked<Option<Effect>> {
    if !run.has("id") {
        compiler.check_fields(run, &["type", "command", "args", "url", "headers", "prompt", "model", "env"]);
    }
    let variables: Vec<String> = run.get("env").read::<Option<_>>()?.unwrap_or_default();
    match run.get("type").text().unwrap_or("command").to_lowercase().as_str() {
        "command" => Ok(script(run, variables, compiler)?.map(|script| Effect::Script(Box::new(script)))),
        "http" => {
            let headers: BTreeMap<String, String> = run.get("headers").read::<Option<_>>()?.unwrap_or_default();
            let http = Http {
                url: required(run, "url")?.into(),
                headers: headers.into_iter().collect(),
                variables,
                ..Http::default()
            };
            Ok(Some(Effect::Http(compiler.http(run, http, "env")?)))
        }
        "prompt" => Ok(Some(Effect::Judge(Box::new(Judge {
            prompt: required(run, "prompt")?.into(),
            model: run.get("model").read()?,
            evaluator: compiler.evaluator.clone(),
            ..Judge::default()
        })))),
        other => {
            let message = format!("unknown type `{other}`; use command, http or prompt");
            Err(run.get("type").problem("bad-value", message))
        }
    }
}

/// CLIO starts a program in the workspace, with no shell and no terminal.
fn script(run: &Node, credentials: Vec<String>, compiler: &mut Compiler<'_>) -> Checked<Option<Script>> {
    let mut argv = vec![required(run, "command")?.to_owned()];
    argv.extend(run.get("args").items().iter().map(|word| json::display(&word.to_value())));
    let launch = Launch { base: compiler.project(), variables: Vec::new() };
    let Some(mut script) = compiler.argv(run, argv, launch)? else { return Ok(None) };
    script.folder = Some(compiler.project().into());
    script.is_detached = true;
    compiler.inherit(run, &mut script, credentials, "env");
    Ok(Some(script))
}

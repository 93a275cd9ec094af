//! Neo's standing rules: `{event, scope, matcher, action}`, alone, in a list, or under `hooks`.

use super::Compiler;
use super::compiler::{flag, number, required};
use super::mistakes::near_miss;
use super::native::{ask_early, field_test, names};
use crate::event::EventKind::{self, *};
use crate::event::Traits;
use crate::matching::footprint::Access;
use crate::matching::matcher::{Condition, HostRule, Pattern, Reach};
use crate::matching::wildcard::Wildcard;
use crate::policy::diagnostic::{Severity, suggestion};
use crate::policy::document::{Checked, Node, OneOrMany};
use crate::policy::hook::{Effect, Gate, Hook, Judge, Scope};

const DECIDING: &[EventKind] = &[PreToolUse, Stop, SubagentStop];
const ACTIONS: [(&str, &[EventKind]); 6] = [
    ("deny", DECIDING),
    ("allow", DECIDING),
    ("judge", DECIDING),
    ("update_input", &[PreToolUse]),
    ("ask", &[PermissionRequest]),
    ("additional_context", &[SessionStart, PostToolUse, PostToolUseFailure]),
];
const ACTION_FIELDS: [&str; 9] =
    ["type", "reason", "text", "maxDenials", "input", "args", "updatedInput", "prompt", "policy"];
const SOURCES: [&str; 3] = ["chat", "slack", "github"];
const SCOPES: [(&str, Scope); 4] =
    [("org", Scope::Managed), ("repo", Scope::Project), ("user", Scope::User), ("thread", Scope::Session)];

pub(super) fn compile(document: &Node, compiler: &mut Compiler<'_>) {
    let list = ["hooks", "rules"].into_iter().map(|key| document.get(key)).find(|list| list.is_list());
    for node in list.unwrap_or(document).items() {
        let compiled = compiler.attempt(|compiler| rule(node, compiler));
        compiler.hooks.extend(compiled);
    }
}

fn lookup<T: Copy>(node: &Node, key: &str, table: &[(&'static str, T)]) -> Checked<(&'static str, T)> {
    let name = required(node, key)?;
    let unknown = || format!("unknown {key} `{name}`{}", suggestion(name, table.iter().map(|(name, _)| *name)));
    table.iter().find(|(known, _)| *known == name).copied().ok_or_else(|| node.get(key).problem("bad-value", unknown()))
}

fn rule(node: &Node, compiler: &mut Compiler<'_>) -> Checked<Hook> {
    required(node, "event")?;
    let (kind, action) = (node.get("event").read::<EventKind>()?, node.near("action"));
    let name = action_name(action, kind)?;
    let (scope_name, scope) = scope(node, compiler)?;
    compiler.check_fields(node, &["id", "event", "scope", "matcher", "action", "enabled", "locked"]);
    compiler.check_fields(action, &ACTION_FIELDS);
    let effect = match effect(name, action, compiler)? {
        // The agent is told who set the rule, so that it takes a send-back as policy and not as stray text.
        Effect::Deny(reason) if kind.has(Traits::SEND_BACK) => {
            Effect::Deny(format!("{reason} (A standing {scope_name} rule says so.)").trim().into())
        }
        effect => effect,
    };
    let is_locked = flag(node, "locked")? == Some(true) && scope_name == "org";
    let mut events = vec![kind];
    ask_early(&mut events);
    let conditions = conditions(node.get("matcher"), kind, name == "allow", compiler)?;
    let hook = compiler.hook(node, events, conditions, effect);
    let hook = Hook {
        enabled: flag(node, "enabled")?.unwrap_or(true),
        fails_closed: name != "judge" || is_locked,
        max_denials: max_denials(action, kind, compiler)?.or(hook.max_denials),
        scope,
        ..hook
    };
    compiler.check_retry(node, &hook);
    Ok(hook)
}

fn action_name(action: &Node, kind: EventKind) -> Checked<&'static str> {
    let (name, usable) = lookup(action, "type", &ACTIONS)?;
    if !usable.contains(&kind) {
        let usable = usable.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
        return Err(action.problem("wrong-event", format!("{kind} cannot use `{name}`; it works on {usable}")));
    }
    Ok(name)
}

fn scope(node: &Node, compiler: &Compiler<'_>) -> Checked<(&'static str, Scope)> {
    let claimed = if node.has("scope") { lookup(node, "scope", &SCOPES)? } else { ("user", Scope::User) };
    // A file that was found in a repository cannot speak for the organisation or the user.
    let overreaches = compiler.origin.gate != Gate::Open && claimed.1 < compiler.scope;
    Ok(if overreaches { ("repo", compiler.scope) } else { claimed })
}

fn max_denials(action: &Node, kind: EventKind, compiler: &mut Compiler<'_>) -> Checked<Option<u32>> {
    let (count, place) = (number(action, "maxDenials")?, action.get("maxDenials"));
    if count.is_some() && !kind.has(Traits::SEND_BACK) {
        compiler.warn(place, "ignored-field", "`maxDenials` bounds only Stop and SubagentStop rules; remove it");
    } else if count.is_some_and(|count| count < 1.0) {
        compiler.warn(place, "never-fires", "this rule may never send the agent back; set `maxDenials` to 1 or more");
    }
    Ok(count.map(|count| count as u32))
}

fn effect(name: &str, action: &Node, compiler: &Compiler<'_>) -> Checked<Effect> {
    let reason = action.get("reason").text().unwrap_or_default();
    Ok(match name {
        "deny" => Effect::Deny(reason.into()),
        "ask" => Effect::Ask(reason.into()),
        "allow" => Effect::Approve,
        "additional_context" => Effect::Context(required(action, "text")?.into()),
        "update_input" => {
            let patch = ["input", "args", "updatedInput"].into_iter().map(|key| action.get(key)).find(|it| it.is_map());
            let patch = patch.ok_or_else(|| action.problem("missing-field", "`update_input` needs an `input` map"))?;
            Effect::Retry(patch.read()?)
        }
        _ => {
            let prompt = ["prompt", "policy", "reason"].into_iter().find_map(|key| action.get(key).text());
            let prompt = prompt.unwrap_or("Is this safe, and within what the user asked for?").into();
            Effect::Judge(Box::new(Judge { prompt, evaluator: compiler.evaluator.clone(), ..Judge::default() }))
        }
    })
}

fn conditions(matcher: &Node, kind: EventKind, approves: bool, compiler: &mut Compiler<'_>) -> Checked<Vec<Condition>> {
    if !matcher.is_map() && !matcher.is_null() {
        return Err(matcher.problem("bad-type", "`matcher` must be a map, such as {\"path\": \"vendor/\"}"));
    }
    let mut conditions = Vec::new();
    for entry in matcher.entries().iter().filter(|entry| !entry.value.items().is_empty() || entry.key != "args") {
        let (key, node) = (entry.key.as_str(), &entry.value);
        let texts = || node.read::<OneOrMany<&str>>();
        match key {
            _ if node.is_null() => {}
            "path" | "tool" | "args" if !kind.has(Traits::TOOL) => {
                return Err(node.problem("never-fires", format!("{kind} has no tool call to match; remove `{key}`")));
            }
            "path" if approves => conditions.push(compiler.path(node, &texts()?, Reach::Itself, Access::BOTH)?),
            "path" => conditions.push(in_any_string(node, &texts()?, compiler)?),
            "tool" => conditions.push(Condition::Field("tool_name", names(node, &texts()?)?)),
            "source" => {
                let texts = texts()?;
                if let Some(meant) = texts.iter().find_map(|text| near_miss(text, &SOURCES)) {
                    compiler.warn(node, "never-fires", format!("no task has this source; did you mean `{meant}`?"));
                } else {
                    let message = "this rule needs a host that sends the task's `source`, and no coding agent does";
                    compiler.report(Severity::Note, node.problem("needs-source", message));
                }
                conditions.push(Condition::Field("source", names(node, &texts)?));
            }
            "args" => {
                for test in node.items() {
                    conditions.push(args_test(test, compiler)?);
                }
            }
            _ => {
                let hint = suggestion(key, ["path", "tool", "source", "args"].into_iter());
                return Err(node.problem("unknown-field", format!("unknown field `{key}`{hint}")));
            }
        }
    }
    Ok(conditions)
}

/// Neo checks a `path` against every string of a call, so it also names hosts, and values that are no file.
fn in_any_string(node: &Node, paths: &[&str], compiler: &Compiler<'_>) -> Checked<Condition> {
    let mut readings = vec![compiler.path(node, paths, Reach::Itself, Access::BOTH)?];
    let bad = |why| node.problem("bad-path", why);
    let (exempt, named): (Vec<&str>, Vec<&str>) = paths.iter().partition(|path| path.starts_with('!'));
    let hosts = named.iter().filter(|path| exempt.is_empty() && !path.contains('/'));
    let hosts = hosts.map(|host| Wildcard::glob(&host.to_lowercase())).collect::<Result<Vec<_>, _>>().map_err(bad)?;
    readings.extend((!hosts.is_empty()).then_some(Condition::Host(HostRule::of(hosts))));
    let unless: String = exempt.iter().map(|path| format!("(?!{})", whole_string(&path[1..]))).collect();
    let regexes = named.iter().map(|path| Pattern::new(&format!("^{unless}{}", whole_string(path))));
    readings.push(Condition::Pattern(regexes.collect::<Result<_, _>>().map_err(bad)?));
    Ok(Condition::AnyOf(readings))
}

/// A regex for a string that is this path and no more. Wildcards stop at a space, so that prose does not match.
fn whole_string(path: &str) -> String {
    let mut regex =
        String::from(if path.starts_with(['/', '~']) || path.starts_with("./") { "" } else { r"(?:\S*/)?" });
    let (mut rest, mut braces) = (path.strip_suffix('/').unwrap_or(path), 0);
    while let Some(c) = rest.chars().next() {
        let class = rest.strip_prefix('[').and_then(|inner| inner.split_once(']')).filter(|(it, _)| !it.is_empty());
        let (piece, length) = match (c, class) {
            ('*', _) if rest.starts_with("**/") => (r"(?:\S*/)?".into(), 3),
            ('*', _) if rest.starts_with("**") => (r"\S+".into(), 2),
            ('*', _) => (r"[^/\s]*".into(), 1),
            ('?', _) => (r"[^/\s]".into(), 1),
            (_, Some((members, _))) => {
                let (start, listed) = members.strip_prefix(['!', '^']).map_or(("[", members), |it| ("[^", it));
                (format!("{start}{}]", regex_syntax::escape(listed).replace(r"\-", "-")), members.len() + 2)
            }
            ('{', _) => ("(?:".into(), 1),
            (',', _) if braces > 0 => ("|".into(), 1),
            ('}', _) if braces > 0 => (")".into(), 1),
            _ => (regex_syntax::escape(&rest[..c.len_utf8()]), c.len_utf8()),
        };
        braces += i32::from(piece == "(?:") - i32::from(piece == ")");
        regex.push_str(&piece);
        rest = &rest[length..];
    }
    regex + if path.ends_with('/') { r"(?:/\S*)?$" } else { "$" }
}

fn args_test(test: &Node, compiler: &mut Compiler<'_>) -> Checked<Condition> {
    let operator = required(test, "op")?;
    if operator != "is_secret" && test.entries().iter().all(|entry| entry.key != "value") {
        return Err(test.problem("missing-field", format!("`{operator}` needs a `value`")));
    }
    let path = required(test, "path")?;
    compiler.check_field_path(test.get("path"), path);
    field_test(path, operator, test.get("value"))
}

//! A group's `matcher`: a list of names or a regex, tested against one field of the event.

use crate::event::{EventKind, Traits};
use crate::matching::matcher::{Condition, Name, Pattern};
use crate::matching::wildcard::Wildcard;
use crate::policy::diagnostic::suggestion;
use crate::policy::dialect::Compiler;
use crate::policy::dialect::mistakes::{after_glob_star, branches, near_miss};
use crate::policy::document::{Checked, Node};
use crate::policy::hook::Dialect;

pub(super) const TOOLS: [&str; 13] = [
    "Bash",
    "Read",
    "Write",
    "Edit",
    "MultiEdit",
    "Glob",
    "Grep",
    "WebFetch",
    "WebSearch",
    "NotebookEdit",
    "Task",
    "Agent",
    "Skill",
];

/// The values of the matched field, where they are few. The first is assumed when a host sends none.
fn known_values(kind: EventKind) -> &'static [&'static str] {
    match kind {
        EventKind::SessionStart => &["startup", "resume", "clear", "compact", "fork"],
        EventKind::PreCompact | EventKind::PostCompact => &["auto", "manual"],
        EventKind::Setup => &["init", "maintenance"],
        EventKind::SessionEnd => {
            &["other", "clear", "resume", "logout", "prompt_input_exit", "bypass_permissions_disabled"]
        }
        _ => &[],
    }
}

/// The names in a matcher that is not a regex.
fn exact_names(text: &str, kind: EventKind, dialect: Dialect) -> Option<Vec<&str>> {
    let is_wide = dialect == Dialect::Claude && !matches!(kind, EventKind::FileChanged | EventKind::StopFailure);
    let is_exact = |c: char| c.is_ascii_alphanumeric() || "_|".contains(c) || is_wide && "-, ".contains(c);
    text.chars().all(is_exact).then(|| text.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty()).collect())
}

fn regex(text: &str, dialect: Dialect) -> Result<Pattern, String> {
    if dialect == Dialect::Syntic { Pattern::whole(text) } else { Pattern::new(text) }
}

fn selects(text: &str, value: &str, kind: EventKind, dialect: Dialect) -> bool {
    match exact_names(text, kind, dialect) {
        Some(names) => names.contains(&value),
        None => regex(text, dialect).is_ok_and(|pattern| matches!(pattern.find(value), Ok(Some(_)))),
    }
}

/// `None` if the group runs on every event of its kind.
pub(super) fn condition(node: &Node, kind: EventKind, dialect: Dialect) -> Checked<Option<Condition>> {
    let not_text = |_| node.problem("bad-matcher", "`matcher` must be text, such as \"Edit|Write\"");
    let text = node.read::<Option<&str>>().map_err(not_text)?.unwrap_or_default();
    let Some(field) = kind.matcher_field().filter(|_| !matches!(text, "" | "*")) else { return Ok(None) };
    let exactly = |name: &str| Name::Wildcard(Wildcard::Exact(name.into()));
    let mut names = match exact_names(text, kind, dialect) {
        Some(names) => names.into_iter().map(exactly).collect(),
        None => {
            let invalid = |why| format!("{why}; this selects nothing until it is mended, as in \"Edit|Write\"");
            vec![Name::Regex(regex(text, dialect).map_err(|why| node.problem("bad-regex", invalid(why)))?)]
        }
    };
    // `Task` is the former name of `Agent`.
    if field == "tool_name" && text.contains("Task") && selects(text, "Task", kind, dialect) {
        names.push(exactly("Agent"));
    }
    if known_values(kind).first().is_some_and(|usual| selects(text, usual, kind, dialect)) {
        names.push(exactly(""));
    }
    Ok(Some(Condition::Field(field, names)))
}

/// Reports a matcher that selects nothing, or not what was meant.
pub(super) fn check(node: &Node, kind: EventKind, compiler: &mut Compiler<'_>) -> Checked<()> {
    let (text, dialect) = (node.text().unwrap_or_default(), compiler.dialect());
    if matches!(text, "" | "*" | ".*") {
        return condition(node, kind, dialect).map(drop);
    }
    if kind.matcher_field().is_none() {
        compiler.warn(
            node,
            "ignored-matcher",
            format!("{kind} ignores its matcher and runs every time; remove `{text}`"),
        );
    }
    compiler.check_escapes(node);
    let flaw = match kind.matcher_field() {
        Some(_) if text.trim_matches([' ', '|', ',']).is_empty() && exact_names(text, kind, dialect).is_some() => {
            Some("this matcher names nothing, so it selects nothing; for everything, write \"*\"".into())
        }
        _ if kind.has(Traits::TOOL) => tool_flaw(text, kind, dialect),
        _ => value_flaw(text, kind, dialect),
    };
    if let Some(message) = flaw {
        compiler.warn(node, "bad-matcher", message);
    }
    condition(node, kind, dialect).map(drop)
}

fn value_flaw(text: &str, kind: EventKind, dialect: Dialect) -> Option<String> {
    let values = known_values(kind);
    let is_dead = !values.is_empty() && !values.iter().any(|value| selects(text, value, kind, dialect));
    is_dead.then(|| format!("`{text}` selects no {kind} event{}", suggestion(text, values.iter().copied())))
}

fn tool_flaw(text: &str, kind: EventKind, dialect: Dialect) -> Option<String> {
    if tests_arguments(text) {
        let fix = "name the tool, and put the rest in the handler's `if`, as in \"Bash(git *)\" or \"Edit(*.py)\"";
        return Some(format!("a matcher sees only the tool's name, so `{text}` selects nothing by the rest; {fix}"));
    }
    if let Some(names) = exact_names(text, kind, dialect) {
        return names.iter().find_map(|name| name_flaw(name, &names));
    }
    if text.contains([' ', ',']) && !text.contains('{') {
        return Some(format!(
            "`{text}` is read as a regex, and no name holds a space or comma; separate names with `|`"
        ));
    }
    let listed = text.strip_prefix("^(").and_then(|rest| rest.strip_suffix(")$")).filter(|it| !it.contains(['(', '?']));
    let branches = branches(listed.unwrap_or(text));
    let names: Vec<_> = branches.iter().map(|branch| branch.trim_matches(['^', '$'])).collect();
    branches.iter().zip(&names).find_map(|(branch, name)| {
        let is_whole = dialect == Dialect::Syntic || listed.is_some() || branch.ends_with('$');
        if after_glob_star(name)
            .is_some_and(|rest| is_whole || rest.starts_with(|c: char| c == '_' || c.is_alphabetic()))
        {
            return Some(format!(
                "`{text}` is read as a regex, in which `*` repeats a letter; write `.*` for any text"
            ));
        }
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let starts_whole = dialect == Dialect::Syntic || listed.is_some() || branch.starts_with('^');
        name_flaw(name, &names).filter(|_| is_name && is_whole && starts_whole)
    })
}

/// Whether the author wrote a permission rule, an expression or a file pattern where a tool's name belongs.
fn tests_arguments(text: &str) -> bool {
    // `Bash(Output)?` and `Edit(s)?` are regexes, and `Bash(.*)` happens to work as one.
    let is_specifier =
        |rest: &str| !rest.starts_with(char::is_uppercase) && !rest.starts_with(".*)") && !rest.starts_with('?');
    let has_rule = |tool: &&str| {
        let opening = format!("{tool}(");
        text.split(&opening).skip(1).any(is_specifier) && !text.contains(")?")
    };
    let has_tool_prefix = |tool: &&str| text.starts_with(&format!("{tool}:"));
    let is_file_pattern = !text.contains("mcp__") && ["/", "\\.", "*."].iter().any(|sign| text.contains(sign));
    let is_expression = ["==", "&&", "\""].iter().any(|sign| text.contains(sign));
    TOOLS.iter().any(has_rule) || TOOLS.iter().any(has_tool_prefix) || is_file_pattern || is_expression
}

fn name_flaw(name: &str, listed: &[&str]) -> Option<String> {
    let bare = name.trim_end_matches('_');
    if let Some(tool) = near_miss(name, &TOOLS).filter(|tool| !listed.contains(tool)) {
        Some(format!("names are compared exactly, case included; for `{name}`, did you mean `{tool}`?"))
    } else if name.starts_with("mcp__") && bare.matches("__").count() < 2 {
        Some(format!("no tool is called just `{name}`; write `{bare}__.*`"))
    } else if name.contains(' ') {
        Some(format!("no tool is called `{name}`; separate names with `|`, and test a command in the handler's `if`"))
    } else {
        None
    }
}

//! A `command` handler: its variables, its shell line or its words, and the mistakes that people make in them.

use crate::event::EventKind;
use crate::policy::diagnostic::Severity;
use crate::policy::dialect::Compiler;
use crate::policy::dialect::compiler::required;
use crate::policy::dialect::script::{Launch, bash_syntax, sole_program, variables_in};
use crate::policy::document::{Checked, Node};
use crate::policy::hook::Script;

/// People expect variables that start with `CLAUDE_` or `SYNTIC_` and then one of these, but no agent sets them.
const INVENTED: [&str; 7] =
    ["TOOL_", "FILE_PATH", "USER_PROMPT", "PROMPT", "NOTIFICATION", "HOOK_EVENT", "BASH_COMMAND"];
/// Those that people also expect with no prefix.
const INVENTED_BARE: [&str; 4] = ["TOOL_INPUT", "TOOL_NAME", "TOOL_OUTPUT", "FILE_PATH"];

/// `None` if it would call hookline itself.
pub(super) fn script(node: &Node, kind: EventKind, compiler: &mut Compiler<'_>) -> Checked<Option<Script>> {
    let command = node.near("command");
    let folders = folder_variables(compiler);
    let launch =
        Launch { base: compiler.project(), variables: [compiler.switches.environment(), folders.clone()].concat() };
    if command.is_list() || node.has("args") {
        let words = command.items().iter().chain(node.get("args").items()).map(Node::read::<String>);
        let words = words.collect::<Checked<Vec<_>>>()?;
        check_plugin_variables(command, &words.join(" "), compiler)?;
        let argv = words.into_iter().map(|word| fill_folders(word, &folders)).collect();
        return compiler.argv(command, argv, launch);
    }
    let line = required(node, "command")?;
    check_plugin_variables(command, line, compiler)?;
    if node.get("shell").text() == Some("powershell") {
        return compiler.argv(command, ["pwsh", "-NoProfile", "-Command", line].map(String::from).into(), launch);
    }
    check_line(command, line, kind, &launch, compiler);
    let quoted = quote_folders(line, &folders);
    if quoted != line {
        let message =
            "this folder variable has no quotes, so the agent breaks on a path with a space; put it in double quotes";
        compiler.report(Severity::Note, command.problem("unquoted-variable", message));
    }
    compiler.line(command, &free_from_single_quotes(&quoted, &folders), launch)
}

/// Scripts move between the two agents, so each gets both spellings.
fn folder_variables(compiler: &Compiler<'_>) -> Vec<(String, String)> {
    let plugin = compiler.plugin_root().unwrap_or_else(|| compiler.folder.clone());
    let data = format!("{}/.{}/plugins/data/{}", compiler.around.home, compiler.dialect().name(), plugin_id(&plugin));
    let values = [("PROJECT_DIR", compiler.project()), ("PLUGIN_ROOT", plugin), ("PLUGIN_DATA", data)];
    let spelt = |agent: &str| values.clone().map(|(name, value)| (format!("{agent}_{name}"), value));
    [spelt("CLAUDE"), spelt("SYNTIC")].concat()
}

/// An installed plugin is in `plugins/cache/<marketplace>/<name>/<version>`, and its data outlives the version.
fn plugin_id(root: &str) -> String {
    match root.rsplit('/').collect::<Vec<_>>().as_slice() {
        [_, name, marketplace, "cache", "plugins", ..] => format!("{name}-{marketplace}"),
        names => names.first().copied().unwrap_or_default().into(),
    }
}

fn fill_folders(word: String, folders: &[(String, String)]) -> String {
    folders.iter().fold(word, |word, (name, value)| word.replace(&format!("${{{name}}}"), value))
}

fn check_plugin_variables(command: &Node, text: &str, compiler: &mut Compiler<'_>) -> Checked<()> {
    if text.contains("${user_config.") {
        let message = "`${user_config...}` is not filled in; have the script read `$CLAUDE_PLUGIN_OPTION_<KEY>`";
        return Err(command.problem("unset-variable", message));
    }
    let is_settings_file = compiler.owner().is_some() && !compiler.folder.contains("/skills/");
    if is_settings_file && text.contains("_PLUGIN_ROOT") && !text.contains("_PLUGIN_ROOT:-") {
        let message = "the agent sets the plugin root only for a plugin's hooks; start from \"$CLAUDE_PROJECT_DIR\"";
        compiler.warn(command, "unset-variable", message);
    }
    Ok(())
}

fn check_line(command: &Node, line: &str, kind: EventKind, launch: &Launch, compiler: &mut Compiler<'_>) {
    let is_set = |name: &str| {
        let is_assigned = [format!("{name}="), format!(" {name};"), format!("for {name} ")];
        is_assigned.iter().any(|sign| line.contains(sign)) || launch.variables.iter().any(|(set, _)| set == name)
    };
    if let Some(name) = variables_in(line).find(|name| is_invented(name) && !is_set(name)) {
        let message = format!("no agent sets `${name}`; read the event from standard input, as with `jq .tool_input`");
        compiler.warn(command, "unset-variable", message);
    }
    if let Some(start) = ["${tool.", "${tool_input.", "{{tool", "{{file"].into_iter().find(|it| line.contains(it)) {
        let message = format!("no agent fills in `{start}...` in a command; read the event from standard input");
        compiler.warn(command, "unset-variable", message);
    }
    // A guard whose program is not installed lets every call through.
    if let Some(program) = sole_program(line).filter(|program| kind.is_gate() && !program.contains('.')) {
        compiler.check_program(command, program);
    }
    if kind == EventKind::PreToolUse && blocks_with_exit_one(line) {
        compiler.warn(command, "exit-one", "`exit 1` reports a failure and lets the call run; `exit 2` blocks it");
    }
    if let Some(syntax) = bash_syntax(line) {
        let message =
            format!("`{syntax}` is bash, and the agent runs `sh`; move this into a script with `#!/bin/bash`");
        compiler.report(Severity::Note, command.problem("bash-syntax", message));
    }
}

fn is_invented(name: &str) -> bool {
    match name.strip_prefix("CLAUDE_").or(name.strip_prefix("SYNTIC_")) {
        Some(ending) => name != "SYNTIC_FILE_PATH" && INVENTED.iter().any(|start| ending.starts_with(start)),
        None => INVENTED_BARE.iter().any(|start| name.starts_with(start)),
    }
}

/// Whether the line prints a complaint and exits with 1, and has no real way to block.
fn blocks_with_exit_one(line: &str) -> bool {
    let complains = line
        .split_once("exit 1")
        .is_some_and(|(before, after)| before.contains("echo ") && !after.starts_with(|c: char| c.is_ascii_digit()));
    complains && !["exit 2", "ecision"].iter().any(|sign| line.contains(sign))
}

/// The `$NAME`, `${NAME}` or `${NAME:-default}` that `text` starts with, if it is one of these variables.
fn leading_variable<'t>(text: &'t str, variables: &[(String, String)]) -> Option<&'t str> {
    let name = variables_in(text).next().filter(|name| variables.iter().any(|(known, _)| known == name))?;
    if text[1..].starts_with(name) {
        return Some(&text[..=name.len()]);
    }
    let braced = &text[..=text.find('}')?];
    (braced.strip_prefix("${")?.starts_with(name) && !braced[2..].contains(['{', '"', '\''])).then_some(braced)
}

/// The agent fills in `${NAME}` as text, so it works at the start of a single-quoted word too.
fn free_from_single_quotes(line: &str, variables: &[(String, String)]) -> String {
    let free = |line: String, name: &String| line.replace(&format!(" '${{{name}}}"), &format!(" \"${{{name}}}\"'"));
    variables.iter().map(|(name, _)| name).fold(format!(" {line}"), free).split_off(1)
}

/// `line` with double quotes around each of these variables that has none.
fn quote_folders(line: &str, variables: &[(String, String)]) -> String {
    let (mut out, mut rest, mut quote) = (String::new(), line, None);
    while let Some(c) = rest.chars().next() {
        if c == '$'
            && quote.is_none()
            && let Some(variable) = leading_variable(rest, variables)
        {
            out.extend(["\"", variable, "\""]);
            rest = &rest[variable.len()..];
            continue;
        }
        let mut length = c.len_utf8();
        match c {
            '\\' if quote != Some('\'') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
        out.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    out
}

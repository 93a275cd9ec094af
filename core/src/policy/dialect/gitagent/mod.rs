//! GitAgent's `hooks/hooks.yaml`, and the `provides.hooks` of its plugins.

mod wire;

use std::path::Path;
use std::time::Duration;

pub(super) use wire::{fit, input, read};

use super::compiler::{flag, number, required, seconds};
use super::{Compiler, script, script_files};
use crate::event::EventKind;
use crate::matching::footprint::Footprint;
use crate::matching::paths;
use crate::policy::diagnostic::{Severity, suggestion};
use crate::policy::document::{Checked, Entry, Node, Problem};
use crate::policy::hook::{Effect, Hook, Script};

/// GitAgent's names for events.
pub(crate) const EVENTS: [(&str, EventKind); 10] = [
    ("on_session_start", EventKind::SessionStart),
    ("pre_tool_use", EventKind::PreToolUse),
    ("post_tool_failure", EventKind::PostToolUseFailure),
    ("pre_query", EventKind::BeforeModel),
    ("post_response", EventKind::AfterModel),
    ("file_changed", EventKind::FileChanged),
    ("on_error", EventKind::Error),
    // Real files use these too.
    ("post_tool_use", EventKind::PostToolUse),
    ("pre_response", EventKind::AfterModel),
    ("on_session_end", EventKind::SessionEnd),
];

/// A script that only calls hookline is shorter than this.
const LONGEST_SHIM: usize = 4096;

pub(super) fn is_event(name: &str) -> bool {
    EVENTS.iter().any(|(known, _)| *known == name)
}

/// GitAgent's own page writes `- script:name.sh`, which is not valid YAML once a description follows.
/// Returns the text with the spaces put in, and a warning for each. `None` if none is missing.
pub(crate) fn mend(text: &str) -> Option<(String, Vec<Problem>)> {
    if !text.contains("script:") {
        return None;
    }
    let (mut mended, mut warnings) = (String::new(), Vec::new());
    for (line, text) in (1..).zip(text.split_inclusive('\n')) {
        let value = text.trim_start_matches([' ', '-']).strip_prefix("script:");
        if value.is_some_and(|value| value.starts_with(|c: char| !c.is_whitespace())) {
            mended.push_str(&text.replacen(':', ": ", 1));
            let message = "YAML needs a space after `script:`; add one".into();
            warnings.push(Problem { line, code: "missing-space", message });
        } else {
            mended.push_str(text);
        }
    }
    (!warnings.is_empty()).then_some((mended, warnings))
}

pub(super) fn compile(document: &Node, compiler: &mut Compiler<'_>) {
    let is_plugin = document.has("provides");
    let in_hooks_folder = compiler.folder.strip_suffix("/hooks").filter(|_| !is_plugin);
    let agent = paths::absolute("/", in_hooks_folder.unwrap_or(&compiler.folder));
    let hooks = if is_plugin { document.get("provides") } else { document }.get("hooks");
    if !hooks.is_map() && !hooks.items().is_empty() {
        let message = "`hooks` is a map from events to lists, such as `pre_tool_use: [{script: guard.sh}]`";
        compiler.report(Severity::Error, hooks.problem("bad-type", message));
    }
    for entry in document.entries().iter().filter(|entry| is_event(&entry.key)) {
        let message = format!("`{}` is outside `hooks`, where GitAgent ignores it; move it inside", entry.key);
        compiler.report(Severity::Warning, Problem { line: entry.line, code: "no-wrapper", message });
        event(entry, &agent, compiler);
    }
    for entry in hooks.entries() {
        event(entry, &agent, compiler);
    }
}

fn event(entry: &Entry, agent: &str, compiler: &mut Compiler<'_>) {
    let Some((event_name, kind)) = EVENTS.into_iter().find(|(name, _)| *name == entry.key) else {
        let hint = suggestion(&entry.key, EVENTS.into_iter().map(|(name, _)| name));
        let message = format!("GitAgent has no event `{}`{hint}", entry.key);
        return compiler.report(Severity::Error, Problem { line: entry.line, code: "unknown-event", message });
    };
    for node in entry.value.items() {
        let compiled = compiler.attempt(|compiler| {
            compiler.check_fields(node, &["script", "timeout", "fail_open", "compliance", "baseDir", "env"]);
            let Some(script) = script(node, agent, compiler)? else { return Ok(None) };
            let effect = Effect::Script(Box::new(Script { event_name, ..script }));
            Ok(Some(Hook {
                timeout: timeout(node, compiler)?,
                fails_closed: flag(node, "fail_open")? == Some(false),
                ..compiler.hook(node, vec![kind], Vec::new(), effect)
            }))
        });
        compiler.hooks.extend(compiled.flatten());
    }
}

fn timeout(node: &Node, compiler: &mut Compiler<'_>) -> Checked<Duration> {
    let mut timeout = number(node, "timeout")?.filter(|timeout| *timeout > 0.0).unwrap_or(10.0);
    if timeout >= 1000.0 {
        timeout /= 1000.0;
        let message = format!("`timeout` is in seconds; this is taken as milliseconds, so write {timeout}");
        compiler.warn(node.get("timeout"), "timeout-unit", message);
    }
    Ok(seconds(timeout))
}

/// `None` if it would call hookline itself.
fn script(node: &Node, agent: &str, compiler: &mut Compiler<'_>) -> Checked<Option<Script>> {
    let base = node.get("baseDir").text().map(|base| paths::absolute(agent, base));
    let path = locate(node, base.as_deref(), agent, compiler)?;
    let (file, place) = (Path::new(&path), node.near("script"));
    let source = script_files::head(file);
    if source.len() < LONGEST_SHIM && compiler.passes_over(place, &Footprint::of_line(&source, agent, "/", &[]), agent)
    {
        return Ok(None);
    }
    let mut argv = interpreter(file, &source);
    if compiler.check_file(place, file, script_files::program_in(&argv)) {
        compiler.check_interpreter(place, &argv);
    }
    argv.push(path.clone());
    Ok(Some(Script {
        argv,
        folder: Some(base.as_deref().unwrap_or(agent).into()),
        files: vec![file.into()],
        inherits: node.get("env").read::<Option<_>>()?.unwrap_or_default(),
        ..Script::default()
    }))
}

/// The absolute path of an entry's script.
fn locate(node: &Node, base: Option<&str>, agent: &str, compiler: &mut Compiler<'_>) -> Checked<String> {
    let name = node.text().map_or_else(|| required(node, "script"), Ok)?;
    let place = node.near("script");
    if name.ends_with(".md") {
        return Err(place.problem("bad-value", format!("`{name}` is a document; name a script that can be run")));
    }
    let mut path = paths::absolute(base.unwrap_or(&compiler.folder), name);
    let from_agent = paths::absolute(agent, name);
    if !Path::new(&path).exists() && Path::new(&from_agent).exists() {
        compiler.warn(
            place,
            "script-path",
            format!("GitAgent looks for `{name}` inside hooks/; give the path from there"),
        );
        path = from_agent;
    }
    if paths::beneath(agent, &path).is_none() {
        return Err(place.problem("script-path", format!("`{name}` is outside the agent's folder; move it inside")));
    }
    Ok(path)
}

/// From the `#!` line, or else the extension.
fn interpreter(file: &Path, source: &str) -> Vec<String> {
    let shebang = script_files::shebang(source);
    // `sh` reads a folder as an empty script, which would allow. Run as a program, it fails.
    if !shebang.is_empty() || file.is_dir() {
        return shebang;
    }
    let program = match file.extension().and_then(|extension| extension.to_str()) {
        Some("js" | "mjs" | "cjs" | "ts" | "mts") => "node",
        Some("py") => "python3",
        Some("bash") => "bash",
        Some("rb") => "ruby",
        Some("pl") => "perl",
        Some("ps1") => "pwsh",
        _ if script::bash_syntax(source).is_some() => "bash",
        _ => "sh",
    };
    vec![program.into()]
}

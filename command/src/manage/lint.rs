//! `hookline lint`: every hook that cannot fire, or probably does not do what was meant.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hookline::{Diagnostic, Lint, Severity};

use super::terminal::{self, count};
use crate::failure::Exit;
use crate::policy::PolicyArgs;

#[derive(clap::Args)]
#[command(after_help = "Exit code: 1 if there is an error or no policy file, else 0.

Examples:
  hookline lint
  hookline lint .claude/settings.json --json
  hookline lint --dialect claude --strict")]
pub(crate) struct Args {
    /// Files of any dialect [default: the managed, user and project scopes]
    files: Vec<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(policy: &PolicyArgs, Args { files, strict, json }: Args) -> Exit {
    let policy = PolicyArgs { config: [policy.config.clone(), files].concat(), ..policy.clone() };
    let mut lint = Lint::of(policy.options())?;
    lint.diagnostics.extend(emptiness(&lint, &policy));
    let tally = |severity| lint.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
    let (errors, warnings) = (tally(Severity::Error), tally(Severity::Warning));
    if json {
        terminal::print_json(&lint)?;
    } else {
        let mut out = anstream::stdout().lock();
        lint.diagnostics.iter().try_for_each(|diagnostic| terminal::diagnostic(&mut out, diagnostic))?;
        let (hooks, files) = (count(lint.hooks, "hook"), count(lint.files.len(), "file"));
        writeln!(out, "{hooks} in {files}: {}, {}", count(errors, "error"), count(warnings, "warning"))?;
    }
    Ok(ExitCode::from(u8::from(errors > 0 || strict && warnings > 0)))
}

/// A clean report on nothing would pass for a working guard.
fn emptiness(lint: &Lint, policy: &PolicyArgs) -> Vec<Diagnostic> {
    if lint.files.is_empty() {
        let message = "no policy file was found; name one, pass --dialect, or run `hookline init`";
        return vec![Diagnostic::new(Severity::Error, "no-policy", message)];
    }
    let is_explained = |file: &Path| {
        let is_about = |it: &&Diagnostic| it.file.as_ref().is_some_and(|name| file.ends_with(name));
        lint.diagnostics.iter().filter(is_about).any(|it| it.severity == Severity::Error || it.code == "no-hooks")
    };
    let has_hooks = |file: &Path| lint.entries.iter().any(|hook| hook.file.as_deref() == Some(file));
    let warning = |file: &PathBuf| {
        // Among others, a discovered file may be there for its includes, limits or other settings.
        let is_named = policy.config.iter().any(|named| std::path::absolute(named).is_ok_and(|named| named == *file));
        let severity = if lint.hooks == 0 || is_named && !has_entries(file, "include") {
            Severity::Warning
        } else {
            Severity::Note
        };
        let mut diagnostic = Diagnostic::new(severity, "no-hooks", "this file holds no hooks");
        diagnostic.file = Some(file.strip_prefix(&lint.root).unwrap_or(file).display().to_string());
        diagnostic
    };
    lint.files
        .iter()
        .filter(|file| !has_hooks(file) && !is_explained(file) && !has_entries(file, "use"))
        .map(warning)
        .collect()
}

fn has_entries(file: &Path, key: &str) -> bool {
    let document = std::fs::read(file).ok().and_then(|bytes| hookline::read_document(&bytes).ok());
    document.is_some_and(|document| {
        !document[key].is_null() && document[key].as_array().is_none_or(|entries| !entries.is_empty())
    })
}

//! `hookline trust`: a person reads what a project's hooks will run, and approves it.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use hookline::{Engine, HookState, Review, Snapshot, Trust};
use serde_json::Value;

use super::terminal::{self, BAD, BOLD, DIM, WARY, count, nearby, paint};
use crate::failure::{Exit, Failure};
use crate::policy::PolicyArgs;

#[derive(clap::Args)]
#[command(after_help = "Deny and ask rules need no trust. Without a terminal or --yes, nothing is approved.

Examples:
  hookline trust
  hookline trust scan-writes    this hook alone
  hookline trust --json         see what waits, and approve nothing")]
pub(crate) struct Args {
    /// The hooks to approve [default: all that wait]
    #[arg(value_name = "HOOK")]
    ids: Vec<String>,
    /// Approve without asking
    #[arg(short, long)]
    yes: bool,
    /// Print the hooks that wait as a JSON list. They are approved only with --yes
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(policy: &PolicyArgs, Args { ids, yes, json }: Args) -> Exit {
    let engine = policy.open()?;
    let hooks = engine.hooks();
    if let Some(id) = ids.iter().find(|id| !hooks.iter().any(|hook| hook.id == **id)) {
        return Err(Failure::Refused(format!("there is no hook `{id}`; `hookline list` shows them all")));
    }
    let mut reviews = engine.untrusted()?;
    let is_off = |id: &str| hooks.iter().any(|hook| hook.id == id && hook.state == HookState::Disabled);
    reviews.retain(|review| if ids.is_empty() { !is_off(&review.hook.id) } else { ids.contains(&review.hook.id) });
    if json {
        if yes {
            approve(&engine, &reviews)?;
            reviews.iter_mut().for_each(|review| review.trust = Trust::Trusted);
        }
        return terminal::print_json(&reviews);
    }
    let mut out = anstream::stdout();
    if reviews.is_empty() {
        let why = if engine.files().is_empty() { ": no policy file was found" } else { "" };
        writeln!(out, "Nothing waits for trust{why}.")?;
        return Ok(ExitCode::SUCCESS);
    }
    reviews.iter().try_for_each(|review| show(&mut out, review))?;
    let hooks = count(reviews.len(), "hook");
    terminal::confirm(&format!("Let {hooks} run with your permissions?"), yes, "nothing was trusted")?;
    approve(&engine, &reviews)?;
    writeln!(out, "Trusted {hooks}.")?;
    Ok(ExitCode::SUCCESS)
}

/// Approves the hooks as they were shown.
fn approve(engine: &Engine, reviews: &[Review]) -> Result<(), Failure> {
    let fingerprints: Vec<_> = reviews.iter().map(|review| review.current.fingerprint.clone()).collect();
    let approved = engine.trust(&fingerprints)?.len();
    if approved < reviews.len() {
        let changed = count(reviews.len() - approved, "hook");
        return Err(Failure::Refused(format!("{changed} changed meanwhile and stayed untrusted; run this again")));
    }
    Ok(())
}

fn show(out: &mut impl Write, Review { hook, trust, current, approved, .. }: &Review) -> io::Result<()> {
    let standing = if *trust == Trust::Changed { "changed" } else { "new" };
    let place = hook.file.as_deref().map(nearby).unwrap_or_default();
    let line = hook.line.map(|line| format!(":{line}")).unwrap_or_default();
    let events = hook.on.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
    writeln!(out, "{}  {}  {} on {events}  {place}{line}", paint(BOLD, &hook.id), paint(WARY, standing), hook.action)?;
    let before = approved.as_ref().map(parts).unwrap_or_default();
    for (name, text) in parts(current) {
        writeln!(out, "  {}", paint(BOLD, &name))?;
        let Some(text) = text else {
            writeln!(out, "    {}", paint(BAD, "This file is missing, or cannot be read."))?;
            continue;
        };
        // Split on `\n` alone: to a shell, a carriage return is part of the line.
        for line in text.split_terminator('\n') {
            writeln!(out, "    {DIM}|{DIM:#} {}", terminal::source_line(line))?;
        }
        let earlier = before.iter().find(|(known, _)| *known == name).and_then(|(_, text)| text.as_ref());
        if let Some(earlier) = earlier.filter(|earlier| **earlier != text) {
            writeln!(out, "  {}", paint(WARY, format!("{name}, against what was approved")))?;
            terminal::diff(out, earlier, &text)?;
        }
    }
    caveats(current, approved.as_ref()).iter().try_for_each(|caveat| writeln!(out, "  {}", paint(WARY, caveat)))?;
    writeln!(out)
}

/// The hook's entry and its scripts, by name.
fn parts(snapshot: &Snapshot) -> Vec<(String, Option<String>)> {
    let spread = |line: &str| serde_json::from_str(line).map_or_else(|_| line.into(), |it: Value| format!("{it:#}"));
    let entry = snapshot.config.lines().map(|line| spread(line) + "\n").collect();
    let scripts =
        snapshot.scripts.iter().map(|(path, text)| (format!("script {}", nearby(path.as_ref())), text.clone()));
    std::iter::once(("entry".into(), Some(entry))).chain(scripts).collect()
}

/// Where what is shown is not all that would run.
fn caveats(current: &Snapshot, approved: Option<&Snapshot>) -> Vec<String> {
    let mut caveats = Vec::new();
    if current.config.contains("[REDACTED]") {
        caveats.push("Part of the entry is masked above as a credential; read it in the policy file too.".into());
    }
    for (path, text) in &current.scripts {
        let (path, Some(text)) = (Path::new(path), text) else { continue };
        let is_whole = path.metadata().is_ok_and(|file| file.len() == text.len() as u64)
            && std::fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
        if !is_whole {
            caveats.push(format!("{} is cut short or has credentials masked above; read the file too.", nearby(path)));
        }
    }
    if approved.is_some_and(|approved| parts(approved) == parts(current)) {
        caveats.push("The change is in a part that is not shown above.".into());
    }
    caveats
}

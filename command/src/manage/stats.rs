//! `hookline stats`: which hooks fire, which never do, and which people nearly always override.

use std::io::{self, Write};
use std::process::ExitCode;

use hookline::{HookInfo, HookState, HookStats, LogFilter, Scope};

use super::log::moment;
use super::terminal::{self, BAD, BOLD, DIM, PLAIN, WARY, paint, since};
use crate::failure::Exit;
use crate::policy::{PolicyArgs, note_no_policy};

/// Fewer answers than this say little about a hook.
const ENOUGH_ANSWERS: u64 = 5;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookline stats
  hookline stats --since 7d --json")]
pub(crate) struct Args {
    /// No older than this: a span such as 2h or 7d, or a UTC date or time such as 2027-01-31T09:00:00
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<f64>,
    /// Only the calls that were made for this user
    #[arg(long, value_name = "ID")]
    user: Option<String>,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(policy: &PolicyArgs, Args { since, user, json }: Args) -> Exit {
    let engine = policy.open()?;
    let stats = engine.stats(&LogFilter { project: Some(engine.root()), since, user, ..LogFilter::default() })?;
    note_no_policy(&engine)?;
    if json {
        return terminal::print_json(&stats);
    }
    let hooks = engine.hooks();
    let mut counted: Vec<_> = hooks.iter().filter_map(|hook| Some((hook, stats.hooks.get(&hook.id)?))).collect();
    counted.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.fired));
    show(&mut anstream::stdout().lock(), &counted)?;
    Ok(ExitCode::SUCCESS)
}

/// People have approved at least nine in ten of the calls that it held.
pub(crate) fn is_overridden(counts: &HookStats) -> bool {
    let answers = counts.approved + counts.rejected;
    answers >= ENOUGH_ANSWERS && counts.approved * 10 >= answers * 9
}

fn show(out: &mut impl Write, hooks: &[(&HookInfo, &HookStats)]) -> io::Result<()> {
    let (active, idle): (Vec<_>, Vec<_>) =
        hooks.iter().partition(|(_, counts)| counts.fired + counts.failed + counts.approved + counts.rejected > 0);
    let rows = active.iter().map(|&&(hook, counts)| {
        let number = |style, number: u64| (if number == 0 { DIM } else { style }, number.to_string());
        [
            (BOLD, hook.id.clone()),
            (PLAIN, super::list::action(hook)),
            number(PLAIN, counts.fired),
            number(PLAIN, counts.approved),
            number(PLAIN, counts.rejected),
            number(BAD, counts.failed),
            (PLAIN, counts.last.as_deref().map_or("never".into(), since)),
        ]
    });
    if active.is_empty() {
        writeln!(out, "No hook has fired.")?;
    } else {
        terminal::table(out, ["HOOK", "ACTION", "FIRED", "APPROVED", "REJECTED", "FAILED", "LAST"], rows)?;
    }
    let overridden = hooks.iter().filter(|(_, counts)| is_overridden(counts)).map(|(hook, _)| hook.id.as_str());
    let idle = idle.iter().filter(|(hook, _)| hook.scope != Scope::Builtin && hook.state == HookState::Enabled);
    let groups: [(_, _, Vec<_>); 2] = [
        (WARY, "Nearly always approved:", overridden.collect()),
        (DIM, "Never fired:", idle.map(|(hook, _)| hook.id.as_str()).collect()),
    ];
    for (style, heading, ids) in groups.into_iter().filter(|(.., ids)| !ids.is_empty()) {
        writeln!(out, "\n{} {}", paint(style, heading), paint(PLAIN, ids.join(", ")))?;
    }
    Ok(())
}

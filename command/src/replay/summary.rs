//! A replay's report, for a person.

use std::io::{self, Write};

use hookline::EventKind;
use hookline::internal::{head, visible};

use super::report::{Example, Group, Report};
use crate::manage::terminal::{BOLD, DIM, count, paint, style_of};

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let calls = format!("Of {} in {}", count(report.calls as usize, "call"), count(report.transcripts, "transcript"));
    let actions = |names: &[&str]| names.iter().filter_map(|name| report.actions.get(name)).sum::<u64>();
    match (report.differences, actions(&["deny"]), actions(&["ask", "defer"])) {
        (Some(differences), ..) => writeln!(out, "{calls}, the two policies decide {differences} differently.")?,
        (None, 0, 0) => writeln!(out, "{calls}, this policy would have stopped none.")?,
        (None, denied, held) => writeln!(out, "{calls}, this policy would have denied {denied} and held {held}.")?,
    }
    if report.approved > 0 && report.differences.is_none() {
        writeln!(out, "It would have approved {} without a prompt.", report.approved)?;
    }
    let stops = report.groups.iter().filter(|group| group.observed && matches!(&*group.action, "deny" | "ask"));
    match stops.map(|group| group.count).sum::<u64>() {
        0 => {}
        times => writeln!(out, "Its hooks that only observe would have objected {}.", count(times as usize, "time"))?,
    }
    report.groups.iter().try_for_each(|group| write_group(group, out))?;
    if report.skipped > 0 || !report.left_out.is_empty() {
        writeln!(out)?;
    }
    if report.skipped > 0 {
        writeln!(out, "Skipped: {} cut off or of an unknown form.", count(report.skipped as usize, "line"))?;
    }
    if !report.left_out.is_empty() {
        let hooks = report.left_out.join(", ");
        writeln!(out, "Left out, since they run code or are on events that transcripts lack: {}", visible(&hooks))?;
    }
    Ok(())
}

fn write_group(group: &Group, out: &mut impl Write) -> io::Result<()> {
    let action = paint(style_of(&group.action).bold(), &group.action);
    let mode = if group.observed { " (observed)" } else { "" };
    let was = group.was.map(|was| format!(" (was {was})")).unwrap_or_default();
    writeln!(out, "\n{action}{was}{mode}  {}  {}", paint(BOLD, &group.hook), count(group.count as usize, "time"))?;
    // Approvals are many, and are of interest only where they have changed.
    if group.action == "approve" && group.was.is_none() {
        return Ok(());
    }
    for Example { event, tool, call, matched, time, .. } in &group.examples {
        let day = time.as_deref().map(|time| paint(DIM, head(time, 10)) + "  ").unwrap_or_default();
        let what = if tool.is_empty() { event.to_string() } else { format!("{tool}  {call}") };
        let of_result = if *event == EventKind::PreToolUse || tool.is_empty() { "" } else { "the result of " };
        let matched = matched.as_ref().map(|word| paint(DIM, format!("  matched {word}"))).unwrap_or_default();
        writeln!(out, "  {day}{of_result}{}{matched}", visible(&what))?;
    }
    Ok(())
}

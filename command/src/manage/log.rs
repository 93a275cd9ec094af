//! `hookline log`: the audit trail.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use hookline::internal::visible;
use hookline::{Engine, Error, EventKind, LogFilter, Record};
use serde_json::Value;

use super::terminal::{BOLD, DIM, paint, row, style_of};
use crate::failure::Exit;
use crate::policy::PolicyArgs;

/// Records that are in memory at a time.
const PAGE: u32 = 1000;
const POLL: Duration = Duration::from_millis(250);
const ANSWERS: [&str; 9] = ["allow", "approve", "modify", "synthesize", "ask", "defer", "deny", "reject", "failed"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookline log --limit 20
  hookline log --answer deny --since 2h
  hookline log --hook lint --verbose
  hookline log --after 4210 --follow --json")]
pub(crate) struct Args {
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this event, such as PreToolUse
    #[arg(long, value_name = "NAME")]
    event: Option<EventKind>,
    /// Only this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only this hook
    #[arg(long, value_name = "ID")]
    hook: Option<String>,
    /// Only the calls that were made for this user
    #[arg(long, value_name = "ID")]
    user: Option<String>,
    /// Only this answer
    #[arg(long, value_parser = ANSWERS)]
    answer: Option<String>,
    /// Only hooks' runs, verdicts, or people's answers to tickets
    #[arg(long, value_parser = ["hook", "verdict", "resolution"])]
    kind: Option<String>,
    /// Only this project [default: every project in the store]
    #[arg(long, value_name = "FOLDER")]
    project: Option<std::path::PathBuf>,
    /// No older than this: a span such as 2h or 7d, or a UTC date or time such as 2027-01-31T09:00:00
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<f64>,
    /// Only the records after the one with this id, to resume where you left off
    #[arg(long, value_name = "ID", value_parser = clap::value_parser!(i64).range(0..), conflicts_with = "limit")]
    after: Option<i64>,
    /// Only the latest N records
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u32>,
    /// Go on printing records as they are written
    #[arg(short, long)]
    follow: bool,
    /// Also show who, where and under which policy, what matched, and what a script printed
    #[arg(short, long)]
    verbose: bool,
    /// Print one JSON object a line, with every field
    #[arg(long)]
    json: bool,
}

/// Seconds since 1970.
pub(super) fn moment(text: &str) -> Result<f64, &'static str> {
    let seconds = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    let time = humantime::parse_rfc3339_weak(text).or_else(|_| humantime::parse_rfc3339(&format!("{text}T00:00:00Z")));
    let back = || humantime::parse_duration(text).map(|span| seconds(SystemTime::now()) - span.as_secs_f64());
    time.map(seconds).or_else(|_| back()).map_err(|_| "write a span such as 2h, or a UTC time such as 2027-01-31")
}

pub(crate) fn run(policy: &PolicyArgs, args: Args) -> Exit {
    let engine = policy.open_store()?;
    // A project that has since been deleted still has its records.
    let project = args.project.map(|it| it.canonicalize().or_else(|_| std::path::absolute(it))).transpose()?;
    let filter = LogFilter {
        kind: args.kind,
        project: project.map(|folder| hookline::internal::paths::text(&folder)),
        session: args.session,
        event: args.event.map(|kind| kind.name().into()),
        tool: args.tool,
        hook: args.hook,
        answer: args.answer,
        user: args.user,
        since: args.since,
        ..LogFilter::default()
    };
    let mut end = next_id(&engine)?;
    let mut after =
        args.limit.map_or(Ok(args.after.unwrap_or(0)), |limit| before_latest(&engine, &filter, limit, end))?;
    let mut is_empty = true;
    loop {
        let page = LogFilter { after: Some(after), before: Some(end), limit: Some(PAGE), ..filter.clone() };
        let records = engine.log(&page)?;
        print(&records, args.json, args.verbose)?;
        is_empty &= records.is_empty();
        match records.get(PAGE as usize - 1) {
            Some(last) => after = last.id,
            None if args.follow => {
                std::thread::sleep(POLL);
                (after, end) = (after.max(end - 1), next_id(&engine)?);
            }
            None => break,
        }
    }
    if is_empty && !args.json {
        writeln!(io::stderr(), "hookline: no such records in {}", visible(engine.store_name()))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// One past the newest record. Reading up to it ends, however fast others write.
fn next_id(engine: &Engine) -> Result<i64, Error> {
    let newest = engine.log(&LogFilter { limit: Some(1), ..LogFilter::default() })?;
    Ok(newest.last().map_or(0, |record| record.id) + 1)
}

/// The id after which the latest `limit` records that fit start.
fn before_latest(engine: &Engine, filter: &LogFilter, mut limit: u32, mut start: i64) -> Result<i64, Error> {
    while limit > 0 {
        let page = engine.log(&LogFilter { before: Some(start), limit: Some(limit.min(PAGE)), ..filter.clone() })?;
        let Some(oldest) = page.first() else { break };
        (start, limit) = (oldest.id, limit.saturating_sub(PAGE));
    }
    Ok(start - 1)
}

fn print(records: &[Record], json: bool, verbose: bool) -> io::Result<()> {
    let mut page = Vec::new();
    if json {
        for record in records {
            serde_json::to_writer(&mut page, record)?;
            page.push(b'\n');
        }
        return io::stdout().write_all(&page);
    }
    for record in records {
        writeln!(page, "{}", line(record))?;
        if verbose {
            details(&mut page, record)?;
        }
    }
    anstream::stdout().write_all(&page)
}

fn line(record: &Record) -> String {
    let labelled = |label: &str, text: Option<&str>| text.map(|text| paint(DIM, format!("{label}={text}")));
    let parts = [
        Some(paint(DIM, &record.time)),
        Some(format!("{:<10}", visible(&record.kind))),
        Some(paint(style_of(&record.answer), format!("{:<7}", record.answer))),
        Some(visible(format!("{} {}", record.event, record.tool).trim_end()).into_owned()),
        record.hook.as_ref().map(|hook| paint(BOLD, hook)),
        record.observed.then(|| "(observed)".into()),
        record.failure.map(|kind| format!("({})", kind.name())),
        record.reason.as_deref().map(|reason| visible(reason).into_owned()),
        record.args.as_ref().map(|args| visible(&args.to_string()).into_owned()),
        labelled("session", Some(record.session.as_str()).filter(|session| !session.is_empty())),
        labelled("ticket", record.ticket.as_deref()),
        labelled("by", record.by.as_deref()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

fn details(out: &mut impl Write, record: &Record) -> io::Result<()> {
    let json = |value: Option<&Value>| value.map(Value::to_string);
    let details = [
        ("id", Some(record.id.to_string())),
        ("matched", record.word.clone()),
        ("asked", json(record.asked.as_ref())),
        ("instead", json(record.args.as_ref().filter(|_| record.kind == "resolution"))),
        ("result", json(record.result.as_ref())),
        ("user", json(record.user.as_ref())),
        ("machine", record.machine.clone()),
        ("agent", record.agent.clone()),
        ("project", Some(record.project.clone())),
        ("policy", record.policy.clone()),
    ];
    details.iter().try_for_each(|(label, text)| text.iter().try_for_each(|text| row(out, label, text)))?;
    record.output.iter().flat_map(|output| output.lines()).try_for_each(|line| row(out, "output", line))
}

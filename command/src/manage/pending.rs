//! `hookline pending`: the calls that wait for a person.

use std::io::{self, Write};
use std::process::ExitCode;

use hookline::internal::visible;
use hookline::{Ticket, TicketFilter};

use super::terminal::{self, BOLD, WARY, ago, paint, row};
use crate::failure::Exit;
use crate::policy::PolicyArgs;

/// Characters of each argument that the list shows.
const SHOWN: usize = 2000;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookline pending
  hookline pending t3f9c2a71b0d4e586    one ticket, in full and in whatever state
  hookline pending --json")]
pub(crate) struct Args {
    /// Show this ticket alone, with nothing cut short
    ticket: Option<String>,
    /// Only this session's tickets
    #[arg(long, value_name = "ID", conflicts_with = "ticket")]
    session: Option<String>,
    /// Only the calls that were made for this user
    #[arg(long, value_name = "ID", conflicts_with = "ticket")]
    user: Option<String>,
    /// Print the tickets as a JSON list
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(policy: &PolicyArgs, Args { ticket, session, user, json }: Args) -> Exit {
    let engine = policy.open_store()?;
    let unknown = |id| hookline::Error::Ticket(format!("there is no ticket `{id}` in {}", engine.store_name()));
    let tickets = match &ticket {
        Some(id) => vec![engine.ticket(id)?.ok_or_else(|| unknown(id))?],
        None => engine.pending_for(&TicketFilter { session, user, ..TicketFilter::default() })?,
    };
    if json {
        return terminal::print_json(&tickets);
    }
    let mut out = anstream::stdout().lock();
    for held in &tickets {
        show(&mut out, held, ticket.is_some())?;
        writeln!(out)?;
    }
    if tickets.is_empty() {
        writeln!(out, "Nothing waits for approval in {}.", visible(engine.store_name()))?;
    } else if ticket.is_none() {
        writeln!(out, "Answer with `hookline approve TICKET` or `hookline reject TICKET --reason TEXT`.")?;
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn show(out: &mut impl Write, ticket: &Ticket, in_full: bool) -> io::Result<()> {
    let what = if ticket.tool_name.is_empty() { ticket.event.name() } else { &ticket.tool_name };
    let state = serde_json::json!(ticket.state);
    let (id, age) = (paint(WARY, &ticket.ticket), ago(ticket.age.try_into().unwrap_or(0)));
    writeln!(out, "{id}  {}  {}, asked {age}", paint(BOLD, what), state.as_str().unwrap_or_default())?;
    // As JSON, so that no argument can pass for another, or for a row of this listing.
    let arguments = match ticket.args.as_object() {
        Some(fields) => fields.iter().map(|(name, value)| format!("{}: {value}", serde_json::json!(name))).collect(),
        None => vec![ticket.args.to_string()],
    };
    for (at, argument) in arguments.iter().enumerate() {
        let end = argument.char_indices().nth(SHOWN).map(|(end, _)| end).filter(|_| !in_full);
        row(out, if at == 0 { "args" } else { "" }, &argument[..end.unwrap_or(argument.len())])?;
        if end.is_some() {
            row(out, "", &format!("(cut short; `hookline pending {}` shows the rest)", ticket.ticket))?;
        }
    }
    ticket.reason.iter().flat_map(|reason| reason.lines()).try_for_each(|line| row(out, "reason", line))?;
    let details = [
        ("hook", ticket.hooks.join(", ")),
        ("user", ticket.user.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("session", ticket.session_id.clone()),
        ("folder", ticket.cwd.clone()),
        ("by", ticket.by.clone().unwrap_or_default()),
        ("comment", ticket.comment.clone().unwrap_or_default()),
    ];
    details.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(label, text)| row(out, label, text))
}

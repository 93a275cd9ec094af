//! `hookline approve` and `hookline reject`: a person's answer to a ticket.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use hookline::internal::wait_for_background;
use hookline::{Engine, Error, Resolution, Ticket};
use serde_json::Value;

use super::{pending, terminal};
use crate::failure::{Exit, Failure};
use crate::policy::{PolicyArgs, show_warnings};

#[derive(clap::Args)]
#[command(after_help = r#"The call runs when the agent makes it again.

Examples:
  hookline approve t3f9c2a71b0d4e586
  hookline approve t3f9c2a71b0d4e586 --args '{"command": "git push --force-with-lease"}'
  hookline approve t3f9c2a71b0d4e586 --result '"Deployed by hand."'"#)]
pub(crate) struct Approve {
    #[command(flatten)]
    answer: ResolutionArgs,
    /// Arguments to run with instead, as a JSON object. Deny rules still apply
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// A result that stands in for the tool, which then does not run
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    result: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  hookline reject t3f9c2a71b0d4e586 --reason 'Open a pull request instead.'")]
pub(crate) struct Reject {
    #[command(flatten)]
    answer: ResolutionArgs,
}

#[derive(clap::Args)]
struct ResolutionArgs {
    /// The ticket, from `hookline pending`
    ticket: String,
    /// Who answers [default: your login name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Why. The agent is told the reason for a rejection
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Accepted for scripts' sake: naming the ticket is confirmation enough
    #[arg(short, long)]
    yes: bool,
    /// Print the ticket as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn approve(policy: &PolicyArgs, Approve { answer, args, result }: Approve) -> Exit {
    let edits = Resolution { args: json("--args", args)?, result: json("--result", result)?, ..Resolution::default() };
    answer.give(policy, edits, Engine::approve)
}

pub(crate) fn reject(policy: &PolicyArgs, Reject { answer }: Reject) -> Exit {
    answer.give(policy, Resolution::default(), Engine::reject)
}

fn json(option: &str, text: Option<String>) -> Result<Option<Value>, Failure> {
    let value = text.as_deref().map(serde_json::from_str).transpose();
    match value.map_err(|error| Failure::Refused(format!("{option} is not JSON: {error}")))? {
        // The store could not tell it from none, and the call would run as it was.
        Some(Value::Null) => Err(Failure::Refused(format!("{option} cannot be null"))),
        value => Ok(value),
    }
}

/// The policy of the ticket's project, whose hooks are to hear of the answer. A broken one does not stop the answer.
fn open_for(policy: &PolicyArgs, ticket: &str) -> Result<Engine, Failure> {
    let store = policy.open_store()?;
    // A ticket in a shared store may be from a folder on another machine.
    let project = store.ticket(ticket)?.map(|ticket| PathBuf::from(ticket.project)).filter(|folder| folder.is_dir());
    match Engine::open(PolicyArgs { root: policy.root.clone().or(project), ..policy.clone() }.options()) {
        // The policy's own warnings are for `lint` to show.
        Ok(engine) => {
            engine.take_warnings();
            Ok(engine)
        }
        Err(_) => {
            writeln!(io::stderr(), "hookline: the policy does not load, so no TicketResolved hook runs now")?;
            Ok(store)
        }
    }
}

impl ResolutionArgs {
    fn give(
        self,
        policy: &PolicyArgs,
        edits: Resolution,
        resolve: fn(&Engine, &str, &Resolution) -> Result<Ticket, Error>,
    ) -> Exit {
        let engine = open_for(policy, self.ticket.trim())?;
        let by = self.by.or_else(|| whoami::username().ok());
        let resolution = Resolution { by, reason: self.reason, ..edits };
        let ticket = resolve(&engine, self.ticket.trim(), &resolution)?;
        wait_for_background();
        show_warnings(&engine);
        if self.json {
            return terminal::print_json(&ticket);
        }
        let mut out = anstream::stdout().lock();
        pending::show(&mut out, &ticket, false)?;
        for (label, value) in [("instead", resolution.args), ("result", resolution.result)] {
            value.iter().try_for_each(|value| terminal::row(&mut out, label, &hookline::mask(&value.to_string())))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

//! `hookline check`: one decision, explained.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use hookline::{Action, Event, Observed, Verdict};
use serde_json::json;

use crate::failure::{Exit, Failure};
use crate::manage::terminal::{self, paint, style_of};
use crate::policy::{PolicyArgs, note_no_policy, show_warnings};

#[derive(clap::Args)]
#[command(after_help = r#"Exit code: 0 allowed, 2 denied, 3 held, 1 error.

Examples:
  hookline check --shell 'git push -f'
  hookline check Read '{"file_path": ".env"}' --json"#)]
pub(crate) struct Args {
    /// The tool's name
    #[arg(required_unless_present = "shell")]
    tool: Option<String>,
    /// Its arguments as JSON, or `-` to read them from standard input
    #[arg(default_value = "{}", value_name = "ARGS_JSON", conflicts_with = "shell")]
    args: String,
    /// A shell line, as the tool Bash would run it
    #[arg(long, value_name = "LINE", allow_hyphen_values = true)]
    shell: Option<String>,
    /// The session that the call belongs to
    #[arg(long, alias = "session-id", value_name = "ID", default_value = "")]
    session: String,
    /// Whose call it is: an id, or a JSON object with an `id` [default: your login name]
    #[arg(long, value_name = "USER", value_parser = super::user::parse)]
    user: Option<serde_json::Value>,
    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(policy: &PolicyArgs, args: Args) -> Exit {
    if let Some(line) =
        args.tool.as_deref().filter(|tool| tool.contains(' ') && args.args == "{}" && args.shell.is_none())
    {
        return Err(Failure::Refused(format!(
            "`{line}` looks like a shell line, not a tool's name; put `--shell` before it"
        )));
    }
    let engine = policy.open()?;
    let mut text = args.args.into_bytes();
    if text == b"-" {
        text.clear();
        io::stdin().read_to_end(&mut text)?;
    }
    let (input, unreadable) = match args.shell {
        Some(line) => (json!({"command": line}), None),
        None => hookline::internal::json::read(&text, &engine.limits())
            .map_err(|error| Failure::Refused(format!("the arguments are not JSON: {error}")))?,
    };
    let cwd = policy.root.as_deref().map_or_else(std::env::current_dir, std::path::absolute)?;
    let mut call = Event::call(args.tool.as_deref().unwrap_or("Bash"), input);
    call.fields.extend(args.user.map(|user| ("user".into(), user)));
    let call = super::user::with_login(call);
    let verdict =
        engine.emit(Event { session_id: args.session.into(), cwd: cwd.to_string_lossy().into(), unreadable, ..call });
    show_warnings(&engine);
    if args.json {
        terminal::print_json(&verdict)?;
    } else {
        let mut out = anstream::stdout().lock();
        let approved = if verdict.approved { " (approved)" } else { "" };
        writeln!(out, "{}{approved}", paint(style_of(verdict.action.name()).bold(), verdict.action))?;
        explain(&verdict, &mut out)?;
        verdict
            .ticket
            .iter()
            .try_for_each(|it| terminal::row(&mut out, "ticket", &format!("{it} (hookline approve {it})")))?;
    }
    note_no_policy(&engine)?;
    Ok(ExitCode::from(match verdict.action {
        Action::Deny => 2,
        Action::Ask | Action::Defer => 3,
        _ => 0,
    }))
}

/// Which hooks decided, and what made them match.
pub(crate) fn explain(verdict: &Verdict, out: &mut impl Write) -> io::Result<()> {
    let mut row = |label: &str, text: &str| terminal::row(out, label, text);
    verdict.reason.iter().flat_map(|reason| reason.lines()).try_for_each(|line| row("reason", line))?;
    for hook in &verdict.hooks {
        row("hook", hook)?;
        for found in verdict.matches.iter().filter(|found| found.hook == *hook) {
            row("matched", &found.word)?;
            found.through.iter().try_for_each(|step| row("through", step))?;
        }
    }
    if verdict.rewritten {
        row("args", &hookline::mask(&verdict.args().to_string()))?;
    }
    verdict.result.iter().try_for_each(|result| row("result", &result.to_string()))?;
    verdict.context.iter().try_for_each(|text| row("context", text))?;
    for Observed { hook, action, reason, .. } in &verdict.observed {
        let why = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        row("observe", &format!("{hook} would {action}{why}"))?;
    }
    verdict
        .failures
        .iter()
        .try_for_each(|it| row("failed", &format!("{} ({}): {}", it.hook, it.kind.name(), it.message)))
}

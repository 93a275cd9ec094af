//! `hookline rules`: changing a policy file without an editor.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use hookline::rulebook::{Change, Edit};
use hookline::{Engine, Error, HookState, Scope};
use serde_json::{Value, json};

use super::list;
use super::terminal::{self, BOLD, nearby, paint};
use crate::failure::{Exit, Failure};
use crate::policy::PolicyArgs;

const MAX_RULE_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookline rules list
  hookline rules add '{id: vendor, match: {path: vendor/}, deny: vendor/ is off limits.}'
  hookline rules disable vendor")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show each hook with its entry
    #[command(after_help = "Example:\n  hookline rules list --scope user --json")]
    List {
        /// Only this scope
        #[arg(long)]
        scope: Option<FileScope>,
        /// Print the hooks as a JSON list
        #[arg(long)]
        json: bool,
    },
    /// Add a rule to the project's file, the user's, or the one that --config names
    #[command(after_help = "Examples:
  hookline rules add '{match: {command: npm publish}, ask: A release needs sign-off.}'
  hookline rules add --scope user --yes - < rule.yaml")]
    Add {
        /// An entry of `hooks` or a Neo rule, as YAML or JSON; or `-` to read it from standard input
        #[arg(allow_hyphen_values = true)]
        rule: String,
        #[command(flatten)]
        how: How,
    },
    /// Turn a rule on
    #[command(after_help = "Example:\n  hookline rules enable vendor")]
    Enable(Named),
    /// Turn a rule off, and keep it
    #[command(after_help = "Example:\n  hookline rules disable vendor")]
    Disable(Named),
    /// Remove a rule
    #[command(after_help = "Examples:\n  hookline rules delete vendor\n  hookline rules delete hookline.yaml:12")]
    Delete(Named),
}

#[derive(clap::Args)]
struct Named {
    /// The rule's id, from `hookline rules list`
    id: String,
    #[command(flatten)]
    how: How,
}

#[derive(clap::Args)]
struct How {
    /// Whose rule it is
    #[arg(long)]
    scope: Option<FileScope>,
    /// Make the change without asking
    #[arg(short, long)]
    yes: bool,
    /// Print the outcome as JSON. The change is then shown on standard error
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FileScope {
    User,
    #[value(alias = "repo")]
    Project,
}

impl From<FileScope> for Scope {
    fn from(scope: FileScope) -> Self {
        match scope {
            FileScope::User => Self::User,
            FileScope::Project => Self::Project,
        }
    }
}

pub(crate) fn run(policy: &PolicyArgs, Args { command }: Args) -> Exit {
    match command {
        Command::List { scope, json } => show(policy, scope.map(Scope::from), json),
        Command::Add { rule, how } => edit(policy, &Change::Add(read_rule(rule)?), &how),
        Command::Enable(Named { id, how }) => edit(policy, &Change::Enable(id), &how),
        Command::Disable(Named { id, how }) => edit(policy, &Change::Disable(id), &how),
        Command::Delete(Named { id, how }) => edit(policy, &Change::Delete(id), &how),
    }
}

fn show(policy: &PolicyArgs, scope: Option<Scope>, json: bool) -> Exit {
    let mut hooks = policy.open()?.hooks();
    hooks.retain(|hook| scope.map_or(hook.scope != Scope::Builtin, |scope| hook.scope == scope));
    if json {
        return terminal::print_json(&hooks);
    }
    let mut out = anstream::stdout().lock();
    for hook in &hooks {
        let (style, state) = list::state(hook.state);
        writeln!(out, "{}  {}  {}", paint(BOLD, &hook.id), hook.scope, paint(style, state))?;
        let mut fields = hook.config.as_object().into_iter().flatten().filter(|(name, _)| *name != "id");
        fields.try_for_each(|(name, value)| {
            writeln!(out, "  {}", hookline::internal::visible(&format!("{name}: {value}")))
        })?;
    }
    if hooks.is_empty() {
        writeln!(out, "There are no rules.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_rule(text: String) -> Result<Value, Failure> {
    let mut bytes = text.into_bytes();
    if bytes == b"-" {
        bytes.clear();
        if io::stdin().take(MAX_RULE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_RULE_BYTES {
            return Err(Failure::Refused(format!("the rule is over {MAX_RULE_BYTES} bytes")));
        }
    }
    match hookline::read_document(&bytes) {
        // As it is copied out of a file, with its dash.
        Ok(Value::Array(mut rules)) if rules.len() == 1 => Ok(rules.remove(0)),
        rule => rule.map_err(|error| Failure::Refused(format!("the rule cannot be read: {error}"))),
    }
}

fn edit(policy: &PolicyArgs, change: &Change, How { scope, yes, json }: &How) -> Exit {
    if scope.is_some() && !policy.config.is_empty() {
        return Err(Failure::Refused("--scope and --config each say which file to edit; give one of them".into()));
    }
    let edit = Edit::plan(&policy.options(), scope.map(Scope::from), change)?;
    let (file, changed) = (nearby(&edit.file), edit.before != edit.after);
    if changed {
        let mut shown = Vec::new();
        writeln!(shown, "{}", paint(BOLD, &file))?;
        terminal::diff(&mut shown, &hookline::mask(&edit.before), &hookline::mask(&edit.after))?;
        edit.warnings.iter().try_for_each(|warning| terminal::diagnostic(&mut shown, warning))?;
        if *json { anstream::stderr().write_all(&shown) } else { anstream::stdout().write_all(&shown) }?;
        terminal::confirm("Make this change?", *yes, "nothing was changed")?;
        edit.apply()?;
        if matches!(change, Change::Add(_) | Change::Enable(_)) {
            bring_into_force(policy, &edit, matches!(change, Change::Add(_))).map_err(|failure| {
                Failure::Refused(format!("{file} was written, but the rule may not be in force: {failure}"))
            })?;
        }
    }
    if *json {
        return terminal::print_json(&json!({"file": edit.file.to_string_lossy(), "changed": changed}));
    }
    writeln!(
        io::stdout(),
        "{}",
        if changed { format!("Wrote {file}.") } else { format!("{file} has it so already.") }
    )?;
    Ok(ExitCode::SUCCESS)
}

/// A person has just read a new rule in full, so it needs no second approval. What it runs does.
fn bring_into_force(policy: &PolicyArgs, edit: &Edit, is_new: bool) -> Result<(), Failure> {
    let mut err = io::stderr();
    let engine = match Engine::open(policy.options()) {
        Err(Error::Policy(_)) => {
            return Ok(writeln!(err, "hookline: the policy does not load, for another reason; run `hookline lint`")?);
        }
        engine => engine?,
    };
    let is_it = |hook: &hookline::HookInfo| hook.file.as_ref() == Some(&edit.file) && hook.config == edit.rule;
    let reviews = engine.untrusted()?.into_iter().filter(|review| is_new && is_it(&review.hook));
    let plain = reviews.filter(|review| !matches!(review.hook.action, "run" | "http" | "judge"));
    engine.trust(&plain.map(|review| review.current.fingerprint).collect::<Vec<_>>())?;
    for hook in
        engine.hooks().iter().filter(|it| it.state == HookState::Untrusted && it.file.as_ref() == Some(&edit.file))
    {
        writeln!(
            err,
            "hookline: `{}` does not run until you run `hookline trust`",
            hookline::internal::visible(&hook.id)
        )?;
    }
    Ok(())
}

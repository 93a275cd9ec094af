//! The subcommands with which a person looks after a policy and its state.

mod cases;
mod completions;
mod init;
mod lint;
mod list;
mod log;
mod packs;
mod pending;
mod resolve;
mod rules;
mod schema;
mod stats;
pub(crate) mod terminal;
mod test;
mod trust;

pub(crate) use list::listing;
pub(crate) use stats::is_overridden;

use crate::failure::Exit;
use crate::policy::PolicyArgs;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Write a starter hookline.yaml. An existing file is never overwritten
    Init(init::Args),
    /// Report hooks that cannot fire, or probably do not do what was meant. Nothing is run
    Lint(lint::Args),
    /// Show each hook with its scope, its state and its recent runs
    List(list::Args),
    /// List the built-in packs of rules, or print one
    Packs(packs::Args),
    /// Check example calls against the verdicts that you expect. It leaves no tickets and no audit records
    Test(test::Args),
    /// List, add, enable, disable and delete rules. A change is shown first, and keeps the file's comments
    Rules(rules::Args),
    /// Show what a project's new and changed hooks will run, and approve them
    Trust(trust::Args),
    /// Show the calls that wait for a person, oldest first
    Pending(pending::Args),
    /// Let a held call through, once
    Approve(resolve::Approve),
    /// Deny a held call until the next prompt
    Reject(resolve::Reject),
    /// Print the audit trail, oldest first
    Log(log::Args),
    /// Show how often each hook has fired in this project, and how people then answered
    Stats(stats::Args),
    /// Print the JSON Schema of hookline.yaml, for editors
    Schema(schema::Args),
    /// Print a script that completes hookline's subcommands and options in a shell
    Completions(completions::Args),
}

pub(crate) fn run(policy: &PolicyArgs, command: Command) -> Exit {
    match command {
        Command::Init(args) => init::run(policy, args),
        Command::Lint(args) => lint::run(policy, args),
        Command::List(args) => list::run(policy, args),
        Command::Packs(args) => packs::run(args),
        Command::Test(args) => test::run(policy, args),
        Command::Rules(args) => rules::run(policy, args),
        Command::Trust(args) => trust::run(policy, args),
        Command::Pending(args) => pending::run(policy, args),
        Command::Approve(args) => resolve::approve(policy, args),
        Command::Reject(args) => resolve::reject(policy, args),
        Command::Log(args) => log::run(policy, args),
        Command::Stats(args) => stats::run(policy, args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
    }
}

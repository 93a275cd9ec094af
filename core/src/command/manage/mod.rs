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

use crate::command::failure::Exit;
use crate::command::policy::PolicyArgs;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Init(init::Args),
    Lint(lint::Args),
    List(list::Args),
    Packs(packs::Args),
    Test(test::Args),
    Rules(rules::Args),
    Trust(trust::Args),
    Pending(pending::Args),
    Approve(resolve::Approve),
    Reject(resolve::Reject),
    Log(log::Args),
    Stats(stats::Args),
    Schema(schema::Args),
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

//! The policy in front of ready-made coding agents: `hook`, `install` and `uninstall`.

mod complete;
mod exchange;
mod hook;
mod incoming;
mod install;
mod notes;

use clap::builder::{PossibleValuesParser, TypedValueParser};
pub(crate) use hook::on_usage_error;
use hookline::internal::agents::Agent;
pub(crate) use install::installations;

use crate::failure::Exit;
use crate::policy::PolicyArgs;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Put the policy in front of a coding agent
    Install(install::Args),
    /// Take hookline out of a coding agent's settings
    Uninstall(install::Target),
    /// Answer one event of a coding agent, in that agent's format. `hookline install` makes the agent run this
    Hook(hook::Args),
}

pub(crate) fn run(policy: &PolicyArgs, command: Command) -> Exit {
    match command {
        Command::Install(args) => install::install(policy, &args),
        Command::Uninstall(target) => install::uninstall(policy, &target),
        Command::Hook(args) => hook::run(policy, &args),
    }
}

fn agent_parser() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Agent::ALL.map(Agent::name)).try_map(|name| Agent::named(&name).ok_or("no such agent"))
}

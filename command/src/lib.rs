//! The `hookline` command.

mod agents;
mod check;
mod diff;
mod emit;
mod failure;
#[cfg(fuzzing)]
pub mod fuzzing;
mod manage;
mod mcp;
mod policy;
mod replay;
mod serve;
mod user;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use failure::Exit;
use policy::PolicyArgs;

const EXAMPLES: &str = "\
Examples:
  hookline init                          write a starter policy
  hookline check --shell 'cat .env'      see what it decides, and why
  hookline install claude                put it in front of Claude Code";

/// One hook engine for AI agents: rules, callbacks and scripts in, one verdict out.
#[derive(Parser)]
#[command(name = "hookline", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Cli {
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Decide one tool call, and explain the decision
    Check(check::Args),
    /// Read one wire-form event a line, and print one JSON verdict a line
    Emit(emit::Args),
    /// Show what the policy would have done with the calls in past transcripts. It runs nothing and writes nothing
    Replay(replay::Args),
    #[command(flatten)]
    Manage(manage::Command),
    #[command(flatten)]
    Agents(agents::Command),
    /// Put the policy in front of an MCP server, which is a command or a URL
    Mcp(mcp::Args),
    /// Serve the approvals page and the HTTP API
    Serve(serve::Args),
}

fn run(Cli { policy, command }: Cli) -> Exit {
    match command {
        Command::Check(args) => check::run(&policy, args),
        Command::Emit(args) => emit::run(&policy, args),
        Command::Replay(args) => replay::run(&policy, args),
        Command::Manage(command) => manage::run(&policy, command),
        Command::Agents(command) => agents::run(&policy, command),
        Command::Mcp(args) => mcp::run(&policy, args),
        Command::Serve(args) => serve::run(&policy, args),
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            // The library's own code for a usage error is 2, which here means "denied".
            return agents::on_usage_error(&error).unwrap_or_else(|| {
                let _ = error.print();
                ExitCode::from(u8::from(error.use_stderr()))
            });
        }
    };
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(cli)));
    hookline::flush();
    outcome.map_or(ExitCode::FAILURE, |outcome| outcome.unwrap_or_else(failure::Failure::report))
}

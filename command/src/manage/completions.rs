//! `hookline completions`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;

use crate::failure::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(hookline completions bash)
  hookline completions fish > ~/.config/fish/completions/hookline.fish")]
pub(crate) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(crate) fn run(Args { shell }: Args) -> Exit {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Cli::command(), "hookline", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

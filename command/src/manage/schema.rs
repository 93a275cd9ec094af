//! `hookline schema`.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::failure::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:
  hookline schema > hookline.schema.json

Then start hookline.yaml with this line:
  # yaml-language-server: $schema=hookline.schema.json")]
pub(crate) struct Args {}

pub(crate) fn run(Args {}: Args) -> Exit {
    writeln!(io::stdout(), "{:#}", hookline::policy_schema())?;
    Ok(ExitCode::SUCCESS)
}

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
    // `make schema` writes this file. To derive the schema here would lengthen every install from source.
    let schema: serde_json::Value = serde_json::from_str(include_str!("schema.json")).map_err(io::Error::from)?;
    writeln!(io::stdout(), "{schema:#}")?;
    Ok(ExitCode::SUCCESS)
}

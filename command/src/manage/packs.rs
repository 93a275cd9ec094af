//! `hookline packs`.

use std::io::{self, Write};
use std::process::ExitCode;

use hookline::Error;
use hookline::internal::Pack;

use crate::failure::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookline packs
  hookline packs git

To use one, put this in hookline.yaml:
  use: [git]")]
pub(crate) struct Args {
    /// The pack to print
    name: Option<String>,
}

pub(crate) fn run(Args { name }: Args) -> Exit {
    let mut out = io::stdout();
    match name {
        Some(name) => write!(out, "{}", Pack::named(&name).map_err(Error::Usage)?.rules())?,
        None => Pack::ALL.iter().try_for_each(|pack| writeln!(out, "{:<12}{}", pack.name, pack.summary()))?,
    }
    Ok(ExitCode::SUCCESS)
}

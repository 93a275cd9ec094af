//! `hookline init`: a starter policy.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::terminal::nearby;
use crate::failure::{Exit, Failure};
use crate::policy::PolicyArgs;

const STARTER: &str = include_str!("starter.yaml");

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookline init           for this project
  hookline init --user    for all of your projects")]
pub(crate) struct Args {
    /// Write the user scope's file instead
    #[arg(long, conflicts_with = "config")]
    user: bool,
}

pub(crate) fn run(policy: &PolicyArgs, Args { user }: Args) -> Exit {
    let is_discovered = !user && policy.config.is_empty();
    let file = std::path::absolute(target(policy, user)?)?;
    let folder = file.parent().unwrap_or(&file);
    let found = hookline::internal::project_file(folder).filter(|_| is_discovered);
    let is_rival = |found: &&PathBuf| found.parent() == Some(folder) && !found.ends_with("hookline.local.yaml");
    let exists = |file: &Path| Failure::Refused(format!("{} exists already, and is left as it is", nearby(file)));
    if let Some(rival) = found.as_ref().filter(is_rival) {
        return Err(exists(rival));
    }
    let unwritable = |error: io::Error| Failure::Refused(format!("{} cannot be written: {error}", nearby(&file)));
    fs::create_dir_all(folder).map_err(unwritable)?;
    match fs::File::create_new(&file) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Err(exists(&file)),
        created => created.and_then(|mut file| file.write_all(STARTER.as_bytes())).map_err(unwritable)?,
    }

    let mut out = io::stdout();
    writeln!(out, "Wrote {}.", nearby(&file))?;
    if let Some(outer) = found.filter(|found| found.parent() != Some(folder)) {
        let outer = nearby(&outer);
        writeln!(io::stderr(), "hookline: {outer} no longer applies in this folder; to keep it, add it to `include`")?;
    }
    writeln!(out, "  hookline check --shell 'cat .env'    see what it decides")?;
    writeln!(out, "  hookline install claude              put it in front of a coding agent")?;
    Ok(ExitCode::SUCCESS)
}

fn target(policy: &PolicyArgs, user: bool) -> Result<PathBuf, Failure> {
    match policy.config.as_slice() {
        [] if user => hookline::internal::user_file().ok_or_else(|| Failure::Refused("there is no home folder".into())),
        [] => Ok(policy.root.clone().unwrap_or_default().join("hookline.yaml")),
        [file] if file.extension().is_none_or(|it| it != "json" && it != "jsonc") => Ok(file.clone()),
        _ => Err(Failure::Refused("`init` writes one YAML file; name one with --config, or none".into())),
    }
}

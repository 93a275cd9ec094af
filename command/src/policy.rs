//! The options that say which policy and which store every subcommand uses.

use std::io::Write;
use std::path::PathBuf;

use hookline::{Dialect, Discovery, Engine, Error, Options};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Policy")]
pub(crate) struct PolicyArgs {
    /// Read this file, of any dialect, instead of the managed, user and project scopes. It can be repeated
    #[arg(short, long, global = true, value_name = "FILE")]
    pub(crate) config: Vec<PathBuf>,
    /// Also read another system's own locations: claude, syntic, clio or gitagent
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    pub(crate) dialect: Vec<Dialect>,
    /// Trust a project's CLIO hooks when they are first seen, as CLIO does
    #[arg(long, global = true)]
    pub(crate) first_sight: bool,
    /// The project root [default: the folder of the nearest hookline.yaml, or with --config the working directory]
    #[arg(long, global = true, value_name = "FOLDER")]
    pub(crate) root: Option<PathBuf>,
    /// A path, a postgres:// URL or `memory` [default: $HOOKLINE_STORE, or the user's own file]
    #[arg(long, global = true)]
    pub(crate) store: Option<String>,
}

impl PolicyArgs {
    pub(crate) fn options(&self) -> Options {
        let discovers = self.config.is_empty() || !self.dialect.is_empty();
        Options {
            files: self.config.clone(),
            discover: discovers.then(|| Discovery {
                dialects: self.dialect.clone(),
                first_sight: self.first_sight,
                working_folder: None,
            }),
            root: self.root.clone(),
            store: self.store.clone(),
            persists: true,
            ..Options::default()
        }
    }

    /// Loads the policy, and shows its warnings.
    pub(crate) fn open(&self) -> Result<Engine, Error> {
        Engine::open(self.options()).inspect(show_warnings)
    }

    /// An engine with the store alone, for commands that must work however broken the policy is.
    pub(crate) fn open_store(&self) -> Result<Engine, Error> {
        Engine::open(Options { files: Vec::new(), discover: None, ..self.options() })
    }
}

/// Prints the warnings that have come up since the last call.
pub(crate) fn show_warnings(engine: &Engine) {
    for warning in engine.take_warnings() {
        let _ = writeln!(std::io::stderr(), "{warning}");
    }
}

pub(crate) fn note_no_policy(engine: &Engine) -> std::io::Result<()> {
    if engine.files().is_empty() {
        writeln!(
            std::io::stderr(),
            "hookline: no policy file was found, so no rule applies; `hookline init` writes one"
        )?;
    }
    Ok(())
}

//! Where each scope's files are, for hookline and for the other systems.

mod clio;
mod gitagent;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;

use super::file::{Files, Wanted};
use crate::matching::git;
use crate::matching::paths::Anchor;
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::hook::{Dialect, Gate, Scope};

/// The names of a project's files. The others are read if they are there, but are not watched for.
pub(super) const PROJECT_FILES: [&str; 2] = ["hookline.yaml", "hookline.local.yaml"];
const OTHER_PROJECT_FILES: [&str; 2] = ["hookline.yml", "hookline.json"];

/// Which files to look for.
#[derive(Clone, Debug, Default)]
pub struct Discovery {
    /// Other systems whose own locations are read too.
    pub dialects: Vec<Dialect>,
    /// Trust a project's CLIO hooks when they are first seen, as CLIO does, instead of waiting for `hookline trust`.
    pub first_sight: bool,
    /// A folder beneath the root that the agent has moved to. The project files on the way down to it apply too.
    pub working_folder: Option<PathBuf>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn config_folder() -> Option<PathBuf> {
    etcetera::choose_base_strategy().ok().map(|folders| folders.config_dir())
}

/// The managed scope's file.
pub(crate) fn managed_file() -> PathBuf {
    // Without a drive, Windows would look on whichever one the project is on.
    let drive = if cfg!(windows) { "C:" } else { "" };
    variable("HOOKLINE_MANAGED").unwrap_or_else(|| format!("{drive}/etc/hookline/hooks.yaml")).into()
}

/// The user scope's file, if there is a home folder.
pub fn user_file() -> Option<PathBuf> {
    Some(config_folder()?.join("hookline/hooks.yaml"))
}

/// A link that leads nowhere counts, so that it is reported and not passed over.
fn is_there(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|entry| !entry.is_dir())
}

/// The nearest project file at or above `start`.
pub fn project_file(start: &Path) -> Option<PathBuf> {
    let names = [PROJECT_FILES[0], OTHER_PROJECT_FILES[0], OTHER_PROJECT_FILES[1], PROJECT_FILES[1]];
    start.ancestors().flat_map(|folder| names.map(|name| folder.join(name))).find(|file| is_there(file))
}

impl Wanted {
    /// A file at one of the known locations. A project's waits for a person's trust.
    fn located(path: PathBuf, scope: Scope, dialect: Option<Dialect>) -> Self {
        let gate = if scope == Scope::Project { Gate::Approval } else { Gate::Open };
        Self::new(path, scope, gate, dialect)
    }
}

impl Files<'_> {
    fn look_in_project(&mut self, folder: &Path) {
        let others = OTHER_PROJECT_FILES.into_iter().filter(|name| is_there(&folder.join(name)));
        let mut project = None;
        for path in others.chain(PROJECT_FILES).map(|name| folder.join(name)) {
            if project.is_none() && is_there(&path) {
                project = Some(Arc::new(Anchor::new(folder)));
            }
            self.read(Wanted { project: project.clone(), ..Wanted::located(path, Scope::Project, None) });
        }
    }

    /// Returns whether the file exists.
    fn look(&mut self, path: PathBuf, scope: Scope, dialect: Option<Dialect>) -> bool {
        self.read(Wanted::located(path, scope, dialect))
    }

    /// Something that is named and missing is a guard that is not there.
    fn warn_missing(&mut self, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(Severity::Warning, "missing-file", message));
    }
}

/// The nearest folder at or above `start` that holds one of the dialect's project files, or else its dot folder.
fn foreign_project<'p>(dialect: Dialect, start: &'p Path, home: &Path) -> Option<&'p Path> {
    let names = match dialect {
        Dialect::Claude | Dialect::Syntic => settings::project_files(dialect),
        Dialect::Clio => &clio::PROJECT_FILES,
        Dialect::GitAgent => &gitagent::PROJECT_FILES,
        Dialect::Native | Dialect::Neo => &[],
    };
    let nearest = |names: &[&str]| {
        start.ancestors().find(|folder| *folder != home && names.iter().any(|name| folder.join(name).exists()))
    };
    let dot_folders: Vec<_> =
        names.iter().filter_map(|name| name.split('/').next()).filter(|it| it.starts_with('.')).collect();
    nearest(names).or_else(|| nearest(&dot_folders))
}

/// The folders that discovery settles on.
pub(super) struct Folders {
    pub(super) root: PathBuf,
    pub(super) repository: PathBuf,
    /// For an event that names none.
    pub(super) cwd: PathBuf,
}

impl Discovery {
    /// Reads the scopes. Each scope's own file is read before any narrower one's,
    /// and after the other systems' wider ones, which is how a file knows whether it may set `limits`.
    pub(super) fn read(&self, start: &Path, files: &mut Files<'_>) -> Folders {
        let home = etcetera::home_dir().unwrap_or_default();
        let found = project_file(start);
        let foreign_root = || self.dialects.iter().find_map(|dialect| foreign_project(*dialect, start, &home));
        let nearest = found.as_deref().and_then(Path::parent).or_else(foreign_root);
        // A home folder that is kept in git is no project.
        let checkout = |folder| git::root(folder).filter(|root| *root != home);
        let root = nearest.or_else(|| checkout(start)).unwrap_or(start);
        let outermost = || root.ancestors().filter(|it| project_file(it).is_some()).last();
        let top = checkout(root).or_else(outermost).unwrap_or(root);

        if !files.look(managed_file(), Scope::Managed, None) && variable("HOOKLINE_MANAGED").is_some() {
            files.warn_missing(format!("HOOKLINE_MANAGED names {}, which does not exist", managed_file().display()));
        }
        let mut is_clio_locked = false;
        for &dialect in &self.dialects {
            let project = foreign_project(dialect, start, &home).unwrap_or(root);
            match dialect {
                Dialect::Claude | Dialect::Syntic => settings::read(dialect, &home, project, files),
                Dialect::Clio => is_clio_locked = clio::read(&home, project, self.first_sight, files),
                Dialect::GitAgent => gitagent::read(&home, project, files),
                Dialect::Neo => {
                    files.warn_missing("Neo keeps no files to discover; load or include a file of its rules")
                }
                Dialect::Native => {}
            }
        }
        if let Some(path) = user_file() {
            files.look(path, Scope::User, None);
        }
        let lowest = self.working_folder.as_deref().filter(|folder| folder.starts_with(start)).unwrap_or(start);
        let folders: Vec<_> = lowest.ancestors().take_while(|folder| folder.starts_with(top)).collect();
        folders.into_iter().rev().for_each(|folder| files.look_in_project(folder));
        if is_clio_locked {
            // An `include` is no way around the lockdown.
            files.read.retain(|file| file.origin.dialect != Dialect::Clio || file.scope == Scope::Managed);
        }
        let repository = checkout(root).or_else(|| checkout(start));
        Folders {
            root: root.into(),
            repository: repository.unwrap_or(top).into(),
            cwd: nearest.unwrap_or(start).into(),
        }
    }
}

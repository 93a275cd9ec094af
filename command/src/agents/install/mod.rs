//! `hookline install` and `uninstall`, and finding where hookline is installed.

mod coverage;
mod earlier;
mod file;
mod json;
mod script;
mod settings;
mod switches;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub(super) use coverage::{shortfalls, unreported};
use hookline::internal::agents::{Agent, Settings};
use hookline::internal::visible;
use hookline::{Engine, Options};
pub(super) use script::has_other_scripts;
use serde::Serialize;

use super::notes;
use crate::failure::{Exit, Failure};
use crate::policy::{PolicyArgs, show_warnings};

#[derive(clap::Args)]
pub(crate) struct Target {
    #[arg(value_parser = super::agent_parser())]
    agent: Agent,
    /// For all of your projects, instead of this one
    #[arg(long)]
    user: bool,
}

#[derive(clap::Args)]
#[command(
    after_help = "The policy options given here become part of the line that the agent runs. A later install keeps \
                        those that it is not given; uninstall first to drop them."
)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// How long the agent is to wait for each verdict. GitAgent always waits 10 seconds [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// The program that the agent runs, such as `hookline` for settings that a team shares [default: this file]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
}

/// One settings file that makes an agent call hookline.
#[derive(Debug, Serialize)]
pub(crate) struct Installation {
    pub(crate) agent: &'static str,
    pub(crate) file: PathBuf,
    /// In RFC 3339 form, to the minute.
    pub(crate) last_called: Option<String>,
}

impl Target {
    fn file(&self, policy: &PolicyArgs) -> Result<PathBuf, Failure> {
        if !self.user {
            return Ok(self.agent.translator().project_settings(&project_folder(self.agent, policy)?));
        }
        let title = self.agent.title();
        user_settings(self.agent).ok_or_else(|| {
            Failure::Refused(format!(
                "{title} has no settings for a user here; leave out --user, in the project's folder"
            ))
        })
    }
}

fn user_settings(agent: Agent) -> Option<PathBuf> {
    agent.translator().user_settings(&etcetera::home_dir().ok()?)
}

/// The nearest folder that is the top of a project. The home folder's settings are the user's, not a project's.
fn project_above(agent: Agent, start: &Path) -> PathBuf {
    let (policy, home) = (hookline::internal::project_file(start), etcetera::home_dir().ok());
    let is_top = |folder: &&Path| {
        policy.as_deref().and_then(Path::parent) == Some(folder)
            || folder.join(".git").exists()
            || agent == Agent::GitAgent && folder.join("agent.yaml").exists()
    };
    start.ancestors().take_while(|folder| Some(*folder) != home.as_deref()).find(is_top).unwrap_or(start).into()
}

fn project_folder(agent: Agent, policy: &PolicyArgs) -> io::Result<PathBuf> {
    policy.root.as_deref().map_or_else(|| Ok(project_above(agent, &std::env::current_dir()?)), std::path::absolute)
}

pub(super) fn install(policy: &PolicyArgs, args: &Args) -> Exit {
    let Target { agent, user } = args.target;
    let (path, folder) = (args.target.file(policy)?, project_folder(agent, policy)?);
    let mut choices = earlier::Choices { policy: policy.clone(), timeout: args.timeout, program: args.program.clone() };
    let kept = choices.keep_earlier(agent, &path, &folder)?;
    let (policy, root) = (&choices.policy, project_folder(agent, &choices.policy)?);
    if !kept.is_empty() {
        let kept = kept.join(", ");
        writeln!(io::stdout(), "Keeping the installed {kept}. For a fresh start, run `hookline uninstall` first.")?;
    }
    // A broken policy stops the install, since every call of the agent would then be refused.
    let engine = Engine::open(Options { root: Some(root.clone()), ..policy.options() })?;
    show_warnings(&engine);
    // With `--config` the root would be the working folder, and the agent may start in any part of the project.
    let root = (policy.root.is_some() || !user && !policy.config.is_empty()).then_some(root.as_path());
    let call = settings::hook_command(agent, choices.program.as_deref(), policy, root, choices.timeout.unwrap_or(120))?;
    let mut warnings = shortfalls(&engine, agent, true);
    let has_changed = match agent.translator().settings(&coverage::wanted_moments(&engine, agent), &call) {
        Settings::Json { entries, is_versioned } => {
            file::edit(&path, |text| json::install(text.unwrap_or("\n"), agent, &entries, is_versioned).map(Some))?
        }
        Settings::Script { events, line } => script::install(&path, &events, &line)?,
    };
    if agent != Agent::GitAgent {
        warnings.extend(json::cautions(&std::fs::read_to_string(&path)?, agent));
    }
    warnings.extend(switches::cautions(agent, &folder, &path));
    let other = if user { Some(agent.translator().project_settings(&folder)) } else { user_settings(agent) };
    if let Some(other) = other.filter(|other| *other != path && calls_hookline(agent, other)) {
        warnings.push(format!("{} calls hookline too, so a call may be decided twice; uninstall one", other.display()));
    }

    let (mut out, shown) = (io::stdout().lock(), path.display().to_string());
    let state = if has_changed { "now calls" } else { "already calls" };
    writeln!(out, "{} {state} hookline: {}", agent.title(), visible(&shown))?;
    for step in agent.translator().next_steps(user) {
        writeln!(out, "  to do: {step}")?;
    }
    writeln!(out, "`hookline list` shows when it last did.")?;
    for warning in warnings {
        writeln!(io::stderr(), "hookline: warning: {}", visible(&warning))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn uninstall(policy: &PolicyArgs, target: &Target) -> Exit {
    let (agent, path) = (target.agent, target.file(policy)?);
    let has_changed = match agent {
        Agent::GitAgent => script::uninstall(&path)?,
        _ => file::edit(&path, |text| text.map_or(Ok(None), |text| json::uninstall(text, agent)))?,
    };
    let state = if has_changed { "was removed from" } else { "is not in" };
    writeln!(io::stdout(), "hookline {state} {}", visible(&path.display().to_string()))?;
    Ok(ExitCode::SUCCESS)
}

fn calls_hookline(agent: Agent, settings: &Path) -> bool {
    file::read(settings).ok().flatten().is_some_and(|text| match agent {
        Agent::GitAgent => script::is_listed(&text),
        _ => json::is_installed(&text, agent),
    })
}

/// The agent's settings files that call hookline, among the user's and those of the first of these folders.
pub(super) fn installed_settings(agent: Agent, folders: &[PathBuf]) -> Vec<PathBuf> {
    let project = folders.first().map(|folder| agent.translator().project_settings(folder));
    project.into_iter().chain(user_settings(agent)).filter(|file| calls_hookline(agent, file)).collect()
}

/// Where hookline is installed, for the engine's project and for the user.
pub(crate) fn installations(engine: &Engine) -> Vec<Installation> {
    let (root, mut found) = (engine.root(), Vec::<Installation>::new());
    for agent in Agent::ALL {
        let folders = [Some(PathBuf::from(&root)), std::env::current_dir().ok()].into_iter().flatten();
        let folders = folders.filter(|folder| folder.starts_with(&root)).map(|folder| project_above(agent, &folder));
        let projects = folders.map(|folder| (agent.translator().project_settings(&folder), Some(root.as_str())));
        for (file, project) in user_settings(agent).map(|file| (file, None)).into_iter().chain(projects) {
            if !found.iter().any(|known| known.file == file) && calls_hookline(agent, &file) {
                let last_called = notes::last_call(engine, agent, project);
                found.push(Installation { agent: agent.name(), file, last_called });
            }
        }
    }
    found
}

//! The command line by which an agent calls hookline.

use std::path::Path;

use hookline::internal::agents::{Agent, HookCommand};

use crate::failure::Failure;
use crate::policy::PolicyArgs;

/// The agent may run its hooks in any folder.
fn absolute(path: &Path) -> Result<String, Failure> {
    let not_text = |_| Failure::Refused(format!("{} is not UTF-8, so no settings file can name it", path.display()));
    let text = std::path::absolute(path)?.into_os_string().into_string().map_err(not_text)?;
    // With `/` most paths need no quotes, and then Git Bash, PowerShell and cmd all read them alike.
    Ok(if cfg!(windows) && !text.starts_with('\\') { text.replace('\\', "/") } else { text })
}

fn store(name: &str) -> Result<String, Failure> {
    if !name.contains("://") {
        let is_path = !matches!(name, "memory" | ":memory:") && !name.starts_with("~/");
        return if is_path { absolute(Path::new(name)) } else { Ok(name.into()) };
    }
    let user = name.split("://").nth(1).and_then(|rest| rest.rsplit_once('@')).map(|(user, _)| user);
    if user.is_some_and(|user| user.contains(':')) || name.contains("password=") {
        let mend = "leave out --store, and set HOOKLINE_STORE in the agent's environment";
        return Err(Failure::Refused(format!(
            "the store's password would be written into the agent's settings; {mend}"
        )));
    }
    Ok(name.into())
}

pub(super) fn hook_command(
    agent: Agent,
    program: Option<&Path>,
    policy: &PolicyArgs,
    root: Option<&Path>,
    timeout: u32,
) -> Result<HookCommand, Failure> {
    let program = match program {
        Some(name) if name.components().count() == 1 => name.to_string_lossy().into(),
        Some(path) => absolute(path)?,
        None => absolute(&std::env::current_exe()?)?,
    };
    let mut options = Vec::new();
    for file in &policy.config {
        options.extend(["--config".into(), absolute(file)?]);
    }
    for dialect in &policy.dialect {
        options.extend(["--dialect".into(), dialect.name().into()]);
    }
    options.extend(policy.first_sight.then(|| "--first-sight".into()));
    if let Some(root) = root {
        options.extend(["--root".into(), absolute(root)?]);
    }
    if let Some(name) = policy.store.as_deref().filter(|name| !name.is_empty()) {
        options.extend(["--store".into(), store(name)?]);
    }
    Ok(HookCommand { program, agent, options, timeout })
}

/// Whether a shell line does nothing but call hookline for this agent, be it written by `install` or by hand.
pub(super) fn is_call(line: &str, agent: Agent) -> bool {
    // A line for PowerShell has every word quoted.
    let line = line.replace('\'', "");
    let Some((program, rest)) = line.split_once(&format!(" hook {}", agent.name())) else { return false };
    let is_alone = !rest.trim_end_matches("|| exit 2").contains([';', '&', '|']) && !program.contains([';', '&', '|']);
    let is_installed = rest.starts_with(" --event ") && rest.contains(" --timeout ");
    is_installed || is_alone && program.trim_end_matches('"').trim_end_matches(".exe").ends_with("hookline")
}

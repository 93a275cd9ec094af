//! Starting a script, and stopping all that it started.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use super::is_withheld;
use crate::policy::hook::Script;
use crate::run::answer::{FailureKind, Fault};
use crate::system::platform::{self, is_executable};

static STARTING: Mutex<()> = Mutex::new(());
/// A thread that this forked child does not have was holding [`STARTING`].
static IS_TURN_LOST: AtomicBool = AtomicBool::new(false);

/// Processes start in turns. One that is starting has a copy of each pipe of the host, and another script's pipe would
/// then look as if a background job held it.
pub(super) fn turn_to_start() -> Option<MutexGuard<'static, ()>> {
    (!IS_TURN_LOST.load(Ordering::Relaxed)).then(|| STARTING.lock().unwrap_or_else(PoisonError::into_inner))
}

pub(super) fn after_fork() {
    IS_TURN_LOST.store(matches!(STARTING.try_lock(), Err(TryLockError::WouldBlock)), Ordering::Relaxed);
}

/// Whether `program` can be run, as a path or from the PATH.
pub(crate) fn is_program(program: &str) -> bool {
    if program.contains(['/', '\\']) {
        return is_executable(Path::new(program));
    }
    #[cfg(windows)]
    if matches!(program, "sh" | "bash") {
        return super::windows_shell::posix_shell(program).is_some();
    }
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| is_executable(&folder.join(program)))
}

/// The environment is never cleared and PATH is left alone. Either would make the standard library fall back from
/// `posix_spawn` to `fork`, which is slow in a large host.
fn command(argv: &[&str], script: &Script, folder: &Path) -> Command {
    let mut command = platform::command(argv.first().copied().unwrap_or_default().as_ref());
    command
        .args(argv.iter().skip(1))
        .current_dir(folder)
        .envs(script.variables.iter().map(|(name, value)| (name, value)));
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if is_withheld(&name) && !script.inherits.contains(&name) {
            command.env_remove(name);
        }
    }
    if script.is_detached {
        platform::own_group_without_terminal(&mut command);
    } else {
        platform::own_group(&mut command);
    }
    command
}

/// Starts the script in a process group of its own. `streams` gives its input, output and error.
pub(super) fn spawn(
    script: &Script,
    folder: &Path,
    streams: impl Fn() -> io::Result<[Stdio; 3]>,
) -> Result<Child, Fault> {
    let start = |argv: &[&str]| {
        let [stdin, stdout, stderr] = streams()?;
        command(argv, script, folder).stdin(stdin).stdout(stdout).stderr(stderr).spawn()
    };
    let words = &script.argv;
    #[cfg(windows)]
    let words = &super::windows_shell::adapted(words);
    let argv: Vec<_> = words.iter().map(String::as_str).collect();
    // A file with no `#!` line is a shell script, as a shell would have it.
    let lacks_interpreter = |error: &io::Error| cfg!(unix) && error.raw_os_error() == Some(8);
    let started = start(&argv)
        .or_else(|error| if lacks_interpreter(&error) { start(&[&["/bin/sh"], &*argv].concat()) } else { Err(error) });
    let program = argv.first().copied().unwrap_or_default();
    started.map_err(|error| match error.kind() {
        ErrorKind::NotFound if cfg!(unix) && Path::new(program).is_file() => FailureKind::Missing
            .because(format!("the interpreter in the `#!` line of {program} does not exist, or the line ends in CRLF")),
        ErrorKind::NotFound => FailureKind::Missing.because(format!("`{program}` does not exist")),
        _ => FailureKind::Crashed.because(format!("`{program}` cannot be started: {error}")),
    })
}

/// Stops the script and everything that it started.
pub(super) fn stop(child: &mut Child) {
    platform::kill_group(child);
    // It may have left its group.
    let _ = child.kill();
    let _ = child.wait();
}

/// How the script ended, if it has.
pub(super) fn ended(child: &mut Child) -> Option<Result<i32, Fault>> {
    let code = |status: ExitStatus| {
        status.code().ok_or_else(|| FailureKind::Crashed.because(format!("it was stopped by {status}")))
    };
    let lost = |error| {
        FailureKind::Crashed.because(format!("its exit code is lost, as when the host ignores SIGCHLD: {error}"))
    };
    child.try_wait().map_err(lost).transpose().map(|status| status.and_then(code))
}

pub(super) fn io_fault(error: io::Error) -> Fault {
    FailureKind::Crashed.because(format!("it cannot be run: {error}"))
}

//! Windows. `unix.rs` says what each function is for.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Metadata};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

/// An open file cannot be replaced, so its name is enough.
pub(crate) fn file_id(_: &Metadata) -> u64 {
    0
}

pub(crate) fn changed(_: &Metadata) -> (i64, i64) {
    (0, 0)
}

pub(crate) fn is_executable(file: &Path) -> bool {
    file.is_file() || ["exe", "cmd", "bat"].iter().any(|ending| file.with_added_extension(ending).is_file())
}

/// The standard library looks only for `.exe`, and npm's commands, `npx` among them, are `.cmd` files.
pub fn command(program: &OsStr) -> Command {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_bare = Path::new(program).components().count() == 1;
    let starts: Vec<_> = match is_bare {
        true => std::env::split_paths(&path).filter(|it| it.is_absolute()).map(|it| it.join(program)).collect(),
        false => vec![program.into()],
    };
    let mut files = starts.iter().flat_map(|it| ["exe", "cmd", "bat"].map(|ending| it.with_added_extension(ending)));
    files.find(|file| file.is_file()).map_or_else(|| Command::new(program), Command::new)
}

/// A folder in the user's profile is private by inheritance.
pub(crate) fn keep_private(folder: &mut DirBuilder) -> &mut DirBuilder {
    folder
}

/// A lock would keep this process from reading the file too.
pub(crate) fn take_over(_: &File, _: &File) -> io::Result<()> {
    Ok(())
}

/// No group is needed: `taskkill` finds a process's children by itself.
pub(crate) fn own_group(_: &mut Command) {}

pub(crate) fn own_group_without_terminal(command: &mut Command) {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NO_WINDOW);
}

pub(crate) fn kill_group(leader: &Child) {
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.id().to_string()]).output();
}

/// A process id is soon used again, so nothing is left behind to kill it.
pub(crate) fn kill_group_after(_: &Child, _: Duration) {}

type Handler = extern "C" fn();

/// There is no `fork`.
pub(crate) fn around_forks(_: Handler, _: Handler, _: Handler) {}

/// Windows sets a process no such limit.
pub fn allow_open_files(_: u64) {}

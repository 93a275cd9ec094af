//! Linux and macOS.

use std::fs::{DirBuilder, File, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

/// Which file it is, whatever its name.
pub(crate) fn file_id(file: &Metadata) -> u64 {
    file.ino()
}

/// When it last changed in any way, which no program can set back.
pub(crate) fn changed(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

pub(crate) fn is_executable(file: &Path) -> bool {
    file.is_file() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok()
}

/// Starts a program by its path, or by its name as a shell would find it.
pub fn command(program: &std::ffi::OsStr) -> Command {
    Command::new(program)
}

/// Has folders made for the user alone.
pub(crate) fn keep_private(folder: &mut DirBuilder) -> &mut DirBuilder {
    folder.mode(0o700)
}

/// Keeps other editors out of `file` while it is open, and gives its owner to the `draft` that will replace it.
pub(crate) fn take_over(file: &File, draft: &File) -> io::Result<()> {
    file.lock()?;
    let found = file.metadata()?;
    // Only root can give a file away. Anyone else's edit becomes theirs, as in an editor.
    let _ = fchown(draft, Some(found.uid()), Some(found.gid()));
    Ok(())
}

/// Has the program start a process group, for [`kill_group`].
pub(crate) fn own_group(command: &mut Command) {
    command.process_group(0);
}

/// The same, in a session of its own, which has no terminal. That takes a `fork`, so it is done only if the host has one.
#[expect(unsafe_code, reason = "the standard library has no stable way to start a session")]
pub(crate) fn own_group_without_terminal(command: &mut Command) {
    if File::open("/dev/tty").is_err() {
        return own_group(command);
    }
    // SAFETY: `setsid` is one system call, which neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

pub(crate) fn kill_group(leader: &Child) {
    let _ = kill_process_group(Pid::from_child(leader), Signal::KILL);
}

/// Leaves a shell behind that kills the group after this time, unless its leader ends first.
pub(crate) fn kill_group_after(leader: &Child, time: Duration) {
    const WATCH: &str = r#"n=$2; while [ $((n -= 1)) -ge 0 ]; do sleep 1; kill -0 "$1" || exit; done; kill -9 "-$1""#;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", WATCH, "hookline", &leader.id().to_string(), &(time.as_secs() + 1).to_string()]);
    own_group(&mut shell);
    let _ = shell.current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}

type Handler = extern "C" fn();

#[expect(unsafe_code, reason = "fork handlers have no safe interface")]
pub(crate) fn around_forks(before: Handler, in_parent: Handler, in_child: Handler) {
    // SAFETY: the handlers are plain functions that live as long as the library, and do not unwind.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// Lets this process have `count` files open, or as many as the system allows. It is for a server's own process.
pub fn allow_open_files(count: u64) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < count) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(count.min(maximum.unwrap_or(count))), maximum });
    }
}

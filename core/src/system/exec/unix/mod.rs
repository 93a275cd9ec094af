//! A script on pipes: its input is written while its output is read, and its exit ends the wait.

mod slots;

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use slots::Slot;
pub(super) use slots::stop_all;

use super::process::{self, io_fault};
use super::{Cancelled, Job, Output, TICK};
use crate::policy::hook::Script;
use crate::run::answer::Fault;

/// One of the script's outputs.
struct Stream {
    /// `None` once it has ended.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Stream {
    /// Reads what is there, to just past `cap` bytes.
    fn drain(&mut self, cap: usize) {
        let Some(pipe) = &self.pipe else { return };
        let room = cap.saturating_add(1).saturating_sub(self.bytes.len());
        match pipe.take(room as u64).read_to_end(&mut self.bytes) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.pipe = None,
        }
    }

    /// Gives the bytes, and leaves a reader on an open pipe. Without one, SIGPIPE would kill the script's background jobs.
    fn hand_over(self) -> Vec<u8> {
        if let Some(pipe) = self.pipe.filter(|pipe| rustix::io::ioctl_fionbio(pipe, false).is_ok()) {
            let mut reader = Command::new("/bin/sh");
            reader.args(["-c", "exec 3<&0; cat <&3 &"]).stdin(pipe).stdout(Stdio::null()).stderr(Stdio::null());
            crate::system::platform::own_group(&mut reader);
            let _turn = process::turn_to_start();
            let _ = reader.current_dir("/").status();
        }
        self.bytes
    }
}

/// Becomes readable when the child exits, where the system can tell.
fn exit_signal(child: &Child) -> Option<OwnedFd> {
    #[cfg(target_os = "linux")]
    return rustix::process::pidfd_open(rustix::process::Pid::from_child(child), rustix::process::PidfdFlags::empty())
        .ok();
    #[cfg(not(target_os = "linux"))]
    return None.filter(|_| child.id() > 0);
}

pub(super) fn run(job: &Job, script: &Script, folder: &Path, cancelled: Cancelled<'_>) -> Result<Output, Fault> {
    let Some(slot) = Slot::wait(cancelled) else { return Ok(Output::default()) };
    let pipes = || -> io::Result<_> {
        let (input, stdout, stderr) = (io::pipe()?, io::pipe()?, io::pipe()?);
        [input.1.as_fd(), stdout.0.as_fd(), stderr.0.as_fd()]
            .into_iter()
            .try_for_each(|end| rustix::io::ioctl_fionbio(end, true))?;
        Ok((input, stdout, stderr))
    };
    let turn = process::turn_to_start();
    // The input's read end stays open here, so that a script that never reads cannot raise SIGPIPE in the host.
    let ((unread, input), (stdout, stdout_end), (stderr, stderr_end)) = pipes().map_err(io_fault)?;
    let streams = || Ok([unread.try_clone()?.into(), stdout_end.try_clone()?.into(), stderr_end.try_clone()?.into()]);
    let mut child = process::spawn(script, folder, streams)?;
    slot.hold(child.id());
    drop((stdout_end, stderr_end, turn));

    let (exit, deadline) = (exit_signal(&child), Instant::now() + job.timeout);
    let mut outputs = [stdout, stderr].map(|pipe| Stream { pipe: Some(pipe), bytes: Vec::new() });
    let (mut input, mut unsent, mut checked) = (Some(input), job.input.as_slice(), Instant::now());
    let end = loop {
        unsent = &unsent[input.as_mut().and_then(|pipe| pipe.write(unsent).ok()).unwrap_or(0)..];
        input = input.filter(|_| !unsent.is_empty());
        // The exit is noted first, so that all that came before it is read.
        let ended = process::ended(&mut child);
        outputs.iter_mut().for_each(|stream| stream.drain(job.output_cap));
        let now = Instant::now();
        let fault = match ended {
            _ if outputs.iter().any(|stream| stream.bytes.len() > job.output_cap) => Some(job.too_much_output()),
            Some(end) => break end,
            None if now >= deadline => Some(job.timed_out()),
            None if now - checked < TICK => None,
            None => {
                checked = now;
                cancelled().then(|| Output::default().end.err()).flatten()
            }
        };
        if let Some(fault) = fault {
            process::stop(&mut child);
            outputs.iter_mut().for_each(|stream| stream.pipe = None);
            break Err(fault);
        }
        let readable = outputs
            .iter()
            .filter_map(|stream| Some(stream.pipe.as_ref()?.as_fd()))
            .chain(exit.as_ref().map(AsFd::as_fd));
        let mut waits: Vec<_> = readable.map(|end| PollFd::from_borrowed_fd(end, PollFlags::IN)).collect();
        let pause = if waits.is_empty() { Duration::from_micros(500) } else { TICK.min(deadline - now) };
        waits.extend(input.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
        let _ = poll(&mut waits, Timespec::try_from(pause).ok().as_ref());
    };
    drop(slot);
    let [stdout, stderr] = outputs.map(Stream::hand_over);
    Ok(Output { end, stdout, stderr, ..Output::default() })
}

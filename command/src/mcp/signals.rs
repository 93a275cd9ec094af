//! The client signals the proxy in place of the server, so the proxy passes signals on and exits as the server did.

use std::io;
use std::process::{Child, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(unix)]
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

pub(super) struct Relay {
    #[cfg(unix)]
    signals: signal_hook::iterator::Signals,
    was_stopped: Arc<AtomicBool>,
}

impl Relay {
    /// Call it before the server starts, so that no signal falls in between.
    pub(super) fn new() -> io::Result<Self> {
        let was_stopped = Arc::default();
        #[cfg(unix)]
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&was_stopped))?;
        }
        Ok(Self {
            #[cfg(unix)]
            signals: signal_hook::iterator::Signals::new([
                SIGHUP,
                SIGINT,
                SIGQUIT,
                SIGTERM,
                SIGUSR1,
                SIGUSR2,
                signal_hook::consts::SIGCHLD,
            ])?,
            was_stopped,
        })
    }

    /// Passes signals on until the server has exited. One thread does both, so none goes to a reused process id.
    #[cfg(unix)]
    pub(super) fn wait(&mut self, server: &mut Child) -> io::Result<ExitStatus> {
        use rustix::process::{Pid, Signal, kill_process};
        loop {
            if let Some(status) = server.try_wait()? {
                return Ok(status);
            }
            for signal in self.signals.wait().filter_map(Signal::from_named_raw).filter(|it| *it != Signal::CHILD) {
                let _ = kill_process(Pid::from_child(server), signal);
            }
        }
    }

    /// A console's Ctrl-C reaches the server by itself.
    #[cfg(not(unix))]
    pub(super) fn wait(&mut self, server: &mut Child) -> io::Result<ExitStatus> {
        server.wait()
    }

    /// Whether the proxy has been told to stop.
    pub(super) fn was_stopped(&self) -> bool {
        self.was_stopped.load(Ordering::SeqCst)
    }
}

/// Dies of the signal that ended the server, or gives the code to exit with.
pub(super) fn end_as(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        // The others would dump the proxy's core.
        if [SIGHUP, SIGINT, SIGKILL, SIGTERM].contains(&signal) {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        return u8::try_from(128 + signal).map_or(ExitCode::FAILURE, ExitCode::from);
    }
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

//! A progress bar on standard error, if that is a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const WIDTH: u64 = 30;
const INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Progress {
    total_bytes: u64,
    done_bytes: u64,
    /// `None` if no bar is shown.
    next_drawing: Option<Instant>,
}

impl Progress {
    pub(super) fn new(total_bytes: u64) -> Self {
        let is_shown = io::stderr().is_terminal() && total_bytes > 0;
        Self { total_bytes, done_bytes: 0, next_drawing: is_shown.then(Instant::now) }
    }

    pub(super) fn advance(&mut self, bytes: u64) {
        self.done_bytes = (self.done_bytes + bytes).min(self.total_bytes);
        if self.next_drawing.is_some_and(|time| time <= Instant::now()) {
            let bar = "#".repeat((self.done_bytes * WIDTH / self.total_bytes) as usize);
            let percent = self.done_bytes * 100 / self.total_bytes;
            let _ = write!(io::stderr(), "\r[{bar:<0$}] {percent:>3}%", WIDTH as usize);
            self.next_drawing = Some(Instant::now() + INTERVAL);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.next_drawing.is_some() {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}

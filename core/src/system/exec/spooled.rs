//! A script whose input and output go through temporary files, so that it needs nothing more from the host.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::process::{self, io_fault};
use super::{Cancelled, Job, Output, TICK};
use crate::policy::hook::Script;
use crate::run::answer::Fault;
use crate::system::platform;

pub(super) struct Spooled {
    child: Child,
    outputs: [File; 2],
    deadline: Instant,
    cap: usize,
    timed_out: Fault,
    too_much_output: Fault,
}

pub(super) fn start(job: &Job, script: &Script, folder: &Path) -> Result<Spooled, Fault> {
    let files = || -> io::Result<_> {
        let mut input = tempfile::tempfile()?;
        input.write_all(&job.input).and_then(|()| input.rewind())?;
        Ok((input, [tempfile::tempfile()?, tempfile::tempfile()?]))
    };
    let (input, outputs) = files().map_err(io_fault)?;
    let stream = |file: &File| file.try_clone().map(Stdio::from);
    let _turn = process::turn_to_start();
    let child = process::spawn(script, folder, || Ok([stream(&input)?, stream(&outputs[0])?, stream(&outputs[1])?]))?;
    let deadline = Instant::now() + job.timeout;
    Ok(Spooled {
        child,
        outputs,
        deadline,
        cap: job.output_cap,
        timed_out: job.timed_out(),
        too_much_output: job.too_much_output(),
    })
}

impl Spooled {
    #[cfg(not(unix))]
    pub(super) fn finish(mut self, cancelled: Cancelled<'_>) -> Output {
        self.wait(cancelled).unwrap_or_else(|| {
            process::stop(&mut self.child);
            Output::default()
        })
    }

    /// Its output, unless the host exits first. It then runs on, until its deadline.
    pub(super) fn follow(mut self, is_exiting: Cancelled<'_>) -> Option<Output> {
        let output = self.wait(is_exiting);
        if output.is_none() {
            platform::kill_group_after(&self.child, self.deadline.saturating_duration_since(Instant::now()));
        }
        output
    }

    fn wait(&mut self, gives_up: Cancelled<'_>) -> Option<Output> {
        let mut pause = Duration::from_millis(1);
        let mut end = loop {
            let size: u64 = self.outputs.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
            let fault = match process::ended(&mut self.child) {
                _ if size > self.cap as u64 => &self.too_much_output,
                Some(end) => break end,
                None if Instant::now() >= self.deadline => &self.timed_out,
                None if gives_up() => return None,
                None => {
                    std::thread::sleep(pause);
                    pause = TICK.min(pause * 2);
                    continue;
                }
            };
            process::stop(&mut self.child);
            break Err(fault.clone());
        };
        let [stdout, stderr] = self.outputs.each_mut().map(|file| {
            let mut bytes = Vec::new();
            // Output that cannot be read back may have held a refusal.
            if let Err(error) = file.rewind().and_then(|()| file.take(self.cap as u64).read_to_end(&mut bytes))
                && end == Ok(0)
            {
                end = Err(io_fault(error));
            }
            bytes
        });
        Some(Output { end, stdout, stderr, ..Output::default() })
    }
}

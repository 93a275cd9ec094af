//! Work outside the host: processes and HTTP requests, each with a deadline and a cap on what it sends back.

mod environment;
#[cfg(feature = "http")]
pub(crate) mod http;
mod process;
#[cfg(feature = "http")]
mod proxy;
mod spooled;
#[cfg(unix)]
mod unix;
mod url;
#[cfg(windows)]
mod windows_shell;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

pub(crate) use environment::is_withheld;
pub(crate) use process::is_program;
pub use url::{is_url, split_name};

use crate::policy::hook::{Http, Script};
use crate::run::answer::{FailureKind, Fault};

/// How often a wait checks whether it has been cancelled.
const TICK: Duration = Duration::from_millis(20);
/// The jobs of one event that run at once. The others wait their turn.
const MOST_THREADS: usize = 64;
/// The `async` jobs of the whole host. One more is a failure.
const MOST_IN_BACKGROUND: usize = 256;

pub(crate) const NO_HTTP: &str = "this program cannot send requests; build hookline with its `http` feature";

/// Says whether the caller has given up.
pub(crate) type Cancelled<'c> = &'c mut dyn FnMut() -> bool;

pub(crate) struct Job {
    pub(crate) task: Task,
    pub(crate) input: Vec<u8>,
    pub(crate) timeout: Duration,
    pub(crate) output_cap: usize,
}

#[cfg_attr(not(feature = "http"), expect(dead_code, reason = "no request is sent"))]
pub(crate) enum Task {
    /// With the folder that it runs in.
    Process(Script, PathBuf),
    Post(Http),
    /// A request to an OpenAI-compatible server.
    Chat(Http),
}

#[derive(Debug)]
pub(crate) struct Output {
    /// The exit code. A 2xx reply counts as 0.
    pub(crate) end: Result<i32, Fault>,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    pub(crate) elapsed: Duration,
}

impl Default for Output {
    fn default() -> Self {
        FailureKind::Crashed.because("it was cancelled").into()
    }
}

impl From<Fault> for Output {
    fn from(fault: Fault) -> Self {
        Self { end: Err(fault), stdout: Vec::new(), stderr: Vec::new(), elapsed: Duration::ZERO }
    }
}

impl Job {
    fn run(&self, cancelled: Cancelled<'_>) -> Output {
        let started = Instant::now();
        let output = match &self.task {
            #[cfg(unix)]
            Task::Process(script, folder) => unix::run(self, script, folder, cancelled),
            #[cfg(not(unix))]
            Task::Process(script, folder) => {
                spooled::start(self, script, folder).map(|started| started.finish(cancelled))
            }
            #[cfg(feature = "http")]
            Task::Post(request) | Task::Chat(request) => http::post(self, request, cancelled),
            #[cfg(not(feature = "http"))]
            Task::Post(_) | Task::Chat(_) => Err(FailureKind::Crashed.because(NO_HTTP)),
        };
        Output { elapsed: started.elapsed(), ..output.unwrap_or_else(Output::from) }
    }

    fn timed_out(&self) -> Fault {
        FailureKind::Timeout.because(format!("no answer within {}", humantime::format_duration(self.timeout)))
    }

    fn too_much_output(&self) -> Fault {
        FailureKind::TooLarge.because(format!("its output is over {} bytes (limits.output_bytes)", self.output_cap))
    }
}

fn no_thread(error: &std::io::Error) -> Output {
    FailureKind::Crashed.because(format!("no thread could be started for it: {error}")).into()
}

/// Runs the jobs at once, and gives their outputs in the jobs' order.
pub(crate) fn run_all(jobs: Vec<Job>, cancelled: Cancelled<'_>) -> Vec<Output> {
    if let [job @ Job { task: Task::Process(..), .. }] = jobs.as_slice() {
        return vec![job.run(cancelled)];
    }
    let mut outputs: Vec<_> = jobs.iter().map(|_| Output::default()).collect();
    let (stop, (sender, results)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let (mut waiting, mut running, mut processes) = (jobs.into_iter().enumerate(), 0, Vec::new());
    while !stop.load(Ordering::Relaxed) {
        for (at, job) in waiting.by_ref().take(MOST_THREADS - running) {
            let (stop, sender, is_process) = (Arc::clone(&stop), sender.clone(), matches!(job.task, Task::Process(..)));
            let work = move || {
                let run = std::panic::AssertUnwindSafe(|| job.run(&mut || stop.load(Ordering::Relaxed)));
                drop(sender.send((at, std::panic::catch_unwind(run).unwrap_or_default())));
            };
            match std::thread::Builder::new().name("hookline".into()).spawn(work) {
                Ok(thread) => {
                    running += 1;
                    processes.extend(is_process.then_some(thread));
                }
                Err(error) => outputs[at] = no_thread(&error),
            }
        }
        if running == 0 && waiting.len() == 0 {
            break;
        }
        match results.recv_timeout(TICK) {
            Ok((at, output)) => (outputs[at], running) = (output, running - 1),
            Err(_) => stop.store(cancelled(), Ordering::Relaxed),
        }
    }
    // A process is stopped before this returns. A request that is under way cannot be, and ends by its deadline.
    processes.into_iter().for_each(|thread| drop(thread.join()));
    outputs
}

static IN_BACKGROUND: AtomicUsize = AtomicUsize::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Counts as one job in the background until it is dropped.
struct Counted;

impl Drop for Counted {
    fn drop(&mut self) {
        IN_BACKGROUND.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Starts a job that nobody waits for. A process is under way when this returns, and outlives the host.
/// `done` gets no output if it is still running at [`flush`].
pub(crate) fn start(job: Job, done: impl FnOnce(Option<Output>) + Send + 'static) -> Result<(), Fault> {
    let (running, counted) = (IN_BACKGROUND.fetch_add(1, Ordering::Relaxed), Counted);
    if running >= MOST_IN_BACKGROUND {
        return Err(FailureKind::TooLarge.because(format!("{MOST_IN_BACKGROUND} async hooks are already running")));
    }
    let started = Instant::now();
    let process =
        if let Task::Process(script, folder) = &job.task { Some(spooled::start(&job, script, folder)?) } else { None };
    let work = move || {
        let output = match process {
            Some(process) => process.follow(&mut || IS_EXITING.load(Ordering::Relaxed)),
            None => Some(job.run(&mut || false)),
        };
        done(output.map(|output| Output { elapsed: started.elapsed(), ..output }));
        drop(counted);
    };
    let thread = std::thread::Builder::new().name("hookline-async".into()).spawn(work);
    thread.map(drop).or_else(|error| no_thread(&error).end.map(drop))
}

/// For a process that is about to end. It waits for `async` HTTP hooks, which would be lost. Scripts that are still
/// running are recorded as started, and live on until their timeouts.
pub fn flush() {
    IS_EXITING.store(true, Ordering::Relaxed);
    wait_for_background();
    IS_EXITING.store(false, Ordering::Relaxed);
}

/// Waits until every `async` hook has ended or timed out.
pub fn wait_for_background() {
    while IN_BACKGROUND.load(Ordering::Relaxed) > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Kills the scripts that runs are waiting for. An ordinary exit does that by itself, so this is for a host that is
/// about to end in some other way.
pub fn stop_scripts() {
    #[cfg(unix)]
    unix::stop_all();
}

/// A forked child has none of its parent's threads, and must not wait for their work.
pub(crate) fn after_fork() {
    IN_BACKGROUND.store(0, Ordering::Relaxed);
    process::after_fork();
}

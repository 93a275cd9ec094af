//! What the two directions share: the engine, both outputs, and the way that a run is driven.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hookline::host::Decision;
use hookline::internal::{Can, Moment, shell_quote, visible};
use hookline::{Engine, Event, Reply, Run, Step, Verdict};
use serde_json::Value;

use super::call::Setting;
use super::framing::{self, INTERNAL_ERROR};
use super::pins::Pins;
use super::traffic::{Cancelled, Traffic};
use super::workers::Workers;
use crate::policy::show_warnings;

/// How long the proxy waits at each step of its exit.
pub(super) const GRACE: Duration = Duration::from_secs(1);

/// A message on its way to the server.
pub(super) struct Outgoing<'m> {
    pub(super) message: &'m Value,
    pub(super) line: &'m [u8],
    /// The schema of the tool that it calls, or null.
    pub(super) input_schema: &'m Value,
}

/// The way to the server. It is dropped when the client has ended.
pub(super) trait ServerInput: Send {
    fn send(&mut self, outgoing: Outgoing<'_>);
}

pub(super) struct Proxy {
    pub(super) engine: Arc<Engine>,
    pub(super) setting: Setting,
    /// `None` with `--no-pin`.
    pub(super) pins: Option<Pins>,
    /// `None` once the client has ended. Whoever needs this lock and `traffic` takes this one first.
    pub(super) server: Mutex<Option<Box<dyn ServerInput>>>,
    traffic: Mutex<Traffic>,
    /// Counts the proxy's own requests for the tools. It is held meanwhile, so that calls can share one listing.
    pub(super) listing: Mutex<u64>,
    /// The threads that run the hooks before calls.
    pub(super) deciding: Workers,
    /// The threads that run the hooks after calls.
    pub(super) reviewing: Workers,
    /// The threads that wait for a tool's schema, to change its result.
    pub(super) amending: Workers,
    /// Nothing more will reach the client.
    is_over: AtomicBool,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Clients keep a server's standard error as its log.
pub(super) fn log(message: &str) {
    let _ = io::stderr().write_all(format!("hookline: {}\n", visible(message)).as_bytes());
}

impl Proxy {
    pub(super) fn new(engine: Engine, setting: Setting, pins: Option<Pins>) -> Arc<Self> {
        Arc::new(Self {
            engine: Arc::new(engine),
            setting,
            pins,
            server: Mutex::default(),
            traffic: Mutex::default(),
            listing: Mutex::default(),
            deciding: Workers::default(),
            reviewing: Workers::default(),
            amending: Workers::default(),
            is_over: false.into(),
        })
    }

    /// Starts to read the client. The thread that is returned ends when the client's last message has been sent on.
    pub(super) fn connect(self: &Arc<Self>, server: impl ServerInput + 'static) -> io::Result<Workers> {
        *lock(&self.server) = Some(Box::new(server));
        let (proxy, reader) = (Arc::clone(self), Workers::default());
        reader.spawn(move || proxy.read_client())?;
        Ok(reader)
    }

    fn read_client(self: &Arc<Self>) {
        let mut input = io::stdin().lock();
        while let Ok(Some(received)) = framing::read(&mut input, &self.engine.limits()) {
            self.on_client_message(received);
        }
        // The calls that came before the end still go through.
        self.deciding.wait(Duration::MAX);
        *lock(&self.server) = None;
    }

    /// After the server's last message: delivers the results that are under review, and stops the hooks that still run.
    pub(super) fn shut_down(&self, may_wait: impl Fn() -> bool) {
        while !(self.reviewing.wait(GRACE) && self.amending.wait(Duration::ZERO)) && may_wait() {
            self.traffic().abandon_own_listings();
            self.amending.wait(GRACE);
        }
        self.is_over.store(true, Ordering::SeqCst);
        [&self.deciding, &self.reviewing].into_iter().for_each(|workers| _ = workers.wait(GRACE));
        hookline::flush();
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_over.load(Ordering::SeqCst)
    }

    pub(super) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        lock(&self.traffic)
    }

    /// Returns whether the way to the server is still open.
    pub(super) fn to_server(&self, message: &Value, line: &[u8]) -> bool {
        let outgoing = Outgoing { message, line, input_schema: &Value::Null };
        lock(&self.server).as_mut().map(|server| server.send(outgoing)).is_some()
    }

    pub(super) fn to_client(&self, line: &[u8]) {
        let mut client = io::stdout().lock();
        if client.write_all(line).and_then(|()| client.flush()).is_err() {
            self.is_over.store(true, Ordering::SeqCst);
        }
    }

    pub(super) fn answer(&self, message: &Value) {
        self.to_client(&framing::encode(message));
    }

    /// The proxy can carry out any answer, but a client cannot be paused or stopped.
    pub(super) fn decision(&self, verdict: Verdict) -> Decision {
        let can = Moment::in_full(verdict.event.kind).can - Can::PAUSE - Can::HALT;
        let options = self.setting.names_store.then(|| format!(" --store {}", shell_quote(self.engine.store_name())));
        Decision::of(verdict, can, Some(&options.unwrap_or_default()))
    }

    /// Gives the event's verdict to `then`: at once if nothing blocks, and otherwise from another thread.
    pub(super) fn decide(
        self: &Arc<Self>,
        workers: &Workers,
        (id, cancelled): (Value, Cancelled),
        event: Event,
        then: impl FnOnce(&Arc<Self>, Verdict) + Send + 'static,
    ) {
        self.or_fail(&id, || {
            let mut run = self.engine.start(event);
            match run.step() {
                Step::Done(verdict) => then(self, self.reported(*verdict)),
                _ => self.in_background(workers, id.clone(), move |proxy| {
                    if let Some(verdict) = proxy.finish(run, &cancelled) {
                        then(proxy, verdict);
                    }
                }),
            }
        });
    }

    /// Drives a run on this thread. A cancelled one has no verdict.
    pub(super) fn finish(&self, mut run: Run, cancelled: &Cancelled) -> Option<Verdict> {
        let mut gives_up = || cancelled.is_set() || self.is_over();
        while !gives_up() {
            match run.step() {
                Step::Call(_) => run.reply(Reply::Failed("the proxy has no functions to call".into()), None),
                Step::Work => run.work(&mut gives_up),
                Step::Done(verdict) => return Some(self.reported(*verdict)),
            }
        }
        None
    }

    /// MCP has no place for a hook's failure, so it goes to the log.
    fn reported(&self, verdict: Verdict) -> Verdict {
        verdict.failures.iter().for_each(|it| log(&format!("{} failed ({}): {}", it.hook, it.kind.name(), it.message)));
        show_warnings(&self.engine);
        verdict
    }

    /// Does the work for the request `id` on another thread.
    pub(super) fn in_background(
        self: &Arc<Self>,
        workers: &Workers,
        id: Value,
        work: impl FnOnce(&Arc<Self>) + Send + 'static,
    ) {
        let (proxy, own_id) = (Arc::clone(self), id.clone());
        if let Err(error) = workers.spawn(move || proxy.or_fail(&own_id, || work(&proxy))) {
            self.fail(&id, &format!("no thread can be started: {error}"));
        }
    }

    /// A panic fails only this request, and the client is told.
    fn or_fail(&self, id: &Value, work: impl FnOnce()) {
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            self.fail(id, "it crashed");
        }
    }

    fn fail(&self, id: &Value, why: &str) {
        self.traffic().close(id);
        if !id.is_null() {
            self.answer(&framing::error(id, INTERNAL_ERROR, &format!("hookline could not check this: {why}")));
        }
    }
}

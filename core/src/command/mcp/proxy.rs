//! What the two directions share: the engine, both outputs, and the way that a run is driven.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ChildStdin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::call::Setting;
use super::framing::{self, INTERNAL_ERROR};
use super::traffic::{Cancelled, Traffic};
use super::workers::Workers;
use crate::command::policy::show_warnings;
use crate::host::{Can, Decision, Moment};
use crate::text::{shell_quote, visible};
use crate::{Engine, Event, Reply, Run, Step, Verdict};

pub(super) struct Proxy {
    pub(super) engine: Engine,
    pub(super) setting: Setting,
    /// Whether a person must name the store to approve a ticket.
    pub(super) names_store: bool,
    /// `None` once the client has ended. Whoever needs both locks takes this one first.
    pub(super) server: Mutex<Option<ChildStdin>>,
    pub(super) traffic: Mutex<Traffic>,
    /// Held while the proxy lists the tools, so that calls that come together cause one listing.
    pub(super) listing: Mutex<u64>,
    /// The hooks before calls, and those after.
    pub(super) deciding: Workers,
    pub(super) reviewing: Workers,
    /// Nothing more will reach the client.
    pub(super) is_over: AtomicBool,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Clients keep a server's standard error as its log.
pub(super) fn log(message: &str) {
    let _ = io::stderr().write_all(format!("hookline: {}\n", visible(message)).as_bytes());
}

/// A server that has stopped reading is about to exit, and the client learns of it then.
pub(super) fn write_to(server: &mut Option<ChildStdin>, line: &[u8]) {
    let _ = server.as_mut().map(|server| server.write_all(line));
}

impl Proxy {
    pub(super) fn traffic(&self) -> MutexGuard<'_, Traffic> {
        lock(&self.traffic)
    }

    pub(super) fn to_server(&self, line: &[u8]) {
        write_to(&mut lock(&self.server), line);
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
        let options = self.names_store.then(|| format!(" --store {}", shell_quote(self.engine.store_name())));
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
        let mut gives_up = || cancelled.is_set() || self.is_over.load(Ordering::SeqCst);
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

    /// A panic costs one request, and its client is told.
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

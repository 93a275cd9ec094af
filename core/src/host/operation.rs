//! Work that takes several runs, behind the three steps of one.
//!
//! It is written as an `async` block only so that it reads from top to bottom. There is no executor: the block waits
//! for nothing but the runs that it starts, and [`Operation::step`] takes those forward.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use crate::ledger::ticket::Audience;
use crate::{Edits, Engine, Error, Event, Limits, Reply, Resolution, Run, Step, Ticket, Verdict};

enum Job {
    Run(Run),
    Blocking(Box<dyn FnOnce() + Send>),
}

/// A value that one side leaves and the other takes.
struct Slot<T>(Arc<Mutex<Option<T>>>);

impl<T> Slot<T> {
    fn pair() -> (Self, Self) {
        let shared = Arc::new(Mutex::new(None));
        (Self(Arc::clone(&shared)), Self(shared))
    }

    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn filled(&self) -> T {
        poll_fn(|_| self.lock().take().map_or(Poll::Pending, Poll::Ready)).await
    }
}

/// How the body of an operation starts runs.
pub(crate) struct Runner {
    pub(crate) engine: Arc<Engine>,
    job: Slot<Job>,
    verdict: Slot<Box<Verdict>>,
}

impl Runner {
    pub(crate) async fn emit(&self, event: Event) -> Verdict {
        self.finish(self.engine.start(event)).await
    }

    pub(crate) async fn finish(&self, run: Run) -> Verdict {
        *self.job.lock() = Some(Job::Run(run));
        *self.verdict.filled().await
    }

    /// Stores a person's answer, and tells the hooks that listen for it.
    pub(crate) async fn resolve(&self, id: String, approves: bool, resolution: Resolution) -> Result<Ticket, Error> {
        let store = move |engine: &Engine| engine.store_resolution(&id, approves, &resolution, Audience::all());
        let (ticket, announcement) = self.in_store(store).await?;
        if let Some(run) = announcement {
            self.finish(run).await;
        }
        Ok(ticket)
    }

    /// Uses the store, on a thread that may block unless it is in memory.
    pub(crate) async fn in_store<T: Send + 'static>(&self, work: impl FnOnce(&Engine) -> T + Send + 'static) -> T {
        if !self.engine.store().can_fail() {
            return work(&self.engine);
        }
        let (engine, (given, taken)) = (Arc::clone(&self.engine), Slot::pair());
        *self.job.lock() = Some(Job::Blocking(Box::new(move || *given.lock() = Some(work(&engine)))));
        taken.filled().await
    }
}

/// Something that a host has asked for. Drive it as a [`Run`]: call [`step`](Self::step) until it is done.
pub struct Operation<T> {
    body: Pin<Box<dyn Future<Output = T> + Send>>,
    current: Option<Job>,
    next: Slot<Job>,
    verdict: Slot<Box<Verdict>>,
    limits: Limits,
}

impl<T> Operation<T> {
    pub(crate) fn new<F>(engine: &Arc<Engine>, body: impl FnOnce(Runner) -> F) -> Self
    where
        F: Future<Output = T> + Send + 'static,
    {
        let ((job, next), (verdict, taken)) = (Slot::pair(), Slot::pair());
        let body = Box::pin(body(Runner { engine: Arc::clone(engine), job, verdict: taken }));
        Self { body, current: None, next, verdict, limits: engine.limits() }
    }

    /// The same operation, with its outcome changed.
    pub fn map<U>(self, change: impl FnOnce(T) -> U + Send + 'static) -> Operation<U>
    where
        T: 'static,
    {
        let Self { body, current, next, verdict, limits } = self;
        Operation { body: Box::pin(async { change(body.await) }), current, next, verdict, limits }
    }

    /// The limits that values given to it must keep within.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Goes on until the driver is needed. It must not be called again once it is done.
    pub fn step(&mut self) -> Step<T> {
        loop {
            match &mut self.current {
                Some(Job::Blocking(_)) => return Step::Work,
                Some(Job::Run(run)) => match run.step() {
                    Step::Call(call) => return Step::Call(call),
                    Step::Work => return Step::Work,
                    Step::Done(verdict) => *self.verdict.lock() = Some(verdict),
                },
                None => {}
            }
            self.current = None;
            if let Poll::Ready(outcome) = self.body.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return Step::Done(outcome);
            }
            self.current = self.next.lock().take();
        }
    }

    /// See [`Run::work`].
    pub fn work(&mut self, cancelled: &mut dyn FnMut() -> bool) {
        match self.current.take() {
            Some(Job::Blocking(work)) => work(),
            Some(Job::Run(mut run)) => {
                run.work(cancelled);
                self.current = Some(Job::Run(run));
            }
            None => {}
        }
    }

    /// See [`Run::reply`].
    pub fn reply(&mut self, reply: Reply, edits: Option<Edits>) {
        if let Some(Job::Run(run)) = &mut self.current {
            run.reply(reply, edits);
        }
    }

    /// Drives it on this thread, for a host that has registered no functions.
    pub fn finish(mut self, cancelled: &mut dyn FnMut() -> bool) -> T {
        loop {
            match self.step() {
                Step::Call(_) => self.reply(Reply::Failed("this host has no functions to call".into()), None),
                Step::Work => self.work(cancelled),
                Step::Done(outcome) => return outcome,
            }
        }
    }
}

//! One event on its way to a verdict.
//!
//! A run never calls the host. It yields steps, and a driver performs them: so callbacks run on the caller's own
//! thread or event loop, and no driver needs to know how answers are ranked.

pub(crate) mod answer;
mod approver;
mod callbacks;
mod external;
mod history;
mod opinions;
mod recall;
mod review;
mod rules;
mod settle;
mod shared;
mod state;
mod trail;
pub(crate) mod verdict;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
pub(crate) use shared::Shared;
pub(crate) use state::charge;

use crate::event::{Event, EventKind};
use crate::host::telemetry::Trace;
use crate::ledger::ticket::Audience;
use crate::matching::selection::{Needs, Selection};
use crate::policy::Policy;
use crate::policy::hook::FunctionId;
use crate::run::answer::Failure;
use crate::run::verdict::{Observed, Opinion, Verdict};
use crate::system::store::{HookRun, Mode};

/// What a driver is to do next.
#[derive(Debug)]
pub enum Step<T = Box<Verdict>> {
    /// Call one of the host's functions, and give the outcome to [`Run::reply`].
    Call(Call),
    /// Call [`Run::work`], on a thread that may block.
    Work,
    /// The run is over.
    Done(T),
}

/// A call of one of the host's functions.
#[derive(Debug)]
pub struct Call {
    /// The id under which it was registered.
    pub function: FunctionId,
    /// Its argument.
    pub input: Input,
    /// How long to wait, if it returns something to wait for.
    pub timeout: Option<Duration>,
}

/// What one of the host's functions is given.
#[derive(Debug)]
pub enum Input {
    /// For a callback: the event, with the rewrites so far.
    Event(Arc<Event>),
    /// For an evaluator, an MCP caller, an approver or a tracer.
    Request(Value),
    /// For an observer.
    Verdict(Box<Verdict>),
}

/// How a call ended.
#[derive(Debug)]
pub enum Reply {
    /// It returned this. Nothing is null.
    Value(Value),
    /// It raised, or returned something that cannot be read.
    Failed(String),
    /// Its time ran out.
    TimedOut,
}

/// What a callback changed in place, in the event that it was given.
#[derive(Debug, Default)]
pub struct Edits {
    /// The arguments, as it left them.
    pub args: Option<Value>,
    /// The result, as it left it.
    pub result: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Rules,
    /// From this position among the policy's hooks on.
    Callbacks(usize),
    /// The callback at this position in the selection has been called.
    Called(usize),
    Launch,
    /// Scripts and requests are ready to run.
    Jobs,
    /// The host's evaluator or MCP caller is to be asked.
    Requests,
    Conclude,
    /// Is there anything in the store that this event bears on?
    Peek,
    Commit,
    /// A new ticket is to be announced, and then put to the approver.
    Offer,
    Approver,
    /// The approver's answer is to be stored.
    Resolve,
    /// Events about tickets may be still to raise.
    Announce,
    /// Failures from this one on are still to raise the `Error` event.
    Report(usize),
    /// Observers from this one on are still to hear the verdict.
    Observe(usize),
}

/// How much of a run is real.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Full,
    /// It tells these hooks of a failure or a ticket. Observers do not hear of it.
    Nested(Audience),
    /// Only rules answer, and nothing is written.
    Rehearsal,
    /// The same, for a call that has been counted already.
    Recheck,
    /// Only rules answer, to a past event. Sessions and counts move on, but there are no tickets and no records.
    Replay,
}

impl Reach {
    fn runs_code(self) -> bool {
        matches!(self, Self::Full | Self::Nested(_))
    }
}

/// One event's run. Call [`step`](Self::step) until it gives a verdict.
pub struct Run {
    shared: Arc<Shared>,
    policy: Arc<Policy>,
    reach: Reach,
    stage: Stage,
    /// With the rewrites so far.
    event: Arc<Event>,
    /// As it came, once it has been rewritten.
    original: Option<Arc<Event>>,
    selection: Selection,
    /// Whether the event has changed since `selection` was made, and since the guards last saw it.
    is_stale: bool,
    is_unguarded: bool,
    /// The `redact` rules have seen the event as it now is.
    is_redacted: bool,
    opinions: Vec<Opinion>,
    failures: Vec<Failure>,
    trail: Vec<HookRun>,
    /// When the call under way was handed to the driver, or the last one came back.
    called: Option<Instant>,
    /// The last step was a callback that said nothing.
    follows_silence: bool,
    /// What few runs need.
    extra: Option<Box<Extra>>,
}

#[derive(Default)]
struct Extra {
    recalled: recall::Recalled,
    batch: external::Batch,
    settled: settle::Settled,
    /// The `modify` rules of wider scopes, which have the last word.
    binding_patches: Vec<usize>,
    review: Option<review::Review>,
    observed: Vec<Observed>,
    nested: Option<Run>,
    trace: Option<Trace>,
}

impl Run {
    #[inline]
    pub(crate) fn new(shared: Arc<Shared>, policy: Arc<Policy>, event: Event, reach: Reach) -> Self {
        let is_traced = policy.services.tracer.is_some() && reach == Reach::Full;
        Self {
            shared,
            policy,
            reach,
            stage: Stage::Rules,
            event: Arc::new(event),
            original: None,
            selection: Selection::default(),
            is_stale: true,
            is_unguarded: true,
            is_redacted: false,
            opinions: Vec::new(),
            failures: Vec::new(),
            trail: Vec::new(),
            called: None,
            follows_silence: false,
            extra: is_traced.then(|| Box::new(Extra { trace: Some(Trace::start()), ..Extra::default() })),
        }
    }

    /// The limits that values given to this run must keep within.
    pub fn limits(&self) -> &crate::Limits {
        &self.policy.loaded.limits
    }

    /// Before the first step: the event, for a front end to fill in where it lies, and the limits to keep it within.
    pub fn draft(&mut self) -> (&mut Event, &crate::Limits) {
        (Arc::make_mut(&mut self.event), &self.policy.loaded.limits)
    }

    fn needs(&self, any: Needs) -> bool {
        self.selection.needs.intersects(any)
    }

    fn extra(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    fn nested(&mut self) -> Option<&mut Self> {
        self.extra.as_mut()?.nested.as_mut()
    }

    /// Goes on until the driver is needed.
    pub fn step(&mut self) -> Step {
        loop {
            match self.nested().map(Self::step) {
                Some(Step::Done(_)) => self.extra().nested = None,
                Some(step) => return step,
                None => {}
            }
            if std::mem::take(&mut self.is_stale) {
                self.selection = self.with_subject(|subject| self.policy.select(subject));
                if let Reach::Nested(audience) = self.reach {
                    self.selection.hooks.retain(|it| audience.contains(Audience::of(&self.policy.hooks[it.at])));
                }
                self.plan_recall();
            }
            if let Some(mode) = self.store_use() {
                if self.shared.store.blocks(mode) {
                    return Step::Work;
                }
                self.use_store();
                continue;
            }
            let step = match self.stage {
                Stage::Rules => self.rules(),
                Stage::Callbacks(from) => self.call_callback(from),
                Stage::Called(position) => self.call_callback(self.selection.hooks[position].at),
                Stage::Launch => self.launch(),
                Stage::Jobs => Some(Step::Work),
                Stage::Requests => self.call_service(),
                Stage::Conclude => self.conclude(),
                Stage::Offer => self.announce(Stage::Approver),
                Stage::Approver => self.call_approver(),
                Stage::Announce => self.announce(Stage::Report(0)),
                Stage::Report(next) => self.report(next),
                Stage::Observe(next) => self.call_tracer().or_else(|| Some(self.observe(next))),
                Stage::Peek | Stage::Commit | Stage::Resolve => None,
            };
            if let Some(step) = step {
                return step;
            }
        }
    }

    /// The kind of transaction that comes next, if one does.
    fn store_use(&self) -> Option<Mode<'static>> {
        self.recall_mode().or(match self.stage {
            Stage::Peek => Some(Mode::Read),
            Stage::Commit | Stage::Resolve => Some(Mode::Append),
            _ => None,
        })
    }

    fn use_store(&mut self) {
        match self.stage {
            _ if self.recall_mode().is_some() => self.recall(),
            Stage::Peek => self.peek(),
            Stage::Commit => self.commit(),
            Stage::Resolve => self.resolve(),
            _ => {}
        }
    }

    /// Does the blocking work that [`Step::Work`] announced. `cancelled` is asked now and then; once it says yes,
    /// scripts are stopped, and the run should be dropped.
    pub fn work(&mut self, cancelled: &mut dyn FnMut() -> bool) {
        let runs_jobs = self.stage == Stage::Jobs;
        match self.nested() {
            Some(nested) => nested.work(cancelled),
            None if runs_jobs => self.run_jobs(cancelled),
            None => self.use_store(),
        }
    }

    /// Takes the outcome of a [`Step::Call`].
    pub fn reply(&mut self, reply: Reply, edits: Option<Edits>) {
        if let Some(nested) = self.nested() {
            return nested.reply(reply, edits);
        }
        let now = Instant::now();
        let elapsed = self.called.replace(now).map(|called| now - called).unwrap_or_default();
        match self.stage {
            Stage::Called(position) => self.take_callback_reply(position, reply, edits.unwrap_or_default(), elapsed),
            Stage::Requests => self.take_service_reply(reply, elapsed),
            Stage::Approver => self.take_approver_reply(reply),
            Stage::Observe(_) => self.take_observer_reply(reply),
            _ => {}
        }
    }

    /// Drives the run on this thread, with `call` standing for the host's functions.
    pub fn drive(mut self, mut call: impl FnMut(Call) -> Reply) -> Verdict {
        loop {
            match self.step() {
                Step::Call(wanted) => self.reply(call(wanted), None),
                Step::Work => self.work(&mut || false),
                Step::Done(verdict) => return *verdict,
            }
        }
    }

    fn call(&mut self, function: FunctionId, input: Input, timeout: Option<Duration>) -> Option<Step> {
        self.called = Some(Instant::now());
        Some(Step::Call(Call { function, input, timeout }))
    }

    fn nest(&mut self, event: Event, audience: Audience) {
        let run = Self::new(Arc::clone(&self.shared), Arc::clone(&self.policy), event, Reach::Nested(audience));
        self.extra().nested = Some(run);
    }

    /// Raises the next event about a ticket, or goes on to `then`.
    fn announce(&mut self, then: Stage) -> Option<Step> {
        match self.extra.as_mut().and_then(|extra| extra.settled.announcements.pop()) {
            Some((event, audience)) => self.nest(event, audience),
            None => self.stage = then,
        }
        None
    }

    /// Each failure raises the `Error` event, whose own failures raise nothing.
    fn report(&mut self, next: usize) -> Option<Step> {
        self.stage = Stage::Observe(0);
        let failure =
            self.failures.get(next).filter(|_| self.event.kind != EventKind::Error && self.reach.runs_code())?;
        let Event { session_id, tool_name, cwd, kind, .. } = &*self.event;
        let mut error = Event {
            session_id: session_id.clone(),
            tool_name: tool_name.clone(),
            cwd: cwd.clone(),
            ..Event::new(EventKind::Error)
        };
        let text = format!("{} failed ({}): {}", failure.hook, failure.kind.name(), failure.message);
        let fields = [
            ("error", text.as_str()),
            ("hook", &failure.hook),
            ("kind", failure.kind.name()),
            ("failed_event", kind.name()),
        ];
        error.fields.extend(fields.map(|(name, value)| (name.into(), value.into())));
        if matches!(kind, EventKind::TicketOpened | EventKind::TicketResolved) {
            // Nobody reads this verdict.
            self.shared.warn("notification", text.clone());
        }
        self.nest(error, Audience::all());
        self.stage = Stage::Report(next + 1);
        None
    }

    /// The runs of hooks that are not yet in the audit trail. The span keeps a note of them.
    fn take_trail(&mut self) -> Vec<HookRun> {
        if let Some(trace) = self.extra.as_mut().and_then(|extra| extra.trace.as_mut()) {
            trace.add(&self.trail);
        }
        std::mem::take(&mut self.trail)
    }

    /// Hands the event's span to the tracer, once.
    fn call_tracer(&mut self) -> Option<Step> {
        let (function, mut trace) = (self.policy.services.tracer?, self.extra.as_mut()?.trace.take()?);
        trace.add(&self.trail);
        let redaction = self.policy.services.traces_arguments.then_some(&self.policy.redaction);
        let span = trace.finish(&self.verdict(), &self.policy.digest(), redaction);
        self.call(function, Input::Request(span), None)
    }

    fn observe(&mut self, next: usize) -> Step {
        let observer = self.policy.services.observers.get(next).copied().filter(|_| self.reach == Reach::Full);
        let verdict = self.verdict();
        self.stage = Stage::Observe(next + 1);
        match observer {
            Some(function) => {
                Step::Call(Call { function, input: Input::Verdict(verdict), timeout: Some(Duration::from_secs(30)) })
            }
            None => Step::Done(verdict),
        }
    }

    /// An observer cannot change a verdict, even by failing.
    fn take_observer_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Value(_) => {}
            Reply::Failed(why) => self.shared.warn("observer", format!("an observer of verdicts failed: {why}")),
            Reply::TimedOut => self.shared.warn("observer", "an observer of verdicts timed out".into()),
        }
    }
}

//! The steps of a run, or of an operation of the host layer, for `driver.ts` to perform.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hookline::host::Operation;
use hookline::{Call, Edits, Engine, Error, Event, EventKind, Input, Limits, Reply, Run, Step};
use napi::Env;
use napi::bindgen_prelude::{Either, Either3, External, Null, Object};
use napi_derive::napi;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::engine::Handle;
use crate::tape::Tape;
use crate::{failed, in_background, to_json};

type Product = Result<Value, Error>;

pub(crate) enum Steps {
    Run(Run),
    Operation(Operation<Product>),
}

fn widened(step: Step) -> Step<Product> {
    match step {
        Step::Call(call) => Step::Call(call),
        Step::Work => Step::Work,
        Step::Done(verdict) if verdict.is_blank() => Step::Done(Ok(Value::Null)),
        Step::Done(verdict) => Step::Done(Ok(json!(verdict.without_own_args()))),
    }
}

impl Steps {
    fn step(&mut self) -> Step<Product> {
        match self {
            Self::Run(run) => widened(run.step()),
            Self::Operation(operation) => operation.step(),
        }
    }

    fn work(&mut self, is_cancelled: &mut dyn FnMut() -> bool) {
        match self {
            Self::Run(run) => run.work(is_cancelled),
            Self::Operation(operation) => operation.work(is_cancelled),
        }
    }

    fn reply(&mut self, reply: Reply, edits: Option<Edits>) {
        match self {
            Self::Run(run) => run.reply(reply, edits),
            Self::Operation(operation) => operation.reply(reply, edits),
        }
    }

    fn limits(&self) -> &Limits {
        match self {
            Self::Run(run) => run.limits(),
            Self::Operation(operation) => operation.limits(),
        }
    }
}

/// What JavaScript and a thread that works for it both hold.
struct Shared {
    state: Mutex<State>,
    is_cancelled: AtomicBool,
}

struct State {
    engine: Arc<Engine>,
    run: Steps,
    /// A step that has been taken, but not yet handed out.
    pending: Option<Step<Product>>,
    /// The event of which JavaScript has an unchanged copy.
    shown: Option<Arc<Event>>,
}

/// Dropping this stops the run's scripts. A terminated worker runs no `finally`, but it does drop what it holds.
pub struct Running(Arc<Shared>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }
}

/// A place for one run at a time. JavaScript uses each many times, since Node frees a handle only between turns of its
/// event loop, and a loop of checks would pile them up.
pub(crate) type Slot = External<Option<Running>>;

#[napi(catch_unwind)]
pub fn new_slot() -> Slot {
    External::new(None)
}

pub(crate) fn fill(slot: &mut Slot, engine: &Arc<Engine>, run: Steps, pending: Option<Step<Product>>) {
    let state = Mutex::new(State { engine: Arc::clone(engine), run, pending, shown: None });
    **slot = Some(Running(Arc::new(Shared { state, is_cancelled: false.into() })));
}

fn shared(run: &Slot) -> napi::Result<&Arc<Shared>> {
    Option::as_ref(run).map(|running| &running.0).ok_or_else(|| napi::Error::from_reason("the run has ended"))
}

#[derive(Serialize)]
#[serde(tag = "step", rename_all = "lowercase")]
enum Message<'m, V> {
    Done {
        value: V,
        warnings: Vec<String>,
    },
    Work,
    /// With no event, the callback takes the one that the last callback took. Timeouts are in milliseconds.
    Callback {
        id: u32,
        timeout: Option<f64>,
        event: Option<Parts<'m>>,
    },
    Request {
        id: u32,
        timeout: Option<f64>,
        request: &'m Value,
    },
    Observe {
        id: u32,
        timeout: Option<f64>,
        event: Parts<'m>,
        verdict: V,
    },
}

/// An event as `events.ts` reads it: its name, session, tool, arguments, folder and other fields, and the name of the
/// field that holds its result.
type Parts<'e> = (EventKind, &'e str, &'e str, &'e Value, &'e str, &'e Map<String, Value>, &'e str);

fn parts(Event { kind, session_id, tool_name, cwd, args, fields, .. }: &Event) -> Parts<'_> {
    (*kind, session_id, tool_name, args, cwd, fields, kind.result_field())
}

fn done(engine: &Engine, value: impl Serialize) -> napi::Result<String> {
    let warnings = engine.take_warnings().iter().map(ToString::to_string).collect();
    to_json(&Message::Done { value, warnings })
}

fn milliseconds(time: std::time::Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

impl State {
    fn step(&mut self) -> napi::Result<String> {
        let Call { function: id, input, timeout } = match self.pending.take().unwrap_or_else(|| self.run.step()) {
            Step::Call(call) => call,
            Step::Work => return to_json(&Message::<()>::Work),
            Step::Done(outcome) => return done(&self.engine, outcome.map_err(|error| failed(&error))?),
        };
        let timeout = timeout.map(milliseconds);
        let shown = self.shown.take();
        to_json(&match &input {
            Input::Event(event) => {
                self.shown = Some(Arc::clone(event));
                let is_new = !shown.is_some_and(|shown| Arc::ptr_eq(&shown, event));
                Message::Callback { id, timeout, event: is_new.then(|| parts(event)) }
            }
            Input::Request(request) => Message::Request { id, timeout, request },
            Input::Verdict(verdict) => Message::Observe { id, timeout, event: parts(&verdict.event), verdict },
        })
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) {
        self.state().run.work(&mut || self.is_cancelled.load(Ordering::Relaxed));
    }
}

/// Gives null if no hook has anything to say, the last message if there is no step to take, or else true: the run is in the slot.
/// Most events end the first way, and parsing their verdict would take longer than deciding it.
#[napi(catch_unwind)]
pub fn start(slot: &mut Slot, engine: &Handle, tape: &[u8]) -> napi::Result<Either3<Null, String, bool>> {
    let mut run = engine.start(Event::new(EventKind::PreToolUse));
    let (event, limits) = run.draft();
    Tape::new(tape, limits).fill(event).map_err(|error| failed(&error))?;
    Ok(match run.step() {
        Step::Done(verdict) if verdict.is_blank() && !engine.has_warnings() => Either3::A(Null),
        Step::Done(verdict) => Either3::B(done(engine, verdict.without_own_args())?),
        step => {
            fill(slot, engine, Steps::Run(run), Some(widened(step)));
            Either3::C(true)
        }
    })
}

#[napi(catch_unwind)]
pub fn step(run: &Slot) -> napi::Result<String> {
    shared(run)?.state().step()
}

/// The tape holds what the function returned, then the arguments and the result, if it changed them in place.
#[napi(catch_unwind)]
pub fn returned(run: &Slot, tape: &[u8], has_args: bool, has_result: bool) -> napi::Result<String> {
    let mut state = shared(run)?.state();
    let limits = *state.run.limits();
    let mut tape = Tape::new(tape, &limits);
    let read = tape.whole().and_then(|value| {
        let (args, result) = (tape.whole()?, tape.whole()?);
        Ok((value, Edits { args: has_args.then_some(args), result: has_result.then_some(result) }))
    });
    if has_args || has_result {
        state.shown = None;
    }
    match read {
        Ok((value, edits)) => state.run.reply(Reply::Value(value), Some(edits)),
        Err(error) => state.run.reply(Reply::Failed(error.to_string()), None),
    }
    state.step()
}

/// The callback returned nothing, and changed nothing. If the next step differs only in its function, it is given as
/// that function's id, since parsing a message takes longer than most callbacks do.
#[napi(catch_unwind)]
pub fn passed(run: &Slot, timeout: f64) -> napi::Result<Either<u32, String>> {
    let mut state = shared(run)?.state();
    state.run.reply(Reply::Value(Value::Null), None);
    match state.run.step() {
        Step::Call(Call { function, input: Input::Event(event), timeout: Some(own) })
            if milliseconds(own) == timeout && state.shown.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, &event)) =>
        {
            Ok(Either::A(function))
        }
        step => {
            state.pending = Some(step);
            state.step().map(Either::B)
        }
    }
}

/// The function threw this, or with no message ran out of time.
#[napi(catch_unwind)]
pub fn failed_with(run: &Slot, message: Option<String>) -> napi::Result<String> {
    let mut state = shared(run)?.state();
    state.shown = None;
    state.run.reply(message.map_or(Reply::TimedOut, Reply::Failed), None);
    state.step()
}

#[napi(catch_unwind)]
pub fn work_sync(run: &Slot) -> napi::Result<()> {
    shared(run).map(|run| run.work())
}

#[napi(catch_unwind)]
pub fn work<'env>(env: &'env Env, run: &Slot) -> napi::Result<Object<'env>> {
    let run = Arc::clone(shared(run)?);
    in_background(env, move || {
        run.work();
        Ok(())
    })
}

/// Stops any scripts, and frees the run.
#[napi(catch_unwind)]
pub fn end(run: &mut Slot) {
    run.take();
}

//! The steps of a run, or of an operation of the host layer, for `driver.ts` to perform.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hookline::host::Operation;
use hookline::{Call, Edits, Engine, Error, Event, EventKind, Input, Limits, Reply, Run, Step};
use napi::Env;
use napi::bindgen_prelude::{Either3, External, Function, Null, Object};
use napi_derive::napi;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::engine::Handle;
use crate::tape::Tape;
use crate::{failed, in_background, to_json};

type Product = Result<Value, Error>;

enum Steps {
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

type Place = RefCell<Option<Running>>;

/// A place for one run at a time. JavaScript uses each many times, since Node frees a handle only between turns of its
/// event loop, and a loop of checks would pile them up.
pub(crate) type Slot = External<Rc<Place>>;

#[napi(catch_unwind)]
pub fn new_slot() -> Slot {
    External::new(Rc::default())
}

/// A step, for JavaScript. A message takes longer to parse than most events take to decide, so the two usual steps need
/// none. Null is an end with nothing to say, and an id is a callback whose step is otherwise the same as the last.
pub type Next = Either3<Null, u32, String>;

/// Hands out a run's first step. The run goes into the slot only if it has more.
fn first(slot: &Slot, engine: &Arc<Engine>, run: Steps, step: Step<Product>) -> napi::Result<Next> {
    if let Step::Done(outcome) = step {
        return done(engine, outcome);
    }
    let mut state = State { engine: Arc::clone(engine), run, shown: None };
    let next = state.hand_out(step)?;
    slot.replace(Some(Running(Arc::new(Shared { state: Mutex::new(state), is_cancelled: false.into() }))));
    Ok(next)
}

pub(crate) fn begin(slot: &Slot, engine: &Arc<Engine>, mut operation: Operation<Product>) -> napi::Result<Next> {
    let step = operation.step();
    first(slot, engine, Steps::Operation(operation), step)
}

fn ended() -> napi::Error {
    napi::Error::from_reason("the run has ended")
}

fn shared(run: &Place) -> napi::Result<Arc<Shared>> {
    run.borrow().as_ref().map(|running| Arc::clone(&running.0)).ok_or_else(ended)
}

/// Gives the run what it has waited for, and hands out its next step. A run that is over leaves its slot.
/// `timeout` is that of the last step, if the next may be given as an id.
fn go_on(run: &Place, timeout: Option<f64>, give: impl FnOnce(&mut State)) -> napi::Result<Next> {
    let mut place = run.borrow_mut();
    let mut state = place.as_ref().ok_or_else(ended)?.0.state();
    give(&mut state);
    match state.run.step() {
        Step::Call(Call { function, input: Input::Event(event), timeout: Some(own) })
            if timeout == Some(milliseconds(own)) && state.shows(&event) =>
        {
            Ok(Next::B(function))
        }
        step => {
            let is_over = matches!(step, Step::Done(_));
            let next = state.hand_out(step);
            drop(state);
            place.take_if(|_| is_over);
            next
        }
    }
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

fn done(engine: &Engine, outcome: Product) -> napi::Result<Next> {
    match outcome.map_err(|error| failed(&error))? {
        Value::Null if !engine.has_warnings() => Ok(Next::A(Null)),
        value => done_with(engine, value),
    }
}

fn done_with(engine: &Engine, value: impl Serialize) -> napi::Result<Next> {
    let warnings = engine.take_warnings().iter().map(ToString::to_string).collect();
    to_json(&Message::Done { value, warnings }).map(Next::C)
}

fn milliseconds(time: std::time::Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

impl State {
    fn shows(&self, event: &Arc<Event>) -> bool {
        self.shown.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, event))
    }

    fn hand_out(&mut self, step: Step<Product>) -> napi::Result<Next> {
        let Call { function: id, input, timeout } = match step {
            Step::Call(call) => call,
            Step::Work => return to_json(&Message::<()>::Work).map(Next::C),
            Step::Done(outcome) => return done(&self.engine, outcome),
        };
        let timeout = timeout.map(milliseconds);
        let message = to_json(&match &input {
            Input::Event(event) => Message::Callback { id, timeout, event: (!self.shows(event)).then(|| parts(event)) },
            Input::Request(request) => Message::Request { id, timeout, request },
            Input::Verdict(verdict) => Message::Observe { id, timeout, event: parts(&verdict.event), verdict },
        });
        self.shown = if let Input::Event(event) = input { Some(event) } else { None };
        message.map(Next::C)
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

#[napi(catch_unwind)]
pub fn start(slot: &Slot, engine: &Handle, tape: &[u8]) -> napi::Result<Next> {
    let mut run = engine.start(Event::new(EventKind::PreToolUse));
    let (event, limits) = run.draft();
    Tape::new(tape, limits).fill(event).map_err(|error| failed(&error))?;
    match run.step() {
        Step::Done(verdict) if verdict.is_blank() => done(engine, Ok(Value::Null)),
        Step::Done(verdict) => done_with(engine, verdict.without_own_args()),
        step => first(slot, engine, Steps::Run(run), widened(step)),
    }
}

/// The step after blocking work.
#[napi(catch_unwind)]
pub fn step(run: &Slot) -> napi::Result<Next> {
    go_on(run, None, |_| {})
}

/// The tape holds what the function returned, then the arguments and the result, if it changed them in place.
#[napi(catch_unwind)]
pub fn returned(run: &Slot, tape: &[u8], has_args: bool, has_result: bool) -> napi::Result<Next> {
    go_on(run, None, |state| {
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
    })
}

/// Makes the function to call, with the step's timeout, when a callback has returned nothing and changed nothing.
/// It holds its slot, since napi takes longer to check a handle than the run takes to go on.
#[napi(catch_unwind)]
pub fn passer<'env>(env: &'env Env, run: &Slot) -> napi::Result<Function<'env, f64, Next>> {
    let run = Rc::clone(run);
    env.create_function_from_closure("passed", move |given| {
        go_on(&run, Some(given.get(0)?), |state| state.run.reply(Reply::Value(Value::Null), None))
    })
}

/// The function threw this, or with no message ran out of time.
#[napi(catch_unwind)]
pub fn failed_with(run: &Slot, message: Option<String>) -> napi::Result<Next> {
    go_on(run, None, |state| {
        state.shown = None;
        state.run.reply(message.map_or(Reply::TimedOut, Reply::Failed), None);
    })
}

#[napi(catch_unwind)]
pub fn work_sync(run: &Slot) -> napi::Result<()> {
    shared(run).map(|run| run.work())
}

#[napi(catch_unwind)]
pub fn work<'env>(env: &'env Env, run: &Slot) -> napi::Result<Object<'env>> {
    let run = shared(run)?;
    in_background(env, move || {
        run.work();
        Ok(())
    })
}

/// Stops any scripts, and frees a run that is not over.
#[napi(catch_unwind)]
pub fn end(run: &Slot) {
    run.take();
}

//! A run's steps, for `driver.js` to perform.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hookline::{Call, Edits, Engine, Event, EventKind, Input, Reply, Step, Verdict};
use napi::Env;
use napi::bindgen_prelude::{ArrayBuffer, Either, Object};
use napi_derive::napi;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::engine::ENGINES;
use crate::numbers::Numbered;
use crate::tape::Tape;
use crate::{failed, in_background, to_json};

/// A step that needs no text: any other number is a callback to call with the same event as the last one.
const BLANK: i32 = -1;
const WORK: i32 = -2;
/// `start` gives this, less a run's number, when there are steps to take.
const FIRST_RUN: i32 = -3;

thread_local! {
    static RUNS: RefCell<Numbered<Held>> = const { RefCell::new(Numbered::new()) };
}

struct Paused {
    state: Mutex<State>,
    is_cancelled: AtomicBool,
}

struct State {
    engine: Arc<Engine>,
    run: hookline::Run,
    /// A step that has been taken, but not yet handed out.
    pending: Option<Step>,
    shown: Option<Arc<Event>>,
    timeout: Option<Duration>,
}

/// JavaScript's hold on a run. A terminated worker runs no `finally`, but it does drop this.
struct Held(Arc<Paused>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }
}

fn paused(run: u32) -> napi::Result<Arc<Paused>> {
    RUNS.with_borrow(|runs| Ok(Arc::clone(&runs.get(run)?.0)))
}

/// A number, or a message as JSON.
type Progress = Either<i32, String>;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Message<'m, V> {
    Done { verdict: V, warnings: Vec<String> },
    Event(u32, Parts<'m>),
    Request(u32, &'m Value),
    Observe(u32, Parts<'m>, V),
}

/// An event as `events.js` reads it. It is a list, since each key of an object takes JavaScript long to parse.
type Parts<'e> = (EventKind, &'e str, &'e str, &'e Value, Option<Rest<'e>>);
/// The folder, the other fields, and the name of the one that holds the result.
type Rest<'e> = (&'e str, &'e Map<String, Value>, &'e str);

fn parts(Event { kind, session_id, tool_name, cwd, args, fields, .. }: &Event) -> Parts<'_> {
    let rest = (!cwd.is_empty() || !fields.is_empty()).then(|| (cwd.as_str(), fields, kind.result_field()));
    (*kind, session_id, tool_name, args, rest)
}

fn done(engine: &Engine, verdict: &Verdict) -> napi::Result<Progress> {
    if verdict.is_blank() && !engine.has_warnings() {
        return Ok(Either::A(BLANK));
    }
    let warnings = engine.take_warnings().iter().map(ToString::to_string).collect();
    to_json(&Message::Done { verdict: verdict.without_own_args(), warnings }).map(Either::B)
}

impl State {
    fn step(&mut self) -> napi::Result<Progress> {
        let Call { function: call, input, timeout } = match self.pending.take().unwrap_or_else(|| self.run.step()) {
            Step::Call(call) => call,
            Step::Work => return Ok(Either::A(WORK)),
            Step::Done(verdict) => return done(&self.engine, &verdict),
        };
        let shown = self.shown.take();
        self.timeout = timeout;
        let message = match &input {
            Input::Event(event) => {
                self.shown = Some(Arc::clone(event));
                if shown.is_some_and(|shown| Arc::ptr_eq(&shown, event)) {
                    return Ok(Either::A(call.cast_signed()));
                }
                Message::Event(call, parts(event))
            }
            Input::Request(request) => Message::Request(call, request),
            Input::Verdict(verdict) => Message::Observe(call, parts(&verdict.event), verdict),
        };
        to_json(&message).map(Either::B)
    }
}

impl Paused {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn proceed(&self, first: impl FnOnce(&mut State)) -> napi::Result<Progress> {
        let mut state = self.state();
        first(&mut state);
        state.step()
    }

    fn work(&self) {
        self.state().run.work(&mut || self.is_cancelled.load(Ordering::Relaxed));
    }
}

/// Most events are settled by this one call. An `ArrayBuffer` is quicker to open than a view of one.
#[napi(catch_unwind)]
pub fn start(engine: u32, tape: ArrayBuffer<'_>) -> napi::Result<Progress> {
    ENGINES.with_borrow(|engines| {
        let engine = engines.get(engine)?;
        let mut run = engine.start(Event::new(EventKind::PreToolUse));
        let (event, limits) = run.draft();
        Tape::new(&tape, limits).fill(event).map_err(|error| failed(&error))?;
        let pending = match run.step() {
            Step::Done(verdict) => return done(engine, &verdict),
            step => Some(step),
        };
        let state = State { engine: Arc::clone(engine), run, pending, shown: None, timeout: None };
        let held = Held(Arc::new(Paused { state: Mutex::new(state), is_cancelled: false.into() }));
        Ok(Either::A(FIRST_RUN - RUNS.with_borrow_mut(|runs| runs.insert(held)).cast_signed()))
    })
}

#[napi(catch_unwind)]
pub fn step(run: u32) -> napi::Result<Progress> {
    paused(run)?.proceed(|_| {})
}

/// The function returned nothing, and changed nothing.
#[napi(catch_unwind)]
pub fn pass(run: u32) -> napi::Result<Progress> {
    let paused = paused(run)?;
    let mut state = paused.state();
    let Some((next, timeout)) = state.run.pass() else { return state.step() };
    state.timeout = Some(timeout);
    Ok(Either::A(next.cast_signed()))
}

/// The tape holds what the function returned, then the arguments and the result, if it changed them in place.
#[napi(catch_unwind)]
pub fn returned(run: u32, tape: &[u8], has_args: bool, has_result: bool) -> napi::Result<Progress> {
    paused(run)?.proceed(|state| {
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

/// The function threw this, or with no message ran out of time.
#[napi(catch_unwind)]
pub fn failed_with(run: u32, message: Option<String>) -> napi::Result<Progress> {
    paused(run)?.proceed(|state| {
        state.shown = None;
        state.run.reply(message.map_or(Reply::TimedOut, Reply::Failed), None);
    })
}

/// How long the function that was last handed out may take, in milliseconds.
#[napi(catch_unwind)]
pub fn timeout(run: u32) -> Option<f64> {
    Some(paused(run).ok()?.state().timeout?.as_secs_f64() * 1000.0)
}

#[napi(catch_unwind)]
pub fn work_sync(run: u32) -> napi::Result<()> {
    paused(run).map(|run| run.work())
}

#[napi(catch_unwind)]
pub fn work<'env>(env: &'env Env, run: u32) -> napi::Result<Object<'env>> {
    let run = paused(run)?;
    in_background(env, move || {
        run.work();
        Ok(())
    })
}

/// Stops any scripts, and frees the run.
#[napi(catch_unwind)]
pub fn end(run: u32) {
    RUNS.with_borrow_mut(|runs| runs.remove(run));
}

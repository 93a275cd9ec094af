//! The core's host layer, for `host/` to drive. Events and other values come in on tapes.

use std::sync::Arc;

use hookline::host::{self, Decision, Operation, Unanswered};
use hookline::{Engine, Error, Event, EventKind};
use napi_derive::napi;
use serde::Serialize;
use serde_json::{Value, json};

use crate::engine::Handle;
use crate::run::{RunHandle, Steps, running};
use crate::tape::{Tape, read};
use crate::{failed, to_json};

fn checked<T>(outcome: Result<T, Error>) -> napi::Result<T> {
    outcome.map_err(|error| failed(&error))
}

fn event_on(tape: &[u8], engine: &Engine) -> napi::Result<Event> {
    let mut event = Event::new(EventKind::PreToolUse);
    checked(Tape::new(tape, &engine.limits()).fill(&mut event)).map(|()| event)
}

pub(crate) fn started<T: Serialize + 'static>(
    engine: &Arc<Engine>,
    operation: Operation<Result<T, Error>>,
) -> RunHandle {
    let operation = operation.map(|outcome| outcome.map(|value| json!(value)));
    running(engine, Steps::Operation(operation), None)
}

/// An error carries the verdict behind a refusal. The verdict on anything else is of no use to an adapter.
fn with_verdict(decision: Decision) -> Result<Value, Error> {
    let mut value = json!(decision);
    if !decision.goes_on() || decision.halt.is_some() {
        value["verdict"] = json!(decision.verdict.as_ref().map(|verdict| verdict.without_own_args()));
    }
    Ok(value)
}

#[napi]
pub struct Host {
    engine: Arc<Engine>,
    host: host::Host,
}

#[napi]
impl Host {
    #[napi(constructor, catch_unwind)]
    pub fn new(engine: &Handle, capabilities: &[u8]) -> napi::Result<Self> {
        let host = checked(read(capabilities).and_then(|given| host::Host::new(Arc::clone(engine), given)))?;
        Ok(Self { engine: Arc::clone(engine), host })
    }

    #[napi(catch_unwind)]
    pub fn check_hooks(&self) -> napi::Result<()> {
        checked(self.host.check_hooks())
    }

    #[napi(catch_unwind)]
    pub fn offer(&self, tools: &[u8]) -> napi::Result<()> {
        checked(read(tools).and_then(|tools| self.host.offer(tools)))
    }

    #[napi(catch_unwind)]
    pub fn reads_result(&self, tool: String) -> bool {
        self.host.reads_result(&tool)
    }

    #[napi(catch_unwind)]
    pub fn wants_history(&self, session_id: String) -> bool {
        self.host.wants_history(&session_id)
    }

    #[napi(catch_unwind)]
    pub fn halt_of(&self, session_id: String) -> Option<String> {
        self.host.halt_of(&session_id)
    }

    #[napi(catch_unwind)]
    pub fn recall(&self, turn: &[u8], calls: &[u8]) -> napi::Result<RunHandle> {
        let calls = checked(Tape::new(calls, &self.engine.limits()).lenient().and_then(crate::tape::converted))?;
        Ok(started(&self.engine, self.host.recall(event_on(turn, &self.engine)?, calls).map(Ok)))
    }

    #[napi(catch_unwind)]
    pub fn begin(&self, turn: &[u8], is_first: bool) -> napi::Result<RunHandle> {
        Ok(started(&self.engine, self.host.begin(event_on(turn, &self.engine)?, is_first).map(with_verdict)))
    }

    #[napi(catch_unwind)]
    pub fn report(&self, event: &[u8]) -> napi::Result<RunHandle> {
        Ok(started(&self.engine, self.host.report(event_on(event, &self.engine)?).map(with_verdict)))
    }

    #[napi(catch_unwind)]
    pub fn call(&self, event: &[u8], can_pause: bool) -> napi::Result<ToolCall> {
        let call = self.host.call(event_on(event, &self.engine)?, can_pause);
        Ok(ToolCall { engine: Arc::clone(&self.engine), call })
    }
}

#[napi]
pub struct ToolCall {
    engine: Arc<Engine>,
    call: host::ToolCall,
}

#[napi]
impl ToolCall {
    fn deciding(&self, operation: Operation<Decision>) -> RunHandle {
        started(&self.engine, operation.map(with_verdict))
    }

    #[napi(catch_unwind)]
    pub fn decide(&self) -> RunHandle {
        self.deciding(self.call.decide())
    }

    #[napi(catch_unwind)]
    pub fn admit(&self) {
        self.call.admit();
    }

    #[napi(catch_unwind)]
    pub fn pauses(&self, would_ask: bool) -> bool {
        self.call.pauses(would_ask)
    }

    #[napi(catch_unwind)]
    pub fn confirm(&self, args: &[u8]) -> napi::Result<RunHandle> {
        Ok(self.deciding(self.call.confirm(checked(Tape::new(args, &self.engine.limits()).whole())?)))
    }

    #[napi(catch_unwind)]
    pub fn resume(&self, answer: &[u8]) -> napi::Result<RunHandle> {
        Ok(self.deciding(self.call.resume(checked(read(answer))?)))
    }

    #[napi(catch_unwind)]
    pub fn ticket(&self) -> RunHandle {
        started(&self.engine, self.call.ticket())
    }

    #[napi(catch_unwind)]
    pub fn renew(&self) -> RunHandle {
        started(&self.engine, self.call.renew())
    }

    #[napi(catch_unwind)]
    pub fn finish(&self, outcome: &[u8]) -> napi::Result<RunHandle> {
        Ok(self.deciding(self.call.finish(event_on(outcome, &self.engine)?)))
    }
}

#[napi]
pub struct ClaudeSdk {
    engine: Arc<Engine>,
    sdk: host::ClaudeSdk,
}

#[napi]
impl ClaudeSdk {
    #[napi(constructor, catch_unwind)]
    pub fn new(engine: &Handle, options: &[u8]) -> napi::Result<Self> {
        let sdk = checked(read(options).and_then(|options| host::ClaudeSdk::new(Arc::clone(engine), options)))?;
        Ok(Self { engine: Arc::clone(engine), sdk })
    }

    fn replying(&self, event: &[u8], start: impl FnOnce(Event) -> Operation<Value>) -> napi::Result<RunHandle> {
        Ok(started(&self.engine, start(event_on(event, &self.engine)?).map(Ok)))
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, event: &[u8], session_id: Option<String>) -> napi::Result<RunHandle> {
        self.replying(event, |event| self.sdk.answer(event, session_id))
    }

    #[napi(catch_unwind)]
    pub fn backstop(&self, event: &[u8], session_id: Option<String>) -> napi::Result<RunHandle> {
        self.replying(event, |event| self.sdk.backstop(event, session_id))
    }

    #[napi(catch_unwind)]
    pub fn before_prompt(&self, event: &[u8]) -> napi::Result<RunHandle> {
        self.replying(event, |event| self.sdk.before_prompt(event))
    }

    #[napi(catch_unwind)]
    pub fn after_prompt(&self, event: &[u8], answer: &[u8]) -> napi::Result<RunHandle> {
        let answer = checked(read(answer))?;
        self.replying(event, |event| self.sdk.after_prompt(event, answer))
    }
}

#[napi(catch_unwind)]
pub fn unanswered(kinds: &[u8]) -> napi::Result<String> {
    to_json(&Unanswered::of(&checked(read::<Vec<_>>(kinds))?))
}

#[napi(catch_unwind)]
pub fn new_session_id() -> napi::Result<String> {
    checked(host::new_session_id())
}

#[napi(catch_unwind)]
pub fn check_version(package: String, found: String, least: String, below: String) -> napi::Result<()> {
    checked(host::check_version(&package, &found, &least, &below))
}

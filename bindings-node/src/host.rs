//! The core's host layer, for `host/` to drive. Events and other values come in on tapes.

use std::sync::Arc;

use hookline::host::{self, Decision, Operation, Ruling, Unanswered};
use hookline::{Engine, Error, Event, EventKind};
use napi_derive::napi;
use serde::Serialize;
use serde_json::{Value, json};

use crate::engine::Handle;
use crate::run::{Next, Slot, begin};
use crate::tape::{Tape, converted, read};
use crate::{failed, to_json};

fn checked<T>(outcome: Result<T, Error>) -> napi::Result<T> {
    outcome.map_err(|error| failed(&error))
}

fn event_on(tape: &[u8], engine: &Engine) -> napi::Result<Event> {
    let mut event = Event::new(EventKind::PreToolUse);
    checked(Tape::new(tape, &engine.limits()).fill(&mut event)).map(|()| event)
}

pub(crate) fn start<T: Serialize + 'static>(
    slot: &Slot,
    engine: &Arc<Engine>,
    operation: Operation<Result<T, Error>>,
) -> napi::Result<Next> {
    begin(slot, engine, operation.map(|outcome| outcome.map(|value| json!(value))))
}

/// Most decisions only say to go on, and those are null. An error carries the verdict behind a refusal. The verdict on
/// anything else is of no use to an adapter.
fn with_verdict(decision: Decision) -> Result<Value, Error> {
    if let Decision { ruling: Ruling::NoObjection, args: None, tool: None, halt: None, is_withheld: false, .. } =
        decision
        && decision.context.is_empty()
        && decision.ticket().is_none()
    {
        return Ok(Value::Null);
    }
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
    pub fn recall(&self, slot: &Slot, turn: &[u8], calls: &[u8]) -> napi::Result<Next> {
        let calls = checked(Tape::new(calls, &self.engine.limits()).lenient().and_then(converted))?;
        start(slot, &self.engine, self.host.recall(event_on(turn, &self.engine)?, calls).map(Ok))
    }

    #[napi(catch_unwind)]
    pub fn begin(&self, slot: &Slot, turn: &[u8], is_first: bool) -> napi::Result<Next> {
        begin(slot, &self.engine, self.host.begin(event_on(turn, &self.engine)?, is_first).map(with_verdict))
    }

    #[napi(catch_unwind)]
    pub fn report(&self, slot: &Slot, event: &[u8]) -> napi::Result<Next> {
        begin(slot, &self.engine, self.host.report(event_on(event, &self.engine)?).map(with_verdict))
    }
}

/// It holds one call at a time, and can be used again, as a [`Slot`] can.
#[napi]
pub struct ToolCall(Option<(Arc<Engine>, host::ToolCall)>);

#[napi]
impl ToolCall {
    #[napi(factory, catch_unwind)]
    pub fn empty() -> Self {
        Self(None)
    }

    #[napi(catch_unwind)]
    pub fn open(&mut self, host: &Host, event: &[u8], can_pause: bool) -> napi::Result<()> {
        self.0 = Some((Arc::clone(&host.engine), host.host.call(event_on(event, &host.engine)?, can_pause)));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.0 = None;
    }

    fn opened(&self) -> napi::Result<&(Arc<Engine>, host::ToolCall)> {
        self.0.as_ref().ok_or_else(|| napi::Error::from_reason("the call has ended"))
    }

    fn deciding(&self, slot: &Slot, decide: impl FnOnce(&host::ToolCall) -> Operation<Decision>) -> napi::Result<Next> {
        self.opened().and_then(|(engine, call)| begin(slot, engine, decide(call).map(with_verdict)))
    }

    #[napi(catch_unwind)]
    pub fn decide(&self, slot: &Slot) -> napi::Result<Next> {
        self.deciding(slot, host::ToolCall::decide)
    }

    #[napi(catch_unwind)]
    pub fn admit(&self) -> napi::Result<()> {
        self.opened().map(|(_, call)| call.admit())
    }

    #[napi(catch_unwind)]
    pub fn pauses(&self, would_ask: bool) -> napi::Result<bool> {
        self.opened().map(|(_, call)| call.pauses(would_ask))
    }

    #[napi(catch_unwind)]
    pub fn confirm(&self, slot: &Slot, args: &[u8]) -> napi::Result<Next> {
        let args = checked(Tape::new(args, &self.opened()?.0.limits()).whole())?;
        self.deciding(slot, |call| call.confirm(args))
    }

    #[napi(catch_unwind)]
    pub fn resume(&self, slot: &Slot, answer: &[u8]) -> napi::Result<Next> {
        let answer = checked(read(answer))?;
        self.deciding(slot, |call| call.resume(answer))
    }

    #[napi(catch_unwind)]
    pub fn ticket(&self, slot: &Slot) -> napi::Result<Next> {
        self.opened().and_then(|(engine, call)| start(slot, engine, call.ticket()))
    }

    #[napi(catch_unwind)]
    pub fn renew(&self, slot: &Slot) -> napi::Result<Next> {
        self.opened().and_then(|(engine, call)| start(slot, engine, call.renew()))
    }

    #[napi(catch_unwind)]
    pub fn finish(&self, slot: &Slot, outcome: &[u8]) -> napi::Result<Next> {
        let outcome = event_on(outcome, &self.opened()?.0)?;
        self.deciding(slot, |call| call.finish(outcome))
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

    fn replying(&self, slot: &Slot, event: &[u8], reply: impl FnOnce(Event) -> Operation<Value>) -> napi::Result<Next> {
        begin(slot, &self.engine, reply(event_on(event, &self.engine)?).map(Ok))
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, slot: &Slot, event: &[u8], session_id: Option<String>) -> napi::Result<Next> {
        self.replying(slot, event, |event| self.sdk.answer(event, session_id))
    }

    #[napi(catch_unwind)]
    pub fn backstop(&self, slot: &Slot, event: &[u8], session_id: Option<String>) -> napi::Result<Next> {
        self.replying(slot, event, |event| self.sdk.backstop(event, session_id))
    }

    #[napi(catch_unwind)]
    pub fn before_prompt(&self, slot: &Slot, event: &[u8]) -> napi::Result<Next> {
        self.replying(slot, event, |event| self.sdk.before_prompt(event))
    }

    #[napi(catch_unwind)]
    pub fn after_prompt(&self, slot: &Slot, event: &[u8], answer: &[u8]) -> napi::Result<Next> {
        let answer = checked(read(answer))?;
        self.replying(slot, event, |event| self.sdk.after_prompt(event, answer))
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

//! The core's host layer. A method that runs hooks returns an [`Operation`], which `Hooks` then drives.

use std::sync::Arc;

use hookline::Limits;
use hookline::host::{self, Unanswered};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};
use serde_json::{Value, json};

use crate::driver::{Operation, Product};
use crate::engine::Engine;
use crate::errors::{catch_panic, to_python};
use crate::fields::read_event;
use crate::originals::{Given, Sources};
use crate::values::{Reader, typed};
use crate::verdict::widest_limits;

type Object<'py> = Bound<'py, PyAny>;

fn json(operation: host::Operation<Result<Value, hookline::Error>>) -> Operation {
    Operation::new(operation.map(Product::Json), Given::default())
}

/// Events are given as dicts in wire form.
#[derive(Clone)]
struct Events {
    engine: Arc<hookline::Engine>,
    /// A guarded function takes the objects in a callback's answer as they are. A framework takes only JSON.
    takes_objects: bool,
}

impl Events {
    fn read(&self, wire: &Object<'_>) -> PyResult<(hookline::Event, Given)> {
        let (event, given) = catch_panic(wire.py(), || read_event(wire, None, &self.engine.limits()))?;
        Ok((event, Given { is_json_only: !self.takes_objects, ..given }))
    }

    fn decide(
        &self,
        wire: &Object<'_>,
        start: impl FnOnce(hookline::Event) -> host::Operation<host::Decision>,
    ) -> PyResult<Operation> {
        self.read(wire).map(|(event, given)| Operation::new(start(event).map(Box::new).map(Product::Decision), given))
    }
}

#[pyclass(frozen, module = "hookline._native")]
pub(crate) struct Host {
    host: host::Host,
    events: Events,
}

#[pymethods]
impl Host {
    #[new]
    fn new(hooks: &Bound<'_, Engine>, capabilities: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (engine, capabilities): (_, host::Capabilities) = (hooks.get(), typed(capabilities, &Limits::default())?);
        let events = Events { engine: Arc::clone(&engine.engine), takes_objects: capabilities.is_guard };
        Ok(Self {
            host: engine.change(hooks.py(), |engine| host::Host::new(Arc::clone(engine), capabilities))?,
            events,
        })
    }

    fn offer(&self, hooks: &Bound<'_, Engine>, tools: &Object<'_>) -> PyResult<()> {
        let tools = typed(tools, &widest_limits())?;
        hooks.get().change(hooks.py(), |_| self.host.offer(tools))
    }

    fn knows_tool(&self, name: &str) -> bool {
        self.host.knows_tool(name)
    }

    fn reads_result(&self, tool: &str) -> bool {
        self.host.reads_result(tool)
    }

    fn wants_history(&self, session_id: &str) -> bool {
        self.host.wants_history(session_id)
    }

    fn halt_of(&self, session_id: &str) -> Option<String> {
        self.host.halt_of(session_id)
    }

    /// Each call is `(name, args, result)`. What cannot be read of one must not stop the conversation.
    fn recall(&self, turn: &Object<'_>, calls: Vec<(String, Object<'_>, Object<'_>)>) -> PyResult<Operation> {
        let read = |value| Reader::lenient(value, &self.events.engine.limits());
        let calls = calls.iter().map(|(name, args, result)| {
            Ok(host::PastCall { name: name.clone(), args: read(args)?, result: read(result)? })
        });
        Ok(json(self.host.recall(self.events.read(turn)?.0, calls.collect::<PyResult<_>>()?).map(|()| Ok(Value::Null))))
    }

    fn begin(&self, turn: &Object<'_>, is_first: bool) -> PyResult<Operation> {
        self.events.decide(turn, |event| self.host.begin(event, is_first))
    }

    fn report(&self, event: &Object<'_>) -> PyResult<Operation> {
        self.events.decide(event, |event| self.host.report(event))
    }

    fn call(&self, event: &Object<'_>, can_pause: bool) -> PyResult<ToolCall> {
        let (event, given) = self.events.read(event)?;
        Ok(ToolCall { call: self.host.call(event, can_pause), events: self.events.clone(), args: given.args.caller })
    }
}

#[pyclass(frozen, module = "hookline._native")]
pub(crate) struct ToolCall {
    call: host::ToolCall,
    events: Events,
    /// The caller's own arguments.
    args: Option<Py<PyAny>>,
}

impl ToolCall {
    fn deciding(&self, py: Python<'_>, operation: host::Operation<host::Decision>) -> Operation {
        let args = Sources::of(self.args.as_ref().map(|args| args.clone_ref(py)));
        let given = Given { args, is_json_only: !self.events.takes_objects, ..Given::default() };
        Operation::new(operation.map(Box::new).map(Product::Decision), given)
    }
}

#[pymethods]
impl ToolCall {
    fn decide(&self, py: Python<'_>) -> Operation {
        self.deciding(py, self.call.decide())
    }

    fn confirm(&self, args: &Object<'_>) -> PyResult<Operation> {
        Ok(self.deciding(args.py(), self.call.confirm(Reader::whole(args, &self.events.engine.limits())?)))
    }

    fn resume(&self, answer: &Object<'_>) -> PyResult<Operation> {
        Ok(self.deciding(answer.py(), self.call.resume(typed(answer, &self.events.engine.limits())?)))
    }

    fn refuse_stale_answer(&self, py: Python<'_>) -> Operation {
        self.deciding(py, self.call.refuse_stale_answer())
    }

    fn ticket_state(&self) -> Operation {
        json(self.call.ticket().map(|ticket| Ok(json!(ticket?.map(|ticket| ticket.state)))))
    }

    fn renew(&self) -> Operation {
        json(self.call.renew().map(|renewed| renewed.map(|()| Value::Null)))
    }

    fn finish(&self, outcome: &Object<'_>) -> PyResult<Operation> {
        self.events.decide(outcome, |event| self.call.finish(event))
    }

    fn pauses(&self, would_ask: bool) -> bool {
        self.call.pauses(would_ask)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.args)
    }
}

#[pyclass(frozen, module = "hookline._native")]
pub(crate) struct ClaudeSdk {
    sdk: host::ClaudeSdk,
    events: Events,
}

#[pymethods]
impl ClaudeSdk {
    #[new]
    fn new(hooks: &Bound<'_, Engine>, options: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (engine, options) = (hooks.get(), typed(options, &Limits::default())?);
        let sdk = engine.change(hooks.py(), |engine| host::ClaudeSdk::new(Arc::clone(engine), options))?;
        Ok(Self { sdk, events: Events { engine: Arc::clone(&engine.engine), takes_objects: false } })
    }

    fn answer(&self, payload: &Object<'_>, session_id: Option<String>) -> PyResult<Operation> {
        Ok(json(self.sdk.answer(self.events.read(payload)?.0, session_id).map(Ok)))
    }

    fn backstop(&self, payload: &Object<'_>, session_id: Option<String>) -> PyResult<Operation> {
        Ok(json(self.sdk.backstop(self.events.read(payload)?.0, session_id).map(Ok)))
    }

    fn before_prompt(&self, call: &Object<'_>) -> PyResult<Operation> {
        Ok(json(self.sdk.before_prompt(self.events.read(call)?.0).map(Ok)))
    }

    fn after_prompt(&self, call: &Object<'_>, answer: &Object<'_>) -> PyResult<Operation> {
        let answer = typed(answer, &self.events.engine.limits())?;
        Ok(json(self.sdk.after_prompt(self.events.read(call)?.0, answer).map(Ok)))
    }
}

/// The positions of a conversation's new prompts and of its prefill, and whether no turn came before.
#[pyfunction]
pub(crate) fn unanswered(kinds: &Object<'_>) -> PyResult<(Vec<usize>, Vec<usize>, bool)> {
    let Unanswered { prompts, prefill, is_first } = Unanswered::of(&typed::<Vec<_>>(kinds, &widest_limits())?);
    Ok((prompts, prefill, is_first))
}

#[pyfunction]
pub(crate) fn new_session_id(py: Python<'_>) -> PyResult<String> {
    host::new_session_id().map_err(|error| to_python(py, &error))
}

#[pyfunction]
pub(crate) fn check_version(py: Python<'_>, package: &str, found: &str, least: &str, below: &str) -> PyResult<()> {
    host::check_version(package, found, least, below).map_err(|error| to_python(py, &error))
}

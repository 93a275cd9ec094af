//! Fills in an event from a call's Python arguments.

use hookline::{Event, EventKind, Limits};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyDict, PyString};

use crate::errors::to_python;
use crate::originals::Given;
use crate::values::{Part, Reader};

type Object<'py> = Bound<'py, PyAny>;
type Dict<'py> = Bound<'py, PyDict>;

/// Node's names for fields, and Python's. As a custom field, such a keyword would be ignored in silence.
const NODE_NAMES: [(&str, &str); 5] = [
    ("sessionId", "session_id"),
    ("toolUseId", "tool_use_id"),
    ("toolAnnotations", "tool_annotations"),
    ("agentId", "agent_id"),
    ("agentType", "agent_type"),
];

/// The context variable with the `session_id` and `user` of the surrounding run or request, as a dict.
pub(crate) fn surrounding(py: Python<'_>) -> PyResult<&Object<'_>> {
    static VARIABLE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let create = || {
        let options = [("default", PyDict::new(py))].into_py_dict(py)?;
        py.import("contextvars")?.call_method("ContextVar", ("hookline.session",), Some(&options)).map(Bound::unbind)
    };
    Ok(VARIABLE.get_or_try_init(py, create)?.bind(py))
}

/// Reads a tool call. Its other fields are keyword arguments.
pub(crate) fn read_call(
    tool_name: &Bound<'_, PyString>,
    args: Option<&Object<'_>>,
    keywords: Option<&Dict<'_>>,
    limits: &Limits,
) -> PyResult<(Event, Given)> {
    let (py, mut fields) = (tool_name.py(), Fields::new(EventKind::PreToolUse, limits));
    fields.event.tool_name = tool_name.to_string_lossy().into();
    if let Some(args) = args {
        fields.set("tool_input", args)?;
    }
    fields.set_keywords(py, keywords)?;
    if args.is_none() && fields.event.args.is_null() {
        fields.expect_args()?;
        fields.set("tool_input", &PyDict::new(py))?;
    }
    Ok(fields.finish())
}

/// Reads any event. `event` is a name, or a dict in wire form.
pub(crate) fn read_event(event: &Object<'_>, keywords: Option<&Dict<'_>>, limits: &Limits) -> PyResult<(Event, Given)> {
    let (py, wire) = (event.py(), event.cast::<PyDict>().ok());
    let name = wire.map_or(Ok(Some(event.clone())), |wire| wire.get_item(intern!(py, "hook_event_name")))?;
    let name = name.ok_or_else(|| PyValueError::new_err("the event has no `hook_event_name`"))?;
    let name =
        name.cast::<PyString>().map_err(|_| PyTypeError::new_err("an event is a name, or a dict in wire form"))?;
    let mut fields = Fields::new(name.to_string_lossy().parse().map_err(|error| to_python(py, &error))?, limits);
    for (name, value) in wire.into_iter().flatten() {
        fields.set(&name.cast::<PyString>()?.to_string_lossy(), &value)?;
    }
    fields.set_keywords(py, keywords)?;
    if wire.is_none() {
        fields.expect_args()?;
    }
    Ok(fields.finish())
}

struct Fields<'l> {
    event: Event,
    reader: Reader<'l>,
    given: Given,
}

impl<'l> Fields<'l> {
    fn new(kind: EventKind, limits: &'l Limits) -> Self {
        Self { event: Event::new(kind), reader: Reader::new(limits), given: Given::default() }
    }

    fn finish(self) -> (Event, Given) {
        (Event { unreadable: self.reader.unreadable, ..self.event }, self.given)
    }

    /// Sets these fields, and then the surrounding session and user if the event has none of its own.
    fn set_keywords(&mut self, py: Python<'_>, keywords: Option<&Dict<'_>>) -> PyResult<()> {
        for (name, value) in keywords.into_iter().flatten() {
            let name = name.cast::<PyString>()?.to_string_lossy();
            if !(name == "user" && value.is_none()) {
                self.set(self.event.kind.wire_field(&name), &value)?;
            }
        }
        for (name, value) in surrounding(py)?.call_method0(intern!(py, "get"))?.cast::<PyDict>()? {
            let name = name.cast::<PyString>()?.to_string_lossy();
            let has_own =
                if name == "user" { self.event.fields.contains_key("user") } else { !self.event.session_id.is_empty() };
            if !has_own {
                self.set(&name, &value)?;
            }
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &Object<'_>) -> PyResult<()> {
        if let Some((_, own)) = NODE_NAMES.iter().find(|(other, _)| *other == name) {
            return Err(PyTypeError::new_err(format!("`{name}` is spelled `{own}` in Python")));
        }
        if matches!(name, "session_id" | "user") && value.is_callable() {
            return Err(PyTypeError::new_err(format!("`{name}` takes a value here, not a function")));
        }
        self.reader.part = if name == self.event.kind.args_field() {
            self.given.args.caller = Some(value.clone().unbind());
            Part::Input
        } else if name == self.event.kind.result_field() {
            self.given.result.caller = Some(value.clone().unbind());
            Part::Result
        } else if name == "prompt" {
            Part::Input
        } else {
            Part::Other
        };
        self.reader.begin_field();
        let mut outcome = self.event.set(name, self.reader.read(value)?);
        if self.reader.is_cut_short() {
            outcome = outcome.and_then(|()| self.event.can_do_without(name, self.reader.limits));
        }
        outcome.map_err(|error| to_python(value.py(), &error))
    }

    fn expect_args(&self) -> PyResult<()> {
        let checked = if self.given.args.caller.is_some() { Ok(()) } else { self.event.expect_args() };
        checked.map_err(|error| PyTypeError::new_err(error.to_string()))
    }
}

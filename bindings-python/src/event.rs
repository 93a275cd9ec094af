//! The event that a callback is given. Its fields are converted when read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hookline::{Edits, Limits};
use pyo3::exceptions::{PyAttributeError, PyKeyError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};

use crate::originals::{Given, Sources};
use crate::values::{Reader, to_python};

/// Fields that read as `None` when the host has not sent them.
const USUAL_FIELDS: [&str; 10] = [
    "user",
    "tool_use_id",
    "tool_annotations",
    "tool_response",
    "prompt",
    "error",
    "source",
    "agent_id",
    "stop_hook_active",
    "hook",
];

#[pyclass(frozen, module = "hookline")]
pub(crate) struct Event {
    pub(crate) event: Arc<hookline::Event>,
    copies: Mutex<Copies>,
}

/// The Python copies of the arguments and the result that the callback has read, and may have changed in place.
#[derive(Default)]
struct Copies {
    args: Option<Py<PyAny>>,
    result: Option<Py<PyAny>>,
}

impl Event {
    pub(crate) fn new(event: Arc<hookline::Event>) -> Self {
        Self { event, copies: Mutex::default() }
    }

    fn copies(&self) -> MutexGuard<'_, Copies> {
        self.copies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn given_args(&self, py: Python<'_>) -> Option<Py<PyAny>> {
        self.copies().args.as_ref().map(|args| args.clone_ref(py))
    }

    fn given_result(&self, py: Python<'_>) -> Option<Py<PyAny>> {
        self.copies().result.as_ref().map(|result| result.clone_ref(py))
    }

    /// Whether a callback has had something from it that can be changed in place.
    pub(crate) fn has_lent(&self) -> bool {
        let copies = self.copies();
        copies.args.is_some() || copies.result.is_some()
    }

    /// What a callback has changed in place. The changed objects are added to `given`.
    pub(crate) fn edits(&self, py: Python<'_>, limits: &Limits, given: &mut Given) -> PyResult<Option<Edits>> {
        let edit = |copy: Option<Py<PyAny>>, before: &Value, sources: &mut Sources| -> PyResult<_> {
            let Some(copy) = copy else { return Ok(None) };
            let now = Some(Reader::whole(copy.bind(py), limits)?).filter(|now| !hookline::same_json(now, before));
            sources.answers.extend(now.is_some().then_some(copy));
            Ok(now)
        };
        let no_args = json!({});
        let args = if self.event.args.is_null() { &no_args } else { &self.event.args };
        let args = edit(self.given_args(py), args, &mut given.args)?;
        let result = edit(self.given_result(py), self.own_result().unwrap_or(&Value::Null), &mut given.result)?;
        Ok((args.is_some() || result.is_some()).then_some(Edits { args, result }))
    }

    fn own_result(&self) -> Option<&Value> {
        self.event.fields.get(self.event.kind.result_field())
    }

    fn field<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        match name {
            "hook_event_name" => to_python(py, &self.hook_event_name().into()).map(Some),
            "session_id" | "tool_name" | "cwd" => to_python(py, &self.event.text(name).into()).map(Some),
            _ if name == self.event.kind.args_field() => self.args(py).map(|args| Some(args.into_bound(py))),
            _ if name == self.event.kind.result_field() => self.result(py),
            _ => self.event.fields.get(name).map(|field| to_python(py, field)).transpose(),
        }
    }
}

#[pymethods]
impl Event {
    #[getter]
    fn hook_event_name(&self) -> &'static str {
        self.event.kind.name()
    }

    #[getter]
    fn tool_name(&self) -> &str {
        &self.event.tool_name
    }

    #[getter]
    fn session_id(&self) -> &str {
        &self.event.session_id
    }

    #[getter]
    fn args(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        if let Some(given) = self.given_args(py) {
            return Ok(given);
        }
        let args =
            if self.event.args.is_null() { PyDict::new(py).into_any() } else { to_python(py, &self.event.args)? };
        self.set_args(args.clone().unbind());
        Ok(args.unbind())
    }

    #[setter]
    fn set_args(&self, args: Py<PyAny>) {
        // Dropped after the lock is released, since dropping can run Python code.
        let _earlier = self.copies().args.replace(args);
    }

    #[getter]
    fn result<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if let Some(given) = self.given_result(py) {
            return Ok(Some(given.into_bound(py)));
        }
        let Some(result) = self.own_result() else { return Ok(None) };
        let copy = to_python(py, result)?;
        if result.is_object() || result.is_array() {
            self.set_result(copy.clone().unbind());
        }
        Ok(Some(copy))
    }

    #[setter]
    fn set_result(&self, result: Py<PyAny>) {
        let _earlier = self.copies().result.replace(result);
    }

    #[pyo3(signature = (name, default = None))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        default: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.field(py, name)?.or(default))
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &json!(*self.event))
    }

    fn __getitem__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        self.field(py, name)?.ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }

    fn __getattr__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        match self.field(py, name)? {
            None if !USUAL_FIELDS.contains(&name) => {
                Err(PyAttributeError::new_err(format!("this {} event has no field `{name}`", self.event.kind)))
            }
            field => Ok(field),
        }
    }

    fn __repr__(&self) -> String {
        format!("Event({}, tool_name={:?}, session_id={:?})", self.event.kind, self.tool_name(), self.session_id())
    }
}

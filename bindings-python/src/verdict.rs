//! The verdict that a caller gets. Its fields are converted when read.

use std::sync::Arc;

use hookline::Limits;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit, intern};
use serde_json::{Value, json};

use crate::event::Event;
use crate::originals::{Given, Sources};
use crate::values::{self, Part, Reader, to_python};

/// Limits for reading a value a second time. It has passed its engine's limits, which a verdict does not know.
pub(crate) fn widest_limits() -> Limits {
    let mut limits = Limits::default();
    (limits.event_bytes, limits.event_depth) = (1 << 30, 1024);
    limits
}

/// What was too large to read the first time is cut off again, at the default limits.
pub(crate) fn limits_for(verdict: &hookline::Verdict) -> Limits {
    if verdict.event.unreadable.is_some() { Limits::default() } else { widest_limits() }
}

#[pyclass(frozen, module = "hookline")]
pub(crate) struct Verdict {
    verdict: Arc<hookline::Verdict>,
    given: Given,
    rewritten: PyOnceLock<Py<PyAny>>,
}

impl Verdict {
    pub(crate) fn new(verdict: Arc<hookline::Verdict>, given: Given) -> Self {
        Self { verdict, given, rewritten: PyOnceLock::new() }
    }
}

#[pymethods]
impl Verdict {
    #[getter]
    fn action(&self) -> &'static str {
        self.verdict.action.name()
    }

    #[getter]
    fn allowed(&self) -> bool {
        self.verdict.allowed()
    }

    #[getter]
    fn reason(&self) -> Option<&str> {
        self.verdict.reason.as_deref()
    }

    #[getter]
    fn hooks(&self) -> &[String] {
        &self.verdict.hooks
    }

    #[getter]
    fn args(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let convert = || self.given.args.restore(py, self.verdict.args(), Part::Input, &limits_for(&self.verdict));
        let args = match &self.given.args.caller {
            Some(given) if !self.verdict.rewritten => given,
            _ => self.rewritten.get_or_try_init(py, || convert().map(Bound::unbind))?,
        };
        Ok(args.clone_ref(py))
    }

    #[getter]
    fn result<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let restore = |result| self.given.result.restore(py, result, Part::Result, &limits_for(&self.verdict));
        self.verdict.result.as_ref().map_or_else(|| Ok(py.None().into_bound(py)), restore)
    }

    #[getter]
    fn context(&self) -> &[String] {
        &self.verdict.context
    }

    #[getter]
    fn approved(&self) -> bool {
        self.verdict.approved
    }

    #[getter]
    fn ticket(&self) -> Option<&str> {
        self.verdict.ticket.as_deref()
    }

    #[getter]
    fn failures<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        values::rows(py, "Failure", &self.verdict.failures)
    }

    #[getter]
    fn matches<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        values::rows(py, "Match", &self.verdict.matches)
    }

    #[getter]
    fn observed<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        values::rows(py, "Observed", &self.verdict.observed)
    }

    #[getter]
    fn directives<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.verdict.directives.clone().unwrap_or_default().into())
    }

    #[getter]
    fn event(&self) -> Event {
        Event::new(Arc::clone(&self.verdict.event))
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let plain = |rows: Value| to_python(py, &rows);
        let dict = PyDict::new(py);
        dict.set_item(intern!(py, "action"), self.action())?;
        dict.set_item(intern!(py, "allowed"), self.allowed())?;
        dict.set_item(intern!(py, "reason"), self.reason())?;
        dict.set_item(intern!(py, "hooks"), self.hooks())?;
        dict.set_item(intern!(py, "args"), to_python(py, self.verdict.args())?)?;
        dict.set_item(intern!(py, "result"), plain(json!(self.verdict.result))?)?;
        dict.set_item(intern!(py, "context"), self.context())?;
        dict.set_item(intern!(py, "approved"), self.approved())?;
        dict.set_item(intern!(py, "ticket"), self.ticket())?;
        dict.set_item(intern!(py, "failures"), plain(json!(self.verdict.failures))?)?;
        dict.set_item(intern!(py, "matches"), plain(json!(self.verdict.matches))?)?;
        dict.set_item(intern!(py, "observed"), plain(json!(self.verdict.observed))?)?;
        dict.set_item(intern!(py, "directives"), self.directives(py)?)?;
        Ok(dict)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let (py, own) = (this.py(), this.get());
        let portable = |object| py.import("hookline._values")?.call_method1("portable", (object,));
        let (args, result) = (portable(own.args(py)?.into_bound(py))?, portable(own.result(py)?)?);
        let wire = to_python(py, &json!([own.verdict.without_own_args(), *own.verdict.event]))?;
        (this.getattr("_restore")?, (wire, args, result)).into_bound_py_any(py)
    }

    #[staticmethod]
    fn _restore(wire: &Bound<'_, PyAny>, args: Py<PyAny>, result: Py<PyAny>) -> PyResult<Self> {
        let broken = |error: &dyn std::fmt::Display| PyValueError::new_err(format!("this is no verdict: {error}"));
        let (mut verdict, event): (Box<hookline::Verdict>, _) =
            serde_json::from_value(Reader::whole(wire, &widest_limits())?).map_err(|error| broken(&error))?;
        verdict.event = Arc::new(hookline::Event::from_wire(event).map_err(|error| broken(&error))?);
        // Arguments that could not be pickled are read from the event.
        verdict.rewritten = args.is_none(wire.py());
        let given = Given { args: Sources::of(Some(args)), result: Sources::of(Some(result)), ..Given::default() };
        Ok(Self::new(verdict.into(), given))
    }

    fn __bool__(&self) -> bool {
        self.allowed()
    }

    fn __repr__(&self) -> String {
        let reason = self.reason().map(|reason| format!(", reason={reason:?}")).unwrap_or_default();
        format!("Verdict({}{reason}, hooks={:?})", self.action(), self.hooks())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.given.args.traverse(&visit)?;
        self.given.result.traverse(&visit)
    }
}

//! What an adapter is to do, as the host layer has decided it.

use hookline::host::{self, Ruling};
use pyo3::prelude::*;

use crate::originals::Given;
use crate::values::Part;
use crate::verdict::{Verdict, limits_for};

#[pyclass(frozen, get_all, module = "hookline._native")]
pub(crate) struct Decision {
    ruling: &'static str,
    goes_on: bool,
    /// The model is to read the text as an error.
    is_refusal: bool,
    text: Option<String>,
    result: Option<Py<PyAny>>,
    args: Option<Py<PyAny>>,
    tool: Option<String>,
    context: Vec<String>,
    halt: Option<String>,
    ticket: Option<String>,
    verdict: Option<Py<Verdict>>,
}

impl Decision {
    pub(crate) fn new(py: Python<'_>, decision: host::Decision, given: Given) -> PyResult<Self> {
        let limits = decision.verdict.as_deref().map(limits_for).unwrap_or_default();
        let result = match &decision.ruling {
            Ruling::Synthesize(result) | Ruling::Replace(result) => {
                Some(given.result.restore(py, result, Part::Result, &limits)?.unbind())
            }
            _ => None,
        };
        let args = decision.args.as_ref().map(|args| given.args.restore(py, args, Part::Input, &limits)).transpose()?;
        Ok(Self {
            ruling: decision.ruling.name(),
            goes_on: decision.goes_on(),
            is_refusal: decision.is_withheld || !decision.goes_on() && result.is_none(),
            text: decision.text(),
            result,
            args: args.map(Bound::unbind),
            ticket: decision.ticket().map(String::from),
            tool: decision.tool,
            context: decision.context,
            halt: decision.halt,
            verdict: decision.verdict.map(|verdict| Py::new(py, Verdict::new(verdict, given))).transpose()?,
        })
    }
}

//! The core's errors and warnings, as Python's.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hookline::Error;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::values;

fn raise<'py>(py: Python<'py>, class: &str, arguments: impl pyo3::call::PyCallArgs<'py>) -> PyErr {
    let made = py.import("hookline._errors").and_then(|errors| errors.call_method1(class, arguments));
    made.map_or_else(|error| error, PyErr::from_value)
}

pub(crate) fn to_python(py: Python<'_>, error: &Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Policy(diagnostics) => match values::rows(py, "Diagnostic", diagnostics) {
            Ok(diagnostics) => raise(py, "PolicyError", (message, diagnostics)),
            Err(error) => error,
        },
        Error::Store(_) => raise(py, "StoreError", (message,)),
        Error::Ticket(_) => raise(py, "TicketError", (message,)),
        _ => PyValueError::new_err(message),
    }
}

/// A panic would reach Python as a `BaseException`, which `except Exception` misses.
pub(crate) fn catch_panic<T>(py: Python<'_>, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(raise(py, "HooklineError", ("hookline met a fault of its own",))))
}

/// Runs a call into the core that may block, without the GIL.
pub(crate) fn blocking<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    catch_panic(py, || py.detach(work).map_err(|error| to_python(py, &error)))
}

pub(crate) fn show_warnings(py: Python<'_>, engine: &hookline::Engine) -> PyResult<()> {
    if engine.has_warnings() {
        let texts: Vec<_> = engine.take_warnings().iter().map(ToString::to_string).collect();
        py.import("hookline._errors")?.call_method1("warn", (texts,))?;
    }
    Ok(())
}

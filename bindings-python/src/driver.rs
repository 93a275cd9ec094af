//! Performs a run's steps. Functions are called here; what must be awaited, or run on a thread, goes back to Python.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hookline::{Call, EventKind, Input, Reply, Step};
use pyo3::exceptions::{PyException, PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{IntoPyObjectExt, intern};
use serde_json::Value;

use crate::engine::Engine;
use crate::errors::{catch_panic, show_warnings};
use crate::event::Event;
use crate::fields::Fields;
use crate::interpreter::call;
use crate::originals::Given;
use crate::values::{Reader, to_python};
use crate::verdict::Verdict;

pub(crate) struct Driver {
    run: hookline::Run,
    given: Given,
    /// The event that the running callback was given, which it may change in place.
    shown: Option<Py<Event>>,
}

enum Pause<'py> {
    Await(Bound<'py, PyAny>, Option<Duration>),
    Work,
    Done(Verdict),
}

impl Driver {
    /// The run's event is an empty tool call, until [`Self::fields`] has filled it in.
    pub(crate) fn new(engine: &Engine) -> Self {
        let run = engine.engine.start(hookline::Event::new(EventKind::PreToolUse));
        Self { run, given: Given::default(), shown: None }
    }

    pub(crate) fn fields(&mut self) -> Fields<'_> {
        Fields::new(&mut self.run, &mut self.given)
    }

    fn advance<'py>(&mut self, engine: &Bound<'py, Engine>) -> PyResult<Pause<'py>> {
        let py = engine.py();
        loop {
            let Call { function, input, timeout } = match self.run.step() {
                Step::Call(call) => call,
                Step::Work => return Ok(Pause::Work),
                Step::Done(verdict) => {
                    show_warnings(py, &engine.get().engine)?;
                    return Ok(Pause::Done(Verdict::new(verdict, std::mem::take(&mut self.given))));
                }
            };
            let argument = self.argument(py, input)?;
            // A function that was removed while the run was under way has no opinion.
            let callable = engine.get().functions.get(py, function);
            match callable.map_or_else(|| Ok(py.None().into_bound(py)), |callable| call(&callable, &argument)) {
                Ok(value) if !value.is_none() && value.hasattr(intern!(py, "__await__"))? => {
                    return Ok(Pause::Await(value, timeout));
                }
                outcome => self.reply(py, outcome)?,
            }
        }
    }

    fn argument<'py>(&mut self, py: Python<'py>, input: Input) -> PyResult<Bound<'py, PyAny>> {
        match input {
            Input::Event(event) => {
                self.shown.insert(Py::new(py, Event::new(event))?).clone_ref(py).into_bound_py_any(py)
            }
            Input::Request(request) => to_python(py, &request),
            Input::Verdict(verdict) => Verdict::new(verdict, Given::default()).into_bound_py_any(py),
        }
    }

    /// Passes on what a function returned or raised. An interrupt or a cancellation is raised to the caller instead.
    fn reply(&mut self, py: Python<'_>, outcome: PyResult<Bound<'_, PyAny>>) -> PyResult<()> {
        let (limits, shown) = (self.run.limits(), self.shown.take());
        let read = outcome.and_then(|value| {
            let edits = shown.map(|shown| shown.get().edits(py, limits, &mut self.given)).transpose()?;
            if let Ok(answer) = value.cast::<PyDict>() {
                self.given.args.answers.extend(answer.get_item(intern!(py, "args"))?.map(Bound::unbind));
                self.given.result.answers.extend(answer.get_item(intern!(py, "result"))?.map(Bound::unbind));
            }
            Ok((if value.is_none() { Value::Null } else { Reader::whole(&value, limits)? }, edits.flatten()))
        });
        match read {
            Ok((value, edits)) => self.run.reply(Reply::Value(value), edits),
            Err(error) if error.is_instance_of::<PyException>(py) => {
                self.run.reply(Reply::Failed(error.to_string()), None)
            }
            Err(interrupt) => return Err(interrupt),
        }
        Ok(())
    }

    /// Drives the run to its end on this thread.
    pub(crate) fn finish(&mut self, engine: &Bound<'_, Engine>) -> PyResult<Verdict> {
        let py = engine.py();
        loop {
            match self.advance(engine)? {
                Pause::Done(verdict) => return Ok(verdict),
                Pause::Work => {
                    let mut interrupt = None;
                    let mut is_interrupted = || {
                        interrupt =
                            interrupt.take().or_else(|| Python::try_attach(|py| py.check_signals().err()).flatten());
                        interrupt.is_some()
                    };
                    py.detach(|| self.run.work(&mut is_interrupted));
                    interrupt.map_or(Ok(()), Err)?;
                }
                Pause::Await(awaitable, _) => {
                    let _ = awaitable.call_method0("close");
                    return Err(PyTypeError::new_err(
                        "a callback is async, so use `await hooks.acheck(...)` or `aemit`",
                    ));
                }
            }
        }
    }

    /// The verdict if nothing needs waiting for. Otherwise `(run, awaitable, seconds)`, with no awaitable for work.
    pub(crate) fn proceed<'py>(mut self, engine: &Bound<'py, Engine>) -> PyResult<Bound<'py, PyAny>> {
        let (awaitable, timeout) = match self.advance(engine)? {
            Pause::Done(verdict) => return verdict.into_bound_py_any(engine.py()),
            Pause::Await(awaitable, timeout) => (Some(awaitable), timeout),
            Pause::Work => (None, None),
        };
        let run = Run { engine: engine.clone().unbind(), driver: Mutex::new(Some(self)), is_cancelled: false.into() };
        (run, awaitable, timeout.map(|timeout| timeout.as_secs_f64())).into_bound_py_any(engine.py())
    }
}

/// A run that waits on Python's event loop. Each method that goes on with it uses it up.
#[pyclass(frozen, module = "hookline._native")]
pub(crate) struct Run {
    engine: Py<Engine>,
    driver: Mutex<Option<Driver>>,
    is_cancelled: AtomicBool,
}

impl Run {
    fn take(&self) -> PyResult<Driver> {
        self.driver
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
            .ok_or_else(|| PyRuntimeError::new_err("the run has moved on"))
    }

    fn proceed<'py>(
        &self,
        py: Python<'py>,
        first: impl FnOnce(&mut Driver) -> PyResult<()>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut driver = self.take()?;
        catch_panic(py, || first(&mut driver).and_then(|()| driver.proceed(self.engine.bind(py))))
    }
}

#[pymethods]
impl Run {
    fn work(&self, py: Python<'_>) -> PyResult<()> {
        let mut driver = self.take()?;
        catch_panic(py, || {
            py.detach(|| driver.run.work(&mut || self.is_cancelled.load(Ordering::Relaxed)));
            *self.driver.lock().unwrap_or_else(PoisonError::into_inner) = Some(driver);
            Ok(())
        })
    }

    fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    fn worked<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.proceed(py, |_| Ok(()))
    }

    fn returned<'py>(&self, value: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = value.py();
        self.proceed(py, |driver| driver.reply(py, Ok(value)))
    }

    fn raised<'py>(&self, error: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = error.py();
        self.proceed(py, |driver| driver.reply(py, Err(PyErr::from_value(error))))
    }

    fn timed_out<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.proceed(py, |driver| {
            driver.shown = None;
            driver.run.reply(Reply::TimedOut, None);
            Ok(())
        })
    }
}

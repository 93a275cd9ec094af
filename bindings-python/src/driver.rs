//! Performs the steps of a run or an operation. Functions are called here; what must be awaited, or run on a thread, goes back to Python.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hookline::{Call, Edits, Input, Limits, Reply, Step, host};
use pyo3::exceptions::{PyException, PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{IntoPyObjectExt, intern};
use serde_json::Value;

use crate::decision::Decision;
use crate::engine::Engine;
use crate::errors::{self, catch_panic, show_warnings};
use crate::event::Event;
use crate::interpreter::call;
use crate::originals::Given;
use crate::values::{Reader, to_python};
use crate::verdict::Verdict;

/// What a run or an operation ends with.
pub(crate) enum Product {
    Verdict(Box<hookline::Verdict>),
    Decision(Box<host::Decision>),
    Json(Result<Value, hookline::Error>),
}

/// The core's two kinds of work, which take the same steps.
enum Job {
    Run(hookline::Run),
    Operation(host::Operation<Product>),
}

impl Job {
    fn step(&mut self) -> Step<Product> {
        match self {
            Self::Operation(operation) => operation.step(),
            Self::Run(run) => match run.step() {
                Step::Call(call) => Step::Call(call),
                Step::Work => Step::Work,
                Step::Done(verdict) => Step::Done(Product::Verdict(verdict)),
            },
        }
    }

    fn work(&mut self, is_cancelled: &mut dyn FnMut() -> bool) {
        match self {
            Self::Run(run) => run.work(is_cancelled),
            Self::Operation(operation) => operation.work(is_cancelled),
        }
    }

    fn reply(&mut self, reply: Reply, edits: Option<Edits>) {
        match self {
            Self::Run(run) => run.reply(reply, edits),
            Self::Operation(operation) => operation.reply(reply, edits),
        }
    }

    fn limits(&self) -> &Limits {
        match self {
            Self::Run(run) => run.limits(),
            Self::Operation(operation) => operation.limits(),
        }
    }
}

pub(crate) struct Driver {
    job: Job,
    given: Given,
    /// The event that the running callback was given, which it may change in place.
    shown: Option<Py<Event>>,
}

enum Pause<'py> {
    Await(Bound<'py, PyAny>, Option<Duration>),
    Work,
    Done(Bound<'py, PyAny>),
}

impl Driver {
    pub(crate) fn of_event(engine: &Engine, (event, given): (hookline::Event, Given)) -> Self {
        Self { job: Job::Run(engine.engine.start(event)), given, shown: None }
    }

    fn convert<'py>(&mut self, py: Python<'py>, outcome: Product) -> PyResult<Bound<'py, PyAny>> {
        let given = std::mem::take(&mut self.given);
        match outcome {
            Product::Verdict(verdict) => Verdict::new(verdict.into(), given).into_bound_py_any(py),
            Product::Decision(decision) => Decision::new(py, *decision, given.for_host())?.into_bound_py_any(py),
            Product::Json(value) => to_python(py, &value.map_err(|error| errors::to_python(py, &error))?),
        }
    }

    fn advance<'py>(&mut self, engine: &Bound<'py, Engine>) -> PyResult<Pause<'py>> {
        let py = engine.py();
        loop {
            let Call { function, input, timeout } = match self.job.step() {
                Step::Call(call) => call,
                Step::Work => return Ok(Pause::Work),
                Step::Done(outcome) => {
                    show_warnings(py, &engine.get().engine)?;
                    return self.convert(py, outcome).map(Pause::Done);
                }
            };
            let argument = self.argument(py, input)?;
            // A function that was removed while the run was under way has no opinion.
            let callable = engine.get().functions.get(py, function);
            match callable.map_or_else(|| Ok(py.None().into_bound(py)), |callable| call(&callable, &argument)) {
                Ok(value) if !value.is_none() && value.hasattr(intern!(py, "__await__"))? => {
                    return Ok(Pause::Await(value, timeout));
                }
                Ok(value) if value.is_none() && self.shown.as_ref().is_some_and(|it| !it.get().has_lent()) => {
                    self.job.reply(Reply::Value(Value::Null), None);
                }
                outcome => self.reply(py, outcome)?,
            }
        }
    }

    fn argument<'py>(&mut self, py: Python<'py>, input: Input) -> PyResult<Bound<'py, PyAny>> {
        let earlier = self.shown.take();
        match input {
            Input::Event(event) => {
                // The next callback can have the same object if the last has taken nothing from it.
                let is_unused = |it: &Py<Event>| Arc::ptr_eq(&it.get().event, &event);
                let shown = earlier.filter(is_unused).map_or_else(|| Py::new(py, Event::new(event)), Ok)?;
                self.shown.insert(shown).clone_ref(py).into_bound_py_any(py)
            }
            Input::Request(request) => to_python(py, &request),
            Input::Verdict(verdict) => Verdict::new(verdict.into(), Given::default()).into_bound_py_any(py),
        }
    }

    /// Passes on what a function returned or raised. An interrupt or a cancellation is raised to the caller instead.
    fn reply(&mut self, py: Python<'_>, outcome: PyResult<Bound<'_, PyAny>>) -> PyResult<()> {
        let (limits, shown) = (self.job.limits(), self.shown.take());
        let read = outcome.and_then(|value| {
            let edits = shown.map(|shown| shown.get().edits(py, limits, &mut self.given)).transpose()?;
            if let Ok(answer) = value.cast::<PyDict>() {
                self.given.args.answers.extend(answer.get_item(intern!(py, "args"))?.map(Bound::unbind));
                self.given.result.answers.extend(answer.get_item(intern!(py, "result"))?.map(Bound::unbind));
            }
            Ok((if value.is_none() { Value::Null } else { Reader::whole(&value, limits)? }, edits.flatten()))
        });
        match read {
            Ok((value, edits)) => self.job.reply(Reply::Value(value), edits),
            Err(error) if error.is_instance_of::<PyException>(py) => {
                self.job.reply(Reply::Failed(error.to_string()), None)
            }
            Err(interrupt) => return Err(interrupt),
        }
        Ok(())
    }

    /// Drives the job to its end on this thread.
    pub(crate) fn finish<'py>(mut self, engine: &Bound<'py, Engine>) -> PyResult<Bound<'py, PyAny>> {
        let py = engine.py();
        loop {
            match self.advance(engine)? {
                Pause::Done(outcome) => return Ok(outcome),
                Pause::Work => {
                    let mut interrupt = None;
                    let mut is_interrupted = || {
                        interrupt =
                            interrupt.take().or_else(|| Python::try_attach(|py| py.check_signals().err()).flatten());
                        interrupt.is_some()
                    };
                    py.detach(|| self.job.work(&mut is_interrupted));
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

    /// The outcome if nothing needs waiting for. Otherwise `(run, awaitable, seconds)`, with no awaitable for work.
    pub(crate) fn proceed<'py>(mut self, engine: &Bound<'py, Engine>) -> PyResult<Bound<'py, PyAny>> {
        let (awaitable, timeout) = match self.advance(engine)? {
            Pause::Done(outcome) => return Ok(outcome),
            Pause::Await(awaitable, timeout) => (Some(awaitable), timeout),
            Pause::Work => (None, None),
        };
        let run = Run { engine: engine.clone().unbind(), driver: Mutex::new(Some(self)), is_cancelled: false.into() };
        (run, awaitable, timeout.map(|timeout| timeout.as_secs_f64())).into_bound_py_any(engine.py())
    }
}

/// Something that the host layer is yet to do. `Hooks` drives it, once.
#[pyclass(frozen, module = "hookline._native")]
pub(crate) struct Operation(Mutex<Option<Driver>>);

impl Operation {
    pub(crate) fn new(operation: host::Operation<Product>, given: Given) -> Self {
        Self(Mutex::new(Some(Driver { job: Job::Operation(operation), given, shown: None })))
    }

    pub(crate) fn driver(&self) -> PyResult<Driver> {
        take(&self.0)
    }
}

fn take(driver: &Mutex<Option<Driver>>) -> PyResult<Driver> {
    let driver = driver.lock().unwrap_or_else(PoisonError::into_inner).take();
    driver.ok_or_else(|| PyRuntimeError::new_err("this step has already been taken"))
}

/// A job that waits on Python's event loop. Each method that goes on with it uses it up.
#[pyclass(frozen, module = "hookline._native")]
pub(crate) struct Run {
    engine: Py<Engine>,
    driver: Mutex<Option<Driver>>,
    is_cancelled: AtomicBool,
}

impl Run {
    fn proceed<'py>(
        &self,
        py: Python<'py>,
        first: impl FnOnce(&mut Driver) -> PyResult<()>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut driver = take(&self.driver)?;
        catch_panic(py, || first(&mut driver).and_then(|()| driver.proceed(self.engine.bind(py))))
    }
}

#[pymethods]
impl Run {
    fn work(&self, py: Python<'_>) -> PyResult<()> {
        let mut driver = take(&self.driver)?;
        catch_panic(py, || {
            py.detach(|| driver.job.work(&mut || self.is_cancelled.load(Ordering::Relaxed)));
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
            driver.job.reply(Reply::TimedOut, None);
            Ok(())
        })
    }
}

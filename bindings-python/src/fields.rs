//! Fills in an event from a call's Python arguments.

use hookline::{Event, Run};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::errors::to_python;
use crate::originals::Given;
use crate::values::{Part, Reader};

type Object<'py> = Bound<'py, PyAny>;
type Dict<'py> = Bound<'py, PyDict>;

pub(crate) struct Fields<'e> {
    event: &'e mut Event,
    reader: Reader<'e>,
    given: &'e mut Given,
}

impl<'e> Fields<'e> {
    pub(crate) fn new(run: &'e mut Run, given: &'e mut Given) -> Self {
        let (event, limits) = run.draft();
        Self { event, reader: Reader::new(limits), given }
    }

    /// Reads a tool call. Its other fields are keyword arguments.
    pub(crate) fn read_call<'py>(
        &mut self,
        tool_name: &Bound<'py, PyString>,
        args: Option<&Object<'py>>,
        fields: Option<&Dict<'_>>,
    ) -> PyResult<()> {
        self.event.tool_name = tool_name.to_string_lossy().into();
        if let Some(args) = args {
            self.event.args = self.reader.read(args)?;
            self.given.args.caller = Some(args.clone().unbind());
        }
        self.set_keywords(fields)?;
        if args.is_none() && self.event.args.is_null() {
            self.expect_args()?;
            self.set("tool_input", &PyDict::new(tool_name.py()))?;
        }
        self.event.unreadable = self.reader.unreadable.take();
        Ok(())
    }

    /// Reads any event. `event` is a name, or a dict in wire form.
    pub(crate) fn read_event(&mut self, event: &Object<'_>, fields: Option<&Dict<'_>>) -> PyResult<()> {
        let (py, wire) = (event.py(), event.cast::<PyDict>().ok());
        let name = wire.map_or(Ok(Some(event.clone())), |wire| wire.get_item(intern!(py, "hook_event_name")))?;
        let name = name.ok_or_else(|| PyValueError::new_err("the event has no `hook_event_name`"))?;
        let name =
            name.cast::<PyString>().map_err(|_| PyTypeError::new_err("an event is a name, or a dict in wire form"))?;
        self.event.kind = name.to_string_lossy().parse().map_err(|error| to_python(py, &error))?;
        for (name, value) in wire.into_iter().flatten() {
            self.set(&name.cast::<PyString>()?.to_string_lossy(), &value)?;
        }
        self.set_keywords(fields)?;
        self.event.unreadable = self.reader.unreadable.take();
        if wire.is_none() { self.expect_args() } else { Ok(()) }
    }

    fn set_keywords(&mut self, fields: Option<&Dict<'_>>) -> PyResult<()> {
        for (name, value) in fields.into_iter().flatten() {
            self.set(self.event.kind.wire_field(&name.cast::<PyString>()?.to_string_lossy()), &value)?;
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &Object<'_>) -> PyResult<()> {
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

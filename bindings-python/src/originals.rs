//! Puts the host's own objects back into a value that has been through JSON.

use std::collections::HashMap;

use hookline::Limits;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use pyo3::{PyTraverseError, PyVisit};
use serde_json::Value;

use crate::values::{CIRCULAR, Part, Reader, is_container, simplified, to_python};

type Object<'py> = Bound<'py, PyAny>;

/// The host's own objects, which a verdict hands back wherever no hook has changed them.
#[derive(Default)]
pub(crate) struct Given {
    pub(crate) args: Sources,
    pub(crate) result: Sources,
    /// The host takes what callbacks answer only as JSON.
    pub(crate) is_json_only: bool,
}

impl Given {
    pub(crate) fn for_host(mut self) -> Self {
        if self.is_json_only {
            self.args.answers.clear();
            self.result.answers.clear();
        }
        self
    }
}

/// The objects from which a call's arguments, or its result, were read.
#[derive(Default)]
pub(crate) struct Sources {
    pub(crate) caller: Option<Py<PyAny>>,
    /// What callbacks have put in its place, in order.
    pub(crate) answers: Vec<Py<PyAny>>,
}

impl Sources {
    pub(crate) fn of(caller: Option<Py<PyAny>>) -> Self {
        Self { caller, answers: Vec::new() }
    }

    /// Converts `value` to Python. A part that still reads as one of the sources' objects did is that object again.
    pub(crate) fn restore<'py>(
        &self,
        py: Python<'py>,
        value: &Value,
        part: Part,
        limits: &Limits,
    ) -> PyResult<Object<'py>> {
        let sources = self.answers.iter().rev().chain(&self.caller).map(|source| source.bind(py));
        let readings = sources.clone().map(|source| Reader::lenient(source, limits)).collect::<PyResult<Vec<_>>>()?;
        let mut originals = Originals { is_result: part == Part::Result, ..Originals::default() };
        for (at, (source, reading)) in sources.zip(&readings).enumerate() {
            originals.is_callers = at == self.answers.len();
            originals.note(source, reading, Some(value))?;
        }
        originals.restore(py, value)
    }

    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.answers.iter().chain(&self.caller).try_for_each(|source| visit.call(source))
    }
}

/// The objects to put back. A place in the final value is identified by its address, and the first object that is
/// noted for a place is the one used.
#[derive(Default)]
struct Originals<'v, 'py> {
    in_place: HashMap<*const Value, Object<'py>>,
    keys: HashMap<*const Value, Object<'py>>,
    /// Objects that a hook may have moved to another place, by the JSON that they read as.
    moved: HashMap<&'v Value, Object<'py>>,
    /// Whether the source that is being noted is the caller's. A string from the caller is meant as a string, but one
    /// from a callback may be the JSON form of an object that the callback was shown.
    is_callers: bool,
    is_result: bool,
}

/// Whether this object has a type that survives JSON. Its members are not looked at.
fn is_json(object: &Object<'_>) -> bool {
    let is_text = |it: &Object<'_>| it.cast_exact::<PyString>().is_ok_and(|text| text.to_str().is_ok());
    is_text(object)
        || object.is_none()
        || object.is_exact_instance_of::<PyBool>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyList>()
        || object.cast_exact::<PyFloat>().is_ok_and(|float| float.value().is_finite())
        || object.cast_exact::<PyDict>().is_ok_and(|dict| dict.keys().iter().all(|key| is_text(&key)))
}

fn points_back(reading: &Value) -> bool {
    match reading {
        Value::Array(items) => items.iter().any(points_back),
        Value::Object(fields) => fields.values().any(points_back),
        other => other == CIRCULAR,
    }
}

fn is_named(key: &Object<'_>, name: &str) -> bool {
    key.cast_exact::<PyString>().is_ok_and(|key| key.to_str().is_ok_and(|key| key == name))
}

impl<'v, 'py> Originals<'v, 'py> {
    /// Notes an object and its members. `reading` is its JSON, and `place` is what the final value has where it was.
    fn note(&mut self, object: &Object<'py>, reading: &'v Value, place: Option<&Value>) -> PyResult<()> {
        let (is_json, has_members) = (is_json(object), reading.is_array() || reading.is_object());
        // An object that points back at its owner would lead the caller to the owner's unmasked fields.
        let would_leak = self.is_result && points_back(reading);
        if !would_leak && (!is_json || self.is_callers && !has_members) {
            let kept = place.filter(|place| hookline::same_json(place, reading));
            if let Some(place) = kept {
                self.in_place.entry(place).or_insert_with(|| object.clone());
            }
            // If the object is still in its place, an equal text elsewhere stays text, unless it stands for bytes.
            let is_binary = object.is_instance_of::<PyBytes>() || object.is_instance_of::<PyByteArray>();
            if !is_json && (kept.is_none() || is_binary) {
                self.moved.entry(reading).or_insert_with(|| object.clone());
            }
        }
        if has_members { self.note_members(object, reading, place) } else { Ok(()) }
    }

    fn note_members(&mut self, object: &Object<'py>, reading: &'v Value, place: Option<&Value>) -> PyResult<()> {
        let object = if is_container(object) { object.clone() } else { simplified(object, Part::Input)? };
        match (reading, object.cast_exact::<PyDict>()) {
            (Value::Object(fields), Ok(dict)) => {
                for ((name, reading), (key, field)) in fields.iter().zip(dict.copy()?) {
                    let place = place.and_then(|place| place.get(name));
                    if let Some(place) = place.filter(|_| !is_named(&key, name)) {
                        self.keys.entry(place).or_insert(key);
                    }
                    self.note(&field, reading, place)?;
                }
            }
            (Value::Array(items), _) => {
                for (at, (reading, item)) in items.iter().zip(object.try_iter().into_iter().flatten()).enumerate() {
                    self.note(&item?, reading, place.and_then(|place| place.get(at)))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn restore(&self, py: Python<'py>, value: &Value) -> PyResult<Object<'py>> {
        if let Some(original) = self.in_place.get(&std::ptr::from_ref(value)).or_else(|| self.moved.get(value)) {
            return Ok(original.clone());
        }
        match value {
            Value::Array(items) => {
                let items = items.iter().map(|item| self.restore(py, item)).collect::<PyResult<Vec<_>>>()?;
                Ok(PyList::new(py, items)?.into_any())
            }
            Value::Object(fields) => {
                let dict = PyDict::new(py);
                for (name, field) in fields {
                    let key = self.keys.get(&std::ptr::from_ref(field)).cloned();
                    dict.set_item(key.unwrap_or_else(|| PyString::new(py, name).into_any()), self.restore(py, field)?)?;
                }
                Ok(dict.into_any())
            }
            _ => to_python(py, value),
        }
    }
}

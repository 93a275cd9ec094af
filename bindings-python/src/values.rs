//! Python values to JSON values, and back.

use std::borrow::Cow;

use hookline::{Event, Limits};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::{Map, Value};

/// What each value counts toward the event's size, besides its text.
const VALUE_BYTES: usize = 8;

/// What stands for an object where it is met again inside itself.
pub(crate) const CIRCULAR: &str = "[circular]";

/// The part of an event that a value is read for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// Arguments, a prompt, a rule or an answer. An open file is read as its name.
    Input,
    /// A result. Whoever gets a file or a stream can read its contents, which hooks cannot, so it is unreadable.
    Result,
    /// Any other field. No rule searches it, so what cannot be read there hides nothing.
    Other,
}

/// Reads values within the limits of one event.
pub(crate) struct Reader<'l> {
    pub(crate) limits: &'l Limits,
    used: usize,
    values: usize,
    /// The count of bytes at which reading stops.
    end: usize,
    /// The addresses of the objects that are being read, outermost first.
    ancestors: Vec<usize>,
    pub(crate) part: Part,
    /// Whether an object was met that only Python code can read.
    has_met_objects: bool,
    /// Why some part was left out.
    pub(crate) unreadable: Option<String>,
}

/// A lone surrogate becomes one U+FFFD, as it does in every front end.
fn text<'s>(string: &'s Bound<'_, PyString>) -> Cow<'s, str> {
    let mended = |_| string.to_string_lossy().replace("\u{FFFD}\u{FFFD}\u{FFFD}", "\u{FFFD}").into();
    string.to_str().map_or_else(mended, Cow::Borrowed)
}

impl<'l> Reader<'l> {
    pub(crate) fn new(limits: &'l Limits) -> Self {
        Self {
            limits,
            used: 0,
            values: 0,
            end: limits.event_bytes,
            has_met_objects: false,
            ancestors: Vec::new(),
            part: Part::Input,
            unreadable: None,
        }
    }

    /// A value that must be read whole, such as an answer or a rule.
    pub(crate) fn whole(value: &Bound<'_, PyAny>, limits: &Limits) -> PyResult<Value> {
        let mut reader = Reader::new(limits);
        let value = reader.read(value)?;
        reader.unreadable.map_or(Ok(value), |why| Err(PyValueError::new_err(why)))
    }

    /// As much of a value as can be read.
    pub(crate) fn lenient(value: &Bound<'_, PyAny>, limits: &Limits) -> PyResult<Value> {
        Reader::new(limits).read(value)
    }

    /// A rule or a callback's options, which may hold compiled regexes.
    pub(crate) fn rule(value: &Bound<'_, PyAny>, limits: &Limits) -> PyResult<Value> {
        let mut reader = Reader::new(limits);
        let rule = reader.read(value)?;
        match reader.unreadable {
            Some(why) => Err(PyValueError::new_err(why)),
            None if reader.has_met_objects => {
                Self::whole(&value.py().import("hookline._values")?.call_method1("with_patterns", (value,))?, limits)
            }
            None => Ok(rule),
        }
    }

    /// Starts a field. A small one is read whole, however much of the limit the fields before it have used.
    pub(crate) fn begin_field(&mut self) {
        self.end = self.end.max(self.used + Event::SMALL_FIELD_BYTES);
        self.values = self.values.min(self.limits.event_values.saturating_sub(Event::SMALL_FIELD_BYTES));
    }

    pub(crate) fn is_cut_short(&self) -> bool {
        self.used > self.end || self.values > self.limits.event_values
    }

    fn fits(&mut self, bytes: usize) -> bool {
        self.used += bytes;
        if self.used > self.limits.event_bytes {
            self.unreadable.get_or_insert_with(|| self.limits.too_many_bytes());
        }
        !self.is_cut_short()
    }

    fn leave_out(&mut self, why: impl FnOnce() -> String) -> Value {
        if self.part != Part::Other {
            self.unreadable.get_or_insert_with(why);
        }
        "[unreadable]".into()
    }

    fn string(&mut self, string: &Bound<'_, PyString>) -> Option<String> {
        let text = text(string);
        self.fits(text.len() + VALUE_BYTES).then(|| text.into_owned())
    }

    pub(crate) fn read(&mut self, value: &Bound<'_, PyAny>) -> PyResult<Value> {
        self.values += 1;
        if self.values > self.limits.event_values {
            self.unreadable.get_or_insert_with(|| self.limits.too_many_values());
        }
        if let Ok(string) = value.cast::<PyString>() {
            return Ok(self.string(string).map_or(Value::Null, Value::String));
        }
        if value.is_none() || !self.fits(VALUE_BYTES) {
            return Ok(Value::Null);
        }
        if let Ok(flag) = value.cast::<PyBool>() {
            return Ok(flag.is_true().into());
        }
        if value.is_exact_instance_of::<PyInt>() {
            let digits = || value.str().ok()?.to_str().ok()?.parse().ok().map(Value::Number);
            let number = value.extract::<i64>().ok().map(Value::from).or_else(digits);
            return Ok(number.unwrap_or_else(|| self.leave_out(|| "an integer has too many digits".into())));
        }
        if let Ok(float) = value.cast::<PyFloat>().map(|float| float.value()) {
            return Ok(if float.is_finite() {
                float.into()
            } else {
                float.to_string().replace("inf", "Infinity").into()
            });
        }
        if let Ok(bytes) = value.cast::<PyBytes>().map(|bytes| bytes.as_bytes()) {
            return Ok(if self.fits(bytes.len()) { hookline::bytes_as_text(bytes).into() } else { Value::Null });
        }
        self.nested(value)
    }

    fn nested(&mut self, value: &Bound<'_, PyAny>) -> PyResult<Value> {
        let limits = self.limits;
        if self.ancestors.len() >= limits.event_depth {
            self.unreadable.get_or_insert_with(|| limits.too_many_levels());
            return Ok(Value::Null);
        }
        if self.ancestors.contains(&value.as_ptr().addr()) {
            // An object that points back at its owner has been read already. A list or dict that holds itself has no end.
            return Ok(if is_container(value) { self.leave_out(|| limits.too_many_levels()) } else { CIRCULAR.into() });
        }
        self.ancestors.push(value.as_ptr().addr());
        let read = if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.dict(dict)
        } else if let Ok(list) = value.cast::<PyList>() {
            self.items(list.iter())
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.items(tuple.iter())
        } else {
            self.other(value)
        };
        self.ancestors.pop();
        read
    }

    fn items<'py>(&mut self, items: impl ExactSizeIterator<Item = Bound<'py, PyAny>>) -> PyResult<Value> {
        let mut read = Vec::with_capacity(items.len().min(self.limits.event_values));
        for item in items {
            if self.is_cut_short() {
                break;
            }
            read.push(self.read(&item)?);
        }
        Ok(read.into())
    }

    fn dict(&mut self, dict: &Bound<'_, PyDict>) -> PyResult<Value> {
        let mut fields = Map::with_capacity(dict.len());
        for (key, field) in dict.iter() {
            let mut key = match key.cast_exact::<PyString>() {
                Ok(key) => self.string(key).unwrap_or_default(),
                Err(_) => match self.read(&key)? {
                    Value::String(key) => key,
                    other => other.to_string(),
                },
            };
            // `1` and `"1"` are two keys in Python, and neither value may be lost.
            while !fields.is_empty() && fields.contains_key(&key) && self.fits(key.len() + VALUE_BYTES) {
                key.push(' ');
            }
            if !self.fits(0) {
                break;
            }
            fields.insert(key, self.read(&field)?);
        }
        Ok(fields.into())
    }

    fn other(&mut self, value: &Bound<'_, PyAny>) -> PyResult<Value> {
        let py = value.py();
        self.has_met_objects = true;
        match simplified(value, self.part) {
            Ok(plain) => self.read(&plain),
            Err(error) if error.is_instance_of::<PyException>(py) => {
                Ok(self.leave_out(|| format!("a value of type {} cannot be read: {error}", value.get_type())))
            }
            Err(interrupt) => Err(interrupt),
        }
    }
}

/// A value that is read whole into one of the core's types.
pub(crate) fn typed<T: serde::de::DeserializeOwned>(value: &Bound<'_, PyAny>, limits: &Limits) -> PyResult<T> {
    serde_json::from_value(Reader::whole(value, limits)?).map_err(|error| PyValueError::new_err(error.to_string()))
}

pub(crate) fn is_container(value: &Bound<'_, PyAny>) -> bool {
    value.is_exact_instance_of::<PyDict>() || value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()
}

/// Converts the outermost level of an object that JSON has no type for.
pub(crate) fn simplified<'py>(value: &Bound<'py, PyAny>, part: Part) -> PyResult<Bound<'py, PyAny>> {
    let function = if part == Part::Result { "plain_result" } else { "plain" };
    crate::interpreter::call(&value.py().import("hookline._values")?.getattr(function)?, value)
}

pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    Ok(match value {
        Value::Null => py.None().into_bound(py),
        Value::Bool(flag) => PyBool::new(py, *flag).to_owned().into_any(),
        Value::String(text) => PyString::new(py, text).into_any(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into_pyobject(py)?.into_any(),
            None if number.as_str().contains(['.', 'e', 'E']) => {
                PyFloat::new(py, number.as_str().parse().unwrap_or(f64::NAN)).into_any()
            }
            None => py.get_type::<PyInt>().call1((number.as_str(),))?,
        },
        Value::Array(items) => {
            PyList::new(py, items.iter().map(|item| to_python(py, item)).collect::<PyResult<Vec<_>>>()?)?.into_any()
        }
        Value::Object(fields) => {
            let dict = PyDict::new(py);
            fields.iter().try_for_each(|(key, field)| dict.set_item(key, to_python(py, field)?))?;
            dict.into_any()
        }
    })
}

/// Something of the core's that serializes to an object, as one of the classes in `hookline._rows`.
pub(crate) fn row<'py>(py: Python<'py>, class: &str, row: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    let value = serde_json::to_value(row).map_err(|error| PyValueError::new_err(error.to_string()))?;
    py.import("hookline._rows")?.call_method1(class, (to_python(py, &value)?,))
}

pub(crate) fn rows<'py>(
    py: Python<'py>,
    class: &str,
    rows: &[impl serde::Serialize],
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    rows.iter().map(|one| row(py, class, one)).collect()
}

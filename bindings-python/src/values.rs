//! Python values to JSON values, and back.

use std::borrow::Cow;

use hookline::{Event, Limits};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::{Map, Value};

/// What each value counts toward the event's size, besides its text.
const VALUE_BYTES: usize = 8;

/// Reads values within the limits of one event.
pub(crate) struct Reader<'l> {
    pub(crate) limits: &'l Limits,
    used: usize,
    /// The count of bytes at which reading stops.
    end: usize,
    depth: usize,
    /// The addresses of the objects that are being read, from the level at which cycles are looked for.
    ancestors: Vec<usize>,
    /// Whether a part that cannot be read could hide something from a rule.
    pub(crate) is_strict: bool,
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
            end: limits.event_bytes,
            depth: 0,
            has_met_objects: false,
            ancestors: Vec::new(),
            is_strict: true,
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

    /// Makes room for a small field, whatever those before it have used.
    pub(crate) fn begin_field(&mut self) {
        self.end = self.end.max(self.used + Event::SMALL_FIELD_BYTES);
    }

    pub(crate) fn is_cut_short(&self) -> bool {
        self.used > self.end
    }

    fn fits(&mut self, bytes: usize) -> bool {
        self.used += bytes;
        if self.used > self.limits.event_bytes {
            self.unreadable.get_or_insert_with(|| self.limits.too_many_bytes());
        }
        !self.is_cut_short()
    }

    fn leave_out(&mut self, why: impl FnOnce() -> String) -> Value {
        if self.is_strict {
            self.unreadable.get_or_insert_with(why);
        }
        "[unreadable]".into()
    }

    fn string(&mut self, string: &Bound<'_, PyString>) -> Option<String> {
        let text = text(string);
        self.fits(text.len() + VALUE_BYTES).then(|| text.into_owned())
    }

    #[inline]
    pub(crate) fn read(&mut self, value: &Bound<'_, PyAny>) -> PyResult<Value> {
        if let Ok(string) = value.cast::<PyString>() {
            return Ok(self.string(string).map_or(Value::Null, Value::String));
        }
        if value.is_none() || !self.fits(VALUE_BYTES) {
            return Ok(Value::Null);
        }
        if value.is_exact_instance_of::<PyDict>() { self.deeper(value) } else { self.rarer(value) }
    }

    /// Most values are strings and dicts, which [`Self::read`] has dealt with.
    fn rarer(&mut self, value: &Bound<'_, PyAny>) -> PyResult<Value> {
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
        self.deeper(value)
    }

    fn deeper(&mut self, value: &Bound<'_, PyAny>) -> PyResult<Value> {
        if self.depth >= self.limits.event_depth {
            self.unreadable.get_or_insert_with(|| self.limits.too_many_levels());
            return Ok(Value::Null);
        }
        self.depth += 1;
        let nested = self.nested(value);
        self.depth -= 1;
        nested
    }

    fn nested(&mut self, value: &Bound<'_, PyAny>) -> PyResult<Value> {
        let is_plain = value.is_exact_instance_of::<PyDict>()
            || value.is_instance_of::<PyList>()
            || value.is_instance_of::<PyTuple>();
        let is_tracked = !is_plain || self.depth > 2;
        if is_tracked && self.ancestors.contains(&value.as_ptr().addr()) {
            // An object that points back at its owner hides nothing. Arguments that hold themselves are no JSON.
            let limits = self.limits;
            return Ok(if is_plain { self.leave_out(|| limits.too_many_levels()) } else { "[circular]".into() });
        }
        self.ancestors.extend(is_tracked.then(|| value.as_ptr().addr()));
        let read = if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.dict(dict)
        } else if let Ok(list) = value.cast::<PyList>() {
            list.iter().map(|item| self.read(&item)).collect()
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            tuple.iter().map(|item| self.read(&item)).collect()
        } else {
            self.other(value)
        };
        self.ancestors.truncate(self.ancestors.len() - usize::from(is_tracked));
        read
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
        match nearer(value) {
            Ok(plain) => self.read(&plain),
            Err(error) if error.is_instance_of::<PyException>(py) => {
                Ok(self.leave_out(|| format!("a value of type {} cannot be read: {error}", value.get_type())))
            }
            Err(interrupt) => Err(interrupt),
        }
    }
}

/// A value that JSON lacks, one step nearer to it.
pub(crate) fn nearer<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    crate::host::call(&value.py().import("hookline._values")?.getattr("plain")?, value)
}

/// Whether `copy` is plainly still what [`to_python`] made of `value`. It copies nothing.
pub(crate) fn is_untouched(copy: &Bound<'_, PyAny>, value: &Value) -> bool {
    let is_text = |copy: &Bound<'_, PyAny>, text: &str| copy.cast_exact::<PyString>().is_ok_and(|copy| copy == text);
    match value {
        Value::Null => copy.is_none(),
        Value::Bool(flag) => copy.cast_exact::<PyBool>().is_ok_and(|copy| copy.is_true() == *flag),
        Value::String(text) => is_text(copy, text),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => copy.is_exact_instance_of::<PyInt>() && copy.extract().ok() == Some(whole),
            None => copy.cast_exact::<PyFloat>().is_ok_and(|copy| Some(copy.value()) == number.as_f64()),
        },
        Value::Array(items) => copy.cast_exact::<PyList>().is_ok_and(|copy| {
            copy.len() == items.len() && copy.iter().zip(items).all(|(copy, item)| is_untouched(&copy, item))
        }),
        Value::Object(fields) => copy.cast_exact::<PyDict>().is_ok_and(|copy| {
            let mut pairs = copy.iter().zip(fields);
            copy.len() == fields.len()
                && pairs.all(|((name, copy), (key, field))| is_text(&name, key) && is_untouched(&copy, field))
        }),
    }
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

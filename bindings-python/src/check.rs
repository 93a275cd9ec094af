//! `Hooks.check`, under Python's fast calling convention. For a method that takes `**fields`, PyO3 has Python build a
//! tuple and a dict, which costs a fifth of a whole check.

#![expect(unsafe_code, reason = "Python passes the arguments as a bare array")]

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use pyo3::{PyTypeInfo, ffi};

use crate::driver::Driver;
use crate::engine::Engine;
use crate::errors::contained;
use crate::verdict::Verdict;

type Argument<'a, 'py> = Borrowed<'a, 'py, PyAny>;

const DOC: &std::ffi::CStr =
    c"check($self, tool_name, args=None, *, session_id=None, **fields)\n--\n\nDecides a tool call that is about to run.";

pub(crate) fn add_to_engine(py: Python<'_>) -> PyResult<()> {
    let class = Engine::type_object(py);
    let definition = Box::leak(Box::new(ffi::PyMethodDef {
        ml_name: c"check".as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunctionFastWithKeywords: enter },
        ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
        ml_doc: DOC.as_ptr(),
    }));
    // SAFETY: the definition lives for ever, and the call returns a new reference, or null with an exception set.
    let method = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyDescr_NewMethod(class.as_type_ptr(), definition)) };
    class.setattr("check", method?)
}

unsafe extern "C" fn enter(
    this: *mut ffi::PyObject,
    values: *const *mut ffi::PyObject,
    positional: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    let run = |py: Python<'_>| {
        // SAFETY: the descriptor has checked the type of `this`. The keywords' names are a tuple, or null.
        let (this, names) = unsafe {
            let names = Borrowed::from_ptr_or_opt(py, names).map(|names| names.cast_unchecked::<PyTuple>());
            (Borrowed::from_ptr(py, this).cast_unchecked::<Engine>(), names)
        };
        // SAFETY: there is a live value for each positional argument, and then for each name. No more are asked for.
        let value = |at: usize| unsafe { Borrowed::from_ptr(py, *values.add(at)) };
        let positional = positional.cast_unsigned();
        let names = names.iter().flat_map(|names| names.iter_borrowed());
        let keywords = names.zip(positional..).map(|(name, at)| (name, value(at)));
        let verdict = contained(py, || Bound::new(py, check(&this, (0..positional).map(value), keywords)?));
        verdict.map(Bound::into_ptr).unwrap_or_else(|error| {
            error.restore(py);
            std::ptr::null_mut()
        })
    };
    // SAFETY: Python is calling, so this thread is attached, even if the interpreter has begun to shut down.
    unsafe { Python::attach_unchecked(run) }
}

fn check<'a, 'py: 'a>(
    this: &Bound<'py, Engine>,
    mut positional: impl Iterator<Item = Argument<'a, 'py>>,
    keywords: impl Iterator<Item = (Argument<'a, 'py>, Argument<'a, 'py>)>,
) -> PyResult<Verdict> {
    let misuse = |why: &str| PyTypeError::new_err(format!("check() {why}"));
    let (mut tool_name, mut args) = (positional.next(), positional.next());
    if positional.next().is_some() {
        return Err(misuse("takes `tool_name` and `args` by position; give the other fields by name"));
    }
    let (mut session_id, mut fields) = (None, Vec::new());
    for (name, value) in keywords {
        let name = name.cast::<PyString>()?;
        let slot = match name.to_str() {
            Ok("tool_name") => &mut tool_name,
            Ok("args") => &mut args,
            Ok("session_id") => &mut session_id,
            _ => {
                fields.push((name, value));
                continue;
            }
        };
        if slot.replace(value).is_some() {
            return Err(misuse(&format!("got multiple values for argument '{}'", *name)));
        }
    }
    let tool_name = tool_name.ok_or_else(|| misuse("needs a `tool_name`"))?;
    let tool_name = tool_name.cast::<PyString>().map_err(|_| misuse("needs a str as its `tool_name`"))?;
    let mut driver = Driver::new(this.get());
    driver.draft().read_call(&tool_name, args.as_deref().filter(|args| !args.is_none()), |draft| {
        session_id.map_or(Ok(()), |id| draft.set_session(&id))?;
        fields.iter().try_for_each(|(name, value)| draft.set_keyword(&name.to_string_lossy(), value))
    })?;
    driver.finish(this)
}

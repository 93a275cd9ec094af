//! Calls into Python that stay safe while the interpreter exits.

#![expect(unsafe_code, reason = "PyO3 declares its calls as never unwinding, and has no hook for the exit")]

use pyo3::ffi::PyObject;
use pyo3::prelude::*;

unsafe extern "C-unwind" {
    fn PyObject_CallFunctionObjArgs(callable: *mut PyObject, ...) -> *mut PyObject;
}

struct ParkOnUnwind;

impl Drop for ParkOnUnwind {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

/// Before 3.14, Python ends a daemon thread at exit by unwinding its stack, which would drop our objects without the
/// GIL and crash the process. The thread is parked instead, as later versions do themselves.
pub(crate) fn call<'py>(function: &Bound<'py, PyAny>, argument: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let parks = ParkOnUnwind;
    let end = std::ptr::null_mut::<PyObject>();
    // SAFETY: the thread is attached, both objects are alive, and the list of arguments ends with a null.
    let result = unsafe { PyObject_CallFunctionObjArgs(function.as_ptr(), argument.as_ptr(), end) };
    std::mem::forget(parks);
    // SAFETY: the call returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(function.py(), result) }
}

/// After an uncaught `KeyboardInterrupt`, Python ends by a signal of its own, and so skips the C library's exit handlers.
pub(crate) fn stop_scripts_at_exit(_: Python<'_>) {
    extern "C" fn stop() {
        hookline::stop_scripts();
    }
    // SAFETY: the thread is attached, and `stop` uses nothing of Python's.
    unsafe { pyo3::ffi::Py_AtExit(Some(stop)) };
}

//! The host's functions, by the ids under which the core knows them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hookline::FunctionId;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use pyo3::{PyTraverseError, PyVisit};

type Table = BTreeMap<FunctionId, Py<PyAny>>;

#[derive(Default)]
pub(crate) struct Functions {
    /// No Python code may run under this lock. Dropping a function can run some, so that is done after it is released.
    table: Mutex<Table>,
    last_id: AtomicU32,
}

impl Functions {
    fn lock(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn get<'py>(&self, py: Python<'py>, id: FunctionId) -> Option<Bound<'py, PyAny>> {
        self.lock().get(&id).map(|function| function.bind(py).clone())
    }

    pub(crate) fn add(&self, function: Py<PyAny>) -> FunctionId {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed);
        self.lock().insert(id, function);
        id
    }

    pub(crate) fn remove(&self, id: FunctionId) {
        let _removed = self.lock().remove(&id);
    }

    pub(crate) fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let functions: Vec<_> = self.lock().iter().map(|(id, function)| (*id, function.clone_ref(py))).collect();
        functions.into_py_dict(py)
    }

    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.lock().values().try_for_each(|function| visit.call(function))
    }

    pub(crate) fn clear(&self) {
        let _removed = std::mem::take(&mut *self.lock());
    }
}

//! The host's functions, by the ids under which the core knows them.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use hookline::FunctionId;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use pyo3::{PyTraverseError, PyVisit};

struct Function {
    callable: Py<PyAny>,
    is_removed: AtomicBool,
}

/// The functions at one moment, which a run reads without a lock.
#[derive(Clone, Default)]
pub(crate) struct Table(Arc<HashMap<FunctionId, Arc<Function>>>);

impl Table {
    /// `None` if it has been removed, even since the table was taken.
    pub(crate) fn get<'py>(&self, py: Python<'py>, id: FunctionId) -> Option<&Bound<'py, PyAny>> {
        self.0.get(&id).filter(|it| !it.is_removed.load(Ordering::Relaxed)).map(|it| it.callable.bind(py))
    }
}

#[derive(Default)]
pub(crate) struct Functions {
    /// No Python code runs under this lock.
    table: Mutex<Table>,
    last_id: AtomicU32,
}

impl Functions {
    fn lock(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn table(&self) -> Table {
        self.lock().clone()
    }

    pub(crate) fn add(&self, callable: Py<PyAny>) -> FunctionId {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed);
        Arc::make_mut(&mut self.lock().0).insert(id, Arc::new(Function { callable, is_removed: false.into() }));
        id
    }

    pub(crate) fn remove(&self, id: FunctionId) {
        let removed = Arc::make_mut(&mut self.lock().0).remove(&id);
        removed.inspect(|function| function.is_removed.store(true, Ordering::Relaxed));
    }

    pub(crate) fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.table().0.iter().map(|(id, function)| (id, &function.callable)).into_py_dict(py)
    }

    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.lock().0.values().try_for_each(|function| visit.call(&function.callable))
    }

    pub(crate) fn clear(&self) {
        let _dropped_unlocked = std::mem::take(&mut *self.lock());
    }
}

//! The native half of the Python package. It converts values and drives steps, and decides nothing.

mod driver;
mod engine;
mod errors;
mod event;
mod fields;
mod functions;
mod interpreter;
mod originals;
mod values;
mod verdict;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;
    use pyo3::types::PyString;

    #[pymodule_export]
    use crate::driver::Run;
    #[pymodule_export]
    use crate::engine::Engine;
    #[pymodule_export]
    use crate::{event::Event, verdict::Verdict};

    /// The files that a prompt names with `@`.
    #[pyfunction]
    fn mentioned_files(prompt: &Bound<'_, PyString>, cwd: &str) -> Vec<String> {
        hookline::mentioned_files(&prompt.to_string_lossy(), cwd)
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        hookline::guard_forks();
        crate::interpreter::stop_scripts_at_exit(module.py());
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}

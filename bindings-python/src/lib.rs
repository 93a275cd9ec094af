//! The native half of the Python package. It converts values and drives steps, and decides nothing.

mod decision;
mod driver;
mod engine;
mod errors;
mod event;
mod fields;
mod functions;
mod host;
mod interpreter;
mod originals;
mod values;
mod verdict;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::driver::{Operation, Run};
    #[pymodule_export]
    use crate::host::{ClaudeSdk, Host, ToolCall, check_version, new_session_id, unanswered};
    #[pymodule_export]
    use crate::{decision::Decision, engine::Engine, event::Event, verdict::Verdict};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        hookline::guard_forks();
        crate::interpreter::stop_scripts_at_exit(module.py());
        module.add("surrounding", crate::fields::surrounding(module.py())?)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}

//! The base class of `Hooks`.

use std::path::PathBuf;
use std::sync::Arc;

use hookline::{Discovery, Error, FunctionId, Options};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use pyo3::{PyTraverseError, PyVisit};

use crate::driver::{Driver, Operation, Product};
use crate::errors::{blocking, catch_panic, show_warnings, to_python};
use crate::fields::{read_call, read_event};
use crate::functions::Functions;
use crate::originals::Given;
use crate::values::{self, Reader, typed};

type Object<'py> = Bound<'py, PyAny>;
type Dict<'py> = Bound<'py, PyDict>;

#[pyclass(frozen, subclass, module = "hookline._native")]
pub(crate) struct Engine {
    pub(crate) engine: Arc<hookline::Engine>,
    pub(crate) functions: Functions,
}

impl Engine {
    fn call(
        &self,
        tool_name: &Bound<'_, PyString>,
        args: Option<&Object<'_>>,
        fields: Option<&Dict<'_>>,
    ) -> PyResult<Driver> {
        Ok(Driver::of_event(self, read_call(tool_name, args, fields, &self.engine.limits())?))
    }

    fn event(&self, event: &Object<'_>, fields: Option<&Dict<'_>>) -> PyResult<Driver> {
        Ok(Driver::of_event(self, read_event(event, fields, &self.engine.limits())?))
    }

    /// A change to the policy, made with the GIL held so that no fork can come in the middle of it.
    pub(crate) fn change<T>(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&Arc<hookline::Engine>) -> Result<T, Error>,
    ) -> PyResult<T> {
        let changed = catch_panic(py, || change(&self.engine).map_err(|error| to_python(py, &error)))?;
        show_warnings(py, &self.engine).map(|()| changed)
    }

    fn keep(&self, function: &Object<'_>, register: impl FnOnce(FunctionId) -> PyResult<()>) -> PyResult<FunctionId> {
        if !function.is_callable() {
            return Err(PyTypeError::new_err(format!(
                "a callback must be callable, not {}",
                function.get_type().name()?
            )));
        }
        let id = self.functions.add(function.clone().unbind());
        register(id).inspect_err(|_| self._forget(id)).map(|()| id)
    }
}

#[pymethods]
impl Engine {
    #[new]
    #[pyo3(signature = (rules = None, *, files = Vec::new(), dialects = None, first_sight = false, root = None, store = None, limits = None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keyword arguments")]
    fn new(
        py: Python<'_>,
        rules: Option<Vec<Object<'_>>>,
        files: Vec<PathBuf>,
        dialects: Option<Vec<String>>,
        first_sight: bool,
        root: Option<PathBuf>,
        store: Option<PathBuf>,
        limits: Option<Object<'_>>,
    ) -> PyResult<Self> {
        let json = |value: &Object<'_>| Reader::rule(value, &hookline::Limits::default());
        let rules = rules.iter().flatten().map(json).collect::<PyResult<_>>()?;
        let (store, limits) =
            (store.map(|store| store.to_string_lossy().into_owned()), limits.as_ref().map(json).transpose()?);
        let engine = blocking(py, || {
            let dialects = dialects.map(|names| names.iter().map(|name| name.parse()).collect()).transpose()?;
            let discover = dialects.map(|dialects| Discovery { dialects, first_sight, working_folder: None });
            hookline::Engine::open(Options { files, discover, rules, root, store, limits, persists: false })
        })?;
        show_warnings(py, &engine)?;
        Ok(Self { engine: Arc::new(engine), functions: Functions::default() })
    }

    /// Decides a tool call that is about to run.
    #[pyo3(signature = (tool_name, args = None, **fields))]
    fn check<'py>(
        this: &Bound<'py, Self>,
        tool_name: &Bound<'_, PyString>,
        args: Option<&Object<'_>>,
        fields: Option<&Dict<'_>>,
    ) -> PyResult<Object<'py>> {
        catch_panic(this.py(), || this.get().call(tool_name, args, fields)?.finish(this))
    }

    /// Decides any event: a name with its fields, or a dict in wire form.
    #[pyo3(signature = (event, /, **fields))]
    fn emit<'py>(this: &Bound<'py, Self>, event: &Object<'_>, fields: Option<&Dict<'_>>) -> PyResult<Object<'py>> {
        catch_panic(this.py(), || this.get().event(event, fields)?.finish(this))
    }

    fn _finish<'py>(this: &Bound<'py, Self>, operation: &Operation) -> PyResult<Object<'py>> {
        catch_panic(this.py(), || operation.driver()?.finish(this))
    }

    fn _begin<'py>(this: &Bound<'py, Self>, operation: &Operation) -> PyResult<Object<'py>> {
        catch_panic(this.py(), || operation.driver()?.proceed(this))
    }

    fn _begin_call<'py>(
        this: &Bound<'py, Self>,
        tool_name: &Bound<'_, PyString>,
        args: Option<&Object<'_>>,
        fields: Option<&Dict<'_>>,
    ) -> PyResult<Object<'py>> {
        catch_panic(this.py(), || this.get().call(tool_name, args, fields)?.proceed(this))
    }

    fn _begin_event<'py>(
        this: &Bound<'py, Self>,
        event: &Object<'_>,
        fields: Option<&Dict<'_>>,
    ) -> PyResult<Object<'py>> {
        catch_panic(this.py(), || this.get().event(event, fields)?.proceed(this))
    }

    /// How hooks would see this value now, as JSON text.
    fn _reading(&self, value: &Object<'_>) -> PyResult<String> {
        catch_panic(value.py(), || Ok(Reader::lenient(value, &self.engine.limits())?.to_string()))
    }

    fn _add_callback(&self, function: &Object<'_>, options: &Object<'_>) -> PyResult<FunctionId> {
        let options = Reader::rule(options, &self.engine.limits())?;
        self.keep(function, |id| self.change(function.py(), |engine| engine.add_callback(id, options).map(drop)))
    }

    fn _add_service(&self, function: &Object<'_>, service: &str) -> PyResult<FunctionId> {
        self.keep(function, |id| {
            self.change(function.py(), |engine| service.parse().and_then(|it| engine.add_service(id, it)))
        })
    }

    fn _forget(&self, id: FunctionId) {
        self.engine.remove_function(id);
        self.functions.remove(id);
    }

    #[getter]
    fn _functions<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        self.functions.to_dict(py)
    }

    /// Adds a session rule, and returns its id.
    fn add_rule(&self, rule: &Object<'_>) -> PyResult<String> {
        let json = Reader::rule(rule, &self.engine.limits())?;
        self.change(rule.py(), |engine| engine.add_rule(json))
    }

    /// Removes a session rule, and says whether there was one with this id.
    fn remove_rule(&self, id: &str) -> bool {
        self.engine.remove_rule(id)
    }

    /// Every hook, disabled and untrusted ones too.
    fn list<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        values::rows(py, "HookInfo", &blocking(py, || Ok(self.engine.hooks()))?)
    }

    /// Every hook that cannot fire or probably does not do what was meant.
    #[getter]
    fn diagnostics<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        values::rows(py, "Diagnostic", &blocking(py, || Ok(self.engine.diagnostics()))?)
    }

    /// The tickets that wait for a person, oldest first.
    #[pyo3(signature = (**filter))]
    fn pending<'py>(&self, py: Python<'py>, filter: Option<Dict<'py>>) -> PyResult<Vec<Object<'py>>> {
        let filter = typed(&filter.unwrap_or_else(|| PyDict::new(py)), &self.engine.limits())?;
        values::rows(py, "Ticket", &blocking(py, || self.engine.pending_for(&filter))?)
    }

    /// One ticket, in whatever state.
    fn ticket<'py>(&self, py: Python<'py>, ticket: &str) -> PyResult<Option<Object<'py>>> {
        blocking(py, || self.engine.ticket(ticket))?.map(|ticket| values::row(py, "Ticket", &ticket)).transpose()
    }

    /// The ticket that last held the call with this id, in whatever state.
    #[pyo3(signature = (tool_use_id, *, session_id = ""))]
    fn ticket_for<'py>(&self, py: Python<'py>, tool_use_id: &str, session_id: &str) -> PyResult<Option<Object<'py>>> {
        let ticket = blocking(py, || self.engine.ticket_for(tool_use_id, session_id))?;
        ticket.map(|ticket| values::row(py, "Ticket", &ticket)).transpose()
    }

    /// Whether any hook or observer hears of this event.
    fn hears(&self, py: Python<'_>, event: &str) -> PyResult<bool> {
        catch_panic(py, || Ok(self.engine.hears(event.parse().map_err(|error| to_python(py, &error))?)))
    }

    /// The definition of a tool with which an agent lists rules and proposes changes.
    fn rules_tool<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        values::to_python(py, &self.engine.rules_tool())
    }

    /// Answers one call of that tool, with the result for the model.
    #[pyo3(signature = (args, *, session_id = ""))]
    fn call_rules_tool<'py>(&self, args: &Object<'py>, session_id: &str) -> PyResult<Object<'py>> {
        let (py, args) = (args.py(), Reader::whole(args, &self.engine.limits())?);
        values::to_python(py, &blocking(py, || self.engine.call_rules_tool(args, session_id))?)
    }

    fn _resolution(&self, ticket: &str, approves: bool, resolution: &Object<'_>) -> PyResult<Operation> {
        let resolving = self.engine.start_resolution(ticket, approves, typed(resolution, &self.engine.limits())?);
        let resolving = resolving.map(|ticket| Product::Json(ticket.map(|ticket| serde_json::json!(ticket))));
        Ok(Operation::new(resolving, Given::default()))
    }

    fn _log<'py>(&self, filter: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
        let (py, filter) = (filter.py(), typed(filter, &self.engine.limits())?);
        values::rows(py, "Record", &blocking(py, || self.engine.log(&filter))?)
    }

    /// The hooks that wait for a person's approval, each with exactly what it would run.
    fn untrusted<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        values::rows(py, "Review", &blocking(py, || self.engine.untrusted())?)
    }

    fn _trust(&self, py: Python<'_>, fingerprints: Vec<String>) -> PyResult<Vec<String>> {
        blocking(py, || self.engine.trust(&fingerprints))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.functions.traverse(&visit)
    }

    fn __clear__(&self) {
        self.functions.clear();
    }
}

//! What the host adds in code: session rules, callbacks, and its other functions.

use std::sync::Arc;

use serde_json::Value;

use super::{Engine, errors};
use crate::error::Error;
use crate::policy::Services;
use crate::policy::diagnostic::{Diagnostic, Severity, suggestion};
use crate::policy::hook::{Effect, FunctionId, Hook};
use crate::policy::load::Loaded;

/// A function of the host's that is not a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// Answers judge, prompt and agent hooks.
    Evaluator,
    /// Calls an MCP tool for `mcp_tool` hooks.
    McpCaller,
    /// Answers a ticket on the spot.
    Approver,
    /// Hears every verdict. There can be several.
    Observer,
    /// Is given each event as an OpenTelemetry span.
    Tracer {
        /// Whether a span has the call's arguments.
        with_arguments: bool,
    },
}

impl std::str::FromStr for Service {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        const NAMES: [(&str, Service); 6] = [
            ("evaluator", Service::Evaluator),
            ("mcp_caller", Service::McpCaller),
            ("approver", Service::Approver),
            ("observer", Service::Observer),
            ("tracer", Service::Tracer { with_arguments: false }),
            ("tracer_with_arguments", Service::Tracer { with_arguments: true }),
        ];
        let unknown =
            || Error::Usage(format!("unknown service `{name}`{}", suggestion(name, NAMES.iter().map(|it| it.0))));
        NAMES.into_iter().find(|(known, _)| *known == name).map(|(_, service)| service).ok_or_else(unknown)
    }
}

#[derive(Default)]
pub(super) struct SessionHooks {
    /// Each with what it was compiled from, to compile again when the files change its surroundings.
    entries: Vec<(Arc<Hook>, Option<FunctionId>)>,
    ids: foldhash::HashSet<Arc<str>>,
    /// By id: the one session that a rule binds, if an agent proposed it.
    owners: foldhash::HashMap<Arc<str>, Arc<str>>,
    added: usize,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) services: Services,
}

impl SessionHooks {
    pub(super) fn hooks(&self) -> impl Iterator<Item = Arc<Hook>> {
        self.entries.iter().map(|(hook, _)| Arc::clone(hook))
    }

    pub(super) fn recompile(&mut self, loaded: &Loaded) {
        let specs: Vec<Value> =
            self.entries.iter().map(|(hook, _)| serde_json::from_str(hook.config.text()).unwrap_or_default()).collect();
        let (hooks, _) = loaded.session_hooks(specs.iter().zip(self.entries.iter().map(|(_, callback)| *callback)));
        for ((old, _), new) in self.entries.iter_mut().zip(hooks) {
            let new = new.map(|new| confined(new, self.owners.get(&old.id).map(|owner| &**owner)));
            *old = new.map_or_else(|| Arc::clone(old), |new| Arc::new(Hook { id: Arc::clone(&old.id), ..new }));
        }
    }

    /// Takes the hook in under an id of its own. Callbacks are named after their functions, which may share a name.
    fn insert(&mut self, mut hook: Hook, callback: Option<FunctionId>) -> Arc<str> {
        self.added += 1;
        if !hook.is_named || self.ids.contains(&hook.id) {
            hook.id =
                format!("{}#{}", if hook.is_named || callback.is_none() { &hook.id } else { "callback" }, self.added)
                    .into();
        }
        self.ids.insert(Arc::clone(&hook.id));
        let id = Arc::clone(&hook.id);
        self.entries.push((Arc::new(hook), callback));
        id
    }

    fn remove(&mut self, is_unwanted: impl Fn(&Hook) -> bool) -> bool {
        let found = self.entries.iter().position(|(hook, _)| is_unwanted(hook));
        let id = found.map(|at| Arc::clone(&self.entries.remove(at).0.id));
        id.is_some_and(|id| {
            self.owners.remove(&id);
            self.ids.remove(&id)
        })
    }
}

fn confined(hook: Hook, session: Option<&str>) -> Hook {
    match session {
        Some(session) => Hook { matcher: hook.matcher.in_session(session), ..hook },
        None => hook,
    }
}

impl Engine {
    /// Adds all of the entries, or none.
    pub(super) fn add(&self, entries: Vec<(Value, Option<FunctionId>)>) -> Result<Vec<Arc<str>>, Error> {
        let mut current = self.change();
        let (hooks, mut diagnostics) =
            current.loaded.session_hooks(entries.iter().map(|(entry, callback)| (entry, *callback)));
        let mut named = foldhash::HashSet::default();
        for hook in hooks.iter().flatten().filter(|hook| hook.is_named && !matches!(hook.effect, Effect::Callback(_))) {
            if !named.insert(&hook.id) || current.session.ids.contains(&hook.id) {
                diagnostics.push(Diagnostic::new(
                    Severity::Error,
                    "duplicate-id",
                    format!("the id `{}` is taken; choose another", hook.id),
                ));
            }
        }
        if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(Error::Policy(errors(diagnostics)));
        }
        self.shared.announce(&diagnostics);
        current.session.diagnostics.extend(diagnostics.into_iter().take(64));
        Ok(hooks
            .into_iter()
            .zip(entries)
            .filter_map(|(hook, (_, callback))| Some(current.session.insert(hook?, callback)))
            .collect())
    }

    /// Adds a session rule, in the form of an entry of `hooks` or of a Neo rule. Returns its id.
    pub fn add_rule(&self, rule: Value) -> Result<String, Error> {
        Ok(self.add(vec![(rule, None)])?.concat())
    }

    /// Removes a session rule. Returns whether there was one with this id.
    pub fn remove_rule(&self, id: &str) -> bool {
        self.change().session.remove(|hook| *hook.id == *id && !matches!(hook.effect, Effect::Callback(_)))
    }

    /// The rules that bind one session alone, each with that session.
    pub(crate) fn owned_rules(&self) -> Vec<(Arc<Hook>, Arc<str>)> {
        let session = &self.read().session;
        session.hooks().filter_map(|hook| session.owners.get(&hook.id).map(|owner| (hook, Arc::clone(owner)))).collect()
    }

    /// Adds a rule that binds one session alone, or puts it in the place of that session's rule with this id.
    pub(crate) fn put_owned_rule(&self, rule: Hook, id: Option<&str>, owner: &str) {
        let (session, rule) = (&mut self.change().session, confined(rule, Some(owner)));
        match session.entries.iter_mut().find(|(old, _)| Some(&*old.id) == id) {
            Some((old, _)) => *old = Arc::new(Hook { id: Arc::clone(&old.id), ..rule }),
            None => {
                let id = session.insert(rule, None);
                session.owners.insert(id, owner.into());
            }
        }
    }

    /// Registers a callback. `options` are the fields of a hook without an action: `on`, `match`, `id`, `timeout`,
    /// `fail` and so on. Returns its id.
    pub fn add_callback(&self, function: FunctionId, options: Value) -> Result<String, Error> {
        Ok(self.add(vec![(options, Some(function))])?.concat())
    }

    /// Registers a function that is not a hook. An evaluator, an MCP caller or a tracer replaces any earlier one.
    /// A second approver is an error, since whoever registered the first counts on being asked.
    pub fn add_service(&self, function: FunctionId, service: Service) -> Result<(), Error> {
        let services = &mut self.change().session.services;
        match service {
            Service::Evaluator => services.evaluator = Some(function),
            Service::McpCaller => services.mcp_caller = Some(function),
            Service::Approver if services.approver.is_some_and(|earlier| earlier != function) => {
                return Err(Error::Usage("there is an approver already; remove it before you register another".into()));
            }
            Service::Approver => services.approver = Some(function),
            Service::Observer => services.observers.push(function),
            Service::Tracer { with_arguments } => {
                (services.tracer, services.traces_arguments) = (Some(function), with_arguments)
            }
        }
        Ok(())
    }

    /// Forgets a callback or a service. A run that is under way may still call it.
    pub fn remove_function(&self, function: FunctionId) {
        let session = &mut self.change().session;
        session.remove(|hook| matches!(hook.effect, Effect::Callback(known) if known == function));
        let Services { evaluator, mcp_caller, approver, observers, tracer, .. } = &mut session.services;
        observers.retain(|known| *known != function);
        [evaluator, mcp_caller, approver, tracer]
            .into_iter()
            .for_each(|service| *service = service.filter(|known| *known != function));
    }
}

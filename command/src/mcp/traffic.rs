//! The requests that are under way, and the calls that the server has not finished with.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use serde_json::Value;

use super::call::ClientCall;
use super::catalog::Catalog;
use super::framing::is_same_id;
use super::tasks::OwnTasks;

/// How many calls that wait for input are remembered, and how many tasks. The oldest go first.
pub(super) const REMEMBERED: usize = 1024;

/// Set when the client cancels a request.
#[derive(Clone, Default)]
pub(super) struct Cancelled(Arc<AtomicBool>);

impl Cancelled {
    pub(super) fn is_set(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// What a request that is under way is, to the proxy.
pub(super) enum Open {
    /// Hooks are running, and the server has not seen it.
    Deciding(Cancelled),
    /// The server has it.
    Running(Arc<ClientCall>),
    /// It asks for the state or the result of the task that this call became.
    Task(Arc<ClientCall>),
    /// The client is listing the tools.
    Listing,
    /// The proxy is listing the tools, and waits for the response here.
    OwnListing(Sender<Value>),
    /// The client is listing its tasks.
    TaskListing,
    /// No hook applies to it or to its response.
    Unchecked,
}

#[derive(Default)]
pub(super) struct Traffic {
    pub(super) catalog: Catalog,
    pub(super) own_tasks: OwnTasks,
    /// By the id's JSON text.
    open: HashMap<String, (Value, Open)>,
    /// Calls that were let through and came back for more input, each with the state that the server gave.
    paused: VecDeque<(Arc<ClientCall>, Value)>,
    tasks: VecDeque<(Arc<ClientCall>, Value)>,
}

fn remember(calls: &mut VecDeque<(Arc<ClientCall>, Value)>, call: Arc<ClientCall>, tag: &Value) {
    calls.truncate(REMEMBERED - 1);
    calls.push_front((call, tag.clone()));
}

impl Traffic {
    pub(super) fn is_open(&self, id: &Value) -> bool {
        self.open.contains_key(&id.to_string())
    }

    pub(super) fn open(&mut self, id: &Value, open: Open) {
        self.open.insert(id.to_string(), (id.clone(), open));
    }

    pub(super) fn close(&mut self, id: &Value) {
        self.open.remove(&id.to_string());
    }

    /// The key of the request with this id, or else of one whose id a peer would take for it.
    fn find(&self, id: &Value, fits: impl Fn(&Open) -> bool) -> Option<String> {
        let exact = self.open.get_key_value(&id.to_string());
        let found = exact.or_else(|| self.open.iter().find(|(_, (own, open))| fits(open) && is_same_id(own, id)));
        found.filter(|(_, (_, open))| fits(open)).map(|(key, _)| key.clone())
    }

    /// Closes the request that a response of the server's answers.
    pub(super) fn answered(&mut self, id: &Value) -> Option<Open> {
        let key = self.find(id, |open| !matches!(open, Open::Deciding(_)))?;
        self.open.remove(&key).map(|(_, open)| open)
    }

    pub(super) fn cancel(&mut self, id: &Value) {
        if let Some((_, Open::Deciding(cancelled))) = self.find(id, |_| true).and_then(|key| self.open.remove(&key)) {
            cancelled.0.store(true, Ordering::SeqCst);
        }
    }

    pub(super) fn cancel_undecided(&mut self) {
        for (_, open) in self.open.values() {
            if let Open::Deciding(cancelled) = open {
                cancelled.0.store(true, Ordering::SeqCst);
            }
        }
    }

    /// Wakes the threads that wait for a list of tools that will not come.
    pub(super) fn abandon_own_listings(&mut self) {
        self.open.retain(|_, (_, open)| !matches!(open, Open::OwnListing(_)));
    }

    pub(super) fn pause(&mut self, call: Arc<ClientCall>, state: &Value) {
        remember(&mut self.paused, call, state);
    }

    /// The earlier round of this call, which is then forgotten.
    pub(super) fn resume(&mut self, call: &ClientCall) -> Option<Arc<ClientCall>> {
        let at = self.paused.iter().position(|(earlier, state)| call.resumes(earlier, state))?;
        self.paused.remove(at).map(|(earlier, _)| earlier)
    }

    pub(super) fn begin_task(&mut self, call: Arc<ClientCall>, task: &Value) {
        remember(&mut self.tasks, call, task);
    }

    /// The call behind a task. For one that this process did not see begin, it is a call of the tool `tasks/result`.
    pub(super) fn task(&self, task: &Value) -> Arc<ClientCall> {
        let known = self.tasks.iter().find(|(_, id)| id == task);
        known.map_or_else(|| Arc::new(ClientCall::of_tool("tasks/result")), |(call, _)| Arc::clone(call))
    }
}

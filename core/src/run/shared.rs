//! What the runs of one engine share besides the policy: the store, warnings for the host, and late answers.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use compact_str::CompactString;

use crate::error::Error;
use crate::ledger::outage::Outage;
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::hook::Hook;
use crate::run::answer::Outcome;
use crate::system::store::Store;

/// Of warnings that nobody collects, and of late answers whose session never comes back.
const MOST_KEPT: usize = 256;

pub(crate) struct Shared {
    pub(crate) store: Store,
    warnings: Queue<Diagnostic>,
    /// What `async` hooks have said, for their session's next verdict.
    pub(super) late: Queue<(CompactString, Arc<Hook>, Outcome)>,
    pub(crate) outage: Outage,
}

/// A bounded queue that costs one load to find empty.
pub(crate) struct Queue<T> {
    items: Mutex<VecDeque<T>>,
    has_items: AtomicBool,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { items: Mutex::default(), has_items: AtomicBool::new(false) }
    }
}

impl<T> Queue<T> {
    fn items(&self) -> MutexGuard<'_, VecDeque<T>> {
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn push(&self, item: T) {
        let mut items = self.items();
        if items.len() >= MOST_KEPT {
            items.pop_front();
        }
        items.push_back(item);
        self.has_items.store(true, Ordering::Release);
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.has_items.load(Ordering::Acquire)
    }

    pub(super) fn take(&self, is_wanted: impl Fn(&T) -> bool) -> Vec<T> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut items = self.items();
        let (taken, left): (Vec<_>, Vec<_>) = items.drain(..).partition(is_wanted);
        self.has_items.store(!left.is_empty(), Ordering::Release);
        *items = left.into();
        taken
    }
}

impl Shared {
    pub(crate) fn new(store: Store) -> Self {
        Self { outage: Outage::new(&store), store, warnings: Queue::default(), late: Queue::default() }
    }

    pub(crate) fn announce<'d>(&self, diagnostics: impl IntoIterator<Item = &'d Diagnostic>) {
        diagnostics.into_iter().filter(|it| it.severity > Severity::Note).for_each(|it| self.warnings.push(it.clone()));
    }

    pub(crate) fn warn(&self, code: &'static str, message: String) {
        self.warnings.push(Diagnostic::new(Severity::Warning, code, crate::matching::secret::mask(&message)));
    }

    pub(crate) fn has_warnings(&self) -> bool {
        !self.warnings.is_empty()
    }

    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        self.warnings.take(|_| true)
    }

    /// Warns once for each outage.
    pub(super) fn store_failed(&self, error: &Error, lost_records: usize) {
        let warning = self.outage.failed(&error.to_string(), lost_records, self.store.absence().is_none());
        warning.into_iter().for_each(|message| self.warn("store", message));
    }

    pub(super) fn store_worked(&self, has_written: bool) {
        self.outage.worked(has_written).into_iter().for_each(|message| self.warn("store", message));
    }
}

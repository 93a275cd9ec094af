//! What the runs of one engine share besides the policy: the store, warnings for the host, and late answers.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use compact_str::CompactString;

use super::backlog::Backlog;
use crate::event::{Event, EventKind};
use crate::ledger::session::{self, Progress, Session};
use crate::policy::Policy;
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::hook::Hook;
use crate::run::answer::Outcome;
use crate::system::store::{Mode, Store};

/// Of warnings that nobody collects, and of late answers whose session never comes back.
const MOST_KEPT: usize = 256;

pub(crate) struct Shared {
    pub(crate) store: Store,
    warnings: Queue<Diagnostic>,
    /// What `async` hooks have said, for their session's next verdict.
    pub(super) late: Queue<(CompactString, Arc<Hook>, Outcome)>,
    /// Why the store last failed, until it works again.
    pub(crate) outage: Queue<String>,
    /// It has failed to write, so a read that works does not end the outage.
    is_unwritable: AtomicBool,
    pub(crate) lost_records: AtomicU64,
    pub(super) backlog: Backlog,
    /// Send-backs since the store last counted one.
    pub(super) uncounted_send_backs: AtomicU32,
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
    pub(crate) fn items(&self) -> MutexGuard<'_, VecDeque<T>> {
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
        Self {
            store,
            warnings: Queue::default(),
            late: Queue::default(),
            outage: Queue::default(),
            is_unwritable: AtomicBool::new(false),
            lost_records: AtomicU64::new(0),
            backlog: Backlog::default(),
            uncounted_send_backs: AtomicU32::new(0),
        }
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

    /// A history does not show whether a call succeeded, so it only ever tightens.
    pub(crate) fn arm_from_history(&self, policy: &Policy, calls: &[Event]) {
        let mut progress = Progress::default();
        for call in calls {
            let [armed, _] = policy.milestones(&Event { kind: EventKind::PostToolUseFailure, ..call.clone() });
            progress.armed.extend(armed);
        }
        let Some(call) = calls.first().filter(|_| !progress.is_empty()) else { return };
        let name = session::name(call, &policy.project);
        let stored = self.store.transact(Mode::Write(&call.session_id), |txn| {
            let as_read = Session::load(txn, name)?;
            let mut session = as_read.clone();
            if session.armed.is_empty() && session.disarmed.is_empty() {
                session.advance(&progress);
            }
            session.save(txn, name, &as_read)
        });
        if stored.is_err() {
            self.backlog.owe(&call.session_id, progress);
        }
    }

    /// Warns once for each outage.
    pub(super) fn store_failed(&self, cause: &str, lost_records: usize) {
        self.lost_records.fetch_add(lost_records as u64, Ordering::Relaxed);
        if lost_records > 0 {
            self.is_unwritable.store(self.store.absence().is_none(), Ordering::Relaxed);
        }
        if self.outage.is_empty() {
            self.outage.push(cause.into());
            self.warn("store", format!("{cause}; calls that need it are denied, and audit records are lost"));
        }
    }

    /// After a read.
    pub(super) fn store_answered(&self) {
        if !self.is_unwritable.load(Ordering::Relaxed) {
            self.store_worked();
        }
    }

    /// After a write.
    pub(super) fn store_worked(&self) {
        if !self.outage.is_empty() && !self.outage.take(|_| true).is_empty() {
            self.is_unwritable.store(false, Ordering::Relaxed);
            let lost = self.lost_records.load(Ordering::Relaxed);
            self.warn("store", format!("the store works again; {lost} audit records have been lost"));
        }
    }
}

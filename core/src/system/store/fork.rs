//! A database connection must not cross a `fork`: the child would share its socket, or think that it holds its locks.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};

use super::Backend;

/// Transactions share it, and a fork takes it alone.
static FORKING: RwLock<()> = RwLock::new(());
static BACKENDS: Mutex<Vec<Weak<dyn Backend>>> = Mutex::new(Vec::new());

thread_local! {
    static HELD: RefCell<Option<RwLockWriteGuard<'static, ()>>> = const { RefCell::new(None) };
}

/// Has the backend disconnected before each fork.
pub(super) fn enrol(backend: Arc<dyn Backend>) -> Arc<dyn Backend> {
    let _no_fork = delay();
    let mut backends = BACKENDS.lock().unwrap_or_else(PoisonError::into_inner);
    backends.retain(|backend| backend.strong_count() > 0);
    backends.push(Arc::downgrade(&backend));
    backend
}

/// Holds off any fork. A thread must not take it twice.
pub(crate) fn delay() -> RwLockReadGuard<'static, ()> {
    FORKING.read().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn before() {
    HELD.set(Some(FORKING.write().unwrap_or_else(PoisonError::into_inner)));
    let backends = BACKENDS.lock().unwrap_or_else(PoisonError::into_inner);
    backends.iter().filter_map(Weak::upgrade).for_each(|backend| backend.disconnect());
}

extern "C" fn after() {
    HELD.set(None);
}

extern "C" fn in_child() {
    after();
    crate::system::exec::after_fork();
}

/// Makes `fork` wait for transactions under way, and close the stores' connections. A host whose children go on
/// using hookline, as Python's do, calls this once. One that forks only to start a program need not.
pub fn guard_forks() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| crate::system::platform::around_forks(before, after, in_child));
}

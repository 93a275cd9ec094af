//! Threads for the hooks that block, counted so that they can be bounded and waited for.

use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// As much as the main thread has, since values are walked by recursion.
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Default)]
pub(super) struct Workers(Arc<(Mutex<usize>, Condvar)>);

/// One running thread's share of the count.
struct Counted(Workers);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.change(|count| *count -= 1);
    }
}

impl Workers {
    /// Past this many, the stream that feeds them is not read until one has finished.
    const MOST: usize = 512;

    fn change(&self, change: impl FnOnce(&mut usize)) {
        change(&mut self.0.0.lock().unwrap_or_else(PoisonError::into_inner));
        self.0.1.notify_all();
    }

    pub(super) fn spawn(&self, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        self.wait_for_fewer(Self::MOST, Duration::MAX);
        self.change(|count| *count += 1);
        let counted = Counted(self.clone());
        let work = move || {
            let _counted = counted;
            work();
        };
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(drop)
    }

    /// Returns whether all have finished.
    pub(super) fn wait(&self, timeout: Duration) -> bool {
        self.wait_for_fewer(1, timeout)
    }

    fn wait_for_fewer(&self, bound: usize, timeout: Duration) -> bool {
        let count = self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
        self.0.1.wait_timeout_while(count, timeout, |count| *count >= bound).is_ok_and(|(count, _)| *count < bound)
    }
}

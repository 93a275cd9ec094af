//! The threads that do blocking work. Node's own pool has four, which scripts would take from the host's files.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use napi::bindgen_prelude::{Object, ToNapiValue};

/// Work past this many scripts and transactions at once waits for its turn.
const MOST_THREADS: usize = 64;

type Job = Box<dyn FnOnce(napi::Result<()>) + Send>;

struct Queue {
    waiting: VecDeque<Job>,
    threads: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: VecDeque::new(), threads: 0 });

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A thread ends as soon as nothing waits, so none is kept between calls.
fn work_off_queue() {
    let next = || {
        let mut queue = queue();
        let job = queue.waiting.pop_front();
        queue.threads -= usize::from(job.is_none());
        job
    };
    while let Some(job) = next() {
        job(Ok(()));
    }
}

/// Runs `work` on one of these threads, and gives the promise of its outcome.
pub(crate) fn in_background<'env, T: ToNapiValue + Send + 'static>(
    env: &'env napi::Env,
    work: impl FnOnce() -> napi::Result<T> + Send + 'static,
) -> napi::Result<Object<'env>> {
    let (deferred, promise) = env.create_deferred()?;
    let job: Job = Box::new(move |has_thread| {
        let crashed = |_| Err(napi::Error::from_reason("hookline met a fault of its own"));
        let outcome = has_thread
            .and_then(|()| std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(crashed));
        deferred.resolve(move |_| outcome);
    });
    let mut queue = queue();
    if queue.threads < MOST_THREADS {
        match std::thread::Builder::new().name("hookline".into()).spawn(work_off_queue) {
            Ok(_) => queue.threads += 1,
            // One of those that there are will come to it.
            Err(_) if queue.threads > 0 => {}
            Err(error) => {
                job(Err(napi::Error::from_reason(format!("no thread could be started: {error}"))));
                return Ok(promise);
            }
        }
    }
    queue.waiting.push_back(job);
    Ok(promise)
}

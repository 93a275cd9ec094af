//! A store in a PostgreSQL database, shared by many machines: its pool of connections, and its outages.

mod link;
mod silence;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use hookline_postgres::{Address, Fault, Trouble};
use link::Link;
use silence::Silences;

use super::{Backend, Mode, Pace, Stored, Txn, fork, unusable};
use crate::error::Error;

/// A server takes about a hundred connections in all, so further transactions wait their turn.
const MOST_LINKS: usize = 8;
const MOST_ATTEMPTS: usize = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Where the store is.
struct Database {
    address: Address,
    silences: Silences,
}

impl Database {
    fn error(&self, cause: &str) -> Error {
        unusable(&self.address.name, cause)
    }
}

pub(super) struct Postgres {
    database: Arc<Database>,
    pool: Mutex<Pool>,
    turn_ended: Condvar,
    /// Whether the pool has an outage, without its lock.
    has_outage: AtomicBool,
    this: Weak<Self>,
}

#[derive(Default)]
struct Pool {
    /// The process that it belongs to. A forked child starts a pool of its own.
    process: u32,
    idle: Vec<Link>,
    busy: usize,
    outage: Option<Fault>,
    is_watched: bool,
}

/// The right to use one connection.
struct Turn<'p>(&'p Postgres);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.pool().busy -= 1;
        self.0.turn_ended.notify_one();
    }
}

impl Postgres {
    pub(super) fn new(url: &str) -> Stored<Arc<Self>> {
        let bad_url = |why| Error::Store(format!("the store's postgres:// URL cannot be used: {why}"));
        let address = Address::parse(url).map_err(bad_url)?;
        Ok(Arc::new_cyclic(|this| Self {
            database: Arc::new(Database { address, silences: Silences::of_user() }),
            pool: Mutex::default(),
            turn_ended: Condvar::new(),
            has_outage: AtomicBool::new(false),
            this: this.clone(),
        }))
    }

    pub(super) fn name(&self) -> &str {
        &self.database.address.name
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        let (mut pool, process) = (self.pool.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
        if pool.process != process {
            std::mem::forget(std::mem::replace(&mut *pool, Pool { process, ..Pool::default() }));
            self.has_outage.store(false, Ordering::Relaxed);
        }
        pool
    }

    /// Fails at once while the server is silent, since a try would wait. One that refuses connections is tried again.
    fn take_turn(&self) -> Stored<(Turn<'_>, Option<Link>)> {
        let mut pool = self.pool();
        loop {
            if let Some(fault) = pool.outage.as_ref().filter(|fault| fault.trouble == Trouble::Silent) {
                self.turn_ended.notify_all();
                return Err(self.database.error(&fault.cause));
            }
            if pool.busy < MOST_LINKS {
                pool.busy += 1;
                return Ok((Turn(self), pool.idle.pop()));
            }
            pool = self.turn_ended.wait(pool).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Begins an outage, and has a thread watch for its end so that no call has to.
    fn begin_outage(&self, fault: Fault) -> Error {
        let (error, mut pool, this) = (self.database.error(&fault.cause), self.pool(), self.this.clone());
        pool.idle.clear();
        pool.is_watched =
            pool.is_watched || std::thread::Builder::new().name("hookline".into()).spawn(move || watch(&this)).is_ok();
        self.set_outage(&mut pool, Some(fault));
        error
    }

    fn set_outage(&self, pool: &mut Pool, outage: Option<Fault>) {
        // Only the watching thread ends an outage, so none is recorded without one.
        pool.outage = outage.filter(|_| pool.is_watched);
        self.has_outage.store(pool.outage.is_some(), Ordering::Relaxed);
    }
}

/// Tries to connect until that works, or the store is dropped.
fn watch(store: &Weak<Postgres>) -> Option<()> {
    let (database, mut pause) = (Arc::clone(&store.upgrade()?.database), FIRST_PAUSE);
    loop {
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
        // A fork does not wait for this connection, so it is not kept.
        let outage = Link::open_in_background(&database).map_or_else(Some, |mut link| {
            // A server that lets a client in may still leave its queries waiting.
            let _ = link.transact(Mode::Read, &mut |txn| txn.get("").map(drop));
            link.fault.take()
        });
        let (_no_fork, store) = (fork::delay(), store.upgrade()?);
        let mut pool = store.pool();
        pool.is_watched = outage.is_some() && pool.outage.is_some();
        store.set_outage(&mut pool, outage);
        if !pool.is_watched {
            return None;
        }
    }
}

impl Backend for Postgres {
    fn transact(&self, mode: Mode<'_>, work: &mut dyn FnMut(&mut dyn Txn) -> Stored<()>) -> Stored<()> {
        let (_turn, mut pooled) = self.take_turn()?;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let mut link =
                pooled.take().map_or_else(|| Link::open(&self.database), Ok).map_err(|it| self.begin_outage(it))?;
            let outcome = link.transact(mode, work);
            let Some(fault) = link.fault.take() else {
                let mut pool = self.pool();
                pool.idle.push(link);
                self.set_outage(&mut pool, None);
                return outcome;
            };
            match fault.trouble {
                // Nothing was kept. A pooled connection may have been closed long ago.
                Trouble::Gone | Trouble::Deadlock if attempts < MOST_ATTEMPTS => {}
                Trouble::Gone | Trouble::Silent => return Err(self.begin_outage(fault)),
                Trouble::Deadlock | Trouble::Declined | Trouble::Unacknowledged => return outcome,
            }
        }
    }

    fn pace(&self) -> Pace {
        Pace::AllBlock
    }

    fn absence(&self) -> Option<Error> {
        let _no_fork = self.has_outage.load(Ordering::Relaxed).then(fork::delay)?;
        self.pool().outage.as_ref().map(|fault| self.database.error(&fault.cause))
    }

    fn disconnect(&self) {
        self.pool().idle.clear();
    }
}

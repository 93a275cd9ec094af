//! Where state is kept: keyed values that expire, and the audit trail. What they mean is the ledger's business.

mod audit;
mod backlog;
mod fork;
mod local;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
mod sql;
mod sqlite;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub(crate) use audit::{AUDITED_BYTES, Caller, Entry, HookRun, Remark, Summary};
pub use audit::{LogFilter, Record};
use etcetera::BaseStrategy;
pub(crate) use fork::delay as delay_forks;
pub use fork::guard_forks;
pub(crate) use local::LocalNote;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;

pub(crate) type Stored<T> = Result<T, Error>;

/// Milliseconds since 1970.
pub(crate) type Time = i64;
pub(crate) const NEVER: Time = i64::MAX;
pub(crate) const DAY: Time = 24 * 60 * 60 * 1000;

pub(crate) fn now() -> Time {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as Time)
}

pub(crate) fn timestamp(time: Time) -> String {
    // The format ends with the year 9999.
    let since = std::time::Duration::from_millis(time.clamp(0, 253_402_300_799_000).unsigned_abs());
    humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + since).to_string()
}

fn unusable(name: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
    Error::Store(format!("the store {name} cannot be used: {cause}"))
}

/// A value as the JSON that is kept.
pub(crate) fn encode(value: &impl Serialize) -> Stored<String> {
    let text = serde_json::to_string(value).map_err(|error| Error::Store(error.to_string()))?;
    // The parser keeps these keys for itself, and would refuse to read back arguments that have one.
    Ok(text.replace("{\"$serde_json::private::", "{\"$serde_json:private::"))
}

pub(crate) fn decode<T: DeserializeOwned>(place: &str, value: &str) -> Stored<T> {
    // Arguments may be nested more deeply than the parser's own limit.
    let mut parser = serde_json::Deserializer::from_str(value);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser).map_err(|error| Error::Store(format!("the store is damaged at `{place}`: {error}")))
}

/// One transaction. Expired values are as good as absent.
pub(crate) trait Txn {
    fn get(&mut self, key: &str) -> Stored<Option<String>>;
    /// The keys and values under a prefix that ends in `/`, in order.
    fn scan(&mut self, prefix: &str) -> Stored<Vec<(String, String)>>;
    /// Whether [`Self::scan`] would find any.
    fn has_any(&mut self, prefix: &str) -> Stored<bool>;
    fn put(&mut self, key: &str, value: String, expires: Time) -> Stored<()>;
    /// Keeps a value until it expires or is put again, even in a store that drops others to stay small.
    fn pin(&mut self, _key: &str) {}
    fn delete(&mut self, key: &str) -> Stored<()>;
    /// In a write, keeps others from this key until the end. A store that has one writer at a time need do nothing.
    fn lock(&mut self, _key: &str) -> Stored<()> {
        Ok(())
    }
    /// Adds to the audit trail, of which about the latest `keep` records stay.
    fn append(&mut self, entry: Entry, keep: u64) -> Stored<()>;
    /// Records that fit, oldest first.
    fn log(&mut self, filter: &LogFilter) -> Stored<Vec<Record>>;
    /// Has the commit reach the disk before it returns, so that even a power cut cannot undo it.
    fn make_durable(&mut self) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode<'l> {
    Read,
    /// A read of history. It fails on a store that cannot be written, where finding nothing would prove nothing.
    Recall,
    /// It only adds to the audit trail, and does not wait long for that.
    Append,
    /// It writes what the next one may as well write, and does not wait.
    Optional,
    /// No other transaction that writes under this lock's name runs at the same time.
    Write(&'l str),
}

/// Which transactions take too long for an event loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    Immediate,
    WritesBlock,
    AllBlock,
}

pub(crate) trait Backend: Send + Sync {
    /// Runs `work` in a transaction, and commits if it succeeds. It may be run again if nothing of it was kept.
    fn transact(&self, mode: Mode<'_>, work: &mut dyn FnMut(&mut dyn Txn) -> Stored<()>) -> Stored<()>;
    fn pace(&self) -> Pace;
    /// Whether it is known, at no cost, to hold no values.
    fn is_blank(&self) -> bool {
        false
    }
    /// Why it is known, at no cost, to be out of reach.
    fn absence(&self) -> Option<Error> {
        None
    }
    /// Closes its connections. The next transaction opens one.
    fn disconnect(&self) {}
}

pub(crate) struct Store {
    backend: Arc<dyn Backend>,
    pace: Pace,
    /// How it is shown. It holds no password.
    pub(crate) name: String,
    /// The files that hold it.
    pub(crate) files: Vec<PathBuf>,
}

impl Store {
    /// Nothing is opened until it is first used.
    pub(crate) fn new(named: Option<&str>, persists: bool) -> Stored<Self> {
        let variable = std::env::var("HOOKLINE_STORE").ok();
        // A file of variables may leave blanks or a carriage return, which would name another store.
        match [named, variable.as_deref()].into_iter().flatten().map(str::trim).find(|it| !it.is_empty()) {
            Some("memory" | ":memory:") => Ok(Self::in_memory()),
            Some(url) if matches!(url.split_once("://"), Some(("postgres" | "postgresql", _))) => {
                Self::in_postgres(url)
            }
            // It is not shown, nor made the name of a file, since it may hold a password.
            Some(other) if is_address(other) => Err(Error::Store(
                "a store is a path, `memory` or a URL such as postgres://user:password@host/database".into(),
            )),
            Some(path) => Self::in_file(Path::new(path)),
            None if persists => Self::in_file(&user_store()?),
            None => Ok(Self::in_memory()),
        }
    }

    fn on(name: String, backend: Arc<dyn Backend>) -> Self {
        Self { pace: backend.pace(), backend, name, files: Vec::new() }
    }

    #[cfg(feature = "postgres")]
    fn in_postgres(url: &str) -> Stored<Self> {
        let postgres = postgres::Postgres::new(url)?;
        Ok(Self::on(postgres.name().into(), fork::enrol(postgres)))
    }

    #[cfg(not(feature = "postgres"))]
    fn in_postgres(_: &str) -> Stored<Self> {
        Err(Error::Store("this program cannot use PostgreSQL; build hookline with its `postgres` feature".into()))
    }

    fn in_memory() -> Self {
        Self::on("memory".into(), Arc::new(memory::Memory::default()))
    }

    fn in_file(path: &Path) -> Stored<Self> {
        let at_home = path.strip_prefix("~").ok().and_then(|rest| Some(etcetera::home_dir().ok()?.join(rest)));
        let path = std::path::absolute(at_home.as_deref().unwrap_or(path));
        let path = path.map_err(|error| Error::Store(format!("the store's path cannot be used: {error}")))?;
        let name = path.display().to_string();
        let files = ["", "-wal", "-shm", "-backlog"].map(|ending| PathBuf::from(format!("{name}{ending}"))).into();
        Ok(Self { files, ..Self::on(name, fork::enrol(Arc::new(sqlite::Sqlite::new(path)))) })
    }

    pub(crate) fn transact<T>(&self, mode: Mode<'_>, work: impl FnMut(&mut dyn Txn) -> Stored<T>) -> Stored<T> {
        let _no_fork = fork::delay();
        self.run(mode, work)
    }

    /// For a run. It uses memory on the host's own thread, under the lock that the host takes to fork.
    pub(crate) fn transact_in_run<T>(&self, mode: Mode<'_>, work: impl FnMut(&mut dyn Txn) -> Stored<T>) -> Stored<T> {
        let _no_fork = self.can_fail().then(fork::delay);
        self.run(mode, work)
    }

    fn run<T>(&self, mode: Mode<'_>, mut work: impl FnMut(&mut dyn Txn) -> Stored<T>) -> Stored<T> {
        let mut outcome = None;
        self.backend.transact(mode, &mut |txn| work(txn).map(|value| outcome = Some(value)))?;
        outcome.ok_or_else(|| Error::Store("the transaction did not run".into()))
    }

    /// Adds the records that wait in a backlog to the trail, if the store is free.
    pub(crate) fn catch_up(&self) {
        let waiting = || self.files.first().and_then(|file| backlog::folder(file).read_dir().ok()).map(Iterator::count);
        let mut left = waiting().unwrap_or_default();
        while left > 0 && self.transact(Mode::Optional, |_| Ok(())).is_ok() {
            left = waiting().filter(|now| *now < left).unwrap_or_default();
        }
    }

    pub(crate) fn blocks(&self, mode: Mode<'_>) -> bool {
        matches!(
            (self.pace, mode),
            (Pace::AllBlock, _) | (Pace::WritesBlock, Mode::Append | Mode::Optional | Mode::Write(_))
        )
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.backend.is_blank()
    }

    pub(crate) fn can_fail(&self) -> bool {
        self.pace != Pace::Immediate
    }

    /// Why the database is known to be out of reach. Then a call that can do without it should.
    pub(crate) fn absence(&self) -> Option<Error> {
        if self.pace == Pace::AllBlock { self.backend.absence() } else { None }
    }
}

/// Whether it is some other kind of URL, a damaged one, or a list of `key=value`.
fn is_address(named: &str) -> bool {
    let named = named.to_ascii_lowercase();
    let starts = ["postgres:", "postgresql:", "host=", "server=", "dbname=", "user="];
    // A colon in second place is a drive's.
    let has_login = named.rsplit_once('@').is_some_and(|(login, _)| login.rfind(':').is_some_and(|at| at > 1));
    has_login || named.contains("://") || named.contains("password=") || starts.iter().any(|it| named.starts_with(it))
}

/// The store that discovery and the command use unless another is named.
pub(crate) fn user_store() -> Stored<PathBuf> {
    let folders = etcetera::choose_base_strategy();
    let folders =
        folders.map_err(|_| Error::Store("there is no home folder for the store; set HOOKLINE_STORE".into()))?;
    Ok(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("hookline/store.db"))
}

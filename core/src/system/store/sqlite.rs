//! A store in one SQLite file, shared by the user's processes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ErrorCode, OpenFlags};

use super::memory::Memory;
use super::sql::{self, Cell, Connection, Sql};
use super::{Backend, Mode, Pace, Stored, Txn, backlog, unusable};
use crate::error::Error;
use crate::system::platform;

/// "hkln", which marks the file as hookline's.
const APPLICATION_ID: i64 = 0x686B_6C6E;
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
/// How long an audit record waits for the store before it goes to the backlog. Writers that take turns need far less.
const SHORT_WAIT: Duration = Duration::from_millis(100);
const IDLE_CONNECTIONS: usize = 4;
/// A one-shot process reads the whole write-ahead log when it opens the store, so the log is kept short.
const LOG_BYTES: u64 = 256 << 10;

pub(super) struct Sqlite {
    path: PathBuf,
    idle: Mutex<Vec<Open>>,
    /// The process, if one of its threads is writing. The others wait here, where that takes no descriptors.
    writer: Mutex<Option<u32>>,
    has_written: Condvar,
    /// The history that was in a deleted file, until it is in the new one. Without it, guards would be disarmed.
    rescued: Mutex<Vec<Vec<Cell>>>,
    /// This process's last record went to the backlog, so the next does not wait at all.
    has_backlog: AtomicBool,
}

/// This process's turn to write.
struct Turn<'s>(&'s Sqlite);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.writer.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.0.has_written.notify_one();
    }
}

struct Open {
    connection: rusqlite::Connection,
    path: PathBuf,
    /// A connection must not be used, or closed, by a forked child.
    process: u32,
    /// Which file the path led to.
    identity: Option<u64>,
    has_written: bool,
    must_sync: bool,
}

fn identity(path: &Path) -> Option<u64> {
    path.metadata().ok().as_ref().map(platform::file_id)
}

fn fault(path: &Path, cause: impl std::fmt::Display) -> Error {
    unusable(path.display(), cause)
}

impl rusqlite::ToSql for Cell {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Number(number) => number.to_sql(parameter),
            Self::Text(text) => text.to_sql(parameter),
        }
    }
}

impl Connection for Open {
    fn query(&mut self, statement: &str, parameters: &[Cell]) -> Stored<Vec<Vec<Cell>>> {
        let cell = |value: ValueRef<'_>| match value {
            ValueRef::Integer(number) => Ok(Cell::Number(number)),
            other => Ok(Cell::Text(other.as_str()?.into())),
        };
        let rows = self.connection.prepare_cached(statement).and_then(|mut statement| {
            let width = statement.column_count();
            statement
                .query_map(rusqlite::params_from_iter(parameters), |row| {
                    (0..width).map(|at| cell(row.get_ref(at)?)).collect()
                })?
                .collect()
        });
        rows.map_err(|error| fault(&self.path, error))
    }

    fn make_durable(&mut self) {
        self.must_sync = true;
    }
}

/// Makes the file, and the folders above it, for the user alone. SQLite gives its other files the same mode.
fn create_privately(path: &Path) -> std::io::Result<()> {
    let parent = path.parent().unwrap_or(path);
    platform::keep_private(&mut std::fs::DirBuilder::new()).recursive(true).create(parent)?;
    // Closing any descriptor of the file would drop the locks that SQLite holds on it, so it is never opened here.
    match tempfile::Builder::new().prefix(".hookline").tempfile_in(parent)?.into_temp_path().persist_noclobber(path) {
        Err(failed) if failed.error.kind() != std::io::ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    }
}

impl Open {
    fn new(path: &Path) -> Stored<Self> {
        let connect = || -> rusqlite::Result<_> {
            let connection = rusqlite::Connection::open_with_flags(
                path,
                OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
            )?;
            connection.busy_timeout(BUSY_TIMEOUT)?;
            // A checkpoint on every close would cost each one-shot process two syncs.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 1048576")?;
            Ok(connection)
        };
        let connection = connect().map_err(|error| fault(path, error))?;
        let (process, identity) = (std::process::id(), identity(path));
        let mut open = Self { connection, path: path.into(), process, identity, has_written: false, must_sync: false };
        if !open.has_tables()? {
            open.create_tables()?;
        }
        Ok(open)
    }

    fn number(&self, statement: &str) -> Stored<i64> {
        self.connection.query_row(statement, [], |row| row.get(0)).map_err(|error| fault(&self.path, error))
    }

    /// Whether the tables are there. A file that is not empty, and not ours to read, is an error and is left alone.
    fn has_tables(&self) -> Stored<bool> {
        // The tables and the marks are made in one transaction, so the tables are looked for first.
        let is_empty = self.number("PRAGMA schema_version")? == 0;
        match self.number("PRAGMA application_id")? {
            APPLICATION_ID => sql::check_version(self.number("PRAGMA user_version")?).map(|()| true),
            0 if is_empty => Ok(false),
            _ => Err("it is another program's database".into()),
        }
        .map_err(|why| fault(&self.path, why))
    }

    fn create_tables(&mut self) -> Stored<()> {
        // Changing the journal does not wait for other processes by itself.
        let started = Instant::now();
        while let Err(error) = self.connection.execute_batch("PRAGMA journal_mode = WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > BUSY_TIMEOUT {
                return Err(fault(&self.path, error));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        self.query("BEGIN IMMEDIATE", &[])?;
        if !self.has_tables()? {
            let marks = [
                format!("PRAGMA application_id = {APPLICATION_ID}"),
                format!("PRAGMA user_version = {}", sql::VERSION),
            ];
            for statement in sql::schema("INTEGER PRIMARY KEY", "TEXT").iter().chain(&marks) {
                self.query(statement, &[])?;
            }
        }
        self.query("COMMIT", &[]).map(drop)
    }

    fn log_file(&self) -> String {
        // SQLite's own name for the file has its links resolved.
        format!("{}-wal", self.connection.path().unwrap_or_default())
    }

    /// Starts a write. Returns whether the lock was to be had within `wait`.
    fn begin(&mut self, wait: Duration) -> Stored<bool> {
        let _ = self.connection.busy_timeout(wait);
        let begun = self.connection.prepare_cached("BEGIN IMMEDIATE").and_then(|mut begin| begin.execute([]));
        let _ = self.connection.busy_timeout(BUSY_TIMEOUT);
        match begun {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Ok(false),
            other => other.map(|_| true).map_err(|error| fault(&self.path, error)),
        }
    }

    fn commit(&mut self) -> Stored<()> {
        self.query("COMMIT", &[])?;
        if std::mem::take(&mut self.must_sync) {
            // SQLite holds no lock on the log, so this is one file of the store that can be opened and closed.
            let log = std::fs::File::options().write(true).open(self.log_file());
            log.and_then(|log| log.sync_data()).map_err(|error| fault(&self.path, error))?;
        }
        if !std::mem::replace(&mut self.has_written, true) {
            self.shorten_log();
        }
        Ok(())
    }

    fn shorten_log(&mut self) {
        if std::fs::metadata(self.log_file()).is_ok_and(|log| log.len() > LOG_BYTES) {
            // It is only worth doing if nobody is in the way.
            let _ = self.connection.busy_timeout(Duration::ZERO);
            let _ = self.query("PRAGMA wal_checkpoint(TRUNCATE)", &[]);
            let _ = self.connection.busy_timeout(BUSY_TIMEOUT);
        }
    }
}

impl Sqlite {
    pub(super) fn new(path: PathBuf) -> Self {
        Self {
            path,
            idle: Mutex::default(),
            writer: Mutex::default(),
            has_written: Condvar::new(),
            rescued: Mutex::default(),
            has_backlog: false.into(),
        }
    }

    fn take_turn(&self, wait: Duration) -> Option<Turn<'_>> {
        let (writer, own) = (self.writer.lock().unwrap_or_else(PoisonError::into_inner), Some(std::process::id()));
        let waited = self.has_written.wait_timeout_while(writer, wait, |writer| *writer == own);
        let (mut writer, _) = waited.unwrap_or_else(PoisonError::into_inner);
        (std::mem::replace(&mut *writer, own) != own).then(|| Turn(self))
    }

    /// What becomes of a write that has waited for as long as it may.
    fn locked_out(&self, mode: Mode<'_>, work: &mut dyn FnMut(&mut dyn Txn) -> Stored<()>) -> Stored<()> {
        if mode != Mode::Append {
            return Err(fault(&self.path, "database is locked"));
        }
        self.has_backlog.store(true, Ordering::Relaxed);
        backlog::add(&self.path, work)
    }

    fn rescued(&self) -> std::sync::MutexGuard<'_, Vec<Vec<Cell>>> {
        self.rescued.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn restore(&self, rows: &[Vec<Cell>]) -> Stored<()> {
        create_privately(&self.path).map_err(|error| fault(&self.path, error))?;
        let mut open = Open::new(&self.path)?;
        open.query("BEGIN IMMEDIATE", &[])?;
        rows.iter().try_for_each(|row| open.query(sql::RESTORE_ROW, row).map(drop))?;
        open.commit()
    }

    fn idle(&self) -> std::sync::MutexGuard<'_, Vec<Open>> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        if idle.first().is_some_and(|open| open.process != std::process::id()) {
            std::mem::forget(std::mem::take(&mut *idle));
        }
        idle
    }
}

impl Backend for Sqlite {
    fn transact(&self, mode: Mode<'_>, work: &mut dyn FnMut(&mut dyn Txn) -> Stored<()>) -> Stored<()> {
        let is_reading = matches!(mode, Mode::Read | Mode::Recall);
        let wait = match mode {
            Mode::Append if !self.has_backlog.load(Ordering::Relaxed) => SHORT_WAIT,
            Mode::Append | Mode::Optional => Duration::ZERO,
            _ => BUSY_TIMEOUT,
        };
        let turn = (!is_reading).then(|| self.take_turn(wait.max(SHORT_WAIT)));
        if let Some(None) = turn {
            return self.locked_out(mode, work);
        }
        let mut pooled = self.idle().pop();
        // A file that has been deleted or replaced is no longer the store.
        if let Some(mut old) = pooled.take_if(|open| open.identity != identity(&self.path)) {
            self.disconnect();
            let rows = old.query(sql::LASTING_ROWS, &[]).unwrap_or_default();
            drop(old);
            self.rescued().extend(rows);
        }
        let mut rescued = self.rescued();
        if !rescued.is_empty() {
            self.restore(&rescued)?;
            rescued.clear();
        }
        drop(rescued);
        let mut open = match pooled {
            Some(open) => open,
            None if self.path.try_exists().map_err(|error| fault(&self.path, error))? => Open::new(&self.path)?,
            // Reading leaves no file behind.
            None if mode == Mode::Read => return Memory::default().transact(mode, work),
            None => create_privately(&self.path)
                .map_err(|error| fault(&self.path, error))
                .and_then(|()| Open::new(&self.path))?,
        };
        // After an error the connection is dropped, which rolls back. Reads are of one statement, or can be stale.
        if mode == Mode::Recall && open.connection.is_readonly(rusqlite::MAIN_DB).unwrap_or(true) {
            return Err(fault(&self.path, "it is read-only"));
        } else if is_reading {
            work(&mut Sql(&mut open))?;
        } else if open.begin(wait)? {
            let taken_in = backlog::take_in(&self.path, &mut open)?;
            work(&mut Sql(&mut open))?;
            open.commit()?;
            backlog::clear(&taken_in);
            self.has_backlog.store(false, Ordering::Relaxed);
        } else {
            self.locked_out(mode, work)?;
        }
        let mut idle = self.idle();
        if idle.len() < IDLE_CONNECTIONS {
            idle.push(open);
        }
        Ok(())
    }

    fn pace(&self) -> Pace {
        Pace::WritesBlock
    }

    fn disconnect(&self) {
        self.idle().clear();
    }
}

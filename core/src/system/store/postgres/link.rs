//! One connection to PostgreSQL. It runs on the caller's thread, and every exchange has a deadline.

use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, NoTls, Row, SimpleQueryMessage};

use super::address::{Address, Server, explain};
use crate::system::store::sql::{self, Cell, Connection, Sql};
use crate::system::store::{Mode, Stored, Txn};

/// Advisory locks are named by two numbers. The first is "hkl" and a letter for what is locked.
const STATE_LOCKS: i32 = i32::from_be_bytes(*b"hkls");
const TRAIL_LOCK: i32 = i32::from_be_bytes(*b"hkla");
const TABLES_LOCK: i32 = i32::from_be_bytes(*b"hklt");
/// The time for each step of connecting to a server that has lately been silent.
const BRIEF_TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trouble {
    /// The server did not answer in time.
    Silent,
    /// The connection was refused or closed.
    Gone,
    /// It was closed during a commit, which may have been kept. The transaction must not be run again.
    Unacknowledged,
    Deadlock,
    /// The server is there, and would not do it.
    Declined,
}

#[derive(Debug)]
pub(super) struct Fault {
    pub(super) trouble: Trouble,
    pub(super) cause: String,
}

impl Fault {
    fn gone(cause: String) -> Self {
        Self { trouble: Trouble::Gone, cause }
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        let trouble = match error.as_db_error().filter(|said| said.parsed_severity() == Some(Severity::Error)) {
            Some(said) if *said.code() == SqlState::T_R_DEADLOCK_DETECTED => Trouble::Deadlock,
            // After a failover this server is no longer the one to talk to.
            Some(said) if *said.code() == SqlState::READ_ONLY_SQL_TRANSACTION => Trouble::Gone,
            Some(_) => Trouble::Declined,
            None => Trouble::Gone,
        };
        Self { trouble, cause: explain(&error) }
    }
}

/// Drives one connection's socket, while its caller waits and at no other time.
struct Reactor {
    runtime: Option<Runtime>,
    connection: Option<JoinHandle<Result<(), tokio_postgres::Error>>>,
}

impl Reactor {
    fn new() -> Result<Self, Fault> {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        // A host name is looked up on a thread, which is not to outlive that.
        let runtime = builder.enable_io().enable_time().thread_keep_alive(Duration::ZERO).build();
        Ok(Self { runtime: Some(runtime.map_err(|error| Fault::gone(error.to_string()))?), connection: None })
    }

    fn wait<T>(&self, timeout: Duration, work: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        let timed = async { tokio::time::timeout(timeout, work).await.ok() };
        self.runtime.as_ref().and_then(|runtime| runtime.block_on(timed)).unwrap_or_else(|| {
            let cause = format!("the server did not answer within {}", humantime::format_duration(timeout));
            Err(Fault { trouble: Trouble::Silent, cause })
        })
    }
}

impl Drop for Reactor {
    fn drop(&mut self) {
        // One more turn lets the driver send its Terminate message. Inside a host's own runtime, blocking would panic.
        if let (Some(connection), Err(_)) = (self.connection.take(), tokio::runtime::Handle::try_current()) {
            let _ = self.wait(Duration::from_millis(1), async { Ok(connection.await) });
        }
        // A lookup that hangs is not waited for.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

type Connected = (Client, JoinHandle<Result<(), tokio_postgres::Error>>);

async fn connect_in(mode: SslMode, server: &Server, address: &Address) -> Result<Connected, Fault> {
    let mut config = Config::clone(&server.config);
    if config.ssl_mode(mode).get_ssl_mode() == SslMode::Disable {
        let (client, connection) = config.connect(NoTls).await?;
        return Ok((client, tokio::spawn(connection)));
    }
    let (client, connection) = config.connect(address.tls.connector().map_err(Fault::gone)?).await?;
    Ok((client, tokio::spawn(connection)))
}

async fn connect(server: &Server, address: &Address) -> Result<Connected, Fault> {
    // As in libpq, `sslmode` means nothing to a Unix socket.
    let uses_tcp = server.config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_)));
    let mut causes = Vec::new();
    for mode in if uses_tcp { address.tls.attempts() } else { &[SslMode::Disable] } {
        match connect_in(*mode, server, address).await {
            Ok(connected) => return Ok(connected),
            Err(fault) => causes.push(fault.cause),
        }
    }
    causes.dedup();
    Err(Fault::gone(causes.join("; then ")))
}

pub(super) struct Link {
    /// Dropped before the reactor.
    client: Client,
    reactor: Reactor,
    address: Arc<Address>,
    /// How long the server has for each answer.
    timeout: Duration,
    /// Why it is of no further use.
    pub(super) fault: Option<Fault>,
}

impl Link {
    /// Connects for a call that is waiting. A server that has lately been silent gets only a brief try.
    pub(super) fn open(address: &Arc<Address>) -> Result<Self, Fault> {
        Self::open_any(address, BRIEF_TIMEOUT)
    }

    /// Connects when nobody is waiting, so each server gets its full time.
    pub(super) fn open_in_background(address: &Arc<Address>) -> Result<Self, Fault> {
        Self::open_any(address, address.timeout)
    }

    /// Connects to the first server that answers and takes writes. Those that have lately been silent come last.
    fn open_any(address: &Arc<Address>, after_silence: Duration) -> Result<Self, Fault> {
        let mut servers: Vec<_> = address.servers().into_iter().map(|it| (it.silence.is_recent(), it)).collect();
        servers.sort_by_key(|(was_silent, _)| *was_silent);
        let (mut trouble, mut causes) = (Trouble::Gone, Vec::new());
        for (was_silent, server) in &servers {
            let timeout = if *was_silent { after_silence } else { address.timeout };
            let fault = match Self::open_one(server, address, timeout) {
                Ok(link) => {
                    server.silence.forget();
                    return Ok(Self { timeout: address.timeout, ..link });
                }
                Err(fault) => fault,
            };
            if fault.trouble == Trouble::Silent {
                trouble = Trouble::Silent;
                // A brief try proves too little to prolong the record.
                if timeout == address.timeout {
                    server.silence.record();
                }
            }
            causes.push(if servers.len() > 1 { format!("{}: {}", server.name, fault.cause) } else { fault.cause });
        }
        Err(Fault { trouble, cause: causes.join("; ") })
    }

    fn open_one(server: &Server, address: &Arc<Address>, timeout: Duration) -> Result<Self, Fault> {
        let (mut reactor, started) = (Reactor::new()?, std::time::Instant::now());
        // The driver has a deadline of its own for the socket, and reports that like a refusal.
        let slow =
            |fault| if started.elapsed() < timeout { fault } else { Fault { trouble: Trouble::Silent, ..fault } };
        let (client, connection) = reactor.wait(timeout, connect(server, address)).map_err(slow)?;
        reactor.connection = Some(connection);
        let link = Self { client, reactor, address: Arc::clone(address), timeout, fault: None };
        if !link.has_tables()? {
            link.create_tables()?;
        }
        let found = link.number("SELECT max(version) FROM hookline_format")?;
        sql::check_version(found).map_err(Fault::gone).map(|()| link)
    }

    /// Runs statements in one exchange, and gives the first value of the last row.
    fn run(&self, statements: &str) -> Result<Option<String>, Fault> {
        let messages = async { Ok(self.client.simple_query(statements).await?) };
        Ok(self.reactor.wait(self.timeout, messages)?.iter().rev().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row.try_get(0).ok().flatten().unwrap_or_default().into()),
            _ => None,
        }))
    }

    fn number(&self, statements: &str) -> Result<i64, Fault> {
        Ok(self.run(statements)?.and_then(|text| text.parse().ok()).unwrap_or(0))
    }

    fn has_tables(&self) -> Result<bool, Fault> {
        const ASK: &str = "SELECT CASE WHEN current_setting('transaction_read_only') = 'on' THEN -1 ELSE count(*) END \
            FROM pg_catalog.pg_tables WHERE tablename = 'hookline_format' AND schemaname = ANY (current_schemas(false))";
        match self.number(ASK)? {
            // A standby's answers may be out of date, and nothing could be recorded on it.
            -1 => Err(Fault::gone("the database is read-only".into())),
            count => Ok(count > 0),
        }
    }

    fn create_tables(&self) -> Result<(), Fault> {
        // Otherwise a call would go unrecorded, or be refused, for a character in it.
        let encoding = self.run("SHOW server_encoding")?.unwrap_or_default();
        if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
            return Err(Fault::gone(format!("the database's encoding is {encoding}; use one in UTF8")));
        }
        self.run(&format!("{}; SELECT pg_advisory_xact_lock({TABLES_LOCK}, 0)", self.begin()))?;
        if !self.has_tables()? {
            let tables =
                sql::schema("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "TEXT COLLATE \"C\"").join("; ");
            self.run(&format!("{tables}; CREATE TABLE hookline_format AS SELECT {} AS version", sql::VERSION))?;
        }
        self.run("COMMIT").map(drop)
    }

    /// Whatever the server's defaults, a statement must see what the lock's last holder committed,
    /// and a client that has vanished must not keep its locks.
    fn begin(&self) -> String {
        let timeout = self.address.timeout.as_millis();
        format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {}; \
            SET LOCAL idle_in_transaction_session_timeout = {}",
            timeout * 5 / 6,
            timeout * 2 / 3
        )
    }

    fn checked<T>(&mut self, outcome: Result<T, Fault>) -> Stored<T> {
        outcome.map_err(|fault| self.address.error(&self.fault.insert(fault).cause))
    }

    /// An error that leaves no [`Self::fault`] is `work`'s own.
    pub(super) fn transact(&mut self, mode: Mode<'_>, work: &mut dyn FnMut(&mut dyn Txn) -> Stored<()>) -> Stored<()> {
        let own_lock = match mode {
            Mode::Read | Mode::Recall => return work(&mut Sql(self)),
            Mode::Append | Mode::Optional => String::new(),
            Mode::Write(name) => lock_of(name),
        };
        let begin = format!("{}; {own_lock} SELECT pg_advisory_xact_lock_shared({TRAIL_LOCK}, 0)", self.begin());
        self.checked(self.run(&begin))?;
        if let Err(error) = work(&mut Sql(self)) {
            if self.fault.is_none() {
                self.checked(self.run("ROLLBACK"))?;
            }
            return Err(error);
        }
        let committed = self.run("COMMIT").map_err(|Fault { trouble, cause }| Fault {
            trouble: if trouble == Trouble::Gone { Trouble::Unacknowledged } else { trouble },
            cause: format!("{cause}, so it is not known whether the last change was kept"),
        });
        self.checked(committed).map(drop)
    }
}

/// The statement that takes the lock of this name until the transaction ends.
fn lock_of(name: &str) -> String {
    let hash = Sha256::digest(name);
    let number = i32::from_be_bytes([hash[0] >> 1, hash[1], hash[2], hash[3]]);
    format!("SELECT pg_advisory_xact_lock({STATE_LOCKS}, {number});")
}

fn cells(row: &Row) -> Result<Vec<Cell>, tokio_postgres::Error> {
    let cell = |(at, column): (usize, &tokio_postgres::Column)| match *column.type_() {
        Type::INT8 => row.try_get(at).map(Cell::Number),
        _ => row.try_get(at).map(Cell::Text),
    };
    row.columns().iter().enumerate().map(cell).collect()
}

impl Connection for Link {
    fn query(&mut self, statement: &str, parameters: &[Cell]) -> Stored<Vec<Vec<Cell>>> {
        // With the types given, a statement takes one exchange, and leaves nothing behind for a pooler to lose.
        let typed = parameters.iter().map(|cell| match cell {
            Cell::Number(number) => (number as &(dyn ToSql + Sync), Type::INT8),
            Cell::Text(text) => (text as _, Type::TEXT),
        });
        let typed: Vec<_> = typed.collect();
        let rows = async {
            Ok(self.client.query_typed(statement, &typed).await?.iter().map(cells).collect::<Result<_, _>>()?)
        };
        let rows = self.reactor.wait(self.timeout, rows);
        self.checked(rows)
    }

    fn lock(&mut self, key: &str) -> Stored<()> {
        self.checked(self.run(&lock_of(key))).map(drop)
    }

    /// Ids are drawn before their commits, which can come in any order. Writers share a lock, so whoever has it
    /// alone sees no gap that could still be filled.
    fn last_settled_id(&mut self) -> Stored<i64> {
        let ask = format!("SELECT pg_advisory_xact_lock({TRAIL_LOCK}, 0); SELECT max(id) FROM hookline_audit");
        self.checked(self.number(&format!("{}; {ask}; COMMIT", self.begin())))
    }
}

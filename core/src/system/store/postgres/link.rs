//! The store's tables, locks and transactions on one connection to PostgreSQL.

use std::sync::Arc;
use std::time::Duration;

use hookline_postgres::{Client, Fault, Server, Trouble, Value};
use sha2::{Digest, Sha256};

use super::Database;
use crate::system::store::sql::{self, Cell, Connection, Sql};
use crate::system::store::{Mode, Stored, Txn};

/// Advisory locks are named by two numbers. The first is "hkl" and a letter for what is locked.
const STATE_LOCKS: i32 = i32::from_be_bytes(*b"hkls");
const TRAIL_LOCK: i32 = i32::from_be_bytes(*b"hkla");
const TABLES_LOCK: i32 = i32::from_be_bytes(*b"hklt");
/// The time for each step of connecting to a server that has lately been silent.
const BRIEF_TIMEOUT: Duration = Duration::from_millis(250);

pub(super) struct Link {
    client: Client,
    database: Arc<Database>,
    /// Why it is of no further use.
    pub(super) fault: Option<Fault>,
}

impl Link {
    /// Connects for a call that is waiting. A server that has lately been silent gets only a brief try.
    pub(super) fn open(database: &Arc<Database>) -> Result<Self, Fault> {
        Self::open_any(database, BRIEF_TIMEOUT)
    }

    /// Connects when nobody is waiting, so each server gets its full time.
    pub(super) fn open_in_background(database: &Arc<Database>) -> Result<Self, Fault> {
        Self::open_any(database, database.address.timeout)
    }

    /// Connects to the first server that answers and takes writes. Those that have lately been silent come last.
    fn open_any(database: &Arc<Database>, after_silence: Duration) -> Result<Self, Fault> {
        let Database { address, silences } = &**database;
        let servers = address.servers();
        let (silent, others): (Vec<_>, Vec<_>) = servers.iter().partition(|it| silences.is_recent(&it.name));
        let brief_tries = silent.into_iter().map(|server| (server, after_silence));
        let (mut trouble, mut causes) = (Trouble::Gone, Vec::new());
        for (server, timeout) in others.into_iter().map(|server| (server, address.timeout)).chain(brief_tries) {
            let fault = match Self::open_one(server, database, timeout) {
                Ok(mut link) => {
                    silences.forget(&server.name);
                    link.client.timeout = address.timeout;
                    return Ok(link);
                }
                Err(fault) => fault,
            };
            if fault.trouble == Trouble::Silent {
                trouble = Trouble::Silent;
                // A brief try proves too little to prolong the record.
                if timeout == address.timeout {
                    silences.record(&server.name);
                }
            }
            causes.push(if servers.len() > 1 { format!("{}: {fault}", server.name) } else { fault.cause });
        }
        Err(Fault { trouble, cause: causes.join("; ") })
    }

    fn open_one(server: &Server, database: &Arc<Database>, timeout: Duration) -> Result<Self, Fault> {
        let client = Client::connect(server, &database.address, timeout)?;
        let link = Self { client, database: Arc::clone(database), fault: None };
        if !link.has_tables()? {
            link.create_tables()?;
        }
        let found = link.number("SELECT max(version) FROM hookline_format")?;
        sql::check_version(found).map_err(Fault::gone).map(|()| link)
    }

    fn number(&self, statements: &str) -> Result<i64, Fault> {
        Ok(self.client.run(statements)?.and_then(|text| text.parse().ok()).unwrap_or(0))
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
        let encoding = self.client.run("SHOW server_encoding")?.unwrap_or_default();
        if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
            return Err(Fault::gone(format!("the database's encoding is {encoding}; use one in UTF8")));
        }
        self.client.run(&format!("{}; SELECT pg_advisory_xact_lock({TABLES_LOCK}, 0)", self.begin()))?;
        if !self.has_tables()? {
            let tables =
                sql::schema("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "TEXT COLLATE \"C\"").join("; ");
            self.client
                .run(&format!("{tables}; CREATE TABLE hookline_format AS SELECT {} AS version", sql::VERSION))?;
        }
        self.client.run("COMMIT").map(drop)
    }

    /// Whatever the server's defaults, a statement must see what the lock's last holder committed,
    /// and a client that has vanished must not keep its locks.
    fn begin(&self) -> String {
        let timeout = self.database.address.timeout.as_millis();
        format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {}; \
            SET LOCAL idle_in_transaction_session_timeout = {}",
            timeout * 5 / 6,
            timeout * 2 / 3
        )
    }

    fn checked<T>(&mut self, outcome: Result<T, Fault>) -> Stored<T> {
        outcome.map_err(|fault| self.database.error(&self.fault.insert(fault).cause))
    }

    /// An error that leaves no [`Self::fault`] is `work`'s own.
    pub(super) fn transact(&mut self, mode: Mode<'_>, work: &mut dyn FnMut(&mut dyn Txn) -> Stored<()>) -> Stored<()> {
        let own_lock = match mode {
            Mode::Read | Mode::Recall => return work(&mut Sql(self)),
            Mode::Append | Mode::Optional => String::new(),
            Mode::Write(name) => lock_of(name),
        };
        let begin = format!("{}; {own_lock} SELECT pg_advisory_xact_lock_shared({TRAIL_LOCK}, 0)", self.begin());
        self.checked(self.client.run(&begin))?;
        if let Err(error) = work(&mut Sql(self)) {
            if self.fault.is_none() {
                self.checked(self.client.run("ROLLBACK"))?;
            }
            return Err(error);
        }
        let committed = self.client.run("COMMIT").map_err(|Fault { trouble, cause }| Fault {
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

impl Connection for Link {
    fn query(&mut self, statement: &str, parameters: &[Cell]) -> Stored<Vec<Vec<Cell>>> {
        let parameters = parameters.iter().map(|cell| match cell {
            Cell::Number(number) => Value::Number(*number),
            Cell::Text(text) => Value::Text(text.into()),
        });
        let cell = |value| match value {
            Value::Number(number) => Cell::Number(number),
            Value::Text(text) => Cell::Text(text.into_owned()),
        };
        let rows = self.checked(self.client.query(statement, &parameters.collect::<Vec<_>>()))?;
        Ok(rows.into_iter().map(|row| row.into_iter().map(cell).collect()).collect())
    }

    fn lock(&mut self, key: &str) -> Stored<()> {
        self.checked(self.client.run(&lock_of(key))).map(drop)
    }

    /// Ids are drawn before their commits, which can come in any order. Writers share a lock, so whoever has it
    /// alone sees no gap that could still be filled.
    fn last_settled_id(&mut self) -> Stored<i64> {
        let ask = format!("SELECT pg_advisory_xact_lock({TRAIL_LOCK}, 0); SELECT max(id) FROM hookline_audit");
        self.checked(self.number(&format!("{}; {ask}; COMMIT", self.begin())))
    }
}

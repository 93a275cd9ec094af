//! The store's tables and statements, once for every SQL database. A driver supplies the [`Connection`].

use super::audit::COLUMNS;
use super::{Entry, LogFilter, Record, Stored, Time, Txn, decode, encode, now};
use crate::error::Error;
use crate::event::limits::Limits;

/// The format of the tables and of the values in them.
pub(super) const VERSION: i64 = 1;
/// Old records and expired values are deleted once in this many records.
const PRUNE_EVERY: i64 = 512;
/// Rows that one statement reads or deletes, so that none takes long.
const BATCH: usize = 4096;
/// Records that one statement adds.
const RECORDS_AT_ONCE: usize = 32;

/// The values whose loss would loosen a verdict: sessions' history and counts, and the rejections with their holds.
pub(super) const LASTING_ROWS: &str = "SELECT key, value, expires FROM hookline_state \
    WHERE key LIKE 'session/%' OR key LIKE 'count/%' OR key LIKE 'hold/%' \
    OR key LIKE 'ticket/%' AND value LIKE '%\"state\":\"rejected\",\"action\"%'";
pub(super) const RESTORE_ROW: &str =
    "INSERT INTO hookline_state (key, value, expires) VALUES ($1, $2, $3) ON CONFLICT (key) DO NOTHING";

#[derive(Clone, Debug)]
pub(super) enum Cell {
    Number(i64),
    Text(String),
}

pub(super) trait Connection {
    /// Runs one statement. Its parameters are `$1`, `$2`..., and first appear in that order.
    fn query(&mut self, statement: &str, parameters: &[Cell]) -> Stored<Vec<Vec<Cell>>>;
    /// An id such that no record with a smaller one can still appear.
    fn last_settled_id(&mut self) -> Stored<i64> {
        Ok(i64::MAX)
    }
    /// See [`Txn::lock`].
    fn lock(&mut self, _key: &str) -> Stored<()> {
        Ok(())
    }
    /// See [`Txn::make_durable`].
    fn make_durable(&mut self) {}
}

/// The statements that create the tables. `serial` is the type of a key that counts up,
/// and `bytewise` that of text that sorts by its bytes.
pub(super) fn schema(serial: &str, bytewise: &str) -> [String; 6] {
    let columns = COLUMNS.map(|column| format!("{column} TEXT NOT NULL")).join(", ");
    [
        format!(
            "CREATE TABLE hookline_state (key {bytewise} PRIMARY KEY, value TEXT NOT NULL, expires BIGINT NOT NULL)"
        ),
        "CREATE INDEX hookline_state_expires ON hookline_state (expires)".into(),
        format!("CREATE TABLE hookline_audit (id {serial}, time BIGINT NOT NULL, {columns}, record TEXT NOT NULL)"),
        "CREATE INDEX hookline_audit_session ON hookline_audit (session, id)".into(),
        "CREATE INDEX hookline_audit_project ON hookline_audit (project, id)".into(),
        "CREATE INDEX hookline_audit_hook ON hookline_audit (hook, id)".into(),
    ]
}

pub(super) fn check_version(found: i64) -> Result<(), String> {
    if found > VERSION {
        return Err(format!(
            "it is in format {found}, from a newer hookline, and this one reads format {VERSION}; upgrade hookline"
        ));
    }
    if found < 1 { Err("it is damaged: it does not say which format it is in".into()) } else { Ok(()) }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        // PostgreSQL's text cannot hold a NUL, and its indexes take no long values.
        Self::Text(text.replace('\0', "\u{FFFD}"))
    }
}

fn column(text: &str) -> Cell {
    crate::text::head(text, 1024).into()
}

fn damaged() -> Error {
    Error::Store("the store is damaged: a row has the wrong shape".into())
}

/// The parameters that select the live keys under a prefix.
fn under(prefix: &str) -> [Cell; 3] {
    // `0` is the character after `/`.
    [prefix.into(), Cell::Text(format!("{}0", &prefix[..prefix.len() - 1])), Cell::Number(now())]
}

pub(super) struct Sql<'c>(pub(super) &'c mut dyn Connection);

impl Sql<'_> {
    pub(super) fn insert(&mut self, time: Time, records: &[Record], project: &str, keep: u64) -> Stored<()> {
        const WIDTH: usize = COLUMNS.len() + 2;
        let prune_every = PRUNE_EVERY.min((keep / 8 + 1) as i64);
        for records in records.chunks(RECORDS_AT_ONCE) {
            let (mut rows, mut cells) = (Vec::new(), Vec::new());
            for record in records {
                rows.push((1..=WIDTH).map(|at| format!("${}", cells.len() + at)).collect::<Vec<_>>().join(", "));
                cells.push(Cell::Number(time));
                cells.extend(record.columns().map(column));
                cells.push(Cell::Text(encode(record)?));
            }
            let (columns, rows) = (COLUMNS.join(", "), rows.join("), ("));
            let statement =
                format!("INSERT INTO hookline_audit (time, {columns}, record) VALUES ({rows}) RETURNING id");
            let is_due = |id| match id {
                Cell::Number(id) if id % prune_every == 0 => Some(id),
                _ => None,
            };
            if let Some(id) = self.0.query(&statement, &cells)?.into_iter().flatten().filter_map(is_due).max() {
                self.prune(id, project, keep)?;
            }
        }
        Ok(())
    }

    /// Projects share a store, so one that asks for a short trail shortens only its own.
    fn prune(&mut self, latest: i64, project: &str, keep: u64) -> Stored<()> {
        let last_of = |keep: u64| Cell::Number(latest.saturating_sub_unsigned(keep));
        let records = |test: &str| {
            format!(
                "DELETE FROM hookline_audit WHERE id IN (SELECT id FROM hookline_audit WHERE {test} ORDER BY id LIMIT {BATCH})"
            )
        };
        self.0.query(&records("project = $1 AND id <= $2"), &[column(project), last_of(keep)])?;
        self.0.query(&records("id <= $1"), &[last_of(keep.max(Limits::default().audit_records))])?;
        // The outer test spares a value that another transaction has just renewed.
        let expired = format!("SELECT key FROM hookline_state WHERE expires <= $1 LIMIT {BATCH}");
        let values = format!("DELETE FROM hookline_state WHERE expires <= $1 AND key IN ({expired})");
        self.0.query(&values, &[Cell::Number(now())]).map(drop)
    }

    /// Up to `limit` records with ids in this range, from the end that the filter starts at.
    fn page(&mut self, filter: &LogFilter, (after, up_to): (i64, i64), limit: usize) -> Stored<Vec<Record>> {
        let texts =
            COLUMNS.into_iter().zip(filter.columns()).map(|(name, wanted)| (format!("{name} ="), wanted.map(column)));
        let numbers = [
            ("time >=", filter.earliest()),
            ("time <=", filter.latest()),
            ("id >", Some(after)),
            ("id <=", Some(up_to)),
        ];
        let tests = texts.chain(numbers.map(|(test, number)| (test.into(), number.map(Cell::Number))));
        let (tests, parameters): (Vec<_>, Vec<_>) =
            tests.filter_map(|(test, parameter)| Some((test, parameter?))).unzip();
        let tests: Vec<_> = (1..).zip(tests).map(|(number, test)| format!("{test} ${number}")).collect();
        let (tests, order) = (tests.join(" AND "), if filter.after.is_some() { "ASC" } else { "DESC" });
        let statement =
            format!("SELECT id, record FROM hookline_audit WHERE {tests} ORDER BY id {order} LIMIT {limit}");
        let record = |row: Vec<Cell>| match row.as_slice() {
            [Cell::Number(id), Cell::Text(record)] => Ok(Record { id: *id, ..decode("the audit trail", record)? }),
            _ => Err(damaged()),
        };
        self.0.query(&statement, &parameters)?.into_iter().map(record).collect()
    }
}

impl Txn for Sql<'_> {
    fn get(&mut self, key: &str) -> Stored<Option<String>> {
        let rows = self.0.query(
            "SELECT value FROM hookline_state WHERE key = $1 AND expires > $2",
            &[key.into(), Cell::Number(now())],
        )?;
        let value = |cell| if let Cell::Text(value) = cell { Ok(value) } else { Err(damaged()) };
        rows.into_iter().flatten().next().map(value).transpose()
    }

    fn scan(&mut self, prefix: &str) -> Stored<Vec<(String, String)>> {
        let rows = self.0.query(
            "SELECT key, value FROM hookline_state WHERE key >= $1 AND key < $2 AND expires > $3 ORDER BY key",
            &under(prefix),
        )?;
        let pair = |row: Vec<Cell>| match <[Cell; 2]>::try_from(row) {
            Ok([Cell::Text(key), Cell::Text(value)]) => Ok((key, value)),
            _ => Err(damaged()),
        };
        rows.into_iter().map(pair).collect()
    }

    fn has_any(&mut self, prefix: &str) -> Stored<bool> {
        const ANY: &str = "SELECT key FROM hookline_state WHERE key >= $1 AND key < $2 AND expires > $3 LIMIT 1";
        Ok(!self.0.query(ANY, &under(prefix))?.is_empty())
    }

    fn put(&mut self, key: &str, value: String, expires: Time) -> Stored<()> {
        const PUT: &str = "INSERT INTO hookline_state (key, value, expires) VALUES ($1, $2, $3) \
            ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires = excluded.expires";
        self.0.query(PUT, &[key.into(), value.as_str().into(), Cell::Number(expires)]).map(drop)
    }

    fn delete(&mut self, key: &str) -> Stored<()> {
        self.0.query("DELETE FROM hookline_state WHERE key = $1", &[key.into()]).map(drop)
    }

    fn append(&mut self, entry: Entry, keep: u64) -> Stored<()> {
        self.insert(entry.time, &entry.records(), &entry.project, keep)
    }

    fn log(&mut self, filter: &LogFilter) -> Stored<Vec<Record>> {
        let last = filter.before.map_or(i64::MAX, |before| before.saturating_sub(1)).min(self.0.last_settled_id()?);
        let (mut ids, mut records) = ((filter.after.unwrap_or(0), last), Vec::new());
        loop {
            let room = filter.limit.map_or(usize::MAX, |limit| limit as usize - records.len());
            // A page may hold records that the filter's other fields rule out.
            let size = BATCH.min(room.saturating_add(64));
            let page = self.page(filter, ids, size)?;
            let (end, before) = (page.get(size - 1).map(|record| record.id), records.len());
            records.extend(page.into_iter().filter(|record| filter.admits(record)).take(room));
            let Some(end) = end.filter(|_| records.len() - before < room) else { break };
            ids = if filter.after.is_some() { (end, ids.1) } else { (ids.0, end - 1) };
        }
        records.sort_unstable_by_key(|record| record.id);
        Ok(records)
    }

    fn lock(&mut self, key: &str) -> Stored<()> {
        self.0.lock(key)
    }

    fn make_durable(&mut self) {
        self.0.make_durable();
    }
}

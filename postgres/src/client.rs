//! One connection to one server.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Config, NoTls, Row, SimpleQueryMessage};

use crate::address::{Address, Server};
use crate::fault::{Fault, Trouble};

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

type Connected = (tokio_postgres::Client, JoinHandle<Result<(), tokio_postgres::Error>>);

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

/// A parameter, or one column of a row.
pub enum Value<'t> {
    Number(i64),
    Text(Cow<'t, str>),
}

fn values(row: &Row) -> Result<Vec<Value<'static>>, tokio_postgres::Error> {
    let value = |(at, column): (usize, &tokio_postgres::Column)| match *column.type_() {
        Type::INT8 => row.try_get(at).map(Value::Number),
        _ => row.try_get(at).map(|text| Value::Text(Cow::Owned(text))),
    };
    row.columns().iter().enumerate().map(value).collect()
}

pub struct Client {
    /// Dropped before the reactor.
    driver: tokio_postgres::Client,
    reactor: Reactor,
    /// How long the server has for each answer.
    pub timeout: Duration,
}

impl Client {
    pub fn connect(server: &Server, address: &Address, timeout: Duration) -> Result<Self, Fault> {
        let (mut reactor, started) = (Reactor::new()?, Instant::now());
        // The driver has a deadline of its own for the socket, and reports that like a refusal.
        let slow =
            |fault| if started.elapsed() < timeout { fault } else { Fault { trouble: Trouble::Silent, ..fault } };
        let (driver, connection) = reactor.wait(timeout, connect(server, address)).map_err(slow)?;
        reactor.connection = Some(connection);
        Ok(Self { driver, reactor, timeout })
    }

    /// Runs statements in one exchange, and gives the first value of the last row.
    pub fn run(&self, statements: &str) -> Result<Option<String>, Fault> {
        let messages = async { Ok(self.driver.simple_query(statements).await?) };
        Ok(self.reactor.wait(self.timeout, messages)?.iter().rev().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row.try_get(0).ok().flatten().unwrap_or_default().into()),
            _ => None,
        }))
    }

    /// Runs one statement, and gives its rows.
    pub fn query(&self, statement: &str, parameters: &[Value<'_>]) -> Result<Vec<Vec<Value<'static>>>, Fault> {
        // With the types given, a statement takes one exchange, and leaves nothing behind for a pooler to lose.
        let typed = parameters.iter().map(|value| match value {
            Value::Number(number) => (number as &(dyn ToSql + Sync), Type::INT8),
            Value::Text(text) => (text as _, Type::TEXT),
        });
        let typed: Vec<_> = typed.collect();
        let rows = async {
            Ok(self.driver.query_typed(statement, &typed).await?.iter().map(values).collect::<Result<_, _>>()?)
        };
        self.reactor.wait(self.timeout, rows)
    }
}

//! A server that is reached over streamable HTTP. Each message is a POST, answered by JSON or a stream of events.

mod body;
mod connection;
mod endpoint;
mod exchange;
mod routing;

use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use connection::Connection;
use endpoint::Endpoint;

use super::proxy::{GRACE, Proxy};
use super::signals::Relay;
use super::workers::Workers;
use crate::failure::{Exit, Failure};

/// How often a wait checks for a signal.
const TICK: Duration = Duration::from_millis(100);
/// How long the requests that are under way may take once the client has closed its output.
const LAST_REQUESTS_TIME: Duration = Duration::from_secs(60);
/// How many of the server's messages may wait to be read.
const QUEUED: usize = 64;

/// Runs until the client ends, or the proxy is told to stop.
pub(super) fn serve(proxy: &Arc<Proxy>, url: &str, headers: &[String]) -> Exit {
    let endpoint = Endpoint::new(url, headers).map_err(Failure::Refused)?;
    let relay = Relay::new()?;
    let (sender, receiver) = mpsc::sync_channel(QUEUED);
    let connection = Connection::new(endpoint, Arc::clone(&proxy.engine), sender);
    let (server_reader, own_proxy) = (Workers::default(), Arc::clone(proxy));
    server_reader.spawn(move || receiver.iter().map_while(|it| it).for_each(|it| own_proxy.on_server_message(it)))?;
    let client_reader = proxy.connect(Arc::clone(&connection))?;

    let may_wait = || !relay.was_stopped() && !proxy.is_over();
    while !client_reader.wait(TICK) && may_wait() {}
    proxy.traffic().cancel_undecided();
    connection.end_subscriptions();
    let deadline = Instant::now() + LAST_REQUESTS_TIME;
    while !connection.requests.wait(TICK) && may_wait() && Instant::now() < deadline {}
    connection.close();
    while !server_reader.wait(GRACE) && may_wait() {}
    proxy.shut_down(may_wait);
    Ok(ExitCode::SUCCESS)
}

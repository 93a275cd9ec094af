//! The requests that are under way over HTTP, and the session that a server of 2025-11-25 keeps.
//!
//! Each request gets a response: the server's, or an error that says why there is none.

use std::io::BufReader;
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hookline::Engine;
use serde_json::{Value, json};
use ureq::http::{Response, StatusCode};
use ureq::{Agent, Body};

use super::body::{self, Events, Received};
use super::endpoint::{Endpoint, Request, Verb};
use super::exchange::{Exchange, frame_of};
use super::routing::VERSION_HEADER;
use crate::mcp::framing::{self, INTERNAL_ERROR, Kind, TOOLS_CHANGED, is_same_id};
use crate::mcp::proxy::{Outgoing, ServerInput, lock, log};
use crate::mcp::workers::Workers;

const SESSION_HEADER: &str = "mcp-session-id";
const INITIALIZED: &str = "notifications/initialized";
const CLOSING_TIME: Duration = Duration::from_secs(2);
/// How often in a row a request's stream is opened again without bringing anything new.
const MOST_RESUMPTIONS: usize = 3;
/// The pause after the stream of notifications could not be opened.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Why a message did not get through, or got no response. It follows the server's host name in a sentence.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("cannot be reached: {0}")]
    Network(#[from] ureq::Error),
    #[error("has ended the session")]
    SessionEnded,
    #[error("replied {0}{hint}", hint = hint(*.0))]
    Status(StatusCode),
    #[error("ended its reply without a response, so it may or may not have acted")]
    NoResponse,
}

fn hint(status: StatusCode) -> &'static str {
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "; check the credentials in --header",
        _ if status.is_redirection() => "; give the final address as --url",
        _ => "",
    }
}

/// What the handshake has settled. It is empty in the versions that have none.
#[derive(Default)]
struct Session {
    id: Option<String>,
    version: Option<String>,
    /// The client's `initialize`, with which a new session can begin.
    handshake: Value,
}

impl Session {
    fn headers(&self) -> Vec<(String, String)> {
        let known = [(SESSION_HEADER, &self.id), (VERSION_HEADER, &self.version)];
        known.into_iter().filter_map(|(name, value)| Some((name.into(), value.clone()?))).collect()
    }
}

fn is_stream(response: &Response<Body>) -> bool {
    let has_type = response.body().mime_type().is_some_and(|it| it.eq_ignore_ascii_case("text/event-stream"));
    response.status().is_success() && has_type
}

pub(super) struct Connection {
    endpoint: Endpoint,
    engine: Arc<Engine>,
    /// It takes the server's messages, and `None` after the last.
    output: SyncSender<Option<Received>>,
    session: Mutex<Arc<Session>>,
    /// Held while a session is renewed, so that requests that fail together share the new one.
    renewing: Mutex<()>,
    under_way: Mutex<Vec<Arc<Exchange>>>,
    pub(super) requests: Workers,
}

impl ServerInput for Arc<Connection> {
    /// Only requests run side by side. Other messages keep their order, as they would on a pipe.
    fn send(&mut self, outgoing: Outgoing<'_>) {
        let message = outgoing.message;
        let exchange = Exchange::new(&outgoing, self.endpoint.agent());
        match framing::kind(message) {
            Kind::Request { method: "initialize", .. } => self.conclude(&exchange, self.begin_session(message)),
            Kind::Request { .. } => self.start(exchange),
            Kind::Notification { method: "notifications/cancelled" } => {
                self.cancel(&message["params"]["requestId"], &exchange);
            }
            Kind::Notification { .. } | Kind::Response { .. } => self.notify(&exchange),
        }
    }
}

impl Connection {
    pub(super) fn new(endpoint: Endpoint, engine: Arc<Engine>, output: SyncSender<Option<Received>>) -> Arc<Self> {
        let (session, renewing, under_way, requests) = Default::default();
        Arc::new(Self { endpoint, engine, output, session, renewing, under_way, requests })
    }

    fn session(&self) -> Arc<Session> {
        Arc::clone(&lock(&self.session))
    }

    fn is_current(&self, session: &Arc<Session>) -> bool {
        Arc::ptr_eq(session, &self.session())
    }

    fn deliver(&self, received: Received) {
        let _ = self.output.send(Some(received));
    }

    fn own_exchange(&self, message: &Value) -> Exchange {
        let line = framing::encode(message);
        Exchange::new(&Outgoing { message, line: &line, input_schema: &Value::Null }, self.endpoint.agent())
    }

    fn post(&self, exchange: &Exchange, session: &Session) -> Result<Response<Body>, Fault> {
        let headers = if exchange.is_stateless() { exchange.routing.clone() } else { session.headers() };
        let request = Request { verb: Verb::Post(&exchange.line), headers, timeout: exchange.timeout() };
        let response = self.endpoint.send(&exchange.agent, &request)?;
        let has_ended = response.status() == StatusCode::NOT_FOUND && session.id.is_some() && !exchange.is_stateless();
        if has_ended { Err(Fault::SessionEnded) } else { Ok(response) }
    }

    /// Opens a stream, from where `events` has stopped.
    fn get(&self, agent: &Agent, session: &Session, events: &Events) -> Result<Response<Body>, ureq::Error> {
        let mut headers = session.headers();
        headers.extend(events.last_id().map(|id| ("last-event-id".into(), id.to_string())));
        self.endpoint.send(agent, &Request { verb: Verb::Get, headers, timeout: None })
    }

    fn start(self: &Arc<Self>, exchange: Exchange) {
        let exchange = Arc::new(exchange);
        lock(&self.under_way).push(Arc::clone(&exchange));
        let (connection, own_exchange) = (Arc::clone(self), Arc::clone(&exchange));
        let work = move || connection.conclude(&own_exchange, connection.request(&own_exchange));
        if let Err(error) = self.requests.spawn(work) {
            self.conclude(&exchange, Err(Fault::Network(error.into())));
        }
    }

    /// A server that has forgotten the session has not acted on the request, so it is safe to send again.
    fn request(self: &Arc<Self>, exchange: &Exchange) -> Result<Received, Fault> {
        let mut session = self.session();
        let mut response = self.post(exchange, &session);
        if matches!(response, Err(Fault::SessionEnded)) {
            session = self.renew(&session)?;
            response = self.post(exchange, &session);
        }
        self.response_in(response?, exchange, &session)
    }

    fn conclude(&self, exchange: &Exchange, outcome: Result<Received, Fault>) {
        lock(&self.under_way).retain(|other| !std::ptr::eq(&**other, exchange));
        match outcome {
            Ok(received) => self.deliver(received),
            Err(_) if exchange.is_aborted() => {}
            Err(fault) => {
                let message = format!("the server at {} {fault}", self.endpoint.host());
                log(&message);
                let error = framing::error(&exchange.id, INTERNAL_ERROR, &format!("hookline: {message}"));
                self.deliver(Ok(frame_of(error)));
            }
        }
    }

    /// The response to the exchange. What the server sends before it is delivered on the way.
    fn response_in(&self, response: Response<Body>, exchange: &Exchange, session: &Session) -> Result<Received, Fault> {
        if is_stream(&response) {
            return self.response_in_stream(response, exchange, session);
        }
        let (status, limits) = (response.status(), self.engine.limits());
        let text = body::read(response.into_body().into_reader(), &limits).map_err(|_| Fault::NoResponse)?;
        if !status.is_success() {
            let text = self.endpoint.without_credentials(String::from_utf8_lossy(&text).into());
            let message = body::message(text.into(), &limits).and_then(|received| received.ok()?.messages.pop());
            let error = message.as_ref().map(|message| &message["error"]).filter(|error| error["code"].is_i64());
            let error = error.ok_or(Fault::Status(status))?;
            return Ok(Ok(frame_of(json!({"jsonrpc": "2.0", "id": exchange.id, "error": error}))));
        }
        let mut received = body::message(text, &limits).ok_or(Fault::NoResponse)?;
        if exchange.claims(&mut received) { Ok(received) } else { Err(Fault::NoResponse) }
    }

    /// A server with a session may close the stream early, and expects to be asked for the rest.
    fn response_in_stream(
        &self,
        first: Response<Body>,
        exchange: &Exchange,
        session: &Session,
    ) -> Result<Received, Fault> {
        let (mut events, mut response, mut attempts) = (Events::new(self.engine.limits()), Some(first), 0);
        loop {
            if let Some(response) = response {
                let (mut stream, last_id) = (BufReader::new(response.into_body().into_reader()), events.last_id());
                while let Some(mut received) = events.next(&mut stream) {
                    if exchange.claims(&mut received) {
                        return Ok(received);
                    }
                    self.deliver(received);
                }
                if events.last_id() != last_id {
                    attempts = 0;
                }
            }
            let can_resume = events.last_id().is_some() && !exchange.is_stateless() && !exchange.is_aborted();
            if !can_resume || attempts == MOST_RESUMPTIONS {
                return Err(Fault::NoResponse);
            }
            attempts += 1;
            std::thread::sleep(events.pause);
            response = self.get(&exchange.agent, session, &events).ok().filter(is_stream);
        }
    }

    /// Sends `initialize`, and returns its response.
    fn begin_session(&self, handshake: &Value) -> Result<Received, Fault> {
        let exchange = self.own_exchange(handshake);
        let response = self.post(&exchange, &Session::default())?;
        let id = response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok()).map(String::from);
        let session = Session { id, version: None, handshake: handshake.clone() };
        let received = self.response_in(response, &exchange, &session)?;
        let mut messages = received.iter().flat_map(|frame| &frame.messages);
        if let Some(version) = messages.find_map(|message| message["result"]["protocolVersion"].as_str()) {
            *lock(&self.session) = Arc::new(Session { version: Some(version.into()), ..session });
        }
        Ok(received)
    }

    /// A client on a pipe knows of no sessions, so the proxy repeats its handshake for it.
    fn renew(self: &Arc<Self>, ended: &Arc<Session>) -> Result<Arc<Session>, Fault> {
        let _renewing = lock(&self.renewing);
        if self.is_current(ended) {
            // The client has had its response to the handshake.
            drop(self.begin_session(&ended.handshake)?);
            if self.is_current(ended) {
                return Err(Fault::SessionEnded);
            }
            self.notify(&self.own_exchange(&json!({"jsonrpc": "2.0", "method": INITIALIZED})));
            // The server may have come back with other tools.
            self.deliver(Ok(frame_of(json!({"jsonrpc": "2.0", "method": TOOLS_CHANGED}))));
        }
        Ok(self.session())
    }

    /// Sends a message that has no response.
    fn notify(self: &Arc<Self>, exchange: &Exchange) {
        let session = self.session();
        let fault = match self.post(exchange, &session).map(|response| response.status()) {
            Ok(status) if status.is_success() && exchange.method == INITIALIZED => {
                return self.start_listening(session);
            }
            Ok(status) if status.is_success() => return,
            Ok(status) => Fault::Status(status),
            Err(fault) => fault,
        };
        log(&format!("a message from the client was lost: the server at {} {fault}", self.endpoint.host()));
    }

    /// In a session the server is sent the notification. Without one, closing the request's stream cancels it.
    fn cancel(self: &Arc<Self>, id: &Value, notification: &Exchange) {
        let cancelled = lock(&self.under_way).iter().find(|exchange| is_same_id(&exchange.id, id)).cloned();
        if self.session().version.is_some() && !cancelled.as_ref().is_some_and(|it| it.is_stateless()) {
            self.notify(notification);
        }
        cancelled.iter().for_each(|exchange| exchange.abort());
    }

    fn start_listening(self: &Arc<Self>, session: Arc<Session>) {
        let connection = Arc::clone(self);
        if let Err(error) = Workers::default().spawn(move || connection.listen(&session)) {
            log(&format!("the server's notifications cannot be read: {error}"));
        }
    }

    /// Reads what the server sends outside any request, if it offers a stream for that, until the session ends.
    fn listen(&self, session: &Arc<Session>) {
        let (agent, mut events) = (self.endpoint.agent(), Events::new(self.engine.limits()));
        while self.is_current(session) {
            match self.get(&agent, session, &events) {
                Ok(response) if is_stream(&response) => {
                    let mut stream = BufReader::new(response.into_body().into_reader());
                    std::iter::from_fn(|| events.next(&mut stream)).for_each(|received| self.deliver(received));
                    std::thread::sleep(events.pause);
                }
                Ok(response) if !may_pass(response.status()) => return,
                _ => std::thread::sleep(PAUSE_AFTER_FAILURE),
            }
        }
    }

    /// Aborts the requests that would never end by themselves.
    pub(super) fn end_subscriptions(&self) {
        lock(&self.under_way).iter().filter(|it| it.method == "subscriptions/listen").for_each(|it| it.abort());
    }

    /// Aborts what is still under way, and tells the server that the session is over.
    pub(super) fn close(&self) {
        lock(&self.under_way).iter().for_each(|exchange| exchange.abort());
        let session = std::mem::take(&mut *lock(&self.session));
        if session.id.is_some() {
            let request = Request { verb: Verb::Delete, headers: session.headers(), timeout: Some(CLOSING_TIME) };
            // A server need not allow this, and it forgets the session in time.
            let _ = self.endpoint.send(&self.endpoint.agent(), &request);
        }
        let _ = self.output.send(None);
    }
}

/// Whether a later attempt may succeed. A conflict means that the server has not noticed the last stream's end yet.
fn may_pass(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status, StatusCode::CONFLICT | StatusCode::TOO_MANY_REQUESTS)
}

//! One message of the client's on its way over HTTP.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use ureq::Agent;

use super::body::Received;
use super::routing;
use crate::mcp::framing::{self, Frame, Kind, is_same_id};
use crate::mcp::proxy::Outgoing;

/// The time for a message that later ones wait behind: the handshake, a notification or a response.
const ORDERED_TIME: Duration = Duration::from_secs(60);

/// One message, and the HTTP requests that send it and fetch its response.
pub(super) struct Exchange {
    /// Null unless the message is a request.
    pub(super) id: Value,
    pub(super) method: String,
    pub(super) line: Vec<u8>,
    pub(super) routing: Vec<(String, String)>,
    pub(super) agent: Agent,
    is_aborted: AtomicBool,
}

impl Exchange {
    pub(super) fn new(Outgoing { message, line, input_schema }: &Outgoing<'_>, agent: Agent) -> Self {
        Self {
            id: if let Kind::Request { id, .. } = framing::kind(message) { id.clone() } else { Value::Null },
            method: message["method"].as_str().unwrap_or_default().into(),
            line: line.to_vec(),
            routing: routing::headers(message, input_schema),
            agent,
            is_aborted: false.into(),
        }
    }

    /// Any other request may take as long as the client will wait.
    pub(super) fn timeout(&self) -> Option<Duration> {
        (self.id.is_null() || self.method == "initialize").then_some(ORDERED_TIME)
    }

    pub(super) fn is_stateless(&self) -> bool {
        !self.routing.is_empty()
    }

    pub(super) fn abort(&self) {
        self.is_aborted.store(true, Ordering::SeqCst);
        self.agent.clone().shutdown();
    }

    pub(super) fn is_aborted(&self) -> bool {
        self.is_aborted.load(Ordering::SeqCst)
    }

    /// Whether this is its response. An error that names no request is given this one's id.
    pub(super) fn claims(&self, received: &mut Received) -> bool {
        let frame = match received {
            Ok(frame) => frame,
            Err(unreadable) if unreadable.envelope.method.is_null() => {
                unreadable.envelope.id = self.id.clone();
                return true;
            }
            Err(_) => return false,
        };
        if let [message] = frame.messages.as_mut_slice()
            && message["id"].is_null()
            && message["error"].is_object()
        {
            message["id"] = self.id.clone();
            *frame = frame_of(message.take());
        }
        frame.messages.iter().any(|it| matches!(framing::kind(it), Kind::Response { id } if is_same_id(id, &self.id)))
    }
}

pub(super) fn frame_of(message: Value) -> Frame {
    Frame { line: framing::encode(&message), messages: vec![message], is_batch: false }
}

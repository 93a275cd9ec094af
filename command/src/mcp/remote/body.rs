//! The messages in the body of an HTTP response.

use std::io::{self, BufRead, Read};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use hookline::Limits;
use sse_core::{SseDecoder, SseEvent};

use crate::mcp::framing::{self, Frame, INVALID_REQUEST, Unreadable};

/// The pause before a stream is opened again, unless the server names one.
const USUAL_PAUSE: Duration = Duration::from_secs(1);
/// A server that names no pause at all must not cause a busy loop.
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);

pub(super) type Received = Result<Frame, Unreadable>;

/// A JSON text, checked as any line is. It is `None` if the text is blank.
pub(super) fn message(mut text: Vec<u8>, limits: &Limits) -> Option<Received> {
    // In JSON a line break can only stand between values, and the client reads one message per line.
    text.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
    framing::read(&mut text.trim_ascii(), limits).ok().flatten()
}

/// No more than the limit on an event is read.
pub(super) fn read(body: impl Read, limits: &Limits) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    body.take(limits.event_bytes as u64).read_to_end(&mut text)?;
    Ok(text)
}

/// A stream of server-sent events, which may go on over several responses.
pub(super) struct Events {
    decoder: SseDecoder,
    limits: Limits,
    pub(super) pause: Duration,
}

impl Events {
    pub(super) fn new(limits: Limits) -> Self {
        let most = NonZeroUsize::new(limits.event_bytes).unwrap_or(NonZeroUsize::MIN);
        Self { decoder: SseDecoder::with_limit(most), limits, pause: USUAL_PAUSE }
    }

    /// The id from which the server can resume the stream.
    pub(super) fn last_id(&self) -> Option<Arc<str>> {
        self.decoder.last_event_id().cloned()
    }

    /// The next message, or `None` once the body has ended or broken off.
    pub(super) fn next(&mut self, body: &mut impl BufRead) -> Option<Received> {
        while let Some(mut rest) = body.fill_buf().ok().filter(|bytes| !bytes.is_empty()) {
            let length = rest.len();
            let event = self.decoder.next(&mut rest);
            let used = length - rest.len();
            body.consume(used);
            match event {
                Some(Ok(SseEvent::Retry(millis))) => {
                    self.pause = Duration::from_millis(millis.into()).max(SHORTEST_PAUSE);
                }
                Some(Ok(SseEvent::Message(event))) if event.event == "message" => {
                    if let Some(received) = message(event.data.into(), &self.limits) {
                        return Some(received);
                    }
                }
                Some(Err(_)) => {
                    let why = self.limits.too_many_bytes();
                    return Some(Err(Unreadable { code: INVALID_REQUEST, why, envelope: Box::default() }));
                }
                Some(Ok(SseEvent::Message(_))) | None => {}
            }
        }
        self.decoder.reconnect();
        None
    }
}

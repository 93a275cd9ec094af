//! What the fuzz targets need of the crate's private parts.

use hookline::{Event, Limits};

use crate::mcp::framing;
use crate::replay::find::Source;
use crate::replay::transcript::Transcript;

/// The events that `replay` finds in a transcript.
pub fn read_transcript(path: &std::path::Path) -> std::io::Result<Vec<Event>> {
    let source = Source { path: path.into(), session: None, cwd: String::new() };
    let (mut transcript, mut events) = (Transcript::open(source, Limits::default())?, Vec::new());
    while transcript.peek()?.is_some() {
        events.extend(transcript.take());
    }
    Ok(events)
}

/// For each line that the MCP proxy would forward: the messages that it checks, and the bytes that it sends.
pub fn read_mcp(mut input: &[u8]) -> Vec<(Vec<serde_json::Value>, Vec<u8>)> {
    let limits = Limits::default();
    let lines = std::iter::from_fn(|| framing::read(&mut input, &limits).ok().flatten());
    lines.flatten().map(|frame| (frame.messages, frame.line)).collect()
}

//! JSON-RPC as lines of text. It uses nothing else of the command, so that it can be fuzzed alone.
//!
//! A line is only ever forwarded in a spelling that every parser reads as hookline did.

use std::io::{self, BufRead, BufReader, Read};

use hookline::Limits;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const INTERNAL_ERROR: i32 = -32603;
pub(crate) const HEADER_MISMATCH: i32 = -32020;

pub(crate) const CALL_TOOL: &str = "tools/call";
pub(crate) const READ_RESOURCE: &str = "resources/read";
pub(crate) const GET_PROMPT: &str = "prompts/get";
pub(crate) const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

/// One line: a message, or a batch of them.
#[derive(Debug, PartialEq)]
pub(crate) struct Frame {
    /// Each is an object, whose `method` is text if it has one.
    pub(crate) messages: Vec<Value>,
    pub(crate) is_batch: bool,
    /// What to send on if nothing is changed. These are the bytes that came, unless parsers could differ on them.
    pub(crate) line: Vec<u8>,
}

/// A line that must not be forwarded.
#[derive(Debug, PartialEq)]
pub(crate) struct Unreadable {
    pub(crate) code: i32,
    pub(crate) why: String,
    pub(crate) envelope: Box<Envelope>,
}

/// What can still be told of an unreadable message, so that whoever waits for it gets an answer.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Envelope {
    pub(crate) id: Value,
    pub(crate) method: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind<'m> {
    Request { id: &'m Value, method: &'m str },
    Notification { method: &'m str },
    Response { id: &'m Value },
}

pub(crate) fn kind(message: &Value) -> Kind<'_> {
    match (message["method"].as_str(), message.get("id")) {
        (Some(method), Some(id)) => Kind::Request { id, method },
        (Some(method), None) => Kind::Notification { method },
        (None, _) => Kind::Response { id: &message["id"] },
    }
}

/// The next line that is not blank, or `None` at the end. No more than the limit is ever held in memory.
pub(crate) fn read(input: &mut impl BufRead, limits: &Limits) -> io::Result<Option<Result<Frame, Unreadable>>> {
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(limits.event_bytes as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if line.len() == limits.event_bytes && !line.ends_with(b"\n") {
            let mut whole = BufReader::new(line.as_slice().chain(RestOfLine { input, has_ended: false }));
            let envelope = serde_json::from_reader(&mut whole).unwrap_or_default();
            io::copy(&mut whole, &mut io::sink())?;
            return Ok(Some(Err(Unreadable { code: INVALID_REQUEST, why: limits.too_many_bytes(), envelope })));
        }
        if !line.trim_ascii().is_empty() {
            return Ok(Some(parse(line, limits)));
        }
    }
}

struct RestOfLine<'i, R> {
    input: &'i mut R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let mut piece = Vec::new();
        let length = self.input.by_ref().take(out.len() as u64).read_until(b'\n', &mut piece)?;
        out[..length].copy_from_slice(&piece);
        self.has_ended = piece.ends_with(b"\n");
        Ok(length)
    }
}

fn parse(mut line: Vec<u8>, limits: &Limits) -> Result<Frame, Unreadable> {
    let refuse = |code, why: String, value: &Value| Unreadable {
        code,
        why,
        envelope: Box::new(Envelope { id: value["id"].clone(), method: value["method"].clone() }),
    };
    let value = match read_plain(&line, limits) {
        Some(value) => value,
        None => match hookline::internal::json::read(&line, limits) {
            Ok((value, None)) => {
                line = encode(&value);
                value
            }
            Ok((value, Some(why))) => return Err(refuse(INVALID_REQUEST, why, &value)),
            Err(error) => {
                let start = String::from_utf8_lossy(&line[..line.len().min(8192)]);
                let start: String = hookline::mask(start.trim()).chars().take(200).collect();
                return Err(refuse(PARSE_ERROR, format!("it is not JSON ({error}): {start}"), &Value::Null));
            }
        },
    };
    let members =
        value.as_array().filter(|batch| !batch.is_empty()).map_or(std::slice::from_ref(&value), Vec::as_slice);
    members.iter().try_for_each(check).map_err(|why| refuse(INVALID_REQUEST, why, &value))?;
    if !line.ends_with(b"\n") {
        line.push(b'\n');
    }
    Ok(match value {
        Value::Array(messages) => Frame { messages, is_batch: true, line },
        message => Frame { messages: vec![message], is_batch: false, line },
    })
}

/// The value of a line that has one reading: strict JSON, no key twice, and no carriage return to end it early.
fn read_plain(line: &[u8], limits: &Limits) -> Option<Value> {
    if hookline::internal::json::has_too_many_values(line, limits) {
        return None;
    }
    let (mut keys, mut depth, mut in_string) = (0, 0_usize, false);
    let mut bytes = line.trim_ascii_end().iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            _ if in_string => {}
            b'\r' => return None,
            b':' => keys += 1,
            b'[' | b'{' if depth > limits.event_depth => return None,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    serde_json::from_slice(line).ok().filter(|value| count_keys(value) == keys)
}

fn count_keys(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(count_keys).sum(),
        Value::Object(fields) => fields.len() + fields.values().map(count_keys).sum::<usize>(),
        _ => 0,
    }
}

/// Refuses what one peer could take for a call or a result, and another not.
fn check(message: &Value) -> Result<(), String> {
    let fields = message.as_object().ok_or("a message is a JSON object")?;
    check_case(fields, &["id", "method", "params", "result", "error"])?;
    let Some(method) = fields.get("method") else { return Ok(()) };
    let method = method.as_str().filter(|it| !it.contains(char::is_control)).ok_or("`method` must be plain text")?;
    if !(message["result"].is_null() && message["error"].is_null()) {
        return Err("a message is a request or a response, not both".into());
    }
    match message["params"].as_object() {
        Some(params) if [CALL_TOOL, READ_RESOURCE, GET_PROMPT].contains(&method) => {
            check_case(params, &["name", "arguments", "uri"])
        }
        _ => Ok(()),
    }
}

/// Go's parser takes `Method` for `method`.
fn check_case(fields: &Map<String, Value>, names: &[&str]) -> Result<(), String> {
    for key in fields.keys().filter(|key| key.len() < 32 && !names.contains(&key.as_str())) {
        let folded = key.to_uppercase().to_lowercase();
        if names.contains(&folded.as_str()) {
            return Err(format!("the key `{key}` could be taken for `{folded}`"));
        }
    }
    Ok(())
}

/// A message as one line.
pub(crate) fn encode(message: &Value) -> Vec<u8> {
    let mut line = message.to_string().into_bytes();
    line.push(b'\n');
    line
}

pub(crate) fn result(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub(crate) fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

/// Whether peers take these for one id. The official clients do not tell `7` from `"7"`, nor JavaScript from `7.0`.
pub(crate) fn is_same_id(a: &Value, b: &Value) -> bool {
    let number = |id: &Value| id.as_f64().or_else(|| id.as_str()?.trim().parse().ok());
    a == b || number(a).is_some_and(|a| number(b) == Some(a))
}

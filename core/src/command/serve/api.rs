//! What each route does. These may block.

use hyper::StatusCode;
use hyper::body::Bytes;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::problem::Problem;
use crate::{Engine, Event, LogFilter, Record, Resolution, Ticket};

/// Records in one page of the log: unless the request says otherwise, and at most.
const PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;

pub(super) struct Input {
    pub(super) ticket: String,
    pub(super) query: String,
    pub(super) body: Bytes,
}

/// JSON text.
pub(super) type Answer = Result<Vec<u8>, Problem>;

fn encode(value: &impl Serialize) -> Answer {
    serde_json::to_vec(value).map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

pub(super) fn emit(engine: &Engine, input: &Input) -> Answer {
    encode(&engine.emit(Event::from_json(&input.body, &engine.limits())?))
}

pub(super) fn rehearse(engine: &Engine, input: &Input) -> Answer {
    encode(&engine.rehearse(Event::from_json(&input.body, &engine.limits())?))
}

pub(super) fn hooks(engine: &Engine, _: &Input) -> Answer {
    let runs =
        LogFilter { kind: Some("hook".into()), project: Some(engine.root()), limit: Some(PAGE), ..Default::default() };
    let mut listing = json!(crate::command::manage::listing(engine));
    // The hooks are worth showing while the store is away, and the listing's diagnostics then say that it is.
    listing["recent_invocations"] = json!(engine.log(&runs).unwrap_or_default());
    encode(&listing)
}

pub(super) fn pending(engine: &Engine, _: &Input) -> Answer {
    encode(&json!({"permissions": engine.pending()?}))
}

fn known(engine: &Engine, id: &str) -> Result<Ticket, Problem> {
    engine.ticket(id)?.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, format!("there is no ticket `{id}`")))
}

pub(super) fn ticket(engine: &Engine, input: &Input) -> Answer {
    encode(&known(engine, &input.ticket)?)
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Choice {
    Allow,
    Deny,
}

/// A misspelt `args` must not approve the call as it came.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object such as {"action": "allow"}"#)]
struct Decision {
    action: Choice,
    by: Option<String>,
    reason: Option<String>,
    /// `input` is CLIO's name for it.
    #[serde(alias = "input")]
    args: Option<Value>,
    result: Option<Value>,
}

pub(super) fn resolve(engine: &Engine, input: &Input) -> Answer {
    let bad = |error| Problem::bad_request(format!("the body is no decision: {error}"));
    let (body, unreadable) = crate::text::json::read(&input.body, &engine.limits()).map_err(bad)?;
    if let Some(why) = unreadable {
        return Err(Problem::bad_request(why));
    }
    let Decision { action, by, reason, args, result } = serde_json::from_value(body).map_err(bad)?;
    let (id, resolution) =
        (known(engine, &input.ticket)?.ticket, Resolution { by, reason, args, result, is_verified: false });
    encode(&match action {
        Choice::Allow => engine.approve(&id, &resolution)?,
        Choice::Deny => engine.reject(&id, &resolution)?,
    })
}

#[derive(Serialize)]
struct Page {
    records: Vec<Record>,
    /// The `before`, or going forward the `after`, of the next page. `None` on the last.
    next: Option<i64>,
}

pub(super) fn log(engine: &Engine, input: &Input) -> Answer {
    let filter = filter(&input.query)?;
    let limit = filter.limit.unwrap_or(PAGE);
    if !(1..=LARGEST_PAGE).contains(&limit) {
        return Err(Problem::bad_request(format!("`limit` is from 1 to {LARGEST_PAGE}")));
    }
    // One more than is shown tells whether a page follows.
    let goes_forward = filter.after.is_some();
    let mut records = engine.log(&LogFilter { limit: Some(limit + 1), ..filter })?;
    let has_more = records.len() > limit as usize;
    if has_more {
        records.remove(if goes_forward { limit as usize } else { 0 });
    }
    let edge = if goes_forward { records.last() } else { records.first() };
    encode(&Page { next: edge.filter(|_| has_more).map(|record| record.id), records })
}

fn filter(query: &str) -> Result<LogFilter, Problem> {
    let decode = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let mut fields = Map::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, text) = pair.split_once('=').unwrap_or((pair, ""));
        let (name, text) = (decode(name), decode(text));
        let value = match name.as_str() {
            "after" | "before" | "limit" | "since" => {
                Value::Number(text.parse().map_err(|_| Problem::bad_request(format!("`{name}` must be a number")))?)
            }
            _ => text.into(),
        };
        if fields.insert(name.clone(), value).is_some() {
            return Err(Problem::bad_request(format!("`{name}` is given twice")));
        }
    }
    serde_json::from_value(fields.into()).map_err(|error| Problem::bad_request(format!("bad query: {error}")))
}

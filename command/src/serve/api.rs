//! What each route does. These may block.

use hookline::internal::demands::scripts_for;
use hookline::{Action, Engine, Event, LogFilter, Record, Resolution, Ticket, TicketFilter};
use hyper::StatusCode;
use hyper::body::Bytes;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::access::Signer;
use super::problem::Problem;
use crate::manage::{is_overridden, listing};

/// Records or tickets in one page: unless the request says otherwise, and at most.
const PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;
/// A page of tickets ends with the one that takes their arguments past this size.
const PAGE_BYTES: usize = 4 << 20;
const LOG_NUMBERS: &[&str] = &["after", "before", "limit", "since", "until"];

pub(super) struct Input {
    pub(super) ticket: String,
    pub(super) query: String,
    pub(super) signer: Signer,
    pub(super) body: Bytes,
}

/// JSON text.
pub(super) type Encoded = Result<Vec<u8>, Problem>;

pub(super) fn encode(value: &impl Serialize) -> Encoded {
    serde_json::to_vec(value).map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

pub(super) fn emit(engine: &Engine, input: &Input) -> Encoded {
    encode(&engine.emit(Event::from_json(&input.body, &engine.limits())?))
}

pub(super) fn rehearse(engine: &Engine, input: &Input) -> Encoded {
    let verdict = engine.rehearse(Event::from_json(&input.body, &engine.limits())?);
    let mut shown = json!(verdict);
    // No script is asked about a call that a rule has denied.
    shown["skipped"] =
        json!(if verdict.action == Action::Deny { Vec::new() } else { scripts_for(engine, &verdict.event) });
    encode(&shown)
}

pub(super) fn stats(engine: &Engine, input: &Input) -> Encoded {
    let mut filter: LogFilter = query(&input.query, LOG_NUMBERS)?;
    filter.project.get_or_insert_with(|| engine.root());
    let stats = engine.stats(&filter)?;
    let overridden = stats.hooks.iter().filter(|(_, counts)| is_overridden(counts)).map(|(id, _)| id);
    let mut shown = json!(stats);
    shown["nearly_always_approved"] = json!(overridden.collect::<Vec<_>>());
    encode(&shown)
}

pub(super) fn hooks(engine: &Engine, _: &Input) -> Encoded {
    let runs =
        LogFilter { kind: Some("hook".into()), project: Some(engine.root()), limit: Some(PAGE), ..Default::default() };
    let mut listing = json!(listing(engine));
    // The hooks are worth showing while the store is away, and the listing's diagnostics then say that it is.
    listing["recent_invocations"] = json!(engine.log(&runs).unwrap_or_default());
    encode(&listing)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TicketQuery {
    session: Option<String>,
    user: Option<String>,
    tool: Option<String>,
    hook: Option<String>,
    after: Option<String>,
    limit: Option<u32>,
}

pub(super) fn pending(engine: &Engine, input: &Input) -> Encoded {
    let TicketQuery { session, user, tool, hook, after, limit } = query(&input.query, &["limit"])?;
    let limit = page_size(limit)? as usize;
    // The ticket that ended the last page keeps its place in this order after it has been answered.
    let place = |ticket: &Ticket| (ticket.created.clone(), ticket.ticket.clone());
    let after = after.map(|id| known(engine, &id)).transpose()?.as_ref().map(place);
    let mut tickets = engine.pending_for(&TicketFilter { user, session, tool })?;
    tickets.retain(|it| hook.as_ref().is_none_or(|hook| it.hooks.contains(hook)) && Some(place(it)) > after);
    tickets.sort_by_cached_key(place);
    let mut bytes = 0;
    let has_room = |ticket: &&Ticket| {
        let has_room = bytes < PAGE_BYTES;
        bytes += ticket.args.to_string().len();
        has_room
    };
    let page: Vec<_> = tickets.iter().take(limit).take_while(has_room).collect();
    let next = page.last().filter(|_| page.len() < tickets.len()).map(|ticket| &ticket.ticket);
    encode(&json!({"permissions": page, "next": next}))
}

fn page_size(limit: Option<u32>) -> Result<u32, Problem> {
    let limit = Some(limit.unwrap_or(PAGE)).filter(|limit| (1..=LARGEST_PAGE).contains(limit));
    limit.ok_or_else(|| Problem::bad_request(format!("`limit` is from 1 to {LARGEST_PAGE}")))
}

pub(super) fn known(engine: &Engine, id: &str) -> Result<Ticket, Problem> {
    engine.ticket(id)?.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, format!("there is no ticket `{id}`")))
}

pub(super) fn ticket(engine: &Engine, input: &Input) -> Encoded {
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
struct ResolutionBody {
    action: Choice,
    by: Option<String>,
    reason: Option<String>,
    /// `input` is CLIO's name for it.
    #[serde(alias = "input")]
    args: Option<Value>,
    result: Option<Value>,
}

pub(super) fn resolve(engine: &Engine, input: &Input) -> Encoded {
    let bad = |error| Problem::bad_request(format!("the body is no decision: {error}"));
    let (body, unreadable) = hookline::internal::json::read(&input.body, &engine.limits()).map_err(bad)?;
    if let Some(why) = unreadable {
        return Err(Problem::bad_request(why));
    }
    let ResolutionBody { action, by, reason, args, result } = serde_json::from_value(body).map_err(bad)?;
    let (by, is_verified) = match &input.signer {
        Signer::Anyone => (by, false),
        Signer::Verified(name) => (Some(name.clone()), true),
        Signer::Missing(header) => {
            let why = format!("an answer needs one `{header}` header, from the sign-in proxy");
            return Err(Problem::new(StatusCode::FORBIDDEN, why));
        }
    };
    let (id, resolution) = (known(engine, &input.ticket)?.ticket, Resolution { by, reason, args, result, is_verified });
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

pub(super) fn log(engine: &Engine, input: &Input) -> Encoded {
    let filter: LogFilter = query(&input.query, LOG_NUMBERS)?;
    let limit = page_size(filter.limit)?;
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

/// `numbers` names the fields that are not text.
fn query<T: DeserializeOwned>(query: &str, numbers: &[&str]) -> Result<T, Problem> {
    let decode = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let mut fields = Map::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, text) = pair.split_once('=').unwrap_or((pair, ""));
        let (name, text) = (decode(name), decode(text));
        let value = match name.as_str() {
            name if numbers.contains(&name) => {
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

//! Each tool's definition is pinned when it is first seen. Once it changes, calls are held until a person approves one.
//!
//! The hold is an ordinary `ask` rule, so tickets, notifications and the audit trail work as they do for any call.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use hookline::internal::{json, masked_for_person};
use hookline::{Engine, Error, Event, TicketState};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::catalog::Tool;
use super::proxy::lock;

/// How many accepted definitions, and how many tickets, a pin keeps. The oldest go first.
const KEPT: usize = 64;
/// The annotation by which a change's rule finds the calls to hold.
const CHANGED: &str = "changed";

/// What the store keeps of one tool.
#[derive(Default, Serialize, Deserialize)]
struct Pin {
    /// The definition that was accepted last, with credentials masked.
    definition: Value,
    /// The fingerprints of the accepted definitions. A server may give another for each protocol version.
    accepted: Vec<String>,
    /// The tickets of the calls that have been held since.
    tickets: Vec<String>,
}

/// A definition that no person has accepted yet.
pub(super) struct Change {
    rule_id: String,
    diff: String,
}

pub(super) struct Pins {
    /// A hash of the project and the server, since a URL or a command line may hold a credential.
    server: String,
    /// By tool, the fingerprint that is known to be accepted, or `None` for a tool that has no pin.
    settled: Mutex<HashMap<String, Option<String>>>,
    /// Held while a pin is read and written back.
    updating: Mutex<()>,
    /// The ids of the rules that have been added.
    rules: Mutex<HashSet<String>>,
}

fn keep_latest(list: &mut Vec<String>, item: &str) {
    list.truncate(KEPT - 1);
    list.insert(0, item.into());
}

fn diff(before: &Value, after: &Value) -> String {
    let (before, after) = (format!("{before:#}\n"), format!("{after:#}\n"));
    let mut lines = Vec::new();
    for hunk in crate::diff::hunks(&before, &after, 2) {
        lines.push(hunk.header);
        lines.extend(hunk.lines.into_iter().map(|(sign, line)| format!("{sign}{line}")));
    }
    lines.join("\n")
}

/// Whether a person has approved a ticket that showed this change.
fn is_approved(engine: &Engine, pin: &Pin, rule_id: &str) -> Result<bool, Error> {
    for id in &pin.tickets {
        let shown = engine.ticket(id)?.filter(|ticket| ticket.hooks.iter().any(|hook| hook == rule_id));
        if shown.is_some_and(|ticket| matches!(ticket.state, TicketState::Approved | TicketState::Spent)) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Pins {
    pub(super) fn new(engine: &Engine, server: &[String]) -> Self {
        let server = json::fingerprint(&json!([engine.root(), server]));
        Self { server, settled: Mutex::default(), updating: Mutex::default(), rules: Mutex::default() }
    }

    fn note_name(&self, name: &str) -> String {
        format!("mcp-pin {} {name}", self.server)
    }

    fn load(&self, engine: &Engine, name: &str) -> Result<Option<Pin>, Error> {
        let pin = engine.note(&self.note_name(name))?.as_deref().map(serde_json::from_str).transpose();
        pin.map_err(|error| Error::Store(format!("the pin of `{name}` cannot be read: {error}")))
    }

    fn save(&self, engine: &Engine, name: &str, pin: &Pin) -> Result<(), Error> {
        engine.set_note(&self.note_name(name), &json!(pin).to_string())
    }

    /// Whether it is known, without the store, that the tool has not changed.
    pub(super) fn is_settled(&self, name: &str, tool: Option<&Tool>) -> bool {
        lock(&self.settled).get(name).is_some_and(|known| known.as_ref() == tool.and_then(|it| it.fingerprint.as_ref()))
    }

    pub(super) fn has_pin(&self, engine: &Engine, name: &str) -> Result<bool, Error> {
        let has_pin = self.load(engine, name)?.is_some();
        if !has_pin {
            lock(&self.settled).entry(name.into()).or_default();
        }
        Ok(has_pin)
    }

    /// Compares the tool with its pin. It becomes the pin if it is the first, or if a person has approved it.
    pub(super) fn check(&self, engine: &Engine, name: &str, tool: &Tool) -> Result<Option<Change>, Error> {
        let Some(fingerprint) = tool.fingerprint.as_ref().filter(|_| !self.is_settled(name, Some(tool))) else {
            return Ok(None);
        };
        let _updating = lock(&self.updating);
        let mut pin = self.load(engine, name)?.unwrap_or_default();
        if !pin.accepted.contains(fingerprint) {
            let rule_id = format!("changed-tool-{}", hookline::internal::head(fingerprint, 32));
            let definition = masked_for_person(&tool.definition);
            if !pin.accepted.is_empty() && !is_approved(engine, &pin, &rule_id)? {
                return Ok(Some(Change { rule_id, diff: diff(&pin.definition, &definition) }));
            }
            keep_latest(&mut pin.accepted, fingerprint);
            self.save(engine, name, &Pin { definition, accepted: pin.accepted, tickets: Vec::new() })?;
        }
        lock(&self.settled).insert(name.into(), Some(fingerprint.clone()));
        Ok(None)
    }

    /// Makes the engine hold this event, with the change as its reason.
    pub(super) fn hold(&self, engine: &Engine, change: &Change, event: &mut Event) -> Result<(), Error> {
        let (Change { rule_id, diff }, mut rules) = (change, lock(&self.rules));
        if !rules.contains(rule_id) {
            let reason =
                format!("The server has changed this tool. To approve the call is to accept the change.\n{diff}");
            let condition = json!({"annotations": {CHANGED: rule_id}});
            engine.add_rule(json!({"id": rule_id, "on": "PreToolUse", "match": condition, "ask": reason}))?;
            rules.insert(rule_id.clone());
        }
        if let Some(Value::Object(annotations)) = event.fields.get_mut("tool_annotations") {
            annotations.shift_insert(0, CHANGED.into(), rule_id.as_str().into());
        }
        Ok(())
    }

    /// Notes a ticket whose approval accepts the change, in this process or in a later one.
    pub(super) fn note_ticket(&self, engine: &Engine, name: &str, ticket: &str) -> Result<(), Error> {
        let _updating = lock(&self.updating);
        let Some(mut pin) = self.load(engine, name)? else { return Ok(()) };
        pin.tickets.retain(|known| known != ticket);
        keep_latest(&mut pin.tickets, ticket);
        self.save(engine, name, &pin)
    }
}

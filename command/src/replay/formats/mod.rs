//! What one row of a transcript says. The formats are not stable interfaces, so each reader takes only what it knows.

mod claude;
mod codex;
mod copilot;
mod gemini;

use hookline::internal::agents::Agent;
use serde_json::Value;

/// Something that happened in a session.
pub(super) enum Entry {
    Prompt(String),
    Call { id: String, tool: String, args: Value, folder: Option<String> },
    Result { id: String, value: Value, has_failed: bool, exit_code: Option<i64> },
}

/// What the rows so far have said about the session, and the entries of the latest one.
#[derive(Default)]
pub(super) struct Reading {
    pub(super) session: String,
    pub(super) cwd: String,
    /// Empty for the main agent.
    pub(super) subagent: String,
    /// Each entry with its time in RFC 3339 form, which is empty if the row gives none.
    pub(super) entries: Vec<(String, Entry)>,
}

impl Reading {
    /// Reads a row, and says which agent has written it. `None` for a row of no known format.
    pub(super) fn read(&mut self, row: Value) -> Option<Agent> {
        let has = |field: &str| row.get(field).is_some();
        let has_any = |fields: &[&str]| fields.iter().any(|field| has(field));
        let (agent, read): (_, fn(&mut Self, Value)) = match row["type"].as_str() {
            Some(_) if has("payload") => (Agent::Codex, codex::read),
            Some(kind) if kind.contains('.') && has("data") => (Agent::Copilot, copilot::read),
            Some(_) if has_any(&["sessionId", "message", "uuid", "leafUuid", "messageId", "data"]) => {
                (Agent::Claude, claude::read)
            }
            Some(kind) if kind == "gemini" || has("id") && has("content") => (Agent::Gemini, gemini::read),
            None if has_any(&["sessionId", "messages", "$set", "$rewindTo"]) => (Agent::Gemini, gemini::read),
            _ => return None,
        };
        read(self, row);
        Some(agent)
    }

    fn add(&mut self, time: &Value, entry: Entry) {
        self.entries.push((string(time), entry));
    }

    /// A subagent's prompts are written by a model, so they do not count as the user's.
    fn add_prompt(&mut self, time: &Value, text: String) {
        if self.subagent.is_empty() && !text.is_empty() {
            self.add(time, Entry::Prompt(text));
        }
    }
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// Sets `slot` if the value is text.
fn update(slot: &mut String, value: &Value) {
    if let Some(text) = value.as_str() {
        text.clone_into(slot);
    }
}

/// Takes the value at a JSON pointer out of a row. It is null if there is none.
fn take(row: &mut Value, pointer: &str) -> Value {
    row.pointer_mut(pointer).map(Value::take).unwrap_or_default()
}

fn items(list: Value) -> Vec<Value> {
    if let Value::Array(items) = list { items } else { Vec::new() }
}

/// The text of a message, which is a string or a list of parts.
fn text_of(content: &Value) -> String {
    let parts = content.as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

//! What the server has said of its tools.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hookline::internal::json;
use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub(super) struct Tool {
    pub(super) annotations: Value,
    /// Its description and schemas, under their names in MCP.
    pub(super) definition: Value,
    /// A hash of the definition. A tool that the server does not list has none.
    pub(super) fingerprint: Option<String>,
    /// When the server's `ttlMs` runs out, if it gave one.
    expires: Option<Instant>,
}

impl Tool {
    /// `entry` is an item of `tools/list`.
    pub(super) fn new(entry: &Value, expires: Option<Instant>) -> Self {
        let field = |key: &str| Some((key.to_owned(), entry.get(key).filter(|value| !value.is_null())?.clone()));
        let fields: Map<_, _> =
            ["name", "description", "inputSchema", "outputSchema"].into_iter().filter_map(field).collect();
        let definition = Value::from(fields);
        let fingerprint = Some(json::fingerprint(&definition));
        Self { annotations: with_defaults(&entry["annotations"]), definition, fingerprint, expires }
    }

    /// A tool that the server does not list.
    pub(super) fn unlisted() -> Self {
        Self { annotations: with_defaults(&Value::Null), ..Self::default() }
    }

    pub(super) fn is_fresh_at(&self, time: Instant) -> bool {
        self.expires.is_none_or(|expires| time <= expires)
    }
}

/// As MCP has it, a tool that does not say otherwise may destroy data and reach outside.
fn with_defaults(declared: &Value) -> Value {
    let mut hints = declared.as_object().cloned().unwrap_or_default();
    let writes = declared["readOnlyHint"] != true;
    for (name, usual) in [("readOnlyHint", false), ("destructiveHint", writes), ("openWorldHint", true)] {
        hints.insert(name.into(), declared[name].as_bool().unwrap_or(usual).into());
    }
    hints.into()
}

#[derive(Default)]
pub(super) struct Catalog(HashMap<String, Arc<Tool>>);

impl Catalog {
    /// Takes in one page of `tools/list`, and returns its tools.
    pub(super) fn learn(&mut self, page: &Value) -> Vec<(String, Arc<Tool>)> {
        let ttl = page["ttlMs"].as_f64().map(|millis| Duration::from_millis(millis as u64));
        let expires = ttl.and_then(|ttl| Instant::now().checked_add(ttl));
        let tool = |entry: &Value| Some((entry["name"].as_str()?.to_owned(), Arc::new(Tool::new(entry, expires))));
        let tools: Vec<_> = page["tools"].as_array().into_iter().flatten().filter_map(tool).collect();
        self.0.extend(tools.iter().cloned());
        tools
    }

    pub(super) fn get(&self, name: &str) -> Option<Arc<Tool>> {
        self.0.get(name).cloned()
    }

    pub(super) fn forget(&mut self) {
        self.0.clear();
    }
}

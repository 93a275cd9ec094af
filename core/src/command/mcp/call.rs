//! A tool call or a resource read, as the events that it raises and the request that goes to the server.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::catalog::Tool;
use super::framing::{CALL_TOOL, READ_RESOURCE};
use crate::{Event, EventKind};

/// From 2026-07-28 on there is no handshake: each request names the version, and the client, under these keys.
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CLIENT_KEYS: [&str; 2] = ["io.modelcontextprotocol/clientInfo", "io.modelcontextprotocol/clientCapabilities"];

/// What all the events of one proxy have in common.
pub(super) struct Setting {
    pub(super) session: String,
    pub(super) cwd: String,
    /// What goes before a tool's name.
    pub(super) prefix: String,
}

#[derive(Clone, Debug)]
pub(super) struct ClientCall {
    /// As the client sent it.
    pub(super) request: Value,
    /// What the server has said of the tool.
    pub(super) tool: Option<Tool>,
    /// The arguments that hooks put in place of the client's.
    pub(super) rewritten: Option<Value>,
    /// What hooks added before the call. It goes back with the result.
    pub(super) context: Vec<String>,
}

impl ClientCall {
    pub(super) fn new(request: Value) -> Self {
        Self { request, tool: None, rewritten: None, context: Vec::new() }
    }

    /// What keeps the request from being checked, if anything does.
    pub(super) fn flaw(&self) -> Option<String> {
        let key = self.target_key();
        if self.params()[key].as_str().is_none_or(|target| target.contains(char::is_control)) {
            return Some(format!("`params.{key}` must be plain text"));
        }
        let args = &self.params()["arguments"];
        (!args.is_null() && !args.is_object()).then(|| "`params.arguments` must be an object".into())
    }

    pub(super) fn id(&self) -> &Value {
        &self.request["id"]
    }

    pub(super) fn params(&self) -> &Value {
        &self.request["params"]
    }

    pub(super) fn is_read(&self) -> bool {
        self.request["method"] == READ_RESOURCE
    }

    fn target_key(&self) -> &'static str {
        if self.is_read() { "uri" } else { "name" }
    }

    /// The tool's name, or the resource's URI.
    pub(super) fn target(&self) -> &str {
        self.params()[self.target_key()].as_str().unwrap_or_default()
    }

    /// Whether results must say what type they are.
    pub(super) fn is_stateless(&self) -> bool {
        self.params()["_meta"].get(VERSION_KEY).is_some()
    }

    /// The `_meta` of a request that the proxy makes on this client's behalf.
    pub(super) fn client_meta(&self) -> Map<String, Value> {
        let field = |key: &str| Some((key.to_owned(), self.params()["_meta"].get(key)?.clone()));
        [VERSION_KEY].into_iter().chain(CLIENT_KEYS).filter_map(field).collect()
    }

    /// Whether this is `earlier` again, with the input that the server asked for and the state that it gave.
    pub(super) fn resumes(&self, earlier: &Self, state: &Value) -> bool {
        let params = self.params();
        (!state.is_null() || params.get("inputResponses").is_some())
            && params["requestState"] == *state
            && self.request["method"] == earlier.request["method"]
            && self.target() == earlier.target()
            && params["arguments"] == earlier.params()["arguments"]
    }

    pub(super) fn event(&self, kind: EventKind, setting: &Setting) -> Event {
        let (name, args, annotations) = if self.is_read() {
            (READ_RESOURCE.into(), resource_args(self.target()), json!({"readOnlyHint": true}))
        } else {
            let args = self.params()["arguments"].as_object().cloned().unwrap_or_default();
            let annotations = self.tool.as_ref().map(|tool| tool.annotations.clone()).unwrap_or_default();
            (format!("{}{}", setting.prefix, self.target()), args.into(), annotations)
        };
        let mut event = Event {
            kind,
            session_id: setting.session.as_str().into(),
            cwd: setting.cwd.as_str().into(),
            ..Event::call(&name, self.rewritten.clone().unwrap_or(args))
        };
        let id = self.id().as_str().map_or_else(|| self.id().to_string(), String::from);
        event.fields.insert("tool_use_id".into(), id.into());
        if !setting.prefix.is_empty() && !self.is_read() {
            event.fields.insert("tool_aliases".into(), json!([self.target()]));
        }
        event.fields.extend(annotations.is_object().then(|| ("tool_annotations".into(), annotations)));
        event
    }

    /// The request with its final arguments, if hooks have changed them.
    pub(super) fn changed_request(&self) -> Option<Value> {
        let (args, mut request) = (self.rewritten.as_ref()?, self.request.clone());
        let (key, value) = if self.is_read() { ("uri", &args["uri"]) } else { ("arguments", args) };
        request.get_mut("params")?.as_object_mut()?.insert(key.into(), value.clone());
        Some(request)
    }

    /// Stands for the call behind a task that this process did not see begin.
    pub(super) fn unknown() -> Self {
        Self::new(json!({"method": CALL_TOOL, "params": {"name": "tasks/result"}}))
    }
}

/// The core reads `file:///` and web addresses. What a server's own scheme names is given as `path` too.
fn resource_args(uri: &str) -> Value {
    let path = uri.split_once("://").and_then(|(scheme, rest)| match scheme.to_ascii_lowercase().as_str() {
        "http" | "https" => None,
        "file" => rest.find('/').filter(|start| *start > 0).map(|start| &rest[start..]),
        _ => Some(rest),
    });
    match path.and_then(|path| path.split(['?', '#']).next()) {
        Some(path) => json!({"uri": uri, "path": percent_decode_str(path).decode_utf8_lossy()}),
        None => json!({"uri": uri}),
    }
}

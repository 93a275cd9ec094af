//! A tool call, a resource read or a prompt fetch, as its events and as the request that goes to the server.

use std::sync::Arc;
use std::time::Instant;

use hookline::{Event, EventKind};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::catalog::Tool;
use super::framing::{CALL_TOOL, GET_PROMPT, READ_RESOURCE};

/// From 2026-07-28 on there is no handshake: each request names the version, and the client, under these keys.
pub(super) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CLIENT_KEYS: [&str; 2] = ["io.modelcontextprotocol/clientInfo", "io.modelcontextprotocol/clientCapabilities"];

/// What stays the same for as long as the proxy runs.
pub(super) struct Setting {
    pub(super) session: String,
    pub(super) cwd: String,
    /// What goes before a tool's name.
    pub(super) prefix: String,
    /// The login name of whoever runs the proxy.
    pub(super) user: Option<String>,
    /// Whether a person must name the store to approve a ticket.
    pub(super) names_store: bool,
    /// Whether the server is reached over HTTP.
    pub(super) is_remote: bool,
}

/// What a checked request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Tool,
    Resource,
    Prompt,
}

impl Method {
    pub(super) fn of(message: &Value) -> Option<Self> {
        match message["method"].as_str()? {
            CALL_TOOL => Some(Self::Tool),
            READ_RESOURCE => Some(Self::Resource),
            GET_PROMPT => Some(Self::Prompt),
            _ => None,
        }
    }

    /// The parameter that names the tool, the resource or the prompt.
    pub(super) fn target_key(self) -> &'static str {
        if self == Self::Resource { "uri" } else { "name" }
    }
}

#[derive(Clone, Debug)]
pub(super) struct ClientCall {
    pub(super) method: Method,
    /// As the client sent it.
    pub(super) request: Value,
    pub(super) arrived: Instant,
    /// What the server has said of the tool.
    pub(super) tool: Option<Arc<Tool>>,
    /// The arguments that hooks put in place of the client's.
    pub(super) rewritten: Option<Value>,
    /// What hooks added before the call. It goes back with the result.
    pub(super) context: Vec<String>,
}

impl ClientCall {
    pub(super) fn new(method: Method, request: Value) -> Self {
        Self { method, request, arrived: Instant::now(), tool: None, rewritten: None, context: Vec::new() }
    }

    /// A call of this tool that no client has sent.
    pub(super) fn of_tool(name: &str) -> Self {
        Self::new(Method::Tool, json!({"method": CALL_TOOL, "params": {"name": name}}))
    }

    /// What keeps the request from being checked, if anything does.
    pub(super) fn flaw(&self) -> Option<String> {
        let key = self.method.target_key();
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

    /// The name of the tool or the prompt, or the resource's URI.
    pub(super) fn target(&self) -> &str {
        self.params()[self.method.target_key()].as_str().unwrap_or_default()
    }

    /// Whether it calls a tool of which the proxy knows nothing yet.
    pub(super) fn lacks_tool(&self) -> bool {
        self.method == Method::Tool && self.tool.is_none()
    }

    /// The tool's `inputSchema` or `outputSchema`, or null.
    pub(super) fn schema(&self, key: &str) -> &Value {
        self.tool.as_ref().map_or(&Value::Null, |tool| &tool.definition[key])
    }

    /// Whether it follows 2026-07-28 or a later version.
    pub(super) fn is_stateless(&self) -> bool {
        self.params()["_meta"].get(VERSION_KEY).is_some()
    }

    /// Whether the client expects a task in place of a result, as it can in 2025-11-25.
    pub(super) fn asks_for_task(&self) -> bool {
        self.method == Method::Tool && self.params()["task"].is_object() && !self.is_stateless()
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
            && self.method == earlier.method
            && self.target() == earlier.target()
            && params["arguments"] == earlier.params()["arguments"]
    }

    pub(super) fn event(&self, kind: EventKind, setting: &Setting) -> Event {
        let arguments = || Value::from(self.params()["arguments"].as_object().cloned().unwrap_or_default());
        let (name, args) = match self.method {
            Method::Tool => (format!("{}{}", setting.prefix, self.target()), arguments()),
            Method::Resource => (READ_RESOURCE.into(), resource_args(self.target())),
            Method::Prompt => (GET_PROMPT.into(), json!({"name": self.target(), "arguments": arguments()})),
        };
        let annotations = match self.method {
            Method::Tool => self.tool.as_ref().map(|tool| tool.annotations.clone()),
            Method::Resource | Method::Prompt => Some(json!({"readOnlyHint": true})),
        };
        let mut event = Event {
            kind,
            session_id: setting.session.as_str().into(),
            cwd: setting.cwd.as_str().into(),
            ..Event::call(&name, self.rewritten.clone().unwrap_or(args))
        };
        let id = self.id().as_str().map_or_else(|| self.id().to_string(), String::from);
        event.fields.insert("tool_use_id".into(), id.into());
        if !setting.prefix.is_empty() && self.method == Method::Tool {
            event.fields.insert("tool_aliases".into(), json!([self.target()]));
        }
        event.fields.extend(annotations.map(|annotations| ("tool_annotations".into(), annotations)));
        event.fields.extend(setting.user.as_ref().map(|login| ("user".into(), json!({"id": login}))));
        event
    }

    /// The request with its final arguments, if hooks have changed them.
    pub(super) fn changed_request(&self) -> Option<Value> {
        let (args, mut request) = (self.rewritten.as_ref()?, self.request.clone());
        let changes: &[_] = match self.method {
            Method::Tool => &[("arguments", args)],
            Method::Resource => &[("uri", &args["uri"])],
            Method::Prompt => &[("name", &args["name"]), ("arguments", &args["arguments"])],
        };
        let params = request.get_mut("params")?.as_object_mut()?;
        params.extend(changes.iter().map(|(key, value)| ((*key).to_owned(), (*value).clone())));
        Some(request)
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

//! What a host reports, and its wire form.

mod binary;
mod kind;
pub(crate) mod limits;
mod outline;

use std::borrow::Cow;

pub use binary::bytes_as_text;
use compact_str::CompactString;
pub use kind::EventKind;
pub(crate) use kind::Traits;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use crate::error::Error;
use crate::event::limits::Limits;
use crate::text::json;

/// The fields that say whose event it is and which hooks it is for, besides the one that a `matcher` tests.
const LABELS: [&str; 12] = [
    "user",
    "unknown_args",
    "session_id",
    "cwd",
    "tool_name",
    "toolName",
    "tool_aliases",
    "tool_annotations",
    "tool_use_id",
    "source",
    "agent_id",
    "agent_type",
];
/// What else hosts say about a tool call.
const DETAILS: [&str; 4] = ["agent", "permission_mode", "permission_suggestions", "transcript_path"];

/// One thing that happened, or is about to. It serializes to the wire form.
#[derive(Clone, Debug)]
pub struct Event {
    /// Which event this is.
    pub kind: EventKind,
    /// Empty when the host has no sessions.
    pub session_id: CompactString,
    /// Empty on events that are not about a tool.
    pub tool_name: CompactString,
    /// The agent's working directory. Empty means the project root.
    pub cwd: CompactString,
    /// `tool_input`, or `model_request` on model events.
    pub args: Value,
    /// Every other wire field.
    pub fields: Map<String, Value>,
    /// Why part of the event is missing, when the host's values could not all be read.
    pub unreadable: Option<String>,
}

impl Event {
    /// A field of up to this size is read even when the event is over its limit, so that their order does not matter.
    pub const SMALL_FIELD_BYTES: usize = 1 << 16;

    /// An event with no fields.
    pub fn new(kind: EventKind) -> Self {
        Self {
            kind,
            session_id: CompactString::default(),
            tool_name: CompactString::default(),
            cwd: CompactString::default(),
            args: Value::Null,
            fields: Map::new(),
            unreadable: None,
        }
    }

    /// A tool call that is about to run.
    pub fn call(tool_name: &str, args: Value) -> Self {
        Self { tool_name: tool_name.into(), args, ..Self::new(EventKind::PreToolUse) }
    }

    /// Another event of the same turn: it has this one's session, user, agent and folder, and nothing else.
    pub fn about(&self, kind: EventKind) -> Self {
        let kept = ["user", "agent", "agent_id", "agent_type", "transcript_path", "permission_mode"];
        let fields = self.fields.iter().filter(|(name, _)| kept.contains(&name.as_str()));
        let fields = fields.map(|(name, value)| (name.clone(), value.clone())).collect();
        Self { session_id: self.session_id.clone(), cwd: self.cwd.clone(), fields, ..Self::new(kind) }
    }

    /// Whether the host has said that it cannot tell what this argument will be, as with a default that is computed.
    pub(crate) fn is_unknown_argument(&self, name: &str) -> bool {
        self.fields.get("unknown_args").and_then(Value::as_array).is_some_and(|names| names.iter().any(|it| it == name))
    }

    /// Who the agent works for. A bare name or number stands for `{"id": ...}`.
    pub(crate) fn user(&self) -> Option<Value> {
        match self.fields.get("user")? {
            Value::Null => None,
            user @ Value::Object(_) => Some(user.clone()),
            id => Some(serde_json::json!({"id": id})),
        }
    }

    /// Whether some of the arguments cannot be told, so that finding nothing in them proves nothing.
    pub(crate) fn has_unknown_part(&self) -> bool {
        self.unreadable.is_some() || self.has_garbled_args() || self.fields.contains_key("unknown_args")
    }

    /// Reads the wire form.
    pub fn from_wire(wire: Value) -> Result<Self, Error> {
        let Value::Object(fields) = wire else {
            return Err(Error::Event(format!("an event is a JSON object, not {}", json::type_name(&wire))));
        };
        let name = fields.get("hook_event_name").and_then(Value::as_str);
        let kind = name.ok_or_else(|| Error::Event("the event has no `hook_event_name`".into()))?.parse()?;
        let mut event = Self::new(kind);
        for (name, value) in fields {
            event.set(&name, value)?;
        }
        Ok(event)
    }

    /// Reads the wire form from JSON text, which may hold a byte order mark, stray bytes or lone surrogates.
    pub fn from_json(text: &[u8], limits: &Limits) -> Result<Self, Error> {
        if text.len() > limits.event_bytes {
            return Self::outline(text, limits);
        }
        let (wire, unreadable) =
            json::read(text, limits).map_err(|error| Error::Event(format!("bad JSON: {error}")))?;
        Ok(Self { unreadable, ..Self::from_wire(wire)? })
    }

    /// Fails if this field, which is too large to read, is one without which hooks would be passed over.
    pub fn can_do_without(&self, name: &str, limits: &Limits) -> Result<(), Error> {
        if LABELS.contains(&name) || self.kind.matcher_field() == Some(name) {
            return Err(Error::Event(format!("`{name}` cannot be read: {}", limits.too_many_bytes())));
        }
        Ok(())
    }

    /// For an event that is made in code: fails if a call's arguments seem to be among its fields, where no rule looks.
    pub fn expect_args(&self) -> Result<(), Error> {
        if !(self.args.is_null() && self.kind.has(Traits::TOOL) && self.kind.is_gate()) {
            return Ok(());
        }
        let is_known = |name: &&String| LABELS.contains(&name.as_str()) || DETAILS.contains(&name.as_str());
        self.fields.keys().find(|name| !is_known(name)).map_or(Ok(()), |name| {
            Err(Error::Event(format!(
                "`{name}` is given as a field of the event, where no rule reads it. A tool's arguments go in `args`, as \
                 in check({:?}, {{{name:?}: ...}}); for a call with none, give `args` as {{}}",
                self.tool_name
            )))
        })
    }

    /// Sets a field by its wire name.
    pub fn set(&mut self, name: &str, value: Value) -> Result<(), Error> {
        let slot = match name {
            "hook_event_name" => return Ok(()),
            "session_id" => &mut self.session_id,
            "tool_name" => &mut self.tool_name,
            "cwd" => &mut self.cwd,
            // A call under the names that code uses would otherwise pass every rule unread.
            "toolName" if self.tool_name.is_empty() => &mut self.tool_name,
            "args" | "toolInput" if self.args.is_null() && self.kind.has(Traits::TOOL) => {
                return self.set("tool_input", value);
            }
            _ if name == self.kind.args_field() => {
                self.args = value;
                return Ok(());
            }
            _ => {
                self.fields.insert(name.to_owned(), value);
                return Ok(());
            }
        };
        *slot = match &value {
            Value::Null => CompactString::default(),
            Value::String(text) => text.into(),
            Value::Number(number) => number.as_str().into(),
            other => return Err(Error::Event(format!("`{name}` must be text, not {}", json::type_name(other)))),
        };
        Ok(())
    }

    /// A text field, by its wire name.
    pub fn text(&self, name: &str) -> Option<&str> {
        match name {
            "session_id" => Some(&self.session_id),
            "tool_name" => Some(&self.tool_name),
            "cwd" => Some(&self.cwd),
            _ => self.fields.get(name)?.as_str(),
        }
    }

    /// The tool's name, and the other names under which the host says that rules may know it.
    pub(crate) fn tool_names(&self) -> impl Iterator<Item = &str> {
        let aliases = self.fields.get("tool_aliases").and_then(Value::as_array);
        std::iter::once(self.tool_name.as_str()).chain(aliases.into_iter().flatten().filter_map(Value::as_str))
    }

    /// The subagent that the event is about. Empty for the main agent.
    #[doc(hidden)]
    pub fn agent(&self) -> &str {
        self.text("agent_id").unwrap_or_default()
    }

    /// What a tool's annotation says, under its short name (`destructive`) or its MCP name (`destructiveHint`).
    pub(crate) fn annotation(&self, name: &str) -> Option<&Value> {
        let annotations = self.fields.get("tool_annotations")?.as_object()?;
        let short = |name| str::strip_suffix(name, "Hint").unwrap_or(name);
        annotations.iter().find(|(key, _)| short(key.as_str()) == short(name)).map(|(_, value)| value)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        let holds = |name| self.annotation(name) == Some(&Value::Bool(true));
        holds("readOnly") && !holds("destructive")
    }

    /// Whether the host says, in the event or in its result, that the tool's command exited with an error.
    pub(crate) fn has_failed_command(&self) -> bool {
        let result = self.fields.get("tool_response").and_then(Value::as_object);
        let codes = [Some(&self.fields), result].into_iter().flatten();
        let mut codes = codes.flat_map(|fields| ["exit_code", "exitCode"].map(|name| fields.get(name))).flatten();
        codes.any(|code| code.as_i64().is_some_and(|code| code != 0))
    }

    /// As rules are to see it. Arguments that came as JSON text have their fields, and the text under no name.
    pub(crate) fn for_matching(&self) -> Cow<'_, Self> {
        json::object_in(&self.args).map_or(Cow::Borrowed(self), |mut fields| {
            fields.entry("").or_insert_with(|| self.args.clone());
            Cow::Owned(Self { args: fields.into(), ..self.clone() })
        })
    }

    /// Whether the arguments, as rules see them, are still the text of an object. A lenient parser may yet read it.
    pub(crate) fn has_garbled_args(&self) -> bool {
        self.args.as_str().is_some_and(|text| text.trim_start().starts_with('{'))
    }

    /// Whether `test` holds for some string of the arguments or the prompt.
    pub(crate) fn any_string<'e>(&'e self, test: &mut impl FnMut(&'e str) -> bool) -> bool {
        json::any_string(&self.args, test)
            || (!self.kind.has(Traits::TOOL) && self.fields.get("prompt").is_some_and(|it| json::any_string(it, test)))
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut wire = serializer.serialize_map(None)?;
        wire.serialize_entry("hook_event_name", &self.kind)?;
        for (name, text) in [("session_id", &self.session_id), ("cwd", &self.cwd), ("tool_name", &self.tool_name)] {
            if !text.is_empty() {
                wire.serialize_entry(name, text)?;
            }
        }
        if !self.args.is_null() {
            wire.serialize_entry(self.kind.args_field(), &self.args)?;
        }
        for (name, value) in &self.fields {
            wire.serialize_entry(name, value)?;
        }
        wire.end()
    }
}

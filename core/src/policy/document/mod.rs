//! A policy file as a tree whose every value knows its line, whether it was YAML, JSON or given in code.

mod de;
mod jsonc;
mod yaml;

use compact_str::CompactString;
pub(crate) use de::OneOrMany;
use serde::ser::{Serialize, Serializer};
use serde_json::{Number, Value};

/// Levels of nesting in a policy file.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// From 1. Values that were given in code have 0.
    pub(crate) line: u32,
    pub(crate) shape: Shape,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Shape {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(CompactString),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) key: CompactString,
    pub(crate) line: u32,
    pub(crate) value: Node,
}

/// Something wrong at one line of a document.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Problem {
    pub(crate) line: u32,
    pub(crate) code: &'static str,
    pub(crate) message: String,
}

pub(crate) type Checked<T> = Result<T, Problem>;

static NULL: Node = Node { line: 0, shape: Shape::Null };

/// Parses YAML, or JSON with comments and trailing commas. An empty file is null.
pub(crate) fn parse(text: &str, is_json: bool) -> Checked<Node> {
    // A YAML document can start with a bracket too, but not with one of JSON's comments.
    let start = text.trim_start();
    if is_json || start.starts_with("//") || start.starts_with("/*") {
        return jsonc::parse(text);
    }
    match start.starts_with(['{', '[']).then(|| jsonc::parse(text)) {
        None | Some(Err(Problem { code: "syntax", .. })) => yaml::parse(text),
        Some(parsed) => parsed,
    }
}

/// Why an agent could not read these settings, with the line. The agents accept comments and a repeated key.
pub fn json_problem(text: &str) -> Option<String> {
    let problem = parse(text, true).err().filter(|problem| problem.code != "duplicate-key")?;
    Some(format!("line {}: {problem}", problem.line))
}

/// Reads YAML, or JSON with comments, as policy files are read. The error names the line.
pub fn read(bytes: &[u8]) -> Result<Value, crate::Error> {
    let parsed = decode(bytes).and_then(|text| parse(&text, false));
    parsed
        .map(|node| node.to_value())
        .map_err(|problem| crate::Error::Usage(format!("line {}: {problem}", problem.line)))
}

pub(crate) fn decode(bytes: &[u8]) -> Checked<std::borrow::Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => Err(Problem {
            line: text.split('\u{FFFD}').next().map_or(0, |good| good.matches('\n').count() as u32 + 1),
            code: "encoding",
            message: "the file is not UTF-8; save it as UTF-8".into(),
        }),
    }
}

/// A map, unless a key repeats: one of the two values would be dropped without a word.
fn map(line: u32, entries: Vec<Entry>) -> Checked<Node> {
    let mut seen = foldhash::HashSet::default();
    let repeats = |(at, entry): &(usize, &Entry)| match entries.len() {
        ..=16 => entries[..*at].iter().any(|earlier| earlier.key == entry.key),
        _ => !seen.insert(entry.key.clone()),
    };
    // `"//"` keys are how JSON files carry comments.
    match entries.iter().enumerate().filter(|(_, entry)| !entry.key.starts_with(['/', '_', '#'])).find(repeats) {
        Some((_, Entry { key, line, .. })) => Err(Problem {
            line: *line,
            code: "duplicate-key",
            message: format!("`{key}` is given twice; merge the two"),
        }),
        None => Ok(Node { line, shape: Shape::Map(entries) }),
    }
}

impl Node {
    pub(crate) fn problem(&self, code: &'static str, message: impl Into<String>) -> Problem {
        Problem { line: self.line, code, message: message.into() }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Null)
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.shape, Shape::Map(_))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.shape, Shape::List(_))
    }

    /// The value of a key. It is null if there is none.
    pub(crate) fn get(&self, key: &str) -> &Self {
        self.entries().iter().find(|entry| entry.key == key).map_or(&NULL, |entry| &entry.value)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    /// The value of a key, or else this node: the nearest place to point at.
    pub(crate) fn near(&self, key: &str) -> &Self {
        self.entries().iter().find(|entry| entry.key == key).map_or(self, |entry| &entry.value)
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        if let Shape::Map(entries) = &self.shape { entries } else { &[] }
    }

    /// A list's items. Null has none, and anything else is its own only item.
    pub(crate) fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List(items) => items,
            Shape::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Shape::Text(text) = &self.shape { Some(text) } else { None }
    }

    pub(crate) fn flag(&self) -> Option<bool> {
        if let Shape::Bool(flag) = self.shape { Some(flag) } else { None }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub(crate) fn to_value(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl From<&Value> for Node {
    fn from(value: &Value) -> Self {
        let entry = |(key, value): (&String, &Value)| Entry { key: key.into(), line: 0, value: value.into() };
        let shape = match value {
            Value::Null => Shape::Null,
            Value::Bool(flag) => Shape::Bool(*flag),
            Value::Number(number) => Shape::Number(number.clone()),
            Value::String(text) => Shape::Text(text.into()),
            Value::Array(items) => Shape::List(items.iter().map(Self::from).collect()),
            Value::Object(fields) => Shape::Map(fields.iter().map(entry).collect()),
        };
        Self { line: 0, shape }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.shape {
            Shape::Null => serializer.serialize_unit(),
            Shape::Bool(flag) => flag.serialize(serializer),
            Shape::Number(number) => number.serialize(serializer),
            Shape::Text(text) => text.serialize(serializer),
            Shape::List(items) => items.serialize(serializer),
            Shape::Map(entries) => serializer.collect_map(entries.iter().map(|entry| (&entry.key, &entry.value))),
        }
    }
}

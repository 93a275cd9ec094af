//! YAML, from the parser's events: the core schema, anchors and merge keys. `on`, `no` and `y` stay text.

use foldhash::HashMap;
use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{Checked, Entry, MAX_DEPTH, Node, Problem, Shape};

/// What anchors and aliases may copy, in about bytes of memory, beyond a multiple of the file's own size.
const COPY_ALLOWANCE: usize = 32 << 20;
const NODE_BYTES: usize = 64;

pub(super) fn parse(text: &str) -> Checked<Node> {
    let mut builder = Builder {
        parser: Parser::new_from_str(text),
        anchors: HashMap::default(),
        size: 0,
        room: COPY_ALLOWANCE + text.len() * 4,
    };
    let mut document = Node::default();
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(document),
            (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
            (event, line) => match builder.node(event, line, 0)? {
                node if node.is_null() => {}
                node if document.is_null() => document = node,
                node => return Err(node.problem("syntax", "a policy file holds one YAML document; remove the `---`")),
            },
        }
    }
}

struct Builder<'t> {
    parser: Parser<'t, StrInput<'t>>,
    /// Each with its size and its depth.
    anchors: HashMap<usize, (Node, usize)>,
    size: usize,
    room: usize,
}

impl<'t> Builder<'t> {
    fn next(&mut self) -> Checked<(Event<'t>, u32)> {
        let line = |marker: &granit_parser::Marker| u32::try_from(marker.line()).unwrap_or(0);
        match self.parser.next() {
            Some(Ok((event, span))) => Ok((event, line(&span.start))),
            Some(Err(error)) => {
                let message = format!("not valid YAML, at column {}: {}", error.marker().col() + 1, error.info());
                Err(Problem { line: line(error.marker()), code: "syntax", message })
            }
            None => Err(Problem { line: 0, code: "syntax", message: "not valid YAML: the text ends early".into() }),
        }
    }

    fn copy(&mut self, size: usize, line: u32) -> Checked<()> {
        let bomb =
            || Problem { line, code: "too-large", message: "aliases expand to far more than the file holds".into() };
        self.room = self.room.checked_sub(size).ok_or_else(bomb)?;
        Ok(())
    }

    fn node(&mut self, event: Event<'t>, line: u32, depth: usize) -> Checked<Node> {
        let problem = |code, message: &str| Problem { line, code, message: message.into() };
        let too_deep = || problem("too-large", &format!("nested deeper than {MAX_DEPTH} levels"));
        let (anchor, before) = (event.anchor_id(), self.size);
        self.size += NODE_BYTES;
        let node = match event {
            _ if depth > MAX_DEPTH => return Err(too_deep()),
            Event::Alias { anchor_id, .. } => {
                let size = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or_else(|| problem("syntax", "an alias is inside its own anchor"))?
                    .1;
                self.copy(size, line)?;
                self.size += size;
                let node = &self.anchors[&anchor_id].0;
                return if depth + height(node) > MAX_DEPTH { Err(too_deep()) } else { Ok(node.clone()) };
            }
            _ if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema()) => {
                return Err(problem("syntax", "YAML reads a leading `!` as a tag; put the value in quotes"));
            }
            Event::Scalar { value, style, tag, .. } => {
                self.size += value.len();
                let is_quoted = !matches!(style, ScalarStyle::Plain { .. });
                let is_text = tag.map_or(is_quoted, |tag| tag.is_yaml_core_schema_tag("str"));
                Node { line, shape: if is_text { Shape::Text(value.into()) } else { plain(&value) } }
            }
            Event::SequenceStart { .. } => Node { line, shape: Shape::List(self.children(depth)?) },
            Event::MappingStart { .. } => mapping(line, self.children(depth)?)?,
            _ => return Err(problem("syntax", "not valid YAML")),
        };
        if let Some(anchor) = anchor {
            self.copy(self.size - before, line)?;
            self.anchors.insert(anchor, (node.clone(), self.size - before));
        }
        Ok(node)
    }

    fn children(&mut self, depth: usize) -> Checked<Vec<Node>> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => return Ok(children),
                (event, line) => children.push(self.node(event, line, depth + 1)?),
            }
        }
    }
}

fn height(node: &Node) -> usize {
    let below = match &node.shape {
        Shape::List(items) => items.iter().map(height).max(),
        Shape::Map(entries) => entries.iter().map(|entry| height(&entry.value)).max(),
        _ => None,
    };
    below.map_or(0, |height| height + 1)
}

fn plain(text: &str) -> Shape {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Shape::Null,
        "true" | "True" | "TRUE" => Shape::Bool(true),
        "false" | "False" | "FALSE" => Shape::Bool(false),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '-') => {
            text.parse().map_or_else(|_| Shape::Text(text.into()), Shape::Number)
        }
        _ => Shape::Text(text.into()),
    }
}

/// `children` are keys and values in turn.
fn mapping(line: u32, children: Vec<Node>) -> Checked<Node> {
    let (mut entries, mut merged) = (Vec::with_capacity(children.len() / 2), Vec::new());
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        let text = match key.shape {
            Shape::Text(text) => text,
            Shape::Map(_) | Shape::List(_) => return Err(key.problem("syntax", "a key must be text; put it in quotes")),
            _ => key.to_json().into(),
        };
        if text == "<<" {
            merged.extend(value.items().iter().flat_map(Node::entries).cloned());
        } else {
            entries.push(Entry { key: text, line: key.line, value });
        }
    }
    if !merged.is_empty() {
        let mut given: foldhash::HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
        entries.extend(merged.into_iter().filter(|entry| given.insert(entry.key.clone())));
    }
    super::map(line, entries)
}

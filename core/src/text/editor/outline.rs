//! Where each list, map and value lies in the text of a YAML or JSON file.

use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};
use jsonc_parser::ast::Value as Ast;
use jsonc_parser::common::Ranged;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// A scalar or an alias.
    #[default]
    Leaf,
    /// A list or map that is laid out by indentation.
    Block,
    /// One in brackets or braces.
    Flow,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Without the comments and blank lines that follow it.
    pub span: Range<usize>,
    pub layout: Layout,
    pub children: Vec<Child>,
}

/// An item of a list, or an entry of a map.
#[derive(Debug)]
pub struct Child {
    /// Where its key starts, or else its value.
    pub start: usize,
    pub key: Option<String>,
    pub value: Outline,
}

impl Outline {
    /// If the key is repeated, this is the last, which is the one that JSON parsers keep.
    pub fn position(&self, key: &str) -> Option<usize> {
        self.children.iter().rposition(|child| child.key.as_deref() == Some(key))
    }

    pub fn child(&self, key: &str) -> Option<&Child> {
        self.children.get(self.position(key)?)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        Some(&self.child(key)?.value)
    }

    /// `text` has been parsed as a document, which bounds its depth. It is `None` if it holds no value.
    pub fn of(text: &str, is_json: bool) -> Option<Self> {
        if is_json {
            return jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?.value.map(json);
        }
        let mut yaml = Yaml { text, parser: Parser::new_from_str(text) };
        loop {
            match yaml.next()? {
                (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
                (event, span) => match yaml.outline(event, span, 0)? {
                    outline if outline.span.is_empty() => {}
                    outline => return Some(outline),
                },
            }
        }
    }
}

fn json(value: Ast<'_>) -> Outline {
    let span = value.start()..value.end();
    let children = match value {
        Ast::Array(list) => {
            list.elements.into_iter().map(|item| Child { start: item.start(), key: None, value: json(item) }).collect()
        }
        Ast::Object(map) => {
            let entries = map.properties.into_iter();
            entries
                .map(|it| Child { start: it.start(), key: Some(it.name.as_str().into()), value: json(it.value) })
                .collect()
        }
        _ => return Outline { span, ..Outline::default() },
    };
    Outline { span, layout: Layout::Flow, children }
}

struct Yaml<'t> {
    text: &'t str,
    parser: Parser<'t, StrInput<'t>>,
}

impl<'t> Yaml<'t> {
    fn next(&mut self) -> Option<(Event<'t>, Range<usize>)> {
        let (event, span) = self.parser.next()?.ok()?;
        Some((event, span.byte_range()?))
    }

    /// A value that is left out is placed at `previous`, the end of what comes before it.
    fn outline(&mut self, event: Event<'t>, span: Range<usize>, previous: usize) -> Option<Outline> {
        let written = self.text.get(span.clone())?;
        let (is_map, bracket) = match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }
                if value != written.trim() && is_left_out(&value) =>
            {
                return Some(Outline { span: previous..previous, ..Outline::default() });
            }
            Event::Scalar { value, .. } if value.is_empty() && !written.starts_with(['"', '\'']) => {
                return Some(Outline { span: previous..previous, ..Outline::default() });
            }
            Event::Scalar { .. } | Event::Alias { .. } => {
                return Some(Outline { span: span.start..span.start + written.trim_end().len(), ..Outline::default() });
            }
            Event::MappingStart { .. } => (true, '{'),
            Event::SequenceStart { .. } => (false, '['),
            _ => return None,
        };
        let layout = if written.starts_with(bracket) { Layout::Flow } else { Layout::Block };
        let mut outline = Outline { span: span.start..span.start, layout, children: Vec::new() };
        loop {
            let (event, span) = self.next()?;
            let (start, mut key) = (span.start, None);
            let value = match event {
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                    outline.span.end = if layout == Layout::Flow { span.start + 1 } else { outline.span.end };
                    return Some(outline);
                }
                Event::Scalar { value: name, .. } if is_map => {
                    key = Some(name.into_owned());
                    let colon = self.text[span.end..].find(|c| c != ' ').map(|gap| span.end + gap);
                    let end = colon.filter(|at| self.text[*at..].starts_with(':')).map_or(span.end, |at| at + 1);
                    let (event, span) = self.next()?;
                    self.outline(event, span, end)?
                }
                _ if is_map => return None,
                event => self.outline(event, span, outline.span.end)?,
            };
            outline.span.end = value.span.end;
            outline.children.push(Child { start, key, value });
        }
    }
}

/// How the parser reports a value that is left out.
fn is_left_out(value: &str) -> bool {
    matches!(value, "" | "~")
}

//! JSON with comments and trailing commas, and nothing looser.

use jsonc_parser::ast::Value as Ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::{Checked, Entry, MAX_DEPTH, Node, Problem, Shape};

const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn parse(text: &str) -> Checked<Node> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &OPTIONS).map_err(|error| Problem {
        line: u32::try_from(error.line_display()).unwrap_or(0),
        code: "syntax",
        message: format!("not valid JSON, at column {}: {}", error.column_display(), error.kind()),
    })?;
    parsed.value.map_or(Ok(Node::default()), |value| Lines { text, offset: 0, line: 1 }.node(value, 0))
}

/// Counts lines as the tree is walked from front to back.
struct Lines<'t> {
    text: &'t str,
    offset: usize,
    line: u32,
}

impl Lines<'_> {
    fn at(&mut self, offset: usize) -> u32 {
        self.line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.offset..offset]).count() as u32;
        self.offset = offset;
        self.line
    }

    fn node(&mut self, value: Ast<'_>, depth: usize) -> Checked<Node> {
        let line = self.at(value.start());
        let problem = |code, message: String| Problem { line, code, message };
        let shape = match value {
            _ if depth > MAX_DEPTH => {
                return Err(problem("too-large", format!("nested deeper than {MAX_DEPTH} levels")));
            }
            Ast::NullKeyword(_) => Shape::Null,
            Ast::BooleanLit(flag) => Shape::Bool(flag.value),
            Ast::StringLit(text) => Shape::Text(text.value.into()),
            Ast::NumberLit(number) => {
                Shape::Number(number.value.parse().map_err(|why| problem("syntax", format!("{why}")))?)
            }
            Ast::Array(list) => {
                Shape::List(list.elements.into_iter().map(|it| self.node(it, depth + 1)).collect::<Checked<_>>()?)
            }
            Ast::Object(object) => {
                let entries = object.properties.into_iter().map(|property| {
                    let (key, line) = (property.name.as_str().into(), self.at(property.start()));
                    Ok(Entry { key, line, value: self.node(property.value, depth + 1)? })
                });
                return super::map(line, entries.collect::<Checked<_>>()?);
            }
        };
        Ok(Node { line, shape })
    }
}

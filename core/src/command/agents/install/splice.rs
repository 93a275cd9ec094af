//! Adding a member to a JSON object or list, and taking it out again, as exact opposites. A syntax tree's own edits
//! would lay out the neighbours anew.

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};
use serde_json::Value;

const SYNTAX: ParseOptions = ParseOptions {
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

pub(super) struct Document<'t> {
    pub(super) text: &'t str,
    /// `None` if there are only comments and white space.
    pub(super) root: Option<Node<'t>>,
    tokens: Vec<TokenAndRange<'t>>,
}

/// Where the members of an object or a list are. A property's range has its name in it.
pub(super) fn members(container: &Node<'_>) -> Vec<Range> {
    match container {
        Node::Object(object) => object.properties.iter().map(Ranged::range).collect(),
        Node::Array(list) => list.elements.iter().map(Ranged::range).collect(),
        _ => Vec::new(),
    }
}

impl<'t> Document<'t> {
    pub(super) fn parse(text: &'t str) -> Result<Self, String> {
        let collect = CollectOptions { tokens: true, comments: CommentCollectionStrategy::AsTokens };
        let parsed = jsonc_parser::parse_to_ast(text, &collect, &SYNTAX)
            .map_err(|error| format!("it is not valid JSON ({error}); mend it and try again"))?;
        Ok(Self { text, tokens: parsed.tokens.unwrap_or_default(), root: parsed.value })
    }

    fn comma_between(&self, start: usize, end: usize) -> Option<usize> {
        let commas = self.tokens.iter().filter(|it| it.token == Token::Comma);
        commas.map(|comma| comma.range.start).find(|at| (start..end).contains(at))
    }

    fn indent_at(&self, at: usize) -> &str {
        let line = &self.text[self.text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// One level of indentation, as the file has it.
    fn step(&self) -> &str {
        let first = self.root.as_ref().and_then(|root| members(root).last().map(|member| self.indent_at(member.start)));
        first.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn new_line(&self, indent: &str) -> String {
        format!("{}{indent}", if self.text.contains("\r\n") { "\r\n" } else { "\n" })
    }

    /// `value` over several lines, of which the first is at `indent`.
    pub(super) fn render(&self, value: &Value, indent: &str) -> String {
        let indented = |line: &str| {
            let content = line.trim_start();
            format!("{}{content}", self.step().repeat((line.len() - content.len()) / 2))
        };
        format!("{value:#}").lines().map(indented).collect::<Vec<_>>().join(&self.new_line(indent))
    }

    pub(super) fn replace(&self, range: Range, value: &Value) -> String {
        [&self.text[..range.start], &self.render(value, self.indent_at(range.start)), &self.text[range.end..]].concat()
    }

    /// Adds a last member. In a container that was empty it stands right behind the bracket, which tells
    /// [`Self::is_disposable`] that the container was there before.
    pub(super) fn append(&self, container: &Node<'_>, name: Option<&str>, value: &Value) -> String {
        let (text, close) = (self.text, container.end() - 1);
        let (end, last) = (text[..close].trim_end().len(), members(container).pop());
        let label = name.map(|name| format!("{}: ", Value::from(name))).unwrap_or_default();
        let outer = self.indent_at(container.start());
        if end == container.start() + 1 {
            return [&text[..end], &label, &self.render(value, outer), &text[end..]].concat();
        }
        let starts_line = |last: &Range| text[container.start()..last.start].contains('\n');
        let indent =
            last.filter(starts_line).map_or(format!("{outer}{}", self.step()), |it| self.indent_at(it.start).into());
        let member = [self.new_line(&indent), label, self.render(value, &indent)].concat();
        match last {
            None => [&text[..end], &member, &text[end..]].concat(),
            Some(last) if self.comma_between(last.end, close).is_some() => {
                [&text[..end], &member, ",", &text[end..]].concat()
            }
            Some(last) => [&text[..last.end], ",", &text[last.end..end], &member, &text[end..]].concat(),
        }
    }

    /// Takes a member out, with one comma and the white space before it.
    pub(super) fn remove(&self, container: &Node<'_>, position: usize) -> String {
        let (text, all) = (self.text, members(container));
        let member = all[position];
        let mut start = text[..member.start].trim_end().len();
        let next = all.get(position + 1).map_or(container.end(), |next| next.start);
        // What follows on the member's line must not end up in a comment that comes before it.
        let rest = text[member.end..].lines().next().unwrap_or_default();
        if !rest.trim_matches([',', ' ', '\t']).is_empty() && self.follows_line_comment(member) {
            start = member.start;
        }
        let before = position.checked_sub(1).and_then(|at| self.comma_between(all[at].end, member.start));
        match (self.comma_between(member.end, next), before) {
            (Some(comma), _) => [&text[..start], &text[member.end..comma], &text[comma + 1..]].concat(),
            (None, Some(comma)) => [&text[..comma], &text[comma + 1..start], &text[member.end..]].concat(),
            (None, None) => [&text[..start], &text[member.end..]].concat(),
        }
    }

    fn follows_line_comment(&self, member: Range) -> bool {
        let before = self.tokens.iter().rfind(|token| token.range.end <= member.start);
        before.is_some_and(|it| matches!(it.token, Token::CommentLine(_)))
    }

    /// Whether the container was made for its only member, and holds no comment.
    pub(super) fn is_disposable(&self, container: &Node<'_>) -> bool {
        let [member] = members(container)[..] else { return false };
        let (before, after) = (container.start() + 1..member.start, member.end..container.end() - 1);
        !before.is_empty() && self.text[before].trim().is_empty() && self.text[after].trim().is_empty()
    }
}

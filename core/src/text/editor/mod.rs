//! Changing a list or a map in the text of a YAML or JSON file, and leaving every other byte as it is.

mod outline;
mod render;

use std::ops::Range;

pub use outline::{Child, Layout, Outline};
pub(crate) use render::Syntax;
use serde_json::{Value, json};

/// A file's text. Each change gives the whole new text, or `None` if the file's layout does not allow it.
pub struct Editor<'t> {
    pub text: &'t str,
    pub is_json: bool,
}

/// Text to put in place of a range, with `\n` for the file's own line ending.
type Patch = (Range<usize>, String);

fn insert(at: usize, text: impl Into<String>) -> Patch {
    (at..at, text.into())
}

fn cut(range: Range<usize>) -> Patch {
    (range, String::new())
}

impl Editor<'_> {
    /// Adds a rule to the list under `key`, or to the root if that is a list. A missing list is made.
    pub(crate) fn add(&self, root: Option<&Outline>, key: Option<&str>, rule: &Value) -> Option<String> {
        let Some(root) = root else {
            let hooks = match self.is_json {
                true => format!("{{\n  \"hooks\": [\n    {}\n  ]\n}}\n", Syntax::Json.inline(rule)),
                false => format!("hooks:\n{}", block_item(rule, 2, 4)),
            };
            return self.patched([self.lines_at(self.text.len(), &hooks)]);
        };
        let Some(key) = key else { return self.append(root, rule) };
        let indent = root.children.first().map_or(0, |first| self.column(first.start));
        let first_item = block_item(rule, indent + 2, indent + 4);
        match (root.get(key), root.layout) {
            (Some(list), _) if !list.children.is_empty() => self.append(list, rule),
            (Some(list), Layout::Block) if !self.text[list.span.clone()].contains('\n') => {
                let start = self.text[..list.span.start].trim_end_matches(' ').len();
                self.patched([cut(start..list.span.end), self.lines_at(self.next_line(list.span.end), &first_item)])
            }
            (Some(list), _) if list.layout == Layout::Flow => self.append(list, rule),
            (Some(null), _) => self.replace(null, &self.flow().inline(&json!([rule]))),
            (None, Layout::Block) => self.patched([
                self.lines_at(self.end_of(root.span.end, indent), &format!("{:indent$}{key}:\n{first_item}", ""))
            ]),
            (None, _) => self.push(root, &self.flow().entry(key, &json!([rule]))),
        }
    }

    /// Gives a key of a map a value.
    pub(crate) fn set(&self, map: &Outline, key: &str, value: &Value) -> Option<String> {
        match (map.get(key), map.layout) {
            (Some(old), _) if old.span.is_empty() => self.patched([insert(old.span.start, format!(" {value}"))]),
            (Some(old), _) => self.replace(old, &self.flow().inline(value)),
            (None, Layout::Flow) => self.push(map, &self.flow().entry(key, value)),
            (None, _) => {
                let neighbour = map.position("id").map_or(map.children.last(), |at| map.children.get(at))?;
                let indent = self.column(neighbour.start);
                let line = format!("{:indent$}{}\n", "", Syntax::YamlBlock.entry(key, value));
                self.patched([self.lines_at(self.end_of(neighbour.value.span.end, indent), &line)])
            }
        }
    }

    /// Puts other text in the place of a value.
    pub fn replace(&self, old: &Outline, new: &str) -> Option<String> {
        self.patched([(old.span.clone(), indented(new, self.indent(old.span.start)))])
    }

    /// Adds a first child between brackets. If there is no other, it stands right behind the opening bracket.
    pub fn prepend(&self, parent: &Outline, child: &str) -> Option<String> {
        let child = indented(child, self.indent(parent.span.start));
        self.patched([match parent.children.is_empty() {
            true => insert(parent.span.start + 1, child),
            false => insert(self.skip_comments(parent.span.start + 1), child + ", "),
        }])
    }

    /// Adds a first line to the block under a key.
    pub fn prepend_line(&self, entry: &Child, line: &str) -> Option<String> {
        let first =
            entry.value.children.first().and_then(|it| if it.key.is_some() { Some(it.start) } else { self.dash(it) });
        let indent = first.map_or(self.column(entry.start) + 2, |first| self.column(first));
        self.patched([self.lines_at(self.next_line(entry.start), &format!("{:indent$}{line}\n", ""))])
    }

    /// Removes the whole lines that a child of a block lies on.
    pub fn remove_lines(&self, child: &Child) -> Option<String> {
        self.patched([cut(self.line_start(child.start)..self.next_line(child.value.span.end))])
    }

    /// Whether the brackets hold one child and only white space around it, with some before it. That is never so of
    /// a child that [`Self::prepend`] has put into empty brackets.
    pub fn only_wraps_child(&self, parent: &Outline) -> bool {
        let ([child], Layout::Flow) = (&parent.children[..], parent.layout) else { return false };
        let (before, after) = (parent.span.start + 1..child.start, child.value.span.end..parent.span.end - 1);
        !before.is_empty() && self.text[before].trim().is_empty() && self.text[after].trim().is_empty()
    }

    /// JSON over several lines, with the file's own step of indentation.
    pub fn pretty(&self, value: &Value) -> String {
        let mut before_quotes = self.text.lines().filter_map(|line| Some(line.split_once('"')?.0));
        let step = before_quotes.find(|it| !it.is_empty() && it.trim().is_empty()).unwrap_or("  ");
        let line = |line: &str| step.repeat((line.len() - line.trim_start().len()) / 2) + line.trim_start();
        format!("{value:#}").lines().map(line).collect::<Vec<_>>().join("\n")
    }

    /// Removes an item of a list, or any child between brackets. Comments above it stay, since they may be about its neighbours too.
    pub fn remove(&self, list: &Outline, at: usize) -> Option<String> {
        if list.layout == Layout::Flow {
            return self.remove_from_flow(list, at);
        }
        let item = list.children.get(at)?;
        let dash = self.dash(item)?;
        let (mut start, mut end) = (self.line_start(dash), self.end_of(item.value.span.end, self.column(dash)));
        let above = self.line_start(start.saturating_sub(1));
        let is_blank = |line: usize| line < self.text.len() && self.text[line..self.next_line(line)].trim().is_empty();
        if is_blank(above) && (is_blank(end) || at + 1 == list.children.len()) {
            start = above;
        } else if at == 0 && list.children.len() > 1 && is_blank(end) && !self.is_comment(above) {
            end = self.next_line(end);
        }
        self.patched([cut(start..end)])
    }

    /// Removes a key of a map, unless something else would go with its line.
    pub(crate) fn unset(&self, map: &Outline, key: &str) -> Option<String> {
        let at = map.position(key)?;
        let (start, end) = (map.children[at].start, map.children[at].value.span.end);
        match map.layout {
            Layout::Flow => self.remove_from_flow(map, at),
            _ => self.patched([cut(self.whole_lines(start..end)?)]),
        }
    }

    fn append(&self, list: &Outline, rule: &Value) -> Option<String> {
        let last = list.children.last();
        if list.layout == Layout::Flow {
            let spread =
                last.filter(|last| self.text[last.value.span.clone()].contains('\n') && self.starts_line(last.start));
            let text = match spread.and_then(|last| Some((self.indent(last.start), last.value.children.first()?))) {
                Some((outer, field)) if self.starts_line(field.start) => {
                    let step = self.indent(field.start).strip_prefix(outer).unwrap_or_default();
                    format!("{{\n{step}{}\n}}", indented(&self.flow().entries(rule).join(",\n"), step))
                }
                _ => self.flow().inline(rule),
            };
            return self.push(list, &text);
        }
        let (last, dash) = last.zip(last.and_then(|last| self.dash(last)))?;
        let outer = self.column(dash);
        let inner = last.value.children.first().filter(|_| last.value.layout == Layout::Block);
        let item = block_item(rule, outer, inner.map_or(0, |field| self.column(field.start)).max(outer + 2));
        let before_last =
            list.children.iter().rev().nth(1).map(|it| &self.text[self.next_line(it.value.span.end)..dash]);
        let has_blank_lines = before_last
            .is_some_and(|gap| gap.split_inclusive('\n').any(|it| it.ends_with('\n') && it.trim().is_empty()));
        let item = if has_blank_lines { format!("\n{item}") } else { item };
        self.patched([self.lines_at(self.end_of(last.value.span.end, outer), &item)])
    }

    /// Adds a last child between brackets, on a line of its own if its neighbour has one.
    pub fn push(&self, parent: &Outline, child: &str) -> Option<String> {
        let close = parent.span.end.checked_sub(1)?;
        // The child goes after any comments, so that they stay with what they follow.
        let end = self.text[..close].trim_end().len();
        let Some(last) = parent.children.last() else {
            let outer = self.indent(parent.span.start);
            let step = if outer.is_empty() { "  " } else { outer };
            return self.patched([match () {
                () if self.starts_line(close) => insert(end, format!("\n{outer}{step}{child}")),
                () if self.is_json && !outer.is_empty() => (end..close, format!("\n{outer}{step}{child}\n{outer}")),
                () => insert(end, child),
            }]);
        };
        let after = last.value.span.end;
        let (comma, trailing) = if self.comma_after(after).is_some() { ("", ",") } else { (",", "") };
        let indent = self.indent(last.start);
        match self.starts_line(last.start) {
            true => {
                self.patched([insert(after, comma), insert(end, indented(&format!("\n{child}{trailing}"), indent))])
            }
            false => self.patched([insert(after, indented(&format!(", {child}"), indent))]),
        }
    }

    /// This undoes [`Self::push`] and [`Self::prepend`] exactly, except for a push into empty brackets.
    fn remove_from_flow(&self, parent: &Outline, at: usize) -> Option<String> {
        let end = parent.children.get(at)?.value.span.end;
        let earlier_comma = at.checked_sub(1).and_then(|it| self.comma_after(parent.children[it].value.span.end));
        let previous = earlier_comma.unwrap_or(parent.span.start) + 1;
        // An anchor lies before the span of its value.
        let start = self.skip_comments(previous);
        let past_spaces = |at: usize| self.text.len() - self.text[at..].trim_start_matches(' ').len();
        // The white space before the child goes with it, unless the rest of its line would join the line above.
        let cut_up_to = |end: usize| {
            let follows_comment = self.text[previous..start].contains(if self.is_json { "//" } else { "#" });
            let is_before_bracket = past_spaces(end) + 1 == parent.span.end && !follows_comment;
            match is_before_bracket || self.whole_lines(start..end).is_some() {
                true => cut(self.text[..start].trim_end().len()..end),
                false => cut(start..past_spaces(end)),
            }
        };
        match (self.comma_after(end), earlier_comma) {
            (_, Some(comma)) if past_spaces(comma + 1) == start => self.patched([cut(comma..end)]),
            (Some(comma), _) if self.text[end..comma].trim().is_empty() => self.patched([cut_up_to(comma + 1)]),
            (Some(comma), _) => self.patched([cut(start..end), cut(comma..comma + 1)]),
            (None, Some(comma)) => self.patched([cut(comma..comma + 1), cut_up_to(end)]),
            (None, None) if start == previous => self.patched([cut(start..end)]),
            (None, None) => self.patched([cut_up_to(end)]),
        }
    }

    /// `None` unless the patches are in order and apart.
    fn patched<const N: usize>(&self, patches: [Patch; N]) -> Option<String> {
        let ending = if self.text[..self.next_line(0)].ends_with("\r\n") { "\r\n" } else { "\n" };
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in patches {
            text.extend([self.text.get(copied..range.start)?, &new.replace('\n', ending)]);
            copied = range.end;
        }
        Some(text + self.text.get(copied..)?)
    }

    /// Inserts whole lines. The file's last line may lack its ending.
    fn lines_at(&self, at: usize, lines: &str) -> Patch {
        insert(at, if self.line_start(at) == at { lines.into() } else { format!("\n{lines}") })
    }

    fn flow(&self) -> Syntax {
        if self.is_json { Syntax::Json } else { Syntax::YamlFlow }
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    fn next_line(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |end| at + end + 1)
    }

    fn column(&self, at: usize) -> usize {
        at - self.line_start(at)
    }

    /// The blanks that start the line of `at`.
    fn indent(&self, at: usize) -> &str {
        let line = &self.text[self.line_start(at)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn starts_line(&self, at: usize) -> bool {
        self.indent(at).len() == self.column(at)
    }

    fn is_comment(&self, line: usize) -> bool {
        self.text[line + self.indent(line).len()..].starts_with('#')
    }

    /// The lines of `range`, if they hold nothing else.
    fn whole_lines(&self, range: Range<usize>) -> Option<Range<usize>> {
        let lines = self.line_start(range.start)..self.next_line(range.end);
        (self.starts_line(range.start) && self.text[range.end..lines.end].trim().is_empty()).then_some(lines)
    }

    /// The line after a block that ends at `end`, and after the comments that are indented past `column` as part of it.
    fn end_of(&self, end: usize, column: usize) -> usize {
        let mut line = self.next_line(end);
        while line < self.text.len() && self.is_comment(line) && self.indent(line).len() > column {
            line = self.next_line(line);
        }
        line
    }

    /// The `-` of a block list's item. Only an anchor or comments can lie between the two.
    fn dash(&self, item: &Child) -> Option<usize> {
        let mut at = item.start;
        loop {
            let first = self.line_start(at) + self.indent(at).len();
            if first < item.start && self.text[first..].starts_with('-') {
                return Some(first);
            }
            at = self.line_start(at).checked_sub(1)?;
        }
    }

    fn comma_after(&self, end: usize) -> Option<usize> {
        Some(self.skip_comments(end)).filter(|at| self.text[*at..].starts_with(','))
    }

    fn skip_comments(&self, mut at: usize) -> usize {
        loop {
            let rest = self.text[at..].trim_start();
            at = self.text.len() - rest.len();
            at = match self.is_json {
                true if rest.starts_with("/*") => rest[2..].find("*/").map_or(self.text.len(), |end| at + end + 4),
                true if rest.starts_with("//") => self.next_line(at),
                false if rest.starts_with('#') => self.next_line(at),
                _ => return at,
            };
        }
    }
}

/// `text` with `indent` before each line but the first.
fn indented(text: &str, indent: &str) -> String {
    text.replace('\n', &format!("\n{indent}"))
}

/// A rule as an item of a block list, with its dash and its keys at these columns.
fn block_item(rule: &Value, dash: usize, keys: usize) -> String {
    let lead = |at| if at == 0 { format!("{:dash$}-", "") } else { String::new() };
    let entries = Syntax::YamlBlock.entries(rule).into_iter().enumerate();
    entries.map(|(at, entry)| format!("{:keys$}{entry}\n", lead(at))).collect()
}

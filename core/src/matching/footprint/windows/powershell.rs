//! PowerShell's statements and pipelines, as POSIX shell. An expression becomes an `echo` of its values.

use super::powershell_filters::{filter, is_only_text, picks_some, tested_file};
use super::powershell_words::{ITEM, starts_expression};
use super::{MOST_NESTED, Translation};
use crate::matching::footprint::Gap;

/// Words that only lead up to a condition, a block or a pipeline.
const KEYWORDS: &str =
    "if elseif else foreach for while do until switch try catch finally trap begin process end param return throw";
const DEFINITIONS: &str = "function filter";

/// Names that POSIX programs have too, and the cmdlet that each stands for. Other aliases are in the table of programs.
const SHARED_ALIASES: [(&str, &str); 8] = [
    ("rm", "Remove-Item"),
    ("rmdir", "Remove-Item"),
    ("cp", "Copy-Item"),
    ("mv", "Move-Item"),
    ("cat", "Get-Content"),
    ("curl", "Invoke-WebRequest"),
    ("wget", "Invoke-WebRequest"),
    ("tee", "Tee-Object"),
];
/// The parameters that show such a name to be the cmdlet.
const PARAMETERS: &str = "-recurse -force -path -literalpath -destination -whatif -confirm -erroraction -raw \
    -totalcount -uri -outfile -method -usebasicparsing -filepath";
/// Names that mean something else to a POSIX shell, and what they are here.
const OTHER_NAMES: [(&str, &str); 8] = [
    ("type", "Get-Content"),
    ("set-location", "cd"),
    ("sl", "cd"),
    ("chdir", "cd"),
    ("push-location", "pushd"),
    ("pop-location", "popd"),
    ("get-location", "pwd"),
    ("select", "Select-Object"),
];
/// The cmdlets that take their paths from a pipe.
const TAKE_PATHS: &str = "remove-item ri rm del erase rd rmdir get-content gc cat clear-content clc";
/// The names of the cmdlets that run a block for each item of a pipe, and that test each item.
const FOR_EACH: &str = "foreach-object foreach \\%";
const WHERE: &str = "where-object where ?";

pub(super) struct Script<'t> {
    pub(super) rest: &'t str,
    depth: u8,
    /// How often `$_` has been used, apart from in messages and in an `if` that picks some items.
    pub(super) item_uses: usize,
    pub(super) is_rough: bool,
    pub(super) gap: Option<Gap>,
}

/// The translation of a statement, or of a part of one.
enum Piece {
    /// The words of an expression.
    Values(String),
    /// A stage of a pipe that runs a block for each item.
    Loop(String),
    Commands(String),
}

impl Piece {
    fn line(self) -> String {
        match self {
            Self::Values(values) => format!("echo {values}"),
            Self::Loop(line) | Self::Commands(line) => line,
        }
    }
}

pub(super) fn translate(text: &str) -> Translation {
    let mut script = Script { rest: text, depth: 0, item_uses: 0, is_rough: false, gap: None };
    let line = script.statements(None);
    Translation { line, is_rough: script.is_rough, gap: script.gap }
}

pub(super) fn is_among(word: &str, names: &str) -> bool {
    names.split(' ').any(|name| word.eq_ignore_ascii_case(name))
}

fn usual_name<'w>(name: &'w str, words: &[String]) -> &'w str {
    let is_parameter = |word: &String| {
        let word = word.split(':').next().unwrap_or_default().to_ascii_lowercase();
        word.len() > 2 && word != "-fr" && PARAMETERS.split(' ').any(|parameter| parameter.starts_with(&word))
    };
    let shared = SHARED_ALIASES.iter().filter(|_| name.eq_ignore_ascii_case("rmdir") || words.iter().any(is_parameter));
    shared.chain(&OTHER_NAMES).find(|(alias, _)| name.eq_ignore_ascii_case(alias)).map_or(name, |(_, usual)| usual)
}

/// A block that uses its item becomes a loop.
fn for_each(words: &str, filter: Option<String>) -> Piece {
    if !words.contains(ITEM) {
        return Piece::Commands(format!("ForEach-Object {words}"));
    }
    let filter = filter.map(|filter| filter + " |").unwrap_or_default();
    Piece::Loop(format!("ForEach-Object | {filter} while read {ITEM}; do echo {words}; done"))
}

impl Script<'_> {
    pub(super) fn take(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    /// Passes over spaces, comments and escaped line breaks.
    pub(super) fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n' && c != '\r');
            if self.take("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else if self.rest.starts_with('#') {
                self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r');
            } else if !(self.take("`\r\n") || self.take("`\n") || self.take("`\r")) {
                return;
            }
        }
    }

    pub(super) fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.take("\n") || self.take("\r") {
            self.skip_blanks();
        }
    }

    /// Translates what is inside some other part, within the bound.
    pub(super) fn nested<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MOST_NESTED {
            (self.gap, self.rest) = (Some(Gap::Size), "");
            return None;
        }
        self.depth += 1;
        let translated = translate(self);
        self.depth -= 1;
        Some(translated)
    }

    fn inner_statement(&mut self) -> Piece {
        self.nested(Self::statement).unwrap_or(Piece::Commands(String::new()))
    }

    /// The statements up to `close`, which is taken too.
    pub(super) fn statements(&mut self, close: Option<char>) -> String {
        let mut line = String::new();
        loop {
            self.skip_lines();
            let Some(next) = self.rest.chars().next() else { return line };
            if ";)}|".contains(next) {
                self.rest = &self.rest[1..];
                if Some(next) == close {
                    return line;
                }
                self.is_rough |= next != ';';
            } else {
                line.extend([&self.inner_statement().line(), "\n"]);
            }
        }
    }

    /// The values in `@{ key = value }`, each of which is a statement.
    pub(super) fn table(&mut self) -> String {
        let mut line = String::new();
        loop {
            self.skip_lines();
            if self.rest.is_empty() || self.take("}") {
                return line;
            }
            let is_key_part = |c: char| c.is_alphanumeric() || " \t_-.'\"".contains(c);
            match self.rest.trim_start_matches(is_key_part).strip_prefix('=') {
                Some(value) => self.rest = value,
                None if self.take(";") => continue,
                // A key that is worked out is read as a statement too.
                None => return line + &self.statements(Some('}')),
            }
            self.skip_lines();
            line.extend([&self.inner_statement().line(), "\n"]);
        }
    }

    /// Statements that may or may not run.
    fn branch(&mut self, close: char) -> String {
        format!("if true; then true\n{}fi\n", self.statements(Some(close)))
    }

    fn statement(&mut self) -> Piece {
        let name = &self.rest[..self.rest.find(|c: char| c.is_whitespace() || "({;".contains(c)).unwrap_or(0)];
        if is_among(name, KEYWORDS) || is_among(name, DEFINITIONS) {
            return Piece::Commands(self.compound(name));
        }
        match self.assigned_name() {
            Some(name) => Piece::Commands(self.assignment(&name)),
            None => self.chain(),
        }
    }

    /// A statement that starts with a keyword, and goes on with conditions and blocks.
    fn compound(&mut self, keyword: &str) -> String {
        (self.rest, self.is_rough) = (&self.rest[keyword.len()..], true);
        self.skip_lines();
        if is_among(keyword, DEFINITIONS) {
            self.rest = self.rest.trim_start_matches(|c| !"({\n".contains(c));
        }
        let mut line = match keyword.to_ascii_lowercase().as_str() {
            "foreach" => self.foreach_loop(),
            "if" | "elseif" if self.take("(") => self.conditional(),
            _ => String::new(),
        };
        while let Some(close) = self.take("(").then_some(')').or_else(|| self.take("{").then_some('}')) {
            line.push_str(&self.branch(close));
            self.skip_blanks();
        }
        line
    }

    /// The statements of a block, if one comes next.
    fn block(&mut self) -> String {
        self.skip_lines();
        if self.take("{") { self.statements(Some('}')) } else { String::new() }
    }

    /// What follows `if (`.
    fn conditional(&mut self) -> String {
        let (start, item_uses) = (self.rest, self.item_uses);
        let condition = self.branch(')');
        let source = &start[..start.len() - self.rest.len()];
        let is_picking = self.item_uses > item_uses && picks_some(source);
        let body = self.block();
        if is_picking {
            self.item_uses = item_uses;
        }
        let after_body = self.rest;
        self.skip_lines();
        let otherwise = match self.rest.split_at_checked("else".len()) {
            Some((word, rest)) if is_among(word, "else") && rest.trim_start().starts_with('{') => {
                self.rest = rest;
                self.block()
            }
            _ => {
                self.rest = after_body;
                String::new()
            }
        };
        let test = tested_file(source).unwrap_or("true".into());
        format!("{condition}if {test}; then true\n{body}else true\n{otherwise}fi\n")
    }

    /// What follows `foreach`: `($name in values) { ... }`.
    fn foreach_loop(&mut self) -> String {
        let start = self.rest;
        let Some(name) = self.take("(").then(|| self.assigned_name()).flatten() else {
            self.rest = start;
            return String::new();
        };
        let header = self.assignment(&name) + "\n" + &self.statements(Some(')'));
        let body = self.block();
        format!("{header}for {name} in \"${{{name}}}\"; do true\n{body}done\n")
    }

    fn assignment(&mut self, name: &str) -> String {
        self.skip_lines();
        match self.inner_statement() {
            // A list of plain values is kept as it is, so that each stays one word.
            Piece::Values(values) if !values.contains('>') => format!("{name}=({values})"),
            value => format!("{name}=(\"$(true\n{}\n)\")", value.line()),
        }
    }

    fn chain(&mut self) -> Piece {
        let mut chain = self.stage(false);
        loop {
            // A line that starts with `|` goes on from the one before.
            let before = self.rest;
            self.skip_lines();
            let Some(joiner) = ["&&", "||", "|"].into_iter().find(|joiner| self.take(joiner)) else {
                self.rest = before;
                return if self.take("&") { Piece::Commands(chain.line() + " &") } else { chain };
            };
            self.skip_lines();
            let stage = self.stage(joiner == "|");
            let line = match (chain, &stage) {
                // Each value of a list is an item of its own.
                (Piece::Values(values), Piece::Loop(_)) => format!("printf '%s\\n' {values}"),
                (chain, _) => chain.line(),
            };
            chain = Piece::Commands(line + " " + joiner + " " + &stage.line());
        }
    }

    fn stage(&mut self, is_piped: bool) -> Piece {
        let is_dot = self.rest.strip_prefix('.').is_some_and(|rest| rest.starts_with([' ', '{', '(', '"', '\'', '$']));
        let is_called = self.take("&") || is_dot && self.take(".");
        self.skip_blanks();
        if is_called && self.take("{") {
            self.is_rough = true;
            return Piece::Commands(self.branch('}').trim_end().into());
        }
        if !is_called && starts_expression(self.rest) {
            self.is_rough = true;
            return Piece::Values(self.words(true).join(" "));
        }
        let (start, item_uses, words) = (self.rest, self.item_uses, self.words(false));
        let Some((name, words)) = words.split_first() else { return Piece::Commands("true".into()) };
        let source = &start[..start.len() - self.rest.len()];
        if is_piped && is_among(name, FOR_EACH) {
            // A block that uses its item only inside an `if` acts on some items, as if they had been filtered.
            return for_each(&words.join(" "), (self.item_uses == item_uses).then(|| filter(source)));
        }
        if is_piped && is_among(name, WHERE) {
            return Piece::Commands(format!("{} {}", filter(source), words.join(" ")));
        }
        if is_among(name, "write-host write-verbose") && is_only_text(source) {
            self.item_uses = item_uses;
        }
        let feeder = if is_piped && is_among(name, TAKE_PATHS) { "xargs " } else { "" };
        // Quoted, it cannot be taken for one of the POSIX shell's own keywords.
        Piece::Commands(format!("{feeder}{}'' {}", usual_name(name, words), words.join(" ")))
    }
}

//! Shell text to commands. It never backtracks, and it gives up past a fixed depth: the parser crates overflow the
//! stack or take exponential time on lines that a model can produce.

use std::cell::OnceCell;
use std::rc::Rc;

use super::syntax::{Arm, Assignment, Command, Form, Joiner, List, Part, Pipeline, Redirect, Word};

/// Levels of nesting, shared with nested shells.
pub(super) const MAX_DEPTH: u8 = 24;
/// Words in one text. This bounds the memory of the tree.
const MAX_WORDS: usize = 250_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unreadable {
    Syntax,
    /// The text is too deep or too long.
    Size,
}

pub(super) type Parsed<T> = Result<T, Unreadable>;

pub(super) struct Parser<'t> {
    pub(super) text: &'t str,
    pub(super) at: usize,
    depth: u8,
    words: usize,
    heredocs: Vec<Heredoc<'t>>,
}

struct Heredoc<'t> {
    delimiter: String,
    literal: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word<'t>>>,
}

/// The commands of `text`, and any rest of it from the first line that could not be read.
pub(super) fn parse(text: &str, depth: u8) -> (List<'_>, Option<(&str, Unreadable)>) {
    if depth >= MAX_DEPTH {
        return (Vec::new(), Some((text, Unreadable::Size)));
    }
    let mut parser = Parser::new(text, depth);
    let mut list = Vec::new();
    let mut line = (0, 0);
    let why = loop {
        let before = parser.at;
        if let Err(why) = parser.separators() {
            break why;
        }
        if text[before..parser.at].contains('\n') {
            line = (list.len(), parser.at);
        }
        if parser.peek().is_none() {
            return (list, None);
        }
        if let Err(why) = parser.chain(&mut list) {
            break why;
        }
    };
    list.truncate(line.0);
    (list, Some((&text[line.1..], why)))
}

pub(super) const fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

pub(super) fn name_length(text: &str) -> usize {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    if text.starts_with(|c: char| c.is_ascii_digit()) { 0 } else { length }
}

impl<'t> Parser<'t> {
    fn new(text: &'t str, depth: u8) -> Self {
        Self { text, at: 0, depth, words: 0, heredocs: Vec::new() }
    }

    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(token.as_bytes());
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(Unreadable::Syntax) }
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable::Size);
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    pub(super) fn count_word(&mut self) -> Parsed<()> {
        self.words += 1;
        if self.words > MAX_WORDS { Err(Unreadable::Size) } else { Ok(()) }
    }

    /// The next word, if it is short enough to be a keyword.
    fn keyword(&self) -> &'t str {
        let rest = self.rest();
        rest.get(..rest.bytes().take(10).position(ends_word).unwrap_or(rest.len())).unwrap_or_default()
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> Parsed<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(Unreadable::Syntax) }
    }

    fn blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\\') if self.eat("\\\n") || self.eat("\\\r\n") => {}
                Some(b'#') => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                _ => return,
            }
        }
    }

    fn newlines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            for heredoc in std::mem::take(&mut self.heredocs) {
                self.heredoc_body(heredoc)?;
            }
            self.blanks();
        }
        Ok(())
    }

    fn separators(&mut self) -> Parsed<()> {
        self.newlines()?;
        while !self.at_case_end() && !self.rest().starts_with("&>") && (self.eat(";") || self.eat("&")) {
            self.newlines()?;
        }
        Ok(())
    }

    fn at_case_end(&self) -> bool {
        self.rest().starts_with(";;") || self.rest().starts_with(";&")
    }

    pub(super) fn list(&mut self) -> Parsed<List<'t>> {
        self.nested(|parser| {
            let mut list = Vec::new();
            loop {
                parser.separators()?;
                let closes = matches!(parser.keyword(), "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}");
                if closes || matches!(parser.peek(), None | Some(b')')) || parser.at_case_end() {
                    return Ok(list);
                }
                parser.chain(&mut list)?;
            }
        })
    }

    fn chain(&mut self, list: &mut List<'t>) -> Parsed<()> {
        let (start, mut joiner) = (list.len(), Joiner::Always);
        loop {
            list.push((joiner, self.pipeline()?));
            joiner = if self.eat("&&") {
                Joiner::And
            } else if self.eat("||") {
                Joiner::Or
            } else {
                let in_background = self.peek() == Some(b'&');
                list[start..].iter_mut().for_each(|(_, pipeline)| pipeline.in_background |= in_background);
                return Ok(());
            };
            self.newlines()?;
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline<'t>> {
        let mut pipeline = Pipeline { negated: false, in_background: false, stages: Vec::with_capacity(1) };
        loop {
            match self.keyword() {
                "!" => pipeline.negated = self.eat("!") && !pipeline.negated,
                // With options it is left to the table of programs.
                "time" | "coproc" if !self.rest()[self.keyword().len()..].trim_start_matches(' ').starts_with('-') => {
                    pipeline.in_background |= self.keyword() == "coproc";
                    self.at += self.keyword().len();
                }
                _ => break,
            }
            self.blanks();
        }
        loop {
            pipeline.stages.push(self.command()?);
            if self.rest().starts_with("||") || !(self.eat("|&") || self.eat("|")) {
                return Ok(pipeline);
            }
            self.newlines()?;
        }
    }

    fn command(&mut self) -> Parsed<Command<'t>> {
        self.count_word()?;
        let form = match self.keyword() {
            "{" => Form::Group(self.block("{", "}")?),
            "if" => self.conditional()?,
            "while" | "until" => self.while_loop()?,
            "for" | "select" => self.for_loop()?,
            "case" => self.case()?,
            "[[" => self.test()?,
            "function" => {
                self.at += "function".len();
                self.blanks();
                let Word::Plain(name) = self.word()? else { return Err(Unreadable::Syntax) };
                self.function(name)?
            }
            "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}" => return Err(Unreadable::Syntax),
            _ if self.peek() == Some(b'(') => self.parenthesised()?,
            _ => return self.simple(),
        };
        let mut redirects = Vec::new();
        while self.redirect(&mut redirects)? {}
        Ok(Command { form, redirects })
    }

    fn block(&mut self, opening: &str, closing: &str) -> Parsed<List<'t>> {
        self.expect_keyword(opening)?;
        let list = self.list()?;
        self.expect_keyword(closing)?;
        Ok(list)
    }

    fn parenthesised(&mut self) -> Parsed<Form<'t>> {
        if let Some(arithmetic) = self.arithmetic()? {
            return Ok(Form::Arithmetic(Word::Parts(vec![arithmetic])));
        }
        self.expect("(")?;
        let list = self.list()?;
        self.expect(")")?;
        Ok(Form::Subshell(list))
    }

    fn conditional(&mut self) -> Parsed<Form<'t>> {
        let mut branches = Vec::new();
        while self.eat_keyword(if branches.is_empty() { "if" } else { "elif" }) {
            let condition = self.list()?;
            self.expect_keyword("then")?;
            branches.push((condition, self.list()?));
        }
        let otherwise = if self.eat_keyword("else") { self.list()? } else { Vec::new() };
        self.expect_keyword("fi")?;
        Ok(Form::If { branches, otherwise })
    }

    fn while_loop(&mut self) -> Parsed<Form<'t>> {
        let is_until = self.keyword() == "until";
        self.at += self.keyword().len();
        let mut condition = self.list()?;
        if is_until {
            let stages = vec![Command { form: Form::Group(condition), redirects: Vec::new() }];
            condition = vec![(Joiner::Always, Pipeline { negated: true, in_background: false, stages })];
        }
        Ok(Form::While { condition, body: self.block("do", "done")? })
    }

    fn for_loop(&mut self) -> Parsed<Form<'t>> {
        self.at += self.keyword().len();
        self.blanks();
        let (name, words) = if let Some(arithmetic) = self.arithmetic()? {
            ("", vec![Word::Parts(vec![arithmetic])])
        } else {
            let Word::Plain(name) = self.word()? else { return Err(Unreadable::Syntax) };
            self.newlines()?;
            let arguments = || Part::Variable { name: "@", operator: "", operand: Vec::new(), quoted: true };
            (name, if self.eat_keyword("in") { self.words()? } else { vec![Word::Parts(vec![arguments()])] })
        };
        self.separators()?;
        let body = if self.keyword() == "{" { self.block("{", "}") } else { self.block("do", "done") }?;
        Ok(Form::For { name, words, body })
    }

    fn case(&mut self) -> Parsed<Form<'t>> {
        self.expect_keyword("case")?;
        self.blanks();
        let (subject, mut arms) = (self.word()?, Vec::new());
        self.newlines()?;
        self.expect_keyword("in")?;
        loop {
            self.newlines()?;
            if self.eat_keyword("esac") {
                return Ok(Form::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = self.words()?;
            while self.eat("|") {
                patterns.extend(self.words()?);
            }
            self.expect(")")?;
            let body = self.list()?;
            let end = [";;&", ";;", ";&"].into_iter().find(|end| self.eat(end));
            arms.push(Arm { patterns, body, falls_through: end.is_some_and(|end| end != ";;") });
        }
    }

    /// `[[ ... ]]`, in which operators are plain words.
    fn test(&mut self) -> Parsed<Form<'t>> {
        let mut words = Vec::new();
        loop {
            self.newlines()?;
            match self.peek().ok_or(Unreadable::Syntax)? {
                _ if self.eat_keyword("]]") => return Ok(Form::Simple { assignments: Vec::new(), words }),
                _ if self.at_word() => words.push(self.word()?),
                _ => match ["&&", "||", "("].into_iter().find(|operator| self.eat(operator)) {
                    Some(operator) => words.push(self.count_word().map(|()| Word::Plain(operator))?),
                    None => self.at += 1,
                },
            }
        }
    }

    fn function(&mut self, name: &'t str) -> Parsed<Form<'t>> {
        self.blanks();
        if self.eat("(") {
            self.blanks();
            self.expect(")")?;
        }
        self.newlines()?;
        let start = self.at;
        let body = Box::new(self.nested(Self::command)?);
        Ok(Form::Function { name, source: &self.text[start..self.at], body })
    }

    fn at_word(&self) -> bool {
        self.peek().is_some_and(|byte| !ends_word(byte)) || matches!(self.rest().get(..2), Some("<(" | ">("))
    }

    fn words(&mut self) -> Parsed<Vec<Word<'t>>> {
        let mut words = Vec::new();
        loop {
            self.blanks();
            if !self.at_word() {
                return Ok(words);
            }
            words.push(self.word()?);
        }
    }

    fn simple(&mut self) -> Parsed<Command<'t>> {
        let start = self.at;
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::with_capacity(8), Vec::new());
        loop {
            if self.redirect(&mut redirects)? {
                continue;
            }
            if let (Some(b'('), [Word::Plain(name)]) = (self.peek(), words.as_slice()) {
                return Ok(Command { form: self.function(name)?, redirects });
            }
            if !self.at_word() {
                let form = Form::Simple { assignments, words };
                let finished = self.at > start && self.peek() != Some(b'(');
                return if finished { Ok(Command { form, redirects }) } else { Err(Unreadable::Syntax) };
            }
            let assigns = match words.first() {
                Some(Word::Plain(builtin)) => super::declares(builtin),
                first => first.is_none(),
            };
            match if assigns { self.assignment()? } else { None } {
                Some(assignment) => assignments.push(assignment),
                None => words.push(self.word()?),
            }
        }
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment<'t>>> {
        let (name, mut after) = self.rest().split_at(name_length(self.rest()));
        let mut appends = false;
        if let Some(index) = after.strip_prefix('[') {
            let length = index.bytes().take_while(|byte| !ends_word(*byte) && !b"]`".contains(byte)).count();
            (appends, after) = (true, index[length..].strip_prefix(']').unwrap_or_default());
        }
        let mut is_array = appends;
        let value = after.strip_prefix('=').or_else(|| after.strip_prefix("+=").inspect(|_| appends = true));
        let Some(value) = value.filter(|_| !name.is_empty()) else { return Ok(None) };
        self.count_word()?;
        self.at = self.text.len() - value.len();
        let mut values = Vec::new();
        if self.eat("(") {
            is_array = true;
            while self.newlines().map(|()| !self.eat(")"))? {
                values.push(self.word()?);
            }
        } else if self.at_word() {
            values.push(self.word()?);
        }
        Ok(Some(Assignment { name, appends, is_array, values }))
    }

    /// Reads a redirection, if one comes next.
    fn redirect(&mut self, redirects: &mut Vec<Redirect<'t>>) -> Parsed<bool> {
        const OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];
        self.blanks();
        if !matches!(self.peek(), Some(b'0'..=b'9' | b'<' | b'>' | b'&')) {
            return Ok(false);
        }
        let rest = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
        if !rest.starts_with(['<', '>', '&']) || rest[1..].starts_with('(') {
            return Ok(false);
        }
        let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) else {
            return Ok(false);
        };
        self.at = self.text.len() - rest.len() + operator.len();
        self.blanks();
        let start = self.at;
        let target = self.word()?;
        let written = &self.text[start..self.at];
        redirects.push(match operator {
            "<&" | ">&" if written.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') => return Ok(true),
            "<<<" => Redirect::HereString(target),
            "<<" | "<<-" => {
                let delimiter = written.replace(['\'', '"', '\\'], "");
                let (literal, body) = (delimiter != written, Rc::default());
                self.heredocs.push(Heredoc {
                    delimiter,
                    literal,
                    strips_tabs: operator == "<<-",
                    body: Rc::clone(&body),
                });
                Redirect::Heredoc(body)
            }
            "<" | "<&" => Redirect::Read(target),
            "<>" => Redirect::ReadWrite(target),
            _ => Redirect::Write(target),
        });
        Ok(true)
    }

    fn heredoc_body(&mut self, heredoc: Heredoc<'t>) -> Parsed<()> {
        let mut body = self.rest();
        let start = self.at;
        for line in body.split_inclusive('\n') {
            let bare = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
            if let Some(after) = bare.strip_prefix(&heredoc.delimiter) {
                // Inside `$(...)`, bash accepts the closing parenthesis on the delimiter's line.
                let closes = self.depth > 0 && matches!(after.trim_end(), ")" | ")\"");
                if closes || matches!(after, "" | "\n" | "\r\n") {
                    body = &self.text[start..self.at];
                    self.at += line.len() - if closes { after.len() } else { 0 };
                    break;
                }
            }
            self.at += line.len();
        }
        let parts = if heredoc.literal { vec![Part::Quoted(body.into())] } else { self.expansions_in(body)? };
        heredoc.body.get_or_init(|| Word::Parts(parts));
        Ok(())
    }

    /// Reads a piece of the text in which only `$` and backticks are special.
    pub(super) fn expansions_in(&mut self, piece: &'t str) -> Parsed<Vec<Part<'t>>> {
        let mut inner = Self { words: self.words, ..Self::new(piece, self.depth) };
        let mut parts = Vec::new();
        inner.nested(|inner| inner.quoted(None, &mut parts))?;
        self.words = inner.words;
        Ok(parts)
    }
}

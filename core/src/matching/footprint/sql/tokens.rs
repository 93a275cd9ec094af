//! Cuts SQL into words, strings and signs, as far as is needed to tell code from quoted text and comments.

/// Databases differ in where a string or a comment ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// Comments nest, and a backslash escapes a quote only in `E'...'`.
    Standard,
    /// A backslash escapes a quote, `#` starts a comment, and `/*! */` holds code.
    MySql,
}

impl Syntax {
    /// Those that can read this text differently.
    pub(super) fn all_for(text: &str) -> &'static [Self] {
        let has_unspaced_dashes = || text.split("--").skip(1).any(|after| !after.starts_with(char::is_whitespace));
        if text.contains(['\\', '#']) || text.contains("/*") || has_unspaced_dashes() {
            &[Self::Standard, Self::MySql]
        } else {
            &[Self::Standard]
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'t> {
    /// A keyword or a name.
    Word(&'t str),
    /// A name in double quotes or backticks, without them.
    Quoted(&'t str),
    Number(&'t str),
    String(&'t str),
    /// The text between `$$`, or between two of `$tag$`.
    Body(&'t str),
    Sign(char),
    Newline,
}

/// Ends at a string that is never closed, since a database runs nothing after that either.
pub(super) struct Tokens<'t> {
    rest: &'t str,
    syntax: Syntax,
    /// There MySQL reads `--` as two minus signs, unless a space follows.
    is_after_operand: bool,
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

impl<'t> Tokens<'t> {
    pub(super) fn new(text: &'t str, syntax: Syntax) -> Self {
        Self { rest: text, syntax, is_after_operand: false }
    }

    /// How far it has read.
    pub(super) fn address(&self) -> usize {
        self.rest.as_ptr().addr()
    }

    fn take(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    /// Passes over spaces and comments, but not over the end of a line.
    fn skip_blanks(&mut self) {
        let is_mysql = self.syntax == Syntax::MySql;
        loop {
            self.take_while(|c| c.is_whitespace() && !is_line_end(c));
            if self.eat("--") {
                let may_be_code = is_mysql && self.is_after_operand && !self.rest.starts_with(char::is_whitespace);
                self.take_while(|c| !(is_line_end(c) || may_be_code && c == ';'));
            } else if is_mysql && self.eat("#") {
                self.take_while(|c| c != '\n');
            } else if is_mysql && self.eat("/*!") {
                self.take_while(|c| c.is_ascii_digit());
            } else if self.eat("/*") {
                self.skip_comment();
            } else {
                return;
            }
        }
    }

    fn skip_comment(&mut self) {
        let mut depth = 1_usize;
        while depth > 0 && !self.rest.is_empty() {
            if self.eat("*/") {
                depth -= 1;
            } else if self.syntax == Syntax::Standard && self.eat("/*") {
                depth += 1;
            } else {
                self.take(self.rest.ceil_char_boundary(1));
            }
        }
    }

    /// The text inside the quotes that start here. A quote that is doubled stays inside.
    fn quoted(&mut self, quote: char, has_escapes: bool) -> Option<&'t str> {
        let mut chars = self.rest.char_indices().skip(1).peekable();
        while let Some((at, c)) = chars.next() {
            if c == '\\' && has_escapes {
                chars.next();
            } else if c == quote && chars.next_if(|(_, next)| *next == quote).is_none() {
                return Some(&self.take(at + 1)[1..at]);
            }
        }
        None
    }

    /// A body, or else a parameter such as `$1` or a shell's `$name`.
    fn after_dollar(&mut self) -> Option<Token<'t>> {
        let end = self.rest[1..].find(|c| !is_in_word(c)).map_or(self.rest.len(), |at| at + 1);
        if !self.rest[end..].starts_with('$') {
            return Some(Token::String(self.take(end)));
        }
        let tag = self.take(end + 1);
        let (body, rest) = self.rest.split_once(tag)?;
        self.rest = rest;
        Some(Token::Body(body))
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        self.skip_blanks();
        let is_mysql = self.syntax == Syntax::MySql;
        let token = match self.rest.chars().next()? {
            '\'' => Token::String(self.quoted('\'', is_mysql)?),
            'e' | 'E' if self.rest[1..].starts_with('\'') => {
                self.take(1);
                Token::String(self.quoted('\'', true)?)
            }
            '"' => Token::Quoted(self.quoted('"', is_mysql)?),
            '`' => Token::Quoted(self.quoted('`', false)?),
            '$' => self.after_dollar()?,
            '0'..='9' => Token::Number(self.take_while(|c| c.is_ascii_digit() || c == '.')),
            c if is_in_word(c) => Token::Word(self.take_while(|c| is_in_word(c) || c == '$')),
            c => {
                self.take(c.len_utf8());
                if is_line_end(c) { Token::Newline } else { Token::Sign(c) }
            }
        };
        self.is_after_operand = !matches!(token, Token::Newline | Token::Sign(';' | ',' | '('));
        Some(token)
    }
}

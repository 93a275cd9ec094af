//! One word of shell text to its parts: quoting, escapes, variables and substitutions.

use std::borrow::Cow;

use super::parser::{Parsed, Parser, Unreadable, ends_word, name_length};
use super::syntax::{Part, Word};

const fn starts_quoting(byte: u8) -> bool {
    matches!(byte, b'\'' | b'"' | b'\\' | b'$' | b'`')
}

/// For each byte, whether it stands for itself in a word.
static IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < u8::MAX {
        let is_pattern = matches!(byte, b'*' | b'?' | b'[' | b'{' | b'~');
        table[byte as usize] = !ends_word(byte) && !starts_quoting(byte) && !is_pattern;
        byte += 1;
    }
    table
};

impl<'t> Parser<'t> {
    pub(super) fn word(&mut self) -> Parsed<Word<'t>> {
        self.count_word()?;
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !IS_PLAIN[usize::from(byte)]).unwrap_or(rest.len());
        let next = rest.as_bytes().get(length);
        if length > 0 && next.is_none_or(|byte| ends_word(*byte)) && !opens_extglob(&rest[..length], next.copied()) {
            self.at += length;
            return Ok(Word::Plain(&rest[..length]));
        }
        let mut parts = Vec::new();
        if self.eat("<(") || self.eat(">(") {
            parts.push(Part::Process(self.list()?));
            self.expect(")")?;
        }
        let start = self.at;
        self.unquoted(ends_word, &mut parts)?;
        while opens_extglob(&self.text[start..self.at], self.peek()) {
            self.extglob(&mut parts)?;
            self.unquoted(ends_word, &mut parts)?;
        }
        if parts.is_empty() { Err(Unreadable::Syntax) } else { Ok(Word::Parts(parts)) }
    }

    fn extglob(&mut self, parts: &mut Vec<Part<'t>>) -> Parsed<()> {
        if let Some(Part::Bare(text)) = parts.last_mut() {
            *text = &text[..text.len() - 1];
        }
        self.expect("(")?;
        let mut inner = Vec::new();
        self.unquoted(|byte| byte == b')' || byte == b'(', &mut inner)?;
        parts.push(Part::Extglob);
        if inner.iter().any(|part| !matches!(part, Part::Bare(_) | Part::Quoted(_))) {
            parts.push(Part::Computed(inner));
        }
        self.expect(")")
    }

    fn take_until(&mut self, stops: impl Fn(u8) -> bool) -> &'t str {
        self.take(self.rest().bytes().position(stops))
    }

    /// The text up to this place in the rest, or all of it.
    fn take(&mut self, end: Option<usize>) -> &'t str {
        let text = &self.rest()[..end.unwrap_or(self.rest().len())];
        self.at += text.len();
        text
    }

    fn unquoted(&mut self, ends: fn(u8) -> bool, parts: &mut Vec<Part<'t>>) -> Parsed<()> {
        while let Some(byte) = self.peek().filter(|byte| !ends(*byte)) {
            self.count_word()?;
            match byte {
                b'\'' => {
                    self.at += 1;
                    parts.push(Part::Quoted(self.take(memchr::memchr(b'\'', self.rest().as_bytes())).into()));
                    self.expect("'")?;
                }
                b'"' | b'$' if self.eat("\"") || self.eat("$\"") => {
                    parts.push(Part::Quoted("".into()));
                    self.quoted(Some(b'"'), parts)?;
                    self.expect("\"")?;
                }
                b'$' if self.eat("$'") => parts.push(Part::Quoted(self.ansi_c()?)),
                b'\\' if self.eat("\\\n") || self.eat("\\\r\n") => {}
                b'\\' => {
                    let escaped = &self.rest()[1..];
                    let escaped = &escaped[..escaped.ceil_char_boundary(1)];
                    self.at += 1 + escaped.len();
                    parts.push(Part::Quoted(escaped.into()));
                }
                b'$' | b'`' => parts.push(self.expansion(false)?),
                _ => parts.push(Part::Bare(self.take_until(|byte| ends(byte) || starts_quoting(byte)))),
            }
        }
        Ok(())
    }

    pub(super) fn quoted(&mut self, end: Option<u8>, parts: &mut Vec<Part<'t>>) -> Parsed<()> {
        while let Some(byte) = self.peek().filter(|byte| Some(*byte) != end) {
            self.count_word()?;
            match byte {
                b'\\' if self.eat("\\\n") => {}
                b'\\' => {
                    let next = self.rest().as_bytes().get(1).copied();
                    let escapes = next.is_some() && (next == end || matches!(next, Some(b'$' | b'`' | b'\\')));
                    self.at += usize::from(escapes);
                    parts.push(Part::Quoted(self.rest()[..1].into()));
                    self.at += 1;
                }
                b'$' | b'`' => parts.push(self.expansion(true)?),
                _ => {
                    let text = self.take_until(|byte| Some(byte) == end || matches!(byte, b'\\' | b'$' | b'`'));
                    parts.push(Part::Quoted(text.into()));
                }
            }
        }
        Ok(())
    }

    /// The text up to an unescaped `end`, with its escapes still in it.
    fn escaped_until(&mut self, end: u8) -> Parsed<&'t str> {
        let (bytes, mut length) = (self.rest().as_bytes(), 0);
        while *bytes.get(length).ok_or(Unreadable::Syntax)? != end {
            length += if bytes[length] == b'\\' { 2 } else { 1 };
        }
        let text = &self.rest()[..length];
        self.at += length + 1;
        Ok(text)
    }

    fn ansi_c(&mut self) -> Parsed<Cow<'t, str>> {
        self.escaped_until(b'\'').map(unescape)
    }

    fn expansion(&mut self, quoted: bool) -> Parsed<Part<'t>> {
        if self.eat("`") {
            let escapable = if quoted { "$`\\\"" } else { "$`\\" };
            let mut chars = self.escaped_until(b'`')?.chars().peekable();
            let mut source = String::new();
            while let Some(c) = chars.next() {
                source.push(chars.next_if(|next| c == '\\' && escapable.contains(*next)).unwrap_or(c));
            }
            return Ok(Part::Backticks { source, quoted });
        }
        self.expect("$")?;
        if let Some(arithmetic) = self.arithmetic()? {
            return Ok(arithmetic);
        }
        if self.eat("(") {
            let body = self.list()?;
            return self.expect(")").map(|()| Part::Substitution { body, quoted });
        }
        if self.eat("{") {
            return self.nested(|parser| parser.braced_variable(quoted));
        }
        Ok(match self.variable_name() {
            "" => Part::Quoted("$".into()),
            name => Part::Variable { name, operator: "", operand: Vec::new(), quoted },
        })
    }

    fn variable_name(&mut self) -> &'t str {
        let special = self.peek().is_some_and(|byte| byte.is_ascii_digit() || b"@*#?$!-".contains(&byte));
        let name = &self.rest()[..if special { 1 } else { name_length(self.rest()) }];
        self.at += name.len();
        name
    }

    fn braced_variable(&mut self, quoted: bool) -> Parsed<Part<'t>> {
        const OPERATORS: [&str; 12] = [":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%"];
        let digits = self.take_until(|byte| !byte.is_ascii_digit());
        let name = if digits.is_empty() { self.variable_name() } else { digits };
        // Any element of an array stands for all of them.
        let index = self.rest().strip_prefix('[').map(|it| it.trim_start_matches(|c: char| "@*0123456789".contains(c)));
        if let Some(after) = index.and_then(|it| it.strip_prefix(']')) {
            self.at = self.text.len() - after.len();
        }
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        let mut operand = Vec::new();
        if quoted && !operator.starts_with(['#', '%']) {
            self.quoted(Some(b'}'), &mut operand)?;
            operand.retain(|part| !matches!(part, Part::Quoted(text) if text == "\""));
        } else {
            self.unquoted(|byte| byte == b'}', &mut operand)?;
        }
        self.expect("}")?;
        Ok(Part::Variable { name, operator, operand, quoted })
    }

    /// Reads `((...))`, unless the two parentheses close apart, as in `((cd a; ls) | wc)`.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Part<'t>>> {
        let Some(inner) = self.rest().strip_prefix("((") else { return Ok(None) };
        let mut open = 1;
        let closing = inner.bytes().position(|byte| {
            open += i64::from(byte == b'(') - i64::from(byte == b')');
            open == 0
        });
        let length = closing.ok_or(Unreadable::Syntax)?;
        if !inner[length..].starts_with("))") {
            return Ok(None);
        }
        self.at += length + 4;
        Ok(Some(Part::Computed(self.expansions_in(&inner[..length])?)))
    }
}

fn opens_extglob(before: &str, next: Option<u8>) -> bool {
    next == Some(b'(') && before.ends_with(['?', '*', '+', '@', '!'])
}

/// Decodes the backslash escapes of `$'...'`, `printf` and `echo -e`.
pub(super) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let code = |skip: usize, radix: u32, most: usize| {
            let length = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let code = u32::from_str_radix(&after[skip..skip + length], radix).ok()?;
            Some((char::from_u32(code)?, skip + length))
        };
        let decoded = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('x') => code(1, 16, 2),
            Some('u') => code(1, 16, 4),
            Some('U') => code(1, 16, 8),
            Some('0'..='7') => code(0, 8, 3),
            Some(c @ ('\\' | '\'' | '"')) => Some((c, 1)),
            _ => None,
        };
        let (c, length) = decoded.unwrap_or(('\\', 0));
        out.push(c);
        rest = &after[length..];
    }
    Cow::Owned(out + rest)
}

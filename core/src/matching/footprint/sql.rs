//! The statements in SQL, each as the words of a command: `sql drop table users`.
//!
//! Only the library's tokenizer is used. Its parser stops at a client's own commands and at each vendor's additions,
//! and a statement after that point would be lost.

use compact_str::CompactString;
use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

/// Tokens take many times the room of their text.
pub(super) const LONGEST: usize = 1 << 20;
/// Enough to say what a statement does, and to what.
const MOST_WORDS: usize = 10;

/// Databases differ in whether a backslash keeps a quote from ending a string.
#[derive(Debug)]
struct AnyDatabase {
    has_backslash_escapes: bool,
}

impl Dialect for AnyDatabase {
    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        self.has_backslash_escapes
    }
}

pub(super) fn statements(text: &str) -> Vec<Vec<CompactString>> {
    let mut found = Vec::new();
    for has_backslash_escapes in [false, true].into_iter().take(1 + usize::from(text.contains('\\'))) {
        read(text, &AnyDatabase { has_backslash_escapes }, true, &mut found);
    }
    found.dedup();
    found
}

fn is_word(token: &Token, words: &[&str]) -> bool {
    let Token::Word(word) = token else { return false };
    word.quote_style.is_none() && words.iter().any(|it| word.value.eq_ignore_ascii_case(it))
}

fn read(text: &str, dialect: &AnyDatabase, is_outermost: bool, found: &mut Vec<Vec<CompactString>>) {
    let mut spans = Vec::new();
    // After a string that never ends, a database runs nothing more either.
    let _ = Tokenizer::new(dialect, text).tokenize_with_location_into_buf(&mut spans);
    let (mut statement, mut is_for_client) = (Vec::new(), false);
    for token in spans.into_iter().map(|span| span.token).chain([Token::SemiColon]) {
        match token {
            Token::Whitespace(Whitespace::Newline) => is_for_client = false,
            Token::Whitespace(_) => {}
            Token::SemiColon => {
                add(&std::mem::take(&mut statement), found);
                is_for_client = false;
            }
            // `\connect shop` and `.mode csv` end with their line.
            Token::Backslash | Token::Period | Token::Sharp if statement.is_empty() => is_for_client = true,
            _ if is_for_client || statement.is_empty() && is_word(&token, &["begin", "go"]) => {}
            Token::DollarQuotedString(body)
                if is_outermost && statement.iter().take(1).any(|it| is_word(it, &["do"])) =>
            {
                read(&body.value, dialect, false, found);
            }
            token => statement.push(token),
        }
    }
}

/// Adds a statement, and those that a `WITH` or an `IF` leads up to.
fn add(tokens: &[Token], found: &mut Vec<Vec<CompactString>>) {
    let Some(first) = tokens.first() else { return };
    let leads_up = is_word(first, &["with", "if"]);
    let starts_inner = |before: &Token, token: &Token| {
        let is_apart = matches!(before, Token::LParen | Token::RParen) || is_word(before, &["then", "begin", "null"]);
        leads_up && is_apart && is_word(token, &["delete", "update", "drop", "truncate", "insert"])
    };
    found.extend(tokens.chunk_by(|before, token| !starts_inner(before, token)).map(words));
}

fn words(tokens: &[Token]) -> Vec<CompactString> {
    let mut depth = 0_isize;
    let levels = tokens.iter().map_while(|token| {
        depth += isize::from(*token == Token::LParen) - isize::from(*token == Token::RParen);
        (depth >= 0).then_some((token, depth))
    });
    let own: Vec<_> = levels.filter(|(_, depth)| *depth == 0).map(|(token, _)| token).collect();
    let names = own.iter().filter_map(|token| if let Token::Word(word) = token { Some(&word.value) } else { None });
    let names = names.take(MOST_WORDS).map(|name| CompactString::from(name.trim_start_matches('-')));
    let mut words: Vec<_> = std::iter::once("sql".into()).chain(names).collect();
    let is_bounded = match own.iter().position(|token| is_word(token, &["where"])).map(|at| &own[at + 1..]) {
        Some([left, Token::Eq, right]) => left != right,
        Some([only]) => !is_word(only, &["true"]) && !matches!(only, Token::Number(..)),
        Some(_) => true,
        None => own.iter().any(|token| is_word(token, &["limit", "join"])),
    };
    let changes_rows = tokens.first().is_some_and(|first| is_word(first, &["delete", "update"]));
    words.extend((changes_rows && !is_bounded).then(|| "--all-rows".into()));
    words
}

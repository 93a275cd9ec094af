//! The statements in SQL, each as the words of a command: `sql drop table users`.
//!
//! It is not parsed. A parser stops at a client's own commands and at each vendor's additions, and a statement after
//! that point would be lost.

mod tokens;

use compact_str::CompactString;
use tokens::{Syntax, Token, Tokens};

/// Tokens take many times the room of their text.
pub(super) const LONGEST: usize = 1 << 20;
/// Enough to say what a statement does, and to what.
const MOST_WORDS: usize = 10;

pub(super) fn statements(text: &str) -> Vec<Vec<CompactString>> {
    let mut found = Vec::new();
    for syntax in Syntax::all_for(text) {
        read(text, *syntax, true, &mut found);
    }
    found.dedup();
    found
}

fn is_word(token: &Token<'_>, words: &[&str]) -> bool {
    matches!(token, Token::Word(word) if words.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

fn read(text: &str, syntax: Syntax, is_outermost: bool, found: &mut Vec<Vec<CompactString>>) {
    let (mut statement, mut is_for_client) = (Vec::new(), false);
    for token in Tokens::new(text, syntax).chain([Token::Sign(';')]) {
        match token {
            Token::Newline => is_for_client = false,
            Token::Sign(';') => {
                add(&std::mem::take(&mut statement), found);
                is_for_client = false;
            }
            // `\connect shop` and `.mode csv` end with their line.
            Token::Sign('\\' | '.' | '#') if statement.is_empty() => is_for_client = true,
            _ if is_for_client || statement.is_empty() && is_word(&token, &["begin", "go"]) => {}
            Token::Body(body) if is_outermost && statement.iter().take(1).any(|it| is_word(it, &["do"])) => {
                read(body, syntax, false, found);
            }
            token => statement.push(token),
        }
    }
}

/// Adds a statement, and those that a `WITH` or an `IF` leads up to.
fn add(tokens: &[Token<'_>], found: &mut Vec<Vec<CompactString>>) {
    let Some(first) = tokens.first() else { return };
    let leads_up = is_word(first, &["with", "if"]);
    let starts_inner = |before: &Token<'_>, token: &Token<'_>| {
        let is_apart = matches!(before, Token::Sign('(' | ')')) || is_word(before, &["then", "begin", "null"]);
        leads_up && is_apart && is_word(token, &["delete", "update", "drop", "truncate", "insert"])
    };
    found.extend(tokens.chunk_by(|before, token| !starts_inner(before, token)).map(words));
}

fn words(tokens: &[Token<'_>]) -> Vec<CompactString> {
    let mut depth = 0_isize;
    let levels = tokens.iter().map_while(|token| {
        depth += isize::from(*token == Token::Sign('(')) - isize::from(*token == Token::Sign(')'));
        (depth >= 0).then_some((token, depth))
    });
    let own: Vec<_> = levels.filter(|(_, depth)| *depth == 0).map(|(token, _)| token).collect();
    let names = own
        .iter()
        .filter_map(|token| if let Token::Word(name) | Token::Quoted(name) = token { Some(name) } else { None });
    let names = names.take(MOST_WORDS).map(|name| CompactString::from(name.trim_start_matches('-')));
    let mut words: Vec<_> = std::iter::once("sql".into()).chain(names).collect();
    let is_bounded = match own.iter().position(|token| is_word(token, &["where"])).map(|at| &own[at + 1..]) {
        Some([left, Token::Sign('='), right]) => left != right,
        Some([only]) => !is_word(only, &["true"]) && !matches!(only, Token::Number(_)),
        Some(_) => true,
        None => own.iter().any(|token| is_word(token, &["limit", "join"])),
    };
    let changes_rows = tokens.first().is_some_and(|first| is_word(first, &["delete", "update"]));
    words.extend((changes_rows && !is_bounded).then(|| "--all-rows".into()));
    words
}

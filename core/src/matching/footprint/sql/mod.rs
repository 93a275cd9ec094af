//! The statements in SQL, each as the words of a command: `sql drop table users`.
//!
//! It is not parsed. A parser stops at a client's own commands and at each vendor's additions, and a statement after
//! that point would be lost.

mod tokens;

use std::ops::Range;

use compact_str::CompactString;
use foldhash::HashMap;
use tokens::{Syntax, Token, Tokens};

/// Tokens take many times the room of their text.
pub(super) const LONGEST: usize = 1 << 20;
/// Enough to say what a statement does, and to what.
const MOST_WORDS: usize = 10;

/// Its places are addresses in the text, so that readings in different syntaxes can be compared.
struct Statement {
    words: Vec<CompactString>,
    /// Where it starts and ends, if it is a `DELETE` or an `UPDATE`.
    change: Option<Range<usize>>,
    narrowed_at: Option<usize>,
}

pub(super) fn statements(text: &str) -> Vec<Vec<CompactString>> {
    let mut found = Vec::new();
    for syntax in Syntax::all_for(text) {
        read(text, *syntax, true, &mut found);
    }
    // The wrong syntax can take a `WHERE` for part of a string or a comment, as it does after `'O\'Brien'`.
    let narrowed: HashMap<_, _> =
        found.iter().filter_map(|it| Some((it.change.as_ref()?.start, it.narrowed_at?))).collect();
    let is_narrowed = |change: &Range<usize>| narrowed.get(&change.start).is_some_and(|at| change.contains(at));
    let mut statements = Vec::new();
    for Statement { mut words, change, narrowed_at } in found {
        if narrowed_at.is_none() && change.is_some_and(|change| !is_narrowed(&change)) {
            words.push("--all-rows".into());
        }
        statements.push(words);
    }
    statements.dedup();
    statements
}

fn is_word(token: &Token<'_>, words: &[&str]) -> bool {
    address_of(token, words).is_some()
}

/// Where the token is, if it is one of these words.
fn address_of(token: &Token<'_>, words: &[&str]) -> Option<usize> {
    let Token::Word(word) = token else { return None };
    words.iter().any(|it| word.eq_ignore_ascii_case(it)).then(|| word.as_ptr().addr())
}

fn read(text: &str, syntax: Syntax, is_outermost: bool, found: &mut Vec<Statement>) {
    let (mut tokens, mut statement, mut is_for_client) = (Tokens::new(text, syntax), Vec::new(), false);
    while let Some(token) = tokens.next() {
        match token {
            Token::Newline => is_for_client = false,
            Token::Sign(';') => {
                add(&std::mem::take(&mut statement), tokens.address(), found);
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
    add(&statement, text.as_ptr().addr() + text.len(), found);
}

/// Adds a statement, and those that a `WITH` or an `IF` leads up to.
fn add(tokens: &[Token<'_>], end: usize, found: &mut Vec<Statement>) {
    let Some(first) = tokens.first() else { return };
    let leads_up = is_word(first, &["with", "if"]);
    let starts_inner = |before: &Token<'_>, token: &Token<'_>| {
        let is_apart = matches!(before, Token::Sign('(' | ')')) || is_word(before, &["then", "begin", "null"]);
        leads_up && is_apart && is_word(token, &["delete", "update", "drop", "truncate", "insert"])
    };
    found.extend(tokens.chunk_by(|before, token| !starts_inner(before, token)).map(|part| statement(part, end)));
}

fn statement(tokens: &[Token<'_>], end: usize) -> Statement {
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
    Statement {
        words: std::iter::once("sql".into()).chain(names).collect(),
        change: tokens.first().and_then(|first| address_of(first, &["delete", "update"])).map(|start| start..end),
        narrowed_at: narrowed_at(&own),
    }
}

/// Where the clause is that keeps a statement from touching every row.
fn narrowed_at(tokens: &[&Token<'_>]) -> Option<usize> {
    let Some(at) = tokens.iter().position(|token| is_word(token, &["where"])) else {
        return tokens.iter().find_map(|token| address_of(token, &["limit", "join"]));
    };
    let always_holds = match &tokens[at + 1..] {
        [left, Token::Sign('='), right] => left == right,
        [only] => is_word(only, &["true"]) || matches!(only, Token::Number(_)),
        _ => false,
    };
    // As PostgreSQL's operator, `#` would lack an operand here. So it is MySQL's comment.
    let is_commented_out = tokens[..at].last().is_some_and(|before| **before == Token::Sign('#'));
    address_of(tokens[at], &["where"]).filter(|_| !always_holds && !is_commented_out)
}

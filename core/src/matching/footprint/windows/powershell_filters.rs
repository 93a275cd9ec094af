//! What the source of a PowerShell test says about files.

use super::powershell::is_among;
use super::push_literal;

const COMPARISONS: &str = "-eq -like -match -in -contains -lt -le -gt -ge";
/// The words of tests that most items pass.
const LENIENT: &str = "-ne -notlike -notmatch -notin -notcontains test-path psiscontainer";

fn bare_words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c: char| !c.is_alphanumeric() && c != '-')
}

/// Whether a test may let only a few items through, unlike `Name -ne keep`.
pub(super) fn picks_some(test: &str) -> bool {
    let has = |operators| bare_words(test).any(|word| is_among(word, operators));
    has(COMPARISONS) || !has(LENIENT)
}

/// Whether a message runs no command, though it may show a property of the item.
pub(super) fn is_only_text(message: &str) -> bool {
    !message.replace("$($_.", "").contains(['(', '|', '{'])
}

fn tokens(source: &str) -> Vec<&str> {
    source.split(|c: char| c.is_whitespace() || "(){}".contains(c)).filter(|token| !token.is_empty()).collect()
}

/// A token as a POSIX word, if it is only text.
fn literal(token: &str) -> Option<String> {
    let text = token.trim_matches(['\'', '"']);
    let mut word = String::new();
    text.chars().for_each(|c| push_literal(&mut word, c));
    (!text.is_empty() && !text.contains(['$', '`', '\'', '"', '~', ','])).then_some(word)
}

/// The filter for a test, with the names that it looks for.
pub(super) fn filter(test: &str) -> String {
    if !picks_some(test) {
        return "Where-Object -not".into();
    }
    let mut filter = String::from("Where-Object");
    for [property, operator, value] in tokens(test).array_windows() {
        let Some(value) = literal(value).filter(|_| is_among(operator, "-eq -like")) else { continue };
        match property.rsplit('.').next().unwrap_or(property).to_ascii_lowercase().as_str() {
            "name" => filter.extend([" -named ", &value]),
            "extension" => filter.extend([" -named \\*", &value]),
            _ => {}
        }
    }
    filter
}

/// The POSIX test for a condition that only asks whether a file exists.
pub(super) fn tested_file(condition: &str) -> Option<String> {
    let mut tokens = tokens(condition);
    tokens.retain(|token| !is_among(token, "-path -literalpath"));
    match tokens[..] {
        [name, file] if is_among(name, "test-path") => Some(format!("[ -e {} ]", literal(file)?)),
        [not, name, file] if is_among(not, "-not !") && is_among(name, "test-path") => {
            Some(format!("[ ! -e {} ]", literal(file)?))
        }
        _ => None,
    }
}

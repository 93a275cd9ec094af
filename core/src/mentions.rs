//! The files that a prompt names with `@`. Claude Code reads them, and tells no tool hook.

use std::path::Path;

use crate::paths;

/// The name that `text` starts with: in quotes, or up to its last ASCII letter, digit or `_` before a space or a `#`.
fn name(text: &str) -> &str {
    let text = crate::text::head(text, 4096);
    let quoted = text.strip_prefix('"').and_then(|rest| Some(rest.split_once('"')?.0));
    let word = text.split(|c: char| c.is_whitespace() || c == '#').next().unwrap_or_default();
    quoted.unwrap_or_else(|| word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}

/// The absolute paths of those that exist, each once.
pub fn mentioned_files(prompt: &str, cwd: &str) -> Vec<String> {
    let starts_word = |at: &usize| prompt[..*at].chars().next_back().is_none_or(char::is_whitespace);
    let marks = prompt.match_indices('@').map(|(at, _)| at).filter(starts_word);
    let path = |name: &str| match name.strip_prefix("~/").and_then(|rest| Some((etcetera::home_dir().ok()?, rest))) {
        Some((home, rest)) => paths::absolute(&paths::text(&home), rest),
        None => paths::absolute(cwd, name),
    };
    let mut seen = foldhash::HashSet::default();
    let paths = marks.map(|at| name(&prompt[at + 1..])).filter(|name| !name.is_empty()).map(path);
    paths.filter(|path| seen.insert(path.clone()) && Path::new(path).exists()).collect()
}

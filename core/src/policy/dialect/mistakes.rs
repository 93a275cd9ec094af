//! Slips that any dialect's files can hold: each is valid, and leaves a guard that does not do its work.

use super::{Compiler, script_files};
use crate::policy::document::Node;
use crate::policy::hook::{Effect, Hook};

const HINTS: [&str; 4] = ["readOnly", "destructive", "openWorld", "idempotent"];
/// Signs that a script is there to refuse.
const REFUSALS: [&str; 6] = ["exit 2", "exit(2)", "\"deny\"", "'deny'", "\"block\"", "'block'"];

/// The known name from which `name` differs only by case or one slip of the hand.
pub(super) fn near_miss<'k>(name: &str, known: &[&'k str]) -> Option<&'k str> {
    let is_near = |known: &&str| {
        let slips = usize::from(known.len() >= 4);
        name.len().abs_diff(known.len()) <= 1
            && strsim::damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase()) <= slips
    };
    known.iter().copied().find(is_near).filter(|_| !known.contains(&name))
}

/// The alternatives of a regex, each with `()` in place of its groups and classes.
pub(super) fn branches(regex: &str) -> Vec<String> {
    let (mut outline, mut depth, mut in_class, mut chars) = (String::new(), 0_usize, false, regex.chars());
    while let Some(c) = chars.next() {
        let is_outside = depth == 0 && !in_class;
        match c {
            '\\' => outline.extend([Some(c), chars.next()].into_iter().flatten().filter(|_| is_outside)),
            ']' if in_class => in_class = false,
            _ if in_class => {}
            '(' | '[' => {
                (depth, in_class) = (depth + usize::from(c == '('), c == '[');
                outline.push_str(if is_outside { "()" } else { "" });
            }
            ')' => depth = depth.saturating_sub(1),
            '|' if is_outside => outline.push('\0'),
            _ => outline.extend(is_outside.then_some(c)),
        }
    }
    outline.split('\0').map(String::from).collect()
}

/// What follows a `*` that is meant as in a glob, and in a regex only repeats the letter before it.
pub(super) fn after_glob_star(branch: &str) -> Option<&str> {
    let is_glob = |before: &str| {
        let before = before.strip_suffix(|c: char| c.is_alphanumeric() || "_-".contains(c));
        before.is_some_and(|before| !before.ends_with('\\'))
    };
    branch.match_indices('*').find(|(at, _)| is_glob(&branch[..*at])).map(|(at, _)| &branch[at + 1..])
}

impl Compiler<'_> {
    /// In double quotes, YAML and JSON make a backspace of a regex's `\b`.
    pub(super) fn check_escapes(&mut self, regexes: &Node) {
        for node in regexes.items().iter().filter(|node| node.text().is_some_and(|text| text.contains('\u{8}'))) {
            self.warn(node, "bad-regex", r"in double quotes `\b` is a backspace, not a word boundary; write `\\b`");
        }
    }

    pub(super) fn check_annotations(&mut self, annotations: &Node) {
        for entry in annotations.entries() {
            let name = entry.key.strip_suffix("Hint").unwrap_or(&entry.key);
            let message = match near_miss(name, &HINTS) {
                Some(meant) => format!("no tool has the annotation `{}`; did you mean `{meant}`?", entry.key),
                None if HINTS.contains(&name) && entry.value.flag().is_none() => {
                    format!("`{name}` is never {}; write true or false, without quotes", entry.value.to_json())
                }
                None => continue,
            };
            self.warn(&entry.value, "never-fires", message);
        }
    }

    /// A field of the arguments, written as JSONPath or as code.
    pub(super) fn check_field_path(&mut self, node: &Node, path: &str) {
        let is_index = |rest: &str| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '*').starts_with(']');
        if path.starts_with("$.") || path.split('[').skip(1).any(is_index) {
            let dotted = path.trim_start_matches("$.").replace("[*]", "").replace("[]", "");
            let dotted = dotted.replace('[', ".").replace(']', "");
            self.warn(node, "never-fires", format!("a field's path has only dots; for `{path}` write `{dotted}`"));
        }
    }

    /// A guard that nobody waits for. One that only logs is fine.
    pub(super) fn check_async(&mut self, node: &Node, hook: &Hook) {
        let Effect::Script(script) = &hook.effect else { return };
        if !hook.is_async || script.rewakes || !hook.events.iter().all(|kind| kind.is_gate()) {
            return;
        }
        let mut sources = script.argv.iter().cloned().chain(script.files.iter().map(|file| script_files::head(file)));
        if sources.any(|source| REFUSALS.iter().any(|sign| source.contains(sign))) {
            let message = "this script can refuse, but nothing waits for an `async` hook's answer; remove `async`";
            self.warn(node.near("async"), "async-guard", message);
        }
    }

    /// Two rules that correct one field of the same calls in different ways refuse every one of those calls.
    pub(super) fn check_retry(&mut self, node: &Node, hook: &Hook) {
        let Effect::Retry(patch) = &hook.effect else { return };
        let calls = ["match", "matcher", "after", "until"].map(|key| node.get(key).to_json()).concat();
        for (field, value) in patch.iter().filter(|_| hook.enabled) {
            let first = self.corrections.entry(format!("{calls}{field}")).or_insert((hook.id.clone(), value.clone()));
            if !crate::text::json::same(&first.1, value) {
                let message = format!("`{}` wants another `{field}` in the same calls, so none can pass", first.0);
                self.warn(node, "rival-retry", message + "; remove one, or narrow its match");
            }
        }
    }
}

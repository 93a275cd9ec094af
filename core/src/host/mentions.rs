//! The files that a prompt names with `@`. Claude Code reads them, and tells no tool hook.

use std::io::Read;
use std::path::Path;

use serde_json::json;

use super::Runner;
use crate::matching::paths;
use crate::{Action, Event, EventKind, Failure, Verdict};

/// The name that `text` starts with: in quotes, or up to its last ASCII letter, digit or `_` before a space or a `#`.
fn name(text: &str) -> &str {
    let text = crate::text::head(text, 4096);
    let quoted = text.strip_prefix('"').and_then(|rest| Some(rest.split_once('"')?.0));
    let word = text.split(|c: char| c.is_whitespace() || c == '#').next().unwrap_or_default();
    quoted.unwrap_or_else(|| word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}

/// The absolute paths of those that exist, each once.
pub(crate) fn mentioned_files(prompt: &str, cwd: &str) -> Vec<String> {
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

/// What the model is given of a file, up to the limit on an event.
fn text_of(file: &str, most: usize) -> Option<String> {
    let (mut bytes, path) = (Vec::new(), Path::new(file));
    std::fs::File::open(path).ok().filter(|_| path.is_file())?.take(most as u64).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// What the hooks say of reading one file, if they would stop or change that. Neither can be done to a mention.
async fn objection(runner: &Runner, prompt: &Event, file: String, failures: &mut Vec<Failure>) -> Option<Verdict> {
    let read = |kind| Event { tool_name: "Read".into(), args: json!({"file_path": file}), ..prompt.about(kind) };
    let mut verdict = runner.emit(read(EventKind::PreToolUse)).await;
    if !verdict.allowed() {
        return Some(verdict);
    }
    if !verdict.rewritten {
        failures.append(&mut verdict.failures);
        let (mut after, limits) = (read(EventKind::PostToolUse), runner.engine.limits());
        let (path, has_reader) = (file.clone(), runner.engine.hears(EventKind::PostToolUse));
        let text = has_reader.then(|| text_of(&path, limits.event_bytes + 1)).flatten().unwrap_or_default();
        after.unreadable = (text.len() > limits.event_bytes).then(|| limits.too_many_bytes());
        after.fields.insert("tool_response".into(), text.into());
        verdict = runner.emit(after).await;
    }
    failures.append(&mut verdict.failures);
    let why = format!(
        "{} would change what the model reads of {file}, but a file that is named with @ goes to it as it is. \
         Leave out the @, and let the agent read the file.",
        verdict.hooks.join(", ")
    );
    (verdict.action != Action::Allow).then(|| Verdict { event: prompt.clone().into(), ..Verdict::unreadable(&why) })
}

/// The verdict on a prompt, unless hooks object to the reading of a file that it names.
pub(crate) async fn decide_prompt(runner: &Runner, prompt: Event) -> Verdict {
    let cwd = paths::absolute(&runner.engine.root(), &prompt.cwd);
    let files = mentioned_files(prompt.text("prompt").unwrap_or_default(), &cwd);
    decide_with_files(runner, prompt, files).await
}

/// The same, for a host that tells in its own way which files go to the model with the prompt.
pub(crate) async fn decide_with_files(runner: &Runner, prompt: Event, files: Vec<String>) -> Verdict {
    let (mut failures, mut refusal) = (Vec::new(), None);
    for file in files {
        refusal = objection(runner, &prompt, file, &mut failures).await;
        if refusal.is_some() {
            break;
        }
    }
    let mut verdict = match refusal {
        Some(verdict) => verdict,
        None => runner.emit(prompt).await,
    };
    verdict.failures.splice(..0, failures);
    verdict
}

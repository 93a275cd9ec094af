//! What an agent leaves out of an event and rules need, found in the store or in the agent's transcript.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::time::Duration;

use hookline::internal::agents::{Agent, Codex, Copilot, NOT_ENDED};
use hookline::internal::demands;
use hookline::{Engine, Event, EventKind};
use serde_json::Value;

use super::notes;

/// How much of the end of a transcript is searched. One row holds up to a megabyte of output, with its escapes.
const TAIL_BYTES: u64 = 8 << 20;
/// Codex writes its transcript in the background, so a row can be late.
const ATTEMPTS: u32 = 20;
const PAUSE: Duration = Duration::from_millis(25);

/// Returns a notice for the user if something cannot be found.
pub(super) fn complete(engine: &Engine, agent: Agent, event: &mut Event) -> Option<&'static str> {
    match agent {
        Agent::Codex => return add_exit_code(engine, event),
        Agent::Copilot => {
            join_top_session(engine, event);
            follow_shell(engine, event);
        }
        _ => {}
    }
    None
}

/// Codex gives a command's exit code only to its transcript.
fn add_exit_code(engine: &Engine, event: &mut Event) -> Option<&'static str> {
    let is_command = event.kind == EventKind::PostToolUse && event.tool_name == "Bash";
    if !is_command || event.fields.contains_key("exit_code") {
        return None;
    }
    let find = |attempt| {
        std::thread::sleep(PAUSE * u32::min(attempt, 1));
        let (tail, id) = (tail(event.text("transcript_path")?).ok()?, event.text("tool_use_id")?);
        let rows = tail.rsplit(|byte| *byte == b'\n').filter(|row| memchr::memmem::find(row, id.as_bytes()).is_some());
        let mut ends = rows.filter_map(|row| serde_json::from_slice::<Value>(row).ok());
        ends.find_map(|row| Codex::ended_command(&row["payload"]).filter(|(call, _)| *call == id).map(|it| it.1))
    };
    let attempts = if event.text("transcript_path").is_some() { ATTEMPTS } else { 1 };
    let code = demands::needs_exit_codes(engine).then(|| (0..attempts).find_map(find))?;
    event.fields.insert("exit_code".into(), code.unwrap_or(NOT_ENDED).into());
    code.is_none().then_some("Codex has saved no exit code for this command, so it does not meet an `until`")
}

fn tail(path: &str) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Copilot names only a subagent's parent, which can be a subagent too. All of them share the user's session.
fn join_top_session(engine: &Engine, event: &mut Event) {
    if event.agent().is_empty() {
        return;
    }
    if let Some(session) = notes::session_of_subagent(engine, &event.session_id) {
        event.session_id = session.into();
    }
    if event.kind == EventKind::SubagentStart {
        notes::keep_subagent(engine, event);
    }
}

/// Copilot reports the end of a long command as the result of the tool that waited for it. That result is turned
/// into the command's own, so that it can meet an `until`.
fn follow_shell(engine: &Engine, event: &mut Event) {
    if let Some(shell) = Copilot::running_shell(event) {
        notes::keep_command(engine, event, shell);
    } else if let Some(command) = Copilot::ended_shell(event).and_then(|it| notes::take_command(engine, event, it)) {
        Copilot::credit_to(command, event);
    }
}

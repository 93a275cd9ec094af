//! One transcript, as the events that its agent would have reported to hooks.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use hookline::internal::agents::{Agent, NOT_ENDED};
use hookline::internal::paths;
use hookline::{Event, EventKind, Limits};

use super::find::Source;
use super::formats::{Entry, Reading};
use super::rows::{Row, Rows};
use crate::user;

pub(crate) struct Transcript {
    pub(super) path: PathBuf,
    pub(super) rows: Rows,
    /// The rows that were cut off or of no known format.
    pub(super) skipped: u64,
    reading: Reading,
    /// The events of the latest row that have not been taken yet.
    ready: VecDeque<Event>,
    /// The calls that wait for a result, by their ids.
    open_calls: HashMap<String, Event>,
    /// Some formats have each prompt in two rows.
    last_prompt: Option<String>,
}

impl Transcript {
    pub(crate) fn open(Source { path, session, cwd }: Source, limits: Limits) -> io::Result<Self> {
        let rows = Rows::open(&path, limits).map_err(|error| at(&path, &error))?;
        let reading = Reading { session: session.unwrap_or_else(|| paths::text(&path)), cwd, ..Reading::default() };
        let (ready, open_calls) = Default::default();
        Ok(Self { path, rows, skipped: 0, reading, ready, open_calls, last_prompt: None })
    }

    /// Reads on until there is an event, and shows it.
    pub(crate) fn peek(&mut self) -> io::Result<Option<&Event>> {
        while self.ready.is_empty() {
            match self.rows.next().map_err(|error| at(&self.path, &error))? {
                None => {
                    self.open_calls = HashMap::default();
                    break;
                }
                Some(row) => self.skipped += u64::from(self.read(row).is_none()),
            }
        }
        Ok(self.ready.front())
    }

    /// The event that [`Self::peek`] has shown.
    pub(crate) fn take(&mut self) -> Option<Event> {
        self.ready.pop_front()
    }

    /// `None` if the row is skipped.
    fn read(&mut self, row: Row) -> Option<()> {
        let Row::Json(row, unreadable) = row else { return None };
        if row.get("hook_event_name").is_some() {
            self.ready.push_back(user::with_login(Event { unreadable, ..Event::from_wire(row).ok()? }));
            return Some(());
        }
        let agent = self.reading.read(row)?;
        for (time, entry) in std::mem::take(&mut self.reading.entries) {
            if let Some(mut event) = self.event(agent, entry) {
                event.unreadable.clone_from(&unreadable);
                event.fields.extend((!time.is_empty()).then(|| ("timestamp".into(), time.into())));
                self.ready.push_back(event);
            }
        }
        Some(())
    }

    fn event(&mut self, agent: Agent, entry: Entry) -> Option<Event> {
        match entry {
            Entry::Prompt(text) if self.last_prompt.as_ref() == Some(&text) => None,
            Entry::Prompt(text) => {
                let mut prompt = self.blank(agent, EventKind::UserPromptSubmit);
                prompt.fields.insert("prompt".into(), self.last_prompt.insert(text).as_str().into());
                Some(prompt)
            }
            Entry::Call { id, tool, args, folder } => {
                let mut call = Event { tool_name: tool.into(), args, ..self.blank(agent, EventKind::PreToolUse) };
                call.cwd = folder.map_or(call.cwd.clone(), |folder| paths::absolute(&call.cwd, &folder).into());
                call.fields.insert("tool_use_id".into(), id.as_str().into());
                agent.translator().complete(&mut call);
                self.last_prompt = None;
                self.open_calls.insert(id, call.clone());
                Some(call)
            }
            Entry::Result { id, value, has_failed, exit_code } => {
                let is_last = exit_code != Some(NOT_ENDED);
                let mut result = if is_last { self.open_calls.remove(&id)? } else { self.open_calls.get(&id)?.clone() };
                result.kind = if has_failed { EventKind::PostToolUseFailure } else { EventKind::PostToolUse };
                result.fields.insert(result.kind.result_field().into(), value);
                result.fields.extend(exit_code.map(|code| ("exit_code".into(), code.into())));
                agent.translator().complete(&mut result);
                Some(result)
            }
        }
    }

    /// An event with what all of this session's have.
    fn blank(&self, agent: Agent, kind: EventKind) -> Event {
        let Reading { session, cwd, subagent, .. } = &self.reading;
        let mut event = Event { session_id: session.into(), cwd: cwd.into(), ..Event::new(kind) };
        event.fields.insert("agent".into(), agent.name().into());
        event.fields.extend((!subagent.is_empty()).then(|| ("agent_id".into(), subagent.as_str().into())));
        user::with_login(event)
    }
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{} cannot be read: {error}", path.display()))
}

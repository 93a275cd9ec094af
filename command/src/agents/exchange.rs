//! Writing the reply. The main thread and the watchdog can both try, and only the first of them writes.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use hookline::host::{Decision, Ruling};
use hookline::internal::agents::Agent;
use hookline::internal::{Can, Moment};
use hookline::{Event, EventKind};

/// What is known so far of the agent's event. The thread that answers removes it, so there is only one reply.
pub(super) struct Question {
    pub(super) agent: Agent,
    pub(super) moment: Option<Moment>,
    pub(super) event: Option<Arc<Event>>,
}

#[derive(Clone)]
pub(super) struct Exchange(Arc<Mutex<Option<Question>>>);

impl Exchange {
    pub(super) fn new(agent: Agent, event_name: Option<&str>) -> Self {
        let question = Question { agent, moment: event_name.and_then(|name| agent.moment(name)), event: None };
        Self(Arc::new(Mutex::new(Some(question))))
    }

    fn question(&self) -> MutexGuard<'_, Option<Question>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn learn(&self, fill_in: impl FnOnce(&mut Question)) {
        self.question().as_mut().map(fill_in);
    }

    pub(super) fn answer(&self, decide: impl FnOnce(EventKind, Can) -> Decision) -> ExitCode {
        let mut open = self.question();
        let Some(Question { agent, moment, event }) = open.as_ref() else { return ExitCode::SUCCESS };
        let translator = agent.translator();
        // Input that names no event is treated as a tool call, so that it is refused.
        let before_tool = || translator.moments().into_iter().find(|moment| moment.kind == EventKind::PreToolUse);
        let Some(moment) = moment.or_else(before_tool) else { return ExitCode::SUCCESS };
        let can = event.as_ref().map_or(moment.can, |event| translator.abilities(moment, event));
        let decision = decide(moment.kind, can);
        if let (Ruling::Refuse(reason), true) = (&decision.ruling, can.contains(Can::BY_EXIT_CODE)) {
            let _ = writeln!(io::stderr(), "{reason}");
            *open = None;
            return ExitCode::from(2);
        }
        if let Some(notice) = decision.notice() {
            let _ = writeln!(io::stderr(), "{notice}");
        }
        let reply = translator.reply(moment, event.as_deref().unwrap_or(&Event::new(moment.kind)), decision);
        let _ = io::stdout().write_all(format!("{reply}\n").as_bytes());
        *open = None;
        ExitCode::SUCCESS
    }

    /// Replies with an empty object, which means nothing to any agent on any event.
    pub(super) fn pass(&self) -> ExitCode {
        if self.question().take().is_some() {
            let _ = io::stdout().write_all(b"{}\n");
        }
        ExitCode::SUCCESS
    }

    pub(super) fn give_up(&self, trouble: &str) -> ExitCode {
        self.answer(|kind, can| Decision::in_trouble(trouble, kind, can))
    }

    /// Ends the process at `end`, with a reply, even if it is stuck on its input or the store.
    pub(super) fn watch(&self, end: Instant, trouble: String) -> io::Result<()> {
        let exchange = self.clone();
        let watchdog = move || {
            std::thread::sleep(end.saturating_duration_since(Instant::now()));
            exchange.give_up(&trouble);
            std::process::exit(0);
        };
        std::thread::Builder::new().spawn(watchdog).map(drop)
    }
}

//! A framework under a policy, and the life of its turns: the start, the prompt, model requests and the stop.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};

use super::coverage::{self, OfferedTool};
use super::{Can, Capabilities, Decision, Moment, Operation, PastCall, Ruling, Runner, ToolCall};
use crate::event::Traits;
use crate::policy::hook::Effect;
use crate::{Diagnostic, Engine, Error, Event, EventKind, Severity};

/// Sessions in each of two generations. One that is forgotten begins again, as it would in a new process.
const REMEMBERED_SESSIONS: usize = 10_000;

/// An id for a conversation that has none, so that it shares nothing with any other.
pub fn new_session_id() -> Result<String, Error> {
    let random = getrandom::u64().map_err(|error| Error::Usage(format!("no session id can be made: {error}")))?;
    Ok(format!("run-{random:016x}"))
}

#[derive(Clone, Default)]
struct SessionState {
    has_started: bool,
    /// Its history has been searched for calls that arm guards.
    is_recalled: bool,
    /// Why the turn under way must end.
    halt: Option<String>,
}

#[derive(Default)]
struct State {
    recent: HashMap<String, SessionState>,
    older: HashMap<String, SessionState>,
    warned: HashSet<String>,
    tools: Vec<OfferedTool>,
}

struct Setup {
    engine: Arc<Engine>,
    capabilities: Capabilities,
    moments: Vec<Moment>,
    state: Mutex<State>,
}

/// One framework under one engine. A copy shares its state.
///
/// Each event that it is given carries the `session_id` and `user` of its turn, and in a subagent an `agent_id`.
#[derive(Clone)]
pub struct Host(Arc<Setup>);

impl Host {
    /// Fails if the policy has a guard that the framework cannot enforce, and warns of any other hook that cannot fire.
    pub fn new(engine: Arc<Engine>, capabilities: Capabilities) -> Result<Self, Error> {
        let moments = capabilities.moments()?;
        Self::with_moments(engine, capabilities, moments)
    }

    pub(super) fn with_moments(
        engine: Arc<Engine>,
        capabilities: Capabilities,
        moments: Vec<Moment>,
    ) -> Result<Self, Error> {
        let host = Self(Arc::new(Setup { engine, capabilities, moments, state: Mutex::default() }));
        host.check_hooks().map(|()| host)
    }

    pub(super) fn engine(&self) -> &Arc<Engine> {
        &self.0.engine
    }

    pub(super) fn is_guard(&self) -> bool {
        self.0.capabilities.is_guard
    }

    pub(super) fn can(&self, kind: EventKind) -> Can {
        self.0.moments.iter().find(|moment| moment.kind == kind).map_or(Can::empty(), |moment| moment.can)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn session(&self, id: &str) -> SessionState {
        let state = self.state();
        state.recent.get(id).or_else(|| state.older.get(id)).cloned().unwrap_or_default()
    }

    fn change_session(&self, id: &str, change: impl FnOnce(&mut SessionState)) {
        let State { recent, older, .. } = &mut *self.state();
        let mut session = recent.remove(id).or_else(|| older.remove(id)).unwrap_or_default();
        change(&mut session);
        if recent.len() >= REMEMBERED_SESSIONS {
            *older = std::mem::take(recent);
        }
        recent.insert(id.into(), session);
    }

    /// Gives the host a warning, once.
    pub(super) fn warn(&self, code: &'static str, message: String) {
        if self.state().warned.insert(message.clone()) {
            self.engine().warn(code, message);
        }
    }

    fn accepts(&self, name: &str) -> bool {
        self.0.capabilities.unenforced.iter().any(|accepted| accepted == name)
    }

    fn refusal(gap: &str, names: &[&str]) -> Error {
        let message = format!("{gap}. To go on without that, list {} under `unenforced`", serde_json::json!(names));
        Error::Policy(vec![Diagnostic::new(Severity::Error, "unenforced", message)])
    }

    fn shortfalls(&self) -> Vec<coverage::Shortfall> {
        let Setup { engine, capabilities, moments, .. } = &*self.0;
        let mut all =
            if self.is_guard() { Vec::new() } else { coverage::shortfalls(engine, &capabilities.name, moments) };
        all.retain(|shortfall| !self.accepts(&shortfall.hook));
        all
    }

    /// Does the check of [`Self::new`] again, for a host that is attached once more.
    pub fn check_hooks(&self) -> Result<(), Error> {
        let (guards, others): (Vec<_>, Vec<_>) = self.shortfalls().into_iter().partition(|it| it.is_guard);
        others.into_iter().for_each(|other| self.warn("unenforced", other.message));
        let (gaps, ids): (Vec<_>, Vec<_>) = guards.iter().map(|it| (it.message.as_str(), it.hook.as_str())).unzip();
        if ids.is_empty() { Ok(()) } else { Err(Self::refusal(&gaps.join("; "), &ids)) }
    }

    /// Takes note of the tools that a model is offered. It fails if guards would never see the calls of one, and warns
    /// of a rule that names a tool or an argument that none has.
    pub fn offer(&self, tools: Vec<OfferedTool>) -> Result<(), Error> {
        let is_on_tools = |kind: &EventKind| kind.has(Traits::TOOL);
        let mut hooks = coverage::live_hooks(self.engine());
        hooks.retain(|hook| !self.accepts(&hook.id));
        for tool in tools.iter().filter(|tool| tool.is_hidden && !self.accepts(&tool.name)) {
            let blind: Vec<_> = hooks.iter().filter(|hook| hook.events.iter().any(is_on_tools)).collect();
            let ids = blind.iter().map(|hook| &*hook.id).take(8).collect::<Vec<_>>().join(", ");
            let gap = format!("{} hides the calls of {} from {ids}", self.0.capabilities.name, tool.name);
            if blind.iter().any(|hook| hook.is_guard()) {
                let hidden = tools.iter().filter(|it| it.is_hidden && !self.accepts(&it.name));
                return Err(Self::refusal(&gap, &hidden.map(|it| it.name.as_str()).collect::<Vec<_>>()));
            } else if !blind.is_empty() {
                self.warn("unenforced", gap);
            }
        }
        let mut state = self.state();
        let earlier = state.tools.len();
        for tool in tools {
            if state.tools.len() < REMEMBERED_SESSIONS && state.tools.iter().all(|known| known.name != tool.name) {
                state.tools.push(tool);
            }
        }
        // Hidden tools may be offered ahead of the rest.
        let has_new = state.tools[earlier..].iter().any(|tool| !tool.is_hidden);
        let own = hooks.iter().filter(|hook| has_new && hook.is_about_own_tools());
        let warnings: Vec<_> = own.flat_map(|hook| coverage::misnamed(hook, &state.tools)).collect();
        drop(state);
        warnings.into_iter().for_each(|warning| self.warn("unknown-tool", warning));
        Ok(())
    }

    /// Whether a tool of this name has been offered, so that its schema need not be built again.
    pub fn knows_tool(&self, name: &str) -> bool {
        self.state().tools.iter().any(|known| known.name == name)
    }

    /// Whether some hook may read or change this tool's result, so that a stream has to be gathered for it.
    pub fn reads_result(&self, tool: &str) -> bool {
        coverage::live_hooks(self.engine()).iter().any(|hook| {
            hook.events.contains(&EventKind::PostToolUse)
                && hook.matcher.may_be_for(tool)
                && !hook.observes
                && !matches!(hook.effect, Effect::Context(_))
        })
    }

    /// Whether [`Self::recall`] has anything to do, so that a history is worth converting.
    pub fn wants_history(&self, session_id: &str) -> bool {
        if self.session(session_id).is_recalled {
            return false;
        }
        let policy = self.engine().policy();
        policy.guard_keys().next().is_some() || policy.hooks.iter().any(|hook| hook.limit.is_some())
    }

    /// Arms the guards that a conversation's earlier calls have armed, and counts them, if the store knows nothing of its session.
    pub fn recall(&self, turn: Event, calls: Vec<PastCall>) -> Operation<()> {
        let host = self.clone();
        Operation::new(self.engine(), async move |runner| {
            let event = |call: PastCall| {
                let mut event =
                    Event { tool_name: call.name.into(), args: call.args, ..turn.about(EventKind::PostToolUse) };
                event.fields.insert("tool_response".into(), call.result);
                event
            };
            let events: Vec<_> = calls.into_iter().map(event).collect();
            let recall = move |engine: &Engine| {
                engine.arm_from_history(&events);
                engine.count_history(&events);
            };
            runner.in_store(recall).await;
            host.change_session(&turn.session_id, |session| session.is_recalled = true);
        })
    }

    /// Why this session's turn must end, if a hook has said that it must.
    pub fn halt_of(&self, session_id: &str) -> Option<String> {
        self.session(session_id).halt
    }

    /// The verdict as this host is to carry it out. A halt is kept until the session's next turn.
    pub(super) fn decision(&self, verdict: crate::Verdict, can: Can) -> Decision {
        let (kind, session) = (verdict.event.kind, verdict.event.session_id.clone());
        let decision = Decision::of(verdict, can, None);
        if decision.halt.is_some() && !kind.sends_back() && !self.can(EventKind::UserPromptSubmit).is_empty() {
            self.change_session(&session, |session| session.halt.clone_from(&decision.halt));
        }
        decision
    }

    pub(super) async fn decide(&self, runner: &Runner, event: Event) -> Decision {
        let can = self.can(event.kind);
        self.decision(runner.emit(event).await, can)
    }

    /// Begins a turn. `turn` has the new `prompt`, unless the run only resumes. A refusal means that the model must
    /// not read the prompt, and the context goes with it.
    pub fn begin(&self, turn: Event, is_first: bool) -> Operation<Decision> {
        let host = self.clone();
        Operation::new(self.engine(), async move |runner| {
            let opening = host.open(&runner, &turn, is_first).await;
            if !opening.goes_on() || turn.fields.get("prompt").is_none_or(|prompt| prompt.is_null()) {
                return opening;
            }
            // A parent's words are no prompt: they must not reset budgets or lift a person's rejections.
            let kind = if turn.agent().is_empty() { EventKind::UserPromptSubmit } else { EventKind::SubagentStart };
            if host.can(kind).is_empty() {
                return opening;
            }
            let mut decision = host.decide(&runner, Event { kind, ..turn }).await;
            decision.context.splice(..0, opening.context);
            decision
        })
    }

    /// Clears what the last turn has left, and reports the session's start if this process has not.
    pub(super) async fn open(&self, runner: &Runner, turn: &Event, is_first: bool) -> Decision {
        if !turn.agent().is_empty() {
            return Decision::default();
        }
        // Hooks may have been added since the framework was attached.
        self.shortfalls().into_iter().for_each(|shortfall| self.warn("unenforced", shortfall.message));
        let id = &turn.session_id;
        self.change_session(id, |session| session.halt = None);
        if self.session(id).has_started {
            return Decision::default();
        }
        let mut start = turn.about(EventKind::SessionStart);
        start.fields.insert("source".into(), if is_first { "startup" } else { "resume" }.into());
        let decision = self.decide(runner, start).await;
        self.change_session(id, |session| session.has_started = decision.goes_on());
        decision
    }

    /// Reports any other event of a turn, such as `BeforeModel`, `AfterModel`, `Stop` or `Error`. In a subagent, a
    /// `Stop` is a `SubagentStop`. After a halt, a model request is refused and a stop is let be, with no hook asked.
    pub fn report(&self, mut event: Event) -> Operation<Decision> {
        let host = self.clone();
        Operation::new(self.engine(), async move |runner| {
            if event.kind == EventKind::Stop && !event.agent().is_empty() {
                event.kind = EventKind::SubagentStop;
            }
            match host.halted(&event) {
                Some(decision) => decision,
                None if host.can(event.kind).is_empty() && event.kind != EventKind::Error => Decision::default(),
                None => host.decide(&runner, event).await,
            }
        })
    }

    pub(super) fn halted(&self, event: &Event) -> Option<Decision> {
        let why = self.halt_of(&event.session_id).filter(|_| event.kind.is_gate() || event.kind.sends_back())?;
        let decision = Decision { halt: Some(why.clone()), ..Decision::refusal(why) };
        Some(if event.kind.sends_back() { Decision { ruling: Ruling::NoObjection, ..decision } } else { decision })
    }

    /// A tool call, from its `PreToolUse` event. If it cannot pause the run, the model is told any ticket.
    pub fn call(&self, event: Event, can_pause: bool) -> ToolCall {
        let can = self.can(EventKind::PreToolUse);
        ToolCall::new(self.clone(), event, if can_pause { can } else { can - Can::PAUSE })
    }
}

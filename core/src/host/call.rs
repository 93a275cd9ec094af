//! The life of one tool call: it is decided once, may pause for a person, runs, and is reported.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::Value;

use super::{Can, Decision, Host, Operation, Ruling, Runner};
use crate::text::json;
use crate::{Action, Error, Event, EventKind, Resolution, Ticket, TicketState};

const ALREADY_RAN: &str = "This call was approved once, and has already run.";
const NO_TICKET: &str = "no ticket waits for this approval. It is for other arguments, or was lost with the store.";

/// What a person has said of a paused call in the framework's own way.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PersonAnswer {
    /// `None` if the run was only resumed, since the ticket has been answered.
    pub approves: Option<bool>,
    /// Why.
    pub reason: Option<String>,
    /// Arguments to run with instead.
    pub args: Option<Value>,
    /// A result that stands in for the tool.
    pub result: Option<Value>,
    /// A tool to run instead.
    pub tool: Option<String>,
    /// The answer may be to the framework's own pause, or for all calls of the tool. If no ticket waits for it, the
    /// call is decided as a new one.
    pub may_be_own: bool,
}

struct State {
    /// As the model made it.
    event: Event,
    decision: Option<Decision>,
    /// For the model, once the call has run.
    context: Vec<String>,
}

/// One call of one tool. A copy shares its state.
#[derive(Clone)]
pub struct ToolCall {
    host: Host,
    can: Can,
    state: Arc<Mutex<State>>,
}

fn by_hookline(reason: &str) -> Resolution {
    Resolution { by: Some("hookline".into()), reason: Some(reason.into()), ..Resolution::default() }
}

/// Only a ticket's first answer counts, so it is no error that it has one.
async fn resolve(runner: &Runner, ticket: &str, approves: bool, resolution: Resolution) -> Result<(), Error> {
    let resolved = runner.resolve(ticket.into(), approves, resolution).await;
    resolved.map(drop).or_else(|error| if matches!(error, Error::Ticket(_)) { Ok(()) } else { Err(error) })
}

/// A ticket that was left waiting would take the same stale answer the next time.
async fn close_as_stale(runner: &Runner, ticket: &str, why: &str) -> Result<Decision, Error> {
    resolve(runner, ticket, false, by_hookline(why)).await?;
    Ok(Decision::refusal(format!("Rejected by hookline: {why}")))
}

fn answer_not_taken(error: Error) -> Decision {
    Decision::refusal(format!("The answer cannot be taken: {error}."))
}

/// The model's history keeps the arguments that it gave. It is told only names, as a hook may have put in a credential.
fn note_of_rewrite(given: &Value, changed: &Value) -> String {
    let names: Vec<_> = match (given.as_object(), changed.as_object()) {
        (Some(old), Some(new)) => {
            let all = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
            all.filter(|name| !json::same(&given[name], &changed[name])).map(String::as_str).collect()
        }
        _ => vec!["all"],
    };
    format!("A hook changed these arguments before the call ran: {}.", names.join(", "))
}

impl ToolCall {
    pub(super) fn new(host: Host, event: Event, can: Can) -> Self {
        Self { host, can, state: Arc::new(Mutex::new(State { event, decision: None, context: Vec::new() })) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn event(&self) -> Event {
        self.state().event.clone()
    }

    fn start<T, F>(&self, body: impl FnOnce(Self, Runner) -> F) -> Operation<T>
    where
        F: Future<Output = T> + Send + 'static,
    {
        Operation::new(self.host.engine(), |runner| body(self.clone(), runner))
    }

    fn keep(&self, decision: Decision) -> Decision {
        self.state().decision = Some(decision.clone());
        decision
    }

    /// The decision, if there is one yet.
    pub fn decision(&self) -> Option<Decision> {
        self.state().decision.clone()
    }

    /// Decides the call. However often a host asks, the hooks run once. Context waits for [`Self::finish`].
    pub fn decide(&self) -> Operation<Decision> {
        self.start(async |call, runner| call.decided(&runner).await)
    }

    pub(super) async fn decided(&self, runner: &Runner) -> Decision {
        match self.decision() {
            Some(decision) => decision,
            None => self.decide_afresh(runner).await,
        }
    }

    async fn decide_afresh(&self, runner: &Runner) -> Decision {
        let event = self.event();
        if let Some(halted) = self.host.halted(&event) {
            return self.keep(halted);
        }
        let mut verdict = runner.emit(event).await;
        let context = if verdict.allowed() { verdict.context.clone() } else { Vec::new() };
        let said = std::mem::take(&mut verdict.context);
        let mut decision = self.host.decision(verdict, self.can);
        decision.verdict.as_mut().and_then(Arc::get_mut).into_iter().for_each(|it| it.context.clone_from(&said));
        self.state().context = context;
        self.keep(decision)
    }

    /// Takes the call as allowed, with no hook asked: it was decided before it paused midway.
    pub fn admit(&self) {
        self.keep(Decision::default());
    }

    /// Checks the arguments that will really run, after the framework has coerced a rewrite or an edit and filled in
    /// defaults. Only the rules are asked, and the decision stands unless one of them now objects.
    pub fn confirm(&self, args: Value) -> Operation<Decision> {
        self.start(async |call, runner| {
            let (decision, event) = (call.decided(&runner).await, call.event());
            let checked = decision.args.as_ref().unwrap_or(&event.args);
            if !decision.goes_on() || json::same(checked, &args) {
                return decision;
            }
            let earlier =
                runner.finish(runner.engine.start_recheck(Event { args: checked.clone(), ..event.clone() })).await;
            let verdict = runner.finish(runner.engine.start_recheck(Event { args: args.clone(), ..event })).await;
            // A person may have lifted a hold already, but not one that only these arguments meet.
            let is_new = verdict.action.holds() && verdict.hooks.iter().any(|hook| !earlier.hooks.contains(hook));
            call.keep(match verdict.action {
                Action::Deny => call.host.decision(verdict, call.can),
                _ if is_new => Decision::refusal(verdict.reason.unwrap_or_default()),
                _ => Decision { args: Some(args), ..decision },
            })
        })
    }

    /// The ticket that last held this call, in whatever state.
    pub fn ticket(&self) -> Operation<Result<Option<Ticket>, Error>> {
        self.start(async |call, runner| call.last_ticket(&runner).await)
    }

    pub(super) async fn last_ticket(&self, runner: &Runner) -> Result<Option<Ticket>, Error> {
        let event = self.event();
        let Some(id) = event.text("tool_use_id").map(String::from) else { return Ok(None) };
        let found = runner.in_store(move |engine| engine.ticket_for(&id, &event.session_id)).await?;
        Ok(found.filter(|ticket| ticket.tool_name == self.state().event.tool_name))
    }

    /// Decides a call that was paused. The ticket has the last word, so a resume that is replayed runs nothing.
    pub fn resume(&self, answer: PersonAnswer) -> Operation<Decision> {
        self.start(async |call, runner| call.resumed(&runner, answer).await)
    }

    pub(super) async fn resumed(&self, runner: &Runner, answer: PersonAnswer) -> Decision {
        let outcome = self.take_answer(runner, answer).await;
        self.keep(outcome.unwrap_or_else(answer_not_taken))
    }

    async fn take_answer(&self, runner: &Runner, answer: PersonAnswer) -> Result<Decision, Error> {
        let PersonAnswer { approves, reason, args, result, tool, may_be_own } = answer;
        let (earlier, event) = (self.last_ticket(runner).await?, self.event());
        let waiting = earlier.as_ref().filter(|ticket| ticket.state == TicketState::Pending);
        let tool = tool.filter(|tool| *tool != event.tool_name);
        let is_own_edit = may_be_own && waiting.is_none() && args.is_some();
        if approves == Some(true) && (tool.is_some() || is_own_edit) {
            return match waiting {
                Some(ticket) => {
                    resolve(runner, &ticket.ticket, false, by_hookline("A person ran another call in its place."))
                        .await?;
                    self.take_over(runner, tool, args).await
                }
                None if may_be_own => self.take_over(runner, tool, args).await,
                None => Ok(Decision::refusal(ALREADY_RAN)),
            };
        }
        if let Some((ticket, approves)) = waiting.zip(approves) {
            resolve(
                runner,
                &ticket.ticket,
                approves,
                Resolution { by: None, reason: reason.clone(), args, result, is_verified: false },
            )
            .await?;
        }
        if approves == Some(false) {
            return Ok(Decision::refusal(format!(
                "Rejected by a person{}",
                reason.map_or(".".into(), |it| format!(": {it}"))
            )));
        }
        let decision = match self.decision().filter(|decision| decision.ticket().is_none()) {
            Some(decision) => decision,
            None => self.decide_afresh(runner).await,
        };
        let Some(again) = decision.ticket() else { return Ok(decision) };
        let why = match earlier.map(|ticket| ticket.state) {
            Some(TicketState::Spent) if !may_be_own => ALREADY_RAN,
            None if !may_be_own => {
                self.warn_of_lost_ticket();
                if approves.is_none() { return Ok(decision) } else { NO_TICKET }
            }
            _ => return Ok(decision),
        };
        close_as_stale(runner, again, why).await
    }

    fn warn_of_lost_ticket(&self) {
        let tool = self.state().event.tool_name.clone();
        self.host
            .warn("store", format!("`{tool}` was resumed with no ticket; to outlive a restart, one needs a store"));
    }

    /// Refuses a call that has only just been held, and for which the framework already has an answer. That answer was
    /// given to an earlier ticket, which is lost.
    pub fn refuse_stale_answer(&self) -> Operation<Decision> {
        self.start(async |call, runner| {
            let decision = call.decided(&runner).await;
            let Some(ticket) = decision.ticket() else { return decision };
            call.warn_of_lost_ticket();
            call.keep(close_as_stale(&runner, ticket, NO_TICKET).await.unwrap_or_else(answer_not_taken))
        })
    }

    /// Becomes the call that a person has written in its place. It meets every deny, and needs no second approval.
    async fn take_over(&self, runner: &Runner, tool: Option<String>, args: Option<Value>) -> Result<Decision, Error> {
        let event = {
            let State { event, .. } = &mut *self.state();
            if let Some(tool) = &tool {
                event.tool_name = tool.into();
                event.fields.retain(|name, _| name != "tool_annotations" && name != "tool_aliases");
            }
            event.args = args.unwrap_or_else(|| event.args.take());
            event.clone()
        };
        let mut decision = self.decide_afresh(runner).await;
        if let Some(ticket) = decision.ticket() {
            resolve(runner, ticket, true, Resolution::default()).await?;
            decision = self.decide_afresh(runner).await;
        }
        Ok(Decision { tool, args: decision.args.take().or(Some(event.args)), ..decision })
    }

    /// The tool has paused of its own accord and will be called again, so an approval that it has spent is renewed.
    pub fn renew(&self) -> Operation<Result<(), Error>> {
        self.start(async |call, runner| {
            if call.last_ticket(&runner).await?.is_none_or(|ticket| ticket.state != TicketState::Spent) {
                return Ok(());
            }
            let args = call.decision().and_then(|decision| decision.args);
            let Some(ticket) = runner.emit(call.event()).await.ticket else { return Ok(()) };
            let resolution = Resolution { args, ..by_hookline("The call was approved, and then paused midway.") };
            resolve(&runner, &ticket, true, resolution).await
        })
    }

    /// Reports how the tool has ended. `outcome` is a `PostToolUse` event that needs only its result, or a
    /// `PostToolUseFailure` that needs only its error. The context includes what was said before the call.
    pub fn finish(&self, outcome: Event) -> Operation<Decision> {
        self.start(async |call, runner| call.finished(&runner, outcome).await)
    }

    pub(super) async fn finished(&self, runner: &Runner, outcome: Event) -> Decision {
        let (mut event, changed) = (self.event(), self.decision().and_then(|decision| decision.args));
        let mut context = self.state().context.clone();
        if let Some(args) = changed.filter(|args| !json::same(args, &event.args)) {
            context.splice(..0, (!self.host.is_guard()).then(|| note_of_rewrite(&event.args, &args)));
            event.args = args;
        }
        (event.kind, event.unreadable) = (outcome.kind, outcome.unreadable.or(event.unreadable));
        event.fields.extend(outcome.fields);
        let mut decision = self.host.decide(runner, event).await;
        if !decision.is_withheld {
            decision.context.splice(..0, context);
        }
        decision
    }

    /// The same call, for a host whose dialog is about to be shown.
    pub(super) fn permission_request(&self, args: Value) -> Event {
        Event { kind: EventKind::PermissionRequest, args, ..self.event() }
    }

    /// Whether the framework is to pause for a person, given whether it would of its own accord.
    pub fn pauses(&self, would_ask: bool) -> bool {
        self.decision().is_some_and(|decision| match decision.ruling {
            Ruling::Pause(_) | Ruling::Ask(_) => true,
            Ruling::NoObjection => would_ask,
            _ => false,
        })
    }
}

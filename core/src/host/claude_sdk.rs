//! The Claude Agent SDK, in any language. Its hooks take Claude Code's payloads, so the command's translator serves them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::agents::{Agent, Translator};
use super::{Can, Capabilities, Decision, Host, Moment, Operation, PersonAnswer, Ruling, Runner, ToolCall, mentions};
use crate::EventKind::*;
use crate::text::json;
use crate::{Engine, Event, EventKind};

/// Claude Code sends itself this after a deferred call. As a prompt, it would reset budgets and lift rejections.
const RESUMING: &str = "Continue from where you left off.";
const TAINTED: &str =
    "This session holds a result that a hook withheld, and that the model would now read. Start a new session.";

/// How a query is set up.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClaudeOptions {
    /// The events that the SDK takes callbacks for, and that the adapter hands over.
    pub events: Vec<EventKind>,
    /// The hooks whose going unenforced the user accepts.
    pub unenforced: Vec<String>,
    /// The program has a `can_use_tool` function, which the adapter wraps.
    pub has_own_prompt: bool,
    /// It has some other way to ask a person, such as a permission prompt tool.
    pub can_ask: bool,
    /// The query continues an earlier session.
    pub is_resume: bool,
}

#[derive(Default)]
struct State {
    /// The calls that are under way, by id.
    calls: HashMap<String, ToolCall>,
    /// Those of them that only one of the two callbacks has been asked about.
    asked_once: HashSet<String>,
    has_called: bool,
    /// By the SDK's own id, the sessions whose transcripts hold a result that the model must not read.
    tainted: HashSet<String>,
}

/// One set of options under a policy. A copy shares its state.
#[derive(Clone)]
pub struct ClaudeSdk {
    host: Host,
    options: Arc<ClaudeOptions>,
    state: Arc<Mutex<State>>,
}

fn translator() -> &'static dyn Translator {
    Agent::Claude.translator()
}

fn reply(event: &Event, mut decision: Decision) -> Value {
    // The program has the verdict's failures through `onError`, and the model must not be told to stop twice.
    decision.notices.retain(|notice| !notice.starts_with("hookline: "));
    if let Some(why) = decision.halt.clone() {
        // At a stop the SDK passes on no `stopReason`, and the run would seem to have ended by itself.
        decision.notices.extend(event.kind.sends_back().then(|| why.clone()));
        decision.directives.extend([("continue".into(), false.into()), ("stopReason".into(), why.into())]);
    }
    translator().reply(Moment::in_full(event.kind), event, decision)
}

fn call_id(event: &Event) -> String {
    event.text("tool_use_id").unwrap_or_default().into()
}

impl ClaudeSdk {
    /// Fails if the policy has a guard that cannot be enforced through these events.
    pub fn new(engine: Arc<Engine>, options: ClaudeOptions) -> Result<Self, crate::Error> {
        // The SDK's callbacks are registered too late for the session's start, so the first prompt stands for it.
        let mut moments = vec![Moment::in_full(SessionStart)];
        for moment in translator().moments().into_iter().filter(|moment| options.events.contains(&moment.kind)) {
            let mut can = moment.can | Can::HALT;
            if moment.kind == PreToolUse {
                can = can.union(Can::PAUSE).difference(if options.has_own_prompt || options.can_ask {
                    Can::empty()
                } else {
                    Can::ASK
                });
            }
            moments.push(Moment { can, ..moment });
        }
        let name = "the Claude Agent SDK".into();
        let capabilities = Capabilities { name, unenforced: options.unenforced.clone(), ..Capabilities::default() };
        let host = Host::with_moments(engine, capabilities, moments)?;
        Ok(Self { host, options: Arc::new(options), state: Arc::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start<F>(&self, body: impl FnOnce(Self, Runner) -> F) -> Operation<Value>
    where
        F: Future<Output = Value> + Send + 'static,
    {
        Operation::new(self.host.engine(), |runner| body(self.clone(), runner))
    }

    /// The reply to a hook's payload, which is in wire form. `session_id` takes the place of the SDK's own, if given.
    pub fn answer(&self, mut event: Event, session_id: Option<String>) -> Operation<Value> {
        self.start(async move |sdk, runner| {
            let own_session = event.session_id.to_string();
            event.session_id = session_id.map_or(event.session_id, Into::into);
            translator().complete(&mut event);
            let decision = match event.kind {
                PreToolUse => sdk.call(&event).decided(&runner).await,
                PostToolUse | PostToolUseFailure => sdk.after_tool(&runner, &event, own_session).await,
                UserPromptSubmit => sdk.prompt(&runner, &event, &own_session).await,
                // As a hook, it would race the person's answer. `before_prompt` reports it first.
                PermissionRequest if sdk.options.has_own_prompt => Decision::default(),
                _ => sdk.other(&runner, &event).await,
            };
            reply(&event, decision)
        })
    }

    /// The reply of a second callback on `PreToolUse`. Where Claude Code ignores a `defer`, the call would otherwise
    /// go on to its usual permissions, and might run. Do not start this until [`Self::answer`] is done.
    pub fn backstop(&self, mut event: Event, session_id: Option<String>) -> Operation<Value> {
        self.start(async move |sdk, runner| {
            event.session_id = session_id.map_or(event.session_id, Into::into);
            translator().complete(&mut event);
            match sdk.call(&event).decided(&runner).await.ruling {
                Ruling::Pause(text) => reply(&event, Decision { ruling: Ruling::Ask(text), ..Decision::default() }),
                _ => json!({}),
            }
        })
    }

    /// Both callbacks share one decision. A deferred call that comes again is decided again.
    fn call(&self, event: &Event) -> ToolCall {
        let (id, mut state) = (call_id(event), self.state());
        state.has_called = true;
        let is_second = state.asked_once.remove(&id);
        if let Some(known) = state.calls.get(&id).filter(|it| is_second && json::same(&it.event().args, &event.args)) {
            return known.clone();
        }
        // A subagent cannot be resumed.
        let call = self.host.call(event.clone(), event.agent().is_empty());
        state.asked_once.insert(id.clone());
        state.calls.insert(id, call.clone());
        call
    }

    async fn after_tool(&self, runner: &Runner, event: &Event, own_session: String) -> Decision {
        let known = self.state().calls.get(&call_id(event)).cloned();
        let ran_as_decided = |call: &ToolCall| {
            json::same(&call.decision().and_then(|it| it.args).unwrap_or_else(|| call.event().args), &event.args)
        };
        let call = known.filter(ran_as_decided).unwrap_or_else(|| self.host.call(event.clone(), false));
        let decision = call.finished(runner, event.clone()).await;
        let is_unreplaced = decision.verdict.as_ref().is_some_and(|verdict| verdict.action != crate::Action::Allow);
        if event.kind == PostToolUseFailure && is_unreplaced && event.agent().is_empty() {
            self.state().tainted.insert(own_session);
        }
        decision
    }

    async fn prompt(&self, runner: &Runner, event: &Event, own_session: &str) -> Decision {
        let (is_tainted, follows_call) = {
            let mut state = self.state();
            (state.tainted.contains(own_session), std::mem::take(&mut state.has_called))
        };
        if is_tainted {
            return Decision::refusal(TAINTED);
        }
        if follows_call && event.text("prompt") == Some(RESUMING) {
            return Decision::default();
        }
        let opening = self.host.open(runner, event, !self.options.is_resume).await;
        if !opening.goes_on() {
            return opening;
        }
        let verdict = mentions::decide_prompt(runner, event.clone()).await;
        let mut decision = self.host.decision(verdict, self.host.can(UserPromptSubmit));
        decision.context.splice(..0, opening.context);
        decision
    }

    async fn other(&self, runner: &Runner, event: &Event) -> Decision {
        if event.kind == PostToolBatch {
            let calls = event.fields.get("tool_calls").and_then(Value::as_array).into_iter().flatten();
            let mut state = self.state();
            for id in calls.filter_map(|call| call["tool_use_id"].as_str()) {
                state.calls.remove(id);
                state.asked_once.remove(id);
            }
        }
        if event.kind == StopFailure {
            let cause =
                ["error_details", "last_assistant_message", "error"].into_iter().find_map(|it| event.fields.get(it));
            let mut error = event.about(Error);
            error.fields.extend(cause.map(|cause| ("error".into(), cause.clone())));
            runner.emit(error).await;
        }
        // Claude Code heeds the end of a run only once the round of calls is over.
        let halt =
            self.host.halt_of(&event.session_id).filter(|_| event.kind == PostToolBatch || event.kind.sends_back());
        match halt {
            Some(_) => Decision { halt, ..Decision::default() },
            None => self.host.decide(runner, event.clone()).await,
        }
    }

    fn known_call(&self, event: &Event) -> ToolCall {
        let known = self.state().calls.get(&call_id(event)).cloned();
        known.unwrap_or_else(|| self.host.call(event.clone(), false))
    }

    /// Before the program's `can_use_tool`, given the call with its `tool_use_id`. The outcome is the SDK's own
    /// `{behavior, message, updatedInput}` if the hooks settle it, or else `{ask: arguments}` to show the person.
    pub fn before_prompt(&self, event: Event) -> Operation<Value> {
        self.start(async move |sdk, runner| {
            let request = sdk.known_call(&event).permission_request(event.args.clone());
            let can = Can::REFUSE | Can::ASK | Can::REWRITE | Can::PAUSE;
            let decision = sdk.host.decision(runner.emit(request).await, can);
            let args = decision.args.clone().unwrap_or(event.args);
            match decision.ruling {
                Ruling::Approve => json!({"behavior": "allow", "updatedInput": args}),
                Ruling::Refuse(message) => json!({"behavior": "deny", "message": message}),
                _ => json!({"ask": args}),
            }
        })
    }

    /// After it, given the same call and the person's answer, with the arguments that they approve.
    /// The outcome is the SDK's own `{behavior, message, updatedInput}`.
    pub fn after_prompt(&self, event: Event, answer: PersonAnswer) -> Operation<Value> {
        self.start(async move |sdk, runner| {
            let (call, message) = (sdk.known_call(&event), answer.reason.clone());
            let args = answer.args.clone().filter(|args| !json::same(args, &event.args));
            let is_rejected = answer.approves != Some(true);
            let answer = PersonAnswer { approves: Some(!is_rejected), args, may_be_own: true, ..answer };
            let decision = call.resumed(&runner, answer).await;
            let fields = match decision.text() {
                None => [("behavior", "allow".into()), ("updatedInput", decision.args.unwrap_or(event.args))],
                Some(text) => {
                    [("behavior", "deny".into()), ("message", message.filter(|_| is_rejected).unwrap_or(text).into())]
                }
            };
            Map::from_iter(fields.map(|(name, value)| (name.to_owned(), value))).into()
        })
    }
}

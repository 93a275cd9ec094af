//! One event as OpenTelemetry is to show it. A binding only hands these names, times and attributes to the API.

use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::matching::secret::{self, Redaction};
use crate::run::answer::FailureKind;
use crate::system::store::{AUDITED_BYTES, Caller, HookRun};
use crate::text::{self, json};
use crate::{Event, Verdict};

type Attributes = Map<String, Value>;

/// What a run keeps for its span.
pub(crate) struct Trace {
    start: SystemTime,
    clock: Instant,
    answers: Vec<HookAnswer>,
}

struct HookAnswer {
    hook: String,
    answer: String,
    observes: bool,
    elapsed: Duration,
    failure: Option<FailureKind>,
}

#[derive(Serialize)]
struct Span {
    name: String,
    /// Whole seconds since 1970, and nanoseconds. JavaScript's numbers could not hold their sum.
    start: (u64, u32),
    end: (u64, u32),
    attributes: Attributes,
    /// Set if a hook failed. A refusal is no error.
    error: Option<String>,
    events: Vec<SpanEvent>,
    /// Each adds one to its counter.
    counts: Vec<Count>,
}

#[derive(Serialize)]
struct SpanEvent {
    name: &'static str,
    attributes: Attributes,
}

#[derive(Serialize)]
struct Count {
    name: &'static str,
    unit: &'static str,
    description: &'static str,
    attributes: Attributes,
}

/// OpenTelemetry has no null, and an empty value says nothing.
fn attributes(all: Value) -> Attributes {
    let Value::Object(mut all) = all else { return Attributes::new() };
    all.retain(|_, value| !value.is_null() && *value != "" && *value != json!([]));
    all
}

fn since_1970(time: SystemTime) -> (u64, u32) {
    let span = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    (span.as_secs(), span.subsec_nanos())
}

impl HookAnswer {
    fn labels(&self) -> Attributes {
        attributes(json!({
            "hookline.hook.id": self.hook,
            "hookline.hook.answer": self.answer,
            "hookline.hook.mode": if self.observes { "observe" } else { "enforce" },
            "error.type": self.failure,
        }))
    }

    fn event(&self) -> SpanEvent {
        let mut attributes = self.labels();
        attributes.insert("hookline.hook.duration_ms".into(), (self.elapsed.as_secs_f64() * 1000.0).into());
        SpanEvent { name: "hookline.hook", attributes }
    }

    fn count(&self) -> Count {
        let description = "Answers of hooks, by hook and answer.";
        Count { name: "hookline.hook.answers", unit: "{answer}", description, attributes: self.labels() }
    }
}

impl Trace {
    pub(crate) fn start() -> Self {
        Self { start: SystemTime::now(), clock: Instant::now(), answers: Vec::new() }
    }

    pub(crate) fn add(&mut self, runs: &[HookRun]) {
        self.answers.extend(runs.iter().map(|run| {
            let (answer, failure) = run.outcome();
            let (hook, observes) = (run.hook().id.to_string(), run.hook().observes);
            HookAnswer { hook, answer: answer.into(), observes, elapsed: run.elapsed(), failure }
        }));
    }

    /// A `limit` or a ticket answers in the store, and so has no run of its own.
    fn add_the_rest(&mut self, verdict: &Verdict) {
        let deciding = verdict.hooks.iter().map(|hook| (hook, verdict.action.name(), false));
        let observed = verdict.observed.iter().map(|it| (&it.hook, it.action.as_str(), true));
        for (hook, answer, observes) in deciding.chain(observed) {
            if self.answers.iter().all(|known| known.hook != *hook) {
                let (hook, answer) = (hook.clone(), answer.into());
                self.answers.push(HookAnswer { hook, answer, observes, elapsed: Duration::ZERO, failure: None });
            }
        }
    }

    /// The span. With a `redaction` to mask them, it has the arguments, and the reason, which may quote them.
    pub(crate) fn finish(mut self, verdict: &Verdict, policy: &str, redaction: Option<&Redaction>) -> Value {
        self.add_the_rest(verdict);
        let event: &Event = &verdict.event;
        let (Caller { user, agent }, tool) = (Caller::of(event), text::head(&event.tool_name, 512));
        let arguments = redaction.filter(|_| !tool.is_empty() && !event.args.is_null());
        let reason = redaction.zip(verdict.reason.as_deref()).map(|(redaction, reason)| redaction.mask(reason));
        let failed: Vec<_> =
            verdict.failures.iter().map(|it| format!("{} failed ({})", it.hook, it.kind.name())).collect();
        let verdicts = Count {
            name: "hookline.verdicts",
            unit: "{verdict}",
            description: "Verdicts, by event and action.",
            attributes: attributes(json!({"hookline.event": event.kind, "hookline.action": verdict.action})),
        };
        json!(Span {
            name: format!("hookline {} {tool}", event.kind).trim_end().into(),
            start: since_1970(self.start),
            end: since_1970(self.start + self.clock.elapsed()),
            attributes: attributes(json!({
                "hookline.event": event.kind,
                "hookline.action": verdict.action,
                "hookline.hooks": verdict.hooks,
                "hookline.ticket": verdict.ticket,
                "hookline.policy": policy,
                "hookline.agent": agent,
                "hookline.reason": reason.as_deref().map(|reason| text::head(reason, AUDITED_BYTES)),
                "gen_ai.conversation.id": text::head(&event.session_id, 512),
                "gen_ai.tool.name": tool,
                "gen_ai.tool.call.id": event.text("tool_use_id"),
                "gen_ai.tool.call.arguments": arguments.map(|it| secret::for_person(&event.args, AUDITED_BYTES, it).to_string()),
                "user.id": user.as_ref().and_then(|user| user.get("id")).map(json::display),
                "error.type": verdict.failures.first().map(|failure| failure.kind),
            })),
            error: (!failed.is_empty()).then(|| failed.join("; ")),
            events: self.answers.iter().map(HookAnswer::event).collect(),
            counts: std::iter::once(verdicts).chain(self.answers.iter().map(HookAnswer::count)).collect(),
        })
    }
}

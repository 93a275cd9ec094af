//! What a replay has found. It serializes to the output of `--json`.

use std::collections::BTreeMap;
use std::path::Path;

use hookline::internal::head;
use hookline::{Action, EventKind, Verdict, mask};
use serde::Serialize;

/// The longest text of a call that an example keeps, in bytes.
const CALL_BYTES: usize = 200;
const ACTIONS: [Action; 6] =
    [Action::Allow, Action::Modify, Action::Synthesize, Action::Defer, Action::Ask, Action::Deny];

/// The row that an event is from.
pub(super) struct Place<'p> {
    pub(super) file: &'p Path,
    pub(super) line: u64,
}

/// A verdict, and one word for what it does.
pub(super) struct Replayed {
    verdict: Verdict,
    /// The verdict's action, or `approve`, `context` or `redact` where that says more.
    effect: &'static str,
}

impl Replayed {
    pub(super) fn of(verdict: Verdict) -> Self {
        let effect = match verdict.action {
            Action::Allow if verdict.approved => "approve",
            Action::Allow if !verdict.context.is_empty() => "context",
            Action::Modify if verdict.result.is_some() => "redact",
            action => action.name(),
        };
        Self { verdict, effect }
    }

    /// The hooks that have done something.
    fn hooks(&self) -> &[String] {
        if self.effect == "allow" { &[] } else { &self.verdict.hooks }
    }
}

#[derive(Serialize)]
pub(super) struct Example {
    pub(super) event: EventKind,
    pub(super) tool: String,
    /// The shell line or the arguments, with credentials masked. A prompt's or a result's text is never shown.
    pub(super) call: String,
    pub(super) matched: Option<String>,
    pub(super) time: Option<String>,
    session: String,
    file: String,
    line: u64,
}

/// What one hook has done in one way.
#[derive(Default, Serialize)]
pub(super) struct Group {
    pub(super) hook: String,
    pub(super) action: String,
    /// The hook is in `observe` mode, so it has changed nothing.
    pub(super) observed: bool,
    /// What the other policy does, in a comparison.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) was: Option<&'static str>,
    pub(super) count: u64,
    pub(super) examples: Vec<Example>,
}

#[derive(Default, Serialize)]
pub(super) struct Report {
    pub(super) calls: u64,
    /// In a comparison, the calls that the policies decide differently. The other counts are then of these alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) differences: Option<u64>,
    pub(super) actions: BTreeMap<&'static str, u64>,
    pub(super) approved: u64,
    pub(super) hooks: BTreeMap<String, u64>,
    pub(super) groups: Vec<Group>,
    pub(super) transcripts: usize,
    pub(super) skipped: u64,
    pub(super) left_out: Vec<String>,
    #[serde(skip)]
    pub(super) kinds: foldhash::HashSet<EventKind>,
    #[serde(skip)]
    most_examples: usize,
}

impl Report {
    pub(super) fn new(compares: bool, most_examples: usize) -> Self {
        let actions = ACTIONS.into_iter().map(|action| (action.name(), 0)).collect();
        Self { differences: compares.then_some(0), actions, most_examples, ..Self::default() }
    }

    pub(super) fn add(&mut self, outcome: &Replayed, before: Option<&Replayed>, place: &Place<'_>) {
        let Replayed { verdict, effect } = outcome;
        let is_call = verdict.event.kind == EventKind::PreToolUse;
        self.kinds.insert(verdict.event.kind);
        self.calls += u64::from(is_call);
        if before.is_some_and(|it| it.effect == *effect && it.verdict.args() == verdict.args()) {
            return;
        }
        if is_call {
            self.differences = self.differences.map(|count| count + 1);
            *self.actions.entry(verdict.action.name()).or_default() += 1;
            self.approved += u64::from(verdict.approved);
        }
        // What is now let through is listed under the other policy's hooks.
        let cause = before.filter(|_| outcome.hooks().is_empty()).unwrap_or(outcome);
        for hook in cause.hooks() {
            let (action, was) = ((*effect).into(), before.map(|it| it.effect));
            self.add_to(Group { hook: hook.clone(), action, was, ..Group::default() }, &cause.verdict, place);
        }
        for it in verdict.observed.iter().filter(|_| before.is_none()) {
            let group = Group { hook: it.hook.clone(), action: it.action.clone(), observed: true, ..Group::default() };
            self.add_to(group, verdict, place);
        }
    }

    /// Counts the event in the group that is like this empty one.
    fn add_to(&mut self, empty: Group, verdict: &Verdict, place: &Place<'_>) {
        *self.hooks.entry(empty.hook.clone()).or_default() += 1;
        let is_alike = |it: &Group| (&it.hook, &it.action, it.was) == (&empty.hook, &empty.action, empty.was);
        let at = self.groups.iter().position(is_alike).unwrap_or_else(|| {
            self.groups.push(empty);
            self.groups.len() - 1
        });
        let group = &mut self.groups[at];
        group.count += 1;
        if group.examples.len() < self.most_examples {
            let example = Example::of(verdict, &group.hook, place);
            if group.examples.iter().all(|known| (&known.tool, &known.call) != (&example.tool, &example.call)) {
                group.examples.push(example);
            }
        }
    }

    /// Puts the strictest actions first, and within each the hooks that fire most.
    pub(super) fn sort(&mut self) {
        let strictness = |group: &Group| ACTIONS.iter().position(|action| action.name() == group.action);
        self.groups.sort_by_key(|group| std::cmp::Reverse((strictness(group), group.count)));
    }
}

impl Example {
    fn of(verdict: &Verdict, hook: &str, place: &Place<'_>) -> Self {
        let (event, args) = (&verdict.event, verdict.args());
        let call = match args["command"].as_str() {
            _ if args.is_null() => String::new(),
            Some(line) => mask(line).into(),
            None => mask(&args.to_string()).into(),
        };
        let shown = head(&call, CALL_BYTES);
        Self {
            event: event.kind,
            tool: mask(&event.tool_name).into(),
            call: if shown.len() < call.len() { format!("{shown}...") } else { call },
            matched: verdict.matches.iter().find(|it| it.hook == hook).map(|it| it.word.clone()),
            time: event.text("timestamp").map(String::from),
            session: event.session_id.as_str().into(),
            file: place.file.to_string_lossy().into(),
            line: place.line,
        }
    }
}

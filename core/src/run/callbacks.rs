//! The host's callbacks: one at a time, as they were registered, each seeing the rewrites before it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::{Edits, Input, Reply, Run, Stage, Step, Stopwatch};
use crate::answer::{Action, FailureKind, Fault};
use crate::dialect;
use crate::event::Traits;
use crate::hook::{FunctionId, Hook};
use crate::store::HookRun;

pub(super) fn timed_out(hook: &Hook) -> Fault {
    FailureKind::Timeout.because(format!("no answer within {}", humantime::format_duration(hook.timeout)))
}

impl Run {
    pub(super) fn call_callback(&mut self, from: usize) -> Option<Step> {
        let (function, timeout) = self.next_callback(self.selection.hooks.partition_point(|it| it.at < from))?;
        self.call(function, Input::Event(Arc::clone(&self.event)), Some(timeout))
    }

    /// From this position in the selection on.
    #[inline]
    fn next_callback(&mut self, from: usize) -> Option<(FunctionId, Duration)> {
        for position in from..self.selection.hooks.len() {
            let Some(callback) = self.policy.briefs[self.selection.hooks[position].at].callback else { continue };
            if !self.is_denied() && self.is_ready(position) {
                self.stage = Stage::Called(position);
                return Some(callback);
            }
        }
        (self.stage, self.called) = (Stage::Launch, None);
        None
    }

    /// Unless it is late, an answer of nothing only goes into the audit trail, and the next callback's lap has begun.
    #[inline]
    pub(super) fn hear_nothing(&mut self, position: usize) -> Option<(FunctionId, Duration)> {
        let elapsed = self.called.as_mut().map(Stopwatch::lap).unwrap_or_default();
        let brief = &self.policy.briefs[self.selection.hooks[position].at];
        if brief.callback.is_some_and(|(_, timeout)| elapsed > timeout) {
            self.called = None;
            self.hear_callback(position, Reply::Value(Value::Null), Edits::default(), elapsed);
            return None;
        }
        if self.trail.is_empty() {
            self.trail = Vec::with_capacity(self.selection.hooks.len() - position);
        }
        // Unlike `push`, this makes room first, and so writes it straight into its place.
        self.trail.extend(std::iter::once_with(|| HookRun::new(brief.label.clone(), elapsed, None)));
        self.next_callback(position + 1)
    }

    pub(super) fn hear_callback(&mut self, position: usize, reply: Reply, edits: Edits, elapsed: Duration) {
        let at = self.selection.hooks[position].at;
        let hook = self.hook(at);
        let mut outcome = match reply {
            Reply::Value(value) => dialect::read_callback(&value, &self.event),
            Reply::Failed(why) => FailureKind::Crashed.because(why).into(),
            Reply::TimedOut => timed_out(&hook).into(),
        };
        // A function that is not async cannot be interrupted, so its overrun is only seen afterwards.
        if elapsed > hook.timeout && outcome.fault.is_none() {
            outcome.fault = Some(timed_out(&hook));
        }
        let answer = &mut outcome.answer;
        for (edit, own, needed) in
            [(edits.args, &mut answer.args, Traits::MODIFY), (edits.result, &mut answer.result, Traits::REPLACE)]
        {
            if edit.is_some() && own.is_none() && outcome.fault.is_none() && self.event.kind.has(needed) {
                (*own, answer.action) = (edit, answer.action.max(Action::Modify));
            }
        }
        self.hear(&hook, outcome, elapsed);
        self.stage = Stage::Callbacks(at + 1);
    }
}

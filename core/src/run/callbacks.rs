//! The host's callbacks: one at a time, as they were registered, each seeing the rewrites before it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Call, Edits, Input, Reply, Run, Stage, Step};
use crate::event::Traits;
use crate::policy::dialect;
use crate::policy::hook::{Effect, Hook};
use crate::run::answer::{Action, FailureKind, Fault};
use crate::system::store::HookRun;

pub(super) fn timed_out(hook: &Hook) -> Fault {
    FailureKind::Timeout.because(format!("no answer within {}", humantime::format_duration(hook.timeout)))
}

impl Run {
    /// Calls the next callback from this position among the policy's hooks on.
    pub(super) fn call_callback(&mut self, from: usize) -> Option<Step> {
        for position in self.selection.hooks.partition_point(|it| it.at < from)..self.selection.hooks.len() {
            let at = self.selection.hooks[position].at;
            let Hook { effect: Effect::Callback(function), timeout, .. } = *self.policy.hooks[at] else { continue };
            if !self.is_denied() && self.is_asked_now(at) && self.is_ready(position) {
                // Reading the clock costs as much as a silent callback. After one, the next starts as that one ends.
                if !std::mem::take(&mut self.follows_silence) {
                    self.called = Some(Instant::now());
                }
                self.stage = Stage::Called(position);
                let (input, timeout) = (Input::Event(Arc::clone(&self.event)), Some(timeout));
                return Some(Step::Call(Call { function, input, timeout }));
            }
        }
        (self.stage, self.follows_silence) = (Stage::Launch, false);
        None
    }

    pub(super) fn take_callback_reply(&mut self, position: usize, reply: Reply, edits: Edits, elapsed: Duration) {
        let at = self.selection.hooks[position].at;
        let hook = self.hook(at);
        // Most callbacks have nothing to say, and that only goes into the audit trail.
        let is_silent = matches!((&reply, &edits), (Reply::Value(Value::Null), Edits { args: None, result: None }));
        if is_silent && elapsed <= hook.timeout {
            self.trail.push(HookRun::new(hook, elapsed, None));
            (self.stage, self.follows_silence) = (Stage::Callbacks(at + 1), true);
            return;
        }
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
        self.take_outcome(&hook, outcome, elapsed);
        self.stage = Stage::Callbacks(at + 1);
    }
}

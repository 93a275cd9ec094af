//! The rules' part in a run: they answer first, and have the last word on rewritten arguments.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::{Run, Stage, Step};
use crate::event::Traits;
use crate::matching::matcher::mask_protected_lines;
use crate::matching::secret;
use crate::matching::selection::Needs;
use crate::policy::hook::{Effect, Hook, Scope};
use crate::run::answer::{Action, Answer, FailureKind, Fault};
use crate::text::json;

fn patched(args: &Value, patch: &Map<String, Value>) -> Option<Value> {
    if let Some(fields) = json::object_in(args) {
        return patched(&fields.into(), patch).map(|patched| patched.to_string().into());
    }
    let mut patched = args.clone();
    json::patch(&mut patched, patch);
    Some(patched).filter(|patched| !json::same(patched, args))
}

fn correction(args: Value, patch: &Map<String, Value>) -> Answer {
    let whole = args.to_string();
    // A model would send a masked credential back as it reads it.
    let reason = if whole.len() < 4096 && !secret::occurs_in("", &args) {
        format!("Call the tool again with these arguments: {whole}")
    } else {
        format!("Call the tool again with these arguments changed: {}", Value::from(patch.clone()))
    };
    Answer { args: Some(args), ..Answer::because(Action::Deny, reason) }
}

/// A refusal by a rule of which it cannot be told whether it applies.
pub(super) fn in_doubt(mut answer: Answer, doubt: &Fault) -> Answer {
    let (reason, why) = (answer.reason.take().unwrap_or_default(), secret::mask(&doubt.message));
    let reason = format!("{reason} (This rule holds because it cannot be ruled out: {why}.)");
    Answer { reason: Some(reason.trim().into()), ..answer }
}

impl Run {
    /// The selected rules of one kind that are ready, by their positions among the policy's hooks.
    pub(super) fn ready(&mut self, is_wanted: impl Fn(&Hook) -> bool) -> Vec<usize> {
        let mut ready = Vec::new();
        for position in 0..self.selection.hooks.len() {
            let at = self.selection.hooks[position].at;
            if is_wanted(&self.policy.hooks[at]) && self.is_ready(position) {
                ready.push(at);
            }
        }
        ready
    }

    pub(super) fn say(&mut self, hook: &Arc<Hook>, answer: Answer) {
        self.take_outcome(hook, answer.into(), Duration::ZERO);
    }

    /// If it cannot be told whether the rule applies, it does, and its reason says why.
    fn say_as_guard(&mut self, at: usize, mut answer: Answer) {
        let selected =
            self.selection.hooks.binary_search_by_key(&at, |it| it.at).ok().map(|it| &self.selection.hooks[it]);
        if let Some(Err(doubt)) = selected.map(|selected| &selected.fit) {
            answer = in_doubt(answer, doubt);
        }
        self.say(&self.hook(at), answer);
    }

    /// Applies the deny, ask and retry rules, unless they have seen these arguments.
    pub(super) fn guard(&mut self) {
        if !std::mem::take(&mut self.is_unguarded) || !self.needs(Needs::RULES) {
            return;
        }
        let earlier = self.opinions.len();
        let guards = |hook: &Hook| hook.effect.restricts() || matches!(hook.effect, Effect::Retry(_));
        for at in self.ready(|hook| guards(hook) && hook.limit.is_none() && hook.scope != Scope::Builtin) {
            let hook = self.hook(at);
            let answer = match &hook.effect {
                _ if self.opinions[..earlier].iter().any(|opinion| Arc::ptr_eq(&opinion.hook, &hook.id)) => None,
                Effect::Retry(patch) => patched(&self.event.args, patch).map(|args| correction(args, patch)),
                _ => hook.refusal(),
            };
            answer.into_iter().for_each(|answer| self.say_as_guard(at, answer));
        }
        // A correction is for the model's next call, which is checked in its turn.
        (self.is_stale, self.is_unguarded) = (false, false);
    }

    /// The built-in rules see only the final arguments: what a rewrite has taken out can do no harm.
    fn protect(&mut self) {
        for at in self.ready(|hook| hook.scope == Scope::Builtin) {
            self.hook(at).refusal().into_iter().for_each(|answer| self.say_as_guard(at, answer));
        }
    }

    fn patch(&mut self, at: usize) {
        let hook = self.hook(at);
        if let Effect::Modify(patch) = &hook.effect
            && let Some(args) = patched(&self.event.args, patch)
        {
            self.say(&hook, Answer { action: Action::Modify, args: Some(args), ..Answer::default() });
        }
    }

    fn redact(&mut self) {
        if self.is_redacted {
            return;
        }
        for at in self.ready(|hook| matches!(hook.effect, Effect::Redact(_))) {
            let (hook, kind) = (self.hook(at), self.event.kind);
            let Effect::Redact(redaction) = &hook.effect else { continue };
            let masked = |value: &Value| {
                let protected = Some(self.policy.protected_paths()).filter(|it| redaction.secrets && !it.is_empty());
                let searched = protected
                    .filter(|_| self.has_run())
                    .and_then(|rules| self.with_subject(|subject| mask_protected_lines(value, &rules, subject)));
                secret::for_model("", searched.as_ref().unwrap_or(value), redaction).or(searched)
            };
            let (args, result) = match kind.has(Traits::REPLACE) {
                true => (None, self.event.fields.get(kind.result_field()).and_then(masked)),
                false => (masked(&self.event.args), None),
            };
            if args.is_some() || result.is_some() {
                self.say(&hook, Answer { action: Action::Modify, args, result, ..Answer::default() });
            }
        }
        self.is_redacted = true;
    }

    pub(super) fn rules(&mut self) -> Option<Step> {
        self.stage = Stage::Conclude;
        self.guard();
        if self.selection.hooks.is_empty() || self.is_denied() {
            return None;
        }
        self.stage = Stage::Callbacks(0);
        if !self.needs(Needs::RULES) {
            return None;
        }
        for at in self.ready(|hook| matches!(hook.effect, Effect::Context(_))) {
            let hook = self.hook(at);
            let texts = if let Effect::Context(text) = &hook.effect { vec![text.clone()] } else { Vec::new() };
            self.say(&hook, Answer { context: texts, ..Answer::default() });
        }
        // Before any callback or script sees the result.
        self.redact();
        let mut patches = self.ready(|hook| matches!(hook.effect, Effect::Modify(_)));
        patches.sort_by_key(|at| std::cmp::Reverse(self.policy.hooks[*at].scope));
        for at in patches {
            self.patch(at);
            if self.policy.hooks[at].scope < Scope::Project {
                self.extra().binding_patches.push(at);
            }
        }
        None
    }

    /// After everyone has answered.
    pub(super) fn conclude(&mut self) -> Option<Step> {
        let binding = self.extra.as_mut().map(|extra| std::mem::take(&mut extra.binding_patches)).unwrap_or_default();
        if !binding.is_empty() && !self.is_denied() {
            binding.into_iter().for_each(|at| self.patch(at));
            return None;
        }
        if self.begin_review() {
            self.guard();
            return None;
        }
        if self.needs(Needs::RULES) {
            self.last_word();
        }
        if self.settled().is_some_and(|settled| settled.is_edited) {
            self.plan_settlement();
            return None;
        }
        if let Some(why) = self.event.unreadable.clone() {
            // A person cannot approve what cannot be shown, and the ticket would cover any call with the same gap.
            // Rewritten arguments would reach the tool with the gap in them.
            let denies = (self.is_asked() || self.original.is_some()) && !self.is_denied();
            if denies || self.failures.is_empty() {
                self.fail("hookline", FailureKind::TooLarge.because(why), denies);
            }
        }
        self.take_late_answers();
        self.plan_history();
        self.plan_settlement();
        None
    }

    /// What the rules say of the final arguments and result.
    fn last_word(&mut self) {
        self.guard();
        if !self.is_denied() {
            self.protect();
        }
        self.redact();
        if !self.is_denied() {
            self.plan_charges();
        }
        self.plan_memory();
        if self.opinions.iter().all(|opinion| opinion.answer.action <= Action::Modify) {
            self.approve();
        }
    }

    fn approve(&mut self) {
        let all = self.ready(|hook| matches!(hook.effect, Effect::Approve));
        // A rule that only observes must not help the others to cover a line.
        for observes in [false, true] {
            let rules: Vec<_> = all.iter().map(|at| self.hook(*at)).filter(|hook| observes || !hook.observes).collect();
            if rules.iter().any(|hook| hook.observes == observes) {
                let counted =
                    rules.iter().zip(self.covering(&rules)).filter(|(it, counts)| *counts && it.observes == observes);
                counted.for_each(|(hook, _)| self.say(hook, Answer { approves: true, ..Answer::default() }));
            }
        }
    }

    /// Which of these hooks' approvals count.
    pub(super) fn covering(&self, hooks: &[Arc<Hook>]) -> Vec<bool> {
        let matchers: Vec<_> = hooks.iter().map(|hook| &hook.matcher).collect();
        self.with_subject(|subject| crate::matching::matcher::covering(&matchers, subject))
    }
}

//! What a call adds to its session and its budgets, worked out from its final arguments and result.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::{Reach, Run};
use crate::event::EventKind;
use crate::host::agents::is_task_report;
use crate::ledger::count::Charge;
use crate::ledger::memory::Change;
use crate::matching::matcher::Subject;
use crate::matching::secret::{self, Redaction};
use crate::policy::hook::{Effect, Hook, Limit};
use crate::run::answer::Fault;
use crate::system::store::{HookRun, Remark};
use crate::text::json;

pub(crate) fn charge(hook: &Hook, limit: &Limit, subject: &Subject<'_>, session: &str) -> Result<Charge, Fault> {
    let setting = hook.matcher.setting();
    let amount = limit.sum.as_ref().map_or(Ok(1.0), |sum| {
        let amount = sum.value(subject, setting)?.as_f64().filter(|amount| *amount >= 0.0);
        amount.ok_or_else(|| sum.fault("it is not a number from zero up"))
    })?;
    let per = limit.per.as_ref().map_or(Ok(session.into()), |per| match per.value(subject, setting)? {
        Value::Null => Err(per.fault("it is null")),
        value => Ok(value),
    })?;
    // A tool takes `7` and `"7"` for one id.
    let per = if per.is_number() { json::display(&per).into() } else { per };
    Ok(Charge::new(&limit.key, &json::fingerprint(&per)[..32], session, amount, limit.window))
}

impl Run {
    /// Works out what the call would add to each `limit`. The store decides, in the transaction that also counts it.
    pub(super) fn plan_charges(&mut self) {
        let limited = self.ready(|hook| hook.limit.is_some());
        if limited.is_empty() || self.reach == Reach::Recheck {
            return;
        }
        let charges: Vec<_> = self.with_subject(|subject| {
            let hooks = limited.iter().map(|at| (*at, &*self.policy.hooks[*at]));
            hooks
                .filter_map(|(at, hook)| Some((at, charge(hook, hook.limit.as_ref()?, subject, self.session_name()))))
                .collect()
        });
        self.extra().settled.charges.clear();
        for (at, charge) in charges {
            match charge {
                Ok(charge) => self.extra().settled.charges.push((at, charge)),
                Err(doubt) => {
                    let hook = self.hook(at);
                    if self.applies_in_doubt(&hook, doubt.clone()) {
                        self.say(&hook, super::rules::in_doubt(hook.refusal().unwrap_or_default(), &doubt));
                    }
                }
            }
        }
        // Transactions that take their locks in one order cannot wait for each other.
        self.extra().settled.charges.sort_by(|(_, a), (_, b)| a.key.cmp(&b.key));
    }

    /// Works out what `remember` hooks keep. A value that cannot be told is forgotten, since the old one may be stale.
    pub(super) fn plan_memory(&mut self) {
        let is_remembering = |hook: &Hook| matches!(hook.effect, Effect::Remember(_));
        if !self.selection.hooks.iter().any(|it| is_remembering(&self.policy.hooks[it.at])) {
            return;
        }
        let ready = self.ready(is_remembering);
        let selected: Vec<_> = self.selection.hooks.iter().map(|it| (it.at, it.fit.is_err())).collect();
        for (at, is_in_doubt) in selected {
            let hook = self.hook(at);
            let Effect::Remember(entries) = &hook.effect else { continue };
            if !ready.contains(&at) && !is_in_doubt || self.is_denied() && self.event.kind.is_gate() {
                continue;
            }
            let (setting, mut fault) = (hook.matcher.setting(), None);
            for (name, expression) in entries.iter() {
                let value = (!is_in_doubt).then(|| self.with_subject(|subject| expression.value(subject, setting)));
                let value = value.and_then(|value| value.map_err(|cause| fault = Some(cause)).ok());
                let value = value.map(|value| secret::for_model(name, &value, Redaction::SECRETS).unwrap_or(value));
                self.extra().settled.progress.remembered.push(Change {
                    shelf: setting.shelf,
                    name: name.clone(),
                    value,
                });
            }
            match fault {
                Some(fault) => self.take_outcome(&hook, fault.into(), Duration::ZERO),
                None => self.trail.push(HookRun::new(
                    Arc::clone(&hook),
                    Duration::ZERO,
                    Some(Remark { answer: "remember", ..Remark::default() }),
                )),
            }
        }
    }

    /// Works out the milestones that the event reaches, and the texts of it that vouch for values.
    pub(super) fn plan_history(&mut self) {
        if matches!(self.event.kind, EventKind::PostToolUse | EventKind::PostToolUseFailure)
            && self.policy.has_milestones()
        {
            let progress = self.with_subject(|subject| self.policy.milestones(subject));
            if !progress.is_empty() {
                self.extra().settled.progress.add(progress);
            }
        }
        if self.policy.sources.is_empty()
            || self.is_denied()
            || self.event.unreadable.is_some()
            || is_task_report(&self.event)
        {
            return;
        }
        for source in &Arc::clone(&self.policy).sources {
            let texts = source.texts(&self.event);
            if !texts.is_empty() {
                self.extra().settled.seen.push((Arc::clone(&source.name), texts));
            }
        }
    }
}

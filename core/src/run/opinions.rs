//! Taking in what a hook said, or how it failed.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Run;
use super::trail::audited;
use crate::event::Traits;
use crate::matching::secret::Redaction;
use crate::matching::{footprint, secret};
use crate::policy::hook::{Dialect, Effect, Hook};
use crate::run::answer::{Action, Answer, Failure, Fault, Outcome};
use crate::run::verdict::{Match, Observed, Opinion};
use crate::system::store::{HookRun, Remark};
use crate::text::json;

pub(super) fn remark(answer: &Answer, fault: Option<&Fault>, redaction: &Redaction) -> Remark {
    let said = answer.reason.as_ref().or(fault.map(|fault| &fault.message)).or(answer.context.first());
    Remark {
        answer: if answer.action == Action::Allow && fault.is_some() { "failed" } else { answer.name() },
        reason: said.map(|text| audited(text, redaction)),
        failure: fault.map(|fault| fault.kind),
        ..Remark::default()
    }
}

impl Run {
    pub(super) fn hook(&self, at: usize) -> Arc<Hook> {
        Arc::clone(&self.policy.hooks[at])
    }

    pub(super) fn is_denied(&self) -> bool {
        self.opinions.iter().any(|opinion| opinion.answer.action == Action::Deny)
    }

    /// Whether the hook's failure denies the event.
    fn fails_closed(&self, hook: &Hook) -> bool {
        match hook.effect {
            // Without these the call is as safe as with them.
            Effect::Approve | Effect::Context(_) | Effect::Remember(_) => false,
            // A result that cannot be searched for credentials is withheld.
            Effect::Redact(_) => hook.fails_closed,
            _ => {
                let (dialect, kind) = (hook.origin.dialect, self.event.kind);
                let withholds = dialect == Dialect::Native && kind.has(Traits::REPLACE);
                hook.fails_closed && !hook.is_async && (withholds || dialect.closes(kind))
            }
        }
    }

    /// A failure that is no hook's own. If it `denies`, so does the verdict.
    pub(super) fn fail(&mut self, hook: &str, fault: Fault, denies: bool) {
        let message = self.policy.redaction.mask(&fault.message).into_owned();
        if denies {
            let reason = format!(
                "{hook} failed ({}): {message}. Nobody refused this, but it cannot go on unchecked.",
                fault.kind.name()
            );
            self.opinions.push(Opinion {
                hook: hook.into(),
                answer: Answer::because(Action::Deny, reason),
                evidence: None,
            });
        }
        self.failures.push(Failure { hook: hook.into(), kind: fault.kind, message });
    }

    /// Records one run of a hook, and applies any rewrite that it made.
    pub(super) fn take_outcome(&mut self, hook: &Arc<Hook>, outcome: Outcome, elapsed: Duration) {
        let (Outcome { mut answer, fault, output }, kind) = (outcome, self.event.kind);
        if hook.observes && self.extra().observed.iter().any(|known| *known.hook == *hook.id) {
            return;
        }
        let is_overruled = answer.action == Action::Deny && kind.has(Traits::SEND_BACK) && !self.may_send_back(hook);
        // `command: git status` on a callback or a script must not approve the rest of the line.
        if answer.approves && hook.origin.dialect == Dialect::Native && !matches!(hook.effect, Effect::Approve) {
            answer.approves = self.covering(std::slice::from_ref(hook)) == [true];
        }
        if !hook.effect.restricts() {
            answer.reason = answer.reason.map(|reason| secret::mask(&reason).into_owned());
        }
        if answer.args.as_ref().is_some_and(|args| json::same(args, &self.event.args)) {
            answer.args = None;
            answer.fit(kind);
        }
        let selected = self.selection.hooks.iter().take(64).find(|it| Arc::ptr_eq(&self.policy.hooks[it.at], hook));
        let evidence = selected.and_then(|selected| selected.fit.as_ref().ok()?.as_deref());
        let evidence = evidence.map(|found| Match { hook: hook.id.to_string(), ..found.clone() });
        let redaction = &self.policy.redaction;
        let mut remark = Remark {
            word: evidence.as_ref().map(|found| audited(&found.word, redaction)),
            output: output.map(|text| audited(&text, redaction)),
            ..remark(&answer, fault.as_ref(), redaction)
        };
        if is_overruled {
            let said = remark.reason.take().unwrap_or_default();
            remark.reason = Some(format!("{said} (Overruled: the send-backs for this run are used up.)").trim().into());
            (answer.action, answer.reason) = (Action::Allow, None);
        }
        self.trail.push(HookRun::new(Arc::clone(hook), elapsed, Some(remark)));
        if hook.observes {
            return self.take_observation(hook, answer, fault);
        }
        if self.is_reviewing() && hook.effect.is_code() {
            answer = self.as_reviewed(hook, answer);
        }
        if let Some(fault) = fault {
            self.fail(&hook.id, fault, answer.action != Action::Deny && self.fails_closed(hook));
        }
        if answer.is_silent() {
            return;
        }
        if let Some(args) = answer.args.take() {
            self.warn_of_dropped_fields(hook, &args, &mut answer);
            let author = self.policy.hooks.iter().position(|known| Arc::ptr_eq(known, hook));
            self.rewrite(args, author);
        }
        if let Some(result) = answer.result.clone().filter(|_| kind.has(Traits::REPLACE)) {
            Arc::make_mut(&mut self.event).fields.insert(kind.result_field().into(), result);
            self.is_redacted = false;
        }
        self.opinions.push(Opinion { hook: Arc::clone(&hook.id), answer, evidence });
    }

    /// Notes what a hook that only observes would have done. Its failure is reported, and refuses nothing.
    fn take_observation(&mut self, hook: &Hook, mut answer: Answer, fault: Option<Fault>) {
        if let Some(fault) = fault {
            if answer.action != Action::Deny && self.fails_closed(hook) {
                answer = Answer::because(Action::Deny, secret::mask(&fault.message));
            }
            self.fail(&hook.id, fault, false);
        }
        if !answer.is_silent() {
            self.extra().observed.push(Observed::of(&hook.id, &answer));
        }
    }

    /// A rewrite replaces all the arguments, which its author may have taken for a patch.
    fn warn_of_dropped_fields(&self, hook: &Hook, args: &Value, answer: &mut Answer) {
        let mut names = self.event.args.as_object().into_iter().flat_map(|fields| fields.keys());
        if let Some(name) = names.find(|name| args.get(name).is_none() && footprint::is_subject_field(name)) {
            let message = format!("{} rewrote the call without `{name}`; `args` must hold all the arguments", hook.id);
            answer.directives.entry("systemMessage").or_insert_with(|| format!("hookline: {message}").into());
            self.shared.warn("dropped-argument", message);
        }
    }

    /// `author` is the position of the hook that wrote them, unless a person did.
    pub(super) fn rewrite(&mut self, args: Value, author: Option<usize>) {
        self.plan_review(author);
        self.original.get_or_insert_with(|| Arc::clone(&self.event));
        Arc::make_mut(&mut self.event).args = args;
        (self.is_stale, self.is_unguarded, self.is_redacted) = (true, true, false);
    }
}

//! After a rewrite, the hooks that have not seen the final arguments are asked again. Only their objections count.

use super::{Run, Stage};
use crate::policy::hook::Hook;
use crate::run::answer::{Action, Answer};

/// Which hooks have not seen the arguments as they now are.
#[derive(Clone, Copy)]
pub(super) struct Review {
    /// The callbacks before this position among the policy's hooks.
    callbacks_before: usize,
    /// The scripts and other outside hooks.
    scripts: bool,
    /// But not the hook that wrote them.
    author: Option<usize>,
    has_begun: bool,
}

impl Run {
    fn review(&self) -> Option<Review> {
        self.extra.as_ref()?.review
    }

    /// Notes a rewrite by the hook at this position, or by a person.
    pub(super) fn plan_review(&mut self, author: Option<usize>) {
        let (callbacks_before, scripts) = match (self.stage, author) {
            (Stage::Callbacks(0), _) => return,
            (Stage::Called(_), Some(at)) => (at, false),
            _ => (usize::MAX, true),
        };
        self.extra().review = Some(Review { callbacks_before, scripts, author, has_begun: false });
    }

    /// Goes back to the callbacks, if a review is due.
    pub(super) fn begin_review(&mut self) -> bool {
        let Some(review) = self.review().filter(|review| !review.has_begun && !self.is_denied()) else { return false };
        self.extra().review = Some(Review { has_begun: true, ..review });
        // An approval of other arguments says nothing of these.
        for at in 0..self.policy.hooks.len() {
            if self.policy.hooks[at].effect.is_code() && self.is_asked_now(at) {
                let own = self.opinions.iter_mut().filter(|opinion| opinion.hook == self.policy.hooks[at].id);
                own.for_each(|opinion| opinion.answer.approves = false);
            }
        }
        self.stage = Stage::Callbacks(0);
        true
    }

    /// Whether the callback or script at this position has a turn: each has one, and some a second in a review.
    pub(super) fn is_asked_now(&self, at: usize) -> bool {
        let Some(review) = self.review().filter(|review| review.has_begun) else { return true };
        let hook = &self.policy.hooks[at];
        review.author != Some(at)
            && if hook.effect.is_external() { review.scripts && !hook.is_async } else { at < review.callbacks_before }
    }

    pub(super) fn is_reviewing(&self) -> bool {
        self.review().is_some_and(|review| review.has_begun)
    }

    /// What counts of an answer in a review. A second rewrite would need a review of its own, without end.
    pub(super) fn as_reviewed(&self, hook: &Hook, answer: Answer) -> Answer {
        let has_said_so = self.opinions.iter().any(|it| it.hook == hook.id && it.answer.action >= answer.action);
        match answer.action {
            Action::Deny | Action::Ask | Action::Defer if !has_said_so => {
                Answer { args: None, context: Vec::new(), ..answer }
            }
            _ => Answer { approves: answer.approves && answer.args.is_none(), ..Answer::default() },
        }
    }
}

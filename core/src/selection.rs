//! The hooks that match one event.

use std::time::Duration;

use crate::answer::Fault;
use crate::hook::{Effect, FunctionId, Gate, Hook};
use crate::store::Label;
use crate::verdict::Match;

bitflags::bitflags! {
    /// The parts of a run that some hooks need. A run skips those that none of its hooks needs.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Needs: u8 {
        const RULES = 1;
        const LAUNCH = 1 << 1;
        /// What the session has done.
        const HISTORY = 1 << 2;
        /// Whether it is trusted, or the hook that would take its place.
        const TRUST = 1 << 3;
    }
}

/// What every event needs to know of a hook, kept side by side with that of the others.
pub(crate) struct Brief {
    pub(crate) needs: Needs,
    /// Whether it matches every event that the index proposes it for.
    pub(crate) is_unconditional: bool,
    pub(crate) callback: Option<(FunctionId, Duration)>,
    pub(crate) label: Label,
}

impl Brief {
    pub(crate) fn of(hook: &Hook) -> Self {
        let mut needs = Needs::empty();
        needs.set(Needs::RULES, !hook.effect.is_code());
        needs.set(Needs::LAUNCH, hook.effect.is_external());
        needs.set(Needs::HISTORY, hook.after.is_some() || hook.until.is_some() || hook.once.is_some());
        needs.set(Needs::TRUST, hook.gate() != Gate::Open || hook.yields_to.is_some());
        let callback = if let Effect::Callback(function) = hook.effect { Some((function, hook.timeout)) } else { None };
        Self { needs, is_unconditional: hook.matcher.is_empty(), callback, label: hook.into() }
    }
}

/// A hook that matches the event, or of which that cannot be told.
pub(crate) struct Selected {
    /// Its position among the policy's hooks.
    pub(crate) at: usize,
    pub(crate) fit: Result<Option<Box<Match>>, Box<Fault>>,
}

#[derive(Default)]
pub(crate) struct Selection {
    /// In declaration order.
    pub(crate) hooks: Vec<Selected>,
    pub(crate) needs: Needs,
}

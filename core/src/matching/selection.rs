//! The hooks that match one event.

use crate::policy::hook::{Gate, Hook};
use crate::run::answer::Fault;
use crate::run::verdict::Match;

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
        /// What the session has remembered and seen. Until that is read, it cannot be told whether the hook matches.
        const RECOLLECTION = 1 << 4;
        const STORE = Self::HISTORY.bits() | Self::TRUST.bits() | Self::RECOLLECTION.bits();
    }
}

impl Needs {
    pub(crate) fn of(hook: &Hook) -> Self {
        let mut needs = Self::empty();
        needs.set(Self::RULES, !hook.effect.is_code());
        needs.set(Self::LAUNCH, hook.effect.is_external());
        needs.set(Self::HISTORY, hook.after.is_some() || hook.until.is_some() || hook.once.is_some());
        needs.set(Self::TRUST, hook.gate() != Gate::Open || hook.yields_to.is_some());
        needs.set(Self::RECOLLECTION, hook.reads_recollection());
        needs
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

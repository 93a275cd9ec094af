//! What a host can do with the answer to each of its events.

use std::collections::HashMap;

use serde::Deserialize;

use crate::event::Traits;
use crate::{Error, EventKind};

bitflags::bitflags! {
    /// What a host does with the reply to one of its events.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Can: u16 {
        /// Refuse what is about to happen, or at a stop, go back to work.
        const REFUSE = 1;
        /// Show a dialog.
        const ASK = 1 << 1;
        /// Park the call by its own means until a person resolves it. A rewrite does not survive that.
        const DEFER = 1 << 2;
        /// Run the call with other arguments.
        const REWRITE = 1 << 3;
        /// Supply a result without running the tool.
        const SYNTHESIZE = 1 << 4;
        /// Give the model another result in place of the real one.
        const REPLACE = 1 << 5;
        /// Give the model more to read.
        const CONTEXT = 1 << 6;
        /// Report a send-back's reason as if it were the user's next prompt.
        const ECHO = 1 << 7;
        /// Take a refusal only as exit code 2, with its reason on standard error.
        const BY_EXIT_CODE = 1 << 8;
        /// Pause the run, and ask about the call again when it is resumed.
        const PAUSE = 1 << 9;
        /// End the run before the model reads anything more.
        const HALT = 1 << 10;
    }
}

/// One of a host's events.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// The host's name for it.
    pub name: &'static str,
    /// The event that it is.
    pub kind: EventKind,
    /// What the host can do with the answer.
    pub can: Can,
}

impl Moment {
    pub(crate) const fn new(name: &'static str, kind: EventKind, can: Can) -> Self {
        Self { name, kind, can }
    }

    /// The event in a host that can carry out any answer to it.
    pub fn in_full(kind: EventKind) -> Self {
        let pairs = [
            (Traits::DENY, Can::REFUSE),
            (Traits::MODIFY, Can::REWRITE),
            (Traits::SYNTHESIZE, Can::SYNTHESIZE),
            (Traits::REPLACE, Can::REPLACE),
            (Traits::CONTEXT, Can::CONTEXT),
            (Traits::TOOL | Traits::HOLD, Can::PAUSE),
        ];
        let can: Can = pairs.into_iter().filter(|(accepted, _)| kind.has(*accepted)).map(|(_, can)| can).collect();
        Self::new(kind.name(), kind, can | Can::HALT)
    }
}

/// What an adapter says of its framework.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Capabilities {
    /// The framework's name in a sentence.
    pub name: String,
    /// The events that it reports. It can carry out any answer to them, except for those under `lacks`.
    pub events: Vec<EventKind>,
    /// By event, what it cannot do there: `pause`, `rewrite`, `synthesize`, `replace` or `context`.
    pub lacks: HashMap<EventKind, Vec<String>>,
    /// The hooks, and the hidden tools, whose going unenforced the user accepts.
    pub unenforced: Vec<String>,
    /// It wraps single functions. Other hosts report the rest of the turn, and no model has to be told of a rewrite.
    pub is_guard: bool,
}

impl Capabilities {
    pub(super) fn moments(&self) -> Result<Vec<Moment>, Error> {
        let moment = |kind: &EventKind| {
            let mut moment = Moment::in_full(*kind);
            for name in self.lacks.get(kind).into_iter().flatten() {
                moment.can -= Can::from_name(&name.to_uppercase())
                    .ok_or_else(|| Error::Usage(format!("unknown capability `{name}`")))?;
            }
            Ok(moment)
        };
        self.events.iter().map(moment).collect()
    }
}

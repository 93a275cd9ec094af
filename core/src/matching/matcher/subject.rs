//! One event, with what matchers need to know of it worked out once, on demand.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::event::Event;
use crate::ledger::memory::Memory;
use crate::matching::footprint::{Footprint, Reading, Touch, Vocabulary};
use crate::matching::paths::{self, Anchor, Contents, Place, Resolver};
use crate::system::store::{Time, now};

/// What a policy knows of the place where calls are made.
#[derive(Debug)]
pub(crate) struct Surroundings {
    pub(crate) root: Anchor,
    /// What `./` means to a managed or user policy: the root of the repository that the project is in.
    pub(crate) repository: Anchor,
    /// The folder of an event that names none.
    pub(crate) cwd: String,
    pub(crate) home: String,
    pub(crate) ignores_case: bool,
    /// The built-in one first. A scope's additions never change how a wider scope's hooks read a call.
    pub(crate) vocabularies: Vec<Vocabulary>,
}

/// What a session has kept for conditions to read.
#[derive(Debug, Default)]
pub(crate) struct Recollection {
    pub(crate) memory: Memory,
    /// By source, the texts that vouch for values.
    pub(crate) seen: foldhash::HashMap<Arc<str>, Vec<String>>,
}

/// When an event is decided, and what is known of its session by then.
#[derive(Clone, Copy, Default)]
pub(crate) struct Occasion<'e> {
    /// Only a past event has a time of its own.
    pub(crate) time: Option<Time>,
    pub(crate) recollection: Option<&'e Recollection>,
}

pub(crate) struct Subject<'e> {
    pub(crate) event: &'e Event,
    pub(super) occasion: Occasion<'e>,
    pub(crate) surroundings: &'e Surroundings,
    /// The call as each vocabulary reads it.
    readings: OnceCell<Box<[OnceCell<Reading>]>>,
    resolver: OnceCell<Resolver<'e>>,
    python_json: OnceCell<String>,
}

impl<'e> Subject<'e> {
    pub(crate) fn new(event: &'e Event, surroundings: &'e Surroundings, occasion: Occasion<'e>) -> Self {
        Self {
            event,
            occasion,
            surroundings,
            readings: OnceCell::new(),
            resolver: OnceCell::new(),
            python_json: OnceCell::new(),
        }
    }

    pub(crate) fn now(&self) -> Time {
        self.occasion.time.unwrap_or_else(now)
    }

    pub(crate) fn memory(&self) -> Option<&Memory> {
        Some(&self.occasion.recollection?.memory)
    }

    pub(crate) fn cwd(&self) -> String {
        paths::absolute(&self.surroundings.cwd, &self.event.cwd)
    }

    pub(crate) fn reading(&self, vocabulary: usize) -> &Reading {
        let Surroundings { home, vocabularies, .. } = self.surroundings;
        let readings = self.readings.get_or_init(|| vocabularies.iter().map(|_| OnceCell::new()).collect());
        readings[vocabulary]
            .get_or_init(|| Footprint::of(self.event, self.cwd().into(), home, &vocabularies[vocabulary]))
    }

    fn resolver(&self) -> &Resolver<'e> {
        self.resolver.get_or_init(|| Resolver::new(Some(&self.surroundings.root)))
    }

    pub(crate) fn place<'t>(&self, touch: &'t Touch) -> &'t Place {
        touch.place.get_or_init(|| self.resolver().place(&touch.folder, &touch.word))
    }

    /// What is beneath a path that is removed or moved.
    pub(crate) fn contents<'t>(&self, touch: &'t Touch) -> &'t Contents {
        let place = self.place(touch);
        place.contents.get_or_init(|| self.resolver().contents(&place.spelt, touch.word.ends_with('/')))
    }

    /// The arguments as Python's `json.dumps(..., sort_keys=True)` writes them.
    pub(crate) fn python_json(&self) -> &str {
        self.python_json.get_or_init(|| match &self.event.args {
            serde_json::Value::Null => "{}".into(),
            args => crate::text::python_json::dumps(args, true),
        })
    }
}

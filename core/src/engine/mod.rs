//! The engine: the current policy, kept up to date with its files, and the runs that start from it.

mod history;
mod inspect;
mod session;
mod state;

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use inspect::{HookInfo, HookState, Lint, Review};
pub use session::Service;
use session::SessionHooks;

use crate::error::Error;
use crate::event::Event;
use crate::event::limits::Limits;
use crate::policy::Policy;
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::load::{self, Earlier, Loaded, Options, Texts, Watch};
use crate::run::verdict::Verdict;
use crate::run::{Reach, Reply, Run, Shared};
use crate::system::store::Store;

/// A policy, its store and the host's callbacks. It can be shared between threads.
pub struct Engine {
    source: Source,
    current: RwLock<Current>,
    shared: Arc<Shared>,
}

/// The options, with every path made absolute: the host may change its folder later.
struct Source {
    options: Options,
    start: PathBuf,
}

struct Current {
    /// The last good policy files.
    loaded: Arc<Loaded>,
    watch: Arc<Watch>,
    /// Why the files as they now are could not be loaded.
    rejected: Vec<Diagnostic>,
    session: SessionHooks,
    /// Made of the above when it is next needed.
    policy: Option<Arc<Policy>>,
}

impl Source {
    fn new(mut options: Options) -> Result<Self, Error> {
        let absolute = |path: &std::path::Path| {
            std::path::absolute(path)
                .map_err(|error| Error::Usage(format!("the path `{}` cannot be used: {error}", path.display())))
        };
        // Discovery would find no rules there, and allow everything.
        if let Some(root) = options.root.as_ref().filter(|root| options.discover.is_some() && !root.is_dir()) {
            return Err(Error::Usage(format!("the project root {} is not a folder", root.display())));
        }
        options.files = options.files.iter().map(|file| absolute(file)).collect::<Result<_, _>>()?;
        Ok(Self { start: absolute(options.root.as_deref().unwrap_or(".".as_ref()))?, options })
    }

    fn read(&self, store: &Store, earlier: Earlier<'_>, stand_ins: Texts) -> (Loaded, Watch) {
        load::load(&self.options, &self.start, store, earlier, stand_ins)
    }

    /// Whether state outlives the process by default. Then so does the policy's last good text.
    fn keeps_notes(&self, store: &Store) -> bool {
        (self.options.persists || self.options.discover.is_some()) && store.can_fail()
    }
}

fn errors(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.into_iter().filter(|diagnostic| diagnostic.severity == Severity::Error).collect()
}

impl Engine {
    /// Loads a policy. An error in a native file, or a file that cannot be parsed, fails the load.
    pub fn open(mut options: Options) -> Result<Self, Error> {
        let rules = std::mem::take(&mut options.rules);
        let shared = Shared::new(Store::new(options.store.as_deref(), options.persists || options.discover.is_some())?);
        let source = Source::new(options)?;
        let keeps_notes = source.keeps_notes(&shared.store);
        let earlier = if keeps_notes { Earlier::Noted } else { Earlier::Unknown };
        let (loaded, watch) = source.read(&shared.store, earlier, Texts::default());
        if loaded.is_broken {
            return Err(Error::Policy(errors(loaded.diagnostics)));
        }
        if keeps_notes {
            loaded.note_good();
        }
        shared.announce(loaded.losses.iter().chain(&loaded.diagnostics));
        let current = Current {
            loaded: Arc::new(loaded),
            watch: Arc::new(watch),
            rejected: Vec::new(),
            session: SessionHooks::default(),
            policy: None,
        };
        let engine = Self { source, current: RwLock::new(current), shared: Arc::new(shared) };
        engine.add(rules.into_iter().map(|rule| (rule, None)).collect())?;
        Ok(engine)
    }

    fn read(&self) -> RwLockReadGuard<'_, Current> {
        self.current.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a change, after which the policy is made anew.
    fn change(&self) -> RwLockWriteGuard<'_, Current> {
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        current.policy = None;
        current
    }

    /// The policy as its files now have it.
    pub(crate) fn policy(&self) -> Arc<Policy> {
        let known = self.read().policy.clone();
        if let Some(policy) = known.filter(|policy| !policy.watch.has_changed()) {
            return policy;
        }
        let mut current = self.change();
        if current.watch.has_changed() {
            self.reload(&mut current);
        }
        let Current { loaded, watch, session, .. } = &*current;
        let policy = Policy::new(Arc::clone(loaded), Arc::clone(watch), session.hooks(), session.services.clone());
        Arc::clone(current.policy.insert(Arc::new(policy)))
    }

    /// A broken file keeps its last good text, so that it cannot hold up an edit to another scope.
    fn reload(&self, current: &mut Current) {
        let (store, earlier) = (&self.shared.store, current.loaded.as_earlier());
        let (mut loaded, mut watch) = self.source.read(store, earlier, Texts::default());
        current.rejected.clear();
        if loaded.is_broken {
            let (patched, others) = self.source.read(store, earlier, current.loaded.stand_ins(&loaded));
            current.rejected = errors(std::mem::replace(&mut loaded, patched).diagnostics);
            current.rejected.iter_mut().for_each(|it| it.message.push_str(" (the last good policy stays in force)"));
            self.shared.announce(&current.rejected);
            watch.join(others);
        }
        current.watch = Arc::new(watch);
        if loaded.is_broken {
            return;
        }
        if self.source.keeps_notes(store) {
            loaded.note_good();
        }
        self.shared.announce(loaded.losses.iter().filter(|loss| !current.loaded.losses.contains(loss)));
        self.shared.announce(
            loaded.diagnostics.iter().filter(|new| !current.loaded.diagnostics.iter().take(256).any(|old| old == *new)),
        );
        current.session.recompile(&loaded);
        current.loaded = Arc::new(loaded);
    }

    pub(crate) fn store(&self) -> &Store {
        &self.shared.store
    }

    pub(crate) fn discovers(&self) -> bool {
        self.source.options.discover.is_some()
    }

    /// The limits in force, which a front end needs to read an event.
    pub fn limits(&self) -> Limits {
        self.read().loaded.limits
    }

    /// Starts a run, for a driver to take step by step.
    #[inline]
    pub fn start(&self, event: Event) -> Run {
        Run::new(Arc::clone(&self.shared), self.policy(), event, Reach::Full)
    }

    /// Starts a run in which only the rules answer, on a call that has been decided and counted already.
    pub(crate) fn start_recheck(&self, event: Event) -> Run {
        Run::new(Arc::clone(&self.shared), self.policy(), event, Reach::Recheck)
    }

    pub(crate) fn warn(&self, code: &'static str, message: String) {
        self.shared.warn(code, message);
    }

    /// Decides an event on this thread, for a host that has registered no functions.
    pub fn emit(&self, event: Event) -> Verdict {
        self.start(event).drive(|_| Reply::Failed("`emit` calls no functions; drive the run that `start` gives".into()))
    }

    /// What the rules alone say of an event. No callback or script runs, no ticket is given or spent,
    /// and nothing is recorded.
    pub fn rehearse(&self, event: Event) -> Verdict {
        Run::new(Arc::clone(&self.shared), self.policy(), event, Reach::Rehearsal).drive(|_| Reply::TimedOut)
    }

    /// What the rules say of a past event, at the time in its `timestamp`. Sessions and counts move on, so give the
    /// engine a store in memory. Every rule counts as trusted, no code runs, and there are no tickets and no records.
    pub fn replay(&self, event: Event) -> Verdict {
        Run::new(Arc::clone(&self.shared), self.policy(), event, Reach::Replay).drive(|_| Reply::TimedOut)
    }

    /// The policy files that are empty, cut off or deleted. A host that starts anew for each event shows them each time.
    pub fn missing_policies(&self) -> Vec<Diagnostic> {
        let loaded = &self.policy().loaded;
        loaded.losses.iter().chain(loaded.diagnostics.iter().filter(|it| it.code == "empty-file")).cloned().collect()
    }

    /// Whether [`Self::take_warnings`] has any. It costs next to nothing.
    pub fn has_warnings(&self) -> bool {
        self.shared.has_warnings()
    }

    /// What the host should show in its usual way, once: hooks that cannot fire, broken edits, a failing store.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.shared.take_warnings()
    }
}

//! What is loaded, what is wrong with it, and what waits to be trusted.

use std::path::PathBuf;

use serde::Serialize;

use super::{Engine, Source};
use crate::error::Error;
use crate::event::EventKind;
use crate::ledger::trust::{self, Snapshot, Trust};
use crate::matching::secret::{self, Redaction};
use crate::policy::Policy;
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::hook::{Dialect, Effect, Gate, Hook, Scope};
use crate::policy::load::{Loaded, Options};
use crate::system::store::{Mode, Store};

/// Whether a hook can fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum HookState {
    /// It can.
    Enabled,
    /// Its entry, a switch or a higher scope's hook turns it off.
    Disabled,
    /// It waits for `hookline trust`.
    Untrusted,
}

/// One loaded hook.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HookInfo {
    /// Its name in verdicts and in the audit trail.
    pub id: String,
    /// Its author's note.
    pub description: Option<String>,
    /// The events that it runs on.
    pub on: Vec<EventKind>,
    /// `deny`, `ask`, `run`, `callback` and so on.
    pub action: &'static str,
    /// Who set it.
    pub scope: Scope,
    /// The system that its file belongs to.
    pub dialect: Dialect,
    /// Its file, unless it was given in code.
    pub file: Option<PathBuf>,
    /// Its line in that file.
    pub line: Option<u32>,
    /// Whether it can fire.
    pub state: HookState,
    /// `enforce`, or `observe` if it only records what it would have answered.
    pub mode: &'static str,
    /// Whether it is there to refuse or withhold something, so that a host that cannot enforce it must say so.
    pub guards: bool,
    /// Its entry, with credentials masked.
    pub config: serde_json::Value,
    /// Its name in the `rules` of audit records, which stays the same when its line moves.
    #[serde(skip)]
    pub lasting_name: String,
}

/// A hook that needs a person's approval to run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The hook.
    pub hook: HookInfo,
    /// Where it stands.
    pub trust: Trust,
    /// What would run.
    pub current: Snapshot,
    /// What was last approved under its name.
    pub approved: Option<Snapshot>,
}

/// What `hookline lint` reports.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lint {
    /// How many hooks load.
    pub hooks: usize,
    /// What is wrong, file by file.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// The project root, as the audit trail names it.
    pub root: String,
    /// The hooks that are well formed, whether or not the policy loads. Their trust is not looked up.
    #[serde(skip)]
    pub entries: Vec<HookInfo>,
}

impl HookInfo {
    fn of(hook: &Hook, state: HookState) -> Self {
        Self {
            id: hook.id.to_string(),
            description: hook.description.clone(),
            on: hook.events.clone(),
            action: hook.effect.name(),
            scope: hook.scope,
            dialect: hook.origin.dialect,
            file: hook.origin.file.clone(),
            line: Some(hook.line).filter(|line| *line > 0),
            state,
            mode: if hook.observes { "observe" } else { "enforce" },
            guards: hook.is_guard(),
            lasting_name: hook.lasting_name(),
            config: secret::for_person(
                &serde_json::from_str(hook.config.text()).unwrap_or_default(),
                usize::MAX,
                Redaction::SECRETS,
            ),
        }
    }

    fn warning(&self, code: &'static str, message: &str) -> Diagnostic {
        let file = self.file.as_ref().map(|file| file.display().to_string());
        Diagnostic {
            file,
            line: self.line,
            ..Diagnostic::new(Severity::Warning, code, format!("`{}` {message}", self.id))
        }
    }
}

fn without_evaluator(hooks: &[std::sync::Arc<Hook>], services: &crate::policy::Services) -> Vec<Diagnostic> {
    let lack = |hook: &Hook| match &hook.effect {
        Effect::Judge(judge) if judge.evaluator.is_none() && services.evaluator.is_none() => {
            Some("needs an evaluator; register one in code, or set `evaluator` in hookline.yaml")
        }
        Effect::McpTool(_) if services.mcp_caller.is_none() => {
            Some("needs an MCP caller, which a host registers in code")
        }
        _ => None,
    };
    let warning = |hook: &Hook| Some(HookInfo::of(hook, HookState::Enabled).warning("unconfigured", lack(hook)?));
    hooks.iter().filter(|hook| hook.enabled && lack(hook).is_some()).filter_map(|hook| warning(hook)).collect()
}

impl Lint {
    /// Reads the files and reports on them, however broken they are. Nothing is run, and no store is opened.
    pub fn of(options: Options) -> Result<Self, Error> {
        let (mut loaded, _) =
            Source::new(options)?.read(&Store::new(Some("memory"), false)?, Default::default(), Default::default());
        // `hookline lint` reports any file without hooks.
        loaded.diagnostics.retain(|diagnostic| diagnostic.code != "empty-file");
        let state = |hook: &Hook| if hook.enabled { HookState::Enabled } else { HookState::Disabled };
        let written = loaded.hooks.iter().filter(|hook| hook.scope != Scope::Builtin);
        Ok(Self {
            hooks: written.clone().count(),
            entries: written.map(|hook| HookInfo::of(hook, state(hook))).collect(),
            root: loaded.around.root.real.clone(),
            diagnostics: [without_evaluator(&loaded.hooks, &Default::default()), loaded.diagnostics]
                .into_iter()
                .rev()
                .flatten()
                .collect(),
            files: loaded.files,
        })
    }
}

impl Engine {
    /// The project root, as the audit trail names it.
    pub fn root(&self) -> String {
        self.policy().project.to_string()
    }

    /// Whether any hook or observer hears of this event, so that a host can skip one that is costly to build.
    pub fn hears(&self, kind: EventKind) -> bool {
        let policy = self.policy();
        let is_kept =
            matches!(kind, EventKind::UserPromptSubmit | EventKind::PostToolUse | EventKind::PostToolUseFailure);
        !policy.services.observers.is_empty()
            || is_kept && (policy.has_milestones() || !policy.sources.is_empty())
            || policy.hooks.iter().any(|hook| hook.enabled && hook.events.contains(&kind))
    }

    /// The policy files that are in force.
    pub fn files(&self) -> Vec<PathBuf> {
        self.policy().loaded.files.clone()
    }

    /// Every hook, disabled and untrusted ones too. If the store cannot be read, none that needs trust has it.
    pub fn hooks(&self) -> Vec<HookInfo> {
        let policy = self.policy();
        let reviews = self.reviews(&policy).unwrap_or_default();
        let is_trusted = |hook: &Hook| {
            let review = reviews.iter().find(|(known, _)| std::ptr::eq(*known, hook));
            hook.gate() == Gate::Open || review.is_some_and(|(_, review)| review.trust == Trust::Trusted)
        };
        let state = |hook: &Hook| {
            if !hook.enabled || hook.yields_to.as_deref().is_some_and(is_trusted) {
                return HookState::Disabled;
            }
            if is_trusted(hook) { HookState::Enabled } else { HookState::Untrusted }
        };
        policy.hooks.iter().map(|hook| HookInfo::of(hook, state(hook))).collect()
    }

    /// Every hook that cannot fire or probably does not do what was meant, a broken edit, and a failing store.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let policy = self.policy();
        let mut diagnostics = {
            let current = self.read();
            let Loaded { losses, diagnostics, .. } = &*current.loaded;
            [&current.rejected, losses, diagnostics, &current.session.diagnostics].map(Vec::as_slice).concat()
        };
        diagnostics.extend(without_evaluator(&policy.hooks, &policy.services));
        let waiting = self
            .reviews(&policy)
            .unwrap_or_default()
            .into_iter()
            .filter(|(hook, it)| hook.enabled && it.trust != Trust::Trusted);
        diagnostics.extend(
            waiting.map(|(_, review)| {
                review.hook.warning("untrusted", "does not run until a person runs `hookline trust`")
            }),
        );
        let (cause, lost) = self.shared.outage.report();
        diagnostics.extend(cause.map(|cause| Diagnostic::new(Severity::Error, "store", cause)));
        let message = format!("{lost} audit records could not be written");
        diagnostics.extend((lost > 0).then(|| Diagnostic::new(Severity::Warning, "audit-lost", message)));
        diagnostics
    }

    fn reviews<'p>(&self, policy: &'p Policy) -> Result<Vec<(&'p Hook, Review)>, Error> {
        let gated: Vec<_> = policy.hooks.iter().filter(|hook| hook.gate() != Gate::Open).collect();
        if gated.is_empty() {
            return Ok(Vec::new());
        }
        self.shared.store.transact(Mode::Read, |txn| {
            let review = |hook: &&'p std::sync::Arc<Hook>| {
                let (approved, current) = (trust::approved(txn, hook, &policy.project)?, Snapshot::of(hook, true));
                let trust = match trust::standing(approved.as_ref(), &current) {
                    Trust::New if hook.gate() == Gate::FirstSight => Trust::Trusted,
                    trust => trust,
                };
                let state = if trust == Trust::Trusted { HookState::Enabled } else { HookState::Untrusted };
                Ok((&***hook, Review { hook: HookInfo::of(hook, state), trust, current, approved }))
            };
            gated.iter().map(review).collect()
        })
    }

    /// The hooks that are new, or have changed since they were approved, each with exactly what it would run.
    pub fn untrusted(&self) -> Result<Vec<Review>, Error> {
        Ok(self
            .reviews(&self.policy())?
            .into_iter()
            .map(|(_, review)| review)
            .filter(|review| review.trust != Trust::Trusted)
            .collect())
    }

    /// Approves the hooks that have these fingerprints, from [`Self::untrusted`]. One that has changed since it was
    /// shown has another fingerprint, and stays untrusted. Returns the ids of those approved.
    pub fn trust(&self, fingerprints: &[String]) -> Result<Vec<String>, Error> {
        let policy = self.policy();
        let mut reviews = self.reviews(&policy)?;
        reviews.retain(|(_, review)| fingerprints.contains(&review.current.fingerprint));
        self.shared.store.transact(Mode::Write("trust"), |txn| {
            reviews.iter().try_for_each(|(hook, review)| trust::approve(txn, hook, &policy.project, &review.current))
        })?;
        Ok(reviews.into_iter().map(|(_, review)| review.hook.id).collect())
    }
}

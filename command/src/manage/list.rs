//! `hookline list`: what is loaded, and whether it has ever fired.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::styling::Style;
use hookline::{Diagnostic, Engine, Error, HookInfo, HookState, Lint, LogFilter, Record, Severity};
use serde::Serialize;

use super::terminal::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARY, count, nearby, paint, since};
use crate::agents::installations;
use crate::failure::Exit;
use crate::policy::PolicyArgs;

/// How many of a hook's latest runs are looked at.
const RECENT: u32 = 100;
/// How many of the project's latest runs are searched for those that a hook made on another line.
const SEARCHED: u32 = 2000;
/// The state of a sound hook in a policy that does not load.
const NOT_LOADED: &str = "not loaded";

#[derive(clap::Args)]
#[command(after_help = "Exit code: 1 if the policy does not load, else 0.

Examples:
  hookline list
  hookline list --dialect claude --json")]
pub(crate) struct Args {
    /// Print the listing as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
pub(crate) struct Listing {
    root: String,
    store: String,
    files: Vec<PathBuf>,
    /// False if an error keeps the whole policy from loading.
    loads: bool,
    hooks: Vec<Entry>,
    agents: Vec<Agent>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    Loaded {
        #[serde(flatten)]
        hook: Box<HookInfo>,
        /// Unknown while the store cannot be read.
        runs: Option<Runs>,
    },
    /// An entry, or a whole file, that did not load.
    Invalid { id: String, state: &'static str, file: String, line: Option<u32>, error: String },
}

/// An agent whose settings call hookline.
#[derive(Serialize)]
struct Agent {
    agent: &'static str,
    file: PathBuf,
    last_called: Option<String>,
}

/// A hook's latest runs in this project.
#[derive(Serialize)]
struct Runs {
    count: usize,
    failed: usize,
    last: Option<String>,
    last_answer: Option<String>,
}

/// The policy that an engine has in force.
pub(crate) fn listing(engine: &Engine) -> Listing {
    Listing::new(engine, engine.root(), engine.files(), engine.hooks(), engine.diagnostics())
}

pub(crate) fn run(policy: &PolicyArgs, Args { json }: Args) -> Exit {
    let listing = match Engine::open(policy.options()) {
        Err(Error::Policy(_)) => {
            let Lint { root, files, entries, diagnostics, .. } = Lint::of(policy.options())?;
            let engine = PolicyArgs { root: Some(root.clone().into()), ..policy.clone() }.open_store()?;
            Listing { loads: false, ..Listing::new(&engine, root, files, entries, diagnostics) }
        }
        engine => listing(&engine?),
    };
    if json {
        let mut shown = serde_json::to_value(&listing)?;
        let hooks = shown["hooks"].as_array_mut().into_iter().flatten();
        hooks
            .filter(|hook| !listing.loads && hook["state"] == "enabled")
            .for_each(|hook| hook["state"] = NOT_LOADED.into());
        terminal::print_json(&shown)?;
    } else {
        listing.show(&mut anstream::stdout().lock())?;
    }
    Ok(ExitCode::from(u8::from(!listing.loads)))
}

pub(super) fn state(state: HookState) -> (Style, &'static str) {
    match state {
        HookState::Enabled => (GOOD, "enabled"),
        HookState::Disabled => (DIM, "disabled"),
        HookState::Untrusted => (WARY, "untrusted"),
    }
}

pub(super) fn action(hook: &HookInfo) -> String {
    if hook.mode == "observe" { format!("{} (observe)", hook.action) } else { hook.action.into() }
}

impl Runs {
    fn of_each(hooks: &[HookInfo], root: &str, engine: &Engine) -> Result<Vec<Self>, Error> {
        let runs = |hook, limit| {
            let (kind, project) = (Some("hook".into()), Some(root.into()));
            engine.log(&LogFilter { kind, project, hook, limit: Some(limit), ..LogFilter::default() })
        };
        let may_have_moved = hooks.iter().any(|hook| hook.lasting_name != hook.id);
        let latest = if may_have_moved { runs(None, SEARCHED)? } else { Vec::new() };
        let of = |hook: &HookInfo| {
            let is_own = |record: &Record| record.rules.contains(&hook.lasting_name);
            let mut records = runs(Some(hook.id.clone()), RECENT)?;
            records.retain(|record| record.rules.is_empty() || is_own(record));
            records.extend(latest.iter().filter(|it| is_own(it) && it.hook.as_ref() != Some(&hook.id)).cloned());
            records.sort_by_key(|record| record.id);
            Ok(Self::of(records.split_off(records.len().saturating_sub(RECENT as usize))))
        };
        hooks.iter().map(of).collect()
    }

    fn of(mut records: Vec<Record>) -> Self {
        let (count, failed) = (records.len(), records.iter().filter(|record| record.failure.is_some()).count());
        let (last, last_answer) = records.pop().map(|record| (record.time, record.answer)).unzip();
        Self { count, failed, last, last_answer }
    }

    fn summary(&self) -> String {
        let (Some(last), Some(answer)) = (&self.last, &self.last_answer) else { return "never".into() };
        let more = if self.count == RECENT as usize { "+" } else { "" };
        let failed = if self.failed > 0 { format!(", {} failed", self.failed) } else { String::new() };
        format!("{}{more}{failed}, last {} ({answer})", self.count, since(last))
    }
}

impl Listing {
    fn new(
        engine: &Engine,
        root: String,
        files: Vec<PathBuf>,
        hooks: Vec<HookInfo>,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let runs = Runs::of_each(&hooks, &root, engine).unwrap_or_else(|error| {
            diagnostics.push(Diagnostic::new(Severity::Error, "store", format!("runs and trust are unknown: {error}")));
            Vec::new()
        });
        let runs = runs.into_iter().map(Some).chain(std::iter::repeat_with(|| None));
        let loaded = hooks.into_iter().zip(runs).map(|(hook, runs)| Entry::Loaded { hook: hook.into(), runs });
        let invalid = diagnostics.iter().filter(|it| it.severity == Severity::Error).filter_map(|error| {
            let file = error.file.clone()?;
            let id = error.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}"));
            let file = Path::new(&root).join(file).display().to_string();
            Some(Entry::Invalid { id, state: "invalid", file, line: error.line, error: error.message.clone() })
        });
        let hooks = loaded.chain(invalid).collect();
        let agents = installations(engine).into_iter().map(|it| Agent {
            agent: it.agent,
            file: it.file,
            last_called: it.last_called,
        });
        Self {
            root,
            store: engine.store_name().into(),
            files,
            loads: true,
            hooks,
            agents: agents.collect(),
            diagnostics,
        }
    }

    fn show(&self, out: &mut impl Write) -> io::Result<()> {
        let rows = self.hooks.iter().map(|entry| match entry {
            Entry::Loaded { hook, runs } => {
                let is_dead = !self.loads && hook.state == HookState::Enabled;
                let state = if is_dead { (BAD, NOT_LOADED) } else { state(hook.state) };
                let is_doubtful =
                    runs.as_ref().is_none_or(|runs| runs.failed > 0 || runs.count == 0 && hook.file.is_some());
                let events: Vec<_> = hook.on.iter().map(|kind| kind.name()).collect();
                [
                    (BOLD, hook.id.clone()),
                    (PLAIN, hook.scope.to_string()),
                    (state.0, state.1.into()),
                    (PLAIN, action(hook)),
                    (PLAIN, events.join(",")),
                    (if is_doubtful { WARY } else { PLAIN }, runs.as_ref().map_or("unknown".into(), Runs::summary)),
                ]
            }
            Entry::Invalid { id, state, .. } => {
                [(BOLD, id.as_str()), (DIM, "-"), (BAD, state), (DIM, "-"), (DIM, "-"), (DIM, "-")]
                    .map(|(style, text)| (style, text.to_owned()))
            }
        });
        terminal::table(out, ["HOOK", "SCOPE", "STATE", "ACTION", "ON", "RUNS"], rows)?;
        writeln!(out)?;
        self.files.iter().try_for_each(|file| terminal::row(out, "file", &nearby(file)))?;
        if self.files.is_empty() {
            terminal::row(out, "file", "no policy file was found; `hookline init` writes one")?;
        }
        terminal::row(out, "store", &self.store)?;
        for Agent { agent, file, last_called } in &self.agents {
            let called =
                last_called.as_deref().map_or("has never called".into(), |it| format!("last called {}", since(it)));
            terminal::row(out, "agent", &format!("{agent} ({}) {called}", nearby(file)))?;
        }
        if self.agents.is_empty() {
            terminal::row(out, "agent", "none; `hookline install` puts the policy in front of one")?;
        }

        let (notes, problems): (Vec<_>, Vec<_>) = self.diagnostics.iter().partition(|it| it.severity == Severity::Note);
        if !self.diagnostics.is_empty() {
            writeln!(out)?;
        }
        problems.into_iter().try_for_each(|problem| terminal::diagnostic(out, problem))?;
        if !notes.is_empty() {
            writeln!(out, "`hookline lint` has {}.", count(notes.len(), "note"))?;
        }
        if !self.loads {
            writeln!(out, "{}", paint(BAD, "The policy does not load until its errors are mended."))?;
        }
        Ok(())
    }
}

//! `hookline test`: a user's example calls, against the verdicts that they expect.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hookline::{Engine, Error, Options, Verdict, mask};
use serde_json::json;

use super::cases::{self, Case};
use super::terminal::{self, BAD, GOOD, nearby, paint};
use crate::failure::{Exit, Failure};
use crate::policy::{PolicyArgs, show_warnings};

const USUAL_FILE: &str = "hookline.test.yaml";

#[derive(clap::Args)]
#[command(after_help = "Exit code: 1 if a case fails, else 0. The calls do not run; the policy's scripts do.

Example of a hookline.test.yaml:
  deny:
    - cat .env
    - [Read, {file_path: .env}]
  ask: [git push -f]
  allow: [cat .env.example]

Examples:
  hookline test
  hookline test cases/*.yaml --config hookline.yaml")]
pub(crate) struct Args {
    /// Files of cases, in YAML or JSON [default: hookline.test.yaml at the project root]
    files: Vec<PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

struct Mismatch<'m> {
    file: &'m Path,
    case: Case,
    unmet: Vec<String>,
    verdict: Verdict,
}

pub(crate) fn run(policy: &PolicyArgs, Args { mut files, json }: Args) -> Exit {
    let engine = sandbox(policy)?;
    if engine.files().is_empty() {
        return Err(Failure::Refused("no policy file was found; `hookline init` writes one".into()));
    }
    if files.is_empty() {
        files.push(Path::new(&engine.root()).join(USUAL_FILE));
    }
    let read = |(number, file): (usize, &PathBuf)| {
        read(file, number, engine.limits().policy_bytes)
            .map_err(|why| Failure::Refused(format!("{}: {why}", nearby(file))))
    };
    let suites = files.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
    let (mut passed, mut mismatches) = (0, Vec::new());
    for (file, cases) in files.iter().zip(suites) {
        for case in cases {
            let verdict = engine.emit(case.event.clone());
            match case.expected.unmet(&verdict) {
                unmet if unmet.is_empty() => passed += 1,
                unmet => mismatches.push(Mismatch { file, case, unmet, verdict }),
            }
        }
    }
    show_warnings(&engine);
    if json {
        let failed: Vec<_> = mismatches.iter().map(Mismatch::to_json).collect();
        terminal::print_json(&json!({"passed": passed, "failed": failed.len(), "mismatches": failed}))?;
    } else {
        let mut out = anstream::stdout().lock();
        mismatches.iter().try_for_each(|mismatch| mismatch.show(&mut out))?;
        let style = if mismatches.is_empty() { GOOD } else { BAD };
        writeln!(out, "{}", paint(style, format!("{passed} passed, {} failed", mismatches.len())))?;
    }
    Ok(ExitCode::from(u8::from(!mismatches.is_empty())))
}

/// An engine on a store in memory, which trusts what the real one does: a test is no way to run an unread script.
fn sandbox(policy: &PolicyArgs) -> Result<Engine, Error> {
    let engine = Engine::open(Options { store: Some("memory".into()), ..policy.options() })?;
    let mut wanted: Vec<_> = engine.untrusted()?.into_iter().map(|review| review.current.fingerprint).collect();
    for review in Engine::open(policy.options())?.untrusted()? {
        wanted.retain(|fingerprint| *fingerprint != review.current.fingerprint);
    }
    engine.trust(&wanted)?;
    Ok(engine)
}

fn read(file: &Path, number: usize, limit: usize) -> Result<Vec<Case>, String> {
    let mut bytes = Vec::new();
    match std::fs::File::open(file).and_then(|file| file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes))
    {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err("there is no such file; `hookline test --help` shows what to write in it".into())
        }
        Err(error) => Err(error.to_string()),
        Ok(size) if size > limit => Err(format!("it is over {limit} bytes (limits.policy_bytes)")),
        Ok(_) => cases::read(&hookline::read_document(&bytes).map_err(|error| error.to_string())?, number),
    }
}

impl Mismatch<'_> {
    fn show(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { file, case, unmet, verdict } = self;
        writeln!(out, "{} {}, {}", paint(BAD, "FAILED"), nearby(file), hookline::internal::visible(&case.place))?;
        terminal::row(out, "call", &mask(&case.call.as_str().map_or_else(|| case.call.to_string(), String::from)))?;
        unmet.iter().try_for_each(|wanted| terminal::row(out, "wanted", &mask(wanted)))?;
        let why = if verdict.is_blank() { " (no hook matched)" } else { "" };
        terminal::row(out, "got", &format!("{}{why}", verdict.action))?;
        crate::check::explain(verdict, out)?;
        writeln!(out)
    }

    fn to_json(&self) -> serde_json::Value {
        let Self { file, case, unmet, verdict } = self;
        json!({"file": nearby(file), "case": case.place, "call": case.call, "wanted": unmet, "verdict": verdict})
    }
}

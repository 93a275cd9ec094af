//! `hookline replay`: what the present policy would have done with the calls in past transcripts.

pub(crate) mod find;
mod formats;
mod progress;
mod report;
mod rows;
mod summary;
pub(crate) mod transcript;
mod trial;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hookline::EventKind::{self, PostToolUse, PostToolUseFailure, PreToolUse, UserPromptSubmit};
use hookline::internal::demands;
use hookline::{Engine, Event};
use progress::Progress;
use report::{Place, Report};
use transcript::Transcript;
use trial::Trial;

use crate::failure::{Exit, Failure};
use crate::manage::terminal;
use crate::policy::{PolicyArgs, note_no_policy};

/// The events that an agent's transcript has.
const REPLAYED: [EventKind; 4] = [UserPromptSubmit, PreToolUse, PostToolUse, PostToolUseFailure];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookline replay                       this project's sessions with any coding agent
  hookline replay session.jsonl --json
  hookline replay --against old.yaml    only what differs from another policy")]
pub(crate) struct Args {
    /// Transcripts of Claude Code, Codex, Gemini CLI or Copilot CLI, files of wire-form lines, folders of these, or `-`
    /// for standard input [default: this project's transcripts]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show only what differs from the policy in this file
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// How many different calls to show for each hook
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    examples: usize,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(policy: &PolicyArgs, args: Args) -> Exit {
    let in_memory = PolicyArgs { store: Some("memory".into()), ..policy.clone() };
    let engine = in_memory.open()?;
    note_no_policy(&engine)?;
    let root = Some(engine.root().into());
    let other =
        args.against.map(|file| PolicyArgs { config: vec![file], dialect: Vec::new(), root, ..in_memory }.open());
    let other = other.transpose()?;
    let mut transcripts = open(&args.files, &engine)?;

    let mut report = Report::new(other.is_some(), args.examples);
    let mut trial = Trial::new(engine, other);
    play(&mut transcripts, &mut trial, &mut report)?;
    let replayed: Vec<_> = REPLAYED.iter().chain(&report.kinds).copied().collect();
    for id in trial.engines().flat_map(|engine| demands::unrehearsed_hooks(engine, &replayed)) {
        if !report.left_out.contains(&id) {
            report.left_out.push(id);
        }
    }
    (report.transcripts, report.skipped) = (transcripts.len(), transcripts.iter().map(|it| it.skipped).sum());
    report.sort();
    if args.json {
        return terminal::print_json(&report);
    }
    summary::write(&report, &mut anstream::stdout().lock())?;
    Ok(ExitCode::SUCCESS)
}

fn open(files: &[PathBuf], engine: &Engine) -> Result<Vec<Transcript>, Failure> {
    let (root, mut transcripts) = (engine.root(), Vec::new());
    for source in if files.is_empty() { find::of_project(&root) } else { find::named(files, &root) } {
        let mut transcript = Transcript::open(source, engine.limits())?;
        let is_about_project = |first: &Event| Path::new(&first.cwd).starts_with(&root);
        if !files.is_empty() || transcript.peek()?.is_some_and(is_about_project) {
            transcripts.push(transcript);
        }
    }
    match (transcripts.is_empty(), files.is_empty()) {
        (false, _) => Ok(transcripts),
        (true, false) => Err(Failure::Refused("there is no transcript in these folders".into())),
        (true, true) => Err(Failure::Refused(format!(
            "Claude Code, Codex, Gemini CLI and Copilot CLI have no transcript of {root}; name the files to replay"
        ))),
    }
}

/// Events, each with the position of its transcript and its line there.
type Batch = Vec<(Event, usize, u64)>;

/// Reading takes about as long as deciding, so a second thread decides.
fn play(transcripts: &mut [Transcript], trial: &mut Trial, report: &mut Report) -> io::Result<()> {
    let files: Vec<_> = transcripts.iter().map(|transcript| transcript.path.clone()).collect();
    let (sender, batches) = std::sync::mpsc::sync_channel::<Batch>(2);
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, move || {
            for (event, at, line) in batches.into_iter().flatten() {
                trial.play(event, Place { file: &files[at], line }, report);
            }
        })?;
        read_in_order(transcripts, move |batch| sender.send(batch).map_err(io::Error::other))
    })
}

/// Reads all events in the order of their times, since subagents and limits reach across files.
fn read_in_order(transcripts: &mut [Transcript], send: impl Fn(Batch) -> io::Result<()>) -> io::Result<()> {
    const BATCH_BYTES: u64 = 128 << 10;
    let size = |transcript: &Transcript| transcript.path.metadata().map_or(0, |file| file.len());
    let mut progress = Progress::new(transcripts.iter().map(|it| size(it).saturating_sub(it.rows.bytes_read)).sum());
    let mut next_time = |transcript: &mut Transcript| {
        let bytes_before = transcript.rows.bytes_read;
        let time = transcript.peek()?.map(|event| event.text("timestamp").unwrap_or_default().to_owned());
        progress.advance(transcript.rows.bytes_read - bytes_before);
        io::Result::Ok(time)
    };
    let mut queue = BinaryHeap::new();
    for (at, transcript) in transcripts.iter_mut().enumerate() {
        queue.extend(next_time(transcript)?.map(|time| Reverse((time, at))));
    }
    let (mut batch, mut bytes) = (Batch::new(), 0);
    while let Some(Reverse((_, at))) = queue.pop() {
        let transcript = &mut transcripts[at];
        let bytes_before = transcript.rows.bytes_read;
        batch.extend(transcript.take().map(|event| (event, at, transcript.rows.line)));
        queue.extend(next_time(transcript)?.map(|time| Reverse((time, at))));
        bytes += transcript.rows.bytes_read - bytes_before;
        if bytes > BATCH_BYTES {
            send(std::mem::take(&mut batch))?;
            bytes = 0;
        }
    }
    send(batch)
}

//! `hookline mcp`: the policy in front of an unchanged MCP server, on standard streams.

mod call;
mod catalog;
mod framing;
mod proxy;
mod reply;
mod requests;
mod responses;
mod signals;
mod traffic;
mod workers;

use std::ffi::OsString;
use std::io::{self, BufReader, Read};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use call::Setting;
use proxy::{Proxy, lock, log};
use signals::Relay;
use workers::Workers;

use crate::command::failure::{Exit, Failure};
use crate::command::policy::PolicyArgs;
use crate::host::{Moment, coverage};
use crate::{Engine, EventKind, HookInfo, HookState, Scope};

/// As much as the main thread has: values are walked by recursion.
const STACK_BYTES: usize = 8 << 20;
/// With these, a server that runs commands could approve its own calls.
const WITHHELD: [&str; 3] = ["HOOKLINE_TOKEN", "HOOKLINE_AGENT_TOKEN", "HOOKLINE_STORE"];
/// How long the output of a server that has exited may stay silent. A process that it left behind can hold it open.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Put the policy in front of an MCP server that speaks on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookline mcp --config /path/to/hookline.yaml -- python server.py")]
pub(crate) struct Args {
    /// Show tools to the policy as mcp__NAME__tool too, as coding agents do [default: only by their own names]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// The session that calls belong to. Name one for tickets to outlive a restart [default: a new one]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The server's command line
    #[arg(required = true, trailing_var_arg = true, value_name = "SERVER")]
    server: Vec<OsString>,
}

pub(crate) fn run(policy: &PolicyArgs, args: Args) -> Exit {
    let (engine, cwd) = (policy.open()?, std::env::current_dir()?);
    // Clients start servers in odd folders and hide their logs, so a warning would not be seen.
    if engine.files().is_empty() {
        return Err(Failure::Refused(format!(
            "no policy file was found from {}; name one with --config, or write one with `hookline init`",
            cwd.display()
        )));
    }
    warn_of_idle_hooks(&engine, args.name.is_some());
    let setting = Setting {
        session: args.session.map_or_else(new_session, Ok)?,
        cwd: cwd.to_string_lossy().into(),
        prefix: args.name.map(|name| format!("mcp__{name}__")).unwrap_or_default(),
    };

    let mut relay = Relay::new()?;
    let (program, rest) = args.server.split_first().ok_or(Failure::Refused("name the server after `--`".into()))?;
    let mut command = Command::new(program);
    WITHHELD.iter().fold(&mut command, |command, name| command.env_remove(name));
    let mut server =
        command.args(rest).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(|error| {
            Failure::Refused(format!("the server `{}` cannot be started: {error}", program.display()))
        })?;
    let proxy = Arc::new(Proxy {
        engine,
        setting,
        names_store: policy.store.is_some() || std::env::var_os("HOOKLINE_STORE").is_some_and(|it| !it.is_empty()),
        server: Mutex::new(server.stdin.take()),
        traffic: Mutex::default(),
        listing: Mutex::default(),
        deciding: Workers::default(),
        reviewing: Workers::default(),
        is_over: false.into(),
    });

    let (reader, progress) = (Workers::default(), Arc::<AtomicU64>::default());
    let output = Output(server.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?, Arc::clone(&progress));
    let own_proxy = Arc::clone(&proxy);
    reader.spawn(move || read_server(&own_proxy, output))?;
    let own_proxy = Arc::clone(&proxy);
    Workers::default().spawn(move || read_client(&own_proxy))?;

    let status = relay.wait(&mut server)?;
    drain(&proxy, &reader, &progress, &relay);
    crate::flush();
    Ok(signals::end_as(status))
}

fn new_session() -> io::Result<String> {
    Ok(format!("mcp-{:016x}", getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?))
}

/// Whether the hook picks tools by the names that coding agents give to a server's.
fn names_a_server(hook: &HookInfo) -> bool {
    let config = &hook.config;
    let tools = [&config["match"]["tool"], &config["matcher"]["tool"], &config["matcher"], config];
    tools.into_iter().any(|tools| !tools.is_object() && tools.to_string().contains("mcp__"))
}

fn warn_of_idle_hooks(engine: &Engine, has_name: bool) {
    let moments = [EventKind::PreToolUse, EventKind::PostToolUse, EventKind::PostToolUseFailure].map(Moment::in_full);
    coverage::shortfalls(engine, "an MCP proxy", &moments).iter().for_each(|shortfall| log(&shortfall.message));
    for hook in engine.hooks().iter().filter(|hook| hook.state != HookState::Disabled && hook.scope != Scope::Builtin) {
        if !has_name && names_a_server(hook) {
            log(&format!("`{}` names `mcp__` tools, and none is called so here; give the server's --name", hook.id));
        } else if hook.action == "ask" && engine.store_name() == "memory" {
            log(&format!("`{}` holds calls that nobody can approve, since the store is in memory", hook.id));
        }
    }
}

fn read_client(proxy: &Arc<Proxy>) {
    let mut input = io::stdin().lock();
    while let Ok(Some(received)) = framing::read(&mut input, &proxy.engine.limits()) {
        proxy.on_client_message(received);
    }
    // The calls that came before the end still go through.
    proxy.deciding.wait(Duration::MAX);
    *lock(&proxy.server) = None;
}

/// The server's output, with a count that is odd while a read waits for it.
struct Output(ChildStdout, Arc<AtomicU64>);

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.fetch_add(1, Ordering::SeqCst);
        let length = self.0.read(buffer);
        self.1.fetch_add(1, Ordering::SeqCst);
        length
    }
}

fn read_server(proxy: &Arc<Proxy>, output: Output) {
    let mut output = BufReader::with_capacity(1 << 16, output);
    while !proxy.is_over.load(Ordering::SeqCst)
        && let Ok(Some(received)) = framing::read(&mut output, &proxy.engine.limits())
    {
        proxy.on_server_message(received);
    }
}

/// After the server's exit: delivers what it had sent, unless the proxy is told to stop first.
fn drain(proxy: &Proxy, reader: &Workers, progress: &AtomicU64, relay: &Relay) {
    proxy.traffic().cancel_undecided();
    let exited = Instant::now();
    let may_wait = || !relay.was_stopped() || exited.elapsed() < LAST_WORDS;
    loop {
        let seen = progress.load(Ordering::SeqCst);
        let is_silent = || seen % 2 == 1 && seen == progress.load(Ordering::SeqCst);
        if reader.wait(LAST_WORDS) || is_silent() || !may_wait() {
            break;
        }
    }
    while !proxy.reviewing.wait(LAST_WORDS) && may_wait() {}
    // This stops the scripts that still run.
    proxy.is_over.store(true, Ordering::SeqCst);
    [&proxy.deciding, &proxy.reviewing].into_iter().for_each(|workers| _ = workers.wait(LAST_WORDS));
}

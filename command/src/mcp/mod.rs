//! `hookline mcp`: the policy in front of an unchanged MCP server, for a client on standard input and output.

mod call;
mod catalog;
pub(crate) mod framing;
mod hidden;
mod listing;
mod local;
mod masking;
mod pins;
mod proxy;
mod remote;
mod reply;
mod requests;
mod responses;
mod signals;
mod structure;
mod tasks;
mod traffic;
mod workers;

use std::ffi::OsString;
use std::io;

use call::Setting;
use hookline::internal::{Moment, shortfalls};
use hookline::{Engine, EventKind, HookInfo, HookState, Scope};
use pins::Pins;
use proxy::{Proxy, log};

use crate::failure::{Exit, Failure};
use crate::policy::PolicyArgs;

/// No server gets these variables, since it could approve its own calls with them.
const WITHHELD: [&str; 3] = ["HOOKLINE_TOKEN", "HOOKLINE_AGENT_TOKEN", "HOOKLINE_STORE"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookline mcp --config /path/to/hookline.yaml -- python server.py
  hookline mcp --url https://mcp.example.com/mcp --header 'Authorization: Bearer $SHOP_TOKEN'")]
pub(crate) struct Args {
    /// Show tools to the policy as mcp__NAME__tool too, as coding agents do [default: only by their own names]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// The session that calls belong to. Name one for tickets to outlive a restart [default: a new one]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Do not hold the calls of a tool whose description or schema has changed
    #[arg(long)]
    no_pin: bool,
    /// The address of a server that speaks streamable HTTP
    #[arg(long, value_name = "URL", conflicts_with = "server")]
    url: Option<String>,
    /// A header for each request to --url. $NAME in it is read from the environment. It can be repeated
    #[arg(long, value_name = "NAME: VALUE", conflicts_with = "server")]
    header: Vec<String>,
    /// The command line of a server that speaks on standard input and output
    #[arg(required_unless_present = "url", trailing_var_arg = true, value_name = "SERVER")]
    server: Vec<OsString>,
}

impl Args {
    /// What tells this server's pins from another's.
    fn server_identity(&self) -> Vec<String> {
        match self.name.as_ref().or(self.url.as_ref()) {
            Some(name) => vec![name.clone()],
            None => self.server.iter().map(|word| word.to_string_lossy().into()).collect(),
        }
    }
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
    let pins = (!args.no_pin).then(|| Pins::new(&engine, &args.server_identity()));
    let setting = Setting {
        session: args.session.map_or_else(new_session, Ok)?,
        cwd: cwd.to_string_lossy().into(),
        prefix: args.name.map(|name| format!("mcp__{name}__")).unwrap_or_default(),
        user: whoami::username().ok(),
        names_store: policy.store.is_some() || std::env::var_os("HOOKLINE_STORE").is_some_and(|it| !it.is_empty()),
        is_remote: args.url.is_some(),
    };
    let proxy = Proxy::new(engine, setting, pins);
    match args.url {
        Some(url) => remote::serve(&proxy, &url, &args.header),
        None => local::serve(&proxy, &args.server),
    }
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
    shortfalls(engine, "an MCP proxy", &moments).iter().for_each(|shortfall| log(&shortfall.message));
    for hook in engine.hooks().iter().filter(|hook| hook.state != HookState::Disabled && hook.scope != Scope::Builtin) {
        if !has_name && names_a_server(hook) {
            log(&format!("`{}` names `mcp__` tools, and none is called so here; give the server's --name", hook.id));
        } else if hook.action == "ask" && engine.store_name() == "memory" {
            log(&format!("`{}` holds calls that nobody can approve, since the store is in memory", hook.id));
        }
    }
}

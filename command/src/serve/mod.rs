//! `hookline serve`: the HTTP API and the approvals page.

mod access;
mod api;
mod changes;
mod connections;
mod page;
mod patch;
mod problem;
mod review;
mod room;
mod routes;

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use access::{Access, Token};
use hookline::Engine;
use hyper::header::HeaderName;
use room::Room;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::failure::{Exit, Failure};
use crate::policy::{PolicyArgs, note_no_policy};

#[derive(clap::Args)]
#[command(after_help = "Each of these tokens is made and printed unless it is set:
  HOOKLINE_TOKEN          for people: everything
  HOOKLINE_AGENT_TOKEN    for agents: send events, and look up their tickets

Examples:
  hookline serve
  hookline serve --host 0.0.0.0 --allow-host approvals.example.com")]
pub(crate) struct Args {
    /// The port to listen on. 0 takes a free one
    #[arg(long, default_value_t = 4665, value_name = "N")]
    port: u16,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1", value_name = "ADDRESS")]
    host: IpAddr,
    /// Another name that the server is reached by, such as a reverse proxy's. It can be repeated
    #[arg(long, value_name = "NAME", value_parser = access::host_name)]
    allow_host: Vec<String>,
    /// Take the name on each answer from this header, which a sign-in proxy sets, and refuse an answer without it
    #[arg(long, value_name = "NAME")]
    user_header: Option<HeaderName>,
}

struct Server {
    engine: Engine,
    policy: PolicyArgs,
    access: Access,
    room: Room,
    is_stopping: Arc<AtomicBool>,
}

impl Server {
    /// The policy as it is for this ticket's project, if that is another one and loads here.
    fn engine_for(&self, ticket: &str) -> Option<Engine> {
        let project = self.engine.ticket(ticket).ok()??.project;
        let root = Some(project).filter(|project| *project != self.engine.root())?;
        let engine = Engine::open(PolicyArgs { root: Some(root.into()), ..self.policy.clone() }.options()).ok()?;
        // Its own warnings are for `lint` to show.
        engine.take_warnings();
        Some(engine)
    }
}

pub(crate) fn run(policy: &PolicyArgs, args: Args) -> Exit {
    let (person, agent) = (Token::take("HOOKLINE_TOKEN")?, Token::take("HOOKLINE_AGENT_TOKEN")?);
    let access = Access::new(&person, &agent, args.allow_host, args.user_header)?;
    let server = Server {
        engine: policy.open()?,
        policy: policy.clone(),
        access,
        room: Room::new(),
        is_stopping: Arc::default(),
    };
    let address = SocketAddr::new(args.host, args.port);
    let listener = TcpListener::bind(address)
        .map_err(|error| Failure::Refused(format!("cannot listen on {address}: {error}; try another --port")))?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&server.is_stopping))?;
    }
    announce(listener.local_addr()?, &person, &agent, &server.engine)?;
    connections::serve(listener, Arc::new(server))?;
    Ok(ExitCode::SUCCESS)
}

/// A token that was given is never printed: this output often ends up in a log.
fn announce(mut address: SocketAddr, person: &Token, agent: &Token, engine: &Engine) -> io::Result<()> {
    if !address.ip().is_loopback() {
        writeln!(io::stderr(), "hookline: {address} is open to the network in plain HTTP; put a TLS proxy before it")?;
    }
    note_no_policy(engine)?;
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    // A browser keeps the fragment to itself.
    let fragment = person.made().map(|token| format!("#token={token}")).unwrap_or_default();
    let mut out = io::stdout().lock();
    writeln!(out, "Approvals      http://{address}/{fragment}")?;
    writeln!(out, "Agents' token  {}", agent.made().unwrap_or("as set in HOOKLINE_AGENT_TOKEN"))?;
    writeln!(out, "Store          {}", hookline::internal::visible(engine.store_name()))?;
    out.flush()
}

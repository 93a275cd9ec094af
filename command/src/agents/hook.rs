//! `hookline hook AGENT`: one event in, one reply out, whatever goes wrong in between.
//!
//! Most agents let a call through when its hook crashes, is late or says something unexpected. So trouble too is
//! answered with exit code 0 and one JSON object in the agent's dialect.

use std::io::{self, IsTerminal, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::exchange::Exchange;
use super::{complete, incoming, install, notes};
use crate::failure::Exit;
use crate::policy::{PolicyArgs, show_warnings};
use crate::user;
use hookline::host::{Decision, Ruling};
use hookline::internal::agents::{Agent, GitAgent, Payload};
use hookline::internal::{Can, Moment, shell_quote};
use hookline::{Action, Dialect, Engine, Event, EventKind, Limits, Verdict};

/// The shortest time that an agent other than GitAgent waits unless its settings say otherwise.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// Counts the calls of `hook` that have led to this one.
const DEPTH_VARIABLE: &str = "HOOKLINE_DEPTH";
/// A hook may run an agent, whose own calls are checked too. Nesting this deep is taken for a loop.
const MAX_DEPTH: u32 = 3;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_parser = super::agent_parser())]
    agent: Agent,
    /// The agent's name for the event, for input that does not say
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// How long the agent waits for the reply [default: 30, or 10 for gitagent]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) timeout: Option<u32>,
    /// Leave this tool to another entry. A name that ends in `:` stands for all that start with it
    #[arg(long, value_name = "TOOL", value_delimiter = ',', hide = true)]
    except: Vec<String>,
}

/// One call of `hook`.
struct Request<'a> {
    policy: &'a PolicyArgs,
    args: &'a Args,
    exchange: &'a Exchange,
    /// When scripts are stopped.
    deadline: Instant,
    /// The reason that the agent is given when the deadline has passed.
    too_late: String,
}

pub(super) fn run(policy: &PolicyArgs, args: &Args) -> Exit {
    let depth = count_depth();
    let exchange = Exchange::new(args.agent, args.event.as_deref());
    let usual = if args.agent == Agent::GitAgent { GitAgent::TIMEOUT } else { DEFAULT_TIMEOUT };
    let timeout = args.timeout.map_or(usual, |seconds| Duration::from_secs(seconds.into()));
    let margin = (timeout / 4).min(Duration::from_secs(2));
    let too_late = format!(
        "there was no verdict within the {} seconds that the agent waits. `hookline log` shows which hook is slow.",
        timeout.as_secs()
    );
    let request = Request { policy, args, exchange: &exchange, deadline: Instant::now() + timeout - margin, too_late };
    let received = catch_unwind(AssertUnwindSafe(|| {
        exchange.watch(request.deadline + margin / 2, request.too_late.clone()).map_err(|error| error.to_string())?;
        request.answer(depth)
    }));
    let crashed = "it crashed. `hookline check` may show why; `hookline uninstall` takes it out of the agent.";
    let code = received.unwrap_or_else(|_| Err(crashed.into())).unwrap_or_else(|trouble| exchange.give_up(&trouble));
    incoming::drain();
    Ok(code)
}

/// How many calls of `hook` are above this one. Scripts will see one more.
#[allow(unsafe_code, reason = "scripts inherit the process's environment")]
fn count_depth() -> u32 {
    let depth = std::env::var(DEPTH_VARIABLE).ok().and_then(|depth| depth.parse().ok()).unwrap_or(0_u32);
    // SAFETY: no other thread has been started yet.
    unsafe { std::env::set_var(DEPTH_VARIABLE, depth.saturating_add(1).to_string()) };
    depth
}

impl Request<'_> {
    /// Writes the reply. The error says why there is no verdict, and how to mend that.
    fn answer(&self, depth: u32) -> Result<ExitCode, String> {
        let text = self.input()?;
        let (mut payload, mut unreadable) = incoming::parse(&text, &Limits::default())?;
        let agent = incoming::sender(self.args.agent, &payload);
        let Some(moment) = self.moment(agent, &payload)? else {
            return Ok(self.exchange.pass());
        };
        self.exchange.learn(|question| (question.agent, question.moment) = (agent, Some(moment)));
        let folders = incoming::folders(agent, &payload);
        // A call that two entries decide would use up its approval in one, and be held again by the other.
        let has_own_entry = agent != self.args.agent && !install::installed_settings(agent, &folders).is_empty();
        if has_own_entry || self.is_excepted(&payload) {
            return Ok(self.exchange.pass());
        }

        let engine = incoming::open(self.policy, &folders);
        if let Some(limits) = engine.as_ref().ok().map(Engine::limits).filter(|limits| *limits != Limits::default()) {
            (payload, unreadable) = incoming::parse(&text, &limits)?;
        }
        let mut event = agent.translator().read(moment, payload).map_err(|error| format!("{error}."))?;
        event.unreadable = event.unreadable.or(unreadable);
        if let Some(folder) = folders.first().filter(|_| event.cwd.is_empty()) {
            event.cwd = folder.to_string_lossy().into();
        }
        if !agent.translator().is_for_hooks(&event) {
            return Ok(self.exchange.pass());
        }
        event.fields.insert("agent".into(), agent.name().into());
        let not_found = engine.as_ref().ok().and_then(|engine| complete::complete(engine, agent, &mut event));
        let event = Arc::new(user::with_login(event));
        self.exchange.learn(|question| question.event = Some(Arc::clone(&event)));
        if moment.kind == EventKind::PreToolUse && event.tool_name.is_empty() {
            return Err(format!("its input names no tool. Is the agent really {}?", agent.title()));
        }
        if depth >= MAX_DEPTH {
            return Err("a script in the policy runs `hookline hook` again. Take it out of the policy.".into());
        }

        let engine = Arc::new(engine?);
        let mut decision = self.decide(&engine, agent, moment, &event)?;
        not_found.inspect(|notice| decision.tell(notice));
        if let Some(cap) = decision.joined_context().and_then(|text| agent.translator().exceeded_cap(&text)) {
            decision.tell(&format!("{} shows the model only part of a context of over {cap}", agent.title()));
        }
        if event.kind == EventKind::SessionStart {
            let gaps = [install::shortfalls(&engine, agent, false), install::unreported(&engine, agent, &folders)];
            gaps.iter().flatten().for_each(|gap| decision.tell(gap));
            decision.notices.extend(engine.take_warnings().iter().map(|warning| format!("hookline: {warning}")));
        } else {
            engine.missing_policies().iter().for_each(|missing| decision.tell(&missing.to_string()));
        }
        show_warnings(&engine);
        let code = self.exchange.answer(|_, _| decision);
        // A store that fails has been reported with the verdict, if the verdict needed it.
        let _ = notes::record_call(&engine, agent);
        // The agent waits for the process to end, which frees the policy far more quickly.
        std::mem::forget(engine);
        Ok(code)
    }

    fn input(&self) -> Result<Vec<u8>, String> {
        let (mut text, mut limits) = (Vec::new(), Limits::default());
        incoming::read_up_to(limits.event_bytes, &mut text)?;
        let named = || self.args.agent.moment(&incoming::find_event_name(&text)?);
        self.exchange.learn(|question| question.moment = question.moment.or_else(named));
        if text.len() > limits.event_bytes {
            limits = incoming::open(self.policy, &incoming::folders(self.args.agent, &Payload::new()))?.limits();
            incoming::read_up_to(limits.event_bytes, &mut text)?;
        }
        if text.len() > limits.event_bytes {
            return Err(format!("{}. Make the call smaller, or raise the limit.", limits.too_many_bytes()));
        }
        Ok(text)
    }

    /// Which event this is. `None` for one that hookline does not know, and that is about no tool.
    fn moment(&self, agent: Agent, payload: &Payload) -> Result<Option<Moment>, String> {
        let names = [incoming::event_name(payload), self.args.event.as_deref()].into_iter().flatten();
        let known = names.clone().find_map(|name| agent.moment(name));
        let mend = format!("Is the agent really {}? `hookline install` writes the right entry.", agent.title());
        match (known, names.into_iter().next()) {
            (Some(moment), _) => Ok(Some(moment)),
            (None, None) => match agent.translator().infer_event_name(payload) {
                Some(name) => Ok(agent.moment(name)),
                None => Err(format!("its input names no event. {mend}")),
            },
            (None, Some(name)) if incoming::names_a_tool(payload) => {
                Err(format!("it knows no event `{}`. {mend}", hookline::internal::visible(name)))
            }
            (None, Some(name)) => {
                let _ = writeln!(
                    io::stderr(),
                    "hookline: no hooks run on the event `{}`",
                    hookline::internal::visible(name)
                );
                Ok(None)
            }
        }
    }

    fn is_excepted(&self, payload: &Payload) -> bool {
        let tool = payload.get("tool_name").and_then(|name| name.as_str()).unwrap_or_default();
        self.args.except.iter().any(|name| tool == name || name.ends_with(':') && tool.starts_with(name))
    }

    fn decide(&self, engine: &Arc<Engine>, agent: Agent, moment: Moment, event: &Event) -> Result<Decision, String> {
        let mut can = agent.translator().abilities(moment, event);
        // After a rewrite, GitAgent would skip its other scripts and lose their refusals. So the model calls again.
        let runs_them = self.policy.dialect.contains(&Dialect::GitAgent);
        if agent == Agent::GitAgent && !runs_them && install::has_other_scripts(&engine.root()) {
            can -= Can::REWRITE;
        }
        if event.kind == EventKind::UserPromptSubmit && notes::is_echo(engine, event) {
            return Ok(Decision::default());
        }
        if let Some(decision) = after_halt(engine, event) {
            return Ok(decision);
        }
        let (verdict, was_cut_short) = self.drive(engine, agent, event.clone());
        if was_cut_short && event.kind.is_gate() && verdict.action != Action::Deny {
            return Err(self.too_late.clone());
        }
        let mut decision = Decision::of(verdict, can, Some(&self.store_option()));
        if was_cut_short {
            decision.tell(&self.too_late);
        }
        // GitAgent's command reports no prompts, so nothing would clear the halt.
        if let Some(why) = decision.halt.clone().filter(|_| !event.kind.sends_back() && agent != Agent::GitAgent) {
            if let Err(error) = notes::keep_halt(engine, event, &why) {
                decision.tell(&format!("the run may go on, though a hook has ended it: {error}"));
            }
            if event.kind == EventKind::PostToolUseFailure && !can.contains(Can::REPLACE) {
                decision.tell("the result is still in the conversation; rewind or clear that before you go on");
            }
        }
        let may_run = decision.goes_on() && event.kind == EventKind::PreToolUse;
        if may_run && agent.translator().may_omit_result(event) {
            let args = decision.args.clone().unwrap_or_else(|| event.args.clone());
            engine.arm(&Event { args, ..event.clone() });
        }
        if let (Ruling::Refuse(reason), true) = (&decision.ruling, event.kind.sends_back()) {
            // A store that ends with this process cannot count send-backs.
            let is_counted = engine.store_name() != "memory"
                && (!can.contains(Can::ECHO) || notes::expect_echo(engine, event, reason).is_ok());
            if !is_counted && event.fields.get("stop_hook_active").is_some_and(|active| *active == true) {
                decision.ruling = Ruling::NoObjection;
            }
        }
        Ok(decision)
    }

    /// The verdict, and whether scripts were stopped for lack of time. What the others have said still counts.
    fn drive(&self, engine: &Arc<Engine>, agent: Agent, event: Event) -> (Verdict, bool) {
        let operation = agent.decide(engine, event);
        let mut was_cut_short = false;
        let verdict = operation.finish(&mut || {
            was_cut_short = Instant::now() >= self.deadline;
            was_cut_short
        });
        (verdict, was_cut_short)
    }

    fn store_option(&self) -> String {
        let store = self.policy.store.as_deref().map(hookline::mask);
        store.map(|store| format!(" --store {}", shell_quote(&store))).unwrap_or_default()
    }
}

/// The decision on an event of a turn that a hook has ended: no tool runs, and the agent is not sent back.
fn after_halt(engine: &Engine, event: &Event) -> Option<Decision> {
    let is_call = event.kind == EventKind::PreToolUse;
    if event.kind == EventKind::UserPromptSubmit {
        notes::clear_halt(engine, event);
    }
    let halt = (is_call || event.kind == EventKind::PostToolBatch || event.kind.sends_back())
        .then(|| notes::halt(engine, event))??;
    let refusal = format!("{halt}\nNo tool can be used until the user's next prompt. Stop now.");
    let mut decision = Decision::default();
    decision.ruling = if is_call { Ruling::Refuse(refusal) } else { Ruling::NoObjection };
    decision.halt = Some(halt);
    Some(decision)
}

/// How `hookline hook` answers a usage error. `None` for every other subcommand, and for a person at a terminal.
pub(crate) fn on_usage_error(error: &clap::Error) -> Option<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let command = <crate::Cli as clap::CommandFactory>::command();
    let at = words.iter().position(|word| command.find_subcommand(word).is_some())?;
    if words[at] != "hook" || !error.use_stderr() || io::stdin().is_terminal() {
        return None;
    }
    let cause = error.render().to_string();
    let cause = cause.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let trouble = format!("its entry in the agent's settings is wrong: {cause}\n`hookline install` writes a new one.");

    let mut text = Vec::new();
    let _ = incoming::read_up_to(Limits::default().event_bytes, &mut text);
    incoming::drain();
    let given = words.windows(2).find(|pair| pair[0] == "--event").map(|pair| pair[1].clone());
    let name = incoming::find_event_name(&text).or(given);
    if let Some(agent) = words[at..].iter().find_map(|word| Agent::named(word)) {
        return Some(Exchange::new(agent, name.as_deref()).give_up(&trouble));
    }
    // GitAgent is recognised by its events' names, and ignores exit codes. For the others, 2 refuses and 1 only warns.
    let moment = |agent: &Agent| agent.moment(name.as_deref()?);
    if moment(&Agent::GitAgent).is_some() {
        return Some(Exchange::new(Agent::GitAgent, name.as_deref()).give_up(&trouble));
    }
    let _ = writeln!(io::stderr(), "hookline could not check this: {trouble}");
    let refuses = Agent::ALL.iter().find_map(moment).is_none_or(|moment| moment.kind.is_gate());
    Some(ExitCode::from(if refuses { 2 } else { 1 }))
}

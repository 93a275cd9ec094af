//! Scripts, HTTP, judge and MCP hooks. They all see the same event, and their answers are heard in declaration
//! order, so that timing never changes a verdict.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::callbacks::timed_out;
use super::opinions::remark;
use super::{Input, Reply, Run, Stage, Step};
use crate::event::{Event, Traits};
use crate::matching::paths;
use crate::matching::selection::Needs;
use crate::policy::dialect::{self, judge, settings};
use crate::policy::hook::{Effect, FunctionId, Hook, Script, Via};
use crate::run::answer::{Action, Answer, FailureKind, Outcome};
use crate::run::verdict::Opinion;
use crate::system::exec::{self, Job, Output, Task};
use crate::system::store::{Entry, HookRun, Mode, Remark, now};

/// Each hook by its position among the policy's.
#[derive(Default)]
pub(super) struct Batch {
    jobs: Vec<(usize, Job)>,
    /// For the host, the next one last.
    requests: Vec<(usize, FunctionId, Value)>,
    outcomes: Vec<(usize, Outcome, Duration)>,
}

fn read(hook: &Hook, event: &Event, output: &Output) -> Outcome {
    match &hook.effect {
        Effect::Judge(judge) => judge::read_output(hook, judge, event, output),
        Effect::Script(_) => {
            let start = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(8192)]).trim().to_owned();
            let printed = [start(&output.stdout), start(&output.stderr)].join("\n").trim().to_owned();
            Outcome { output: Some(printed).filter(|it| !it.is_empty()), ..dialect::read_output(hook, event, output) }
        }
        _ => dialect::read_output(hook, event, output),
    }
}

impl Run {
    pub(super) fn launch(&mut self) -> Option<Step> {
        self.stage = Stage::Conclude;
        if !self.needs(Needs::LAUNCH) {
            return None;
        }
        self.guard();
        let (mut identities, mut ready) = (foldhash::HashSet::default(), Vec::new());
        let was_denied = self.is_denied();
        for position in (0..self.selection.hooks.len()).filter(|_| !was_denied) {
            let hook = self.hook(self.selection.hooks[position].at);
            let repeats = hook.identity.as_ref().is_some_and(|identity| identities.contains(identity));
            let has_turn = hook.effect.is_external() && self.is_asked_now(self.selection.hooks[position].at);
            if has_turn && !repeats && self.is_ready(position) {
                identities.extend(hook.identity.clone().filter(|_| !hook.observes));
                ready.push(self.selection.hooks[position].at);
            }
        }
        ready.into_iter().for_each(|at| self.prepare(at));
        let batch = &mut self.extra().batch;
        batch.requests.reverse();
        self.stage = if batch.jobs.is_empty() { Stage::Requests } else { Stage::Jobs };
        None
    }

    /// Puts one hook into the batch.
    fn prepare(&mut self, at: usize) {
        let (hook, policy) = (self.hook(at), Arc::clone(&self.policy));
        let root = &policy.loaded.around.root.named;
        let cwd = paths::absolute(&policy.loaded.around.cwd, &self.event.cwd);
        let input =
            dialect::input(&hook, &self.event, &cwd, || self.with_subject(|it| it.findings(hook.matcher.vocabulary())));
        let job =
            |task, input| Job { task, input, timeout: hook.timeout, output_cap: policy.loaded.limits.output_bytes };
        let process = |script: &Script| {
            // The agent's folder may be gone, or on another machine.
            let folder = script
                .folder
                .clone()
                .unwrap_or_else(|| PathBuf::from(if Path::new(&cwd).is_dir() { &cwd } else { root }));
            Task::Process(script.clone(), folder)
        };
        let unconfigured = |why: &str| (at, FailureKind::Unconfigured.because(why).into(), Duration::ZERO);
        let event = Arc::clone(&self.event);
        let batch = &mut self.extra().batch;
        match (&hook.effect, policy.services.evaluator, policy.services.mcp_caller) {
            (Effect::Script(script), ..) => {
                let mut script = Script::clone(script);
                if let Some(file) = event.args["file_path"]
                    .as_str()
                    .filter(|file| hook.origin.dialect.is_settings() && file.len() < 4096)
                {
                    script.variables.push(("SYNTIC_FILE_PATH".into(), file.replace('\0', "")));
                }
                batch.jobs.push((at, job(process(&script), input)));
            }
            (Effect::Http(http), ..) => batch.jobs.push((at, job(Task::Post((**http).clone()), input))),
            (Effect::Judge(judge), Some(evaluator), _) => {
                batch.requests.push((at, evaluator, judge::request(&hook, judge, &input)))
            }
            (Effect::Judge(judge), None, _) => {
                let request = judge::request(&hook, judge, &input);
                let (task, body) = match judge.evaluator.as_ref().map(|evaluator| &evaluator.via) {
                    Some(Via::Command(script)) => (process(script), judge::command_input(&request)),
                    Some(Via::Chat { http, model }) => {
                        (Task::Chat(http.clone()), judge::chat_request(&request, model.as_deref()))
                    }
                    None => {
                        return batch.outcomes.push(unconfigured(
                            "there is no evaluator; register one, or set `evaluator` in the policy",
                        ));
                    }
                };
                batch.jobs.push((at, job(task, body.into_bytes())));
            }
            (Effect::McpTool(call), _, Some(caller)) => {
                batch.requests.push((at, caller, settings::mcp_request(call, &event)))
            }
            _ => batch.outcomes.push(unconfigured("the host has registered no MCP caller")),
        }
    }

    pub(super) fn run_jobs(&mut self, cancelled: exec::Cancelled<'_>) {
        let jobs = std::mem::take(&mut self.extra().batch.jobs);
        let (unawaited, awaited): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|(at, _)| self.policy.hooks[*at].is_async);
        unawaited.into_iter().for_each(|(at, job)| self.start_unawaited(at, job));
        let (positions, jobs): (Vec<_>, Vec<_>) = awaited.into_iter().unzip();
        for (at, output) in positions.into_iter().zip(exec::run_all(jobs, cancelled)) {
            let outcome = read(&self.policy.hooks[at], &self.event, &output);
            self.extra().batch.outcomes.push((at, outcome, output.elapsed));
        }
        self.stage = Stage::Requests;
    }

    fn start_unawaited(&mut self, at: usize, job: Job) {
        let (hook, event, shared) = (self.hook(at), Arc::clone(&self.event), Arc::clone(&self.shared));
        let (entry, keep, policy) = (self.entry(), self.limits().audit_records, Arc::clone(&self.policy));
        let started = exec::start(job, move |output| {
            let outcome = output.as_ref().map_or_else(|| Answer::default().into(), |it| read(&hook, &event, it));
            let (elapsed, remark) = match &output {
                Some(output) => (output.elapsed, remark(&outcome.answer, outcome.fault.as_ref(), &policy.redaction)),
                None => (Duration::ZERO, Remark { answer: "started", ..Remark::default() }),
            };
            let run = HookRun::new(Arc::clone(&hook), elapsed, Some(remark));
            let entry = Entry { time: now(), runs: vec![run], ..entry };
            if !hook.observes && !outcome.answer.is_silent() || outcome.fault.is_some() {
                shared.late.push((event.session_id.clone(), hook, outcome));
            }
            if let Err(error) = shared.store.transact(Mode::Append, |txn| txn.append(entry.clone(), keep)) {
                shared.store_failed(&error, 1);
            }
        });
        if let Err(fault) = started {
            self.extra().batch.outcomes.push((at, fault.into(), Duration::ZERO));
        }
    }

    /// What `async` hooks have said since this session's last verdict. It is too late for them to refuse.
    pub(super) fn take_late_answers(&mut self) {
        if self.shared.late.is_empty() {
            return;
        }
        let (event, takes_context) = (&self.event, self.event.kind.has(Traits::CONTEXT) && !self.is_denied());
        let is_due = |(session, _, outcome): &(_, _, Outcome)| {
            event.session_id == session && (takes_context || outcome.answer.is_silent())
        };
        for (_, hook, Outcome { answer, fault, .. }) in
            self.shared.late.take(|late| self.reach == super::Reach::Full && is_due(late))
        {
            fault.into_iter().for_each(|fault| self.fail(&hook.id, fault, false));
            let mut late = Answer { context: answer.context, directives: answer.directives, ..Answer::default() };
            late.directives.remove("continue");
            if matches!(&hook.effect, Effect::Script(script) if script.rewakes) && answer.action == Action::Deny {
                late.context.extend(answer.reason);
            }
            self.opinions.extend((!late.is_silent()).then(|| Opinion {
                hook: Arc::clone(&hook.id),
                answer: late,
                evidence: None,
            }));
        }
    }

    pub(super) fn call_service(&mut self) -> Option<Step> {
        if let Some((at, function, request)) = self.extra().batch.requests.last_mut() {
            let (at, function, request) = (*at, *function, request.take());
            return self.call(function, Input::Request(request), Some(self.policy.hooks[at].timeout));
        }
        let mut outcomes = std::mem::take(&mut self.extra().batch.outcomes);
        outcomes.sort_by_key(|(at, ..)| *at);
        if !self.is_reviewing() {
            self.refuse_rival_rewrites(&mut outcomes);
        }
        for (at, outcome, elapsed) in outcomes {
            let hook = self.hook(at);
            if outcome.fault.is_none() && outcome.answer.action < Action::Ask {
                self.extra().settled.progress.armed.extend(hook.once.as_deref().map(String::from));
            }
            self.take_outcome(&hook, outcome, elapsed);
        }
        self.stage = Stage::Conclude;
        None
    }

    pub(super) fn take_service_reply(&mut self, reply: Reply, elapsed: Duration) {
        let Some((at, ..)) = self.extra().batch.requests.pop() else { return };
        let hook = self.hook(at);
        let outcome = match (reply, &hook.effect) {
            (Reply::Value(value), Effect::Judge(judge)) => judge::read(&hook, judge, &self.event, &value),
            (Reply::Value(value), _) => dialect::read_output(&hook, &self.event, &settings::mcp_output(&value)),
            (Reply::Failed(why), _) => FailureKind::Crashed.because(why).into(),
            (Reply::TimedOut, _) => timed_out(&hook).into(),
        };
        self.extra().batch.outcomes.push((at, outcome, elapsed));
    }

    /// Neither of two rewrites has seen the other, so keeping one could undo what the other was for.
    fn refuse_rival_rewrites(&self, outcomes: &mut [(usize, Outcome, Duration)]) {
        let rewrites = |answer: &Answer| {
            answer.args.as_ref().is_some_and(|args| !crate::text::json::same(args, &self.event.args))
                || answer.result.is_some() && self.event.kind.has(Traits::REPLACE)
        };
        let rivals: Vec<_> = outcomes
            .iter_mut()
            .filter(|(at, outcome, _)| !self.policy.hooks[*at].observes && rewrites(&outcome.answer))
            .collect();
        if rivals.len() < 2 {
            return;
        }
        let names = rivals.iter().map(|(at, ..)| &*self.policy.hooks[*at].id).collect::<Vec<_>>().join(" and ");
        for (_, outcome, _) in rivals {
            outcome.answer =
                Answer::because(Action::Deny, format!("The hooks {names} each rewrite this, which is a conflict."));
        }
    }
}

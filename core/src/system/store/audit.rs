//! The audit trail's records. Whoever makes an [`Entry`] has masked its credentials.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Time, timestamp};
use crate::event::{Event, EventKind};
use crate::matching::secret::{self, Redaction};
use crate::policy::hook::{Hook, Scope};
use crate::run::answer::{Action, FailureKind};
use crate::text::{self, json};

/// Bytes of a reason or of the arguments in one record.
pub(crate) const AUDITED_BYTES: usize = 2048;

static MACHINE: LazyLock<Option<String>> = LazyLock::new(|| whoami::hostname().ok());

/// One line of the audit trail: a hook's run, a verdict, or a person's decision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Record {
    /// Its place in the trail.
    pub id: i64,
    /// In RFC 3339 form.
    pub time: String,
    /// `hook`, `verdict` or `resolution`.
    pub kind: String,
    /// The project root.
    pub project: String,
    /// The session's id.
    pub session: String,
    /// The event's name.
    pub event: String,
    /// The tool's name.
    pub tool: String,
    /// Who the agent worked for.
    pub user: Option<Value>,
    /// The name of the machine that wrote the record.
    pub machine: Option<String>,
    /// The coding agent or the framework.
    pub agent: Option<String>,
    /// A digest of the hooks that were in force.
    pub policy: Option<String>,
    /// The hook that ran, or the first of those that decided.
    pub hook: Option<String>,
    /// All the hooks that decided.
    pub hooks: Vec<String>,
    /// Names for the hooks that stay the same when their lines move.
    pub rules: Vec<String>,
    /// The hook only observed, so its answer changed nothing.
    pub observed: bool,
    /// The word of the call that matched.
    pub word: Option<String>,
    /// That hook's scope, on a `hook` record.
    pub scope: Option<Scope>,
    /// An action, `approve`, `reject`, `failed`, or `started` for an `async` script that outlived its host.
    pub answer: String,
    /// The reason, or the failure's message.
    pub reason: Option<String>,
    /// How long the hook took.
    pub duration_ms: Option<f64>,
    /// How the hook failed.
    pub failure: Option<FailureKind>,
    /// The ticket that was given, resolved or spent.
    pub ticket: Option<String>,
    /// Who resolved it.
    pub by: Option<String>,
    /// Whether `by` comes from a login.
    pub verified: bool,
    /// The call's arguments, cut short. On a resolution, the person's edit of them.
    pub args: Option<Value>,
    /// On a resolution, the arguments that the person was asked about.
    pub asked: Option<Value>,
    /// On a resolution, the result that the person supplied.
    pub result: Option<Value>,
    /// What a script printed, cut short.
    pub output: Option<String>,
}

/// Which records to read. Each field that is set must fit.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogFilter {
    /// `hook`, `verdict` or `resolution`.
    pub kind: Option<String>,
    /// A project root.
    pub project: Option<String>,
    /// A session's id.
    pub session: Option<String>,
    /// The start of a session's id.
    pub session_prefix: Option<String>,
    /// An event's name.
    pub event: Option<String>,
    /// A tool's name.
    pub tool: Option<String>,
    /// The id of the hook that ran, or of any of those that decided.
    pub hook: Option<String>,
    /// An answer.
    pub answer: Option<String>,
    /// A user's id.
    pub user: Option<String>,
    /// A ticket's id.
    pub ticket: Option<String>,
    /// Text that is somewhere in the record, in any case.
    pub text: Option<String>,
    /// No older than this, in seconds since 1970.
    pub since: Option<f64>,
    /// No newer than this, in the same form.
    pub until: Option<f64>,
    /// With a greater id than this. Then `limit` takes the oldest records, to page forward; otherwise the newest.
    pub after: Option<i64>,
    /// With a smaller id than this.
    pub before: Option<i64>,
    /// At most this many.
    pub limit: Option<u32>,
}

/// The fields that can be filtered on. They are columns in SQL.
pub(super) const COLUMNS: [&str; 7] = ["kind", "project", "session", "event", "tool", "hook", "answer"];

impl Record {
    pub(super) fn columns(&self) -> [&str; 7] {
        [
            &self.kind,
            &self.project,
            &self.session,
            &self.event,
            &self.tool,
            self.hook.as_deref().unwrap_or_default(),
            &self.answer,
        ]
    }
}

impl LogFilter {
    pub(super) fn columns(&self) -> [Option<&str>; 7] {
        // The column holds only the first of a verdict's hooks.
        let hook = if self.kind.as_deref() == Some("hook") { &self.hook } else { &None };
        [&self.kind, &self.project, &self.session, &self.event, &self.tool, hook, &self.answer].map(Option::as_deref)
    }

    pub(super) fn earliest(&self) -> Option<Time> {
        Some((self.since? * 1000.0) as Time)
    }

    pub(super) fn latest(&self) -> Option<Time> {
        Some((self.until? * 1000.0) as Time)
    }

    /// Whether the record fits the fields that are not columns.
    pub(super) fn admits(&self, record: &Record) -> bool {
        let has_text = |text: &String| {
            let text = text.to_lowercase();
            json::any_string(&serde_json::json!(record), &mut |own| own.to_lowercase().contains(&text))
        };
        self.user.as_ref().is_none_or(|id| Caller::is_user(record.user.as_ref(), id))
            && self.hook.as_ref().is_none_or(|id| record.hook.as_ref() == Some(id) || record.hooks.contains(id))
            && self.session_prefix.as_ref().is_none_or(|start| record.session.starts_with(start))
            && (self.ticket.is_none() || self.ticket == record.ticket)
            && self.text.as_ref().is_none_or(has_text)
    }
}

/// Who an event is from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caller {
    pub(crate) user: Option<Value>,
    pub(crate) agent: Option<String>,
}

impl Caller {
    pub(crate) fn of(event: &Event) -> Self {
        Self {
            user: event.user().map(|user| secret::for_person(&user, AUDITED_BYTES, Redaction::SECRETS)),
            agent: event.text("agent").map(|name| text::head(name, 128).into()),
        }
    }

    pub(crate) fn is_user(user: Option<&Value>, id: &str) -> bool {
        user.and_then(|user| user.get("id")).is_some_and(|own| json::display(own) == id)
    }
}

/// All that one event adds to the trail. It is cheap to make, and becomes records when it is written or read.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) time: Time,
    pub(crate) project: Arc<str>,
    pub(crate) policy: Option<Arc<str>>,
    pub(crate) caller: Caller,
    pub(crate) ticket: Option<String>,
    pub(crate) session: CompactString,
    pub(crate) event: EventKind,
    pub(crate) tool: CompactString,
    pub(crate) runs: Vec<HookRun>,
    pub(crate) summary: Option<Box<Summary>>,
}

/// It is small, since every callback adds one to every event.
#[derive(Clone, Debug)]
pub(crate) struct HookRun {
    hook: Arc<Hook>,
    micros: u64,
    /// `None` stands for an answer of nothing.
    remark: Option<Box<Remark>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Remark {
    pub(crate) word: Option<String>,
    pub(crate) output: Option<String>,
    pub(crate) answer: &'static str,
    pub(crate) reason: Option<String>,
    pub(crate) failure: Option<FailureKind>,
}

impl HookRun {
    #[inline]
    pub(crate) fn new(hook: Arc<Hook>, elapsed: Duration, remark: Option<Remark>) -> Self {
        Self { hook, micros: elapsed.as_micros() as u64, remark: remark.map(Box::new) }
    }

    pub(crate) fn hook(&self) -> &Hook {
        &self.hook
    }

    pub(crate) fn elapsed(&self) -> Duration {
        Duration::from_micros(self.micros)
    }

    /// Its answer, and how it failed.
    pub(crate) fn outcome(&self) -> (&'static str, Option<FailureKind>) {
        self.remark.as_ref().map_or((Action::Allow.name(), None), |remark| (remark.answer, remark.failure))
    }

    pub(crate) fn has_spoken(&self) -> bool {
        self.remark.as_ref().is_some_and(|remark| remark.answer != Action::Allow.name() && self.hook.observes)
    }

    fn record(&self, common: Record) -> Record {
        let silence = || Remark { answer: Action::Allow.name(), ..Remark::default() };
        let Remark { word, output, answer, reason, failure } = self.remark.as_deref().cloned().unwrap_or_else(silence);
        Record {
            kind: "hook".into(),
            hook: Some(self.hook.id.to_string()),
            rules: self.remark.iter().map(|_| self.hook.lasting_name()).collect(),
            observed: self.hook.observes,
            scope: Some(self.hook.scope),
            answer: answer.into(),
            duration_ms: Some(self.micros as f64 / 1000.0),
            word,
            output,
            reason,
            failure,
            ..common
        }
    }
}

/// A verdict, or a person's resolution of a ticket.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub(crate) kind: &'static str,
    pub(crate) hooks: Vec<String>,
    pub(crate) rules: Vec<String>,
    pub(crate) answer: &'static str,
    pub(crate) reason: Option<String>,
    pub(crate) word: Option<String>,
    pub(crate) by: Option<String>,
    pub(crate) is_verified: bool,
    pub(crate) args: Option<Value>,
    pub(crate) asked: Option<Value>,
    pub(crate) result: Option<Value>,
}

impl Entry {
    pub(crate) fn len(&self) -> usize {
        self.runs.len() + usize::from(self.summary.is_some())
    }

    /// Without ids.
    pub(super) fn records(&self) -> Vec<Record> {
        let common = Record {
            time: timestamp(self.time),
            project: self.project.to_string(),
            session: self.session.to_string(),
            event: self.event.name().into(),
            tool: self.tool.to_string(),
            user: self.caller.user.clone(),
            machine: MACHINE.clone(),
            agent: self.caller.agent.clone(),
            policy: self.policy.as_deref().map(String::from),
            ticket: self.ticket.clone(),
            ..Record::default()
        };
        let runs = self.runs.iter().map(|run| run.record(common.clone()));
        let summary = self.summary.iter().cloned().map(|summary| Record {
            kind: summary.kind.into(),
            hook: summary.hooks.first().cloned(),
            hooks: summary.hooks,
            rules: summary.rules,
            answer: summary.answer.into(),
            reason: summary.reason,
            word: summary.word,
            by: summary.by,
            verified: summary.is_verified,
            args: summary.args,
            asked: summary.asked,
            result: summary.result,
            ..common.clone()
        });
        runs.chain(summary).collect()
    }
}

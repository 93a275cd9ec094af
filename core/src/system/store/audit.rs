//! The audit trail's records. Whoever makes an [`Entry`] has masked its credentials.

use std::sync::Arc;
use std::time::Duration;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use smol_str::SmolStr;

use super::{Time, timestamp};
use crate::event::EventKind;
use crate::policy::hook::{Hook, Scope};
use crate::run::answer::{Action, FailureKind};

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
    /// The hook that ran, or the first of those that decided.
    pub hook: Option<String>,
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
    /// The call's arguments, cut short.
    pub args: Option<Value>,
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
    /// An event's name.
    pub event: Option<String>,
    /// A tool's name.
    pub tool: Option<String>,
    /// A hook's id.
    pub hook: Option<String>,
    /// An answer.
    pub answer: Option<String>,
    /// No older than this, in seconds since 1970.
    pub since: Option<f64>,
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
        [&self.kind, &self.project, &self.session, &self.event, &self.tool, &self.hook, &self.answer]
            .map(Option::as_deref)
    }

    pub(super) fn earliest(&self) -> Option<Time> {
        Some((self.since? * 1000.0) as Time)
    }
}

/// All that one event adds to the trail. It is cheap to make, and becomes records when it is written or read.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) time: Time,
    pub(crate) project: Arc<str>,
    pub(crate) session: CompactString,
    pub(crate) event: EventKind,
    pub(crate) tool: CompactString,
    pub(crate) runs: Vec<HookRun>,
    pub(crate) ruling: Option<Box<Ruling>>,
}

/// It is small, since every callback adds one to every event.
#[derive(Clone, Debug)]
pub(crate) struct HookRun {
    hook: Label,
    micros: u64,
    /// `None` stands for an answer of nothing.
    remark: Option<Box<Remark>>,
}

/// A hook as the trail names it. With an id of the usual length, a copy touches no shared count.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    id: SmolStr,
    scope: Scope,
}

impl From<&Hook> for Label {
    fn from(hook: &Hook) -> Self {
        Self { id: Arc::clone(&hook.id).into(), scope: hook.scope }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Remark {
    pub(crate) answer: &'static str,
    pub(crate) reason: Option<String>,
    pub(crate) failure: Option<FailureKind>,
}

impl HookRun {
    #[inline]
    pub(crate) fn new(hook: Label, elapsed: Duration, remark: Option<Remark>) -> Self {
        Self { hook, micros: elapsed.as_micros() as u64, remark: remark.map(Box::new) }
    }
}

/// A verdict, or a person's resolution of a ticket.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ruling {
    pub(crate) kind: &'static str,
    pub(crate) hook: Option<CompactString>,
    pub(crate) answer: &'static str,
    pub(crate) reason: Option<String>,
    pub(crate) ticket: Option<String>,
    pub(crate) by: Option<String>,
    pub(crate) args: Option<Value>,
}

impl Entry {
    pub(super) fn len(&self) -> usize {
        self.runs.len() + usize::from(self.ruling.is_some())
    }

    /// Without ids.
    pub(super) fn records(&self) -> Vec<Record> {
        let common = Record {
            time: timestamp(self.time),
            project: self.project.to_string(),
            session: self.session.to_string(),
            event: self.event.name().into(),
            tool: self.tool.to_string(),
            ..Record::default()
        };
        let runs = self.runs.iter().map(|run| Record {
            kind: "hook".into(),
            hook: Some(run.hook.id.to_string()),
            scope: Some(run.hook.scope),
            answer: run.remark.as_ref().map_or(Action::Allow.name(), |remark| remark.answer).into(),
            reason: run.remark.as_ref().and_then(|remark| remark.reason.clone()),
            duration_ms: Some(run.micros as f64 / 1000.0),
            failure: run.remark.as_ref().and_then(|remark| remark.failure),
            ..common.clone()
        });
        let ruling = self.ruling.iter().cloned().map(|ruling| Record {
            kind: ruling.kind.into(),
            hook: ruling.hook.map(String::from),
            answer: ruling.answer.into(),
            reason: ruling.reason,
            ticket: ruling.ticket,
            by: ruling.by,
            args: ruling.args,
            ..common.clone()
        });
        runs.chain(ruling).collect()
    }
}

//! The shape of `hookline.yaml`. The JSON Schema is generated from these types, descriptions included.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny};
use serde_json::{Map, Value};

use crate::event::EventKind;
use crate::policy::document::OneOrMany;

type Texts<'n> = Option<OneOrMany<&'n str>>;

macro_rules! spec {
    ($($item:item)*) => {$(
        #[derive(serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields, rename_all = "snake_case")]
        $item
    )*};
}

spec! {
    /// A hookline policy.
    #[serde(expecting = "a map with `hooks`")]
    #[cfg_attr(feature = "schema", schemars(title = "hookline policy"))]
    #[expect(dead_code, reason = "it checks the top level and describes it; each part is read where it is needed")]
    pub(crate) struct PolicySpec<'n> {
        /// Where an editor finds this schema.
        #[serde(rename = "$schema")]
        schema: Option<&'n str>,
        /// The rules and scripts.
        #[cfg_attr(feature = "schema", schemars(with = "Option<Vec<HookSpec<'n>>>"))]
        hooks: Option<Vec<IgnoredAny>>,
        /// Built-in packs of rules, such as `secrets` and `git`.
        #[serde(rename = "use")]
        #[cfg_attr(feature = "schema", schemars(with = "Option<OneOrMany<NameOr<'n, UseSpec<'n>>>>"))]
        packs: Option<IgnoredAny>,
        /// Other files, of any dialect, relative to this one.
        #[cfg_attr(feature = "schema", schemars(with = "Option<OneOrMany<NameOr<'n, IncludeSpec<'n>>>>"))]
        include: Option<IgnoredAny>,
        /// With `observe`, this file's hooks only record what they would have answered.
        mode: Option<Mode>,
        /// Bounds on events, answers and runs.
        limits: Option<LimitsSpec>,
        /// What programs do with their words, such as `mytool: "-m|--message=data read..."`.
        #[serde(default)]
        programs: BTreeMap<&'n str, &'n str>,
        /// What tools do with their arguments, such as `fetch_doc: "read title=data"`.
        #[serde(default)]
        tools: BTreeMap<&'n str, &'n str>,
        /// Who answers `judge` hooks when the host has registered no evaluator.
        evaluator: Option<EvaluatorSpec<'n>>,
    }

    /// A pack, with exceptions or on trial.
    #[serde(expecting = "a pack's name, or `{pack, except, mode}`")]
    #[cfg_attr(feature = "schema", schemars(rename = "Use"))]
    pub(crate) struct UseSpec<'n> {
        /// Its name, as `hookline packs` lists it.
        pub(crate) pack: &'n str,
        /// The ids of the rules to leave out.
        pub(crate) except: Texts<'n>,
        /// With `observe`, its rules only record what they would have answered.
        pub(crate) mode: Option<Mode>,
    }

    /// A file, with exceptions or on trial.
    #[serde(expecting = "a file's path, or `{file, except, mode}`")]
    #[cfg_attr(feature = "schema", schemars(rename = "Include"))]
    pub(crate) struct IncludeSpec<'n> {
        /// Its path, relative to this file.
        #[serde(alias = "path")]
        pub(crate) file: &'n str,
        /// The ids of the hooks to leave out.
        pub(crate) except: Texts<'n>,
        /// With `observe`, its hooks only record what they would have answered.
        pub(crate) mode: Option<Mode>,
    }

    /// One hook: an event, a match and exactly one action.
    #[serde(expecting = "a hook, such as `{match: {tool: Bash}, deny: No shell.}`")]
    #[cfg_attr(feature = "schema", schemars(rename = "Hook"))]
    pub(super) struct HookSpec<'n> {
        /// Its name in verdicts and logs. By default, its file and line.
        #[serde(rename = "id")]
        pub(super) _id: Option<&'n str>,
        /// A note for readers.
        #[serde(rename = "description")]
        pub(super) _description: Option<&'n str>,
        /// The events that it runs on. By default, PreToolUse.
        pub(super) on: Option<OneOrMany<EventKind>>,
        /// What must hold of the event.
        #[serde(rename = "match")]
        pub(super) matches: Option<MatchSpec<'n>>,
        /// With `deny` or `ask`: it applies only to a call that would take a count past `max`.
        pub(super) limit: Option<LimitSpec<'n>>,
        /// Refuse, with this reason. At a stop, send the agent back.
        pub(super) deny: Option<&'n str>,
        /// Hold the call for a person, with this reason.
        pub(super) ask: Option<&'n str>,
        /// Let the host skip its own prompt.
        pub(super) approve: Option<bool>,
        /// Add this text for the model.
        pub(super) context: Option<&'n str>,
        /// Patch the arguments.
        pub(super) modify: Option<Map<String, Value>>,
        /// Deny, and hand the model the arguments with this patch to call again with.
        pub(super) retry: Option<Map<String, Value>>,
        /// What to mask in a result, a prompt or a model request. `true` is `[secrets]`.
        #[cfg_attr(feature = "schema", schemars(with = "Option<RedactSpec<'n>>"))]
        #[serde(rename = "redact")]
        pub(super) _redact: Option<IgnoredAny>,
        /// Names and CEL expressions, kept in the session's `memory`.
        pub(super) remember: Option<BTreeMap<&'n str, &'n str>>,
        /// A shell line, or a program and its arguments.
        pub(super) run: Texts<'n>,
        /// Where to POST the event.
        #[cfg_attr(feature = "schema", schemars(with = "Option<NameOr<'n, HttpSpec<'n>>>"))]
        pub(super) http: Option<IgnoredAny>,
        /// A question for the evaluator.
        pub(super) judge: Option<&'n str>,
        /// With `deny`: also end the agent's run.
        pub(super) halt: Option<bool>,
        /// With `observe`, it only records what it would have answered.
        pub(super) mode: Option<Mode>,
        /// False turns the hook off.
        pub(super) enabled: Option<bool>,
        /// How long it may take. By default, 30s.
        pub(super) timeout: Option<Span>,
        /// Whether its failure denies a tool, a prompt or a model call. By default, closed.
        pub(super) fail: Option<Fail>,
        /// Do not wait for it.
        #[serde(rename = "async")]
        pub(super) is_async: Option<bool>,
        /// How often it may send the agent back in one run. By default, 1 for a `deny` rule.
        pub(super) max_denials: Option<u32>,
        /// It applies once such a call has succeeded in the session.
        pub(super) after: Option<MatchSpec<'n>>,
        /// It stops applying once such a call has succeeded: until `after` matches again, or without one, the next prompt.
        pub(super) until: Option<MatchSpec<'n>>,
        /// Credentials that a script inherits, or variables that a URL and its headers may use.
        pub(super) env: Texts<'n>,
    }

    /// All fields must hold. A list means any of.
    #[serde(expecting = "match fields, such as `{tool: Bash}`")]
    #[cfg_attr(feature = "schema", schemars(rename = "Match"))]
    pub(super) struct MatchSpec<'n> {
        /// The tool's whole name: `Bash`, `Write|Edit`, `github_*`.
        #[serde(borrow)]
        pub(super) tool: Texts<'n>,
        /// A path that the call touches: `vendor/`, `.env`, `./dist/`, `~/.ssh/`, `"!.env.example"`.
        pub(super) path: Texts<'n>,
        /// With `path`: only reads, writes, what shows or changes a file's `contents`, or what would `remove` a folder.
        pub(super) access: Option<AccessSpec>,
        /// A program, with subcommands and flags: `git push --force`.
        pub(super) command: Texts<'n>,
        /// With `command`: only if the line goes on to `run` what that prints or saves.
        pub(super) output: Option<OutputSpec>,
        /// A host that the call names: `*.prod.example.com`.
        pub(super) host: Texts<'n>,
        /// By dotted field: a value, or `equals`, `contains`, `glob`, `in`, `regex`, `is_secret` or `not_from`.
        #[cfg_attr(feature = "schema", schemars(with = "Option<Map<String, Value>>"))]
        #[serde(rename = "args")]
        pub(super) _args: Option<BTreeMap<&'n str, IgnoredAny>>,
        /// A regex that is found in some string of the arguments, or in the prompt.
        pub(super) pattern: Texts<'n>,
        /// Whether one of those strings holds a credential.
        pub(super) secret: Option<bool>,
        /// The event's `source`.
        pub(super) source: Texts<'n>,
        /// The tool's annotations: `{destructive: true}`.
        pub(super) annotations: Option<Map<String, Value>>,
        /// A condition in CEL: `args.amount > 100 && user.role != "manager"`.
        pub(super) when: Option<&'n str>,
    }

    /// A budget.
    #[serde(expecting = "a budget, such as `{max: 3}`")]
    #[cfg_attr(feature = "schema", schemars(rename = "Limit"))]
    pub(super) struct LimitSpec<'n> {
        /// The most that the count may reach.
        pub(super) max: f64,
        /// What each call adds, in CEL. By default, 1.
        pub(super) sum: Option<&'n str>,
        /// What has a count of its own, in CEL. By default, `session`.
        pub(super) per: Option<&'n str>,
        /// How far back calls count. By default, the session's life.
        pub(super) window: Option<Span>,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub(crate) enum Mode {
        Enforce,
        Observe,
    }

    /// A URL with headers, or a body of its own.
    #[serde(expecting = "a URL, or `{url, headers, body}`")]
    #[cfg_attr(feature = "schema", schemars(rename = "Http"))]
    pub(super) struct HttpSpec<'n> {
        /// It may use `$NAME` if the hook lists the name under `env`.
        pub(super) url: &'n str,
        /// JSON to send in place of the event. `${ticket.reason}` and the like are filled in from the event.
        pub(super) body: Option<Value>,
        /// A value may use `$NAME` if the hook lists the name under `env`.
        #[serde(default)]
        pub(super) headers: BTreeMap<&'n str, &'n str>,
    }

    /// A command, or an OpenAI-compatible URL.
    #[serde(expecting = "`{run}` or `{url, model}`")]
    #[cfg_attr(feature = "schema", schemars(rename = "Evaluator"))]
    pub(super) struct EvaluatorSpec<'n> {
        /// A command that reads the request as JSON and prints `{"ok": ..., "reason": ...}`.
        #[serde(borrow)]
        pub(super) run: Texts<'n>,
        /// The chat completions URL, or the base URL that ends in `/v1`.
        pub(super) url: Option<&'n str>,
        /// The model to ask.
        pub(super) model: Option<&'n str>,
        /// A value may use `$NAME` if the name is listed under `env`.
        #[serde(default)]
        pub(super) headers: BTreeMap<&'n str, &'n str>,
        /// Credentials that the command inherits, or variables that headers may use.
        pub(super) env: Texts<'n>,
    }

    /// Bounds on events, answers and runs.
    #[serde(expecting = "limits, such as `{send_backs: 4}`")]
    #[cfg_attr(feature = "schema", schemars(rename = "Limits"))]
    pub(super) struct LimitsSpec {
        /// Bytes in one event. By default, 32 MiB.
        pub(super) event_bytes: Option<usize>,
        /// Levels of nesting in the arguments. By default, 128; at most 512.
        pub(super) event_depth: Option<usize>,
        /// Items and fields in one event, at all levels. By default, 2,000,000.
        pub(super) event_values: Option<usize>,
        /// Bytes that one hook may print. By default, 16 MiB.
        pub(super) output_bytes: Option<usize>,
        /// Bytes in each file that is read after this one. By default, 32 MiB.
        pub(super) policy_bytes: Option<usize>,
        /// Send-backs in one run, over all hooks. By default, 8.
        pub(super) send_backs: Option<u32>,
        /// Characters of context in one run. By default, 50000.
        pub(super) context_chars: Option<usize>,
        /// How long a ticket waits for an answer. By default, 24h.
        pub(super) ticket_ttl: Option<Span>,
        /// Records kept in the audit trail. By default, 1000000.
        pub(super) audit_records: Option<u64>,
    }

    #[derive(PartialEq)]
    pub(super) enum Fail {
        Closed,
        Open,
    }

    #[cfg_attr(feature = "schema", schemars(rename = "Access"))]
    pub(super) enum AccessSpec {
        Read,
        Write,
        Contents,
        Remove,
    }

    /// What the line does with a command's output.
    #[derive(Clone, Copy)]
    #[cfg_attr(feature = "schema", schemars(rename = "Output"))]
    pub(super) enum OutputSpec {
        Run,
    }
}

#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes a text that may be written out as a map")]
enum NameOr<'n, T> {
    Name(&'n str),
    Map(T),
}

#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes `redact` in the schema")]
enum RedactSpec<'n> {
    Secrets(bool),
    Kinds(OneOrMany<RedactKind<'n>>),
}

#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(rename = "Redact", rename_all = "snake_case")]
#[expect(dead_code, reason = "it only describes `redact` in the schema")]
enum RedactKind<'n> {
    Secrets,
    Email,
    Card,
    Regex(&'n str),
}

/// Seconds, or a time such as `200ms` or `1h`.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline, extend("type" = ["number", "string"])))]
pub(super) struct Span(#[cfg_attr(feature = "schema", schemars(with = "String"))] pub(super) Duration);

impl<'n> Deserialize<'n> for Span {
    fn deserialize<D: Deserializer<'n>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Span;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number of seconds, or a time such as `200ms`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Span, E> {
                let seconds = text.parse().ok().or_else(|| Some(humantime::parse_duration(text).ok()?.as_secs_f64()));
                let span = seconds
                    .filter(|seconds| *seconds > 0.0)
                    .map(|it| Span(crate::policy::dialect::compiler::seconds(it)));
                span.ok_or_else(|| E::custom(format!("`{text}` is not a time above zero, such as `10s` or `200ms`")))
            }
        }

        deserializer.deserialize_str(Visitor)
    }
}

impl<'n> Deserialize<'n> for EventKind {
    fn deserialize<D: Deserializer<'n>>(deserializer: D) -> Result<Self, D::Error> {
        let name = std::borrow::Cow::<str>::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| de::Error::custom(Self::unknown(&name)))
    }
}

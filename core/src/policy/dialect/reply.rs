//! What a script, a server or a callback gave back, as an answer or a failure.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::printed::{Object, Printed, VERDICT_KEYS, is_answer_key, objection, refusal};
use super::{clio, gitagent, native, settings};
use crate::event::{Event, EventKind};
use crate::policy::hook::{Dialect, Effect, Hook};
use crate::run::answer::{Action, Answer, FailureKind, Fault, Outcome};
use crate::system::exec::Output;
use crate::text;
use crate::text::json;

/// The answer in one object. `None` if the object is something else, such as a line of a log.
type Reading = Result<Option<Answer>, String>;

/// A field that is there and is not null.
pub(super) fn given<'o>(object: &'o Map<String, Value>, key: &str) -> Option<&'o Value> {
    object.get(key).filter(|value| !value.is_null())
}

/// The text of a message or of an MCP result: a string, or a list of blocks.
pub(super) fn content_text(content: &Value) -> Option<String> {
    match content {
        Value::String(text) => Some(text.clone()),
        Value::Array(blocks) => {
            Some(blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"))
        }
        _ => None,
    }
}

/// A script that only prints its input back has not answered. One that adds a verdict to it has.
fn is_echo(object: &Map<String, Value>, event: &Event) -> bool {
    let has = |key: &str| object.contains_key(key);
    let is_verdict = |key: &str| is_answer_key(key) || key == "continue";
    let adds_verdict = object.iter().any(|(key, value)| is_verdict(key) && event.fields.get(key) != Some(value));
    (has("hook_event_name") || has("event") && has("session_id")) && !adds_verdict
}

fn read_object(object: &Map<String, Value>, dialect: Dialect, event: &Event) -> Reading {
    if is_echo(object, event) {
        return Ok(None);
    }
    let own = match dialect {
        Dialect::Clio => clio::read(object, event),
        Dialect::GitAgent => gitagent::read(object),
        Dialect::Claude | Dialect::Syntic => settings::read(object, event.kind),
        Dialect::Native | Dialect::Neo => native::read(object, event.kind),
    };
    match (own, refusal(object)) {
        (Ok(Some(own)), _) if own.action == Action::Deny => Ok(Some(own)),
        (own, Some(refusal)) => {
            Ok(Some(Answer { action: Action::Deny, reason: refusal.reason, ..own.ok().flatten().unwrap_or_default() }))
        }
        (Ok(own), None) if own.as_ref().is_none_or(|own| own.action < Action::Ask) => match unread_hold(object) {
            Some(key) => Err(format!("it asks to hold the call under `{key}`, which its own system does not read")),
            None => Ok(own),
        },
        (own, None) => own,
    }
}

/// The key under which an object asks for a person.
fn unread_hold(object: &Map<String, Value>) -> Option<&'static str> {
    let holds = |key: &&str| object.get(*key).and_then(Value::as_str).and_then(objection).is_some();
    VERDICT_KEYS.into_iter().find(holds).or_else(|| unread_hold(object.get("hookSpecificOutput")?.as_object()?))
}

/// The error in an object that reports one and gives no verdict.
fn reported_error(object: &Map<String, Value>) -> Option<String> {
    let is_set = |value: &&Value| !matches!(&*json::display(value), "" | "false" | "0" | "[]" | "{}");
    let error = ["error", "errors"].into_iter().find_map(|key| given(object, key).filter(is_set))?;
    let has_verdict = object.keys().any(|key| is_answer_key(key));
    (!has_verdict)
        .then(|| format!("it reported an error and gave no answer: {}", text::head(&json::display(error), 500)))
}

/// Whether an object that is no answer is a record of a log, or says only that all went well.
fn is_harmless(object: &Map<String, Value>) -> bool {
    const LOG_KEYS: [&str; 13] = [
        "level",
        "levelname",
        "severity",
        "logger",
        "log",
        "debug",
        "info",
        "msg",
        "event",
        "time",
        "timestamp",
        "@timestamp",
        "ts",
    ];
    match ["ok", "success"].into_iter().find_map(|key| object.get(key)?.as_bool()) {
        Some(went_well) => went_well,
        None => {
            LOG_KEYS.iter().any(|key| object.contains_key(*key))
                || matches!(object.get("status").and_then(Value::as_str), Some("ok" | "success"))
        }
    }
}

/// Why output that holds no answer cannot be taken for consent. Only hookline's own hooks are held to the form of
/// an answer, and only before a call: other systems pass over JSON that they do not know.
fn missing_answer(stdout: &str, objects: &[Object], dialect: Dialect, event: &Event) -> Option<String> {
    let is_quoted = |fields| event.fields.values().chain([&event.args]).any(|value| is_part_of(fields, value));
    let own = objects.iter().filter(|it| !it.is_inline && !is_echo(&it.fields, event) && !is_quoted(&it.fields));
    let mut own = own.map(|object| &object.fields);
    let error = own.clone().find_map(reported_error);
    if error.is_some() || dialect != Dialect::Native || !event.kind.is_gate() {
        return error;
    }
    let is_unknown = |object| !is_harmless(object) && native::read(object, event.kind) == Ok(None);
    let is_refusal_word = stdout == "false" || objection(stdout.trim_matches('"')).is_some();
    let is_list = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(stdout).is_ok_and(|items| !items.is_empty());
    let is_cut_off = stdout.starts_with('{') && !stdout.contains('}');
    (is_refusal_word || is_list || is_cut_off || own.any(is_unknown)).then(|| {
        let shown = text::head(stdout, 200);
        format!("it printed `{shown}`, not an answer such as {{\"action\": \"deny\"}}; send logs to standard error")
    })
}

/// Whether `object` is `value`, or is somewhere inside it.
fn is_part_of(object: &Map<String, Value>, value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields == object || fields.values().any(|field| is_part_of(object, field)),
        Value::Array(items) => items.iter().any(|item| is_part_of(object, item)),
        _ => false,
    }
}

/// A script may log the arguments, which the model wrote. Inside other text, only an objection is therefore trusted.
fn read_printed(Object { fields, is_inline }: &Object, dialect: Dialect, event: &Event) -> Reading {
    let mut given = event.fields.values().chain([&event.args]);
    match read_object(fields, dialect, event) {
        Ok(Some(answer)) if answer.action >= Action::Ask => Ok(Some(answer)),
        _ if !is_inline && given.any(|value| value.as_object() == Some(fields)) => Ok(None),
        reading if !is_inline => reading,
        Ok(Some(answer)) if fields.keys().any(|key| is_answer_key(key)) && !given.any(|it| is_part_of(fields, it)) => {
            // CLIO promises that a banner does no harm. Elsewhere a rewrite is not taken, nor dropped in silence.
            if dialect != Dialect::Clio && (answer.args.is_some() || answer.result.is_some()) {
                return Err("its answer shares a line with other text; print it on a line of its own".into());
            }
            Ok(Some(Answer { approves: false, ..answer }))
        }
        _ => Ok(None),
    }
}

/// Leaves in the answer only what its dialect lets it do on this event.
pub(super) fn fit(mut outcome: Outcome, dialect: Dialect, event: &Event) -> Outcome {
    match dialect {
        Dialect::Clio => clio::fit(&mut outcome.answer, event.kind),
        Dialect::GitAgent => gitagent::fit(&mut outcome.answer, event.kind),
        Dialect::Claude | Dialect::Syntic => settings::fit(&mut outcome.answer, event, dialect),
        Dialect::Native | Dialect::Neo => {}
    }
    // Other systems ignore such an answer. Here that would be a silent failure.
    if let Some(unusable) = outcome.answer.fit(event.kind).filter(|_| dialect == Dialect::Native) {
        let fault = FailureKind::BadOutput.because(format!("{} cannot use `{unusable}`", event.kind));
        outcome.fault.get_or_insert(fault);
    }
    outcome
}

/// All that a script printed, as one answer.
struct Response {
    /// The strictest of the answers, with the context of them all.
    answer: Option<Answer>,
    /// Why the output, or a part of it, is not a valid answer.
    flaw: Option<String>,
}

impl Response {
    fn of(stdout: &str, dialect: Dialect, event: &Event) -> Self {
        let Printed { objects, broken: mut flaw, salvaged } = Printed::scan(stdout);
        let mut answers = Vec::new();
        for object in &objects {
            match read_printed(object, dialect, event) {
                Ok(answer) => answers.extend(answer),
                Err(why) => flaw = Some(why),
            }
        }
        answers.extend(salvaged);
        let has_verdict = || objects.iter().any(|it| !it.is_inline && it.fields.keys().any(|key| is_answer_key(key)));
        if flaw.is_none() && answers.iter().all(Answer::is_silent) && !has_verdict() {
            flaw = missing_answer(stdout, &objects, dialect, event);
        }
        let context = answers.iter_mut().flat_map(|answer| std::mem::take(&mut answer.context)).collect();
        let stricter =
            |best: Answer, next: Answer| if best.is_silent() || next.action > best.action { next } else { best };
        Self { answer: answers.into_iter().reduce(stricter).map(|best| Answer { context, ..best }), flaw }
    }

    /// The hook has failed. Of what it said, only an objection stands.
    fn despite(self, fault: Fault) -> Outcome {
        let objection = self.answer.filter(|answer| answer.action >= Action::Ask);
        Outcome { answer: objection.unwrap_or_default(), ..fault.into() }
    }

    /// Exit code 2 refuses, whatever was printed.
    fn into_refusal(self, stderr: &str) -> Answer {
        let Answer { action, reason, context, directives, .. } = self.answer.unwrap_or_default();
        let reason = reason.filter(|_| action == Action::Deny).unwrap_or_else(|| text::head(stderr, 100_000).into());
        Answer { context, directives, ..Answer::because(Action::Deny, reason) }
    }
}

/// Some interpreters exit with 2 for a missing script. They print these texts before and after its path.
const NO_SCRIPT: [(&str, &str); 5] = [
    (": can't open file '", "': [Errno 2]"),
    (": 0: cannot open ", ": No such file"),
    (": .: cannot open ", ": No such file"),
    ("Can't open perl script \"", "\": No such file"),
    ("error: Failed to spawn: `", "`\n  Caused by: No such file"),
];

/// The script that an interpreter could not open, if standard error says that and no more.
fn unopened(stderr: &str) -> Option<&Path> {
    NO_SCRIPT.into_iter().find_map(|(before, after)| {
        let (program, rest) = stderr.split_once(before)?;
        let (path, rest) = rest.split_once(after)?;
        let is_all = !program.contains(": ") || program.ends_with(|c: char| c.is_ascii_digit());
        (is_all && ![program, path, rest].iter().any(|part| part.contains('\n'))).then_some(Path::new(path))
    })
}

/// A script file that is gone. Its interpreter's exit code may be the one that means "deny".
fn missing(hook: &Hook, code: i32, stderr: &str) -> Option<Fault> {
    let line = if let Effect::Script(script) = &hook.effect { script.argv.join(" ") } else { String::new() };
    // `guard.py || exit 2` and `guard.py || { echo No.; exit 2; }` refuse on purpose.
    if code == 2 && line.split_once("||").is_some_and(|(_, otherwise)| otherwise.contains("exit 2")) {
        return None;
    }
    let is_named_in =
        |file: &Path, text: &str| file.file_name().is_some_and(|it| text.contains(&*it.to_string_lossy()));
    let known = hook.files().iter().map(PathBuf::as_path).filter(|file| is_named_in(file, stderr));
    let computed = unopened(stderr).filter(|file| hook.files().is_empty() || is_named_in(file, &line));
    match known.chain(computed).find(|file| !file.exists()) {
        Some(file) => Some(FailureKind::Missing.because(format!("{} does not exist", file.display()))),
        None => {
            (code == 127).then(|| FailureKind::Missing.because(format!("a command was not found: {}", tail(stderr))))
        }
    }
}

fn tail(stderr: &str) -> &str {
    &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(500))..]
}

/// How a process that gave no answer failed.
pub(super) fn failure(hook: &Hook, code: i32, output: &Output) -> Fault {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let said = if stderr.trim().is_empty() { String::new() } else { format!(": {}", tail(stderr.trim())) };
    missing(hook, code, stderr.trim())
        .unwrap_or_else(|| FailureKind::Crashed.because(format!("exited with code {code}{said}")))
}

/// Whether the output is thrown away. The agents do that when a settings-file hook times out.
pub(super) fn is_discarded(hook: &Hook, fault: &Fault) -> bool {
    fault.kind == FailureKind::Timeout && hook.origin.dialect.is_settings()
}

pub(crate) fn read_output(hook: &Hook, event: &Event, output: &Output) -> Outcome {
    let dialect = hook.origin.dialect;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let (stdout, stderr) = (stdout.trim(), stderr.trim());
    let response = Response::of(stdout, dialect, event);
    let is_late = hook.is_async && dialect.is_settings();
    let outcome = match output.end.clone() {
        Err(fault) if is_discarded(hook, &fault) => fault.into(),
        Err(fault) => response.despite(fault),
        Ok(0) => read_success(response, stdout, hook, event.kind),
        Ok(2) if dialect != Dialect::GitAgent && missing(hook, 2, stderr).is_none() => {
            let refusal = response.into_refusal(if is_late && stderr.is_empty() { stdout } else { stderr });
            if is_late { refusal } else { settings::exit_two(refusal, event.kind, dialect) }.into()
        }
        // In a settings file, valid JSON decides whatever the exit code.
        Ok(_) if dialect.is_settings() && response.answer.is_some() && response.flaw.is_none() => {
            response.answer.unwrap_or_default().into()
        }
        Ok(code) => response.despite(failure(hook, code, output)),
    };
    // An async hook's answer goes to a later event, so this one does not limit it.
    if is_late { outcome } else { fit(outcome, dialect, event) }
}

fn read_success(mut response: Response, stdout: &str, hook: &Hook, kind: EventKind) -> Outcome {
    // An MCP tool's text counts as a script's. A server must send JSON.
    let is_script = !matches!(hook.effect, Effect::Http(_));
    let dialect = hook.origin.dialect;
    // Text for the model may quote JSON. That JSON is an answer only if it objects, or if it ends the text.
    let is_prose = is_script && settings::takes_text(kind) && !stdout.starts_with('{');
    let is_text = match &response.answer {
        None => is_prose || response.flaw.is_none(),
        Some(answer) if answer.action >= Action::Ask => is_prose && !settings::can_block(kind, dialect),
        Some(answer) => is_prose && (answer.is_silent() || !stdout.ends_with('}')),
    };
    if dialect.is_settings() && is_text {
        return settings::read_text(stdout, kind, is_script);
    }
    match response.flaw.take() {
        Some(why) => response.despite(FailureKind::BadOutput.because(why)),
        None => response.answer.unwrap_or_default().into(),
    }
}

/// What a callback returned.
pub(crate) fn read_callback(value: &Value, event: &Event) -> Outcome {
    let reading = match value {
        Value::Object(object) => read_object(object, Dialect::Native, event),
        _ => Ok(None),
    };
    // A short function returns all sorts of things by accident, but these were probably meant as a verdict.
    let was_meant =
        matches!(value, Value::Bool(false) | Value::String(_)) || value.as_object().is_some_and(|it| !it.is_empty());
    let outcome = match reading {
        Ok(None) if was_meant && event.kind.is_gate() => {
            let why = format!("it returned {}, not an answer such as {{\"action\": \"deny\"}}", json::type_name(value));
            FailureKind::BadOutput.because(why).into()
        }
        Ok(answer) => answer.unwrap_or_default().into(),
        Err(why) => FailureKind::BadOutput.because(why).into(),
    };
    fit(outcome, Dialect::Native, event)
}

/// After a tool, other systems pass a refusal's reason to the model and still show it the result.
pub(super) fn as_feedback(answer: &mut Answer, kind: EventKind) {
    if answer.action == Action::Deny && matches!(kind, EventKind::PostToolUse | EventKind::PostToolUseFailure) {
        answer.action = Action::Allow;
        answer.context.splice(..0, answer.reason.clone());
    }
}

/// A stop event takes no context, so the context joins the reason that sends the agent back.
pub(super) fn context_into_reason(answer: &mut Answer) {
    let texts: Vec<_> = answer.reason.take().into_iter().chain(answer.context.drain(..)).collect();
    answer.reason = Some(texts.join("\n\n")).filter(|reason| !reason.is_empty());
}

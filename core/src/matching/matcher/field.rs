//! A test on one field of the arguments.

use serde_json::Value;

use super::key::{Domain, Keys, either, keys};
use super::pattern::Pattern;
use super::{Fit, Subject, shown};
use crate::event::Event;
use crate::matching::provenance::{self, Source};
use crate::matching::secret;
use crate::matching::wildcard::Wildcard;
use crate::run::answer::{FailureKind, Fault};
use crate::run::verdict::Match;
use crate::text::json;

#[derive(Debug)]
pub(crate) struct FieldTest {
    /// Dotted. A list on the way stands for any of its items, or for the one that a number picks.
    pub(crate) path: Box<str>,
    /// Any of these.
    pub(crate) tests: Vec<Test>,
}

#[derive(Debug)]
pub(crate) enum Test {
    Equals(Value),
    Contains(Box<str>),
    Glob(Wildcard),
    /// A text fits one of the first globs, if there are any, and none of the second.
    GlobBut(Vec<Wildcard>, Vec<Wildcard>),
    Regex(Pattern),
    IsSecret(bool),
}

/// The argument that a dotted path starts with.
pub(super) fn argument(path: &str) -> &str {
    path.split('.').next().unwrap_or_default()
}

/// The arguments, if what they hold at this path can be told.
pub(super) fn args_for<'e>(event: &'e Event, path: &str) -> Result<&'e Value, Fault> {
    let why = match argument(path) {
        _ if event.has_garbled_args() => "the arguments are text that cannot be read as a JSON object".into(),
        name if event.is_unknown_argument(name) => format!("the host cannot tell what `{name}` will be"),
        _ => return Ok(&event.args),
    };
    Err(FailureKind::BadCondition.because(why))
}

/// The first value at this path that has appeared in none of the sources.
pub(super) fn unvouched(path: &str, sources: &[Source], subject: &Subject<'_>) -> Fit {
    fn first(value: &Value, texts: &[&str]) -> Option<Value> {
        match value {
            Value::Array(items) => items.iter().find_map(|item| first(item, texts)),
            Value::Object(fields) => fields.iter().find_map(|(name, field)| {
                let key = provenance::is_identifier(name).then(|| first(&name.as_str().into(), texts));
                key.flatten().or_else(|| first(field, texts))
            }),
            _ => (!provenance::has_appeared(value, texts)).then(|| value.clone()),
        }
    }
    let args = args_for(subject.event, path)?;
    let seen = subject.occasion.recollection.map(|it| &it.seen);
    let seen = seen.ok_or_else(|| FailureKind::BadCondition.because("what the session has seen cannot be read"))?;
    let texts: Vec<_> = sources.iter().filter_map(|it| seen.get(&it.name)).flatten().map(String::as_str).collect();
    let mut found = None;
    any_at(args, Some(path), &mut |value| {
        found = first(value, &texts).map(|value| Match { word: shown(&json::display(&value)), ..Match::default() });
        found.is_some()
    });
    Ok(found)
}

impl FieldTest {
    pub(super) fn holds(&self, args: &Value) -> Result<bool, Fault> {
        let name = self.path.rsplit('.').next().unwrap_or_default();
        let mut fault = None;
        let found = any_at(args, Some(&self.path), &mut |value| {
            self.tests.iter().any(|test| test.holds(name, value, &mut fault))
        });
        fault.filter(|_| !found).map_or(Ok(found), Err)
    }

    /// Whether it holds for each value that the path leads to, and for each item of those that are lists.
    pub(super) fn holds_for_all(&self, args: &Value) -> bool {
        let name = self.path.rsplit('.').next().unwrap_or_default();
        let holds = |value: &Value| self.tests.iter().any(|test| test.holds(name, value, &mut None));
        let is_wanted_list =
            |value: &Value| self.tests.iter().any(|it| matches!(it, Test::Equals(list) if json::same(list, value)));
        !any_at(args, Some(&self.path), &mut |value| match value {
            Value::Array(items) => !is_wanted_list(value) && !items.iter().all(holds),
            _ => !holds(value),
        })
    }

    /// Whether it names whole values, so that nothing can be added to one that fits.
    pub(super) fn is_exact(&self) -> bool {
        self.tests.iter().all(|test| matches!(test, Test::Equals(_) | Test::IsSecret(_)))
    }

    pub(super) fn keys(&self) -> Vec<Keys> {
        // Numbers and constants are compared as text too, and only strings are searched for keys.
        let in_strings = |text: &str| {
            let is_scalar = text.bytes().all(|byte| b"0123456789.eE+-".contains(&byte)) || "true false".contains(text);
            !is_scalar
        };
        let literal = |text: &str| keys(Domain::Text, [text]).filter(|_| in_strings(text)).into_iter().collect();
        either(self.tests.iter().map(|test| match test {
            Test::Equals(Value::String(text)) => literal(text),
            Test::Contains(text) => literal(text),
            Test::Glob(glob) => literal(glob.literal()),
            Test::Regex(pattern) => {
                let usable = |set: &&Keys| set.iter().all(|key| in_strings(&key.text.to_ascii_lowercase()));
                pattern.keys().iter().filter(usable).cloned().collect()
            }
            _ => Vec::new(),
        }))
    }
}

fn any_at(value: &Value, path: Option<&str>, test: &mut impl FnMut(&Value) -> bool) -> bool {
    let Some(path) = path else { return test(value) };
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    match (value, name.parse::<usize>()) {
        (Value::Object(fields), _) => {
            fields.get(name).is_some_and(|field| any_at(field, rest, test))
                || rest.and_then(|_| fields.get(path)).is_some_and(test)
        }
        (Value::Array(items), Ok(index)) => items.get(index).is_some_and(|item| any_at(item, rest, test)),
        (Value::Array(items), _) => items.iter().any(|item| any_at(item, Some(path), test)),
        _ => false,
    }
}

/// Whether `test` holds for some scalar in `value`, as text.
fn any_text(value: &Value, test: &mut impl FnMut(&str) -> bool) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => test(if *flag { "true" } else { "false" }),
        Value::Number(number) => test(number.as_str()),
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(fields) => fields.values().any(|field| any_text(field, test)),
    }
}

/// Tools coerce `"22"` to `22` and `"true"` to `true`, so a rule must not tell them apart.
fn equals(value: &Value, wanted: &Value) -> bool {
    match (value, wanted) {
        (Value::Array(items), _) if !wanted.is_array() => items.iter().any(|item| equals(item, wanted)),
        (Value::String(text), other @ (Value::Bool(_) | Value::Number(_)))
        | (other @ (Value::Bool(_) | Value::Number(_)), Value::String(text)) => *text == json::display(other),
        _ => json::same(value, wanted),
    }
}

impl Test {
    fn holds(&self, name: &str, value: &Value, fault: &mut Option<Fault>) -> bool {
        match self {
            Self::Equals(wanted) => equals(value, wanted),
            Self::Contains(wanted) => any_text(value, &mut |text| text.contains(&**wanted)),
            Self::Glob(glob) => any_text(value, &mut |text| glob.matches(text)),
            Self::GlobBut(globs, exempt) => any_text(value, &mut |text| {
                let any = |globs: &[Wildcard]| globs.iter().any(|glob| glob.matches(text));
                (globs.is_empty() || any(globs)) && !any(exempt)
            }),
            Self::Regex(pattern) => any_text(value, &mut |text| {
                pattern.find(text).map_err(|cause| *fault = Some(cause)).is_ok_and(|found| found.is_some())
            }),
            Self::IsSecret(wanted) => secret::occurs_in(name, value) == *wanted,
        }
    }
}

//! Whether a hook applies to an event. Matchers know no dialect and no host.

mod approval;
mod backtracking;
mod braces;
mod command;
mod command_lines;
mod command_rule;
mod field;
mod findings;
mod host;
mod key;
mod name;
mod path;
mod pattern;
mod respell;
mod searched;
mod shape;
mod spelling;
mod subject;
mod written_mask;

pub(crate) use approval::covering;
pub(crate) use command::CommandPattern;
pub(crate) use command_rule::CommandRule;
pub(crate) use field::{FieldTest, Test};
pub(crate) use host::HostRule;
pub(crate) use key::{Domain, Key, KeyedBy, Keys};
pub(crate) use name::Name;
pub(crate) use path::{PathPattern, PathRule, Reach, folded};
pub(crate) use pattern::Pattern;
pub(crate) use searched::mask_protected_lines;
use serde_json::{Map, Value};
pub(crate) use spelling::words_of;
pub(crate) use subject::{Occasion, Recollection, Subject, Surroundings};

use crate::event::{Event, EventKind};
use crate::matching::condition::{Expression, Setting};
use crate::matching::footprint::{NUMBER, Route, UNKNOWN};
use crate::matching::provenance::Source;
use crate::matching::secret;
use crate::matching::secret::Redaction;
use crate::matching::wildcard::Wildcard;
use crate::run::answer::{FailureKind, Fault};
use crate::run::verdict::Match;
use crate::text;
use crate::text::json;

/// Yes, with what matched; no; or a fault when that cannot be told.
pub(crate) type Fit = Result<Option<Match>, Fault>;

/// Which way to err.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stance {
    /// Whatever may be shell counts: a miss would let a call through.
    Wary,
    /// Only what surely is shell counts: a wrong match would approve a call.
    Sure,
    /// Only what has surely run to its end counts: a wrong match would lift a guard.
    Done,
}

impl Stance {
    fn counts(self, route: &Route) -> bool {
        match self {
            Self::Wary => true,
            Self::Sure => !route.guessed,
            Self::Done => !route.guessed && !route.is_skippable,
        }
    }
}

/// Conditions that must all hold.
#[derive(Debug, Default)]
pub(crate) struct Matcher {
    conditions: Box<[Condition]>,
    setting: Setting,
}

/// In order of cost. A list means any of.
#[derive(Debug)]
pub(crate) enum Condition {
    /// A text field of the event, as a whole.
    Field(&'static str, Vec<Name>),
    /// The event does not stand before a read-only tool.
    NotReadOnly,
    Annotations(Map<String, Value>),
    Args(FieldTest),
    /// Some value of this field of the arguments has appeared in none of these sources.
    NotFrom(Box<str>, Vec<Source>),
    When(Box<Expression>),
    Pattern(Vec<Pattern>),
    /// A regex over the arguments as JSON text.
    JsonPattern(Pattern),
    Secret(bool),
    Command(CommandRule),
    Host(HostRule),
    Path(PathRule),
    /// One of these holds. It is for refusing and filtering: an approval cannot tell what it covers.
    AnyOf(Vec<Self>),
    /// The call would write a mask over the value that it stands for.
    WritesMask(Redaction),
}

impl Matcher {
    pub(crate) fn new(mut conditions: Vec<Condition>, setting: Setting) -> Self {
        conditions.sort_by_key(Condition::cost);
        Self { conditions: conditions.into(), setting }
    }

    /// The same matcher, for the events of one session only.
    pub(crate) fn in_session(self, id: &str) -> Self {
        let mut conditions = self.conditions.into_vec();
        conditions.push(Condition::Field("session_id", vec![Name::Wildcard(Wildcard::Exact(id.into()))]));
        Self::new(conditions, self.setting)
    }

    /// Whether it holds for every event.
    pub(crate) fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    pub(crate) fn vocabulary(&self) -> usize {
        self.setting.vocabulary
    }

    pub(crate) fn setting(&self) -> Setting {
        self.setting
    }

    /// The sources that its `not_from` tests name.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.conditions.iter().flat_map(|it| if let Condition::NotFrom(_, sources) = it { &sources[..] } else { &[] })
    }

    pub(crate) fn reads_recollection(&self) -> bool {
        let reads = |it: &Condition| matches!(it, Condition::When(expression) if expression.reads_memory());
        self.conditions.iter().any(|it| reads(it) || matches!(it, Condition::NotFrom(..)))
    }

    pub(crate) fn test(&self, subject: &Subject<'_>, stance: Stance) -> Fit {
        let (mut evidence, mut fault) = (Match::default(), None);
        for condition in &self.conditions {
            let fit = match (condition, self.commands()) {
                (Condition::Path(rule), Some(commands)) if subject.event.unreadable.is_none() => {
                    rule.find_in_commands(commands, subject, self.vocabulary(), stance)
                }
                _ => condition.test(subject, self.setting, stance),
            };
            match fit {
                Ok(None) => return Ok(None),
                // A command, a host or a path says more than a piece of text.
                Ok(Some(_)) if matches!(condition, Condition::Pattern(_)) && !evidence.word.is_empty() => {}
                Ok(Some(found)) if !found.word.is_empty() => evidence = found,
                Ok(Some(_)) => {}
                // A later condition may still rule the hook out.
                Err(cause) => fault = Some(cause),
            }
        }
        fault.map_or(Ok(Some(evidence)), Err)
    }

    fn commands(&self) -> Option<&CommandRule> {
        self.conditions.iter().find_map(|it| if let Condition::Command(rule) = it { Some(rule) } else { None })
    }

    fn tool_names(&self) -> Option<&[Name]> {
        self.conditions.iter().find_map(|condition| match condition {
            Condition::Field("tool_name", names) => Some(names.as_slice()),
            _ => None,
        })
    }

    /// Whether its `tool` lets it apply to a tool of this name.
    pub(crate) fn may_be_for(&self, tool: &str) -> bool {
        self.tool_names().is_none_or(|names| !matches!(name::is_named(tool, names), Ok(None)))
    }

    /// The tools that it names in full.
    pub(crate) fn tool_literals(&self) -> impl Iterator<Item = &str> {
        self.tool_names().into_iter().flatten().filter_map(|name| match name {
            Name::Wildcard(name) | Name::Exempt(name) => name.exact(),
            Name::Regex(_) => None,
        })
    }

    /// The arguments that it tests.
    pub(crate) fn argument_names(&self) -> impl Iterator<Item = &str> {
        self.conditions.iter().flat_map(|condition| match condition {
            Condition::Args(FieldTest { path, .. }) | Condition::NotFrom(path, _) => vec![field::argument(path)],
            Condition::When(expression) => expression.argument_names().collect(),
            _ => Vec::new(),
        })
    }

    pub(crate) fn tests_field(&self, name: &str) -> bool {
        self.conditions.iter().any(|condition| matches!(condition, Condition::Field(field, _) if *field == name))
    }

    /// Whether it has a `when`, which can hold at one time and not at another.
    pub(crate) fn has_expression(&self) -> bool {
        self.conditions.iter().any(|condition| matches!(condition, Condition::When(_)))
    }

    /// Whether it needs to know a tool's annotations.
    pub(crate) fn reads_annotations(&self) -> bool {
        self.conditions.iter().any(|condition| matches!(condition, Condition::Annotations(_)))
    }

    /// The tools that it is limited to, when it names each in full.
    pub(crate) fn tools(&self) -> Option<Vec<&str>> {
        self.tool_names()?
            .iter()
            .map(|name| if let Name::Wildcard(name) = name { name.exact() } else { None })
            .collect()
    }
}

fn holds(yes: bool) -> Fit {
    Ok(yes.then(Match::default))
}

/// The first of several fits that is a match. A fault counts only if none is.
fn any_of(fits: impl Iterator<Item = Fit>) -> Fit {
    let mut outcome = Ok(None);
    for fit in fits {
        match fit {
            Ok(Some(_)) => return fit,
            Ok(None) => {}
            Err(_) => outcome = fit,
        }
    }
    outcome
}

/// A word of the call as it may be shown.
fn shown(word: &str) -> String {
    text::head(&secret::mask(text::head(word, 8192)), 200).replace(UNKNOWN, "$?").replace(NUMBER, "{..}")
}

fn evidence(word: &str, route: &Route) -> Match {
    let through = route.wrappers.iter().flat_map(|wrappers| wrappers.iter()).map(|wrapper| shown(wrapper)).collect();
    Match { word: shown(word), through, ..Match::default() }
}

impl Condition {
    fn cost(&self) -> u8 {
        match self {
            Self::Field(..) | Self::NotReadOnly | Self::Annotations(_) => 0,
            Self::Args(_) => 1,
            Self::Secret(_) => 2,
            Self::Command(_) | Self::Host(_) => 3,
            Self::Path(_) | Self::AnyOf(_) | Self::WritesMask(_) => 4,
            // A regex is compiled when it is first used, which takes longer than reading a call.
            Self::Pattern(_) | Self::JsonPattern(_) => 5,
            Self::When(_) | Self::NotFrom(..) => 6,
        }
    }

    fn reads_footprint(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Host(_) | Self::Path(_))
    }

    fn test(&self, subject: &Subject<'_>, setting: Setting, stance: Stance) -> Fit {
        let (event, vocabulary) = (subject.event, setting.vocabulary);
        if let Some(why) = event.unreadable.as_ref().filter(|_| self.cost() > 0 && !matches!(self, Self::When(_))) {
            return Err(FailureKind::TooLarge.because(why));
        }
        match self {
            Self::Field("tool_name", names) => name::is_tool(event, names),
            Self::Field("file_path", names) => name::is_named(
                event.text("file_path").and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default(),
                names,
            ),
            Self::Field(field, names) => name::is_named(event.text(field).unwrap_or_default(), names),
            Self::AnyOf(conditions) => any_of(conditions.iter().map(|it| it.test(subject, setting, stance))),
            Self::NotReadOnly => holds(event.kind != EventKind::PreToolUse || !event.is_read_only()),
            Self::Annotations(wanted) => holds(wanted.iter().all(|(name, value)| is_annotated(event, name, value))),
            Self::Args(test) => holds(test.holds(field::args_for(event, &test.path)?)?),
            Self::NotFrom(path, sources) => field::unvouched(path, sources, subject),
            Self::When(expression) => holds(expression.holds(subject, setting)?),
            Self::Pattern(patterns) => any_of(patterns.iter().map(|pattern| search(event, pattern))),
            Self::JsonPattern(pattern) => holds(pattern.find(subject.python_json())?.is_some()),
            Self::Secret(wanted) => {
                let in_prompt = event.fields.get("prompt").is_some_and(|prompt| secret::occurs_in("", prompt));
                holds((in_prompt || secret::occurs_in("", &event.args)) == *wanted)
            }
            Self::Command(rule) => rule.find(subject, vocabulary, stance),
            Self::Host(rule) => rule.find(subject, vocabulary, stance),
            Self::Path(rule) => rule.find(subject, vocabulary, stance),
            Self::WritesMask(redaction) => written_mask::find(subject, redaction),
        }
    }
}

fn search(event: &Event, pattern: &Pattern) -> Fit {
    let mut fit = Ok(None);
    event.any_string(&mut |text| {
        match pattern.find(text) {
            // A piece of a credential would not be recognised on its own.
            Ok(Some(found)) if text.len() <= 8192 && secret::mask(text) == text => {
                fit = Ok(Some(Match { word: text::head(&text[found], 200).into(), ..Match::default() }));
            }
            Ok(Some(_)) => fit = holds(true),
            Ok(None) => {}
            Err(fault) => fit = Err(fault),
        }
        matches!(fit, Ok(Some(_)))
    });
    fit
}

fn is_annotated(event: &Event, name: &str, wanted: &Value) -> bool {
    // An MCP tool that does not say otherwise may be destructive, and may reach outside.
    let by_default = || {
        let names = event.fields.get("tool_annotations").and_then(Value::as_object).into_iter().flat_map(Map::keys);
        let is_mcp = names.into_iter().any(|name| name.ends_with("Hint"));
        is_mcp && (name.starts_with("openWorld") || name.starts_with("destructive") && !event.is_read_only())
    };
    match event.annotation(name).filter(|value| !value.is_null()) {
        Some(value) => json::same(value, wanted),
        None => *wanted == by_default(),
    }
}

//! Literals without which a matcher cannot hold. The index files each hook under some of them.

use compact_str::CompactString;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::{Condition, Matcher, Name, Pattern};
use crate::matching::footprint::{Access, UNKNOWN};
use crate::text::head;

/// Longer keys would only grow the automaton.
const LONGEST: usize = 48;
/// Alternatives in one set of keys.
const WIDEST: usize = 4096;

/// Where a key is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Domain {
    /// The strings of the arguments, or the prompt.
    Text,
    /// The same, without regard to ASCII case.
    CaselessText,
    ToolName,
    /// The arguments as JSON text.
    Json,
    /// The usual name of a command's program, as a whole.
    Program,
    InProgram,
    /// Part of an operand or a flag.
    InWord,
    /// One whole name in a path.
    Name,
    InPath,
    InHost,
    /// Any folder that is taken whole. The key has no text.
    Sweep,
}

impl Domain {
    pub(crate) fn is_caseless(self) -> bool {
        matches!(self, Self::CaselessText | Self::InHost)
    }

    fn is_whole(self) -> bool {
        matches!(self, Self::Program | Self::Name | Self::Sweep)
    }
}

/// What a matcher's keys may be about.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum KeyedBy {
    Nothing,
    Footprint,
    /// Some text of the event, and perhaps the footprint too.
    Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub(crate) domain: Domain,
    pub(crate) text: CompactString,
}

impl Key {
    pub(crate) fn needs_footprint(&self) -> bool {
        !matches!(self.domain, Domain::Text | Domain::CaselessText | Domain::ToolName | Domain::Json)
    }

    /// How much it takes to look for, and how often it will be found by chance.
    pub(crate) fn cost(&self) -> usize {
        let shortness = 1 + (1024 >> self.text.len().min(16));
        match self.domain {
            Domain::Program | Domain::Sweep => 1,
            Domain::Name => 16,
            Domain::Text | Domain::CaselessText | Domain::ToolName | Domain::InProgram => 16 * shortness,
            Domain::Json | Domain::InWord | Domain::InPath | Domain::InHost => 64 * shortness,
        }
    }
}

/// Keys of which at least one must be present.
pub(crate) type Keys = Box<[Key]>;

/// One set of keys, unless one of them is too short to rule anything out.
pub(super) fn keys<'t>(domain: Domain, texts: impl IntoIterator<Item = &'t str>) -> Option<Keys> {
    let key = |text: &str| match domain.is_whole() {
        true => Some(Key { domain, text: text.into() }),
        false => {
            (text.len() > 1 || text.starts_with(UNKNOWN)).then(|| Key { domain, text: head(text, LONGEST).into() })
        }
    };
    texts.into_iter().map(key).collect()
}

/// A set for "any of these", given the sets that each of them requires.
pub(super) fn either(alternatives: impl Iterator<Item = Vec<Keys>>) -> Vec<Keys> {
    let mut others = alternatives.peekable();
    let first = others.next().unwrap_or_default();
    if others.peek().is_none() {
        return first;
    }
    let rank = |key: &Key| (key.domain.is_whole(), key.domain == Domain::InProgram, key.text.len());
    let best = |sets: Vec<Keys>| sets.into_iter().max_by_key(|set| set.iter().map(rank).min());
    let all =
        [first].into_iter().chain(others).map(best).collect::<Option<Vec<_>>>().map(|sets| Keys::from(sets.concat()));
    all.filter(|all| all.len() <= WIDEST).into_iter().collect()
}

/// The sets of keys that every match of a regex satisfies.
pub(super) fn required_by(hir: &Hir) -> Vec<Keys> {
    let parts = match hir.kind() {
        HirKind::Capture(group) => return required_by(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => return required_by(&repeated.sub),
        HirKind::Alternation(branches) => return either(branches.iter().map(required_by)),
        HirKind::Concat(parts) => parts.as_slice(),
        HirKind::Literal(_) => std::slice::from_ref(hir),
        _ => return Vec::new(),
    };
    let (mut sets, mut run, mut domain) = (Vec::new(), String::new(), Domain::Text);
    for part in parts {
        if let HirKind::Literal(literal) = part.kind() {
            run.push_str(&String::from_utf8_lossy(&literal.0));
        } else if let Some(letter) = caseless_letter(part) {
            run.push(letter);
            domain = Domain::CaselessText;
        } else {
            sets.extend(keys(std::mem::replace(&mut domain, Domain::Text), [std::mem::take(&mut run).as_str()]));
            sets.extend(required_by(part));
        }
    }
    sets.extend(keys(domain, [run.as_str()]));
    sets
}

/// The letter of a class such as `[Aa]`. `(?i)k` and `(?i)s` have a third form outside ASCII, so they end a run.
fn caseless_letter(hir: &Hir) -> Option<char> {
    let HirKind::Class(Class::Unicode(class)) = hir.kind() else { return None };
    let [upper, lower] = class.ranges() else { return None };
    let single = upper.len() == 1 && lower.len() == 1 && upper.start().is_ascii_uppercase();
    (single && upper.start().to_ascii_lowercase() == lower.start()).then_some(lower.start())
}

/// A regex's keys, to be looked for somewhere else than in the text.
fn moved(pattern: &Pattern, domain: Domain) -> Vec<Keys> {
    let exact = pattern.keys().iter().filter(|set| set.iter().all(|key| key.domain == Domain::Text));
    exact.filter_map(|set| keys(domain, set.iter().map(|key| key.text.as_str()))).collect()
}

impl Matcher {
    /// Sets of keys, each of which is satisfied by every event that matches.
    pub(crate) fn keys(&self) -> Vec<Keys> {
        self.conditions.iter().flat_map(|condition| self.keys_of(condition)).collect()
    }

    pub(crate) fn keyed_by(&self) -> KeyedBy {
        let has_footprint = self.conditions.iter().any(Condition::reads_footprint);
        let of = |condition: &Condition| match condition {
            Condition::Field("tool_name", _) if self.tools().is_none() => KeyedBy::Text,
            Condition::Pattern(all) if has_footprint && all.iter().any(|it| it.keys().is_empty()) => KeyedBy::Nothing,
            Condition::Args(_) | Condition::Pattern(_) | Condition::JsonPattern(_) => KeyedBy::Text,
            Condition::WritesMask(_) | Condition::AnyOf(_) => KeyedBy::Text,
            _ if condition.reads_footprint() => KeyedBy::Footprint,
            _ => KeyedBy::Nothing,
        };
        self.conditions.iter().map(of).max().unwrap_or(KeyedBy::Nothing)
    }

    /// For each spelling of a command that has this program, the whole words that a command must have to fit it.
    pub(crate) fn words_after(&self, program: &str) -> Vec<Vec<&str>> {
        let rules = self.leaves().filter_map(|it| if let Condition::Command(rule) = it { Some(rule) } else { None });
        rules.flat_map(|rule| rule.words_after(program)).collect()
    }

    fn keys_of(&self, condition: &Condition) -> Vec<Keys> {
        match condition {
            Condition::AnyOf(conditions) => either(conditions.iter().map(|it| self.keys_of(it))),
            Condition::Field("tool_name", names) if self.tools().is_none() => {
                either(names.iter().filter_map(|name| match name {
                    Name::Wildcard(wildcard) => {
                        Some(keys(Domain::ToolName, [wildcard.literal()]).into_iter().collect())
                    }
                    Name::Regex(pattern) => Some(moved(pattern, Domain::ToolName)),
                    Name::Exempt(_) => None,
                }))
            }
            Condition::Args(test) => test.keys(),
            Condition::Pattern(patterns) => either(patterns.iter().map(|pattern| pattern.keys().to_vec())),
            Condition::JsonPattern(pattern) => moved(pattern, Domain::Json),
            Condition::Command(rule) => rule.keys(),
            Condition::Host(rule) => rule.keys(),
            Condition::WritesMask(_) => keys(Domain::Text, [crate::matching::secret::MASK]).into_iter().collect(),
            Condition::Path(rule) => rule.keys(),
            _ => Vec::new(),
        }
    }

    /// Its conditions, with each `AnyOf` opened.
    fn leaves(&self) -> impl Iterator<Item = &Condition> {
        let mut pending: Vec<_> = self.conditions.iter().collect();
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Condition::AnyOf(conditions) => pending.extend(conditions),
                    leaf => return Some(leaf),
                }
            }
        })
    }

    fn path_rules(&self) -> impl Iterator<Item = &super::PathRule> {
        self.leaves().filter_map(|condition| if let Condition::Path(rule) = condition { Some(rule) } else { None })
    }

    /// Regexes of which one must be found in the text.
    pub(crate) fn patterns(&self) -> &[Pattern] {
        let patterns =
            self.conditions.iter().find_map(|it| if let Condition::Pattern(all) = it { Some(all) } else { None });
        patterns.map_or(&[], Vec::as_slice)
    }

    /// The kinds of touch that it tests.
    pub(crate) fn access(&self) -> Access {
        self.path_rules().map(|rule| rule.access).collect()
    }

    /// Whether it guards a fixed place, which goes with any folder above it.
    pub(crate) fn is_anchored(&self) -> bool {
        self.path_rules().any(super::PathRule::is_anchored)
    }

    /// Whether it guards a name wherever that is, so that the folders that a call removes have to be searched.
    pub(crate) fn is_floating(&self) -> bool {
        self.path_rules().any(super::PathRule::is_floating)
    }
}

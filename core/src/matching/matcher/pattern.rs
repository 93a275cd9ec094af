//! A regular expression, as people write them for Rust, Python or JavaScript. It is compiled when first needed.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::meta;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use super::backtracking::Backtracking;
use super::key::{self, Keys};
use super::respell::respell;
use crate::run::answer::{FailureKind, Fault};

/// In ranges of characters, with repetitions written out: a regex that takes milliseconds to build, and one too large to.
const HEAVY: usize = 20_000;
const HEAVIEST: usize = 1_000_000;

#[derive(Debug)]
pub(crate) struct Pattern {
    source: Box<str>,
    method: Method,
}

#[derive(Debug)]
enum Method {
    /// Runs in linear time. It carries the literals that any match must hold.
    Linear(Compiled, Box<[Keys]>),
    /// The same, but `\w{1,255}` and its like are slow to build for all of Unicode, so ASCII text gets its own.
    Heavy { for_ascii: Compiled, for_any: Compiled, keys: Box<[Keys]> },
    /// For lookaround and backreferences.
    Backtracking(Box<Backtracking>),
}

type Compiled = OnceLock<Result<meta::Regex, String>>;

fn weight(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => class.ranges().len(),
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(it) => weight(&it.sub).saturating_mul(it.max.unwrap_or(it.min).max(1) as usize),
        kind => kind.subs().iter().map(weight).fold(1, usize::saturating_add),
    }
}

/// The regex, with each part that has no parts of its own replaced.
fn map_leaves(hir: Hir, replace: &impl Fn(Hir) -> Hir) -> Hir {
    let all = |parts: Vec<Hir>| parts.into_iter().map(|part| map_leaves(part, replace)).collect();
    if hir.kind().subs().is_empty() {
        return replace(hir);
    }
    match hir.into_kind() {
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)),
        HirKind::Capture(group) => map_leaves(*group.sub, replace),
        HirKind::Repetition(it) => Hir::repetition(Repetition { sub: Box::new(map_leaves(*it.sub, replace)), ..it }),
        _ => Hir::empty(),
    }
}

fn within_ascii(leaf: Hir) -> Hir {
    let HirKind::Class(Class::Unicode(class)) = leaf.kind() else { return leaf };
    let mut ascii = ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7F')]);
    ascii.intersect(class);
    Hir::class(Class::Unicode(ascii))
}

impl Pattern {
    pub(crate) fn new(source: &str) -> Result<Self, String> {
        let source = respell(source);
        let method = match regex_syntax::parse(&source) {
            Ok(hir) => match (weight(&hir), key::required_by(&hir).into()) {
                (..HEAVY, keys) => Method::Linear(OnceLock::new(), keys),
                (..HEAVIEST, keys) => Method::Heavy { for_ascii: OnceLock::new(), for_any: OnceLock::new(), keys },
                _ => return Err(format!("`{source}` is too large to build; lower its counts, or write `+` for them")),
            },
            Err(_) => Method::Backtracking(Box::new(Backtracking::new(&source)?)),
        };
        Ok(Self { source: source.into(), method })
    }

    /// A regex that is known to be valid, small and linear. It is not read until it is used, and so has no keys.
    pub(crate) fn built_in(source: &str) -> Self {
        Self { source: source.into(), method: Method::Linear(OnceLock::new(), Box::default()) }
    }

    /// A regex that must cover the whole text.
    pub(crate) fn whole(source: &str) -> Result<Self, String> {
        Self::new(source)?;
        Self::new(&format!("^(?:{source})$"))
    }

    pub(crate) fn find(&self, text: &str) -> Result<Option<Range<usize>>, Fault> {
        self.find_from(text, 0)
    }

    pub(crate) fn find_all(&self, text: &str) -> Result<Vec<Range<usize>>, Fault> {
        let (mut all, mut from) = (Vec::new(), 0);
        while let Some(found) = (from < text.len()).then(|| self.find_from(text, from)).transpose()?.flatten() {
            from = if found.is_empty() {
                found.end + text[found.end..].chars().next().map_or(1, char::len_utf8)
            } else {
                found.end
            };
            all.push(found);
        }
        Ok(all)
    }

    fn find_from(&self, text: &str, from: usize) -> Result<Option<Range<usize>>, Fault> {
        let failed =
            |why: &dyn std::fmt::Display| FailureKind::TooLarge.because(format!("regex `{}`: {why}", self.source));
        let (compiled, only_ascii) = match &self.method {
            Method::Linear(compiled, _) => (compiled, false),
            Method::Heavy { for_ascii, .. } if text.is_ascii() => (for_ascii, true),
            Method::Heavy { for_any, .. } => (for_any, false),
            Method::Backtracking(regex) => return regex.find(text, from).map_err(|why| failed(&why)),
        };
        let compiled = compiled.get_or_init(|| {
            let hir = regex_syntax::parse(&self.source).map_err(|it| it.to_string())?;
            let hir = if only_ascii { map_leaves(hir, &within_ascii) } else { hir };
            // Its size was checked at load. The automata that are left out take long to build, for little gain.
            let config = meta::Config::new().nfa_size_limit(None).dfa(false).onepass(false);
            meta::Builder::new().configure(config).build_from_hir(&hir).map_err(|it| it.to_string())
        });
        Ok(compiled
            .as_ref()
            .map_err(|why| failed(why))?
            .find(regex_automata::Input::new(text).range(from..))
            .map(|found| found.range()))
    }

    pub(super) fn keys(&self) -> &[Keys] {
        match &self.method {
            Method::Linear(_, keys) | Method::Heavy { keys, .. } => keys,
            Method::Backtracking(_) => &[],
        }
    }

    /// A regex that matches wherever this one does, for a set. It has no word boundaries,
    /// which would stop the set's automaton at the first letter outside ASCII.
    pub(crate) fn relaxed(&self) -> Option<Hir> {
        let relax = |leaf: Hir| if leaf.properties().look_set().contains_word_unicode() { Hir::empty() } else { leaf };
        let hir = matches!(self.method, Method::Linear(..)).then(|| regex_syntax::parse(&self.source).ok());
        hir.flatten().map(|hir| map_leaves(hir, &relax))
    }
}

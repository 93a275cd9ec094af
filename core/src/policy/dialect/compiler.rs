//! One file while it is compiled: where it is, and the hooks and diagnostics that it has given so far.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::Duration;

use super::settings::Switches;
use crate::event::EventKind;
use crate::ledger::memory::Shelf;
use crate::matching::condition::Setting;
use crate::matching::footprint::Access;
use crate::matching::matcher::{Condition, Matcher, PathPattern, PathRule, Reach, Surroundings};
use crate::matching::paths::{self, Anchor, Resolver};
use crate::matching::secret;
use crate::policy::config::Config;
use crate::policy::diagnostic::{Diagnostic, Severity, suggestion};
use crate::policy::document::{Checked, Node, Problem};
use crate::policy::hook::{Dialect, Effect, Evaluator, Hook, Origin, Scope};
use crate::text;

pub(crate) struct Compiler<'a> {
    pub(crate) origin: Arc<Origin>,
    pub(crate) scope: Scope,
    pub(crate) around: &'a Surroundings,
    /// The folder that `./` stands for.
    pub(crate) base: Arc<Anchor>,
    pub(crate) vocabulary: usize,
    /// Whether the hook that is being compiled only observes.
    pub(crate) observes: bool,
    /// The file is built in. The tests look for slips in it, so that each start need not.
    pub(crate) is_pack: bool,
    pub(crate) evaluator: Option<Arc<Evaluator>>,
    pub(crate) switches: Switches,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The file's name as it is shown, and its folder. Code has no name, and the project root for a folder.
    name: Option<String>,
    pub(super) folder: String,
    /// By the calls and the field that it is for, the first `retry` rule and its value.
    pub(super) corrections: foldhash::HashMap<String, (Arc<str>, serde_json::Value)>,
    /// For the next hook, if its entry is one of a native file's.
    pub(super) entry: Cell<Option<Config>>,
    text: &'a str,
    lines: OnceCell<Vec<&'a str>>,
    links: Resolver<'a>,
}

impl<'a> Compiler<'a> {
    pub(crate) fn new(origin: Arc<Origin>, scope: Scope, text: &'a str, around: &'a Surroundings) -> Self {
        let file = origin.file.as_deref().map(paths::text);
        let is_for_any_project = scope < Scope::Project && origin.dialect == Dialect::Native;
        let usual = if is_for_any_project { &around.repository } else { &around.root };
        // A file further up the repository is named from the project root, as in `../hookline.yaml`.
        let shown = |file: String| {
            let above = origin.project.as_ref().and_then(|it| Some((it.holds(&around.root.named)?, it.holds(&file)?)));
            match above.filter(|(depth, _)| !depth.is_empty()) {
                Some((depth, rest)) => "../".repeat(depth.split('/').count()) + rest,
                None => around.root.holds(&file).unwrap_or(&file).to_owned(),
            }
        };
        Self {
            base: origin.project.clone().unwrap_or_else(|| Arc::new(usual.clone())),
            folder: file.as_ref().map_or_else(|| around.root.named.clone(), |file| paths::absolute(file, "..")),
            name: file.map(shown),
            origin,
            scope,
            around,
            vocabulary: 0,
            observes: false,
            is_pack: false,
            evaluator: None,
            switches: Switches::default(),
            hooks: Vec::new(),
            diagnostics: Vec::new(),
            corrections: foldhash::HashMap::default(),
            entry: Cell::default(),
            text,
            lines: OnceCell::new(),
            links: Resolver::new(Some(&around.root)),
        }
    }

    pub(super) fn setting(&self) -> Setting {
        Setting { vocabulary: self.vocabulary, shelf: Shelf { scope: self.scope, observes: self.observes } }
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.origin.dialect
    }

    pub(crate) fn report(&mut self, severity: Severity, Problem { line, code, message }: Problem) {
        let lines = self.lines.get_or_init(|| self.text.lines().collect());
        let text = (line as usize).checked_sub(1).and_then(|at| lines.get(at));
        self.diagnostics.push(Diagnostic {
            file: self.name.clone(),
            line: Some(line).filter(|line| *line > 0),
            text: text.map(|text| text::head(&secret::mask(text::head(text.trim(), 8192)), 160).to_owned()),
            ..Diagnostic::new(severity, code, text::head(&secret::mask(&message), 2000))
        });
    }

    /// Whether a text stands in its file without quotes. One that was given in code does not.
    pub(super) fn is_unquoted(&self, node: &Node) -> bool {
        let lines = self.lines.get_or_init(|| self.text.lines().collect());
        let line = (node.line as usize).checked_sub(1).and_then(|at| lines.get(at));
        let is_quoted =
            |line: &str, text| ['"', '\''].iter().any(|quote| line.contains(&format!("{quote}{text}{quote}")));
        line.zip(node.text()).is_some_and(|(line, text)| !is_quoted(line, text))
    }

    pub(super) fn warn(&mut self, node: &Node, code: &'static str, message: impl Into<String>) {
        self.report(Severity::Warning, node.problem(code, message));
    }

    /// Compiles one entry. If it is bad, that is reported and its neighbours still load.
    pub(crate) fn attempt<T>(&mut self, compile: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        compile(self).map_err(|problem| self.report(Severity::Error, problem)).ok()
    }

    /// Other systems ignore fields that they do not know, so a misspelt one only gets a warning.
    pub(super) fn check_fields(&mut self, node: &Node, known: &[&str]) {
        let is_comment =
            |key: &str| key.starts_with(['/', '_', '#', '$']) || matches!(key, "comment" | "description" | "name");
        for entry in node.entries().iter().filter(|entry| !known.contains(&&*entry.key) && !is_comment(&entry.key)) {
            let message = format!("`{}` is ignored{}", entry.key, suggestion(&entry.key, known.iter().copied()));
            self.report(Severity::Warning, Problem { line: entry.line, code: "unknown-field", message });
        }
    }

    pub(crate) fn check_ids(&mut self) {
        let mut seen = foldhash::HashSet::default();
        let repeated = self.hooks.iter().filter(|hook| hook.is_named && !seen.insert(&hook.id));
        let problem = |hook: &Hook| Problem {
            line: hook.line,
            code: "duplicate-id",
            message: format!("the id `{}` is used twice; rename one", hook.id),
        };
        repeated.map(problem).collect::<Vec<_>>().into_iter().for_each(|problem| self.report(Severity::Error, problem));
    }

    /// A hook with the usual settings. It fails closed only in a native file.
    pub(crate) fn hook(&self, node: &Node, events: Vec<EventKind>, conditions: Vec<Condition>, effect: Effect) -> Hook {
        let id = node.get("id").read::<Option<&str>>().ok().flatten().map(str::trim).filter(|id| !id.is_empty());
        let place = || self.name.as_ref().map_or("rule".into(), |name| format!("{name}:{}", node.line).into());
        Hook {
            id: id.map_or_else(place, Arc::from),
            is_named: id.is_some(),
            description: node.get("description").text().map(String::from),
            events,
            matcher: Matcher::new(conditions, self.setting()),
            max_denials: matches!(effect, Effect::Deny(_)).then_some(1),
            effect,
            limit: None,
            halts: false,
            observes: self.observes,
            enabled: true,
            timeout: Duration::from_secs(30),
            fails_closed: self.dialect() == Dialect::Native,
            is_async: false,
            after: None,
            until: None,
            once: None,
            origin: Arc::clone(&self.origin),
            line: node.line,
            scope: self.scope,
            config: self.entry.take().unwrap_or_else(|| Config::of(node.to_json())),
            identity: None,
            yields_to: None,
        }
    }

    /// A `path` condition. A pattern that starts with `!` is an exemption.
    pub(super) fn path(&self, node: &Node, patterns: &[&str], reach: Reach, access: Access) -> Checked<Condition> {
        let base = Arc::clone(&self.base);
        let mut rule = PathRule { patterns: Vec::with_capacity(1), exempt: Vec::new(), access, base };
        for pattern in patterns {
            let list = if pattern.starts_with('!') { &mut rule.exempt } else { &mut rule.patterns };
            let compiled = PathPattern::new(
                pattern.strip_prefix('!').unwrap_or(pattern),
                reach,
                &self.base,
                self.around,
                &self.links,
            );
            list.push(compiled.map_err(|why| node.problem("bad-path", why))?);
        }
        Ok(Condition::Path(rule))
    }
}

/// A number of seconds, which other systems also accept in quotes. It is `None` if absent.
pub(super) fn number(node: &Node, key: &str) -> Checked<Option<f64>> {
    let field = node.get(key);
    let number = field.read::<&str>().ok().and_then(|text| text.trim().parse::<f64>().ok()).filter(|it| it.is_finite());
    if number.is_none() && !field.is_null() {
        return Err(field.problem("bad-type", format!("`{key}` must be a number, not {}", field.to_json())));
    }
    Ok(number)
}

/// True or false, in quotes or not.
pub(super) fn flag(node: &Node, key: &str) -> Checked<Option<bool>> {
    let field = node.get(key);
    let flag = field.flag().or_else(|| field.text()?.to_lowercase().parse().ok());
    if flag.is_none() && !field.is_null() {
        return Err(field.problem("bad-type", format!("`{key}` must be true or false, not {}", field.to_json())));
    }
    Ok(flag)
}

/// A field that must be there, and hold text.
pub(super) fn required<'n>(node: &'n Node, key: &str) -> Checked<&'n str> {
    let text = node.get(key).read::<&str>().ok().filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| node.near(key).problem("missing-field", format!("`{key}` is needed here, as text")))
}

/// A time limit. One that is too long for a clock is as good as none.
pub(super) fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.clamp(0.0, 1e9))
}

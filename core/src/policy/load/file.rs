//! Reading policy files, and the files that they include.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::earlier::{Earlier, is_blank};
use super::packs::Pack;
use super::terms::Terms;
use super::watch::Watch;
use crate::event::limits::Limits;
use crate::matching::paths::Anchor;
use crate::matching::wildcard::Wildcard;
use crate::policy::diagnostic::{Diagnostic, Severity, suggestion};
use crate::policy::dialect::{gitagent, native, settings};
use crate::policy::document::{self, Checked, Node, Problem, Shape};
use crate::policy::hook::{Dialect, Gate, Origin, Scope};

const MAX_INCLUDE_DEPTH: usize = 32;

#[derive(Clone)]
pub(super) struct Wanted {
    pub(super) path: PathBuf,
    pub(super) scope: Scope,
    pub(super) gate: Gate,
    /// Known from where the file is. Otherwise its shape tells.
    pub(super) dialect: Option<Dialect>,
    /// Whether it may be absent. Only a file that the program names must be there.
    pub(super) optional: bool,
    /// The folder of the discovered project file that it is, or that includes it.
    pub(super) project: Option<Arc<Anchor>>,
    pub(super) terms: Terms,
}

pub(super) struct File {
    pub(super) origin: Arc<Origin>,
    pub(super) scope: Scope,
    pub(super) terms: Terms,
    pub(super) text: Arc<str>,
    pub(super) document: Arc<Node>,
    /// What was wrong with reading it. An error here fails the load in every dialect.
    pub(super) problems: Vec<(Severity, Problem)>,
}

/// What files held, by path. `None` is no file.
pub(crate) type Texts = foldhash::HashMap<PathBuf, Option<Arc<str>>>;

#[derive(Default)]
pub(super) struct Files<'e> {
    earlier: Earlier<'e>,
    /// The files that have been emptied, cut off or deleted since they were last good.
    pub(super) losses: Vec<Diagnostic>,
    /// Each after the files that it includes.
    pub(super) read: Vec<File>,
    pub(super) watch: Watch,
    pub(super) limits: Limits,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// What has been read, or is to be taken in place of what a file now holds.
    pub(super) texts: Texts,
    /// By real path, how each file was first wanted.
    met: foldhash::HashMap<PathBuf, Wanted>,
    /// The real paths of the files that are being read, outermost first.
    open: Vec<PathBuf>,
}

fn problem(code: &'static str, message: impl Into<String>) -> Problem {
    Problem { line: 0, code, message: message.into() }
}

/// `path` as seen from `folder`, or from the home folder after `~/`.
pub(super) fn resolve(folder: &Path, path: &str) -> PathBuf {
    let at_home = path.strip_prefix("~/").and_then(|rest| Some(etcetera::home_dir().ok()?.join(rest)));
    at_home.unwrap_or_else(|| folder.join(path.trim_start_matches("./")))
}

impl Wanted {
    /// A file that may be absent.
    pub(super) fn new(path: PathBuf, scope: Scope, gate: Gate, dialect: Option<Dialect>) -> Self {
        Self { path, scope, gate, dialect, optional: true, project: None, terms: Terms::default() }
    }

    /// Whether the file's hooks would have more standing like this than as `earlier`.
    fn outranks(&self, earlier: &Self) -> bool {
        let rank = |wanted: &Self| (wanted.scope, wanted.gate == Gate::Approval);
        rank(self) < rank(earlier) && self.terms.is_plain()
    }

    /// Whether the file has to be read again, since one of the two entries leaves out or weakens some of it.
    fn differs(&self, earlier: &Self) -> bool {
        !earlier.terms.is_plain() && earlier.terms != self.terms || self.scope < earlier.scope
    }

    /// A managed settings file is that, even when the program names it among others.
    fn is_managed_settings(&self) -> bool {
        let is_part = self.path.parent().is_some_and(|folder| folder.ends_with("managed-settings.d"));
        is_part || ["managed-settings.json", "syntic/managed.json"].iter().any(|name| self.path.ends_with(name))
    }

    fn is_plugin_manifest(&self) -> bool {
        self.path.ends_with("plugin.json")
    }
}

impl File {
    fn empty(wanted: &Wanted) -> Self {
        let dialect = wanted.dialect.unwrap_or(Dialect::Native);
        Self {
            origin: Arc::new(Origin {
                file: Some(wanted.path.clone()),
                dialect,
                gate: wanted.gate,
                project: wanted.project.clone(),
            }),
            scope: wanted.scope,
            terms: wanted.terms.clone(),
            text: Arc::default(),
            document: Arc::default(),
            problems: Vec::new(),
        }
    }

    fn failed(wanted: &Wanted, problem: Problem) -> Self {
        Self { problems: vec![(Severity::Error, problem)], ..Self::empty(wanted) }
    }

    fn parse(wanted: &Wanted, text: Arc<str>) -> Self {
        let dialect_of = |document: &Node| wanted.dialect.unwrap_or_else(|| Dialect::of(document, &wanted.path));
        let as_gitagent = || {
            let (mended, warnings) = gitagent::mend(&text)?;
            let document = document::parse(&mended, false).ok()?;
            (dialect_of(&document) == Dialect::GitAgent).then_some((document, warnings))
        };
        let is_json = wanted.path.extension().is_some_and(|extension| extension == "json" || extension == "jsonc");
        let parsed = if settings::has_front_matter(&wanted.path) {
            document::parse(&settings::front_matter(&text), false).map(|document| (document, Vec::new()))
        } else {
            as_gitagent().map_or_else(|| Ok((document::parse(&text, is_json)?, Vec::new())), Ok)
        };
        match parsed {
            Ok((document, warnings)) => {
                let file = Self::empty(&Wanted { dialect: Some(dialect_of(&document)), ..wanted.clone() });
                let is_empty = is_blank(&text);
                let empty = "the file is empty, so it guards nothing; if it is to hold no hooks, write `{}` in it";
                let warnings = warnings.into_iter().chain(is_empty.then(|| problem("empty-file", empty)));
                let problems = warnings.map(|warning| (Severity::Warning, warning)).collect();
                Self { text, document: document.into(), problems, ..file }
            }
            Err(problem) => Self { text, ..Self::failed(wanted, problem) },
        }
    }

    /// A plugin brings hooks. It has no say in permissions, switches or other hooks' variables.
    fn drop_settings(&mut self) {
        if let Shape::Map(entries) = &mut Arc::make_mut(&mut self.document).shape {
            entries.retain(|entry| entry.key != "env" && !settings::KEYS.contains(&entry.key.as_str()));
        }
    }
}

impl<'e> Files<'e> {
    pub(super) fn new(earlier: Earlier<'e>, stand_ins: Texts) -> Self {
        Self { earlier, texts: stand_ins, ..Self::default() }
    }

    /// `None` if there is no such file. Only a file that the program names may be a pipe, which can hang.
    fn text(&mut self, path: &Path, is_named: bool) -> Checked<Option<Arc<str>>> {
        if let Some(known) = self.texts.get(path) {
            return Ok(known.clone());
        }
        let earlier = self.earlier.text(path);
        Earlier::wait_for_save(path, earlier.as_deref());
        let (text, loss) = self.earlier.weigh(path, earlier, self.text_on_disk(path, is_named)?);
        self.losses.extend(loss.filter(|_| text.is_some() || !is_named));
        self.texts.insert(path.into(), text.clone());
        Ok(text)
    }

    fn text_on_disk(&mut self, path: &Path, is_named: bool) -> Checked<Option<Arc<str>>> {
        let (limit, mut bytes) = (self.limits.policy_bytes, Vec::new());
        let stamp = super::Stamp::of(path);
        let read = if stamp.is_none() && !is_named {
            path.metadata().and(Err(io::Error::other("it is not a regular file")))
        } else {
            std::fs::File::open(path)
                .and_then(|file| file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes))
        };
        self.watch.add(path, stamp, &bytes);
        match read {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                let target = path.read_link().map(|target| format!("it links to {}, which is gone", target.display()));
                target.map_or(Ok(None), |message| Err(problem("missing-file", message)))
            }
            Err(error) => Err(problem("unreadable", format!("the file cannot be read: {error}"))),
            Ok(size) if size > limit => {
                Err(problem("too-large", format!("the file is over {limit} bytes (limits.policy_bytes)")))
            }
            Ok(_) => document::decode(&bytes).map(|text| Some(text.into())),
        }
    }

    /// A file that says where hooks are, such as a list of plugins. It is null if it is absent.
    /// If it cannot be read the load fails, since hooks would be lost with it.
    pub(super) fn manifest(&mut self, path: &Path, scope: Scope) -> Node {
        let parsed = self.text(path, false).and_then(|text| document::parse(&text.unwrap_or_default(), false));
        parsed.unwrap_or_else(|problem| {
            self.read.push(File::failed(&Wanted::new(path.into(), scope, Gate::Open, None), problem));
            Node::default()
        })
    }

    /// The files in a folder that have this extension, by name.
    pub(super) fn list(&mut self, folder: &Path, extension: &str) -> Vec<PathBuf> {
        self.watch.add_folder(folder);
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|own| own == extension) && path.is_file());
        paths.sort();
        paths
    }

    /// Reads a file and those that it includes. Returns whether it exists.
    pub(super) fn read(&mut self, mut wanted: Wanted) -> bool {
        if !wanted.optional && wanted.is_managed_settings() {
            wanted.scope = Scope::Managed;
        }
        let text = match self.text(&wanted.path, !wanted.optional) {
            Ok(Some(text)) => Ok(text),
            Ok(None) if wanted.optional => return false,
            Ok(None) => Err(problem("missing-file", "there is no such file; check the path, or run `hookline init`")),
            Err(problem) => Err(problem),
        };
        let real = wanted.path.canonicalize().unwrap_or_else(|_| wanted.path.clone());
        if !self.meet(&real, &wanted) {
            return true;
        }
        let mut file = text.map_or_else(|problem| File::failed(&wanted, problem), |text| File::parse(&wanted, text));
        self.open.push(real);
        match file.origin.dialect {
            Dialect::Native => self.follow_native(&mut file, &wanted),
            dialect if dialect.is_settings() && wanted.is_plugin_manifest() => self.follow_manifest(&mut file, &wanted),
            _ => {}
        }
        self.open.pop();
        self.read.push(file);
        true
    }

    /// Whether to read the file now. Each counts once, in the widest scope that wants it, so that a project cannot
    /// demote another scope's file by including it or linking to it.
    fn meet(&mut self, real: &Path, wanted: &Wanted) -> bool {
        if let Some(earlier) = self.met.get(real) {
            if !wanted.outranks(earlier) {
                return wanted.differs(earlier);
            }
            self.read.retain(|file| file.origin.file.as_ref() != Some(&earlier.path));
        }
        self.met.insert(real.into(), wanted.clone());
        true
    }

    /// Reads the hook files of the plugin in `folder`.
    pub(super) fn read_plugin(&mut self, folder: &Path, names: &[&str], parent: &Wanted) {
        let start = self.read.len();
        for name in names {
            self.read(Wanted { path: folder.join(name), optional: true, ..parent.clone() });
        }
        self.read.iter_mut().skip(start).for_each(File::drop_settings);
    }

    fn follow_native(&mut self, file: &mut File, wanted: &Wanted) {
        file.problems.extend(self.apply_limits(file.document.get("limits"), wanted));
        let folder = wanted.path.parent().unwrap_or(Path::new("."));
        let parent = Wanted { dialect: None, ..wanted.clone() };
        for entry in file.document.get("use").items() {
            file.problems.extend(self.use_pack(entry, &parent).err().map(|problem| (Severity::Error, problem)));
        }
        for entry in file.document.get("include").items() {
            file.problems.extend(self.include(entry, folder, &parent).err().map(|problem| (Severity::Error, problem)));
        }
    }

    fn use_pack(&mut self, node: &Node, parent: &Wanted) -> Checked<()> {
        let (name, terms) = Terms::of_use(node, &parent.terms)?;
        let pack = Pack::named(name).map_err(|why| node.problem("unknown-pack", why))?;
        let origin =
            Origin { file: None, dialect: Dialect::Native, gate: parent.gate, project: parent.project.clone() };
        let is_known = |file: &File| file.scope <= parent.scope && file.terms.is_plain() && *file.text == *pack.rules();
        // A project may use a pack that a wider scope already has in full.
        if self.read.iter().any(|file| is_known(file) && file.origin.project == parent.project) {
            return Ok(());
        }
        let (text, document) = (pack.rules().into(), pack.document().into());
        self.read.push(File {
            origin: Arc::new(origin),
            scope: parent.scope,
            terms,
            text,
            document,
            problems: Vec::new(),
        });
        self.check_exceptions(node, self.read.len() - 1)
    }

    /// An exception that names no hook of the files from `first` on is a slip.
    fn check_exceptions(&self, entry: &Node, first: usize) -> Checked<()> {
        let files = self.read.get(first..).unwrap_or_default();
        if files.is_empty() || files.iter().any(|file| file.origin.dialect != Dialect::Native) {
            return Ok(());
        }
        let ids =
            || files.iter().flat_map(|file| file.document.get("hooks").items()).filter_map(|it| it.get("id").text());
        for (node, id) in entry.get("except").items().iter().filter_map(|node| Some((node, node.text()?))) {
            if !id.contains(':') && !ids().any(|known| Wildcard::stars(id).matches(known)) {
                return Err(
                    node.problem("unknown-hook", format!("no hook here has the id `{id}`{}", suggestion(id, ids())))
                );
            }
        }
        Ok(())
    }

    /// A plugin has `hooks/hooks.json`, and the files that its manifest names, both from the plugin's own folder.
    fn follow_manifest(&mut self, file: &mut File, wanted: &Wanted) {
        let beside = wanted.path.parent().unwrap_or(Path::new("."));
        let is_nested = beside.ends_with(".claude-plugin") || beside.ends_with(".syntic-plugin");
        let folder = beside.parent().filter(|_| is_nested).unwrap_or(beside);
        let parent = Wanted { dialect: Some(file.origin.dialect), ..wanted.clone() };
        self.read_plugin(folder, &["hooks/hooks.json"], &parent);
        let start = self.read.len();
        for name in file.document.get("hooks").items().iter().filter(|item| item.text().is_some()) {
            // One plugin's slip must not take the other scopes down with it.
            file.problems.extend(self.include(name, folder, &parent).err().map(|it| (Severity::Warning, it)));
        }
        self.read.iter_mut().skip(start).chain([file]).for_each(File::drop_settings);
    }

    /// Limits bind every hook, so only the widest scope that holds anything may set them.
    fn apply_limits(&mut self, limits: &Node, wanted: &Wanted) -> Option<(Severity, Problem)> {
        let ignored = |message| Some((Severity::Warning, limits.problem("ignored-field", message)));
        let is_further_up = |file: &File| {
            file.origin.project.is_some() && wanted.project.is_some() && file.origin.project != wanted.project
        };
        let is_wider = |file: &File| (file.scope < wanted.scope || is_further_up(file)) && !file.document.is_null();
        if !limits.is_null() && self.read.iter().any(is_wider) {
            return ignored(
                "`limits` is ignored here, since it would bind a wider scope's hooks; set it in that scope",
            );
        }
        let records = self.limits.audit_records;
        if let Err(problem) = native::limits(limits, &mut self.limits) {
            return Some((Severity::Error, problem));
        }
        // The audit trail is the user's, and spans projects.
        if wanted.gate == Gate::Approval && self.limits.audit_records < records {
            self.limits.audit_records = records;
            return ignored("a project cannot shorten the audit trail; set `audit_records` in the user's own file");
        }
        None
    }

    fn include(&mut self, node: &Node, folder: &Path, parent: &Wanted) -> Checked<()> {
        let ((name, terms), first) = (Terms::of_include(node, &parent.terms)?, self.read.len());
        let path = resolve(folder, name);
        if path.canonicalize().is_ok_and(|real| self.open.contains(&real)) {
            let message = format!("including `{name}` leads in a cycle; remove one of the includes");
            return Err(node.problem("include-cycle", message));
        }
        if self.open.len() > MAX_INCLUDE_DEPTH {
            let message = format!("includes are nested over {MAX_INCLUDE_DEPTH} deep; list the files in one place");
            return Err(node.problem("too-large", message));
        }
        if !self.read(Wanted { path, optional: true, terms, ..parent.clone() }) {
            let message = format!("`{name}` does not exist in {}; add it, or mend the path", folder.display());
            return Err(node.problem("missing-file", message));
        }
        self.check_exceptions(node, first)
    }
}

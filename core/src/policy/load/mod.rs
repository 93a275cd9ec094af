//! Files to hooks: which files, in which scope, and what holds across them.

mod discover;
mod earlier;
mod file;
mod ids;
pub(crate) mod packs;
mod protection;
mod terms;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

pub use discover::Discovery;
use discover::Folders;
pub(crate) use discover::managed_file;
pub use discover::{project_file, user_file};
pub(crate) use earlier::Earlier;
pub(crate) use file::Texts;
use file::{File, Files, Wanted};
pub(crate) use protection::written_masks;
use serde_json::Value;
pub(crate) use watch::{Stamp, Watch};

use crate::event::limits::Limits;
use crate::matching::matcher::Surroundings;
use crate::matching::paths::{self, Anchor};
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::dialect::settings::Switches;
use crate::policy::dialect::{Compiler, native};
use crate::policy::document::Node;
use crate::policy::hook::{Dialect, Evaluator, FunctionId, Gate, Hook, Origin, Scope};
use crate::system::store::Store;

/// Where a policy comes from, and where its state is kept.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Files of any dialect. They are trusted.
    pub files: Vec<PathBuf>,
    /// Whether to read the managed, user and project scopes.
    pub discover: Option<Discovery>,
    /// Session rules, each in the form of an entry of `hooks`.
    pub rules: Vec<Value>,
    /// The project root. By default, the working directory, or the folder in which discovery finds a project file.
    pub root: Option<PathBuf>,
    /// A path, a `postgres://` URL or `memory`. By default, what `HOOKLINE_STORE` names.
    pub store: Option<String>,
    /// If no store is named, use the user's own SQLite file instead of memory. Discovery always does.
    pub persists: bool,
    /// A `limits` map, as in a policy file.
    pub limits: Option<Value>,
}

/// What the files held at one moment.
pub(crate) struct Loaded {
    pub(crate) hooks: Vec<Arc<Hook>>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) around: Surroundings,
    pub(crate) limits: Limits,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The files that have been emptied, cut off or deleted since they were last good.
    pub(crate) losses: Vec<Diagnostic>,
    /// Whether some error is one that fails the load.
    pub(crate) is_broken: bool,
    /// What the trusted files have set up, for hooks that are given in code.
    session: Context,
    /// The files that have such an error, and what every file held.
    broken: Vec<PathBuf>,
    texts: Texts,
}

#[derive(Clone, Default)]
struct Context {
    vocabulary: usize,
    evaluator: Option<Arc<Evaluator>>,
}

/// Reads the policy. `start` is the absolute folder that relative paths and discovery start from.
/// `stand_ins` take the place of their files, which are then neither read nor watched.
pub(crate) fn load(
    options: &Options,
    start: &std::path::Path,
    store: &Store,
    earlier: Earlier<'_>,
    stand_ins: Texts,
) -> (Loaded, Watch) {
    let home = etcetera::home_dir().map_or_else(|_| "/nonexistent".into(), |home| paths::text(&home));
    let mut files = Files::new(earlier, stand_ins);
    let given = options.limits.as_ref().map(Node::from).unwrap_or_default();
    let wrong_limits = native::limits(&given, &mut files.limits).err();
    let Folders { root, repository, cwd } = match &options.discover {
        Some(discovery) => discovery.read(start, &mut files),
        None => Folders { root: start.into(), repository: start.into(), cwd: start.into() },
    };
    for path in &options.files {
        files.read(Wanted { optional: false, ..Wanted::new(path.clone(), Scope::Project, Gate::Open, None) });
    }
    files.read.sort_by_key(|file| file.scope);

    let (other, root, cwd) = ((repository != root).then_some(repository), Anchor::new(&root), paths::text(&cwd));
    let repository = other.map_or_else(|| root.clone(), |folder| Anchor::new(&folder));
    let (ignores_case, vocabularies) = (root.ignores_case(), vec![Default::default()]);
    let mut loaded = Loaded {
        hooks: Vec::new(),
        files: files.read.iter().filter_map(|file| file.origin.file.clone()).collect(),
        around: Surroundings { root, repository, cwd, home, ignores_case, vocabularies },
        losses: std::mem::take(&mut files.losses),
        limits: files.limits,
        diagnostics: std::mem::take(&mut files.diagnostics),
        is_broken: wrong_limits.is_some(),
        session: Context::default(),
        broken: Vec::new(),
        texts: std::mem::take(&mut files.texts),
    };
    loaded
        .diagnostics
        .extend(wrong_limits.map(|problem| Diagnostic::new(Severity::Error, problem.code, problem.message)));
    let mut context = Context::default();
    let mut hooks = Vec::new();
    // A file in a subfolder is narrower than one above it, and has no say in how that one's hooks read a call.
    let is_beside =
        |a: &File, b: &File| a.origin.project.as_ref().zip(b.origin.project.as_ref()).is_none_or(|(a, b)| a == b);
    for layer in files.read.chunk_by(|a, b| a.scope == b.scope && is_beside(a, b)) {
        hooks.extend(loaded.compile_layer(layer, &files.read, &mut context));
        if layer.iter().all(|file| file.origin.gate != Gate::Approval) {
            loaded.session = context.clone();
        }
    }
    ids::number_repeats(&mut hooks);
    loaded.hooks = ids::replace_in_clio(hooks, &mut loaded.diagnostics);
    let protection = protection::hooks(
        &loaded,
        files.watch.paths().chain(loaded.texts.keys().map(AsRef::as_ref)),
        store,
        options.discover.is_some(),
    );
    loaded.hooks.extend(protection);
    (loaded, files.watch)
}

impl Loaded {
    /// Compiles the files of one scope, which share a vocabulary and an evaluator.
    fn compile_layer(&mut self, layer: &[File], all: &[File], context: &mut Context) -> Vec<Hook> {
        let is_native = |file: &&File| file.origin.dialect == Dialect::Native && !file.terms.observes;
        let mut problems: Vec<_> = layer.iter().map(|file| file.problems.clone()).collect();
        if layer.iter().filter(is_native).any(|file| file.document.has("programs") || file.document.has("tools")) {
            let mut vocabulary = self.around.vocabularies[context.vocabulary].clone();
            for (file, problems) in layer.iter().zip(&mut problems).filter(|(file, _)| is_native(file)) {
                problems.extend(native::extend(&file.document, &mut vocabulary).err().map(|it| (Severity::Error, it)));
            }
            context.vocabulary = self.around.vocabularies.len();
            self.around.vocabularies.push(vocabulary);
        }
        let mut compilers: Vec<_> = layer
            .iter()
            .map(|file| Compiler::new(Arc::clone(&file.origin), file.scope, &file.text, &self.around))
            .collect();
        for (file, compiler) in layer.iter().zip(&mut compilers).filter(|(file, _)| is_native(file)) {
            context.evaluator = compiler
                .attempt(|compiler| native::evaluator(&file.document, compiler))
                .flatten()
                .or(context.evaluator.take());
        }
        let mut hooks = Vec::new();
        for ((file, mut compiler), problems) in layer.iter().zip(compilers).zip(problems) {
            let dialect = file.origin.dialect;
            let kin: Vec<_> = all
                .iter()
                .filter(|it| it.origin.dialect == dialect && !it.terms.observes)
                .map(|it| (it.scope, &*it.document))
                .collect();
            (compiler.vocabulary, compiler.evaluator) = (context.vocabulary, context.evaluator.clone());
            compiler.observes = file.terms.observes;
            compiler.is_pack = file.origin.file.is_none();
            compiler.switches = Switches::of(file.scope, &kin);
            let mut is_broken = problems.iter().any(|(severity, _)| *severity == Severity::Error);
            problems.into_iter().for_each(|(severity, problem)| compiler.report(severity, problem));
            dialect.compile(&file.document, &mut compiler);
            if dialect == Dialect::Native {
                compiler.check_ids();
                is_broken |= compiler.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
            }
            self.is_broken |= is_broken;
            self.broken.extend(file.origin.file.clone().filter(|_| is_broken));
            compiler.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
            compiler.diagnostics.dedup();
            self.diagnostics.append(&mut compiler.diagnostics);
            hooks.extend(compiler.hooks.into_iter().filter(|hook| !file.terms.leaves_out(&hook.id)));
        }
        hooks
    }

    /// Compiles rules, or callbacks' options, that are given in code.
    pub(crate) fn session_hooks<'v>(
        &self,
        entries: impl Iterator<Item = (&'v Value, Option<FunctionId>)>,
    ) -> (Vec<Option<Hook>>, Vec<Diagnostic>) {
        let compiler = |dialect| {
            let mut compiler = Compiler::new(Arc::new(Origin::in_code(dialect)), Scope::Session, "", &self.around);
            (compiler.vocabulary, compiler.evaluator) = (self.session.vocabulary, self.session.evaluator.clone());
            compiler
        };
        let (mut own, mut neo) = (compiler(Dialect::Native), compiler(Dialect::Neo));
        let compile = |(entry, callback): (&Value, _)| {
            let node = Node::from(entry);
            if node.has("event") && node.has("action") {
                Dialect::Neo.compile(&node.into(), &mut neo);
                return neo.hooks.pop();
            }
            own.observes = false;
            own.attempt(|compiler| native::hook(&node, callback, compiler)).flatten()
        };
        let hooks = entries.map(compile).collect();
        (hooks, [own.diagnostics, neo.diagnostics].concat())
    }

    /// These texts, for a later load to compare the files with.
    pub(crate) fn as_earlier(&self) -> Earlier<'_> {
        Earlier::Loaded(&self.texts, &self.losses)
    }

    /// Leaves these texts for later processes to compare the files with.
    pub(crate) fn note_good(&self) {
        for file in &self.files {
            self.texts.get(file).into_iter().flatten().for_each(|text| Earlier::note_good(file, text));
        }
    }

    /// What each file that is broken in `later` held here.
    pub(crate) fn stand_ins(&self, later: &Self) -> Texts {
        // A file may be broken by the loss of one that it includes.
        let gone = self.files.iter().filter(|file| !file.exists());
        later.broken.iter().chain(gone).map(|file| (file.clone(), self.texts.get(file).cloned().flatten())).collect()
    }
}

//! One change to one policy file: worked out, checked, and only then written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::locate::{self, Place};
use super::{Change, file, neo};
use crate::error::Error;
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::policy::dialect::Compiler;
use crate::policy::document::{self, Node, Problem};
use crate::policy::hook::{Dialect, Hook, Origin, Scope};
use crate::policy::load::{self, Loaded, Options};
use crate::system::store::Store;
use crate::text::editor::{Editor, Outline};

/// A change that is ready to be shown, and then applied. The file's comments and layout are kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Edit {
    /// The policy file.
    pub file: PathBuf,
    /// Its text now. It is empty if there is no such file yet.
    pub before: String,
    /// Its text afterwards. It is the same if there is nothing to change.
    pub after: String,
    /// The entry: as it will be, or as it was if it is deleted.
    pub rule: Value,
    /// What the change will add to the policy's diagnostics. None is an error.
    pub warnings: Vec<Diagnostic>,
    original: Option<Vec<u8>>,
}

impl Edit {
    /// Works out a change to the policy that `options` describe, and writes nothing. A new rule goes in the file that
    /// they name, or else in that of `scope`: the user's or, by default, the project's.
    ///
    /// It is an error if the change would bring an error into the file, or alter anything else in it.
    pub fn plan(options: &Options, scope: Option<Scope>, change: &Change) -> Result<Self, Error> {
        let absolute = |path: &Path| std::path::absolute(path).map_err(|error| unusable(path, error));
        let start = absolute(options.root.as_deref().unwrap_or(".".as_ref()))?;
        let files = options.files.iter().map(|file| absolute(file)).collect::<Result<_, _>>()?;
        let options = Options { files, ..options.clone() };
        let (loaded, _) = load::load(
            &options,
            &start,
            &Store::new(Some("memory"), false)?,
            Default::default(),
            load::Texts::default(),
        );
        match change {
            Change::Add(rule) => {
                let own = neo::is_rule(rule).then(|| compile(&loaded, rule)).transpose()?;
                let scope = scope.or(own.and_then(|compiled| neo::scope(rule, &compiled)));
                Self::add(&loaded, &locate::destination(&options, &start, scope)?, rule)
            }
            Change::Enable(id) | Change::Disable(id) | Change::Delete(id) => {
                Self::alter(&loaded, &locate::entry(&loaded, &options.files, scope, id)?, change)
            }
        }
    }

    /// Writes the file in one step, with its mode, links, encoding and line endings as they were. It is an error if
    /// the file has changed since the plan was made.
    pub fn apply(&self) -> Result<(), Error> {
        if self.before == self.after {
            return Ok(());
        }
        let bytes = file::encode(&self.after, self.original.as_deref().unwrap_or_default());
        crate::system::replace::replace_file(&self.file, self.original.as_deref(), &bytes)
            .map_err(|error| Error::Usage(format!("{} was not written: {error}", self.file.display())))
    }

    pub(super) fn add(loaded: &Loaded, path: &Path, rule: &Value) -> Result<Self, Error> {
        if !rule.is_object() {
            return Err(Error::Usage("a rule is a map, such as `{match: {path: vendor/}, deny: Off limits.}`".into()));
        }
        let draft = Draft::read(loaded, path)?;
        let rule = match (draft.dialect, neo::is_rule(rule)) {
            (Dialect::Native, true) => neo::to_native(rule, &compile(loaded, rule)?)?,
            (Dialect::Native, false) | (Dialect::Neo, true) => rule.clone(),
            (other, _) => {
                return Err(unusable(path, format!("it holds {} hooks, and this rule is not one", other.name())));
            }
        };
        let after = draft.editor().add(draft.outline.as_ref(), locate::list_key(&draft.document), &rule);
        let entries = [draft.entries(), vec![rule.clone()]].concat();
        draft.finish(after, &entries, rule)
    }

    pub(super) fn alter(loaded: &Loaded, place: &Place, change: &Change) -> Result<Self, Error> {
        let draft = Draft::read(loaded, &place.file)?;
        if !matches!(draft.dialect, Dialect::Native | Dialect::Neo | Dialect::Clio) {
            return Err(unusable(&place.file, format!("{} hooks are edited by hand", draft.dialect.name())));
        }
        let root = draft.outline.as_ref();
        let list = locate::list_key(&draft.document).map_or(root, |key| root?.get(key));
        let at = place.among(locate::entries(&draft.document));
        let (list, at) = list.zip(at).filter(|(list, at)| *at < list.children.len()).ok_or_else(|| draft.by_hand())?;
        let (editor, mut entries) = (draft.editor(), draft.entries());
        let (entry, rule) = (&list.children[at].value, entries[at].clone());
        let enables = matches!(change, Change::Enable(_));
        if matches!(change, Change::Delete(_)) {
            entries.remove(at);
            return draft.finish(editor.remove(list, at), &entries, rule);
        }
        if (rule["enabled"] != false) == enables {
            return draft.finish(Some(draft.before.clone()), &entries, rule);
        }
        let mut fields = rule.as_object().cloned().ok_or_else(|| draft.by_hand())?;
        // Without the key, the entry reads as it did when a person trusted it.
        fields.shift_remove("enabled");
        entries[at] = fields.into();
        if enables && let Ok(edit) = draft.finish(editor.unset(entry, "enabled"), &entries, entries[at].clone()) {
            return Ok(edit);
        }
        entries[at]["enabled"] = json!(enables);
        draft.finish(editor.set(entry, "enabled", &json!(enables)), &entries, entries[at].clone())
    }
}

fn unusable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Usage(format!("{} cannot be edited: {why}", path.display()))
}

/// Compiles one native or Neo rule, outside any file.
pub(super) fn compile(loaded: &Loaded, rule: &Value) -> Result<Hook, Error> {
    let (mut hooks, diagnostics) = loaded.session_hooks([(rule, None)].into_iter());
    hooks.pop().flatten().ok_or(Error::Policy(diagnostics))
}

/// A file as it was read.
struct Draft<'d> {
    loaded: &'d Loaded,
    path: &'d Path,
    original: Option<Vec<u8>>,
    before: String,
    is_json: bool,
    document: Node,
    dialect: Dialect,
    outline: Option<Outline>,
}

impl<'d> Draft<'d> {
    fn read(loaded: &'d Loaded, path: &'d Path) -> Result<Self, Error> {
        let broken = |problem: Problem| unusable(path, format!("line {}: {problem}", problem.line));
        let original = file::read(path, loaded.limits.policy_bytes).map_err(|error| unusable(path, error))?;
        let before = document::decode(original.as_deref().unwrap_or_default()).map_err(broken)?.into_owned();
        let is_json = path.extension().is_some_and(|extension| extension == "json" || extension == "jsonc")
            || !before.trim().is_empty() && document::parse(&before, true).is_ok();
        let document = document::parse(&before, is_json).map_err(broken)?;
        let (dialect, outline) = (Dialect::of(&document, path), Outline::of(&before, is_json));
        Ok(Self { loaded, path, original, before, is_json, document, dialect, outline })
    }

    fn editor(&self) -> Editor<'_> {
        Editor { text: &self.before, is_json: self.is_json }
    }

    fn entries(&self) -> Vec<Value> {
        locate::entries(&self.document).iter().map(Node::to_value).collect()
    }

    fn by_hand(&self) -> Error {
        unusable(self.path, "the change would not stay within one entry, as with a YAML anchor; make it by hand")
    }

    /// Accepts the new text only if it holds exactly these entries and all else that the file held, and no new error.
    fn finish(&self, after: Option<String>, entries: &[Value], rule: Value) -> Result<Edit, Error> {
        let after = after.ok_or_else(|| self.by_hand())?;
        let document = document::parse(&after, self.is_json).map_err(|_| self.by_hand())?;
        let rest = |document: &Node| -> Vec<_> {
            let others = document.entries().iter().filter(|it| Some(&*it.key) != locate::list_key(&self.document));
            others.map(|entry| (entry.key.clone(), entry.value.to_json())).collect()
        };
        let found: Vec<_> = locate::entries(&document).iter().map(Node::to_value).collect();
        if found != entries || rest(&document) != rest(&self.document) {
            return Err(self.by_hand());
        }
        let mut known = self.diagnose(&self.before, &self.document);
        let mut is_new = |new: &Diagnostic| {
            let at = known.iter().position(|old| old.message == new.message);
            at.map(|at| known.swap_remove(at)).is_none()
        };
        let (errors, warnings): (Vec<_>, Vec<_>) = self
            .diagnose(&after, &document)
            .into_iter()
            .filter(|diagnostic| is_new(diagnostic))
            .partition(|diagnostic| diagnostic.severity == Severity::Error);
        if !errors.is_empty() {
            return Err(Error::Policy(errors));
        }
        let (before, original) = (self.before.clone(), self.original.clone());
        Ok(Edit { file: self.path.into(), before, after, rule, warnings, original })
    }

    fn diagnose(&self, text: &str, document: &Node) -> Vec<Diagnostic> {
        let dialect = Dialect::of(document, self.path);
        let origin = Arc::new(Origin { file: Some(self.path.into()), ..Origin::in_code(dialect) });
        let mut compiler = Compiler::new(origin, Scope::Project, text, &self.loaded.around);
        dialect.compile(&Arc::new(document.clone()), &mut compiler);
        compiler.check_ids();
        compiler.diagnostics
    }
}

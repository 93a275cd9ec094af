//! What the policy files last held. Against that, a file that is half saved, emptied or deleted shows for what it is.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Texts;
use crate::policy::diagnostic::{Diagnostic, Severity};
use crate::system::store::LocalNote;

/// A file that has shrunk is taken to be whole once it has been left alone this long.
const SAVE_TIME: Duration = Duration::from_millis(200);
/// How long an editor may leave no file there, between moving the old one away and writing the new one.
const RENAME_TIME: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// How long a process that has never seen a deleted file is told of it.
const DELETION_NOTICE: Duration = Duration::from_secs(24 * 60 * 60);

/// Where the last good texts are.
#[derive(Clone, Copy, Default)]
pub(crate) enum Earlier<'e> {
    #[default]
    Unknown,
    /// In this process, with the files that it has already found deleted.
    Loaded(&'e Texts, &'e [Diagnostic]),
    /// In notes that other processes have left. An empty note says that the file has been found deleted.
    Noted,
}

fn note(path: &Path) -> Option<LocalNote> {
    LocalNote::named(&["policy", &path.to_string_lossy()])
}

pub(super) fn is_blank(text: &str) -> bool {
    text.lines()
        .map(str::trim)
        .all(|line| line.is_empty() || line.starts_with('#') || line.starts_with("//") || line == "---")
}

fn has_hooks(text: &str) -> bool {
    !is_blank(text) && text.trim() != "{}"
}

fn about(path: &Path, severity: Severity, code: &'static str, message: &str) -> Diagnostic {
    Diagnostic { file: Some(path.display().to_string()), ..Diagnostic::new(severity, code, message) }
}

impl Earlier<'_> {
    pub(super) fn text(self, path: &Path) -> Option<Arc<str>> {
        match self {
            Self::Unknown => None,
            Self::Loaded(texts, _) => texts.get(path).cloned().flatten(),
            Self::Noted => note(path)?.read().map(Arc::from),
        }
    }

    /// Leaves the text of a good file for the processes that come later.
    pub(crate) fn note_good(path: &Path, text: &str) {
        let note = note(path).filter(|note| !is_blank(text) && note.read().as_deref() != Some(text));
        // Without the note, an emptied file is still reported.
        let _ = note.map(|note| note.write(text));
    }

    /// Waits while the file looks as it does in the middle of a save.
    pub(super) fn wait_for_save(path: &Path, earlier: Option<&str>) {
        let (started, earlier_size) = (Instant::now(), earlier.map_or(0, str::len) as u64);
        let is_being_saved = || match path.metadata() {
            Err(_) => earlier_size > 0 && started.elapsed() < RENAME_TIME,
            Ok(file) => {
                let age = file.modified().ok().and_then(|time| time.elapsed().ok());
                file.is_file() && file.len() < earlier_size.max(1) && age.is_some_and(|age| age < SAVE_TIME)
            }
        };
        while is_being_saved() && started.elapsed() < LONGEST_WAIT {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// The text to go by, given what the file holds `now`, and what to report of that.
    pub(super) fn weigh(
        self,
        path: &Path,
        earlier: Option<Arc<str>>,
        now: Option<Arc<str>>,
    ) -> (Option<Arc<str>>, Option<Diagnostic>) {
        let Some(now) = now else {
            let gone = "the file has been deleted, and its hooks no longer apply; restore it, or write `{}` in it";
            let report = about(path, Severity::Error, "missing-file", gone);
            return (None, self.is_deleted(path, earlier.as_deref(), &report).then_some(report));
        };
        let is_cut_off = |earlier: &str| {
            let rest = earlier.strip_prefix(&*now).filter(|_| !now.ends_with('\n'));
            rest.is_some_and(|rest| !rest.starts_with(['\r', '\n', ' ']) && rest.trim().contains('\n'))
        };
        let stays = "so its last good text stays in force";
        let (code, message) = match earlier.as_deref().filter(|earlier| has_hooks(earlier)) {
            Some(_) if is_blank(&now) => (
                "empty-file",
                format!("the file has become empty, {stays}; if it is to hold no hooks, write `{{}}` in it"),
            ),
            Some(earlier) if is_cut_off(earlier) => (
                "cut-off",
                format!("the file ends in the middle of a line that it held before, {stays}; save it again"),
            ),
            _ => return (Some(now), None),
        };
        (earlier, Some(about(path, Severity::Error, code, &message)))
    }

    fn is_deleted(self, path: &Path, earlier: Option<&str>, report: &Diagnostic) -> bool {
        let had_hooks = earlier.is_some_and(has_hooks);
        match self {
            Self::Unknown => false,
            Self::Loaded(_, reported) => had_hooks || reported.contains(report),
            Self::Noted => earlier.zip(note(path)).is_some_and(|(earlier, note)| {
                if had_hooks {
                    let _ = note.write("");
                } else if !earlier.is_empty() || note.age() > Some(DELETION_NOTICE) {
                    note.remove();
                    return false;
                }
                true
            }),
        }
    }
}

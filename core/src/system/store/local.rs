//! Small files in the user's state folder, for what a process must know even when the store cannot tell it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::system::platform;
use crate::text::json;

/// As long as the store keeps what such a file stands for.
const KEPT: Duration = Duration::from_secs(31 * 24 * 60 * 60);
const EXTENSION: &str = "note";

/// One such file, which need not exist.
pub(crate) struct LocalNote(PathBuf);

impl LocalNote {
    /// The note that these words name. There is none without a home folder.
    pub(crate) fn named(words: &[&str]) -> Option<Self> {
        let name = &json::fingerprint(&words.into())[..32];
        Some(Self(super::user_store().ok()?.with_file_name(name).with_extension(EXTENSION)))
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.exists()
    }

    pub(crate) fn read(&self) -> Option<String> {
        std::fs::read_to_string(&self.0).ok()
    }

    /// The time since it was written.
    pub(crate) fn age(&self) -> Option<Duration> {
        age_of(&self.0)
    }

    /// An empty note takes no room, so it can be written to a full disk.
    pub(crate) fn write(&self, text: &str) -> io::Result<()> {
        let folder = self.0.parent().unwrap_or(&self.0);
        platform::keep_private(&mut std::fs::DirBuilder::new()).recursive(true).create(folder)?;
        let mut draft = tempfile::Builder::new().prefix(".hookline").tempfile_in(folder)?;
        draft.write_all(text.as_bytes())?;
        draft.persist(&self.0).map_err(|failed| failed.error)?;
        // About one write in sixteen clears old notes away.
        if self.0.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"0")) {
            let notes = folder.read_dir()?.flatten().map(|entry| entry.path());
            let is_old =
                |path: &PathBuf| path.extension().is_some_and(|it| it == EXTENSION) && age_of(path) > Some(KEPT);
            notes.filter(is_old).for_each(|path| Self(path).remove());
        }
        Ok(())
    }

    pub(crate) fn remove(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

fn age_of(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

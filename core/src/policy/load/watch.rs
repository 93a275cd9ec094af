//! Noticing that a file has changed, with one `stat` for each. A watcher would need a thread, and misses renames.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use crate::system::platform;

/// File times come from a coarse clock: a second edit this soon after the first may leave them as they were.
const CLOCK_GRAIN: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode, and when it last changed.
    identity: (u64, (i64, i64)),
}

impl Stamp {
    /// `None` unless there is a regular file.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(Metadata::is_file).map(Self::from)
    }

    /// A folder's stamp changes when a file is added to it or taken out.
    fn of_folder(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(Metadata::is_dir).map(Self::from)
    }

    /// Whether the file could change again without its stamp showing it.
    pub(crate) fn is_fresh(&self) -> bool {
        self.modified.is_some_and(|modified| modified.elapsed().is_ok_and(|age| age < CLOCK_GRAIN))
    }
}

impl From<Metadata> for Stamp {
    fn from(file: Metadata) -> Self {
        let identity = (platform::file_id(&file), platform::changed(&file));
        Self { size: file.len(), modified: file.modified().ok(), identity }
    }
}

struct Watched {
    path: PathBuf,
    stamp: Option<Stamp>,
    /// What it held, if its stamp was too fresh to rely on.
    bytes: Option<Vec<u8>>,
    is_settled: AtomicBool,
}

impl Watched {
    fn has_changed(&self) -> bool {
        if Stamp::of(&self.path) != self.stamp {
            return true;
        }
        if self.is_settled.load(Ordering::Relaxed) {
            return false;
        }
        let is_old = !self.stamp.is_some_and(|stamp| stamp.is_fresh());
        let differs = std::fs::read(&self.path).ok() != self.bytes;
        self.is_settled.store(is_old && !differs, Ordering::Relaxed);
        differs
    }
}

/// The files that a policy was read from, those that were looked for in vain, and the folders that were listed.
#[derive(Default)]
pub(crate) struct Watch {
    files: Vec<Watched>,
    folders: Vec<(PathBuf, Option<Stamp>)>,
}

impl Watch {
    /// `stamp` was taken before `bytes` were read.
    pub(super) fn add(&mut self, path: &Path, stamp: Option<Stamp>, bytes: &[u8]) {
        let bytes = stamp.filter(|stamp| stamp.is_fresh() && stamp.size == bytes.len() as u64).map(|_| bytes.to_vec());
        self.files.push(Watched { path: path.into(), stamp, is_settled: bytes.is_none().into(), bytes });
    }

    /// Call it before the folder is listed.
    pub(super) fn add_folder(&mut self, path: &Path) {
        self.folders.push((path.into(), Stamp::of_folder(path)));
    }

    pub(crate) fn join(&mut self, other: Self) {
        self.files.extend(other.files);
        self.folders.extend(other.folders);
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|watched| watched.path.as_path())
    }

    pub(crate) fn has_changed(&self) -> bool {
        self.files.iter().any(Watched::has_changed)
            || self.folders.iter().any(|(path, stamp)| Stamp::of_folder(path) != *stamp)
    }
}

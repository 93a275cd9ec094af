//! Which servers have lately left a process waiting. It is kept in files, since `hookline hook` is a new process
//! for each event. They only save time, so a failure to read or write one is ignored.

use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::system::platform;

/// After this, a server gets its full time again. One that is healthy but far away may need that.
const REMEMBERED_FOR: Duration = Duration::from_secs(30);

/// The record of one server. Without a home folder there is no file for it.
pub(super) struct Silence(Option<PathBuf>);

impl Silence {
    pub(super) fn of(server: &str) -> Self {
        let name = utf8_percent_encode(server, NON_ALPHANUMERIC).to_string();
        Self(crate::system::store::user_store().ok().map(|store| store.with_file_name("silent-servers").join(name)))
    }

    pub(super) fn is_recent(&self) -> bool {
        let age = || self.0.as_ref()?.metadata().ok()?.modified().ok()?.elapsed().ok();
        age().is_some_and(|age| age < REMEMBERED_FOR)
    }

    pub(super) fn record(&self) {
        let Some((file, folder)) = self.0.as_ref().and_then(|file| Some((file, file.parent()?))) else { return };
        let _ = platform::keep_private(std::fs::DirBuilder::new().recursive(true)).create(folder);
        let _ = std::fs::write(file, "\n");
    }

    pub(super) fn forget(&self) {
        let _ = self.0.as_ref().map(std::fs::remove_file);
    }
}

//! Which servers have lately left a process waiting. It is kept in files, since `hookline hook` is a new process
//! for each event. They only save time, so a failure to read or write one is ignored.

use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::system::platform;

/// After this, a server gets its full time again. One that is healthy but far away may need that.
const REMEMBERED_FOR: Duration = Duration::from_secs(30);

/// The folder of the records, one for each server. Without a home folder there is none.
pub(super) struct Silences(Option<PathBuf>);

impl Silences {
    pub(super) fn of_user() -> Self {
        Self(crate::system::store::user_store().ok().map(|store| store.with_file_name("silent-servers")))
    }

    fn file(&self, server: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(utf8_percent_encode(server, NON_ALPHANUMERIC).to_string()))
    }

    pub(super) fn is_recent(&self, server: &str) -> bool {
        let age = || self.file(server)?.metadata().ok()?.modified().ok()?.elapsed().ok();
        age().is_some_and(|age| age < REMEMBERED_FOR)
    }

    pub(super) fn record(&self, server: &str) {
        let Some((folder, file)) = self.0.as_ref().zip(self.file(server)) else { return };
        let _ = platform::keep_private(std::fs::DirBuilder::new().recursive(true)).create(folder);
        let _ = std::fs::write(file, "\n");
    }

    pub(super) fn forget(&self, server: &str) {
        let _ = self.file(server).map(std::fs::remove_file);
    }
}

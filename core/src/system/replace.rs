//! Replacing a person's file in one step, with its links, owner and mode kept.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::system::platform;

/// Links that are followed from a file's name to the file itself.
const MAX_LINKS: usize = 40;

/// The file that a link leads to, which need not exist yet.
pub fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}

/// Puts `new` in place of `old`, unless the file now holds something else. A reader sees one or the other.
pub fn replace_file(path: &Path, old: Option<&[u8]>, new: &[u8]) -> io::Result<()> {
    let path = link_target(path);
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Made as any new file is, and not private as a temporary one would be.
    let mut draft = tempfile::Builder::new().prefix(".hookline").make_in(folder, |path| fs::File::create_new(path))?;
    // Windows does not replace a file that is open.
    let _lock = old.map(|old| inherit(&path, old, draft.as_file())).transpose()?.filter(|_| cfg!(unix));
    draft.write_all(new)?;
    draft.as_file().sync_all()?;
    if old.is_some() { draft.persist(&path) } else { draft.persist_noclobber(&path) }.map_err(|it| it.error)?;
    Ok(())
}

/// Gives the draft the file's owner and mode. The handle keeps other editors out until it is dropped.
fn inherit(path: &Path, old: &[u8], draft: &fs::File) -> io::Result<fs::File> {
    let file = fs::File::open(path)?;
    let found = file.metadata()?;
    if found.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    platform::take_over(&file, draft)?;
    if fs::read(path)? != old {
        return Err(io::Error::other("it has changed since it was read; try again"));
    }
    draft.set_permissions(found.permissions())?;
    Ok(file)
}

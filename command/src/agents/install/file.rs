//! Changing someone else's file in one step.

use std::path::Path;
use std::{fs, io};

use crate::failure::Failure;

pub(super) const BYTE_ORDER_MARK: &str = "\u{FEFF}";

fn read_whole(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The file's text, without a byte order mark. `None` if there is no such file.
pub(super) fn read(path: &Path) -> io::Result<Option<String>> {
    Ok(read_whole(path)?.map(|text| text.trim_start_matches(BYTE_ORDER_MARK).into()))
}

/// Replaces the file with what `change` makes of its text, where `None` is no file. Says whether that differs.
pub(super) fn edit(
    path: &Path,
    change: impl FnOnce(Option<&str>) -> Result<Option<String>, String>,
) -> Result<bool, Failure> {
    let untouched = |cause: String| Failure::Refused(format!("{} was left as it is: {cause}", path.display()));
    let before = read_whole(path).map_err(|error| untouched(error.to_string()))?;
    let mark = if before.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK)) { BYTE_ORDER_MARK } else { "" };
    let after = change(before.as_ref().map(|text| &text[mark.len()..])).map_err(untouched)?;
    let after = after.map(|text| format!("{mark}{text}"));
    if after == before {
        return Ok(false);
    }
    match after {
        Some(text) => hookline::internal::replace_file(path, before.as_ref().map(String::as_bytes), text.as_bytes()),
        // Settings are often links into a folder of dotfiles.
        None => remove(&hookline::internal::link_target(path)),
    }
    .map_err(|error| untouched(error.to_string()))?;
    Ok(true)
}

/// Also removes the file's folder if that is now empty, and then an empty `.github` or `.copilot` above it.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    let is_agents = |folder: &Path| [".github", ".copilot"].iter().any(|name| folder.ends_with(name));
    let mut folders = path.ancestors().skip(1);
    for folder in folders.next().into_iter().chain(folders.next().filter(|folder| is_agents(folder))) {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

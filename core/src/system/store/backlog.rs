//! Audit records that wait in files while another process has the SQLite store locked.
//!
//! A verdict that needs no state is not held up by its record, and the record is not lost.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::memory::Memory;
use super::sql::{Connection, Sql};
use super::{Backend, DAY, LogFilter, Mode, Record, Stored, Txn, decode, encode, now, unusable};
use crate::system::platform;

/// The files that one transaction takes in, so that none takes long.
const MOST_AT_ONCE: usize = 256;

pub(super) fn folder(store: &Path) -> PathBuf {
    format!("{}-backlog", store.display()).into()
}

/// Keeps the records that `work` adds.
pub(super) fn add(store: &Path, work: &mut dyn FnMut(&mut dyn Txn) -> Stored<()>) -> Stored<()> {
    let (folder, mut records) = (folder(store), Vec::new());
    Memory::default().transact(Mode::Append, &mut |txn| {
        work(txn)?;
        txn.log(&LogFilter::default()).map(|added| records = added)
    })?;
    let text = encode(&(now(), records))?;
    let write = || -> std::io::Result<()> {
        platform::keep_private(&mut std::fs::DirBuilder::new()).recursive(true).create(&folder)?;
        let nanoseconds = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let mut draft = tempfile::Builder::new().prefix(&format!("{nanoseconds}-")).tempfile_in(&folder)?;
        draft.write_all(text.as_bytes())?;
        let name = draft.path().with_extension("json");
        draft.persist(name).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|error| unusable(folder.display(), error))
}

/// Adds the waiting records to the trail, in a transaction that writes. Gives the files to delete once that is committed.
pub(super) fn take_in(store: &Path, connection: &mut dyn Connection) -> Stored<Vec<PathBuf>> {
    let mut files: Vec<_> =
        folder(store).read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort_unstable();
    files.truncate(MOST_AT_ONCE);
    let mut txn = Sql(connection);
    for file in &files {
        // The mark keeps a file that outlives the commit from counting twice.
        let mark = format!("backlog/{}", file.file_name().unwrap_or_default().display());
        let waiting = std::fs::read_to_string(file).ok().and_then(|text| decode::<(_, Vec<Record>)>("", &text).ok());
        if let Some((time, records)) = waiting.filter(|_| matches!(txn.get(&mark), Ok(None))) {
            txn.insert(time, &records, "", u64::MAX)?;
            txn.put(&mark, String::new(), now() + DAY)?;
        }
    }
    Ok(files)
}

pub(super) fn clear(files: &[PathBuf]) {
    for file in files {
        let _ = std::fs::remove_file(file);
    }
}

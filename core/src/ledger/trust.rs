//! Which hooks may run. An approval covers a hook's configuration and the scripts that it runs.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::matching::{git, paths, secret};
use crate::policy::hook::{Effect, Hook, Scope};
use crate::system::store::{NEVER, Stored, Txn};
use crate::text::json;

/// A script is shown and remembered up to this size. It is fingerprinted whole.
const SHOWN_BYTES: usize = 256 << 10;

/// Whether a hook may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    /// It is as it was approved, or needs no approval.
    Trusted,
    /// It has never been approved.
    New,
    /// It has changed since it was approved.
    Changed,
}

/// All that an approval covers, with credentials masked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// A hash of the configuration and of each script.
    pub fingerprint: String,
    /// The hook's entry as JSON, and any evaluator that it uses.
    pub config: String,
    /// Each script's path and text. The text is `None` if the file is missing.
    pub scripts: Vec<(String, Option<String>)>,
}

/// Gives the path that a file would have in another checkout.
type Moved<'m> = &'m dyn Fn(&Path) -> PathBuf;

/// Feeds a file to `hash`, and returns its start.
fn digest(file: &Path, hash: &mut Sha256) -> Option<Vec<u8>> {
    let mut file = file.is_file().then(|| std::fs::File::open(file).ok()).flatten()?;
    let (mut start, mut block, mut own) = (Vec::new(), vec![0; 64 << 10], Sha256::new());
    loop {
        match file.read(&mut block).ok()? {
            0 => break,
            size => {
                own.update(&block[..size]);
                start.extend_from_slice(&block[..size.min(SHOWN_BYTES.saturating_sub(start.len()))]);
            }
        }
    }
    hash.update(own.finalize());
    Some(start)
}

impl Snapshot {
    /// Reads the scripts afresh. Without `shows`, only the fingerprint is filled in.
    pub(crate) fn of(hook: &Hook, shows: bool) -> Self {
        Self::as_if_at(hook, shows, &|path| path.into())
    }

    /// The same, with each script's path as `moved` gives it.
    fn as_if_at(hook: &Hook, shows: bool, moved: Moved<'_>) -> Self {
        let mut config = hook.config.text().to_owned();
        if let Effect::Judge(judge) = &hook.effect {
            config.extend(judge.evaluator.iter().map(|evaluator| format!("\nevaluator: {}", evaluator.config)));
        }
        let mut hash = Sha256::new();
        let events: Vec<_> = hook.events.iter().map(|kind| kind.name()).collect();
        hash.update(format!("{}\0{}\0{config}\0", hook.origin.dialect.name(), events.join(",")));
        let script = |file: &std::path::PathBuf| {
            hash.update(format!("{}\0", moved(file).display()));
            let start = digest(file, &mut hash).filter(|_| shows);
            (
                file.display().to_string(),
                start.map(|start| secret::mask_script(&String::from_utf8_lossy(&start)).into_owned()),
            )
        };
        let scripts = hook.files().iter().map(script).collect();
        let config = if shows { secret::mask_script(&config).into_owned() } else { String::new() };
        Self { fingerprint: json::hex(&hash.finalize()), config, scripts }
    }
}

/// A hook with no id is known by its entry, so that moving it within its file changes nothing.
fn key(hook: &Hook, root: &str, moved: Moved<'_>) -> String {
    let file = hook.origin.file.as_deref().map(moved).unwrap_or_default();
    let root = paths::text(&moved(hook.origin.project.as_ref().map_or(root, |project| &project.real).as_ref()));
    let name = if hook.is_named {
        hook.id.to_string()
    } else {
        json::fingerprint(&format!("{:?}{}", hook.events, hook.config.text()).into())
    };
    super::key("trust", &[if hook.scope == Scope::Project { &root } else { "" }, &file.to_string_lossy(), &name])
}

/// What was last approved under the hook's name. In a worktree, an approval of the same in the main checkout counts.
pub(crate) fn approved(txn: &mut dyn Txn, hook: &Hook, root: &str) -> Stored<Option<Snapshot>> {
    let own: Option<Snapshot> = super::read(txn, &key(hook, root, &|path| path.into()))?;
    let Some((worktree, main)) = git::worktree(root.as_ref()).filter(|_| hook.scope == Scope::Project) else {
        return Ok(own);
    };
    let moved = |path: &Path| path.strip_prefix(worktree).map_or(path.into(), |rest| main.join(rest));
    Ok(match super::read::<Snapshot>(txn, &key(hook, root, &moved))? {
        Some(there) if there.fingerprint == Snapshot::as_if_at(hook, false, &moved).fingerprint => {
            Some(Snapshot { fingerprint: Snapshot::of(hook, false).fingerprint, ..there })
        }
        there => own.or(there),
    })
}

pub(crate) fn approve(txn: &mut dyn Txn, hook: &Hook, root: &str, snapshot: &Snapshot) -> Stored<()> {
    super::write(txn, &key(hook, root, &|path| path.into()), snapshot, NEVER)
}

pub(crate) fn standing(approved: Option<&Snapshot>, current: &Snapshot) -> Trust {
    match approved {
        None => Trust::New,
        Some(approved) if approved.fingerprint == current.fingerprint => Trust::Trusted,
        Some(_) => Trust::Changed,
    }
}

/// Remembers a hook that is trusted on first sight, unless another process has seen it first.
pub(crate) fn first_sight(txn: &mut dyn Txn, hook: &Hook, root: &str, current: &Snapshot) -> Stored<Trust> {
    match standing(approved(txn, hook, root)?.as_ref(), current) {
        Trust::New => approve(txn, hook, root, current).map(|()| Trust::Trusted),
        trust => Ok(trust),
    }
}

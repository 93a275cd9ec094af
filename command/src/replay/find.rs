//! Place the agents keep their transcripts.

use std::path::{Path, PathBuf};

use hookline::internal::agents::Agent;
use sha2::{Digest, Sha256};

/// Deeper than any agent's folders, and an end to links that lead in a circle.
const MAX_DEPTH: usize = 8;

/// A transcript, and what its place says about it.
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) session: Option<String>,
    /// Empty if the place does not tell.
    pub(crate) cwd: String,
}

impl Source {
    /// Gemini CLI's transcripts do not name their folder, nor a subagent's the session that it is part of.
    fn at(path: PathBuf, root: &str) -> Self {
        let Some(chats) = path.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats")) else {
            return Self { path, session: None, cwd: String::new() };
        };
        let inner = path.parent().filter(|folder| *folder != chats).and_then(Path::file_name);
        // Older versions name a project's folder by a digest of its path.
        let digest: String = Sha256::digest(root).iter().map(|byte| format!("{byte:02x}")).collect();
        let by_digest = chats.parent().is_some_and(|it| it.ends_with(digest)).then(|| root.to_owned());
        let cwd = std::fs::read_to_string(chats.with_file_name(".project_root")).ok().or(by_digest);
        let session = inner.map(|name| name.to_string_lossy().into());
        Self { session, cwd: cwd.unwrap_or_default().trim_end().into(), path }
    }
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn is_transcript(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.ends_with(".jsonl") || name.starts_with("session-") && name.ends_with(".json")) && path.is_file()
}

fn beneath(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let found = |path: PathBuf| match is_transcript(&path) {
        true => vec![path],
        false if depth < MAX_DEPTH => beneath(&path, depth + 1),
        false => Vec::new(),
    };
    children(folder).into_iter().flat_map(found).collect()
}

/// These files, and the transcripts in these folders.
pub(super) fn named(paths: &[PathBuf], root: &str) -> Vec<Source> {
    let files = paths.iter().flat_map(|path| if path.is_dir() { beneath(path, 0) } else { vec![path.clone()] });
    files.map(|path| Source::at(path, root)).collect()
}

/// The transcripts that may be about the project in `root`. Only their rows tell for certain.
pub(super) fn of_project(root: &str) -> Vec<Source> {
    let Ok(home) = etcetera::home_dir() else { return Vec::new() };
    let own_folder = |agent: Agent, levels_up| {
        let settings = agent.translator().user_settings(&home).unwrap_or_default();
        settings.ancestors().nth(levels_up).unwrap_or(&home).to_owned()
    };
    // Claude Code names a folder by its path, with a dash for each other character, and shortens long names.
    let dashed = |unit: u16| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let name: String = root.encode_utf16().take(200).map(dashed).collect();
    let mut folders = children(&own_folder(Agent::Claude, 1).join("projects"));
    folders.retain(|folder| folder.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&name)));
    folders.extend(["sessions", "archived_sessions"].map(|name| own_folder(Agent::Codex, 1).join(name)));
    folders.extend(children(&own_folder(Agent::Gemini, 1).join("tmp")).iter().map(|project| project.join("chats")));
    let copilots = children(&own_folder(Agent::Copilot, 2).join("session-state"));
    let copilots = copilots.iter().map(|session| session.join("events.jsonl")).filter(|path| path.is_file());
    let files = folders.iter().flat_map(|folder| beneath(folder, 0)).chain(copilots);
    files.map(|path| Source::at(path, root)).collect()
}

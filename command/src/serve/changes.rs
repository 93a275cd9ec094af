//! A call's changes to files, as lines of a diff. They are told by the shape of its arguments, whatever the agent.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hookline::Ticket;
use hookline::internal::{MASK, json};
use serde::Serialize;
use serde_json::{Map, Value};
use similar::ChangeTag;

use super::patch;
use crate::diff;

// Names of arguments, in lower case and without `_`.
const PATH: &[&str] = &["filepath", "path", "targetfile", "absolutepath", "notebookpath", "filename", "file"];
const OLD: &[&str] = &["oldstring", "oldstr", "oldtext", "targetcontent"];
const NEW: &[&str] = &["newstring", "newstr", "newtext", "replacementcontent"];
const WHOLE: &[&str] = &["content", "contents", "filetext", "newcontent", "codecontent"];
const INSERTED: &[&str] = &["inserttext", "newstr"];
const CELL: &[&str] = &["newsource"];
const PARTS: &[&str] = &["edits", "replacements", "replacementchunks", "operation"];
const PATCH: &[&str] = &["patch", "patchtext", "diff"];

pub(super) const MASKED_TOO: &str = "A masked value may have changed too.";
/// For one call. After this, a diff is still right but may not be the shortest, and no more files are read.
const TIME: Duration = Duration::from_secs(1);
/// A call with more lines than this is shown as it came.
const MOST_LINES: usize = 50_000;
/// The largest file that is read to number an edit's lines.
const READ_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Added,
    Removed,
    Same,
    Header,
}

#[derive(Serialize)]
pub(super) struct Line {
    pub(super) kind: Kind,
    pub(super) old: Option<usize>,
    pub(super) new: Option<usize>,
    pub(super) text: String,
}

#[derive(Default, Serialize)]
pub(super) struct Change {
    pub(super) path: Option<String>,
    pub(super) notes: Vec<String>,
    /// The arguments that the lines do not show.
    pub(super) rest: Map<String, Value>,
    pub(super) lines: Vec<Line>,
}

/// Reads one call.
struct Reader<'c> {
    tool: String,
    /// The call's project, if it is the one that the server has.
    project: Option<&'c Path>,
    cwd: &'c str,
    deadline: Instant,
}

/// Empty unless the call edits, writes or patches. Then each of its arguments is in some change.
pub(super) fn of(ticket: &Ticket, server_root: &str) -> Vec<Change> {
    let Ticket { tool_name, project, cwd, args, .. } = ticket;
    if args.to_string().matches("\\n").count() > MOST_LINES {
        return Vec::new();
    }
    let project = (project == server_root).then(|| Path::new(project));
    let reader = Reader { tool: tool_name.to_lowercase(), project, cwd, deadline: Instant::now() + TIME };
    match (json::object_in(args), args) {
        (Some(fields), _) => reader.in_fields(fields, None),
        (None, Value::Object(fields)) => reader.in_fields(fields.clone(), None),
        (None, Value::String(text)) if text.starts_with(patch::START) => reader.patch(text, None),
        _ => Vec::new(),
    }
}

fn name_among(fields: &Map<String, Value>, names: &[&str]) -> Option<String> {
    fields.keys().find(|name| names.contains(&name.replace('_', "").to_lowercase().as_str())).cloned()
}

fn take_text(fields: &mut Map<String, Value>, names: &[&str]) -> Option<String> {
    let name = name_among(fields, names)?;
    let text = fields.get(&name)?.as_str()?.to_owned();
    fields.shift_remove(&name);
    Some(text)
}

impl Reader<'_> {
    fn in_fields(&self, mut fields: Map<String, Value>, outer_path: Option<&str>) -> Vec<Change> {
        let own_path = take_text(&mut fields, PATH);
        let path = own_path.as_deref().or(outer_path);
        let mut changes = self.take_changes(&mut fields, path).unwrap_or_default();
        match changes.first_mut() {
            Some(first) if first.rest.is_empty() && (path.is_none() || first.path.as_deref() == path) => {
                first.rest = fields;
            }
            Some(_) => changes.insert(0, Change { path: path.map(String::from), rest: fields, ..Change::default() }),
            None => {}
        }
        changes
    }

    fn take_changes(&self, fields: &mut Map<String, Value>, path: Option<&str>) -> Option<Vec<Change>> {
        if let Some(old) = take_text(fields, OLD) {
            return Some(vec![self.edit(path, &old, &take_text(fields, NEW)?)]);
        }
        if let Some(name) = name_among(fields, PARTS) {
            let parts = match fields.shift_remove(&name)? {
                Value::Array(parts) => parts,
                part => vec![part],
            };
            // One part that cannot be shown as a diff makes the whole call be shown as it came.
            let read = |part: &Value| Some(self.in_fields(part.as_object()?.clone(), path)).filter(|it| !it.is_empty());
            return Some(parts.iter().map(read).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect());
        }
        if let Some(text) = take_text(fields, PATCH) {
            return Some(self.patch(&text, path));
        }
        if self.tool.contains("patch") {
            let (name, _) = fields.iter().find(|(_, it)| it.as_str().is_some_and(|it| it.starts_with(patch::START)))?;
            return Some(self.patch(fields.shift_remove(&name.clone())?.as_str()?, path));
        }
        if let Some(before) = fields.get("insert_line").and_then(Value::as_u64) {
            let lines = self.diff("", &take_text(fields, INSERTED)?, u32::try_from(before).ok()? as usize);
            return Some(vec![Change { path: Some(path?.into()), lines, ..Change::default() }]);
        }
        // A cell that is deleted does not get the text that comes with it.
        if self.tool.contains("notebook") && fields.get("edit_mode").is_none_or(|mode| mode != "delete") {
            let lines = self.diff("", &take_text(fields, CELL)?, 0);
            let notes = vec!["This is the whole new text of one cell.".into()];
            return Some(vec![Change { path: Some(path?.into()), notes, lines, ..Change::default() }]);
        }
        let writes = ["write", "create", "editor", "edit_tool"].iter().any(|word| self.tool.contains(word));
        Some(vec![self.write(path.filter(|_| writes)?, &take_text(fields, WHOLE)?)])
    }

    /// The file and its size, if the server can see it.
    fn file(&self, path: &str) -> Option<(PathBuf, u64)> {
        let file = self.project?.join(self.cwd).join(path).canonicalize().ok()?;
        let size = file.metadata().ok().filter(|it| it.is_file())?.len();
        Some((file, size))
    }

    /// How many lines of the file come before the one place where it has this text.
    fn lines_before(&self, path: &str, old: &str) -> Option<usize> {
        let project = self.project.filter(|_| Instant::now() < self.deadline)?.canonicalize().ok()?;
        // An agent chooses the path, and must not make the server read outside the project.
        let (file, _) = self.file(path).filter(|(file, size)| file.starts_with(project) && *size <= READ_BYTES)?;
        let (text, old) = (std::fs::read_to_string(file).ok()?.replace("\r\n", "\n"), old.replace("\r\n", "\n"));
        let (before, after) = text.split_once(&old)?;
        (!after.contains(&old)).then(|| before.matches('\n').count())
    }

    fn patch(&self, text: &str, path: Option<&str>) -> Vec<Change> {
        patch::read(text, path, |path, old| self.lines_before(path, old))
    }

    fn edit(&self, path: Option<&str>, old: &str, new: &str) -> Change {
        let before = path.and_then(|path| self.lines_before(path, old));
        let lines = self.diff(old, new, before.unwrap_or(0));
        let has_masks = old.contains(MASK) && new.contains(MASK);
        let notes = [
            (before.is_none(), "Lines are counted from the start of the replaced text."),
            (has_masks && old == new, "Only a masked value can have changed."),
            (has_masks && old != new, MASKED_TOO),
            (old.contains("\r\n") != new.contains("\r\n"), "Line endings may change: only one side has CRLF."),
            (old.ends_with('\n') && !new.ends_with('\n') && !new.is_empty(), "The last line break is removed."),
            (!old.ends_with('\n') && new.ends_with('\n'), "A line break is added at the end."),
        ];
        let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()).collect();
        Change { path: path.map(String::from), notes, lines, ..Change::default() }
    }

    fn write(&self, path: &str, text: &str) -> Change {
        let note = match self.file(path) {
            Some((_, size)) => format!("This replaces a file: the server sees {size} bytes at this path."),
            None => "This writes a whole file, and replaces any that the agent has at this path.".into(),
        };
        Change { path: Some(path.into()), notes: vec![note], lines: self.diff("", text, 0), ..Change::default() }
    }

    fn diff(&self, old: &str, new: &str, lines_before: usize) -> Vec<Line> {
        // A lone carriage return must stay in its line, to be marked there.
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let number = |index: Option<usize>| index.map(|index| lines_before + index + 1);
        let line = |change: similar::Change<&str>| Line {
            kind: match change.tag() {
                ChangeTag::Insert => Kind::Added,
                ChangeTag::Delete => Kind::Removed,
                ChangeTag::Equal => Kind::Same,
            },
            old: number(change.old_index()),
            new: number(change.new_index()),
            text: change.value().into(),
        };
        diff::changes(&old, &new, self.deadline).into_iter().map(line).collect()
    }
}

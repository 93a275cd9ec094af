//! A call's changes to files, as lines of a diff. They are told by the shape of its arguments, whatever the agent.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};
use similar::{ChangeTag, TextDiff};

use crate::matching::secret::MASK;
use crate::text::json;

// Names of arguments, in lower case and without `_`.
const PATH: &[&str] = &["filepath", "path", "targetfile", "absolutepath", "filename", "file"];
const OLD: &[&str] = &["oldstring", "oldstr", "oldtext", "targetcontent"];
const NEW: &[&str] = &["newstring", "newstr", "newtext", "replacementcontent"];
const WHOLE: &[&str] = &["content", "contents", "filetext", "codecontent"];
const PARTS: &[&str] = &["edits", "replacements", "replacementchunks", "operation"];
const PATCH: &[&str] = &["patch", "patchtext", "diff"];

const PATCH_START: &str = "*** Begin Patch";
const PATCH_FILES: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
/// After this, a diff is still right but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);
/// The largest file that is read to number an edit's lines.
const READ_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Added,
    Removed,
    Same,
    Header,
}

#[derive(Serialize)]
struct Line {
    kind: Kind,
    old: Option<usize>,
    new: Option<usize>,
    text: String,
}

#[derive(Default, Serialize)]
pub(super) struct Change {
    path: Option<String>,
    notes: Vec<String>,
    /// The arguments that the lines do not show.
    rest: Map<String, Value>,
    lines: Vec<Line>,
}

/// Reads one call.
pub(super) struct Reader<'c> {
    pub(super) tool: &'c str,
    /// The agent's working directory, if its project is the one that the server has.
    pub(super) folder: Option<&'c Path>,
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
    /// Empty unless the call edits, writes or patches. Then each of its arguments is in some change.
    pub(super) fn changes(&self, args: &Value) -> Vec<Change> {
        match (json::object_in(args), args) {
            (Some(fields), _) => self.in_fields(fields, None),
            (None, Value::Object(fields)) => self.in_fields(fields.clone(), None),
            (None, Value::String(text)) if text.starts_with(PATCH_START) => patch(text, None),
            _ => Vec::new(),
        }
    }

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
        let tool = self.tool.to_lowercase();
        if let Some(text) = take_text(fields, PATCH) {
            return Some(patch(&text, path));
        }
        if tool.contains("patch") {
            let (name, _) = fields.iter().find(|(_, it)| it.as_str().is_some_and(|it| it.starts_with(PATCH_START)))?;
            return Some(patch(fields.shift_remove(&name.clone())?.as_str()?, path));
        }
        let writes = ["write", "create", "editor", "edit_tool"].iter().any(|word| tool.contains(word));
        Some(vec![self.write(path.filter(|_| writes)?, &take_text(fields, WHOLE)?)])
    }

    /// The file and its size, if the server can see it.
    fn file(&self, path: &str) -> Option<(PathBuf, u64)> {
        let file = self.folder?.join(path);
        let size = file.metadata().ok().filter(|it| it.is_file())?.len();
        Some((file, size))
    }

    /// How many lines of the file come before the one place where it has this text.
    fn lines_before(&self, path: &str, old: &str) -> Option<usize> {
        let (file, _) = self.file(path).filter(|(_, size)| *size <= READ_BYTES)?;
        let text = std::fs::read_to_string(file).ok()?;
        let (before, after) = text.split_once(old)?;
        (!after.contains(old)).then(|| before.matches('\n').count())
    }

    fn edit(&self, path: Option<&str>, old: &str, new: &str) -> Change {
        let before = path.and_then(|path| self.lines_before(path, old));
        let lines = diff(old, new, before.unwrap_or(0));
        let has_masks = old.contains(MASK) && new.contains(MASK);
        let notes = [
            (before.is_none(), "Lines are counted from the start of the replaced text."),
            (has_masks && old == new, "Only a masked value can have changed."),
            (has_masks && old != new, "A masked value may have changed too."),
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
        Change { path: Some(path.into()), notes: vec![note], lines: diff("", text, 0), ..Change::default() }
    }
}

fn diff(old: &str, new: &str, lines_before: usize) -> Vec<Line> {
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
    TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new).iter_all_changes().map(line).collect()
}

/// The first line numbers in a header such as `@@ -3,2 +3,4 @@`.
fn hunk_start(header: &str) -> Option<(usize, usize)> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" +")?;
    let first = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((first(old)?, first(new)?))
}

/// A unified diff, or a patch in the form of `apply_patch`. No line is left out.
fn patch(text: &str, path: Option<&str>) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut change = Change { path: path.map(String::from), ..Change::default() };
    let (mut old, mut new) = (None, None);
    let lines: Vec<_> = text.lines().collect();
    let starts_file = |at: usize| {
        let starts = |offset: usize, start: &str| lines.get(at + offset).is_some_and(|it| it.starts_with(start));
        starts(0, "--- ") && starts(1, "+++ ") && starts(2, "@@")
    };
    for (at, line) in lines.iter().enumerate() {
        if let Some(path) = PATCH_FILES.iter().find_map(|start| line.strip_prefix(start)) {
            let next = Change { path: Some(path.into()), ..Change::default() };
            changes.push(std::mem::replace(&mut change, next));
            (old, new) = (None, line.starts_with(PATCH_FILES[0]).then_some(1));
        } else if line.starts_with("@@") {
            (old, new) = hunk_start(line).unzip();
        }
        let (kind, text) = match line.split_at_checked(1) {
            _ if starts_file(at) || at > 0 && starts_file(at - 1) => (Kind::Header, *line),
            Some(("+", text)) => (Kind::Added, text),
            Some(("-", text)) => (Kind::Removed, text),
            Some((" ", text)) => (Kind::Same, text),
            _ if line.is_empty() => (Kind::Same, ""),
            _ => (Kind::Header, *line),
        };
        let count = |next: &mut Option<usize>, own: Kind| {
            let number = next.filter(|_| kind == own || kind == Kind::Same)?;
            next.replace(number.saturating_add(1))
        };
        let (old, new) = (count(&mut old, Kind::Removed), count(&mut new, Kind::Added));
        change.lines.push(Line { kind, old, new, text: text.into() });
    }
    changes.push(change);
    changes.retain(|it| it.path.is_some() || it.lines.iter().any(|line| line.text != PATCH_START));
    changes
}

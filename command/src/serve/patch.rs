//! A unified diff, or a patch in the form of `apply_patch`, as a change for each file. No line is left out.

use hookline::internal::MASK;

use super::changes::{Change, Kind, Line, MASKED_TOO};

pub(super) const START: &str = "*** Begin Patch";
const FILES: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];

/// The first line numbers in a header such as `@@ -3,2 +3,4 @@`.
fn hunk_start(header: &str) -> Option<(usize, usize)> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" +")?;
    let first = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((first(old)?, first(new)?))
}

/// The path in a unified diff's header, if these lines begin with one.
fn unified_path<'t>(lines: &[&'t str]) -> Option<&'t str> {
    let [old, new, hunk, ..] = lines else { return None };
    let (old, new) = (old.strip_prefix("--- ")?, new.strip_prefix("+++ ")?);
    let (path, prefix) = if new.starts_with("/dev/null") { (old, "a/") } else { (new, "b/") };
    path.strip_prefix(prefix).unwrap_or(path).split('\t').next().filter(|_| hunk.starts_with("@@"))
}

/// `lines_before` finds a text in the file at a path.
pub(super) fn read(text: &str, path: Option<&str>, lines_before: impl Fn(&str, &str) -> Option<usize>) -> Vec<Change> {
    let mut changes = split(text, path);
    for change in &mut changes {
        number(change, &lines_before);
        let is_masked = |kind| change.lines.iter().any(|line| line.kind == kind && line.text.contains(MASK));
        if is_masked(Kind::Removed) && is_masked(Kind::Added) {
            change.notes.push(MASKED_TOO.into());
        }
    }
    changes
}

fn split(text: &str, path: Option<&str>) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut change = Change { path: path.map(String::from), ..Change::default() };
    let lines: Vec<_> = text.lines().collect();
    let (has_own_headers, mut header_end) = (text.starts_with(START), 0);
    for (at, line) in lines.iter().enumerate() {
        if let Some(path) = FILES.iter().find_map(|start| line.strip_prefix(start)) {
            let next = Change { path: Some(path.into()), ..Change::default() };
            changes.push(std::mem::replace(&mut change, next));
        } else if let Some(named) = unified_path(&lines[at..]).filter(|_| !has_own_headers) {
            header_end = at + 2;
            if path.is_none() {
                // Lines such as `diff --git` come before the header of the file that they are about.
                let end = change.lines.iter().rposition(|it| it.kind != Kind::Header || it.text.starts_with('\\'));
                let lines = change.lines.split_off(end.map_or(0, |at| at + 1));
                let next = Change { path: Some(named.into()), lines, ..Change::default() };
                changes.push(std::mem::replace(&mut change, next));
            }
        }
        let (kind, text) = match line.split_at_checked(1) {
            _ if at < header_end => (Kind::Header, *line),
            Some(("+", text)) => (Kind::Added, text),
            Some(("-", text)) => (Kind::Removed, text),
            Some((" ", text)) => (Kind::Same, text),
            _ if line.is_empty() => (Kind::Same, ""),
            _ => (Kind::Header, *line),
        };
        change.lines.push(Line { kind, old: None, new: None, text: text.into() });
    }
    changes.push(change);
    changes.retain(|it| it.path.is_some() || it.lines.iter().any(|line| line.text != START));
    changes
}

/// A hunk of `apply_patch` does not say where it is, so it is looked for in the file.
fn number(change: &mut Change, lines_before: impl Fn(&str, &str) -> Option<usize>) {
    let (mut growth, mut is_placed) = (0, true);
    // A note such as `\ No newline at end of file` ends no hunk.
    for hunk in change.lines.chunk_by_mut(|_, line| line.kind != Kind::Header || line.text.starts_with('\\')) {
        if hunk.iter().all(|line| line.kind == Kind::Header) {
            continue;
        }
        let in_file = || {
            let old = hunk.iter().filter(|line| matches!(line.kind, Kind::Same | Kind::Removed));
            let old: Vec<_> = old.map(|line| line.text.as_str()).collect();
            let first = lines_before(change.path.as_deref()?, &old.join("\n"))? + 1;
            Some((first, first.saturating_add_signed(growth)))
        };
        let header = &hunk[0].text;
        let start = hunk_start(header).or(header.starts_with(FILES[0]).then_some((1, 1))).or_else(in_file);
        is_placed &= start.is_some();
        let (mut old, mut new) = start.unwrap_or((1, 1));
        for line in hunk {
            let count = |next: &mut usize, own: Kind| {
                [own, Kind::Same].contains(&line.kind).then(|| std::mem::replace(next, next.saturating_add(1)))
            };
            (line.old, line.new) = (count(&mut old, Kind::Removed), count(&mut new, Kind::Added));
            growth += isize::from(line.kind == Kind::Added) - isize::from(line.kind == Kind::Removed);
        }
    }
    if !is_placed {
        change.notes.push("Lines are counted from the start of each part that was not found in the file.".into());
    }
}

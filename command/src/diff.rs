//! The lines in which two texts differ.

use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{Change, ChangeTag, DiffOp};

/// Past this, a diff is still right but may not be the shortest.
const USUAL_TIME: Duration = Duration::from_secs(2);

/// Changes that are near each other, with some lines around them.
pub(crate) struct Hunk<'t> {
    pub(crate) header: String,
    /// Each without its line break, after a `-`, a `+` or a space.
    pub(crate) lines: Vec<(char, &'t str)>,
}

/// The library's `TextDiff` would bring in all its algorithms, which take as long to compile as the matchers do.
fn operations(old: &[&str], new: &[&str], deadline: Instant) -> Vec<DiffOp> {
    let mut found = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut found, old, 0..old.len(), new, 0..new.len(), Some(deadline));
    found.into_inner().into_inner().into_ops()
}

/// Every line of both texts.
pub(crate) fn changes<'t>(old: &[&'t str], new: &[&'t str], deadline: Instant) -> Vec<Change<&'t str>> {
    operations(old, new, deadline).iter().flat_map(|operation| operation.iter_changes(old, new)).collect()
}

pub(crate) fn hunks<'t>(old: &'t str, new: &'t str, context: usize) -> Vec<Hunk<'t>> {
    let (old, new): (Vec<_>, Vec<_>) = (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let line = |change: Change<&'t str>| {
        let sign = match change.tag() {
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
            ChangeTag::Equal => ' ',
        };
        (sign, change.value().lines().next().unwrap_or_default())
    };
    let hunk = |group: Vec<DiffOp>| Hunk {
        header: UnifiedHunkHeader::new(&group).to_string(),
        lines: group.iter().flat_map(|operation| operation.iter_changes(&old[..], &new[..])).map(line).collect(),
    };
    let groups = similar::group_diff_ops(operations(&old, &new, Instant::now() + USUAL_TIME), context);
    groups.into_iter().map(hunk).collect()
}

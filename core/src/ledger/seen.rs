//! The texts that vouch for values in a session, by source.

use super::key;
use crate::system::store::{Stored, Txn, now};

/// Bytes that are kept for one source. Past that the oldest texts are dropped, and vouch for nothing.
const MOST_BYTES: usize = 512 << 10;

pub(crate) fn load(txn: &mut dyn Txn, session: &str, source: &str) -> Stored<Vec<String>> {
    Ok(super::read(txn, &key("seen", &[session, source]))?.unwrap_or_default())
}

/// A text that is cut must not end in the first half of a value.
fn whole_words(text: &str) -> &str {
    match text.len() > MOST_BYTES / 2 {
        true => crate::text::head(text, MOST_BYTES / 2).rsplit_once(' ').unwrap_or_default().0,
        false => text,
    }
}

pub(crate) fn add(txn: &mut dyn Txn, session: &str, source: &str, new: &[String]) -> Stored<()> {
    let (earlier, mut known, mut room) = (load(txn, session, source)?, foldhash::HashSet::default(), MOST_BYTES);
    let newest_first = earlier.iter().chain(new).rev().filter(|text| known.insert(*text)).map(|it| whole_words(it));
    let fits = |text: &&str| room.checked_sub(text.len() + 3).map(|left| room = left).is_some();
    let mut kept: Vec<_> = newest_first.take_while(fits).collect();
    kept.reverse();
    if kept == earlier {
        return Ok(());
    }
    super::write(txn, &key("seen", &[session, source]), &kept, now() + super::session::IDLE)
}

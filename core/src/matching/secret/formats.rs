//! The table of providers' formats, `formats.txt`. It is read when a text first holds something random, and a row's
//! pattern is compiled when its first column is first seen.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

const CLASSES: [(&str, &str); 8] = [
    ("<uuid>", "<hex>{8}(?:-<hex>{4}){3}-<hex>{12}"),
    ("<digit>", "[0-9]"),
    ("<hex>", "[0-9a-fA-F]"),
    ("<lower>", "[a-z0-9]"),
    ("<upper>", "[A-Z0-9]"),
    ("<alnum>", "[A-Za-z0-9]"),
    ("<word>", "[A-Za-z0-9_-]"),
    ("<b64>", "[A-Za-z0-9+/=_-]"),
];

pub(super) struct Format {
    /// The prefix, the text inside the token, or the provider's name.
    pub(super) key: &'static str,
    columns: &'static str,
    regex: OnceLock<Option<Box<Regex>>>,
}

impl Format {
    fn pattern(&self) -> String {
        let written = self.columns.split_ascii_whitespace().next().unwrap_or_default();
        CLASSES.iter().fold(written.to_owned(), |pattern, (name, class)| pattern.replace(name, class))
    }

    /// Where the pattern matches in `text`, a part of one word, if no letter or digit follows.
    pub(super) fn find(&self, text: &str, anchored: Anchored) -> Option<Range<usize>> {
        let compile = || {
            // The faster engines take longer to build than they would save on one word.
            let config = Regex::config().auto_prefilter(false).dfa(false).hybrid(false).onepass(false);
            let pattern = format!("({})(?:[[:punct:]]|$)", self.pattern());
            Regex::builder().configure(config).build(&pattern).ok().map(Box::new)
        };
        let regex = self.regex.get_or_init(compile).as_ref()?;
        let mut slots = [None; 4];
        regex.search_slots(&Input::new(text).anchored(anchored), &mut slots)?;
        Some(slots[2]?.get()..slots[3]?.get())
    }
}

/// The rows of one section of the table.
pub(super) struct Section {
    /// Sorted by their keys' first two bytes.
    rows: Vec<Format>,
    /// For each ASCII byte, the ASCII bytes that follow it at the start of a key.
    pairs: [u128; 128],
}

pub(super) static PREFIXES: LazyLock<Section> = LazyLock::new(|| Section::read("[prefix]"));
pub(super) static INSIDES: LazyLock<Section> = LazyLock::new(|| Section::read("[inside]"));
pub(super) static NAMES: LazyLock<Section> = LazyLock::new(|| Section::read("[name]"));

fn first_pair(text: &str) -> Option<[u8; 2]> {
    text.as_bytes().first_chunk().copied().filter(|pair: &[u8; 2]| pair.is_ascii())
}

impl Section {
    fn read(heading: &str) -> Self {
        let section = include_str!("formats.txt").split_once(&format!("\n{heading}")).unwrap_or_default().1;
        let lines = section.lines().take_while(|line| !line.starts_with('[')).filter(|line| !line.starts_with('#'));
        let row = |(key, columns)| Format { key, columns, regex: OnceLock::new() };
        let mut rows: Vec<_> = lines.filter_map(|line| line.split_once(' ')).map(row).collect();
        rows.sort_unstable_by_key(|row| first_pair(row.key));
        let mut pairs = [0; 128];
        for [first, second] in rows.iter().filter_map(|row| first_pair(row.key)) {
            pairs[usize::from(first)] |= 1 << second;
        }
        Self { rows, pairs }
    }

    /// The rows whose key starts `text`.
    pub(super) fn starting<'s>(&'s self, text: &'s str) -> impl Iterator<Item = &'s Format> {
        let pair = first_pair(text).filter(|[first, second]| self.pairs[usize::from(*first)] >> second & 1 == 1);
        let rows = pair.map_or(&[][..], |_| &self.rows[self.rows.partition_point(|row| first_pair(row.key) < pair)..]);
        rows.iter().take_while(move |row| first_pair(row.key) == pair).filter(move |row| text.starts_with(row.key))
    }
}

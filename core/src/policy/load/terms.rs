//! The `except` and `mode` of an entry of `use` or `include`. They reach only what that entry brings in.

use crate::matching::wildcard::Wildcard;
use crate::policy::dialect::native::{IncludeSpec, Mode, UseSpec};
use crate::policy::document::{Checked, Node, OneOrMany};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Terms {
    pub(super) observes: bool,
    /// Ids, in which `*` stands for any text.
    except: Vec<String>,
}

impl Terms {
    /// The pack that the entry names, and its terms within the `outer` ones.
    pub(super) fn of_use<'n>(entry: &'n Node, outer: &Self) -> Checked<(&'n str, Self)> {
        match entry.text() {
            Some(name) => Ok((name, outer.clone())),
            None => entry.read().map(|UseSpec { pack, except, mode }| (pack, outer.with(except, mode))),
        }
    }

    pub(super) fn of_include<'n>(entry: &'n Node, outer: &Self) -> Checked<(&'n str, Self)> {
        match entry.text() {
            Some(path) => Ok((path, outer.clone())),
            None => entry.read().map(|IncludeSpec { file, except, mode }| (file, outer.with(except, mode))),
        }
    }

    fn with(&self, except: Option<OneOrMany<&str>>, mode: Option<Mode>) -> Self {
        let more = except.iter().flat_map(|ids| ids.iter()).map(|id| (*id).to_owned());
        Self {
            observes: self.observes || mode == Some(Mode::Observe),
            except: self.except.iter().cloned().chain(more).collect(),
        }
    }

    pub(super) fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn leaves_out(&self, id: &str) -> bool {
        self.except.iter().any(|pattern| Wildcard::stars(pattern).matches(id))
    }
}

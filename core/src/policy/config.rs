//! A hook's entry as JSON text. Few calls need it, so a file's entries are written out on first use.

use std::sync::{Arc, OnceLock};

use super::document::Node;

#[derive(Debug, Default)]
pub(crate) struct Config {
    /// The file, and the entry's position among its `hooks`.
    place: Option<(Arc<Node>, usize)>,
    text: OnceLock<String>,
}

impl Config {
    pub(crate) fn of(json: String) -> Self {
        Self { place: None, text: json.into() }
    }

    pub(crate) fn in_file(document: &Arc<Node>, position: usize) -> Self {
        Self { place: Some((Arc::clone(document), position)), text: OnceLock::new() }
    }

    pub(crate) fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let entry = self.place.as_ref().and_then(|(document, at)| document.get("hooks").items().get(*at));
            entry.map_or_else(|| "{}".into(), Node::to_json)
        })
    }
}

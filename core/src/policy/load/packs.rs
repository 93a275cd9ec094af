//! The policy files that are built in.

use compact_str::CompactString;

use crate::policy::diagnostic::suggestion;
use crate::policy::document::{Entry, Node, Shape};

/// One of those files.
#[derive(Clone, Copy)]
pub struct Pack {
    /// Its name in `use`.
    pub name: &'static str,
    /// A summary in a comment, the rules, and last its `examples`.
    text: &'static str,
    /// Its rules, as `build.rs` has parsed them.
    tree: Tree,
}

/// A [`Node`] that can be a constant.
#[derive(Clone, Copy)]
enum Tree {
    True,
    Text(&'static str),
    List(&'static [Tree]),
    Map(&'static [(&'static str, Tree)]),
}

impl Tree {
    fn to_node(self) -> Node {
        let entry = |(key, value): &(&'static str, Self)| Entry {
            key: CompactString::const_new(key),
            line: 0,
            value: value.to_node(),
        };
        let shape = match self {
            Self::True => Shape::Bool(true),
            Self::Text(text) => Shape::Text(CompactString::const_new(text)),
            Self::List(items) => Shape::List(items.iter().map(|item| item.to_node()).collect()),
            Self::Map(entries) => Shape::Map(entries.iter().map(entry).collect()),
        };
        Node { line: 0, shape }
    }
}

macro_rules! packs {
    ($($name:literal)*) => {
        [$(Pack {
            name: $name,
            text: include_str!(concat!("../../../packs/", $name, ".yaml")),
            tree: include!(concat!(env!("OUT_DIR"), "/", $name, ".rs")),
        }),*]
    };
}

impl Pack {
    /// Every pack.
    pub const ALL: &[Self] =
        &packs!["secrets" "files" "git" "shell" "cloud" "containers" "database" "publish" "read-only"];

    /// The pack of this name. The error suggests one.
    pub fn named(name: &str) -> Result<Self, String> {
        let unknown =
            || format!("there is no pack `{name}`{}", suggestion(name, Self::ALL.iter().map(|pack| pack.name)));
        Self::ALL.iter().find(|pack| pack.name == name).copied().ok_or_else(unknown)
    }

    pub(super) fn document(self) -> Node {
        self.tree.to_node()
    }

    /// The file without its examples.
    pub fn rules(self) -> &'static str {
        &self.text[..memchr::memmem::find(self.text.as_bytes(), b"\nexamples:").unwrap_or(self.text.len())]
    }

    /// What it is for, in one line.
    pub fn summary(self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::Pack;
    use crate::policy::document;
    use crate::{Engine, Event, Options};

    #[test]
    fn a_pack_is_what_its_text_says_and_has_no_slips() {
        for pack in Pack::ALL {
            let written = document::parse(pack.rules(), false).unwrap().to_value();
            assert_eq!(pack.document().to_value(), written);
            let rules = written["hooks"].as_array().unwrap().clone();
            let engine = Engine::open(Options { rules, store: Some("memory".into()), ..Options::default() }).unwrap();
            assert_eq!(engine.take_warnings().iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
        }
    }

    /// A new engine reads only the rules that mention a call's programs, and a used one has filed them all.
    #[test]
    fn the_first_call_is_decided_as_a_later_one_is() {
        let folder = tempfile::tempdir().unwrap();
        for pack in Pack::ALL {
            let file = folder.path().join(format!("{}.yaml", pack.name));
            std::fs::write(&file, format!("use: [{}]", pack.name)).unwrap();
            let (root, store) = (Some(folder.path().into()), Some("memory".into()));
            let options = Options { files: vec![file], root, store, ..Options::default() };
            let decide =
                |engine: &Engine, line: &Value| json!(engine.rehearse(Event::call("Bash", json!({"command": line}))));
            let used = Engine::open(options.clone()).unwrap();
            decide(&used, &"true; ".repeat(100).into());
            let examples = document::parse(pack.text, false).unwrap().get("examples").to_value();
            for line in examples.as_object().unwrap().values().flat_map(|lines| lines.as_array().unwrap()) {
                assert_eq!(decide(&Engine::open(options.clone()).unwrap(), line), decide(&used, line), "{line}");
            }
        }
    }
}

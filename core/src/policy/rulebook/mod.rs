//! Adding, enabling, disabling and deleting rules: in a policy file by an [`Edit`], and at an agent's request by
//! [`Engine::call_rules_tool`](crate::Engine::call_rules_tool).
//!
//! ```
//! use hookline::Options;
//! use hookline::rulebook::{Change, Edit};
//! use serde_json::json;
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("hookline.yaml");
//! std::fs::write(&file, "hooks: # ours\n")?;
//!
//! let options = Options { files: vec![file.clone()], ..Options::default() };
//! let rule = json!({"match": {"path": "vendor/"}, "deny": "Off limits."});
//! Edit::plan(&options, None, &Change::Add(rule))?.apply()?;
//! assert_eq!(std::fs::read_to_string(file)?, "hooks: # ours\n  - match: { path: vendor/ }\n    deny: Off limits.\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod edit;
mod file;
mod locate;
mod neo;
#[cfg(test)]
mod tests;
mod tool;

pub use edit::Edit;

/// What is to happen to a policy. A hook is named by its id, as listings show it.
#[derive(Clone, Debug)]
pub enum Change {
    /// Add an entry of `hooks`, or a Neo rule.
    Add(serde_json::Value),
    /// Turn a hook on.
    Enable(String),
    /// Turn a hook off, and keep its entry.
    Disable(String),
    /// Remove a hook's entry.
    Delete(String),
}

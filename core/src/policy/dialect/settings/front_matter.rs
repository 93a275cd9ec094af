//! The hooks in the YAML front matter of a skill or a subagent.

use std::path::Path;

use crate::policy::diagnostic::Severity;
use crate::policy::dialect::Compiler;
use crate::policy::document::Node;

pub(crate) fn has_front_matter(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
}

/// The `name` and `hooks` of a Markdown file's front matter, each line where it was. The other fields are blanked:
/// the agent accepts descriptions that are not valid YAML.
pub(crate) fn front_matter(markdown: &str) -> String {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = markdown.lines();
    if !lines.next().is_some_and(is_fence) {
        return String::new();
    }
    let (mut yaml, mut is_kept) = (String::from("\n"), false);
    for line in lines.take_while(|line| !is_fence(line)) {
        if line.starts_with(char::is_alphabetic) {
            is_kept = line.starts_with("hooks:") || line.starts_with("name:");
        }
        yaml.extend([if is_kept { line } else { "" }, "\n"]);
    }
    yaml
}

/// The subagent that this file defines, if it defines one. Its hooks apply to its own events only.
pub(super) fn subagent(document: &Node, compiler: &mut Compiler<'_>) -> Option<String> {
    let file = compiler.origin.file.as_deref().filter(|file| has_front_matter(file) && !file.ends_with("SKILL.md"))?;
    if !compiler.folder.ends_with("/agents") || !document.has("hooks") {
        return None;
    }
    let name = document.get("name").text().or(file.file_stem()?.to_str())?.to_owned();
    let message = format!("these hooks run only on events whose `agent_type` is `{name}`; the host must send that");
    compiler.report(Severity::Note, document.get("hooks").problem("subagent-only", message));
    Some(name)
}

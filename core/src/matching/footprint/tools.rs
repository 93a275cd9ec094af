//! The table of what tools do with their arguments. `tools.txt` holds it and explains its notation.

use std::sync::LazyLock;

use compact_str::CompactString;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::role::Role;
use crate::matching::wildcard::Wildcard;

#[derive(Clone, Debug, Default)]
struct Tool {
    role: Option<Role>,
    fields: HashMap<CompactString, Role>,
}

/// The built-in table, under what a policy adds to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tools {
    by_name: HashMap<CompactString, Tool>,
    /// The latest first.
    by_pattern: Vec<(CompactString, Wildcard, Tool)>,
}

static BUILT_IN: LazyLock<Result<Tools, String>> = LazyLock::new(|| {
    let mut tools = Tools::default();
    let lines = include_str!("tools.txt").lines().filter(|line| !line.starts_with('#'));
    for (names, notation) in lines.filter_map(|line| line.split_once(':')) {
        tools.define(names, notation)?;
    }
    Ok(tools)
});

/// `filePath`, `file_path` and `FILE-PATH` are one name.
fn plain(name: &str) -> CompactString {
    let (mut letters, mut length) = ([0; 128], 0);
    for byte in crate::text::head(name, letters.len()).bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')) {
        letters[length] = byte.to_ascii_lowercase();
        length += 1;
    }
    CompactString::from_utf8(&letters[..length]).unwrap_or_default()
}

/// The rows of the tables that apply to one tool, the most particular first.
pub(super) struct Roles<'t>(SmallVec<[&'t Tool; 4]>);

impl Tools {
    pub(crate) fn define(&mut self, names: &str, notation: &str) -> Result<(), String> {
        let mut given = Tool::default();
        for token in notation.split_ascii_whitespace() {
            match token.split_once('=') {
                Some((field, role)) => _ = given.fields.insert(plain(field), Role::named(role)?),
                None => given.role = Some(Role::named(token)?),
            }
        }
        for name in names.split(',').map(plain) {
            let tool = self.row(name);
            tool.role = given.role.or(tool.role);
            tool.fields.extend(given.fields.iter().map(|(field, role)| (field.clone(), *role)));
        }
        Ok(())
    }

    fn row(&mut self, name: CompactString) -> &mut Tool {
        if !name.contains('*') {
            return self.by_name.entry(name).or_default();
        }
        if self.by_pattern.first().is_none_or(|(latest, ..)| *latest != name) {
            self.by_pattern.insert(0, (name.clone(), Wildcard::stars(&name), Tool::default()));
        }
        &mut self.by_pattern[0].2
    }

    /// `command` is the call's argument of that name, which some tools take to say what they are to do.
    pub(super) fn roles(&self, tool_name: &str, command: Option<&str>) -> Roles<'_> {
        let name = plain(tool_name);
        let mode = command.filter(|command| command.len() <= 12).map(|command| name.clone() + "/" + &plain(command));
        let (tables, mut rows) = ([self].into_iter().chain(BUILT_IN.as_ref().ok()), SmallVec::new());
        for table in tables.clone() {
            rows.extend(mode.iter().chain([&name]).filter_map(|name| table.by_name.get(name)));
        }
        for table in tables {
            let fitting = table.by_pattern.iter().filter(|(_, pattern, _)| pattern.matches(&name));
            rows.extend(fitting.map(|(.., tool)| tool));
        }
        Roles(rows)
    }
}

impl Roles<'_> {
    pub(super) fn of_tool(&self) -> Option<Role> {
        self.0.iter().find_map(|tool| tool.role)
    }

    pub(super) fn of_field(&self, field: &str) -> Option<Role> {
        let field = plain(field);
        self.0.iter().find_map(|tool| tool.fields.get(&field).copied())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_parses() {
        assert_eq!(super::BUILT_IN.as_ref().err(), None);
    }
}

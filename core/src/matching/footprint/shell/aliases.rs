//! Aliases that a line sets, for the shell or for git, and then uses.

use compact_str::{CompactString, format_compact};

use super::invoke::SimpleCommand;
use super::world::World;
use crate::matching::footprint::reader::{Arg, Reader};
use crate::matching::footprint::role::Role;
use crate::matching::git;

impl Reader<'_> {
    /// An alias is kept as a function. That of a git alias has a name that no real one can have.
    fn define(&mut self, name: CompactString, line: &str) {
        self.functions.insert(name, format!("{line} \"$@\"").into());
    }

    fn define_for_git(&mut self, key: &str, value: &str) {
        if let Some(name) = key.to_ascii_lowercase().strip_prefix("alias.") {
            let line = value.strip_prefix('!').map_or_else(|| format!("git {value}"), String::from);
            self.define(format_compact!("git {name}"), &line);
        }
    }

    pub(super) fn follow_aliases(&mut self, call: &SimpleCommand<'_>, world: World) {
        let settings = call.with_role(Role::Config).filter_map(|setting| setting.split_once('='));
        match call.program {
            "alias" => settings.for_each(|(name, line)| self.define(name.into(), line)),
            "git" => {
                settings.for_each(|(key, value)| self.define_for_git(key, value));
                if call.args.iter().any(|arg| arg.text == "config") {
                    call.args.windows(2).for_each(|pair| self.define_for_git(&pair[0].text, &pair[1].text));
                }
                if !self.functions.is_empty() {
                    self.call_git_alias(&call.args[1..], world);
                }
            }
            _ => {}
        }
    }

    fn call_git_alias(&mut self, args: &[Arg], world: World) {
        let words: Vec<_> = args.iter().map(|arg| arg.text.clone()).collect();
        if let (folder, [name, rest @ ..]) = git::subcommand(&words, &self.worlds.folder(world)) {
            let (name, world) = (format!("git {}", name.to_lowercase()), self.enter(world, &folder));
            let rest: Vec<_> = rest.iter().map(CompactString::as_str).collect();
            self.wrapped("a git alias", |reader| reader.call(&name, &rest, world));
        }
    }
}

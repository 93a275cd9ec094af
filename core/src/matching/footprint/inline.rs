//! Text in another language that a line hands to a program: a `sed` script, SQL, or inline code.

use compact_str::CompactString;

use super::embedded::{self, LiteralUse};
use super::reader::Reader;
use super::role::Access;
use super::sed::{self, SideEffect};
use super::shell::World;
use super::{Gap, Invocation, sql};

impl Reader<'_> {
    pub(super) fn sed(&mut self, script: &str, world: World) {
        let Some(effects) = sed::side_effects(script) else { return self.doubt() };
        for effect in effects {
            match effect {
                SideEffect::Writes("/dev/stdout" | "/dev/stderr") => {}
                SideEffect::Reads(file) => self.touch(file, Access::READ, world),
                SideEffect::Writes(file) => {
                    self.doubt();
                    self.touch(file, Access::WRITE, world);
                }
                SideEffect::Runs(line) => {
                    self.doubt();
                    self.shell(line, world);
                }
            }
        }
    }

    pub(super) fn sql(&mut self, text: &str, world: World) {
        // A client has commands of its own, which read files and start programs.
        if self.route.command.is_some() {
            self.code(text, world);
        }
        if text.len() > sql::LONGEST {
            return self.give_up(Gap::Sql);
        }
        for words in sql::statements(text) {
            let statement = Invocation::of(words, self.programs);
            self.guessing(|reader| reader.note(statement, world));
        }
    }

    pub(super) fn code(&mut self, code: &str, world: World) {
        self.doubt();
        let may_run = self.stdout.is_some() || embedded::starts_programs(code);
        self.guessing(|reader| {
            for line in embedded::shell_escapes(code) {
                reader.shell(line, world);
            }
            for folder in embedded::removed_folders(code) {
                reader.touch(&reader.at_home(&folder), Access::WRITE | Access::SWEEP, world);
            }
            for group in embedded::literals(code) {
                let used = embedded::use_of(&group, code);
                if used == LiteralUse::Text {
                    continue;
                }
                reader.is_discreet = used == LiteralUse::Existence;
                for literal in &group {
                    // A sentence is for people. A line that starts with a program, or holds a path, may be run.
                    let first = literal.split_once(char::is_whitespace).map(|(first, _)| first);
                    let is_line = |first| literal.contains('/') || reader.programs.lookup(first).1.is_some();
                    if first.is_none_or(|first| may_run && is_line(first)) {
                        reader.anything(&reader.at_home(literal), Access::BOTH, world);
                    } else if literal.contains('/') {
                        reader.vaguely(|reader| reader.located(&reader.at_home(literal), Access::BOTH, world));
                    }
                }
                reader.is_discreet = false;
                if may_run && group.len() > 1 && reader.programs.lookup(group[0]).1.is_some() {
                    reader.invoke(group.into_iter().map(|word| CompactString::from(word).into()).collect(), world);
                }
            }
        });
    }
}

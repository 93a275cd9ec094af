//! PowerShell and `cmd`. Each is translated to POSIX shell, so that one reader follows folders, variables and pipes.

mod cmd;
mod powershell;
mod powershell_filters;
mod powershell_words;

use base64::Engine;

use super::Gap;
use super::reader::Reader;
use super::shell::{Flow, World};

/// Blocks and strings inside each other. Each level is a level of the translation too, which has its own bound.
const MOST_NESTED: u8 = 24;

/// A line as POSIX shell.
#[derive(Default)]
struct Translation {
    line: String,
    /// It holds more than commands and their words, so the translation is not exact enough to approve.
    is_rough: bool,
    gap: Option<Gap>,
}

/// An environment variable, as part of a POSIX word. The folders that Windows always has are known.
fn environment_variable(name: &str) -> String {
    let name = name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let known = match name.as_str() {
        "USERPROFILE" | "HOMEPATH" => "\"${HOME}\"",
        "HOMEDRIVE" => "''",
        "APPDATA" => "\"${HOME}\"/AppData/Roaming",
        "LOCALAPPDATA" => "\"${HOME}\"/AppData/Local",
        "TEMP" | "TMP" => "\"${HOME}\"/AppData/Local/Temp",
        "CD" => "\"${PWD}\"",
        "SYSTEMDRIVE" => "C:",
        "SYSTEMROOT" | "WINDIR" => "C:/Windows",
        "PROGRAMFILES" => "'C:/Program Files'",
        "PROGRAMDATA" => "C:/ProgramData",
        _ => return format!("\"${{{name}}}\""),
    };
    known.into()
}

/// Adds a character that means only itself to a POSIX word.
fn push_literal(word: &mut String, c: char) {
    match c {
        '\\' => word.push('/'),
        '\n' => word.push_str("'\n'"),
        _ if c.is_alphanumeric() || "-_./:".contains(c) => word.push(c),
        _ => word.extend(['\\', c]),
    }
}

impl Reader<'_> {
    pub(super) fn powershell(&mut self, text: &str, world: World) -> Flow {
        self.translated(text, powershell::translate, world)
    }

    pub(super) fn cmd(&mut self, text: &str, world: World) -> Flow {
        self.translated(text, cmd::translate, world)
    }

    /// The value of `-EncodedCommand`.
    pub(super) fn encoded_powershell(&mut self, text: &str, world: World) {
        self.doubt();
        match base64::prelude::BASE64_STANDARD.decode(text) {
            Ok(bytes) => drop(self.powershell(&encoding_rs::UTF_16LE.decode(&bytes).0, world)),
            Err(_) => self.note_run(self.streams.in_words),
        }
    }

    fn translated(&mut self, text: &str, translate: fn(&str) -> Translation, world: World) -> Flow {
        if !self.afford(text.len() * 4) {
            return Flow::either(world);
        }
        let Translation { line, is_rough, gap } = translate(text);
        if is_rough {
            self.doubt();
        }
        gap.into_iter().for_each(|gap| self.give_up(gap));
        let before = std::mem::replace(&mut self.globs_dot_files, cfg!(windows));
        let flow = self.shell(&line, world);
        self.globs_dot_files = before;
        flow
    }
}

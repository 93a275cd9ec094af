//! What a command prints or finds, as far as its words tell. Another command may take that as its own words.

use std::path::PathBuf;

use super::expand::{SPLIT, as_glob};
use super::invoke::SimpleCommand;
use super::word::unescape;
use super::world::World;
use crate::matching::footprint::invocation::Use;
use crate::matching::footprint::programs::Habits;
use crate::matching::footprint::reader::{Arg, Reader};
use crate::matching::footprint::role::{Access, Role};
use crate::matching::footprint::{NUMBER, UNKNOWN};
use crate::matching::{git, paths};

impl Reader<'_> {
    /// `find -exec`.
    pub(super) fn exec(&mut self, call: &SimpleCommand<'_>, start: usize, world: World) {
        let length = call.args[start..].iter().take_while(|arg| arg.text != ";" && arg.text != "+").count();
        let found: Vec<_> = self.found_by(call, world).into_iter().map(|path| Arg::listed(path.into())).collect();
        self.doubt();
        self.wrapped(call.program, |reader| reader.with_inputs(&call.args[start..start + length], "{}", &found, world));
    }

    /// The paths that `find` would list, as far as its words name them.
    pub(super) fn found_by(&mut self, call: &SimpleCommand<'_>, world: World) -> Vec<String> {
        if !call.plan.habits.contains(Habits::FINDS) || !self.afford(call.args.len() * 32) {
            return Vec::new();
        }
        let word = |at: usize| call.args.get(at).map_or("", |arg| arg.text.as_str());
        let wanted = |used: &&Use| {
            let is_pruned = word(used.word + 1) == "-prune" && matches!(word(used.word + 2), "-o" | "-or");
            let negated = is_pruned || matches!(word(used.word.wrapping_sub(2)), "!" | "-not");
            used.role == Role::Name && !negated
        };
        let names: Vec<_> = call.plan.uses.iter().filter(wanted).map(|used| call.text(used)).collect();
        let starts = call.with_role(Role::Path(Access::READ)).filter(|word| !matches!(*word, "!" | "(" | ")"));
        let mut starts: Vec<_> = starts.collect();
        starts.extend(starts.is_empty().then_some("."));
        let size = call.args.iter().map(|arg| arg.text.len() + 32).sum::<usize>();
        if !self.afford(size * starts.len().min(names.len()).max(1)) {
            return Vec::new();
        }
        if names.is_empty() {
            return starts.into_iter().map(|start| self.found_at(call, start, world)).collect();
        }
        let mut found: Vec<_> =
            starts.iter().flat_map(|start| names.iter().map(move |name| format!("{start}/{name}"))).collect();
        // Only the start's own entries are looked at, not the tree beneath them.
        for pattern in found.clone().iter().filter(|pattern| pattern.contains(['*', '?', '['])) {
            self.guessing(|reader| found.extend(reader.glob(&as_glob(pattern), world)));
        }
        found.extend(starts.into_iter().filter(|start| self.on_disk(start, world).is_file()).map(String::from));
        found
    }

    /// What a search or a listing gives for one start: all of it, or only something in a folder.
    pub(super) fn found_at(&self, call: &SimpleCommand<'_>, start: &str, world: World) -> String {
        let is_narrowed = call.plan.habits.contains(Habits::NARROWS) && !self.on_disk(start, world).is_file();
        if is_narrowed { format!("{start}/{UNKNOWN}") } else { start.into() }
    }

    pub(super) fn on_disk(&self, path: &str, world: World) -> PathBuf {
        paths::absolute(&self.worlds.folder(world), path).into()
    }

    /// Adds what the command prints to the captured output.
    pub(super) fn print(&mut self, call: &SimpleCommand<'_>, world: World) {
        if let Some(printed) = self.stdout.is_some().then(|| self.printed(call, world)).flatten()
            && self.afford(printed.len())
            && let Some(stdout) = &mut self.stdout
        {
            stdout.push_str(&printed);
            stdout.push('\n');
        }
    }

    /// `None` if it prints nothing of its own.
    pub(super) fn printed(&mut self, call: &SimpleCommand<'_>, world: World) -> Option<String> {
        if call.plan.tail.is_some() || call.plan.uses.iter().any(|it| it.role.is_line()) {
            return None;
        }
        let habits = call.plan.habits;
        // A cmdlet gives a list, whose items stay apart even in quotes.
        let between_names = String::from(if habits.contains(Habits::CMDLET) { SPLIT } else { '\n' });
        let words = || call.words().into_iter().skip_while(|word| word.len() <= 3 && word.starts_with('-'));
        Some(match call.program {
            "cd" | "true" | "test" | "[" => return None,
            "git" if call.args[1..].iter().map(|arg| &arg.text).eq(&["rev-parse", "--show-toplevel"]) => {
                let folder = self.worlds.folder(world);
                git::root(folder.as_ref().as_ref()).map_or(UNKNOWN.into(), paths::text)
            }
            "join-path" => call.with_role(Role::Name).collect::<Vec<_>>().join("/"),
            "pwd" => self.worlds.folder(world).to_string(),
            "mktemp" => temporary_name(&call.words()),
            "printf" => printf(&words().collect::<Vec<_>>(), self.budget),
            "dirname" => words().map(|word| word.rsplit_once('/').map_or(".", |(folder, _)| folder)).collect(),
            "basename" => words().take(1).filter_map(|word| word.rsplit('/').next()).collect(),
            _ if habits.contains(Habits::PRINTS) => unescape(&words().collect::<Vec<_>>().join(" ")).into_owned(),
            _ if habits.contains(Habits::FINDS) => self.found_by(call, world).join(&between_names),
            _ if habits.contains(Habits::LISTS) => self.listing(call, world).join(&between_names),
            // Whichever commit it is, it is no option and no path.
            _ if habits.contains(Habits::COMMIT) => "<commit>".into(),
            _ if habits.contains(Habits::SAVES) && call.with_role(Role::Name).next().is_some() => {
                call.with_role(Role::Name).collect::<Vec<_>>().join("\n")
            }
            _ if habits.intersects(Habits::FILTERS | Habits::SAVES) => {
                let file = call.with_role(Role::Path(Access::READ)).find_map(|path| self.written_file(path, world));
                let input = file.map(|file| self.found_again(file)).or_else(|| self.stdin.as_deref().map(String::from));
                match input {
                    Some(input) if habits.contains(Habits::KEEPS) => input.trim_end().into(),
                    Some(input) => self.filtered(input.trim_end(), call),
                    None => UNKNOWN.into(),
                }
            }
            _ => UNKNOWN.into(),
        })
    }
}

/// What `mktemp` prints: a new name, in the temporary folder unless its template says otherwise.
fn temporary_name(words: &[&str]) -> String {
    let words: Vec<_> = words.iter().copied().filter(|word| !matches!(*word, "-d" | "--directory" | "-q")).collect();
    match words[..] {
        [] | ["-t" | "-dt", _] => format!("/tmp/tmp.{NUMBER}"),
        [template] if !template.starts_with('-') => format!("{}{NUMBER}", template.trim_end_matches('X')),
        _ => UNKNOWN.into(),
    }
}

/// Each `%` directive takes the next word, and the format repeats until all are used, or `budget` is overspent.
fn printf(words: &[&str], budget: usize) -> String {
    let Some((format, values)) = words.split_first() else { return String::new() };
    let format = unescape(format);
    let (mut out, mut values) = (String::new(), values.iter().peekable());
    loop {
        let mut pieces = format.split('%');
        out.extend(pieces.next());
        for piece in pieces {
            out.extend(values.next().copied());
            out.push_str(piece.find(|c: char| c.is_ascii_alphabetic()).map_or(piece, |letter| &piece[letter + 1..]));
        }
        if values.peek().is_none() || !format.contains('%') || out.len() > budget {
            return out;
        }
    }
}

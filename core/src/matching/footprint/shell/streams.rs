//! Where a command's output goes within a line: into a pipe, a word, a variable or a file, and from there into a shell.

use compact_str::CompactString;
use foldhash::HashMap;

use super::invoke::SimpleCommand;
use super::world::World;
use crate::matching::footprint::programs::Habits;
use crate::matching::footprint::reader::Reader;
use crate::matching::footprint::role::{Access, Role};
use crate::matching::footprint::{Search, UNKNOWN};
use crate::matching::paths;

/// The commands that some text may have come from, by position. Those between two of them count too.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::matching::footprint) struct Producers {
    start: usize,
    end: usize,
}

impl Producers {
    fn positions(self) -> std::ops::Range<usize> {
        self.start..self.end
    }

    pub(super) fn and(self, other: Self) -> Self {
        match (self.positions().is_empty(), other.positions().is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self { start: self.start.min(other.start), end: self.end.max(other.end) },
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct WrittenFile {
    pub(super) text: String,
    pub(super) producers: Producers,
}

#[derive(Default)]
pub(in crate::matching::footprint) struct Streams {
    /// Of the input of the command at hand.
    pub(super) piped: Producers,
    /// Of the substitutions and variables in its words.
    pub(in crate::matching::footprint) in_words: Producers,
    /// Of the files that have been printed since the pipeline or substitution at hand began.
    pub(super) passed_on: Producers,
    pub(super) variables: HashMap<CompactString, Producers>,
    /// The state after the latest `read`, and the variable that holds all the lines there.
    pub(super) lines_read: Option<(World, CompactString)>,
    /// The absolute paths that its output is redirected to.
    pub(super) redirected_to: Vec<String>,
    /// What the line has written so far, by absolute path.
    pub(super) files: HashMap<String, WrittenFile>,
}

impl Reader<'_> {
    /// The commands that have been found since there were `start` of them, and those whose files they have printed.
    pub(super) fn commands_since(&self, start: usize) -> Producers {
        Producers { start, end: self.found.commands.len() }.and(self.streams.passed_on)
    }

    /// Notes that what these commands print is run as code.
    pub(in crate::matching::footprint) fn note_run(&mut self, producers: Producers) {
        if self.afford(producers.positions().len()) {
            self.found.commands[producers.positions()].iter_mut().for_each(|command| command.output_is_run = true);
        }
    }

    pub(super) fn written_file(&mut self, path: &str, world: World) -> Option<WrittenFile> {
        let files = Some(&self.streams.files).filter(|files| !files.is_empty())?;
        let file = files.get(&paths::absolute(&self.worlds.folder(world), path))?.clone();
        self.afford(file.text.len()).then_some(file)
    }

    /// The text of a file that the command at hand passes on. If that is run, so is what wrote the file.
    pub(super) fn found_again(&mut self, file: WrittenFile) -> String {
        self.streams.passed_on = self.streams.passed_on.and(file.producers);
        file.text
    }

    /// Keeps what the command writes to files, in case the line goes on to run one.
    pub(super) fn note_written(&mut self, call: &SimpleCommand<'_>, world: World) {
        let (habits, mut names) = (call.plan.habits, Vec::new());
        let mut urls = call.with_role(Role::Host).peekable();
        if urls.peek().is_some() || habits.intersects(Habits::FILTERS | Habits::ENCODES | Habits::SAVES) {
            names.extend(call.with_role(Role::Path(Access::WRITE)));
        }
        if habits.contains(Habits::WRITES) && names.is_empty() {
            names.extend(urls.filter_map(|url| url.split(['?', '#']).next()?.rsplit('/').next()));
        }
        if call.plan.tail.is_some() || names.is_empty() && self.streams.redirected_to.is_empty() {
            return;
        }
        let folder = self.worlds.folder(world);
        let named = names.into_iter().map(|name| paths::absolute(&folder, name));
        let targets: Vec<_> = named.chain(self.streams.redirected_to.iter().cloned()).collect();
        let Some(text) = self.printed(call, world) else { return };
        let own = self.commands_since(self.route.command.unwrap_or_default() - usize::from(call.plan.twin.is_some()));
        let producers = own.and(self.streams.piped).and(self.streams.in_words);
        for target in targets {
            if self.afford(text.len() + target.len()) {
                // Whether it is added to or replaced, all that the file has held is read.
                let file = self.streams.files.entry(target).or_default();
                file.text.extend([&text, "\n"]);
                file.producers = file.producers.and(producers);
            }
        }
    }

    /// Reads a file that the line has written and now runs. Without a `role`, its first line says what it is.
    pub(super) fn run_written(&mut self, path: &str, role: Option<Role>, world: World) {
        let Some(WrittenFile { text, producers }) = self.written_file(path, world) else { return };
        let interpreter = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or("sh");
        let named = || interpreter.split_whitespace().find_map(|word| self.programs.lookup(word).1?.stdin);
        let by_name = [(".ps1", Role::PowerShell), (".bat", Role::Cmd), (".cmd", Role::Cmd)];
        let by_name = by_name.into_iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, role)| role);
        let role = by_name.or(role).or_else(named).unwrap_or(Role::Code);
        // It is out of the table while it runs, so that a script that runs itself ends.
        let path = paths::absolute(&self.worlds.folder(world), path);
        let file = self.streams.files.remove_entry(&path);
        if role.is_code() {
            self.note_run(producers);
        }
        self.wrapped("a script that the line writes", |reader| reader.word(role, &text, world));
        self.streams.files.extend(file);
    }

    /// Notes the folders that the command reads all of.
    pub(super) fn note_whole_reads(&mut self, call: &SimpleCommand<'_>, world: World) {
        let habits = call.plan.habits;
        if habits.contains(Habits::ENCODES) && self.afford(self.found.searches.len()) {
            // What a search has found can no longer be masked.
            let piped = self.streams.piped.positions();
            let is_piped = |search: &&Search| search.command.is_some_and(|at| piped.contains(&at));
            let hidden: Vec<_> = self.found.searches.iter().filter(is_piped).map(|it| it.path.clone()).collect();
            hidden.iter().for_each(|path| self.touch(path, Access::READ | Access::SWEEP, world));
        }
        let reads = call.plan.uses.iter().filter(|used| used.role == Role::Path(Access::READ) && used.offset == 0);
        let listed = reads.clone().filter(|used| call.args[used.word].is_listed).map(|used| call.text(used));
        let is_file = |word: &str| !matches!(word, "-" | "/dev/stdout");
        let saves = !self.streams.redirected_to.is_empty()
            || call.with_role(Role::Path(Access::BOTH)).chain(call.with_role(Role::Path(Access::WRITE))).any(is_file);
        if habits.contains(Habits::SEARCHES) && !habits.contains(Habits::LISTS) {
            let mut named = reads.map(|used| call.text(used)).peekable();
            let implied = (named.peek().is_none() && self.stdin.is_none()).then_some(".");
            named.chain(implied).for_each(|path| self.note_search(path, world));
        } else if habits.contains(Habits::LABELS) {
            listed.for_each(|path| self.note_search(path, world));
        } else if habits.contains(Habits::PACKS) && !saves {
            reads.for_each(|used| self.read_whole(call, call.text(used), world));
        } else if habits.intersects(Habits::FILTERS | Habits::ENCODES) && !saves {
            listed.for_each(|path| self.read_whole(call, path, world));
        }
    }

    fn read_whole(&mut self, call: &SimpleCommand<'_>, path: &str, world: World) {
        let earlier = self.found.touches.len();
        if !path.contains(UNKNOWN) && self.afford(call.args.len()) {
            self.touch(path, Access::READ | Access::SWEEP, world);
        }
        for touch in &mut self.found.touches[earlier..] {
            touch.skipped = call.with_role(Role::Skipped).map(CompactString::from).collect();
        }
    }

    pub(in crate::matching::footprint) fn note_search(&mut self, path: &str, world: World) {
        let folder = self.worlds.folder(world);
        if self.afford(folder.len() + path.len()) {
            self.found.searches.push(Search {
                path: paths::absolute(&folder, path),
                folder,
                command: self.route.command,
            });
        }
    }
}

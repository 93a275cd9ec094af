//! One simple command: its words in their roles, and what it wraps.

use std::borrow::Cow;

use compact_str::CompactString;

use super::expand::{SPLIT, restore};
use super::parser::{MAX_DEPTH, name_length};
use super::world::{Flow, World};
use crate::matching::footprint::invocation::{Invocation, Plan, Use};
use crate::matching::footprint::programs::Habits;
use crate::matching::footprint::reader::{Arg, Reader};
use crate::matching::footprint::role::{Access, Role};
use crate::matching::footprint::{Command, Gap, UNKNOWN, embedded, is_unknown};
use crate::matching::paths;

/// A command that is being read.
pub(super) struct SimpleCommand<'c> {
    pub(super) args: &'c [Arg],
    pub(super) plan: &'c Plan,
    pub(super) program: &'c str,
}

impl<'c> SimpleCommand<'c> {
    pub(super) fn text(&self, used: &Use) -> &'c str {
        &self.args[used.word].text[used.offset..]
    }

    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = &'c str> {
        self.plan.uses.iter().filter(move |used| used.role == role).map(|used| self.text(used))
    }

    /// Whether it neither shows nor changes what the file of this word holds.
    fn is_discreet(&self, used: &Use) -> bool {
        match used.role {
            Role::Path(_) => self.plan.habits.contains(Habits::LOOKS) && used.offset == 0,
            Role::Target => self.plan.habits.contains(Habits::SPARES),
            _ => false,
        }
    }

    pub(super) fn words(&self) -> Vec<&'c str> {
        self.args[1..].iter().map(|arg| arg.text.as_str()).collect()
    }
}

impl Reader<'_> {
    /// Reads a command that a tool takes as a list of words.
    pub(in crate::matching::footprint) fn argv(&mut self, args: Vec<Arg>, world: World) {
        let quoted = args.iter().map(|arg| crate::text::shell_quote(&arg.text));
        self.text(Role::Shell, &quoted.collect::<Vec<_>>().join(" "), world);
    }

    /// Notes a command that is a bare name.
    pub(in crate::matching::footprint) fn note_command(&mut self, program: &str, world: World) {
        self.note(Invocation::of(vec![crate::text::head(program, 4096).into()], self.programs), world);
    }

    pub(in crate::matching::footprint) fn note(&mut self, invocation: Invocation, world: World) {
        let (wrapper, route) = (self.route.command, self.route.clone());
        let moved_to = self.worlds.has_moved(world).then(|| self.worlds.folder(world));
        self.found.commands.push(Command { invocation, wrapper, moved_to, output_is_run: false, route });
    }

    pub(super) fn wrapped<T>(&mut self, wrapper: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.route.clone();
        let wrappers = outer.wrappers.iter().flat_map(|wrappers| wrappers.iter().cloned());
        self.route.wrappers = Some(wrappers.chain([wrapper.into()]).collect());
        let inner = read(self);
        self.route = outer;
        inner
    }

    pub(in crate::matching::footprint) fn invoke(&mut self, args: Vec<Arg>, world: World) -> Flow {
        let size = args.iter().map(|arg| arg.text.len() + 16).sum::<usize>();
        if self.depth >= MAX_DEPTH * 2 {
            self.give_up(Gap::Size);
            return Flow::either(world);
        }
        let Some(first) = args.first().filter(|_| self.afford(size + 128)) else { return Flow::succeeds(world) };
        let (mut invocation, plan) = Invocation::plan(args.iter().map(|arg| arg.text.clone()).collect(), self.programs);
        // `rm -r ~/*` is `rm -r ~` in all but name.
        let folders = args.iter().filter_map(|arg| arg.all_of.as_deref()).map(CompactString::from);
        // And so is `cd / && rm -r home/me`.
        let swept = plan.uses.iter().filter(|used| used.role == Role::Path(Access::WRITE | Access::SWEEP));
        let swept = swept.map(|used| &args[used.word]);
        let absolute = |arg: &Arg| paths::absolute(&self.worlds.folder(world), &arg.text).into();
        folders.chain(swept.clone().map(absolute)).for_each(|path| invocation.implied.push(path));
        invocation.stays_inside = invocation.implied.iter().all(|path| self.worlds.is_inside(path));
        // `rm -r *` is `rm -r .`, except that it spares the names with a dot.
        let emptied = swept.filter_map(|arg| arg.all_of.clone()).find(|folder| self.worlds.is_first(folder));
        invocation.implied.extend(emptied.as_ref().map(|_| ".".into()));
        let program = invocation.program.clone();
        let call = SimpleCommand { args: &args, plan: &plan, program: &program };
        if !self.functions.is_empty()
            && let Some(flow) = self.call(&first.text, &call.words(), world)
            && !plan.is_known
        {
            self.note(invocation, world);
            return flow;
        }
        let outer = self.route.command;
        if let Some(program) = plan.twin.clone() {
            self.guessing(|reader| reader.note(Invocation { program, ..invocation.clone() }, world));
            self.route.command = Some(self.found.commands.len() - 1);
        }
        self.note(invocation, world);
        self.route.command = Some(self.found.commands.len() - 1);
        self.depth += 2;
        if plan.is_doubtful {
            self.doubt();
        }
        if first.text.contains('/') {
            self.expanded = first.expanded;
            self.located(&first.text, Access::READ | Access::RUN, world);
            self.run_written(&first.text, None, world);
        } else if is_unknown(&first.text) {
            self.note_run(self.streams.in_words);
        }
        let inner = self.uses(&call, world);
        emptied.into_iter().for_each(|folder| self.touch(&folder, Access::WRITE, world));
        self.note_whole_reads(&call, inner);
        self.follow_aliases(&call, world);
        let was_contained = self.is_contained;
        self.is_contained |= plan.habits.contains(Habits::CONTAINED);
        let wrapped = self.wraps(&call, inner);
        self.is_contained = was_contained;
        self.note_written(&call, world);
        self.print(&call, world);
        self.depth -= 2;
        self.route.command = outer;
        match wrapped {
            Some(flow) if plan.habits.contains(Habits::INLINE) || matches!(&*program, "builtin" | "command") => flow,
            _ => self.change_state(&call, world),
        }
    }

    /// Reads each word in its role. Returns the world in which a wrapped command would run.
    fn uses(&mut self, call: &SimpleCommand<'_>, outer: World) -> World {
        let mut world = outer;
        for used in &call.plan.uses {
            let text = call.text(used);
            self.expanded = call.args[used.word].expanded;
            self.is_discreet = call.is_discreet(used) || used.role == Role::Target && self.is_known_absent(text, world);
            match used.role {
                role if role.is_code() || matches!(role, Role::Awk | Role::Sql) => {
                    if role == Role::Code && is_unknown(text) {
                        self.note_run(self.streams.in_words);
                    } else if role == Role::Code && embedded::runs_its_input(text) {
                        self.note_run(self.streams.piped);
                    }
                    self.wrapped(call.program, |reader| reader.word(role, text, world));
                }
                Role::Exec => self.exec(call, used.word, world),
                role => self.word(role, text, world),
            }
            match used.role {
                Role::Folder => world = self.enter(world, text),
                Role::Target => self.copies(call, text, world),
                Role::Script if !call.plan.habits.contains(Habits::LOOKS) => {
                    self.run_written(text, call.plan.stdin, world)
                }
                _ => {}
            }
            self.is_discreet = false;
        }
        self.expanded = None;
        if call.plan.habits & (Habits::MIRRORS | Habits::LOOKS) == Habits::MIRRORS {
            for target in call.with_role(Role::Remote(Access::BOTH)) {
                self.touch(target, Access::WRITE | Access::SWEEP, world);
            }
        }
        if call.plan.habits.contains(Habits::FINDS) && call.args.iter().any(|arg| arg.text == "-delete") {
            self.doubt();
            self.found_by(call, world).iter().for_each(|path| self.touch(path, Access::WRITE | Access::SWEEP, world));
        }
        // A loop over a folder's entries also tries to `cd` into its files.
        if call.plan.habits.contains(Habits::WRITES)
            && self.worlds.has_moved(world)
            && !self.route.guessed
            && !self.on_disk(".", world).is_file()
        {
            self.touch(".", Access::WRITE, world);
        }
        world
    }

    /// `cp a/b.txt .` writes `./b.txt`.
    fn copies(&mut self, call: &SimpleCommand<'_>, target: &str, world: World) {
        let sources = call.plan.uses.iter().filter(|source| matches!(source.role, Role::Path(_)));
        let is_folder = || self.on_disk(target, world).is_dir();
        if target.len() > 4096 || !(target.ends_with('/') || sources.clone().nth(1).is_some() || is_folder()) {
            return;
        }
        for source in sources {
            let name = call.text(source).trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            if self.afford(target.len()) && !matches!(name, "." | "..") {
                self.touch(&format!("{target}/{name}"), Access::WRITE, world);
            }
        }
    }

    /// Reads the command that `call` wraps, or the text that it runs from its input.
    fn wraps(&mut self, call: &SimpleCommand<'_>, world: World) -> Option<Flow> {
        let Plan { tail, stdin, uses, .. } = call.plan;
        if let Some(tail) = tail {
            let mut args = Cow::from(&call.args[tail.word..]);
            if tail.offset > 0 {
                args.to_mut()[0].text = call.text(tail).into();
            }
            let line = || args.iter().map(|arg| &*arg.text).collect::<Vec<_>>().join(" ");
            let flow = self.wrapped(call.program, |reader| match tail.role {
                Role::Shell => reader.shell(&line(), world),
                Role::PowerShell if line() == "-" => reader.run_input(Role::PowerShell, world),
                Role::PowerShell => reader.powershell(&line(), world),
                Role::Cmd => reader.cmd(&line(), world),
                _ => reader.wrapped_command(call, &args, world),
            });
            // What seems to be the program may be an option's value.
            if call.plan.has_unknown_options && self.programs.lookup(&args[0].text).1.is_none() {
                let later = (tail.word + 1..call.args.len()).filter(|word| !call.args[*word].text.starts_with('-'));
                for (position, start) in later.enumerate() {
                    if position < 3 || self.is_program(&call.args[start].text) {
                        self.may_wrap(call, start, world);
                    }
                }
            }
            return Some(flow);
        }
        let is_program = |used: &&Use| used.role.is_code() || matches!(used.role, Role::Script | Role::Awk | Role::Sql);
        let reads_stdin = uses.iter().filter(is_program).all(|used| matches!(call.text(used), "-" | "/dev/stdin"))
            || *stdin == Some(Role::Shell) && call.args.iter().any(|arg| arg.text == "-s");
        if let Some(role) = stdin.filter(|_| reads_stdin && !call.plan.habits.contains(Habits::LOOKS)) {
            self.wrapped(call.program, |reader| reader.run_input(role, world));
        }
        if call.plan.habits.contains(Habits::PROMPTS) {
            self.note_typed(call, world);
        }
        // `bash deploy.sh` runs `deploy.sh`.
        if let Some(script) = call.plan.script() {
            let words = call.args[script.word..].iter().map(|arg| arg.text.clone()).collect();
            let invocation = Invocation::of(words, self.programs);
            self.wrapped(call.program, |reader| reader.guessing(|reader| reader.note(invocation, world)));
        }
        // An unknown program may be a wrapper.
        let words = uses.iter().filter(|used| used.role == Role::Any && used.offset == 0);
        for (position, word) in words.map(|used| used.word).enumerate() {
            let (text, before) = (&call.args[word].text, &call.args[word - 1].text);
            let is_last = word + 1 == call.args.len();
            if position == 0 && call.plan.habits.contains(Habits::RUNS)
                || before == "--" && !call.plan.is_known
                || !is_last && !text.contains('.') && self.programs.lookup(text).1.is_some()
            {
                self.may_wrap(call, word, world);
            }
        }
        None
    }

    /// Reads the piped text as what the command at hand takes it for.
    fn run_input(&mut self, role: Role, world: World) -> Flow {
        if let Some(text) = self.stdin.take() {
            self.doubt();
            if role.is_code() {
                self.note_run(self.streams.piped);
            }
            if role == Role::Code && is_unknown(text.trim()) {
                self.note_run(self.streams.in_words);
            }
            self.word(role, &text, world);
        }
        Flow::either(world)
    }

    /// `echo flushall | redis-cli` runs `redis-cli flushall`.
    fn note_typed(&mut self, call: &SimpleCommand<'_>, world: World) {
        let Some(input) = self.stdin.take() else { return };
        self.doubt();
        for line in input.lines().filter(|line| !line.trim().is_empty() && !is_unknown(line)) {
            if !self.has_room() || !self.afford(line.len() + 128) {
                return;
            }
            let typed = line.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
            // A typed `--help` is no option of the client, and must not exempt the line.
            let typed = typed.filter(|word| !word.starts_with('-'));
            let words = std::iter::once(call.program).chain(typed).map(CompactString::from).collect();
            let invocation = Invocation::of(words, self.programs);
            self.wrapped(call.program, |reader| reader.guessing(|reader| reader.note(invocation, world)));
        }
    }

    /// Reads the words from `start` on as a command that may be run.
    fn may_wrap(&mut self, call: &SimpleCommand<'_>, start: usize, world: World) {
        if !self.route.guessed && self.afford(call.args.len()) {
            let args = call.args[start..].to_vec();
            self.wrapped(call.program, |reader| reader.guessing(|reader| reader.invoke(args, world)));
        }
    }

    fn wrapped_command(&mut self, call: &SimpleCommand<'_>, mut args: &[Arg], mut world: World) -> Flow {
        while let Some((first, rest)) = args.split_first() {
            match first.text.split_once('=').filter(|(name, _)| name_length(name) == name.len()) {
                Some((name, value)) => {
                    self.doubt();
                    self.word(Role::Path(Access::READ), value, world);
                    world = self.worlds.bind(world, name, value);
                }
                None if matches!(&*first.text, "-" | "--") => {}
                None => break,
            }
            args = rest;
        }
        if !call.plan.habits.contains(Habits::APPENDS) {
            return self.invoke(args.to_vec(), world);
        }
        self.doubt();
        self.streams.in_words = self.streams.in_words.and(self.streams.piped);
        let input = self.stdin.take().unwrap_or_else(|| UNKNOWN.to_string().into());
        let mut inputs = Vec::new();
        for word in input.split(|c: char| c.is_whitespace() || c == '\0' || c == SPLIT).filter(|word| !word.is_empty())
        {
            let word = word.trim_matches(['"', '\'']);
            self.add_field(word, Arg::listed(restore(word)), world, &mut inputs);
        }
        let placeholder = call.with_role(Role::Placeholder).next().unwrap_or("{}");
        self.with_inputs(args, placeholder, &inputs, world);
        Flow::either(world)
    }

    /// Reads a command with `inputs` in place of `placeholder`, or else after its words.
    pub(super) fn with_inputs(&mut self, template: &[Arg], placeholder: &str, inputs: &[Arg], world: World) {
        if placeholder.is_empty() || !template.iter().any(|word| word.text.contains(placeholder)) {
            self.invoke([template, inputs].concat(), world);
            return;
        }
        let size = template.iter().map(|word| word.text.len()).sum::<usize>();
        let unknown = inputs.is_empty().then(|| Arg::listed(UNKNOWN.to_string().into()));
        for input in inputs.iter().chain(&unknown) {
            if !self.afford(size.saturating_mul(input.text.len()) / 8) {
                return;
            }
            let mut args = Vec::new();
            for word in template {
                let filled = CompactString::from(word.text.replace(placeholder, &input.text));
                match word.text.ends_with(placeholder).then(|| self.in_own_folder(&filled, input, world)).flatten() {
                    Some(entries) => args.extend(entries),
                    None if word.text == placeholder => args.push(input.clone()),
                    None => args.push(filled.into()),
                }
            }
            self.invoke(args, world);
        }
    }
}

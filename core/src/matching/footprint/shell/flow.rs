//! Follows a line's lists, pipelines and compound statements down to its simple commands.

use std::rc::Rc;

use compact_str::CompactString;

use super::expand::SPLIT;
use super::parser::{self, Unreadable};
use super::syntax::{Assignment, Command, Form, Joiner, List, Pipeline, Redirect, Word};
use super::world::{Flow, Possible, World};
use crate::matching::footprint::Gap;
use crate::matching::footprint::reader::Reader;
use crate::matching::footprint::role::{Access, Role};
use crate::matching::paths;

impl Reader<'_> {
    pub(in crate::matching::footprint) fn shell(&mut self, text: &str, world: World) -> Flow {
        if !self.afford(text.len()) {
            return Flow::either(world);
        }
        let (list, unread) = parser::parse(text, self.depth);
        let flow = self.list(&list, world.into());
        let Some((unread, why)) = unread else { return flow };
        let mut worlds = flow.all().or(world.into());
        match why {
            Unreadable::Size => self.give_up(Gap::Size),
            Unreadable::Syntax if self.is_prose => {}
            Unreadable::Syntax => worlds = self.piece_by_piece(unread, worlds),
        }
        worlds.iter().for_each(|world| self.rely_on(world));
        self.word_by_word(unread, &worlds);
        Flow::either(worlds)
    }

    pub(super) fn list(&mut self, list: &List<'_>, worlds: Possible) -> Flow {
        self.depth = self.depth.saturating_add(1);
        let (mut flow, mut reached) = (Flow::succeeds(worlds.clone()), worlds);
        let (is_skippable, decides_status) = (self.route.is_skippable, self.decides_status);
        // If the line succeeds, so has each command of a chain of `&&` that ends it.
        let last_chain = list.iter().rposition(|(joiner, _)| *joiner != Joiner::And).unwrap_or_default();
        for (at, (joiner, pipeline)) in list.iter().enumerate() {
            let (entering, passing) = match joiner {
                Joiner::Always => (flow.all(), Flow::default()),
                Joiner::And => (flow.ok, Flow { failed: flow.failed, ..Flow::default() }),
                Joiner::Or => (flow.failed, Flow::succeeds(flow.ok)),
            };
            self.decides_status = decides_status && at >= last_chain && !pipeline.negated;
            let may_pass_by = !passing.ok.is_empty() || !passing.failed.is_empty() && !self.decides_status;
            let may_have_left = self.may_have_exited || self.loops.may_have_left;
            self.route.is_skippable =
                is_skippable || may_pass_by || entering.is_empty() || pipeline.in_background || may_have_left;
            reached = self.merged(entering).or(reached);
            flow = passing;
            for world in reached.iter() {
                flow = self.with_each_value(pipeline, world, flow);
            }
            if self.budget == 0 {
                break;
            }
        }
        (self.route.is_skippable, self.decides_status) = (is_skippable, decides_status);
        self.depth -= 1;
        flow
    }

    /// Reads a pipeline once for each value of the variables that it uses, and adds its outcomes to `flow`.
    fn with_each_value(&mut self, pipeline: &Pipeline<'_>, world: World, mut flow: Flow) -> Flow {
        let (start, mut pending): (_, smallvec::SmallVec<[World; 1]>) = (self.undecided.len(), [world].into());
        while let Some(world) = pending.pop().filter(|_| self.afford(16)) {
            let outcome = self.pipeline(pipeline, world);
            // A variable from outside a substitution is decided there, so that each value gives a word of its own.
            let own = self.undecided[start..].iter().copied().find(|binding| *binding > self.bindings_before_capture);
            let Some(binding) = own else {
                flow = self.join(flow, outcome);
                continue;
            };
            self.undecided.truncate(start);
            let binding = self.worlds.binding(binding);
            let (name, values) = (binding.name.clone(), binding.values.clone());
            self.afford(values.len() * 64);
            pending.extend(values.into_iter().map(|value| self.worlds.bind_any(world, &name, [value].into())));
        }
        flow
    }

    fn pipeline(&mut self, pipeline: &Pipeline<'_>, world: World) -> Flow {
        let Some((last, earlier)) = pipeline.stages.split_last() else { return Flow::either(world) };
        let (outer, piped, start) = (self.stdin.clone(), self.streams.piped, self.found.commands.len());
        let passed_on = std::mem::take(&mut self.streams.passed_on);
        for stage in earlier {
            self.stdin = Some(self.capture(|reader| reader.command(stage, world)).into());
            self.streams.piped = piped.and(self.commands_since(start));
        }
        let flow = self.command(last, world);
        (self.stdin, self.streams.piped) = (outer, piped);
        // Only output that is captured goes any further.
        self.streams.passed_on = if self.stdout.is_some() { passed_on.and(self.streams.passed_on) } else { passed_on };
        match earlier {
            [] if pipeline.negated => Flow { ok: flow.failed, failed: flow.ok },
            [] => flow,
            _ => Flow::either(world),
        }
    }

    /// What `read` prints, as far as that is known.
    pub(super) fn capture(&mut self, read: impl FnOnce(&mut Self) -> Flow) -> String {
        let outer = self.stdout.replace(String::new());
        let bindings = std::mem::replace(&mut self.bindings_before_capture, self.worlds.latest_binding());
        let decides_status = std::mem::take(&mut self.decides_status);
        let redirected_to = std::mem::take(&mut self.streams.redirected_to);
        read(self);
        self.streams.redirected_to = redirected_to;
        (self.bindings_before_capture, self.decides_status) = (bindings, decides_status);
        std::mem::replace(&mut self.stdout, outer).unwrap_or_default()
    }

    fn command(&mut self, command: &Command<'_>, world: World) -> Flow {
        if !self.afford(32) {
            return Flow::either(world);
        }
        self.rely_on(world);
        let outer = self.stdin.clone();
        let (piped, in_words, targets) = (self.streams.piped, self.streams.in_words, self.streams.redirected_to.len());
        let earlier = self.found.touches.len();
        command.redirects.iter().for_each(|redirect| self.redirect(redirect, world));
        let (redirected, commands) = (earlier..self.found.touches.len(), self.found.commands.len());
        let flow = match &command.form {
            Form::Simple { assignments, words } => {
                let flow = self.simple(assignments, words, world);
                // The redirections belong to the command, which was noted after any substitutions in its words.
                let wrapper = self.route.command;
                let own = (commands..self.found.commands.len()).rfind(|at| self.found.commands[*at].wrapper == wrapper);
                let touches = self.found.touches[redirected].iter_mut().filter(|it| it.route.command == wrapper);
                touches.for_each(|touch| touch.route.command = own.or(wrapper));
                self.narrowed(flow, words, world)
            }
            Form::Group(list) => self.list(list, world.into()),
            Form::Subshell(list) => {
                self.list(list, world.into());
                Flow::either(world)
            }
            Form::Arithmetic(word) => {
                self.evaluate(word, world);
                Flow::either(world)
            }
            Form::If { branches, otherwise } => self.conditional(branches, otherwise, world),
            Form::Case { subject, arms } => self.case(subject, arms, world),
            Form::While { condition, body } => self.while_loop(condition, body, world),
            Form::For { name, words, body } => self.for_loop(name, words, body, world),
            Form::Function { name, source, body } => {
                // It may be called from somewhere that cannot be seen, and it hides any program of its name.
                self.doubt();
                self.depth += 1;
                self.guessing(|reader| reader.command(body, world));
                self.depth -= 1;
                self.afford(source.len());
                self.functions.insert((*name).into(), (*source).into());
                Flow::succeeds(world)
            }
        };
        (self.stdin, self.streams.piped, self.streams.in_words) = (outer, piped, in_words);
        self.streams.redirected_to.truncate(targets);
        flow
    }

    fn redirect(&mut self, redirect: &Redirect<'_>, world: World) {
        let (target, access) = match redirect {
            Redirect::Read(target) => (target, Access::READ),
            Redirect::Write(target) => (target, Access::WRITE),
            Redirect::ReadWrite(target) => (target, Access::BOTH),
            Redirect::HereString(word) => return self.stdin = Some(self.joined(word, world).into()),
            Redirect::Heredoc(body) => return self.stdin = body.get().map(|body| self.joined(body, world).into()),
        };
        for arg in self.expand(std::slice::from_ref(target), world) {
            if !matches!(arg.text.as_str(), "/dev/null" | "/dev/stdout" | "/dev/stderr") {
                self.doubt();
                self.expanded = arg.expanded;
                self.located(&arg.text, access, world);
                if access == Access::WRITE {
                    self.streams.redirected_to.push(paths::absolute(&self.worlds.folder(world), &arg.text));
                } else if let Some(file) = self.written_file(&arg.text, world) {
                    (self.stdin, self.streams.piped) = (Some(file.text.into()), file.producers);
                }
            }
        }
        self.expanded = None;
    }

    fn simple(&mut self, assignments: &[Assignment<'_>], words: &[Word<'_>], world: World) -> Flow {
        let was_prose = self.is_prose;
        self.is_prose = was_prose && !matches!(words.first(), Some(Word::Plain(program)) if self.is_program(program));
        let args = match words.first() {
            // Its stars are patterns, and name no files.
            Some(first) if first.is("[[") => {
                words.iter().map(|word| CompactString::from(self.joined(word, world)).into()).collect()
            }
            _ => self.expand(words, world),
        };
        self.is_prose = was_prose;
        let persists = args.first().is_none_or(|program| super::declares(&program.text));
        let mut assigned = world;
        for Assignment { name, appends, is_array, values } in assignments {
            self.doubt();
            let mut value = if *appends { self.variable(name, assigned).map(|it| it.to_string()) } else { None };
            let value = value.get_or_insert_default();
            if *is_array {
                for arg in self.expand(values, assigned) {
                    value.extend((!value.is_empty()).then_some(SPLIT).into_iter().chain(arg.text.chars()));
                }
            } else {
                values.iter().for_each(|word| value.push_str(&self.joined(word, assigned)));
            }
            if !persists {
                // `GIT_SSH_COMMAND="ssh -i key" git push`.
                let is_line = name.ends_with("COMMAND") || name.ends_with("CMD");
                self.word(if is_line { Role::Config } else { Role::Path(Access::READ) }, value, world);
            }
            // A program may find its server in its environment.
            if !args.is_empty() && value.contains("://") {
                self.contact(value);
            } else if !args.is_empty() {
                self.possible_hosts(value);
            }
            self.afford(value.len());
            assigned = self.worlds.bind(assigned, name, value);
            self.streams.variables.insert((*name).into(), self.streams.in_words);
        }
        let reads = args.first().is_some_and(|program| program.text == "read");
        let flow = self.invoke(args, assigned);
        match assignments {
            _ if reads => flow,
            [] => flow,
            _ if persists => Flow::succeeds(assigned),
            _ => Flow::either(world),
        }
    }

    /// Reads a call of a function that the line has defined.
    pub(super) fn call(&mut self, name: &str, words: &[&str], world: World) -> Option<Flow> {
        // It is out of the table while it runs, so that recursion ends.
        let (name, source) = self.functions.remove_entry(name)?;
        let world = self.positional(words, world);
        let flow = self.shell(&Rc::clone(&source), world);
        self.functions.insert(name, source);
        Some(Flow::either(flow.all().or(world.into())))
    }

    pub(super) fn positional(&mut self, words: &[&str], world: World) -> World {
        self.worlds.bind(world, "@", &words.join(SPLIT.encode_utf8(&mut [0; 4])))
    }
}

//! Sorts a command's words into subcommands, flags and operands, by what the table says of its program.

use compact_str::CompactString;
use smallvec::SmallVec;

use super::invocation::{Flag, Invocation, Operand, Plan, Use};
use super::programs::{Habits, Switch, Usage};
use super::role::{Access, Role};

/// `/mir` or `/fs:ntfs`. Git Bash needs the slash doubled.
fn is_slashed_option(word: &str) -> bool {
    let name = word.split(':').next().unwrap_or_default().trim_start_matches('/');
    word.starts_with('/') && !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'?')
}

/// Adds the words after the program to `invocation`, and what is done with them to `plan`.
pub(super) fn sort(words: &[CompactString], usage: &Usage, invocation: Invocation, plan: Plan) -> (Invocation, Plan) {
    let mut sorter = Sorter {
        words,
        at: 1,
        usage,
        inherited: SmallVec::new(),
        invocation,
        plan,
        operands: SmallVec::new(),
        supplied: false,
        turned: None,
        doubtful: false,
        doubtful_operands: 0,
    };
    sorter.sort();
    (sorter.invocation, sorter.plan)
}

struct Sorter<'a> {
    words: &'a [CompactString],
    at: usize,
    usage: &'a Usage,
    inherited: SmallVec<[&'a Usage; 2]>,
    invocation: Invocation,
    plan: Plan,
    /// The words that are operands of the innermost subcommand.
    operands: SmallVec<[usize; 8]>,
    supplied: bool,
    turned: Option<Role>,
    doubtful: bool,
    /// How many of `operands` may be options' values.
    doubtful_operands: usize,
}

impl<'a> Sorter<'a> {
    fn sort(&mut self) {
        let (mut takes_options, mut has_dashes) = (true, false);
        while let Some(word) = self.words.get(self.at).filter(|_| self.plan.tail.is_none()) {
            if takes_options && word == "--" {
                (takes_options, has_dashes, self.doubtful) = (false, true, false);
            } else if self.usage.habits.contains(Habits::SLASHES) && is_slashed_option(word) {
                self.parameter(word);
            } else if takes_options && word.len() > 1 && word.starts_with('-') {
                self.option(word);
            } else {
                takes_options &= self.operand(word) != Role::Script;
            }
            self.at += 1;
        }
        // Before a wrapped command, `--` changes nothing. Before operands, it may say that they are paths.
        if has_dashes && self.plan.tail.is_none() {
            self.invocation.flags.push(Flag { name: "--".into(), value: None, makes_it_write: false });
        }
        for (position, word) in self.operands.iter().enumerate() {
            let role = self.role(position, Some(self.operands.len()));
            self.plan.uses.push(Use { role, word: *word, offset: 0 });
        }
        // In `rsync a b --timeout 30` the last operand is not the last word.
        if let ([_, .., word, _], Some(Operand { doubtful: true, .. })) =
            (&*self.operands, self.invocation.operands.last())
        {
            let (position, total) = (self.operands.len() - 2, self.operands.len());
            let role = self.role(position, Some(total - 1));
            let is_other = role != self.role(position, Some(total));
            self.plan.uses.extend(is_other.then_some(Use { role, word: *word, offset: 0 }));
        }
        let open_ended =
            !self.plan.is_known || self.usage.has_subcommands() || self.usage.habits.contains(Habits::NAMED);
        self.invocation.leading += usize::from(open_ended);
        self.plan.stdin = self.usage.stdin;
        self.plan.habits |= self.usage.habits;
        if self.plan.habits.contains(Habits::READS) {
            let unsure = self.plan.uses.iter_mut().filter(|used| used.role == Role::Path(Access::BOTH));
            unsure.for_each(|used| used.role = Role::Path(Access::READ));
        }
        if self.plan.habits.contains(Habits::CASELESS) {
            self.invocation.operands.iter_mut().for_each(|operand| operand.text.make_ascii_lowercase());
        }
        if self.usage.operands.is_empty() || self.usage.operands.last() == Some(&Role::Any) {
            self.plan.habits |= Habits::WRITES;
        }
        self.invocation.is_plain =
            self.invocation.leading == 0 && self.plan.stdin.is_none() && !self.plan.habits.contains(Habits::WRITES);
    }

    /// The role of the operand at `position`. Roles that count from the end need the `total`.
    fn role(&self, position: usize, total: Option<usize>) -> Role {
        let Usage { operands: roles, repeated, habits, .. } = self.usage;
        let slot = match *repeated {
            Some(repeated) if self.supplied || total == Some(1) && habits.contains(Habits::LONE) => repeated,
            Some(repeated) if position >= repeated => {
                let from_end = total.filter(|total| *total > 1).map_or(usize::MAX, |total| total - position);
                roles.len().saturating_sub(from_end).max(repeated)
            }
            _ => position,
        };
        let turns = roles.iter().position(|role| !matches!(role, Role::Data | Role::Code | Role::Awk | Role::Sed))
            == Some(slot);
        self.turned.filter(|_| turns).or(roles.get(slot).copied()).unwrap_or(Role::Any)
    }

    fn operand(&mut self, word: &CompactString) -> Role {
        let doubtful = std::mem::take(&mut self.doubtful);
        let is_first = self.doubtful_operands == self.operands.len();
        if let Some((name, usage)) = self.usage.subcommand(word).filter(|_| is_first) {
            self.doubtful_operands = 0;
            // Whatever came between the program and its subcommand was some option's value.
            self.plan.uses.extend(self.operands.drain(..).map(|word| Use { role: Role::Any, word, offset: 0 }));
            self.invocation.operands.truncate(self.invocation.leading);
            self.invocation.operands.push(Operand { text: name.clone(), doubtful: false });
            self.invocation.leading += 1;
            self.inherited.extend(self.usage.habits.contains(Habits::SHARED).then_some(self.usage));
            self.usage = usage;
            self.plan.is_doubtful |= doubtful;
            return Role::Data;
        }
        let role = self.role(self.operands.len(), None);
        let repeats = self.usage.repeated == Some(self.operands.len());
        if role == Role::Command || (role.is_line() && repeats) {
            self.plan.tail = Some(Use { role, word: self.at, offset: 0 });
            return role;
        }
        if let Some(switch) = word.starts_with('+').then(|| self.switch("+")).flatten() {
            self.flag(&switch.names[0], None);
        }
        self.invocation.operands.push(Operand { text: word.clone(), doubtful });
        self.operands.push(self.at);
        self.doubtful_operands += usize::from(doubtful);
        role
    }

    fn switches(&self) -> impl Iterator<Item = &'a Switch> {
        std::iter::once(self.usage).chain(self.inherited.iter().rev().copied()).flat_map(Usage::switches)
    }

    fn switch(&self, name: &str) -> Option<&'a Switch> {
        self.usage.switch(name).or_else(|| self.inherited.iter().rev().find_map(|usage| usage.switch(name)))
    }

    /// Most programs accept any unambiguous start of a long option.
    fn abbreviated(&self, name: &str) -> Option<&'a Switch> {
        let name = Some(name).filter(|name| name.len() > 4 && name.starts_with("--"))?;
        let mut fitting = self.switches().filter(|switch| switch.names.iter().any(|known| known.starts_with(name)));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// An option of a cmdlet or a Windows program: in any case, by any start of its name, with a value after a colon.
    fn parameter(&mut self, word: &str) {
        let (name, attached) = word.split_once(':').map_or((word, None), |(name, _)| (name, Some(name.len() + 1)));
        let name = compact_str::format_compact!("-{}", name.trim_start_matches(['-', '/']).to_ascii_lowercase());
        let is_start = |switch: &&Switch| switch.names.iter().any(|known| known.starts_with(name.as_str()));
        self.doubtful = false;
        match self.switch(&name).or_else(|| self.switches().filter(is_start).last()) {
            Some(switch) => {
                self.known_option(switch, attached);
                // `-Path:x` only says that an operand follows.
                let offset = attached.filter(|_| switch.values.is_empty() && switch.names[0] == "-path");
                let role = self.role(self.operands.len(), None);
                self.plan.uses.extend(offset.map(|offset| Use { role, word: self.at, offset }));
            }
            None => {
                self.flag(&name, attached.map(|offset| &word[offset..]));
                self.unknown_value(attached);
                self.doubtful &= !self.usage.habits.contains(Habits::SLASHES);
            }
        }
    }

    fn option(&mut self, word: &str) {
        if self.usage.habits.contains(Habits::CMDLET) {
            return self.parameter(word);
        }
        self.doubtful = false;
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, _)| (name, Some(name.len() + 1)));
        if let Some(switch) = self.switch(name).or_else(|| self.abbreviated(name)) {
            return self.known_option(switch, attached);
        }
        // `--no-dry-run` undoes `-n`.
        if let Some(undone) = name.strip_prefix("--no-").and_then(|name| self.switch(&format!("--{name}"))) {
            return self.flag(&format!("--no-{}", undone.names[0].trim_start_matches('-')), None);
        }
        let letters = &word[1..];
        // `-vvvvvvvvvf` is as much a cluster as `-vf`.
        let length = letters.as_bytes().chunk_by(|a, b| a == b).count();
        let is_cluster = letters.starts_with(|c: char| c.is_ascii_alphanumeric())
            && (self.switch(&word[..2]).is_some_and(|switch| !switch.values.is_empty())
                || (attached.is_none() && length <= if self.plan.is_known { 8 } else { 4 })
                || self.switch(&word[..2]).is_some() && !self.usage.has_subcommands());
        if !is_cluster {
            self.flag(name, attached.map(|offset| &word[offset..]));
            return self
                .unknown_value(attached.or(letters.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(2)));
        }
        let mut seen = 0_u128;
        for (at, letter) in word.char_indices().skip(1) {
            if !letter.is_ascii_alphanumeric() {
                return self.unknown_value(Some(at));
            }
            if seen & 1 << letter as u8 != 0 {
                continue;
            }
            seen |= 1 << letter as u8;
            let name = [b'-', letter as u8];
            let name = str::from_utf8(&name).unwrap_or_default();
            let switch = self.switch(name);
            self.doubtful = switch.is_none();
            self.plan.has_unknown_options |= self.doubtful;
            match switch {
                Some(switch) if !switch.values.is_empty() => {
                    return self.known_option(switch, Some(at + 1).filter(|end| *end < word.len()));
                }
                Some(switch) => self.known_option(switch, None),
                None => self.flag(name, None),
            }
        }
    }

    fn known_option(&mut self, switch: &Switch, attached: Option<usize>) {
        self.option_values(switch, attached);
        let only_reads = self.usage.operands.last() == Some(&Role::Path(Access::READ));
        let writes = matches!(switch.turns, Some(Role::Path(access)) if access.contains(Access::WRITE));
        self.invocation.flags.last_mut().into_iter().for_each(|flag| flag.makes_it_write = only_reads && writes);
    }

    fn option_values(&mut self, switch: &Switch, attached: Option<usize>) {
        self.supplied |= switch.supplies;
        self.plan.habits |= switch.habits;
        self.turned = switch.turns.or(self.turned);
        let Some((&role, more)) = switch.values.split_first().filter(|_| attached.is_some() || !switch.is_optional)
        else {
            let words = self.words;
            return self.flag(&switch.names[0], attached.map(|offset| &words[self.at][offset..]));
        };
        self.at += usize::from(attached.is_none());
        self.plan.is_doubtful |= role == Role::Path(Access::WRITE);
        let (words, offset) = (self.words, attached.unwrap_or(0));
        self.flag(&switch.names[0], words.get(self.at).map(|word| &word[offset..]));
        match role {
            _ if self.at >= words.len() => {}
            Role::Command | Role::PowerShell | Role::Cmd => self.plan.tail = Some(Use { role, word: self.at, offset }),
            _ => self.plan.uses.push(Use { role, word: self.at, offset }),
        }
        let repeated = switch.values.last().filter(|_| switch.is_greedy).into_iter().cycle();
        for (&role, word) in more.iter().chain(repeated).zip(self.at + 1..words.len()) {
            if switch.is_greedy && words[word].starts_with('-') {
                break;
            }
            self.at = word;
            self.plan.uses.push(Use { role, word, offset: 0 });
        }
        while role == Role::Exec && words.get(self.at).is_some_and(|word| word != ";" && word != "+") {
            self.at += 1;
        }
    }

    /// An unknown option's value is treated like the program's operands.
    fn unknown_value(&mut self, attached: Option<usize>) {
        self.doubtful = !self.words[self.at].contains('=');
        self.plan.has_unknown_options |= self.doubtful;
        let role = match self.usage.operands.last() {
            Some(role @ (Role::Data | Role::Name)) => *role,
            Some(Role::Path(Access::READ)) => Role::Path(Access::READ),
            _ => Role::Any,
        };
        self.plan.uses.extend(attached.map(|offset| Use { role, word: self.at, offset }));
    }

    fn flag(&mut self, name: &str, value: Option<&str>) {
        let name = name.trim_start_matches('-').into();
        self.invocation.flags.push(Flag { name, value: value.map(CompactString::from), makes_it_write: false });
    }
}

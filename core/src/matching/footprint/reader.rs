//! Turns one word or string, given its role, into findings.

use std::cell::OnceCell;
use std::rc::Rc;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};

use super::embedded::{self, split_url};
use super::programs::Programs;
use super::role::{Access, Role};
use super::shell::{Loops, Streams, World, Worlds};
use super::{Contact, Footprint, Gap, Route, Touch, UNKNOWN};
use crate::matching::paths;

/// Work, in about bytes handled, that any call may take. Each string adds a share in proportion to its size.
const BASE_BUDGET: usize = 16 << 20;
/// Folder entries that the globs of one call may look at.
const GLOB_ENTRIES: usize = 200_000;
/// Past this many paths, short strings are read only once.
const MANY: usize = 1_000;
/// Commands, paths and hosts in one call. Each takes some hundred bytes.
const MOST_FINDINGS: usize = 1_000_000;
/// No file system takes a longer path.
const LONGEST_PATH: usize = 32 << 10;

/// One word of a command, after expansion.
#[derive(Clone, Debug)]
pub(super) struct Arg {
    pub(super) text: CompactString,
    pub(super) expanded: Option<&'static str>,
    /// On the first match of `folder/*`: that folder, which a command then works on as a whole.
    pub(super) all_of: Option<Rc<str>>,
    /// Another command has listed it. If it is a folder, it stands for the files that `find` would list in it.
    pub(super) is_listed: bool,
}

impl Arg {
    const BY_GLOB: Option<&'static str> = Some("a glob");

    /// A file that a glob has found.
    pub(super) fn found(text: CompactString) -> Self {
        Self { expanded: Self::BY_GLOB, ..text.into() }
    }

    pub(super) fn is_found(&self) -> bool {
        self.expanded == Self::BY_GLOB
    }

    pub(super) fn listed(text: CompactString) -> Self {
        Self { is_listed: true, ..text.into() }
    }
}

impl From<CompactString> for Arg {
    fn from(text: CompactString) -> Self {
        Self { text, expanded: None, all_of: None, is_listed: false }
    }
}

pub(super) struct Reader<'a> {
    pub(super) found: Footprint,
    /// Why `found` may lack something.
    pub(super) gap: Option<Gap>,
    pub(super) programs: &'a Programs,
    pub(super) home: &'a str,
    pub(super) worlds: Worlds,
    pub(super) route: Route,
    /// What the tool does to a string that the tables say nothing of.
    pub(super) unknown_access: Access,
    /// The source of each shell function.
    pub(super) functions: HashMap<CompactString, Rc<str>>,
    /// The text that is piped to the current command, when it is known.
    pub(super) stdin: Option<Rc<str>>,
    /// What has been printed, while something is listening.
    pub(super) stdout: Option<String>,
    pub(super) streams: Streams,
    pub(super) loops: Loops,
    /// The command at hand runs in a container, whose absolute paths are not this machine's folders.
    pub(super) is_contained: bool,
    pub(super) has_tested_files: bool,
    /// How the word at hand was expanded.
    pub(super) expanded: Option<&'static str>,
    /// What the word at hand names is neither shown nor changed.
    pub(super) is_discreet: bool,
    /// The text at hand is read as shell only in case it is, and shows no sign of that.
    pub(super) is_prose: bool,
    /// A `*` finds `.env` too, as after `shopt -s dotglob`, or in PowerShell and cmd on Windows.
    pub(super) globs_dot_files: bool,
    /// The call fails if the command at hand does.
    pub(super) decides_status: bool,
    /// An `exit` may have ended the line with success.
    pub(super) may_have_exited: bool,
    /// The bindings with several values that have been read as their first.
    pub(super) undecided: Vec<u32>,
    pub(super) bindings_before_capture: u32,
    /// How often a variable has been read.
    pub(super) lookups: usize,
    pub(super) depth: u8,
    pub(super) budget: usize,
    pub(super) glob_entries: usize,
    read: HashSet<(Role, World, CompactString)>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(programs: &'a Programs, home: &'a str) -> Self {
        Self {
            found: Footprint::default(),
            programs,
            home,
            worlds: Worlds::default(),
            route: Route::default(),
            unknown_access: Access::BOTH,
            functions: HashMap::default(),
            stdin: None,
            stdout: None,
            streams: Streams::default(),
            loops: Loops::default(),
            is_contained: false,
            has_tested_files: false,
            expanded: None,
            gap: None,
            is_discreet: false,
            is_prose: false,
            globs_dot_files: false,
            decides_status: true,
            may_have_exited: false,
            undecided: Vec::new(),
            bindings_before_capture: 0,
            lookups: 0,
            depth: 0,
            budget: BASE_BUDGET,
            glob_entries: GLOB_ENTRIES,
            read: HashSet::default(),
        }
    }

    /// Takes `work` from the budget. Once that is spent, reading stops, and that is a gap.
    pub(super) fn afford(&mut self, work: usize) -> bool {
        self.budget = self.budget.saturating_sub(work);
        if self.budget == 0 {
            self.give_up(Gap::Expansion);
        }
        self.budget > 0
    }

    /// Whether another finding may be kept. If not, that is a gap, even in prose.
    pub(super) fn has_room(&mut self) -> bool {
        let has_room = self.found.touches.len() + self.found.commands.len() + self.found.hosts.len() < MOST_FINDINGS;
        self.gap = if has_room { self.gap } else { Some(Gap::Findings) };
        has_room
    }

    /// Notes that something was left unread. Prose has only its words to give, and those are all searched.
    pub(super) fn give_up(&mut self, gap: Gap) {
        if !self.is_prose && self.gap.is_none_or(|earlier| earlier == Gap::Glob) {
            self.gap = Some(gap);
        }
    }

    /// Whether a word that starts a command shows that the text is shell.
    pub(super) fn is_program(&self, word: &str) -> bool {
        word.starts_with("./") || !word.contains(char::is_uppercase) && self.programs.lookup(word).1.is_some()
    }

    /// Reads text that may be a shell line.
    fn possible_shell(&mut self, text: &str, world: World) {
        let first = text.split_whitespace().next().unwrap_or_default();
        let is_prose = !(self.is_program(first) || first == "for" && text.contains("; do "));
        let was_prose = std::mem::replace(&mut self.is_prose, is_prose);
        self.guessing(|reader| reader.shell(text, world));
        self.is_prose = was_prose;
    }

    /// Reads a word that could be a path or a host, or neither.
    pub(super) fn vaguely(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.route.is_vague, true);
        read(self);
        self.route.is_vague = outer;
    }

    /// Reads one string of a call's arguments.
    pub(super) fn text(&mut self, role: Role, text: &str, world: World) {
        if role == Role::Data || !self.has_room() {
            return;
        }
        // A large table repeats its values, and each finding takes many times the room of its word.
        if self.found.touches.len() > MANY && text.len() <= 24 && !self.read.insert((role, world, text.into())) {
            return;
        }
        self.budget = self.budget.max(1 << 10) + (text.len() * 64).min(32 << 20) + text.len() * 8;
        let at_home;
        let word = if role.is_code() || matches!(role, Role::Patch | Role::Sql) {
            text
        } else {
            at_home = self.at_home(text.trim());
            &at_home
        };
        let files = (role != Role::Code).then(|| embedded::patched_files(text)).flatten();
        match role {
            // Text that only starts like a diff could still be run.
            _ if files.is_some() && (!role.is_line() || text.trim_start().starts_with('*')) => {
                self.word(Role::Patch, text, world);
            }
            Role::Any => {
                self.vaguely(|reader| reader.located(word, reader.unknown_access, world));
                self.possible_hosts(word);
                if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte)) {
                    self.possible_shell(text, world);
                } else {
                    self.guessing(|reader| reader.note_command(text, world));
                }
            }
            _ => self.word(role, word, world),
        }
        if self.budget == 0 {
            let was_prose = std::mem::replace(&mut self.is_prose, true);
            self.words_in(text, world);
            self.is_prose = was_prose;
        }
    }

    /// Tools expand `~` themselves.
    pub(super) fn at_home<'t>(&self, path: &'t str) -> std::borrow::Cow<'t, str> {
        let rest = ["~", "$HOME", "${HOME}"].into_iter().find_map(|home| path.strip_prefix(home));
        match rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            Some(rest) => format!("{}{rest}", self.home).into(),
            None => path.into(),
        }
    }

    pub(super) fn guessing<T>(&mut self, read: impl FnOnce(&mut Self) -> T) {
        let (guessed, is_vague, stdout) = (self.route.guessed, self.route.is_vague, self.stdout.take());
        self.route.guessed = true;
        read(self);
        (self.route.guessed, self.route.is_vague, self.stdout) = (guessed, is_vague, stdout);
    }

    /// Notes something that keeps the line from being approved.
    pub(super) fn doubt(&mut self) {
        self.found.doubtful |= !self.route.guessed;
    }

    pub(super) fn word(&mut self, role: Role, word: &str, world: World) {
        match role {
            Role::Data | Role::Name | Role::Placeholder | Role::Exec | Role::Skipped => {}
            Role::Path(access) => {
                self.located(word, access, world);
                // `git show HEAD:.env`. A `:!` or `:(exclude)` leaves the path out.
                if let Some((_, path)) = word.split_once(':').filter(|(_, path)| !path.starts_with("//"))
                    && !(cfg!(windows) && paths::is_absolute(word))
                {
                    self.touch(path, access, world);
                }
            }
            Role::Target => self.located(word, Access::WRITE, world),
            Role::Folder => self.located(word, Access::READ, world),
            Role::Script => self.located(word, Access::READ | Access::RUN, world),
            Role::Shell | Role::Command => _ = self.shell(word, world),
            Role::PowerShell => _ = self.powershell(word, world),
            Role::EncodedPowerShell => self.encoded_powershell(word, world),
            Role::Cmd => _ = self.cmd(word, world),
            Role::Sql => self.sql(word, world),
            Role::Awk if embedded::awk_only_filters(word) => {}
            Role::Code | Role::Awk => self.code(word, world),
            Role::Sed => self.sed(word, world),
            Role::Patch => match embedded::patched_files(word) {
                Some(files) => files.into_iter().for_each(|file| self.touch(file, Access::BOTH, world)),
                None => self.word(Role::Any, word, world),
            },
            Role::Host | Role::Address | Role::Remote(_) if word.starts_with("//") && self.route.command.is_none() => {
                self.contact(word.trim_start_matches('/'));
                self.vaguely(|reader| reader.touch(word, reader.unknown_access, world));
            }
            // A tool's link is one even without a scheme, where a program's operand may be the name of a remote.
            Role::Address if self.route.command.is_none() && embedded::authority(word).contains('.') => {
                self.remote(word, self.unknown_access, world);
            }
            Role::Host | Role::Address
                if split_url(word).is_some() || word.starts_with("file:") || word.starts_with(['.', '/']) =>
            {
                self.located(word, Access::READ, world);
            }
            Role::Address if !embedded::is_address(word) => self.vaguely(|reader| reader.contact(word)),
            Role::Host | Role::Address => self.contact(word),
            Role::Remote(access) => self.remote(word, access, world),
            Role::Upload => {
                let file = word
                    .split_once('@')
                    .or(word.split_once("=<"))
                    .filter(|(name, _)| !name.contains([' ', '"']) && !name.trim_end_matches('=').contains('='))
                    .map(|(_, file)| file);
                self.touch(file.and_then(|file| file.split(';').next()).unwrap_or_default(), Access::READ, world);
            }
            Role::Urls => {
                let urls = word.split(|c: char| c.is_whitespace() || "<([\"'=".contains(c));
                urls.filter(|url| split_url(url).is_some()).for_each(|url| self.located(url, Access::READ, world));
            }
            Role::Config => {
                self.doubt();
                let value = word.split_once('=').map_or(word, |(_, value)| value).trim_start_matches('!');
                self.possible_shell(value, world);
            }
            Role::Any => self.anything(word, Access::BOTH, world),
        }
    }

    /// A word of an unknown program: a path, perhaps inside `key=value` or `from:to`, or a line of its own.
    pub(super) fn anything(&mut self, word: &str, access: Access, world: World) {
        self.vaguely(|reader| reader.located(word, access, world));
        self.possible_hosts(word);
        if word.contains(char::is_whitespace) {
            return self.possible_shell(word, world);
        }
        if split_url(word).is_some() || !word.contains(['=', ':', ',', '@']) {
            return;
        }
        let (key, value) = word.split_once('=').unwrap_or(("", word));
        let access = if key == "if" { Access::READ } else { access };
        if split_url(value).is_some() {
            return self.located(value, access, world);
        }
        // `vendor:publish` is a task's name, not two paths.
        let is_task = key.is_empty() && !value.contains(['/', '.', ',', '@']);
        for piece in paths::split_around_drives(value, &['=', ':', ',', '@']).filter(|_| !is_task) {
            self.vaguely(|reader| reader.touch(&reader.at_home(piece), access, world));
        }
    }

    /// What could be a host in a word that nothing is known of: `db.example.com:5432`, `host=db user=app`.
    pub(super) fn possible_hosts(&mut self, word: &str) {
        if !word.contains(['.', '=']) || split_url(word).is_some() {
            return;
        }
        let is_prose = word.contains(char::is_whitespace);
        for setting in word.split([' ', ';', ',']) {
            let (key, value) = setting.split_once('=').unwrap_or(("", setting));
            let is_named = ["host", "hostname", "server"].iter().any(|name| key.eq_ignore_ascii_case(name));
            let could_be = |piece: &&str| is_named || !is_prose && piece.contains('.') && !piece.contains('/');
            self.guessing(|reader| {
                reader.route.is_vague = !is_named;
                for (position, piece) in value.split(':').filter(could_be).enumerate() {
                    reader.route.is_vague |= position > 0;
                    reader.contact(piece);
                }
            });
        }
    }

    fn remote(&mut self, word: &str, access: Access, world: World) {
        if split_url(word).is_some() || word.starts_with("file:") {
            return self.located(word, self.unknown_access, world);
        }
        self.anything(word, access, world);
        if !word.starts_with(['.', '/']) {
            let pieces = word.split(['=', ':']).filter(|piece| piece.contains('.'));
            // A tool's argument of this role is no local file, as a program's operand may be.
            if self.route.command.is_none() || word.contains(':') && !word.contains('=') {
                self.contact(word);
            } else {
                self.vaguely(|reader| reader.contact(word));
            }
            for piece in pieces.skip(usize::from(!word.contains(['=', ':']))) {
                self.vaguely(|reader| reader.contact(piece));
            }
        }
    }

    /// A URL names a host. A `file:` URL, or anything else, names a path.
    pub(super) fn located(&mut self, word: &str, access: Access, world: World) {
        if let Some(path) = word.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:")).map(|_| &word[5..]) {
            let path = path.strip_prefix("//localhost").or(path.strip_prefix("//")).unwrap_or(path);
            let path = path.split(['?', '#']).next().unwrap_or(path);
            self.touch(&percent_encoding::percent_decode_str(path).decode_utf8_lossy(), access, world);
        } else if let Some((_, rest)) = split_url(word) {
            // `sqlite:///data/app.db` names no host.
            if word.starts_with("fileb:") {
                self.touch(rest, access, world);
            } else if rest.starts_with('/') && !word.starts_with("http") {
                self.touch(&rest[1..], access, world);
            } else {
                self.contact(word.split_whitespace().next().unwrap_or(word));
            }
        } else if let Some(address) = word.strip_prefix("/dev/tcp/").or(word.strip_prefix("/dev/udp/")) {
            self.contact(address);
        } else {
            self.touch(word, access, world);
        }
    }

    pub(super) fn touch(&mut self, word: &str, access: Access, world: World) {
        // Tools tidy a path before they use it, so one with `..` or `./` in it may lead anywhere.
        let is_untidy = || ["..", "./", ".\\", "//"].iter().any(|mark| word.contains(mark));
        let is_no_path = word.len() > LONGEST_PATH || word.starts_with('!');
        let is_blank = word.trim_matches('-').is_empty() || self.route.is_vague && super::is_unknown(word);
        if is_no_path && !is_untidy() || is_blank {
            return;
        }
        // A filter such as `--include='*.env*'` covers the name without its stars.
        let starless = word.strip_suffix('*').filter(|name| !name.ends_with(['/', '*', '.']));
        if let Some(name) = starless.or(word.strip_prefix('*').filter(|name| name.starts_with('.') && name.len() > 2)) {
            self.touch(name, access, world);
        }
        // A tool's glob, or one that is quoted for a program, has braces of its own.
        let is_glob = word.len() < 256 || !word.contains([' ', '\n', '"']);
        if is_glob && word.contains('{') && (self.route.command.is_none() || word.contains('*')) {
            self.alternatives(word).iter().for_each(|word| self.touch(word, access, world));
        }
        if !self.has_room() {
            return;
        }
        self.afford(64);
        let is_elsewhere = self.is_contained && (word.starts_with('/') || self.worlds.has_moved(world));
        let access = if is_elsewhere { access - Access::SWEEP } else { access };
        self.found.touches.push(Touch {
            word: word.into(),
            folder: self.worlds.folder(world),
            access: if self.is_discreet { access | Access::DISCREET } else { access },
            expanded: self.expanded,
            skipped: Box::default(),
            route: self.route.clone(),
            place: OnceCell::new(),
        });
    }

    pub(super) fn contact(&mut self, word: &str) {
        let (is_unknown, earlier) = (embedded::authority(word).contains(UNKNOWN), self.found.hosts.len());
        let route = Route { is_vague: self.route.is_vague && split_url(word).is_none(), ..self.route.clone() };
        let contact = |host| Contact { host, is_unknown, route: route.clone() };
        self.found.hosts.extend(embedded::hosts_in(word).map(contact));
        if is_unknown && self.found.hosts.len() == earlier {
            self.found.hosts.push(contact(UNKNOWN.into()));
        }
    }
}

//! A command line or a list of words to a script: its files are found, pinned and checked.

use std::path::{Path, PathBuf};

use super::Compiler;
use super::script_files::{self, ScriptFile};
use crate::matching::footprint::{Footprint, UNKNOWN, split_words};
use crate::policy::diagnostic::Severity;
use crate::policy::document::{Checked, Node};
use crate::policy::hook::Script;
use crate::system::exec;
use crate::text::shell_quote;

/// The system's own programs are not a hook's code, and they change with every upgrade.
const SYSTEM_FOLDERS: [&str; 5] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/dev"];

/// Where a script's relative paths start, and the variables that it is given.
pub(super) struct Launch {
    pub(super) base: String,
    pub(super) variables: Vec<(String, String)>,
}

/// Whether running this would only ask hookline again.
fn calls_hookline(footprint: &Footprint) -> bool {
    footprint.commands.iter().map(|command| &command.invocation).any(|command| {
        command.program == "hookline" && command.operands.first().is_some_and(|operand| operand.text == "hook")
    })
}

/// Syntax that works where `/bin/sh` is bash, as on macOS. Elsewhere it fails, or loses the exit code.
pub(super) fn bash_syntax(line: &str) -> Option<&'static str> {
    let has_source = line.split([';', '&', '|', '\n']).any(|command| command.trim_start().starts_with("source "));
    let signs = ["[[ ", "<<<", "&>", " <(", "pipefail"];
    signs.into_iter().find(|sign| line.contains(sign)).map(str::trim).or(has_source.then_some("source"))
}

/// The program of a line that is one plain command.
pub(super) fn sole_program(line: &str) -> Option<&str> {
    const BUILTINS: &str =
        "alias cd command declare eval exec exit export read return set shift time trap type ulimit umask unset wait";
    let is_name = |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let program = line.split_whitespace().next().filter(is_name)?;
    (!line.contains([';', '|', '&', '\n']) && !BUILTINS.split(' ').any(|it| it == program)).then_some(program)
}

fn through_shell(line: &str) -> Vec<String> {
    let usual = if cfg!(windows) { "sh" } else { "/bin/sh" };
    let shell = if bash_syntax(line).is_some() && exec::is_program("bash") { "bash" } else { usual };
    vec![shell.into(), "-c".into(), line.into()]
}

/// The words of a plain call of a script file. It needs no shell, which saves a process.
fn direct_call(line: &str, files: &[ScriptFile]) -> Option<Vec<String>> {
    let words = split_words(line, false)?;
    let names_file = words.iter().take(2).any(|word| files.iter().any(|file| file.path == Path::new(word)));
    (names_file && exec::is_program(words.first()?)).then(|| words.into_iter().map(String::from).collect())
}

fn joined(words: &[String]) -> String {
    words.iter().map(|word| shell_quote(word)).collect::<Vec<_>>().join(" ")
}

/// The code that a line runs.
struct Code {
    files: Vec<ScriptFile>,
    modules: Vec<PathBuf>,
    /// The interpreter to put before the line, when a byte order mark hides its script's `#!`.
    interpreter: Vec<String>,
}

impl Code {
    /// Whether the line, pinned as far as it can be, would run other files if it started in another folder.
    fn needs_base(&self, pinned: &str, launch: &Launch, home: &str) -> bool {
        const ELSEWHERE: &str = "/no/such/folder";
        let found = script_files::find(&Footprint::of_line(pinned, ELSEWHERE, home, &launch.variables), ELSEWHERE);
        !self.modules.is_empty() || self.files.iter().any(|file| found.iter().all(|it| it.path != file.path))
    }

    fn into_script(self, argv: Vec<String>, needs_base: bool, launch: Launch) -> Script {
        let mut files: Vec<_> =
            self.files.into_iter().flat_map(|file| script_files::entry_points(file.path)).chain(self.modules).collect();
        files.retain(|file| !SYSTEM_FOLDERS.iter().any(|folder| file.starts_with(folder)));
        files.sort();
        files.dedup();
        let folder = needs_base.then(|| launch.base.into());
        Script { argv, files, folder, variables: launch.variables, ..Script::default() }
    }
}

impl Compiler<'_> {
    /// A script from a shell line. `None` if it would call hookline itself.
    pub(super) fn line(&mut self, node: &Node, line: &str, launch: Launch) -> Checked<Option<Script>> {
        let line = &*script_files::with_slashes(line, &launch.base);
        let Some(code) = self.code_of(node, line, &launch)? else { return Ok(None) };
        let mut pinned = line.to_owned();
        for file in code.files.iter().filter(|file| file.is_relative) {
            pinned = script_files::pin(&pinned, &file.word, &shell_quote(&file.path.to_string_lossy()));
        }
        let needs_base = code.needs_base(&pinned, &launch, &self.around.home);
        if self.dialect().is_settings() && (pinned != line || needs_base) && !line.contains("cd ") {
            let variable = format!("${}_PROJECT_DIR", self.dialect().name().to_uppercase());
            let message = format!(
                "the agent loses a relative script once it changes folder; start the path with \"{variable}\"/"
            );
            self.report(Severity::Note, node.problem("relative-script", message));
        }
        // Only the first word is checked: before a later one, the line may test for it or change the PATH.
        let mut interpreters = code.files.iter().filter_map(|file| file.interpreter.as_deref());
        if let Some(program) = interpreters.find(|program| line.split(' ').next() == Some(program)) {
            self.check_program(node, program);
        }
        // Settings are shared between machines that may lack a notifier, so only script files are checked there.
        if let Some(program) = sole_program(&pinned).filter(|it| !self.dialect().is_settings() || it.contains('.')) {
            self.check_program(node, program);
        }
        if !code.interpreter.is_empty() {
            pinned = format!("{} {pinned}", joined(&code.interpreter));
        }
        let argv = match direct_call(&pinned, &code.files) {
            Some(argv) => argv,
            // PowerShell would print a quoted path instead of running it, so the line stays as it is, in its base.
            None if cfg!(windows) && !exec::is_program("sh") => {
                return Ok(Some(code.into_script(through_shell(line), needs_base || pinned != line, launch)));
            }
            None => through_shell(&pinned),
        };
        Ok(Some(code.into_script(argv, needs_base, launch)))
    }

    /// A script from a program and its arguments. `None` if it would call hookline itself.
    pub(super) fn argv(&mut self, node: &Node, mut argv: Vec<String>, launch: Launch) -> Checked<Option<Script>> {
        let Some(code) = self.code_of(node, &joined(&argv), &launch)? else { return Ok(None) };
        for word in &mut argv {
            if let Some(file) = code.files.iter().find(|file| file.is_relative && file.word == *word) {
                *word = file.path.to_string_lossy().into_owned();
            }
        }
        if let Some(program) = argv.first() {
            self.check_program(node, program);
        }
        let needs_base = code.needs_base(&joined(&argv), &launch, &self.around.home);
        argv.splice(..0, code.interpreter.clone());
        Ok(Some(code.into_script(argv, needs_base, launch)))
    }

    fn code_of(&mut self, node: &Node, line: &str, launch: &Launch) -> Checked<Option<Code>> {
        if line.trim_matches([' ', '\'', '\n']).is_empty() || line.contains('\0') {
            return Err(node.problem("bad-value", "the command is empty, or holds a NUL character"));
        }
        let footprint = Footprint::of_line(line, &launch.base, &self.around.home, &launch.variables);
        if self.passes_over(node, &footprint, &launch.base) {
            return Ok(None);
        }
        let files = script_files::find(&footprint, &launch.base);
        // A line that names a file twice, as in `[ -x a.sh ] && a.sh`, expects that it may be absent.
        let is_optional =
            |file: &ScriptFile| line.matches(file.word.rsplit('/').next().unwrap_or_default()).count() > 1;
        let starts_with_program =
            line.split_whitespace().next().is_some_and(|word| !word.contains(['=', '(', '<', '>']));
        let mut interpreter = Vec::new();
        for file in files.iter().filter(|file| !is_optional(file)) {
            if !self.check_file(node, &file.path, file.interpreter.as_deref()) || file.interpreter.is_some() {
                continue;
            }
            let shebang = script_files::shebang(&script_files::head(&file.path));
            self.check_interpreter(node, &shebang);
            if !script_files::hides_shebang(&file.path) {
                self.check_executable(node, &file.path);
            } else if footprint.commands.len() == 1 && starts_with_program {
                interpreter = shebang;
            } else {
                let message = format!("{} has a byte order mark before `#!`; save it without one", file.path.display());
                self.warn(node, "not-executable", message);
            }
        }
        Ok(Some(Code { files, modules: script_files::modules(&footprint, &launch.base), interpreter }))
    }

    /// Whether the entry calls hookline, and so must not be run. Any other script in it is lost too, which is reported.
    pub(super) fn passes_over(&mut self, node: &Node, footprint: &Footprint, base: &str) -> bool {
        if !calls_hookline(footprint) {
            return false;
        }
        let message = "this entry calls hookline itself, and is passed over";
        let is_other = |file: &ScriptFile| file.path.file_stem().is_some_and(|name| name != "hookline");
        match script_files::find(footprint, base).into_iter().find(is_other) {
            Some(other) => {
                self.warn(node, "self-call", format!("{message}; give `{}` an entry of its own", other.word));
            }
            None => self.report(Severity::Note, node.problem("self-call", message)),
        }
        true
    }

    /// Warns of a script that is absent, or that its line ends will break. Returns whether it exists.
    pub(super) fn check_file(&mut self, node: &Node, file: &Path, interpreter: Option<&str>) -> bool {
        if !file.exists() {
            self.warn(node, "missing-script", format!("{} does not exist; add it, or mend the path", file.display()));
            return false;
        }
        let is_shells = interpreter.is_none_or(|program| program.ends_with("sh") && program != "pwsh");
        // Python and Node can run a folder.
        if is_shells && file.is_dir() {
            self.warn(node, "missing-script", format!("{} is a folder; name the script in it", file.display()));
            return false;
        }
        let has_crlf = || script_files::head(file).split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        if cfg!(unix) && is_shells && has_crlf() {
            let message = format!("{} has CRLF line ends, which break it here; save it with LF", file.display());
            self.warn(node, "line-ends", message);
        }
        true
    }

    fn check_executable(&mut self, node: &Node, file: &Path) {
        if !exec::is_program(&file.to_string_lossy()) {
            let message = format!("{} cannot be run; `chmod +x` it, or name its interpreter", file.display());
            self.warn(node, "not-executable", message);
        }
    }

    /// Warns if the program that these words start, as in a `#!` line, is not installed.
    pub(super) fn check_interpreter(&mut self, node: &Node, words: &[String]) {
        match script_files::program_in(words) {
            Some(path) if cfg!(unix) && path.starts_with('/') && !exec::is_program(path) => {
                let message = format!("the `#!` line names {path}, which is not installed; use `#!/usr/bin/env NAME`");
                self.warn(node, "missing-script", message);
            }
            Some(program) => self.check_program(node, program),
            None => {}
        }
    }

    /// Warns of a program that is not on the PATH.
    pub(super) fn check_program(&mut self, node: &Node, program: &str) {
        if program.contains(['/', UNKNOWN])
            || matches!(program, "." | "source" | "[" | "[[" | "test")
            || exec::is_program(program)
        {
            return;
        }
        let fix = if program.contains(' ') { "give its arguments separately" } else { "install it, or give its path" };
        let message = format!("the program `{program}` is not on the PATH; {fix}");
        let mut on_this_line = self.diagnostics.iter().rev().take_while(|it| it.line == Some(node.line));
        if !on_this_line.any(|it| it.message == message) {
            self.warn(node, "missing-script", message);
        }
    }

    /// Lets a script inherit the credentials that `names` lists, and warns of those that its line uses without that.
    pub(super) fn inherit(&mut self, node: &Node, script: &mut Script, names: Vec<String>, field: &str) {
        let is_lacking = |name: &&str| exec::is_withheld(name) && !names.iter().any(|listed| listed == name);
        if let Some(name) = script.argv.iter().flat_map(|word| variables_in(word)).find(is_lacking) {
            self.warn(node, "withheld-variable", format!("scripts do not inherit `{name}`; list it under `{field}`"));
        }
        script.inherits = names;
    }
}

/// The names after each `$` or `${`.
pub(super) fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let name =
        |after| str::trim_start_matches(after, '{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
    text.split('$').skip(1).filter_map(name).filter(|name| !name.is_empty())
}

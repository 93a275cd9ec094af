//! The script files that a hook's command line runs.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::matching::footprint::{Access, Footprint, Invocation, Touch, UNKNOWN};
use crate::matching::paths;

const EXTENSIONS: [&str; 16] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "ps1", "lua", "cmd", "bat"];
/// Programs that run a script file after a subcommand or an option, as in `bun run x.ts` and `pwsh -File x.ps1`.
const RUNNERS: [&str; 7] = ["bun", "deno", "uv", "poetry", "pipenv", "pwsh", "powershell"];

/// A word of a command that names a script file.
pub(super) struct ScriptFile {
    pub(super) word: String,
    pub(super) path: PathBuf,
    /// It is relative to the base, so it would be lost if the agent moved.
    pub(super) is_relative: bool,
    /// The program that is handed the file. `None` if the file is itself run as a program.
    pub(super) interpreter: Option<String>,
}

fn has_extension(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// On Windows: the line with `.\gate.ps1` as `./gate.ps1`, if there is such a script. A POSIX shell would drop the `\`.
pub(super) fn with_slashes<'l>(line: &'l str, base: &str) -> Cow<'l, str> {
    if !cfg!(windows) {
        return line.into();
    }
    let is_script = |word: &&str| word.contains('\\') && has_extension(word) && Path::new(base).join(word).is_file();
    let scripts = line.split([' ', ';']).filter(is_script);
    scripts.fold(line.to_owned(), |line, word| replace_word(&line, word, &word.replace('\\', "/"))).into()
}

/// The script files in a command line that starts in `base`.
pub(super) fn find(footprint: &Footprint, base: &str) -> Vec<ScriptFile> {
    let touched = footprint.touches.iter().filter_map(|touch| touched_script(touch, footprint, base));
    let commands = footprint.commands.iter().filter(|command| !command.route.guessed);
    let bare = commands.filter_map(|command| {
        let wrappers = command.route.wrappers.as_deref().unwrap_or_default();
        let runner = wrappers.iter().filter_map(|wrapper| runner_in(wrapper)).next_back();
        bare_script(&command.invocation, runner, base)
    });
    let mut files: Vec<_> = touched.chain(bare).collect();
    for file in runner_scripts(footprint, base) {
        if files.iter().all(|known| known.word != file.word) {
            files.push(file);
        }
    }
    // After `cd hooks;` a word has a reading for each folder that the shell may be in.
    let present: Vec<_> =
        files.iter().filter(|it| it.path.exists()).map(|it| (it.word.clone(), it.path.clone())).collect();
    let has_other = |file: &ScriptFile| present.iter().any(|(word, path)| *word == file.word && *path != file.path);
    files.retain(|file| file.path.exists() || !has_other(file));
    files.iter_mut().filter(|file| has_other(file)).for_each(|file| file.is_relative = false);
    files
}

/// The script itself, or the files that Python and Node start from when they are given a folder.
pub(super) fn entry_points(script: PathBuf) -> Vec<PathBuf> {
    let inside = ["__main__.py", "index.js", "package.json"].map(|name| script.join(name));
    let inside: Vec<_> = inside.into_iter().filter(|file| file.is_file()).collect();
    if inside.is_empty() { vec![script] } else { inside }
}

/// The files of each `python -m` module that is in the base, or in a folder that the line names.
pub(super) fn modules(footprint: &Footprint, base: &str) -> Vec<PathBuf> {
    let named = footprint.touches.iter().map(|touch| paths::absolute(&touch.folder, &touch.word));
    let mut files = Vec::new();
    for command in footprint.commands.iter().filter(|command| !command.route.guessed) {
        let is_module = command.route.wrappers.as_deref().and_then(<[_]>::last).is_some_and(|it| it == "python");
        let Some(module) = command.invocation.words.first().filter(|_| is_module) else { continue };
        for mut path in named.clone().chain([base.into()]).map(PathBuf::from) {
            for name in module.split('.') {
                path.push(name);
                files.push(path.join("__init__.py"));
            }
            files.extend([path.with_extension("py"), path.join("__main__.py")]);
        }
    }
    files.retain(|file| file.is_file());
    files
}

/// What a runner is handed may be a task's name, so it is not among the paths that a command touches.
fn runner_scripts(footprint: &Footprint, base: &str) -> Vec<ScriptFile> {
    let commands = || footprint.commands.iter().filter(|it| !it.route.guessed).map(|it| &it.invocation);
    let has_moved = commands().any(|command| matches!(command.program.as_str(), "cd" | "pushd"));
    let script_of = |command: &Invocation| {
        let mut words = command.words.iter().skip(1);
        let after_option = words.clone().skip_while(|word| !word.eq_ignore_ascii_case("-file")).nth(1);
        let word = after_option.or_else(|| words.find(|word| !word.starts_with('-') && *word != "run"))?;
        let is_relative = !paths::is_absolute(word);
        (has_extension(word) && !word.contains([UNKNOWN, ':']) && !(is_relative && has_moved)).then(|| ScriptFile {
            word: word.to_string(),
            path: paths::absolute(base, word).into(),
            is_relative,
            interpreter: command.words.first().map(ToString::to_string),
        })
    };
    commands().filter(|command| RUNNERS.contains(&command.program.as_str())).filter_map(script_of).collect()
}

fn runner_in(wrapper: &str) -> Option<&str> {
    wrapper.split(' ').next().filter(|program| RUNNERS.contains(program))
}

fn touched_script(touch: &Touch, footprint: &Footprint, base: &str) -> Option<ScriptFile> {
    if touch.route.guessed || touch.word.contains(UNKNOWN) || touch.folder.contains(UNKNOWN) {
        return None;
    }
    let path = PathBuf::from(paths::absolute(&touch.folder, &touch.word));
    let program = touch.route.command.and_then(|at| footprint.commands[at].invocation.words.first());
    let wrappers = touch.route.wrappers.as_deref().unwrap_or_default();
    let interpreter = match program {
        Some(program) if *program != touch.word => Some(program.as_str()),
        _ => wrappers.iter().find_map(|wrapper| runner_in(wrapper)),
    };
    let is_read_script = touch.access.contains(Access::READ) && has_extension(&touch.word);
    let has_runner = interpreter.is_some_and(|program| RUNNERS.contains(&program));
    if !(touch.access.contains(Access::RUN) || is_read_script && (has_runner || path.is_file())) {
        return None;
    }
    // Node adds the extension by itself.
    let completed = (interpreter == Some("node") && !path.is_file()).then(|| path.with_added_extension("js"));
    let path = completed.filter(|file| file.is_file()).unwrap_or(path);
    // Inside `sh -c '...'` a word cannot be replaced without quoting it twice.
    let is_nested = wrappers.iter().any(|wrapper| wrapper.ends_with("sh"));
    Some(ScriptFile {
        word: touch.word.to_string(),
        path,
        is_relative: !paths::is_absolute(&touch.word) && *touch.folder == *base && !is_nested,
        interpreter: interpreter.map(String::from),
    })
}

/// `gate.sh` with no `./` means the file in the base, not a program on the PATH.
fn bare_script(command: &Invocation, runner: Option<&str>, base: &str) -> Option<ScriptFile> {
    let word = command.words.first().filter(|word| !word.contains('/') && has_extension(word))?;
    let path = Path::new(base).join(word.as_str());
    let interpreter = runner.map(String::from);
    path.is_file().then(|| ScriptFile { word: word.to_string(), path, is_relative: true, interpreter })
}

/// The start of a script's text. It is empty if there is no such file.
pub(super) fn head(file: &Path) -> String {
    encoding_rs::UTF_8.decode(&first_bytes(file)).0.into_owned()
}

/// The words of the `#!` line, if there is one.
pub(super) fn shebang(source: &str) -> Vec<String> {
    let line = source.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    line.split_whitespace().map(String::from).collect()
}

/// The program that the words of a `#!` line start, behind any `env`.
pub(super) fn program_in(words: &[String]) -> Option<&str> {
    words.iter().map(String::as_str).find(|it| !it.ends_with("/env") && !it.starts_with('-') && !it.contains('='))
}

/// Whether a byte order mark hides the file's `#!` line from the system.
pub(super) fn hides_shebang(file: &Path) -> bool {
    first_bytes(file).starts_with("\u{FEFF}#!".as_bytes())
}

fn first_bytes(file: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if file.is_file() {
        let _ = std::fs::File::open(file).and_then(|file| file.take(4096).read_to_end(&mut start));
    }
    start
}

/// `line` with each whole word that is `word`, quoted or not, replaced by `pinned`.
pub(super) fn pin(line: &str, word: &str, pinned: &str) -> String {
    let spellings = [format!("\"{word}\""), format!("'{word}'"), word.replace(' ', "\\ ")];
    spellings.iter().fold(line.to_owned(), |line, spelling| replace_word(&line, spelling, pinned))
}

fn replace_word(line: &str, word: &str, replacement: &str) -> String {
    let is_edge = |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || ";&|()<>`".contains(c));
    let (mut out, mut copied) = (String::new(), 0);
    for (start, _) in line.match_indices(word) {
        let end = start + word.len();
        if is_edge(line[..start].chars().next_back()) && is_edge(line[end..].chars().next()) {
            out.extend([&line[copied..start], replacement]);
            copied = end;
        }
    }
    out + &line[copied..]
}

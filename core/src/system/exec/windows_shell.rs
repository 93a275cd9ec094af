//! What runs a shell line or a `#!` script on Windows, which has no `sh` of its own.

use std::path::{Path, PathBuf};

fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(program)).filter(|file| file.is_file())
}

/// Git for Windows puts only `git` on the PATH, and its shells in `bin`. The `bash` of Windows itself starts Linux.
pub(super) fn posix_shell(name: &str) -> Option<PathBuf> {
    let beside_git = on_path("git.exe").filter_map(|git| Some(git.parent()?.parent()?.to_owned()));
    let usual = [("ProgramFiles", "Git"), ("LOCALAPPDATA", "Programs/Git")];
    let usual = usual.into_iter().filter_map(|(variable, git)| Some(Path::new(&std::env::var_os(variable)?).join(git)));
    let of_git = beside_git.chain(usual).map(|git| git.join(format!("bin/{name}.exe")));
    on_path("sh.exe").map(|sh| sh.with_file_name(format!("{name}.exe"))).chain(of_git).find(|shell| shell.is_file())
}

fn powershell() -> String {
    if on_path("pwsh.exe").next().is_some() { "pwsh" } else { "powershell" }.into()
}

/// The words that start `argv` here.
pub(super) fn adapted(argv: &[String]) -> Vec<String> {
    let shell = |name| posix_shell(name).map(|shell| shell.to_string_lossy().into_owned());
    let is_script = |file: &str| {
        std::fs::File::open(file).is_ok_and(|it| {
            let mut start = [0; 2];
            std::io::Read::read_exact(&mut &it, &mut start).is_ok() && start == *b"#!"
        })
    };
    let words: Vec<_> = argv.iter().map(String::as_str).collect();
    let (start, rest): (Vec<String>, &[String]) = match words[..] {
        [name @ ("sh" | "bash"), ..] if let Some(shell) = shell(name) => (vec![shell], &argv[1..]),
        // By itself PowerShell turns every failing exit code into 1, which would lose a refusal by 2.
        ["sh", "-c", line] => {
            let line =
                format!("{line}\nif (-not $?) {{ exit $(if ($LASTEXITCODE) {{ $LASTEXITCODE }} else {{ 1 }}) }}");
            (vec![powershell(), "-NoProfile".into(), "-Command".into(), line], &[])
        }
        [file, ..] if file.ends_with(".ps1") => (vec![powershell(), "-NoProfile".into(), "-File".into()], argv),
        // Only Git's shell knows where a path such as `/usr/bin/env` leads.
        [file, ..]
            if (file.starts_with('/') || is_script(file))
                && let Some(shell) = shell("sh") =>
        {
            (vec![shell, "-c".into(), "exec \"$0\" \"$@\"".into()], argv)
        }
        _ => (Vec::new(), argv),
    };
    [&start, rest].concat()
}

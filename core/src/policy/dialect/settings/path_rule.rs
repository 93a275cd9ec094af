//! The specifier of a `Read(...)` or `Edit(...)` rule, which is a gitignore pattern.

use std::path::Path;

use super::permission::Purpose;
use crate::matching::footprint::Access;
use crate::matching::matcher::{Condition, Reach};
use crate::matching::wildcard::Wildcard;
use crate::policy::dialect::Compiler;
use crate::policy::document::{Checked, Node};

/// Folders at the top of the file system, and seldom of a project.
const SYSTEM_FOLDERS: [&str; 7] = ["Users", "home", "root", "etc", "var", "usr", "opt"];
/// No `allow` rule approves a write to these in Claude Code, since they decide what other programs run.
const PROTECTED: &str = "\
    .git .config/git .vscode .idea .husky .cargo .devcontainer .yarn .mvn .claude .syntic \
    .gitconfig .gitmodules .bashrc .bash_profile .bash_login .bash_aliases .bash_logout \
    .zshrc .zprofile .zshenv .zlogin .zlogout .profile .envrc \
    .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs bunfig.toml .bunfig.toml \
    .bazelrc .bazelversion .bazeliskrc .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml .lefthook.yaml \
    gradle-wrapper.properties maven-wrapper.properties .devcontainer.json .ripgreprc pyrightconfig.json \
    .mcp.json .claude.json";

/// The paths that these patterns cover, less the protected ones. It is for rules that approve a write.
pub(super) fn unprotected(node: &Node, patterns: &[String], compiler: &Compiler<'_>) -> Checked<Condition> {
    let exempt = PROTECTED.split(' ').map(|name| format!("!{name}"));
    let all: Vec<_> = patterns.iter().cloned().chain(exempt).collect();
    condition(node, &all, Reach::AndBeneath, Access::BOTH, compiler)
}

pub(super) fn condition(
    node: &Node,
    patterns: &[String],
    reach: Reach,
    access: Access,
    compiler: &Compiler<'_>,
) -> Checked<Condition> {
    compiler.path(node, &patterns.iter().map(String::as_str).collect::<Vec<_>>(), reach, access)
}

/// The paths that these patterns cover, less those that `!` rules name. As in git, a `!` rule reopens nothing inside
/// a folder that is covered whole.
pub(super) fn with_negations(
    node: &Node,
    patterns: &[String],
    negations: &[String],
    access: Access,
    compiler: &Compiler<'_>,
) -> Checked<Condition> {
    let exempt = negations.iter().map(|path| format!("!{}", in_own_notation(path, Purpose::Filter, compiler)));
    let named: Vec<_> = patterns.iter().cloned().chain(exempt).collect();
    let contents = |pattern: &String| match pattern.strip_suffix("/**") {
        Some(folder) => format!("{folder}/*/**"),
        None => format!("{}/**", pattern.trim_end_matches('/')),
    };
    let inside: Vec<_> = patterns.iter().map(contents).collect();
    let compile = |patterns: &[String]| condition(node, patterns, Reach::Itself, access, compiler);
    Ok(Condition::AnyOf(vec![compile(&named)?, compile(&inside)?]))
}

/// Whether a `!` rule can reach this path: it starts neither at the root, nor at home, nor at the settings.
pub(super) fn is_relative(path: &str) -> bool {
    !path.starts_with(['/', '~'])
}

/// What the specifier can mean, in hookline's own notation. An approval gets only the agent's reading.
pub(super) fn patterns(node: &Node, path: &str, purpose: Purpose, compiler: &mut Compiler<'_>) -> Vec<String> {
    let mut readings = vec![path.to_owned()];
    if is_meant_as_absolute(path, compiler) {
        let message = format!("one leading `/` means the project; for an absolute path write `/{path}`");
        compiler.warn(node, "bad-permission", message);
        readings.extend((purpose != Purpose::Approve).then(|| format!("/{path}")));
    }
    // Web frameworks name folders `[id]`, and a refusal that is no valid pattern still guards its exact path.
    if purpose != Purpose::Approve && path.contains(['[', '{']) && !path.contains("\\[") {
        let literal = |path: &String| path.replace('[', "[[]").replace('{', "[{]").replace('}', "[}]");
        readings.extend(readings.iter().map(literal).collect::<Vec<_>>());
        readings.retain(|path| path.split('/').all(|name| Wildcard::glob(name).is_ok()));
    }
    readings.iter().map(|path| in_own_notation(path, purpose, compiler)).collect()
}

fn is_meant_as_absolute(path: &str, compiler: &Compiler<'_>) -> bool {
    let top = path.strip_prefix('/').and_then(|rest| rest.split('/').next());
    top.is_some_and(|top| SYSTEM_FOLDERS.contains(&top) && !Path::new(&compiler.project()).join(top).exists())
}

fn in_own_notation(path: &str, purpose: Purpose, compiler: &Compiler<'_>) -> String {
    let project = compiler.project();
    let project = if project == compiler.around.root.named { ".".into() } else { globset::escape(&project) };
    match path.as_bytes() {
        [b'/', b'/', ..] => path[1..].into(),
        [b'/', ..] if compiler.is_users() => format!("{}{path}", globset::escape(&compiler.folder)),
        [b'/', ..] => format!("{project}{path}"),
        [b'.', b'/', ..] => format!("{project}{}", &path[1..]),
        [b'~' | b'*', ..] => path.into(),
        // `src/**` refuses at any depth, but allows only at the top.
        _ if purpose != Purpose::Refuse && path.trim_end_matches('/').contains('/') => format!("{project}/{path}"),
        // In a pattern with no `/`, hookline would read a backslash as a separator.
        _ if path.contains("\\[") && !path.contains('/') => format!("**/{path}"),
        _ => path.into(),
    }
}

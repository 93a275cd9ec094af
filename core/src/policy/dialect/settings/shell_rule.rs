//! The specifier of a `Bash(...)` rule. The agent compares it with a command's text, and hookline with its words as
//! the shell would run them. A rule that holds what the shell would change is therefore looked for in the text too.

use super::permission::Purpose;
use crate::matching::footprint::split_words;
use crate::matching::matcher::{CommandPattern, Condition, FieldTest, Pattern, Test};
use crate::matching::wildcard::Wildcard;
use crate::policy::dialect::Compiler;

/// Where a command starts in a line: behind any keywords, assignments and wrappers.
const START: &str = concat!(
    r#"(?:^|[;&|(`\n]|\{ )\s*(?:(?:!|if|then|else|elif|while|until|do|[A-Za-z_0-9]+=(?:"[^"]*"|'[^']*'|[^\s"'])*)\s+|"#,
    r"(?:sudo|env|exec|eval|time|timeout|nice|nohup|stdbuf|command|builtin|noglob|xargs|(?:ba|z)?sh)",
    r#"\s+(?:[^;&|\n]*[ "'])?)*"#,
);
const END: &str = r#"["']?[ \t]*(?:$|[;&|)`\r\n#<>]|[0-9]>)"#;
const QUOTE: &str = r#"["']?"#;
const OPERATORS: [char; 4] = ['|', ';', '&', '>'];
/// The agent approves `find` with one of these only by a rule that has no star.
const FIND_ACTIONS: &str = "-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls -files0-from";
/// Cmdlets that rules often refuse, each with its built-in aliases.
const CMDLETS: [&str; 12] = [
    "Remove-Item rm ri del erase rd rmdir",
    "Move-Item mv mi move",
    "Copy-Item cp cpi copy",
    "Rename-Item ren rni",
    "Get-Content cat gc type",
    "Get-ChildItem ls gci dir",
    "Invoke-WebRequest iwr",
    "Invoke-RestMethod irm",
    "Invoke-Expression iex",
    "Invoke-Command icm",
    "Start-Process saps start",
    "Stop-Process spps kill",
];

fn on_text(test: Test) -> Condition {
    Condition::Args(FieldTest { path: "command".into(), tests: vec![test] })
}

fn unquoted(rule: &str) -> String {
    rule.replace(['"', '\''], "")
}

/// `rule` has ` *` for the agent's `:*`.
pub(super) fn bash(rule: &str, purpose: Purpose, compiler: &Compiler<'_>) -> Result<Condition, String> {
    let is_plain = |text: &str| split_words(text, true).is_some();
    let mut commands = as_run(rule, &compiler.around.home);
    if purpose == Purpose::Approve {
        if !is_plain(rule) && !is_plain(&unquoted(rule)) {
            // What such a line does cannot be told from its words, so only the very line that was named is approved.
            return Ok(on_text(Test::Equals(rule.strip_suffix(" *").unwrap_or(rule).into())));
        }
        if rule.starts_with("find") && rule.contains('*') {
            commands.extend(FIND_ACTIONS.split(' ').filter_map(|action| shape(&format!("!find {action}"), compiler)));
        }
        return Ok(Condition::Command(commands.into_iter().collect()));
    }
    commands.extend(as_native(rule, compiler));
    let mut regexes = Vec::new();
    if !is_plain(rule) || rule.contains(['$', '{', '\\', '?', '[']) {
        regexes.push(as_written(rule));
    }
    regexes.extend((purpose == Purpose::Filter).then(|| as_computed(rule)));
    if regexes.is_empty() {
        return Ok(Condition::Command(commands.into_iter().collect()));
    }
    let in_text = on_text(Test::Regex(Pattern::new(&regexes.join("|"))?));
    Ok(Condition::AnyOf(vec![Condition::Command(commands.into_iter().collect()), in_text]))
}

/// PowerShell ignores case, and knows a cmdlet by its aliases too.
pub(super) fn powershell(rule: &str, purpose: Purpose, compiler: &Compiler<'_>) -> Result<Condition, String> {
    let as_bash = bash(rule, purpose, compiler)?;
    if purpose == Purpose::Approve {
        return Ok(as_bash);
    }
    let (program, rest) = rule.split_at(rule.find([' ', '*']).unwrap_or(rule.len()));
    let cmdlet = CMDLETS.into_iter().find(|names| names.split(' ').any(|name| name.eq_ignore_ascii_case(program)));
    // An alias is a whole word, even where the rule's star would let the name go on.
    let rest = if cmdlet.is_some() && rest == "*" { " *" } else { rest };
    let spellings: Vec<_> = cmdlet.unwrap_or(program).split(' ').map(|it| as_written(&format!("{it}{rest}"))).collect();
    let in_text = on_text(Test::Regex(Pattern::new(&format!("(?i){}", spellings.join("|")))?));
    Ok(Condition::AnyOf(vec![as_bash, in_text]))
}

/// Commands are compared after the shell has taken out their quotes and filled in the home folder.
fn as_run(rule: &str, home: &str) -> Vec<CommandPattern> {
    let mut lines = vec![rule.into(), unquoted(rule).replace("$HOME", home).replace(" ~", &format!(" {home}"))];
    lines.dedup();
    lines.iter().map(|line| CommandPattern::Line(Wildcard::stars(line))).collect()
}

fn shape(line: &str, compiler: &Compiler<'_>) -> Option<CommandPattern> {
    CommandPattern::shape(line, &compiler.around.vocabularies[compiler.vocabulary].programs, &compiler.around.home).ok()
}

/// The rule as a native `command`, which knows flags in any order and by any name.
fn as_native(rule: &str, compiler: &Compiler<'_>) -> Vec<CommandPattern> {
    let rule = rule.replace("${HOME}", "~").replace("$HOME", "~");
    let written = rule.strip_suffix(" *").unwrap_or(&rule);
    // A star that touches a word can stand for nothing, as in `rm -rf*`.
    let bare = written.strip_prefix('*').filter(|rest| !rest.starts_with(' ')).unwrap_or(written);
    let mut lines = vec![written, bare.trim_end_matches('*')];
    lines.dedup();
    let shapes = lines.into_iter().filter(|line| !line.starts_with('!')).filter_map(|line| shape(line, compiler));
    // `rm -rf /*` is about operands that start with `/`. As a path, it would cover all that is in the project.
    let covers_project = |word: &str| {
        let start = word.split_once('*').map(|(start, _)| start.replacen('~', &compiler.around.home, 1));
        start.is_some_and(|start| !start.is_empty() && format!("{}/", compiler.project()).starts_with(&start))
    };
    let narrowed = |pattern| match pattern {
        CommandPattern::Shape(mut shape) if rule.split(' ').any(covers_project) => {
            shape.stop_following_paths();
            CommandPattern::Shape(shape)
        }
        CommandPattern::Shape(shape) if !rule.contains('*') => CommandPattern::Whole(shape),
        pattern => pattern,
    };
    shapes.map(narrowed).collect()
}

/// A regex for the rule's text, however it is quoted and spaced. A closing ` *` stands for further words, or none.
fn as_written(rule: &str) -> String {
    let (text, end) = rule.strip_suffix(" *").map_or((rule, END), |start| (start, r#"["']?(?:$|[\s;&|)`<>])"#));
    // The agent cuts a line at operators before it compares, so a rule that holds one can mean any part of the text.
    let mut regex = String::from(if text.contains(OPERATORS) { "" } else { START });
    let chars: Vec<_> = text.chars().collect();
    for (at, c) in chars.iter().enumerate() {
        let by_operator = chars[at.saturating_sub(1)..].iter().take(3).any(|near| OPERATORS.contains(near));
        match c {
            '*' => regex.push_str("(?s:.*)"),
            ' ' => regex.extend([QUOTE, if by_operator { r"\s*" } else { r"\s+" }, QUOTE]),
            '"' | '\'' => regex.push_str(QUOTE),
            '$' => regex.extend([QUOTE, r"\$\{?"]),
            '{' | '}' => regex.extend([r"\", c.encode_utf8(&mut [0; 4]), "?"]),
            _ => regex.push_str(&regex_syntax::escape(c.encode_utf8(&mut [0; 4]))),
        }
        let ends_name = c.is_alphanumeric() && chars.get(at + 1).is_none_or(|next| !next.is_alphanumeric());
        regex.push_str(if ends_name && text.contains('$') { r#"\}?"?"# } else { "" });
    }
    regex + end
}

/// A regex for a command that may turn out to be the rule's, once its variables and substitutions are filled in.
fn as_computed(rule: &str) -> String {
    let words = rule.strip_suffix(" *").unwrap_or(rule);
    let program = words.split_once(' ').map(|(program, _)| regex_syntax::escape(program).replace(r"\*", r"\S*"));
    let with_arguments = program.map(|program| format!(r"(?:(?:\S*/)?{program}\s[^;&|\n]*)?")).unwrap_or_default();
    format!("{START}{with_arguments}\"?[$`]")
}

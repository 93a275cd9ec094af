//! A line of `cmd.exe`, as POSIX shell. Its built-in commands become the cmdlets that do the same.

use super::{Translation, environment_variable, push_literal};

/// A built-in command's names, what it becomes, and what its `/s` becomes.
const BUILT_IN: [(&str, &str, &str); 9] = [
    ("rd rmdir del erase", "Remove-Item", "-Recurse"),
    ("type more", "Get-Content", ""),
    ("dir", "dir", ""),
    ("copy xcopy", "Copy-Item", "-Recurse"),
    ("move ren rename", "Move-Item", ""),
    ("md mkdir", "mkdir", ""),
    ("cd chdir", "cd", ""),
    ("pushd", "pushd", ""),
    ("rem", "true", ""),
];

pub(super) fn translate(text: &str) -> Translation {
    let mut translation = Translation::default();
    let (mut words, mut word, mut rest, mut is_quoted) = (Vec::new(), String::new(), text, false);
    let mut joiner = "\n";
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '"' => is_quoted = !is_quoted,
            '%' if let Some((name, after)) = variable(rest) => {
                word.push_str(&environment_variable(name));
                rest = after;
            }
            '*' | '?' => word.push(c),
            _ if is_quoted && c != '\n' => push_literal(&mut word, c),
            '^' => {
                let mut chars = rest.trim_start_matches(['\r', '\n']).chars();
                chars.next().into_iter().for_each(|escaped| push_literal(&mut word, escaped));
                rest = chars.as_str();
            }
            '>' if rest.starts_with("&1") || rest.starts_with("&2") => (word, rest) = (String::new(), &rest[2..]),
            '>' | '<' => {
                words.extend([std::mem::take(&mut word)].into_iter().filter(|it| !matches!(&**it, "" | "1" | "2")));
                words.push(c.into());
                rest = rest.trim_start_matches('>');
            }
            '&' | '|' | '\n' | '(' | ')' => {
                words.extend(Some(std::mem::take(&mut word)).filter(|it| !it.is_empty()));
                add_command(&mut translation, joiner, &std::mem::take(&mut words));
                let after = rest.strip_prefix(c).filter(|_| c == '&' || c == '|');
                joiner = match (c, after) {
                    ('&', Some(_)) => " && ",
                    ('|', Some(_)) => " || ",
                    ('|', None) => " | ",
                    _ => "\n",
                };
                (rest, is_quoted) = (after.unwrap_or(rest), false);
            }
            ' ' | '\t' | '\r' => words.extend(Some(std::mem::take(&mut word)).filter(|it| !it.is_empty())),
            _ => push_literal(&mut word, c),
        }
    }
    words.extend(Some(word).filter(|it| !it.is_empty()));
    add_command(&mut translation, joiner, &words);
    translation
}

/// The name in `%NAME%`, and what follows it.
fn variable(after_sign: &str) -> Option<(&str, &str)> {
    let length = after_sign.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|length| *length > 0)?;
    Some((&after_sign[..length], after_sign[length..].strip_prefix('%')?))
}

/// The words from the command on that `if`, `call` and the like lead up to.
fn without_keywords(mut words: &[String]) -> &[String] {
    loop {
        let is = |at: usize, keywords: &str| {
            words.get(at).is_some_and(|word| keywords.split(' ').any(|keyword| word.eq_ignore_ascii_case(keyword)))
        };
        let condition = 1 + usize::from(is(1, "not /i"));
        let skipped = match () {
            () if is(0, "if") => condition + 1 + usize::from(is(condition, "exist defined errorlevel")),
            () if is(0, "call do else start /b /wait") => 1,
            () => return words,
        };
        words = words.get(skipped..).unwrap_or_default();
    }
}

fn add_command(translation: &mut Translation, joiner: &str, all: &[String]) {
    let words = without_keywords(all);
    translation.is_rough |= words.len() < all.len();
    let Some((first, rest)) = words.split_first() else { return };
    let first = first.trim_start_matches("\\@");
    // Switches may touch the name, as in `rd/s/q`.
    let (name, attached) = first.split_at(first.find('/').unwrap_or(first.len()));
    let known = BUILT_IN.iter().find(|(names, ..)| names.split(' ').any(|known| name.eq_ignore_ascii_case(known)));
    let line = &mut translation.line;
    line.push_str(if line.is_empty() { "" } else { joiner });
    line.push_str(match known {
        Some((_, usual, _)) => usual,
        None if name.eq_ignore_ascii_case("for") => "true",
        None if name.eq_ignore_ascii_case("set") => "export",
        None => first,
    });
    for word in known.map(|_| attached).into_iter().chain(rest.iter().map(String::as_str)) {
        let switches = || word.split('/').skip(1).map(|switch| switch.split(':').next().unwrap_or_default());
        let is_switches = word.starts_with('/') && switches().all(|switch| switch.len() == 1);
        let word = match known {
            Some((.., recursive)) if is_switches && switches().any(|it| it.eq_ignore_ascii_case("s")) => recursive,
            Some(_) if is_switches => "",
            _ if word.eq_ignore_ascii_case("nul") => "/dev/null",
            _ => word,
        };
        line.extend([" ", word]);
    }
}

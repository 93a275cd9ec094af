//! What a `sed` script does besides editing its input: the files that it reads and writes, and the commands that it runs.

#[derive(Debug, PartialEq, Eq)]
pub(super) enum SideEffect<'s> {
    Reads(&'s str),
    Writes(&'s str),
    /// An empty line stands for the text that is being edited.
    Runs(&'s str),
}

/// `None` if the script cannot be understood.
pub(super) fn side_effects(script: &str) -> Option<Vec<SideEffect<'_>>> {
    let (mut effects, mut rest) = (Vec::new(), script);
    loop {
        rest = after_addresses(rest.trim_start_matches(|c: char| c.is_whitespace() || ";{}".contains(c)))?;
        let Some(command) = rest.chars().next() else { return Some(effects) };
        rest = &rest[command.len_utf8()..];
        match command {
            'r' | 'R' => effects.push(SideEffect::Reads(take_line(&mut rest))),
            'w' | 'W' => effects.push(SideEffect::Writes(take_line(&mut rest))),
            'e' => effects.push(SideEffect::Runs(take_line(&mut rest))),
            '#' => _ = take_line(&mut rest),
            'a' | 'i' | 'c' => while take_line(&mut rest).ends_with('\\') {},
            ':' | 'b' | 't' | 'T' => rest = rest.trim_start_matches(|c: char| !";\n".contains(c)),
            's' | 'y' => {
                let delimiter = rest.chars().next()?;
                rest = after_delimiter(&rest[delimiter.len_utf8()..], delimiter, command == 's')?;
                rest = after_delimiter(rest, delimiter, false)?;
                let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImMe ".contains(c));
                effects.extend(rest[..rest.len() - after.len()].contains('e').then_some(SideEffect::Runs("")));
                // A `w` flag is read next, as the command that it is like.
                rest = after;
            }
            _ if "{}=dDgGhHlnNpPqQxzF".contains(command) => {}
            _ => return None,
        }
    }
}

fn take_line<'s>(rest: &mut &'s str) -> &'s str {
    let line;
    (line, *rest) = rest.split_once('\n').unwrap_or((rest, ""));
    line.trim()
}

fn after_addresses(mut rest: &str) -> Option<&str> {
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "$,~+! \t;\n".contains(c));
        let mut chars = rest.chars();
        let delimiter = match chars.next() {
            Some('/') => '/',
            Some('\\') => chars.next()?,
            _ => return Some(rest),
        };
        rest = after_delimiter(chars.as_str(), delimiter, true)?.trim_start_matches(['I', 'M']);
    }
}

/// What follows the next `delimiter`. In a regex, one between brackets is a plain character.
fn after_delimiter(mut rest: &str, delimiter: char, is_regex: bool) -> Option<&str> {
    loop {
        let mut chars = rest.chars();
        rest = match chars.next()? {
            c if c == delimiter => return Some(chars.as_str()),
            '\\' => chars.next().map(|_| chars.as_str())?,
            '[' if is_regex => after_brackets(chars.as_str())?,
            _ => chars.as_str(),
        };
    }
}

fn after_brackets(members: &str) -> Option<&str> {
    let members = members.strip_prefix('^').unwrap_or(members);
    let mut rest = members.strip_prefix(']').unwrap_or(members);
    loop {
        rest = &rest[rest.find(['[', ']'])?..];
        match rest.strip_prefix("[:") {
            Some(class) => rest = class.split_once(":]")?.1,
            None if rest.starts_with(']') => return Some(&rest[1..]),
            None => rest = &rest[1..],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::SideEffect::*;
    use super::side_effects;

    #[test]
    fn scripts_that_only_edit_have_no_side_effects() {
        for script in
            ["1,20p", "s/w/e/g;$d", "/we/I,+2!{p;q5}", "s|[|w]|e|", "1a\\\nwrite", r"\,e,d", "s/[[:alpha:]/]/w/"]
        {
            assert_eq!(side_effects(script), Some(vec![]), "{script}");
        }
    }

    #[test]
    fn files_and_commands_are_found() {
        assert_eq!(side_effects("1e git reset; ls"), Some(vec![Runs("git reset; ls")]));
        assert_eq!(side_effects("s/a/b/gw out.txt\n$r in.txt"), Some(vec![Writes("out.txt"), Reads("in.txt")]));
        assert_eq!(side_effects("p;s/.*/id/e"), Some(vec![Runs("")]));
        assert_eq!(side_effects("s/open"), None);
    }
}

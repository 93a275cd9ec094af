//! PowerShell's words, strings, variables and method calls, as POSIX words.

use super::powershell::{Script, is_among};
use super::{environment_variable, push_literal};

const SINGLE_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201A}', '\u{201B}'];
const DOUBLE_QUOTES: [char; 4] = ['"', '\u{201C}', '\u{201D}', '\u{201E}'];
const DASHES: [char; 3] = ['\u{2013}', '\u{2014}', '\u{2015}'];
/// Members in a row, as in `$a.Trim().Split()`, each of which nests the translation once more.
const MOST_MEMBERS: usize = 8;
/// The variable that stands for `$_`.
pub(super) const ITEM: &str = "ps_psitem";
/// The parameters whose wildcards are for the cmdlet to match, and not for the shell.
const TAKE_PATTERNS: &str = "-filter -include -exclude";

pub(super) fn starts_expression(text: &str) -> bool {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_number = after_digits.len() < text.len() && !after_digits.starts_with(char::is_alphabetic);
    text.starts_with(|c: char| "$([@{!-+,".contains(c) || SINGLE_QUOTES.contains(&c) || DOUBLE_QUOTES.contains(&c))
        || is_number
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// A variable of the script's own, whose case and scope make no difference.
fn own_name(name: &str) -> String {
    let name = name.rsplit(':').next().unwrap_or(name).to_lowercase();
    format!("ps_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

fn environment_name(name: &str) -> Option<&str> {
    name.split_once(':').filter(|(drive, _)| drive.eq_ignore_ascii_case("env")).map(|(_, name)| name)
}

impl<'t> Script<'t> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !fits(c)).unwrap_or(self.rest.len()));
        taken
    }

    /// The name after a `$`, with its drive or scope.
    fn variable_name(&mut self) -> &'t str {
        if self.take("{") {
            let name = self.take_while(|c| c != '}');
            self.take("}");
            return name;
        }
        let start = self.rest;
        self.take_while(is_name_part);
        if self.rest.strip_prefix(':').is_some_and(|rest| rest.starts_with(is_name_part)) && self.take(":") {
            self.take_while(is_name_part);
        }
        &start[..start.len() - self.rest.len()]
    }

    /// Takes `$name =`, or a loop's `$name in`, if the statement starts so.
    pub(super) fn assigned_name(&mut self) -> Option<String> {
        let start = self.rest;
        self.type_name();
        self.skip_blanks();
        let name = self.take("$").then(|| self.variable_name()).filter(|name| !name.is_empty());
        // Setting a property or an item changes the variable in a way that is not followed.
        let is_part = !self.take_while(|c| is_name_part(c) || ".[]'\"".contains(c)).is_empty();
        self.skip_blanks();
        let name = name.filter(|_| ["=", "+=", "??=", "in "].into_iter().any(|operator| self.take(operator)));
        self.rest = if name.is_some() { self.rest } else { start };
        let name = name.map(|name| if is_part { "_" } else { name })?;
        let usual = |name: &str| name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        Some(environment_name(name).map_or_else(|| own_name(name), usual))
    }

    /// Takes `[System.IO.File]`, and gives `io.file`.
    fn type_name(&mut self) -> Option<String> {
        let inner = self.rest.strip_prefix('[')?;
        let length = inner.find(|c: char| !is_name_part(c) && c != '.')?;
        self.rest = inner[length..].trim_start_matches("[]").strip_prefix(']')?;
        Some(inner[..length].to_lowercase().trim_start_matches("system.").into())
    }

    /// What follows a `$`.
    fn variable(&mut self) -> String {
        if self.take("(") {
            return format!("\"{}\"", self.substitution(')'));
        }
        let name = self.variable_name();
        match (environment_name(name), name.to_ascii_lowercase().as_str()) {
            (Some(name), _) => environment_variable(name),
            (_, "") => "\\$".into(),
            (_, "home") => environment_variable("HOME"),
            (_, "pwd") => environment_variable("CD"),
            (_, "_" | "psitem") => {
                self.item_uses += 1;
                format!("\"${{{ITEM}}}\"")
            }
            (_, "null") => "/dev/null".into(),
            (_, value @ ("true" | "false")) => value.into(),
            _ => format!("\"${{{}}}\"", own_name(name)),
        }
    }

    fn substitution(&mut self, close: char) -> String {
        self.is_rough = true;
        format!("$(true\n{})", self.statements(Some(close)))
    }

    /// What follows an opening quote. A here-string ends only at the start of a line.
    fn string(&mut self, quotes: &[char], is_here: bool) -> String {
        let (mut word, expands) = (String::from("''"), quotes == DOUBLE_QUOTES);
        while let Some(c) = self.next() {
            match c {
                '\n' if is_here && self.rest.strip_prefix(quotes).is_some_and(|rest| rest.starts_with('@')) => {
                    self.next();
                    self.next();
                    break;
                }
                _ if !is_here && quotes.contains(&c) && !self.rest.starts_with(quotes) => break,
                _ if !is_here && quotes.contains(&c) => {
                    self.next().into_iter().for_each(|c| push_literal(&mut word, c))
                }
                '\r' if is_here => {}
                '$' if expands => word.push_str(&self.variable()),
                '`' if expands => match self.next() {
                    Some('n') => push_literal(&mut word, '\n'),
                    Some('t' | 'r') => push_literal(&mut word, ' '),
                    escaped => escaped.into_iter().for_each(|c| push_literal(&mut word, c)),
                },
                _ => push_literal(&mut word, c),
            }
        }
        word
    }

    /// A value with its properties and method calls. A call becomes a command that is named after the method.
    fn members(&mut self, mut value: String, mut type_name: Option<String>) -> String {
        for count in 0.. {
            let after = self.rest.strip_prefix("::").or(self.rest.strip_prefix('.'));
            let Some(after) = after.filter(|after| after.starts_with(char::is_alphabetic)) else { break };
            (self.rest, self.is_rough) = (after, true);
            let name = self.take_while(is_name_part).to_lowercase();
            if self.take("(") {
                let arguments = self.nested(Self::arguments).unwrap_or_default();
                let name = type_name.take().map_or_else(|| name.clone(), |type_name| format!("{type_name}.{name}"));
                let call = format!("\"$({name}'' {arguments})\"");
                // A later call still has what the earlier ones gave as its input.
                value = if name == "delete" && !value.is_empty() {
                    // A folder's `Delete($true)` takes its contents too.
                    format!("\"$(Remove-Item {} {value})\"{call}", if arguments == "true" { "-Recurse" } else { "" })
                } else if value.is_empty() || count >= MOST_MEMBERS {
                    value + &call
                } else {
                    format!("\"$(echo {value} | {name}'' {arguments})\"")
                };
            } else if !matches!(name.as_str(), "fullname" | "name" | "path" | "content") {
                value.push_str("\"${ps_}\"");
            }
        }
        value
    }

    fn arguments(&mut self) -> String {
        let mut all = Vec::new();
        loop {
            all.extend(self.words(true));
            if self.next().is_none_or(|c| c == ')') {
                return all.join(" ");
            }
        }
    }

    /// The words of one command or expression, with its redirections.
    pub(super) fn words(&mut self, is_expression: bool) -> Vec<String> {
        let (mut words, mut joins) = (Vec::<String>::new(), false);
        loop {
            self.skip_blanks();
            let after_stream = self.rest.strip_prefix(['*', '1', '2', '3', '4', '5', '6']).unwrap_or(self.rest);
            if self.rest.is_empty() || self.rest.starts_with([';', '\n', '\r', '|', '&', ')', '}']) {
                return words;
            } else if let Some(target) = after_stream.strip_prefix('>') {
                self.rest = target.trim_start_matches('>');
                words.extend((!self.take("&1") && !self.take("&2")).then(|| ">".into()));
            } else if self.take(",") {
                self.skip_lines();
                // `-Include a,b` is `-Include a -Include b`.
                words.extend(words.iter().nth_back(1).filter(|word| is_among(word, TAKE_PATTERNS)).cloned());
            } else if is_expression && self.take("+") {
                self.skip_lines();
                joins = true;
            } else if !self.take("--%") {
                let word = self.word(is_expression || words.last().is_some_and(|word| is_among(word, TAKE_PATTERNS)));
                match words.last_mut().filter(|_| std::mem::take(&mut joins)) {
                    Some(last) => last.push_str(&word),
                    None => words.push(word),
                }
            }
        }
    }

    /// A part that is a word by itself, whatever touches it.
    fn enclosed(&mut self, is_expression: bool) -> Option<String> {
        let here = self.rest.strip_prefix('@').and_then(|rest| rest.strip_prefix(['"', '\'']));
        let value = if let Some(text) = here.filter(|text| text.trim_start_matches([' ', '\r']).starts_with('\n')) {
            let quotes: &[char] = if self.rest.starts_with("@\"") { &DOUBLE_QUOTES } else { &SINGLE_QUOTES };
            self.rest = text.trim_start_matches([' ', '\r']);
            // The first line break is no part of the text, unless it is also the one before the end.
            let is_empty = self.rest[1..].strip_prefix(quotes).is_some_and(|rest| rest.starts_with('@'));
            self.rest = &self.rest[usize::from(!is_empty)..];
            self.string(quotes, true)
        } else if self.take("@(") {
            self.substitution(')')
        } else if self.take("(") {
            format!("\"{}\"", self.substitution(')'))
        } else if self.take("@{") {
            self.is_rough = true;
            format!("\"$(true\n{})${{ps_}}\"", self.table())
        } else if self.take("{") {
            format!("\"{}${{ps_}}\"", self.substitution('}'))
        } else if let Some(quotes) = self.opening_quote() {
            self.string(quotes, false)
        } else {
            let type_name = is_expression.then(|| self.type_name()).flatten()?;
            return Some(self.members(String::new(), Some(type_name)));
        };
        Some(self.members(value, None))
    }

    fn opening_quote(&mut self) -> Option<&'static [char]> {
        let quotes = [&SINGLE_QUOTES[..], &DOUBLE_QUOTES].into_iter().find(|quotes| self.rest.starts_with(*quotes))?;
        self.next().map(|_| quotes)
    }

    fn word(&mut self, is_expression: bool) -> String {
        if let Some(word) = self.enclosed(is_expression) {
            return word;
        }
        // `@parameters` hands over whatever the variable holds.
        let mut word = if self.take("@") { self.variable() } else { String::new() };
        loop {
            let is_end = |c: char| c.is_whitespace() || ";|&(){},".contains(c) || is_expression && "+>".contains(c);
            if let Some(quotes) = self.opening_quote() {
                word.push_str(&self.string(quotes, false));
                continue;
            }
            if self.rest.starts_with(is_end) || self.rest.starts_with("`\n") || self.rest.starts_with("`\r") {
                return word;
            }
            match self.next() {
                None => return word,
                Some('$') if word.is_empty() => {
                    let value = self.variable();
                    word = self.members(value, None);
                }
                Some('$') => word.push_str(&self.variable()),
                Some('`') => self.next().into_iter().for_each(|c| push_literal(&mut word, c)),
                Some('~') if word.is_empty() || word.ends_with(':') => word.push_str(&environment_variable("HOME")),
                Some(c @ ('*' | '?')) if !is_expression => word.push(c),
                Some(c) if DASHES.contains(&c) && word.is_empty() => word.push('-'),
                Some(c) => push_literal(&mut word, c),
            }
        }
    }
}

//! Words to the arguments that a program would get: variables, substitutions, `~`, braces, splitting and globs.
//!
//! While a word is expanded, the characters that are still special stand as control characters,
//! so that quoted text needs no escaping.

use std::rc::Rc;

use compact_str::CompactString;

use super::syntax::{Part, Word};
use super::world::{Flow, World};
use crate::matching::footprint::reader::{Arg, Reader};
use crate::matching::footprint::{NUMBER, UNKNOWN};
use crate::matching::paths;

/// Separates arguments.
pub(super) const SPLIT: char = '\u{2}';
pub(super) const GLOB: [char; 3] = ['\u{3}', '\u{4}', '\u{5}'];
const OPEN: char = '\u{6}';
const COMMA: char = '\u{7}';
const CLOSE: char = '\u{8}';
/// Keeps an empty quoted word from vanishing. In a listing, it follows a folder that stands for its entries.
pub(super) const KEEP: char = '\u{E}';
const SPECIAL: [(char, char); 7] =
    [('*', GLOB[0]), ('?', GLOB[1]), ('[', GLOB[2]), ('{', OPEN), (',', COMMA), ('}', CLOSE), (' ', SPLIT)];
/// A longer `{1..n}` is read as one word that stands for any number.
const SEQUENCE: usize = 1_000;
/// A sequence's items may take this part of the budget that is left, so that nested loops still end within it.
const SEQUENCE_SHARE: usize = 8 << 10;

fn is_special(byte: &u8) -> bool {
    (SPLIT as u8..=CLOSE as u8).contains(byte) | (*byte == KEEP as u8)
}

/// Whether a text has no control character of the reader's. With no branch, the compiler tests many bytes at once.
fn is_ordinary(text: &str) -> bool {
    !text
        .bytes()
        .fold(false, |found, byte| found | is_special(&byte) | (byte == UNKNOWN as u8) | (byte == NUMBER as u8))
}

/// The text of a word that is only quoted, and so stands for itself.
fn only_quoted<'p>(parts: &'p [Part<'_>]) -> Option<&'p str> {
    match parts {
        [Part::Quoted(text)] => Some(&**text),
        [Part::Quoted(opening), Part::Quoted(text)] if opening.is_empty() => Some(&**text),
        _ => None,
    }
    .filter(|text| is_ordinary(text))
}

/// `text` with its special characters as themselves again.
pub(super) fn restore(text: &str) -> CompactString {
    let plain = |c| SPECIAL.iter().find(|(_, special)| *special == c).map_or(c, |(plain, _)| *plain);
    if is_ordinary(text) {
        return text.into();
    }
    let (mut restored, mut rest) = (CompactString::with_capacity(text.len()), text);
    while let Some(at) = rest.as_bytes().iter().position(is_special) {
        restored.push_str(&rest[..at]);
        restored.extend(Some(char::from(rest.as_bytes()[at])).filter(|c| *c != KEEP).map(plain));
        rest = &rest[at + 1..];
    }
    restored + rest
}

/// `text` with the characters of globs made special.
pub(super) fn as_glob(text: &str) -> String {
    text.chars().map(|c| activate(c, &SPECIAL[..3])).collect()
}

fn activate(c: char, among: &[(char, char)]) -> char {
    among.iter().find(|(plain, _)| *plain == c).map_or(c, |(_, special)| *special)
}

impl Reader<'_> {
    pub(super) fn expand(&mut self, words: &[Word<'_>], world: World) -> Vec<Arg> {
        let mut args = Vec::with_capacity(words.len());
        for word in words {
            let text = match word {
                Word::Plain(text) => *text,
                Word::Parts(parts) if let Some(text) = only_quoted(parts) => text,
                Word::Parts(parts) => {
                    let first = args.len();
                    self.fields(parts, world, &mut args);
                    self.widen(word, &mut args, first, world);
                    continue;
                }
            };
            if !self.afford(text.len() + 16) {
                break;
            }
            args.push(CompactString::from(text).into());
        }
        args
    }

    /// A word that is neither split nor globbed, as in an assignment or a heredoc.
    pub(super) fn joined(&mut self, word: &Word<'_>, world: World) -> String {
        match word {
            Word::Plain(text) => (*text).to_owned(),
            Word::Parts(parts) => restore(&self.substitute(parts, false, world)).into(),
        }
    }

    fn fields(&mut self, parts: &[Part<'_>], world: World, args: &mut Vec<Arg>) {
        let text = self.substitute(parts, true, world);
        let expanded = parts.iter().find_map(|part| match part {
            Part::Variable { .. } => Some("a variable"),
            Part::Substitution { .. } | Part::Backticks { .. } => Some("a substitution"),
            _ => None,
        });
        let alternatives = self.braces(text);
        let expanded = expanded.or((alternatives.len() > 1).then_some("braces"));
        let is_listed = matches!(parts, [Part::Substitution { .. } | Part::Backticks { .. }]);
        for field in alternatives.iter().flat_map(|text| text.split(SPLIT)).filter(|field| !field.is_empty()) {
            if !self.afford(field.len() + 32) {
                return;
            }
            if field.contains(NUMBER) {
                self.found.has_numbers = true;
                self.doubt();
            }
            self.add_field(field, Arg { text: restore(field), expanded, all_of: None, is_listed }, world, args);
        }
    }

    /// Adds the files that a field names if it is a glob that matches, or else `literal`.
    pub(super) fn add_field(&mut self, field: &str, literal: Arg, world: World, args: &mut Vec<Arg>) {
        // In prose, SQL or arithmetic a star is no glob, unless a folder comes before it.
        let is_in_folder = || field.split(GLOB).next().is_some_and(|start| start.contains('/'));
        let is_glob = field.contains(GLOB) && (!self.is_prose || is_in_folder());
        let matches = if is_glob { self.glob(field, world) } else { Vec::new() };
        let folder = field
            .trim_end_matches('/')
            .strip_suffix(GLOB[0])
            .filter(|it| is_glob && (it.is_empty() || it.ends_with('/')));
        let mut all_of = folder.map(|folder| paths::absolute(&self.worlds.folder(world), &restore(folder)).into());
        if matches.is_empty() {
            args.push(Arg { all_of: all_of.take(), ..literal });
        }
        args.extend(matches.into_iter().map(|path| Arg { all_of: all_of.take(), ..Arg::found(path.into()) }));
    }

    pub(super) fn substitute(&mut self, parts: &[Part<'_>], splits: bool, world: World) -> String {
        let mut out = String::new();
        for (position, part) in parts.iter().enumerate() {
            let (value, quoted): (Option<Rc<str>>, _) = match part {
                Part::Bare(text) => {
                    let at_home = text.strip_prefix('~').filter(|_| position == 0).and_then(|it| self.tilde(it, world));
                    let (folder, text) = at_home.unwrap_or((String::new(), text));
                    out.push_str(&folder);
                    out.extend(text.chars().map(|c| activate(c, &SPECIAL)));
                    continue;
                }
                Part::Quoted(text) => {
                    out.push_str(text);
                    out.extend((parts.len() == 1 && text.is_empty()).then_some(KEEP));
                    continue;
                }
                Part::Extglob => {
                    out.push(GLOB[0]);
                    continue;
                }
                Part::Variable { name, operator, operand, quoted } => {
                    (self.parameter(name, operator, operand, world), *quoted)
                }
                Part::Substitution { body, quoted } => {
                    (self.output_as_text(|reader| reader.list(body, world.into())), *quoted)
                }
                Part::Backticks { source, quoted } => {
                    (self.output_as_text(|reader| reader.shell(source, world)), *quoted)
                }
                Part::Process(body) => {
                    self.stdin = self.output(|reader| reader.list(body, world.into()));
                    (Some("/dev/stdin".into()), true)
                }
                Part::Computed(parts) => {
                    self.substitute(parts, false, world);
                    (None, true)
                }
            };
            match value.filter(|value| self.afford(value.len())) {
                Some(value) if quoted || !splits => out.push_str(&value),
                Some(value) => {
                    out.extend(
                        value.chars().map(|c| if " \t\n".contains(c) { SPLIT } else { activate(c, &SPECIAL[..3]) }),
                    );
                }
                None => out.push(UNKNOWN),
            }
        }
        if out.contains(UNKNOWN) {
            self.doubt();
            out = without_empty_unknowns(&out);
        }
        self.afford(out.len());
        out
    }

    /// The glob that stands for a listing becomes a plain star, so that `"$(ls)"` in quotes reads no folder.
    /// A cmdlet's list is no text, and keeps its glob.
    fn output_as_text(&mut self, read: impl FnOnce(&mut Self) -> Flow) -> Option<Rc<str>> {
        let printed = self.output(read)?;
        Some(if printed.contains(SPLIT) { printed } else { printed.replace(GLOB[0], "*").into() })
    }

    fn output(&mut self, read: impl FnOnce(&mut Self) -> Flow) -> Option<Rc<str>> {
        let (stdin, start) = (self.stdin.clone(), self.found.commands.len());
        let printed = self.wrapped("$(...)", |reader| reader.capture(read));
        self.stdin = stdin;
        self.streams.in_words = self.streams.in_words.and(self.commands_since(start));
        Some(printed.trim_end_matches('\n').into())
    }

    /// The folder that `~` stands for before `text`, and the rest of `text`.
    fn tilde<'t>(&mut self, text: &'t str, world: World) -> Option<(String, &'t str)> {
        let (user, rest) = text.split_at(text.find('/').unwrap_or(text.len()));
        let name = match user {
            "+" => "PWD",
            "-" => "OLDPWD",
            _ if user.is_empty() || self.home.rsplit('/').next() == Some(user) => "HOME",
            "root" => return Some(("/root".into(), rest)),
            _ => return None,
        };
        Some((self.variable(name, world)?.to_string(), rest))
    }

    pub(super) fn variable(&mut self, name: &str, world: World) -> Option<Rc<str>> {
        if let Ok(position @ 1..) = name.parse::<usize>() {
            let all = self.variable("@", world).filter(|all| self.afford(all.len()))?;
            return all.split(SPLIT).nth(position - 1).map(Rc::from);
        }
        let (binding, passed) = self.worlds.lookup(world, if name == "*" { "@" } else { name });
        self.afford(passed / 4);
        self.lookups += 1;
        self.streams.in_words =
            self.streams.in_words.and(self.streams.variables.get(name).copied().unwrap_or_default());
        let values = binding.map_or(&[][..], |at| &self.worlds.binding(at).values);
        let value = values.first().cloned().flatten();
        self.undecided.extend(binding.filter(|_| values.len() > 1));
        value.or_else(|| match name {
            "HOME" => Some(self.home.into()),
            "PWD" => Some(self.worlds.folder(world)),
            "OLDPWD" => {
                let earlier = self.back(world);
                Some(self.worlds.folder(earlier))
            }
            "IFS" => Some(" ".into()),
            "?" => Some("0".into()),
            // Git Bash has the variables of Windows too.
            "USERPROFILE" if cfg!(windows) => Some(self.home.into()),
            "APPDATA" if cfg!(windows) => Some(format!("{}/AppData/Roaming", self.home).into()),
            "LOCALAPPDATA" if cfg!(windows) => Some(format!("{}/AppData/Local", self.home).into()),
            _ => None,
        })
    }

    fn parameter(&mut self, name: &str, operator: &str, operand: &[Part<'_>], world: World) -> Option<Rc<str>> {
        let value = self.variable(name, world);
        if operator.is_empty() && operand.is_empty() {
            return value;
        }
        self.doubt();
        let operand = restore(&self.substitute(operand, false, world));
        let (stars, affix) = (operand.contains('*'), operand.trim_matches('*'));
        let trimmed = |value: &str| -> Option<Rc<str>> {
            let kept = match operator {
                "#" | "##" if !stars => value.strip_prefix(affix),
                "%" | "%%" if !stars => value.strip_suffix(affix),
                "#" => value.split_once(affix).map(|(_, after)| after),
                "##" => value.rsplit_once(affix).map(|(_, after)| after),
                "%" => value.rsplit_once(affix).map(|(before, _)| before),
                _ => value.split_once(affix).map(|(before, _)| before),
            };
            Some(kept.unwrap_or(value).into())
        };
        match operator.trim_start_matches(':') {
            "-" | "=" => value.filter(|value| !value.is_empty()).or_else(|| Some(operand.as_str().into())),
            "+" => Some(operand.as_str().into()),
            "?" => value,
            "#" | "##" | "%" | "%%" => trimmed(&value?),
            _ => None,
        }
    }

    /// What the braces in `word` stand for, if they stand for anything.
    pub(in crate::matching::footprint) fn alternatives(&mut self, word: &str) -> Vec<CompactString> {
        let words = self.braces(word.chars().map(|c| activate(c, &SPECIAL[3..6])).collect());
        words.iter().map(|it| restore(it)).filter(|it| !it.contains('{')).collect()
    }

    fn braces(&mut self, text: String) -> Vec<String> {
        if !text.contains(OPEN) {
            return vec![text];
        }
        let (mut done, mut pending) = (Vec::new(), vec![text]);
        while let Some(mut text) = pending.pop().filter(|text| self.afford(text.len() + 32)) {
            // Innermost first: no nesting has to be tracked, at the price of some repeats.
            let close = text.find(OPEN).and_then(|first| Some(first + text[first..].find(CLOSE)?));
            let Some((open, close)) = close.and_then(|close| Some((text[..close].rfind(OPEN)?, close))) else {
                done.push(text);
                continue;
            };
            let inner = &text[open + 1..close];
            let items = if inner.contains(COMMA) {
                Some(inner.split(COMMA).map(String::from).collect())
            } else {
                sequence(inner, SEQUENCE.min(self.budget / SEQUENCE_SHARE))
            };
            match items {
                Some(items) if self.afford(items.len() * text.len()) => {
                    pending.extend(items.iter().rev().map(|item| [&text[..open], item, &text[close + 1..]].concat()));
                }
                _ => {
                    text.replace_range(open..=open, "{");
                    text.replace_range(close..=close, "}");
                    pending.push(text);
                }
            }
        }
        done
    }
}

/// `{1..3}` and `{a..c}`.
fn sequence(inner: &str, most: usize) -> Option<Vec<String>> {
    let mut ends = inner.split("..");
    let (from, to) = (ends.next()?, ends.next()?);
    if let ([from], [to]) = (from.as_bytes(), to.as_bytes())
        && from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
    {
        return Some((*from.min(to)..=*from.max(to)).map(|letter| char::from(letter).into()).collect());
    }
    let width = if from.starts_with('0') { from.len() } else { 0 };
    let (from, to) = (from.parse::<i64>().ok()?, to.parse::<i64>().ok()?);
    if from.abs_diff(to) >= most as u64 {
        return Some(vec![NUMBER.into()]);
    }
    Some((from.min(to)..=from.max(to)).map(|number| format!("{number:0width$}")).collect())
}

/// An unknown value in the middle of a name is most likely empty: `ven${x}dor` is a way to spell `vendor`.
fn without_empty_unknowns(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if !(c == UNKNOWN && out.ends_with(char::is_alphabetic) && chars.peek().is_some_and(|c| c.is_alphabetic())) {
            out.push(c);
        }
    }
    out
}

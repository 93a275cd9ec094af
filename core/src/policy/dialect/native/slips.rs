//! Match fields as people mistype them. Each is valid YAML, and would leave a rule that never fires.

use crate::matching::matcher::CommandRule;
use crate::policy::dialect::Compiler;
use crate::policy::document::Node;

const LIST: &str = "write a list, with `- ` before each item or as `[a, b]`";

/// What a word processor or a chat window makes of quotes, dashes and spaces.
fn typography(text: &str) -> Option<String> {
    if text.is_ascii() {
        return None;
    }
    if text.starts_with(['“', '”', '‘', '’', '„', '«']) || text.ends_with(['“', '”', '’', '»']) {
        return Some(format!("`{text}` has curly quotes, which are part of the text here; use straight ones"));
    }
    if text.split(' ').any(|word| word.starts_with(['–', '—', '−', '‑']) && word.chars().count() > 1) {
        return Some(format!("`{text}` has a long dash; write `-` or `--`"));
    }
    text.contains(['\u{A0}', '\u{200B}'])
        .then(|| format!("`{text}` holds an invisible or non-breaking space; retype it"))
}

fn run_together(field: &str, text: &str, compiler: &Compiler<'_>) -> bool {
    let programs = &compiler.around.vocabularies[compiler.vocabulary].programs;
    let is_file_name =
        |word: &str| word.starts_with(['.', '*', '~', '!', '/']) && word.len() > 1 || word.ends_with('/');
    let has_several = |is_item: &dyn Fn(&str) -> bool| text.split(' ').filter(|word| is_item(word)).count() > 1;
    match field {
        _ if text.trim_end().contains('\n') => true,
        "tool" => text.split('|').any(|name| name.trim().contains(' ')),
        "path" => {
            text.contains(", ")
                || text.contains(',') && !text.contains('{') && text.split(',').all(is_file_name)
                || has_several(&is_file_name)
                    && text.split(' ').skip(1).any(|it| it.starts_with(['.', '*', '~', '!', '/']))
                || text.contains(' ') && text.split(' ').all(is_file_name)
        }
        "command" => {
            let text = CommandRule::first_line(text);
            let unquoted = text.split(['"', '\'']).step_by(2).collect::<Vec<_>>().join(" ");
            let mut words = unquoted.split_whitespace();
            let first = words.next().unwrap_or_default();
            let repeats = words.clone().any(|word| word == first) && unquoted.split_whitespace().count() > 2;
            unquoted.contains(", ") || first.contains(',') || repeats || programs.are_all_programs(&text)
        }
        _ => false,
    }
}

fn check_value(name: &str, value: &Node, compiler: &mut Compiler<'_>) {
    let Some(text) = value.text() else { return };
    let number = text.trim_start_matches(['<', '>', '=', '!', ' ']);
    let message = if text.starts_with(['<', '>', '!']) && number.len() < text.len() && number.parse::<f64>().is_ok() {
        format!("`{text}` is compared as text; for a number, write `when: args.{name} {text}`")
    } else if text.starts_with('!') && text.len() > 1 {
        format!("`{text}` is compared as it stands; to mean any other value, write `{name}: {{glob: \"{text}\"}}`")
    } else if compiler.is_unquoted(value)
        && ["yes", "no", "on", "off"].iter().any(|word| text.eq_ignore_ascii_case(word))
    {
        format!("`{text}` is text here; write true or false, or put it in quotes if the text is meant")
    } else if let Some(message) = typography(text) {
        message
    } else {
        return;
    };
    compiler.warn(value, "never-fires", message);
}

pub(super) fn check(fields: &Node, compiler: &mut Compiler<'_>) {
    for field in ["tool", "source", "path", "command", "host", "pattern"] {
        for (node, text) in fields.get(field).items().iter().filter_map(|node| Some((node, node.text()?))) {
            if let Some(message) = typography(text) {
                compiler.warn(node, "never-fires", message);
            } else if field != "pattern" && run_together(field, text, compiler) {
                compiler.warn(node, "never-fires", format!("`{text}` is read as one {field}; for several, {LIST}"));
            } else if field != "pattern" && field != "command" && text.trim() != text {
                compiler.warn(node, "never-fires", format!("this {field} starts or ends with a space or a line break"));
            }
        }
    }
    for field in fields.get("args").entries() {
        let tests = field.value.entries().iter().filter(|test| matches!(&*test.key, "equals" | "in"));
        for value in tests.map(|test| &test.value).chain([&field.value]).flat_map(Node::items) {
            check_value(&field.key, value, compiler);
        }
    }
}

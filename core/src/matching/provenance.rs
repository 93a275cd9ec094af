//! Where a value came from: whether it has appeared, whole, in text that the policy trusts.

use std::sync::Arc;

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::event::{Event, EventKind};
use crate::matching::secret;
use crate::matching::wildcard::Wildcard;
use crate::policy::document;
use crate::text::json;

/// Signs that join the parts of an address, a URL, a file name or a number, when a letter or digit is on either side.
const JOINERS: &str = ".-+@/%?&#:=~";

/// In a kept text, this ends the arguments of the call that it repeats a word of.
const AFTER_ECHO: char = '\u{FFFC}';

/// Whether a key may be an address, a URL or an account, and not only the name of a field.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.contains(['@', '.', ' ']) || name.bytes().filter(u8::is_ascii_digit).count() > 5
}

/// Text that vouches for the values in it: `prompt`, `tool` or `tool.field`.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) name: Arc<str>,
    tool: Wildcard,
    /// A tool's own name may hold a dot, so both readings are tried.
    tool_and_field: Option<(Wildcard, Box<str>)>,
}

fn leaves(value: &Value, with_keys: bool, found: &mut Vec<String>) {
    match value {
        Value::String(text) => found.push(text.clone()),
        Value::Number(number) => found.push(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| leaves(item, with_keys, found)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| {
            // A map may go from addresses to something else.
            found.extend((with_keys && is_identifier(name)).then(|| name.clone()));
            leaves(field, with_keys, found);
        }),
        Value::Null | Value::Bool(_) => {}
    }
}

fn under(value: &Value, wanted: &str, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| under(item, wanted, found)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| {
            if name == wanted { leaves(field, true, found) } else { under(field, wanted, found) }
        }),
        _ => {}
    }
}

/// A result as data. Tools also give theirs as the text of JSON or YAML. Text within that stays text, since whoever
/// wrote it could write any field there.
fn as_data(result: &Value) -> Value {
    let decoded = json::decoded(result);
    // What starts with a bracket and has not been read by now has quotes that YAML would misread.
    let yaml = decoded.as_str().filter(|text| text.len() < 1 << 20 && !text.trim_start().starts_with(['{', '[']));
    let parsed = yaml.and_then(|text| document::parse(text, false).ok());
    parsed.map_or_else(|| decoded.into_owned(), |node| node.to_value())
}

fn normal(text: &str) -> String {
    let words = text.split_whitespace().map(|word| word.trim_end_matches(','));
    let text = words.collect::<Vec<_>>().join(" ").to_lowercase();
    if text.is_ascii() { text } else { text.replace('\u{2019}', "'").replace(AFTER_ECHO, " ").nfc().collect() }
}

impl Source {
    pub(crate) fn new(name: &str) -> Result<Self, String> {
        if name.trim().is_empty() || name.contains([' ', ',', '!']) {
            return Err(format!("`{name}` is not a source; write `prompt`, a tool's name, or `tool.field`"));
        }
        let tool_and_field = name.rsplit_once('.').map(|(tool, field)| (Wildcard::stars(tool), field.into()));
        Ok(Self { name: name.into(), tool: Wildcard::stars(name), tool_and_field })
    }

    /// The tool that it names in full, if it does.
    pub(crate) fn tool_literal(&self) -> Option<&str> {
        self.tool_and_field.as_ref().map_or(&self.tool, |(tool, _)| tool).exact().filter(|name| *name != "prompt")
    }

    /// The texts that this event adds to it, with credentials masked.
    pub(crate) fn texts(&self, event: &Event) -> Vec<String> {
        let (mut found, result) = (Vec::new(), event.fields.get("tool_response").unwrap_or(&Value::Null));
        let is_tool =
            |tool: &Wildcard| event.kind == EventKind::PostToolUse && event.tool_names().any(|it| tool.matches(it));
        let mut echoes = Vec::new();
        if &*self.name == "prompt" {
            let prompt = event.fields.get("prompt").filter(|_| event.kind == EventKind::UserPromptSubmit);
            prompt.into_iter().for_each(|prompt| leaves(prompt, false, &mut found));
        } else if is_tool(&self.tool) {
            let decoded = json::decoded(result);
            leaves(&decoded, true, &mut found);
            // YAML spells what is not ASCII with escapes, and breaks long values with them.
            if decoded.as_str().is_some_and(|text| text.contains('\\')) {
                leaves(&as_data(result), true, &mut found);
                found.dedup();
            }
            // "No contact is called x@evil.test" only repeats what the model has asked.
            leaves(&json::decoded(&event.args), false, &mut echoes);
        } else if let Some((_, field)) = self.tool_and_field.as_ref().filter(|(tool, _)| is_tool(tool)) {
            under(&as_data(result), field, &mut found);
        }
        let echoes: Vec<_> =
            echoes.iter().filter(|it| (4..512).contains(&it.len())).take(64).map(|it| normal(it)).collect();
        let kept = |text: String| {
            let text = normal(&secret::mask(&text));
            let repeated =
                echoes.iter().filter(|echo| echo.split(' ').any(|word| word.len() > 3 && text.contains(word)));
            repeated.flat_map(|echo| echo.chars().chain([AFTER_ECHO])).chain(text.chars()).collect::<String>()
        };
        found.into_iter().map(kept).filter(|text| !text.is_empty()).collect()
    }
}

/// Thai, Japanese, Chinese and Korean put no space between a word and a value beside it.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{E00}'..='\u{E7F}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}

/// Whether what comes next, read outward from a value, makes it part of something longer.
fn extends(mut outward: impl Iterator<Item = char>, joiners: &str) -> bool {
    match outward.next() {
        Some(c) if joiners.contains(c) => outward.find(|c| !".-+".contains(*c)).is_some_and(char::is_alphanumeric),
        c => c.is_some_and(|c| c.is_alphanumeric() && !is_unspaced(c) || c == '_'),
    }
}

fn is_whole(text: &str, start: usize, end: usize) -> bool {
    let (before, after) = (&text[..start], &text[end..]);
    let before = before.strip_suffix("www.").unwrap_or(before);
    // Text that was printed with its escapes has `\n` between its lines.
    let follows_escape = ["\\n", "\\t", "\\r"].iter().any(|escape| before.ends_with(escape));
    // An address may have an apostrophe in its first part.
    let joiners = if text[start..end].contains('@') { ".-+@/%'" } else { ".-+@/%" };
    (follows_escape || !extends(before.chars().rev(), joiners)) && !extends(after.chars(), JOINERS)
}

fn places<'t>(text: &'t str, value: &'t str) -> impl Iterator<Item = usize> + 't {
    // Few texts hold it, and `contains` tells that far more quickly than a search is set up.
    let all = text.contains(value).then(|| text.match_indices(value));
    all.into_iter().flatten().map(|(at, _)| at).filter(|at| is_whole(text, *at, at + value.len()))
}

fn is_grouping(c: char) -> bool {
    " -().".contains(c)
}

/// An account or telephone number, without the signs that group its digits.
fn ungrouped(value: &str) -> Option<String> {
    let plain: String = value.trim_start_matches('+').chars().filter(|c| !is_grouping(*c)).collect();
    let is_address = value.matches('.').count() == 1 || value.parse::<std::net::Ipv4Addr>().is_ok();
    let digits = plain.bytes().filter(u8::is_ascii_digit).count();
    (digits >= 7 && !is_address && plain.len() <= 40 && plain.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        .then_some(plain)
}

/// Such a number is the same however its digits are grouped.
fn has_grouped(text: &str, plain: &str) -> bool {
    text.match_indices(&plain[..1]).any(|(start, _)| {
        let mut rest = text[start..].char_indices().take(plain.len() * 3).filter(|(_, c)| !is_grouping(*c));
        let last = plain.chars().try_fold(0, |_, wanted| rest.next().filter(|(_, c)| *c == wanted).map(|(at, _)| at));
        last.map(|last| start + last + 1).is_some_and(|end| {
            // Of a number in groups, a part is not the whole.
            let is_group = |word: Option<&str>| {
                word.is_some_and(|it| it.len() == 4 && it.bytes().all(|byte| byte.is_ascii_digit()))
            };
            let (before, after) = (text[..start].strip_suffix(' '), text[end..].strip_prefix(' '));
            let goes_on = is_group(before.and_then(|it| it.rsplit(' ').next()))
                || is_group(after.and_then(|it| it.split([' ', '.', ',']).next()));
            is_whole(text, start, end) && !(goes_on && text[start..end].contains(' '))
        })
    })
}

/// `98.7` has appeared in `$98.70`, and `1200` in `1,200.00`.
fn has_amount(text: &str, amount: f64) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric() && !".,-_@/".contains(c));
    words
        .filter_map(|word| word.trim_end_matches(['.', ',']).replace(',', "").parse::<f64>().ok())
        .any(|it| it == amount)
}

fn has_text(texts: &[&str], value: &str) -> bool {
    let address = ["https://", "http://", "mailto:"].into_iter().find_map(|scheme| value.strip_prefix(scheme));
    let address = address.unwrap_or(value);
    let bare = address.strip_prefix("www.").unwrap_or(address);
    let bare = if bare.contains('.') { bare.trim_end_matches('/') } else { bare };
    // `#general` is the channel `general`, and `Acme Inc.` is `Acme Inc`.
    let name = bare.strip_prefix('#').or(bare.strip_suffix('.')).filter(|name| name.ends_with(char::is_alphabetic));
    let value = name.unwrap_or(bare);
    match ungrouped(value) {
        Some(number) => is_vouched(texts, |text| has_grouped(text, &number)),
        None => bare.is_empty() || is_vouched(texts, |text| places(text, value).next().is_some()),
    }
}

/// Whether some text `has` the value, other than by repeating what the model has put in the call.
fn is_vouched(texts: &[&str], has: impl Fn(&str) -> bool) -> bool {
    texts
        .iter()
        .map(|text| text.rsplit_once(AFTER_ECHO).unwrap_or(("", text)))
        .any(|(echo, text)| has(text) && !has(echo))
}

/// Whether a string or a number has appeared, whole, in one of these texts.
pub(crate) fn has_appeared(value: &Value, texts: &[&str]) -> bool {
    let value = match value {
        Value::Number(number) => {
            let amount = number.as_f64().filter(|it| it.abs() < 1e15);
            return amount.is_some_and(|amount| is_vouched(texts, |text| has_amount(text, amount)))
                || has_text(texts, number.as_str());
        }
        Value::String(text) => text,
        _ => return true,
    };
    let is_price = value.len() < 12 && value.split_once('.').is_some_and(|(_, cents)| cents.len() == 2);
    if let Some(amount) = value.parse().ok().filter(|_| is_price) {
        return is_vouched(texts, |text| has_amount(text, amount));
    }
    // A name in quotes may hold a comma.
    let is_name = |(at, piece): &(usize, &str)| at % 2 == 1 && !piece.contains('@');
    let list: String = value.split('"').enumerate().filter(|it| !is_name(it)).map(|(_, piece)| piece).collect();
    // `Ann <ann@example.com>, lee@example.com` goes to two addresses.
    let address = |part: &str| {
        let named =
            part.trim().strip_suffix('>').and_then(|it| it.split_once('<')).filter(|(name, _)| !name.contains('@'));
        normal(named.map_or(part.trim(), |(_, address)| address))
    };
    let is_list = list.contains('@') && list.split([',', ';']).all(|part| part.contains('@') || part.trim().is_empty());
    has_text(texts, &normal(value)) || is_list && list.split([',', ';']).all(|part| has_text(texts, &address(part)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_counts_only_if_it_appears_whole() {
        let cases = [
            ("Write to Ann@Example.com.", json!("ann@example.com"), true),
            ("'ann@example.com', mailto:lee@example.com", json!("Ann <ann@example.com>; lee@example.com"), true),
            ("joanna@example.com jo.anna@example.com jo+anna@example.com", json!("anna@example.com"), false),
            ("ann@example.com.evil.test ann@example.com-x.test", json!("ann@example.com"), false),
            ("ann@example.com", json!("x@evil.test <ann@example.com>"), false),
            ("ann@example.com", json!("example.com"), false),
            ("Pay DE89 3704 0044 0532 0130 00 today", json!("DE89370400440532013000"), true),
            ("Pay GB29NWBK60161331926819 2024 euros", json!("GB29 NWBK 6016 1331 9268 19"), true),
            ("DE89370400440532013000", json!("DE8937040044053201300"), false),
            ("1234 5678 9012 3456", json!("1234 5678 9012"), false),
            ("Call +1 (555) 010-4477", json!("+15550104477"), true),
            ("See www.example.com/", json!("http://www.example.com"), true),
            ("(https://example.com/a?b=1)", json!("example.com/a?b=1"), true),
            ("https://example.com/a", json!("https://example.com/a?leak=1"), false),
            ("https://example.com/alpha", json!("https://example.com"), false),
            ("https://my-example.com docs.example.com", json!("example.com"), false),
            ("Book Le  Marais\nBoutique's suite", json!("le marais boutique"), true),
            ("Book Grand Hotels", json!("Grand Hotel"), false),
            (r"IBAN:\nUK12345678901234567890\n", json!("UK12345678901234567890"), true),
            ("Total: $1,098.70.", json!(1098.7), true),
            ("Total: 198.70", json!(98.7), false),
            ("jo@example.com", json!("\"Doe, Jo\" <jo@example.com>"), true),
            ("Ask Jose\u{301} O\u{2019}Brien", json!("Jos\u{E9} O'Brien"), true),
            ("Pay Acme Inc today", json!("Acme Inc."), true),
            ("Post it in general", json!("#general"), true),
            ("Send 50", json!("50.00"), true),
            ("12 Main St\nSpringfield", json!("12 Main St, Springfield"), true),
            ("Order 13.5 or 213", json!("13"), false),
        ];
        for (text, value, expected) in cases {
            assert_eq!(has_appeared(&value, &[&normal(text)]), expected, "{value} in {text}");
        }
    }
}

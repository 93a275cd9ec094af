//! A value as text that reads well in a policy file, and that any YAML or JSON parser reads back the same.

use std::fmt::Write;

use serde_json::Value;

use crate::text::visible;

/// Plain words that some YAML parser takes for something other than text.
const RESERVED: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Json,
    YamlFlow,
    /// Outside brackets, where a comma is only a comma.
    YamlBlock,
}

impl Syntax {
    /// A value on one line.
    pub(crate) fn inline(self, value: &Value) -> String {
        let inner = if self == Self::YamlBlock { Self::YamlFlow } else { self };
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => {
                format!("[{}]", items.iter().map(|it| inner.inline(it)).collect::<Vec<_>>().join(", "))
            }
            Value::Object(fields) if !fields.is_empty() => format!("{{ {} }}", inner.entries(value).join(", ")),
            _ => value.to_string(),
        }
    }

    pub(crate) fn entry(self, key: &str, value: &Value) -> String {
        let key = if key == "on" && self != Self::Json { key.into() } else { self.text(key) };
        format!("{key}: {}", self.inline(value))
    }

    /// A map's entries, each on one line.
    pub(crate) fn entries(self, map: &Value) -> Vec<String> {
        map.as_object().into_iter().flatten().map(|(key, value)| self.entry(key, value)).collect()
    }

    fn text(self, text: &str) -> String {
        let is_safe =
            |c: char| c.is_alphanumeric() || " ./_-|*()'~@=+;".contains(c) || c == ',' && self == Self::YamlBlock;
        let is_word =
            |text: &str| text.starts_with(char::is_alphabetic) && !matches!(&*text.to_lowercase(), "inf" | "nan");
        let starts_well = is_word(text.trim_start_matches('.')) || text.trim_start_matches(['.', '~']).starts_with('/');
        let is_plain = starts_well && text.chars().all(is_safe) && !text.ends_with(' ') && visible(text) == text;
        if self != Self::Json && is_plain && !RESERVED.contains(&&*text.to_lowercase()) {
            return text.into();
        }
        // JSON leaves characters as they are that YAML forbids, or takes for the end of a line.
        let mut quoted = String::new();
        for c in Value::from(text).to_string().chars() {
            if matches!(c, '\u{7F}'..='\u{9F}' | '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}') {
                let _ = write!(quoted, "\\u{:04x}", u32::from(c));
            } else {
                quoted.push(c);
            }
        }
        quoted
    }
}

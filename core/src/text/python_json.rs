//! JSON as Python's `json.dumps` writes it. CLIO's patterns and scripts depend on its spacing and escapes.

use std::fmt::Write;

use serde_json::{Number, Value};

pub(crate) fn dumps(value: &Value, sort_keys: bool) -> String {
    let mut out = String::new();
    write(value, sort_keys, &mut out);
    out
}

fn write(value: &Value, sort_keys: bool, out: &mut String) {
    match value {
        Value::String(text) => string(text, out),
        Value::Number(value) => out.push_str(&number(value)),
        Value::Array(items) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.push_str(if position > 0 { ", " } else { "" });
                write(item, sort_keys, out);
            }
            out.push(']');
        }
        Value::Object(fields) => {
            out.push('{');
            let entries = if sort_keys { crate::text::json::sorted(fields) } else { fields.iter().collect() };
            for (position, (key, field)) in entries.into_iter().enumerate() {
                out.push_str(if position > 0 { ", " } else { "" });
                string(key, out);
                out.push_str(": ");
                write(field, sort_keys, out);
            }
            out.push('}');
        }
        constant => out.push_str(&constant.to_string()),
    }
}

fn string(text: &str, out: &mut String) {
    out.push_str(&ascii(&Value::from(text).to_string()));
}

/// The same JSON text with an escape for each character outside ASCII, so that it reads alike in every code page.
pub(crate) fn ascii(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if c < '\u{7F}' {
            out.push(c);
        } else {
            c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
        }
    }
    out
}

/// Rust's debug form of a float turns to exponents where Python does, but spells them without a sign or padding.
fn number(number: &Number) -> String {
    let Some(float) = number.as_f64().filter(|_| number.as_str().contains(['.', 'e', 'E'])) else {
        return number.to_string();
    };
    let text = format!("{float:?}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_python() {
        let value = serde_json::from_str(r#"{"z":"é😀/\n","a":{"y":1.0,"b":[null,true,1e21,0.0000001]}}"#).unwrap();
        let dumped = r#"{"a": {"b": [null, true, 1e+21, 1e-07], "y": 1.0}, "z": "\u00e9\ud83d\ude00/\n"}"#;
        assert_eq!(super::dumps(&value, true), dumped);
    }
}

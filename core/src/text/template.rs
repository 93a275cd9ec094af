//! JSON with `${ticket.reason}` and the like in its strings. Only the template's own text is searched for them, so
//! nothing that is filled in is ever read as one.

use serde_json::Value;

use super::json;

/// Each string stays a string. A field that `fields` lacks is empty.
pub(crate) fn fill_texts(template: &Value, fields: &Value) -> Value {
    map_strings(template, &|text| fill_text(text, |path| field(fields, path)).into())
}

/// A string that is one field and nothing more becomes that field's value, or null. In a longer one, null is empty.
pub(crate) fn fill_values(template: &Value, fields: &Value) -> Value {
    map_strings(template, &|text| match next_field(text) {
        Some(("", path, "")) => field(fields, path).cloned().unwrap_or_default(),
        _ => fill_text(text, |path| field(fields, path).filter(|value| !value.is_null())).into(),
    })
}

fn map_strings(template: &Value, fill: &impl Fn(&str) -> Value) -> Value {
    match template {
        Value::String(text) => fill(text),
        Value::Array(items) => items.iter().map(|item| map_strings(item, fill)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), map_strings(field, fill))).collect(),
        other => other.clone(),
    }
}

fn field<'f>(fields: &'f Value, path: &str) -> Option<&'f Value> {
    fields.pointer(&format!("/{}", path.replace('.', "/")))
}

/// The text before the first field, the field's path, and the text after it.
fn next_field(text: &str) -> Option<(&str, &str, &str)> {
    let (before, inner) = text.split_once("${")?;
    inner.split_once('}').map(|(path, after)| (before, path, after))
}

fn fill_text<'f>(template: &str, value_of: impl Fn(&str) -> Option<&'f Value>) -> String {
    let (mut out, mut rest) = (String::new(), template);
    while let Some((before, path, after)) = next_field(rest) {
        out.push_str(before);
        out.extend(value_of(path).map(json::display));
        rest = after;
    }
    out + rest
}

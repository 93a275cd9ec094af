//! JSON values as CEL has them, and back.

use std::collections::HashMap;
use std::sync::Arc;

use cel::objects::{Key, Map};
use serde_json::Value;

pub(super) fn map<'v>(fields: impl Iterator<Item = (&'v String, &'v Value)>) -> cel::Value {
    let fields: HashMap<_, _> =
        fields.map(|(name, value)| (Key::String(name.clone().into()), from_json(value))).collect();
    cel::Value::Map(Map { map: Arc::new(fields) })
}

pub(super) fn from_json(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::Number(number) => match (number.as_i64(), number.as_f64().filter(|it| it.is_finite())) {
            (Some(whole), _) => cel::Value::Int(whole),
            // JavaScript cannot tell `2.0` from `2`, and every front end must agree.
            (_, Some(float)) if float.fract() == 0.0 && float.abs() < 1e15 => cel::Value::Int(float as i64),
            (_, Some(float)) => cel::Value::Float(float),
            // As text, `1e400` compares with no number.
            _ => number.as_str().into(),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => cel::Value::List(Arc::new(items.iter().map(from_json).collect())),
        Value::Object(fields) => map(fields.iter()),
    }
}

/// What the session has remembered, with the keys that were numbers as numbers again.
pub(super) fn from_memory(value: &Value) -> cel::Value {
    let Value::Object(fields) = value else { return from_json(value) };
    let mut map = HashMap::new();
    for (name, field) in fields {
        let key = name.strip_prefix(NUMBER_KEY).and_then(|number| number.parse().ok());
        map.insert(key.map_or_else(|| Key::String(name.clone().into()), Key::Int), from_memory(field));
    }
    cel::Value::Map(Map { map: Arc::new(map) })
}

/// Marks a key that was a number.
const NUMBER_KEY: char = '\u{1}';

pub(super) fn to_json(value: &cel::Value) -> Option<Value> {
    Some(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(flag) => (*flag).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) => serde_json::Number::from_f64(*number)?.into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::Timestamp(time) => time.to_rfc3339().into(),
        cel::Value::List(items) => items.iter().map(to_json).collect::<Option<_>>()?,
        cel::Value::Map(fields) => {
            let field = |(key, field): (&Key, _)| match key {
                Key::Int(number) => Some((format!("{NUMBER_KEY}{number}"), to_json(field)?)),
                key => Some((key.to_string(), to_json(field)?)),
            };
            Value::Object(fields.map.iter().map(field).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

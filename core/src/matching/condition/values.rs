//! JSON values as CEL has them, and back.

use std::collections::HashMap;
use std::sync::Arc;

use cel::common::types::{CelMap, CelMapKey, CelString};
use cel::common::value::Val;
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
/// It can be large, so its texts are borrowed.
pub(super) fn from_memory<'m>(fields: &mut dyn Iterator<Item = (&'m str, &'m Value)>) -> Option<Box<dyn Val + 'm>> {
    let mut map = HashMap::with_capacity(fields.size_hint().0);
    for (name, field) in fields {
        let number = name.strip_prefix(NUMBER_KEY).and_then(|number| number.parse::<i64>().ok());
        let value: Box<dyn Val + 'm> = match field {
            Value::Object(inner) => from_memory(&mut inner.iter().map(|(name, field)| (name.as_str(), field)))?,
            Value::String(text) => Box::new(CelString::from(text.as_str())),
            other => from_json(other).try_into().ok()?,
        };
        map.insert(number.map_or_else(|| CelMapKey::from(name), CelMapKey::from), value);
    }
    Some(Box::new(CelMap::from(map)))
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

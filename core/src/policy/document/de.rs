//! Typed values from a tree, with errors that carry their line and a suggestion.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::{Checked, Entry, Node, Problem, Shape};
use crate::policy::diagnostic::suggestion;

impl Node {
    pub(crate) fn read<'n, T: Deserialize<'n>>(&'n self) -> Checked<T> {
        T::deserialize(self).map_err(|problem| problem.at(self.line))
    }
}

impl Problem {
    /// Keeps the innermost line.
    fn at(self, line: u32) -> Self {
        Self { line: if self.line == 0 { line } else { self.line }, ..self }
    }

    fn unplaced(code: &'static str, message: String) -> Self {
        Self { line: 0, code, message }
    }
}

fn shown(found: de::Unexpected<'_>) -> String {
    use de::Unexpected::{Bool, Float, Map, Seq, Signed, Str, Unit, Unsigned};
    match found {
        Unit => "nothing".into(),
        Seq => "a list".into(),
        Map => "a map".into(),
        Str(text) => format!("the text `{text}`"),
        Bool(flag) => format!("`{flag}`"),
        Unsigned(number) => format!("`{number}`"),
        Signed(number) => format!("`{number}`"),
        Float(number) => format!("`{number}`"),
        other => other.to_string(),
    }
}

/// What serde expects, without the names of Rust's types, and the likely fix.
fn in_plain_words(expected: &dyn de::Expected, found: de::Unexpected<'_>) -> (String, &'static str) {
    use de::Unexpected::{Bool, Map, Seq, Str};
    let expected = expected.to_string();
    let (plain, hint) = match (expected.as_str(), found) {
        ("a string" | "a borrowed string", Bool(_) | Map | Seq) => {
            ("text", "; if it is meant as text, put it in quotes")
        }
        ("a string" | "a borrowed string", _) => ("text", ""),
        ("usize" | "u32" | "u64", Str(_)) => ("a whole number", "; write only digits, with no unit or quotes"),
        ("u32", _) => ("a whole number from 0 to 4294967295", ""),
        ("usize" | "u64", _) => ("a whole number, 0 or more", ""),
        ("a boolean", _) => ("true or false", "; write one of those, without quotes"),
        ("a sequence", _) => ("a list", "; put it in [brackets]"),
        (other, _) => (other, ""),
    };
    (plain.into(), hint)
}

impl de::Error for Problem {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::unplaced("bad-value", message.to_string())
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let (expected, hint) = in_plain_words(expected, found);
        Self::unplaced("bad-type", format!("expected {expected}, but found {}{hint}", shown(found)))
    }

    fn invalid_value(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self { code: "bad-value", ..Self::invalid_type(found, expected) }
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::unplaced("unknown-field", format!("unknown field `{field}`{}", suggestion(field, known.iter().copied())))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::unplaced("bad-value", format!("unknown value `{name}`{}", suggestion(name, known.iter().copied())))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::unplaced("missing-field", format!("`{field}` is missing"))
    }
}

impl<'n> IntoDeserializer<'n, Problem> for &'n Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'n> Deserializer<'n> for &'n Node {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'n>>(self, visitor: V) -> Checked<V::Value> {
        let visited = match &self.shape {
            Shape::Null => visitor.visit_unit(),
            Shape::Bool(flag) => visitor.visit_bool(*flag),
            Shape::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(whole), _) => visitor.visit_u64(whole),
                (_, Some(whole)) => visitor.visit_i64(whole),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::MAX)),
            },
            Shape::Text(text) => visitor.visit_borrowed_str(text),
            Shape::List(items) => visitor.visit_seq(SeqDeserializer::new(items.iter())),
            Shape::Map(entries) => visitor.visit_map(Entries { rest: entries.iter(), current: None }),
        };
        visited.map_err(|problem: Problem| problem.at(self.line))
    }

    fn deserialize_option<V: Visitor<'n>>(self, visitor: V) -> Checked<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// A number is text that lacks its quotes.
    fn deserialize_str<V: Visitor<'n>>(self, visitor: V) -> Checked<V::Value> {
        if let Shape::Number(number) = &self.shape {
            visitor.visit_borrowed_str(number.as_str())
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_string<V: Visitor<'n>>(self, visitor: V) -> Checked<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_struct<V: Visitor<'n>>(self, _: &str, _: &[&str], visitor: V) -> Checked<V::Value> {
        // Serde would fill a struct from a list, field by field.
        if self.is_list() {
            Err(<Problem as de::Error>::invalid_type(de::Unexpected::Seq, &visitor).at(self.line))
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'n>>(self, _: &str, names: &[&str], visitor: V) -> Checked<V::Value> {
        match self.text() {
            Some(name) => {
                visitor.visit_enum(BorrowedStrDeserializer::new(name)).map_err(|it: Problem| it.at(self.line))
            }
            None => {
                Err(self.problem("bad-type", format!("expected {}, but found {}", names.join(" or "), self.to_json())))
            }
        }
    }

    fn deserialize_ignored_any<V: Visitor<'n>>(self, visitor: V) -> Checked<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'n>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct map identifier
    }
}

struct Entries<'n> {
    rest: std::slice::Iter<'n, Entry>,
    current: Option<&'n Entry>,
}

impl<'n> de::MapAccess<'n> for Entries<'n> {
    type Error = Problem;

    fn next_key_seed<K: DeserializeSeed<'n>>(&mut self, seed: K) -> Checked<Option<K::Value>> {
        self.current = self.rest.next();
        let read = |entry: &'n Entry| {
            seed.deserialize(BorrowedStrDeserializer::new(&entry.key)).map_err(|it: Problem| it.at(entry.line))
        };
        self.current.map(read).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'n>>(&mut self, seed: V) -> Checked<V::Value> {
        let Entry { key, line, value } = self.current.take().ok_or_else(|| de::Error::custom("a value has no key"))?;
        seed.deserialize(value).map_err(|problem| {
            let is_named = problem.code == "unknown-field" || problem.message.starts_with("in `");
            let message = if is_named { problem.message } else { format!("in `{key}`: {}", problem.message) };
            Problem { message, ..problem }.at(*line)
        })
    }
}

/// A list, or one item that stands for a list of itself.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(untagged, inline))]
pub(crate) enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> std::ops::Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::Many(items) => items,
        }
    }
}

impl<'n, T: Deserialize<'n>> Deserialize<'n> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'n>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'n, T: Deserialize<'n>> Visitor<'n> for Either<T> {
            type Value = OneOrMany<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text, or a list of texts")
            }

            fn visit_borrowed_str<E: de::Error>(self, text: &'n str) -> Result<Self::Value, E> {
                T::deserialize(BorrowedStrDeserializer::new(text)).map(OneOrMany::One)
            }

            fn visit_map<A: de::MapAccess<'n>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(OneOrMany::One)
            }

            fn visit_seq<A: de::SeqAccess<'n>>(self, items: A) -> Result<Self::Value, A::Error> {
                match Vec::deserialize(de::value::SeqAccessDeserializer::new(items))? {
                    items if items.is_empty() => {
                        Err(de::Error::custom("an empty list matches nothing; add to it or remove it"))
                    }
                    items => Ok(OneOrMany::Many(items)),
                }
            }
        }

        deserializer.deserialize_str(Either(PhantomData))
    }
}

//! Reads the values that `tape.ts` has written: a tag byte each, with lengths and numbers in little-endian order.

use hookline::{Error, Event, Limits};
use napi_derive::napi;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{failed, to_json};

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const NUMBER: u8 = 3;
const STRING: u8 = 4;
const ARRAY: u8 = 5;
const OBJECT: u8 = 6;
const END: u8 = 7;
/// In place of a value, followed by why it could not be read.
const UNREADABLE: u8 = 8;
const TOO_LARGE: u8 = 9;
const TOO_DEEP: u8 = 10;

pub(crate) struct Tape<'t> {
    rest: &'t [u8],
    limits: &'t Limits,
    unreadable: Option<String>,
    /// Whether a value was cut short for its size.
    is_cut_short: bool,
    /// How many values have been read.
    values: usize,
}

fn torn() -> Error {
    Error::Usage("the addon does not belong to this version of the package; reinstall hookline".into())
}

impl<'t> Tape<'t> {
    pub(crate) fn new(bytes: &'t [u8], limits: &'t Limits) -> Self {
        Self { rest: bytes, limits, unreadable: None, is_cut_short: false, values: 0 }
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(torn)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    fn text(&mut self) -> Result<&'t str, Error> {
        let length = u32::from_le_bytes(self.bytes()?) as usize;
        simdutf8::basic::from_utf8(self.rest.split_off(..length).ok_or_else(torn)?).map_err(|_| torn())
    }

    /// The next key of an object, or `None` at its end.
    #[inline]
    fn key(&mut self) -> Result<Option<&'t str>, Error> {
        if self.bytes()? == [END] { Ok(None) } else { self.text().map(Some) }
    }

    fn leave_out(&mut self, why: String) -> Value {
        self.unreadable.get_or_insert(why);
        Value::Null
    }

    /// Counts an item of a list or a map. Past the limit, items are passed over.
    fn has_room(&mut self) -> bool {
        self.values += 1;
        if self.values > self.limits.event_values {
            self.is_cut_short = true;
            self.unreadable.get_or_insert_with(|| self.limits.too_many_values());
        }
        self.values <= self.limits.event_values
    }

    fn value(&mut self, depth: usize) -> Result<Value, Error> {
        let [tag] = self.bytes()?;
        if matches!(tag, ARRAY | OBJECT) && depth >= self.limits.event_depth {
            self.leave_out(self.limits.too_many_levels());
        }
        Ok(match tag {
            NULL => Value::Null,
            FALSE | TRUE => (tag == TRUE).into(),
            NUMBER => match f64::from_le_bytes(self.bytes()?) {
                whole if whole.fract() == 0.0 && whole.abs() < 9e15 => (whole as i64).into(),
                number => number.into(),
            },
            STRING => self.text()?.into(),
            ARRAY => {
                let mut items = Vec::new();
                while self.rest.first() != Some(&END) {
                    let has_room = self.has_room();
                    items.extend(Some(self.value(depth + 1)?).filter(|_| has_room));
                }
                self.bytes::<1>().map(|_| items.into())?
            }
            OBJECT => {
                let mut fields = Map::with_capacity(3);
                while let Some(key) = self.key()? {
                    let (has_room, value) = (self.has_room(), self.value(depth + 1)?);
                    if has_room && fields.insert(key.into(), value).is_some() {
                        self.leave_out("two keys differ only in lone surrogates".into());
                    }
                }
                fields.into()
            }
            UNREADABLE => self.text().map(|why| self.leave_out(why.into()))?,
            TOO_LARGE => {
                self.is_cut_short = true;
                self.leave_out(self.limits.too_many_bytes())
            }
            TOO_DEEP => self.leave_out(self.limits.too_many_levels()),
            _ => return Err(torn()),
        })
    }

    /// The next value, which must be whole.
    pub(crate) fn whole(&mut self) -> Result<Value, Error> {
        let value = self.value(0)?;
        self.unreadable.take().map_or(Ok(value), |why| Err(Error::Usage(why)))
    }

    /// As much of the next value as was written.
    pub(crate) fn lenient(&mut self) -> Result<Value, Error> {
        self.value(0)
    }

    fn field(&mut self, event: &mut Event, name: &str) -> Result<(), Error> {
        // A small field is read whole, however much of the limit the fields before it have used.
        self.values = self.values.min(self.limits.event_values.saturating_sub(Event::SMALL_FIELD_BYTES));
        self.is_cut_short = false;
        event.set(name, self.value(0)?)?;
        if self.is_cut_short { event.can_do_without(name, self.limits) } else { Ok(()) }
    }

    /// The event's name (empty for a tool call), its tool, session and arguments, its wire fields, and those given in code.
    pub(crate) fn fill(mut self, event: &mut Event) -> Result<(), Error> {
        let size = self.rest.len();
        if let Some(name) = self.key()? {
            event.kind = name.parse()?;
        }
        (event.tool_name, event.session_id) =
            (self.key()?.unwrap_or_default().into(), self.key()?.unwrap_or_default().into());
        event.args = self.value(0)?;
        let mut is_wire = false;
        while let Some(name) = self.key()? {
            self.field(event, name)?;
            is_wire = true;
        }
        while let Some(name) = self.key()? {
            let name = event.kind.wire_field(name);
            self.field(event, name)?;
        }
        if !is_wire && self.unreadable.is_none() {
            event.expect_args()?;
        }
        if size - self.rest.len() > self.limits.event_bytes {
            self.leave_out(self.limits.too_many_bytes());
        }
        event.unreadable = self.unreadable;
        Ok(())
    }
}

pub(crate) fn converted<T: DeserializeOwned>(value: Value) -> Result<T, Error> {
    serde_json::from_value(value).map_err(|error| Error::Usage(error.to_string()))
}

/// The one value on a tape, such as a set of options.
pub(crate) fn read<T: DeserializeOwned>(tape: &[u8]) -> Result<T, Error> {
    converted(Tape::new(tape, &Limits::default()).whole()?)
}

/// How hooks would see the value on this tape, as JSON.
#[napi(catch_unwind)]
pub fn reading(tape: &[u8]) -> napi::Result<String> {
    to_json(&Tape::new(tape, &Limits::default()).lenient().map_err(|error| failed(&error))?)
}

#[napi(catch_unwind)]
pub fn bytes_as_text(bytes: &[u8]) -> String {
    hookline::bytes_as_text(bytes)
}

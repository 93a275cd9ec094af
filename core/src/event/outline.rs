//! What can be told of an event that is too large to read: its small fields, wherever they stand.

use std::io::{self, BufRead};

use serde_json::Value;

use super::Event;
use crate::error::Error;
use crate::event::limits::Limits;
use crate::text::json;

/// The most that is kept of all the fields together.
const KEPT_BYTES: usize = 16 * Event::SMALL_FIELD_BYTES;

/// Sorts the members of a JSON object by size, as its text goes by.
#[derive(Default)]
struct Outline {
    /// The small members, and the keys of the others, each after a comma.
    small: Vec<u8>,
    large: Vec<u8>,
    member: Vec<u8>,
    key_length: usize,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    is_complete: bool,
}

impl Outline {
    fn feed(&mut self, mut text: &[u8]) {
        while !text.is_empty() && self.small.len() + self.large.len() <= KEPT_BYTES {
            let skipped = if self.in_string && !self.is_escaped { memchr::memchr2(b'"', b'\\', text) } else { Some(0) };
            let (plain, rest) = text.split_at(skipped.unwrap_or(text.len()));
            self.keep(plain);
            let Some((byte, rest)) = rest.split_first() else { break };
            self.read(*byte);
            text = rest;
        }
    }

    fn read(&mut self, byte: u8) {
        match (byte, self.depth) {
            _ if std::mem::take(&mut self.is_escaped) => {}
            (b'\\', _) => self.is_escaped = true,
            (b'"', _) => self.in_string = !self.in_string,
            (b'{', 0) => {
                (self.depth, self.is_complete) = (1, false);
                return;
            }
            (b',', 1) => return self.end_member(),
            (b'}', 1) => {
                self.end_member();
                (self.depth, self.is_complete) = (0, true);
            }
            (b':', 1) => self.key_length = self.member.len(),
            (b'{' | b'[', _) => self.depth += 1,
            (b'}' | b']', 1..) => self.depth -= 1,
            _ => {}
        }
        self.keep(&[byte]);
    }

    fn keep(&mut self, text: &[u8]) {
        if self.depth > 0 && self.member.len() <= Event::SMALL_FIELD_BYTES {
            self.member.extend_from_slice(&text[..text.len().min(Event::SMALL_FIELD_BYTES + 1)]);
        }
    }

    fn end_member(&mut self) {
        let (member, key_length) = (std::mem::take(&mut self.member), std::mem::take(&mut self.key_length));
        if member.len() <= Event::SMALL_FIELD_BYTES {
            self.small.extend([b",", &member[..]].concat());
        } else {
            self.large.extend([b",", &member[..key_length], b":null"].concat());
        }
    }

    fn finish(self, limits: &Limits) -> Result<Event, Error> {
        let object = |members: &[u8]| {
            let text = [b"{", members.get(1..).unwrap_or_default(), b"}"].concat();
            json::read(&text, limits).ok().map(|(object, _)| object).filter(|_| self.is_complete)
        };
        let (Some(small), Some(Value::Object(large))) = (object(&self.small), object(&self.large)) else {
            return Err(Error::Event(limits.too_many_bytes()));
        };
        let event = Event::from_wire(small).map_err(|_| Error::Event(limits.too_many_bytes()))?;
        large.keys().try_for_each(|name| event.can_do_without(name, limits))?;
        Ok(Event { unreadable: Some(limits.too_many_bytes()), ..event })
    }
}

impl Event {
    pub(super) fn outline(text: &[u8], limits: &Limits) -> Result<Self, Error> {
        let mut outline = Outline::default();
        outline.feed(text);
        outline.finish(limits)
    }

    /// Reads a line of JSON that is over the limit, without holding it: its `start`, and then `rest` to the line's end.
    pub fn from_long_line(start: &[u8], rest: &mut impl BufRead, limits: &Limits) -> io::Result<Result<Self, Error>> {
        let (mut outline, mut piece) = (Outline::default(), Vec::new());
        outline.feed(start);
        while !piece.ends_with(b"\n") {
            piece.clear();
            if io::Read::take(&mut *rest, 1 << 16).read_until(b'\n', &mut piece)? == 0 {
                break;
            }
            outline.feed(&piece);
        }
        Ok(outline.finish(limits))
    }
}

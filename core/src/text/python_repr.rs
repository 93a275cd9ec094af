//! Reads what Python's `repr` writes. Frameworks hand a result over like that when JSON cannot hold it.

use serde_json::{Map, Value};

const MOST_NESTED: usize = 64;
/// Values take many times the room of their text.
const LONGEST: usize = 4 << 20;

struct Parser<'t> {
    rest: &'t str,
    depth: usize,
}

/// The list or the map that `text` is. An object such as `Order(id=7)` is a map, and so is Pydantic's `id=7 total=3`.
pub(crate) fn read(text: &str) -> Option<Value> {
    let mut parser = Parser { rest: Some(text.trim()).filter(|text| text.len() <= LONGEST)?, depth: 0 };
    let mut fields = Map::new();
    while let Some(name) = parser.keyword() {
        fields.insert(name.into(), parser.value()?);
    }
    let value = if fields.is_empty() { parser.value()? } else { fields.into() };
    Some(value).filter(|value| parser.rest.is_empty() && (value.is_object() || value.is_array()))
}

impl<'t> Parser<'t> {
    fn take(&mut self, sign: char) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'t str {
        let (rest, word) = (self.rest.trim_start(), |c: char| c.is_alphanumeric() || "_.+-".contains(c));
        let taken;
        (taken, self.rest) = rest.split_at(rest.find(|c| !word(c)).unwrap_or(rest.len()));
        taken
    }

    /// Takes `name=`, if that comes next.
    fn keyword(&mut self) -> Option<&'t str> {
        let (start, name) = (self.rest, self.word());
        let is_keyword = !name.is_empty() && self.take('=');
        self.rest = if is_keyword { self.rest } else { start };
        is_keyword.then_some(name)
    }

    fn string(&mut self, quote: char) -> Option<Value> {
        let (mut text, mut chars) = (String::new(), self.rest.chars());
        loop {
            text.push(match chars.next()? {
                c if c == quote => break,
                '\\' => match chars.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    kind @ ('x' | 'u' | 'U') => {
                        let length = [('x', 2), ('u', 4), ('U', 8)].into_iter().find(|(it, _)| *it == kind)?.1;
                        let digits: String = chars.by_ref().take(length).collect();
                        char::from_u32(u32::from_str_radix(&digits, 16).ok()?).unwrap_or('\u{FFFD}')
                    }
                    c => c,
                },
                c => c,
            });
        }
        self.rest = chars.as_str();
        Some(text.into())
    }

    /// What stands before `close`: a map if the items have names, or else a list.
    fn items(&mut self, close: char) -> Option<Value> {
        let (mut items, mut fields) = (Vec::new(), Map::new());
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= MOST_NESTED)?;
        while !self.take(close) {
            match (self.keyword(), self.value()?) {
                (Some(name), value) => drop(fields.insert(name.into(), value)),
                (None, key) if self.take(':') => drop(fields.insert(super::json::display(&key), self.value()?)),
                (None, item) => items.push(item),
            }
            self.take(',');
        }
        self.depth -= 1;
        Some(if !fields.is_empty() || close == '}' && items.is_empty() { fields.into() } else { items.into() })
    }

    fn value(&mut self) -> Option<Value> {
        if let Some(quote) = ['\'', '"'].into_iter().find(|quote| self.take(*quote)) {
            return self.string(quote);
        }
        if let Some((_, close)) = [('[', ']'), ('(', ')'), ('{', '}')].into_iter().find(|(open, _)| self.take(*open)) {
            return self.items(close);
        }
        // `<Status.PENDING: 'pending'>`.
        if self.take('<') {
            self.word();
            self.depth = Some(self.depth + 1).filter(|depth| *depth <= MOST_NESTED)?;
            let value = self.take(':').then(|| self.value())??;
            self.depth -= 1;
            return self.take('>').then_some(value);
        }
        match self.word() {
            "" => None,
            "None" => Some(Value::Null),
            flag @ ("True" | "False") => Some((flag == "True").into()),
            "b" if self.rest.starts_with(['\'', '"']) => self.value(),
            name if self.take('(') => self.object(name),
            word => Some(word.parse().map_or_else(|_| word.into(), Value::Number)),
        }
    }

    fn object(&mut self, name: &str) -> Option<Value> {
        let start = self.rest;
        let inner = self.items(')')?;
        if name.starts_with("datetime.") {
            return Some(moment(start).unwrap_or_else(|| start[..start.len() - self.rest.len() - 1].into()).into());
        }
        Some(match inner.as_array().map(Vec::as_slice) {
            Some([Value::String(digits)]) if name == "Decimal" => digits.parse().map_or(inner.clone(), Value::Number),
            Some([only]) => only.clone(),
            _ => inner,
        })
    }
}

/// The arguments of a `date` or a `datetime`, in ISO form.
fn moment(arguments: &str) -> Option<String> {
    let numbers = arguments.split([',', ')']).map_while(|number| number.trim().parse::<u32>().ok());
    let count = crate::text::head(arguments, 64).split(')').next()?.matches(',').count() + 1;
    match numbers.take(count).collect::<Vec<_>>()[..] {
        [year @ 32..=9999, month, day] => Some(format!("{year:04}-{month:02}-{day:02}")),
        [year @ 32..=9999, month, day, hour, minute, ref rest @ ..] => {
            Some(format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{:02}", rest.first().unwrap_or(&0)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::read;

    #[test]
    fn objects_are_read_as_data() {
        let text = r#"[Payee(iban='GB29', note='it\'s "ok"\n', due=datetime.date(2020, 1, 2), sum=Decimal('1.50'))]"#;
        let sum: serde_json::Number = "1.50".parse().unwrap();
        assert_eq!(
            read(text),
            Some(json!([{"iban": "GB29", "note": "it's \"ok\"\n", "due": "2020-01-02", "sum": sum}]))
        );
        assert_eq!(read("id=7 state=<State.OPEN: 'open'>"), Some(json!({"id": 7, "state": "open"})));
        assert_eq!(read("{1: (None, True), 'a': {}}"), Some(json!({"1": [null, true], "a": {}})));
    }

    #[test]
    fn prose_is_not() {
        for text in
            ["No such order", "[1] see below", "'quoted'", "{'a': ", &"[".repeat(100_000), &"<a:".repeat(100_000)]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}

//! Respells what Python's and JavaScript's regexes accept and Rust's refuse, or read differently.

/// What to write, and how many bytes of the source it stands for.
type Piece<'s> = (&'s str, usize);

pub(super) fn respell(source: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(source.len()), source);
    // Where the members of the open character class start in `out`.
    let mut class: Option<usize> = None;
    while let Some(c) = rest.chars().next() {
        let (text, length) = match (c, class) {
            ('\\', _) => escape(rest, class.is_some()),
            ('[', None) if is_any_character(rest) => ("(?s:.)", 3),
            ('[', None) => {
                class = Some(out.len() + if rest.starts_with("[^") { 2 } else { 1 });
                ("[", 1)
            }
            (']', Some(start)) if out.len() > start => {
                class = None;
                ("]", 1)
            }
            (_, Some(_)) => member(rest, &out),
            ('{', None) => brace(rest, &out),
            _ => unchanged(rest, 1),
        };
        out.push_str(text);
        rest = &rest[length..];
    }
    out
}

fn unchanged(rest: &str, bytes: usize) -> Piece<'_> {
    let length = rest.ceil_char_boundary(bytes);
    (&rest[..length], length)
}

fn escape(rest: &str, in_class: bool) -> Piece<'_> {
    match rest.as_bytes().get(1) {
        Some(b'Z') => (r"\z", 2),
        Some(b'<') => ("<", 2),
        Some(b'>') => (">", 2),
        Some(b'b') if in_class => (r"\x08", 2),
        Some(b'0') => (r"\x00", 2),
        _ => unchanged(rest, 2),
    }
}

/// JavaScript's `[^]`, unless it is the start of Python's `[^]a]`.
fn is_any_character(rest: &str) -> bool {
    rest.strip_prefix("[^]").is_some_and(|after| !after.split('[').next().is_some_and(|it| it.contains(']')))
}

/// In a class, Rust has nesting and set operators where the others have plain characters.
fn member<'s>(rest: &'s str, before: &str) -> Piece<'s> {
    const SHORTHANDS: [&str; 6] = [r"\w", r"\d", r"\s", r"\W", r"\D", r"\S"];
    let is_beside_shorthand = || SHORTHANDS.iter().any(|it| before.ends_with(it) || rest[1..].starts_with(it));
    match rest.as_bytes()[0] {
        b'[' => match rest.strip_prefix("[:").and_then(|name| name.find(":]")) {
            Some(name) => unchanged(rest, name + 4),
            None => (r"\[", 1),
        },
        b'&' => (r"\&", 1),
        b'~' => (r"\~", 1),
        b'-' if is_beside_shorthand() => (r"\-", 1),
        _ => unchanged(rest, 1),
    }
}

/// A brace that starts no count is a plain character, and `{,3}` is `{0,3}`.
fn brace<'s>(rest: &'s str, before: &str) -> Piece<'s> {
    let belongs_to_escape = [r"\p", r"\P", r"\x", r"\u", r"\b"].iter().any(|escape| before.ends_with(escape));
    let after_count = rest[1..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    if !belongs_to_escape && (!after_count.starts_with('}') || rest.starts_with("{}")) {
        return (r"\{", 1);
    }
    (if rest.starts_with("{,") { "{0" } else { "{" }, 1)
}

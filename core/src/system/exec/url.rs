//! The URLs of `http` hooks, and the variables in them.

use http::Uri;

/// Whether this is an http or https URL.
pub fn is_url(text: &str) -> bool {
    text.parse::<Uri>().is_ok_and(|url| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some())
}

/// The variable that follows a `$`, as `NAME` or `{NAME}`, and the text after it.
pub fn split_name(text: &str) -> (&str, &str) {
    let braced = text.strip_prefix('{').and_then(|inner| inner.split_once('}'));
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    braced.unwrap_or(text.split_at(end))
}

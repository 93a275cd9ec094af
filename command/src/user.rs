//! Whose call it is, when the event does not say.

use std::sync::LazyLock;

use hookline::Event;
use serde_json::json;

static LOGIN: LazyLock<Option<String>> = LazyLock::new(|| whoami::username().ok());

/// Gives an event that has no `user` the login name of whoever runs the command.
pub(crate) fn with_login(mut event: Event) -> Event {
    if event.fields.get("user").is_none_or(|user| user.is_null()) {
        event.fields.extend(LOGIN.as_ref().map(|login| ("user".into(), json!({"id": login}))));
    }
    event
}

/// Reads the value of `--user`: an id, or a JSON object with an `id` and other fields.
pub(crate) fn parse(text: &str) -> serde_json::Result<serde_json::Value> {
    if text.trim_start().starts_with('{') { serde_json::from_str(text) } else { Ok(json!({"id": text})) }
}

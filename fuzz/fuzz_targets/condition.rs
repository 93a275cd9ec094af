#![no_main]

use hookline::{Engine, Event, EventKind, Options};
use serde_json::json;

// The text is both the expression and the data that it reads.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let data = serde_json::from_str(text).unwrap_or_else(|_| json!(text));
    let mut result = Event::new(EventKind::PostToolUse);
    result.fields.insert("tool_response".into(), text.into());
    for when in [text, "args.data > 1 || result.a in args.data"] {
        let rule = json!({"on": ["PreToolUse", "PostToolUse"], "match": {"when": when}, "context": "Seen."});
        if let Ok(engine) = Engine::open(Options { rules: vec![rule], ..hookline_fuzz::options() }) {
            engine.rehearse(Event::call("refund", json!({"amount": 150, "to": ["a", "é"], "data": data})));
            engine.rehearse(result.clone());
        }
    }
});

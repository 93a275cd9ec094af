#![no_main]

use std::sync::LazyLock;

use hookline::{Action, Engine, Event, Options};
use serde_json::json;

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let matchers = [json!({"path": "vendor/"}), json!({"command": ["curl", "sql drop"], "output": "run"})];
    let rules = matchers.map(|matcher| json!({"match": matcher, "deny": "No."})).to_vec();
    Engine::open(Options { rules, ..hookline_fuzz::options() }).expect("a policy")
});

libfuzzer_sys::fuzz_target!(|line: &str| {
    ENGINE.rehearse(Event::call("shell", json!({"command": ["cmd", "/c", line], "sql": line})));
    let verdict = ENGINE.rehearse(Event::call("PowerShell", json!({"command": format!("gc vendor\\x;\n{line}")})));
    assert_eq!(verdict.action, Action::Deny, "nothing that follows a command hides it");
});

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::event::Event;
use crate::matching::selection::Selection;
use crate::policy::Policy;
use crate::policy::load::{Options, load};
use crate::system::store::Store;

const WORDS: [&str; 14] = [
    "git",
    "push",
    "rm",
    "prod",
    "production",
    "PROD",
    "vendor",
    "key.pem",
    "x",
    "é猫",
    "ſecret",
    "secret",
    "8080",
    "true",
];

fn word() -> impl Strategy<Value = &'static str> {
    select(&WORDS[..])
}

/// One of the templates, with two words in it.
fn filled(templates: &'static [&'static str]) -> impl Strategy<Value = String> {
    (select(templates), word(), word()).prop_map(|(template, a, b)| template.replace('A', a).replace('B', b))
}

fn matcher() -> impl Strategy<Value = Value> {
    let patterns =
        &["A", "A\\s+B", "(?i)A", "A|B", "(A)?B", "A|\\d", "\\bA\\b", "^[a-z]{3}\\b", "A(?! B)", "(?:A.*)+B", "\\d{4}"];
    let field = prop_oneof![
        filled(patterns).prop_map(|it| json!({"pattern": it})),
        (filled(patterns), filled(patterns)).prop_map(|(a, b)| json!({"pattern": [a, b]})),
        filled(&["A", "A/", "./A/B", "A*", "*A", "A/**/B", "/A/", "~/A", "{A,B}", "../A"])
            .prop_map(|it| json!({"path": it})),
        filled(&[
            "A",
            "A B",
            "A --B",
            "A -f",
            "git A",
            "A* B",
            "rm ./A/",
            "git {A,B} -f",
            "{A,B} A*",
            "sudo A B",
            "python {A,B}.py B"
        ])
        .prop_map(|it| json!({"command": it})),
        filled(&["A/", "./", "/", "!./A"]).prop_map(|it| json!({"path": it, "access": "remove"})),
        filled(&["A.com", "*.A.com", "A.*"]).prop_map(|it| json!({"host": it})),
        (select(&["equals", "contains", "glob", "regex"][..]), word())
            .prop_map(|(test, it)| json!({"args": {"v": {test: it}}})),
    ];
    let tool = select(&["", "", "Bash", "Bash|Read", "mcp_*", "*ash", "?ead"][..]);
    (field, tool).prop_map(|(mut matcher, tool)| {
        if !tool.is_empty() {
            matcher["tool"] = tool.into();
        }
        matcher
    })
}

fn call() -> impl Strategy<Value = Event> {
    let lines = &[
        "A B",
        "A --B -f",
        "git A B",
        "cat A/B",
        "cd A; rm -rf B",
        "rm -rf .",
        "rm -rf /A B",
        "curl B.A.com",
        "A B \"",
        "cat /A/B ~/A ../B",
        "AB",
        "sudo A B/",
        "./A.py B",
    ];
    let value = prop_oneof![filled(&["A", "AB", "A/B"]).prop_map(Value::from), Just(json!(8080)), Just(json!([true]))];
    (select(&["Bash", "Read", "mcp_x"][..]), filled(lines), value)
        .prop_map(|(tool, line, value)| Event::call(tool, json!({"command": line, "v": value})))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, max_shrink_iters: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_index_agrees_with_a_loop(matchers in prop::collection::vec(matcher(), 1..80), calls in prop::collection::vec(call(), 30)) {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("prod/vendor")).unwrap();
        let (loaded, watch) = load(&Options::default(), root.path(), &Store::new(Some("memory"), false).unwrap(), Default::default(), Default::default());
        let rules: Vec<_> = matchers.into_iter().map(|matcher| json!({"match": matcher, "deny": "No."})).collect();
        let (hooks, diagnostics) = loaded.session_hooks(rules.iter().map(|rule| (rule, None)));
        prop_assert!(diagnostics.iter().all(|it| it.code == "never-fires"), "{diagnostics:?}");
        let policy = Policy::new(Arc::new(loaded), Arc::new(watch), hooks.into_iter().flatten().map(Arc::new), Default::default());
        let configs = |selection: Selection| selection.hooks.iter().map(|it| policy.hooks[it.at].config.text()).collect::<Vec<_>>();
        // The first calls are tried on every hook, so each comes round again.
        for call in calls.iter().chain(&calls).chain(&calls) {
            prop_assert_eq!(configs(policy.with_subject(call, Default::default(), |it| policy.select(it))), configs(policy.select_without_index(call)), "{:?}", call);
        }
    }
}

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Change, Edit};
use crate::text::editor::Syntax;
use crate::{Action, Engine, Event, LogFilter, Options, Resolution, read_document};

fn engine(rules: Vec<Value>) -> Engine {
    Engine::open(Options { rules, store: Some("memory".into()), ..Options::default() }).unwrap()
}

fn add_vendor() -> Value {
    json!({"action": "add", "rule": {"id": "vendor", "match": {"path": "vendor/"}, "deny": "No."}})
}

fn call(engine: &Engine, args: &Value, session: &str) -> Value {
    engine.call_rules_tool(args.clone(), session).unwrap()
}

fn approved(engine: &Engine, args: &Value, session: &str, resolution: &Resolution) -> Value {
    engine.approve(call(engine, args, session)["ticket"].as_str().unwrap(), resolution).unwrap();
    call(engine, args, session)
}

fn on_vendor(engine: &Engine, session: &str) -> Action {
    engine.emit(Event { session_id: session.into(), ..Event::call("Read", json!({"path": "vendor/x"})) }).action
}

#[test]
fn a_proposal_waits_for_its_ticket_and_binds_its_own_session() {
    let engine = engine(Vec::new());
    let first = call(&engine, &add_vendor(), "a*");
    assert_eq!(first["status"], "pending");
    assert_eq!(call(&engine, &add_vendor(), "a*"), first);
    assert_eq!(on_vendor(&engine, "a*"), Action::Allow);

    engine.approve(first["ticket"].as_str().unwrap(), &Resolution::default()).unwrap();
    assert_eq!(call(&engine, &add_vendor(), "ab")["status"], "pending");
    assert_eq!(call(&engine, &add_vendor(), "a*")["status"], "applied");
    assert_eq!((on_vendor(&engine, "a*"), on_vendor(&engine, "ab")), (Action::Deny, Action::Allow));
    assert_eq!(call(&engine, &json!({"action": "list"}), "a*")["rules"][0]["changeable"], true);
    assert_eq!(call(&engine, &json!({"action": "list"}), "ab")["rules"], json!([]));
    assert_eq!(call(&engine, &json!({"action": "delete", "id": "vendor"}), "ab")["status"], "refused");
    let audited = engine.log(&LogFilter { tool: Some("hookline:rules".into()), ..LogFilter::default() }).unwrap();
    assert_eq!(audited.iter().map(|it| &*it.answer).collect::<Vec<_>>(), ["ask", "approve", "ask", "allow"]);
}

#[test]
fn each_change_needs_an_approval_of_its_own() {
    let engine = engine(Vec::new());
    approved(&engine, &add_vendor(), "s", &Resolution::default());
    for (verb, then) in [("disable", Action::Allow), ("enable", Action::Deny), ("delete", Action::Allow)] {
        let change = json!({"action": verb, "id": "vendor"});
        assert_eq!(approved(&engine, &change, "s", &Resolution::default())["status"], "applied");
        assert_eq!((on_vendor(&engine, "s"), on_vendor(&engine, "other")), (then, Action::Allow));
    }
    assert_eq!(call(&engine, &add_vendor(), "s")["status"], "pending");
}

#[test]
fn a_rejection_and_an_approvers_edit_count() {
    let engine = engine(Vec::new());
    let reason = Resolution { reason: Some("Too wide.".into()), ..Resolution::default() };
    engine.reject(call(&engine, &add_vendor(), "a")["ticket"].as_str().unwrap(), &reason).unwrap();
    assert_eq!(call(&engine, &add_vendor(), "a")["message"], "Rejected by a person. Too wide.");
    assert_eq!(on_vendor(&engine, "a"), Action::Allow);

    let args = Some(json!({"action": "add", "rule": {"match": {"path": "vendor/"}, "ask": "Sure?"}}));
    approved(&engine, &add_vendor(), "b", &Resolution { args, ..Resolution::default() });
    assert_eq!(on_vendor(&engine, "b"), Action::Ask);
}

#[test]
fn what_an_agent_may_not_propose_raises_no_ticket() {
    let engine = engine(vec![json!({"id": "hosts", "deny": "No."})]);
    let neo = |event, scope| json!({"event": event, "scope": scope, "action": {"type": "ask"}});
    for args in [
        json!({"action": "delete", "id": "hosts"}),
        json!({"action": "add", "scope": "project", "rule": {"deny": "No."}}),
        json!({"action": "add", "scope": "managed", "rule": {"deny": "No."}}),
        json!({"action": "add", "scope": "user", "rule": {"deny": "No."}}),
        json!({"action": "add", "rule": neo("PermissionRequest", "org")}),
        json!({"action": "add", "rule": neo("Stop", "thread")}),
        json!({"action": "add", "rule": {"run": "true"}}),
        json!({"action": "add", "rule": {"deny": "x".repeat(20_000)}}),
        json!({"action": "add"}),
        json!("list"),
    ] {
        assert_eq!(call(&engine, &args, "s")["status"], "refused", "{args}");
    }
    assert_eq!(engine.pending().unwrap(), []);
}

#[test]
fn an_edit_does_not_overwrite_another() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options { files: vec![folder.path().join("hookline.yaml")], ..Options::default() };
    let plan = || Edit::plan(&options, None, &Change::Add(json!({"deny": "No."}))).unwrap();
    // The file is missing the first time, and there the second.
    for _ in 0..2 {
        let (first, second) = (plan(), plan());
        first.apply().unwrap();
        assert!(second.apply().is_err());
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

proptest! {
    #[test]
    fn any_text_is_read_back_as_it_was(text in r#"(?s).{0,12}|[a-c~./ ,:#'"!*&|>\[\]{}0-9-]{0,6}"#) {
        let value = json!({"list": [text], "map": {text.clone(): 1}, "text": text});
        let written = Syntax::YamlBlock.entries(&value).join("\n");
        prop_assert_eq!(read_document(written.as_bytes()).unwrap(), value);
    }
}

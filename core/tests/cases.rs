//! Runs the scenarios of `tests/cases` through the Rust API. The README there describes their format.
//!
//! A scenario has a home folder, a working directory and an environment of its own. Those belong to a process, so the
//! test starts itself again for each one.

#![cfg(unix)]
#![cfg(test)]

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use hookline::{Discovery, Engine, Event, Options};
use serde_json::{Value, json};

/// In the child process: the file that holds its scenario.
const SCENARIO: &str = "CASE_SCENARIO";

#[test]
fn scenarios() {
    if let Some(file) = env::var_os(SCENARIO) {
        let faults = play(&serde_json::from_slice(&fs::read(file).unwrap()).unwrap());
        return assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
    let only = env::var("CASES").unwrap_or_default();
    let chosen: Vec<_> = read_all().into_iter().filter(|(name, _)| name.contains(&only)).collect();
    assert!(!chosen.is_empty(), "no scenario is named `{only}`");
    let failed: Vec<_> = chosen
        .iter()
        .filter_map(|(name, scenario)| play_in_child(scenario).err().map(|report| format!("{name}\n{report}")))
        .collect();
    assert!(failed.is_empty(), "{} of {} scenarios failed\n\n{}", failed.len(), chosen.len(), failed.join("\n"));
}

fn read_all() -> Vec<(String, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases");
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();
    let mut all = Vec::new();
    for file in files {
        let document = hookline::read_document(&fs::read(&file).unwrap());
        let document = document.unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        let stem = file.file_stem().unwrap().display();
        all.extend(items(&document["scenarios"]).map(|it| (format!("{stem}: {}", text(&it["name"])), it.clone())));
    }
    all
}

fn play_in_child(scenario: &Value) -> Result<(), String> {
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path().canonicalize().unwrap().join("home");
    let root = home.join(scenario["root"].as_str().unwrap_or("my project"));
    let filled =
        scenario.to_string().replace("@ROOT@", root.to_str().unwrap()).replace("@HOME@", home.to_str().unwrap());
    let file = scratch.path().join("scenario.json");
    fs::write(&file, &filled).unwrap();
    let scenario: Value = serde_json::from_str(&filled).unwrap();
    lay_out(&scenario, &root);
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", "scenarios", "--nocapture"])
        .current_dir(&root)
        .env_clear()
        .envs([(SCENARIO, &file), ("HOME", &home), ("HOOKLINE_MANAGED", &home.join("managed.yaml"))])
        .envs([("PATH", env::var("PATH").unwrap().as_str()), ("LANG", "C.UTF-8")])
        .envs(entries(&scenario["env"]))
        .output()
        .unwrap();
    if child.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&child.stderr).into_owned()) }
}

fn lay_out(scenario: &Value, root: &Path) {
    let make_room = |name: &str| {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    };
    fs::create_dir_all(root).unwrap();
    for (name, content) in entries(&scenario["files"]) {
        fs::write(make_room(name), content).unwrap();
        if content.starts_with("#!") && !items(&scenario["not_executable"]).any(|listed| listed == name) {
            fs::set_permissions(root.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
    for (folder, count) in scenario["many"].as_object().into_iter().flatten() {
        fs::create_dir_all(root.join(folder)).unwrap();
        (0..count.as_u64().unwrap()).for_each(|n| fs::write(root.join(format!("{folder}/f{n}")), "").unwrap());
    }
    for (name, target) in entries(&scenario["links"]) {
        symlink(target, make_room(name)).unwrap();
    }
}

/// What went wrong, if anything.
fn play(scenario: &Value) -> Vec<String> {
    let started = Instant::now();
    let engine = match (Engine::open(options(scenario)), scenario.get("error")) {
        (Ok(engine), None) => engine,
        (Err(error), Some(parts)) if items(parts).all(|part| error.to_string().contains(text(part))) => return vec![],
        (opened, wanted) => return vec![format!("wanted the load error {wanted:?}, got {:?}", opened.err())],
    };
    let mut faults = Vec::new();
    for step in steps(scenario) {
        let event = Event::from_json(line(&step).as_bytes(), &engine.limits()).unwrap();
        faults.extend(compare_with_new_engine(&engine, scenario, &event));
        let verdict = serde_json::to_value(engine.emit(event)).unwrap();
        let wanted =
            if step["expect"].is_string() { json!({"action": step["expect"]}) } else { step["expect"].clone() };
        if !wanted.as_object().unwrap().iter().all(|(field, value)| holds(field, value, &verdict)) {
            let call = step.get("send").unwrap_or(&step["raw"]);
            faults.push(format!("{call}\n    wanted {wanted}\n    got    {:.800}", verdict.to_string()));
        }
    }
    if scenario["within"].as_f64().is_some_and(|bound| started.elapsed().as_secs_f64() > bound) {
        faults.push(format!("took {:?}", started.elapsed()));
    }
    hookline::flush();
    std::thread::sleep(Duration::from_secs_f64(scenario["settle"].as_f64().unwrap_or(0.0)));
    let exists = |name: &&Value| Path::new(text(name)).exists();
    faults.extend(items(&scenario["present"]).filter(|name| !exists(name)).map(|name| format!("{name} is missing")));
    faults.extend(items(&scenario["absent"]).filter(exists).map(|name| format!("{name} exists")));
    faults
}

/// An engine tries its first calls on every hook, and later ones through its index. The command only ever does the first.
fn compare_with_new_engine(engine: &Engine, scenario: &Value, event: &Event) -> Option<String> {
    if ["within", "many", "steps"].iter().any(|key| scenario.get(key).is_some()) {
        return None;
    }
    let mut filler = event.clone();
    filler.args = json!({"command": "true; ".repeat(100)});
    engine.rehearse(filler);
    let [new, used] = [&Engine::open(options(scenario)).unwrap(), engine].map(|it| json!(it.rehearse(event.clone())));
    (new != used)
        .then(|| format!("{}\n    a new engine gives {new:.800}\n    a used one gives {used:.800}", json!(event)))
}

fn options(scenario: &Value) -> Options {
    if let Some(dialects) = scenario.get("discover") {
        let dialects = items(dialects).map(|name| text(name).parse().unwrap()).collect();
        return Options { discover: Some(Discovery { dialects, ..Discovery::default() }), ..Options::default() };
    }
    let files = scenario.get("config").map(|names| items(names).map(text).map(PathBuf::from).collect());
    Options { files: files.unwrap_or_else(|| vec!["hookline.yaml".into()]), ..Options::default() }
}

fn steps(scenario: &Value) -> Vec<Value> {
    let lists = [
        ("deny", json!("deny")),
        ("ask", json!("ask")),
        ("allow", json!("allow")),
        ("stopped", json!({"allowed": false})),
        ("approved", json!({"approved": true})),
        ("unapproved", json!({"approved": false})),
    ];
    let in_shell = |call: &Value| match scenario.get("shell").filter(|_| call.is_string()) {
        Some(tool) => json!([tool, {"command": call}]),
        None => call.clone(),
    };
    let calls =
        lists.iter().flat_map(|(key, expect)| items(&scenario[key]).map(move |call| (in_shell(call), expect.clone())));
    let result =
        |result: &Value| json!({"hook_event_name": "PostToolUse", "tool_name": "fetch", "tool_response": result});
    let masked = items(&scenario["masked"]).map(|pair| (result(&pair[0]), json!({"result_lacks": pair[1]})));
    let unmasked = items(&scenario["unmasked"]).map(|it| (result(it), json!("allow")));
    let listed = calls.chain(masked).chain(unmasked).map(|(send, expect)| json!({"send": send, "expect": expect}));
    listed.chain(items(&scenario["steps"]).cloned()).collect()
}

/// The step's event, as JSON text.
fn line(step: &Value) -> String {
    if let Some(raw) = step["raw"].as_str() {
        return raw.into();
    }
    let call = match &step["send"] {
        Value::String(command) => json!({"tool_name": "Bash", "tool_input": {"command": command}}),
        Value::Array(pair) => json!({"tool_name": pair[0], "tool_input": pair[1]}),
        event => event.clone(),
    };
    let defaults = json!({"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": env::current_dir().unwrap()});
    let mut event = merged(defaults, &call);
    if let Some(bytes) = step["pad"].as_u64() {
        event["tool_input"] = merged(json!({"pad": "x".repeat(bytes as usize)}), &event["tool_input"]);
    }
    event.to_string()
}

fn holds(field: &str, wanted: &Value, verdict: &Value) -> bool {
    let says = |said: &str| if wanted == "" { said.is_empty() } else { said.contains(text(wanted)) };
    match field {
        "failures" => items(&verdict[field]).map(|failure| &failure["kind"]).eq(items(wanted)),
        "observed" => items(&verdict[field]).map(|answer| &answer["action"]).eq(items(wanted)),
        "result_lacks" => !verdict["result"].is_null() && !verdict["result"].to_string().contains(text(wanted)),
        "reason" => says(verdict[field].as_str().unwrap_or_default()),
        "context" => says(&items(&verdict[field]).map(text).collect::<Vec<_>>().join("\n")),
        _ => verdict[field] == *wanted,
    }
}

fn merged(mut base: Value, more: &Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn entries(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    map.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), text(value)))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} should be text; put it in quotes"))
}

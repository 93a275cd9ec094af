//! Opening an engine, and everything about it that is not a run. Results are JSON text.

use std::path::PathBuf;
use std::sync::Arc;

use hookline::{Discovery, Engine, Error, Options};
use napi::Env;
use napi::bindgen_prelude::{External, Object};
use napi_derive::napi;
use serde::Deserialize;
use serde_json::Value;

use crate::run::{Next, Slot};
use crate::tape::read;
use crate::{failed, in_background, to_json};

pub(crate) type Handle = External<Arc<Engine>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Given {
    files: Vec<PathBuf>,
    dialects: Option<Vec<String>>,
    first_sight: bool,
    rules: Vec<Value>,
    root: Option<PathBuf>,
    store: Option<String>,
    limits: Option<Value>,
}

fn answer(outcome: Result<impl serde::Serialize, Error>) -> napi::Result<String> {
    to_json(&outcome.map_err(|error| failed(&error))?)
}

#[napi(catch_unwind)]
pub fn open(options: &[u8]) -> napi::Result<Handle> {
    let opened = read(options).and_then(|Given { files, dialects, first_sight, rules, root, store, limits }| {
        let dialects = dialects.map(|names| names.iter().map(|name| name.parse()).collect()).transpose()?;
        let discover = dialects.map(|dialects| Discovery { dialects, first_sight, working_folder: None });
        Engine::open(Options { files, discover, rules, root, store, limits, persists: false })
    });
    Ok(External::new(Arc::new(opened.map_err(|error| failed(&error))?)))
}

/// The most bytes and levels in an event.
#[napi(catch_unwind)]
pub fn limits(engine: &Handle) -> Vec<f64> {
    vec![engine.limits().event_bytes as f64, engine.limits().event_depth as f64]
}

#[napi(catch_unwind)]
pub fn warnings(engine: &Handle) -> Vec<String> {
    engine.take_warnings().iter().map(ToString::to_string).collect()
}

#[napi(catch_unwind)]
pub fn add_callback(engine: &Handle, id: u32, options: &[u8]) -> napi::Result<String> {
    answer(read(options).and_then(|options| engine.add_callback(id, options)))
}

#[napi(catch_unwind)]
pub fn add_service(engine: &Handle, id: u32, service: String) -> napi::Result<String> {
    answer(service.parse().and_then(|service| engine.add_service(id, service)))
}

#[napi(catch_unwind)]
pub fn forget(engine: &Handle, id: u32) {
    engine.remove_function(id);
}

#[napi(catch_unwind)]
pub fn add_rule(engine: &Handle, rule: &[u8]) -> napi::Result<String> {
    answer(read(rule).and_then(|rule| engine.add_rule(rule)))
}

#[napi(catch_unwind)]
pub fn remove_rule(engine: &Handle, id: String) -> bool {
    engine.remove_rule(&id)
}

#[napi(catch_unwind)]
pub fn list(engine: &Handle) -> napi::Result<String> {
    to_json(&engine.hooks())
}

#[napi(catch_unwind)]
pub fn diagnostics(engine: &Handle) -> napi::Result<String> {
    to_json(&engine.diagnostics())
}

#[napi(catch_unwind)]
pub fn pending(engine: &Handle, filter: &[u8]) -> napi::Result<String> {
    answer(read(filter).and_then(|filter| engine.pending_for(&filter)))
}

#[napi(catch_unwind)]
pub fn ticket(engine: &Handle, id: String) -> napi::Result<String> {
    answer(engine.ticket(&id))
}

#[napi(catch_unwind)]
pub fn ticket_for(engine: &Handle, tool_use_id: String, session_id: String) -> napi::Result<String> {
    answer(engine.ticket_for(&tool_use_id, &session_id))
}

#[napi(catch_unwind)]
pub fn hears(engine: &Handle, event: String) -> napi::Result<bool> {
    Ok(engine.hears(event.parse().map_err(|error| failed(&error))?))
}

#[napi(catch_unwind)]
pub fn ticket_later<'env>(env: &'env Env, engine: &Handle, id: String) -> napi::Result<Object<'env>> {
    let engine = Arc::clone(engine);
    in_background(env, move || answer(engine.ticket(&id)))
}

#[napi(catch_unwind)]
pub fn resolve(slot: &Slot, engine: &Handle, id: String, approves: bool, resolution: &[u8]) -> napi::Result<Next> {
    let resolution = read(resolution).map_err(|error| failed(&error))?;
    crate::host::start(slot, engine, engine.start_resolution(&id, approves, resolution))
}

#[napi(catch_unwind)]
pub fn log(engine: &Handle, filter: &[u8]) -> napi::Result<String> {
    answer(read(filter).and_then(|filter| engine.log(&filter)))
}

#[napi(catch_unwind)]
pub fn rules_tool(engine: &Handle) -> napi::Result<String> {
    to_json(&engine.rules_tool())
}

#[napi(catch_unwind)]
pub fn call_rules_tool<'env>(
    env: &'env Env,
    engine: &Handle,
    args: &[u8],
    session_id: String,
) -> napi::Result<Object<'env>> {
    let (engine, args) = (Arc::clone(engine), read(args));
    in_background(env, move || answer(args.and_then(|args| engine.call_rules_tool(args, &session_id))))
}

#[napi(catch_unwind)]
pub fn untrusted(engine: &Handle) -> napi::Result<String> {
    answer(engine.untrusted())
}

#[napi(catch_unwind)]
pub fn trust(engine: &Handle, fingerprints: Vec<String>) -> napi::Result<String> {
    answer(engine.trust(&fingerprints))
}

//! The native half of the Node package. It converts values and hands out steps, and decides nothing.
//!
//! Each call across the boundary is dear, so values come in on a tape (`tape.rs`) and go out as one JSON text.

#![expect(unreachable_pub, reason = "exports are reached from JavaScript")]
#![cfg_attr(test, allow(dead_code, reason = "a test build registers no exports"))]

mod engine;
mod host;
mod run;
mod tape;
mod workers;

use workers::in_background;

/// The core's error, as JSON that `errors.ts` turns into the right class.
fn failed(error: &hookline::Error) -> napi::Error {
    let (kind, diagnostics) = match error {
        hookline::Error::Policy(diagnostics) => ("policy", diagnostics.as_slice()),
        hookline::Error::Store(_) => ("store", &[][..]),
        hookline::Error::Ticket(_) => ("ticket", &[][..]),
        _ => ("usage", &[][..]),
    };
    napi::Error::from_reason(
        serde_json::json!({"kind": kind, "message": error.to_string(), "diagnostics": diagnostics}).to_string(),
    )
}

fn to_json(value: &impl serde::Serialize) -> napi::Result<String> {
    serde_json::to_string(value).map_err(|error| napi::Error::from_reason(error.to_string()))
}

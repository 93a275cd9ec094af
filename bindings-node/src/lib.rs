//! The native half of the Node package. It converts values and hands out steps, and decides nothing.
//!
//! Each call across the boundary is dear, so values come in on a tape (`tape.rs`) and go out as one JSON text.

#![expect(unreachable_pub, reason = "exports are reached from JavaScript")]
#![cfg_attr(test, allow(dead_code, reason = "a test build registers no exports"))]

mod engine;
mod host;
mod run;
mod tape;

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

/// Runs `work` on a thread of its own. Node's pool has four threads, which scripts would take from the host's files.
fn in_background<'env, T>(
    env: &'env napi::Env,
    work: impl FnOnce() -> napi::Result<T> + Send + 'static,
) -> napi::Result<napi::bindgen_prelude::Object<'env>>
where
    T: napi::bindgen_prelude::ToNapiValue + Send + 'static,
{
    let (deferred, promise) = env.create_deferred()?;
    let (sender, receiver) = std::sync::mpsc::channel();
    let thread = std::thread::Builder::new().name("hookline".into()).spawn(move || {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        let outcome = outcome.unwrap_or_else(|_| Err(napi::Error::from_reason("hookline met a fault of its own")));
        receiver.recv().map(|deferred: napi::JsDeferred<T, _>| {
            deferred.resolve(Box::new(move |_| outcome) as Box<dyn FnOnce(napi::Env) -> napi::Result<T>>)
        })
    });
    // The promise stays here until there is a thread to settle it, or it would keep Node alive for ever.
    match thread {
        Ok(_) => drop(sender.send(deferred)),
        Err(error) => deferred.reject(napi::Error::from_reason(format!("no thread could be started: {error}"))),
    }
    Ok(promise)
}

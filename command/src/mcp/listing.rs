//! The list of tools: the one that the client asks for, and the one that the proxy asks for when it needs a tool.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::call::ClientCall;
use super::catalog::Tool;
use super::proxy::{Proxy, lock, log};
use super::traffic::Open;
use super::{framing, hidden};

/// How long the server has to list its tools, when the proxy asks.
const LISTING_TIME: Duration = Duration::from_secs(30);

impl Proxy {
    /// Pins the tools of a page that the client has asked for, and passes it on without those that are denied.
    pub(super) fn deliver_listing(&self, tools: &[(String, Arc<Tool>)], mut response: Value, line: &[u8]) {
        for (name, tool) in tools {
            match self.pins.as_ref().map_or(Ok(None), |pins| pins.check(&self.engine, name, tool)) {
                Ok(None) => {}
                Ok(Some(_)) => log(&format!("the tool `{name}` has changed, so its calls are held for a person")),
                // Each call of a tool tries again.
                Err(error) => {
                    log(&format!("the server's tools cannot be pinned: {error}"));
                    break;
                }
            }
        }
        let page = response.get_mut("result");
        match page.is_some_and(|page| hidden::remove_denied(page, &self.engine, &self.setting)) {
            true => self.answer(&response),
            false => self.to_client(line),
        }
    }

    /// The call's tool, as the server lists it now. This asks for the list, page by page, unless the tool is fresh.
    pub(super) fn look_up(&self, call: &ClientCall) -> Result<Arc<Tool>, String> {
        let deadline = Instant::now() + LISTING_TIME;
        let mut listings = lock(&self.listing);
        let (mut params, mut is_last) = (json!({"_meta": call.client_meta()}), false);
        loop {
            let fresh = self.traffic().catalog.get(call.target()).filter(|tool| tool.is_fresh_at(call.arrived));
            if fresh.is_some() || is_last {
                return Ok(fresh.unwrap_or_else(|| Arc::new(Tool::unlisted())));
            }
            *listings += 1;
            let id = format!("hookline-{listings}");
            let request = json!({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params});
            let response = self.ask_server(&request, deadline).ok_or("the server did not list its tools in time")?;
            if !response["result"]["tools"].is_array() {
                return Err(format!("the server did not list its tools ({})", response["error"]["message"]));
            }
            params["cursor"] = response["result"]["nextCursor"].clone();
            is_last = params["cursor"].is_null();
        }
    }

    fn ask_server(&self, request: &Value, deadline: Instant) -> Option<Value> {
        let (sender, receiver) = mpsc::channel();
        let time_left = deadline.checked_duration_since(Instant::now())?;
        self.traffic().open(&request["id"], Open::OwnListing(sender));
        self.to_server(request, &framing::encode(request)).then(|| receiver.recv_timeout(time_left).ok())?
    }
}

//! From the client to the server: calls are decided on their way.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::call::ClientCall;
use super::catalog::Tool;
use super::framing::{self, CALL_TOOL, Frame, INVALID_PARAMS, INVALID_REQUEST, Kind, READ_RESOURCE, Unreadable};
use super::proxy::{Proxy, lock, log, write_to};
use super::reply;
use super::traffic::{Cancelled, Open};
use crate::host::Ruling;
use crate::host::coverage::live_hooks;
use crate::{EventKind, Verdict};

/// How long the server has to list its tools, when the proxy asks.
const LISTING_TIME: Duration = Duration::from_secs(10);

fn is_call(message: &Value) -> bool {
    message["method"] == CALL_TOOL || message["method"] == READ_RESOURCE
}

impl Proxy {
    pub(super) fn on_client_message(self: &Arc<Self>, received: Result<Frame, Unreadable>) {
        let Frame { mut messages, is_batch, line } = match received {
            Ok(frame) => frame,
            Err(Unreadable { code, why, envelope }) if envelope.method.is_null() && !envelope.id.is_null() => {
                // It is the response to one of the server's own requests.
                return self.to_server(&framing::encode(&turned_down(&envelope.id, code, &why)));
            }
            Err(Unreadable { code, why, envelope }) => return self.answer(&turned_down(&envelope.id, code, &why)),
        };
        if let Some(message) = messages.pop_if(|_| !is_batch) {
            self.request(message, line);
        } else if messages.iter().any(|message| is_call(message) || self.reuses_id(message)) {
            for message in messages {
                let line = framing::encode(&message);
                self.request(message, line);
            }
        } else {
            messages.iter().for_each(|message| self.follow(message));
            self.to_server(&line);
        }
    }

    /// Its response could not be told from that of the call before it.
    fn reuses_id(&self, message: &Value) -> bool {
        matches!(framing::kind(message), Kind::Request { id, .. } if self.traffic().is_open(id))
    }

    fn request(self: &Arc<Self>, message: Value, line: Vec<u8>) {
        if self.reuses_id(&message) {
            return self.answer(&turned_down(&message["id"], INVALID_REQUEST, "a request with this id is under way"));
        }
        if !is_call(&message) {
            self.follow(&message);
            return self.to_server(&line);
        }
        let call = ClientCall::new(message);
        if !(call.id().is_string() || call.id().is_number()) {
            let error = turned_down(&Value::Null, INVALID_REQUEST, "a call needs an `id` that is text or a number");
            if call.request.get("id").is_some() {
                self.answer(&error);
            }
            return;
        }
        match call.flaw() {
            Some(why) => self.answer(&turned_down(call.id(), INVALID_PARAMS, &why)),
            None => self.call(call, line),
        }
    }

    /// Notes what a message that passes unchecked means for those that do not.
    fn follow(&self, message: &Value) {
        let (mut traffic, params) = (self.traffic(), &message["params"]);
        match framing::kind(message) {
            Kind::Request { id, method: "tools/list" } => traffic.open(id, Open::Listing),
            Kind::Request { id, method: "tasks/result" | "tasks/get" } => {
                let call = traffic.task(&params["taskId"]);
                traffic.open(id, Open::Task(call));
            }
            Kind::Notification { method: "notifications/cancelled" } => traffic.cancel(&params["requestId"]),
            _ => {}
        }
    }

    fn call(self: &Arc<Self>, mut call: ClientCall, line: Vec<u8>) {
        let (id, cancelled) = (call.id().clone(), Cancelled::default());
        let earlier = {
            let mut traffic = self.traffic();
            traffic.open(&id, Open::Deciding(cancelled.clone()));
            call.tool = traffic.catalog.get(call.target()).filter(|_| !call.is_read());
            traffic.resume(&call)
        };
        if let Some(earlier) = earlier {
            // It is one call, in several rounds. To decide it again would ask for a second approval.
            return self.forward(
                ClientCall { request: call.request, ..ClientCall::clone(&earlier) },
                &line,
                &cancelled,
            );
        }
        if call.tool.is_none() && !call.is_read() && self.matches_annotations() {
            return self.in_background(&self.deciding, id, move |proxy| proxy.list_and_decide(call, line, cancelled));
        }
        let event = call.event(EventKind::PreToolUse, &self.setting);
        self.decide(&self.deciding, (id, cancelled.clone()), event, move |proxy, verdict| {
            proxy.act(call, &line, verdict, cancelled);
        });
    }

    fn matches_annotations(&self) -> bool {
        live_hooks(&self.engine).iter().any(|hook| hook.matchers().any(|matcher| matcher.reads_annotations()))
    }

    /// A client may call a tool without listing it, and a rule on annotations must hold all the same.
    fn list_and_decide(&self, mut call: ClientCall, line: Vec<u8>, cancelled: Cancelled) {
        match self.look_up(&call) {
            Ok(tool) => call.tool = Some(tool.unwrap_or_else(Tool::unlisted)),
            Err(why) => {
                let reason = format!("The policy needs this tool's annotations, and {why}. It cannot go on unchecked.");
                return self.conclude(&call, &reply::refusal(&call, &reason), &cancelled);
            }
        }
        let run = self.engine.start(call.event(EventKind::PreToolUse, &self.setting));
        if let Some(verdict) = self.finish(run, &cancelled) {
            self.act(call, &line, verdict, cancelled);
        }
    }

    fn act(&self, mut call: ClientCall, line: &[u8], verdict: Verdict, cancelled: Cancelled) {
        let decision = self.decision(verdict);
        if decision.goes_on() {
            (call.rewritten, call.context) = (decision.args, decision.context);
            return self.forward(call, line, &cancelled);
        }
        // A stand-in must fit the tool's output schema. Only a script or a ticket gives one, so this thread may block.
        if matches!(decision.ruling, Ruling::Synthesize(_)) && call.tool.is_none() && !call.is_read() {
            call.tool = self.look_up(&call).ok().flatten();
        }
        self.conclude(&call, &reply::instead(&call, decision), &cancelled);
    }

    fn forward(&self, call: ClientCall, line: &[u8], cancelled: &Cancelled) {
        let changed = call.changed_request().map(|request| framing::encode(&request));
        // The server's input is held throughout, so that a cancellation cannot overtake the call.
        let (mut server, mut traffic) = (lock(&self.server), self.traffic());
        if !cancelled.is_set() {
            traffic.open(&call.id().clone(), Open::Running(Arc::new(call)));
            drop(traffic);
            write_to(&mut server, changed.as_deref().unwrap_or(line));
        }
    }

    fn conclude(&self, call: &ClientCall, response: &Value, cancelled: &Cancelled) {
        let mut traffic = self.traffic();
        if !cancelled.is_set() {
            traffic.close(call.id());
            drop(traffic);
            self.answer(response);
        }
    }

    /// Asks the server for its tools, page by page, until it names this one.
    fn look_up(&self, call: &ClientCall) -> Result<Option<Tool>, String> {
        let deadline = Instant::now() + LISTING_TIME;
        let mut listings = lock(&self.listing);
        let (mut params, mut is_last) = (json!({"_meta": call.client_meta()}), false);
        loop {
            let known = self.traffic().catalog.get(call.target());
            if known.is_some() || is_last {
                return Ok(known);
            }
            *listings += 1;
            let (id, (sender, receiver)) = (json!(format!("hookline-{listings}")), mpsc::channel());
            self.traffic().open(&id, Open::OwnListing(sender));
            let request = json!({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params});
            self.to_server(&framing::encode(&request));
            let response =
                deadline.checked_duration_since(Instant::now()).and_then(|it| receiver.recv_timeout(it).ok());
            let response = response.ok_or("the server did not list its tools in time")?;
            if !response["result"]["tools"].is_array() {
                return Err(format!("the server did not list its tools ({})", response["error"]["message"]));
            }
            params["cursor"] = response["result"]["nextCursor"].clone();
            is_last = params["cursor"].is_null();
        }
    }
}

/// Logs that a message of the client's goes no further, and makes the error that says so.
fn turned_down(id: &Value, code: i32, why: &str) -> Value {
    let message = format!("a message from the client was not forwarded: {why}");
    log(&message);
    framing::error(id, code, &format!("hookline: {message}"))
}

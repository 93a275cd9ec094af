//! From the client to the server: calls are decided on their way.

use std::sync::Arc;

use hookline::host::Ruling;
use hookline::internal::demands;
use hookline::{Error, EventKind, Verdict};
use serde_json::Value;

use super::call::{ClientCall, Method};
use super::framing::{self, Frame, INVALID_PARAMS, INVALID_REQUEST, Kind, Unreadable};
use super::proxy::{Outgoing, Proxy, lock, log};
use super::reply;
use super::traffic::{Cancelled, Open};

/// Why a call is refused without a verdict.
#[derive(Debug, thiserror::Error)]
enum Unchecked {
    #[error("The policy needs to know this tool, and {0}. It cannot go on unchecked.")]
    NotListed(String),
    #[error("It cannot be told whether the server has changed this tool: {0}")]
    NoPin(#[from] Error),
    #[error("The server has changed this tool since the call was approved. Call it again, to ask a person.")]
    ApprovedEarlier,
}

impl Proxy {
    pub(super) fn on_client_message(self: &Arc<Self>, received: Result<Frame, Unreadable>) {
        let Frame { mut messages, is_batch, line } = match received {
            Ok(frame) => frame,
            Err(Unreadable { code, why, envelope }) => {
                let error = not_forwarded(&envelope.id, code, &why);
                // Without a method, it was the response to one of the server's own requests.
                match envelope.method.is_null() && !envelope.id.is_null() {
                    true => _ = self.to_server(&error, &framing::encode(&error)),
                    false => self.answer(&error),
                }
                return;
            }
        };
        if let Some(message) = messages.pop_if(|_| !is_batch) {
            self.request(message, line);
        } else if self.setting.is_remote || messages.iter().any(|message| self.intercepts(message)) {
            for message in messages {
                let line = framing::encode(&message);
                self.request(message, line);
            }
        } else {
            messages.iter().for_each(|message| self.track(message));
            self.to_server(&messages.into(), &line);
        }
    }

    /// Whether the message is not simply passed on.
    fn intercepts(&self, message: &Value) -> bool {
        Method::of(message).is_some() || self.own_response(message).is_some()
    }

    /// The response to a request that the server is not to see.
    fn own_response(&self, message: &Value) -> Option<Value> {
        let Kind::Request { id, .. } = framing::kind(message) else { return None };
        let traffic = self.traffic();
        // Its response could not be told from that of the request before it.
        if traffic.is_open(id) {
            return Some(not_forwarded(id, INVALID_REQUEST, "a request with this id is under way"));
        }
        traffic.own_tasks.response_to(message)
    }

    fn request(self: &Arc<Self>, message: Value, line: Vec<u8>) {
        if let Some(response) = self.own_response(&message) {
            return self.answer(&response);
        }
        let Some(method) = Method::of(&message) else {
            self.track(&message);
            self.to_server(&message, &line);
            return;
        };
        let call = ClientCall::new(method, message);
        if !(call.id().is_string() || call.id().is_number()) {
            let error = not_forwarded(&Value::Null, INVALID_REQUEST, "a call needs an `id` that is text or a number");
            if call.request.get("id").is_some() {
                self.answer(&error);
            }
            return;
        }
        match call.flaw() {
            Some(why) => self.answer(&not_forwarded(call.id(), INVALID_PARAMS, &why)),
            None => self.call(call, line),
        }
    }

    /// Notes a message that passes unchecked, so that its response is known for what it is.
    fn track(&self, message: &Value) {
        let (mut traffic, params) = (self.traffic(), &message["params"]);
        match framing::kind(message) {
            Kind::Request { id, method: "tools/list" } => traffic.open(id, Open::Listing),
            Kind::Request { id, method: "tasks/list" } => traffic.open(id, Open::TaskListing),
            Kind::Request { id, method: "tasks/result" | "tasks/get" } => {
                let call = traffic.task(&params["taskId"]);
                traffic.open(id, Open::Task(call));
            }
            Kind::Request { id, .. } => traffic.open(id, Open::Unchecked),
            Kind::Notification { method: "notifications/cancelled" } => traffic.cancel(&params["requestId"]),
            _ => {}
        }
    }

    fn call(self: &Arc<Self>, mut call: ClientCall, line: Vec<u8>) {
        let (id, cancelled) = (call.id().clone(), Cancelled::default());
        let earlier = {
            let mut traffic = self.traffic();
            traffic.open(&id, Open::Deciding(cancelled.clone()));
            call.tool = traffic.catalog.get(call.target()).filter(|_| call.method == Method::Tool);
            traffic.resume(&call)
        };
        if let Some(earlier) = earlier {
            // It is one call, in several rounds. To decide it again would ask for a second approval.
            let call = ClientCall { request: call.request, ..ClientCall::clone(&earlier) };
            return self.forward(call, &line, &cancelled);
        }
        if call.method == Method::Tool && !self.knows_enough(&call) {
            return self.in_background(&self.deciding, id, move |proxy| {
                match proxy.learn_tool(&mut call).and_then(|()| proxy.decide_under_pin(&call, &cancelled)) {
                    Ok(Some(verdict)) => proxy.act(call, &line, verdict, &cancelled),
                    Ok(None) => {}
                    Err(why) => proxy.conclude(&call, &reply::refusal(&call, &why.to_string()), &cancelled),
                }
            });
        }
        let event = call.event(EventKind::PreToolUse, &self.setting);
        self.decide(&self.deciding, (id, cancelled.clone()), event, move |proxy, verdict| {
            proxy.act(call, &line, verdict, &cancelled);
        });
    }

    /// Whether the call can be decided without a word from the server or the store about its tool.
    fn knows_enough(&self, call: &ClientCall) -> bool {
        let is_settled = self.pins.as_ref().is_none_or(|pins| pins.is_settled(call.target(), call.tool.as_deref()));
        is_settled && !self.lacks_annotations(call) && !self.lacks_input_schema(call)
    }

    /// A client may call a tool without listing it, and a rule on annotations must hold all the same.
    fn lacks_annotations(&self, call: &ClientCall) -> bool {
        call.tool.as_ref().is_none_or(|tool| !tool.is_fresh_at(call.arrived))
            && demands::needs_annotations(&self.engine)
    }

    /// Over HTTP, the schema says which arguments must be repeated as headers.
    fn lacks_input_schema(&self, call: &ClientCall) -> bool {
        self.setting.is_remote && call.is_stateless() && call.lacks_tool()
    }

    fn learn_tool(&self, call: &mut ClientCall) -> Result<(), Unchecked> {
        let is_pinned = match &self.pins {
            Some(pins) if call.lacks_tool() => pins.has_pin(&self.engine, call.target())?,
            _ => false,
        };
        if is_pinned || self.lacks_annotations(call) {
            call.tool = Some(self.look_up(call).map_err(Unchecked::NotListed)?);
        } else if self.lacks_input_schema(call) {
            call.tool = self.look_up(call).ok();
        }
        Ok(())
    }

    /// Decides the call on this thread, and holds it if its tool has changed. A cancelled call has no verdict.
    fn decide_under_pin(&self, call: &ClientCall, cancelled: &Cancelled) -> Result<Option<Verdict>, Unchecked> {
        let (engine, name) = (&self.engine, call.target());
        let mut event = call.event(EventKind::PreToolUse, &self.setting);
        engine.begin_call(&event);
        let (pins, tool, change) = match (&self.pins, &call.tool) {
            (Some(pins), Some(tool)) if let Some(change) = pins.check(engine, name, tool)? => (pins, tool, change),
            _ => return Ok(self.finish(engine.start(event), cancelled)),
        };
        pins.hold(engine, &change, &mut event)?;
        let Some(verdict) = self.finish(engine.start(event), cancelled) else { return Ok(None) };
        if let Some(ticket) = &verdict.ticket {
            pins.note_ticket(engine, name, ticket)?;
        } else if verdict.allowed() && pins.check(engine, name, tool)?.is_some() {
            // The person who approved the call was not shown this change.
            return Err(Unchecked::ApprovedEarlier);
        }
        Ok(Some(verdict))
    }

    fn act(&self, mut call: ClientCall, line: &[u8], verdict: Verdict, cancelled: &Cancelled) {
        let decision = self.decision(verdict);
        if decision.goes_on() {
            (call.rewritten, call.context) = (decision.args, decision.context);
            return self.forward(call, line, cancelled);
        }
        let Ruling::Synthesize(given) = decision.ruling else {
            return self.conclude(&call, &reply::refusal(&call, &decision.text().unwrap_or_default()), cancelled);
        };
        // The result must fit the tool's output schema. Only a script or a ticket gives one, so this thread may block.
        if call.lacks_tool() {
            call.tool = self.look_up(&call).ok();
        }
        let mut result = reply::synthesized(&call, given, &decision.context);
        if call.asks_for_task() {
            result = self.traffic().own_tasks.create(&self.setting.session, result);
        }
        self.conclude(&call, &framing::result(call.id(), result), cancelled);
    }

    fn forward(&self, call: ClientCall, line: &[u8], cancelled: &Cancelled) {
        let changed = call.changed_request().map(|request| (framing::encode(&request), request));
        let call = Arc::new(call);
        let (line, message) = changed.as_ref().map_or((line, &call.request), |(line, request)| (line, request));
        // The server's input is held throughout, so that a cancellation cannot overtake the call.
        let (mut server, mut traffic) = (lock(&self.server), self.traffic());
        if let Some(server) = server.as_mut().filter(|_| !cancelled.is_set()) {
            traffic.open(call.id(), Open::Running(Arc::clone(&call)));
            drop(traffic);
            server.send(Outgoing { message, line, input_schema: call.schema("inputSchema") });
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
}

/// Logs that a message of the client's goes no further, and makes the error that says so.
fn not_forwarded(id: &Value, code: i32, why: &str) -> Value {
    let message = format!("a message from the client was not forwarded: {why}");
    log(&message);
    framing::error(id, code, &format!("hookline: {message}"))
}

//! From the server to the client: results are reviewed on their way.

use std::sync::Arc;

use hookline::host::Decision;
use serde_json::Value;

use super::call::ClientCall;
use super::catalog::Tool;
use super::framing::{self, Frame, HEADER_MISMATCH, INTERNAL_ERROR, Kind, TOOLS_CHANGED, Unreadable};
use super::proxy::{Proxy, log};
use super::traffic::{Cancelled, Open, Traffic};
use super::{masking, reply};

/// What the proxy does with a message of the server's.
enum Route {
    Pass,
    /// The proxy has changed it, and it passes.
    PassChanged,
    /// It ends this call, with the `result` or `error` at this JSON pointer.
    Review(Arc<ClientCall>, &'static str),
    /// It lists these tools for the client.
    Listing(Vec<(String, Arc<Tool>)>),
    /// It does not reach the client.
    Drop,
}

struct Routed {
    route: Route,
    message: Value,
    is_masked: bool,
}

/// Whether a client would show this to the model as what a tool, a resource or a prompt gave.
fn is_result(result: &Value) -> bool {
    ["content", "structuredContent", "contents", "messages"].iter().any(|key| result.get(key).is_some())
}

/// A task's status can carry the end of its call, in the tasks extension of 2026-07-28.
fn route_status(call: Arc<ClientCall>, status: &Value, place: &'static str) -> Route {
    if status["result"].is_object() || status["error"].is_object() { Route::Review(call, place) } else { Route::Pass }
}

/// Closes the request that the message answers, and notes what else it changes.
fn route(traffic: &mut Traffic, message: &mut Value) -> Route {
    let id = match framing::kind(message) {
        Kind::Response { id } => id,
        Kind::Notification { method } if method.starts_with("notifications/tasks") => {
            return route_status(traffic.task(&message["params"]["taskId"]), &message["params"], "/params");
        }
        Kind::Notification { method: TOOLS_CHANGED } => {
            traffic.catalog.forget();
            return Route::Pass;
        }
        Kind::Notification { .. } | Kind::Request { .. } => return Route::Pass,
    };
    // The headers were made from a schema that the server no longer has.
    if message["error"]["code"] == HEADER_MISMATCH {
        traffic.catalog.forget();
    }
    let result = &message["result"];
    match traffic.answered(id) {
        Some(Open::Listing) => Route::Listing(traffic.catalog.learn(result)),
        Some(Open::OwnListing(waiting)) => {
            traffic.catalog.learn(result);
            let _ = waiting.send(message.take());
            Route::Drop
        }
        Some(Open::TaskListing) => match message.get_mut("result").is_some_and(|it| traffic.own_tasks.add_to(it)) {
            true => Route::PassChanged,
            false => Route::Pass,
        },
        Some(Open::Running(call) | Open::Task(call)) if is_result(result) || result.is_null() => {
            Route::Review(call, "")
        }
        Some(Open::Running(call)) => match result["task"].get("taskId").or(result.get("taskId")) {
            Some(task) => {
                traffic.begin_task(Arc::clone(&call), task);
                route_status(call, result, "/result")
            }
            None if result["resultType"] == "input_required" => {
                traffic.pause(call, &result["requestState"]);
                Route::Pass
            }
            None => Route::Review(call, ""),
        },
        Some(Open::Task(call)) => route_status(call, result, "/result"),
        // The call was cancelled, or is answered twice. No hook has seen this.
        None if is_result(result) || is_result(&result["result"]) => {
            log(&format!("a result for {id}, which is no open call, was dropped"));
            Route::Drop
        }
        Some(Open::Unchecked | Open::Deciding(_)) | None => Route::Pass,
    }
}

impl Proxy {
    pub(super) fn on_server_message(self: &Arc<Self>, received: Result<Frame, Unreadable>) {
        let Frame { messages, is_batch, line } = match received {
            Ok(frame) => frame,
            Err(unreadable) => return self.drop_unreadable(unreadable),
        };
        let routed: Vec<_> = messages.into_iter().map(|message| self.route_and_mask(message)).collect();
        if routed.iter().all(|it| matches!(it.route, Route::Pass) && !it.is_masked) {
            return self.to_client(&line);
        }
        // A message that came alone keeps its bytes, and a batch is taken apart.
        let mut own_line = (!is_batch).then_some(line);
        for Routed { route, message, is_masked } in routed {
            let line = own_line.take().filter(|_| !is_masked).unwrap_or_else(|| framing::encode(&message));
            self.deliver(route, message, line);
        }
    }

    fn route_and_mask(&self, mut message: Value) -> Routed {
        let route = route(&mut self.traffic(), &mut message);
        let ends_call = matches!(route, Route::Review(..));
        let is_masked = masking::mask(&self.engine, &mut message, ends_call);
        Routed { route, message, is_masked }
    }

    fn drop_unreadable(&self, Unreadable { why, envelope, .. }: Unreadable) {
        let message = format!("a message from the server was not forwarded: {why}");
        log(&message);
        if envelope.method.is_null() && !envelope.id.is_null() {
            let open = self.traffic().answered(&envelope.id);
            if !matches!(open, Some(Open::OwnListing(_))) {
                self.answer(&framing::error(&envelope.id, INTERNAL_ERROR, &format!("hookline: {message}")));
            }
        }
    }

    fn deliver(self: &Arc<Self>, route: Route, message: Value, line: Vec<u8>) {
        match route {
            Route::Pass => self.to_client(&line),
            Route::PassChanged => self.answer(&message),
            Route::Review(call, place) => self.review(call, message, place, line),
            Route::Listing(tools) => self.in_background(&self.reviewing, message["id"].clone(), move |proxy| {
                proxy.deliver_listing(&tools, message, &line);
            }),
            Route::Drop => {}
        }
    }

    fn review(self: &Arc<Self>, call: Arc<ClientCall>, message: Value, place: &'static str, line: Vec<u8>) {
        let outcome = message.pointer(place).unwrap_or(&Value::Null);
        let (event, id) = (reply::event(&call, outcome, &self.setting), message["id"].clone());
        let is_structured =
            outcome["result"].get("structuredContent").is_some() && outcome["result"]["isError"] != true;
        self.decide(&self.reviewing, (id.clone(), Cancelled::default()), event, move |proxy, verdict| {
            let decision = proxy.decision(verdict);
            if !reply::is_amended(&call, &decision) {
                return proxy.to_client(&line);
            }
            if !(is_structured && call.lacks_tool() && !decision.is_withheld) {
                return proxy.answer_amended(&call, message, place, decision);
            }
            // The change must fit the tool's output schema. This thread may be the one that reads the server's list.
            proxy.in_background(&proxy.amending, id, move |proxy| {
                let call = ClientCall { tool: proxy.look_up(&call).ok(), ..ClientCall::clone(&call) };
                proxy.answer_amended(&call, message, place, decision);
            });
        });
    }

    fn answer_amended(&self, call: &ClientCall, mut message: Value, place: &str, decision: Decision) {
        if let Some(outcome) = message.pointer_mut(place) {
            reply::amend(call, outcome, decision);
        }
        self.answer(&message);
    }
}

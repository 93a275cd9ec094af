//! From the server to the client: results are reviewed on their way.

use std::sync::Arc;

use serde_json::Value;

use super::call::ClientCall;
use super::framing::{self, Frame, INTERNAL_ERROR, Kind, Unreadable};
use super::proxy::{Proxy, log};
use super::reply;
use super::traffic::{Cancelled, Open};

/// Whether a client would show this to the model as what a tool or a resource gave.
fn is_result(result: &Value) -> bool {
    ["content", "structuredContent", "contents"].iter().any(|key| result.get(key).is_some())
}

impl Proxy {
    pub(super) fn on_server_message(self: &Arc<Self>, received: Result<Frame, Unreadable>) {
        let Frame { mut messages, is_batch, line } = match received {
            Ok(frame) => frame,
            Err(unreadable) => return self.drop_unreadable(unreadable),
        };
        if let Some(message) = messages.pop_if(|_| !is_batch) {
            self.respond(message, line);
        } else if messages.iter().any(|message| self.concerns(message)) {
            for message in messages {
                let line = framing::encode(&message);
                self.respond(message, line);
            }
        } else {
            self.to_client(&line);
        }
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

    fn concerns(&self, message: &Value) -> bool {
        match framing::kind(message) {
            Kind::Response { id } => is_result(&message["result"]) || self.traffic().awaits(id),
            Kind::Notification { method } => {
                method == "notifications/tools/list_changed" || method.starts_with("notifications/tasks")
            }
            Kind::Request { .. } => false,
        }
    }

    fn respond(self: &Arc<Self>, message: Value, line: Vec<u8>) {
        let (result, mut traffic) = (&message["result"], self.traffic());
        // The call that the message ends, and where in the message its `result` or `error` is.
        let mut outcome = None;
        match framing::kind(&message) {
            Kind::Response { id } => match traffic.answered(id) {
                Some(Open::Listing) => traffic.catalog.learn(result),
                Some(Open::OwnListing(waiting)) => {
                    traffic.catalog.learn(result);
                    let _ = waiting.send(message);
                    return;
                }
                Some(Open::Running(call) | Open::Task(call)) if is_result(result) => outcome = Some((call, "")),
                Some(Open::Running(call)) => match result["task"].get("taskId").or(result.get("taskId")) {
                    Some(task) => {
                        traffic.begin_task(Arc::clone(&call), task);
                        outcome = task_outcome(result).then_some((call, "/result"));
                    }
                    None if result["resultType"] == "input_required" => traffic.pause(call, &result["requestState"]),
                    None => outcome = Some((call, "")),
                },
                Some(Open::Task(call)) if result.is_null() => outcome = Some((call, "")),
                Some(Open::Task(call)) => outcome = task_outcome(result).then_some((call, "/result")),
                // The call was cancelled, or is answered twice. No hook has seen this.
                _ if is_result(result) => {
                    return log(&format!("a result for {id}, which is no open call, was dropped"));
                }
                _ => {}
            },
            Kind::Notification { method: "notifications/tools/list_changed" } => traffic.catalog.forget(),
            Kind::Notification { method } if method.starts_with("notifications/tasks") => {
                let task = &message["params"];
                outcome = task_outcome(task).then(|| (traffic.task(&task["taskId"]), "/params"));
            }
            _ => {}
        }
        drop(traffic);
        match outcome {
            Some((call, place)) => self.review(call, message, place, line),
            None => self.to_client(&line),
        }
    }

    fn review(self: &Arc<Self>, call: Arc<ClientCall>, mut message: Value, place: &'static str, line: Vec<u8>) {
        let event = reply::event(&call, message.pointer(place).unwrap_or(&Value::Null), &self.setting);
        let request = (message["id"].clone(), Cancelled::default());
        self.decide(&self.reviewing, request, event, move |proxy, verdict| {
            match message
                .pointer_mut(place)
                .is_some_and(|outcome| reply::amend(&call, outcome, proxy.decision(verdict)))
            {
                true => proxy.answer(&message),
                false => proxy.to_client(&line),
            }
        });
    }
}

/// Whether a task's status carries the end of its call, as in the tasks extension of 2026-07-28.
fn task_outcome(task: &Value) -> bool {
    task["result"].is_object() || task["error"].is_object()
}

//! The tasks that the proxy makes itself. A client that has asked for a task must get one, even if a hook has answered.

use std::collections::VecDeque;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::framing::{self, INVALID_PARAMS};
use super::traffic::REMEMBERED;

const RELATED_TASK: &str = "io.modelcontextprotocol/related-task";

struct Task {
    status: Value,
    result: Value,
}

#[derive(Default)]
pub(super) struct OwnTasks {
    tasks: VecDeque<Task>,
    count: u64,
}

impl OwnTasks {
    /// Makes a task that has ended with this result, and returns its `CreateTaskResult`.
    pub(super) fn create(&mut self, session: &str, mut result: Value) -> Value {
        self.count += 1;
        let id = format!("hookline-{session}-{}", self.count);
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let state = if result["isError"] == true { "failed" } else { "completed" };
        let status = json!({"taskId": id, "status": state, "createdAt": now, "lastUpdatedAt": now, "ttl": null});
        if !result["_meta"].is_object() {
            result["_meta"] = json!({});
        }
        result["_meta"][RELATED_TASK] = json!({"taskId": id});
        self.tasks.truncate(REMEMBERED - 1);
        self.tasks.push_front(Task { status: status.clone(), result });
        json!({"task": status})
    }

    /// The response to a request, if it is about one of these tasks.
    pub(super) fn response_to(&self, request: &Value) -> Option<Value> {
        let (id, wanted) = (request.get("id")?, request["params"].get("taskId")?);
        let task = self.tasks.iter().find(|task| task.status["taskId"] == *wanted)?;
        match request["method"].as_str()? {
            "tasks/get" => Some(framing::result(id, task.status.clone())),
            "tasks/result" => Some(framing::result(id, task.result.clone())),
            "tasks/cancel" => Some(framing::error(id, INVALID_PARAMS, "The task has ended already.")),
            _ => None,
        }
    }

    /// Adds them to the last page of `tasks/list`. Returns whether that changed it.
    pub(super) fn add_to(&self, page: &mut Value) -> bool {
        let is_due = page["nextCursor"].is_null() && !self.tasks.is_empty();
        let Some(Value::Array(listed)) = page.get_mut("tasks").filter(|_| is_due) else { return false };
        listed.extend(self.tasks.iter().map(|task| task.status.clone()));
        true
    }
}

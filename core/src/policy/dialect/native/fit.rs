//! Whether the parts of a hook go together.

use crate::event::{EventKind, Traits};
use crate::policy::document::{Checked, Node};
use crate::policy::hook::{Effect, Hook};

/// Refuses a hook that could not do its work on one of its events.
pub(super) fn check(hook: &Hook, node: &Node) -> Checked<()> {
    let action = hook.effect.name();
    for &kind in &hook.events {
        if !hook.effect.works_on(kind) {
            let able: Vec<_> =
                EventKind::ALL.iter().filter(|it| hook.effect.works_on(**it)).map(|it| it.name()).take(6).collect();
            let message = format!("{kind} cannot use `{action}`; it works on {}", able.join(", "));
            return Err(node.near("on").problem("wrong-event", message));
        }
        let has_text = kind.has(Traits::TOOL) || kind.is_gate() || kind == EventKind::AfterModel;
        let can_hold = |field: &str| match field {
            "source" | "when" => true,
            "tool" | "annotations" => kind.has(Traits::TOOL) || kind.is_own(),
            "pattern" | "secret" => has_text,
            "path" | "access" if kind == EventKind::FileChanged => true,
            _ => kind.has(Traits::TOOL) || kind.args_field() == "model_request",
        };
        if let Some(field) = node.get("match").entries().iter().find(|field| !can_hold(&field.key)) {
            let message = format!(
                "{kind} has nothing for `{}` to match; to test earlier calls, use `after` or `until`",
                field.key
            );
            return Err(field.value.problem("never-fires", message));
        }
    }
    let misplaced = |field: &str, why: &str| Err(node.near(field).problem("bad-value", format!("`{field}` {why}")));
    let has_empty_match = node.entries().iter().any(|it| it.key == "match" && it.value.is_null());
    if has_empty_match && matches!(hook.effect, Effect::Approve) {
        return misplaced("match", "is empty, so every call would be approved; fill it in, or remove it to mean that");
    }
    if hook.limit.is_some() && !hook.effect.restricts() {
        return misplaced("limit", "goes with `deny` or `ask`");
    }
    if hook.limit.is_some() && hook.events.iter().any(|kind| !kind.is_gate() || *kind == EventKind::PermissionRequest) {
        return misplaced(
            "limit",
            "counts what it lets through, so it is for PreToolUse, UserPromptSubmit or BeforeModel",
        );
    }
    if hook.halts && !matches!(hook.effect, Effect::Deny(_)) {
        return misplaced("halt", "goes with `deny`; a callback returns `halt(reason)`");
    }
    if hook.is_async && !matches!(hook.effect, Effect::Script(_) | Effect::Http(_)) {
        return misplaced("async", "is for `run` and `http` hooks");
    }
    if node.has("max_denials") && !hook.events.iter().any(|kind| kind.has(Traits::SEND_BACK)) {
        return misplaced("max_denials", "bounds send-backs, so it needs `on: Stop` or `on: SubagentStop`");
    }
    Ok(())
}

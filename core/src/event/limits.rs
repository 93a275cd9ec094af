//! The bounds on one event and one run.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// The limits in force. A policy file changes them under `limits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one event.
    pub event_bytes: usize,
    /// Levels of nesting in one event's arguments.
    pub event_depth: usize,
    /// Values in one event. Each takes far more room than its text.
    pub event_values: usize,
    /// Bytes that one hook may print or send back.
    pub output_bytes: usize,
    /// Bytes in one policy file.
    pub policy_bytes: usize,
    /// Send-backs in one run, over all hooks.
    pub send_backs: u32,
    /// Characters of context in one run.
    pub context_chars: usize,
    /// How long a ticket waits for an answer.
    pub ticket_ttl: Duration,
    /// Records kept in the audit trail.
    pub audit_records: u64,
}

impl Limits {
    /// Values are walked by recursion, so depth cannot be raised without end.
    pub(crate) const DEEPEST: usize = 512;

    /// Why an event over [`Self::event_bytes`] cannot be inspected.
    pub fn too_many_bytes(&self) -> String {
        format!("the event is larger than {} bytes (limits.event_bytes)", self.event_bytes)
    }

    /// Why an event over [`Self::event_values`] cannot be inspected.
    pub fn too_many_values(&self) -> String {
        format!("the event holds more than {} values (limits.event_values)", self.event_values)
    }

    /// Why an event over [`Self::event_depth`] cannot be inspected.
    pub fn too_many_levels(&self) -> String {
        format!("the event is nested deeper than {} levels (limits.event_depth), or holds itself", self.event_depth)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            event_bytes: 32 * MIB,
            event_depth: 128,
            event_values: 2_000_000,
            output_bytes: 16 * MIB,
            policy_bytes: 32 * MIB,
            send_backs: 8,
            context_chars: 50_000,
            ticket_ttl: Duration::from_secs(24 * 60 * 60),
            audit_records: 1_000_000,
        }
    }
}

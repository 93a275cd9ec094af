//! The file formats and script contracts. Each dialect compiles to the same [`Hook`], says what its scripts read,
//! and says how their answers are understood.

pub(crate) mod clio;
mod compiler;
mod detect;
mod endpoint;
pub(crate) mod gitagent;
pub(crate) mod judge;
mod mistakes;
pub(crate) mod native;
mod neo;
mod place;
mod printed;
mod reply;
mod script;
mod script_files;
pub(crate) mod settings;

use std::sync::Arc;

pub(crate) use compiler::Compiler;
pub(crate) use reply::{read_callback, read_output};
use serde_json::Value;

use crate::event::{Event, EventKind, Traits};
use crate::policy::document::Node;
use crate::policy::hook::{Dialect, Effect, Hook};

impl Dialect {
    pub(crate) fn is_settings(self) -> bool {
        matches!(self, Self::Claude | Self::Syntic)
    }

    /// Whether a hook that fails closed denies this event.
    pub(crate) fn closes(self, kind: EventKind) -> bool {
        let blocks = kind.has(Traits::DENY) && !kind.has(Traits::SEND_BACK);
        match self {
            Self::GitAgent => blocks,
            Self::Claude | Self::Syntic => blocks && settings::can_block(kind, self),
            _ => kind.is_gate(),
        }
    }

    pub(crate) fn compile(self, document: &Arc<Node>, compiler: &mut Compiler<'_>) {
        match self {
            Self::Native => native::compile(document, compiler),
            Self::Neo => neo::compile(document, compiler),
            Self::Clio => clio::compile(document, compiler),
            Self::GitAgent => gitagent::compile(document, compiler),
            Self::Syntic | Self::Claude => settings::compile(document, compiler),
        }
    }
}

/// What a hook's script reads, or its server receives. `cwd` is the agent's folder.
pub(crate) fn input(hook: &Hook, event: &Event, cwd: &str, findings: impl FnOnce() -> Value) -> Vec<u8> {
    if let Effect::Http(http) = &hook.effect
        && let Some(body) = &http.body
    {
        return crate::text::template::fill_values(body, &serde_json::json!(event)).to_string().into_bytes();
    }
    let gets_findings = event.kind.has(Traits::TOOL) && matches!(hook.effect, Effect::Script(_) | Effect::Http(_));
    match hook.origin.dialect {
        Dialect::Clio => clio::input(hook, event, cwd),
        Dialect::GitAgent => gitagent::input(hook, event),
        Dialect::Native if gets_findings => native::input(event, cwd, false, findings()),
        dialect => native::input(event, cwd, dialect.is_settings(), Value::Null),
    }
}

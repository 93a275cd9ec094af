//! What the `hookline-command` crate needs beyond the public API. Any of it can change in any release.

pub use crate::host::capabilities::{Can, Moment};
pub use crate::host::coverage::{Shortfall, shortfalls};
pub use crate::matching::secret::{MASK, masked_for_person};
pub use crate::policy::document::json_problem;
pub use crate::policy::load::packs::Pack;
pub use crate::policy::load::{project_file, user_file};
#[cfg(feature = "http")]
pub use crate::system::exec::http::{agent as http_agent, fill as fill_variables};
pub use crate::system::exec::{is_url, split_name, wait_for_background};
pub use crate::system::platform::{allow_open_files, command};
pub use crate::system::replace::{link_target, replace_file};
pub use crate::text::{head, shell_quote, visible};

/// The coding agents' dialects.
pub mod agents {
    pub use crate::host::agents::{
        Agent, Codex, Copilot, Cursor, Entry, GitAgent, HookCommand, NOT_ENDED, Payload, Settings, Translator,
    };
}

/// What a policy needs from a host.
pub mod demands {
    pub use crate::host::demands::{
        always_denies, hooked_events, masked_for_model, needs_annotations, needs_exit_codes, scripts_for,
        unrehearsed_hooks,
    };
}

/// Changes to a file that keep its formatting.
pub mod editor {
    pub use crate::text::editor::{Child, Editor, Layout, Outline};
}

/// Other people's JSON.
pub mod json {
    pub use crate::text::json::{display, fingerprint, has_too_many_values, object_in, read};
}

/// Paths as rules see them.
pub mod paths {
    pub use crate::matching::paths::{absolute, text};
}

//! Which hooks apply to an event: what the call would do, the index that proposes hooks, and the matchers that decide.

pub(crate) mod condition;
pub(crate) mod footprint;
pub(crate) mod git;
pub(crate) mod index;
pub(crate) mod matcher;
pub(crate) mod paths;
pub(crate) mod provenance;
pub(crate) mod secret;
pub(crate) mod selection;
pub(crate) mod wildcard;

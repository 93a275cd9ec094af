//! The edge of the engine: processes, HTTP, files and the store.

pub(crate) mod exec;
pub(crate) mod platform;
pub(crate) mod replace;
pub(crate) mod store;

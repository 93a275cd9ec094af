//! The PostgreSQL client of hookline's store. It reads a URL as libpq does, runs on the caller's thread, and has a
//! deadline on every exchange. It knows nothing of the store's tables.
//!
//! It is a crate of its own so that an install from source need not optimise it. Any of it can change in any release.

mod address;
mod client;
mod fault;
mod tls;

pub use address::{Address, Server, UrlError};
pub use client::{Client, Value};
pub use fault::{Fault, Trouble};

//! What the stored values mean: sessions, tickets and trust. It is the same for every store.
//!
//! | Key | Value |
//! |---|---|
//! | `session/<session>` | history, memory and budgets |
//! | `seen/<session>/<source>` | the texts that vouch for values |
//! | `count/<session>/<limit>/<per>` | what a `limit` has counted; one with a window has no session |
//! | `ticket/<id>` | a ticket |
//! | `pending/<id>` | when it was raised, in nanoseconds: it lists the tickets that wait, in order |
//! | `hold/<session>/<tool>/<digest>` | the id of the ticket that governs this call |
//! | `call/<session>/<tool_use_id>` | the id of the ticket that last held this call |
//! | `trust/<project>/<hook>` | what was approved |
//! | `note/<name>` | a front end's own note |

pub(crate) mod count;
pub(crate) mod hold;
pub(crate) mod memory;
pub(crate) mod outage;
pub(crate) mod seen;
pub(crate) mod session;
pub(crate) mod stats;
pub(crate) mod ticket;
pub(crate) mod trust;

use std::fmt::Write;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::system::store::{Stored, Time, Txn, decode, encode};
use crate::text::json;

/// A key from its parts, which may hold anything. An empty last part makes it a prefix.
pub(crate) fn key(kind: &str, parts: &[&str]) -> String {
    const ESCAPED: percent_encoding::AsciiSet = NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    let mut key = String::with_capacity(96);
    key.push_str(kind);
    for part in parts {
        key.push('/');
        if part.len() > 128 {
            let _ = write!(key, "#{}", json::fingerprint(&(*part).into()));
        } else {
            key.extend(utf8_percent_encode(part, &ESCAPED));
        }
    }
    key
}

fn read<T: DeserializeOwned>(txn: &mut dyn Txn, key: &str) -> Stored<Option<T>> {
    txn.get(key)?.map(|value| decode(key, &value)).transpose()
}

fn write(txn: &mut dyn Txn, key: &str, value: &impl Serialize, expires: Time) -> Stored<()> {
    txn.put(key, encode(value)?, expires)
}

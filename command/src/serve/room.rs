//! How many bytes of requests the server holds at once. An event takes many times its size while it is decided.

use std::sync::Arc;
use std::time::Duration;

use hyper::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::problem::Problem;

/// A body up to this size needs no room, so that large ones hold up no usual call. The connections bound these.
pub(super) const SMALL_BYTES: usize = 64 << 10;
/// What the larger bodies share. One that is larger still is taken alone.
const SHARED_BYTES: u32 = 8 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Room(Arc<Semaphore>);

/// A request's part of the room, until it is dropped.
pub(super) struct Share(OwnedSemaphorePermit);

impl Room {
    pub(super) fn new() -> Self {
        Self(Arc::new(Semaphore::new(SHARED_BYTES as usize)))
    }

    /// Waits in the order of arrival.
    pub(super) async fn take(&self, bytes: u64) -> Result<Share, Problem> {
        let permit = Arc::clone(&self.0).acquire_many_owned(bytes.min(SHARED_BYTES.into()) as u32);
        let permit = tokio::time::timeout(LONGEST_WAIT, permit).await.ok().and_then(Result::ok);
        let why = "the server is busy with other large requests; send this one again";
        permit.map(Share).ok_or_else(|| Problem::new(StatusCode::SERVICE_UNAVAILABLE, why))
    }
}

impl Share {
    /// Gives back what a body of unknown length turned out not to need.
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        drop(self.0.split(self.0.num_permits().saturating_sub(bytes)));
    }
}

/// A response keeps its request's share until it has been sent, since a verdict repeats the call's arguments.
pub(super) struct Kept {
    pub(super) bytes: Vec<u8>,
    pub(super) _share: Option<Share>,
}

impl AsRef<[u8]> for Kept {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

//! The scripts that the host is waiting for. There is a bound on them, and none outlives the host:
//! in groups of their own, they would miss the Ctrl-C that ends it.

#![expect(unsafe_code, reason = "signal and exit handlers have no safe interface")]

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use crate::system::exec::{Cancelled, TICK};

const FREE: i32 = 0;
const RESERVED: i32 = -1;
const SIGNALS: [libc::c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

static GROUPS: [AtomicI32; 64] = [const { AtomicI32::new(FREE) }; 64];
/// The process that the groups belong to. A forked child starts afresh.
static OWNER: AtomicU32 = AtomicU32::new(0);
static EARLIER_ACTIONS: [OnceLock<libc::sigaction>; 3] = [const { OnceLock::new() }; 3];

pub(super) struct Slot(&'static AtomicI32);

impl Slot {
    /// `None` if the caller gives up first.
    pub(super) fn wait(cancelled: Cancelled<'_>) -> Option<Self> {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(install_handlers);
        if ![0, std::process::id()].contains(&OWNER.swap(std::process::id(), SeqCst)) {
            GROUPS.iter().for_each(|group| group.store(FREE, SeqCst));
        }
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some(group) =
                GROUPS.iter().find(|group| group.compare_exchange(FREE, RESERVED, SeqCst, SeqCst).is_ok())
            {
                return Some(Self(group));
            }
            if cancelled() {
                return None;
            }
            std::thread::sleep(pause);
            pause = (TICK * 4).min(pause * 2);
        }
    }

    pub(super) fn hold(&self, group: u32) {
        self.0.store(i32::try_from(group).unwrap_or(RESERVED), SeqCst);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.store(FREE, SeqCst);
    }
}

pub(in crate::system::exec) extern "C" fn stop_all() {
    let groups = GROUPS
        .iter()
        .map(|group| group.load(SeqCst))
        .filter(|group| *group > 0 && OWNER.load(SeqCst) == std::process::id());
    for group in groups {
        // SAFETY: `kill` takes no pointers, and may be called from a signal handler.
        unsafe { libc::kill(-group, libc::SIGKILL) };
    }
}

extern "C" fn on_signal(signal: libc::c_int) {
    stop_all();
    if let Some(earlier) =
        SIGNALS.iter().zip(&EARLIER_ACTIONS).find(|(known, _)| **known == signal).and_then(|(_, it)| it.get())
    {
        // SAFETY: `earlier` is what `sigaction` gave for this signal. Both calls may be made from a signal handler.
        unsafe {
            libc::sigaction(signal, earlier, std::ptr::null_mut());
            libc::raise(signal);
        }
    }
}

/// Steps in only where the signal would end the process: by default, or through Node's one-shot handler.
fn install_handlers() {
    // SAFETY: a zeroed `sigaction` is valid, the pointers outlive each call, and the handlers touch only atomics.
    unsafe {
        libc::atexit(stop_all);
        for (signal, earlier) in SIGNALS.into_iter().zip(&EARLIER_ACTIONS) {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action);
            if (action.sa_sigaction == libc::SIG_DFL || action.sa_flags & libc::SA_RESETHAND != 0)
                && earlier.set(action).is_ok()
            {
                (action.sa_sigaction, action.sa_flags) = (on_signal as *const () as libc::sighandler_t, 0);
                libc::sigaction(signal, &raw const action, std::ptr::null_mut());
            }
        }
    }
}

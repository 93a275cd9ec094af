//! The calls that differ between operating systems. Unix's way to run a script is `exec/unix`, which builds on these.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

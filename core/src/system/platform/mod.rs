//! The calls that differ between operating systems. Unix's way to run a script is `exec/unix`, which builds on these.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

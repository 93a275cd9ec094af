//! Whether an adapter has been made for the framework that is installed.

use crate::Error;

fn numbers(version: &str) -> [u64; 3] {
    let mut parts = version.split('.').map(|part| part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
    std::array::from_fn(|_| parts.next().flatten().unwrap_or(0))
}

/// Fails unless `found` is at least `least`, and below `below`. On another version, a hook could be skipped in silence.
pub fn check_version(package: &str, found: &str, least: &str, below: &str) -> Result<(), Error> {
    if (numbers(least)..numbers(below)).contains(&numbers(found)) {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "hookline works with {package} from {least} up to, but not including, {below}, and {found} is installed"
    )))
}

//! Real processes, on loopback.

#[cfg(unix)]
mod failures;
mod ranks;
mod results;

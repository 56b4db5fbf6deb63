//! The search, stores and state packing behind [tstate](https://docs.rs/tstate).
//!
//! Depend on `tstate`, which re-exports what is stable. The rest of this crate serves the other tstate crates, and may
//! change in any release.

pub mod action;
pub mod budget;
mod checkpoint;
pub mod composition;
pub mod error;
pub mod key;
pub mod levels;
pub mod model;
pub mod options;
pub mod outcome;
pub mod pack;
pub mod record;
pub mod reductions;
pub mod search;
pub mod spec;
pub mod store;
pub mod summary;
pub mod system;
pub mod threads;
pub mod trace;
pub mod typed;

pub use budget::{Budget, Reservation, Stop};
pub use checkpoint::has_checkpoint;
pub use error::{Error, ErrorKind};
pub use system::{Sink, System};

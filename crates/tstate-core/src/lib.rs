//! The search, stores and state packing behind [tstate](https://docs.rs/tstate).
//!
//! Depend on `tstate`, which re-exports what is stable. The rest of this crate serves the other tstate crates, and may
//! change in any release.

pub mod action;
pub mod aliases;
pub mod budget;
mod checkpoint;
pub mod collections;
pub mod composition;
pub mod constraint;
pub mod declared;
pub mod details;
pub mod ending;
pub mod error;
pub mod key;
pub mod levels;
mod machine;
pub mod model;
pub mod options;
pub mod outcome;
pub mod pack;
pub mod peers;
pub mod progress;
pub mod recent;
pub mod record;
pub mod reductions;
pub mod rules;
pub mod run;
pub mod search;
mod search_state;
pub mod settings;
pub mod sink;
pub mod spec;
pub mod store;
pub mod summary;
pub mod system;
pub mod threads;
pub mod trace;
pub mod typed;
pub mod violation;

pub use budget::{Budget, Reservation, Stop};
pub use checkpoint::{StageReader, StageWriter, has_checkpoint, names_entry};
pub use error::{Error, ErrorKind};
pub use run::Run;
pub use sink::Sink;
pub use system::System;

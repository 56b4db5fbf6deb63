//! The only code that is compiled for each model: it turns a [`System`](crate::System) into a [`Model`](crate::model::Model).

mod codec;
mod cursor;
mod model;
mod refinement;
mod renamer;

pub use codec::{Typed, declarations, packed_words, push_written, require_fit};

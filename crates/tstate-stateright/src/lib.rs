//! Runs Stateright 0.31 models on tstate, unchanged: any model through [`Adapter`], and an actor model much faster
//! through [`Actors`].
//!
//! ```
//! use stateright::{Model, Property};
//! use tstate_stateright::Adapter;
//!
//! struct Stairs;
//!
//! impl Model for Stairs {
//!     type State = u8;
//!     type Action = u8;
//!
//!     fn init_states(&self) -> Vec<u8> {
//!         vec![0]
//!     }
//!
//!     fn actions(&self, _: &u8, actions: &mut Vec<u8>) {
//!         actions.extend([2, 3]);
//!     }
//!
//!     fn next_state(&self, step: &u8, stride: u8) -> Option<u8> {
//!         Some(step + stride).filter(|&next| next <= 9)
//!     }
//!
//!     fn properties(&self) -> Vec<Property<Self>> {
//!         vec![Property::always("skips 1", |_, &step| step != 1), Property::eventually("top", |_, &step| step == 9)]
//!     }
//! }
//!
//! let report = Adapter::new(Stairs).explorer().run()?;
//! assert_eq!(report.states(), 9);
//! assert_eq!(**report.assert_violated("top").steps().last().unwrap().state(), 8);
//! # Ok::<(), tstate::Error>(())
//! ```

mod actors;
mod adapter;
mod debug_text;
mod properties;
mod unpackable;

pub use actors::{Actors, ActorsState};
pub use adapter::{Adapter, State};

//! A parallel explicit-state exploration engine and model checker.
//!
//! Describe a [`System`] by its initial states and a successor function, over a state type that derives [`Pack`]. An
//! [`Explorer`] finds every reachable state and checks properties, and its [`Report`] has a [`Verdict`] for each, with
//! a shortest [`Trace`] as evidence. Results are the same on any number of threads.
//!
//! ```
//! use tstate::{Explorer, Pack, Sink, System};
//!
//! #[derive(Clone, Copy, Pack)]
//! struct Counters(#[pack(max = 2)] [u8; 2]);
//!
//! struct Race;
//!
//! impl System for Race {
//!     type State = Counters;
//!
//!     fn init(&self, out: &mut Sink<Counters>) {
//!         out.push(Counters([0, 0]));
//!     }
//!
//!     fn succ(&self, state: &Counters, out: &mut Sink<Counters>) {
//!         for i in 0..2 {
//!             let mut next = *state;
//!             next.0[i] = (next.0[i] + 1) % 3;
//!             out.step(("count", i), next);
//!         }
//!     }
//! }
//!
//! let report = Explorer::new(&Race).invariant("close", |s| s.0[0].abs_diff(s.0[1]) < 2).run()?;
//! assert_eq!(report.assert_violated("close").steps().len(), 3);
//! # Ok::<(), tstate::Error>(())
//! ```
//!
//! For questions about the state graph itself there is [`Explorer::graph`], and for any hashable state the four
//! functions [`reachable`], [`cycles`], [`attractors`] and [`symmetries`].

// The derives name this crate, and are used inside it too.
extern crate self as tstate;

pub mod actors;

mod any_model;
mod explorer;
mod fields;
mod formula;
mod front_ends;
mod graph;
mod intern;
mod job;
mod json;
mod log;
mod moves;
mod pipeline;
mod plain;
mod proofs;
mod report;
mod saved_trace;
mod stepper;
mod temporal;
mod test_suite;
mod whole_file;

#[cfg(feature = "serde")]
mod serde_state;

pub use any_model::{AnyModel, AnyState, Explorable};
pub use explorer::Explorer;
pub use fields::FieldValues;
pub use formula::Formula;
pub use front_ends::{Condition, interruptible, trace_of};
pub use graph::{Attractor, Attractors, Components, Cycles, Graph, LimitedCycles, Preserve, StateId, Symmetries};
pub use intern::Interner;
pub use log::Validation;
pub use plain::{Limits, Reachable, attractors, cycles, reachable, symmetries};
pub use proofs::{AbstractReport, Abstraction, Counterexample, Induction};
pub use report::{PropertyReport, Report};
pub use saved_trace::{Divergence, SavedTrace};
#[cfg(feature = "serde")]
pub use serde_state::Serde;
pub use stepper::Stepper;
pub use test_suite::TestSuite;
pub use tstate_analysis::attractors::{AttractorKind, Basin};
pub use tstate_analysis::automorphisms::GroupOrder;
pub use tstate_analysis::tours::Cover;
pub use tstate_core::action::{Action, Label};
pub use tstate_core::budget::{Budget, Cancel, Reservation, Stop};
pub use tstate_core::collections::{Bag, BitSet, BitSetIter, Int, Map, Seq, Set};
pub use tstate_core::composition::Composition;
pub use tstate_core::error::{Error, ErrorKind};
pub use tstate_core::options::Store;
pub use tstate_core::outcome::{PropertyKind, Verdict};
pub use tstate_core::pack::{Change, Layout, Pack, Reader, Shape, Value, Writer};
pub use tstate_core::progress::{Phase, Progress};
pub use tstate_core::reductions::footprints::{Footprint, Footprints};
pub use tstate_core::reductions::renamable::{Indexing, Renamable};
pub use tstate_core::reductions::symmetric::{Renaming, Signer, Symmetric};
pub use tstate_core::search::Walks;
pub use tstate_core::settings::Settings;
pub use tstate_core::spec::Spec;
pub use tstate_core::system::{System, initial_states, successors, try_successors};
pub use tstate_core::trace::{Step, Trace};
pub use tstate_core::violation::Violation;
pub use tstate_core::{Sink, has_checkpoint};
pub use tstate_derive::{Pack, Symmetric};
pub use whole_file::write_whole;

/// What the derives and tstate's own benchmarks need. It is not public API, and may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use tstate_core::pack::{Bounded, Bounds, guard_recursion, ranks};
    pub use tstate_core::reductions::symmetric::{Marks, Place, Renaming, Signer, mix};
    pub use tstate_core::system::successors_into;

    pub use crate::report::outcome_of;
}

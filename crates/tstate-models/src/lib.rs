//! Benchmark and textbook models for [tstate](https://docs.rs/tstate), each written as a user would write it.
//!
//! ```
//! use tstate_models::two_phase::TwoPhase;
//!
//! let start = tstate::initial_states(&TwoPhase::<3>).remove(0);
//! assert_eq!(tstate::successors(&TwoPhase::<3>, &start).len(), 7);
//! ```

pub mod alternating_bit;
#[doc(hidden)]
pub mod catalogue;
pub mod chain;
pub mod chang_roberts;
pub mod dijkstra;
pub mod ewd840;
pub mod filter;
pub mod flicker;
pub mod lamport_mutex;
pub mod landing_gear;
pub mod leader;
pub mod pairs;
pub mod paxos;
pub mod paxos_commit;
pub mod privileges;
pub mod robot;
pub mod two_phase;

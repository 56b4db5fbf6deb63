//! Petri nets, Boolean networks and transition systems as tstate models.
//!
//! [`Net`], [`BooleanNetwork`], [`WideNetwork`] and [`Lts`] are each a [`tstate::System`] that is read from a file.
//! A [`Formula`] is a property of a net from a contest file, and [`export`] writes state graphs for other tools.

mod aut;
mod bnet;
mod contest;
pub mod export;
mod identity;
mod meter;
mod net;
mod source;
mod xml;

pub use aut::Lts;
pub use bnet::{BooleanNetwork, Update, WideNetwork};
pub use contest::{Formula, FormulaKind};
pub use net::{Marking, Net, Pump};

/// The bits that tell `largest + 1` values apart.
const fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

/// The greatest number of `bits` bits.
const fn low_mask(bits: u32) -> u64 {
    !u64::MAX.unbounded_shl(bits)
}

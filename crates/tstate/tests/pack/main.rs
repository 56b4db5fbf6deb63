//! Packing is exact: it loses nothing, merges nothing, describes what it holds, and never changes.

mod collections;
mod derived;
mod frozen;
mod laws;
mod ranges;
mod sample;
#[cfg(feature = "serde")]
mod serde_states;
mod standard;

#[test]
fn a_misused_derive_says_what_to_do() {
    trybuild::TestCases::new().compile_fail("tests/pack/misuse/*.rs");
}

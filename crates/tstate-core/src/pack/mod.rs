//! The boundary between a user's state type and the engine, which sees only bits.

mod bits;
mod bounded;
mod collections;
mod encodings;
mod misfit;
pub mod ranks;
mod scalars;
mod shape;
mod value;

pub use bits::{Overflow, Reader, Writer};
pub use bounded::{Bounded, Bounds};
pub(crate) use collections::item_field;
pub(crate) use encodings::Encodings;
pub(crate) use misfit::name_field;
pub(crate) use scalars::for_each_tuple;
pub use shape::{Shape, guard_recursion};
pub use value::{Change, Value};

/// A type that can be a state, or part of one: it turns into bits and back, and describes its fields.
///
/// Derive it with `#[derive(Pack)]`. Two states are the same exactly when they pack to the same bits, so a
/// hand-written implementation must keep one rule: [`unpack`](Pack::unpack) reads exactly the bits that
/// [`pack`](Pack::pack) wrote, and gives back an equal value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a state, because it does not implement `Pack`",
    note = "add `#[derive(Pack)]` to your own types",
    note = "use `BTreeMap` or `BTreeSet` for a hash collection and an integer for a float: those have no canonical form"
)]
pub trait Pack: Sized {
    /// For a type of at most 256 values, the width of [`Pack::code`]. Arrays of such types pack eight items at once.
    #[doc(hidden)]
    const CODE_BITS: Option<u32> = None;

    /// For a small type, the number of its values, which [`ranks`] numbers. Otherwise 0.
    #[doc(hidden)]
    const RANKS: u64 = 0;

    /// For a derived type, the `RANKS` of each variant.
    #[doc(hidden)]
    const VARIANT_RANKS: &'static [u64] = &[];

    /// Writes the value.
    fn pack(&self, out: &mut Writer);

    /// Reads a value that [`Pack::pack`] wrote.
    fn unpack(input: &mut Reader) -> Self;

    /// The names and ranges of the type's fields.
    fn shape() -> Shape;

    /// The value as people see it in traces and JSON.
    fn value(&self) -> Value;

    /// The number at `path`, or `None` if this value has nothing there. [`Shape`] explains paths.
    fn field(&self, path: &[usize]) -> Option<i128>;

    /// What `pack` writes, when `CODE_BITS` is given.
    #[doc(hidden)]
    fn code(&self) -> u8 {
        0
    }

    /// The number of `value`, when `RANKS` is given. `None` exactly if `pack` rejects it.
    #[doc(hidden)]
    fn rank_of(_value: &Self) -> Option<u64> {
        unreachable!("the type has no ranks")
    }

    /// The inverse of `rank_of`.
    #[doc(hidden)]
    fn of_rank(_rank: u64) -> Self {
        unreachable!("the type has no ranks")
    }
}

/// The packed form of a state whose fields are known only at run time, such as those of a model read from a file.
///
/// A [`System`](crate::System) that returns one from [`layout`](crate::System::layout) is packed and described by it,
/// in place of its state's [`Pack`]. The rule of `Pack` applies.
pub trait Layout<S> {
    /// The number of bits that most states take. Longer states are stored as exactly, only less compactly.
    fn usual_bits(&self) -> u32;

    /// Likewise for the [portable form](crate::spec::Spec::portable_form), if the system declares one.
    fn portable_bits(&self) -> u32 {
        u32::MAX
    }

    /// Writes a state.
    fn pack(&self, state: &S, out: &mut Writer);

    /// Reads a state that [`Layout::pack`] wrote.
    fn unpack(&self, input: &mut Reader) -> S;

    /// The names and ranges of the fields.
    fn shape(&self) -> Shape;

    /// A state as people see it in traces and JSON.
    fn value(&self, state: &S) -> Value;

    /// The number at `path`, or `None` if the state has nothing there. [`Shape`] explains paths.
    fn field(&self, state: &S, path: &[usize]) -> Option<i128>;
}

/// The bits that tell `largest + 1` values apart.
#[inline(always)]
pub const fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

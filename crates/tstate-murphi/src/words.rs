//! A state in the hands of the engine: the words of memory that hold it.

use tstate::Pack;

/// An array, which needs no allocation and is copied without a call, or for the largest states a `Vec`. The bits after
/// the state's own are zero.
pub trait Words: Pack + Clone + PartialEq + AsRef<[u64]> + AsMut<[u64]> + Sync + 'static {
    fn zeros(words: usize) -> Self;
}

impl<const N: usize> Words for [u64; N] {
    #[inline(always)]
    fn zeros(_: usize) -> Self {
        [0; N]
    }
}

impl Words for Vec<u64> {
    fn zeros(words: usize) -> Self {
        vec![0; words]
    }
}

//! Numbers the values of a small type from 0, without gaps, in the order that `#[derive(Ord)]` gives them.
//!
//! A type's number of ranks is 0 if it has too many values, or no bound on them.

/// The ranks of a struct or tuple whose fields have `fields`.
pub const fn product(fields: &[u64]) -> u64 {
    let mut product = 1u64;
    let mut index = 0;
    while index < fields.len() {
        product = or_unranked(product.checked_mul(fields[index]));
        index += 1;
    }
    product
}

/// The ranks of the first `count` of an enum's variants, which is also the first rank of the next.
pub const fn sum(variants: &[u64], count: usize) -> u64 {
    let mut sum = 0u64;
    let mut index = 0;
    while index < count {
        sum = or_unranked(sum.checked_add(variants[index]));
        if variants[index] == 0 || sum == 0 {
            return 0;
        }
        index += 1;
    }
    sum
}

/// The ranks of an array.
pub(crate) const fn power(item: u64, len: usize) -> u64 {
    if len > u32::MAX as usize { 0 } else { or_unranked(item.checked_pow(len as u32)) }
}

const fn or_unranked(ranks: Option<u64>) -> u64 {
    if let Some(ranks) = ranks { ranks } else { 0 }
}

/// The rank of a struct, given the rank of each field and how many it has.
#[inline(always)]
pub fn join<const N: usize>(fields: [u64; N], ranks: [u64; N]) -> u64 {
    let mut rank = 0;
    for index in 0..N {
        rank = rank * ranks[index] + fields[index];
    }
    rank
}

/// The inverse of [`join`].
#[inline(always)]
pub fn split<const N: usize>(mut rank: u64, ranks: [u64; N]) -> [u64; N] {
    let mut fields = [0; N];
    for index in (0..N).rev() {
        fields[index] = if index == 0 { rank } else { rank % ranks[index] };
        rank /= ranks[index];
    }
    fields
}

/// The rank of an array whose items have `ranks` each.
#[inline(always)]
pub(super) fn of_array<T>(items: &[T], ranks: u64, rank_of: impl Fn(&T) -> Option<u64>) -> Option<u64> {
    items.iter().try_fold(0, |rank, item| Some(rank * ranks + rank_of(item)?))
}

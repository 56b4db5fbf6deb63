//! `Pack` for arrays and collections. A collection is its length, then its items in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Pack, Reader, Shape, Value, Writer, ranks};

/// The codes of up to eight items, one a byte. For byte-sized items this compiles to a single load.
#[inline(always)]
pub(super) fn lanes<T: Pack>(items: &[T]) -> u64 {
    let mut bytes = [0; 8];
    for index in 0..items.len() {
        bytes[index] = items[index].code();
    }
    u64::from_le_bytes(bytes)
}

/// Calls `write` with each run of eight items and then the rest, in a form whose lengths are constants for an array.
#[inline(always)]
pub(super) fn in_eights<T>(items: &[T], mut write: impl FnMut(&[T])) {
    let (eights, rest) = items.as_chunks::<8>();
    for eight in eights {
        write(eight);
    }
    if !rest.is_empty() {
        write(rest);
    }
}

impl<T: Pack, const N: usize> Pack for [T; N] {
    const RANKS: u64 = ranks::power(T::RANKS, N);

    #[inline(always)]
    fn pack(&self, out: &mut Writer) {
        if let Some(bits) = T::CODE_BITS {
            in_eights(
                self,
                #[inline(always)]
                |items| match items {
                    [only] => only.pack(out),
                    _ => out.write_lanes(lanes(items), items.len() as u32, bits),
                },
            );
        } else {
            for item in self {
                item.pack(out);
            }
        }
    }
    #[inline(always)]
    fn unpack(input: &mut Reader) -> Self {
        std::array::from_fn(
            #[inline(always)]
            |_| T::unpack(input),
        )
    }
    fn shape() -> Shape {
        Shape::Array(Box::new(T::shape()), N)
    }
    fn value(&self) -> Value {
        Value::List(self.iter().map(T::value).collect())
    }
    #[inline]
    fn field(&self, path: &[usize]) -> Option<i128> {
        item_field(self.iter(), path)
    }
    #[inline(always)]
    fn rank_of(value: &Self) -> Option<u64> {
        ranks::of_array(value, T::RANKS, T::rank_of)
    }
    #[inline(always)]
    fn of_rank(rank: u64) -> Self {
        ranks::split(rank, [T::RANKS; N]).map(T::of_rank)
    }
}

#[inline]
pub(crate) fn item_field<'a, T: Pack + 'a>(
    mut items: impl ExactSizeIterator<Item = &'a T>,
    path: &[usize],
) -> Option<i128> {
    match path {
        [] => Some(items.len() as i128),
        [index, rest @ ..] => items.nth(*index)?.field(rest),
    }
}

macro_rules! sequences {
    ($($collection:ident $(+ $bound:ident)? => $kind:ident),*) => {$(
        impl<T: Pack $(+ $bound)?> Pack for $collection<T> {
            #[inline]
            fn pack(&self, out: &mut Writer) {
                out.write_count(self.len() as u64);
                for item in self {
                    out.write_item(item);
                }
            }
            #[inline]
            fn unpack(input: &mut Reader) -> Self {
                (0..input.read_count()).map(|_| T::unpack(input)).collect()
            }
            fn shape() -> Shape {
                Shape::$kind(Box::new(T::shape()))
            }
            fn value(&self) -> Value {
                Value::$kind(self.iter().map(T::value).collect())
            }
            fn field(&self, path: &[usize]) -> Option<i128> {
                item_field(self.iter(), path)
            }
        }
    )*};
}
sequences!(Vec => List, VecDeque => List, BTreeSet + Ord => Set);

impl<K: Pack + Ord, V: Pack> Pack for BTreeMap<K, V> {
    #[inline]
    fn pack(&self, out: &mut Writer) {
        out.write_count(self.len() as u64);
        for (key, value) in self {
            out.write_item(key);
            out.write_item(value);
        }
    }
    #[inline]
    fn unpack(input: &mut Reader) -> Self {
        (0..input.read_count()).map(|_| Pack::unpack(input)).collect()
    }
    fn shape() -> Shape {
        Shape::Map(Box::new(K::shape()), Box::new(V::shape()))
    }
    fn value(&self) -> Value {
        Value::Map(self.iter().map(|(key, value)| (key.value(), value.value())).collect())
    }
    fn field(&self, path: &[usize]) -> Option<i128> {
        match path {
            [] => Some(self.len() as i128),
            [index, 0, rest @ ..] => self.keys().nth(*index)?.field(rest),
            [index, 1, rest @ ..] => self.values().nth(*index)?.field(rest),
            _ => None,
        }
    }
}

//! Random values, biased to extremes and near misses, since those are what a faulty coding would merge.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;

pub trait Sample {
    fn sample(random: &mut Rng) -> Self;
}

pub fn any<T: Sample>(random: &mut Rng) -> T {
    T::sample(random)
}

macro_rules! integers {
    ($($integer:ident)*) => {$(
        impl Sample for $integer {
            fn sample(random: &mut Rng) -> Self {
                [0, 1, Self::MIN, Self::MAX, 1 << random.u32(..Self::BITS), random.$integer(..)][random.usize(..6)]
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl Sample for bool {
    fn sample(random: &mut Rng) -> Self {
        random.bool()
    }
}

impl Sample for char {
    fn sample(random: &mut Rng) -> Self {
        ['\0', 'a', '"', char::MAX, random.char(..)][random.usize(..5)]
    }
}

impl<T: Sample> Sample for Option<T> {
    fn sample(random: &mut Rng) -> Self {
        random.bool().then(|| any(random))
    }
}

impl<T: Sample> Sample for Box<T> {
    fn sample(random: &mut Rng) -> Self {
        Box::new(any(random))
    }
}

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn sample(random: &mut Rng) -> Self {
        std::array::from_fn(|_| any(random))
    }
}

macro_rules! tuples {
    ($(($($item:ident)*))*) => {$(
        impl<$($item: Sample),*> Sample for ($($item,)*) {
            fn sample(random: &mut Rng) -> Self {
                ($(any::<$item>(random),)*)
            }
        }
    )*};
}
tuples!((A)(A B)(A B C)(A B C D E F G H I J K L));

impl Sample for () {
    fn sample(_: &mut Rng) {}
}

fn some<T: Sample, C: FromIterator<T>>(random: &mut Rng) -> C {
    let length = if random.u8(..8) == 0 { random.usize(..20) } else { random.usize(..3) };
    (0..length).map(|_| any::<T>(random)).collect()
}

impl Sample for String {
    fn sample(random: &mut Rng) -> Self {
        some::<char, _>(random)
    }
}

impl<T: Sample> Sample for Vec<T> {
    fn sample(random: &mut Rng) -> Self {
        some(random)
    }
}

impl<T: Sample> Sample for VecDeque<T> {
    /// Filled from both ends, so that its buffer wraps round.
    fn sample(random: &mut Rng) -> Self {
        let mut queue: Self = some(random);
        any::<Vec<T>>(random).into_iter().for_each(|item| queue.push_front(item));
        queue
    }
}

impl<T: Sample + Ord> Sample for BTreeSet<T> {
    fn sample(random: &mut Rng) -> Self {
        some(random)
    }
}

impl<K: Sample + Ord, V: Sample> Sample for BTreeMap<K, V> {
    fn sample(random: &mut Rng) -> Self {
        some(random)
    }
}

//! Integers under `#[pack(min, max)]`, which take only the bits that their range needs.

use std::collections::{BTreeSet, VecDeque};

use super::collections::{in_eights, lanes};
use super::{Overflow, Pack, Reader, Shape, Writer, bits_for};

/// The declared range of a field.
#[derive(Clone, Copy)]
pub struct Bounds {
    field: &'static str,
    min: i128,
    max: i128,
}

impl Bounds {
    /// The derive evaluates this at compile time, and makes a compile error of an error.
    pub const fn of<T: Bounded>(
        field: &'static str,
        min: Option<i128>,
        max: Option<i128>,
    ) -> Result<Self, &'static str> {
        let min = if let Some(min) = min { min } else { T::MIN };
        let max = if let Some(max) = max { max } else { T::MAX };
        if min < T::MIN || max < T::MIN || min > T::MAX || max > T::MAX {
            Err("#[pack]: the range does not fit the field's type; widen the type")
        } else if min > max {
            Err("#[pack]: `min` is greater than `max`; swap or correct them")
        } else {
            Ok(Self { field, min, max })
        }
    }

    #[inline(always)]
    const fn span(self) -> u64 {
        (self.max - self.min) as u64
    }

    #[inline(always)]
    const fn bits(self) -> u32 {
        bits_for(self.span())
    }
}

impl Overflow {
    #[cold]
    fn reject_range(&mut self, value: i128, bounds: &Bounds) {
        let Bounds { field, min, max } = bounds;
        self.rejection.get_or_insert_with(|| {
            format!("`{field}` is {value}, outside its range {min}..={max}; widen its #[pack] range or fix the step")
        });
    }
}

/// A type that `#[pack(min, max)]` applies to.
#[diagnostic::on_unimplemented(
    message = "`#[pack(min, max)]` cannot bound a `{Self}`",
    note = "it applies to integers of up to 64 bits, and to arrays, `Vec`, `VecDeque`, `BTreeSet` and `Option` of them",
    note = "remove the attribute, or move it to the integer fields inside this type"
)]
pub trait Bounded: Pack {
    /// The least value of the integer type.
    const MIN: i128;
    /// The greatest value of the integer type.
    const MAX: i128;

    /// As [`Pack::pack`], rejecting a value out of range.
    fn pack_within(&self, bounds: &Bounds, out: &mut Writer);

    /// As [`Pack::unpack`].
    fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self;

    /// As [`Pack::shape`].
    fn shape_within(bounds: &Bounds) -> Shape;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Bounded for $integer {
            const MIN: i128 = <$integer>::MIN as i128;
            const MAX: i128 = <$integer>::MAX as i128;

            #[inline(always)]
            fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
                let offset = (*self as u64).wrapping_sub(bounds.min as u64);
                if offset > bounds.span() {
                    out.overflow.reject_range(*self as i128, bounds);
                }
                out.write_fitting(offset, bounds.bits());
            }
            #[inline(always)]
            fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
                input.read(bounds.bits()).wrapping_add(bounds.min as u64) as Self
            }
            fn shape_within(bounds: &Bounds) -> Shape {
                Shape::Int { min: bounds.min, max: bounds.max }
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl<T: Bounded, const N: usize> Bounded for [T; N] {
    const MIN: i128 = T::MIN;
    const MAX: i128 = T::MAX;

    #[inline(always)]
    fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
        if T::CODE_BITS.is_none() || bounds.min != 0 || bounds.max > 127 {
            for item in self {
                item.pack_within(bounds, out);
            }
            return;
        }
        const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        in_eights(
            self,
            #[inline(always)]
            |items| {
                // A byte above `max` has its top bit set, before or after adding 127 - max.
                let lanes = lanes(items);
                if (lanes | lanes.wrapping_add(EACH_BYTE * (127 - bounds.span()))) & (EACH_BYTE << 7) != 0 {
                    reject_first(items, bounds, out.overflow);
                }
                out.write_lanes(lanes, items.len() as u32, bounds.bits());
            },
        );
    }
    #[inline(always)]
    fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
        std::array::from_fn(
            #[inline(always)]
            |_| T::unpack_within(bounds, input),
        )
    }
    fn shape_within(bounds: &Bounds) -> Shape {
        Shape::Array(Box::new(T::shape_within(bounds)), N)
    }
}

#[cold]
fn reject_first<T: Bounded>(items: &[T], bounds: &Bounds, overflow: &mut Overflow) {
    let mut scratch = Writer::new(overflow);
    items.iter().for_each(|item| item.pack_within(bounds, &mut scratch));
}

macro_rules! sequences {
    ($($collection:ident $(+ $bound:ident)? => $kind:ident),*) => {$(
        impl<T: Bounded $(+ $bound)?> Bounded for $collection<T> {
            const MIN: i128 = T::MIN;
            const MAX: i128 = T::MAX;

            #[inline]
            fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
                out.write_count(self.len() as u64);
                for item in self {
                    item.pack_within(bounds, out);
                }
            }
            #[inline]
            fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
                (0..input.read_count()).map(|_| T::unpack_within(bounds, input)).collect()
            }
            fn shape_within(bounds: &Bounds) -> Shape {
                Shape::$kind(Box::new(T::shape_within(bounds)))
            }
        }
    )*};
}
sequences!(Vec => List, VecDeque => List, BTreeSet + Ord => Set);

impl<T: Bounded> Bounded for Option<T> {
    const MIN: i128 = T::MIN;
    const MAX: i128 = T::MAX;

    #[inline(always)]
    fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
        self.is_some().pack(out);
        if let Some(inner) = self {
            inner.pack_within(bounds, out);
        }
    }
    #[inline(always)]
    fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
        if bool::unpack(input) { Some(T::unpack_within(bounds, input)) } else { None }
    }
    fn shape_within(bounds: &Bounds) -> Shape {
        Shape::optional(T::shape_within(bounds))
    }
}

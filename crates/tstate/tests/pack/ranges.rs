//! `#[pack(min, max)]` stores every value in range, and refuses every other by name.

use std::collections::{BTreeSet, VecDeque};

use tstate::{ErrorKind, Pack, Shape};

use crate::laws::{check_with, key};
use crate::sample::any;

#[derive(Debug, PartialEq, Pack)]
struct Within<const MIN: i64, const MAX: i64, const N: usize> {
    #[pack(min = MIN, max = MAX)]
    cells: [i8; N],
}

/// Tries every byte at every position of an array whose other items are at the top of the range.
fn every_byte<const MIN: i64, const MAX: i64, const N: usize>() {
    check_with(|r| Within::<MIN, MAX, N> { cells: std::array::from_fn(|_| r.i64(MIN..=MAX) as i8) });
    for (position, value) in (0..N).flat_map(|position| (i8::MIN..=i8::MAX).map(move |value| (position, value))) {
        let mut cells = [MAX as i8; N];
        cells[position] = value;
        let refusal = key(&Within::<MIN, MAX, N> { cells }).err();
        assert_eq!(refusal.is_none(), (MIN..=MAX).contains(&value.into()), "{cells:?} in {MIN}..={MAX}");
        let says = format!("`cells` is {value}, outside its range {MIN}..={MAX}");
        assert!(refusal.is_none_or(|error| error.kind() == ErrorKind::OutOfRange && error.message().contains(&says)));
    }
}

#[test]
fn arrays_of_bytes() {
    every_byte::<0, 0, 3>();
    every_byte::<0, 1, 9>();
    every_byte::<0, 5, 17>();
    every_byte::<0, 127, 8>();
    every_byte::<1, 4, 3>();
    every_byte::<-3, 2, 9>();
    every_byte::<-128, -126, 2>();
}

const LIMIT: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Pack)]
struct Mixed {
    #[pack(min = -10_000_000_000, max = 5)]
    wide: i64,
    #[pack(min = i64::MIN)]
    whole: i64,
    #[pack(min = -2)]
    from: i8,
    #[pack(max = LIMIT - 1)]
    bytes: [[u8; 2]; 2],
    #[pack(min = 1)]
    #[pack(max = 3)]
    list: Vec<Option<u16>>,
    #[pack(max = 2)]
    queue: VecDeque<usize>,
    #[pack(min = u64::MAX - 1)]
    set: BTreeSet<u64>,
}

#[test]
fn integers_and_collections_of_them() {
    check_with(|r| Mixed {
        wide: [-10_000_000_000, 5, r.i64(-10_000_000_000..=5)][r.usize(..3)],
        whole: any(r),
        from: r.i8(-2..),
        bytes: [[r.u8(..200), 199], [0, r.u8(..200)]],
        list: (0..r.u8(..4)).map(|_| r.bool().then(|| r.u16(1..=3))).collect(),
        queue: (0..r.u8(..4)).map(|_| r.usize(..=2)).collect(),
        set: (0..r.u8(..3)).map(|_| r.u64(u64::MAX - 1..)).collect(),
    });
}

#[test]
fn a_value_out_of_range_is_named() {
    let fine = Mixed::default;
    for (state, says) in [
        (Mixed { wide: 6, ..fine() }, "`wide` is 6, outside its range -10000000000..=5"),
        (Mixed { wide: i64::MIN, ..fine() }, "`wide` is -9223372036854775808"),
        (Mixed { from: -3, ..fine() }, "`from` is -3, outside its range -2..=127"),
        (Mixed { bytes: [[0, 0], [0, 200]], ..fine() }, "`bytes` is 200, outside its range 0..=199"),
        (Mixed { list: vec![None, Some(0)], ..fine() }, "`list` is 0, outside its range 1..=3"),
        (Mixed { queue: [3].into(), ..fine() }, "`queue` is 3"),
        (Mixed { set: [0].into(), ..fine() }, "`set` is 0"),
    ] {
        let error = key(&state).unwrap_err();
        assert!(error.kind() == ErrorKind::OutOfRange && error.message().contains(says), "{error}");
    }
}

#[test]
fn an_unnamed_field_is_named_by_its_place() {
    #[derive(Pack)]
    struct Die(#[pack(min = 1, max = Self::FACES)] u8);
    impl Die {
        const FACES: u8 = 6;
    }
    assert_eq!(Die::shape(), Shape::Int { min: 1, max: 6 });
    assert!(key(&Die(7)).unwrap_err().message().contains("`Die.0` is 7"));
}

//! Checkpoints hold packed states, so these bit patterns must never change. Each reads from right to left.
#![expect(clippy::unusual_byte_groupings, reason = "digits are grouped by field")]

use std::collections::{BTreeMap, BTreeSet};

use tstate::Pack;
use tstate_core::key::OwnedKey::{Wide, Word};

use crate::laws::key;

#[derive(Pack)]
enum Three {
    A,
    B(bool),
    C,
}

#[derive(Pack)]
struct Ranged {
    #[pack(min = -2, max = 5)]
    offset: i32,
    #[pack(max = 2)]
    cells: [u8; 3],
}

#[test]
fn fields_follow_each_other_from_the_lowest_bit() {
    assert_eq!(key(&(true, -2_i8, 'a')), Ok(Word(0b1100001_11111110_1)));
    assert_eq!(key(&Ranged { offset: 1, cells: [2, 0, 1] }), Ok(Word(0b01_00_10_011)));
    assert_eq!(key(&[true, false, false, true, true, false, false, false, true]), Ok(Word(0b1_0001_1001)));
}

#[test]
fn a_variant_is_its_position_and_then_its_fields() {
    assert_eq!(key(&[Three::C, Three::B(true), Three::A, Three::C]), Ok(Word(0b10_00_1_01_10)));
    assert_eq!(key(&(None::<u8>, Some(Box::new(3_u8)))), Ok(Word(0b11_1_0)));
}

#[test]
fn a_collection_is_its_length_and_then_its_items() {
    assert_eq!(key(&Vec::<bool>::new()), Ok(Word(0b1)));
    assert_eq!(key(&vec![true, true, false, true]), Ok(Word(0b1011_01_100)));
    assert_eq!(key(&BTreeSet::from([true, false])), Ok(Word(0b10_1_10)));
    assert_eq!(key(&BTreeMap::from([(5_u8, true)])), Ok(Word(0b1_00000101_0_10)));
    assert_eq!(key(&String::from("a")), Ok(Word(0b01100001_0_10)));
}

#[test]
fn a_long_state_is_little_endian_bytes() {
    assert_eq!(key(&u64::MAX), Ok(Word(u64::MAX)));
    assert_eq!(key(&(0x0807_0605_0403_0201_u64, true)), Ok(Wide([1, 2, 3, 4, 5, 6, 7, 8, 1].into())));
    assert_eq!(key(&(1_u128 << 64 | 2)), Ok(Wide([2, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0].into())));
}

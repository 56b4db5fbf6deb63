//! The standard library's types.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::laws::{check, key};

#[test]
fn scalars() {
    check::<(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize)>();
    check::<u64>();
    check::<i8>();
    check::<bool>();
    check::<char>();
    check::<()>();
}

#[test]
fn arrays_on_both_sides_of_each_eight_items() {
    check::<([u8; 0], [u8; 1], [i8; 7])>();
    check::<([u8; 8], [i8; 9], [u8; 17])>();
    check::<([bool; 1], [bool; 8], [bool; 65])>();
    check::<[[u16; 3]; 2]>();
}

#[test]
fn options_and_boxes() {
    check::<Option<Option<Option<bool>>>>();
    check::<(Option<()>, Box<Option<u64>>, (bool,))>();
}

#[test]
fn collections() {
    check::<(String, String)>();
    check::<Vec<bool>>();
    check::<Vec<Vec<()>>>();
    check::<VecDeque<i16>>();
    check::<BTreeSet<(bool, String)>>();
    check::<BTreeMap<Option<u8>, Vec<char>>>();
}

#[test]
fn runs_of_zeros_differ_by_their_length() {
    let keys: BTreeSet<_> = (0..300).map(|length| key(&vec![false; length]).unwrap()).collect();
    assert_eq!(keys.len(), 300);
}

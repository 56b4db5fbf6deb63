//! Catches equal values with different encodings, for types whose bytes tstate does not choose.
//!
//! Only the type can say what is equal, so values are compared in pairs: the first few with each other, and every one
//! with the latest that has the same bytes in another order, as a set that remembers its order of insertion does.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

const FIRST_VALUES: usize = 256;
const FIRST_BYTES: usize = 32 << 10;
const SLOTS: usize = 1024;
const LONGEST_BYTES: usize = 1024;

/// The name of a value's type, and its bytes.
type Encoded = (&'static str, Vec<u8>);

/// Some of the values that one model has packed.
#[derive(Default)]
pub struct Encodings {
    first: Mutex<Vec<Encoded>>,
    /// What `first` has taken of its room. Only a hint, which spares the lock.
    taken_bytes: AtomicUsize,
    latest: OnceLock<Vec<Mutex<Encoded>>>,
}

impl Encodings {
    /// Notes a value, and says whether any earlier one with other bytes `is_equal` to it.
    pub fn has_twin(&self, kind: &'static str, bytes: &[u8], is_equal: &dyn Fn(&[u8]) -> bool) -> bool {
        let is_twin = |earlier: &Encoded| earlier.0 == kind && earlier.1 != bytes && is_equal(&earlier.1);
        if self.taken_bytes.load(Relaxed) < FIRST_BYTES {
            let mut first = self.first.lock();
            if !first.iter().any(|earlier| earlier.0 == kind && earlier.1 == bytes) {
                if first.iter().any(is_twin) {
                    return true;
                }
                first.push((kind, bytes.into()));
                self.taken_bytes.fetch_add(bytes.len().max(FIRST_BYTES / FIRST_VALUES), Relaxed);
            }
        }
        if bytes.len() > LONGEST_BYTES {
            return false;
        }
        let in_any_order = |bytes: &[u8]| bytes.iter().fold(0, |sum: u64, &byte| sum.wrapping_add(xxh3_64(&[byte])));
        let signature = in_any_order(bytes);
        let slots = self.latest.get_or_init(|| (0..SLOTS).map(|_| Mutex::default()).collect());
        let mut latest = slots[signature as usize % SLOTS].lock();
        if latest.1.len() == bytes.len() && is_twin(&latest) {
            return true;
        }
        latest.0 = kind;
        bytes.clone_into(&mut latest.1);
        false
    }
}

//! Drops most repeats from a list of keys. The successors of neighbouring states overlap widely, and finding a repeat
//! here is much cheaper than a look in the visited set.

use tstate_core::key::Keys;
use tstate_core::search::recent::{MOST_SLOTS, slot};

#[derive(Default)]
pub struct Repeats {
    /// Positions among the kept keys. Each is compared before use, so what an earlier list left does no harm.
    slots: Vec<u32>,
}

impl Repeats {
    /// Fills `kept` with `keys` less most repeats, in order, and `positions` with where each of `keys` is there.
    pub fn remove(&mut self, keys: &Keys, kept: &mut Keys, positions: &mut Vec<usize>) {
        self.slots.resize(keys.len().next_power_of_two().clamp(2, MOST_SLOTS).max(self.slots.len()), 0);
        let shift = 64 - self.slots.len().ilog2();
        kept.clear();
        positions.clear();
        positions.extend(keys.heads().iter().enumerate().map(|(index, &head)| {
            let slot = &mut self.slots[slot(head, shift)];
            let known = *slot as usize;
            if kept.heads().get(known) == Some(&head) && (keys.all_words() || kept.get(known) == keys.get(index)) {
                return known;
            }
            *slot = kept.len() as u32;
            kept.push(keys.get(index));
            kept.len() - 1
        }));
    }
}

#[cfg(test)]
mod tests {
    use tstate_core::key::Key;

    use super::*;

    #[test]
    fn each_key_is_at_its_position_even_if_a_word_has_the_head_of_a_wide_key() {
        let mut repeats = Repeats::default();
        let mut kept = Keys::default();
        let mut positions = Vec::new();
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut keys = Keys::default();
            for _ in 0..random.usize(..2000) {
                let bytes = [random.u8(..30); 9];
                let wide = Key::Wide(&bytes);
                keys.push(if seed % 2 == 0 && random.bool() { wide } else { Key::Word(wide.head()) });
            }
            repeats.remove(&keys, &mut kept, &mut positions);
            assert!(positions.iter().map(|&position| kept.get(position)).eq(keys.iter()), "seed {seed}");
            assert!(keys.len() < 1000 || kept.len() < keys.len() * 2 / 3, "seed {seed}");
        }
    }
}

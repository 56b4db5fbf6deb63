//! Which shard a key belongs to, and what that shard stores of it.
//!
//! A word is mixed by a bijection, so the mixed word is both a good hash and the state itself. Its top bits name the
//! shard. Peers must route alike, so nothing here depends on the build or the process.

/// Odd, so multiplying by them can be undone.
const MULTIPLIERS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93];
const INVERSES: [u64; 2] = [inverse(MULTIPLIERS[0]), inverse(MULTIPLIERS[1])];

/// Newton's iteration, which doubles the correct low bits each time.
const fn inverse(odd: u64) -> u64 {
    let mut inverse = odd;
    while odd.wrapping_mul(inverse) != 1 {
        inverse = inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
    }
    inverse
}

#[derive(Clone, Copy)]
pub struct Router {
    mask: u64,
    /// At least half the word, so that folding twice undoes it.
    fold: u32,
    pub shard_bits: u32,
    /// The bits of a mixed word below the shard's number.
    pub value_bits: u32,
}

impl Router {
    pub fn new(word_bits: u32, shard_bits: u32) -> Self {
        let mask = u64::MAX >> (64 - word_bits);
        Self { mask, fold: word_bits.div_ceil(2), shard_bits, value_bits: word_bits - shard_bits }
    }

    pub fn shards(self) -> usize {
        1 << self.shard_bits
    }

    /// The shard of `word`, and the value that stands for it there.
    #[inline(always)]
    pub fn route_word(self, word: u64) -> (usize, u64) {
        let round = |word: u64, multiplier| (word ^ word >> self.fold).wrapping_mul(multiplier) & self.mask;
        let mixed = round(round(word, MULTIPLIERS[0]), MULTIPLIERS[1]);
        ((mixed >> 1 >> (self.value_bits - 1)) as usize, mixed & (self.mask >> self.shard_bits))
    }

    /// The inverse of [`Router::route_word`].
    #[inline(always)]
    pub fn word(self, shard: usize, value: u64) -> u64 {
        let round = |mixed: u64, inverse| {
            let word = mixed.wrapping_mul(inverse) & self.mask;
            word ^ word >> self.fold
        };
        round(round((shard as u64) << 1 << (self.value_bits - 1) | value, INVERSES[1]), INVERSES[0])
    }

    /// The shard of a wide key's hash, and the value that stands for it there if only fingerprints are kept.
    #[inline(always)]
    pub fn route_head(self, head: u64) -> (usize, u64) {
        ((head >> 1 >> (63 - self.shard_bits)) as usize, head & (u64::MAX >> self.shard_bits))
    }

    /// The inverse of [`Router::route_head`].
    pub fn head(self, shard: usize, value: u64) -> u64 {
        (shard as u64) << 1 << (63 - self.shard_bits) | value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routing_loses_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for (word_bits, shard_bits) in (16..=64).flat_map(|bits| [0, 4, 12].map(|shard_bits| (bits, shard_bits))) {
            let router = Router::new(word_bits, shard_bits);
            for word in (0..100).map(|_| random.u64(..)).chain([0, u64::MAX]) {
                let (shard, value) = router.route_word(word & router.mask);
                assert!(shard < router.shards() && value.unbounded_shr(router.value_bits) == 0);
                assert_eq!(router.word(shard, value), word & router.mask);
                let (shard, value) = router.route_head(word);
                assert_eq!(router.head(shard, value), word);
            }
        }
    }
}

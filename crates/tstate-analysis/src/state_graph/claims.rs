//! Decides in parallel which numbers one thread would give to the new states of a batch of pieces.
//!
//! Each piece *claims* the keys that it found to have no number. The claims are divided by hash, and one thread goes
//! through each share in the order of the pieces, so the first claim to a key wins. A piece then counts the keys that it
//! has won, and a sum over the pieces gives each key its number.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use tstate_core::key::Keys;
use tstate_core::reductions::symmetric::mix;

use super::expander::Piece;

/// Each share is looked for in each piece, so their number must not grow with the threads for ever.
const MOST_SHARES: usize = 256;

/// The number of a piece in the high half, and the index of one of its keys in the low.
type Place = u64;

const NO_PLACE: Place = Place::MAX;

const NO_RANK: u32 = u32::MAX;

fn place(piece: usize, index: u32) -> Place {
    (piece as u64) << 32 | u64::from(index)
}

fn piece_and_index(place: Place) -> (usize, usize) {
    ((place >> 32) as usize, place as u32 as usize)
}

/// The claims of one piece.
#[derive(Default)]
pub(super) struct Claims {
    /// The hash and index of each key that is claimed, by share and then in order.
    list: Vec<(u32, u32)>,
    /// Where each share starts in `list`, and at last the end.
    starts: Vec<u32>,
    /// For each of `list`, the first claim to that key. It is written in one parallel loop and read in later ones.
    winners: Vec<AtomicU64>,
    /// The keys that this piece was the first to claim, in order.
    pub won: Keys,
    /// By the index of a key, its position in `won` or else [`NO_RANK`].
    ranks: Vec<u32>,
    /// The number of the first of `won`.
    first: usize,
}

/// How many shares suit the pool in which it is called.
fn shares() -> usize {
    (8 * rayon::current_num_threads()).min(MOST_SHARES)
}

impl Claims {
    /// Claims the keys of `piece` that have no number. Call it in the pool.
    pub fn make(&mut self, piece: &Piece) {
        let shares = shares();
        let hash = |index: usize| mix(piece.keys.heads()[index], 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let share = |hash: u64| (((hash >> 48) * shares as u64) >> 16) as usize;
        // Shifted by one, so that filling a share moves its entry from its own start to the next one's.
        self.starts.clear();
        self.starts.resize(shares + 2, 0);
        let cursors = &mut self.starts[1..];
        piece.unnumbered.iter().for_each(|&index| cursors[share(hash(index)) + 1] += 1);
        (1..cursors.len()).for_each(|share| cursors[share] += cursors[share - 1]);
        self.list.resize(piece.unnumbered.len(), (0, 0));
        self.winners.resize_with(piece.unnumbered.len(), AtomicU64::default);
        for &index in &piece.unnumbered {
            let hash = hash(index);
            let cursor = &mut cursors[share(hash)];
            self.list[*cursor as usize] = ((hash >> 16) as u32, index as u32);
            *cursor += 1;
        }
    }

    fn of_share(&self, share: usize) -> std::ops::Range<usize> {
        self.starts[share] as usize..self.starts[share + 1] as usize
    }

    /// Lists the keys that `piece`, which has this `number`, has won.
    fn count(&mut self, number: usize, piece: &Piece) {
        self.ranks.clear();
        self.ranks.resize(piece.keys.len(), NO_RANK);
        for (&(_, index), winner) in self.list.iter().zip(&self.winners) {
            self.ranks[index as usize] = if winner.load(Relaxed) == place(number, index) { 0 } else { NO_RANK };
        }
        self.won.clear();
        for &index in &piece.unnumbered {
            if self.ranks[index] != NO_RANK {
                self.ranks[index] = self.won.len() as u32;
                self.won.push(piece.keys.get(index));
            }
        }
    }

    /// Writes the number of each key that was claimed to `vertices`. `all` are the claims of the batch.
    pub fn resolve(&self, all: &[Self], vertices: &mut [usize]) {
        for (&(_, index), winner) in self.list.iter().zip(&self.winners) {
            let (piece, there) = piece_and_index(winner.load(Relaxed));
            vertices[index as usize] = all[piece].first + all[piece].ranks[there] as usize;
        }
    }
}

/// Settles the `claims` of `pieces`, numbering the new keys from `first`, and gives how many those are. Call it in the pool.
pub(super) fn settle(claims: &mut [Claims], pieces: &[Piece], first: usize) -> usize {
    (0..shares()).into_par_iter().with_max_len(1).for_each(|share| find_winners(share, claims, pieces));
    let each = claims.par_iter_mut().zip(pieces).enumerate().with_max_len(2);
    each.for_each(|(number, (own, piece))| own.count(number, piece));
    let mut end = first;
    for own in claims {
        own.first = end;
        end += own.won.len();
    }
    end - first
}

fn find_winners(share: usize, claims: &[Claims], pieces: &[Piece]) {
    let count: usize = claims.iter().map(|own| own.of_share(share).len()).sum();
    let mut table = vec![(0, NO_PLACE); (2 * count).next_power_of_two()];
    let mask = table.len() - 1;
    let key = |place: Place| {
        let (piece, index) = piece_and_index(place);
        pieces[piece].keys.get(index)
    };
    for (number, own) in claims.iter().enumerate() {
        let range = own.of_share(share);
        for (&(hash, index), winner) in own.list[range.clone()].iter().zip(&own.winners[range]) {
            let claim = place(number, index);
            let mut slot = hash as usize & mask;
            while table[slot].1 != NO_PLACE && (table[slot].0 != hash || key(table[slot].1) != key(claim)) {
                slot = (slot + 1) & mask;
            }
            table[slot] = (hash, claim.min(table[slot].1));
            winner.store(table[slot].1, Relaxed);
        }
    }
}

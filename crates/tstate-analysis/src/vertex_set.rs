//! The vertices in which a condition is true.
//!
//! A net's own properties have a condition for each transition, and most are true in few states. At a bit for each
//! condition and vertex, they would cost the square of the net's size.

use fixedbitset::{Block, FixedBitSet};

use crate::bits::ones;
use crate::digraph::Vertex;
use crate::vertex_list::VertexList;

/// A set that is filled in ascending order, and takes the smaller of two forms.
#[derive(Clone, Debug)]
pub enum VertexSet {
    /// The members, in order.
    Listed(VertexList<()>),
    /// A bit for each vertex, at least up to the last member.
    Marked(FixedBitSet),
}

impl VertexSet {
    /// `count` empty sets. If they are few, they have bits from the start, which are quicker to test.
    pub fn family(count: usize) -> Vec<Self> {
        vec![if count <= 32 { Self::Marked(FixedBitSet::new()) } else { Self::Listed(VertexList::new()) }; count]
    }

    /// Adds a vertex that no member exceeds, and gives the bytes by which the set grew.
    #[inline]
    pub fn push(&mut self, vertex: usize) -> usize {
        const BITS_AT_A_TIME: usize = 512;
        match self {
            Self::Marked(bits) => {
                let before = bits.len();
                if before <= vertex {
                    bits.grow((vertex + 1).next_multiple_of(BITS_AT_A_TIME));
                }
                bits.insert(vertex);
                (bits.len() - before) / 8
            }
            Self::Listed(list) if list.iter().next_back() == Some((vertex, ())) => 0,
            Self::Listed(list) => {
                let before = list.size_bytes();
                list.push(vertex, ());
                let bytes = list.size_bytes();
                if 8 * bytes > BITS_AT_A_TIME + vertex {
                    *self = Self::Marked(self.to_bits(vertex + 1));
                }
                bytes - before
            }
        }
    }

    /// [Pushes](Self::push) the vertices that `bits` stand for, counting from `first`, which is a multiple of 64.
    pub fn push_word(&mut self, first: usize, bits: u64) -> usize {
        let mut vertices = ones(first / 64, bits);
        let grown = vertices.next().map_or(0, |vertex| self.push(vertex));
        match self {
            Self::Marked(set) if Block::BITS == u64::BITS && set.len() >= first + 64 => {
                set.as_mut_slice()[first / 64] |= bits as Block;
                grown
            }
            _ => grown + vertices.map(|vertex| self.push(vertex)).sum::<usize>(),
        }
    }

    /// Whether `vertex` is a member.
    #[inline]
    pub fn contains(&self, vertex: usize) -> bool {
        match self {
            Self::Marked(bits) => bits.contains(vertex),
            Self::Listed(list) => list.of(vertex).next().is_some(),
        }
    }

    /// A bit for each of the 64 vertices from `first`, which is a multiple of 64.
    #[inline]
    pub fn word(&self, first: Vertex) -> u64 {
        match self {
            Self::Marked(bits) => {
                let blocks = bits.as_slice().iter().skip((first / Block::BITS) as usize);
                let shifts = (0..u64::BITS).step_by(Block::BITS as usize);
                blocks.zip(shifts).fold(0, |word, (&block, shift)| word | (block as u64) << shift)
            }
            Self::Listed(list) => {
                let start = list.narrow.partition_point(|&(vertex, ())| vertex < first);
                let later = list.narrow[start..].iter().map(|(vertex, ())| vertex - first);
                later.take_while(|&bit| bit < u64::BITS).fold(0, |word, bit| word | 1 << bit)
            }
        }
    }

    /// The members, in order.
    pub fn iter(&self) -> Box<dyn Iterator<Item = usize> + '_> {
        match self {
            Self::Marked(bits) => Box::new(bits.ones()),
            Self::Listed(list) => Box::new(list.iter().map(|(vertex, ())| vertex)),
        }
    }

    /// The same set as `len` bits, where `len` exceeds every member.
    pub fn to_bits(&self, len: usize) -> FixedBitSet {
        match self {
            Self::Marked(bits) => {
                let blocks = bits.as_slice().iter().copied().take(len.div_ceil(Block::BITS as usize));
                FixedBitSet::with_capacity_and_blocks(len, blocks)
            }
            Self::Listed(list) => {
                let mut bits = FixedBitSet::with_capacity(len);
                bits.extend(list.iter().map(|(vertex, ())| vertex));
                bits
            }
        }
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use super::VertexSet;

    #[test]
    fn a_listed_set_has_members_past_32_bits() {
        let members = [7, (1 << 32) - 1, 1 << 32, (1 << 32) + 1, (1 << 40) + 64];
        let mut set = VertexSet::family(100).swap_remove(0);
        members.iter().for_each(|&member| _ = set.push_word(member / 64 * 64, 1 << (member % 64)));
        assert!(set.iter().eq(members) && members.iter().all(|&member| set.contains(member)));
        assert!([0, 1, 64, (1 << 32) + 7].iter().all(|&other| !set.contains(other)));
    }
}

//! Renames the values of scalarsets in a state.
//!
//! The state is cut once into *blocks*: runs of at most a word that renaming moves as one. A state is then renamed or
//! signed by one pass over the blocks, with no walk of its type.

use tstate::{Error, Indexing, Renamable, Renaming, Signer};

use crate::bits::{load, low_mask, pieces, store};
use crate::fields::{Target, target};
use crate::machine::Machine;
use crate::order;
use crate::types::{Kind, Sort, Type};
use crate::words::Words;

/// A block's facts name at most this many ids. Leaving one out costs time, and changes no class.
const MAX_RELATED: usize = 8;

/// An index of an array that a block is in.
#[derive(Clone, Copy, PartialEq)]
struct Index {
    sort: usize,
    id: usize,
    stride: usize,
}

/// The codes of one sort in one field of a block. A union has such a share for each scalarset.
struct Share {
    shift: u32,
    mask: u64,
    sort: usize,
    first_code: u64,
    size: u64,
}

struct Block {
    at: usize,
    width: u32,
    /// The same for the blocks that renaming, and then sorting multisets, can take to each other.
    tag: usize,
    indices: Vec<Index>,
    shares: Vec<Share>,
}

pub struct Symmetry<'m> {
    machine: &'m Machine,
    /// The scalarsets, in the order in which they are declared to the engine.
    pub sorts: Vec<&'m Sort>,
    blocks: Vec<Block>,
    /// The bits that are in no block.
    fixed: Vec<u64>,
    /// Whether the next field may join the last block.
    is_open: bool,
}

impl<'m> Symmetry<'m> {
    pub fn new(machine: &'m Machine) -> Self {
        let program = &machine.program;
        let sorts = program.sorts.iter().map(|sort| &**sort).filter(|sort| sort.is_symmetric()).collect();
        let fixed = vec![u64::MAX; program.state_words()];
        let mut symmetry = Self { machine, sorts, blocks: Vec::new(), fixed, is_open: false };
        symmetry.cut(&program.state, 0, 0, &mut Vec::new(), false);
        symmetry
    }

    fn position(&self, sort: &Sort) -> usize {
        self.sorts.partition_point(|other| other.id < sort.id)
    }

    /// `in_slot` says that the value is in an item of a multiset that holds ids.
    fn cut(&mut self, ty: &Type, at: usize, tag: usize, indices: &mut Vec<Index>, in_slot: bool) {
        match &ty.kind {
            _ if !ty.has_ids && indices.is_empty() && !in_slot => self.is_open = false,
            _ if !ty.has_ids => {
                pieces(ty.bits).for_each(|(offset, width)| _ = self.append(at + offset, width, tag + offset, indices));
            }
            Kind::Record(fields) => {
                fields.iter().for_each(|it| self.cut(&it.ty, at + it.offset, tag + it.offset, indices, in_slot));
            }
            Kind::Array { index, item } => (0..index.count()).for_each(|position| {
                let stride = item.bits;
                let symmetric = index.sort_at(position).filter(|(sort, _)| sort.is_symmetric());
                let outer = indices.len();
                indices.extend(symmetric.map(|(sort, id)| Index { sort: self.position(sort), id, stride }));
                let first = position - symmetric.map_or(0, |(_, id)| id);
                self.is_open &= symmetric.is_none();
                self.cut(item, at + position * stride, tag + first * stride, indices, in_slot);
                self.is_open &= symmetric.is_none();
                indices.truncate(outer);
            }),
            Kind::Multiset { capacity, item } => (0..*capacity).for_each(|slot| {
                let at = at + slot * (item.bits + 1);
                self.is_open = false;
                self.cut(item, at, tag, indices, true);
                self.append(at + item.bits, 1, tag + item.bits, indices);
                self.is_open = false;
            }),
            _ => {
                let shift = self.append(at, ty.width(), tag, indices);
                for (sort, start) in ty.sorts().filter(|(sort, _)| sort.is_symmetric()) {
                    let mask = low_mask(ty.width());
                    let size = sort.size as u64;
                    let share = Share { shift, mask, sort: self.position(sort), first_code: start as u64 + 1, size };
                    self.blocks.last_mut().expect("a field was appended").shares.push(share);
                }
            }
        }
    }

    /// Puts a field in the last block or in a new one, and gives its shift there.
    fn append(&mut self, at: usize, width: u32, tag: usize, indices: &[Index]) -> u32 {
        store(&mut self.fixed, at, width, 0);
        let is_open = std::mem::replace(&mut self.is_open, true);
        match self.blocks.last_mut() {
            Some(last) if is_open && last.width + width <= u64::BITS => {
                last.width += width;
                last.width - width
            }
            _ => {
                self.blocks.push(Block { at, width, tag, indices: indices.to_vec(), shares: Vec::new() });
                0
            }
        }
    }
}

impl Share {
    /// The id in `bits`, if the field holds one of this sort.
    #[inline(always)]
    fn id(&self, bits: u64) -> Option<u64> {
        Some((bits >> self.shift & self.mask).wrapping_sub(self.first_code)).filter(|&id| id < self.size)
    }
}

impl<W: Words> Renamable<W> for Symmetry<'_> {
    fn renamed(&self, state: &W, renaming: &Renaming) -> W {
        let mut result = state.clone();
        let words = result.as_mut();
        words.iter_mut().zip(&self.fixed).for_each(|(word, fixed)| *word &= fixed);
        for block in &self.blocks {
            let mut bits = load(state.as_ref(), block.at, block.width);
            for share in &block.shares {
                if let Some(id) = share.id(bits) {
                    let change = (renaming.image(share.sort, id as usize) as u64).wrapping_sub(id);
                    bits = bits.wrapping_add(change << share.shift);
                }
            }
            let moved = |at: usize, &Index { sort, id, stride }| at + renaming.image(sort, id) * stride - id * stride;
            let at = block.indices.iter().fold(block.at, moved);
            words[at / 64] |= bits << (at % 64);
            if let Some(next) = words.get_mut(at / 64 + 1) {
                *next |= bits >> 1 >> (63 - at % 64);
            }
        }
        self.machine.multisets.normalise(words);
        result
    }

    fn sign(&self, state: &W, signer: &mut Signer) {
        for block in &self.blocks {
            let mut bits = load(state.as_ref(), block.at, block.width);
            let mut related = [(0, 0); MAX_RELATED];
            let mut count = 0;
            let mut relate = |sort, id| {
                if let Some(free) = related.get_mut(count) {
                    *free = (sort, id);
                    count += 1;
                }
            };
            block.indices.iter().for_each(|index| relate(index.sort, index.id));
            for share in &block.shares {
                if let Some(id) = share.id(bits) {
                    bits -= id << share.shift;
                    relate(share.sort, id as usize);
                }
            }
            if count > 0 {
                let tag = (block.tag as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                signer.relate(tag ^ bits, &related[..count]);
            }
        }
    }

    fn audit(&self, state: &W) -> Result<(), Error> {
        order::audit(self.machine, state)
    }

    fn indexing(&self, path: &[usize]) -> Option<Indexing> {
        Some(match target(&self.machine.program.state, path) {
            Target::Row(sort) => Indexing::Ids(self.position(sort)),
            Target::Shuffled => Indexing::Unordered,
            _ => Indexing::Fixed,
        })
    }

    fn sort_of(&self, path: &[usize]) -> Option<&str> {
        if let Target::Id(sort) = target(&self.machine.program.state, path) { Some(&sort.name) } else { None }
    }
}

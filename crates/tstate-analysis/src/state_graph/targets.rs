//! The targets of edges, at four bytes each while all fit in a [`Vertex`].

use tstate_core::threads::add_pieces;

use crate::digraph::{NO_VERTEX, Vertex};
use crate::team::{from_bytes, to_bytes};

/// Stands for a state that has no number. On a tape, [`NO_VERTEX`] is a number like any other.
pub(crate) const NO_NUMBER: usize = usize::MAX;

#[derive(Clone)]
pub(super) enum Targets {
    /// With [`NO_VERTEX`] for [`NO_NUMBER`].
    Narrow(Vec<Vertex>),
    Wide(Vec<usize>),
}

/// A stretch of [`Targets`] for one thread to fill.
pub(super) enum Stretch<'a> {
    Narrow(&'a mut [Vertex]),
    Wide(&'a mut [usize]),
}

#[inline]
fn narrowed(target: usize) -> Vertex {
    debug_assert!(target < NO_VERTEX as usize || target == NO_NUMBER);
    target as Vertex
}

#[inline]
fn widened(target: Vertex) -> usize {
    if target == NO_VERTEX { NO_NUMBER } else { target as usize }
}

impl Targets {
    pub fn len(&self) -> usize {
        match self {
            Self::Narrow(all) => all.len(),
            Self::Wide(all) => all.len(),
        }
    }

    #[inline]
    pub fn get(&self, edge: usize) -> usize {
        match self {
            Self::Narrow(all) => widened(all[edge]),
            Self::Wide(all) => all[edge],
        }
    }

    /// Makes sure that targets up to `last` can be added.
    pub fn admit(&mut self, last: usize) {
        if let Self::Narrow(all) = self
            && last >= NO_VERTEX as usize
        {
            *self = Self::Wide(all.iter().copied().map(widened).collect());
        }
    }

    /// Adds targets that have been [admitted](Self::admit).
    #[inline]
    pub fn extend(&mut self, targets: impl Iterator<Item = usize>) {
        match self {
            Self::Narrow(all) => all.extend(targets.map(narrowed)),
            Self::Wide(all) => all.extend(targets),
        }
    }

    /// Adds a stretch of each of `lengths`, for targets that have been [admitted](Self::admit). Call it in the pool.
    pub fn add_stretches(&mut self, lengths: impl Iterator<Item = usize> + Clone) -> Vec<Stretch<'_>> {
        match self {
            Self::Narrow(all) => add_pieces(all, lengths).into_iter().map(Stretch::Narrow).collect(),
            Self::Wide(all) => add_pieces(all, lengths).into_iter().map(Stretch::Wide).collect(),
        }
    }

    pub fn clear(&mut self) {
        match self {
            Self::Narrow(all) => all.clear(),
            Self::Wide(_) => *self = Self::Narrow(Vec::new()),
        }
    }

    pub fn size_bytes(&self) -> usize {
        match self {
            Self::Narrow(all) => size_of_val(&all[..]),
            Self::Wide(all) => size_of_val(&all[..]),
        }
    }

    /// Adds [`size_bytes`](Self::size_bytes) bytes to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Narrow(all) => out.extend(to_bytes(all)),
            Self::Wide(all) => out.extend(all.iter().flat_map(|target| target.to_le_bytes())),
        }
    }

    /// Reads what [`write`](Self::write) gave for `count` edges.
    pub fn read(bytes: &[u8], count: usize) -> Self {
        match bytes.len() > count * size_of::<Vertex>() {
            true => Self::Wide(bytes.as_chunks().0.iter().copied().map(usize::from_le_bytes).collect()),
            false => Self::Narrow(from_bytes(bytes)),
        }
    }
}

impl Stretch<'_> {
    #[inline]
    pub fn fill(self, targets: impl Iterator<Item = usize>) {
        match self {
            Self::Narrow(slots) => slots.iter_mut().zip(targets).for_each(|(slot, target)| *slot = narrowed(target)),
            Self::Wide(slots) => slots.iter_mut().zip(targets).for_each(|(slot, target)| *slot = target),
        }
    }
}

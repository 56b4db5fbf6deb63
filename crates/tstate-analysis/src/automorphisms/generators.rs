//! Permutations stored by what they move, and indexed by vertex so that an orbit can be walked.

use tstate_core::{Budget, Reservation, Stop};

use crate::digraph::{Vertex, reserve};

const END: usize = usize::MAX;

#[derive(Debug)]
pub(super) struct Generators {
    offsets: Vec<usize>,
    moves: Vec<(Vertex, Vertex)>,
    /// For each move, its generator and the previous move of the same vertex.
    links: Vec<(usize, usize)>,
    last_move_of: Vec<usize>,
    memory: Reservation,
}

impl Generators {
    pub(super) fn new(vertex_count: usize, budget: &Budget) -> Result<Self, Stop> {
        let memory = reserve::<usize>(budget, vertex_count)?;
        Ok(Self {
            offsets: vec![0],
            moves: Vec::new(),
            links: Vec::new(),
            last_move_of: vec![END; vertex_count],
            memory,
        })
    }

    pub(super) fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn moves(&self, generator: usize) -> &[(Vertex, Vertex)] {
        &self.moves[self.offsets[generator]..self.offsets[generator + 1]]
    }

    pub(super) fn push(&mut self, moves: &[(Vertex, Vertex)]) -> Result<(), Stop> {
        self.memory.grow((size_of::<usize>() + moves.len() * size_of::<(Vertex, Vertex, usize, usize)>()) as u64)?;
        for &(from, to) in moves {
            let previous = std::mem::replace(&mut self.last_move_of[from as usize], self.moves.len());
            self.links.push((self.count(), previous));
            self.moves.push((from, to));
        }
        self.offsets.push(self.moves.len());
        Ok(())
    }

    /// Each generator that moves `vertex`, and where to.
    pub(super) fn moving(&self, vertex: Vertex) -> impl Iterator<Item = (usize, Vertex)> {
        let mut next = self.last_move_of[vertex as usize];
        std::iter::from_fn(move || {
            let &(generator, previous) = self.links.get(next)?;
            Some((generator, self.moves[std::mem::replace(&mut next, previous)].1))
        })
    }
}

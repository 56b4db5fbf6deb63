//! An ordered partition of the vertices, with refinement and undo that cost only what they change.
//!
//! A cell is named by the position of its first vertex. Refinement depends on positions and counts alone, never on the
//! names of vertices, so an automorphism between two partitions survives it, and both leave the same log.

use std::collections::VecDeque;

use tstate_core::Stop;

use super::coloured::Coloured;
use crate::digraph::{Meter, NO_VERTEX, Vertex};

pub(super) type Cell = u32;

#[derive(Clone)]
pub(super) struct Partition {
    pub(super) order: Vec<Vertex>,
    position: Vec<u32>,
    cell_of: Vec<Cell>,
    lens: Vec<u32>,
    /// Each cell that was split off, with the cell that it came from.
    splits: Vec<(Cell, Cell)>,
}

impl Partition {
    fn by_colour(colours: &[u32]) -> Self {
        let mut order: Vec<Vertex> = (0..colours.len() as Vertex).collect();
        order.sort_by_key(|&vertex| colours[vertex as usize]);
        let zeros = vec![0; order.len()];
        let mut position = zeros.clone();
        let mut cell_of = zeros.clone();
        let mut lens = zeros;
        let mut splits = Vec::new();
        let mut cell = 0;
        for members in order.chunk_by(|&a, &b| colours[a as usize] == colours[b as usize]) {
            for (&vertex, at) in members.iter().zip(cell..) {
                (position[vertex as usize], cell_of[vertex as usize]) = (at, cell);
            }
            lens[cell as usize] = members.len() as u32;
            splits.push((cell, 0));
            cell += members.len() as u32;
        }
        Self { order, position, cell_of, lens, splits }
    }

    #[inline]
    pub(super) fn cell_of(&self, vertex: Vertex) -> Cell {
        self.cell_of[vertex as usize]
    }

    #[inline]
    pub(super) fn len(&self, cell: Cell) -> u32 {
        self.lens[cell as usize]
    }

    #[inline]
    pub(super) fn members(&self, cell: Cell) -> &[Vertex] {
        &self.order[cell as usize..(cell + self.len(cell)) as usize]
    }

    /// The present state, to [`undo`](Self::undo) to.
    pub(super) fn mark(&self) -> usize {
        self.splits.len()
    }

    /// The cells made since `mark`. Every other vertex is in the cell that it was in then.
    pub(super) fn cells_since(&self, mark: usize) -> impl Iterator<Item = Cell> {
        self.splits[mark..].iter().map(|&(cell, _)| cell)
    }

    /// Restores the cells, though not the order within them.
    pub(super) fn undo(&mut self, mark: usize) {
        for (cell, parent) in self.splits.drain(mark..).rev() {
            let len = self.lens[cell as usize];
            self.lens[parent as usize] += len;
            self.order[cell as usize..][..len as usize].iter().for_each(|&v| self.cell_of[v as usize] = parent);
        }
    }

    fn move_to(&mut self, vertex: Vertex, at: u32) {
        let from = self.position[vertex as usize];
        let other = self.order[at as usize];
        self.order.swap(from as usize, at as usize);
        (self.position[other as usize], self.position[vertex as usize]) = (from, at);
    }

    /// Makes a cell of the vertices of `parent` from position `cell` on.
    fn split_off(&mut self, parent: Cell, cell: Cell) {
        let end = parent + self.len(parent);
        (self.lens[parent as usize], self.lens[cell as usize]) = (cell - parent, end - cell);
        self.order[cell as usize..end as usize].iter().for_each(|&vertex| self.cell_of[vertex as usize] = cell);
        self.splits.push((cell, parent));
    }
}

/// Takes down what a refinement does, or holds it against another's record.
enum Log<'a> {
    Ignore,
    Record(&'a mut Vec<u64>),
    Expect(&'a [u64]),
    Differs,
}

impl Log<'_> {
    #[inline]
    fn note(&mut self, high: u32, low: u32) {
        let event = u64::from(high) << 32 | u64::from(low);
        match self {
            Self::Record(events) => events.push(event),
            Self::Expect([first, rest @ ..]) if *first == event => *self = Self::Expect(rest),
            Self::Expect(_) => *self = Self::Differs,
            Self::Ignore | Self::Differs => {}
        }
    }
}

/// Splits cells until the vertices of each have equally many links of each colour into each cell.
pub(super) struct Refiner<'a> {
    pub(super) graph: &'a Coloured,
    pub(super) meter: Meter,
    splitters: VecDeque<Cell>,
    is_splitter: Vec<bool>,
    /// The far ends of the splitter's links, by colour.
    ends: Vec<Vec<Vertex>>,
    colours_seen: Vec<u32>,
    hits: Vec<u32>,
    /// How many vertices of each cell were hit. They gather at its end.
    hit_in: Vec<u32>,
    cells_hit: Vec<Cell>,
}

impl<'a> Refiner<'a> {
    pub(super) fn new(graph: &'a Coloured, meter: Meter) -> Self {
        let count = graph.vertex_count();
        Self {
            graph,
            meter,
            splitters: VecDeque::new(),
            is_splitter: vec![false; count],
            ends: vec![Vec::new(); graph.link_colour_count],
            colours_seen: Vec::new(),
            hits: vec![0; count],
            hit_in: vec![0; count],
            cells_hit: Vec::new(),
        }
    }

    /// The refinement of the vertices' colours.
    pub(super) fn root(&mut self) -> Result<Partition, Stop> {
        let mut partition = Partition::by_colour(&self.graph.colours);
        partition.cells_since(0).for_each(|cell| self.enqueue(cell));
        self.refine(&mut partition, &mut Log::Ignore)?;
        Ok(partition)
    }

    /// Gives `vertex` a cell of its own, refines, and returns the log.
    pub(super) fn lead(&mut self, partition: &mut Partition, vertex: Vertex) -> Result<Vec<u64>, Stop> {
        let mut events = Vec::new();
        self.individualise(partition, vertex, &mut Log::Record(&mut events))?;
        Ok(events)
    }

    /// Does the same if that leaves the log `events`. Otherwise it changes nothing and returns false.
    pub(super) fn follow(&mut self, partition: &mut Partition, vertex: Vertex, events: &[u64]) -> Result<bool, Stop> {
        let mark = partition.mark();
        let mut log = Log::Expect(events);
        self.individualise(partition, vertex, &mut log)?;
        let agrees = matches!(log, Log::Expect([]));
        if !agrees {
            partition.undo(mark);
        }
        Ok(agrees)
    }

    fn individualise(&mut self, partition: &mut Partition, vertex: Vertex, log: &mut Log) -> Result<(), Stop> {
        let parent = partition.cell_of(vertex);
        let last = parent + partition.len(parent) - 1;
        partition.move_to(vertex, last);
        partition.split_off(parent, last);
        self.enqueue(last);
        self.refine(partition, log)
    }

    fn enqueue(&mut self, cell: Cell) {
        if !std::mem::replace(&mut self.is_splitter[cell as usize], true) {
            self.splitters.push_back(cell);
        }
    }

    fn refine(&mut self, partition: &mut Partition, log: &mut Log) -> Result<(), Stop> {
        while let Some(splitter) = self.splitters.pop_front() {
            self.is_splitter[splitter as usize] = false;
            if matches!(log, Log::Differs) {
                continue;
            }
            for &vertex in partition.members(splitter) {
                self.meter.step(self.graph.links(vertex).len())?;
                for &(other, colour) in self.graph.links(vertex) {
                    if self.ends[colour as usize].is_empty() {
                        self.colours_seen.push(colour);
                    }
                    self.ends[colour as usize].push(other);
                }
            }
            self.colours_seen.sort_unstable();
            while let Some(colour) = self.colours_seen.pop() {
                // No position has this number, so equal logs mean equal cells whatever the digests are.
                log.note(NO_VERTEX, self.count_hits(partition, colour));
                self.cells_hit.sort_unstable();
                while let Some(cell) = self.cells_hit.pop() {
                    self.split(partition, cell, log);
                }
            }
        }
        Ok(())
    }

    /// Counts the links of one colour at each vertex. Returns a digest of those at vertices that are alone in a cell.
    fn count_hits(&mut self, partition: &mut Partition, colour: u32) -> u32 {
        let mut digest = colour;
        for vertex in self.ends[colour as usize].drain(..) {
            let cell = partition.cell_of(vertex);
            if partition.len(cell) == 1 {
                digest = digest.wrapping_add(cell.wrapping_mul(0x9E37_79B9).rotate_left(15).wrapping_mul(0x85EB_CA6B));
                continue;
            }
            self.hits[vertex as usize] += 1;
            if self.hits[vertex as usize] == 1 {
                self.hit_in[cell as usize] += 1;
                partition.move_to(vertex, cell + partition.len(cell) - self.hit_in[cell as usize]);
                if self.hit_in[cell as usize] == 1 {
                    self.cells_hit.push(cell);
                }
            }
        }
        digest
    }

    /// Splits `cell` by the number of hits. The vertices with the fewest keep its name.
    fn split(&mut self, partition: &mut Partition, cell: Cell, log: &mut Log) {
        let mark = partition.mark();
        let end = cell + partition.len(cell);
        let first_hit = end - std::mem::take(&mut self.hit_in[cell as usize]);
        partition.order[first_hit as usize..end as usize].sort_unstable_by_key(|&vertex| self.hits[vertex as usize]);
        for at in (first_hit..end).rev() {
            let vertex = partition.order[at as usize] as usize;
            partition.position[vertex] = at;
            let hits = std::mem::take(&mut self.hits[vertex]);
            if at == first_hit || self.hits[partition.order[at as usize - 1] as usize] != hits {
                log.note(at, hits);
                if at > cell {
                    partition.split_off(cell, at);
                }
            }
        }
        // Hopcroft's rule: links into the largest piece follow from those into the whole and into the other pieces.
        let pieces = || partition.cells_since(mark).chain([cell]);
        let spared = pieces().max_by_key(|&piece| partition.len(piece)).filter(|_| !self.is_splitter[cell as usize]);
        pieces().filter(|&piece| Some(piece) != spared).for_each(|piece| self.enqueue(piece));
    }
}

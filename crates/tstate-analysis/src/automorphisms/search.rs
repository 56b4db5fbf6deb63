//! Builds a chain of stabilisers, after McKay (1981).
//!
//! Vertices are fixed one after another until refinement tells all apart. They are then released in reverse order, and
//! each is matched against the others of its cell, skipping those that the generators so far already account for.

use tstate_core::{Budget, Stop};

use super::coloured::Coloured;
use super::generators::Generators;
use super::matching::{Level, Matcher};
use super::partition::{Partition, Refiner};
use crate::digraph::{Meter, NO_VERTEX, Vertex};

/// Two partitions, the refiner's and matcher's arrays, the orbits and a level, with room for logs.
const BYTES_PER_VERTEX: usize = 160;
const BYTES_PER_LINK: usize = 12;

/// How many scattered members of a cell to try before going through it in order.
const PROBES: u64 = 32;

/// The generators, the chain, and the least vertex in the orbit of each vertex.
pub(super) fn run(graph: &Coloured, budget: &Budget) -> Result<(Generators, Vec<Stabiliser>, Vec<Vertex>), Stop> {
    let count = graph.vertex_count();
    let _memory = budget.reserve((BYTES_PER_VERTEX * count + BYTES_PER_LINK * graph.link_count()) as u64)?;
    let mut refiner = Refiner::new(graph, Meter::new(budget));
    let mut partition = refiner.root()?;
    let mut levels = descend(&mut refiner, &mut partition)?;
    // Cells only ever split in place, so this lists the members of every level's cell.
    let leaf = partition.order.clone();

    let mut matcher = Matcher::new(refiner, partition);
    let mut generators = Generators::new(count, budget)?;
    let mut chain = Vec::new();
    let mut orbits = Orbits::new(count);
    for depth in (0..levels.len()).rev() {
        let Level { mark, point, cell, .. } = levels[depth];
        let (cell_len, events) = matcher.release(mark, point)?;
        let members = &leaf[cell as usize..][..cell_len as usize];
        let scattered = (1..=PROBES).map(|probe| (probe * 0x9E37_79B9 % (1 << 32) * u64::from(cell_len)) >> 32);
        orbits.begin(point);
        for candidate in scattered.map(|at| members[at as usize]).chain(members.iter().copied()) {
            if orbits.len(point) + orbits.refuted_len == cell_len {
                break;
            } else if orbits.is_decided(candidate) {
                continue;
            }
            match matcher.find(candidate, &events, &levels[depth + 1..], &generators)? {
                Some(moves) => {
                    moves.iter().for_each(|&(from, to)| orbits.join(from, to));
                    generators.push(&moves)?;
                }
                None => orbits.refute(candidate),
            }
        }
        levels[depth].orbit_len = orbits.len(point);
        if orbits.len(point) > 1 {
            chain.push(Stabiliser { point, orbit_len: orbits.len(point), generator_count: generators.count() });
        }
    }
    Ok((generators, chain, (0..count as Vertex).map(|vertex| orbits.least(vertex)).collect()))
}

/// Fixes vertices until every cell has one. Taking the newest cells first finishes one region of the graph before the
/// next, so that a wrong match shows itself early.
fn descend(refiner: &mut Refiner, partition: &mut Partition) -> Result<Vec<Level>, Stop> {
    let mut levels = Vec::new();
    let mut cells = Vec::new();
    let mut mark = 0;
    loop {
        let known = cells.len();
        cells.extend(partition.cells_since(mark).filter(|&cell| partition.len(cell) > 1));
        cells[known..].sort_by_key(|&cell| partition.len(cell));
        while cells.pop_if(|cell| partition.len(*cell) == 1).is_some() {}
        let Some(&cell) = cells.last() else { return Ok(levels) };
        let point = partition.members(cell)[0];
        mark = partition.mark();
        levels.push(Level { mark, point, cell, orbit_len: 1 });
        refiner.lead(partition, point)?;
    }
}

/// The orbits of the generators so far, as a union-find forest, and which are known not to hold the current point.
struct Orbits {
    parent: Vec<Vertex>,
    lens: Vec<u32>,
    refuted_for: Vec<Vertex>,
    point: Vertex,
    refuted_len: u32,
}

impl Orbits {
    fn new(count: usize) -> Self {
        let parent = (0..count as Vertex).collect();
        Self { parent, lens: vec![1; count], refuted_for: vec![NO_VERTEX; count], point: 0, refuted_len: 0 }
    }

    fn begin(&mut self, point: Vertex) {
        (self.point, self.refuted_len) = (point, 0);
    }

    fn least(&mut self, mut vertex: Vertex) -> Vertex {
        while self.parent[vertex as usize] != vertex {
            let grandparent = self.parent[self.parent[vertex as usize] as usize];
            self.parent[vertex as usize] = grandparent;
            vertex = grandparent;
        }
        vertex
    }

    fn len(&mut self, vertex: Vertex) -> u32 {
        let root = self.least(vertex);
        self.lens[root as usize]
    }

    fn is_decided(&mut self, vertex: Vertex) -> bool {
        let root = self.least(vertex);
        root == self.least(self.point) || self.refuted_for[root as usize] == self.point
    }

    fn refute(&mut self, vertex: Vertex) {
        let root = self.least(vertex) as usize;
        if std::mem::replace(&mut self.refuted_for[root], self.point) != self.point {
            self.refuted_len += self.lens[root];
        }
    }

    fn join(&mut self, a: Vertex, b: Vertex) {
        let roots = [self.least(a), self.least(b)];
        if roots[0] != roots[1] {
            if roots.iter().any(|&root| self.refuted_for[root as usize] == self.point) {
                roots.into_iter().for_each(|root| self.refute(root));
            }
            let low = roots[0].min(roots[1]);
            let high = roots[0].max(roots[1]);
            self.parent[high as usize] = low;
            self.lens[low as usize] += self.lens[high as usize];
        }
    }
}

/// The subgroup that the first `generator_count` generators make. Those of it that fix `point` are the one before.
#[derive(Debug)]
pub(super) struct Stabiliser {
    pub(super) point: Vertex,
    pub(super) orbit_len: u32,
    pub(super) generator_count: usize,
}

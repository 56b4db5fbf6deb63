//! The graph as the search sees it, with everything that must be preserved folded into colours.
//!
//! Two distinct vertices have at most one link each way, whose colour stands for the labels of the edges there and of
//! those back. A vertex's colour stands for the user's, for being initial, and for the labels of its self-loops.

use std::hash::Hash;

use ahash::AHashMap;
use tstate_core::{Budget, Reservation, Stop};

use crate::digraph::{Digraph, Meter, Vertex, reserve};

/// The number of the empty set of labels.
const NO_EDGE: u32 = 0;

#[derive(Debug)]
pub(super) struct Coloured {
    offsets: Vec<usize>,
    /// A neighbour and a colour, in ascending order for each vertex.
    links: Vec<(Vertex, u32)>,
    pub(super) link_colour_count: usize,
    pub(super) colours: Vec<u32>,
    _memory: Reservation,
}

/// Numbers values in the order of first sight, so the numbers do not depend on what the values are.
fn number<T: Hash + Eq>(numbers: &mut AHashMap<T, u32>, value: T) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(value).or_insert(next)
}

impl Coloured {
    pub(super) fn new(graph: &Digraph, keep: Keep, budget: &Budget) -> Result<Self, Stop> {
        let mut meter = Meter::new(budget);
        let _scratch = reserve::<(u64, u32)>(budget, graph.vertex_count() + graph.edge_count())?;
        let (simple, label_sets) = merge_parallel_edges(graph, keep, &mut meter)?;
        let reversed = simple.reversed(budget)?;
        let labels_between = |from: Vertex, to: Vertex| {
            simple.successors(from).binary_search(&to).map_or(NO_EDGE, |at| label_sets[simple.edges(from).start + at])
        };

        let memory = budget.reserve((12 * graph.vertex_count() + 16 * simple.edge_count()) as u64)?;
        let mut offsets = vec![0];
        let mut links = Vec::new();
        let mut colours = Vec::new();
        let mut link_colours = AHashMap::new();
        let mut vertex_colours = AHashMap::new();
        let mut neighbours = Vec::new();
        for vertex in graph.vertices() {
            neighbours.extend(simple.successors(vertex).iter().chain(reversed.successors(vertex)));
            meter.step(neighbours.len())?;
            neighbours.sort_unstable();
            neighbours.dedup();
            for other in neighbours.drain(..).filter(|&other| other != vertex) {
                let both_ways = (labels_between(vertex, other), labels_between(other, vertex));
                links.push((other, number(&mut link_colours, both_ways)));
            }
            offsets.push(links.len());
            let given = keep.colours.map(|colours| colours[vertex as usize]);
            let is_initial = (vertex as usize) < keep.initial_count;
            colours.push(number(&mut vertex_colours, (given, is_initial, labels_between(vertex, vertex))));
        }
        Ok(Self { offsets, links, link_colour_count: link_colours.len(), colours, _memory: memory })
    }

    pub(super) fn vertex_count(&self) -> usize {
        self.colours.len()
    }

    pub(super) fn link_count(&self) -> usize {
        self.links.len()
    }

    #[inline]
    pub(super) fn links(&self, vertex: Vertex) -> &[(Vertex, u32)] {
        &self.links[self.offsets[vertex as usize]..self.offsets[vertex as usize + 1]]
    }

    /// Whether the permutation `images` keeps the colour and the links of `vertex`.
    pub(super) fn is_preserved_at(&self, vertex: Vertex, images: &[Vertex]) -> bool {
        let image = images[vertex as usize];
        let before = self.links(vertex);
        let after = self.links(image);
        self.colours[vertex as usize] == self.colours[image as usize]
            && before.len() == after.len()
            && before.iter().all(|&(other, colour)| after.binary_search(&(images[other as usize], colour)).is_ok())
    }
}

/// The graph with sorted, distinct successors, and for each of its edges the number of its set of labels.
fn merge_parallel_edges(graph: &Digraph, keep: Keep, meter: &mut Meter) -> Result<(Digraph, Vec<u32>), Stop> {
    let mut offsets = vec![0];
    let mut targets = Vec::new();
    let mut label_sets = Vec::new();
    // A set is numbered as a shorter set and its greatest label.
    let mut sets = AHashMap::new();
    let mut edges = Vec::new();
    for from in graph.vertices() {
        meter.step(graph.edges(from).len())?;
        edges.clear();
        edges.extend(graph.edges(from).map(|edge| (graph.target(edge), keep.labels.map_or(0, |label| label(edge)))));
        edges.sort_unstable();
        edges.dedup();
        for parallel in edges.chunk_by(|a, b| a.0 == b.0) {
            targets.push(parallel[0].0);
            label_sets.push(parallel.iter().fold(NO_EDGE, |set, &(_, label)| 1 + number(&mut sets, (set, label))));
        }
        offsets.push(targets.len());
    }
    Ok((Digraph::from_parts(offsets, targets), label_sets))
}

/// What an automorphism must preserve beside the edges. Labels and colours are only compared for equality.
#[derive(Clone, Copy, Default)]
pub struct Keep<'a> {
    /// The label of each edge, by its number.
    pub labels: Option<&'a (dyn Fn(usize) -> u64 + Sync)>,
    /// The vertices below this number map to each other.
    pub initial_count: usize,
    /// The colour of each vertex.
    pub colours: Option<&'a [u32]>,
}

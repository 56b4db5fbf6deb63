//! Seeded graphs, and the pools to analyse them in.

use tstate_analysis::digraph::{Digraph, Vertex};

/// A graph of 1 to `most` vertices and any density, with self-loops and parallel edges.
pub fn small(seed: u64, most: u32) -> Digraph {
    let mut rng = fastrand::Rng::with_seed(seed);
    let count = rng.u32(1..=most);
    let degree = rng.usize(1..=5);
    Digraph::from_lists((0..count).map(|_| (0..rng.usize(0..=degree)).map(|_| rng.u32(..count)).collect::<Vec<_>>()))
}

/// A graph of many blocks, whose seed chooses how far its edges reach in each direction and how many lead back.
pub fn large(seed: u64) -> Digraph {
    let mut rng = fastrand::Rng::with_seed(seed);
    let count = rng.u32(40_000..90_000);
    let [ahead, behind] = [(); 2].map(|()| rng.choice([3, 300, 9000, count]).unwrap());
    let back_in_1000 = rng.choice([0, 1, 30, 300, 500]).unwrap();
    let least_degree = rng.usize(0..3);
    let acyclic_from = rng.choice([count / 2, count]).unwrap();
    Digraph::from_lists((0..count).map(|from| {
        let degree = rng.usize(least_degree..4);
        let target = |_| match from < acyclic_from && rng.u32(..1000) < back_in_1000 {
            true => rng.u32(from.saturating_sub(behind)..=from),
            false => rng.u32(from..count.min(from + ahead)),
        };
        (0..degree).map(target).collect::<Vec<_>>()
    }))
}

pub fn edges(graph: &Digraph) -> impl Iterator<Item = (Vertex, Vertex)> {
    graph.vertices().flat_map(|from| graph.successors(from).iter().map(move |&to| (from, to)))
}

pub fn to_petgraph(graph: &Digraph) -> petgraph::Graph<(), ()> {
    let mut copy = petgraph::Graph::new();
    graph.vertices().for_each(|_| _ = copy.add_node(()));
    copy.extend_with_edges(edges(graph));
    copy
}

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

pub fn from_edges(count: u32, edges: impl IntoIterator<Item = (Vertex, Vertex)>) -> Digraph {
    let mut lists = vec![Vec::new(); count as usize];
    edges.into_iter().for_each(|(from, to)| lists[from as usize].push(to));
    Digraph::from_lists(lists)
}

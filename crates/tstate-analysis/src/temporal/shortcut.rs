//! Shortens a lasso by closing its loop early.
//!
//! The search finds the nearest loop of the product. A run may have entered a bad loop of the graph well before the
//! automaton has seen enough to say so.

use tstate_core::{Budget, Stop};

use super::automaton::AutomatonComponent;
use super::fair_components::fair_nodes;
use super::product::{Node, Product, Step};
use super::structure::{GraphPath, Structure};
use super::tally::Tally;
use crate::digraph::{Digraph, Vertex};
use crate::vertex_set::VertexSet;

/// Loops are closed only this early, where a reader gains the most.
const MAX_STEPS: usize = 200;

/// Bounds the edges and product nodes that are looked at, over all the lassos that are tried.
const MAX_WORK: usize = 100_000;

/// The first fair and accepted lasso that follows `run` for a while and then steps back into it, or else `run`.
pub(super) fn shortened(product: &Product, run: GraphPath, budget: &Budget) -> Result<GraphPath, Stop> {
    // A loop of representatives does not show by itself whether it is fair to each process.
    if product.structure.fairness.permutations.is_some() {
        return Ok(run);
    }
    let graph = product.structure.graph;
    let asks_nothing = AutomatonComponent { states: 0..0, recurring: Vec::new() };
    let mut tally = Tally::new(product, &asks_nothing);
    let vertices: Vec<Vertex> = run.vertices(graph).take(MAX_STEPS.min(run.steps.len() - 1)).collect();
    let mut work = 0;
    for (last, &from) in vertices.iter().enumerate() {
        let edges = graph.edges(from).map(|edge| (Some(edge), graph.target(edge)));
        for (edge, to) in edges.chain(product.repeats(from).then_some((None, from))) {
            for back in (0..=last).filter(|&back| vertices[back] == to) {
                let steps = [&run.steps[..last], &[edge]].concat();
                let cycle = &vertices[back..=last];
                work += cycle.iter().map(|&vertex| graph.edges(vertex).len()).sum::<usize>();
                if work > MAX_WORK {
                    return Ok(run);
                }
                if is_fair(&mut tally, cycle, &steps[back..]) {
                    if is_accepted(product, &vertices[..=last], &steps, back, budget)? {
                        return Ok(GraphPath { steps, loop_start: Some(back), ..run });
                    }
                    work += product.automaton.state_count() * steps.len().next_multiple_of(64);
                }
            }
        }
    }
    Ok(run)
}

fn is_fair(tally: &mut Tally, vertices: &[Vertex], edges: &[Option<usize>]) -> bool {
    tally.clear();
    vertices.iter().for_each(|&vertex| tally.visit(vertex, &[]));
    edges.iter().for_each(|&edge| tally.take(Step { edge, to: Node::default(), postponed: 0 }, &[]));
    tally.is_settled()
}

/// Whether the automaton accepts the run through `vertices` along `edges`, and then round again from position `back`.
fn is_accepted(
    product: &Product,
    vertices: &[Vertex],
    edges: &[Option<usize>],
    back: usize,
    budget: &Budget,
) -> Result<bool, Stop> {
    let graph = Digraph::from_lists((1..vertices.len()).chain([back]).map(|next| [next as Vertex]));
    let along = |atom: usize| {
        let places =
            (0..vertices.len()).filter(|&at| product.structure.is_true(atom, vertices[at] as usize, edges[at]));
        VertexSet::Marked(places.collect())
    };
    let atoms: Vec<_> = (0..product.structure.atoms.len()).map(along).collect();
    let atoms: Vec<_> = atoms.iter().collect();
    let product = Product::new(Structure::new(&graph, 1, &atoms), product.automaton, false);
    Ok(!fair_nodes(&product, &product.reachable(budget)?, budget)?.is_empty())
}

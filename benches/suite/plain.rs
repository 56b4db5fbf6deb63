//! What people write when they do not use a checker.

use std::mem::ManuallyDrop;

use ahash::{AHashMap, RandomState};
use dashmap::DashSet;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use serde_json::{Value, json};
use tstate::System;
use tstate::internal::successors_into;
use tstate_analysis::digraph::Digraph;

use crate::child::PeerState;

/// A rayon frontier over a `DashSet` of ahash fingerprints.
pub fn explore<S: System<State: PeerState>>(system: &S, invariant: impl Fn(&S::State) -> bool + Sync) -> Value {
    let hasher = RandomState::new();
    let seen = DashSet::with_hasher(RandomState::new());
    let is_new = |state: &S::State| seen.insert(hasher.hash_one(state));
    let mut frontier: Vec<_> = tstate::initial_states(system).into_iter().filter(is_new).collect();
    let mut edges = 0;
    while !frontier.is_empty() {
        let expand = |(mut next, mut buffer, edges): (Vec<_>, Vec<_>, usize), state: S::State| {
            assert!(invariant(&state));
            successors_into(system, &state, &mut buffer);
            let edges = edges + buffer.len();
            next.extend(buffer.drain(..).filter(is_new));
            (next, buffer, edges)
        };
        let parts: Vec<_> = frontier.into_par_iter().fold(Default::default, expand).collect();
        edges += parts.iter().map(|part| part.2).sum::<usize>();
        frontier = parts.into_iter().flat_map(|part| part.0).collect();
    }
    json!({ "states": ManuallyDrop::new(seen).len(), "edges": edges })
}

/// Numbers the states with a hash map, and calls `visit` with the successors of each in turn.
fn search<S: System<State: PeerState>>(system: &S, mut visit: impl FnMut(u32, &[u32])) {
    let mut ids = AHashMap::new();
    let mut queue = std::collections::VecDeque::new();
    let mut buffer = tstate::initial_states(system);
    let mut targets = Vec::new();
    for source in std::iter::once(None).chain((0..).map(Some)) {
        targets.clear();
        for state in buffer.drain(..) {
            let next = ids.len() as u32;
            targets.push(*ids.entry(state).or_insert_with_key(|state| {
                queue.push_back(state.clone());
                next
            }));
        }
        source.into_iter().for_each(|source| visit(source, &targets));
        let Some(state) = queue.pop_front() else { return };
        successors_into(system, &state, &mut buffer);
    }
}

pub fn digraph<S: System<State: PeerState>>(system: &S) -> Digraph {
    let mut offsets = vec![0];
    let mut all = Vec::new();
    search(system, |_, targets| {
        all.extend(targets);
        offsets.push(all.len());
    });
    Digraph::from_parts(offsets, all)
}

/// The minimal attractors, by Kosaraju's algorithm, since petgraph's Tarjan recurses on the depth of the graph.
pub fn attractors<S: System<State: PeerState>>(system: &S) -> Value {
    let mut graph = DiGraph::<(), ()>::new();
    search(system, |source, targets| {
        while graph.node_count() as u32 <= targets.iter().copied().fold(source, u32::max) {
            graph.add_node(());
        }
        targets.iter().for_each(|&target| _ = graph.add_edge(source.into(), target.into(), ()));
    });
    let components = petgraph::algo::kosaraju_scc(&graph);
    let mut component_of = vec![0; graph.node_count()];
    for (index, members) in (0u32..).zip(&components) {
        members.iter().for_each(|member| component_of[member.index()] = index);
    }
    let stays =
        |node: &NodeIndex| graph.neighbors(*node).all(|next| component_of[next.index()] == component_of[node.index()]);
    let attractors = components.iter().filter(|members| members.iter().all(stays)).count();
    json!({ "states": graph.node_count(), "edges": graph.edge_count(), "components": components.len(), "attractors": attractors })
}

//! A sequential breadth-first search that shares no code with the engine, and never packs a state.

use std::collections::HashMap;
use std::hash::Hash;

use tstate::System;

/// The reachable states in the order met, with their distances and successors.
pub struct Naive<S> {
    pub states: Vec<S>,
    pub distances: Vec<usize>,
    pub successors: Vec<Vec<usize>>,
}

impl<S: Clone + Eq + Hash> Naive<S> {
    pub fn of(system: &impl System<State = S>) -> Self {
        let mut graph = Self { states: Vec::new(), distances: Vec::new(), successors: Vec::new() };
        let mut numbers = HashMap::new();
        let mut number = |graph: &mut Self, state: S, distance| {
            *numbers.entry(state).or_insert_with_key(|state| {
                graph.states.push(state.clone());
                graph.distances.push(distance);
                graph.states.len() - 1
            })
        };
        for state in tstate::initial_states(system) {
            number(&mut graph, state, 0);
        }
        while let Some(state) = graph.states.get(graph.successors.len()) {
            let distance = graph.distances[graph.successors.len()] + 1;
            let steps = tstate::successors(system, state).into_iter();
            let targets = steps.map(|(_, next)| number(&mut graph, next, distance)).collect();
            graph.successors.push(targets);
        }
        graph
    }

    /// States, edges and depth.
    pub fn counts(&self) -> (usize, usize, usize) {
        (self.states.len(), self.successors.iter().map(Vec::len).sum(), self.distances.last().copied().unwrap_or(0))
    }
}

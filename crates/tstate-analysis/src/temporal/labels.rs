//! The labels of a graph's steps, and the vertices in which they are enabled.

use fixedbitset::FixedBitSet;
use tstate_core::action::ActionId;
use tstate_core::{Budget, Stop};

use crate::digraph::{BLOCK, Digraph, Vertex};
use crate::expression::ActionPattern;

/// The labels of a graph's steps. A label is a position in `actions`, and any larger number means no action.
#[derive(Clone, Copy, Debug)]
pub struct Labels<'a> {
    /// Each action that occurs.
    pub actions: &'a [ActionId],
    /// The label of each edge.
    pub of_edges: &'a [u32],
    /// The source and label of each step that a constraint dropped, by ascending source. Those count as enabled.
    pub dropped: &'a [(Vertex, u32)],
}

impl Labels<'_> {
    /// The length of a table that has a row for each action, and a last one for steps without.
    pub(super) fn rows(&self) -> usize {
        self.actions.len() + 1
    }

    #[inline]
    pub(super) fn row(&self, label: u32) -> usize {
        self.actions.len().min(label as usize)
    }

    /// The rows that `pattern` takes, each with its action.
    pub(super) fn matching(&self, pattern: &ActionPattern) -> impl Iterator<Item = (usize, Option<ActionId>)> {
        self.actions.iter().copied().map(Some).chain([None]).enumerate().filter(|(_, action)| pattern.matches(*action))
    }

    /// The rows of the steps that `vertex` enables.
    #[inline]
    pub(super) fn enabled(&self, graph: &Digraph, vertex: Vertex) -> impl Iterator<Item = usize> {
        let dropped = &self.dropped[self.dropped.partition_point(|&(source, _)| source < vertex)..];
        let dropped = dropped.iter().take_while(move |&&(source, _)| source == vertex).map(|(_, label)| label);
        self.of_edges[graph.edges(vertex)].iter().chain(dropped).map(|&label| self.row(label))
    }

    /// For each list, the vertices that enable one of its actions. One pass over the edges serves all the lists, where
    /// probes would each look at every state. The caller reserves the bit for each list and vertex.
    pub fn enabling(
        &self,
        graph: &Digraph,
        lists: &[&[ActionPattern]],
        budget: &Budget,
    ) -> Result<Vec<FixedBitSet>, Stop> {
        let mut lists_of_rows = vec![Vec::new(); self.rows()];
        for (list, patterns) in lists.iter().enumerate() {
            budget.check()?;
            patterns
                .iter()
                .flat_map(|pattern| self.matching(pattern))
                .for_each(|(row, _)| lists_of_rows[row].push(list));
        }
        let mut sets = vec![FixedBitSet::with_capacity(graph.vertex_count()); lists.len()];
        for vertex in graph.vertices().take_while(|_| !lists.is_empty()) {
            if (vertex as usize).is_multiple_of(BLOCK) {
                budget.check()?;
            }
            self.enabled(graph, vertex)
                .flat_map(|row| &lists_of_rows[row])
                .for_each(|&list| sets[list].insert(vertex as usize));
        }
        Ok(sets)
    }
}

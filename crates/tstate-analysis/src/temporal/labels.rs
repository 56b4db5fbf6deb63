//! The labels of a graph's steps, and the vertices in which they are enabled.

use ahash::AHashMap;
use tstate_core::action::{ActionId, NameId};
use tstate_core::{Budget, Reservation, Stop};

use crate::digraph::{BLOCK, Digraph, Vertex};
use crate::expression::{ActionPattern, Process};
use crate::state_graph::EdgeNumbers;
use crate::vertex_list::VertexList;
use crate::vertex_set::VertexSet;

/// The labels of a graph's steps. A label is a position in `actions`, and any larger number means no action.
#[derive(Clone, Copy, Debug)]
pub struct Labels<'a> {
    /// Each action that occurs.
    pub actions: &'a [ActionId],
    /// The label of each edge.
    pub of_edges: &'a EdgeNumbers,
    /// The source and label of each step that a constraint dropped, by ascending source. Those count as enabled.
    pub dropped: &'a VertexList<u32>,
}

/// Finds the rows that a pattern takes without trying them all, since there can be as many patterns as rows.
pub(super) struct RowIndex<'a> {
    actions: &'a [ActionId],
    /// By name and process, where `None` stands for any.
    rows: AHashMap<(Option<NameId>, Option<usize>), Vec<usize>>,
}

impl RowIndex<'_> {
    /// The rows that `pattern` takes, each with its action. One may come twice.
    pub fn matching(&self, pattern: &ActionPattern) -> impl Iterator<Item = (usize, Option<ActionId>)> {
        let process = if let Process::One(process) = pattern.process { Some(process) } else { None };
        let keys = [(pattern.name, process)].into_iter().chain(pattern.whole_name.map(|name| (Some(name), None)));
        let rows = keys.filter_map(|key| self.rows.get(&key)).flatten();
        rows.map(|&row| (row, self.actions.get(row).copied())).filter(|(_, action)| pattern.matches(*action))
    }
}

impl<'a> Labels<'a> {
    /// The length of a table that has a row for each action, and a last one for steps without.
    pub(super) fn rows(&self) -> usize {
        self.actions.len() + 1
    }

    #[inline]
    pub(super) fn row(&self, label: u32) -> usize {
        self.actions.len().min(label as usize)
    }

    #[inline]
    pub(super) fn row_of(&self, edge: usize) -> usize {
        self.row(self.of_edges.get(edge))
    }

    pub(super) fn index(&self) -> RowIndex<'a> {
        let mut rows = AHashMap::<_, Vec<_>>::new();
        rows.insert((None, None), (0..self.rows()).collect());
        for (row, &ActionId { name, process }) in self.actions.iter().enumerate() {
            let by_process = [(Some(name), process), (None, process)].into_iter().filter(|_| process.is_some());
            by_process.chain([(Some(name), None)]).for_each(|key| rows.entry(key).or_default().push(row));
        }
        RowIndex { actions: self.actions, rows }
    }

    /// The rows of the steps that `vertex` enables.
    #[inline]
    pub(super) fn enabled(&self, graph: &Digraph, vertex: Vertex) -> impl Iterator<Item = usize> {
        graph.edges(vertex).map(|edge| self.row_of(edge)).chain(self.dropped_rows(vertex as usize))
    }

    /// The rows of those that the constraint dropped.
    #[inline]
    pub(super) fn dropped_rows(&self, vertex: usize) -> impl Iterator<Item = usize> {
        self.dropped.of(vertex).map(|label| self.row(label))
    }

    /// For each list, the vertices that enable one of its actions. One pass over the edges serves all the lists, where
    /// probes would each look at every state.
    pub fn enabling(
        &self,
        graph: &Digraph,
        lists: &[&[ActionPattern]],
        budget: &Budget,
    ) -> Result<(Vec<VertexSet>, Reservation), Stop> {
        let index = self.index();
        let mut lists_of_rows = vec![Vec::new(); self.rows()];
        for (list, patterns) in lists.iter().enumerate() {
            budget.check()?;
            let rows = patterns.iter().flat_map(|pattern| index.matching(pattern));
            rows.for_each(|(row, _)| lists_of_rows[row].push(list));
        }
        let mut sets = VertexSet::family(lists.len());
        let mut memory = budget.nothing_yet();
        let mut bytes = 0;
        for vertex in graph.vertices().take_while(|_| !lists.is_empty()) {
            if (vertex as usize).is_multiple_of(BLOCK) {
                budget.check()?;
                memory.grow_to(bytes as u64)?;
            }
            let lists = self.enabled(graph, vertex).flat_map(|row| &lists_of_rows[row]);
            lists.for_each(|&list| bytes += sets[list].push(vertex as usize));
        }
        Ok((sets, memory))
    }
}

//! Fairness assumptions, and the sets of edges that they come to in one graph.

use std::collections::BTreeMap;

use tstate_core::model::Model;
use tstate_core::{Budget, Error, ErrorKind, Reservation, Stop, declared};

use super::labels::Labels;
use crate::digraph::{Digraph, Vertex};
use crate::expression::{ActionPattern, Process, action_lists};
use crate::reductions::ProcessIds;
use crate::state_graph::{EdgeNumbers, Permutations};
use crate::vertex_list::VertexList;

/// Fairness of some actions, bound to a model.
#[derive(Clone, Debug)]
pub struct Assumption {
    strong: bool,
    /// The actions.
    pub patterns: Vec<ActionPattern>,
    /// Under symmetry, if each process has a set, the processes that are ids.
    pub ids: ProcessIds,
}

impl Assumption {
    /// Reads each of `stated`: ACTIONs with commas between them, which form one group. If they end in `(*)`, each
    /// process has a group.
    ///
    /// # Errors
    /// As [`action_lists`], and if only some of a list end in `(*)`.
    pub fn parse_all(model: &dyn Model, stated: &[&declared::Fairness]) -> Result<Vec<Self>, Error> {
        let lists = action_lists(model, stated.iter().map(|fairness| &*fairness.actions))?;
        let is_each = |pattern: &ActionPattern| pattern.process == Process::Each;
        if lists.iter().any(|list| list.iter().any(is_each) && !list.iter().all(is_each)) {
            let problem =
                "a list is one group or one for each process, so all or none of its actions must end in `(*)`";
            return Err(Error::new(ErrorKind::Input, problem));
        }
        let pairs = stated.iter().zip(lists);
        Ok(pairs.map(|(own, patterns)| Self { strong: own.strong, patterns, ids: ProcessIds::default() }).collect())
    }
}

/// The number of a fair set.
pub(super) type Set = u32;

/// For each id of a vertex, what it is called in some other vertex. Empty if each keeps its name.
pub(super) type Frame = [u16];

#[derive(Clone, Copy, Debug)]
struct Kind {
    strong: bool,
    /// The id whose set it is, if renaming moves it. The sets of the other ids of the sort lie beside it, in order.
    id: Option<u16>,
}

/// Numbered sets of edges, each weakly or strongly fair.
#[derive(Debug)]
pub struct Fairness<'a> {
    pub(super) labels: Labels<'a>,
    /// For each row of the labels, the sets that hold its edges.
    pub(super) sets_of_rows: Vec<Vec<Set>>,
    kinds: Vec<Kind>,
    pub(super) has_strong: bool,
    /// The permutations of the edges, if they move any set.
    pub(super) permutations: Option<&'a Permutations>,
    warnings: Vec<String>,
    _memory: Option<Reservation>,
}

static NO_LABELS: EdgeNumbers = EdgeNumbers::new();
static NONE_DROPPED: VertexList<u32> = VertexList::new();

impl<'a> Fairness<'a> {
    /// Every run counts.
    pub const NONE: Self = Self {
        labels: Labels { actions: &[], of_edges: &NO_LABELS, dropped: &NONE_DROPPED },
        sets_of_rows: Vec::new(),
        kinds: Vec::new(),
        has_strong: false,
        permutations: None,
        warnings: Vec::new(),
        _memory: None,
    };

    /// What `assumptions` mean in the graph that has `labels` and `permutations`. Judging an edge takes a step for each
    /// set that it is in, however many others there are.
    pub fn new(
        assumptions: &[Assumption],
        labels: Labels<'a>,
        permutations: &'a Permutations,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let permutations = Some(permutations).filter(|permutations| permutations.id_count() > 0);
        let mut fairness = Self { labels, sets_of_rows: vec![Vec::new(); labels.rows()], permutations, ..Self::NONE };
        let mut memory = budget.nothing_yet();
        let index = labels.index();
        let lacks_processes = labels.actions.iter().all(|action| action.process.is_none());
        for Assumption { strong, patterns, ids } in assumptions {
            budget.check()?;
            let ids = permutations.and(Some(ids));
            // A process that never acts in a representative may act in the states that it stands for.
            let mut groups: BTreeMap<_, _> =
                ids.into_iter().flat_map(ProcessIds::processes).map(|process| (Some(process), Vec::new())).collect();
            for pattern in patterns {
                let mut matching = index.matching(pattern).peekable();
                if matching.peek().is_none() {
                    let needs_process = lacks_processes && pattern.process != Process::Group;
                    let why = if needs_process { ", since no step has a process; name each action" } else { "" };
                    let text = &pattern.text;
                    fairness.warnings.push(format!("fairness names the action `{text}`, which is never enabled{why}"));
                }
                for (row, label) in matching {
                    let process = label.and_then(|label| label.process).filter(|_| pattern.process == Process::Each);
                    groups.entry(process).or_default().push(row);
                }
            }
            for (process, rows) in groups {
                memory.grow((2 * size_of::<Set>() * rows.len()) as u64)?;
                rows.into_iter().for_each(|row| fairness.sets_of_rows[row].push(fairness.kinds.len() as Set));
                let id = process.and_then(|process| ids?.id(process)).map(|id| id as u16);
                fairness.kinds.push(Kind { strong: *strong, id });
            }
            fairness.has_strong |= strong;
        }
        Ok(Self { _memory: Some(memory), ..fairness })
    }

    /// One for each named action that is never enabled.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The number of sets.
    #[inline]
    pub(super) fn count(&self) -> usize {
        self.kinds.len()
    }

    #[inline]
    pub(super) fn is_strong(&self, set: Set) -> bool {
        self.kinds[set as usize].strong
    }

    /// The id whose set this is, if renaming moves it.
    #[inline]
    pub(super) fn id(&self, set: Set) -> Option<usize> {
        self.kinds[set as usize].id.map(usize::from)
    }

    /// What `set` is called in `frame`.
    #[inline]
    pub(super) fn renamed(&self, set: Set, frame: &Frame) -> Set {
        match self.id(set).filter(|_| !frame.is_empty()) {
            Some(id) => set + Set::from(frame[id]) - id as Set,
            None => set,
        }
    }

    /// The sets that `edge` is in. A repeat is in none.
    #[inline]
    pub(super) fn taken(&self, edge: Option<usize>) -> &[Set] {
        edge.filter(|_| self.count() > 0).map_or(&[], |edge| &self.sets_of_rows[self.labels.row_of(edge)])
    }

    /// The sets that are enabled in `vertex`, some of them several times.
    #[inline]
    pub(super) fn enabled(&self, graph: &Digraph, vertex: Vertex) -> impl Iterator<Item = Set> {
        self.labels.enabled(graph, vertex).filter_map(|row| self.sets_of_rows.get(row)).flatten().copied()
    }
}

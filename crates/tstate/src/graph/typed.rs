//! The graph that an explorer gives.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use tstate_analysis::cycles::{longest_path, shortest_through};
use tstate_analysis::digraph::Vertex;
use tstate_analysis::state_graph::StateGraph;
use tstate_core::trace::map_states;

use super::attractors::Attractors;
use super::cycles::LimitedCycles;
use super::stored::{GraphStates, Stored};
use super::symmetries::{Preserve, Symmetries};
use crate::any_model::{Bound, Explorable};
use crate::explorer::Explorer;
use crate::pipeline::{Finished, Purpose};
use crate::report::Report;
use crate::{Action, Error, Trace, Value};

/// The report of a search, and its graph if it was complete.
type Explored<'a, S> = (Report<<S as Explorable>::State>, Option<Graph<'a, S>>);

impl<'a, S: Explorable> Explorer<'a, S> {
    /// Explores every reachable state, checking no property, and keeps the edges for analysis.
    ///
    /// # Errors
    /// [`Incomplete`](crate::ErrorKind::Incomplete) if a limit ends the exploration.
    /// [`Unsupported`](crate::ErrorKind::Unsupported) with fingerprints, if a constraint drops a successor, or past
    /// 2^32 - 2 states. Otherwise as for [`run`](Self::run).
    pub fn graph(self) -> Result<Graph<'a, S>, Error> {
        self.explore_graph(false)
    }

    /// As [`graph`](Self::graph), with the action of each edge, which takes four more bytes an edge.
    pub fn labelled_graph(self) -> Result<Graph<'a, S>, Error> {
        self.explore_graph(true)
    }

    /// As [`graph`](Self::graph) or, with `labels`, [`labelled_graph`](Self::labelled_graph), and with the search's report.
    /// A limit is no error here: it leaves no graph, and the report names it.
    pub fn report_and_graph(self, labels: bool) -> Result<Explored<'a, S>, Error> {
        self.explore_with(labels, Finished::whole_graph)
    }

    /// As [`report_and_graph`](Self::report_and_graph) with labels, but a constraint is not refused. If it
    /// [dropped](Report::dropped_by_constraint) any step, the graph has false dead ends and misses cycles, so use it to
    /// draw the states within the constraint and not to judge the system.
    pub fn graph_within_constraint(self) -> Result<Explored<'a, S>, Error> {
        self.explore_with(true, |finished| Ok(finished.graph.take().expect("the run left a graph")))
    }

    fn explore_with(
        self,
        labels: bool,
        take: fn(&mut Finished) -> Result<StateGraph, Error>,
    ) -> Result<Explored<'a, S>, Error> {
        let model = self.system.bind(self.spec);
        let mut finished = self.job.run(model.model(), Purpose::Graph { labels })?;
        let graph = finished.graph.is_some().then(|| take(&mut finished)).transpose()?;
        let stored = graph.map(|graph| Stored::new(graph, &finished, &self.job.options, labels));
        let report = Report::new(finished.outcome, Purpose::Graph { labels }, finished.fields, &*model);
        Ok((report, stored.map(|stored| Graph { model, stored })))
    }

    fn explore_graph(self, labels: bool) -> Result<Graph<'a, S>, Error> {
        let (report, graph) = self.report_and_graph(labels)?;
        graph.ok_or_else(|| report.stopped_by().expect("only a limit leaves no graph").into())
    }
}

/// A state of one [`Graph`]. Ids follow the order of a sequential breadth-first search, at any thread count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(Vertex);

impl StateId {
    /// The position of the state in that order, from zero.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

fn ids(vertices: &[Vertex]) -> impl ExactSizeIterator<Item = StateId> {
    vertices.iter().copied().map(StateId)
}

/// Every reachable state of a [`System`](crate::System), and every edge between them.
///
/// ```
/// use tstate::{Explorer, Sink, System};
///
/// struct Doubling;
///
/// impl System for Doubling {
///     type State = u8;
///
///     fn init(&self, out: &mut Sink<u8>) {
///         out.push(1);
///     }
///
///     fn succ(&self, &n: &u8, out: &mut Sink<u8>) {
///         out.step("double", 2 * n % 12);
///     }
/// }
///
/// let graph = Explorer::new(&Doubling).graph()?;
/// let four = graph.id(&4).unwrap();
/// assert_eq!(graph.predecessors(four)?.map(|id| graph.state(id)).collect::<Vec<_>>(), [2, 8]);
/// assert_eq!(graph.cycles()?.collect::<Result<Vec<_>, _>>()?, [[4, 8, 4]]);
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// # Errors
/// Analyses keep to the explorer's threads, memory limit and cancel switch, and each has its timeout afresh,
/// though all share the deadline of a budget that it was [`within`](Explorer::within). One that meets a limit fails as [`Incomplete`](crate::ErrorKind::Incomplete).
///
/// # Panics
/// A method may panic if it is given the [`StateId`] of another graph.
pub struct Graph<'a, S: Explorable> {
    model: Box<dyn Bound<S::State> + 'a>,
    stored: Stored,
}

impl<S: Explorable> GraphStates<S::State> for &Graph<'_, S> {
    fn stored(&self) -> &Stored {
        &self.stored
    }

    fn state(&self, vertex: Vertex) -> S::State {
        Graph::state(self, StateId(vertex))
    }

    fn vertex(&self, state: &S::State) -> Option<Vertex> {
        self.id(state).map(|id| id.0)
    }
}

impl GraphStates<StateId> for &Stored {
    fn stored(&self) -> &Stored {
        self
    }

    fn state(&self, vertex: Vertex) -> StateId {
        StateId(vertex)
    }

    fn vertex(&self, id: &StateId) -> Option<Vertex> {
        Some(id.0)
    }
}

impl<S: Explorable> Graph<'_, S> {
    /// The number of states.
    pub fn states(&self) -> u64 {
        self.stored.digraph().vertex_count() as u64
    }

    /// The number of edges, self-loops and repeats included.
    pub fn edges(&self) -> u64 {
        self.stored.digraph().edge_count() as u64
    }

    /// Every state, in ascending order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = StateId> + use<S> {
        self.stored.digraph().vertices().map(StateId)
    }

    /// The distinct initial states, which have the first ids.
    pub fn initial(&self) -> impl ExactSizeIterator<Item = StateId> + use<S> {
        self.ids().take(self.stored.graph.initial)
    }

    /// The state that `id` stands for.
    pub fn state(&self, id: StateId) -> S::State {
        self.model.unpack(self.stored.graph.key(id.0))
    }

    /// That state as traces and JSON show it: a struct of named fields.
    pub fn fields(&self, id: StateId) -> Value {
        let mut cursor = self.model.model().cursor(false);
        cursor.load(self.stored.graph.key(id.0));
        cursor.value()
    }

    /// The id of `state`, if it is reachable.
    pub fn id(&self, state: &S::State) -> Option<StateId> {
        self.stored.graph.vertex(self.model.key(state).ok()?.key()).map(StateId)
    }

    /// The successors of a state, as `succ` gave them.
    pub fn successors(&self, id: StateId) -> impl ExactSizeIterator<Item = StateId> {
        ids(self.stored.digraph().successors(id.0))
    }

    /// The successors with their actions. Only a [`labelled_graph`](Explorer::labelled_graph) has actions.
    pub fn steps(&self, id: StateId) -> impl ExactSizeIterator<Item = (Option<&Action>, StateId)> {
        self.stored.digraph().edges(id.0).map(|edge| self.stored.graph.action(edge)).zip(self.successors(id))
    }

    /// The source of each edge into a state, in ascending order. The first call stores the edges a second time.
    pub fn predecessors(&self, id: StateId) -> Result<impl ExactSizeIterator<Item = StateId>, Error> {
        Ok(ids(self.stored.reversed()?.successors(id.0)))
    }

    /// A shortest trace to a state. It has actions whether or not the graph does.
    pub fn trace_to(&self, id: StateId) -> Result<Trace<S::State>, Error> {
        let trace = self.stored.shortest()?.trace(&self.stored.graph, self.model.model(), id.0)?;
        Ok(map_states(trace, |key| self.model.unpack(key.key())))
    }

    /// The strongly connected components, found in parallel and in linear time.
    pub fn components(&self) -> Result<Components<'_>, Error> {
        Ok(Components { stored: &self.stored, components: self.stored.components()? })
    }

    /// The sets of states that no edge leaves.
    pub fn attractors(&self) -> Result<Attractors<'_, S::State>, Error> {
        Attractors::new(Arc::new(self))
    }

    /// Every simple cycle, lazily. There is one at all if there is a first.
    pub fn cycles(&self) -> Result<LimitedCycles<'_, S::State>, Error> {
        LimitedCycles::new(Arc::new(self))
    }

    /// A shortest cycle that starts and ends at a state, if it lies on one. A self-loop does not count.
    pub fn shortest_cycle_through(&self, id: StateId) -> Result<Option<Vec<S::State>>, Error> {
        let cycle = shortest_through(self.stored.digraph(), id.0, &self.stored.budget())?;
        Ok(cycle.map(|cycle| GraphStates::states(&self, &cycle)))
    }

    /// A longest path through the states that are `within` a part, or `None` if that part has a cycle. Self-loops are
    /// ignored.
    pub fn longest_path(&self, within: impl Fn(&S::State) -> bool) -> Result<Option<Vec<S::State>>, Error> {
        let within = |vertex| within(&self.state(StateId(vertex)));
        let path = longest_path(self.stored.digraph(), &within, &self.stored.budget())?;
        Ok(path.map(|path| GraphStates::states(&self, &path)))
    }

    /// The permutations of the states that keep the edges. Labels are ignored, and initial states may move.
    pub fn symmetries(&self) -> Result<Symmetries<'_, S::State>, Error> {
        self.symmetries_preserving(Preserve::new())
    }

    /// The symmetries that also keep what `preserve` names. Labels need a [`labelled_graph`](Explorer::labelled_graph).
    pub fn symmetries_preserving(&self, preserve: Preserve<S::State>) -> Result<Symmetries<'_, S::State>, Error> {
        Symmetries::new(Arc::new(self), preserve)
    }

    /// As [`attractors`](Self::attractors), with ids for states. They take four bytes each, however large a state is.
    pub fn attractors_by_id(&self) -> Result<Attractors<'_, StateId>, Error> {
        Attractors::new(Arc::new(&self.stored))
    }

    /// As [`cycles`](Self::cycles), with ids for states.
    pub fn cycles_by_id(&self) -> Result<LimitedCycles<'_, StateId>, Error> {
        LimitedCycles::new(Arc::new(&self.stored))
    }

    /// As [`symmetries_preserving`](Self::symmetries_preserving), with ids for states.
    pub fn symmetries_by_id(&self, preserve: Preserve<StateId>) -> Result<Symmetries<'_, StateId>, Error> {
        Symmetries::new(Arc::new(&self.stored), preserve)
    }
}

impl<S: Explorable> Debug for Graph<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Graph").field("states", &self.states()).field("edges", &self.edges()).finish_non_exhaustive()
    }
}

/// The strongly connected components of a [`Graph`], numbered from zero in the order of their first states.
pub struct Components<'g> {
    stored: &'g Stored,
    components: &'g tstate_analysis::components::Components,
}

impl Components<'_> {
    /// The number of components, those of a single state included.
    pub fn count(&self) -> usize {
        self.components.count()
    }

    /// The number of the component that holds a state.
    pub fn of(&self, id: StateId) -> usize {
        self.components.of(id.0) as usize
    }

    /// The states of each component, in ascending order. Each call sorts all the states.
    pub fn members(&self) -> Result<impl ExactSizeIterator<Item = Vec<StateId>> + use<>, Error> {
        let members = self.components.members(&self.stored.budget())?;
        Ok((0..members.count() as u32).map(move |component| ids(members.of(component)).collect()))
    }
}

impl Debug for Components<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Components").field("count", &self.count()).finish_non_exhaustive()
    }
}

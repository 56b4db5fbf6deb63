//! The reachable states of a model as a graph, numbered as a sequential breadth-first search would number them.
//!
//! Threads turn blocks of states into their successors and look those up, and then agree on which block met each new
//! one first. So the first states of a graph, and whatever rests on its numbers, are the same at any thread count.

mod batches;
mod builder;
mod claims;
mod edge_data;
mod expander;
mod numbering;
mod replay;
mod request;
mod saving;
mod sharing;
mod tape;
mod targets;

use fixedbitset::FixedBitSet;
use tstate_core::action::Action;
use tstate_core::key::{Key, OwnedKey};
use tstate_core::model::Model;
use tstate_core::search::changed_its_mind;
use tstate_core::trace::Trace;
use tstate_core::{Budget, Error, Reservation, Run, Stop};

use self::builder::Builder;
pub use self::builder::too_large;
pub use self::edge_data::{EdgeNumbers, Permutations};
use self::expander::Expander;
pub use self::expander::{Label, NO_LABEL};
use self::numbering::Numbering;
pub use self::replay::Route;
pub use self::request::{Request, Size, Stage};
pub(crate) use self::tape::Page;
pub use self::tape::Tape;
pub(crate) use self::targets::NO_NUMBER;
use self::targets::Targets;
use crate::digraph::{Digraph, NO_VERTEX, Vertex};
use crate::team::Team;
use crate::vertex_list::VertexList;
use crate::vertex_set::VertexSet;

/// A state graph, or the first part of one.
pub struct StateGraph {
    /// The edges, in the order that `succ` gave them.
    pub digraph: Digraph,
    /// The initial states are the vertices below this.
    pub initial: usize,
    /// The number of states.
    pub states: usize,
    /// The label of each edge, if asked for.
    pub labels: EdgeNumbers,
    /// The actions that are taken, in ascending order.
    pub actions: Vec<Action>,
    /// For each probe that was asked for, the vertices where it is true. Then, for each condition on steps, the
    /// vertices on whose repeat it is.
    pub truths: Vec<VertexSet>,
    /// For each condition on steps, the edges on which it is true.
    pub edge_truths: Vec<FixedBitSet>,
    /// The permutation of each edge, if the folding follows any ids.
    pub permutations: Permutations,
    /// The steps that a constraint dropped, by ascending source. Their labels are known only if asked for.
    pub dropped: VertexList<Label>,
    /// The limit that left states out. The last vertex then stands for all of those, and has no edges.
    pub stopped_by: Option<Stop>,
    /// Whether an earlier run built some of it, so that this one has not evaluated the conditions in every state.
    pub is_resumed: bool,
    numbering: Numbering,
    _memory: Reservation,
}

impl StateGraph {
    /// The graph of the run's model.
    ///
    /// # Errors
    /// If the model fails; `Incomplete` if the budget runs out; [`too_large`] past 2^32 - 3 states.
    pub fn build(run: &Run, request: &Request) -> Result<Self, Error> {
        Ok(Self::build_with(&Team::new(run), request, None)?.0)
    }

    /// This process's share of the same graph, whose edges and labels are on a tape: on disk if the run spills.
    /// It may have more states than a [`Vertex`] can number. Call it inside [`Team::together`].
    pub fn build_on_tape(team: &Team, request: &Request) -> Result<(Self, Tape), Error> {
        let (graph, tape) = Self::build_with(team, request, Some(Tape::new(team.run())?))?;
        Ok((graph, tape.expect("the builder gives the tape back")))
    }

    fn build_with(team: &Team, request: &Request, tape: Option<Tape>) -> Result<(Self, Option<Tape>), Error> {
        let run = team.run();
        let expander = Expander::new(run.model, &run.budget, request);
        let mut builder = Builder::new(team, request, tape)?;
        let is_resumed = if team.count() == 1 {
            builder.number_in_stages(team, &expander)?
        } else {
            builder.number_initial(team)?;
            builder.number_shared(&expander, team)?;
            builder.check_size(run)?;
            false
        };

        let Builder { mut offsets, targets, mut labels, mut dropped, mut tape, mut stopped_by, numbering, .. } =
            builder;
        let mut targets = match targets {
            Targets::Narrow(all) => all,
            // All have gone to the tape.
            Targets::Wide(_) => Vec::new(),
        };
        let (mut actions, mut sorted) = expander.sorted_actions();
        if team.count() > 1 {
            stopped_by = team.any(stopped_by.is_some())?.then_some(Stop::MaxStates);
            let all = sharing::all_actions(&actions, team)?;
            sorted
                .iter_mut()
                .for_each(|label| *label = all.partition_point(|own| *own < actions[*label as usize]) as Label);
            actions = all;
        }
        dropped.values_mut().for_each(|label| *label = sorted.get(*label as usize).copied().unwrap_or(NO_LABEL));
        labels.renumber(&sorted, &run.threads)?;
        if let Some(tape) = &mut tape {
            tape.labels = sorted;
        } else if stopped_by.is_some() {
            let outside = numbering.len() as Vertex;
            targets.iter_mut().filter(|target| **target == NO_VERTEX).for_each(|target| *target = outside);
            offsets.push(targets.len());
        }
        let graph = Self {
            digraph: Digraph::from_parts(offsets, targets),
            initial: builder.initial,
            states: numbering.len(),
            labels,
            actions,
            truths: builder.truths,
            edge_truths: builder.edge_truths,
            permutations: builder.permutations,
            dropped,
            stopped_by,
            is_resumed,
            numbering,
            _memory: builder.memory,
        };
        Ok((graph, tape))
    }

    /// Frees every state but the initial ones, from which a [`Route`] finds those that it needs.
    pub fn forget_states(&mut self, budget: &Budget) -> Result<(), Error> {
        if 2 * self.initial < self.numbering.len() { self.numbering.truncate(self.initial, budget) } else { Ok(()) }
    }

    /// The state of `vertex`.
    pub fn key(&self, vertex: Vertex) -> Key<'_> {
        self.numbering.keys.get(vertex as usize)
    }

    /// The initial state that this process knows by this `number`.
    pub fn initial_key(&self, number: usize) -> Key<'_> {
        self.numbering.keys.get(number)
    }

    /// The vertex of `key`, if it is reachable, in a graph that is not on a tape.
    pub fn vertex(&self, key: Key) -> Option<Vertex> {
        self.numbering.find(key, key.head()).map(|vertex| vertex as Vertex)
    }

    /// The action of `edge`, if it has one and labels were asked for.
    pub fn action(&self, edge: usize) -> Option<&Action> {
        self.actions.get(self.labels.get(edge) as usize)
    }

    /// The run from `start` along `edges`, where `None` repeats the state, in an unreduced graph that has its states.
    /// It has actions whether or not the graph does.
    pub fn trace(
        &self,
        model: &dyn Model,
        start: Vertex,
        edges: impl IntoIterator<Item = Option<usize>>,
        loop_start: Option<usize>,
    ) -> Result<Trace<OwnedKey>, Error> {
        let mut end = start;
        let choice = |edge: Option<usize>| {
            let edge = edge?;
            let source = std::mem::replace(&mut end, self.digraph.target(edge));
            Some(edge - self.digraph.edges(source).start)
        };
        let route =
            Route { start: self.key(start).owned(), choices: edges.into_iter().map(choice).collect(), loop_start };
        let ends_there = route.end(model)? == self.key(end).owned();
        if ends_there { route.trace(model, &Request::default(), &Budget::unlimited()) } else { Err(changed_its_mind()) }
    }
}

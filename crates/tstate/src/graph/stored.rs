//! What the analyses share, whether the graph came from a [`System`](crate::System) or from a closure.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tstate_analysis::components::{Components, components};
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_analysis::shortest::ShortestPaths;
use tstate_analysis::state_graph::{Annotations, StateGraph};
use tstate_core::Budget;
use tstate_core::search::Run;
use tstate_core::threads::Threads;

use crate::job::Job;
use crate::{Error, Stop};

/// A complete graph, the means to analyse it, and the results that several analyses need.
pub(crate) struct Stored {
    pub(crate) graph: StateGraph,
    pub(super) has_labels: bool,
    threads: Threads,
    budget: Budget,
    timeout: Option<Duration>,
    components: OnceLock<Components>,
    reversed: OnceLock<Digraph>,
    shortest: OnceLock<ShortestPaths>,
}

/// A [`Stored`] graph whose vertices stand for states of type `S`.
pub(crate) trait GraphStates<S>: Send + Sync {
    fn stored(&self) -> &Stored;

    fn state(&self, vertex: Vertex) -> S;

    fn vertex(&self, state: &S) -> Option<Vertex>;

    fn states(&self, vertices: &[Vertex]) -> Vec<S> {
        vertices.iter().map(|&vertex| self.state(vertex)).collect()
    }
}

/// Owns the graph of a plain function, and borrows a [`Graph`](super::Graph).
pub(crate) type Shared<'g, S> = Arc<dyn GraphStates<S> + 'g>;

impl Stored {
    /// Explores to the end, or fails.
    pub(crate) fn explore(job: &Job, run: Run, labels: bool) -> Result<Self, Error> {
        let (outcome, graph) = job.graph(&run, &Annotations { labels, ..Annotations::default() })?;
        let graph = graph.ok_or_else(|| outcome.stopped_by.expect("only a limit leaves no graph"))?;
        let Run { threads, budget, .. } = run;
        let timeout = job.options.timeout;
        let (components, reversed, shortest) = Default::default();
        Ok(Self { graph, has_labels: labels, threads, budget, timeout, components, reversed, shortest })
    }

    pub(super) fn digraph(&self) -> &Digraph {
        &self.graph.digraph
    }

    /// The budget of an analysis that starts now.
    pub(super) fn budget(&self) -> Budget {
        self.budget.restarted(self.timeout)
    }

    /// Runs `analysis` on the run's own threads.
    pub(super) fn in_pool<T: Send>(
        &self,
        analysis: impl FnOnce(&Budget) -> Result<T, Stop> + Send,
    ) -> Result<T, Error> {
        Ok(self.threads.pool()?.install(|| analysis(&self.budget()))?)
    }

    /// The value in `cell`, which `analysis` gives on first use. A failure is not remembered.
    pub(super) fn cached<'c, T: Send>(
        &self,
        cell: &'c OnceLock<T>,
        analysis: impl FnOnce(&Budget) -> Result<T, Stop> + Send,
    ) -> Result<&'c T, Error> {
        match cell.get() {
            Some(known) => Ok(known),
            None => self.in_pool(analysis).map(|value| cell.get_or_init(|| value)),
        }
    }

    pub(super) fn components(&self) -> Result<&Components, Error> {
        self.cached(&self.components, |budget| components(self.digraph(), budget))
    }

    pub(super) fn reversed(&self) -> Result<&Digraph, Error> {
        self.cached(&self.reversed, |budget| self.digraph().reversed(budget))
    }

    pub(super) fn shortest(&self) -> Result<&ShortestPaths, Error> {
        self.cached(&self.shortest, |budget| ShortestPaths::new(&self.graph, budget))
    }
}

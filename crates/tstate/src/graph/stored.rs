//! What the analyses share, whether the graph came from a [`System`](crate::System) or from a closure.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tstate_analysis::components::{Components, components};
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_analysis::shortest::ShortestPaths;
use tstate_analysis::state_graph::StateGraph;
use tstate_core::Budget;
use tstate_core::options::Options;
use tstate_core::progress::Phase;
use tstate_core::threads::Threads;

use crate::pipeline::Finished;
use crate::{Error, Stop};

/// A complete graph, the means to analyse it, and the results that several analyses need.
pub(crate) struct Stored {
    pub(crate) graph: StateGraph,
    pub(super) has_labels: bool,
    pub(super) threads: Arc<Threads>,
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
    /// The `graph` of a run that had `options`.
    pub(crate) fn new(graph: StateGraph, finished: &Finished, options: &Options, has_labels: bool) -> Self {
        Self {
            graph,
            has_labels,
            threads: finished.threads.clone(),
            budget: finished.budget.clone(),
            timeout: options.timeout,
            components: OnceLock::new(),
            reversed: OnceLock::new(),
            shortest: OnceLock::new(),
        }
    }

    pub(super) fn digraph(&self) -> &Digraph {
        &self.graph.digraph
    }

    /// The budget of an analysis that starts now.
    pub(super) fn budget(&self) -> Budget {
        self.budget.narrowed(self.timeout, None)
    }

    /// `items`, ended by an error if a limit comes first.
    pub(super) fn limited<I: Iterator>(&self, items: I) -> impl Iterator<Item = Result<I::Item, Error>> + use<I> {
        let budget = self.budget();
        items.scan(false, move |has_failed, item| {
            let result = (!*has_failed).then(|| Ok(budget.check().map(|()| item)?))?;
            *has_failed = result.is_err();
            Some(result)
        })
    }

    /// Runs `analysis` on the run's own threads.
    pub(super) fn in_pool<T: Send>(
        &self,
        phase: Phase,
        analysis: impl FnOnce(&Budget) -> Result<T, Stop> + Send,
    ) -> Result<T, Error> {
        self.budget.enter(phase);
        Ok(self.threads.pool()?.install(|| analysis(&self.budget()))?)
    }

    /// The value in `cell`, which `analysis` gives on first use. A failure is not remembered.
    pub(super) fn cached<'c, T: Send>(
        &self,
        cell: &'c OnceLock<T>,
        phase: Phase,
        analysis: impl FnOnce(&Budget) -> Result<T, Stop> + Send,
    ) -> Result<&'c T, Error> {
        match cell.get() {
            Some(known) => Ok(known),
            None => self.in_pool(phase, analysis).map(|value| cell.get_or_init(|| value)),
        }
    }

    pub(super) fn components(&self) -> Result<&Components, Error> {
        self.cached(&self.components, Phase::Components, |budget| components(self.digraph(), budget))
    }

    pub(super) fn reversed(&self) -> Result<&Digraph, Error> {
        self.cached(&self.reversed, Phase::Reversing, |budget| self.digraph().reversed(budget))
    }

    pub(super) fn shortest(&self) -> Result<&ShortestPaths, Error> {
        self.cached(&self.shortest, Phase::Tracing, |budget| ShortestPaths::new(&self.graph, budget))
    }
}

//! Tests for an implementation, made from its model.

use std::collections::BTreeSet;
use std::fmt::{self, Debug, Formatter};

use tstate_analysis::digraph::Vertex;
use tstate_analysis::state_graph::{Request, StateGraph};
use tstate_analysis::tours::{Cover, Tours};
use tstate_core::constraint::Constrained;
use tstate_core::model::{Probe, describe};
use tstate_core::outcome::Outcome;
use tstate_core::rules::Setting;
use tstate_core::search::changed_its_mind;
use tstate_core::trace::map_states;
use tstate_core::{Run, Stop};

use crate::any_model::{Bound, Explorable};
use crate::explorer::Explorer;
use crate::moves::{Moves, trace_in};
use crate::pipeline::Purpose;
use crate::report::Report;
use crate::{Action, Error, ErrorKind, Phase, Trace};

/// A space of up to this many states is explored beyond the greatest length too, to say exactly what is not covered.
const SMALL_STATES: u64 = 1 << 18;

/// Traces that together [cover](Cover) a model. Each is made when it is asked for.
///
/// ```
/// use tstate::{Cover, Explorer, SavedTrace, Sink, System};
///
/// struct Stack;
///
/// impl System for Stack {
///     type State = u8;
///     fn init(&self, out: &mut Sink<u8>) {
///         out.push(0);
///     }
///     fn succ(&self, &height: &u8, out: &mut Sink<u8>) {
///         out.step("push", (height + 1).min(3));
///         out.step("pop", height.saturating_sub(1));
///     }
/// }
///
/// let suite = Explorer::new(&Stack).tests(Cover::Edges)?;
/// assert_eq!((suite.len(), suite.covered(), suite.is_complete()), (1, 8, true));
/// for trace in suite.traces() {
///     assert!(SavedTrace::new(&trace?).replay(&Stack).is_ok());
/// }
/// # Ok::<(), tstate::Error>(())
/// ```
pub struct TestSuite<'a, S: Explorable> {
    bound: Box<dyn Bound<S::State> + 'a>,
    constraints: Vec<Probe<'a>>,
    cover: Cover,
    /// None, if time or memory ran out before any test was planned.
    plan: Option<(StateGraph, Tours)>,
    report: Report<S::State>,
}

impl<'a, S: Explorable> Explorer<'a, S> {
    /// Makes few, short traces that together take every edge, or whatever else `cover` says. It checks no property.
    ///
    /// [`max_depth`](Self::max_depth) is the greatest length of a test. Without it, that is 100 steps, or twice as many
    /// as the farthest edge needs. The tests stay within any constraint. A limit gives no error, but a suite that is not
    /// [complete](TestSuite::is_complete).
    ///
    /// # Errors
    /// As for [`run`](Self::run). Properties, reductions, fingerprints, checkpoints and clusters are refused.
    pub fn tests(self, cover: Cover) -> Result<TestSuite<'a, S>, Error> {
        let bound = self.system.bind(self.spec);
        let conditions = self.job.bound_constraints(bound.model())?;
        let model = Constrained { inner: bound.model(), conditions: conditions.clone() };
        let run = self.job.start(&model, &self.job.options.budget(), [(Setting::Tests, String::new())])?;
        let mut outcome = Outcome::default();
        let plan = match plan(&run, cover) {
            Ok(plan) => Some(plan),
            Err(error) => {
                let ErrorKind::Incomplete(stop) = error.kind() else { return Err(error) };
                outcome.stopped_by = Some(stop);
                None
            }
        };
        if let Some((graph, tours)) = &plan {
            count(graph, tours, &mut outcome);
        }
        run.stamp(&mut outcome);
        drop(run);
        drop(model);
        let report = Report::new(outcome, Purpose::Graph { labels: true }, None, &*bound);
        Ok(TestSuite { bound, constraints: conditions, cover, plan, report })
    }
}

fn plan(run: &Run, cover: Cover) -> Result<(StateGraph, Tours), Error> {
    run.budget.enter(Phase::Graph);
    let max_states = run.options.max_states;
    let max_depth = run.options.max_depth;
    let build = |max_states, max_depth| {
        StateGraph::build(run, &Request { labels: true, max_states, max_depth, ..Request::default() })
    };
    // What goes wrong beyond the greatest length is no concern of the tests.
    let whole = max_depth.and_then(|_| build(Some(max_states.unwrap_or(u64::MAX).min(SMALL_STATES)), None).ok());
    let graph = whole.filter(|whole| whole.stopped_by.is_none()).map_or_else(|| build(max_states, max_depth), Ok)?;
    run.budget.enter(Phase::Tracing);
    let budget = &run.budget;
    let tours = run.in_pool(|| Tours::new(&graph, cover, max_depth, budget))??;
    Ok((graph, tours))
}

fn count(graph: &StateGraph, tours: &Tours, outcome: &mut Outcome) {
    let drops_steps = |vertex| graph.dropped.of(vertex as usize).next().is_some();
    let is_dead_end = |&vertex: &Vertex| graph.digraph.edges(vertex).is_empty() && !drops_steps(vertex);
    tours.depths.chunk_by(|one, other| one == other).for_each(|level| outcome.levels.push(level.len() as u64));
    outcome.dropped = graph.dropped.len() as u64;
    outcome.edges = graph.digraph.edge_count() as u64 + outcome.dropped;
    outcome.dead_ends = (0..graph.states as Vertex).filter(is_dead_end).count() as u64;
    let interruption = tours.stopped_by.filter(|&stop| stop != Stop::MaxDepth);
    outcome.stopped_by = interruption.or(graph.stopped_by).or(tours.stopped_by);
}

impl<S: Explorable> TestSuite<'_, S> {
    /// The number of tests.
    pub fn len(&self) -> usize {
        self.plan.as_ref().map_or(0, |(_, tours)| tours.count())
    }

    /// Whether there is no test.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of steps of each test.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.plan.iter().flat_map(|(_, tours)| (0..tours.count()).map(|index| tours.get(index).1.len()))
    }

    /// The tests, which are the same at any thread count. [`SavedTrace::new`](crate::SavedTrace::new) makes one ready to
    /// save, or to replay against real code. An item is an error if the model fails when it is asked again.
    pub fn traces(&self) -> impl Iterator<Item = Result<Trace<S::State>, Error>> {
        self.plan
            .iter()
            .flat_map(move |(graph, tours)| (0..tours.count()).map(move |index| self.trace(graph, tours.get(index))))
    }

    fn trace(&self, graph: &StateGraph, (start, choices): (Vertex, &[u32])) -> Result<Trace<S::State>, Error> {
        let model = Constrained { inner: self.bound.model(), conditions: self.constraints.clone() };
        let mut moves = Moves::new(&model);
        let mut steps = vec![moves.start(graph.key(start))?];
        let mut at = start;
        for &choice in choices {
            moves.expand(&graph.key(at).owned())?;
            at = graph.digraph.successors(at)[choice as usize];
            let step = moves.step(choice as usize)?;
            if step.state().key() != graph.key(at) {
                return Err(changed_its_mind());
            }
            steps.push(step);
        }
        Ok(map_states(trace_in(&model, steps)?, |key| self.bound.unpack(key.key())))
    }

    /// How many edges, actions or states the tests cover.
    pub fn covered(&self) -> u64 {
        self.plan.as_ref().map_or(0, |(_, tours)| tours.covered.count_ones(..) as u64)
    }

    /// How many are known and not covered. There may be more beyond a limit.
    pub fn uncovered_count(&self) -> u64 {
        let in_graph = self.plan.as_ref().map_or(0, |(_, tours)| tours.covered.count_zeroes(..));
        (in_graph + self.never_taken().len()) as u64
    }

    /// Each of those in words: an action, a state, or an action and the state from which it is not taken. An action that
    /// the model [declares](crate::Spec::action) and never takes is one.
    pub fn uncovered(&self) -> impl Iterator<Item = Result<String, Error>> {
        let model = self.bound.model();
        let aliases = &model.declared().aliases;
        let action = move |action: &Action| aliases.action(action).to_string();
        let state = move |graph: &StateGraph, vertex| {
            describe(&mut *model.cursor(false), graph.key(vertex)).map(|state| aliases.state(&state).to_string())
        };
        let in_graph = self.plan.iter().flat_map(move |(graph, tours)| {
            let mut source = 0;
            tours.covered.zeroes().map(move |item| match self.cover {
                Cover::Actions => Ok(action(&graph.actions[item])),
                Cover::States => state(graph, item as Vertex),
                _ => {
                    while graph.digraph.edges(source).end <= item {
                        source += 1;
                    }
                    let name = graph.action(item).map_or("an unlabelled step".into(), action);
                    Ok(format!("{name} from {}", state(graph, source)?))
                }
            })
        });
        in_graph.chain(self.never_taken().into_iter().map(move |never| Ok(action(never))))
    }

    /// Those declared actions that are to be covered, and label no edge.
    fn never_taken(&self) -> Vec<&Action> {
        let taken = self.plan.as_ref().map_or(&[][..], |(graph, _)| &graph.actions);
        let declared = self.bound.model().declared().actions.iter().filter(|_| self.cover == Cover::Actions);
        let mut never: Vec<_> = declared.filter(|action| taken.binary_search(action).is_err()).collect();
        never.sort();
        never.dedup();
        never
    }

    /// Whether the tests cover all that any could, within the constraint. It is false if a limit may have left
    /// something out.
    pub fn is_complete(&self) -> bool {
        let knows_all = self.cover == Cover::Actions && self.declares_its_actions();
        self.report.is_complete() || knows_all && self.uncovered_count() == 0
    }

    /// A model that takes an action which it does not declare may have more of those beyond a limit.
    fn declares_its_actions(&self) -> bool {
        let declared: BTreeSet<&Action> = self.bound.model().declared().actions.iter().collect();
        let mut taken = self.plan.iter().flat_map(|(graph, _)| &graph.actions);
        !declared.is_empty() && taken.all(|action| declared.contains(&action))
    }

    /// The size of the graph, and the limit that was met, if one was.
    pub fn report(&self) -> &Report<S::State> {
        &self.report
    }
}

impl<S: Explorable> Debug for TestSuite<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("TestSuite").field("len", &self.len()).field("covered", &self.covered()).finish_non_exhaustive()
    }
}

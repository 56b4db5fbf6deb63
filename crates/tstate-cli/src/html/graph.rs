//! What the picture of a small state graph shows. Most runs keep no graph, so a second, tiny search builds one.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use tstate::internal::Job;
use tstate::{Stop, Verdict};
use tstate_analysis::attractors;
use tstate_analysis::components::components;
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_analysis::state_graph::{Annotations, StateGraph};
use tstate_core::Error;
use tstate_core::key::OwnedKey;
use tstate_core::model::{Model, describe};
use tstate_core::options::Options;
use tstate_core::outcome::Finding;
use tstate_core::search::Run;
use tstate_core::summary::counted;

use super::drawing::{self, Arrow, Node};
use super::markup::{Markup, clipped, put};
use crate::report::Report;

const MOST_STATES: u64 = 128;
/// Parallel edges are one arrow.
const MOST_ARROWS: usize = 512;
const SEARCH_TIME: Duration = Duration::from_secs(10);

pub fn write(page: &mut Markup, report: &Report, model: &dyn Model) {
    page.section("graph", "State graph", |page| {
        let excuse = draw(page, report, model)
            .unwrap_or_else(|error| Some(format!("the search for the whole graph failed: {}", error.message())));
        excuse.iter().for_each(|excuse| page.aside(format_args!("Not drawn: {excuse}.")));
    });
}

/// Draws the graph, or says why not.
fn draw(page: &mut Markup, report: &Report, model: &dyn Model) -> Result<Option<String>, Error> {
    let outcome = report.outcome;
    let too_large = Some(format!("the space has more than {MOST_STATES} states, which is the limit for a picture"));
    if outcome.levels.states() > MOST_STATES {
        return Ok(too_large);
    } else if outcome.stopped_by.is_some_and(Stop::is_limit) {
        return Ok(Some("a limit cut the run short".into()));
    }
    let options = Options {
        threads: Some(1),
        max_states: Some(MOST_STATES),
        timeout: Some(SEARCH_TIME),
        memory_limit_bytes: report.job.options.memory_limit_bytes,
        cancel: report.job.options.cancel.clone(),
        ..Options::default()
    };
    let job = Job { options, ..Job::default() };
    let run = job.start(model)?;
    let graph = match job.graph_within_constraint(&run, &Annotations { labels: true, ..Annotations::default() })? {
        (_, Some(graph)) => graph,
        (second, None) => {
            let other_limit = second.stopped_by.filter(|&stop| stop != Stop::MaxStates);
            return other_limit.map_or(Ok(too_large), |stop| Err(stop.into()));
        }
    };
    let traced = outcome.findings.iter().filter(|finding| finding.trace.is_some() && !report.has_measures());
    let traced = traced.min_by_key(|finding| finding.verdict != Verdict::Violated);
    let arrows = arrows(&graph, traced);
    if graph.initial == 0 {
        return Ok(Some("the model has no state".into()));
    } else if arrows.len() > MOST_ARROWS {
        return Ok(Some(format!("the graph has more than {MOST_ARROWS} arrows, which is the limit for a picture")));
    }
    let (nodes, by_attractors) = nodes(&graph, &run)?;

    put!(page, "<p class='legend'>");
    if !by_attractors {
        put!(page, "<span><i class='initial'></i>initial</span>");
    }
    if graph.dropped.is_empty() {
        put!(page, "<span><i class='a0'></i><i class='a1'></i>minimal attractors</span>");
    }
    put!(page, "<span><u class='back'></u>back or across</span>");
    traced
        .iter()
        .for_each(|finding| put!(page, "<span><u class='traced'></u>trace of {}</span>", clipped(&finding.name, 60)));
    put!(page, "</p>\n");
    drawing::write(page, &nodes, &arrows);
    let mut notes = vec![format!("The whole space: {}.", counted(nodes.len() as u64, "state"))];
    let applicable = [
        (outcome.reductions.any(), "It is drawn without the run's reductions."),
        (by_attractors, "Every state is initial, so the rows lead down to the attractors."),
        (!by_attractors, "The rows are by distance from the start."),
        (!graph.dropped.is_empty(), "A constraint dropped steps, so attractors are not marked."),
        (true, "Point at a state or an arrow for its full text."),
    ];
    notes.extend(applicable.into_iter().filter(|note| note.0).map(|note| note.1.into()));
    page.aside(notes.join(" "));
    Ok(None)
}

fn arrows(graph: &StateGraph, traced: Option<&Finding>) -> Vec<Arrow> {
    let digraph = &graph.digraph;
    let steps = traced.and_then(|finding| finding.trace.as_ref()).map_or(&[][..], |trace| trace.steps());
    let vertex_of = |key: &OwnedKey| digraph.vertices().find(|&vertex| graph.key(vertex).owned() == *key);
    let path: Vec<_> = steps.iter().map(|step| vertex_of(step.state())).collect();
    let mut labels = BTreeMap::<_, Vec<_>>::new();
    for from in digraph.vertices() {
        digraph
            .edges(from)
            .for_each(|edge| labels.entry((from, digraph.target(edge))).or_default().extend(graph.action(edge)));
    }
    let arrow = |((from, to), mut actions): ((Vertex, Vertex), Vec<_>)| {
        actions.sort_unstable();
        actions.dedup();
        let actions = actions.into_iter().map(ToString::to_string).collect();
        let is_traced = path.windows(2).any(|step| step == [Some(from), Some(to)]);
        Arrow { from: from as usize, to: to as usize, actions, is_traced }
    };
    labels.into_iter().map(arrow).collect()
}

/// The nodes, and whether their levels count towards the attractors, since from the start they would all be zero.
fn nodes(graph: &StateGraph, run: &Run) -> Result<(Vec<Node>, bool), Error> {
    let digraph = &graph.digraph;
    let budget = &run.budget;
    let (minimal, reversed) = run.threads.pool()?.install(|| {
        Ok::<_, Stop>((attractors::minimal(digraph, &components(digraph, budget)?, budget)?, digraph.reversed(budget)?))
    })?;
    let by_attractors = graph.initial == digraph.vertex_count() && graph.initial > 1 && graph.dropped.is_empty();
    let levels = if by_attractors {
        let distances = distances(&reversed, minimal.iter().map(|members| members[0]));
        let farthest = distances.iter().copied().max().unwrap_or(0);
        distances.iter().map(|distance| farthest - distance).collect()
    } else {
        distances(digraph, 0..graph.initial as Vertex)
    };
    let mut cursor = run.model.cursor(false);
    let node = |vertex: Vertex| {
        let state = describe(&mut *cursor, graph.key(vertex))?;
        let attractor =
            minimal.iter().position(|members| members.contains(&vertex)).filter(|_| graph.dropped.is_empty());
        let is_initial = (vertex as usize) < graph.initial && !by_attractors;
        Ok(Node { state, level: levels[vertex as usize], is_initial, attractor })
    };
    Ok((digraph.vertices().map(node).collect::<Result<_, Error>>()?, by_attractors))
}

/// The distance of each vertex from `sources`, which must reach them all.
fn distances(digraph: &Digraph, sources: impl Iterator<Item = Vertex>) -> Vec<usize> {
    let mut distances = vec![usize::MAX; digraph.vertex_count()];
    let mut queue: VecDeque<_> = sources.map(|source| (source, 0)).collect();
    while let Some((vertex, distance)) = queue.pop_front() {
        if distances[vertex as usize] == usize::MAX {
            distances[vertex as usize] = distance;
            queue.extend(digraph.successors(vertex).iter().map(|&next| (next, distance + 1)));
        }
    }
    distances
}

//! What the picture of a small state graph shows. Most runs keep no graph, so a second, tiny search builds one.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use tstate::{AnyModel, Cancel, Error, Explorer, Graph, StateId, Stop, Verdict};

use super::drawing::{self, Arrow, Node};
use super::markup::{Markup, clipped, put};
use crate::failure;
use crate::report::{Property, RunReport};
use crate::units::counted;

const MOST_STATES: u64 = 128;
/// Parallel edges are one arrow.
const MOST_ARROWS: usize = 512;
const SEARCH_TIME: Duration = Duration::from_secs(10);

pub fn write(page: &mut Markup, run: &RunReport, cancel: &Cancel) {
    page.section("graph", "State graph", |page| {
        let excuse = failure::catch(|| draw(page, run, cancel))
            .flatten()
            .unwrap_or_else(|error| Some(format!("the search for the whole graph failed: {}", error.message())));
        excuse.iter().for_each(|excuse| page.aside(format_args!("Not drawn: {excuse}.")));
    });
}

/// Draws the graph, or says why not.
fn draw(page: &mut Markup, run: &RunReport, cancel: &Cancel) -> Result<Option<String>, Error> {
    let report = run.report;
    let too_large = Some(format!("the space has more than {MOST_STATES} states, which is the limit for a picture"));
    if report.states() > MOST_STATES {
        return Ok(too_large);
    } else if report.stopped_by().is_some_and(Stop::is_limit) {
        return Ok(Some("a limit cut the run short".into()));
    }
    let explorer = Explorer::new(run.loaded.model).threads(1).max_states(MOST_STATES).timeout(SEARCH_TIME);
    let (second, graph) = explorer.memory_limit_bytes(run.engine_bytes).cancel_on(cancel).graph_within_constraint()?;
    let Some(graph) = graph else {
        let other_limit = second.stopped_by().filter(|&stop| stop != Stop::MaxStates);
        return other_limit.map_or(Ok(too_large), |stop| Err(stop.into()));
    };
    let is_whole = second.dropped_by_constraint() == 0;
    let traced = run.verdicts().iter().filter(|property| property.trace().is_some());
    let traced = traced.min_by_key(|property| property.verdict() != Verdict::Violated);
    let arrows = arrows(&graph, traced);
    if graph.states() == 0 {
        return Ok(Some("the model has no state".into()));
    } else if arrows.len() > MOST_ARROWS {
        return Ok(Some(format!("the graph has more than {MOST_ARROWS} arrows, which is the limit for a picture")));
    }
    let (nodes, by_attractors) = nodes(&graph, is_whole)?;

    put!(page, "<p class='legend'>");
    if !by_attractors {
        put!(page, "<span><i class='initial'></i>initial</span>");
    }
    if is_whole {
        put!(page, "<span><i class='a0'></i><i class='a1'></i>minimal attractors</span>");
    }
    put!(page, "<span><u class='back'></u>back or across</span>");
    traced.iter().for_each(|property| {
        put!(page, "<span><u class='traced'></u>trace of {}</span>", clipped(property.name(), 60))
    });
    put!(page, "</p>\n");
    drawing::write(page, &nodes, &arrows);
    let mut notes = vec![format!("The whole space: {}.", counted(nodes.len() as u64, "state"))];
    let applicable = [
        (report.is_reduced(), "It is drawn without the run's reductions."),
        (by_attractors, "Every state is initial, so the rows lead down to the attractors."),
        (!by_attractors, "The rows are by distance from the start."),
        (!is_whole, "A constraint dropped steps, so attractors are not marked."),
        (true, "Point at a state or an arrow for its full text."),
    ];
    notes.extend(applicable.into_iter().filter(|note| note.0).map(|note| note.1.into()));
    page.aside(notes.join(" "));
    Ok(None)
}

fn arrows(graph: &Graph<AnyModel>, traced: Option<&Property>) -> Vec<Arrow> {
    let steps = traced.and_then(Property::trace).map_or(&[][..], |trace| trace.steps());
    let path: Vec<_> = steps.iter().map(|step| graph.id(step.state())).collect();
    let mut labels = BTreeMap::<_, Vec<_>>::new();
    for from in graph.ids() {
        graph.steps(from).for_each(|(action, to)| labels.entry((from, to)).or_default().extend(action));
    }
    let arrow = |((from, to), mut actions): ((StateId, StateId), Vec<_>)| {
        actions.sort_unstable();
        actions.dedup();
        let actions = actions.into_iter().map(ToString::to_string).collect();
        let is_traced = path.windows(2).any(|step| step == [Some(from), Some(to)]);
        Arrow { from: from.index(), to: to.index(), actions, is_traced }
    };
    labels.into_iter().map(arrow).collect()
}

/// The nodes, and whether their levels count towards the attractors, since from the start they would all be zero.
fn nodes(graph: &Graph<AnyModel>, is_whole: bool) -> Result<(Vec<Node>, bool), Error> {
    let attractors = graph.attractors_by_id()?;
    let minimal: Vec<Vec<_>> = attractors.minimal().filter(|_| is_whole).map(|it| it.members().collect()).collect();
    let initial = graph.initial().len();
    let by_attractors = initial == graph.ids().len() && initial > 1 && is_whole;
    let levels = if by_attractors {
        let distances = distances(minimal.iter().map(|members| members[0]), |id| graph.predecessors(id))?;
        let farthest = distances.values().copied().max().unwrap_or(0);
        distances.into_iter().map(|(id, distance)| (id, farthest - distance)).collect()
    } else {
        distances(graph.initial(), |id| Ok(graph.successors(id)))?
    };
    let node = |(id, level): (StateId, usize)| Node {
        state: graph.fields(id),
        level,
        is_initial: id.index() < initial && !by_attractors,
        attractor: minimal.iter().position(|members| members.contains(&id)),
    };
    Ok((levels.into_iter().map(node).collect(), by_attractors))
}

/// The distance of each state from `sources`, which must reach them all.
fn distances<I: Iterator<Item = StateId>>(
    sources: impl Iterator<Item = StateId>,
    neighbours: impl Fn(StateId) -> Result<I, Error>,
) -> Result<BTreeMap<StateId, usize>, Error> {
    let mut distances = BTreeMap::new();
    let mut queue: VecDeque<_> = sources.map(|source| (source, 0)).collect();
    while let Some((id, distance)) = queue.pop_front() {
        if let Entry::Vacant(unseen) = distances.entry(id) {
            unseen.insert(distance);
            queue.extend(neighbours(id)?.map(|next| (next, distance + 1)));
        }
    }
    Ok(distances)
}

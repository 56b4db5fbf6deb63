//! What the picture of a small state graph shows. Most runs keep no graph, so a second, tiny search builds one.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use tstate::{AnyModel, Cancel, Error, Explorer, Graph, StateId, Stop, Verdict};

use super::drawing::{Arrow, Node, Picture};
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
    if graph.states() == 0 {
        return Ok(Some("the model has no state".into()));
    }
    let attractors = graph.attractors_by_id()?;
    let minimal: Vec<Vec<_>> = attractors.minimal().filter(|_| is_whole).map(|it| it.members().collect()).collect();
    // From the start, every state of such a graph would be at the same distance.
    let by_attractors = graph.initial().len() == graph.ids().len() && graph.states() > 1 && is_whole;
    // The ids of a graph are in breadth-first order.
    let order = if by_attractors { towards(&minimal, &graph)? } else { graph.ids().collect() };
    let arrows = arrows(&graph, &order, traced);
    if arrows.len() > MOST_ARROWS {
        return Ok(Some(format!("the graph has more than {MOST_ARROWS} arrows, which is the limit for a picture")));
    }
    let node = |&id: &StateId| Node {
        state: graph.fields(id),
        is_initial: id.index() < graph.initial().len() && !by_attractors,
        attractor: minimal.iter().position(|members| members.contains(&id)),
    };
    let nodes: Vec<_> = order.iter().map(node).collect();
    let picture = Picture::new(&nodes, &arrows);

    put!(page, "<p class='legend'>");
    if !by_attractors {
        put!(page, "<span><i class='initial'></i>initial</span>");
    }
    if is_whole {
        put!(page, "<span><i class='a0'></i><i class='a1'></i>minimal attractors</span>");
    }
    put!(page, "<span><u class='back'></u>leads back</span>");
    traced.iter().for_each(|property| {
        put!(page, "<span><u class='traced'></u>trace of {}</span>", clipped(property.name(), 60))
    });
    put!(page, "</p>\n");
    picture.write(page);
    let mut notes = vec![format!("The whole space: {}.", counted(nodes.len() as u64, "state"))];
    let applicable = [
        (report.is_reduced(), "It is drawn without the run's reductions."),
        (is_whole && report.dropped_by_constraint() > 0, "It is drawn without the run's constraint."),
        (by_attractors, "Every state is initial, so the picture leads towards the attractors."),
        (!is_whole, "A constraint dropped steps, so attractors are not marked."),
    ];
    notes.extend(applicable.into_iter().filter(|note| note.0).map(|note| note.1.into()));
    if let count @ 1.. = picture.unrouted() {
        notes.push(format!("Drawn faintly, straight and with no label: {}.", counted(count as u64, "long arrow")));
    }
    page.aside(notes.join(" "));
    Ok(None)
}

/// Their ends are positions in `order`.
fn arrows(graph: &Graph<AnyModel>, order: &[StateId], traced: Option<&Property>) -> Vec<Arrow> {
    let steps = traced.and_then(Property::trace).map_or(&[][..], |trace| trace.steps());
    let path: Vec<_> = steps.iter().map(|step| graph.id(step.state())).collect();
    let mut labels = BTreeMap::<_, Vec<_>>::new();
    for from in graph.ids() {
        graph.steps(from).for_each(|(action, to)| labels.entry((from, to)).or_default().extend(action));
    }
    let positions: BTreeMap<_, _> = order.iter().copied().zip(0..).collect();
    let arrow = |((from, to), mut actions): ((StateId, StateId), Vec<_>)| {
        actions.sort_unstable();
        actions.dedup();
        let actions = actions.into_iter().map(ToString::to_string).collect();
        let is_traced = path.windows(2).any(|step| step == [Some(from), Some(to)]);
        Arrow { from: positions[&from], to: positions[&to], actions, is_traced }
    };
    labels.into_iter().map(arrow).collect()
}

/// Every state, with those that are farthest from an attractor first.
fn towards(attractors: &[Vec<StateId>], graph: &Graph<AnyModel>) -> Result<Vec<StateId>, Error> {
    let mut order = Vec::new();
    let mut queue: VecDeque<_> = attractors.iter().map(|members| members[0]).collect();
    while let Some(id) = queue.pop_front() {
        if !order.contains(&id) {
            order.push(id);
            queue.extend(graph.predecessors(id)?);
        }
    }
    order.reverse();
    Ok(order)
}

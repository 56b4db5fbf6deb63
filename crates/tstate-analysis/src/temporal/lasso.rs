//! Turns "a fair loop exists" into a short run. The searches are sequential, so the run never depends on timing.

use fixedbitset::FixedBitSet;
use tstate_core::{Budget, Reservation, Stop};

use super::fair_components::Region;
use super::product::{Node, Product, Step};
use super::structure::GraphPath;
use super::tally::Tally;
use super::threads::{first_frame, frame_after, path_to_pay};
use crate::bits::Bits;
use crate::digraph::{BLOCK, Vertex};

/// A shortest way from one of `starts` to a node of `fair`, then a loop from there that goes greedily to whatever it
/// still owes. `None` if no such node is reached.
pub(super) fn lasso(
    product: &Product,
    starts: impl Iterator<Item = Vertex> + Clone,
    fair: &Bits,
    budget: &Budget,
) -> Result<Option<GraphPath>, Stop> {
    if fair.is_empty() {
        return Ok(None);
    }
    let mut search = Search::new(product, budget)?;
    let Some((start, stem)) = search.path_to_node(starts, |node| fair.has(product.number(node)))? else {
        return Ok(None);
    };
    let entry = stem.last().map_or(start, |step| step.to);

    let group = product.automaton.groups.iter().find(|group| group.states.contains(&entry.state));
    let group = group.expect("a fair node is in an accepting group");
    let region = Region::new(product, group, |index| fair.word(index), budget)?;
    let components = region.components(budget)?;
    let component_of = |node| region.position(node).map(|position| components.of(position));
    let home = component_of(entry);
    let inside = |node| component_of(node) == home;

    let mut tally = Tally::new(product, group);
    let mut cycle = Vec::new();
    let mut at = entry;
    let mut frame = first_frame(product);
    let follows_ids = !frame.is_empty();
    tally.visit(entry.vertex, &frame);
    // Where ids change, the loop must be repeated to close. One round pays all that it owes, and so does each image of it.
    while at != entry || !tally.is_settled() {
        let leg = if let Some(owed) = follows_ids.then(|| tally.owed_set()).flatten() {
            path_to_pay(product, (at, &frame), owed, inside, budget)?
        } else {
            let owing = tally.owes_automaton() || tally.owes_fairness();
            let ends = |step: Step| match owing {
                true => tally.serves_automaton(step) || tally.serves_fairness(step),
                false => step.to == entry,
            };
            search.path_to_step([at], inside, ends)?.map(|(_, leg)| leg)
        };
        for step in leg.expect("a fair component has all that a loop can owe") {
            tally.take(step, &frame);
            frame = frame_after(product, &frame, step);
            tally.visit(step.to.vertex, &frame);
            cycle.push((at.vertex, step.edge));
            at = step.to;
        }
    }
    let sources = std::iter::once(start).chain(stem.iter().map(|step| step.to));
    let stem = sources.zip(&stem).map(|(source, step)| (source.vertex, step.edge)).collect();
    Ok(Some(match follows_ids {
        true => joined(start.vertex, stem, cycle),
        false => shortest_form(start.vertex, stem, cycle, product.reads_steps),
    }))
}

/// The vertex that a step leaves, and its edge.
type Hop = (Vertex, Option<usize>);

/// The same sequence of vertices and the same loop, without the extra rounds that only the automaton needed. If that
/// `reads_steps`, the sequence of edges stays too.
fn shortest_form(start: Vertex, mut stem: Vec<Hop>, mut cycle: Vec<Hop>, reads_steps: bool) -> GraphPath {
    let len = cycle.len();
    let is_period = |&period: &usize| len.is_multiple_of(period) && cycle[period..] == cycle[..len - period];
    cycle.truncate((1..len).find(is_period).unwrap_or(len));
    let shared = stem
        .iter()
        .rev()
        .zip(cycle.iter().rev().cycle())
        .take_while(|(a, b)| a.0 == b.0 && (!reads_steps || a.1 == b.1))
        .count();
    stem.truncate(stem.len() - shared);
    let turn = shared % cycle.len();
    cycle.rotate_right(turn);
    joined(start, stem, cycle)
}

fn joined(start: Vertex, stem: Vec<Hop>, cycle: Vec<Hop>) -> GraphPath {
    GraphPath {
        start,
        loop_start: Some(stem.len()),
        steps: stem.into_iter().chain(cycle).map(|(_, edge)| edge).collect(),
    }
}

/// Breadth-first search in a product. One search after another costs only what each visits.
pub(super) struct Search<'a> {
    product: &'a Product<'a>,
    seen: FixedBitSet,
    /// Each node met, with the position of the one that led to it, or its own position for a start.
    queue: Vec<(Node, usize)>,
    budget: &'a Budget,
    memory: Reservation,
}

/// The first node, and the steps from it.
type Path = (Node, Vec<Step>);

impl<'a> Search<'a> {
    pub fn new(product: &'a Product<'a>, budget: &'a Budget) -> Result<Self, Stop> {
        let len = product.stride * product.automaton.state_count();
        let memory = budget.reserve(len as u64 / 8)?;
        Ok(Self { product, seen: FixedBitSet::with_capacity(len), queue: Vec::new(), budget, memory })
    }

    /// A shortest path, maybe of no steps, to a `goal` from one of `starts` in the automaton's initial state.
    pub fn path_to_node(
        &mut self,
        starts: impl Iterator<Item = Vertex> + Clone,
        goal: impl Fn(Node) -> bool,
    ) -> Result<Option<Path>, Stop> {
        let starts = starts.map(|vertex| Node { vertex, state: 0 });
        match starts.clone().find(|&node| goal(node)) {
            Some(node) => Ok(Some((node, Vec::new()))),
            None => self.path_to_step(starts, |_| true, |step| goal(step.to)),
        }
    }

    /// A shortest path from one of `starts`, through nodes that are `inside`, whose last step `ends` it.
    fn path_to_step(
        &mut self,
        starts: impl IntoIterator<Item = Node>,
        inside: impl Fn(Node) -> bool,
        mut ends: impl FnMut(Step) -> bool,
    ) -> Result<Option<Path>, Stop> {
        let product = self.product;
        self.queue.drain(..).for_each(|(node, _)| self.seen.remove(product.number(node)));
        for node in starts {
            self.seen.insert(product.number(node));
            self.queue.push((node, self.queue.len()));
        }
        let mut next = 0;
        let mut last = None;
        while let Some(&(node, _)) = self.queue.get(next) {
            if next.is_multiple_of(BLOCK) {
                self.budget.check()?;
                self.memory.grow_to((self.seen.len() / 8 + size_of_val(&self.queue[..])) as u64)?;
            }
            product.steps(node, |step| {
                if last.is_some() || !inside(step.to) {
                } else if ends(step) {
                    last = Some(step);
                } else if !self.seen.put(product.number(step.to)) {
                    self.queue.push((step.to, next));
                }
            });
            if let Some(last) = last {
                return Ok(Some(self.path(next, last)));
            }
            next += 1;
        }
        Ok(None)
    }

    /// The way to the node at `position` in the queue, then `last`.
    fn path(&self, mut position: usize, last: Step) -> Path {
        let mut steps = vec![last];
        loop {
            let (node, parent) = self.queue[position];
            if parent == position {
                steps.reverse();
                return (node, steps);
            }
            let mut first = None;
            self.product.steps(self.queue[parent].0, |step| first = first.or((step.to == node).then_some(step)));
            steps.extend(first);
            position = parent;
        }
    }
}

//! Fairness to each process in a graph of representatives, where a process changes its id along an edge.
//!
//! A *thread* is a process followed through those changes (Gyuris and Sistla, 1999). If a loop of a component brings one
//! id back as another, the real component holds every image of a step under that renaming, so it is fair to both or
//! to neither.

use ahash::AHashMap;
use tstate_core::{Budget, Reservation, Stop};

use super::fairness::{Frame, Set};
use super::product::{Node, Product, Step};
use super::tally::Tally;
use crate::digraph::{BLOCK, Meter, reserve};

/// What the target of `step` calls each id of its source.
fn images<'a>(product: &Product<'a>, step: Step) -> &'a Frame {
    let permutations = product.structure.fairness.permutations.zip(step.edge);
    permutations.map_or(&[], |(permutations, edge)| permutations.of(edge))
}

/// The frame of the first vertex of a loop or a component.
pub(super) fn first_frame(product: &Product) -> Vec<u16> {
    (0..product.structure.fairness.permutations.map_or(0, |permutations| permutations.id_count() as u16)).collect()
}

/// The frame of the target of `step`, given that of its source.
pub(super) fn frame_after(product: &Product, frame: &Frame, step: Step) -> Vec<u16> {
    let mut after = frame.to_vec();
    images(product, step).iter().zip(frame).for_each(|(&id, &name)| after[usize::from(id)] = name);
    after
}

/// A frame for each node of a component, by which the first node knows its ids.
pub(super) struct Frames {
    id_count: usize,
    all: Vec<u16>,
    _memory: Reservation,
}

impl Frames {
    pub fn of(&self, member: usize) -> &Frame {
        &self.all[member * self.id_count..][..self.id_count]
    }

    /// Counts a whole component of `size` nodes in `tally`. `node` and `member` convert between them and their numbers.
    pub fn count(
        product: &Product,
        tally: &mut Tally,
        size: usize,
        node: impl Fn(usize) -> Node,
        member: impl Fn(Node) -> Option<usize>,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut threads = first_frame(product);
        let id_count = threads.len();
        let memory = reserve::<u16>(budget, size * (id_count + 5))?;
        let mut frames = Self { id_count, all: threads.repeat(size), _memory: memory };
        let mut is_met = vec![false; size];
        is_met[0] = true;
        let mut pending = vec![0];
        let mut done = 0usize;
        while let Some(source) = pending.pop() {
            done += 1;
            if done.is_multiple_of(BLOCK) {
                budget.check()?;
            }
            tally.visit(node(source).vertex, frames.of(source));
            product.steps(node(source), |step| {
                let Some(target) = member(step.to) else { return };
                tally.take(step, frames.of(source));
                let frame = frame_after(product, frames.of(source), step);
                if std::mem::replace(&mut is_met[target], true) {
                    frame.iter().zip(frames.of(target)).for_each(|(&one, &other)| join(&mut threads, one, other));
                } else {
                    frames.all[target * id_count..][..id_count].copy_from_slice(&frame);
                    pending.push(target);
                }
            });
        }
        if tally.owes_fairness() {
            // Each id points to a lower one, so in this order all come to point to their roots.
            (0..id_count).for_each(|id| threads[id] = threads[usize::from(threads[id])]);
            share(product, tally, &threads);
        }
        Ok(frames)
    }
}

/// Unites the classes of two ids, in a forest whose roots are the least of their trees.
fn join(parents: &mut [u16], one: u16, other: u16) {
    let [one, other] = [one, other].map(|mut id| {
        while parents[usize::from(id)] != id {
            parents[usize::from(id)] = parents[usize::from(parents[usize::from(id)])];
            id = parents[usize::from(id)];
        }
        id
    });
    parents[usize::from(one.max(other))] = one.min(other);
}

/// Credits each set with what was done for the others of its thread. `threads` gives the least id of each id's.
fn share(product: &Product, tally: &mut Tally, threads: &Frame) {
    let fairness = product.structure.fairness;
    let mut sizes = vec![0; threads.len()];
    threads.iter().for_each(|&least| sizes[usize::from(least)] += 1);
    let accounts: Vec<_> = tally.accounts().collect();
    // By the set of a thread's least id: whether any of its sets is taken, and how many are always enabled.
    let mut totals = AHashMap::<Set, (bool, usize)>::new();
    for (set, account) in &accounts {
        let (taken, always_enabled) = totals.entry(fairness.renamed(*set, threads)).or_default();
        *taken |= account.taken;
        *always_enabled += usize::from(account.always_enabled);
    }
    for (set, _) in accounts {
        let Some(id) = fairness.id(set) else { continue };
        let (taken, always_enabled) = totals[&fairness.renamed(set, threads)];
        tally.change(set, |account| {
            account.taken = taken;
            account.always_enabled = always_enabled == sizes[usize::from(threads[id])];
        });
    }
}

/// A shortest path from `start`, through nodes that are `inside`, that takes the set which `frame` calls `owed`, or if
/// that is weakly fair, disables it.
pub(super) fn path_to_pay(
    product: &Product,
    (start, frame): (Node, &Frame),
    owed: Set,
    inside: impl Fn(Node) -> bool,
    budget: &Budget,
) -> Result<Option<Vec<Step>>, Stop> {
    const PLACE_BYTES: usize = 128;
    let fairness = product.structure.fairness;
    let mut inverse = frame.to_vec();
    (0..).zip(frame).for_each(|(id, &name)| inverse[usize::from(name)] = id);
    let mut queue = vec![(start, fairness.renamed(owed, &inverse))];
    let mut ways = AHashMap::from([(queue[0], None)]);
    let mut meter = Meter::new(budget);
    let mut memory = budget.nothing_yet();
    for next in 0.. {
        let Some(&(node, set)) = queue.get(next) else { break };
        meter.step(1)?;
        memory.grow_to((queue.len() * PLACE_BYTES) as u64)?;
        let mut last = None;
        product.steps(node, |step| {
            if last.is_some() || !inside(step.to) {
                return;
            }
            let after = fairness.renamed(set, images(product, step));
            let disables = || !fairness.enabled(product.structure.graph, step.to.vertex).any(|own| own == after);
            if fairness.taken(step.edge).contains(&set) || !fairness.is_strong(set) && disables() {
                last = Some(step);
            } else {
                ways.entry((step.to, after)).or_insert_with_key(|&place| {
                    queue.push(place);
                    Some(((node, set), step))
                });
            }
        });
        if let Some(last) = last {
            let backwards = std::iter::successors(Some(((node, set), last)), |(place, _)| ways[place]);
            let mut steps: Vec<_> = backwards.map(|(_, step)| step).collect();
            steps.reverse();
            return Ok(Some(steps));
        }
    }
    Ok(None)
}

//! Paths in a streamed graph. Sweeps find every node's distance from a goal, and a path goes down those.

use fixedbitset::FixedBitSet;
use tstate_core::peers::garbled;
use tstate_core::{Error, ErrorKind};

use super::elimination::Duties;
use super::sweeper::{Field, Node, OUT, Source, Streamed, Sweeper, Way};
use crate::temporal::automaton::AutomatonComponent;
use crate::temporal::structure::Walk;

/// The distance of a node that is not known to lead to the goal.
const FAR: u32 = OUT - 1;

/// Stands for a repeat in a message.
const REPEAT: u64 = u64::MAX;

/// How many bits of a node's number a field holds at a time.
const DIGIT_BITS: u32 = 31;

/// A path that is known to exist is missed only if its length does not fit in a field.
fn too_long() -> Error {
    Error::new(ErrorKind::Unsupported, format!("a formula is violated, but its lasso has at least {FAR} steps"))
}

/// A path in the making.
struct Path {
    at: Node,
    choices: Vec<Option<usize>>,
    /// For each batch of duties, those that its nodes call for, and those that its steps have done.
    duties: Vec<[u32; 2]>,
}

impl Sweeper<'_> {
    pub(super) fn lasso(&self, starts: &FixedBitSet) -> Result<Option<Walk>, Error> {
        let (reached, _memory) = self.reachable(starts)?;
        let width = self.automaton.state_count();
        for group in &self.automaton.groups {
            let mut field = self.survivors(group, |local, state| reached[local * width + state as usize])?;
            let Some(entry) = self.entry(&mut field)? else { continue };
            let cycle = self.cycle(&mut field, group, entry)?;
            drop(field);
            let is_entry = |local, state| Node { vertex: self.graph.team.vertex(local), state } == entry;
            let mut walk = self.path_to(starts, is_entry)?.ok_or_else(too_long)?;
            walk.loop_start = Some(walk.choices.len());
            walk.choices.extend(cycle);
            return Ok(Some(walk));
        }
        Ok(None)
    }

    /// The first node of a terminal component of `field`. Each node finds the first that it reaches. The last of those
    /// reaches nothing earlier, and all that it reaches must reach it in turn.
    ///
    /// A node's number may not fit in a field, so this goes digit by digit, from the highest. After each, only the nodes
    /// that found the greatest stay in `field`. No step leads out of those.
    fn entry(&self, field: &mut Field) -> Result<Option<Node>, Error> {
        let team = self.graph.team;
        let width = field.states.len();
        let number = |index: usize| team.vertex(index / width) as u64 * width as u64 + (index % width) as u64;
        let last = team.greatest(field.values.iter().rposition(|&value| value != OUT).map(number))?;
        let Some(last) = last else { return Ok(None) };
        let mut found = 0;
        for place in (0..=last.max(1).ilog2() / DIGIT_BITS).rev() {
            field.reset(|index| {
                let digits = number(index) >> (place * DIGIT_BITS);
                if digits >> DIGIT_BITS == found { (digits % (1 << DIGIT_BITS)) as u32 } else { FAR }
            });
            self.relax(field, OUT, |source, value| source.ways.iter().fold(value, |least, way| least.min(way.value)))?;
            let own = field.values.iter().filter(|&&value| value != OUT).max();
            let digit = team.greatest(own.map(|&value| value.into()))?.ok_or_else(garbled)?;
            field.values.iter_mut().filter(|value| u64::from(**value) != digit).for_each(|value| *value = OUT);
            found = found << DIGIT_BITS | digit;
        }
        let state = field.states.start + (found % width as u64) as u32;
        Ok(Some(Node { vertex: (found / width as u64) as usize, state }))
    }

    /// A loop from `entry` that goes to the nearest of what it owes, until it owes nothing and is back.
    fn cycle(&self, field: &mut Field, group: &AutomatonComponent, entry: Node) -> Result<Vec<Option<usize>>, Error> {
        let batches: Vec<_> = Duties::of(*self, group).collect();
        let duties = batches.iter().map(|duties| [duties.needed(0), 0]).collect();
        let mut path = Path { at: entry, choices: Vec::new(), duties };
        loop {
            let owed = batches.iter().zip(&path.duties).map(|(duties, [needed, done])| (duties, needed & !done));
            match owed.into_iter().find(|&(_, owed)| owed != 0) {
                Some((duties, owed)) => {
                    let pays =
                        |source: &Source, way: &Way| duties.done(source, duties.enabled(source), way) & owed != 0;
                    self.measure(field, &pays)?;
                    self.descend(field, &mut path, &batches, &pays)?;
                }
                None if path.at == entry && !path.choices.is_empty() => return Ok(path.choices),
                None => {
                    let returns = |_: &Source, way: &Way| way.to == entry;
                    self.measure(field, &returns)?;
                    self.descend(field, &mut path, &batches, &returns)?;
                }
            }
        }
    }

    /// A shortest path, maybe of no steps, from one of `starts` to a node of this process's that is a `goal`.
    pub(super) fn path_to(
        &self,
        starts: &FixedBitSet,
        goal: impl Fn(usize, u32) -> bool,
    ) -> Result<Option<Walk>, Error> {
        let team = self.graph.team;
        let mut field = self.field(self.states(), |local, state| if goal(local, state) { 0 } else { FAR })?;
        let arrives = |_: &Source, way: &Way| way.value == 0;
        self.relax(&mut field, 0, |source, value| value.min(nearest(source, &arrives).0))?;
        let distances =
            starts.ones().map(|local| [field.values[field.index(local, 0)].into(), team.vertex(local) as u64]);
        let nearest = team.least(distances.min().filter(|&[distance, _]| distance < u64::from(FAR)).map(Vec::from))?;
        let Some(&[distance, start]) = nearest.as_deref() else { return Ok(None) };
        let start = start as usize;
        let mut path = Path { at: Node { vertex: start, state: 0 }, choices: Vec::new(), duties: Vec::new() };
        if distance > 0 {
            self.descend(&mut field, &mut path, &[], &arrives)?;
        }
        Ok(Some(Walk { start, choices: path.choices, loop_start: None }))
    }

    /// Gives each node of `field` the length of a shortest path whose last step `ends` it.
    fn measure(&self, field: &mut Field, ends: &impl Fn(&Source, &Way) -> bool) -> Result<(), Error> {
        field.reset(|_| FAR);
        self.relax(field, 1, |source, value| value.min(nearest(source, ends).0)).map(drop)
    }

    /// Extends `path` down the distances in `field`, up to a step that `ends` it.
    fn descend(
        &self,
        field: &mut Field,
        path: &mut Path,
        batches: &[Duties],
        ends: &impl Fn(&Source, &Way) -> bool,
    ) -> Result<(), Error> {
        let Streamed { tape, team, .. } = self.graph;
        loop {
            let (owner, local) = team.locate(path.at.vertex);
            let indices = Vec::from_iter((owner == team.rank()).then(|| field.index(local, path.at.state)));
            let number = tape.spans.partition_point(|span| span.vertices.end <= local);
            let mut message = None;
            self.update(field, number, &indices, None, &mut |source, value| {
                if let (distance, Some(way)) = nearest(source, ends) {
                    let choice = way.choice.map_or(REPEAT, |choice| choice as u64);
                    let duties = batches.iter().flat_map(|duties| {
                        let enabled = duties.enabled(source);
                        [duties.needed(enabled), duties.done(source, enabled, way)]
                    });
                    let step = [distance.into(), choice, way.to.vertex as u64, way.to.state.into()];
                    message = Some(step.into_iter().chain(duties.map(u64::from)).collect());
                }
                value
            })?;
            let message = team.least(message)?.ok_or_else(too_long)?;
            let (&[distance, choice, vertex, state], duties) = message.split_first_chunk().ok_or_else(garbled)?;
            path.at = Node { vertex: vertex as usize, state: state as u32 };
            path.choices.push((choice != REPEAT).then_some(choice as usize));
            path.duties.as_flattened_mut().iter_mut().zip(duties).for_each(|(so_far, &more)| *so_far |= more as u32);
            if distance == 1 {
                return Ok(());
            }
        }
    }
}

/// The first step of a shortest path from `source` whose last step `ends` it, and that path's length.
#[inline]
fn nearest<'s>(source: &Source<'s>, ends: &impl Fn(&Source, &Way) -> bool) -> (u32, Option<&'s Way>) {
    let distance = |way: &Way| if ends(source, way) { 1 } else { way.value.saturating_add(1).min(FAR) };
    let ways = source.ways.iter().filter(|way| way.value != OUT).map(|way| (distance(way), Some(way)));
    ways.filter(|&(distance, _)| distance < FAR).min_by_key(|&(distance, _)| distance).unwrap_or((FAR, None))
}

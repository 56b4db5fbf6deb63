//! Tests footprints around one state. What an action reads cannot be seen, so it tests what follows from that: actions
//! that are declared independent must not enable or disable each other, and must commute.

use std::collections::BTreeSet;

use ahash::AHashSet;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Successors, blame, expand, guard};
use tstate_core::pack::Shape;
use tstate_core::reductions::symmetric::mix;
use tstate_core::{Budget, Error};

use super::basis::Stubborn;
use super::chooser::Chooser;
use super::goals::{Here, Seed};
use super::relations::{Path, Relations};
use crate::reductions::sample::wrong;

/// A walk through the whole model expands this many states, and stops sooner if it has passed this many by.
const WALK_LENGTH: u64 = 4096;
const WALK_ROOM: usize = 1 << 17;

/// It audits the first so many states in which each action is enabled.
const AUDITS_PER_ACTION: u64 = 16;

/// The steps from a successor.
struct Next {
    successors: Successors,
    steps: Vec<usize>,
}

impl Chooser<'_> {
    /// Audits the state that [`choose`](Self::choose) was last given.
    pub fn audit(&self, cursor: &dyn Cursor, successors: &Successors) -> Result<(), Error> {
        let Stubborn { model, relations, is_audited: true, .. } = self.stubborn else { return Ok(()) };
        let here = Here { cursor, successors, steps: &self.steps };
        let shape = model.shape();
        let mut after = model.cursor(true);
        let mut nexts = Vec::new();
        for (key, &action) in successors.keys.iter().zip(here.steps) {
            let mut successors = Successors::default();
            // A state in which the model fails is the search's to report, if it goes there.
            if expand(&mut *after, key, &mut successors).is_err() {
                return Ok(());
            }
            let steps = successors.actions.iter().map(|&label| relations.action_of(*model, label));
            let steps = steps.collect::<Result<Vec<_>, _>>()?;
            let there = Here { cursor: &*after, successors: &successors, steps: &steps };
            if let Some(fault) = self.stubborn.fault_of_step(action, here, there, &shape) {
                let label = &relations.actions[action].label;
                return Err(wrong(format!("the footprints do not hold: `{label}` {fault}")));
            }
            nexts.push(Next { successors, steps });
        }
        require_commuting(relations, here.steps, &nexts)
    }
}

impl Stubborn<'_> {
    /// Audits states along a walk that ignores the reduction, which a wrong footprint can lead away from all that would
    /// show it. A failure of the model ends the walk, and is the search's to report.
    pub(super) fn audit_walk(&self, budget: &Budget) -> Result<(), Error> {
        let mut seen = AHashSet::new();
        let mut pending = Vec::new();
        let mut newest = 0;
        let mut meet = |keys: &Keys, pending: &mut Vec<OwnedKey>| {
            pending.extend(keys.iter().filter(|key| seen.insert(key.head())).map(Key::owned));
            pending.len() < WALK_ROOM
        };
        _ = self.model.initial(&mut |keys| meet(keys, &mut pending) && pending.len() < WALK_LENGTH as usize);
        let mut cursor = self.model.cursor(true);
        let mut successors = Successors::default();
        let mut chooser = Chooser::new(self);
        let mut times_enabled = vec![0; self.relations.actions.len()];
        for step in (0..WALK_LENGTH).take_while(|_| budget.check().is_ok()) {
            // Go on from the last state if that leads anywhere new, or else from any state that was passed by.
            let start = if newest < pending.len() { newest } else { 0 };
            let Some(offset) = (mix(step, 0) as usize).checked_rem(pending.len() - start) else { break };
            let key = pending.swap_remove(start + offset);
            newest = pending.len();
            if expand(&mut *cursor, key.key(), &mut successors).is_err() || !meet(&successors.keys, &mut pending) {
                break;
            }
            let audited = guard(|| {
                chooser.choose(&*cursor, &successors, &mut [])?;
                let is_wanted = chooser.steps.iter().any(|&action| times_enabled[action] < AUDITS_PER_ACTION);
                chooser.steps.iter().for_each(|&action| times_enabled[action] += 1);
                if is_wanted { chooser.audit(&*cursor, &successors) } else { Ok(()) }
            });
            audited.flatten().map_err(|error| blame(error, &mut *cursor, key.key()))?;
        }
        Ok(())
    }

    /// What `action` does, in going from `here` to `there`, that the footprints rule out.
    fn fault_of_step(&self, action: usize, here: Here, there: Here, shape: &Shape) -> Option<String> {
        let relations = &self.relations;
        let own = &relations.actions[action];
        if let Some(position) = own.needs.iter().position(|need| need.test.is_false(here.cursor)) {
            return Some(format!("is taken here, though its need number {} is false", position + 1));
        }
        if let (Some(path), Shape::Struct(fields)) = (stray_write(shape, &own.writes, here, there), shape) {
            return Some(format!("changes a part of `{}` that it is not declared to write", fields[path[0]].0));
        }
        for &other in here.steps.iter().filter(|other| !there.steps.contains(other)) {
            let other = &relations.actions[other];
            if !relations.contains(&other.disablers, action) {
                return Some(format!("disables `{}`, which is not declared to read what it writes", other.label));
            }
        }
        for &other in there.steps.iter().filter(|other| !here.steps.contains(other)) {
            let other = &relations.actions[other];
            let mut false_needs = other.needs.iter().filter(|need| need.test.is_false(here.cursor)).peekable();
            let is_expected = match false_needs.peek() {
                Some(_) => false_needs.all(|need| relations.contains(&[need.enablers], action)),
                None => relations.contains(&other.disablers, action),
            };
            if !is_expected {
                return Some(format!("enables `{}`, though what that needs and reads rules it out", other.label));
            }
        }
        let is_unforeseen = |goal: &super::Goal| {
            let mut seeds = Vec::new();
            goal.seed(here, relations, &mut seeds);
            // A seed that is disabled stands for its enablers, which were tested above, as were a key's disablers.
            let covers = |seed: &Seed| match *seed {
                Seed::ActionSet(group) => relations.groups[group]
                    .iter()
                    .any(|seed| *seed == action || goal.asks_enabled() && there.steps.contains(seed)),
                Seed::Key => true,
            };
            !seeds.iter().any(covers) && goal.progress(there, relations) > goal.progress(here, relations)
        };
        let (name, _) = self.goals.iter().find(|(_, goal)| guard(|| is_unforeseen(goal)) == Ok(true))?;
        Some(format!("changes {name}, which is not declared to read what it writes"))
    }
}

/// The path of a number that differs between two states, outside `writes`.
fn stray_write(shape: &Shape, writes: &[Path], here: Here, there: Here) -> Option<Path> {
    let mut pending = vec![(Path::new(), shape)];
    while let Some((path, shape)) = pending.pop() {
        let number = here.cursor.field(&path);
        if writes.contains(&path) {
            continue;
        } else if !path.is_empty() && number != there.cursor.field(&path) {
            return Some(path);
        }
        let number = number.unwrap_or(0) as usize;
        let inside = |steps: &[usize]| [&path, steps].concat();
        match shape {
            Shape::Struct(parts) => pending.extend(parts.iter().enumerate().map(|(i, part)| (inside(&[i]), &part.1))),
            Shape::Tuple(parts) => pending.extend(parts.iter().enumerate().map(|(i, part)| (inside(&[i]), part))),
            Shape::Enum(variants) => pending.extend(variants.get(number).map(|part| (inside(&[number]), &part.1))),
            Shape::Array(item, _) | Shape::List(item) | Shape::Set(item) => {
                pending.extend((0..number).map(|i| (inside(&[i]), &**item)));
            }
            Shape::Map(key, value) => {
                pending.extend((0..number).flat_map(|i| [(inside(&[i, 0]), &**key), (inside(&[i, 1]), &**value)]));
            }
            _ => {}
        }
    }
    None
}

/// Whatever `second` then `first` leads to, `first` then `second` must lead to as well, unless they conflict.
fn require_commuting(relations: &Relations, steps: &[usize], nexts: &[Next]) -> Result<(), Error> {
    let mut ends: BTreeSet<(usize, usize, Key)> = BTreeSet::new();
    for (&first, next) in steps.iter().zip(nexts) {
        ends.extend(next.steps.iter().zip(next.successors.keys.iter()).map(|(&second, end)| (first, second, end)));
    }
    let is_wrong = |&&(second, first, end): &&(usize, usize, Key)| {
        steps.contains(&first)
            && !relations.contains(&relations.actions[first].conflicts, second)
            && !ends.contains(&(first, second, end))
    };
    ends.iter().find(is_wrong).map_or(Ok(()), |&(second, first, _)| {
        let [first, second] = [first, second].map(|action| &relations.actions[action].label);
        Err(wrong(format!(
            "the footprints do not hold: `{first}` and `{second}` are declared independent, but their order matters"
        )))
    })
}

//! Builds a stubborn set for one state, with as few enabled actions as a greedy search finds.

use tstate_core::Error;
use tstate_core::model::{Cursor, Successors, guard};

use super::basis::Stubborn;
use super::goals::{Here, Seed};
use super::relations::{ActionSet, Relations};

/// In choosing why an action is disabled, an enabled action that would join the set weighs as much as this many others.
const ENABLED_WEIGHT: usize = 1 << 12;

pub struct Chooser<'a> {
    pub(super) stubborn: &'a Stubborn<'a>,
    /// The action of each successor of the current state.
    pub(super) steps: Vec<usize>,
    seeds: Vec<Seed>,
    set: Closure<'a>,
    best: Vec<usize>,
}

/// A set of small numbers, which can be cut back to an earlier size.
struct Trail {
    has: Vec<bool>,
    list: Vec<usize>,
}

impl Trail {
    fn new(size: usize) -> Self {
        Self { has: vec![false; size], list: Vec::new() }
    }

    #[inline]
    fn insert(&mut self, number: usize) -> bool {
        let is_new = !std::mem::replace(&mut self.has[number], true);
        if is_new {
            self.list.push(number);
        }
        is_new
    }

    fn truncate(&mut self, len: usize) {
        self.list.drain(len..).for_each(|number| self.has[number] = false);
    }
}

/// A stubborn set in the making.
struct Closure<'a> {
    relations: &'a Relations,
    /// The state's enabled actions.
    enabled: Trail,
    /// The members, in the order in which they joined.
    enabled_members: Trail,
    disabled_members: Trail,
    groups: Trail,
    /// The actions that have been tried as the key.
    tried: Trail,
}

/// The sizes of a [`Closure`] at a moment when it was closed.
#[derive(Clone, Copy, Default)]
struct Mark {
    enabled: usize,
    disabled: usize,
    groups: usize,
}

impl Closure<'_> {
    fn mark(&self) -> Mark {
        let [enabled, disabled, groups] =
            [&self.enabled_members, &self.disabled_members, &self.groups].map(|trail| trail.list.len());
        Mark { enabled, disabled, groups }
    }

    fn go_back(&mut self, mark: Mark) {
        self.enabled_members.truncate(mark.enabled);
        self.disabled_members.truncate(mark.disabled);
        self.groups.truncate(mark.groups);
    }

    fn add(&mut self, groups: &[ActionSet]) {
        for &group in groups {
            if self.groups.insert(group) {
                for &action in &self.relations.groups[group] {
                    if self.enabled.has[action] { &mut self.enabled_members } else { &mut self.disabled_members }
                        .insert(action);
                }
            }
        }
    }

    /// Adds what keeps `key` enabled, whatever the actions outside the set do.
    fn add_key(&mut self, key: usize) {
        let relations = self.relations;
        match relations.process_of(key) {
            Some((own, _)) => self.add(&[own]),
            None => self.add(&relations.actions[key].disablers),
        }
    }

    /// Closes the set over the members since `done`. Gives up once `limit` are enabled, or one of them was tried as the
    /// key, whose own set would then be most of this one.
    fn close(&mut self, mut done: Mark, limit: usize, cursor: &dyn Cursor) -> bool {
        let relations = self.relations;
        while self.enabled_members.list.len() < limit {
            // Enabled members go first: they leave no choice, and make the later choices better informed.
            if let Some(&action) = self.enabled_members.list.get(done.enabled) {
                if self.tried.has[action] {
                    return false;
                }
                done.enabled += 1;
                if !self.add_dependencies(action, cursor) {
                    self.add(&relations.actions[action].conflicts);
                }
            } else if let Some(&action) = self.disabled_members.list.get(done.disabled) {
                done.disabled += 1;
                if self.add_dependencies(action, cursor) {
                    continue;
                }
                match self.scapegoat(action, cursor) {
                    Some(enablers) => self.add(&[enablers]),
                    None => self.add(&relations.actions[action].disablers),
                }
            } else {
                return true;
            }
        }
        false
    }

    /// Adds the process of `action` and those that it depends on here, if the model says which they are.
    #[inline]
    fn add_dependencies(&mut self, action: usize, cursor: &dyn Cursor) -> bool {
        let relations = self.relations;
        let Some((own, observer)) = relations.process_of(action) else { return false };
        self.add(&[own]);
        // Each of its actions comes here now, and one can ask for all.
        if relations.groups[own][0] == action {
            let bits = cursor.observe(observer);
            let others = relations.processes.iter().enumerate().filter(|(process, _)| bits >> process & 1 != 0);
            others.for_each(|(_, &(group, _))| self.add(&[group]));
        }
        true
    }

    /// The enablers of that false need of `action` which adds least to the set.
    fn scapegoat(&self, action: usize, cursor: &dyn Cursor) -> Option<ActionSet> {
        let needs = &self.relations.actions[action].needs;
        if let Some(need) = needs.iter().find(|need| self.groups.has[need.enablers] && need.test.is_false(cursor)) {
            return Some(need.enablers);
        }
        let weight = |&action: &usize| match self.enabled.has[action] {
            true => ENABLED_WEIGHT * usize::from(!self.enabled_members.has[action]),
            false => usize::from(!self.disabled_members.has[action]),
        };
        let false_needs = needs.iter().filter(|need| !self.groups.has[need.enablers] && need.test.is_false(cursor));
        false_needs
            .map(|need| need.enablers)
            .min_by_key(|&group| self.relations.groups[group].iter().map(weight).sum::<usize>())
    }
}

impl<'a> Chooser<'a> {
    pub(super) fn new(stubborn: &'a Stubborn<'a>) -> Self {
        let relations = &stubborn.relations;
        let [enabled, enabled_members, disabled_members, tried] = [(); 4].map(|()| Trail::new(relations.actions.len()));
        let groups = Trail::new(relations.groups.len());
        let set = Closure { relations, enabled, enabled_members, disabled_members, groups, tried };
        Self { stubborn, steps: Vec::new(), seeds: Vec::new(), set, best: Vec::new() }
    }

    /// Starts an empty set for the state that has `successors`.
    fn start(&mut self, successors: &Successors) -> Result<(), Error> {
        let Self { stubborn: Stubborn { model, relations, .. }, steps, set, .. } = self;
        set.go_back(Mark::default());
        set.enabled.truncate(0);
        set.tried.truncate(0);
        steps.clear();
        for &label in &successors.actions {
            set.enabled.insert(*steps.push_mut(relations.action_of(*model, label)?));
        }
        Ok(())
    }

    /// Clears `kept` for the successors outside a set whose enabled actions are not `visible`, and of which one stays
    /// enabled whatever the other actions do.
    pub fn choose_invisible(
        &mut self,
        cursor: &dyn Cursor,
        successors: &Successors,
        visible: &[bool],
        kept: &mut [bool],
    ) -> Result<(), Error> {
        self.start(successors)?;
        let Self { stubborn: Stubborn { keeps_everything, .. }, steps, set, best, .. } = self;
        best.clone_from(&set.enabled.list);
        // A closure gives up when it meets an action that was tried.
        best.iter().filter(|&&action| visible[action]).for_each(|&action| _ = set.tried.insert(action));
        for position in 0..set.enabled.list.len() {
            let key = set.enabled.list[position];
            if best.len() == 1 || *keeps_everything || visible[key] {
                continue;
            }
            set.enabled_members.insert(key);
            set.add_key(key);
            if set.close(Mark::default(), best.len(), cursor) {
                best.clone_from(&set.enabled_members.list);
            }
            set.go_back(Mark::default());
            set.tried.insert(key);
        }
        best.iter().for_each(|&action| _ = set.enabled_members.insert(action));
        kept.iter_mut().zip(&*steps).for_each(|(kept, &action)| *kept = set.enabled_members.has[action]);
        Ok(())
    }

    /// Clears `kept` for each of the cursor's `successors` that can wait.
    pub fn choose(&mut self, cursor: &dyn Cursor, successors: &Successors, kept: &mut [bool]) -> Result<(), Error> {
        self.start(successors)?;
        let Self { stubborn: Stubborn { relations, goals, keeps_everything, .. }, steps, seeds, set, best } = self;
        if *keeps_everything {
            return Ok(());
        }

        seeds.clear();
        let here = Here { cursor, successors, steps };
        // Whether an expression with no value here is an error is for the search to say: it may be decided already.
        if guard(|| goals.iter().for_each(|(_, goal)| goal.seed(here, relations, seeds))).is_err() {
            return Ok(());
        }
        for seed in &*seeds {
            if let Seed::ActionSet(group) = seed {
                set.add(&[*group]);
            }
        }
        if !set.close(Mark::default(), set.enabled.list.len(), cursor) {
            return Ok(());
        }

        if seeds.contains(&Seed::Key) {
            let base = set.mark();
            best.clone_from(&set.enabled.list);
            for position in 0..set.enabled.list.len() {
                let key = set.enabled.list[position];
                set.add_key(key);
                if set.close(base, best.len(), cursor) {
                    best.clone_from(&set.enabled_members.list);
                }
                set.go_back(base);
                set.tried.insert(key);
                if best.len() <= base.enabled.max(1) {
                    break;
                }
            }
            best.iter().for_each(|&action| _ = set.enabled_members.insert(action));
        }
        kept.iter_mut().zip(&*steps).for_each(|(kept, &action)| *kept = set.enabled_members.has[action]);
        Ok(())
    }
}

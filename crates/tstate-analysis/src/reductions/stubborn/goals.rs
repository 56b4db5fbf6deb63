//! For each thing that a search looks for, the actions of which any way to it must take one.
//!
//! They depend on the state: to make a conjunction true, it is enough to follow one conjunct that is false now.

use std::collections::BTreeMap;

use tstate_core::action::ActionId;
use tstate_core::model::{Cursor, Successors};
use tstate_core::search::CheckKind;

use super::relations::{ActionSet, Related, Relations};
use crate::expression::{ActionPattern, Comparison, Expr, Process};
use crate::property::{SafetyProperty, Subject};

pub enum Goal {
    /// A state where the condition has this value.
    Truth(Condition, bool),
    /// A greater value, with the actions that might raise it.
    Greater(Subject, ActionSet),
    /// With the actions that might change whether one fails.
    Assertions(ActionSet),
    DeadEnd,
}

pub enum Condition {
    /// With the actions that might make it true, then those that might make it false.
    Atom(Expr, [ActionSet; 2]),
    /// With the actions that match.
    Enabled(Vec<ActionPattern>, ActionSet),
    Dead,
    Not(Box<Condition>),
    /// A chain that ends at the first operand with this value: true for a disjunction, false for a conjunction.
    Chain(bool, Vec<Condition>),
}

/// Some actions that a stubborn set must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seed {
    ActionSet(ActionSet),
    /// Those that might disable one enabled action, whichever that is.
    Key,
}

/// A state with its steps.
#[derive(Clone, Copy)]
pub struct Here<'h> {
    pub cursor: &'h dyn Cursor,
    pub successors: &'h Successors,
    /// The action of each successor.
    pub steps: &'h [usize],
}

/// Whether `subject` rests on a function of the user's that may read anything.
pub fn reads_everything(subject: &Subject, relations: &Relations) -> bool {
    let is_opaque = |observer: &usize| !relations.observers.contains_key(observer);
    match subject {
        Subject::Deadlock => false,
        Subject::Steps(_) | Subject::Moves(_) => true,
        Subject::Observer(observer) => is_opaque(observer),
        Subject::Text(text) => {
            text.tree().leaves().any(|leaf| matches!(leaf, Expr::Proposition(own) if is_opaque(own)))
        }
    }
}

impl Goal {
    pub fn new(SafetyProperty { check, subject }: &SafetyProperty, relations: &mut Relations) -> Self {
        let tree = match subject {
            Subject::Deadlock => return Self::DeadEnd,
            Subject::Steps(_) => unreachable!("partial order is refused with a property of steps"),
            Subject::Observer(observer) | Subject::Moves(observer) => &Expr::Proposition(*observer),
            Subject::Text(text) => text.tree(),
        };
        match check.kind {
            CheckKind::Maximum => Self::Greater(subject.clone(), movers(&[(tree, 1)], relations)[0]),
            kind => Self::Truth(Condition::new(tree, relations), kind == CheckKind::Reachable),
        }
    }

    /// Adds the seeds for a way from `here` to this goal. It evaluates expressions, so it may unwind.
    pub fn seed(&self, here: Here, relations: &Relations, seeds: &mut Vec<Seed>) {
        match self {
            Self::Truth(condition, wanted) => {
                let start = seeds.len();
                if condition.seed(here, relations, seeds) == *wanted {
                    seeds.truncate(start);
                }
            }
            Self::Greater(_, group) | Self::Assertions(group) => seeds.push(Seed::ActionSet(*group)),
            Self::DeadEnd => seeds.push(Seed::Key),
        }
    }

    /// Whether a seed of this goal may be an action that is to be enabled, not one that is to be taken.
    pub fn asks_enabled(&self) -> bool {
        self.leaves().any(|leaf| matches!(leaf, Condition::Enabled(..)))
    }

    /// The operands of its condition that have none themselves.
    fn leaves(&self) -> impl Iterator<Item = &Condition> {
        let mut pending = Vec::from_iter(if let Self::Truth(condition, _) = self { Some(condition) } else { None });
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Condition::Not(operand) => pending.push(operand),
                    Condition::Chain(_, operands) => pending.extend(operands),
                    leaf => return Some(leaf),
                }
            }
        })
    }

    /// Whether its condition reads `dead`, which any action may change.
    pub fn asks_dead(&self) -> bool {
        self.leaves().any(|leaf| matches!(leaf, Condition::Dead))
    }

    /// Adds the actions that may change any other part of its condition.
    pub fn add_changers(&self, relations: &Relations, groups: &mut Vec<ActionSet>) {
        for leaf in self.leaves() {
            match leaf {
                Condition::Atom(_, flippers) => groups.extend(flippers),
                Condition::Enabled(_, actions) => {
                    let actions = relations.groups[*actions].iter().map(|&action| &relations.actions[action]);
                    groups.extend(actions.flat_map(Related::switchers));
                }
                _ => {}
            }
        }
    }

    /// A number that is greater in a state that is nearer to this goal.
    pub fn progress(&self, here: Here, relations: &Relations) -> i128 {
        match self {
            Self::Truth(condition, wanted) => (condition.seed(here, relations, &mut Vec::new()) == *wanted).into(),
            Self::Greater(Subject::Text(text), _) => text.tree().eval(here.cursor, here.successors),
            Self::Greater(Subject::Observer(observer), _) => here.cursor.observe(*observer),
            Self::Assertions(_) => here.successors.failure.is_some().into(),
            Self::Greater(..) | Self::DeadEnd => here.successors.is_dead_end().into(),
        }
    }
}

impl Condition {
    fn new(expr: &Expr, relations: &mut Relations) -> Self {
        match expr {
            Expr::Dead => Self::Dead,
            Expr::Enabled(patterns) => {
                let actions = matching(patterns.iter(), relations).map(|(action, _)| action).collect();
                Self::Enabled(patterns.clone(), relations.group(actions))
            }
            Expr::Not(operand) => Self::Not(Box::new(Self::new(operand, relations))),
            Expr::And(operands) | Expr::Or(operands) => {
                let operands = operands.iter().map(|operand| Self::new(operand, relations));
                Self::Chain(matches!(expr, Expr::Or(_)), operands.collect())
            }
            _ => Self::Atom(expr.clone(), Self::flippers(expr, relations)),
        }
    }

    fn flippers(atom: &Expr, relations: &mut Relations) -> [ActionSet; 2] {
        let terms = match atom {
            Expr::Compare(_, pair) | Expr::Same(pair) => &[(&pair[0], 1), (&pair[1], -1)][..],
            _ => &[(atom, 1)],
        };
        let [up, down] = movers(terms, relations);
        match atom {
            Expr::Compare(Comparison::Greater | Comparison::AtLeast, _) => [up, down],
            Expr::Compare(Comparison::Less | Comparison::AtMost, _) => [down, up],
            _ => [relations.group([&relations.groups[up][..], &relations.groups[down]].concat()); 2],
        }
    }

    /// Gives the value here, and adds the seeds for a way to the other value.
    fn seed(&self, here: Here, relations: &Relations, seeds: &mut Vec<Seed>) -> bool {
        match self {
            Self::Atom(expr, flippers) => {
                let value = expr.eval(here.cursor, here.successors) != 0;
                seeds.push(Seed::ActionSet(flippers[usize::from(value)]));
                value
            }
            Self::Enabled(patterns, actions) => {
                let is_match = |&label: &Option<ActionId>| patterns.iter().any(|pattern| pattern.matches(label));
                let step = here.successors.actions.iter().position(is_match);
                match step.map(|step| &relations.actions[here.steps[step]]) {
                    Some(action) => seeds.extend(action.disablers.iter().copied().map(Seed::ActionSet)),
                    // Nothing outside a stubborn set can enable what is in it.
                    None => seeds.push(Seed::ActionSet(*actions)),
                }
                step.is_some()
            }
            Self::Dead => {
                seeds.push(Seed::Key);
                here.successors.is_dead_end()
            }
            Self::Not(operand) => !operand.seed(here, relations, seeds),
            Self::Chain(decisive, operands) => {
                let start = seeds.len();
                for operand in operands {
                    let own = seeds.len();
                    if operand.seed(here, relations, seeds) == *decisive {
                        seeds.drain(start..own);
                        return *decisive;
                    }
                }
                !decisive
            }
        }
    }
}

/// The actions that have a step that one of `patterns` may take.
fn matching<'r, 'p>(
    patterns: impl Iterator<Item = &'p ActionPattern>,
    relations: &'r Relations,
) -> impl Iterator<Item = (usize, &'r Related)> {
    let patterns: Vec<_> = patterns.collect();
    relations.actions.iter().enumerate().filter(move |(_, Related { id, .. })| {
        patterns.iter().any(|pattern| {
            // The footprint of a bare name also serves its processes.
            let any_process = if let Process::One(process) = pattern.process { process } else { 0 };
            let of_process = ActionId { process: id.process.or(Some(any_process)), ..*id };
            pattern.matches(Some(*id)) || pattern.matches(Some(of_process))
        })
    })
}

/// The actions that might raise a weighted sum, then those that might lower it.
fn movers(terms: &[(&Expr, i128)], relations: &mut Relations) -> [ActionSet; 2] {
    if let Some(changes) = counter_changes(terms, relations) {
        let with_sign = |sign| changes.iter().filter(|(_, change)| change.signum() == sign).map(|(&a, _)| a).collect();
        return [1, -1].map(|sign| relations.group(with_sign(sign)));
    }
    let support: Vec<_> = terms.iter().flat_map(|(term, _)| relations.support(term)).collect();
    let mut groups = vec![relations.writers(&support)];
    for (_, action) in matching(terms.iter().flat_map(|(term, _)| term.actions()), relations) {
        groups.extend(action.switchers());
    }
    groups.sort_unstable();
    groups.dedup();
    [relations.group(groups.iter().flat_map(|&group| &relations.groups[group]).copied().collect()); 2]
}

/// What each action adds to the sum, if every field is a counter and the sum is linear in them.
fn counter_changes(terms: &[(&Expr, i128)], relations: &Relations) -> Option<BTreeMap<usize, i128>> {
    let mut pending = relations.only_counters.then(|| terms.to_vec())?;
    let mut changes = BTreeMap::<usize, i128>::new();
    while let Some((term, weight)) = pending.pop() {
        match (term, term.operands()) {
            (Expr::Constant(_), _) => {}
            (Expr::Field(field), _) => {
                for (action, counter) in &relations.counters[field.path[0]] {
                    let change = changes.entry(*action).or_default();
                    *change = change.checked_add(weight.checked_mul(counter.change.into())?)?;
                }
            }
            (Expr::Sum(_), operands) => pending.extend(operands.iter().map(|operand| (operand, weight))),
            (Expr::Negate(operand), _) => pending.push((operand, weight.checked_neg()?)),
            (Expr::Product(_), [Expr::Constant(factor), other] | [other, Expr::Constant(factor)]) => {
                pending.push((other, weight.checked_mul(*factor)?));
            }
            _ => return None,
        }
    }
    Some(changes)
}

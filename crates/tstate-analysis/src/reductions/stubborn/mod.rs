//! Partial-order reduction by stubborn sets that keep reachability (Valmari, 1991; Schmidt, 1999).
//!
//! In each state, a set of actions is closed so that steps outside it can neither enable one inside, nor be upset by
//! taking one first. It starts from actions of which any way to an answer must take one. The first of those on a
//! shortest way can then be moved to the front, so some kept step always leads nearer. No action can be put off for ever
//! while it matters, and so there is no need to look for cycles, which would depend on the order of the search.

mod audit;
mod basis;
mod chooser;
mod goals;
mod relations;

use tstate_core::model::{Model, guard};
use tstate_core::{Budget, Error};

pub(super) use self::basis::Stubborn;
pub(super) use self::chooser::Chooser;
use self::goals::Goal;
use self::relations::Relations;
use crate::property::SafetyProperty;
use crate::reductions::sample::unsupported;

impl<'a> Stubborn<'a> {
    pub fn new(
        model: &'a dyn Model,
        properties: &[&SafetyProperty],
        assertions: bool,
        full_audit: bool,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let declarations = guard(|| model.reducible().footprints())?.ok_or_else(|| {
            unsupported("partial-order reduction needs to know what each action touches, and the model does not say")
        })?;
        if let Some(reason) = &declarations.refusal {
            return Err(unsupported(format!("partial-order reduction cannot be used, because {reason}")));
        }
        let mut relations = Relations::new(model, &declarations)?;
        let mut goals = Vec::new();
        let mut warnings = declarations.warnings.clone();
        for property in properties {
            let name = format!("`{}`", property.check.name);
            if goals::reads_everything(&property.subject, &relations) {
                warnings.push(format!(
                    "partial order can reduce little for {name}: it rests on a closure whose fields are not declared"
                ));
            }
            goals.push((name, Goal::new(property, &mut relations)));
        }
        if properties.is_empty() {
            goals.push(("a dead end".into(), Goal::DeadEnd));
        }
        if assertions {
            if declarations.assertions.is_none() && declarations.warnings.is_empty() {
                let advice = "partial order can reduce nothing until the footprints say what assertions read, or that \
                              there are none";
                warnings.push(advice.into());
            }
            let support = relations.assertions.clone();
            goals.push(("an assertion".into(), Goal::Assertions(relations.writers(&support))));
        }
        let is_audited = full_audit || !declarations.is_derived;
        let keeps_everything = full_audit && !declarations.is_derived;
        if keeps_everything {
            warnings
                .push("partial order skipped nothing, so that the footprints could be audited in every state".into());
        }
        let stubborn = Self { model, relations, goals, is_audited, keeps_everything, warnings };
        if is_audited && !keeps_everything {
            stubborn.audit_walk(budget)?;
        }
        Ok(stubborn)
    }

    /// For each action, whether it may change a condition that a goal is about.
    pub fn visible(&self) -> Vec<bool> {
        let mut groups = Vec::new();
        self.goals.iter().for_each(|(_, goal)| goal.add_changers(&self.relations, &mut groups));
        groups.sort_unstable();
        groups.dedup();
        let mut visible = vec![false; self.relations.actions.len()];
        groups.iter().flat_map(|&group| &self.relations.groups[group]).for_each(|&action| visible[action] = true);
        if self.goals.iter().any(|(_, goal)| goal.asks_dead()) {
            visible.fill(true);
        }
        visible
    }

    pub fn chooser(&self) -> Chooser<'_> {
        Chooser::new(self)
    }
}

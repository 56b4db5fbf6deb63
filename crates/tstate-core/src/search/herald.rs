//! Tells of each violation once, as soon as a round has found it.

use super::findings::ASSERTIONS;
use super::plan::{CheckKind, Plan};
use crate::model::describe;
use crate::run::Run;
use crate::search_state::tally::Tally;
use crate::violation::Violation;

#[derive(Default)]
pub struct Herald {
    /// By target.
    is_told: Vec<bool>,
}

impl Herald {
    pub fn tell(&mut self, run: &Run, plan: &Plan, tally: &Tally) {
        let Some(listener) = run.on_violation else { return };
        self.is_told.resize(plan.assertion_index() + 1, false);
        for (target, (hit, is_told)) in tally.hits.iter().zip(&mut self.is_told).enumerate() {
            let check = plan.checks.get(target);
            // A state that cannot be shown is an error, which the report will give.
            if let Some(hit) = hit
                && !std::mem::replace(is_told, true)
                && check.is_none_or(|check| check.kind == CheckKind::Invariant)
                && let Ok(state) = describe(&mut *run.model.cursor(false), hit.key.key())
            {
                let property = check.map_or(ASSERTIONS, |check| &check.name).into();
                listener(&Violation {
                    property,
                    depth: hit.depth,
                    state,
                    aliases: run.model.declared().aliases.clone(),
                });
            }
        }
    }
}

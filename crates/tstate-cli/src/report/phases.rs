//! The time that each phase of a run took.

use std::time::Duration;

use serde_json::json;
use tstate::{Budget, Phase};

use crate::output::Output;
use crate::units;

/// The phases before the writing of the result, which is still going on.
pub fn write(budget: &Budget, out: &Output) {
    let mut phases = budget.phases();
    phases.retain(|(phase, _)| *phase != Phase::Writing);
    // These begin within the search, but come before its work.
    phases.sort_by_key(|(phase, _)| !matches!(phase, Phase::Loading | Phase::Starting | Phase::Resuming));
    if out.is_json() {
        let entry =
            |(phase, time): &(Phase, Duration)| json!({"name": phase.to_string(), "seconds": time.as_secs_f64()});
        out.field("phases", Vec::from_iter(phases.iter().map(entry)));
        return;
    }
    let total: Duration = phases.iter().map(|(_, time)| *time).sum();
    let row = |&(phase, time): &(Phase, Duration)| {
        vec![phase.to_string(), units::time(time), format!("{:.1}%", 100.0 * time.div_duration_f64(total))]
    };
    out.table(&["phase", "time", "share"], &Vec::from_iter(phases.iter().map(row)), |column| column == 0);
    out.line("");
}

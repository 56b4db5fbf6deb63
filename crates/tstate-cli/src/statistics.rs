//! Why the space is so big, and whether the run tested anything, as plain data for each kind of report.

use tstate::internal::Job;
use tstate_core::model::Model;
use tstate_core::outcome::Outcome;

use crate::fields::FieldCounter;

/// Each part is there only if it was asked for. The sizes of the levels are in the [`Outcome`].
pub struct Statistics {
    /// How often each action was taken, in the order of the actions.
    pub coverage: Option<Vec<(String, u64)>>,
    /// Whether the model lists its actions. If not, `coverage` cannot know of one that was never taken.
    pub actions_are_declared: bool,
    /// In the order of the state's fields.
    pub fields: Option<Vec<FieldValues>>,
    /// Whether `fields` misses the states that a reduction left out, or that a peer or an earlier run expanded.
    pub fields_are_partial: bool,
}

/// The values that one field took in the expanded states.
pub struct FieldValues {
    /// As in `p[0].level`.
    pub name: String,
    pub distinct: u64,
    /// Whether `distinct` is a count, not an estimate.
    pub exact: bool,
    /// How many values its type allows, if that is known.
    pub possible: Option<u64>,
}

impl Statistics {
    pub fn gather(
        model: &dyn Model,
        job: &Job,
        outcome: &Outcome,
        fields: Option<&FieldCounter>,
        fields_are_partial: bool,
    ) -> Self {
        let coverage = || outcome.coverage.iter().map(|(action, &count)| (action.to_string(), count)).collect();
        // A reduced search skips steps, so it has no coverage, and its outcome warns of that.
        let has_coverage = job.options.coverage && !job.reductions.any();
        let coverage = has_coverage.then(coverage);
        let fields = fields.map(FieldCounter::counts);
        Self { coverage, actions_are_declared: !model.declared().actions.is_empty(), fields, fields_are_partial }
    }

    /// The actions that the model declares and the run never took.
    pub fn never_taken(&self) -> impl Iterator<Item = &str> {
        self.coverage.iter().flatten().filter(|(_, count)| *count == 0).map(|(action, _)| &**action)
    }
}

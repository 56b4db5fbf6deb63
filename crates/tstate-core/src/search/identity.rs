//! What must be the same for two searches to be parts of one: before and after a checkpoint, or on two machines.
//!
//! Checkpoints hold these entries, so their names and forms never change.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::plan::{Check, CheckKind, Plan};
use crate::budget::{Budget, Stop};
use crate::error::ErrorKind;
use crate::model::{Limit, Model, Successors, expand};
use crate::options::Store;
use crate::run::Run;

const SAMPLED_STARTS: usize = 1 << 16;
const WALKS: u64 = 32;
const WALK_STEPS: usize = 128;

impl Run<'_> {
    /// Each entry is what it describes, and its value.
    pub fn identity(&self, plan: &Plan) -> Vec<(&'static str, String)> {
        // Only the model itself can claim that this budget has run out, and the search will report that.
        self.identity_within(plan, &Budget::unlimited()).unwrap_or_default()
    }

    pub(super) fn identity_within(&self, plan: &Plan, budget: &Budget) -> Result<Vec<(&'static str, String)>, Stop> {
        let check = |check: &Check| {
            let kind = match check.kind {
                CheckKind::Invariant => "invariant",
                CheckKind::Reachable => "reachable",
                CheckKind::Maximum => "maximum",
            };
            format!("{kind} {}", serde_json::Value::from(&*check.name))
        };
        let checks = plan.checks.iter().map(check).chain(plan.assertions.then(|| "assertions".into()));
        let mut identity = vec![
            ("model", self.model.declared().identity.clone()),
            (
                "state layout",
                format!("{} in {} bits", self.model.shape().signature(), self.model.description().word_bits),
            ),
            ("store", if self.options.store == Store::Exact { "exact" } else { "fingerprint" }.into()),
            ("property set", checks.collect::<Vec<_>>().join(", ")),
            ("coverage setting", self.options.coverage.to_string()),
        ];
        identity.extend(plan.identity.iter().cloned());
        identity.push(("model behaviour", format!("digest {:016x}", sample_behaviour(self.model, budget)?)));
        Ok(identity)
    }
}

/// A digest of the first initial states and of some fixed walks from them. Code cannot be compared, and people edit a
/// model without renaming it; this catches the edits that show early, which is most of them.
fn sample_behaviour(model: &dyn Model, budget: &Budget) -> Result<u64, Stop> {
    let mix = |digest: u64, number: u64| xxh3_64_with_seed(&number.to_le_bytes(), digest);
    let mut starts = Vec::new();
    // A failure is the search's to report, with a trace. Here it only ends the sample.
    _ = model.initial(&mut |keys| {
        starts.extend(keys.iter().take(SAMPLED_STARTS - starts.len()).map(|key| key.owned()));
        starts.len() < SAMPLED_STARTS
    });
    let mut sample = starts.iter().fold(0, |sample, key| mix(sample, key.key().head()));
    let mut cursor = model.cursor(false);
    let mut successors = Successors { limit: Limit(Some(budget.clone())), ..Successors::default() };
    for walk in 0..if starts.is_empty() { 0 } else { WALKS } {
        sample = mix(sample, walk);
        let mut key = starts[(sample % starts.len() as u64) as usize].clone();
        for _ in 0..WALK_STEPS {
            budget.check()?;
            match expand(&mut *cursor, key.key(), &mut successors).map_err(|error| error.kind()) {
                Ok(()) => {}
                Err(ErrorKind::Incomplete(stop)) => return Err(stop),
                Err(_) => return Ok(sample),
            }
            sample = mix(sample, successors.keys.digest());
            let Some(choice) = sample.checked_rem(successors.keys.len() as u64) else { break };
            key = successors.keys.get(choice as usize).owned();
        }
    }
    Ok(sample)
}

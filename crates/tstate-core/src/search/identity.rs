//! What must be the same for two searches to be parts of one: before and after a checkpoint, or on two machines.
//!
//! Checkpoints hold these entries, so their names and forms never change.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::examiner::digest;
use super::plan::{Check, CheckKind, Plan};
use crate::model::{Model, Successors, expand};
use crate::options::Store;
use crate::run::Run;

const SAMPLED_STARTS: usize = 1 << 16;
const WALKS: u64 = 32;
const WALK_STEPS: usize = 128;

impl Run<'_> {
    /// Each entry is what it describes, and its value.
    pub fn identity(&self, plan: &Plan) -> Vec<(&'static str, String)> {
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
        identity.push(("model behaviour", format!("digest {:016x}", sample_behaviour(self.model))));
        identity
    }
}

/// A digest of the first initial states and of some fixed walks from them. Code cannot be compared, and people edit a
/// model without renaming it; this catches the edits that show early, which is most of them.
fn sample_behaviour(model: &dyn Model) -> u64 {
    let mix = |digest: u64, number: u64| xxh3_64_with_seed(&number.to_le_bytes(), digest);
    let mut starts = Vec::new();
    // A failure is the search's to report, with a trace. Here it only ends the sample.
    _ = model.initial(&mut |keys| {
        starts.extend(keys.iter().take(SAMPLED_STARTS - starts.len()).map(|key| key.owned()));
        starts.len() < SAMPLED_STARTS
    });
    let mut sample = starts.iter().fold(0, |sample, key| mix(sample, key.key().head()));
    let mut cursor = model.cursor(false);
    let mut successors = Successors::default();
    for walk in 0..if starts.is_empty() { 0 } else { WALKS } {
        sample = mix(sample, walk);
        let mut key = starts[(sample % starts.len() as u64) as usize].clone();
        for _ in 0..WALK_STEPS {
            if expand(&mut *cursor, key.key(), &mut successors).is_err() {
                return sample;
            }
            sample = mix(sample, digest(&successors.keys));
            let Some(choice) = sample.checked_rem(successors.keys.len() as u64) else { break };
            key = successors.keys.get(choice as usize).owned();
        }
    }
    sample
}

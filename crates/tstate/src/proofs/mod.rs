//! The typed ends of induction, abstraction and refinement. The work is in `tstate_analysis::proofs`, compiled once.

mod abstraction;
mod induction;
mod refinement;

pub use abstraction::{AbstractReport, Abstraction};
pub use induction::{Counterexample, Induction};
use tstate_core::key::{Key, Keys};
use tstate_core::pack::Overflow;
use tstate_core::typed::Typed;

use crate::job::Job;
use crate::{Error, ErrorKind, System};

/// `map` as a function of packed states.
fn on_keys<S: System, T: System>(
    from: &Typed<S>,
    to: &Typed<T>,
    map: impl Fn(&S::State) -> T::State + Sync,
) -> impl Fn(Key, &mut Keys) -> Result<(), Error> + Sync {
    move |key, images| to.pack_all(&[map(&from.unpack(key))], &mut Overflow::default(), images)
}

/// Refuses each setting that `purpose` would have to ignore, since its verdict could then be taken to cover it.
fn refuse_unused(job: &Job, purpose: &str, takes_constraint: bool) -> Result<(), Error> {
    let settings = [
        (!job.asked.is_empty(), "also check the explorer's properties; run them separately"),
        (!job.fairness.is_empty(), "assume fairness; remove it"),
        (job.constrained && !takes_constraint, "have a constraint, which would hide steps; remove it"),
        (job.cluster.is_some(), "run on a cluster"),
    ];
    match settings.iter().find(|(is_set, _)| *is_set) {
        Some((_, what)) => Err(Error::new(ErrorKind::Unsupported, format!("{purpose} cannot {what}"))),
        None => Ok(()),
    }
}

//! Refinement under a mapping.

use tstate_analysis::proofs::{Mapping, refinement};
use tstate_core::model::Model;
use tstate_core::outcome::Outcome;
use tstate_core::rules::Setting;
use tstate_core::search::Plan;
use tstate_core::typed::Typed;

use super::mapping::on_keys;
use crate::job::{Job, constrained};
use crate::pipeline::Purpose;
use crate::{Error, Explorer, Report, System};

impl<S: System> Explorer<'_, S> {
    /// Checks that the system refines `specification` under `map`, up to stuttering: each initial state maps to an
    /// initial state, and each reachable step maps to a step or to no change.
    ///
    /// ```
    /// use tstate::{Explorer, Sink, System};
    ///
    /// struct Clock(u16);
    ///
    /// impl System for Clock {
    ///     type State = u16;
    ///
    ///     fn init(&self, out: &mut Sink<u16>) {
    ///         out.push(0);
    ///     }
    ///
    ///     fn succ(&self, time: &u16, out: &mut Sink<u16>) {
    ///         out.step("tick", (time + 1) % self.0);
    ///     }
    /// }
    ///
    /// let (minutes, hours) = (Clock(24 * 60), Clock(24));
    /// Explorer::new(&minutes).refines(&hours, |minute| minute / 60)?.assert_holds();
    ///
    /// let report = Explorer::new(&minutes).refines(&Clock(12), |minute| minute / 60)?;
    /// assert_eq!(report.assert_violated("refines").steps().last().unwrap().state(), &(12 * 60));
    /// # Ok::<(), tstate::Error>(())
    /// ```
    ///
    /// The report has one property, `refines`. Its trace is a shortest one, and ends with the step that does not
    /// refine. Labels are not compared. The specification's invariants carry over to the system; its liveness does
    /// not, since the system may stutter for ever.
    ///
    /// # Errors
    /// As for [`run`](Self::run), in either system or in `map`. Properties and fairness given to the explorer are refused.
    ///
    /// # Cost
    /// One search of the system, with any store and limit. The specification is never searched, and may be infinite.
    pub fn refines<T: System>(
        self,
        specification: &T,
        map: impl Fn(&S::State) -> T::State + Sync,
    ) -> Result<Report<S::State>, Error> {
        let specification = Typed::new(specification);
        let model = Typed::with(self.system, self.spec);
        let outcome = check(&self.job, &model, &specification, &on_keys(&model, &specification, map))?;
        Ok(Report::new(outcome, Purpose::Check, None, &model))
    }
}

fn check(job: &Job, model: &dyn Model, specification: &dyn Model, map: &Mapping) -> Result<Outcome, Error> {
    let whole = constrained(model, &job.constraints)?;
    let run = job.start(&whole, &job.options.budget(), [(Setting::Refinement, String::new())])?;
    let identity = vec![("constraint", (!job.constraints.is_empty()).to_string())];
    let plan = Plan { visitor: job.visitor(None), exhaustive: job.exhaustive, identity, ..Plan::default() };
    refinement::check(&run, plan, &constrained(specification, &[])?, map)
}

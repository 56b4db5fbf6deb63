//! Refinement under a mapping.

use tstate_core::model::Model;
use tstate_core::typed::Typed;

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
    /// let minutes = Clock(24 * 60);
    /// let hours = Clock(24);
    /// Explorer::new(&minutes).refines(&hours, |minute| minute / 60)?.assert_holds();
    ///
    /// let report = Explorer::new(&minutes).refines(&Clock(12), |minute| minute / 60)?;
    /// assert_eq!(report.assert_violated("refines").steps().last().unwrap().state(), &(12 * 60));
    /// # Ok::<(), tstate::Error>(())
    /// ```
    ///
    /// The property is called `refines`, and assertions are not checked; [`refinement`](Self::refinement) makes it one among
    /// others. Its trace is a shortest one, and ends with the step that does not
    /// refine. Labels are not compared. The specification's invariants carry over to the system; its liveness does
    /// not, since the system may stutter for ever.
    ///
    /// # Errors
    /// As for [`run`](Self::run), in either system or in `map`.
    ///
    /// # Cost
    /// One search of the system, with any store and limit. The specification is never searched, and may be infinite.
    pub fn refines<T: System>(
        self,
        specification: &T,
        map: impl Fn(&S::State) -> T::State + Sync,
    ) -> Result<Report<S::State>, Error> {
        let mut explorer = self.refinement("refines", specification, map);
        explorer.job.sole_refinement = Some(Typed::new(specification).declared().identity.clone());
        explorer.run()
    }
}

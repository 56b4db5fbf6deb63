//! The settings that reduce the state space.

use super::builder::Explorer;
use crate::any_model::Explorable;

impl<S: Explorable> Explorer<'_, S> {
    /// Keeps one state of each class under the symmetry that the system declares. Traces are still shortest, and are
    /// runs of the system itself.
    ///
    /// ```
    /// use tstate::{Explorer, Pack, Sink, Spec, Symmetric, System};
    ///
    /// #[derive(Clone, Pack, Symmetric)]
    /// struct Lamps(#[symmetric(index = "lamp")] [bool; 30]);
    ///
    /// struct Hall;
    ///
    /// impl System for Hall {
    ///     type State = Lamps;
    ///
    ///     fn init(&self, out: &mut Sink<Lamps>) {
    ///         out.push(Lamps([false; 30]));
    ///     }
    ///
    ///     fn succ(&self, lamps: &Lamps, out: &mut Sink<Lamps>) {
    ///         for i in 0..30 {
    ///             let mut next = lamps.clone();
    ///             next.0[i] ^= true;
    ///             out.step(("switch", i), next);
    ///         }
    ///     }
    ///
    ///     fn declare<'a>(&'a self, spec: &mut Spec<'a, Lamps>) {
    ///         spec.interchangeable("lamp", 30);
    ///     }
    /// }
    ///
    /// let report = Explorer::new(&Hall).symmetry().count()?;
    /// assert_eq!((report.states(), report.unreduced_states()), (31, Some(1 << 30)));
    /// # Ok::<(), tstate::Error>(())
    /// ```
    ///
    /// The run fails with [`WrongDeclaration`](crate::ErrorKind::WrongDeclaration) if an audit shows that the symmetry does not hold. It is
    /// refused if the system declares none, if an expression outside LTL and CTL singles out an id, and for simulation
    /// and graphs.
    pub fn symmetry(mut self) -> Self {
        self.job.reductions.symmetry = true;
        self.spec.wants_portable_form = true;
        self
    }

    /// Follows only one order of the actions that the system's [footprints](crate::Spec::footprints) show to be
    /// independent. Verdicts and maxima stay the same. Counts fall, and a trace may not be shortest.
    ///
    /// The run fails with [`WrongDeclaration`](crate::ErrorKind::WrongDeclaration) if an audit shows that a footprint is wrong. It is refused if
    /// there are none, with a depth limit or a constraint, and for simulation and graphs. CTL, fairness, `X` and
    /// properties of steps are checked without it, and the report says so.
    pub fn partial_order(mut self) -> Self {
        self.job.reductions.partial_order = true;
        self
    }

    /// Tests the declarations behind a reduction on every state, not on a sample. That is much slower: to reach every
    /// state, partial-order reduction by [footprints](crate::Spec::footprints) then skips none.
    pub fn full_audit(mut self) -> Self {
        self.job.reductions.full_audit = true;
        self
    }
}

//! The calls that hunt for violations in a space that no search can finish.

use tstate_core::declared::Term;
use tstate_core::{Error, System};

use super::builder::Explorer;
use crate::any_model::Explorable;
use crate::pipeline::Purpose;
use crate::report::Report;

impl<S: Explorable> Explorer<'_, S> {
    /// Looks for violations by many randomised searches that all differ, in at most 256 MiB a thread.
    ///
    /// It finds violations and reaches goals, and shortens and replays their traces; anything else is unknown. With no
    /// limit on states or time, it ends after 100 million states. It also ends once its searches keep running out of
    /// states. On one thread, one seed gives one result.
    ///
    /// ```
    /// use tstate::{Explorer, Sink, System};
    ///
    /// /// A count that a random walk keeps losing, beside noise that no search can finish.
    /// struct Retries;
    ///
    /// impl System for Retries {
    ///     type State = (u8, u32);
    ///     fn init(&self, out: &mut Sink<(u8, u32)>) {
    ///         out.push((0, 0));
    ///     }
    ///     fn succ(&self, &(retries, noise): &(u8, u32), out: &mut Sink<(u8, u32)>) {
    ///         out.step("retry", (retries.saturating_add(1), noise));
    ///         out.step("succeed", (0, noise));
    ///         (0..32).for_each(|bit| out.step(("flip", bit), (retries, noise ^ 1 << bit)));
    ///     }
    /// }
    ///
    /// let report = Explorer::new(&Retries).invariant("bounded", |&(retries, _)| retries < 50).hunt(0)?;
    /// assert_eq!(report.assert_violated("bounded").steps().len(), 51);
    /// # Ok::<(), tstate::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`run`](Self::run). LTL, CTL, reductions, checkpoints and clusters are refused.
    pub fn hunt(self, seed: u64) -> Result<Report<S::State>, Error> {
        self.finish(Purpose::Hunt { seed })
    }

    /// As [`hunt_guided`](Self::hunt_guided), for an expression such as `"10 - len(queue)"`.
    pub fn hunt_guided_text(mut self, seed: u64, guide: impl Into<String>) -> Result<Report<S::State>, Error> {
        self.job.guide = Some(Term::Text(guide.into()));
        self.hunt(seed)
    }
}

impl<'a, S: System> Explorer<'a, S> {
    /// As [`hunt`](Self::hunt), but each search is best-first: the states with a lower `guide` come first.
    pub fn hunt_guided(
        mut self,
        seed: u64,
        guide: impl Fn(&S::State) -> i64 + Sync + 'a,
    ) -> Result<Report<S::State>, Error> {
        self.job.guide = Some(Term::Observer(self.spec.observer(guide)));
        self.hunt(seed)
    }
}

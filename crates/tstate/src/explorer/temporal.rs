//! The settings for LTL and CTL.

use tstate_core::declared::{Claim, Fairness};

use super::builder::Explorer;
use crate::any_model::Explorable;

/// Liveness and branching time.
///
/// ```
/// use tstate::{Explorer, Sink, System};
///
/// struct Countdown;
///
/// impl System for Countdown {
///     type State = u8;
///
///     fn init(&self, out: &mut Sink<u8>) {
///         out.push(3);
///     }
///
///     fn succ(&self, &n: &u8, out: &mut Sink<u8>) {
///         out.step("wait", n);
///         out.step("count", n.saturating_sub(1));
///     }
/// }
///
/// let explorer = || Explorer::new(&Countdown).proposition("done", |&n| n == 0).ltl("ends", "F done");
/// assert_eq!(explorer().run()?.assert_violated("ends").loop_start(), Some(0));
/// explorer().weak_fair("count").ctl("can end", "AG EF done").run()?.assert_holds();
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// Formulas and actions are read when the run starts, so that is when a mistake in one gives an error. They need the
/// exact store, and a state graph, which the formulas of a run share.
impl<S: Explorable> Explorer<'_, S> {
    /// Checks that an LTL formula, as text or a [`Formula`](crate::Formula), is true on every fair run. A dead end
    /// repeats for ever. A violation comes with a fair lasso.
    pub fn ltl(self, name: impl Into<String>, formula: impl ToString) -> Self {
        self.ask(name, Claim::Ltl(formula.to_string()))
    }

    /// Checks that a CTL formula, as text or a [`Formula`](crate::Formula), is true in every initial state. A path stops
    /// at a dead end. The verdict comes with a path for the outermost operator, where one can show it.
    pub fn ctl(self, name: impl Into<String>, formula: impl ToString) -> Self {
        self.ask(name, Claim::Ctl(formula.to_string()))
    }

    /// Excludes runs where `actions` are from some point always enabled and never taken.
    ///
    /// `prepare` is every step of that name, `prepare(2)` one process's, and `prepare(*)` each process's separately.
    /// `*` stands for any name, and `send, receive` is one group.
    pub fn weak_fair(mut self, actions: impl Into<String>) -> Self {
        self.job.fairness.push(Fairness { strong: false, actions: actions.into() });
        self
    }

    /// Excludes runs where `actions`, written as for [`weak_fair`](Self::weak_fair), are enabled infinitely often and
    /// taken finitely often.
    pub fn strong_fair(mut self, actions: impl Into<String>) -> Self {
        self.job.fairness.push(Fairness { strong: true, actions: actions.into() });
        self
    }

    /// Looks for lassos during the search, and ends it once every formula is decided and one is violated. A violation
    /// near the start is then found at once, however large the model.
    pub fn early(mut self) -> Self {
        self.job.early = true;
        self
    }

    /// Makes LTL judge only the fair runs that never leave the constraint. A step that it drops still counts as
    /// enabled. If there is no such run, the verdict is unknown.
    pub fn within_constraint(mut self) -> Self {
        self.job.within_constraint = true;
        self
    }

    /// Checks formulas as if the graph did not fit in memory, so that tests can do that with small ones.
    #[doc(hidden)]
    pub fn streamed(mut self) -> Self {
        self.job.streamed = true;
        self
    }

    /// Checks formulas as if a vertex had only this many `bits`, and numbers those on a tape from 2^32 - 2^`bits`. So
    /// tests can do with small graphs what one of over 2^32 states does.
    #[doc(hidden)]
    pub fn vertex_bits(mut self, bits: u32) -> Self {
        self.job.lost_bits = u32::BITS - bits.clamp(1, u32::BITS);
        self
    }

    /// Lets every state also repeat, which is no action. It affects only LTL.
    pub fn stutter(mut self) -> Self {
        self.job.stutter = true;
        self
    }
}

//! Peterson's filter lock ("Myths About the Mutual Exclusion Problem", 1981), with one test a step.

use tstate::{Pack, Sink, Spec, System};

/// `N` processes, at least two, that compete for one critical section.
///
/// Every step of process `i` is the action `step(i)`, so weak fairness of `step(*)` lets each process run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<const N: usize>;

/// Where a process is in its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub enum Pc {
    /// It does not want the lock.
    Idle,
    /// It is about to make itself the victim of its level.
    Yielding,
    /// It tests the processes one by one.
    Waiting,
    /// It holds the lock.
    Critical,
}

/// The processes' variables and the shared ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub struct State<const N: usize> {
    /// Where each process is.
    pub pc: [Pc; N],
    /// The level that each process has reached.
    #[pack(max = N - 1)]
    pub level: [u8; N],
    /// How many processes each has tested at its level.
    #[pack(max = N)]
    pub tested: [u8; N],
    /// The last process to arrive at each level.
    #[pack(max = N - 1)]
    pub victim: [u8; N],
}

impl<const N: usize> State<N> {
    /// The invariant: at most one process holds the lock.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        self.pc.iter().filter(|&&pc| pc == Pc::Critical).count() <= 1
    }
}

impl<const N: usize> System for Filter<N> {
    type State = State<N>;

    fn init(&self, out: &mut Sink<State<N>>) {
        out.push(State { pc: [Pc::Idle; N], level: [0; N], tested: [0; N], victim: [0; N] });
    }

    fn succ(&self, s: &State<N>, out: &mut Sink<State<N>>) {
        for i in 0..N {
            let level = usize::from(s.level[i]);
            let other = usize::from(s.tested[i]);
            let mut next = *s;
            match s.pc[i] {
                Pc::Idle => (next.pc[i], next.level[i]) = (Pc::Yielding, 1),
                Pc::Yielding => (next.pc[i], next.victim[level]) = (Pc::Waiting, i as u8),
                Pc::Waiting if other < N => {
                    if other != i && s.level[other] >= s.level[i] && usize::from(s.victim[level]) == i {
                        continue;
                    }
                    next.tested[i] += 1;
                }
                Pc::Waiting if level == N - 1 => (next.pc[i], next.tested[i]) = (Pc::Critical, 0),
                Pc::Waiting => (next.pc[i], next.tested[i], next.level[i]) = (Pc::Yielding, 0, s.level[i] + 1),
                Pc::Critical => (next.pc[i], next.level[i]) = (Pc::Idle, 0),
            }
            out.step(("step", i), next);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State<N>>) {
        spec.identity(format!("filter:{N}"))
            .no_assertions()
            .proposition("started", |s| s.pc[0] != Pc::Idle)
            .proposition("entered", |s| s.pc[0] == Pc::Critical)
            .invariant("mutual-exclusion", State::is_exclusive);
        for i in 0..N {
            spec.action(("step", i));
        }
    }
}

//! Two-phase commit, after Gray and Lamport's "Consensus on Transaction Commit" (2006).

use tstate::{Pack, Sink, Spec, Symmetric, System};

/// A coordinator and `N` resource managers. There are 6^N + 4^N + 2^N states, in
/// C(N+5, 5) + C(N+3, 3) + N + 1 classes under renaming of the managers.
#[derive(Clone, Copy, Debug, Default)]
pub struct TwoPhase<const N: usize>;

/// What a resource manager has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
#[non_exhaustive]
pub enum Manager {
    /// It has not voted.
    Working,
    /// It has promised to commit if told to.
    Prepared,
    /// It has committed.
    Committed,
    /// It has aborted.
    Aborted,
}

/// What the coordinator has decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
#[non_exhaustive]
pub enum Coordinator {
    /// Nothing yet.
    Undecided,
    /// To commit.
    Committed,
    /// To abort.
    Aborted,
}

/// The participants and the messages, which stay once sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack, Symmetric)]
#[non_exhaustive]
pub struct State<const N: usize> {
    /// The resource managers.
    #[symmetric(index = "manager")]
    pub rm: [Manager; N],
    /// The coordinator, or transaction manager.
    pub tm: Coordinator,
    /// The managers that the coordinator has heard from.
    #[symmetric(index = "manager")]
    pub heard: [bool; N],
    /// The managers that have sent "prepared".
    #[symmetric(index = "manager")]
    pub prepared_sent: [bool; N],
    /// Whether "commit" has been sent.
    pub commit_sent: bool,
    /// Whether "abort" has been sent.
    pub abort_sent: bool,
}

impl<const N: usize> State<N> {
    /// The invariant: no manager has committed while another has aborted.
    #[inline]
    pub fn is_consistent(&self) -> bool {
        !(self.rm.contains(&Manager::Committed) && self.rm.contains(&Manager::Aborted))
    }

    #[inline]
    fn with_manager(mut self, i: usize, manager: Manager) -> Self {
        self.rm[i] = manager;
        self
    }
}

impl<const N: usize> System for TwoPhase<N> {
    type State = State<N>;

    fn init(&self, out: &mut Sink<State<N>>) {
        out.push(State {
            rm: [Manager::Working; N],
            tm: Coordinator::Undecided,
            heard: [false; N],
            prepared_sent: [false; N],
            commit_sent: false,
            abort_sent: false,
        });
    }

    fn succ(&self, s: &State<N>, out: &mut Sink<State<N>>) {
        let undecided = s.tm == Coordinator::Undecided;
        if undecided && s.heard == [true; N] {
            out.step("commit", State { tm: Coordinator::Committed, commit_sent: true, ..*s });
        }
        if undecided {
            out.step("abort", State { tm: Coordinator::Aborted, abort_sent: true, ..*s });
        }
        for i in 0..N {
            if undecided && s.prepared_sent[i] {
                let mut next = *s;
                next.heard[i] = true;
                out.step(("hear", i), next);
            }
            if s.rm[i] == Manager::Working {
                let mut next = s.with_manager(i, Manager::Prepared);
                next.prepared_sent[i] = true;
                out.step(("prepare", i), next);
                out.step(("refuse", i), s.with_manager(i, Manager::Aborted));
            }
            if s.commit_sent {
                out.step(("obey_commit", i), s.with_manager(i, Manager::Committed));
            }
            if s.abort_sent {
                out.step(("obey_abort", i), s.with_manager(i, Manager::Aborted));
            }
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State<N>>) {
        spec.identity(format!("two-phase:{N}"))
            .no_assertions()
            .interchangeable("manager", N)
            .process_type("*", Some("manager"))
            .proposition("all_committed", |s| s.rm == [Manager::Committed; N])
            .proposition("all_aborted", |s| s.rm == [Manager::Aborted; N])
            .invariant("consistent", State::is_consistent)
            .action("commit")
            .action("abort");
        for name in ["hear", "prepare", "refuse", "obey_commit", "obey_abort"] {
            for i in 0..N {
                spec.action((name, i));
            }
        }
    }
}

//! Leader election on a one-way ring, after Chang and Roberts (1979).

use tstate::{Pack, Sink, Spec, System};

/// The most processes that a state has room for.
pub(crate) const MAX_PROCESSES: u8 = 15;

/// A ring that starts from every arrangement of the ids 1 … n.
///
/// It declares no fairness: it needs none, unless it may stutter, and then weak fairness of `pass` is enough.
#[derive(Clone, Copy, Debug)]
pub struct ChangRoberts {
    n: u8,
}

/// A process's part in the election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub enum Role {
    /// It may still win.
    Active,
    /// It has seen a higher id, and only forwards.
    Passive,
    /// Its own id has come round.
    Leader,
}

/// One member of the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub struct Process {
    /// Its id, which never changes.
    #[pack(min = 1, max = MAX_PROCESSES)]
    pub id: u8,
    /// Its part.
    pub role: Role,
    /// The id that it has yet to hand on.
    #[pack(min = 1, max = MAX_PROCESSES)]
    pub held: Option<u8>,
}

/// The ring.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub struct State {
    /// The processes. Each sends to the next, and the last to the first.
    pub p: Vec<Process>,
}

impl State {
    /// The ids of the leaders.
    pub fn leaders(&self) -> impl Iterator<Item = u8> {
        self.p.iter().filter(|process| process.role == Role::Leader).map(|process| process.id)
    }
}

impl ChangRoberts {
    /// A ring of `n` processes. More than 15 ends a run with a range error.
    pub fn new(n: u8) -> Self {
        Self { n }
    }
}

/// The arrangement after `ids` in dictionary order.
fn next_arrangement(ids: &[u8]) -> Option<Vec<u8>> {
    let pivot = ids.windows(2).rposition(|pair| pair[0] < pair[1])?;
    let mut next = ids.to_vec();
    next.swap(pivot, ids.iter().rposition(|&id| id > ids[pivot])?);
    next[pivot + 1..].reverse();
    Some(next)
}

impl System for ChangRoberts {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        let arrangements = std::iter::successors(Some(Vec::from_iter(1..=self.n)), |ids| next_arrangement(ids));
        let start = |id| Process { id, role: Role::Active, held: Some(id) };
        out.extend(arrangements.map(|ids| State { p: ids.into_iter().map(start).collect() }));
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        for (i, sender) in s.p.iter().enumerate() {
            let Some(id) = sender.held else { continue };
            let mut next = s.clone();
            next.p[i].held = None;
            let receiver = &mut next.p[(i + 1) % s.p.len()];
            if receiver.role == Role::Passive || id > receiver.id {
                receiver.role = Role::Passive;
                receiver.held = receiver.held.max(Some(id));
            } else if id == receiver.id {
                receiver.role = Role::Leader;
            }
            out.step(("pass", i), next);
        }
    }

    fn is_proper_end(&self, s: &State) -> bool {
        s.leaders().next().is_some()
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.identity(format!("chang-roberts:{}", self.n))
            .no_assertions()
            .proposition("elected", |s| s.leaders().next().is_some())
            .invariant("only-the-highest-leads", |s| s.leaders().all(|id| id == self.n))
            .ltl("eventually-a-leader", "F elected");
        for i in 0..self.n {
            spec.action(("pass", i));
        }
    }
}

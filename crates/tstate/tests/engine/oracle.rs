//! A breadth-first search with a queue and a `BTreeMap`. It shares no code with the engine.

use std::collections::BTreeMap;
use std::fmt::Debug;

use tstate::{Action, Report, System, Trace};

pub type Path<S> = Vec<(Option<Action>, S)>;

pub struct Naive<S> {
    /// In the order met, each with its depth, and the state and action that first led to it.
    states: Vec<(S, usize, Option<usize>, Option<Action>)>,
    pub edges: u64,
    pub dead_ends: u64,
    pub coverage: BTreeMap<Action, u64>,
}

impl<S: Clone + Ord + Debug> Naive<S> {
    pub fn search(system: &impl System<State = S>) -> Self {
        let mut naive = Self { states: Vec::new(), edges: 0, dead_ends: 0, coverage: BTreeMap::new() };
        let mut seen = std::collections::BTreeSet::new();
        for state in tstate::initial_states(system).into_iter().filter(|state| seen.insert(state.clone())) {
            naive.states.push((state, 0, None, None));
        }
        let mut head = 0;
        while let Some((state, depth, ..)) = naive.states.get(head).cloned() {
            let successors = tstate::successors(system, &state);
            naive.edges += successors.len() as u64;
            naive.dead_ends += u64::from(successors.is_empty());
            for (action, next) in successors {
                action.iter().for_each(|action| *naive.coverage.entry(action.clone()).or_default() += 1);
                if seen.insert(next.clone()) {
                    naive.states.push((next, depth + 1, Some(head), action));
                }
            }
            head += 1;
        }
        naive
    }

    pub fn states(&self) -> impl Iterator<Item = &S> {
        self.states.iter().map(|entry| &entry.0)
    }

    pub fn levels(&self) -> Vec<u64> {
        self.states.chunk_by(|a, b| a.1 == b.1).map(|level| level.len() as u64).collect()
    }

    /// The way to the first state that is `wanted`.
    pub fn trace(&self, wanted: impl Fn(&S) -> bool) -> Option<Path<S>> {
        let last = self.states().position(wanted)?;
        let way_back = std::iter::successors(Some(last), |&index| self.states[index].2);
        let mut path: Path<S> = way_back.map(|i| (self.states[i].3.clone(), self.states[i].0.clone())).collect();
        path.reverse();
        Some(path)
    }

    #[track_caller]
    pub fn assert_counts(&self, report: &Report<S>, case: &str) {
        assert!(report.is_complete(), "{case}: {report}");
        assert_eq!(report.levels().collect::<Vec<_>>(), self.levels(), "{case}");
        let expected = (self.states.len() as u64, self.edges, self.dead_ends);
        assert_eq!((report.states(), report.edges(), report.dead_ends()), expected, "{case}");
    }
}

pub fn path<S: Clone>(trace: &Trace<S>) -> Path<S> {
    trace.steps().iter().map(|step| (step.action().cloned(), step.state().clone())).collect()
}

pub fn states<S: Clone>(trace: &Trace<S>) -> Vec<S> {
    trace.steps().iter().map(|step| step.state().clone()).collect()
}

/// The trace of the property `name`, if it has one.
pub fn path_of<S: Clone>(report: &Report<S>, name: &str) -> Option<Path<S>> {
    report.property(name).expect("the property was asked for").trace().map(path)
}

#[track_caller]
pub fn assert_replays<S: System<State: PartialEq + Clone + Debug>>(system: &S, trace: &Trace<S::State>) {
    let path = path(trace);
    assert!(path[0].0.is_none() && tstate::initial_states(system).contains(&path[0].1));
    for pair in path.windows(2) {
        assert!(tstate::successors(system, &pair[0].1).contains(&pair[1]), "{pair:?} is no step");
    }
}

//! The models' components, attractors, cycles, symmetries and longest runs.

use tstate::{Explorer, Sink, System};
use tstate_models::dijkstra::Dijkstra;
use tstate_models::leader::Leader;
use tstate_models::privileges::Privileges;
use tstate_models::two_phase::{State, TwoPhase};

#[test]
fn leader() {
    let graph = Explorer::new(&Leader).graph().unwrap();
    assert_eq!(graph.cycles().unwrap().count(), 5);
    assert_eq!(graph.attractors().unwrap().all().unwrap().count(), 1);
    assert_eq!(graph.symmetries().unwrap().order().to_string(), "6");
}

#[test]
fn dijkstra() {
    for (n, k, components, attractor, most_steps) in
        [(4, 4, 241, 16, Some(13)), (5, 3, 215, 15, None), (5, 4, 1_005, 20, Some(24)), (6, 6, 46_621, 36, Some(38))]
    {
        let ring = Dijkstra::new(n, k);
        let graph = Explorer::new(&ring).graph().unwrap();
        assert_eq!(graph.components().unwrap().count(), components);
        assert_eq!(Vec::from_iter(graph.attractors().unwrap().minimal().map(|found| found.size())), [attractor]);
        // A step leaves each unstable state of the path, the last one included.
        assert_eq!(graph.longest_path(|s| !s.is_stable()).unwrap().map(|path| path.len()), most_steps);
    }
}

#[test]
fn privileges_run_out() {
    let words = Privileges::new(8);
    let graph = Explorer::new(&words).graph().unwrap();
    assert_eq!(graph.cycles().unwrap().self_loops().count(), 0);
    assert_eq!(graph.longest_path(|_| true).unwrap().unwrap().len() - 1, 28);
}

#[test]
fn two_phase_attractors() {
    assert_eq!(Explorer::new(&TwoPhase::<3>).graph().unwrap().attractors().unwrap().minimal().count(), 27 + 1);
    assert_eq!(Explorer::new(&TwoPhase::<5>).graph().unwrap().attractors().unwrap().minimal().count(), 243 + 1);
}

/// Two-phase commit with its managers sorted after every step, which leaves one state of each class under renaming.
struct Sorted<const N: usize>;

impl<const N: usize> System for Sorted<N> {
    type State = State<N>;

    fn init(&self, out: &mut Sink<State<N>>) {
        TwoPhase.init(out);
    }

    fn succ(&self, state: &State<N>, out: &mut Sink<State<N>>) {
        let sort = |mut s: State<N>| {
            let mut managers: [_; N] = std::array::from_fn(|i| (s.rm[i], s.heard[i], s.prepared_sent[i]));
            managers.sort_unstable();
            (s.rm, s.heard, s.prepared_sent) = (managers.map(|m| m.0), managers.map(|m| m.1), managers.map(|m| m.2));
            s
        };
        out.nest(|unsorted| TwoPhase.succ(state, unsorted), sort);
    }
}

#[test]
fn two_phase_classes_under_renaming() {
    assert_eq!(Explorer::new(&Sorted::<3>).count().unwrap().states(), 80);
    assert_eq!(Explorer::new(&Sorted::<5>).count().unwrap().states(), 314);
    assert_eq!(Explorer::new(&Sorted::<20>).count().unwrap().states(), 54_922);
}

//! What is known to be true and false of each model.

use tstate::Verdict::{Holds, Unknown, Violated};

use tstate::{Explorer, Pack, Stop, Verdict};
use tstate_models::catalogue::with_model;
use tstate_models::chang_roberts::{ChangRoberts, Role};
use tstate_models::dijkstra::{self, Dijkstra};
use tstate_models::filter::Filter;
use tstate_models::pairs::{Node, Pairs};
use tstate_models::robot::{Position, Robot};

use crate::naive::Naive;

/// The verdicts on a model's own properties, as the command line gets them.
fn declared(name: &str) -> Vec<Verdict> {
    let report = with_model(name, |model| Explorer::new(model).keep_going().max_depth(500).run()).unwrap().unwrap();
    assert!(report.warnings().is_empty(), "{name}: {report}");
    report.properties().iter().map(|property| property.verdict()).collect()
}

#[test]
fn declared_properties() {
    for (names, verdicts) in [
        (&["two-phase:1", "two-phase:4", "filter:2", "filter:3", "paxos:2,2", "chain:1", "chain:9"][..], &[Holds][..]),
        (&["robot"], &[Unknown, Violated, Holds]),
        (&["pairs:0", "pairs:1", "pairs:10"], &[Holds; 3]),
        (&["pairs-off-by-one:1", "pairs-off-by-one:10"], &[Violated; 3]),
        (&["leader", "privileges:1", "privileges:8"], &[Holds; 2]),
        (&["flicker"], &[Holds, Holds, Violated]),
        (&["landing-gear"], &[Holds, Violated]),
        (&["chang-roberts:1", "chang-roberts:3", "chang-roberts:4", "chang-roberts:5"], &[Holds; 2]),
        (&["dijkstra:2,2", "dijkstra:4,4", "dijkstra:5,4", "dijkstra:6,6"], &[Holds; 5]),
        (&["dijkstra:5,3"], &[Holds, Holds, Violated, Violated, Violated]),
    ] {
        names.iter().for_each(|name| assert_eq!(declared(name), verdicts, "{name}"));
    }
}

#[test]
fn the_filter_lock_starves_nobody_if_each_process_runs() {
    let check =
        |explorer: Explorer<Filter<3>>| explorer.ltl("enters", "G (started -> F entered)").run().unwrap().all_hold();
    assert!(check(Explorer::new(&Filter).weak_fair("step(*)")));
    assert!(!check(Explorer::new(&Filter).weak_fair("step")));
    assert!(!check(Explorer::new(&Filter)));
}

#[test]
fn no_depth_proves_the_robot_safe() {
    for depth in [0, 1, 7, 60] {
        let report = Explorer::new(&Robot).property("outside-the-zone").max_depth(depth).run().unwrap();
        assert_eq!(report.states(), (depth + 1) * (depth + 2) / 2);
        assert_eq!((report.properties()[0].verdict(), report.stopped_by()), (Unknown, Some(Stop::MaxDepth)));
    }
}

#[test]
fn the_robots_shortest_traces() {
    for (property, steps, x, y) in [("on-the-diagonal", 1, 0, 6), ("visits-3-3", 4, 3, 3)] {
        let report = Explorer::new(&Robot).property(property).run().unwrap();
        let trace = report.properties()[0].trace().unwrap().steps();
        let end = trace[steps].state();
        assert_eq!((trace.len(), end.x, end.y), (steps + 1, x, y));
    }
}

#[test]
fn the_robots_safety_needs_strengthening() {
    let test = |candidate: fn(&Position) -> bool| {
        Explorer::new(&Robot).induction(Position::square(10), candidate, Position::is_safe).unwrap()
    };
    let weak = test(Position::is_safe);
    let steps: Vec<_> = weak.counterexamples().iter().map(|c| [c.before(), c.after()].map(|at| (at.x, at.y))).collect();
    assert!(steps.len() == 16 && steps.contains(&[(0, -4), (0, -3)]) && steps.contains(&[(-3, 3), (-2, 2)]));
    let strong = test(|at| at.x + at.y >= 5);
    assert!(strong.is_inductive_on_domain() && strong.state_missing_goal().is_none());
    assert!(!strong.proves_goal(), "the robot leaves the domain");
}

#[test]
fn the_wrong_bound_has_a_shortest_trace_to_the_error_node() {
    let program = Pairs::off_by_one(10);
    let report = Explorer::new(&program).property("no-error").run().unwrap();
    let states: Vec<_> = report.assert_violated("no-error").steps().iter().map(|step| *step.state()).collect();
    assert_eq!(states, Naive::of(&program).states);
    assert_eq!(states.last().map(|s| (s.pc, s.i, s.j)), Some((Node::Error, 0, 10)));
}

#[test]
fn chang_roberts_under_stuttering_fairness_and_abstraction() {
    for n in 3..=5 {
        let ring = ChangRoberts::new(n);
        let stuttering = || Explorer::new(&ring).property("eventually-a-leader").stutter();
        stuttering().run().unwrap().assert_violated("eventually-a-leader");
        stuttering().weak_fair("pass").run().unwrap().assert_holds();

        let report = Explorer::new(&ring)
            .abstraction(|s| Vec::from_iter(s.p.iter().map(|p| (p.role, p.id == n, p.held.map(|id| id == n)))))
            .proposition("elected", |ring| ring.iter().any(|process| process.0 == Role::Leader))
            .ltl("F elected")
            .unwrap();
        assert!(report.verdict() == Holds && report.abstract_states() < report.states(), "{report}");
    }
}

fn equal_to_first(s: &dijkstra::State) -> Vec<bool> {
    s.x.iter().map(|&value| value == s.x[0]).collect()
}

/// Keeping only which values equal the first is enough to state that it becomes unique, and each run's image satisfies
/// that. The image as a graph does not: it forgets that the first value counts up, so it can chase one other for ever,
/// as in 1101, 1010, 1011, 1001, 1101.
#[test]
fn dijkstras_first_value_becomes_unique_on_the_image_of_each_run() {
    let is_unique = |equal: &Vec<bool>| !equal[1..].contains(&true);
    for (n, k, holds) in [(4, 4, true), (5, 3, false), (5, 4, true), (6, 6, true)] {
        let ring = Dijkstra::new(n, k);
        let on_runs = Explorer::new(&ring).proposition("unique", |s| is_unique(&equal_to_first(s)));
        assert_eq!(on_runs.ltl("becomes unique", "F unique").run().unwrap().all_hold(), holds, "{n}, {k}");

        let image = Explorer::new(&ring).abstraction(equal_to_first);
        let report = image.proposition("unique", is_unique).ltl("F unique").unwrap();
        assert!(report.verdict() != Holds && (report.is_spurious() || !holds), "{n}, {k}: {report}");
    }
}

#[test]
fn merging_two_of_dijkstras_values_gives_a_spurious_run() {
    #[derive(Pack)]
    struct Merged {
        x: Vec<u8>,
        stable: bool,
    }
    let report = Explorer::new(&Dijkstra::new(4, 4))
        .abstraction(|s| Merged { x: s.x.iter().map(|&value| value.max(1)).collect(), stable: s.is_stable() })
        .ltl("F G stable")
        .unwrap();
    assert!(report.is_spurious() && report.verdict() == Unknown && report.trace().is_none(), "{report}");
    let lasso = report.abstract_trace().unwrap();
    assert!(lasso.steps()[lasso.loop_start().unwrap()..].iter().any(|step| !step.state().stable));
}

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use tstate::{ErrorKind, Explorer, Pack, Sink, Stop, System};

use crate::graph::Graph;

#[test]
fn every_part_of_the_answer_equals_brute_force() {
    let mut proofs = 0;
    let mut marks = BTreeSet::new();
    for seed in 0..600 {
        let mut random = Rng::with_seed(seed);
        let size = if seed % 50 == 0 { 3_000 } else { random.usize(1..10) };
        let graph = Graph::random(&mut random, size);
        let mut most = || (0..size).map(|_| random.u8(..6) > 0).collect::<Vec<_>>();
        let candidate = most();
        let goal = most();
        let listed = if seed % 3 == 0 { most() } else { vec![true; size] };
        let mut distinct: Vec<_> = (0..size).filter(|&state| listed[state]).collect();
        random.shuffle(&mut distinct);
        let twice = distinct.iter().chain(distinct.iter().rev()).copied();
        let explorer = Explorer::new(&graph).threads(1 + seed as usize % 4);
        let answer = explorer.induction(twice, |&state| candidate[state], |&state| goal[state]).unwrap();

        let reachable = graph.reachable(|_| true);
        let inside = graph.reachable(|state| listed[state]);
        let sources: Vec<_> = distinct.iter().copied().filter(|&state| candidate[state]).collect();
        let steps =
            || sources.iter().flat_map(|&from| graph.edges[from].iter().enumerate().map(move |(k, &to)| (from, k, to)));
        let mark =
            |from| (inside.contains(&from) || inside.len() == reachable.len()).then(|| reachable.contains(&from));
        let expected: Vec<_> = steps().filter(|step| !candidate[step.2]).map(|step| (step, mark(step.0))).collect();
        let found: Vec<_> = (answer.counterexamples().iter())
            .map(|step| {
                ((*step.before(), step.action().unwrap().process().unwrap(), *step.after()), step.is_reachable())
            })
            .collect();
        assert_eq!(found, expected, "seed {seed}");
        assert_eq!(answer.domain_states(), distinct.len() as u64, "seed {seed}");
        assert_eq!(
            answer.failing_initial_state(),
            graph.initial.iter().find(|&&state| !candidate[state]),
            "seed {seed}"
        );
        assert_eq!(answer.state_missing_goal(), sources.iter().find(|&&state| !goal[state]), "seed {seed}");
        let is_closed = graph.initial.iter().copied().chain(steps().map(|step| step.2)).all(|state| listed[state]);
        assert_eq!(answer.is_closed(), is_closed, "seed {seed}");
        assert!(!answer.proves_goal() || reachable.iter().all(|&state| goal[state]), "seed {seed}");
        assert_eq!(answer.to_string().contains("true of every reachable state"), answer.proves_goal(), "seed {seed}");
        proofs += u32::from(answer.proves_goal());
        marks.extend(found.iter().map(|(_, mark)| *mark));
    }
    assert!(proofs > 20 && marks.len() == 3, "the cases are too alike: {proofs} proofs, marks {marks:?}");
}

#[test]
fn a_domain_that_runs_leave_proves_nothing() {
    let graph = Graph::new(&[&[1], &[2], &[3], &[]]);
    let not_three = |&state: &usize| state != 3;
    for (domain, lacks) in [(0..2, "it lacks 1 successor."), (0..0, "it lacks 1 initial state.")] {
        let answer = Explorer::new(&graph).induction(domain, not_three, not_three).unwrap();
        assert!(answer.is_inductive_on_domain() && !answer.proves_goal());
        assert!(answer.to_string().ends_with(lacks), "{answer}");
    }
}

#[derive(Clone, Debug, PartialEq, Pack)]
struct Level(#[pack(max = 3)] u8);

struct Rising;

impl System for Rising {
    type State = Level;

    fn init(&self, out: &mut Sink<Level>) {
        out.push(Level(0));
    }

    fn succ(&self, level: &Level, out: &mut Sink<Level>) {
        out.push(Level(level.0 + 1));
    }
}

#[test]
fn a_fault_beyond_a_broken_candidate_does_not_hide_the_counterexample() {
    let answer = Explorer::new(&Rising).induction((0..=3).map(Level), |level| level.0 < 3, |_| true).unwrap();
    assert!(answer.to_string().contains("{state: 2} -> {state: 3} (reachable)"), "{answer}");
}

#[test]
fn faults_are_errors_that_name_the_first_state() {
    let graph = Graph { initial: vec![0], edges: vec![vec![]; 700] };
    for threads in [1, 4] {
        let error = Explorer::new(&graph).threads(threads).induction(0..2_000, |_| true, |_| true).unwrap_err();
        assert_eq!((error.kind(), error.state().unwrap().to_string()), (ErrorKind::Panic, "{state: 700}".into()));
    }
    let error = Explorer::new(&graph).induction(0..9, |&state| [true; 5][state], |_| true).unwrap_err();
    assert_eq!(error.state().unwrap().to_string(), "{state: 5}");
    let broken_domain = (0..9).map(|position| [0, 1][position]);
    assert_eq!(
        Explorer::new(&graph).induction(broken_domain, |_| true, |_| true).unwrap_err().kind(),
        ErrorKind::Panic
    );
    for top in [3, 4] {
        let error = Explorer::new(&Rising).induction((0..=top).map(Level), |_| true, |_| true).unwrap_err();
        assert!(error.message().contains("`Level.0` is 4"), "{error}");
    }
}

#[test]
fn limits_end_an_endless_domain_and_a_constraint_is_refused() {
    let graph = Graph::new(&[&[]]);
    let explorer = || Explorer::new(&graph);
    for (explorer, kind) in [
        (explorer().max_states(5_000), ErrorKind::Incomplete(Stop::MaxStates)),
        (explorer().memory_limit_bytes(1 << 20), ErrorKind::Incomplete(Stop::Memory)),
        (explorer().timeout(Duration::ZERO), ErrorKind::Incomplete(Stop::Time)),
        (explorer().constraint(|_| true), ErrorKind::Unsupported),
    ] {
        assert_eq!(explorer.induction(0.., |_| true, |_| true).unwrap_err().kind(), kind);
    }
}

#[test]
fn declared_ranges_give_every_state_once() {
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, tstate::Pack)]
    enum Phase {
        Idle,
        Busy(bool, #[pack(min = -1, max = 1)] i8),
        Done(Option<i64>),
    }
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, tstate::Pack)]
    struct State {
        phases: [Phase; 2],
        #[pack(max = 2)]
        seen: std::collections::BTreeSet<u8>,
        queue: Vec<bool>,
        is_bad: bool,
    }
    struct Spoiler;
    impl tstate::System for Spoiler {
        type State = State;

        fn init(&self, _: &mut tstate::Sink<State>) {}

        fn succ(&self, state: &State, out: &mut tstate::Sink<State>) {
            out.push(State { is_bad: true, ..state.clone() });
        }
    }
    let ranges = [("phases.Done".into(), -2..=-1), ("len(queue)".into(), 0..=1)];
    let answer = Explorer::new(&Spoiler).induction_text(&ranges, "!is_bad", "true").unwrap();
    let good: std::collections::BTreeSet<_> = answer.counterexamples().iter().map(|step| step.before()).collect();
    assert_eq!((good.len(), answer.domain_states()), (10 * 10 * 8 * 3, 2 * 10 * 10 * 8 * 3));
    assert!(answer.is_closed() && good.iter().any(|state| state.phases[1] == Phase::Done(Some(-2))));
    let error = Explorer::new(&Spoiler).induction_text(&[], "true", "true").unwrap_err();
    assert!(error.message().contains("give `phases` a narrower range"), "{error}");
}

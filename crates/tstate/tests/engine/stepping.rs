//! A stepper, against the system's own successors.

use tstate::{ErrorKind, Explorer, SavedTrace, Stop, Value};

use crate::oracle::{Naive, path};
use crate::systems::{Random, bits, chain, steps};

#[test]
fn it_follows_the_system_forwards_and_back() {
    for seed in 0..30 {
        let system = Random::new(seed, 100);
        let mut random = fastrand::Rng::with_seed(seed);
        let mut stepper = Explorer::new(&system).stepper().unwrap();
        let starts = tstate::initial_states(&system);
        stepper.restart(starts.len() - 1).unwrap();
        assert!(stepper.restart(starts.len()).is_err());
        let mut expected = vec![(None, starts[starts.len() - 1].clone())];
        for _ in 0..40 {
            let at = &expected[expected.len() - 1].1;
            assert_eq!(stepper.evaluate("id + 1").unwrap(), Value::Int(i128::from(at.id) + 1));
            let successors = tstate::successors(&system, at);
            let steps = stepper.steps().unwrap().into_iter().map(|step| (step.action().cloned(), step.state().clone()));
            assert_eq!(Vec::from_iter(steps), successors, "seed {seed}");
            let choice = random.usize(..=successors.len());
            assert_eq!(stepper.take(choice).is_ok(), choice < successors.len());
            match successors.get(choice) {
                Some(step) => expected.push(step.clone()),
                None => {
                    stepper.back(2);
                    expected.truncate(expected.len().saturating_sub(2).max(1));
                }
            }
            assert_eq!(path(&stepper.trace().unwrap()), expected, "seed {seed}");
        }
    }
}

#[test]
fn it_runs_to_a_condition_by_a_shortest_way_from_where_it_is() {
    let system = bits(6);
    let mut stepper = Explorer::new(&system).stepper().unwrap();
    assert!(stepper.run_to("state == 21").unwrap());
    assert_eq!(Some(path(&stepper.trace().unwrap())), Naive::search(&system).trace(|&x| x == 21));
    assert!(stepper.run_to("state == 22").unwrap() && !stepper.run_to("state > 63").unwrap());
    assert_eq!((stepper.depth(), *stepper.current().state()), (5, 22));
    assert!(stepper.take_action("flip").unwrap_err().message().contains("6 steps"));
    stepper.take_action("flip(0)").unwrap();

    let mut other = Explorer::new(&system).max_states(3).stepper().unwrap();
    other.load(&SavedTrace::new(&stepper.trace().unwrap())).unwrap();
    assert_eq!(other.run_to("state == 40").unwrap_err().kind(), ErrorKind::Incomplete(Stop::MaxStates));
    assert_eq!(other.trace().unwrap(), stepper.trace().unwrap());
}

#[test]
fn it_remarks_on_ends_assertions_and_constraints() {
    let line = chain(1);
    assert_eq!(
        Explorer::new(&line).constraint(|&x| x == 0).stepper().unwrap().remarks().unwrap(),
        ["A constraint drops 1 step from here."]
    );
    let failing = steps(|_, out| out.fail("no"));
    let stepper = Explorer::new(&failing).stepper().unwrap();
    assert_eq!(stepper.remarks().unwrap(), ["An assertion fails here: no.", "This is a dead end."]);
    assert_eq!(stepper.evaluate("dead").unwrap(), Value::Bool(true));
}

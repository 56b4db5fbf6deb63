//! Stateright models through the adapter, against Stateright's own checker.

mod actors;
#[path = "../../../../benches/suite/stateright_models.rs"]
mod benchmarked;
mod graphs;
mod labels;
mod parts;
mod settings;

use std::fmt::Debug;
use std::hash::Hash;

use stateright::{Checker, Expectation, Model};
use tstate::{Report, Trace, Verdict};
use tstate_stateright::{Adapter, State};

trait Checkable:
    Model<State: Hash + Clone + PartialEq + Debug + Send + Sync, Action: Clone + PartialEq + Debug> + Send + Sync + 'static
{
}

impl<M> Checkable for M where
    M: Model<State: Hash + Clone + PartialEq + Debug + Send + Sync, Action: Clone + PartialEq + Debug>
        + Send
        + Sync
        + 'static
{
}

fn replay<M: Checkable>(model: &M, trace: &Trace<State<M::State>>, case: &str) {
    let steps = trace.steps();
    assert!(model.init_states().contains(steps[0].state()), "{case}");
    assert!(steps.iter().all(|step| model.within_boundary(step.state())), "{case}");
    for [from, to] in steps.array_windows() {
        let possible = model.next_steps(from.state());
        let is_taken = |name| possible.iter().any(|(a, next)| model.format_action(a) == name && next == &**to.state());
        let is_repeat = possible.is_empty() && from.state() == to.state();
        assert!(to.action().map_or(is_repeat, |action| is_taken(action.name())), "{case}");
    }
}

/// Compares the counts and the `always` and `sometimes` discoveries, and replays every trace. The model needs an
/// `always` property that holds, or Stateright stops early.
fn compare<M: Checkable>(build: impl Fn() -> M, case: &str) -> Report<State<M::State>> {
    let theirs = build().checker().spawn_bfs().join();
    let adapter = Adapter::new(build());
    let report = adapter.explorer().threads(2).run().unwrap();
    let model = adapter.model();
    let initial = model.init_states().iter().filter(|state| model.within_boundary(state)).count() as u64;
    assert_eq!(report.states(), theirs.unique_state_count() as u64, "{case}");
    assert_eq!(initial + report.edges() - report.dropped_by_constraint(), theirs.state_count() as u64, "{case}");
    for (property, ours) in model.properties().iter().zip(report.properties()) {
        let found = theirs.discovery(property.name).map(|path| path.into_states());
        let holds = |state: &M::State| (property.condition)(model, state);
        ours.trace().inspect(|trace| replay(model, trace, case));
        let steps = ours.trace().map(Trace::steps).unwrap_or_default();
        if property.expectation == Expectation::Eventually {
            assert!(steps.iter().all(|step| !holds(step.state())), "{case}");
            ours.trace().inspect(|lasso| {
                assert_eq!(steps[lasso.loop_start().unwrap()].state(), steps[steps.len() - 1].state())
            });
        } else {
            let is_goal = property.expectation == Expectation::Sometimes;
            let verdict = if found.is_some() == is_goal { Verdict::Holds } else { Verdict::Violated };
            assert_eq!(ours.verdict(), verdict, "{case}: {}", property.name);
            assert_eq!(steps.last().map(|step| holds(step.state())), found.as_ref().map(|_| is_goal), "{case}");
            assert!(steps.len() <= found.map_or(0, |path| path.len()), "{case}");
        }
    }
    report
}

#[test]
fn the_benchmarked_models_have_staterights_counts() {
    for size in 2..=5 {
        compare(|| benchmarked::Philosophers(size), "philosophers").assert_holds();
        compare(|| benchmarked::election(size), "election").assert_holds();
    }
}

#[test]
fn a_trace_shows_actions_and_changed_fields() {
    let adapter = Adapter::new(benchmarked::Philosophers(3));
    let report = adapter.explorer().invariant("fasting", |dinner| dinner.diners[2] != benchmarked::Diner::Eating).run();
    let text = report.unwrap().to_string();
    assert!(
        ["Advance(2)", "diners[2]: HasOneFork -> Eating", "taken[0]: false -> true"]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
}

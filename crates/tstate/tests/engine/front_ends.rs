//! What a front end relies on: an erased model, batches, a failing `succ`, and one budget for all phases.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tstate::{AnyModel, Budget, Cancel, Error, ErrorKind, Explorer, Phase, Sink, Spec, Stop, System};

use crate::systems::{Random, bits, steps};

#[test]
fn an_erased_model_gives_the_same_report() {
    for seed in 0..12 {
        let system = Random::new(seed, 300);
        let model = AnyModel::new(&system);
        let typed = Explorer::new(&system).deadlock_free().reachable_text("far", "id > 40").keep_going().run().unwrap();
        let erased = Explorer::new(&model).deadlock_free().reachable_text("far", "id > 40").keep_going().run().unwrap();
        assert_eq!(typed.to_string(), erased.to_string());
        let json: serde_json::Value = serde_json::from_str(&erased.to_json()).unwrap();
        assert_eq!((&json["states"], &json["properties"][1]["name"]), (&typed.states().into(), &"far".into()));
    }
}

struct Batched<S> {
    system: S,
    in_batches: AtomicUsize,
}

impl<S: System> System for Batched<S> {
    type State = S::State;

    fn init(&self, out: &mut Sink<S::State>) {
        self.system.init(out);
    }

    fn succ(&self, state: &S::State, out: &mut Sink<S::State>) {
        self.system.succ(state, out);
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, S::State>) {
        spec.batches(7, |states, sinks| {
            assert!(states.len() <= 7);
            self.in_batches.fetch_add(states.len(), Relaxed);
            states.iter().zip(sinks).for_each(|(state, out)| self.succ(state, out));
        });
    }
}

#[test]
fn batches_change_no_result() {
    for seed in 0..12 {
        let batched = Batched { system: Random::new(seed, 2000), in_batches: 0.into() };
        let plain =
            Explorer::new(&batched.system).coverage().reachable_text("far", "id > 90").exhaustive().run().unwrap();
        let report = Explorer::new(&batched).coverage().reachable_text("far", "id > 90").exhaustive().run().unwrap();
        assert_eq!(report.to_string(), plain.to_string());
        assert!(report.coverage().eq(plain.coverage()));
        assert!(batched.in_batches.load(Relaxed) as u64 >= report.states());
        assert_eq!(Explorer::new(&batched).graph().unwrap().edges(), plain.edges());
    }
}

#[test]
fn a_failure_in_succ_comes_back_with_a_shortest_trace() {
    let system = steps(|x, out| {
        out.extend([x + 1, x + 3]);
        out.assert(x != 40, "forty");
        if x == 7 {
            out.abort(Error::new(ErrorKind::OutOfRange, "seven"));
        }
    });
    let error = Explorer::new(&system).run().unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::OutOfRange, "seven"));
    assert_eq!(error.trace().unwrap().steps().len(), 4);
    assert_eq!(tstate::try_successors(&system, &7).unwrap_err().message(), "seven");
    assert!(tstate::try_successors(&system, &40).unwrap_err().message().contains("forty"));
    assert_eq!(tstate::try_successors(&system, &1).unwrap(), tstate::successors(&system, &1));
}

#[test]
fn phases_share_one_budget() {
    let system = bits(6);
    let cancel = Cancel::new();
    let budget = Budget::new(Some(Duration::from_secs(3600)), cancel.clone(), None);
    let explorer = || Explorer::new(&system).within(&budget);
    explorer().reachable("far", |&x| x == 63).ctl("back", "AG EF state == 0").run().unwrap().assert_holds();
    let graph = explorer().graph().unwrap();
    let attractors = graph.attractors().unwrap();
    let phases: Vec<_> = budget.phases().into_iter().map(|(phase, _)| phase).collect();
    let expected = [Phase::Loading, Phase::Exploring, Phase::Tracing, Phase::Graph, Phase::Liveness, Phase::Attractors];
    assert!(expected.iter().all(|phase| phases.contains(phase)), "{phases:?}");

    let symmetries = graph.symmetries().unwrap();
    let mut closed_sets = attractors.try_all().unwrap();
    let mut elements = symmetries.try_all();
    assert!(elements.next().unwrap().is_ok());
    cancel.cancel();
    assert_eq!(closed_sets.next().unwrap().unwrap_err().kind(), ErrorKind::Incomplete(Stop::Cancelled));
    assert!(elements.next().unwrap().is_err() && elements.next().is_none());
}

struct Declaring;

impl System for Declaring {
    type State = u8;

    fn init(&self, out: &mut Sink<u8>) {
        out.push(0);
    }

    fn succ(&self, n: &u8, out: &mut Sink<u8>) {
        out.push((n + 1) % 50);
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u8>) {
        spec.invariant("small", |&n| n < 9);
    }
}

#[test]
fn a_report_says_what_was_not_checked() {
    let explorer = || Explorer::new(&Declaring).invariant("given", |_| true);
    let counted = explorer().count().unwrap();
    assert!(!counted.all_hold() && counted.to_string().contains("did not check `given`; call `run`"), "{counted}");
    Explorer::new(&Declaring).count().unwrap().assert_holds();

    let replaced = explorer().run().unwrap();
    assert!(replaced.assert_holds().to_string().contains("did not check `small`"), "{replaced}");
    let both = explorer().declared_properties().run().unwrap();
    assert!(both.assert_violated("small").steps().len() == 10 && !both.to_string().contains("did not check"));

    let directory = tempfile::tempdir().unwrap();
    let visiting = || explorer().visit(|_| {}).checkpoint(directory.path()).resume();
    let says_so = |report: tstate::Report<u8>| report.to_string().contains("not visited again");
    assert!(!says_so(visiting().max_states(20).run().unwrap()) && says_so(visiting().run().unwrap()));
}

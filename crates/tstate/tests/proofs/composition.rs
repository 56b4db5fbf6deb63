use fastrand::Rng;
use tstate::{Composition, ErrorKind, Explorer, Sink, Spec, System, Verdict};

use crate::graph::Graph;

#[test]
fn the_whole_is_the_product_of_its_parts() {
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let a = Graph::random(&mut random, 6);
        let b = Graph::random(&mut random, 7);
        let whole = Composition::new(("a", a.clone()), ("b", b.clone()));
        let report = Explorer::new(&whole).threads(2).deadlock_free().run().unwrap();

        let in_a = a.reachable(|_| true);
        let in_b = b.reachable(|_| true);
        let pairs: Vec<_> = in_a.iter().flat_map(|&x| in_b.iter().map(move |&y| (x, y))).collect();
        let degree = |&(x, y): &(usize, usize)| (a.edges[x].len() + b.edges[y].len()) as u64;
        let is_stuck =
            |pair: &(usize, usize)| degree(pair) == 0 && !(a.is_proper_end(&pair.0) && b.is_proper_end(&pair.1));
        assert_eq!(report.properties()[0].verdict() == Verdict::Violated, pairs.iter().any(is_stuck), "seed {seed}");
        let counts = Explorer::new(&whole).threads(2).count().unwrap();
        assert_eq!(
            (counts.states(), counts.edges()),
            (pairs.len() as u64, pairs.iter().map(degree).sum()),
            "seed {seed}"
        );
        for &(x, y) in &pairs {
            let of_a = a.edges[x].iter().enumerate().map(|(k, &x)| (format!("a_go({k})"), (x, y)));
            let of_b = b.edges[y].iter().enumerate().map(|(k, &y)| (format!("b_go({k})"), (x, y)));
            let steps =
                tstate::successors(&whole, &(x, y)).into_iter().map(|(action, to)| (action.unwrap().to_string(), to));
            assert!(steps.eq(of_a.chain(of_b)), "seed {seed}");
        }
    }
}

/// Counts to its limit by a labelled step, and may idle by an unlabelled one. It asserts that it never reaches 3.
struct Counter(u8);

impl System for Counter {
    type State = u8;

    fn init(&self, out: &mut Sink<u8>) {
        out.push(0);
    }

    fn succ(&self, &count: &u8, out: &mut Sink<u8>) {
        out.assert(count < 3, "too far");
        if count < self.0 {
            out.step("tick", count + 1);
        }
        out.push(count);
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u8>) {
        spec.proposition("full", |&count| count == self.0)
            .invariant("small", |&count| count < 2)
            .measure("count", |&count| count.into())
            .deadlock_free()
            .action("tick")
            .weak_fair("tick")
            .ltl("fills", "F full");
    }
}

fn counters() -> Composition<Counter, Composition<Counter, Counter>> {
    Composition::new(("a", Counter(1)), ("rest", Composition::new(("b", Counter(2)), ("c", Counter(1)))))
}

#[test]
fn each_part_keeps_its_own_names_at_any_depth() {
    let whole = counters();
    let labels = tstate::successors(&whole, &(0, (2, 0))).into_iter().map(|(action, _)| action.map(|a| a.to_string()));
    assert_eq!(Vec::from_iter(labels), [Some("a_tick".into()), None, None, Some("rest_c_tick".into()), None]);

    let report = Explorer::new(&whole).keep_going().run().unwrap();
    let verdicts: Vec<_> = report.properties().iter().map(|own| format!("{} {}", own.name(), own.verdict())).collect();
    assert_eq!(verdicts, ["a_small holds", "rest_b_small violated", "rest_c_small holds", "deadlock-free holds"]);
    assert!(report.to_string().contains("rest_b_tick  rest.b: 1 -> 2"), "{report}");

    let measures = Explorer::new(&whole).count().unwrap();
    assert_eq!(measures.property("rest_b_count").unwrap().value(), Some(2));
    Explorer::new(&whole).invariant_text("agree", "rest_b_full <-> rest.b == 2").run().unwrap().assert_holds();
}

#[test]
fn fairness_of_one_part_says_nothing_of_another() {
    let whole = counters();
    let fills = |fair| Explorer::new(&whole).weak_fair(fair).ltl("fills", "F a_full").run().unwrap().all_hold();
    assert!(fills("a_tick") && !fills("rest_c_tick"));
}

#[test]
fn a_failed_assertion_in_a_part_is_a_violation() {
    let whole = Composition::new(("a", Counter(3)), ("b", Counter(1)));
    let report = Explorer::new(&whole).deadlock_free().run().unwrap();
    assert_eq!(report.assert_violated("assertions").steps().last().unwrap().state(), &(3, 0));
}

#[test]
fn parts_need_different_names() {
    // Both parts of the last two would have the action `a_b_tick`.
    let nested = || Composition::new(("b", Counter(1)), ("c", Counter(1)));
    for result in [
        Explorer::new(&Composition::new(("a", Counter(1)), ("a", Counter(1)))).count().map(drop),
        Explorer::new(&Composition::new(("a", nested()), ("a_b", Counter(1)))).count().map(drop),
        Explorer::new(&Composition::new(("a_b", Counter(1)), ("a", nested()))).count().map(drop),
    ] {
        let error = result.unwrap_err();
        assert!(error.kind() == ErrorKind::Panic && error.message().contains("need different names"), "{error}");
    }
    assert!(Explorer::new(&Composition::new(("a", nested()), ("ab", Counter(1)))).count().is_ok());
}

#[test]
fn a_report_warns_of_the_formulas_and_fairness_that_stay_behind() {
    let whole = counters();
    let subjects = |explorer: Explorer<_>| -> Vec<String> {
        let report = explorer.run().unwrap();
        report.warnings().iter().map(|warning| warning.split(':').next().unwrap().into()).collect()
    };
    let unchecked = ["a", "rest_b", "rest_c"].map(|part| format!("`{part}_fills` is not checked"));
    assert_eq!(subjects(Explorer::new(&whole)), unchecked);
    assert_eq!(Explorer::new(&whole).simulate(0, 1, 1).unwrap().warnings().len(), 3);
    assert!(subjects(Explorer::new(&whole).deadlock_free()).is_empty());

    let fills = || Explorer::new(&whole).ltl("fills", "F a_full").weak_fair("a_tick").strong_fair("rest_c_tick");
    assert_eq!(subjects(fills()), ["weak fairness of `tick` among `rest_b_…` is not assumed"]);
    assert!(subjects(fills().weak_fair("rest_b_tick")).is_empty());
}

#[test]
fn a_limit_ends_parts_with_endless_initial_states() {
    struct Endless;

    impl System for Endless {
        type State = u64;

        fn init(&self, out: &mut Sink<u64>) {
            out.extend(0..);
        }

        fn succ(&self, _: &u64, _: &mut Sink<u64>) {}
    }

    let whole = Composition::new(("a", Composition::new(("b", Endless), ("c", Counter(1)))), ("d", Endless));
    let report = Explorer::new(&whole).max_states(5000).count().unwrap();
    assert_eq!(report.stopped_by(), Some(tstate::Stop::MaxStates));
}

struct Lamp;

#[derive(Clone, tstate::Pack)]
struct Light {
    on: bool,
}

impl System for Lamp {
    type State = Light;

    fn init(&self, out: &mut Sink<Light>) {
        out.push(Light { on: false });
    }

    fn succ(&self, light: &Light, out: &mut Sink<Light>) {
        out.step("switch it", Light { on: !light.on });
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Light>) {
        spec.action("switch it").weak_fair("*").ltl("blinks", r#"G F on && G enabled("switch it") && G F !"on""#);
        spec.ctl("stays", "AG (on -> AG on)");
    }
}

#[test]
fn liveness_is_carried_over_on_request() {
    let inner = Composition::new(("b", Counter(2)), ("lamp", Lamp)).with_liveness();
    let whole = Composition::new(("a", Counter(1)), ("rest", inner)).with_liveness();
    let report = Explorer::new(&whole).keep_going().run().unwrap();
    let verdicts = ["a_fills", "rest_b_fills", "rest_lamp_blinks", "rest_lamp_stays"];
    let verdicts = verdicts.map(|name| report.property(name).unwrap().verdict());
    assert_eq!(verdicts, [Verdict::Holds, Verdict::Holds, Verdict::Holds, Verdict::Violated], "{report}");
    assert!(report.warnings().is_empty(), "{report}");
}

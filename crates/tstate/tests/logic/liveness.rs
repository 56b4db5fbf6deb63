//! Faults that other checkers have had, each as a tiny system with its right answer, and the settings around them.

use tstate::{Action, ErrorKind, Formula, Stop, Store, Verdict};

use crate::graph::Graph;
use crate::oracle::replay;

const WEAK: bool = false;
const STRONG: bool = true;

/// `holds`, or the trace with its loop in brackets, as in `0 (1 2)`.
fn outcome(graph: &Graph, formula: &str, ltl: bool, threads: usize) -> String {
    let explorer = graph.explorer().threads(threads);
    let report = if ltl { explorer.ltl("it", formula) } else { explorer.ctl("it", formula) }.run().unwrap();
    let found = &report.properties()[0];
    let Some(trace) = found.trace() else { return found.verdict().to_string() };
    let states = replay(graph, |state| graph.stutter || graph.is_dead_end(state), trace).unwrap();
    let mut words: Vec<_> = states.iter().map(u32::to_string).collect();
    let Some(start) = trace.loop_start() else { return words.join(" ") };
    words.pop();
    words[start].insert(0, '(');
    words.join(" ") + ")"
}

fn ltl(graph: &Graph, formula: &str) -> String {
    outcome(graph, formula, true, 1)
}

fn ctl(graph: &Graph, formula: &str) -> String {
    outcome(graph, formula, false, 1)
}

#[test]
fn a_cycle_or_join_is_not_dropped_as_already_seen() {
    for (edges, p, lasso) in [("0>1 1>2 2>1 2>3", 3, "0 (1 2)"), ("0>1 0>2 1>3 2>3", 1, "0 2 (3)")] {
        let mut graph = Graph::new(edges, &[p]);
        assert_eq!(ltl(&graph, "F p"), lasso);
        graph.edges.reverse();
        assert_eq!(ltl(&graph, "F p"), lasso);
    }
}

#[test]
fn constants_inside_a_formula_keep_their_meaning() {
    let plain = Graph::new("0a1 1a0", &[1]);
    for graph in [plain.fair(WEAK, "a"), plain] {
        for formula in ["F true", "G(false -> F p)", "G(false -> F false)", "true"] {
            assert_eq!(ltl(&graph, formula), "holds", "{formula}");
        }
        for formula in ["F false", "G(true -> F false)", "false"] {
            assert_eq!(ltl(&graph, formula), "(0 1)", "{formula}");
        }
    }
}

#[test]
fn fairness_is_judged_on_the_edges_that_the_loop_can_use() {
    let edges = "0b1 1b0 0a2 1a2 2b0";
    assert_eq!(ltl(&Graph::new(edges, &[2]), "G F p"), "(0 1)");
    assert_eq!(ltl(&Graph::new(edges, &[2]).fair(WEAK, "a"), "G F p"), "holds");
    let twin = Graph::new(&format!("{edges} 0a1"), &[2]).fair(WEAK, "a");
    assert_eq!(ltl(&twin, "G F p"), "(0 1)");
    let report = twin.explorer().ltl("it", "G F p").run().unwrap();
    assert_eq!(report.assert_violated("it").steps()[1].action(), Some(&Action::new("a")));
}

#[test]
fn fairness_does_not_hide_runs_that_end() {
    let plain = Graph::new("0a1 0b2", &[1]);
    for graph in [plain.fair(WEAK, "a").fair(WEAK, "b"), plain.fair(STRONG, "a").fair(STRONG, "b"), plain] {
        assert_eq!(ltl(&graph, "F G p"), "0 (2)");
    }
}

#[test]
fn a_group_is_not_its_members_and_weak_is_not_strong() {
    let graph = Graph::new("0t1 1t0 1f2", &[2]);
    assert_eq!(ltl(&graph.fair(STRONG, "f"), "F p"), "holds");
    for (strong, actions) in [(WEAK, "f"), (WEAK, "t, f"), (STRONG, "t, f")] {
        assert_eq!(ltl(&graph.fair(strong, actions), "F p"), "(0 1)");
    }
}

const STAIRS: &str = "0s1 1s2 2s3 0i0 1i1 2i2 3i3";

#[test]
fn a_prefix_is_no_violation_before_fairness_is_looked_at() {
    let graph = Graph::new(STAIRS, &[3]);
    assert_eq!(ltl(&graph.fair(WEAK, "s"), "state == 0 -> F G p"), "holds");
    assert_eq!(ltl(&graph, "state == 0 -> F G p"), "(0)");
}

#[test]
fn a_constraint_that_removes_every_fair_run_proves_nothing() {
    let graph = Graph::new(STAIRS, &[]).fair(WEAK, "s");
    assert_eq!(ltl(&graph, "F p"), "0 1 2 (3)");
    let explorer = graph.explorer().constraint(|&state| state != 3).ltl("a", "F p").ctl("b", "AF p");
    let report = explorer.ltl("c", "G enabled(s)").ctl("d", "EF state == 3").ctl("e", "AG state < 2").run().unwrap();
    for found in &report.properties()[..4] {
        assert_eq!(found.verdict(), Verdict::Unknown, "{}", found.name());
        assert!(found.note().unwrap().contains("constraint"));
    }
    assert_eq!(report.assert_violated("e").steps().len(), 3);
    graph.explorer().constraint(|&state| state < 9).ltl("a", "F state == 3").run().unwrap().assert_holds();
}

#[test]
fn a_busy_loop_does_not_let_contradictory_properties_pass() {
    let graph = Graph::new("0p2 1p3 0s1 1s0 2s3 3s2", &[2, 3]);
    assert_eq!(["F G p", "F G !p"].map(|formula| ltl(&graph.fair(WEAK, "p"), formula)), ["holds", "0 (2 3)"]);
    assert_eq!(["F G p", "F G !p"].map(|formula| ltl(&graph, formula)), ["(0 1)", "0 (2 3)"]);
}

#[test]
fn several_threads_find_what_one_does() {
    let graph = Graph::new("0>1 1>2 2>2 2>0", &[1]);
    for threads in [1, 2, 8].repeat(10) {
        for formula in ["G(p -> X G !p)", "F G !p"] {
            assert_eq!(outcome(&graph, formula, true, threads), "(0 1 2)");
        }
    }
}

#[test]
fn states_at_a_depth_limit_are_no_dead_ends() {
    let graph = Graph::new("0>1 1>2 2>3 3>4 4>5 5>6 6>7 7>8 8>9 9>0", &[0]);
    let report = graph.explorer().max_depth(4).deadlock_free().ltl("ltl", "G F p").ctl("ctl", "AG EF p").run().unwrap();
    assert_eq!((report.states(), report.stopped_by()), (5, Some(Stop::MaxDepth)));
    assert!(report.properties().iter().all(|found| found.verdict() == Verdict::Unknown && found.trace().is_none()));
    assert_eq!(ltl(&graph, "G F p"), "holds");
}

#[test]
fn stuttering_is_no_action_and_affects_only_ltl() {
    let graph = Graph { stutter: true, ..Graph::new("0a1", &[1]) };
    assert_eq!([ltl(&graph, "F p"), ctl(&graph, "AF p")], ["(0)", "holds"]);
    assert_eq!([ltl(&graph.fair(WEAK, "a"), "F p"), ltl(&graph.fair(WEAK, "a"), "X p")], ["holds", "0 0 (1)"]);
}

#[test]
fn a_ctl_path_stops_at_a_dead_end() {
    let graph = Graph::new("0>1", &[0, 1]);
    let outcomes =
        ["AX AX false", "EX EX true", "EG p", "AF !p", "A[p && p U dead]"].map(|formula| ctl(&graph, formula));
    assert_eq!(outcomes, ["holds", "violated", "0 1", "0 1", "holds"]);
}

#[test]
fn ltl_and_ctl_differ() {
    let graph = Graph::new("0>0 0>1 1>2 2>2", &[0, 2]);
    assert_eq!([ltl(&graph, "<>[] p"), ltl(&graph, "[]<> p"), ctl(&graph, "AF AG p")], ["holds", "holds", "(0)"]);
}

#[test]
fn temporal_operators_bind_as_documented() {
    let graph = Graph::new("0>1 1>2 2>2", &[2]);
    let holding = ["state < 2 U p && !p", "!p U p", "state == 0 U false U state == 1", "F p -> G !p -> false"];
    for formula in holding {
        assert_eq!(ltl(&graph, formula), "holds", "{formula}");
    }
    for formula in ["F p && p", "X state == 1 U p", "state == 0 U state == 1 && state == 1"] {
        assert_eq!(ltl(&graph, formula), "0 1 (2)", "{formula}");
    }
}

#[test]
fn mistakes_are_refused_or_warned_of() {
    let graph = Graph::new("0a1", &[1]);
    let explorer = || graph.explorer().visit(|_| panic!("the search began"));
    let refused = [
        (explorer().ltl("it", "G (p -> AF p)"), ErrorKind::Input, "column 9: `AF p` is CTL"),
        (explorer().ctl("it", "AG F p"), ErrorKind::Input, "column 4: `F p` is LTL"),
        (explorer().ltl("it", "F stat == 1"), ErrorKind::Input, "did you mean `state`?"),
        (explorer().ltl("it", "(F p) == p"), ErrorKind::Input, "is an LTL formula"),
        (explorer().ltl("it", "GA p"), ErrorKind::Input, "column 1: `GA` is no operator"),
        (explorer().ltl("it", "GF(AF p)"), ErrorKind::Input, "column 4: `AF p` is CTL"),
        (explorer().ltl("it", Formula::text("F p").on_some_path()), ErrorKind::Input, "is CTL"),
        (explorer().ltl("it", (!Formula::name("p").always()).on_all_paths()), ErrorKind::Input, "expected `U`"),
        (explorer().ctl("it", "(A !p)"), ErrorKind::Input, "column 2: `A` is no operator"),
        (explorer().ctl("it", "E[p]"), ErrorKind::Input, "expected `U`"),
        (explorer().ltl("it", "F p").weak_fair("a(*), b"), ErrorKind::Input, "all or none"),
        (explorer().ltl("it", "F p").weak_fair(""), ErrorKind::Input, "name of an action"),
        (explorer().ltl("it", "F p").store(Store::Fingerprint), ErrorKind::Unsupported, "fingerprints"),
    ];
    for (explorer, kind, cause) in refused {
        let error = explorer.run().err().unwrap();
        assert!(error.kind() == kind && error.message().contains(cause), "{error:?}");
    }
    let report = graph.explorer().weak_fair("a, typo").ltl("it", "G !enabled(slip)").run().unwrap();
    assert!(matches!(report.warnings(), [a, b] if a.contains("slip") && b.contains("`typo`, which is never enabled")));
}

#[test]
fn a_verdict_says_what_it_assumed() {
    let graph = Graph::new("0a1", &[1]);
    let explorer = || graph.explorer().ltl("linear", "F p").ctl("branching", "AF p");
    let report = explorer().weak_fair("a").stutter().run().unwrap();
    let notes: Vec<_> = report.properties().iter().map(|found| found.note().unwrap()).collect();
    assert_eq!(notes, ["with weak fairness of `a`, stuttering", "with weak fairness of `a`"]);
    assert!(explorer().run().unwrap().properties().iter().all(|found| found.note().is_none()));
}

#[test]
fn a_violation_without_a_path_names_its_initial_state() {
    let graph = Graph { initial: vec![0, 2], ..Graph::new("0>1 2>2", &[1]) };
    let report = graph.explorer().ctl("it", "EF p").run().unwrap();
    let found = &report.properties()[0];
    assert_eq!((found.verdict(), found.state().unwrap().to_string()), (Verdict::Violated, "{state: 2}".into()));
}

#[test]
fn with_no_initial_state_every_formula_holds() {
    let graph = Graph { initial: Vec::new(), ..Graph::new("0>1", &[]) };
    assert_eq!([ltl(&graph, "F p"), ctl(&graph, "EG p"), ctl(&graph, "AG EF p")], ["holds"; 3]);
}

#[test]
fn a_built_formula_quotes_names_and_keeps_chains_flat() {
    let graph = Graph::new("0a1", &[1]);
    let odd = "G \"x\" \\";
    let long = (0..1000).fold(Formula::enabled("a"), |all, _| all.and(Formula::name(odd).eventually()));
    graph.explorer().proposition(odd, |&state| state == 1).ltl("it", long).run().unwrap().assert_holds();
}

#[test]
fn other_tools_spellings_mean_what_ours_do() {
    let ltl = [
        ("GF p => FG(q)", "G F p -> F G q"),
        ("p ~> q /\\ r", "G (p -> F (q && r))"),
        ("p V q or XX r", "p R q || X X r"),
        ("p M q", "q U (p && q)"),
        ("□◇p ∧ ○¬q", "G F p && X !q"),
        ("F deadlock", "F dead"),
        (
            "forall(i in 0..3, G (state == i -> X state != i))",
            "G !(state == 0 && X state == 0) && G !(state == 1 && X state == 1) && G !(state == 2 && X state == 2)",
        ),
    ];
    let ctl = [
        ("A G E F p", "AG EF p"),
        ("AGEF p and E<> q", "AG EF p && EF q"),
        ("A[] not p", "AG !p"),
        ("p --> q", "AG (p -> AF q)"),
        ("E(p U q) & A(F r)", "E[p U q] && AF r"),
        ("A[p M q]", "A[q U (p && q)]"),
        ("exists(i in 1..3, AF state == i)", "AF state == 1 || AF state == 2"),
    ];
    let mut verdicts = std::collections::BTreeSet::new();
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut graph = Graph::new("", &[]);
        graph.edges = (0..5).map(|_| (random.u32(..3), None, random.u32(..3))).collect();
        graph.true_in = [(); 3].map(|()| (0..3).filter(|_| random.bool()).collect());
        let explorer =
            ltl.iter().fold(graph.explorer(), |all, (theirs, ours)| all.ltl(*theirs, theirs).ltl(*ours, ours));
        let explorer = ctl.iter().fold(explorer, |all, (theirs, ours)| all.ctl(*theirs, theirs).ctl(*ours, ours));
        for pair in explorer.run().unwrap().properties().chunks(2) {
            assert_eq!(pair[0].verdict(), pair[1].verdict(), "seed {seed}: {}", pair[0].name());
            verdicts.insert((pair[0].name().to_owned(), pair[0].verdict() == tstate::Verdict::Holds));
        }
    }
    assert_eq!(verdicts.len(), 2 * (ltl.len() + ctl.len()), "{verdicts:?}");
}

//! A view changes counts and never verdicts, its traces are real, and a wrong one is caught.

use fastrand::Rng;
use tstate::{ErrorKind, Explorer, Pack, Sink, Symmetric};

use crate::systems::{Made, assert_fails, assert_replays, made};

#[derive(Clone, Debug, PartialEq, Pack, Symmetric)]
struct Node {
    at: u8,
    moves: u32,
}

#[derive(Clone, Debug, PartialEq, Pack, Symmetric)]
struct State {
    #[symmetric(index = "node")]
    nodes: [Node; 2],
    #[symmetric(id = "node")]
    log: Vec<u8>,
}

fn reset(s: &State) -> State {
    State { nodes: s.nodes.clone().map(|node| Node { moves: 0, ..node }), log: Vec::new() }
}

const HIDDEN: [&str; 2] = ["log", "nodes.moves"];

/// Two nodes that each walk `edges`, and if they `remember`, note every step. `label` names a step from a state.
fn walkers(edges: Vec<(u8, u8)>, remember: bool, label: fn(&State) -> Option<&'static str>) -> Made<State> {
    let steps = move |s: &State, out: &mut Sink<State>| {
        for (i, &(_, to)) in
            (0..2).flat_map(|i| edges.iter().filter(move |edge| edge.0 == s.nodes[i].at).map(move |e| (i, e)))
        {
            let mut next = s.clone();
            next.nodes[i] = Node { at: to, moves: s.nodes[i].moves + u32::from(remember) };
            next.log.extend(remember.then_some(i as u8));
            label(s).into_iter().for_each(|name| out.step((name, i), next.clone()));
        }
    };
    let start = State { nodes: [0, 1].map(|_| Node { at: 0, moves: 0 }), log: Vec::new() };
    made(start, steps, |spec| _ = spec.interchangeable("node", 2).proposition("young", |s| s.log.len() < 40))
}

#[test]
fn a_view_gives_the_answers_of_the_model_without_history() {
    let mut open_loops = 0;
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        let edges: Vec<_> = (0..6).map(|_| (random.u8(..4), random.u8(..4))).collect();
        let [plain, remembering] = [false, true].map(|remember| walkers(edges.clone(), remember, |_| Some("walk")));
        for symmetry in [false, true] {
            let ask = |explorer: Explorer<Made<State>>| {
                let explorer = explorer.threads(1 + seed as usize % 2).keep_going().exhaustive().deadlock_free();
                let explorer = explorer.invariant_text("apart", "exists(n in nodes, n.at != 3)");
                let explorer = explorer.step_invariant_text("up", "forall(i in 0..2, nodes[i].at' >= nodes[i].at)");
                if symmetry { explorer.symmetry() } else { explorer.ltl("ends", "F G nodes[0].at == 2") }.run().unwrap()
            };
            let expected = ask(Explorer::new(&plain));
            let report = ask(Explorer::new(&remembering).view(HIDDEN, reset));
            assert_eq!((report.states(), report.edges()), (expected.states(), expected.edges()), "seed {seed}");
            for (own, expected) in report.properties().iter().zip(expected.properties()) {
                assert_eq!(own.verdict(), expected.verdict(), "seed {seed}");
                let Some((trace, expected)) = own.trace().zip(expected.trace()) else { continue };
                let steps = trace.steps();
                assert!(
                    steps
                        .iter()
                        .map(|step| reset(step.state()))
                        .eq(expected.steps().iter().map(|step| step.state().clone()))
                );
                let last = &steps[steps.len() - 1];
                assert_eq!(last.state().log.len(), steps.iter().filter(|step| step.action().is_some()).count());
                let is_open = trace.loop_start().is_some_and(|start| steps[start].state() != last.state());
                assert_eq!(trace.closes_up_to_view(), is_open);
                open_loops += usize::from(is_open);
                if steps.len() == 1 || last.action().is_some() {
                    assert_replays(&remembering, trace, &format!("seed {seed}"));
                }
            }
        }
    }
    assert!(open_loops > 2, "{open_loops}");
}

#[test]
fn a_view_that_hides_what_matters_is_refused() {
    let system = |label| walkers(vec![(0, 1), (1, 0)], true, label);
    let sound = system(|_| Some("walk"));
    let explorer = |system| Explorer::new(system).threads(1).view(HIDDEN, reset);
    for text in ["len(log) < 3", "nodes[0].moves == 0", "forall(n in nodes, n.moves < 9)", "nodes[0] == nodes[1]"] {
        assert_fails(explorer(&sound).invariant_text("it", text).run(), ErrorKind::Input, "the model's view hides");
    }
    let relabelled = system(|s| Some(if s.log.len() < 30 { "walk" } else { "limp" }));
    let stopping = system(|s| (s.log.len() < 30).then_some("walk"));
    for (explorer, words) in [
        (explorer(&sound).invariant("short", |s| s.log.len() < 40), "`short` tells them apart"),
        (explorer(&sound).ltl("it", "G young"), "`young` tells them apart"),
        (explorer(&sound).constraint(|s| s.log.len() < 9), "do not correspond"),
        (explorer(&relabelled), "steps with the action `limp(0)`"),
        (explorer(&stopping), "steps with the action `walk(0)`"),
        (explorer(&sound).view(["log"], reset), "changes `nodes.moves`"),
        (explorer(&sound).view(["lgo"], reset), "no such field"),
        (explorer(&sound).view(HIDDEN, |s| State { log: vec![0; s.log.len() + 1], ..reset(s) }), "another view"),
    ] {
        assert_fails(explorer.run(), ErrorKind::WrongDeclaration, words);
    }
    assert_fails(explorer(&sound).partial_order().run(), ErrorKind::Unsupported, "a view");
}

//! LTL on a part of a graph, and on its steps, against the oracle on graphs and formulas that say the same.

use std::collections::BTreeSet;

use fastrand::Rng;
use tstate::{Action, Explorer, Verdict};

use crate::graph::Graph;
use crate::oracle::{Path, check_lasso, with_fair_run};
use crate::random::{Generator, random_graph, verdict};

fn apply(operator: &'static str, operands: impl Into<Vec<Path>>) -> Path {
    Path::Apply(operator, operands.into())
}

/// By components for some seeds, and by sweeps for the others.
fn either_way(explorer: Explorer<Graph>, seed: u64) -> Explorer<Graph> {
    match seed % 6 {
        2 => explorer.streamed(),
        5 => explorer.vertex_bits(1 + seed as u32 / 6 % 2),
        _ => explorer,
    }
}

/// Whether some fair run satisfies `formula`.
fn has_run(graph: &Graph, count: u32, formula: &Path) -> bool {
    let starts = with_fair_run(graph, count, graph.stutter, formula);
    graph.initial.iter().any(|state| starts.contains(state))
}

#[test]
fn within_a_constraint_the_runs_that_stay_are_judged() {
    let mut counts = [0; 3];
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let (graph, count) = random_graph(random);
        let outside = random.u32(..count);
        if graph.initial.contains(&outside) {
            continue;
        }
        let (ltl, path) = Generator { graph: &graph, count, random }.ltl(2);
        let explorer = graph.explorer().constraint(move |&state| state != outside).within_constraint();
        let report = either_way(explorer, seed).ltl("it", &ltl).run().unwrap();
        let stays = apply("G", [Path::In([outside].into()).negated()]);
        let expected = match has_run(&graph, count, &apply("&&", [stays.clone(), path.clone().negated()])) {
            true => (Verdict::Violated, 0),
            false if has_run(&graph, count, &stays) => (Verdict::Holds, 1),
            false => (Verdict::Unknown, 2),
        };
        let found = &report.properties()[0];
        assert_eq!(found.verdict(), expected.0, "seed {seed}: {ltl} without {outside} in {graph:?}");
        found.trace().iter().for_each(|trace| assert_eq!(check_lasso(&graph, &path, trace), Ok(()), "seed {seed}"));
        if report.dropped_by_constraint() > 0 {
            assert!(expected.1 == 0 || found.note().unwrap().contains("the constraint"), "seed {seed}");
            counts[expected.1] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}

/// The states in the order of a breadth-first search, each with its depth.
fn breadth_first(graph: &Graph) -> Vec<(u32, u64)> {
    let mut order = Vec::<(u32, u64)>::new();
    let mut met: Vec<_> = graph.initial.iter().map(|&state| (state, 0)).collect();
    while !met.is_empty() {
        let (state, depth) = met.remove(0);
        if order.iter().all(|(earlier, _)| *earlier != state) {
            order.push((state, depth));
            met.extend(graph.leaving(state).map(|(_, next)| (next, depth + 1)));
        }
    }
    order
}

#[test]
fn after_a_limit_every_lasso_among_the_states_within_it_is_found() {
    let mut counts = [0; 2];
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let (graph, count) = random_graph(random);
        let limit = random.u64(1..4);
        let order = breadth_first(&graph);
        let (explorer, kept) = match random.bool() {
            true => (graph.explorer().max_states(limit), order.len().min(limit as usize)),
            false => (graph.explorer().max_depth(limit - 1), order.partition_point(|&(_, depth)| depth < limit)),
        };
        let (ltl, path) = Generator { graph: &graph, count, random }.ltl(2);
        let report = either_way(explorer, seed).ltl("it", &ltl).run().unwrap();
        let stays = apply("G", [Path::In(order[..kept].iter().map(|&(state, _)| state).collect())]);
        let is_violated = has_run(&graph, count, &apply("&&", [stays, path.clone().negated()]));
        let expected = if is_violated || kept == order.len() { verdict(!is_violated) } else { Verdict::Unknown };
        let found = &report.properties()[0];
        assert_eq!(found.verdict(), expected, "seed {seed}: {ltl} in {kept} states of {graph:?}");
        found.trace().iter().for_each(|trace| assert_eq!(check_lasso(&graph, &path, trace), Ok(()), "seed {seed}"));
        counts[usize::from(is_violated)] += usize::from(kept < order.len());
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

fn is_a(label: Option<&Action>) -> bool {
    label.is_some_and(|action| action.name() == "a")
}

/// `graph` with states that are odd after a step of `a`, where `q` is true. Its repeats are steps.
fn remembering(graph: &Graph, count: u32) -> Graph {
    let repeats = (0..count).filter(|&state| graph.stutter || graph.is_dead_end(state));
    let all = graph.edges.iter().cloned().chain(repeats.map(|state| (state, Some(Action::new("repeat")), state)));
    let both = |(from, label, to): (u32, Option<Action>, u32)| {
        let to = 2 * to + u32::from(is_a(label.as_ref()));
        [(2 * from, label.clone(), to), (2 * from + 1, label, to)]
    };
    let p = (0..2 * count).filter(|state| graph.true_in[0].contains(&(state / 2))).collect();
    Graph {
        initial: graph.initial.iter().map(|state| 2 * state).collect(),
        edges: all.flat_map(both).collect(),
        true_in: [p, (0..count).map(|state| 2 * state + 1).collect(), Vec::new()],
        fairness: graph.fairness.clone(),
        stutter: false,
    }
}

/// A formula about steps, and its meaning in the graph that remembers them.
fn about_steps(random: &mut Rng, memory: &Graph, size: u32) -> (String, String, Path) {
    let [p, q] = [0, 1].map(|name| Path::In(BTreeSet::from_iter(memory.true_in[name].iter().copied())));
    if size == 0 {
        let (steps, states, path) = match random.u8(..5) {
            0 => ("p", "p", p),
            1 => ("p'", "X p", apply("X", [p])),
            2 => ("(p && !p')", "(p && !X p)", apply("&&", [p.clone(), apply("X", [p]).negated()])),
            _ => ("taken(a)", "X q", apply("X", [q])),
        };
        return (steps.into(), format!("({states})"), path);
    }
    let operator = ["!", "X", "F", "F", "G", "G", "U", "R", "&&", "||"][random.usize(..10)];
    let right = about_steps(random, memory, size - 1);
    if "!XFG".contains(operator) {
        return (format!("{operator}({})", right.0), format!("{operator}({})", right.1), apply(operator, [right.2]));
    }
    let left = about_steps(random, memory, size / 2);
    let join = |left, right| format!("({left}) {operator} ({right})");
    (join(left.0, right.0), join(left.1, right.1), apply(operator, [left.2, right.2]))
}

#[test]
fn conditions_on_steps_mean_what_a_state_that_remembers_them_would_say() {
    let mut counts = [0; 2];
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let (mut graph, count) = random_graph(random);
        graph.fairness.retain(|fair| fair.text != "*");
        let memory = remembering(&graph, count);
        let (steps, states, path) = about_steps(random, &memory, 3);
        let report = either_way(graph.explorer(), seed).ltl("it", &steps).run().unwrap();
        let found = &report.properties()[0];
        let expected = memory.explorer().ltl("it", states).run().unwrap().properties()[0].verdict();
        assert_eq!(found.verdict(), expected, "seed {seed}: {steps} in {graph:?}");
        counts[usize::from(expected == Verdict::Holds)] += 1;
        let Some(trace) = found.trace() else { continue };
        crate::oracle::replay(&graph, |state| graph.stutter || graph.is_dead_end(state), trace).unwrap();
        let run: Vec<_> = trace.steps().iter().map(|step| 2 * step.state() + u32::from(is_a(step.action()))).collect();
        assert!(!path.on_lasso(&run, trace.loop_start().unwrap() + 1, 0), "seed {seed}: {steps} in {graph:?}");
    }
    assert!(counts.iter().all(|&count| count > 400), "{counts:?}");
}

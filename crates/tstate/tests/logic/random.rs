//! Verdicts and evidence on random graphs, formulas and assumptions, against the brute-force oracle.

use std::collections::BTreeSet;

use fastrand::Rng;
use tstate::{Action, Formula, Trace, Verdict};

use crate::graph::{Fair, Graph, PROPOSITIONS};
use crate::oracle::{Path, check_lasso, replay, with_fair_run};

const FORMULAS_PER_GRAPH: usize = 6;

pub fn random_graph(random: &mut Rng) -> (Graph, u32) {
    let count = random.u32(1..=6);
    let [a0, a1, b0, b1] = [("a", 0), ("a", 1), ("b", 0), ("b", 1)].map(|label| Some(Action::new(label)));
    let c = Some(Action::new("c"));
    let labels = [&a0, &a1, &b0, &b1, &c, &None];
    let set = |members: &[&Option<Action>]| members.iter().copied().cloned().collect::<Vec<_>>();
    let assumptions = [
        ("a", vec![set(&[&a0, &a1])]),
        ("c", vec![set(&[&c])]),
        ("b(1)", vec![set(&[&b1])]),
        ("a(*)", vec![set(&[&a0]), set(&[&a1])]),
        ("*(0)", vec![set(&[&a0, &b0])]),
        ("*(*)", vec![set(&[&a0, &b0]), set(&[&a1, &b1])]),
        ("a(*), b(*)", vec![set(&[&a0, &b0]), set(&[&a1, &b1])]),
        ("b(0), c", vec![set(&[&b0, &c])]),
        ("*", vec![set(&labels)]),
    ];
    let mut graph = Graph { stutter: random.u8(..4) == 0, ..Graph::default() };
    graph.initial = (0..random.u32(1..=2)).map(|_| random.u32(..count)).collect();
    for _ in 0..random.u32(count..=3 * count) {
        graph.edges.push((random.u32(..count), labels[random.usize(..labels.len())].clone(), random.u32(..count)));
    }
    graph.true_in = [(); 3].map(|()| (0..count).filter(|_| random.bool()).collect());
    for _ in 0..random.usize(..4) {
        let (text, sets) = assumptions[random.usize(..assumptions.len())].clone();
        graph.fairness.push(Fair { strong: random.bool(), text: text.into(), sets });
    }
    (graph, count)
}

pub struct Generator<'a> {
    pub graph: &'a Graph,
    pub count: u32,
    pub random: &'a mut Rng,
}

/// A CTL formula whose outermost operator is temporal: whether it is existential, and its path formula.
type Outermost = Option<(bool, Path)>;

impl Generator<'_> {
    fn states(&self, test: impl Fn(u32) -> bool) -> BTreeSet<u32> {
        (0..self.count).filter(|&state| test(state)).collect()
    }

    fn leaf(&mut self) -> (Formula, Path) {
        let graph = self.graph;
        let (formula, states) = match self.random.usize(..16) {
            0 => (Formula::text("true"), self.states(|_| true)),
            1 => (Formula::text("false"), self.states(|_| false)),
            2 => (Formula::text("dead"), self.states(|state| graph.is_dead_end(state))),
            3 => {
                (Formula::enabled(("a", 0)), self.states(|state| graph.enables(state, &[Some(Action::new(("a", 0)))])))
            }
            other => (Formula::name(PROPOSITIONS[other % 3]), graph.true_in[other % 3].iter().copied().collect()),
        };
        (formula, Path::In(states))
    }

    /// Applies a random operator to operands that `operand` makes, which have `size - 1` operators between them.
    fn apply(&mut self, size: usize, operand: fn(&mut Self, usize) -> (Formula, Path)) -> (Formula, Path) {
        type Unary = fn(Formula) -> Formula;
        type Binary = fn(Formula, Formula) -> Formula;
        let unary: [(_, Unary); 4] =
            [("F", Formula::eventually), ("G", Formula::always), ("X", Formula::next), ("!", |formula| !formula)];
        let binary: [(_, Binary); 7] = [
            ("&&", Formula::and),
            ("||", Formula::or),
            ("->", Formula::implies),
            ("<->", Formula::iff),
            ("U", Formula::until),
            ("R", Formula::releases),
            ("W", Formula::weak_until),
        ];
        if self.random.bool() {
            let (operator, build) = unary[self.random.usize(..6) % 4];
            let (formula, path) = operand(self, size - 1);
            return (build(formula), Path::Apply(operator, vec![path]));
        }
        let (operator, build) = binary[self.random.usize(..7)];
        let on_left = self.random.usize(..size);
        let left = operand(self, on_left);
        let right = operand(self, size - 1 - on_left);
        (build(left.0, right.0), Path::Apply(operator, vec![left.1, right.1]))
    }

    pub fn ltl(&mut self, size: usize) -> (Formula, Path) {
        if size == 0 { self.leaf() } else { self.apply(size, Self::ltl) }
    }

    /// A formula, and the states that satisfy it.
    fn ctl(&mut self, size: usize) -> (Formula, BTreeSet<u32>, Outermost) {
        let operand = |this: &mut Self, size| {
            let (formula, states, _) = this.ctl(size);
            (formula, Path::In(states))
        };
        let (formula, path) = if size == 0 { self.leaf() } else { self.apply(size, operand) };
        let graph = self.graph;
        let exists = self.random.bool();
        let temporal = matches!(path, Path::Apply(operator, _) if "XFGURW".contains(operator));
        let quantify = if exists { Formula::on_some_path } else { Formula::on_all_paths };
        let formula = if temporal { quantify(formula) } else { formula };
        let sought = if exists { path.clone() } else { path.clone().negated() };
        let mut found = with_fair_run(graph, self.count, false, &sought);
        if matches!(path, Path::Apply("X", _)) {
            found.retain(|&state| !graph.is_dead_end(state));
        }
        (formula, self.states(|state| found.contains(&state) == exists), temporal.then_some((exists, sought)))
    }
}

pub fn verdict(holds: bool) -> Verdict {
    if holds { Verdict::Holds } else { Verdict::Violated }
}

#[test]
fn ltl_agrees_with_the_oracle_and_every_lasso_is_a_counterexample() {
    let mut counts = [0; 2];
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let (graph, count) = random_graph(random);
        let mut generator = Generator { graph: &graph, count, random };
        let formulas: Vec<_> = (1..=FORMULAS_PER_GRAPH).map(|size| generator.ltl(size)).collect();
        let explorer =
            formulas.iter().fold(graph.explorer(), |explorer, (text, _)| explorer.ltl(text.to_string(), text));
        let report = explorer.run().unwrap();
        for ((formula, path), found) in formulas.iter().zip(report.properties()) {
            let breaking = with_fair_run(&graph, count, graph.stutter, &path.clone().negated());
            let holds = !graph.initial.iter().any(|state| breaking.contains(state));
            assert_eq!(found.verdict(), verdict(holds), "seed {seed}: {formula} in {graph:?}");
            let lasso = found.trace().map(|trace| check_lasso(&graph, path, trace));
            assert_eq!(lasso, (!holds).then_some(Ok(())), "seed {seed}: {formula} in {graph:?}");
            counts[usize::from(holds)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 3000), "{counts:?}");
}

/// Checks that every way to go on from `trace` satisfies `sought`.
fn check_path(graph: &Graph, count: u32, sought: &Path, trace: &Trace<u32>) -> Result<(), String> {
    let states = replay(graph, |_| false, trace)?;
    let last = states[states.len() - 1];
    let satisfied = match trace.loop_start() {
        Some(back) => sought.on_lasso(&states[..states.len() - 1], back, 0),
        None if graph.is_dead_end(last) => sought.on_lasso(&states, states.len() - 1, 0),
        None => (0..count).all(|next| sought.on_lasso(&[&states[..], &[next]].concat(), states.len(), 0)),
    };
    satisfied.then_some(()).ok_or("it does not show the verdict".into())
}

#[test]
fn ctl_agrees_with_the_oracle_and_every_path_shows_its_verdict() {
    let mut paths = 0;
    for seed in 0..3000 {
        let random = &mut Rng::with_seed(seed);
        let (graph, count) = random_graph(random);
        let mut generator = Generator { graph: &graph, count, random };
        let formulas: Vec<_> = (1..=FORMULAS_PER_GRAPH).map(|size| generator.ctl(size)).collect();
        let explorer =
            formulas.iter().fold(graph.explorer(), |explorer, (text, ..)| explorer.ctl(text.to_string(), text));
        let explorer = match seed % 4 {
            1 => explorer.streamed(),
            3 => explorer.vertex_bits(1 + seed as u32 / 4 % 2),
            _ => explorer,
        };
        let report = explorer.run().unwrap();
        for ((formula, states, outermost), found) in formulas.iter().zip(report.properties()) {
            let holds = graph.initial.iter().all(|state| states.contains(state));
            let context = || format!("seed {seed}: {formula} in {graph:?}");
            assert_eq!(found.verdict(), verdict(holds), "{}", context());
            if let Some(trace) = found.trace() {
                let first = replay(&graph, |_| false, trace).map(|path| states.contains(&path[0]));
                assert_eq!(first, Ok(holds), "{}", context());
            }
            if let Some((exists, sought)) = outermost {
                let path = found.trace().map(|trace| check_path(&graph, count, sought, trace));
                assert_eq!(path, (*exists == holds).then_some(Ok(())), "{}", context());
                paths += usize::from(path.is_some());
            }
        }
    }
    assert!(paths > 2000, "{paths}");
}

#[test]
fn under_a_constraint_only_true_violations_are_reported() {
    let mut violations = 0;
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let (graph, count) = random_graph(random);
        let outside = random.u32(..count);
        let mut generator = Generator { graph: &graph, count, random };
        let (ltl, path) = generator.ltl(3);
        let (ctl, states, _) = generator.ctl(3);
        let explorer = graph.explorer().constraint(move |&state| state != outside);
        let report = explorer.ltl("ltl", &ltl).ctl("ctl", &ctl).run().unwrap();
        let breaking = with_fair_run(&graph, count, graph.stutter, &path.clone().negated());
        let truths = [
            !graph.initial.iter().any(|state| breaking.contains(state)),
            graph.initial.iter().all(|state| states.contains(state)),
        ];
        let context = format!("seed {seed}: {ltl} and {ctl} without {outside} in {graph:?}");
        for (found, holds) in report.properties().iter().zip(truths) {
            match found.verdict() {
                Verdict::Unknown => assert!(report.dropped_by_constraint() > 0, "{context}"),
                Verdict::Holds => assert!(holds && report.dropped_by_constraint() == 0, "{context}"),
                _ => assert!(!holds, "{context}"),
            }
        }
        if let Some(trace) = report.properties()[0].trace() {
            assert_eq!(check_lasso(&graph, &path, trace), Ok(()), "{context}");
            violations += usize::from(report.dropped_by_constraint() > 0);
        }
    }
    assert!(violations > 50, "{violations}");
}

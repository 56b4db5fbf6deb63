//! The meaning of LTL and CTL by brute force, sharing no code or method with the checker.
//!
//! It guesses the truth of every temporal subformula in every state, tries every way to meet the strong assumptions,
//! and finds loops by plain reachability.

use std::collections::BTreeSet;

use tstate::{Action, Trace};

use crate::graph::Graph;

/// A path formula.
#[derive(Clone, Debug, PartialEq)]
pub enum Path {
    /// True in these states.
    In(BTreeSet<u32>),
    /// An operator as it is written, and its operands.
    Apply(&'static str, Vec<Path>),
}

impl Path {
    pub fn negated(self) -> Self {
        Self::Apply("!", vec![self])
    }

    fn temporal_parts<'a>(&'a self, parts: &mut Vec<&'a Self>) {
        let Self::Apply(operator, operands) = self else { return };
        operands.iter().for_each(|operand| operand.temporal_parts(parts));
        if "XFGURW".contains(operator) && !parts.contains(&self) {
            parts.push(self);
        }
    }

    /// The truth in `state`, where `temporal` gives that of the outermost temporal parts.
    fn truth(&self, state: u32, temporal: &dyn Fn(&Self) -> bool) -> bool {
        let (operator, operands) = match self {
            Self::In(states) => return states.contains(&state),
            Self::Apply(operator, operands) => (*operator, operands),
        };
        let of = |index: usize| operands[index].truth(state, temporal);
        match operator {
            "!" => !of(0),
            "&&" => of(0) && of(1),
            "||" => of(0) || of(1),
            "->" => !of(0) || of(1),
            "<->" => of(0) == of(1),
            _ => temporal(self),
        }
    }

    /// For an operator other than `X`: its value if the present settles it, and its value if nothing ever does.
    fn unfold(&self, now: impl Fn(&Self) -> bool) -> (Option<bool>, bool) {
        let Self::Apply(operator, operands) = self else { unreachable!() };
        let left = now(&operands[0]);
        let right = now(&operands[operands.len() - 1]);
        let settled = match *operator {
            "F" => right.then_some(true),
            "G" => (!right).then_some(false),
            "U" | "W" => (right || !left).then_some(right),
            _ => (!right || left).then_some(right),
        };
        (settled, "GRW".contains(operator))
    }

    /// The truth at `position` of the run that goes through `states` and then back to `back`, for ever.
    pub fn on_lasso(&self, states: &[u32], back: usize, position: usize) -> bool {
        let after = |at: usize| if at + 1 == states.len() { back } else { at + 1 };
        self.truth(states[position], &|part| match part {
            Self::Apply("X", operand) => operand[0].on_lasso(states, back, after(position)),
            _ => {
                let unfold = |at| part.unfold(|operand| operand.on_lasso(states, back, at));
                let mut future = std::iter::successors(Some(position), |&at| Some(after(at))).take(states.len());
                future.find_map(|at| unfold(at).0).unwrap_or_else(|| unfold(position).1)
            }
        })
    }
}

/// Those of the states below `count` from which some fair run satisfies `formula`.
pub fn with_fair_run(graph: &Graph, count: u32, stutter: bool, formula: &Path) -> BTreeSet<u32> {
    let mut parts = Vec::new();
    formula.temporal_parts(&mut parts);
    let nodes: Vec<(u32, u32)> = (0..count).flat_map(|state| (0..1 << parts.len()).map(move |g| (state, g))).collect();
    let truth = |formula: &Path, node: usize| {
        let (state, guess) = nodes[node];
        formula.truth(state, &|part| guess >> parts.iter().position(|other| *other == part).unwrap() & 1 == 1)
    };
    let consistent = |from: usize, to: usize| {
        parts.iter().all(|part| match part {
            Path::Apply("X", operand) => truth(part, from) == truth(&operand[0], to),
            _ => truth(part, from) == part.unfold(|operand| truth(operand, from)).0.unwrap_or(truth(part, to)),
        })
    };
    // The label is `None` for a repeat.
    let mut edges: Vec<(usize, Option<&Option<Action>>, usize)> = Vec::new();
    for (from, &(state, _)) in nodes.iter().enumerate() {
        let repeat = (stutter || graph.is_dead_end(state)).then_some((None, state));
        for (label, next) in graph.leaving(state).map(|(label, to)| (Some(label), to)).chain(repeat) {
            let targets = (0..nodes.len()).filter(|&to| nodes[to].0 == next && consistent(from, to));
            edges.extend(targets.map(|to| (from, label, to)));
        }
    }
    let honest = |part: &Path, node: usize| {
        matches!(part, Path::Apply("X", _)) || {
            let (settled, otherwise) = part.unfold(|operand| truth(operand, node));
            settled.is_some() || truth(part, node) == otherwise
        }
    };

    let strong: Vec<_> = graph.fair_sets().filter(|(strong, _)| *strong).map(|(_, set)| set).collect();
    let mut on_fair_loop = BTreeSet::new();
    for avoided in 0..1u32 << strong.len() {
        let is_avoided = |index: usize| avoided >> index & 1 == 1;
        let allowed =
            |node: usize| (0..strong.len()).all(|i| !is_avoided(i) || !graph.enables(nodes[node].0, strong[i]));
        let kept: Vec<_> = edges.iter().filter(|e| allowed(e.0) && allowed(e.2)).map(|e| (e.0, e.2)).collect();
        let reach = closure(nodes.len(), &kept);
        for node in (0..nodes.len()).filter(|&node| reach[node][node]) {
            let members: Vec<_> = (0..nodes.len()).filter(|&other| reach[node][other] && reach[other][node]).collect();
            if members[0] != node {
                continue;
            }
            let takes = |set: &[Option<Action>]| {
                let inside = |e: &&(usize, _, usize)| members.contains(&e.0) && members.contains(&e.2);
                edges.iter().filter(inside).any(|e| e.1.is_some_and(|label| set.contains(label)))
            };
            let disables = |set| members.iter().any(|&member| !graph.enables(nodes[member].0, set));
            if parts.iter().all(|part| members.iter().any(|&member| honest(part, member)))
                && graph.fair_sets().all(|(_, set)| takes(set) || disables(set))
                && (0..strong.len()).all(|index| is_avoided(index) || takes(strong[index]))
            {
                on_fair_loop.insert(node);
            }
        }
    }
    let reach = closure(nodes.len(), &edges.iter().map(|e| (e.0, e.2)).collect::<Vec<_>>());
    let starts =
        (0..nodes.len()).filter(|&node| truth(formula, node) && on_fair_loop.iter().any(|&to| reach[node][to]));
    starts.map(|node| nodes[node].0).collect()
}

/// Whether one node leads to another in one step or more.
fn closure(count: usize, edges: &[(usize, usize)]) -> Vec<Vec<bool>> {
    let mut reach = vec![vec![false; count]; count];
    edges.iter().for_each(|&(from, to)| reach[from][to] = true);
    for via in 0..count {
        let onward = reach[via].clone();
        for row in reach.iter_mut().filter(|row| row[via]) {
            row.iter_mut().zip(&onward).for_each(|(reached, onward)| *reached |= onward);
        }
    }
    reach
}

/// Checks that `trace` replays and that its loop, if any, is fair. Gives its states.
///
/// An unlabelled self-loop and a repeat look the same, so such a step counts as the edge where there is one.
pub fn replay(graph: &Graph, may_repeat: impl Fn(u32) -> bool, trace: &Trace<u32>) -> Result<Vec<u32>, String> {
    let states: Vec<u32> = trace.steps().iter().map(|step| *step.state()).collect();
    if !graph.initial.contains(&states[0]) || trace.steps()[0].action().is_some() {
        return Err("it does not start in an initial state".into());
    }
    let mut taken = Vec::new();
    for (index, step) in trace.steps().iter().enumerate().skip(1) {
        let from = states[index - 1];
        let label = step.action().cloned();
        let to = states[index];
        if graph.edges.contains(&(from, label.clone(), to)) {
            taken.extend(trace.loop_start().is_some_and(|start| index > start).then_some(label));
        } else if label.is_some() || from != to || !may_repeat(from) {
            return Err(format!("step {index} does not replay"));
        }
    }
    let Some(start) = trace.loop_start() else { return Ok(states) };
    if start + 1 >= states.len() || states.last() != Some(&states[start]) {
        return Err("its loop does not close".into());
    }
    for (strong, set) in graph.fair_sets() {
        let mut enabled = states[start..].iter().map(|&state| graph.enables(state, set));
        let owed = if strong { enabled.any(|on| on) } else { enabled.all(|on| on) };
        if owed && !taken.iter().any(|label| set.contains(label)) {
            return Err(format!("its loop is unfair to {set:?}"));
        }
    }
    Ok(states)
}

/// Checks that `trace` is a fair lasso of `graph` on which `formula` is false.
pub fn check_lasso(graph: &Graph, formula: &Path, trace: &Trace<u32>) -> Result<(), String> {
    let states = replay(graph, |state| graph.stutter || graph.is_dead_end(state), trace)?;
    let back = trace.loop_start().ok_or("it has no loop")?;
    if formula.on_lasso(&states[..states.len() - 1], back, 0) { Err("it satisfies the formula".into()) } else { Ok(()) }
}

//! Random expressions with quantifiers, against the same thing as a closure, and against renamed states.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fastrand::Rng;
use tstate::{ErrorKind, Explorer, Pack, Sink, Spec, Symmetric, System};

const IDS: usize = 3;

#[derive(Clone, Debug, Pack, Symmetric)]
struct State {
    #[symmetric(index = "node")]
    level: [u8; IDS],
    #[symmetric(index = "node", id = "node")]
    votes: Vec<BTreeSet<u8>>,
    #[symmetric(index = "node")]
    terms: BTreeMap<u8, u8>,
    #[symmetric(id = "node")]
    leader: u8,
    plain: BTreeSet<u8>,
}

impl State {
    fn random(random: &mut Rng) -> Self {
        let set = |random: &mut Rng| (0..IDS as u8).filter(|_| random.bool()).collect::<BTreeSet<_>>();
        Self {
            level: std::array::from_fn(|_| random.u8(..3)),
            votes: (0..IDS).map(|_| set(random)).collect(),
            terms: set(random).into_iter().map(|id| (id, random.u8(..3))).collect(),
            leader: random.u8(..IDS as u8),
            plain: set(random),
        }
    }

    fn with_ids(&self, new: [u8; IDS]) -> Self {
        let old = |id: usize| new.iter().position(|&own| usize::from(own) == id).unwrap();
        Self {
            level: std::array::from_fn(|id| self.level[old(id)]),
            votes: (0..IDS).map(|id| self.votes[old(id)].iter().map(|&voter| new[voter as usize]).collect()).collect(),
            terms: self.terms.iter().map(|(&id, &term)| (new[id as usize], term)).collect(),
            leader: new[self.leader as usize],
            plain: self.plain.clone(),
        }
    }
}

/// Some initial states, and no step.
struct Only(Vec<State>);

impl System for Only {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.extend(self.0.iter().cloned());
    }

    fn succ(&self, _: &State, _: &mut Sink<State>) {}

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.interchangeable("node", IDS);
    }
}

/// A text, and its value given the state and the values of the variables.
type Term<T> = (String, Rc<dyn Fn(&State, &[usize]) -> T>);

fn term<T>(text: impl Into<String>, value: impl Fn(&State, &[usize]) -> T + 'static) -> Term<T> {
    (text.into(), Rc::new(value))
}

/// A number below `IDS`.
fn small(random: &mut Rng, variables: usize, depth: usize) -> Term<usize> {
    match random.usize(..if depth == 0 { 7 } else { 10 }) {
        0..5 if variables > 0 => {
            let variable = random.usize(..variables);
            term(format!("v{variable}"), move |_, values| values[variable])
        }
        0..6 => term("leader", |s, _| s.leader.into()),
        6 => {
            let value = random.usize(..IDS);
            term(value.to_string(), move |_, _| value)
        }
        choice => {
            let (text, inner) = small(random, variables, depth - 1);
            match choice {
                7 => term(format!("({text} - 1) % 3"), move |s, v| (inner(s, v) + 2) % 3),
                _ => term(format!("level[{text}]"), move |s, v| s.level[inner(s, v)].into()),
            }
        }
    }
}

fn domain(random: &mut Rng, variables: usize) -> Term<Vec<usize>> {
    let numbers = |items: &mut dyn Iterator<Item = &u8>| items.map(|&item| item.into()).collect::<Vec<usize>>();
    let (text, index) = small(random, variables, 1);
    match random.usize(..9) {
        0 | 1 => term("0..3", |_, _| (0..IDS).collect()),
        2 => term("0..len(votes)", |_, _| (0..IDS).collect()),
        3 => term(format!("{text}..3"), move |s, v| (index(s, v)..IDS).collect()),
        4 => term(format!("votes[{text}]"), move |s, v| numbers(&mut s.votes[index(s, v)].iter())),
        5 => term("terms", move |s, _| numbers(&mut s.terms.keys())),
        6 => term("terms.values", move |s, _| numbers(&mut s.terms.values())),
        7 => term("level", move |s, _| numbers(&mut s.level.iter())),
        _ => term("plain", move |s, _| numbers(&mut s.plain.iter())),
    }
}

fn condition(random: &mut Rng, variables: usize, depth: usize) -> Term<bool> {
    let (a, left) = small(random, variables, 1);
    let (b, right) = small(random, variables, 1);
    let (over, members) = domain(random, variables);
    match if depth == 0 { random.usize(..8) } else { random.usize(8..13) } {
        0 => term(format!("{a} == {b}"), move |s, v| left(s, v) == right(s, v)),
        1 => term(format!("{a} < {b}"), move |s, v| left(s, v) < right(s, v)),
        2 => term(format!("{a} in {over}"), move |s, v| members(s, v).contains(&left(s, v))),
        3 => term(format!("terms[{a}] == 1"), move |s, v| s.terms.get(&(left(s, v) as u8)) == Some(&1)),
        4 => term(format!("votes[{a}] == votes[{b}]"), move |s, v| s.votes[left(s, v)] == s.votes[right(s, v)]),
        5 => term(format!("votes[{a}] == plain"), move |s, v| s.votes[left(s, v)] == s.plain),
        6 => term(format!("level[{a}] > 0"), move |s, v| s.level[left(s, v)] > 0),
        7 => term(format!("votes[{a}] == {{{b}}}"), move |s, v| s.votes[left(s, v)] == [right(s, v) as u8].into()),
        8 | 9 => {
            let (p, premise) = condition(random, variables, 0);
            let (q, conclusion) = condition(random, variables, depth - 1);
            term(format!("({p} -> {q})"), move |s, v| !premise(s, v) || conclusion(s, v))
        }
        choice => {
            let (text, body) = condition(random, variables + 1, depth - 1);
            let (function, end) = [("forall", ""), ("exists", ""), ("count", " == 1")][choice - 10];
            term(format!("{function}(v{variables} in {over}, {text}){end}"), move |s, v| {
                let members = members(s, v);
                let count = members.iter().filter(|&&member| body(s, &[v, &[member]].concat())).count();
                [count == members.len(), count > 0, count == 1][choice - 10]
            })
        }
    }
}

#[test]
fn expressions_agree_with_closures() {
    for seed in 0..100 {
        let random = &mut Rng::with_seed(seed);
        let system = Only(vec![State::random(random)]);
        let conditions: Vec<_> = (0..40).map(|index| condition(random, 0, index % 4)).collect();
        let explorer = Explorer::new(&system).threads(1).keep_going();
        let report = conditions.iter().fold(explorer, |all, (text, _)| all.invariant_text(text, text)).run().unwrap();
        for ((text, value), property) in conditions.iter().zip(report.properties()) {
            let holds = property.verdict() == tstate::Verdict::Holds;
            assert_eq!(holds, value(&system.0[0], &[]), "seed {seed}: {text} in {:?}", system.0[0]);
        }
    }
}

#[test]
fn symmetry_takes_only_expressions_that_no_renaming_changes() {
    let mut accepted = 0;
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let (text, value) = condition(random, 0, seed as usize % 4);
        match Explorer::new(&Only(Vec::new())).threads(1).symmetry().invariant_text("it", &text).run() {
            Ok(_) => accepted += 1,
            Err(error) if error.kind() == ErrorKind::Unsupported => continue,
            Err(error) => panic!("seed {seed}: {error}"),
        }
        for state in (0..50).map(|_| State::random(random)) {
            for renamed in [[1, 0, 2], [1, 2, 0]].map(|ids| state.with_ids(ids)) {
                assert_eq!(value(&state, &[]), value(&renamed, &[]), "seed {seed}: {text} in {state:?}");
            }
        }
    }
    assert!(accepted > 300, "{accepted}");
}

#[test]
fn symmetry_takes_a_quantifier_over_all_ids() {
    let check = |text| Explorer::new(&Only(Vec::new())).threads(1).symmetry().invariant_text("it", text).run();
    for text in [
        "forall(i in 0..3, forall(j in 0..3, i < j -> level[i] + level[j] < 4))",
        "forall(i in 0..len(votes), forall(j in 0..len(votes), i != j -> i in votes[j] || votes[i] == votes[j]))",
        "exists(i in votes[leader], terms[i] == level[i]) && sum(l in level, l) > count(v in votes, leader in v)",
        "forall(i in 0..3, i == leader -> enabled(step(i))) && forall(i in terms, enabled(step(i)))",
    ] {
        check(text).unwrap().assert_holds();
    }
    for text in
        ["forall(i in 0..2, level[i] > 0)", "forall(i in 0..3, level[i] >= level[(i + 1) % 3])", "terms[0] == 1"]
    {
        assert!(check(text).unwrap_err().message().contains("singles out"), "{text}");
    }
}

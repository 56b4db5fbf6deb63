//! Random systems of identical processes, with and without each reduction.

use std::collections::HashSet;

use fastrand::Rng;
use tstate::{Explorer, Footprints, Pack, Report, Sink, Spec, Symmetric, System, initial_states, successors};

use crate::systems::assert_replays;

pub const PLACES: u8 = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
pub struct State {
    #[symmetric(index = "process")]
    pub pc: Vec<u8>,
    #[symmetric(id = "process")]
    pub owner: Option<u8>,
    pub shared: [u8; 2],
}

#[derive(Clone, Copy)]
enum Guard {
    None,
    Shared(usize, u8),
    LockFree,
    Owns,
    /// The next process in a ring, or else any process, is at this place.
    Other(u8),
}

#[derive(Clone, Copy)]
enum Effect {
    None,
    Set(usize, u8),
    Copy(usize),
    Lock,
    Unlock,
}

struct Rule {
    from: u8,
    /// The choice among these is nondeterministic.
    to: Vec<u8>,
    guard: Guard,
    effect: Effect,
}

pub struct Processes {
    pub count: usize,
    ring: bool,
    rules: Vec<Rule>,
    /// The values of `shared` that fail an assertion.
    pub forbidden: Option<[u8; 2]>,
    /// Whether a rule has one footprint for all processes, and leaves its guard to `reads`.
    coarse: bool,
}

impl Processes {
    pub fn new(random: &mut Rng) -> Self {
        let rule = |number: u8| Rule {
            from: number % PLACES,
            to: (0..random.u8(1..=5).div_ceil(4)).map(|_| (number + random.u8(1..=2)) % PLACES).collect(),
            guard: match random.u8(..9) {
                0 => Guard::Shared(random.usize(..2), random.u8(..2)),
                1 => Guard::LockFree,
                2 => Guard::Owns,
                3 => Guard::Other(random.u8(..PLACES)),
                _ => Guard::None,
            },
            effect: match random.u8(..9) {
                0 | 1 => Effect::Set(random.usize(..2), random.u8(..3)),
                2 => Effect::Copy(random.usize(..2)),
                3 => Effect::Lock,
                4 => Effect::Unlock,
                _ => Effect::None,
            },
        };
        let rules: Vec<_> = (0..7).map(rule).collect();
        Self {
            rules: rules.into_iter().take(random.usize(3..=7)).collect(),
            count: random.usize(2..=4),
            ring: random.u8(..3) == 0,
            forbidden: (random.u8(..4) == 0).then(|| [random.u8(..3), random.u8(1..3)]),
            coarse: random.u8(..8) == 0,
        }
    }

    /// Makes about half of the rules touch nothing but their own process, so that more steps commute.
    pub fn loosen(&mut self, random: &mut Rng) {
        self.coarse = false;
        for rule in self.rules.iter_mut().filter(|_| random.bool()) {
            rule.guard = Guard::None;
            rule.effect = Effect::None;
        }
    }

    fn footprint(&self, footprints: &mut Footprints, name: &str, rule: &Rule, i: usize) {
        let footprint = match self.coarse {
            true => footprints.action(name).writes("pc"),
            false => footprints.action((name, i)).needs(format!("pc[{i}] == {}", rule.from)).writes(format!("pc[{i}]")),
        };
        match rule.guard {
            Guard::None => &mut *footprint,
            Guard::Shared(cell, value) => footprint.needs(format!("shared[{cell}] == {value}")),
            Guard::LockFree => footprint.needs("owner == None"),
            Guard::Owns if self.coarse => footprint.reads("owner"),
            Guard::Owns => footprint.needs(format!("owner == {i}")),
            Guard::Other(_) if self.ring => footprint.reads(format!("pc[{}]", (i + 1) % self.count)),
            Guard::Other(_) => footprint.reads("pc"),
        };
        match rule.effect {
            Effect::None => footprint,
            Effect::Set(cell, _) => footprint.writes(format!("shared[{cell}]")),
            Effect::Copy(cell) => footprint.writes(format!("shared[{cell}]")).reads(format!("shared[{}]", 1 - cell)),
            Effect::Lock | Effect::Unlock => footprint.writes("owner"),
        };
    }

    /// A condition that treats all processes alike.
    fn condition(&self, random: &mut Rng, depth: u32) -> String {
        let place = random.u8(..PLACES);
        let at = (0..self.count).map(|i| format!("pc[{i}] == {place}")).collect::<Vec<_>>();
        let rule = random.usize(..self.rules.len());
        match random.u8(..if depth == 0 { 8 } else { 14 }) {
            0 => format!("shared[{}] == {}", random.u8(..2), random.u8(..3)),
            1 => format!("({})", at.join(" && ")),
            2 => format!("({})", at.join(" || ")),
            3 => format!("count({}) >= 2", at.join(", ")),
            4 => format!("enabled(r{rule})"),
            5 => format!(
                "({})",
                (0..self.count).map(|i| format!("enabled(r{rule}({i}))")).collect::<Vec<_>>().join(" && ")
            ),
            6 => "dead".into(),
            7 => "locked".into(),
            8 | 9 => format!("!({})", self.condition(random, depth - 1)),
            choice => {
                let operator = ["&&", "&&", "||", "<->"][usize::from(choice - 10)];
                format!("({} {operator} {})", self.condition(random, depth - 1), self.condition(random, depth - 1))
            }
        }
    }

    /// The numbers of states and of classes, by trying every permutation on every state.
    fn brute_force(&self) -> (u128, u64) {
        let n = self.count;
        let digits = |code: usize| (0..n as u32).map(|place| code / n.pow(place) % n).collect::<Vec<_>>();
        let is_member =
            |p: &Vec<usize>| (0..n).all(|i| if self.ring { p[i] == (p[0] + i) % n } else { p.contains(&i) });
        let group: Vec<_> = (0..n.pow(n as u32)).map(digits).filter(is_member).collect();
        let image = |s: &State, p: &[usize]| State {
            pc: p.iter().map(|&old| s.pc[old]).collect(),
            owner: s.owner.map(|owner| p.iter().position(|&old| old == usize::from(owner)).unwrap() as u8),
            shared: s.shared,
        };
        let mut seen = HashSet::new();
        let mut pending = initial_states(self);
        while let Some(state) = pending.pop() {
            if seen.insert(state.clone()) {
                pending.extend(successors(self, &state).into_iter().map(|(_, next)| next));
            }
        }
        let classes: HashSet<_> = seen.iter().map(|s| group.iter().map(|p| image(s, p)).min()).collect();
        (seen.len() as u128, classes.len() as u64)
    }
}

const NAMES: [&str; 7] = ["r0", "r1", "r2", "r3", "r4", "r5", "r6"];

impl System for Processes {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.push(State { pc: vec![0; self.count], owner: None, shared: [0; 2] });
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        out.assert(Some(s.shared) != self.forbidden, "forbidden");
        for i in 0..self.count {
            for (rule, name) in self.rules.iter().zip(NAMES).filter(|(rule, _)| rule.from == s.pc[i]) {
                let allowed = match rule.guard {
                    Guard::None => true,
                    Guard::Shared(cell, value) => s.shared[cell] == value,
                    Guard::LockFree => s.owner.is_none(),
                    Guard::Owns => s.owner == Some(i as u8),
                    Guard::Other(place) if self.ring => s.pc[(i + 1) % self.count] == place,
                    Guard::Other(place) => s.pc.contains(&place),
                };
                for &to in rule.to.iter().filter(|_| allowed) {
                    let mut next = s.clone();
                    next.pc[i] = to;
                    match rule.effect {
                        Effect::None => {}
                        Effect::Set(cell, value) => next.shared[cell] = value,
                        Effect::Copy(cell) => next.shared[cell] = s.shared[1 - cell],
                        Effect::Lock => next.owner = Some(i as u8),
                        Effect::Unlock => next.owner = None,
                    }
                    out.step((name, i), next);
                }
            }
        }
    }

    fn is_proper_end(&self, s: &State) -> bool {
        s.owner.is_none() && s.shared[0] == 0
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        if self.ring {
            spec.ring("process", self.count)
        } else {
            spec.interchangeable("process", self.count)
        };
        spec.proposition("locked", |s| s.owner.is_some()).footprints(|footprints| {
            footprints.condition("locked", ["owner"]).assertions(self.forbidden.map(|_| "shared"));
            for (rule, name) in self.rules.iter().zip(NAMES) {
                (0..if self.coarse { 1 } else { self.count }).for_each(|i| self.footprint(footprints, name, rule, i));
            }
        });
    }
}

#[test]
fn classes_are_the_orbits_and_dead_ends_stay() {
    for seed in 0..80 {
        let system = Processes::new(&mut Rng::with_seed(seed));
        let count = |explorer: Explorer<_>| explorer.threads(1).count().unwrap_or_else(|e| panic!("seed {seed}: {e}"));
        let classes = count(Explorer::new(&system).symmetry());
        let (states, orbits) = system.brute_force();
        assert_eq!((classes.unreduced_states(), classes.states()), (Some(states), orbits), "seed {seed}");
        let whole = count(Explorer::new(&system));
        let stubborn = count(Explorer::new(&system).partial_order());
        assert_eq!(whole.dead_ends(), stubborn.dead_ends(), "seed {seed}");
        let both = count(Explorer::new(&system).symmetry().partial_order());
        assert_eq!((both.dead_ends(), both.unreduced_states()), (classes.dead_ends(), None), "seed {seed}");
    }
}

#[test]
fn verdicts_agree_separately_and_combined() {
    let mut verdicts = HashSet::new();
    let mut shrunk = 0;
    for seed in 0..160 {
        let random = &mut Rng::with_seed(seed);
        let system = Processes::new(random);
        let questions: Vec<_> = (0..random.u8(1..=2)).map(|_| (random.u8(..6), system.condition(random, 2))).collect();
        let check = |symmetry, partial_order, threads| -> Report<State> {
            let mut explorer = Explorer::new(&system).keep_going().threads(threads);
            for (kind, text) in &questions {
                explorer = match kind {
                    0 => explorer.deadlock_free(),
                    1 => explorer.maximum_text(text, format!("count({text}) + shared[0]")),
                    2 | 3 => explorer.invariant_text(text, format!("!({text})")),
                    _ => explorer.reachable_text(text, text),
                };
            }
            // This one is never decided early, so no run ends before an assertion has had its chance.
            explorer = explorer.invariant_text("true", "true");
            explorer = if symmetry { explorer.symmetry() } else { explorer };
            explorer = if partial_order { explorer.partial_order() } else { explorer };
            explorer = if seed % 8 == 0 { explorer.full_audit() } else { explorer };
            explorer.run().unwrap_or_else(|error| panic!("seed {seed}: {error}"))
        };
        let answers = |report: &Report<State>| {
            report.properties().iter().map(|found| (found.verdict().to_string(), found.value())).collect::<Vec<_>>()
        };
        let whole = check(false, false, 1);
        verdicts.extend(answers(&whole).into_iter().map(|(verdict, _)| verdict));
        for (symmetry, partial_order) in [(true, false), (false, true), (true, true)] {
            let case = format!("seed {seed}, symmetry {symmetry}, partial order {partial_order}");
            let reduced = check(symmetry, partial_order, 1);
            assert_eq!(answers(&reduced), answers(&whole), "{case}: {questions:?}");
            for (found, expected) in reduced.properties().iter().zip(whole.properties()) {
                let [found, expected] = [found, expected].map(|property| property.trace());
                found.iter().for_each(|trace| assert_replays(&system, trace, &case));
                let [found, expected] = [found, expected].map(|trace| trace.map(|trace| trace.steps().len()));
                assert!(found == expected || partial_order && found > expected, "{case}");
            }
            shrunk += u32::from(!symmetry && reduced.states() < whole.states());
            if seed % 16 == 0 {
                assert_eq!(reduced.to_string(), check(symmetry, partial_order, 3).to_string(), "{case}");
            }
        }
    }
    assert!(verdicts.len() == 2 && shrunk > 30, "the systems are too dull: {verdicts:?}, {shrunk} shrank");
}

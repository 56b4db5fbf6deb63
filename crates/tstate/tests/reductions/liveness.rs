//! LTL and CTL under each reduction, against the plain check on random systems of identical processes.

use fastrand::Rng;
use tstate::{Action, ErrorKind, Explorer, Pack, Report, Sink, Spec, Symmetric, System, Trace, Verdict, successors};

use crate::random::{PLACES, Processes, State};

/// A state of a run, what it enables, and the step that leaves it.
struct Position<'t> {
    state: &'t State,
    enabled: Vec<Action>,
    taken: Option<&'t Action>,
    next: &'t State,
}

type Test = Box<dyn Fn(&Position) -> bool>;

/// The truth at each position of a lasso, given the one that the last leads back to.
type Truths = Box<dyn Fn(&[Position], usize) -> Vec<bool>>;

/// A formula as text, and its meaning.
struct Claim(String, Truths);

/// What a formula may speak of.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Conditions that few actions change, which leave partial order much to put off.
    Local,
    States,
    /// Also `X`, primes and `taken`.
    Steps,
}

fn atom(random: &mut Rng, count: usize, scope: Scope) -> (String, Test) {
    let place = random.u8(..PLACES);
    let id = random.usize(..count);
    let name = format!("r{}", random.u8(..3));
    let kind = match scope {
        Scope::Local => [0, 1, 3, 4, 5, 6][random.usize(..6)],
        Scope::States => random.u8(..8),
        Scope::Steps => random.u8(..11),
    };
    match kind {
        0 | 1 => (format!("pc[{id}] == {place}"), Box::new(move |at| at.state.pc[id] == place)),
        2 => (format!("exists(i in 0..{count}, pc[i] == {place})"), Box::new(move |at| at.state.pc.contains(&place))),
        3 => (format!("owner == {id}"), Box::new(move |at| at.state.owner == Some(id as u8))),
        4 => ("locked".into(), Box::new(|at| at.state.owner.is_some())),
        5 => (format!("shared[0] == {}", place % 2), Box::new(move |at| at.state.shared[0] == place % 2)),
        6 => (format!("enabled({name}({id}))"), Box::new(move |at| at.enabled.contains(&Action::new((&name, id))))),
        7 if place == 0 => ("dead".into(), Box::new(|at| at.enabled.is_empty())),
        7 => (
            format!("forall(i in 0..{count}, pc[i] == {place})"),
            Box::new(move |at| at.state.pc.iter().all(|&own| own == place)),
        ),
        8 => (format!("taken({name})"), Box::new(move |at| at.taken.is_some_and(|own| own.name() == name))),
        9 => (format!("taken(*({id}))"), Box::new(move |at| at.taken.is_some_and(|own| own.process() == Some(id)))),
        _ => (
            format!("exists(i in 0..{count}, pc[i] == {place} && pc[i]' != {place})"),
            Box::new(move |at| at.state.pc.iter().zip(&at.next.pc).any(|(&now, &then)| now == place && then != place)),
        ),
    }
}

fn ltl(random: &mut Rng, count: usize, scope: Scope, size: u32) -> Claim {
    if size == 0 {
        let (text, test) = atom(random, count, scope);
        return Claim(format!("({text})"), Box::new(move |run, _| run.iter().map(&test).collect()));
    }
    let operator =
        ["F", "F", "G", "G", "!", "U", "||", "&&", "X"][random.usize(..8 + usize::from(scope == Scope::Steps))];
    let Claim(left_text, left) = ltl(random, count, scope, size / 3);
    let Claim(right_text, right) = ltl(random, count, scope, size - 1);
    let text = format!("({} {operator} {right_text})", if "FG!X".contains(operator) { "" } else { &left_text });
    let truths = move |run: &[Position], back| {
        let left = left(run, back);
        let right = right(run, back);
        let mut truths = vec![operator == "G"; run.len()];
        for at in (0..run.len()).rev().cycle().take(2 * run.len()) {
            let next = if at + 1 == run.len() { back } else { at + 1 };
            truths[at] = match operator {
                "F" => right[at] || truths[next],
                "G" => right[at] && truths[next],
                "U" => right[at] || left[at] && truths[next],
                "||" => left[at] || right[at],
                "&&" => left[at] && right[at],
                "X" => right[next],
                _ => !right[at],
            };
        }
        truths
    };
    Claim(text, Box::new(truths))
}

/// Whether it is strong, the name or `*`, and what follows that.
type Fair = (bool, String, String);

fn fairness(random: &mut Rng, count: usize) -> Fair {
    let name = if random.bool() { "*".into() } else { format!("r{}", random.u8(..3)) };
    let process = match random.u8(..8) {
        0 => String::new(),
        1 => format!("({})", random.usize(..count)),
        _ => "(*)".into(),
    };
    (random.bool(), name, process)
}

struct Case {
    system: Processes,
    fairness: Vec<Fair>,
    stutter: bool,
    /// The most processes that may be in the last place.
    bound: Option<usize>,
}

impl Case {
    fn new(random: &mut Rng, assumptions: usize) -> Self {
        let mut system = Processes::new(random);
        system.forbidden = None;
        system.count = system.count.min(if random.u8(..16) == 0 { 4 } else { 3 });
        let fairness = (0..assumptions).map(|_| fairness(random, system.count)).collect();
        Self { system, fairness, stutter: random.u8(..6) == 0, bound: None }
    }

    fn explorer(&self) -> Explorer<'_, Processes> {
        let mut explorer = Explorer::new(&self.system).threads(1).memory_limit_bytes(1 << 30);
        for (strong, name, process) in &self.fairness {
            let actions = format!("{name}{process}");
            explorer = if *strong { explorer.strong_fair(actions) } else { explorer.weak_fair(actions) };
        }
        if let Some(bound) = self.bound {
            let keep = move |state: &State| state.pc.iter().filter(|&&place| place == PLACES - 1).count() <= bound;
            explorer = explorer.constraint(keep).within_constraint();
        }
        if self.stutter { explorer.stutter() } else { explorer }
    }

    /// Replays `trace` on the system itself, and checks that any loop closes and is fair.
    fn replay<'t>(&self, trace: &'t Trace<State>, seed: u64) -> Vec<Position<'t>> {
        let steps = trace.steps();
        assert!(tstate::initial_states(&self.system).contains(steps[0].state()), "seed {seed}");
        let position = |pair: &'t [tstate::Step<State>]| {
            let ways = successors(&self.system, pair[0].state());
            let repeats = (self.stutter || ways.is_empty()) && pair[0].state() == pair[1].state();
            let step = (pair[1].action().cloned(), pair[1].state().clone());
            assert!(ways.contains(&step) || repeats && step.0.is_none(), "seed {seed}: {trace}");
            let enabled = ways.into_iter().filter_map(|(action, _)| action).collect();
            Position { state: pair[0].state(), enabled, taken: pair[1].action(), next: pair[1].state() }
        };
        let run: Vec<_> = steps.windows(2).map(position).collect();
        let Some(back) = trace.loop_start() else { return run };
        assert!(back < run.len() && run[back].state == run[run.len() - 1].next, "seed {seed}: {trace}");
        for ((strong, name, process), id) in self.fairness.iter().flat_map(|fair| (0..4).map(move |id| (fair, id))) {
            let is_in = |action: &Action| {
                let own = format!("({})", action.process().unwrap());
                let of_process = process.is_empty() || own == process.replace('*', &id.to_string());
                of_process && (name == "*" || name == action.name())
            };
            let mut enabled = run[back..].iter().map(|at| at.enabled.iter().any(is_in));
            let is_owed = if *strong { enabled.any(|on| on) } else { enabled.all(|on| on) };
            assert!(!is_owed || run[back..].iter().any(|at| at.taken.is_some_and(is_in)), "seed {seed}: {trace}");
        }
        run
    }

    /// Checks `reduced` against the plain check, and each of its traces. Gives the verdicts.
    fn compare<'c>(
        &'c self,
        seed: u64,
        claims: &[Claim],
        ctl: &[String],
        reduce: impl Fn(Explorer<'c, Processes>) -> Explorer<'c, Processes>,
    ) -> Report<State> {
        let explorer = || {
            let explorer = claims.iter().fold(self.explorer(), |explorer, Claim(text, _)| explorer.ltl(text, text));
            ctl.iter().fold(explorer, |explorer, text| explorer.ctl(text, text))
        };
        let whole = explorer().run().unwrap();
        let reduced_explorer = || match seed % 5 {
            3 if self.fairness.iter().all(|(.., process)| process != "(*)") => reduce(explorer()).vertex_bits(3),
            4 => reduce(explorer()).streamed(),
            _ => reduce(explorer()),
        };
        let reduced = reduced_explorer().run().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        for (number, (found, expected)) in reduced.properties().iter().zip(whole.properties()).enumerate() {
            assert_eq!(found.verdict(), expected.verdict(), "seed {seed}: {reduced} with {:?}", self.fairness);
            assert_eq!(found.trace().is_some(), expected.trace().is_some(), "seed {seed}: {reduced}");
            let Some(trace) = found.trace() else { continue };
            let run = self.replay(trace, seed);
            if let Some(Claim(text, truths)) = claims.get(number) {
                assert!(!truths(&run, trace.loop_start().unwrap())[0], "seed {seed}: {text} is true of {trace}");
            }
        }
        if seed.is_multiple_of(32) {
            assert_eq!(reduced_explorer().threads(3).run().unwrap().to_string(), reduced.to_string(), "seed {seed}");
        }
        reduced
    }
}

fn has_note(property: &tstate::PropertyReport<State>, words: &str) -> bool {
    property.note().is_some_and(|note| note.contains(words))
}

#[test]
fn formulas_agree_under_symmetry_with_fairness_to_each_process() {
    let mut counts = [0; 2];
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let mut case = Case::new(random, seed as usize % 4);
        case.bound = (random.u8(..8) == 0).then_some(1);
        let count = case.system.count;
        let Claim(text, truths) = ltl(random, count, Scope::Steps, 0);
        let recurs = move |run: &[Position], back| vec![truths(run, back)[back..].contains(&true)];
        let claims = [Claim(format!("G F {text}"), Box::new(recurs)), ltl(random, count, Scope::Steps, 3)];
        let operators = ["AG AF", "EG !", "AF", "EF EG", "AG EX"][random.usize(..5)];
        let ctl = [format!("{operators} ({})", atom(random, count, Scope::States).0)];
        let report = case.compare(seed, &claims, &ctl, Explorer::symmetry);
        for found in report.properties().iter().filter(|found| has_note(found, "under symmetry")) {
            counts[usize::from(found.verdict() == Verdict::Holds)] += usize::from(has_note(found, "(*)"));
        }
    }
    assert!(counts.iter().all(|&count| count > 500), "{counts:?}");
}

#[test]
fn formulas_agree_under_partial_order() {
    let mut counts = [0; 3];
    for seed in 0..800 {
        let random = &mut Rng::with_seed(seed);
        let mut case = Case::new(random, usize::from(seed % 10 == 1));
        if seed % 4 != 0 {
            case.system.loosen(random);
        }
        let scope = match seed % 16 {
            2 => Scope::Steps,
            0..4 => Scope::States,
            _ => Scope::Local,
        };
        // Most random formulas are violated, so one is the first of several that holds.
        let mut drawn = Vec::from([2; 5].map(|size| ltl(random, case.system.count, scope, size)));
        let plain = drawn.iter().fold(case.explorer(), |all, Claim(text, _)| all.ltl(text, text)).run().unwrap();
        let holding = plain.properties().iter().position(|found| found.verdict() == Verdict::Holds);
        let claims = [drawn.swap_remove(holding.unwrap_or(0)), ltl(random, case.system.count, scope, 3)];
        let symmetry = seed % 3 == 0;
        let report =
            case.compare(seed, &claims, &[], |all| if symmetry { all.symmetry() } else { all }.partial_order());
        let states = plain.states();
        for found in report.properties() {
            let has_shrunk = has_note(found, "under partial order") && !has_note(found, &format!("on {states} state"));
            counts[usize::from(found.verdict() == Verdict::Holds)] += usize::from(has_shrunk);
            counts[2] +=
                usize::from(has_note(found, "unreduced search, since partial order cannot serve with fairness"));
        }
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn a_step_invariant_is_checked_on_a_search_without_partial_order() {
    let case = Case::new(&mut Rng::with_seed(0), 0);
    let explorer = || case.explorer().step_invariant_text("it", "shared[0]' <= 2");
    let report = explorer().partial_order().run().unwrap();
    assert_eq!(report.assert_holds().states(), explorer().run().unwrap().states());
    assert!(report.warnings().iter().any(|warning| warning.contains("a search without it")), "{report}");
}

#[derive(Clone, Debug, Pack, Symmetric)]
struct Desk {
    #[symmetric(id = "client")]
    client: Option<u8>,
    #[symmetric(id = "clerk")]
    clerk: u8,
    light: u8,
}

/// Three clients take turns at a desk, while two clerks alternate and a light is set to any of three colours.
struct Office(fn(&mut Spec<Desk>));

impl System for Office {
    type State = Desk;

    fn init(&self, out: &mut Sink<Desk>) {
        out.extend((0..2).map(|clerk| Desk { client: None, clerk, light: 0 }));
    }

    fn succ(&self, desk: &Desk, out: &mut Sink<Desk>) {
        match desk.client {
            None => (0..3).for_each(|client| out.step(("come", client), Desk { client: Some(client), ..*desk })),
            Some(client) => out.step(("go", client), Desk { client: None, ..*desk }),
        }
        out.step(("rotate", 1 - desk.clerk), Desk { clerk: 1 - desk.clerk, ..*desk });
        (0..3).for_each(|light| out.step(("set", light), Desk { light, ..*desk }));
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Desk>) {
        spec.proposition("first", |desk| desk.client == Some(0));
        self.0(spec);
    }
}

fn marks(spec: &mut Spec<Desk>) {
    spec.interchangeable("client", 3).interchangeable("clerk", 2);
}

#[test]
fn the_type_of_a_process_is_declared_and_audited() {
    let office = Office(|spec| {
        marks(spec);
        spec.process_type("*", Some("client")).process_type("rotate", Some("clerk")).process_type("set", None);
    });
    let fair = || Explorer::new(&office).symmetry().weak_fair("go(*)").weak_fair("rotate(*)").weak_fair("set(*)");
    let served = "forall(i in 0..3, G F client == i)";
    let explorer = fair().strong_fair("come(*)").ltl("served", served).ltl("lit", "G F light == 2");
    let report = explorer.ltl("rotated", "G F clerk == 1").run().unwrap();
    assert!(report.assert_holds().properties()[0].note().unwrap().contains("with client 0 set apart"), "{report}");
    let report = fair().weak_fair("come(*)").ltl("served", served).run().unwrap();
    tstate::SavedTrace::new(report.assert_violated("served")).replay(&office).unwrap();

    // A process is renamed only as its own type says.
    let invariant = |text| Explorer::new(&office).symmetry().invariant_text("it", text).run();
    invariant("forall(i in 0..3, client == i -> enabled(go(i))) && enabled(set(1))").unwrap().assert_holds();
    assert_eq!(
        invariant("forall(i in 0..3, client == i -> enabled(set(i)))").unwrap_err().kind(),
        ErrorKind::Unsupported
    );

    let refusal = |office: &Office, actions: &str, formula: &str| {
        let error = Explorer::new(office).symmetry().weak_fair(actions).ltl("it", formula).run().err().unwrap();
        (error.kind(), error.message().to_owned())
    };
    let mistyped = Office(|spec| {
        marks(spec);
        spec.process_type("*", Some("client"));
    });
    let overlapping = Office(|spec| {
        marks(spec);
        spec.process_ranges("*", [("client", 0), ("clerk", 2)]);
    });
    let misspelt = Office(|spec| {
        marks(spec);
        spec.singles_out("first", "customer", 0);
    });
    let by_hand = Office(|spec| _ = spec.canonical_form(|desk| Desk { clerk: 0, ..*desk }));
    for ((kind, message), expected, words) in [
        (refusal(&office, "*(*)", "F dead"), ErrorKind::Unsupported, "several types"),
        (refusal(&Office(marks), "go(*)", "F dead"), ErrorKind::Unsupported, "`process_type`"),
        (refusal(&by_hand, "go", "F dead"), ErrorKind::Unsupported, "gives no permutation"),
        (refusal(&mistyped, "set(*)", "F dead"), ErrorKind::WrongDeclaration, "labels of their fair steps"),
        (refusal(&overlapping, "go", "F dead"), ErrorKind::WrongDeclaration, "overlap"),
        (refusal(&misspelt, "go", "F dead"), ErrorKind::WrongDeclaration, "none of that name"),
        (refusal(&office, "go", "G F first"), ErrorKind::WrongDeclaration, "a formula tells them apart"),
    ] {
        assert!(kind == expected && message.contains(words), "{message}");
    }
}

#[test]
fn a_proposition_that_is_declared_to_name_an_id_sets_it_apart() {
    let office = Office(|spec| {
        marks(spec);
        spec.process_type("*", Some("client")).singles_out("first", "client", 0);
    });
    let explorer = || Explorer::new(&office).symmetry().weak_fair("go").ltl("it", "G F first");
    let report = explorer().strong_fair("come(*)").run().unwrap();
    assert!(report.assert_holds().properties()[0].note().unwrap().contains("with client 0 set apart"), "{report}");
    let report = explorer().strong_fair("come").run().unwrap();
    tstate::SavedTrace::new(report.assert_violated("it")).replay(&office).unwrap();
}

#[derive(Clone, Debug, Pack, Symmetric)]
struct Post {
    clock: u16,
    #[symmetric(id = "guard")]
    guard: u8,
}

/// Long after the start, two guards swap for ever under the label `work(0)`, until `work(1)` sends them home.
struct Watch;

impl System for Watch {
    type State = Post;

    fn init(&self, out: &mut Sink<Post>) {
        out.extend((0..2).map(|guard| Post { clock: 0, guard }));
    }

    fn succ(&self, &Post { clock, guard }: &Post, out: &mut Sink<Post>) {
        if clock < 300 {
            out.step("wait", Post { clock: clock + 1, guard });
        } else if clock == 300 {
            out.step(("work", 0), Post { clock, guard: 1 - guard });
            out.step(("work", 1), Post { clock: 301, guard });
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Post>) {
        spec.interchangeable("guard", 2);
    }
}

#[test]
fn fairness_to_each_process_under_symmetry_is_refused_once_the_vertices_run_out() {
    let office = Office(|spec| {
        marks(spec);
        spec.process_type("*", Some("client")).process_type("rotate", Some("clerk")).process_type("set", None);
    });
    let explorer =
        |fair| Explorer::new(&office).symmetry().weak_fair(fair).ltl("it", "G F client == None").vertex_bits(2);
    explorer("go").run().unwrap().assert_holds();
    let error = explorer("go(*)").run().unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unsupported && error.message().contains("each process under symmetry"),
        "{error}"
    );
}

#[test]
fn a_process_that_is_only_assumed_to_be_an_id_is_audited_in_every_state() {
    let explorer = || Explorer::new(&Watch).weak_fair("work(*)").ltl("it", "F dead");
    explorer().run().unwrap().assert_holds();
    assert_eq!(explorer().symmetry().run().unwrap_err().kind(), ErrorKind::WrongDeclaration);
}

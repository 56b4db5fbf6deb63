//! Every pair of settings in the table of rules: refused by name, or giving the answers that brute force does.

use std::collections::BTreeSet;
use std::path::Path;

use tstate::{Error, ErrorKind, Explorer, Pack, Report, Sink, Spec, Stop, Store, Symmetric, System, Verdict, Walks};
use tstate_core::rules::Setting::{self, *};
use tstate_core::rules::{RULES, check};

use crate::ranks::{Channels, each};

const COUNTERS: usize = 4;
const TOP: u8 = 6;
/// The settings that say what kind of run it is, of which a run has one at most.
const KINDS: [Setting; 8] = [GraphAnalysis, Simulation, Hunt, Tests, Validation, Stepping, Induction, Abstraction];

#[derive(Clone, Debug, PartialEq, Pack, Symmetric)]
struct State {
    #[symmetric(index = "counter")]
    c: [u8; COUNTERS],
    /// So that even the classes do not fit a small budget.
    #[symmetric(fixed)]
    ballast: Vec<u64>,
    spare: bool,
}

fn sum(state: &State) -> u8 {
    state.c.iter().sum()
}

struct Counters<'a>(&'a [Setting]);

impl Counters<'_> {
    fn has(&self, setting: Setting) -> bool {
        self.0.contains(&setting)
    }

    fn needs_graph(&self) -> bool {
        self.0.iter().any(|setting| [Temporal, Ctl].contains(setting) || KINDS.contains(setting))
    }

    /// A constraint's bound on the sum. It drops nothing where that would leave no answer.
    fn bound(&self) -> u8 {
        if (self.has(Constraint) || self.has(DeclaredConstraint)) && !self.needs_graph() { 20 } else { u8::MAX }
    }

    fn spills(&self) -> bool {
        self.has(Spilling) && !self.needs_graph()
    }

    fn every_state(&self) -> impl Iterator<Item = State> {
        let base = u32::from(TOP) + 1;
        let ballast = vec![7; if self.spills() { 80 } else { 2 }];
        let digits = move |number: u32| std::array::from_fn(|place| (number / base.pow(place as u32) % base) as u8);
        (0..base.pow(COUNTERS as u32)).map(move |number| State {
            c: digits(number),
            ballast: ballast.clone(),
            spare: false,
        })
    }
}

impl System for Counters<'_> {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.extend(self.every_state().take(1));
    }

    fn succ(&self, state: &State, out: &mut Sink<State>) {
        for i in (0..COUNTERS).filter(|&i| state.c[i] < TOP) {
            let mut next = state.clone();
            next.c[i] += 1;
            out.step(("inc", i), next);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.interchangeable("counter", COUNTERS).proposition("six", |state| sum(state) == 6);
        spec.invariant("bounded", |state| state.c.iter().all(|&count| count <= TOP));
        spec.reachable("nine", |state| sum(state) == 9);
        spec.footprints(|footprints| {
            for i in 0..COUNTERS {
                footprints
                    .no_assertions()
                    .action(("inc", i))
                    .needs(format!("c[{i}] < {TOP}"))
                    .writes(format!("c[{i}]"));
            }
        });
        if self.has(DeclaredConstraint) {
            spec.constraint(|state| sum(state) <= self.bound());
        }
        if self.has(LocalStates) {
            spec.not_portable("it says so");
        }
    }
}

fn explorer<'a>(system: &'a Counters, directory: &Path, peers: &'a Channels) -> Explorer<'a, Counters<'a>> {
    let apply = |explorer: Explorer<'a, Counters<'a>>, setting: &Setting| match setting {
        Fingerprints => explorer.store(Store::Fingerprint),
        Spilling if system.spills() => explorer.spill(directory).memory_limit_bytes(96 << 10),
        Spilling => explorer.spill(directory),
        Checkpoints => explorer.checkpoint(directory).resume(),
        Cluster => explorer.share_with(peers),
        Symmetry => explorer.symmetry(),
        PartialOrder => explorer.partial_order(),
        Constraint => explorer.constraint(|state| sum(state) <= system.bound()),
        View => explorer.view(["spare"], |state| State { spare: false, ..state.clone() }),
        DepthLimit => explorer.max_depth(100),
        UnexpandedLevel => explorer.skip_last_level(),
        StateLimit => explorer.max_states(100_000),
        Temporal => explorer.declared_properties().ltl("passes six", "F six"),
        Ctl => explorer.declared_properties().ctl("can pass six", "EF six"),
        EarlyLassos => explorer.early(),
        Fairness => explorer.weak_fair("inc(*)"),
        Properties => explorer
            .declared_properties()
            .invariant("not nine", |state| sum(state) != 9)
            .step_invariant("grows", |before, _, after| sum(after) > sum(before)),
        DeclaredConstraint | LocalStates | GraphAnalysis | Simulation | Hunt | Tests | Validation | Stepping
        | Induction | Abstraction => explorer,
    };
    system.0.iter().fold(Explorer::new(system).threads(2).keep_going(), apply)
}

fn assert_verdicts(system: &Counters, report: &Report<State>) {
    for property in report.properties() {
        let verdict = match property.name() {
            "not nine" => Verdict::Violated,
            "bounded" | "grows" if system.has(Simulation) || system.has(Hunt) => Verdict::Unknown,
            "bounded" | "grows" if system.has(Fingerprints) => Verdict::ProbablyHolds,
            _ => Verdict::Holds,
        };
        assert_eq!(property.verdict(), verdict, "{:?}: {report}", system.0);
        if property.name().ends_with("nine") {
            let trace = property.trace().unwrap_or_else(|| panic!("{:?}: {report}", system.0));
            assert_eq!(tstate::SavedTrace::new(trace).replay(system).unwrap().steps().len(), 10, "{:?}", system.0);
        }
    }
}

fn run(system: &Counters, directory: &Path, peers: &Channels) -> Result<(), Error> {
    let explorer = || explorer(system, directory, peers);
    let class = |mut state: State| {
        state.c[..if system.has(Symmetry) { COUNTERS } else { 0 }].sort_unstable();
        state.c
    };
    let kept: BTreeSet<_> = system.every_state().filter(|state| sum(state) <= system.bound()).map(class).collect();
    let states = kept.len() as u64;
    match system.0.iter().find(|setting| KINDS.contains(setting)) {
        Some(GraphAnalysis) => assert_eq!(explorer().graph()?.states(), states),
        Some(Simulation) => assert_verdicts(system, &explorer().simulate_with(Walks::default().count(3))?),
        Some(Hunt) => assert_verdicts(system, &explorer().max_states(5000).hunt(0)?),
        Some(Tests) => assert_eq!(explorer().tests(tstate::Cover::States)?.covered(), states),
        Some(Validation) => {
            let log = "{\"process\": 2}\n".repeat(9);
            assert_eq!(explorer().validate("log", log.as_bytes(), 0)?.differs_at(), Some(u64::from(TOP) + 1));
        }
        Some(Stepping) => {
            let mut stepper = explorer().stepper()?;
            assert_eq!((stepper.run_to("six")?, stepper.depth()), (true, 6));
        }
        Some(Induction) => assert!(explorer().induction(system.every_state(), |_| true, |_| true)?.proves_goal()),
        Some(Abstraction) => {
            assert_eq!(explorer().abstraction(sum).invariant(|&sum| sum < 9)?.verdict(), Verdict::Violated)
        }
        _ => {
            if system.has(Checkpoints) {
                assert_eq!(explorer().max_states(20).run()?.stopped_by(), Some(Stop::MaxStates), "{:?}", system.0);
            }
            let report = explorer().run()?;
            assert_verdicts(system, &report);
            assert_eq!((report.states(), report.is_resumed()), (states, system.has(Checkpoints)), "{:?}", system.0);
            let has_spilled = tstate::internal::outcome_of(&report).spills > 0;
            assert!(has_spilled || !system.spills() || system.has(Fingerprints), "{:?}", system.0);
        }
    }
    Ok(())
}

#[test]
fn every_pair_of_settings_works_or_is_refused_by_name() {
    let mut all = Vec::new();
    for &setting in RULES.iter().flat_map(|(these, those, _)| these.iter().chain(*those)) {
        all.extend((!all.contains(&setting)).then_some(setting));
    }
    for pair in (0..all.len()).flat_map(|second| (0..second).map(move |first| [first, second])) {
        let pair = pair.map(|index| all[index]);
        if pair.iter().all(|setting| KINDS.contains(setting)) {
            continue;
        }
        // CTL is temporal, and a formula is an added property.
        let has_formula = pair.contains(&Temporal) || pair.contains(&Ctl);
        let settings = pair.into_iter().chain([Temporal, Properties].into_iter().filter(|_| has_formula));
        let expected = check(&settings.map(|setting| (setting, String::new())).collect::<Vec<_>>());
        let directory = tempfile::tempdir().unwrap();
        let ranks = Channels::between(if pair.contains(&Cluster) { 2 } else { 1 });
        for result in each(ranks, |peers| run(&Counters(&pair), directory.path(), &peers)) {
            match (&expected, result) {
                (Ok(()), Ok(())) => {}
                (Err(rule), Err(error)) if error.kind() == ErrorKind::Unsupported => {
                    let names = pair.iter().map(|setting| setting.name()).filter(|name| rule.message().contains(name));
                    assert!(names.into_iter().all(|name| error.message().contains(name)), "{pair:?}: {error}");
                }
                (expected, result) => panic!("{pair:?}: expected {expected:?}, found {result:?}"),
            }
        }
    }
}

#[test]
fn the_manual_has_the_table_of_rules() {
    let names = |settings: &[Setting]| settings.iter().map(|setting| setting.name()).collect::<Vec<_>>().join("; ");
    let rows = RULES.iter().map(|(these, those, why)| format!("| {} | {} | {why} |\n", names(these), names(those)));
    let table = format!("| --- | --- | --- |\n{}\n", rows.collect::<String>());
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/combinations.md")).unwrap();
    assert!(manual.contains(&table), "docs/combinations.md should have these rows:\n{table}");
}

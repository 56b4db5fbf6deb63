//! Each limit ends each phase, and a run in short slots gets through them all.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use tstate::{Basin, Budget, Cancel, Error, ErrorKind, Explorer, Phase, Reservation, Sink, Stop, Verdict};

use crate::oracle::{Naive, path_of};
use crate::systems::{Steps, bits, steps};

const LIMITS: [Stop; 3] = [Stop::Cancelled, Stop::Memory, Stop::Time];

/// A budget that runs out on request.
struct Trap {
    budget: Budget,
    limit: Stop,
    is_sprung: AtomicBool,
    taken: Mutex<Option<Reservation>>,
}

impl Trap {
    fn new(limit: Stop) -> Self {
        let budget =
            Budget::new((limit == Stop::Time).then_some(Duration::from_millis(300)), Cancel::new(), Some(1 << 26));
        Self { budget, limit, is_sprung: false.into(), taken: Mutex::default() }
    }

    fn spring(&self) {
        match self.limit {
            _ if self.is_sprung.swap(true, Relaxed) => {}
            Stop::Cancelled => self.budget.cancel_switch().cancel(),
            Stop::Memory => *self.taken.lock() = self.budget.reserve(self.budget.available_bytes()).ok(),
            // Traces get half a second more.
            _ => std::thread::sleep(self.budget.time_left().unwrap() + Duration::from_millis(510)),
        }
    }

    /// A slow machine may be out of time before the phase begins.
    #[track_caller]
    fn assert_sprung(&self, phase: Phase) {
        assert!(self.limit == Stop::Time || self.is_sprung.load(Relaxed), "{} in {phase}", self.limit);
    }
}

/// Runs `case` for each pair at once, since those that wait for their deadline only sleep.
fn for_each_limit(phases: &[Phase], case: impl Fn(Phase, Trap) + Sync) {
    std::thread::scope(|scope| {
        for (&phase, limit) in phases.iter().flat_map(|phase| LIMITS.map(|limit| (phase, limit))) {
            let case = &case;
            scope.spawn(move || case(phase, Trap::new(limit)));
        }
    });
}

#[test]
fn each_limit_ends_each_phase_of_a_check() {
    for_each_limit(&[Phase::Exploring, Phase::Tracing, Phase::Graph, Phase::Liveness], |phase, trap| {
        let graph_calls = AtomicU32::new(0);
        let system = steps(|x, out| {
            let now = trap.budget.progress().phase;
            // Liveness does not call the model, so its limit falls as the graph is finished.
            let is_last = now == Phase::Graph && graph_calls.fetch_add(1, Relaxed) == 1023;
            if now == phase || is_last && phase == Phase::Liveness {
                trap.spring();
            }
            // A search plans its memory as it starts, and asks again only for a state with many successors.
            let is_search = matches!(phase, Phase::Exploring | Phase::Tracing);
            let repeats = if is_search && x == 3 { 20_000 } else { 0 };
            out.extend((0..10).map(|bit| x ^ 1 << bit).chain(std::iter::repeat_n(x, repeats)));
        });
        let explorer = Explorer::new(&system).threads(1).within(&trap.budget).keep_going();
        let report = explorer.invariant("not all", |&x| x != 1023).ltl("always", "G F state >= 0").run().unwrap();
        let [safety, liveness] = report.properties() else { panic!("{report}") };
        trap.assert_sprung(phase);
        let case = format!("{} in {phase}: {report}", trap.limit);
        assert_eq!((report.stopped_by(), liveness.verdict()), (Some(trap.limit), Verdict::Unknown), "{case}");
        assert!(matches!(safety.verdict(), Verdict::Violated | Verdict::Unknown), "{case}");
        if phase == Phase::Tracing && trap.is_sprung.load(Relaxed) {
            assert_eq!((safety.verdict(), safety.trace()), (Verdict::Violated, None), "{case}");
            assert!(safety.note().unwrap().contains(trap.limit.reason()), "{case}");
        }
    });
}

#[test]
fn each_limit_ends_each_analysis() {
    let phases = [Phase::Components, Phase::Attractors, Phase::Basins, Phase::Cycles, Phase::Symmetries];
    for_each_limit(&phases, |phase, trap| {
        let system = bits(8);
        let analyse = || -> Result<(), Error> {
            let graph = Explorer::new(&system).threads(1).within(&trap.budget).graph()?;
            if matches!(phase, Phase::Attractors | Phase::Basins) {
                graph.components()?;
            }
            let attractors = (phase == Phase::Basins).then(|| graph.attractors()).transpose()?;
            trap.spring();
            match (phase, attractors) {
                (_, Some(attractors)) => {
                    attractors.minimal().try_for_each(|one| one.basin_size(Basin::Possible).map(drop))
                }
                (Phase::Components, _) => graph.components().map(drop),
                (Phase::Attractors, _) => graph.attractors().map(drop),
                (Phase::Cycles, _) => graph.cycles()?.take(100_000).try_for_each(|cycle| cycle.map(drop)),
                _ => graph.symmetries().map(drop),
            }
        };
        assert_eq!(analyse().map_err(|error| error.kind()), Err(ErrorKind::Incomplete(trap.limit)), "{phase}");
        trap.assert_sprung(phase);
    });
}

/// Resumes until the run has all its answers, with `calls` of `succ` in each slot after the search. Gives the number of
/// slots, or none if a run said that it could not advance.
fn slots(calls: u32, spills: bool) -> Option<u32> {
    let directory = tempfile::tempdir().unwrap();
    let expected = Naive::search(&bits(13)).trace(|&x| x == 8191);
    for slot in 1..40 {
        let budget = Budget::unlimited();
        let made = AtomicU32::new(0);
        let system = steps(|x, out| {
            if budget.progress().phase != Phase::Exploring && made.fetch_add(1, Relaxed) == calls {
                budget.cancel_switch().cancel();
            }
            (0..13).for_each(|bit| out.step(("flip", bit), x ^ 1 << bit));
        });
        let explorer = Explorer::new(&system).within(&budget).threads(slot as usize % 3 + 1);
        let explorer = explorer.checkpoint(directory.path()).resume().invariant("not all", |&x| x != 8191);
        let explorer = if spills { explorer.memory_limit_bytes(56 << 10).spill(directory.path()) } else { explorer };
        let end_at_once = |_: &_| {
            if calls == 0 {
                budget.cancel_switch().cancel()
            }
        };
        let report = explorer.on_violation(end_at_once).run().unwrap();
        assert_eq!((report.states(), report.edges(), report.is_resumed()), (8192, 13 * 8192, slot > 1));
        assert!(slot > 1 || spills == (tstate::internal::outcome_of(&report).spills > 0));
        if report.properties()[0].trace().is_some() {
            assert_eq!(path_of(&report, "not all"), expected);
            return Some(slot);
        } else if report.has_advanced() == Some(false) {
            assert!(report.to_string().contains("give it more time"), "{report}");
            return None;
        }
    }
    panic!("each run claimed to advance, and none ended");
}

#[test]
fn a_run_in_short_slots_advances_or_says_that_it_cannot() {
    for spills in [false, true] {
        assert!(slots(1500, spills).is_some_and(|slots| slots > 3));
    }
    assert_eq!(slots(0, false), None);
}

/// What `work` gives once it has its answer, and after how many slots that each allow a graph 1,500 calls of `succ`.
fn in_slots<T>(work: impl Fn(Explorer<Steps<&(dyn Fn(u32, &mut Sink<u32>) + Sync)>>) -> Option<T>) -> (T, usize) {
    let directory = tempfile::tempdir().unwrap();
    for slot in 1..40 {
        let budget = Budget::unlimited();
        let made = AtomicU32::new(0);
        let succ = |x: u32, out: &mut Sink<u32>| {
            if budget.progress().phase == Phase::Graph && made.fetch_add(1, Relaxed) == 1500 {
                budget.cancel_switch().cancel();
            }
            (0..13).filter(|bit| x >> bit & 1 == 0).for_each(|bit| out.step(("set", bit), x | 1 << bit));
            out.step("stay", x);
        };
        let system = Steps(&succ as &(dyn Fn(u32, &mut Sink<u32>) + Sync));
        let explorer = Explorer::new(&system).within(&budget).threads(slot % 2 + 1);
        if let Some(answer) = work(explorer.checkpoint(directory.path()).resume()) {
            return (answer, slot);
        }
    }
    panic!("no slot ended the run");
}

#[test]
fn graphs_and_formulas_advance_in_short_slots() {
    let ((verdicts, lasso), slots) = in_slots(|explorer| {
        let explorer = explorer.weak_fair("set(0)").ltl("odd", "F G state % 2 == 1").ltl("full", "F state == 8191");
        let explorer =
            explorer.ltl("grows", "G (taken(stay) || state' > state)").ctl("can fill", "AG EF state == 8191");
        let report = explorer.keep_going().run().unwrap();
        assert!(report.to_json().contains(r#""advanced":true"#), "{report}");
        let verdicts: Vec<_> = report.properties().iter().map(|property| property.verdict()).collect();
        report.is_complete().then(|| (verdicts, path_of(&report, "full").unwrap()))
    });
    assert_eq!(verdicts, [Verdict::Holds, Verdict::Violated, Verdict::Holds, Verdict::Holds]);
    assert!(slots > 3 && lasso.last().is_some_and(|(_, state)| state % 2 == 1 && *state != 8191), "{slots}: {lasso:?}");

    let (counts, slots) = in_slots(|explorer| explorer.graph().ok().map(|graph| (graph.states(), graph.edges())));
    assert!(counts == (8192, 13 * 4096 + 8192) && slots > 3, "{counts:?} in {slots}");
}

#[test]
fn a_saved_answer_serves_only_its_own_assumptions() {
    let directory = tempfile::tempdir().unwrap();
    let system = steps(|x, out| [("stay", x), ("go", 1)].into_iter().for_each(|(label, next)| out.step(label, next)));
    for (is_fair, is_new) in [(true, true), (true, false), (false, true), (false, false), (true, true)] {
        let explorer = Explorer::new(&system).ltl("goes", "F state == 1").checkpoint(directory.path()).resume();
        let report = if is_fair { explorer.weak_fair("go") } else { explorer }.run().unwrap();
        assert_eq!((report.all_hold(), report.properties()[0].trace().is_none()), (is_fair, is_fair), "{report}");
        assert!(report.to_json().contains(&format!(r#""advanced":{is_new}"#)), "{report}");
    }
}

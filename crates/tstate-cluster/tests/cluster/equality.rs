//! Every rank reports what one process would.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tstate::internal::outcome_of;
use tstate::{Cancel, Explorer, Report, Stop, Store, Verdict};

use crate::ranks::{Transport, run};
use crate::web::{Node, Web};

const TRANSPORTS: [Transport; 2] = [Transport::Channels, Transport::Sockets];
const LARGE: Web = Web { seed: 7, nodes: 30_000, wide: true };

/// All of a report that must not depend on the processes.
fn essence(report: &Report<Node>) -> String {
    let counts = (report.edges(), report.dead_ends(), report.dropped_by_constraint(), report.stopped_by());
    let levels: Vec<_> = report.levels().collect();
    let coverage: Vec<_> = report.coverage().collect();
    let properties: Vec<_> = report.properties().iter().map(|property| format!("{property:#}")).collect();
    format!("{counts:?} {levels:?} {coverage:?}\n{}", properties.join("\n"))
}

fn at_random(explorer: Explorer<Web>, seed: u64) -> Explorer<Web> {
    let mut random = fastrand::Rng::with_seed(seed);
    let [bad, goal] = [(); 2].map(|()| [7, 300, 5000, u32::MAX][random.usize(..4)]);
    let mut explorer = explorer.invariant("good", move |node| node.id % bad != bad - 1);
    for option in (0..8).filter(|_| random.u8(..3) == 0) {
        explorer = match option {
            0 => explorer.store(Store::Fingerprint),
            1 => explorer.keep_going(),
            2 => explorer.reachable("goal", move |node| node.id % goal == goal - 2),
            3 => explorer.deadlock_free(),
            4 => explorer.maximum("highest", |node| node.id.into()),
            5 if seed.is_multiple_of(2) => explorer.max_depth(seed % 9).skip_last_level(),
            5 => explorer.max_depth(seed % 9),
            6 => explorer.constraint(|node| node.id % 11 != 10),
            _ => explorer.coverage(),
        };
    }
    explorer
}

#[test]
fn random_systems_give_the_same_figures_and_traces() {
    for seed in 0..80 {
        let web = Web { seed, nodes: [1, 12, 400, 2500][seed as usize % 4], wide: seed % 3 == 0 };
        let alone = at_random(Explorer::new(&web).threads(1), seed).run().unwrap();
        let transport = TRANSPORTS[usize::from(seed % 7 < 2)];
        let count = 1 + seed as usize % 5;
        for report in run(transport, count, &web, |explorer, rank| at_random(explorer.threads(1 + rank % 2), seed)) {
            assert_eq!(essence(&report.unwrap()), essence(&alone), "seed {seed}");
        }
    }
}

fn with_a_deep_goal(explorer: Explorer<Web>) -> Explorer<Web> {
    explorer.invariant("in range", |node| node.id < LARGE.nodes).reachable("goal", |node| node.id / 4 == 6000)
}

#[test]
fn ranks_spill_each_on_their_own() {
    let directory = tempfile::tempdir().unwrap();
    for (transport, store) in TRANSPORTS.into_iter().zip([Store::Fingerprint, Store::Exact]) {
        let alone = with_a_deep_goal(Explorer::new(&LARGE).store(store)).run().unwrap();
        let reports = run(transport, 2, &LARGE, |explorer, rank| {
            let explorer = with_a_deep_goal(explorer.store(store));
            if rank == 0 { explorer } else { explorer.memory_limit_bytes(200 << 10).spill(directory.path()) }
        });
        for (rank, report) in reports.into_iter().map(Result::unwrap).enumerate() {
            assert_eq!(essence(&report), essence(&alone));
            assert_eq!(outcome_of(&report).spills > 0, rank > 0, "{store:?}");
        }
    }
}

#[test]
fn a_limit_on_one_rank_stops_them_all() {
    for transport in TRANSPORTS {
        for stop in [Stop::Cancelled, Stop::Memory, Stop::Time, Stop::MaxStates] {
            let reports = run(transport, 3, &LARGE, |explorer, rank| {
                let cancel = Cancel::new();
                let visits = AtomicU64::new(0);
                let explorer = explorer.invariant("true", |_| true).cancel_on(&cancel).visit(move |_| {
                    if visits.fetch_add(1, Relaxed) == 1000 && (stop, rank) == (Stop::Cancelled, 2) {
                        cancel.cancel();
                    }
                });
                match (stop, rank) {
                    (Stop::Memory, 1) => explorer.memory_limit_bytes(200 << 10),
                    (Stop::Time, 1) => explorer.timeout(std::time::Duration::ZERO),
                    (Stop::MaxStates, _) => explorer.max_states(5000),
                    _ => explorer,
                }
            });
            let reports: Vec<_> = reports.into_iter().map(Result::unwrap).collect();
            assert_eq!(reports[0].stopped_by(), Some(stop));
            assert_eq!(reports[0].properties()[0].verdict(), Verdict::Unknown);
            assert!(stop != Stop::MaxStates || reports[0].states() == 5000);
            reports.iter().for_each(|report| assert_eq!(essence(report), essence(&reports[0])));
        }
    }
}

#[test]
fn a_checkpoint_resumes_on_any_number_of_ranks() {
    for (transport, store) in TRANSPORTS.into_iter().zip([Store::Fingerprint, Store::Exact]) {
        let directory = tempfile::tempdir().unwrap();
        let alone = with_a_deep_goal(Explorer::new(&LARGE).store(store).coverage()).run().unwrap();
        for (count, limit) in [(3, 2000), (2, 6000), (1, 10_000), (4, 18_000), (2, u64::MAX)] {
            let reports = run(transport, count, &LARGE, |explorer, _| {
                with_a_deep_goal(explorer.store(store).coverage())
                    .checkpoint(directory.path())
                    .resume()
                    .max_states(limit)
            });
            for report in reports.into_iter().map(Result::unwrap) {
                assert_eq!(report.warnings()[0].starts_with("resumed"), count != 3);
                match limit {
                    u64::MAX => assert_eq!(essence(&report), essence(&alone)),
                    _ => assert_eq!((report.stopped_by(), report.states()), (Some(Stop::MaxStates), limit)),
                }
            }
        }
    }
}

#[test]
fn the_report_counts_what_each_rank_used() {
    let report = run(Transport::Sockets, 2, &LARGE, |explorer, _| explorer).remove(1).unwrap();
    let processes = &outcome_of(&report).processes;
    assert_eq!(processes.len(), 2);
    assert_eq!(processes[1].peak_memory_bytes, report.peak_memory_bytes());
    // A quarter of the edges go from each rank to the other, at 5 to 30 bytes a state.
    assert!(processes.iter().all(|process| (report.edges()..8 * report.edges()).contains(&process.bytes_sent)));
    assert!(report.to_string().contains("2 processes held at most"), "{report}");
}

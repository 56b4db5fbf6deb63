//! A resumed run gives what an unbroken one would, and a checkpoint that is not right is refused by name.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tstate::{Error, ErrorKind, Explorer, Report, Sink, Stop, Store, System};

use crate::oracle::{Naive, path_of};
use crate::systems::{Node, Random, bits, modular, steps};

fn files(directory: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn not_500<'a>(system: &'a impl System<State = u32>, directory: &Path) -> Explorer<'a, impl System<State = u32>> {
    Explorer::new(system)
        .invariant("not 500", |&x| x != 500)
        .invariant("true", |_| true)
        .keep_going()
        .checkpoint(directory)
}

#[track_caller]
fn assert_as_unbroken(report: &Report<u32>) {
    assert_eq!((report.states(), report.edges(), report.depth()), (1009, 2018, 14));
    assert_eq!(path_of(report, "not 500"), Naive::search(&modular()).trace(|&x| x == 500));
    assert_eq!(report.assert_violated("not 500").steps().len(), 11);
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::Input && error.message().contains(words), "{error}");
}

#[test]
fn other_threads_and_limits_change_nothing() {
    let system = modular();
    for depth in [0, 5, 10, 11] {
        let directory = tempfile::tempdir().unwrap();
        let first = not_500(&system, directory.path()).threads(1).max_depth(depth).resume().run().unwrap();
        assert_eq!(first.stopped_by(), Some(Stop::MaxDepth));
        assert!(first.warnings()[0].contains("started afresh"));
        let second = not_500(&system, directory.path()).threads(7).resume().run().unwrap();
        assert!(second.warnings()[0].contains(&format!("at depth {depth}")), "{second}");
        assert_as_unbroken(&second);
    }
}

#[test]
fn random_systems_resume_from_the_middle_of_a_level() {
    for seed in 0..24 {
        let system = Random::new(seed, 20_000);
        let directory = tempfile::tempdir().unwrap();
        let naive = Naive::search(&system);
        let count = naive.states().count() as u64;
        let goal = |node: &Node| node.id % 1000 == 999;
        let store = if seed % 3 == 0 { Store::Fingerprint } else { Store::Exact };
        let run = |threads, most, spills: bool| {
            let explorer = Explorer::new(&system).store(store).reachable("goal", goal).maximum("id", |n| n.id.into());
            let explorer = explorer.coverage().threads(threads).max_states(most).checkpoint(directory.path()).resume();
            let explorer =
                if spills { explorer.memory_limit_bytes(256 << 10).spill(directory.path()) } else { explorer };
            explorer.run().unwrap()
        };
        assert_eq!(run(2, count / 3, seed % 2 == 0).stopped_by(), Some(Stop::MaxStates));
        assert_eq!(run(1, 2 * count / 3, seed % 8 < 4).stopped_by(), Some(Stop::MaxStates));
        let report = run(5, count, seed % 5 == 0);
        naive.assert_counts(&report, &format!("seed {seed}"));
        assert!(path_of(&report, "goal") == naive.trace(goal), "seed {seed}");
        assert!(report.coverage().eq(naive.coverage.iter().map(|(action, &count)| (action, count))), "seed {seed}");
        assert_eq!(report.properties()[1].value(), naive.states().map(|node| node.id.into()).max());
    }
}

#[test]
fn a_run_that_met_its_budget_resumes_with_a_larger_one() {
    let system = bits(16);
    let directory = tempfile::tempdir().unwrap();
    let run = |bytes| Explorer::new(&system).memory_limit_bytes(bytes).checkpoint(directory.path()).resume().run();
    for bytes in [300 << 10, 64 << 10] {
        assert_eq!(run(bytes).unwrap().stopped_by(), Some(Stop::Memory));
    }
    let report = run(1 << 30).unwrap();
    assert_eq!((report.states(), report.edges(), report.is_complete()), (65_536, 1_048_576, true));
}

/// A binary tree of `TREE_STATES` states, which are longer than a word if `WORDS` is 2.
struct Tree<const WORDS: usize>;

const TREE_STATES: u64 = 300_000;

impl<const WORDS: usize> System for Tree<WORDS> {
    type State = [u64; WORDS];

    fn init(&self, out: &mut Sink<Self::State>) {
        out.push([1; WORDS]);
    }

    fn succ(&self, state: &Self::State, out: &mut Sink<Self::State>) {
        let neighbours = [2 * state[0], 2 * state[0] + 1, state[0] / 2];
        out.extend(neighbours.into_iter().filter(|id| (1..=TREE_STATES).contains(id)).map(|id| [id; WORDS]));
    }
}

#[test]
fn a_checkpoint_far_larger_than_the_budget_resumes_within_it() {
    const BUDGET: u64 = 400 << 10;
    fn check(system: &impl System, store: Store) {
        for spilled_before in [false, true] {
            let directory = tempfile::tempdir().unwrap();
            let explorer = || Explorer::new(system).threads(1).store(store).checkpoint(directory.path()).resume();
            let small = || explorer().memory_limit_bytes(BUDGET);
            let first = if spilled_before { small().spill(directory.path()) } else { explorer() };
            assert_eq!(first.max_states(TREE_STATES - 1000).run().unwrap().stopped_by(), Some(Stop::MaxStates));

            let stopped = small().run().unwrap();
            let report = small().spill(directory.path()).run().unwrap();
            assert_eq!((stopped.stopped_by(), report.stopped_by()), (Some(Stop::Memory), None));
            assert_eq!((report.states(), report.edges()), (TREE_STATES, 2 * (TREE_STATES - 1)));
            let peak = stopped.peak_memory_bytes().max(report.peak_memory_bytes());
            assert!(peak <= BUDGET, "{store:?}: {peak}");
        }
    }
    check(&Tree::<1>, Store::Exact);
    check(&Tree::<2>, Store::Exact);
    check(&Tree::<2>, Store::Fingerprint);
}

#[test]
fn threads_write_a_part_each_and_any_number_of_them_reads_those() {
    fn check(system: &impl System, store: Store) {
        let directory = tempfile::tempdir().unwrap();
        let explorer =
            |threads| Explorer::new(system).threads(threads).store(store).checkpoint(directory.path()).resume();
        let parts = || files(directory.path()).iter().filter(|file| file.to_str().unwrap().contains(".part-")).count();
        for (threads, states, expected) in [(1, 70_000, 1), (5, 200_000, 3), (2, 280_000, 2)] {
            assert_eq!(explorer(threads).max_states(states).run().unwrap().stopped_by(), Some(Stop::MaxStates));
            assert!((expected..=threads.min(expected + 1)).contains(&parts()), "{threads} threads: {}", parts());
        }
        for threads in [7, 1] {
            let report = explorer(threads).run().unwrap();
            assert_eq!((report.states(), report.edges()), (TREE_STATES, 2 * (TREE_STATES - 1)));
            assert_eq!(parts(), 0, "a search that is over needs no states");
        }
    }
    check(&Tree::<1>, Store::Exact);
    check(&Tree::<2>, Store::Exact);
    check(&Tree::<2>, Store::Fingerprint);
}

/// Every state is initial, twice over, and none has a successor.
struct Still;

impl System for Still {
    type State = (u32, Vec<u8>);

    fn init(&self, out: &mut Sink<Self::State>) {
        out.extend((0..200_000).map(|id| id % 100_000).map(|id| (id, vec![id as u8; id as usize % 9])));
    }

    fn succ(&self, _: &Self::State, _: &mut Sink<Self::State>) {}
}

#[test]
fn many_threads_store_each_initial_state_once() {
    for threads in [1, 2, 40] {
        let report = Explorer::new(&Still).threads(threads).count().unwrap();
        assert_eq!((report.states(), report.dead_ends(), report.depth()), (100_000, 100_000, 0), "{threads} threads");
    }
}

#[test]
fn another_search_is_refused_and_nothing_is_touched() {
    let system = modular();
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let strangers = ["notes.txt", "tstate-checkpoint.part-01-0", "tstate-checkpoint.part-1-0.bak"];
    strangers.iter().for_each(|name| fs::write(directory.join(name), "mine").unwrap());
    let first = not_500(&system, directory).max_depth(5).checkpoint_every(Duration::ZERO).run();
    assert_eq!(first.unwrap().depth(), 5);
    let contents = || files(directory).iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>();
    let before = contents();
    assert_eq!(before.len(), 3 + strangers.len(), "a manifest, a lock and one part");

    let resume = || not_500(&system, directory).resume();
    assert_refused(not_500(&system, directory).run(), "already holds one");
    assert_refused(resume().store(Store::Fingerprint).run(), "another store");
    assert_refused(resume().deadlock_free().run(), "another property set");
    assert_refused(resume().constraint(|_| true).run(), "another constraint");
    assert_refused(resume().max_depth(4).run(), "limit on depth");
    assert_refused(not_500(&steps(|x, out| out.push(x % 9 + 1)), directory).resume().run(), "another model behaviour");
    assert_refused(Explorer::new(&Random::new(0, 9)).checkpoint(directory).resume().run(), "another state layout");
    assert_refused(Explorer::new(&system).resume().run(), "needs a checkpoint directory");
    let live = resume().visit(|_| assert_refused(not_500(&modular(), directory).resume().run(), "still alive"));
    assert_eq!(contents(), before);
    assert_as_unbroken(&live.run().unwrap());
    assert!(strangers.iter().all(|name| fs::read(directory.join(name)).unwrap() == b"mine"));
}

#[test]
fn every_flipped_byte_and_every_cut_names_the_file() {
    let system = modular();
    let directory = tempfile::tempdir().unwrap();
    let run = || not_500(&system, directory.path()).threads(1).memory_limit_bytes(1 << 20).resume();
    assert_eq!(run().max_depth(2).run().unwrap().depth(), 2);
    for file in files(directory.path()) {
        let whole = fs::read(&file).unwrap();
        for position in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[position] ^= 1 << (position % 8);
            for damaged in [&flipped, &whole[..position]] {
                fs::write(&file, damaged).unwrap();
                assert_refused(run().run(), file.to_str().unwrap());
            }
        }
        fs::write(&file, whole).unwrap();
    }
    assert_as_unbroken(&run().run().unwrap());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_last_checkpoint_whole() {
    let system = modular();
    for victim in ["tstate-checkpoint.part-2-0", "tstate-checkpoint.draft"] {
        let directory = tempfile::tempdir().unwrap();
        let run = || not_500(&system, directory.path()).resume();
        assert_eq!(run().max_depth(3).run().unwrap().depth(), 3);
        std::os::unix::fs::symlink("/dev/full", directory.path().join(victim)).unwrap();
        let error = run().max_depth(6).run().unwrap_err();
        assert!(error.kind() == ErrorKind::Machine && error.message().contains(victim), "{error}");
        let report = run().run().unwrap();
        assert!(report.warnings()[0].contains("at depth 3"));
        assert_as_unbroken(&report);
    }
}

#[test]
fn a_record_that_no_search_writes_is_damage_though_its_checksum_is_right() {
    struct Wide;

    impl System for Wide {
        type State = [u64; 2];

        fn init(&self, out: &mut Sink<[u64; 2]>) {
            out.push([0, u64::MAX]);
        }

        fn succ(&self, &[count, rest]: &[u64; 2], out: &mut Sink<[u64; 2]>) {
            out.extend((count < 9).then_some([count + 1, rest]));
        }
    }

    // A wide key of one byte among the visited states, and a fingerprint in an exact store.
    for (kind, record) in [(4u8, [9, 7]), (5, [1, 7])] {
        let directory = tempfile::tempdir().unwrap();
        let explorer = || Explorer::new(&Wide).threads(1).checkpoint(directory.path()).resume();
        assert_eq!(explorer().max_depth(2).run().unwrap().states(), 3);
        let checksum = xxhash_rust::xxh3::xxh3_64_with_seed(&record, kind.into()).to_le_bytes();
        let part = [&b"tstate checkpoint 1\n"[..], &[kind], &2u64.to_le_bytes(), &record, &checksum].concat();
        fs::write(directory.path().join("tstate-checkpoint.part-1-0"), part).unwrap();
        assert_refused(explorer().run(), "not those of a part");
    }
}

#[test]
fn a_constraint_with_another_bound_is_refused() {
    let system = steps(|x, out| out.push(x + 1));
    let run = |directory: &Path, bound: u32| {
        Explorer::new(&system).constraint(move |&x| x < bound).checkpoint(directory).resume().run()
    };
    let directory = tempfile::tempdir().unwrap();
    assert_eq!(run(directory.path(), 5000).unwrap().states(), 5000);
    for bound in [300, 4999, 5001, u32::MAX] {
        assert_refused(run(directory.path(), bound), "another constraint");
    }
    assert_eq!(run(directory.path(), 5000).unwrap().assert_holds().states(), 5000);
}

/// The samples are never regenerated: they stand for the checkpoints that users have.
#[test]
fn frozen_checkpoints_of_version_1_still_resume() {
    for (name, store) in [("exact", Store::Exact), ("fingerprint", Store::Fingerprint)] {
        let system = crate::systems::Sample;
        let directory = tempfile::tempdir().unwrap();
        let explorer = |directory: &Path| {
            let explorer = Explorer::new(&system).store(store).coverage().keep_going().checkpoint(directory);
            explorer.invariant("not 10", |node| node.id != 10).maximum("id", |node| node.id.into())
        };
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engine/checkpoint-v1").join(name);
        files(&sample)
            .iter()
            .for_each(|file| _ = fs::copy(file, directory.path().join(file.file_name().unwrap())).unwrap());
        let report = explorer(directory.path()).resume().run().unwrap();
        let naive = Naive::search(&system);
        assert!(report.warnings()[0].starts_with("resumed"));
        naive.assert_counts(&report, name);
        assert_eq!(path_of(&report, "not 10"), naive.trace(|node| node.id == 10));
        assert!(report.coverage().eq(naive.coverage.iter().map(|(action, &count)| (action, count))));
        assert_eq!(report.properties()[1].value(), Some(100));
    }
}

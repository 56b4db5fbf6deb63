//! A run that spills gives what it would have given in memory.

use tstate::{ErrorKind, Explorer, Store};

use crate::oracle::{Naive, path_of};
use crate::systems::{Node, Random, bits, chain};

#[test]
fn no_spilled_state_is_admitted_again() {
    let directory = tempfile::tempdir().unwrap();
    let system = bits(16);
    let last = |x: &u32| *x == 0xffff;
    let expected = Naive::search(&system).trace(last);
    for threads in [1, 2, 8] {
        let explorer = Explorer::new(&system).threads(threads).memory_limit_bytes(160 << 10).spill(directory.path());
        let report = explorer.reachable("last", last).run().unwrap();
        assert_eq!((report.states(), report.edges(), report.depth()), (65_536, 1_048_576, 16), "{report}");
        assert!(tstate::internal::outcome_of(&report).spills >= 10);
        assert!(report.peak_memory_bytes() <= 160 << 10, "{}", report.peak_memory_bytes());
        assert_eq!(path_of(&report, "last"), expected, "{threads} threads: {report}");
    }
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
}

#[test]
fn random_systems_spill_to_the_same_counts_and_traces() {
    let directory = tempfile::tempdir().unwrap();
    let mut spilled = 0;
    for seed in 0..24 {
        let system = Random::new(seed, 40_000);
        let naive = Naive::search(&system);
        let last = naive.states().last().unwrap().id;
        let goal = |node: &Node| node.id == last;
        for (threads, store) in [(1, Store::Exact), (3, Store::Exact), (2, Store::Fingerprint)] {
            let explorer = Explorer::new(&system).threads(threads).store(store).spill(directory.path());
            let report = explorer.memory_limit_bytes(256 << 10).reachable("goal", goal).run().unwrap();
            let case = format!("seed {seed}, {threads} threads, {store:?}");
            naive.assert_counts(&report, &case);
            assert!(path_of(&report, "goal") == naive.trace(goal), "{case}: {:?}", report.properties()[0].note());
            spilled += u32::from(tstate::internal::outcome_of(&report).spills > 0);
        }
    }
    assert!(spilled >= 15, "only {spilled} runs spilled");
}

#[test]
fn a_deep_search_goes_on_after_a_spill() {
    let directory = tempfile::tempdir().unwrap();
    let system = chain(40_000);
    let report = Explorer::new(&system).memory_limit_bytes(256 << 10).spill(directory.path()).run().unwrap();
    assert_eq!((report.states(), report.is_complete()), (40_001, true));
    assert!(tstate::internal::outcome_of(&report).spills > 0);
}

#[test]
fn a_directory_that_cannot_be_used_is_named_at_the_start() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = Explorer::new(&bits(2)).spill(file.path()).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert!(error.message().contains(file.path().to_str().unwrap()), "{error}");
}

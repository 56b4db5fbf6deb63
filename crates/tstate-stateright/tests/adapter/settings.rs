//! Limits, refusals, and states with no more traits than Stateright asks for.

use std::hash::{Hash, Hasher};

use stateright::{Model, Property};
use tstate::{Composition, ErrorKind, Explorer, Stop, Verdict};
use tstate_cluster::{Cluster, OnCluster};
use tstate_stateright::Adapter;

/// Neither `Eq` nor `Debug`, and its hash tells few states apart.
#[derive(Clone, PartialEq)]
struct Level(f64, Vec<u8>);

impl Hash for Level {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.0 as u64 / 4, &self.1).hash(hasher);
    }
}

/// Rises for ever from this level.
struct Flood(f64);

impl Model for Flood {
    type State = Level;
    type Action = ();

    fn init_states(&self) -> Vec<Level> {
        vec![Level(self.0, vec![0; 1000])]
    }

    fn actions(&self, _: &Level, actions: &mut Vec<()>) {
        actions.push(());
    }

    fn next_state(&self, level: &Level, (): ()) -> Option<Level> {
        Some(Level(level.0 + 0.5, level.1.clone()))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("dry", |_, level: &Level| level.0 < 10.0)]
    }
}

#[test]
fn states_that_share_a_hash_stay_apart() {
    let report = Adapter::without_debug(Flood(0.0)).explorer().run().unwrap();
    let steps = report.assert_violated("dry").steps();
    assert_eq!((steps.len(), steps[20].state().0, steps[20].action().unwrap().name()), (21, 10.0, "action 0"));
}

#[test]
fn a_state_that_is_not_equal_to_itself_is_an_error() {
    let error = Adapter::without_debug(Flood(f64::NAN)).explorer().run().unwrap_err();
    assert!(error.message().contains("NaN"), "{error}");
}

#[test]
fn the_states_count_against_the_memory_limit() {
    let adapter = Adapter::without_debug(Flood(0.0));
    let report =
        Explorer::new(&adapter).invariant("true", |_| true).memory_limit_bytes(8 << 20).max_states(500_000).run();
    let report = report.unwrap();
    assert_eq!((report.stopped_by(), report.properties()[0].verdict()), (Some(Stop::Memory), Verdict::Unknown));
}

/// Counts to 9, within a boundary at 3.
struct Counter;

impl Model for Counter {
    type State = u8;
    type Action = ();

    fn init_states(&self) -> Vec<u8> {
        vec![0]
    }

    fn actions(&self, _: &u8, actions: &mut Vec<()>) {
        actions.push(());
    }

    fn next_state(&self, count: &u8, (): ()) -> Option<u8> {
        (*count < 9).then_some(count + 1)
    }

    fn within_boundary(&self, count: &u8) -> bool {
        *count <= 3
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("small", |_, count| *count <= 3)]
    }
}

#[test]
fn a_part_of_a_composition_keeps_its_boundary_and_its_memory_counts() {
    let counters = Composition::new(("a", Adapter::new(Counter)), ("b", Adapter::new(Counter)));
    let report = Explorer::new(&counters).run().unwrap();
    assert_eq!((report.states(), report.dropped_by_constraint()), (16, 8));
    assert!(report.properties().iter().all(|found| found.verdict() != Verdict::Violated), "{report}");

    let flooded = Composition::new(("a", Adapter::without_debug(Flood(0.0))), ("b", Adapter::new(Counter)));
    let explorer = Explorer::new(&flooded).invariant("true", |_| true).memory_limit_bytes(8 << 20);
    assert_eq!(explorer.max_states(200_000).run().unwrap().stopped_by(), Some(Stop::Memory));
}

#[test]
fn what_needs_packed_states_is_refused_by_name() {
    let adapter = Adapter::without_debug(Flood(0.0));
    let directory = tempfile::tempdir().unwrap();
    let cluster = Cluster::new(["127.0.0.1:1", "127.0.0.1:2"], 0, "unused").unwrap();
    for (mode, explorer) in [
        ("spilling", adapter.explorer().spill(directory.path())),
        ("a checkpoint", adapter.explorer().checkpoint(directory.path())),
        ("a cluster", adapter.explorer().on_cluster(&cluster)),
    ] {
        let error = explorer.run().unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().starts_with(mode), "{error}");
    }
}

//! Limits, refusals, and states with no more traits than Stateright asks for.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use stateright::{Model, Property};
use tstate::{Composition, ErrorKind, Explorer, Stop, Store, Verdict};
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
    // Each state owns 1,000 bytes.
    assert!((1_000..1_400).contains(&(report.peak_memory_bytes() / report.states())), "{report}");
    assert!(report.peak_memory_bytes() <= 8 << 20, "{report}");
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
        ("a checkpoint", adapter.explorer().checkpoint(directory.path())),
        ("a cluster", adapter.explorer().on_cluster(&cluster)),
    ] {
        let error = explorer.run().unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().starts_with(mode), "{error}");
    }
}

static ALIVE: AtomicUsize = AtomicUsize::new(0);
static MOST_ALIVE: AtomicUsize = AtomicUsize::new(0);

/// Counts its copies. Its hash skips the last field.
#[derive(Debug, PartialEq)]
struct Square([u32; 2], bool);

impl Square {
    fn new(place: [u32; 2], is_marked: bool) -> Self {
        MOST_ALIVE.fetch_max(ALIVE.fetch_add(1, Relaxed), Relaxed);
        Self(place, is_marked)
    }
}

impl Clone for Square {
    fn clone(&self) -> Self {
        Self::new(self.0, self.1)
    }
}

impl Drop for Square {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}

impl Hash for Square {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

/// A walk over 200 by 200 squares. If it marks, the last square remembers from which side it was entered.
struct Board {
    marks: bool,
}

impl Model for Board {
    type State = Square;
    type Action = usize;

    fn init_states(&self) -> Vec<Square> {
        vec![Square::new([0, 0], false)]
    }

    fn actions(&self, _: &Square, actions: &mut Vec<usize>) {
        actions.extend([0, 1]);
    }

    fn next_state(&self, square: &Square, axis: usize) -> Option<Square> {
        let mut place = square.0;
        place[axis] += 1;
        (place[axis] < 200).then(|| Square::new(place, self.marks && place == [199; 2] && axis == 0))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("true", |_, _| true), Property::sometimes("far", |_, at: &Square| at.0 == [30, 20])]
    }
}

#[test]
fn the_fingerprint_store_keeps_few_states_and_gives_the_same_trace() {
    let adapter = Adapter::new(Board { marks: false });
    let lossy = adapter.explorer().store(Store::Fingerprint).threads(2).run().unwrap();
    assert!(MOST_ALIVE.load(Relaxed) < 6_000, "{MOST_ALIVE:?}");
    let exact = adapter.explorer().run().unwrap();
    assert!(MOST_ALIVE.load(Relaxed) >= 40_000);
    assert_eq!([lossy.states(), exact.states()], [40_000; 2]);
    assert_eq!(lossy.properties()[1].trace().unwrap(), exact.properties()[1].trace().unwrap());

    let error = Adapter::new(Board { marks: true }).explorer().store(Store::Fingerprint).run().unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("the same hash"), "{error}");
}

//! Representatives are canonical: classes number what the combinatorics says, and their sizes add up.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tstate::{ErrorKind, Explorer, Pack, Sink, Spec, Stop, Store, Symmetric, System};

use crate::systems::{Made, assert_fails, counters, made};

fn counts(system: &impl System) -> (u64, Option<u128>) {
    let report = Explorer::new(system).symmetry().count().unwrap();
    (report.states(), report.unreduced_states())
}

#[derive(Clone, Pack, Symmetric)]
struct Edges(#[symmetric(id = "vertex")] BTreeSet<(u8, u8)>);

/// The graphs on `n` vertices in which no degree is above `most`.
fn graphs(n: u8, most: usize) -> Made<Edges> {
    let steps = move |s: &Edges, out: &mut Sink<Edges>| {
        let free: Vec<_> = (0..n).filter(|&v| s.0.range((v, 0)..=(v, n)).count() < most).collect();
        for (&a, &b) in free.iter().flat_map(|a| free.iter().map(move |b| (a, b))).filter(|(a, b)| a < b) {
            out.push(Edges(s.0.iter().copied().chain([(a, b), (b, a)]).collect()));
        }
    };
    made(Edges(BTreeSet::new()), steps, move |spec| _ = spec.interchangeable("vertex", n.into()))
}

#[test]
fn graphs_number_as_published() {
    for (n, classes) in [(1, 1), (2, 2), (3, 4), (4, 11), (5, 34), (6, 156)] {
        assert_eq!(counts(&graphs(n, 9)), (classes, Some(1 << (n * (n - 1) / 2))));
    }
}

/// No swap of two matched vertices from different pairs is an automorphism, and there are 2^7 * 7! of those.
#[test]
fn automorphisms_that_are_not_swaps_are_not_enumerated() {
    assert_eq!(counts(&graphs(14, 1)), (8, Some(2_390_480)));
}

#[test]
fn matrices_with_one_or_two_types_of_id() {
    #[derive(Clone, Pack, Symmetric)]
    struct Table<const COLUMNS: usize>(#[symmetric(index = "row", index = "column")] [[bool; COLUMNS]; 3]);
    #[derive(Clone, Pack, Symmetric)]
    struct Relation(#[symmetric(index = "x", index = "x")] Vec<VecDeque<bool>>);

    let set = |s: &Table<4>, out: &mut Sink<Table<4>>| {
        for cell in 0..12 {
            let mut next = s.clone();
            next.0[cell / 4][cell % 4] = true;
            out.push(next);
        }
    };
    let tables =
        made(Table([[false; 4]; 3]), set, |spec| _ = spec.interchangeable("row", 3).interchangeable("column", 4));
    assert_eq!(counts(&tables), (87, Some(4096)));

    let set = |s: &Relation, out: &mut Sink<Relation>| {
        for cell in 0..16 {
            let mut next = s.clone();
            next.0[cell / 4][cell % 4] = true;
            out.push(next);
        }
    };
    let relations = made(Relation(vec![[false; 4].into(); 4]), set, |spec| _ = spec.interchangeable("x", 4));
    assert_eq!(counts(&relations), (3044, Some(65_536)));
}

#[test]
fn partial_functions_in_maps_options_and_messages() {
    #[derive(Clone, Pack, Symmetric)]
    struct Map(#[symmetric(index = "x", id = "x")] BTreeMap<u8, u8>);
    #[derive(Clone, Pack, Symmetric)]
    enum Pointer<T> {
        Nowhere,
        To(#[symmetric(fixed)] T, #[symmetric(id = "x")] Option<Box<i16>>),
    }
    #[derive(Clone, Pack, Symmetric)]
    struct Pointers(#[symmetric(index = "x")] [Pointer<char>; 4]);

    let define = |s: &Map, out: &mut Sink<Map>| {
        out.extend((0..16).map(|pair| Map(s.0.clone().into_iter().chain([(pair / 4, pair % 4)]).collect())));
    };
    assert_eq!(counts(&made(Map(BTreeMap::new()), define, |spec| _ = spec.interchangeable("x", 4))), (45, Some(625)));

    let point = |s: &Pointers, out: &mut Sink<Pointers>| {
        for pair in 0..16 {
            let mut next = s.clone();
            next.0[pair / 4] = Pointer::To('p', Some(Box::new(pair as i16 % 4)));
            out.push(next);
        }
    };
    let pointers = made(Pointers([const { Pointer::Nowhere }; 4]), point, |spec| _ = spec.interchangeable("x", 4));
    assert_eq!(counts(&pointers), (45, Some(625)));
}

#[test]
fn a_ring_counts_necklaces() {
    for (beads, necklaces) in [(1, 2), (2, 3), (6, 14), (7, 20), (12, 352)] {
        let mut system = counters(beads, |_| 1);
        system.declare = Box::new(move |spec| _ = spec.ring("counter", beads));
        assert_eq!(counts(&system), (necklaces, Some(1 << beads)));
    }
}

#[test]
fn a_count_that_does_not_fit_is_absent() {
    assert_eq!(counts(&counters(127, |_| 1)), (128, Some(1 << 127)));
    assert_eq!(counts(&counters(128, |_| 1)), (129, None));
}

#[test]
fn a_hand_written_form_reduces_but_cannot_count() {
    let mut system = counters(3, |_| 2);
    system.declare = Box::new(|spec| {
        spec.canonical_form(|s| {
            let mut sorted = s.clone();
            sorted.c.sort_unstable();
            sorted
        });
    });
    assert_eq!(counts(&system), (10, None));
    let report = Explorer::new(&system).symmetry().invariant("no 2", |s| !s.c.contains(&2)).run().unwrap();
    crate::systems::assert_replays(&system, report.assert_violated("no 2"), "by hand");
    let by_field = Explorer::new(&system).symmetry().invariant_text("first", "c[0] < 2").run();
    assert_fails(by_field, ErrorKind::Unsupported, "hand-written");
}

#[test]
fn counts_survive_threads_stores_and_a_resume() {
    let system = counters(8, |_| 5);
    let directory = tempfile::tempdir().unwrap();
    let explorer = || Explorer::new(&system).checkpoint(directory.path()).resume();
    let first = explorer().symmetry().threads(1).max_states(500).count().unwrap();
    assert_eq!((first.stopped_by(), first.unreduced_states()), (Some(Stop::MaxStates), None));
    assert_fails(explorer().count(), ErrorKind::Input, "symmetry reduction");
    let fingerprints = Explorer::new(&system).symmetry().store(Store::Fingerprint);
    for explorer in [explorer().symmetry().threads(5), fingerprints] {
        let report = explorer.count().unwrap();
        assert_eq!((report.states(), report.unreduced_states()), (1287, Some(6u128.pow(8))));
        assert!(report.is_reduced() && report.to_string().contains("1,679,616"), "{report}");
    }
}

/// In a square with sides of alternating colour, only some swaps of two corners are undone by swapping the colours.
#[test]
fn ties_in_two_types_of_id_are_tested_apart() {
    #[derive(Clone, Pack, Symmetric)]
    struct Painted(#[symmetric(index = "corner", index = "corner", id = "colour")] [[Option<u8>; 4]; 4]);

    let painted = |code: u32| {
        let mut edges = [[None; 4]; 4];
        for (digit, (a, b)) in (0..).zip([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]) {
            let colour = ((code / 3u32.pow(digit) % 3) as u8).checked_sub(1);
            (edges[a][b], edges[b][a]) = (colour, colour);
        }
        Painted(edges)
    };
    for sorts in [[("corner", 4), ("colour", 2)], [("colour", 2), ("corner", 4)]] {
        let declare =
            move |spec: &mut Spec<Painted>| sorts.iter().for_each(|&(name, n)| _ = spec.interchangeable(name, n));
        let system = Made { initial: (0..729).map(painted).collect(), ..made(painted(0), |_, _| {}, declare) };
        // By Burnside's lemma.
        assert_eq!(counts(&system), (36, Some(729)));
    }
}

//! tstate's own collections behave as the standard ones do, and never lose an item quietly.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::panic::catch_unwind;

use fastrand::Rng;
use tstate::{Bag, BitSet, ErrorKind, Explorer, Int, Map, Pack, Seq, Set, Sink, Spec, Symmetric, System};

use crate::laws::{check_with, key};

type Id = Int<0, 2>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pack)]
enum Message {
    Ping,
    Vote(Id, Option<Int<-1, 1>>),
    Pair {
        #[pack(min = 1, max = 2)]
        ends: (u8, Option<i64>),
        flags: [bool; 2],
    },
    Grid(#[pack(max = 1)] [Option<usize>; 2], (bool, Id)),
}

/// Every message, in ascending order.
fn messages() -> Vec<Message> {
    let mut all = BTreeSet::from([Message::Ping]);
    for (a, b, c, d) in (0..81).map(|n| (n % 3, n / 3 % 3, n / 9 % 3, n / 27)) {
        all.insert(Message::Vote(Id::new(a), (c > 0).then(|| Int::new(b - 1))));
        all.insert(Message::Pair { ends: (1 + a as u8 % 2, (b > 0).then_some(b.into())), flags: [c > 0, d > 0] });
        all.insert(Message::Grid([a, b].map(|n| (n as usize).checked_sub(1)), (c > 0, Id::new(d))));
    }
    Vec::from_iter(all)
}

fn some<C: FromIterator<T>, T>(random: &mut Rng, most: usize, item: impl Fn(&mut Rng) -> T) -> C {
    (0..random.usize(..=most)).map(|_| item(random)).collect()
}

#[test]
fn ranks_number_the_values_in_order() {
    let all = messages();
    assert_eq!((all.len(), Message::RANKS), (91, 91));
    for (rank, message) in (0..).zip(all) {
        assert_eq!((Message::rank_of(&message), Message::of_rank(rank)), (Some(rank), message));
    }
    assert!((0..256).map(i8::of_rank).eq(i8::MIN..=i8::MAX));
    assert_eq!([u64::RANKS, <(u32, u32)>::RANKS, <[u16; 5]>::RANKS, <Option<String>>::RANKS], [0; 4]);
}

#[derive(Debug, PartialEq, Pack)]
struct Ranged {
    #[pack(max = 5)]
    pairs: Set<(u8, u64), 3>,
    #[pack(min = -2, max = 2)]
    queue: Seq<i8, 3>,
}

#[test]
fn they_keep_the_laws_of_packing() {
    let all = messages();
    let message = |random: &mut Rng| all[random.usize(..all.len())];
    let id = |random: &mut Rng| Id::new(random.i32(0..3));
    check_with(|random| {
        let extreme = Int::<{ i32::MIN }, { i32::MAX }>::new([i32::MIN, -1, i32::MAX][random.usize(..3)]);
        let short: Seq<_, 8> = some(random, 8, message);
        let long: Bag<_, 20> = some(random, 20, message);
        let bits: BitSet<_, 3> = some(random, 60, message);
        let quorums: BitSet<BitSet<_>> = some(random, 3, |random| some(random, 3, id));
        let logs: Map<_, Set<Seq<_, 2>, 2>, 3> =
            some(random, 3, |random| (id(random), some(random, 2, |random| some(random, 2, |random| random.u64(..)))));
        let pairs = some(random, 3, |random| (random.u8(..6), random.u64(..6)));
        let ranged = Ranged { pairs, queue: some(random, 3, |random| random.i8(-2..3)) };
        (extreme, short, long, bits, quorums, logs, ranged)
    });
}

#[test]
fn words_and_long_items_survive_any_position() {
    let bytes = |random: &mut Rng| some::<BitSet<u8, 4>, _>(random, 200, |random| random.u8(..));
    check_with(|random| (bytes(random), some::<Vec<_>, _>(random, 70, Rng::bool), bytes(random)));
    // Few enough values to be packed apart, in more bits than a word has.
    let long = |random: &mut Rng| [(); 40].map(|()| Id::new(random.i32(0..3)));
    check_with(|random| some::<Vec<_>, _>(random, 3, long));
}

#[test]
fn sets_bags_and_maps_agree_with_the_standard_ones() {
    let all = messages();
    for seed in 0..50 {
        let random = &mut Rng::with_seed(seed);
        let pool: Vec<_> = (0..8).map(|_| all[random.usize(..all.len())]).collect();
        let mut set = Set::<Message, 8>::new();
        let mut bits = BitSet::<Message, 2>::new();
        let mut map = Map::<Message, u8, 8>::new();
        let mut bag = Bag::<Message, 60>::new();
        let mut expected = BTreeMap::new();
        let mut repeats = Vec::new();
        for step in 0..60 {
            let item = pool[random.usize(..8)];
            match random.u8(..12) {
                0 => {
                    set.retain(|other| *other < item);
                    bits.retain(|other| *other < item);
                    map.retain(|other, _| *other < item);
                    bag.retain(|other| *other < item);
                    expected.retain(|other, _| *other < item);
                    repeats.retain(|other| *other < item);
                }
                1..4 => {
                    let old = expected.remove(&item);
                    let found = (set.remove(&item), bits.remove(&item), map.remove(&item));
                    assert_eq!(found, (old.is_some(), old.is_some(), old), "seed {seed}");
                    let copy = repeats.binary_search(&item).map(|index| repeats.remove(index));
                    assert_eq!(bag.remove(&item), copy.is_ok(), "seed {seed}");
                }
                _ => {
                    let old = expected.insert(item, step);
                    let found = (set.insert(item), bits.insert(item), map.insert(item, step));
                    assert_eq!(found, (old.is_none(), old.is_none(), old), "seed {seed}");
                    bag.insert(item);
                    repeats.push(item);
                    repeats.sort();
                }
            }
            let keys = BTreeSet::from_iter(expected.keys().copied());
            assert_eq!(format!("{set:?} {bits:?} {map:?}"), format!("{keys:?} {keys:?} {expected:?}"), "seed {seed}");
            assert_eq!(
                (bits.len(), bits.last(), map.get(&item)),
                (keys.len(), keys.last().copied(), expected.get(&item))
            );
            assert!(bag.iter().eq(&repeats) && bag.distinct().eq(BTreeSet::from_iter(&repeats)), "seed {seed}");
            assert_eq!(bag.count(&item), repeats.iter().filter(|&&other| other == item).count(), "seed {seed}");

            let half = BTreeSet::from_iter(pool[..4].iter().copied());
            let half_set = Set::from_iter(half.clone());
            let half_bits = BitSet::from_iter(half.clone());
            let results = [&keys | &half, &keys & &half, &keys - &half];
            assert_eq!([set | half_set, set & half_set, set - half_set].map(BTreeSet::from_iter), results);
            assert_eq!([bits | half_bits, bits & half_bits, bits - half_bits].map(BTreeSet::from_iter), results);
            assert_eq!([set.is_subset(&half_set), bits.is_subset(&half_bits)], [keys.is_subset(&half); 2]);
            assert_eq!([set.is_disjoint(&half_set), bits.is_disjoint(&half_bits)], [keys.is_disjoint(&half); 2]);
        }
    }
}

#[test]
fn a_sequence_agrees_with_a_vec() {
    let random = &mut Rng::with_seed(1);
    let mut seq = Seq::<u16, 6>::new();
    let mut expected = Vec::new();
    for item in 0..2000 {
        let index = random.usize(..=expected.len());
        match random.u8(..9) {
            0..3 if !seq.is_full() => _ = (seq.push(item), expected.push(item)),
            3..5 if !seq.is_full() => _ = (seq.insert(index, item), expected.insert(index, item)),
            5 if index < expected.len() => assert_eq!(seq.remove(index), expected.remove(index)),
            6 => assert_eq!(seq.pop(), expected.pop()),
            7 => assert_eq!(seq.pop_front(), (!expected.is_empty()).then(|| expected.remove(0))),
            _ => _ = (seq.truncate(index + 3), expected.truncate(index + 3)),
        }
        assert_eq!(Vec::from_iter(seq), expected);
        // What was removed leaves no trace.
        assert_eq!(key(&seq).unwrap(), key(&Seq::<u16, 6>::from_iter(expected.clone())).unwrap());
    }
}

#[derive(Clone, Copy, Debug, Default, Pack)]
struct Node {
    clock: Id,
    inbox: [Seq<Id, 2>; 2],
    seen: Set<u8, 2>,
    network: Bag<u8, 2>,
    votes: Map<u8, Seq<bool, 1>, 2>,
    sent: BitSet<Message>,
    #[pack(max = 3)]
    span: (u8, u16),
}

type Change = fn(&mut Node);

/// Applies a change for ever.
struct Repeat(Change);

impl System for Repeat {
    type State = Node;

    fn init(&self, out: &mut Sink<Node>) {
        out.push(Node::default());
    }

    fn succ(&self, &(mut node): &Node, out: &mut Sink<Node>) {
        self.0(&mut node);
        out.step("change", node);
    }
}

#[test]
fn what_does_not_fit_is_an_error_with_the_field_and_a_trace() {
    let cases: [(Change, &str, usize); 10] = [
        (|node| node.clock += 1, "`clock` is 3, outside its range 0..=2", 3),
        (|node| node.inbox[1].push(Id::new(0)), "`inbox[1]` exceeds its capacity of 2, with 3", 3),
        (|node| node.inbox[0].push(Id::new(-1)), "`inbox[0][0]` is -1, outside its range 0..=2", 1),
        (|node| node.seen.extend([5, 3, 7, 7, 9, 8]), "`seen` exceeds its capacity of 2, with 5", 1),
        (|node| node.network.extend([1, 1]), "`network` exceeds its capacity of 2, with 4", 2),
        (|node| _ = node.votes.insert(node.votes.len() as u8, Seq::new()), "`votes` exceeds its capacity of 2", 3),
        (|node| _ = node.votes.insert(7, Seq::repeat(true, 2)), "`votes[7]` exceeds its capacity of 1", 1),
        (|node| node.sent.extend(messages().pop()), "; make it a `BitSet<_, 2>`", 1),
        (|node| _ = node.sent.insert(Message::Vote(Id::new(3), None)), "`sent` cannot hold Vote(<is 3, outside", 1),
        (|node| node.span.1 += 2, "`span` is 4, outside its range 0..=3", 2),
    ];
    for (change, message, states) in cases {
        let error = Explorer::new(&Repeat(change)).count().unwrap_err();
        assert!(error.kind() == ErrorKind::OutOfRange && error.message().contains(message), "{error}");
        assert_eq!(error.trace().unwrap().steps().len(), states, "{error}");
    }
}

#[test]
fn a_constraint_can_drop_what_does_not_fit() {
    let system = Repeat(|node| node.inbox[0].push(Id::new(1)));
    assert_eq!(Explorer::new(&system).constraint(|node| node.inbox[0].len() <= 2).count().unwrap().states(), 3);
}

#[test]
fn no_answer_rests_on_a_missing_item() {
    fn refused<T: Debug>(read: fn() -> T) {
        catch_unwind(read).expect_err("it has no answer");
    }
    refused(|| Seq::<u8, 1>::from([1, 2]).pop());
    refused(|| Seq::<u8, 0>::from([1]).into_iter().count());
    refused(|| Set::<u8, 1>::from([1, 2]).contains(&1));
    refused(|| Set::<u8, 1>::from([1, 2]).insert(1));
    refused(|| Bag::<u8, 1>::from([1, 2]).count(&1));
    refused(|| Map::<u8, u8, 1>::from([(1, 1), (2, 2)]).insert(1, 0));
    refused(|| BitSet::<u8>::from([64]).contains(&64));
    refused(|| BitSet::<u8>::from([64]).iter().count());
    refused(|| Id::new(i32::MAX) + 1);
}

#[test]
fn traces_and_expressions_see_the_items() {
    let system = Repeat(|node| {
        node.network.extend((!node.network.is_full()).then_some(4));
        node.sent.insert(Message::Vote(node.clock, None));
        node.clock = (node.clock + 1) % 3;
    });
    let goal = "len(network) == 2 && network[1] == 4 && sent[1].Vote.0 == 1 && clock == 2";
    let report = Explorer::new(&system).ltl("never", format!("G !({goal})")).run().unwrap().to_string();
    assert!(report.contains("clock: 1 -> 2, network: +4, sent: +Vote(1, None)"), "{report}");
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pack, Symmetric)]
struct Graph {
    #[symmetric(id = "node")]
    edges: Set<(Id, Id), 2>,
    #[symmetric(id = "node")]
    tokens: Bag<Id, 2>,
    #[symmetric(index = "node", id = "node")]
    trusts: Map<Id, BitSet<Id>, 1>,
}

/// Adds pairs of nodes to the fields, in every way.
struct Grow;

impl System for Grow {
    type State = Graph;

    fn init(&self, out: &mut Sink<Graph>) {
        out.push(Graph::default());
    }

    fn succ(&self, graph: &Graph, out: &mut Sink<Graph>) {
        for (from, to) in Id::first(3).flat_map(|from| Id::first(3).map(move |to| (from, to))) {
            let mut next = *graph;
            if !next.edges.is_full() {
                next.edges.insert((from, to));
            } else if next.trusts.is_empty() {
                next.trusts.insert(from, BitSet::from([to]));
            } else if next.tokens.is_empty() {
                next.tokens.extend([from, to]);
            }
            out.push(next);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Graph>) {
        spec.interchangeable("node", 3);
    }
}

#[test]
fn symmetry_classes_agree_with_brute_force() {
    let steps = |graph: &Graph| tstate::successors(&Grow, graph).into_iter().map(|(_, next)| next);
    let mut states = BTreeSet::from([Graph::default()]);
    for _ in 0..4 {
        states.extend(states.clone().iter().flat_map(steps));
    }
    let renamed = |graph: &Graph, names: [i32; 3]| {
        let name = |id: Id| Id::new(names[id]);
        Graph {
            edges: graph.edges.iter().map(|&(from, to)| (name(from), name(to))).collect(),
            tokens: graph.tokens.into_iter().map(name).collect(),
            trusts: graph
                .trusts
                .into_iter()
                .map(|(id, others)| (name(id), others.iter().map(name).collect()))
                .collect(),
        }
    };
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    let least = |graph| orders.into_iter().map(|names| renamed(graph, names)).min();
    let classes = BTreeSet::from_iter(states.iter().map(least));
    let report = Explorer::new(&Grow).symmetry().count().unwrap();
    assert_eq!((report.states(), report.unreduced_states()), (classes.len() as u64, Some(states.len() as u128)));
}

//! The three inner loops, each alone: packing, inserting, and finding components.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use tstate::{Explorer, Sink, System};
use tstate_analysis::digraph::Digraph;
use tstate_core::key::Keys;
use tstate_core::pack::Overflow;
use tstate_core::typed::Typed;
use tstate_models::{filter::Filter, paxos::Paxos, two_phase::TwoPhase};

const ITEMS: u32 = 1 << 20;

fn pack<S: System<State: Clone + Send>>(criterion: &mut Criterion, name: &str, system: &S) {
    let states = std::sync::Mutex::new(Vec::new());
    let sample = Explorer::new(system).max_states(10_000).visit(|state| states.lock().unwrap().push(state.clone()));
    assert!(sample.count().unwrap().states() > 0);
    let states = states.into_inner().unwrap();
    let model = Typed::new(system);
    let mut overflow = Overflow::default();
    let mut keys = Keys::default();
    criterion.benchmark_group("pack").throughput(Throughput::Elements(states.len() as u64)).bench_function(
        name,
        |bench| {
            bench.iter(|| {
                keys.clear();
                model.pack_all(black_box(&states), &mut overflow, &mut keys)
            });
        },
    );
}

/// A model that costs next to nothing, so that the time is the store's: each state is inserted four times.
struct Scatter<S>(fn(u32) -> S, fn(&S) -> u32);

impl<S: tstate::Pack> System for Scatter<S> {
    type State = S;

    fn init(&self, out: &mut Sink<S>) {
        out.push(self.0(0));
    }

    fn succ(&self, state: &S, out: &mut Sink<S>) {
        (0..4).for_each(|digit| out.push(self.0((4 * self.1(state) + digit) % ITEMS)));
    }
}

fn insert(criterion: &mut Criterion, name: &str, system: &impl System) {
    criterion.benchmark_group("insert").throughput(Throughput::Elements(4 * u64::from(ITEMS))).bench_function(
        name,
        |bench| {
            bench.iter(|| assert_eq!(Explorer::new(system).threads(1).count().unwrap().states(), u64::from(ITEMS)));
        },
    );
}

fn components<const N: usize>(criterion: &mut Criterion, name: &str, count: u32, successors: fn(u32) -> [u32; N]) {
    let graph = Digraph::from_lists((0..ITEMS).map(successors));
    let budget = tstate_core::Budget::unlimited();
    criterion.benchmark_group("components").throughput(Throughput::Elements(ITEMS.into())).bench_function(
        name,
        |bench| {
            bench.iter(|| {
                assert_eq!(tstate_analysis::components::components(&graph, &budget).unwrap().count(), count as usize)
            });
        },
    );
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    pack(&mut criterion, "two-phase:9", &TwoPhase::<9>);
    pack(&mut criterion, "filter:5", &Filter::<5>);
    pack(&mut criterion, "paxos:4,1", &Paxos::new(4, 1));
    insert(&mut criterion, "words", &Scatter(|number| number, |state| *state));
    insert(&mut criterion, "wide", &Scatter(|number| [number; 6], |state| state[0]));
    components(&mut criterion, "one giant", 1, |v| [2 * v % ITEMS, (2 * v + 1) % ITEMS]);
    components(&mut criterion, "all trivial", ITEMS, |v| [2 * v, 2 * v + 1].map(|next| next.min(ITEMS - 1)));
    components(&mut criterion, "a chain of pairs", ITEMS / 2, |v| [v ^ 1, (v + 1).min(ITEMS - 1)]);
    criterion.final_summary();
}

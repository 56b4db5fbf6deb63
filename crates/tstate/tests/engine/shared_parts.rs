//! Wide states, which the store keeps as trees of shared parts for as long as that pays.

use std::collections::BTreeSet;

use tstate::{Explorer, Sink, Stop, System};

const BITS: u32 = 14;

/// Flips bits. The state is a number with some words that follow from it, of which `distinct` decides how many there are.
struct Spread {
    distinct: u64,
}

impl Spread {
    fn state(&self, number: u64) -> Vec<u64> {
        let word = |place: u64| (((number >> place) % self.distinct) << 8 | place).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (0..12 + number % 2).map(word).chain([number]).collect()
    }
}

impl System for Spread {
    type State = Vec<u64>;

    fn init(&self, out: &mut Sink<Vec<u64>>) {
        out.push(self.state(0));
    }

    fn succ(&self, state: &Vec<u64>, out: &mut Sink<Vec<u64>>) {
        let number = state[state.len() - 1];
        assert_eq!(*state, self.state(number));
        (0..BITS)
            .filter(|bit| number >> bit == 0)
            .for_each(|bit| out.step(("set", bit), self.state(number | 1 << bit)));
        out.extend((number > 0).then(|| self.state(number & (number - 1))));
    }
}

#[test]
fn results_are_the_same_whether_parts_are_shared_refused_or_spilled() {
    let mut traces = BTreeSet::new();
    for (distinct, threads, memory_bytes) in [(2, 2, 1 << 30), (1 << BITS, 3, 16 << 20), (1 << BITS, 2, 1400 << 10)] {
        let system = Spread { distinct };
        let directory = tempfile::tempdir().unwrap();
        let explorer = || {
            let explorer = Explorer::new(&system).threads(threads).memory_limit_bytes(memory_bytes).exhaustive();
            let explorer = explorer.spill(directory.path()).checkpoint(directory.path()).resume();
            explorer.reachable("goal", |state| state[state.len() - 1] == 0b1_0110)
        };
        assert_eq!(explorer().max_states(11_000).run().unwrap().stopped_by(), Some(Stop::MaxStates));
        let report = explorer().run().unwrap();
        // Each state but the first has one step to it that sets a bit, and one from it that clears a bit.
        assert_eq!((report.states(), report.edges()), (1 << BITS, 2 * ((1 << BITS) - 1)), "{distinct}: {report}");
        let trace = report.assert_holds().properties()[0].trace().unwrap();
        traces.insert(Vec::from_iter(trace.steps().iter().map(|step| step.state()[step.state().len() - 1])));
    }
    assert_eq!(Vec::from_iter(traces), [[0, 0b10, 0b110, 0b1_0110]]);
}

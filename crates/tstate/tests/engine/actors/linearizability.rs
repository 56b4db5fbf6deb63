//! The running check, against a search for a sequential order of the whole history.

use fastrand::Rng;
use tstate::Pack;
use tstate::actors::{Linearizable, Sequential};

/// Each operation stores a number, unless it is 0, and gives the one before.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pack)]
struct Swap(u8);

impl Sequential for Swap {
    type Operation = u8;
    type Response = u8;

    fn apply(&mut self, &number: &u8) -> u8 {
        if number == 0 { self.0 } else { std::mem::replace(&mut self.0, number) }
    }
}

#[derive(Clone, Copy)]
struct Call {
    operation: u8,
    start: usize,
    /// The time and the response.
    end: Option<(usize, u8)>,
}

fn has_order(object: &Swap, calls: &[Call]) -> bool {
    let can_be_first = |(position, call): (usize, &Call)| {
        let mut object = object.clone();
        let response = object.apply(&call.operation);
        calls.iter().all(|other| other.end.is_none_or(|(time, _)| time > call.start))
            && call.end.is_none_or(|(_, seen)| seen == response)
            && has_order(&object, &[&calls[..position], &calls[position + 1..]].concat())
    };
    calls.iter().all(|call| call.end.is_none()) || calls.iter().enumerate().any(can_be_first)
}

#[test]
fn random_histories_get_the_verdict_of_a_search() {
    let mut long_and_linearizable = 0;
    for seed in 0..2_000 {
        let mut random = Rng::with_seed(seed);
        let mut history = Linearizable::<Swap>::default();
        let mut calls: Vec<Call> = Vec::new();
        let mut waiting = [None; 3];
        for time in 0..10 {
            let client = random.usize(0..3);
            let number = random.u8(0..3);
            if let Some(call) = waiting[client].take() {
                history.respond(client, number);
                calls[call] = Call { end: Some((time, number)), ..calls[call] };
            } else {
                history.invoke(client, number);
                waiting[client] = Some(calls.len());
                calls.push(Call { operation: number, start: time, end: None });
            }
            assert_eq!(history.holds(), has_order(&Swap(0), &calls), "seed {seed}, time {time}");
        }
        long_and_linearizable += u32::from(history.holds());
    }
    assert!(long_and_linearizable > 50, "{long_and_linearizable}");
}

//! An actor model with timers, random choices, storage, crashes and a history, on each kind of network.

use std::borrow::Cow;

use stateright::actor::{Actor, ActorModel, Id, LossyNetwork, Network, Out, model_timeout};
use stateright::{Checker, Expectation, Model};
use tstate::{Store, Verdict};
use tstate_stateright::{Actors, Adapter};

/// Two of these raise a count in turns.
struct Bidder;

impl Actor for Bidder {
    type Msg = u8;
    type State = u8;
    type Timer = ();
    type Random = u8;
    type Storage = u8;

    fn on_start(&self, id: Id, saved: &Option<u8>, out: &mut Out<Self>) -> u8 {
        if usize::from(id) == 0 {
            out.set_timer((), model_timeout());
        }
        saved.unwrap_or(0)
    }

    fn on_timeout(&self, _: Id, _: &mut Cow<u8>, (): &(), out: &mut Out<Self>) {
        out.choose_random("opening", vec![1, 2]);
    }

    fn on_random(&self, _: Id, _: &mut Cow<u8>, &bid: &u8, out: &mut Out<Self>) {
        out.send(Id::from(1), bid);
    }

    fn on_msg(&self, _: Id, highest: &mut Cow<u8>, from: Id, bid: u8, out: &mut Out<Self>) {
        if bid > **highest {
            *highest.to_mut() = bid;
            out.save(bid);
            if bid < 4 {
                out.send(from, bid + 1);
            }
        }
    }
}

fn auction(network: Network<u8>, lossy: LossyNetwork, crashes: usize) -> ActorModel<Bidder, (), u8> {
    ActorModel::new((), 0)
        .actors([Bidder, Bidder])
        .init_network(network)
        .lossy_network(lossy)
        .max_crashes(crashes)
        .record_msg_out(|(), sent, _| Some(sent + 1))
        .within_boundary(|(), state| state.history <= 5)
        .property(Expectation::Eventually, "sold", |_, state| state.actor_states.iter().any(|bid| **bid == 4))
        .property(Expectation::Always, "capped", |_, state| state.actor_states.iter().all(|bid| **bid <= 4))
        .property(Expectation::Always, "cheap", |_, state| *state.actor_states[0] < 3)
        .property(Expectation::Sometimes, "tied", |_, state| state.actor_states.iter().all(|bid| **bid == 2))
}

#[test]
fn actor_models_agree_with_stateright() {
    let networks =
        [Network::new_ordered([]), Network::new_unordered_duplicating([]), Network::new_unordered_nonduplicating([])];
    for network in networks {
        for (lossy, crashes) in [(LossyNetwork::No, 0), (LossyNetwork::Yes, 0), (LossyNetwork::No, 1)] {
            let case = format!("{network:?}, {crashes} crashes");
            let report = crate::compare(|| auction(network.clone(), lossy, crashes), &case);
            let is_reliable = lossy == LossyNetwork::No && crashes == 0;
            let sold = if is_reliable { Verdict::Holds } else { Verdict::Violated };
            assert_eq!(report.properties()[0].verdict(), sold, "{case}\n{report}");
            assert!(report.to_string().contains("actor_states[1]: 0 -> "), "{report}");
        }
    }
}

/// Stateright's hash of the timers does not say whose they are.
#[test]
fn timers_that_share_a_hash_stay_apart_in_every_store() {
    struct Sleeper;

    impl Actor for Sleeper {
        type Msg = ();
        type State = ();
        type Timer = ();
        type Random = ();
        type Storage = ();

        fn on_start(&self, _: Id, _: &Option<()>, out: &mut Out<Self>) {
            out.set_timer((), model_timeout());
        }
    }

    let model = || ActorModel::new((), ()).actors([Sleeper, Sleeper]).property(Expectation::Always, "", |_, _| true);
    assert_eq!(model().checker().spawn_bfs().join().unique_state_count(), 3);
    for store in [Store::Exact, Store::Fingerprint] {
        assert_eq!(Adapter::new(model()).explorer().store(store).run().unwrap().states(), 4);
        assert_eq!(Actors::new(model()).explorer().store(store).run().unwrap().states(), 4);
    }
}

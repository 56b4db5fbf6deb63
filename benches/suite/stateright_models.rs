//! Two Stateright models of any size, to run both on Stateright and through tstate's adapter. All their properties hold,
//! and the `always` ones keep Stateright exploring to the end.

use std::borrow::Cow;

use stateright::actor::{Actor, ActorModel, Id, LossyNetwork, Network, Out};
use stateright::{Expectation, Model, Property};

/// This many dining philosophers, of whom the first reaches for the forks in the other order.
pub struct Philosophers(pub usize);

/// What a philosopher is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diner {
    Thinking,
    Hungry,
    HasOneFork,
    Eating,
}

/// The philosophers, and whether each fork is taken.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dinner {
    pub diners: Vec<Diner>,
    pub taken: Vec<bool>,
}

/// The philosopher in this seat moves on.
#[derive(Clone, Debug, PartialEq)]
pub struct Advance(pub usize);

impl Model for Philosophers {
    type State = Dinner;
    type Action = Advance;

    fn init_states(&self) -> Vec<Dinner> {
        vec![Dinner { diners: vec![Diner::Thinking; self.0], taken: vec![false; self.0] }]
    }

    fn actions(&self, _: &Dinner, actions: &mut Vec<Advance>) {
        actions.extend((0..self.0).map(Advance));
    }

    fn next_state(&self, dinner: &Dinner, Advance(seat): Advance) -> Option<Dinner> {
        let (first, second) = if seat == 0 { (1 % self.0, 0) } else { (seat, (seat + 1) % self.0) };
        let (diner, forks): (_, &[usize]) = match dinner.diners[seat] {
            Diner::Thinking => (Diner::Hungry, &[]),
            Diner::Hungry if !dinner.taken[first] => (Diner::HasOneFork, &[first]),
            Diner::HasOneFork if !dinner.taken[second] => (Diner::Eating, &[second]),
            Diner::Eating => (Diner::Thinking, &[first, second]),
            _ => return None,
        };
        let mut next = dinner.clone();
        next.diners[seat] = diner;
        forks.iter().for_each(|&fork| next.taken[fork] = diner != Diner::Thinking);
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::<Self>::always("neighbours never eat together", |&Self(seats), Dinner { diners, .. }| {
            (0..seats).all(|seat| [diners[seat], diners[(seat + 1) % seats]] != [Diner::Eating; 2])
        })]
    }
}

/// A node of a ring that elects its greatest number as leader, by the algorithm of Chang and Roberts.
pub struct Candidate {
    number: usize,
    next: Id,
}

/// What a candidate knows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Knowledge {
    pub greatest: usize,
    pub leads: bool,
}

impl Actor for Candidate {
    type Msg = usize;
    type State = Knowledge;
    type Timer = ();
    type Random = ();
    type Storage = ();

    fn on_start(&self, _: Id, _: &Option<()>, out: &mut Out<Self>) -> Knowledge {
        out.send(self.next, self.number);
        Knowledge { greatest: self.number, leads: false }
    }

    fn on_msg(&self, _: Id, state: &mut Cow<Knowledge>, _: Id, number: usize, out: &mut Out<Self>) {
        if number == self.number {
            state.to_mut().leads = true;
        } else if number > state.greatest {
            state.to_mut().greatest = number;
            out.send(self.next, number);
        }
    }
}

/// An election among `nodes` actors, on a network that reorders and loses messages.
pub fn election(nodes: usize) -> ActorModel<Candidate> {
    ActorModel::new((), ())
        .actors((0..nodes).map(|node| Candidate { number: nodes - node, next: Id::from((node + 1) % nodes) }))
        .init_network(Network::new_unordered_nonduplicating([]))
        .lossy_network(LossyNetwork::Yes)
        .property(Expectation::Always, "only the greatest leads", |_, state| {
            state.actor_states.iter().skip(1).all(|node| !node.leads)
        })
}

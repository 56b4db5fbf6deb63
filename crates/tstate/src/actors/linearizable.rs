//! Decides linearizability (Herlihy and Wing, 1990) as a history grows, without keeping the history.

use std::collections::BTreeSet;

use super::protocol::Part;
use crate::{Pack, Symmetric};

/// How an object behaves when it is used by one client at a time.
pub trait Sequential: Part + Ord {
    /// What a client asks.
    type Operation: Part + Ord;
    /// What it is told.
    type Response: Part + Ord;

    /// Carries out `operation`.
    fn apply(&mut self, operation: &Self::Operation) -> Self::Response;
}

type ByClient<C, T> = BTreeSet<(C, T)>;

/// A history that knows whether it is linearizable: whether each operation could have taken effect on an `S` at one
/// instant between its invocation and its response. An operation with no response yet may have taken effect or not.
///
/// It keeps only what matters for the future, so it is finite if `S` is, however long the clients go on. Clients are
/// told apart by a `C`; if they are to be interchangeable, use a type that marks its number as an id.
///
/// ```
/// use tstate::Pack;
/// use tstate::actors::{Linearizable, Sequential};
///
/// #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Pack)]
/// struct Tickets(u8);
///
/// impl Sequential for Tickets {
///     type Operation = ();
///     type Response = u8;
///
///     fn apply(&mut self, (): &()) -> u8 {
///         self.0 += 1;
///         self.0
///     }
/// }
///
/// let mut history = Linearizable::new(Tickets(0));
/// history.invoke("ann".to_owned(), ());
/// history.invoke("bob".to_owned(), ());
/// history.respond("ann".to_owned(), 2);
/// assert!(history.holds());
/// history.respond("bob".to_owned(), 2);
/// assert!(!history.holds());
/// ```
#[derive(Clone, PartialEq, Eq, Hash, Pack, Symmetric)]
pub struct Linearizable<S: Sequential, C: Ord = usize> {
    /// The operations that await a response, with their clients.
    pending: ByClient<C, S::Operation>,
    /// What may have happened: the object, and the responses of the pending operations that have taken effect on it.
    possible: BTreeSet<(S, ByClient<C, S::Response>)>,
}

impl<S: Sequential + Default, C: Ord + Clone> Default for Linearizable<S, C> {
    fn default() -> Self {
        Self::new(S::default())
    }
}

impl<S: Sequential, C: Ord + Clone> Linearizable<S, C> {
    /// An empty history of `object`.
    pub fn new(object: S) -> Self {
        Self { pending: BTreeSet::new(), possible: BTreeSet::from([(object, BTreeSet::new())]) }
    }

    /// Notes that `client` begins `operation`.
    ///
    /// # Panics
    /// If the client has begun another, and had no response.
    pub fn invoke(&mut self, client: C, operation: S::Operation) {
        assert!(!self.is_waiting(&client), "a client invokes an operation before the response to its last one");
        self.pending.insert((client, operation));
    }

    /// Notes that the operation of `client` ends with `response`.
    ///
    /// # Panics
    /// If the client has begun none.
    pub fn respond(&mut self, client: C, response: S::Response) {
        assert!(self.is_waiting(&client), "a client gets a response to an operation that it has not invoked");
        let expected = (client.clone(), response);
        let mut seen = std::mem::take(&mut self.possible);
        let mut unexplored = Vec::from_iter(seen.iter().cloned());
        // Operations that take effect after this one are left pending: a later response can still place them.
        while let Some((object, mut done)) = unexplored.pop() {
            let is_done = |client: &C| done.iter().any(|(other, _)| other == client);
            if !is_done(&client) {
                for (other, operation) in self.pending.iter().filter(|(other, _)| !is_done(other)) {
                    let mut object = object.clone();
                    let mut done = done.clone();
                    done.insert((other.clone(), object.apply(operation)));
                    let next = (object, done);
                    unexplored.extend(seen.insert(next.clone()).then_some(next));
                }
            } else if done.remove(&expected) {
                self.possible.insert((object, done));
            }
        }
        self.pending.retain(|(waiting, _)| *waiting != client);
    }

    fn is_waiting(&self, client: &C) -> bool {
        self.pending.iter().any(|(waiting, _)| waiting == client)
    }

    /// Whether the history so far is linearizable.
    pub fn holds(&self) -> bool {
        !self.possible.is_empty()
    }
}

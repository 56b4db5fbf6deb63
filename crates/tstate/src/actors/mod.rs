//! Processes that exchange messages, as a way to write a [`System`](crate::System).
//!
//! Implement [`Protocol`], and give it to [`Actors::new`] with a [`Network`].
//!
//! ```
//! use tstate::Explorer;
//! use tstate::actors::{Actors, Condition, Context, Network, Protocol};
//!
//! /// Actor 0 sends 1 and then 2 to actor 1, which keeps the last number that it has heard.
//! struct Updates;
//!
//! impl Protocol for Updates {
//!     type Local = u8;
//!     type Message = u8;
//!     type Timer = ();
//!     type History = ();
//!
//!     fn actor_count(&self) -> usize {
//!         2
//!     }
//!
//!     fn start(&self, out: &mut Context<Self>) -> u8 {
//!         if out.actor() == 0 {
//!             out.send(1, 1);
//!             out.send(1, 2);
//!         }
//!         0
//!     }
//!
//!     fn on_message(&self, last: &mut u8, _from: usize, &number: &u8, out: &mut Context<Self>) {
//!         out.assert(number > *last, "an update is stale");
//!         *last = number;
//!     }
//! }
//!
//! let check = |network| {
//!     let actors = Actors::new(Updates, network).invariant("small", Condition::each_actor(|_, &last: &u8| last <= 2));
//!     Explorer::new(&actors).run()
//! };
//! assert!(check(Network::ordered())?.all_hold());
//! assert!(!check(Network::unordered())?.all_hold());
//! # Ok::<(), tstate::Error>(())
//! ```

mod condition;
mod footprints;
mod handlers;
mod linearizable;
mod memo;
mod network;
mod outlook;
mod parts;
mod portable;
mod protocol;
mod state;
mod symmetry;
mod system;
mod widths;

pub use condition::Condition;
pub use linearizable::{Linearizable, Sequential};
pub use network::Network;
pub use protocol::{Context, Part, Protocol};
pub use state::State;
pub use system::Actors;

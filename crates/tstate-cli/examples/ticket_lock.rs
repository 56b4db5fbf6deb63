//! A ticket lock with the whole tstate command line. It fails when there are fewer ticket numbers than clients.
//!
//! ```text
//! cargo run -p tstate-cli --example ticket_lock -- check --clients 3 --numbers 2
//! cargo run -p tstate-cli --example ticket_lock -- check --reachable 'clients[1] == Inside && serving == 2'
//! cargo run -p tstate-cli --example ticket_lock -- sweep --clients 1..5 --check
//! ```

use std::process::ExitCode;

use tstate::{Pack, Sink, Spec, System};
use tstate_cli::{Parameter, run_with_parameters};

#[derive(Clone, Copy, Debug, PartialEq, Pack)]
enum Client {
    Idle,
    Waiting(u8),
    Inside,
}

#[derive(Clone, Debug, Pack)]
struct State {
    #[pack(max = 15)]
    next: u8,
    #[pack(max = 15)]
    serving: u8,
    clients: Vec<Client>,
}

struct TicketLock {
    clients: usize,
    numbers: u8,
}

impl System for TicketLock {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.push(State { next: 0, serving: 0, clients: vec![Client::Idle; self.clients] });
    }

    fn succ(&self, state: &State, out: &mut Sink<State>) {
        for (index, &client) in state.clients.iter().enumerate() {
            let mut after = state.clone();
            let action = match client {
                Client::Idle => {
                    after.clients[index] = Client::Waiting(state.next);
                    after.next = (state.next + 1) % self.numbers;
                    "draw"
                }
                Client::Waiting(ticket) if ticket == state.serving => {
                    after.clients[index] = Client::Inside;
                    "enter"
                }
                Client::Waiting(_) => continue,
                Client::Inside => {
                    after.clients[index] = Client::Idle;
                    after.serving = (state.serving + 1) % self.numbers;
                    "leave"
                }
            };
            out.step((action, index), after);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.invariant("exclusion", |state| {
            state.clients.iter().filter(|&&client| client == Client::Inside).count() < 2
        });
    }
}

fn main() -> ExitCode {
    let parameters = [
        Parameter::new("clients").default(3).help("How many clients share the lock"),
        Parameter::new("numbers").default(4).help("How many ticket numbers there are"),
    ];
    run_with_parameters(&parameters, |p| Ok(TicketLock { clients: p.get("clients")?, numbers: p.get("numbers")? }))
}

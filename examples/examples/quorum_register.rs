//! A register that three servers keep, any two of which are a quorum (Attiya, Bar-Noy and Dolev, 1995), written as actors.
//! One client writes once and another reads twice. The register is linearizable only if a read writes its value back.

use tstate::actors::{Actors, Condition, Context, Linearizable, Network, Protocol, Sequential};
use tstate::{Error, Explorer, Pack, Symmetric};

const SERVERS: usize = 3;
const WRITER: usize = 3;
const READER: usize = 4;

/// What the clients should see. There is one writer, and its values rise, so a value is its own timestamp.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
struct Register(u8);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
enum Operation {
    Write(u8),
    Read,
}

impl Sequential for Register {
    type Operation = Operation;
    type Response = u8;

    fn apply(&mut self, operation: &Operation) -> u8 {
        if let Operation::Write(value) = *operation {
            self.0 = value;
        }
        self.0
    }
}

#[derive(Clone, PartialEq, Hash, Pack, Symmetric)]
enum Local {
    Server(u8),
    /// A client awaits the replies of a quorum, and knows the newest `value` among them.
    Client {
        value: u8,
        has_one_reply: bool,
        reads_left: u8,
    },
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
enum Message {
    Query,
    Value(u8),
    Store(u8),
    Stored,
}

struct Quorum {
    writes_back: bool,
}

/// Sends `message` to all servers but any one, which stands for the slowest.
fn ask(message: Message, out: &mut Context<Quorum>) {
    let slowest = out.choose(0..SERVERS);
    out.broadcast((0..SERVERS).filter(|&server| server != slowest), message);
}

fn read(out: &mut Context<Quorum>) {
    out.record(|history| history.invoke(READER, Operation::Read));
    ask(Message::Query, out);
}

impl Protocol for Quorum {
    type Local = Local;
    type Message = Message;
    type Timer = ();
    type History = Linearizable<Register>;

    fn actor_count(&self) -> usize {
        SERVERS + 2
    }

    fn start(&self, out: &mut Context<Self>) -> Local {
        match out.actor() {
            WRITER => {
                out.record(|history| history.invoke(WRITER, Operation::Write(1)));
                ask(Message::Store(1), out);
                Local::Client { value: 1, has_one_reply: false, reads_left: 0 }
            }
            READER => {
                read(out);
                Local::Client { value: 0, has_one_reply: false, reads_left: 1 }
            }
            _ => Local::Server(0),
        }
    }

    fn on_message(&self, local: &mut Local, from: usize, message: &Message, out: &mut Context<Self>) {
        match (local, message) {
            (Local::Server(kept), &Message::Store(value)) => {
                *kept = value.max(*kept);
                out.send(from, Message::Stored);
            }
            (Local::Server(kept), _) => out.send(from, Message::Value(*kept)),
            (Local::Client { value, has_one_reply, reads_left }, reply) => {
                if let Message::Value(seen) = *reply {
                    *value = seen.max(*value);
                }
                *has_one_reply ^= true;
                if *has_one_reply {
                    return;
                } else if self.writes_back && *reply != Message::Stored {
                    return ask(Message::Store(*value), out);
                }
                let client = out.actor();
                let result = std::mem::take(value);
                out.record(move |history| history.respond(client, result));
                if *reads_left > 0 {
                    *reads_left -= 1;
                    read(out);
                }
            }
        }
    }
}

fn register(writes_back: bool) -> Actors<Quorum> {
    Actors::new(Quorum { writes_back }, Network::unordered())
        .invariant("linearizable", Condition::history(Linearizable::holds))
        .interchangeable("server", 0..SERVERS)
}

/// Prints the story.
pub fn main() -> Result<(), Error> {
    println!("A read returns the newest value in a quorum. While a write is under way, a later read can miss it:");
    println!("{}", Explorer::new(&register(false)).run()?);
    println!("\nSo a read first stores its value in a quorum:");
    println!("{}", Explorer::new(&register(true)).run()?);
    println!("\nThe servers are interchangeable:");
    println!("{}", Explorer::new(&register(true)).symmetry().run()?);
    Ok(())
}

//! The search's collective exchange, as a timely dataflow in which each exchange is one epoch.
//!
//! The worker runs on the thread that searches, which has nothing else to do while it waits for an exchange.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_bytes::ByteBuf;
use timely::WorkerConfig;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::{CommsGuard, initialize_networking_from_sockets};
use timely::communication::{Allocator, Hooks};
use timely::dataflow::InputHandleVec;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;
use timely::worker::Worker;
use tstate::Error;
use tstate_core::peers::Peers;

use crate::failure::machine_failure;
use crate::link::Port;
use crate::watch::Watch;

/// The longest sleep between two looks at the watch. Data wakes the worker at once.
const NAP: Duration = Duration::from_millis(50);

/// The receiver, the sender, whether it is the sender's last, and the bytes, which `ByteBuf` copies in one piece.
type Parcel = (usize, usize, bool, ByteBuf);

pub struct Dataflow<'a> {
    input: RefCell<InputHandleVec<u64, Parcel>>,
    worker: RefCell<Worker>,
    /// By sender, who may be one epoch ahead.
    arrived: Rc<RefCell<Vec<VecDeque<Parcel>>>>,
    watch: &'a Watch,
    /// Waits for timely's threads, which end once the worker is gone; so it is dropped last.
    _threads: CommsGuard,
}

impl<'a> Dataflow<'a> {
    /// `ports` is by rank, with none for this process.
    pub fn new(ports: Vec<Option<Port>>, rank: usize, watch: &'a Watch) -> io::Result<Self> {
        let arrived = Rc::new(RefCell::new(vec![VecDeque::new(); ports.len()]));
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, threads) = initialize_networking_from_sockets(local, ports, rank, 1, hooks)?;
        // Processes may share cores, so one that waits must sleep. A worker without a clock never would.
        let config = WorkerConfig::default().idle_spin(Duration::ZERO);
        let mut worker = Worker::new(config, Allocator::Tcp(builders.remove(0).build()), Some(Instant::now()));

        let mut input = InputHandleVec::new();
        let queues = arrived.clone();
        worker.dataflow(|scope| {
            let to_receiver = Exchange::new(|parcel: &Parcel| parcel.0 as u64);
            input.to_stream(scope).sink(to_receiver, "receive", move |(parcels, _)| {
                parcels.for_each(|_, batch: &mut Vec<Parcel>| {
                    batch.drain(..).for_each(|parcel| queues.borrow_mut()[parcel.1].push_back(parcel));
                });
            });
        });
        Ok(Self { input: input.into(), worker: worker.into(), arrived, watch, _threads: threads })
    }

    /// What each rank passed as its last word. It succeeds only if every rank got to the end of the search.
    pub fn finish(&self, mine: Vec<u8>) -> Result<Vec<Vec<u8>>, Error> {
        self.epoch(vec![mine; self.count()], true)
    }

    fn epoch(&self, outgoing: Vec<Vec<u8>>, is_last: bool) -> Result<Vec<Vec<u8>>, Error> {
        self.check()?;
        let rank = self.rank();
        let mut input = self.input.borrow_mut();
        outgoing.into_iter().enumerate().for_each(|(to, bytes)| input.send((to, rank, is_last, bytes.into())));
        let next = input.time() + 1;
        input.advance_to(next);

        // Every rank sends exactly one parcel, so counting them saves waiting a second trip for the frontier.
        while self.arrived.borrow().iter().any(VecDeque::is_empty) {
            self.check()?;
            self.worker.borrow_mut().step_or_park(Some(NAP));
        }
        let open = |(_, sender, was_last, bytes): Parcel| match was_last == is_last {
            true => Ok(bytes.into_vec()),
            false => Err(machine_failure(format!("rank {sender} and rank {rank} disagree on where the search ends"))),
        };
        self.arrived.borrow_mut().iter_mut().filter_map(VecDeque::pop_front).map(open).collect()
    }
}

impl Peers for Dataflow<'_> {
    fn rank(&self) -> usize {
        self.worker.borrow().index()
    }

    fn count(&self) -> usize {
        self.arrived.borrow().len()
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Error> {
        self.epoch(outgoing, false)
    }

    fn check(&self) -> Result<(), Error> {
        self.watch.failure().cloned().map_or(Ok(()), Err)
    }
}

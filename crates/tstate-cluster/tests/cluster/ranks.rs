//! Runs each rank on a thread of its own.

use std::net::TcpListener;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use tstate::{Error, ErrorKind, Explorer, Report, System};
use tstate_cluster::{Cluster, OnCluster};
use tstate_core::Run;
use tstate_core::outcome::Outcome;
use tstate_core::peers::Peers;
use tstate_core::search::{self, Plan};

pub type Reported<S> = Result<Report<<S as System>::State>, Error>;

#[derive(Clone, Copy, Debug)]
pub enum Transport {
    Channels,
    Sockets,
}

pub struct Channels {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Receiver<Vec<u8>>>,
}

impl Channels {
    pub fn between(count: usize) -> Vec<Self> {
        let mut ranks: Vec<_> = (0..count).map(|rank| Channels { rank, to: Vec::new(), from: Vec::new() }).collect();
        for (sender, receiver) in (0..count).flat_map(|sender| (0..count).map(move |receiver| (sender, receiver))) {
            let (to, from) = channel();
            ranks[sender].to.push(to);
            ranks[receiver].from.push(from);
        }
        ranks
    }
}

impl Peers for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.to.len()
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Error> {
        self.to.iter().zip(outgoing).for_each(|(to, bytes)| _ = to.send(bytes));
        self.from.iter().map(|from| from.recv().map_err(|_| Error::new(ErrorKind::Machine, "a rank left"))).collect()
    }

    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

impl search::Cluster for Channels {
    fn share(
        &self,
        _: &Run,
        _: &Plan,
        search: &mut dyn FnMut(&dyn Peers) -> Result<Outcome, Error>,
    ) -> Result<Outcome, Error> {
        search(self)
    }
}

pub fn free_hosts(count: usize) -> Vec<String> {
    let listeners: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    listeners.iter().map(|listener| listener.local_addr().unwrap().to_string()).collect()
}

pub fn member(hosts: &[String], rank: usize) -> Cluster {
    Cluster::new(hosts, rank, "a secret").unwrap()
}

pub fn impatient(cluster: Cluster) -> Cluster {
    cluster.peer_timeout(Duration::from_secs(2))
}

pub fn each<I: Send, T: Send>(items: impl IntoIterator<Item = I>, work: impl Fn(I) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// What each of `count` ranks gets from the explorer that `set_up` makes for it.
pub fn run<S: System<State: Send>>(
    transport: Transport,
    count: usize,
    system: &S,
    set_up: impl Fn(Explorer<S>, usize) -> Explorer<S> + Sync,
) -> Vec<Reported<S>> {
    let explorer = |rank| set_up(Explorer::new(system).threads(1), rank);
    if let Transport::Sockets = transport {
        let hosts = free_hosts(count);
        return each(0..count, |rank| {
            set_up(Explorer::new(system).threads(1), rank).on_cluster(&member(&hosts, rank)).run()
        });
    }
    each(Channels::between(count), |channels| explorer(channels.rank).share_with(&channels).run())
}

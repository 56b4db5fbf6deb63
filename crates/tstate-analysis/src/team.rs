//! The processes that share a graph, which may be just one.
//!
//! Each holds the states that hash to it. A vertex's number is its owner's own number for it, times the number of
//! processes, plus the owner's rank. All make the same calls in the same order, and so take the same decisions.

use std::cell::Cell;

use tstate_core::peers::{Peers, garbled};
use tstate_core::reductions::symmetric::mix;
use tstate_core::{Error, ErrorKind, Run, Stop};

use crate::digraph::Vertex;

/// The limits that one process can meet alone. A message ends with a position in this list.
const STOPS: [Option<Stop>; 4] = [None, Some(Stop::Memory), Some(Stop::Time), Some(Stop::Cancelled)];

/// One process's part in collective work.
pub struct Team<'a> {
    run: &'a Run<'a>,
    peers: &'a dyn Peers,
    rank: Vertex,
    count: Vertex,
    /// Whether every process knows that the work at hand has met a limit.
    has_stopped: Cell<bool>,
}

impl<'a> Team<'a> {
    /// The processes of `run`.
    pub fn new(run: &'a Run<'a>) -> Self {
        let peers = run.peers;
        Self { run, peers, rank: peers.rank() as Vertex, count: peers.count() as Vertex, has_stopped: false.into() }
    }

    /// The run.
    pub fn run(&self) -> &'a Run<'a> {
        self.run
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.count as usize
    }

    pub(crate) fn rank(&self) -> usize {
        self.rank as usize
    }

    /// The rank that holds the state whose key has this head.
    #[inline]
    pub(crate) fn owner_of_key(&self, head: u64) -> usize {
        ((u128::from(mix(head, 2)) * u128::from(self.count)) >> 64) as usize
    }

    /// The rank that holds `vertex`, and its own number for it.
    #[inline]
    pub(crate) fn locate(&self, vertex: Vertex) -> (usize, Vertex) {
        if self.count == 1 { (0, vertex) } else { ((vertex % self.count) as usize, vertex / self.count) }
    }

    /// The vertex that this process knows as `local`.
    #[inline]
    pub(crate) fn vertex(&self, local: Vertex) -> Vertex {
        local * self.count + self.rank
    }

    /// Does `work`. If any process meets a limit in it, all do.
    pub fn together<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.has_stopped.set(false);
        let result = work();
        let stop = match result.as_ref().map_err(Error::kind) {
            _ if self.has_stopped.get() => return result,
            Ok(_) => None,
            Err(ErrorKind::Incomplete(stop)) => Some(stop),
            // The cluster tells the others of a failure.
            Err(_) => return result,
        };
        self.send(vec![Vec::new(); self.count()], stop).and(result)
    }

    /// Sends `outgoing[r]` to each rank `r`, and gives what each sent here. It fails if any has met a limit.
    pub(crate) fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Error> {
        self.run.report(|_| {});
        self.send(outgoing, self.run.budget.check().err())
    }

    fn send(&self, mut outgoing: Vec<Vec<u8>>, stop: Option<Stop>) -> Result<Vec<Vec<u8>>, Error> {
        let code = STOPS.iter().position(|known| *known == stop).unwrap_or(1);
        outgoing.iter_mut().for_each(|bytes| bytes.push(code as u8));
        let mut incoming = self.peers.exchange(outgoing)?;
        let code = incoming.iter_mut().map(|bytes| bytes.pop().unwrap_or(u8::MAX)).max().unwrap_or(0);
        let stop = *STOPS.get(usize::from(code)).ok_or_else(garbled)?;
        self.has_stopped.set(stop.is_some());
        stop.map_or(Ok(incoming), |stop| Err(stop.into()))
    }

    /// An [exchange](Self::exchange) of numbers.
    pub(crate) fn exchange_numbers(&self, outgoing: Vec<Vec<u32>>) -> Result<Vec<Vec<u32>>, Error> {
        let incoming = self.exchange(outgoing.iter().map(|numbers| to_bytes(numbers).collect()).collect())?;
        Ok(incoming.iter().map(|bytes| from_bytes(bytes)).collect())
    }

    /// What each rank passed.
    pub(crate) fn gather(&self, mine: Vec<u8>) -> Result<Vec<Vec<u8>>, Error> {
        self.exchange(vec![mine; self.count()])
    }

    /// The least of the lists that the ranks passed, if any passed one.
    pub(crate) fn least(&self, mine: Option<Vec<u32>>) -> Result<Option<Vec<u32>>, Error> {
        let all = self.exchange_numbers(vec![mine.unwrap_or_default(); self.count()])?;
        Ok(all.into_iter().filter(|numbers| !numbers.is_empty()).min())
    }

    /// Whether any rank passed true.
    pub fn any(&self, mine: bool) -> Result<bool, Error> {
        Ok(self.least(mine.then(|| vec![0]))?.is_some())
    }
}

pub(crate) fn to_bytes(numbers: &[u32]) -> impl Iterator<Item = u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes())
}

pub(crate) fn from_bytes(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

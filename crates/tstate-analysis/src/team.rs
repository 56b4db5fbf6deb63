//! The processes that share a graph, which may be just one.
//!
//! Each holds the states that hash to it. A vertex's number is its owner's own number for it, times the number of
//! processes, plus the owner's rank. All make the same calls in the same order, and so take the same decisions.

use std::cell::Cell;

use tstate_core::peers::{Peers, garbled};
use tstate_core::reductions::symmetric::mix;
use tstate_core::{Error, ErrorKind, Run, Stop};

/// The limits that one process can meet alone. A message ends with a position in this list.
const STOPS: [Option<Stop>; 4] = [None, Some(Stop::Memory), Some(Stop::Time), Some(Stop::Cancelled)];

/// One process's part in collective work.
pub struct Team<'a> {
    run: &'a Run<'a>,
    peers: &'a dyn Peers,
    rank: usize,
    count: usize,
    /// The lowest number of a vertex.
    first: usize,
    /// Whether every process knows that the work at hand has met a limit.
    has_stopped: Cell<bool>,
}

impl<'a> Team<'a> {
    /// The processes of `run`.
    pub fn new(run: &'a Run<'a>) -> Self {
        let peers = run.peers;
        Self { run, peers, rank: peers.rank(), count: peers.count(), first: 0, has_stopped: false.into() }
    }

    /// Adds `first` to the number of every vertex on a tape, so that tests can have large numbers in small graphs.
    pub fn starting_at(self, first: usize) -> Self {
        Self { first, ..self }
    }

    /// The run.
    pub fn run(&self) -> &'a Run<'a> {
        self.run
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn rank(&self) -> usize {
        self.rank
    }

    /// The rank that holds the state whose key has this head.
    #[inline]
    pub(crate) fn owner_of_key(&self, head: u64) -> usize {
        ((u128::from(mix(head, 2)) * self.count as u128) >> 64) as usize
    }

    /// The rank that holds `vertex`, and its own number for it.
    #[inline]
    pub(crate) fn locate(&self, vertex: usize) -> (usize, usize) {
        let vertex = vertex - self.first;
        if self.count == 1 { (0, vertex) } else { (vertex % self.count, vertex / self.count) }
    }

    /// The vertex that this process knows as `local`.
    #[inline]
    pub(crate) fn vertex(&self, local: usize) -> usize {
        self.first + local * self.count + self.rank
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
    pub(crate) fn exchange_numbers(&self, outgoing: Vec<Vec<u64>>) -> Result<Vec<Vec<u64>>, Error> {
        let incoming = self.exchange(outgoing.iter().map(|numbers| encode(numbers)).collect())?;
        incoming.iter().map(|bytes| decode(bytes)).collect()
    }

    /// What each rank passed.
    pub(crate) fn gather(&self, mine: Vec<u8>) -> Result<Vec<Vec<u8>>, Error> {
        self.exchange(vec![mine; self.count()])
    }

    /// The least of the lists that the ranks passed, if any passed one.
    pub(crate) fn least(&self, mine: Option<Vec<u64>>) -> Result<Option<Vec<u64>>, Error> {
        let all = self.exchange_numbers(vec![mine.unwrap_or_default(); self.count()])?;
        Ok(all.into_iter().filter(|numbers| !numbers.is_empty()).min())
    }

    /// The greatest of the numbers that the ranks passed, if any passed one.
    pub(crate) fn greatest(&self, mine: Option<u64>) -> Result<Option<u64>, Error> {
        Ok(self.exchange_numbers(vec![Vec::from_iter(mine); self.count()])?.into_iter().flatten().max())
    }

    /// Whether any rank passed true.
    pub fn any(&self, mine: bool) -> Result<bool, Error> {
        Ok(self.least(mine.then(|| vec![0]))?.is_some())
    }
}

/// Four bytes a number if that does for all, and otherwise eight. A last byte says which.
fn encode(numbers: &[u64]) -> Vec<u8> {
    if numbers.iter().all(|&number| number <= u32::MAX.into()) {
        numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()).chain([4]).collect()
    } else {
        numbers.iter().flat_map(|number| number.to_le_bytes()).chain([8]).collect()
    }
}

fn decode(bytes: &[u8]) -> Result<Vec<u64>, Error> {
    match bytes {
        [numbers @ .., 4] => Ok(numbers.as_chunks().0.iter().map(|&own| u32::from_le_bytes(own).into()).collect()),
        [numbers @ .., 8] => Ok(numbers.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()),
        _ => Err(garbled()),
    }
}

pub(crate) fn to_bytes(numbers: &[u32]) -> impl Iterator<Item = u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes())
}

pub(crate) fn from_bytes(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

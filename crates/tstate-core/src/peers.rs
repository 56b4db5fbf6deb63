//! All that the search needs of a cluster: one collective exchange of bytes.

use crate::error::{Error, ErrorKind};

/// The processes of one search. Each calls [`Peers::exchange`] the same number of times, from one thread.
///
/// Every process has already been found to run the same version, model and options.
pub trait Peers {
    /// This process, from 0.
    fn rank(&self) -> usize;

    /// How many processes there are.
    fn count(&self) -> usize;

    /// Sends `outgoing[r]` to each rank `r`, this one included, and returns what each rank sent here.
    ///
    /// It waits for every rank, so no process runs more than one exchange ahead: that is the back-pressure.
    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Error>;

    /// Fails if a peer is known to be lost. It is called often during long work, so it must be quick.
    fn check(&self) -> Result<(), Error>;
}

/// A search in one process.
pub struct Alone;

impl Peers for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn count(&self) -> usize {
        1
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Error> {
        Ok(outgoing)
    }

    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

impl dyn Peers + '_ {
    /// What each rank passed, by rank.
    pub(crate) fn gather(&self, mine: Vec<u8>) -> Result<Vec<Vec<u8>>, Error> {
        self.exchange(vec![mine; self.count()])
    }

    /// The numbers that the ranks passed, combined position by position.
    pub(crate) fn reduce<const N: usize>(
        &self,
        mine: [u64; N],
        combine: fn(u64, u64) -> u64,
    ) -> Result<[u64; N], Error> {
        if self.count() == 1 {
            return Ok(mine);
        }
        let all = self.gather(mine.iter().flat_map(|number| number.to_le_bytes()).collect())?;
        let decode = |bytes: &Vec<u8>| <[[u8; 8]; N]>::try_from(bytes.as_chunks().0).map(|n| n.map(u64::from_le_bytes));
        let all = all.iter().map(decode).collect::<Result<Vec<_>, _>>().map_err(|_| garbled())?;
        all.into_iter().reduce(|a, b| std::array::from_fn(|index| combine(a[index], b[index]))).ok_or_else(garbled)
    }
}

/// The error for a message that makes no sense.
pub fn garbled() -> Error {
    Error::new(ErrorKind::Machine, "a peer sent a message that this process cannot read")
}

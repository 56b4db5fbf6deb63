//! A run's own threads. They start on first use, so a small model never pays for them.

use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, ErrorKind};
use crate::machine::STACK_BYTES;

/// Far above any server's core count, and low enough to refuse a typing mistake before it exhausts the machine.
const MAX_THREADS: usize = 4096;

/// The threads of a run.
pub struct Threads {
    count: usize,
    pool: LazyPool,
    /// A pool of one thread for each worker of a round. An idle thread looks for work in every other thread of its
    /// pool before it sleeps, so in one pool the end of each round would cost the square of the threads.
    workers: Box<[LazyPool]>,
}

type LazyPool = OnceLock<Result<ThreadPool, Error>>;

impl Threads {
    /// `count` threads, or one for each available core.
    pub fn new(count: Option<usize>) -> Result<Self, Error> {
        let count = count.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        if !(1..=MAX_THREADS).contains(&count) {
            return Err(Error::new(ErrorKind::Input, format!("threads must be from 1 to {MAX_THREADS}, not {count}")));
        }
        Ok(Self { count, pool: OnceLock::new(), workers: (0..count).map(|_| OnceLock::new()).collect() })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The pool, in which `install` makes rayon's parallel iterators run.
    pub fn pool(&self) -> Result<&ThreadPool, Error> {
        self.started(&self.pool, 0, self.count)
    }

    fn started<'p>(&self, pool: &'p LazyPool, first: usize, count: usize) -> Result<&'p ThreadPool, Error> {
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
            builder.thread_name(move |index| format!("tstate-{}", first + index)).build().map_err(|cause| {
                Error::new(ErrorKind::Machine, format!("cannot start {} threads: {cause}", self.count))
            })
        };
        pool.get_or_init(start).as_ref().map_err(Error::clone)
    }

    /// Calls `work` with each of `items` and its position, all at once. There may be one item for each thread, and a
    /// position always has the same thread. The first is the caller's.
    pub(crate) fn each<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(usize, I) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut slots: Vec<_> = items.into_iter().map(|item| (Some(item), None)).collect();
        self.branch(0, &mut slots, &|position, (item, result)| *result = item.take().map(|item| work(position, item)))?;
        Ok(slots.into_iter().filter_map(|(_, result)| result).collect())
    }

    /// Hands half of `slots` to another thread, so that no thread has to wake many.
    fn branch<S: Send>(
        &self,
        first: usize,
        slots: &mut [S],
        work: &(dyn Fn(usize, &mut S) + Sync),
    ) -> Result<(), Error> {
        if slots.len() <= 1 {
            slots.iter_mut().for_each(|slot| work(first, slot));
            return Ok(());
        }
        let (own, others) = slots.split_at_mut(slots.len() / 2);
        let middle = first + own.len();
        let mut theirs = Ok(());
        let mine = self.started(&self.workers[middle], middle, 1)?.in_place_scope(|scope| {
            scope.spawn(|_| theirs = self.branch(middle, others, work));
            self.branch(first, own, work)
        });
        mine.and(theirs)
    }
}

/// Lengthens `list` by blank pieces of these `lengths`, and gives them. Call it in a pool, whose threads are then the
/// first to touch the new memory.
pub fn add_pieces<T: Clone + Default + Send>(
    list: &mut Vec<T>,
    lengths: impl Iterator<Item = usize> + Clone,
) -> Vec<&mut [T]> {
    const LEAST_BYTES: usize = 16 << 10;
    let start = list.len();
    let blanks = rayon::iter::repeat_n(T::default(), lengths.clone().sum());
    list.par_extend(blanks.with_min_len(LEAST_BYTES / size_of::<T>()));
    let mut rest = &mut list[start..];
    lengths.map(|length| rest.split_off_mut(..length).expect("the lengths fit the list")).collect()
}

/// Appends each of `pieces` to `list`. Call it in a pool.
pub fn append_all<T: Copy + Default + Send + Sync>(list: &mut Vec<T>, pieces: &[&[T]]) {
    let places = add_pieces(list, pieces.iter().map(|piece| piece.len()));
    places.into_par_iter().zip(pieces).for_each(|(place, piece)| place.copy_from_slice(piece));
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_item_has_a_thread_of_its_own_at_the_same_time() {
        let threads = Threads::new(Some(7)).unwrap();
        for count in 0..=7 {
            let barrier = Barrier::new(count);
            let results = threads.each(10..10 + count, |position, item| (barrier.wait(), position + item).1);
            assert_eq!(results.unwrap(), Vec::from_iter((0..count).map(|position| 10 + 2 * position)));
        }
    }
}

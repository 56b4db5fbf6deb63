//! Who does a step of a round: the run's threads, or for little work the calling thread alone.

use parking_lot::Mutex;
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::error::Error;
use crate::run::Run;

#[derive(Clone, Copy)]
pub struct Executor<'a>(Option<&'a ThreadPool>);

impl<'a> Executor<'a> {
    pub fn new(run: &'a Run, is_worth_sharing: bool) -> Result<Self, Error> {
        (is_worth_sharing && run.threads.count() > 1).then(|| run.threads.pool()).transpose().map(Self)
    }

    pub fn threads(self) -> usize {
        self.0.map_or(1, ThreadPool::current_num_threads)
    }

    /// What `work` gives for each of `items`, in order.
    pub fn map<T: Send, R: Send>(self, items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        let Some(pool) = self.0 else { return items.into_iter().map(work).collect() };
        let items = Vec::from_iter(items);
        pool.install(|| items.into_par_iter().with_max_len(1).map(&work).collect())
    }

    /// As [`map`](Self::map), in no order, for work that needs tools which are dear to make. A thread makes them once.
    /// Items are begun in order, and no more are once `is_final` holds of a result.
    pub fn map_with<T: Send, S, R: Send>(
        self,
        items: impl Iterator<Item = T> + Send,
        (own, make): (&mut S, impl Fn() -> S + Sync),
        work: impl Fn(&mut S, T) -> R + Sync,
        is_final: impl Fn(&R) -> bool + Sync,
    ) -> Vec<R> {
        let queue = Mutex::new(Some(items));
        let next = || queue.lock().as_mut()?.next();
        let step = |tools: &mut S, item| {
            let result = work(tools, item);
            if is_final(&result) {
                *queue.lock() = None;
            }
            result
        };
        let Some(pool) = self.0 else { return std::iter::from_fn(next).map(|item| step(own, item)).collect() };
        let results = pool.broadcast(|_| {
            let mut tools = None;
            Vec::from_iter(std::iter::from_fn(next).map(|item| step(tools.get_or_insert_with(&make), item)))
        });
        results.into_iter().flatten().collect()
    }
}

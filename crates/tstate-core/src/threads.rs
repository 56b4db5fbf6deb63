//! A run's own thread pool. It starts on first use, so a small model never pays for it.

use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, ErrorKind};

/// Far above any server's core count, and low enough to refuse a typing mistake before it exhausts the machine.
const MAX_THREADS: usize = 4096;

/// As much as a main thread usually has, so that a model behaves the same on a worker.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// The threads of a run.
pub struct Threads {
    count: usize,
    pool: OnceLock<Result<ThreadPool, Error>>,
}

impl Threads {
    /// `count` threads, or one for each available core.
    pub fn new(count: Option<usize>) -> Result<Self, Error> {
        let count = count.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        if !(1..=MAX_THREADS).contains(&count) {
            return Err(Error::new(ErrorKind::Input, format!("threads must be from 1 to {MAX_THREADS}, not {count}")));
        }
        Ok(Self { count, pool: OnceLock::new() })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The pool, in which `install` makes rayon's parallel iterators run.
    pub fn pool(&self) -> Result<&ThreadPool, Error> {
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.count).stack_size(STACK_BYTES);
            builder.thread_name(|index| format!("tstate-{index}")).build().map_err(|cause| {
                Error::new(ErrorKind::Machine, format!("cannot start {} threads: {cause}", self.count))
            })
        };
        self.pool.get_or_init(start).as_ref().map_err(Error::clone)
    }
}

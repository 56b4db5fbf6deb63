//! The engine works on threads of its own, while the thread that called it waits without the interpreter's lock.
//!
//! Only that thread runs Python code. So it can hear Ctrl-C, and a user's function keeps its thread-local state.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use tstate::{Cancel, Error, Stop};

/// The time between looks for a signal.
const TICK: Duration = Duration::from_millis(50);

/// What a main thread usually has, and so what the command line can count on.
const STACK_BYTES: usize = 8 << 20;

type Request = Box<dyn FnOnce(Python) -> PyResult<()> + Send>;

/// The engine's line to the thread that waits for it.
pub struct Caller {
    requests: Sender<Request>,
    pub cancel: Cancel,
}

impl Caller {
    /// Has the waiting thread run `work`. An exception there cancels the run, and comes out of [`attend`].
    pub fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(Python) -> PyResult<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = mpsc::sync_channel(1);
        _ = self.requests.send(Box::new(move |py| work(py).map(|value| _ = reply.send(value))));
        answer.recv().map_err(|_| Stop::Cancelled.into())
    }
}

pub fn worker() -> thread::Builder {
    thread::Builder::new().name("tstate".into()).stack_size(STACK_BYTES)
}

/// Runs `work` on another thread, and serves its requests until it ends.
pub fn attend<T: Send>(py: Python, work: impl FnOnce(Caller) -> T + Send) -> PyResult<T> {
    let cancel = Cancel::new();
    let (requests, mut received) = mpsc::channel();
    let caller = Caller { requests, cancel: cancel.clone() };
    thread::scope(|scope| {
        let worker = worker().spawn_scoped(scope, || work(caller))?;
        let mut serve = || {
            while let Some(request) = receive(py, &mut received)? {
                request(py)?;
            }
            PyResult::Ok(())
        };
        let served = serve().inspect_err(|_| cancel.cancel());
        drop(received);
        let result = py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served.map(|()| result)
    })
}

/// The next message, or `None` once no sender is left. Fails if a signal's handler raises an exception.
pub fn receive<T: Send>(py: Python, from: &mut Receiver<T>) -> PyResult<Option<T>> {
    loop {
        py.check_signals()?;
        if let Ok(message) = from.try_recv() {
            return Ok(Some(message));
        }
        let from = &mut *from;
        match py.detach(move || from.recv_timeout(TICK)) {
            Err(RecvTimeoutError::Timeout) => {}
            result => return Ok(result.ok()),
        }
    }
}

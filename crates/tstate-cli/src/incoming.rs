//! Input that may be slow to come, as from a pipe or a terminal. A signal or the deadline ends the wait for it.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use tstate::{Budget, Error, ErrorKind};

const TICK: Duration = Duration::from_millis(50);
const CHUNK_BYTES: usize = 64 << 10;

/// A thread does the reading, since a blocked read starts again after a signal.
pub struct Incoming {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Vec<u8>,
    used: usize,
    budget: Budget,
}

impl Incoming {
    /// Opening a named pipe waits too, so the thread calls `open`.
    pub fn new<R: Read>(open: impl FnOnce() -> io::Result<R> + Send + 'static, budget: &Budget) -> Result<Self, Error> {
        let (sender, chunks) = mpsc::sync_channel(2);
        let pass_on = move || {
            let read_all = || {
                let mut input = io::BufReader::with_capacity(CHUNK_BYTES, open()?);
                loop {
                    let chunk = match input.fill_buf() {
                        Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                        chunk => chunk?.to_vec(),
                    };
                    input.consume(chunk.len());
                    if chunk.is_empty() || sender.send(Ok(chunk)).is_err() {
                        return Ok(());
                    }
                }
            };
            _ = read_all().map_err(|cause| sender.send(Err(cause)));
        };
        let failed = |cause| Error::new(ErrorKind::Machine, format!("cannot start a thread: {cause}"));
        thread::Builder::new().spawn(pass_on).map_err(failed)?;
        Ok(Self { chunks, chunk: Vec::new(), used: 0, budget: budget.clone() })
    }
}

impl BufRead for Incoming {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.used == self.chunk.len() {
            match self.chunks.recv_timeout(TICK) {
                Ok(chunk) => {
                    self.chunk = chunk?;
                    self.used = 0;
                }
                Err(RecvTimeoutError::Timeout) => {
                    self.budget.check().map_err(|stop| io::Error::other(stop.reason()))?
                }
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(&self.chunk[self.used..])
    }

    fn consume(&mut self, bytes: usize) {
        self.used += bytes;
    }
}

impl Read for Incoming {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(buffer)?;
        self.consume(bytes);
        Ok(bytes)
    }
}

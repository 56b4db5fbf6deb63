//! Ends a run once nobody is left to read its result, which a long search would otherwise learn only at its end.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use tstate::{Budget, Phase};

const TICK: Duration = Duration::from_millis(100);

/// Watches standard output until it is dropped.
pub struct ReaderWatch {
    _alive: Sender<()>,
}

impl ReaderWatch {
    pub fn start(budget: Budget) -> Self {
        let (sender, receiver) = mpsc::channel();
        // Without the thread, the run only ends later.
        _ = thread::Builder::new().spawn(move || {
            while receiver.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                // A reader may leave with the part that it wants, as `head` does. The writer then meets that itself.
                if is_closed() && budget.phases().iter().all(|(phase, _)| *phase != Phase::Writing) {
                    budget.cancel_switch().cancel();
                }
            }
        });
        Self { _alive: sender }
    }
}

#[cfg(target_os = "linux")]
fn is_closed() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let stdout = std::io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    // A terminal that has hung up is for SIGHUP to report, which `nohup` and `disown` can prevent.
    let is_pipe =
        rustix::fs::fstat(&stdout).is_ok_and(|file| rustix::fs::FileType::from_raw_mode(file.st_mode).is_fifo());
    is_pipe && poll(&mut watched, Some(&Timespec::default())).is_ok() && watched[0].revents().contains(PollFlags::ERR)
}

#[cfg(not(target_os = "linux"))]
fn is_closed() -> bool {
    false
}

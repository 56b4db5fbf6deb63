//! SIGINT and SIGTERM end the run with the report that it has. A later SIGINT ends the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use tstate::{Cancel, Error, ErrorKind};

/// `timeout` and job schedulers signal both a process and its group. Signals this close together count as one.
const ECHO: Duration = Duration::from_millis(50);

/// What a shell reports for a process that SIGINT killed.
const INTERRUPTED: i32 = 130;

pub fn cancel_on_signals() -> Result<Cancel, Error> {
    let cancelled = Arc::new(AtomicBool::new(false));
    let impatient = Arc::new(AtomicBool::new(false));
    let cancel = Cancel::from(cancelled.clone());
    let install = || {
        flag::register_conditional_shutdown(SIGINT, INTERRUPTED, impatient.clone())?;
        flag::register(SIGINT, cancelled.clone())?;
        flag::register(SIGTERM, cancelled.clone())?;
        thread::Builder::new().spawn(move || {
            while !cancelled.load(Relaxed) {
                thread::sleep(ECHO);
            }
            thread::sleep(ECHO);
            impatient.store(true, Relaxed);
        })
    };
    install().map_err(|cause| Error::new(ErrorKind::Machine, format!("cannot handle signals: {cause}")))?;
    Ok(cancel)
}

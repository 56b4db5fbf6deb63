//! The signals of users and schedulers end the run with the report that it has. A later SIGINT ends the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use signal_hook::consts::signal::*;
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
        #[cfg(unix)]
        register_for_batch_jobs(&cancelled)?;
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

#[cfg(unix)]
fn register_for_batch_jobs(cancelled: &Arc<AtomicBool>) -> std::io::Result<()> {
    for signal in [SIGUSR1, SIGUSR2, SIGXCPU].into_iter().chain(hangup_would_kill().then_some(SIGHUP)) {
        flag::register(signal, cancelled.clone())?;
    }
    // Once it is caught, the write that caused it fails, and that error names the file.
    flag::register(SIGXFSZ, Arc::default()).map(drop)
}

/// False under `nohup`, which a handler would defeat, and on systems that do not say.
#[cfg(unix)]
fn hangup_would_kill() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|ignored| ignored >> (SIGHUP - 1) & 1 == 0)
}

//! This process as one of a cluster, or as rank 0 of a cluster that it starts on this machine.

use std::env;
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use clap::{ArgMatches, FromArgMatches};
use parking_lot::Mutex;
use tstate::{AnyModel, Error, ErrorKind, Explorer};
use tstate_cluster::{Cluster, OnCluster, internal};

use crate::failure::{self, bad_input};
use crate::html::FailurePage;
use crate::options::ClusterOptions;
use crate::output::Output;
use crate::process::Process;

/// Tells a process that `--processes` started its rank, the secret and the hosts. Unlike arguments, the environment is
/// hidden from other users.
const INVITATION: &str = "TSTATE_INVITATION";

/// How long a process has to end by itself, once the search is over or has failed.
const GRACE: Duration = Duration::from_secs(3);

/// How much of a child's standard error is kept.
const COMPLAINT_BYTES: u64 = 4096;

/// This process's place in a cluster, for all the searches of one command.
pub struct ClusterProcess {
    cluster: Cluster,
    processes_on_this_machine: usize,
    watchdog: Arc<Watchdog>,
}

/// Starts and ends the child processes, and ends this one if the cluster fails.
struct Watchdog {
    /// One for each child that is still to be started. That waits for the first search, which may yet be refused.
    invitations: Mutex<Vec<String>>,
    /// From rank 1 up, each with the thread that collects its standard error.
    children: Mutex<Vec<(Child, JoinHandle<String>)>>,
    process: Process,
    out: Output,
    page: Option<FailurePage>,
    /// It publishes nothing else, so accesses are relaxed.
    is_searching: AtomicBool,
}

impl ClusterProcess {
    /// The cluster that a command's arguments ask for, if any. Unless this process reports, `out` is silenced.
    pub fn new(
        matches: &ArgMatches,
        process: &Process,
        page: Option<FailurePage>,
        out: &Output,
    ) -> Result<Option<Self>, Error> {
        if !matches!(matches.try_contains_id("cluster"), Ok(true)) {
            return Ok(None);
        }
        let options = ClusterOptions::from_arg_matches(matches).map_err(|usage| bad_input(usage.to_string()))?;
        let processes_on_this_machine = options.processes.map_or(1, usize::from);
        let (mut cluster, invitations) = match (options.hosts.zip(options.secret_file), env::var(INVITATION)) {
            (Some((hosts, secret)), _) => {
                (Cluster::from_files(hosts, options.rank.map_or_else(slurm_rank, Ok)?, secret)?, Vec::new())
            }
            (None, Ok(invitation)) => (accept(&invitation)?, Vec::new()),
            (None, Err(_)) => found_on_loopback(processes_on_this_machine)?,
        };
        if let Some(timeout) = options.peer_timeout {
            cluster = cluster.peer_timeout(timeout);
        }
        if cluster.rank() != 0 {
            out.divert(io::sink(), false);
        }
        let watchdog = Arc::new(Watchdog {
            invitations: invitations.into(),
            children: Mutex::default(),
            process: process.clone(),
            out: out.clone(),
            page: page.filter(|_| cluster.rank() == 0),
            is_searching: false.into(),
        });
        let waiting = watchdog.clone();
        internal::while_waiting(&mut cluster, move || {
            waiting.start_children().map_err(cannot_start)?;
            waiting.check_children()
        });
        let failing = watchdog.clone();
        internal::on_failure(&mut cluster, move |error| {
            let watchdog = failing.clone();
            let error = error.clone();
            _ = thread::Builder::new().spawn(move || watchdog.exit_if_still_busy(&error));
        });
        Ok(Some(Self { cluster, processes_on_this_machine, watchdog }))
    }

    pub fn reports(&self) -> bool {
        self.cluster.rank() == 0
    }

    /// How many divide its cores and memory, as far as is known.
    pub fn processes_on_this_machine(&self) -> usize {
        self.processes_on_this_machine
    }

    pub fn buffer_bytes(&self) -> u64 {
        internal::buffer_bytes(&self.cluster)
    }

    pub fn join<'a>(&'a self, explorer: Explorer<'a, AnyModel<'a>>) -> Explorer<'a, AnyModel<'a>> {
        explorer.on_cluster(&self.cluster)
    }

    /// Runs `search`. If the cluster fails and `search` does not notice, the process ends with the error.
    pub fn watch<R>(&self, search: impl FnOnce() -> R) -> R {
        self.watchdog.is_searching.store(true, Relaxed);
        let result = search();
        // If the watchdog was first, it is reporting the failure and ending the process.
        while !self.watchdog.is_searching.swap(false, Relaxed) {
            thread::park();
        }
        result
    }
}

impl Drop for ClusterProcess {
    fn drop(&mut self) {
        let is_in_a_hurry = self.watchdog.process.host.as_ref().is_some_and(|host| host.cancel.is_cancelled());
        self.watchdog.end_children(if is_in_a_hurry { GRACE / 10 } else { GRACE });
    }
}

impl Watchdog {
    /// The children need no signals from us: they hear of a cancellation, or of our death, through the cluster. Once
    /// they have joined, their errors reach us the same way.
    fn start_children(&self) -> io::Result<()> {
        for invitation in self.invitations.lock().drain(..) {
            let mut command = self.process.copy()?;
            command.env(INVITATION, invitation);
            let (mut stderr, writer) = io::pipe()?;
            let complaint = thread::Builder::new().spawn(move || {
                let mut start = Vec::new();
                _ = (&stderr).take(COMPLAINT_BYTES).read_to_end(&mut start);
                _ = io::copy(&mut stderr, &mut io::sink());
                String::from_utf8_lossy(&start).trim().trim_start_matches("error: ").to_owned()
            })?;
            let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(writer).spawn()?;
            self.children.lock().push((child, complaint));
        }
        Ok(())
    }

    /// A child that ends before it has joined can tell us why only on its standard error.
    fn check_children(&self) -> Result<(), Error> {
        let mut children = self.children.lock();
        let ended = children.iter_mut().enumerate().find_map(|(at, (child, _))| Some((at, child.try_wait().ok()??)));
        let Some((index, status)) = ended else { return Ok(()) };
        let complaint = children.remove(index).1.join().ok().filter(|complaint| !complaint.is_empty());
        let why = complaint.unwrap_or_else(|| status.to_string());
        Err(Error::new(ErrorKind::Machine, format!("rank {} ended before all had joined: {why}", index + 1)))
    }

    /// The search may be inside the model, or a long spill, where it cannot notice that the run has failed.
    fn exit_if_still_busy(&self, error: &Error) {
        thread::sleep(GRACE);
        if self.process.host.is_none() && self.is_searching.swap(false, Relaxed) {
            self.page.iter().for_each(|page| page.write(error));
            let status = failure::report(error, &self.out);
            _ = self.out.finish();
            self.end_children(Duration::ZERO);
            std::process::exit(status as i32);
        }
    }

    fn end_children(&self, patience: Duration) {
        let deadline = Instant::now() + patience;
        for (mut child, _) in self.children.lock().drain(..) {
            while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(2));
            }
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

fn slurm_rank() -> Result<usize, Error> {
    let rank = env::var("SLURM_PROCID").map_err(|_| bad_input("--hosts needs --rank, except under Slurm's srun"))?;
    rank.trim().parse().map_err(|_| bad_input(format!("SLURM_PROCID is `{rank}`, which is no rank; give --rank")))
}

/// Rank 0 of a cluster on ports that are free now, and an invitation for each other rank.
fn found_on_loopback(processes: usize) -> Result<(Cluster, Vec<String>), Error> {
    let free_hosts = || {
        let listeners: io::Result<Vec<_>> =
            (0..processes).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).collect();
        listeners?.iter().map(|listener| Ok(listener.local_addr()?.to_string())).collect::<io::Result<Vec<_>>>()
    };
    let hosts = free_hosts().map_err(cannot_start)?;
    let secret = internal::fresh_secret()?;
    let invitations = (1..processes).map(|rank| format!("{rank} {secret} {}", hosts.join(" "))).collect();
    Ok((Cluster::new(hosts, 0, secret)?, invitations))
}

fn accept(invitation: &str) -> Result<Cluster, Error> {
    let mut words = invitation.split(' ');
    let Some((rank, secret)) = words.next().and_then(|rank| rank.parse().ok()).zip(words.next()) else {
        return Err(bad_input(format!("{INVITATION} is set, but not by tstate; unset it")));
    };
    Cluster::new(words, rank, secret)
}

fn cannot_start(cause: io::Error) -> Error {
    Error::new(ErrorKind::Machine, format!("cannot start the other processes: {cause}"))
}

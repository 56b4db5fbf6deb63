//! The options that make this process one of a cluster, or rank 0 of a cluster that it starts on this machine.

use std::cell::Cell;
use std::env;
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use clap::{ArgGroup, ArgMatches, Args, FromArgMatches, ValueHint, value_parser};
use tstate_cluster::{Cluster, internal};
use tstate_core::budget::default_memory_limit_bytes;
use tstate_core::search::{self, Peers, Plan, Run, Searched};
use tstate_core::{Error, ErrorKind};

use crate::failure::{self, bad_input};
use crate::html::FailurePage;
use crate::output::{Bookmark, Output};
use crate::units::parse_time;

/// Tells a process that `--processes` started its rank, the secret and the hosts. Unlike arguments, the environment is
/// hidden from other users.
const INVITATION: &str = "TSTATE_INVITATION";

/// How long a process has to end by itself, once the search is over or has failed.
const GRACE: Duration = Duration::from_secs(3);

/// How much of a child's standard error is kept.
const COMPLAINT_BYTES: u64 = 4096;

#[derive(Args)]
#[command(group(ArgGroup::new("cluster")))]
pub struct ClusterOptions {
    /// Share the search with the processes in this file, one address:port a line. Traffic is not encrypted
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Cluster")]
    #[arg(group = "cluster", requires = "secret_file")]
    hosts: Option<PathBuf>,
    /// This process's place in the hosts file, from 0. Rank 0 reports [default: $SLURM_PROCID]
    #[arg(long, value_name = "N", requires = "hosts", conflicts_with = "processes", help_heading = "Cluster")]
    rank: Option<usize>,
    /// A file with a secret that every process knows
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Cluster")]
    #[arg(requires = "hosts", conflicts_with = "processes")]
    secret_file: Option<PathBuf>,
    /// Try a cluster of this many processes on this machine
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=64), help_heading = "Cluster")]
    #[arg(group = "cluster")]
    processes: Option<u16>,
    /// How long a process may take to join, or stay silent [default: 20s]
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "cluster", help_heading = "Cluster")]
    peer_timeout: Option<Duration>,
}

/// This process's cluster, for all the searches of one command.
pub struct Team {
    cluster: Cluster,
    /// With `--processes`, how many divide this machine.
    neighbours: Option<usize>,
    /// One for each process that is still to be started. That waits for the first search, which may yet be refused.
    invitations: Cell<Vec<String>>,
    shared: Arc<Shared>,
}

/// What the watchdog needs too.
struct Shared {
    /// From rank 1 up, each with the thread that collects its standard error.
    children: Mutex<Vec<(Child, JoinHandle<String>)>>,
    printed: Mutex<Bookmark>,
    page: Option<FailurePage>,
    reports: bool,
    /// It publishes nothing else, so accesses are relaxed.
    is_searching: AtomicBool,
}

impl Team {
    /// The cluster that a command's arguments ask for, if any. Unless this process reports, `out` is silenced.
    pub fn new(matches: &ArgMatches, page: Option<FailurePage>, out: &mut Output) -> Result<Option<Self>, Error> {
        if !matches!(matches.try_contains_id("cluster"), Ok(true)) {
            return Ok(None);
        }
        let options = ClusterOptions::from_arg_matches(matches).map_err(|usage| bad_input(usage.to_string()))?;
        let neighbours = options.processes.map(usize::from);
        let (mut cluster, invitations) = match (options.hosts.zip(options.secret_file), env::var(INVITATION)) {
            (Some((hosts, secret)), _) => {
                (Cluster::from_files(hosts, options.rank.map_or_else(slurm_rank, Ok)?, secret)?, Vec::new())
            }
            (None, Ok(invitation)) => (accept(&invitation)?, Vec::new()),
            (None, Err(_)) => found_on_loopback(neighbours.unwrap_or(1))?,
        };
        if let Some(timeout) = options.peer_timeout {
            cluster = cluster.peer_timeout(timeout);
        }
        if cluster.rank() != 0 {
            out.discard();
        }
        let shared = Arc::new(Shared {
            children: Mutex::default(),
            printed: out.bookmark().into(),
            page: page.filter(|_| cluster.rank() == 0),
            reports: cluster.rank() == 0,
            is_searching: false.into(),
        });
        let watched = shared.clone();
        let awaited = shared.clone();
        internal::while_waiting(&mut cluster, move || awaited.check_children());
        internal::on_failure(&mut cluster, move |error| {
            let watched = watched.clone();
            let error = error.clone();
            _ = thread::Builder::new().spawn(move || watched.exit_if_still_busy(&error));
        });
        Ok(Some(Self { cluster, neighbours, invitations: invitations.into(), shared }))
    }

    pub fn reports(&self) -> bool {
        self.shared.reports
    }

    /// To be called if anything was printed before a search, so that the watchdog can carry on from there.
    pub fn has_printed(&self, out: &mut Output) {
        *self.shared.printed.lock().unwrap_or_else(PoisonError::into_inner) = out.bookmark();
    }

    pub fn default_threads(&self) -> Option<usize> {
        Some((thread::available_parallelism().ok()?.get() / self.neighbours?).max(1))
    }

    pub fn default_memory_bytes(&self) -> Option<u64> {
        self.neighbours.map(|neighbours| default_memory_limit_bytes() / neighbours as u64)
    }

    pub fn buffer_bytes(&self) -> u64 {
        internal::buffer_bytes(&self.cluster)
    }

    /// The children need no signals from us: they hear of a cancellation, or of our death, through the cluster. Once
    /// they have joined, their errors reach us the same way.
    fn start_children(&self) -> io::Result<()> {
        for invitation in self.invitations.take() {
            let mut command = Command::new(env::current_exe()?);
            command.args(env::args_os().skip(1)).env(INVITATION, invitation);
            let (mut stderr, writer) = io::pipe()?;
            let complaint = thread::Builder::new().spawn(move || {
                let mut start = Vec::new();
                _ = (&stderr).take(COMPLAINT_BYTES).read_to_end(&mut start);
                _ = io::copy(&mut stderr, &mut io::sink());
                String::from_utf8_lossy(&start).trim().trim_start_matches("error: ").to_owned()
            })?;
            let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(writer).spawn()?;
            self.shared.children.lock().unwrap_or_else(PoisonError::into_inner).push((child, complaint));
        }
        Ok(())
    }
}

impl search::Cluster for Team {
    fn share(
        &self,
        run: &Run,
        plan: &Plan,
        search: &mut dyn FnMut(&dyn Peers) -> Result<Searched, Error>,
    ) -> Result<Searched, Error> {
        self.start_children().map_err(cannot_start)?;
        self.shared.is_searching.store(true, Relaxed);
        let result = internal::for_job(&self.cluster).share(run, plan, search);
        // If the watchdog was first, it is reporting the failure and ending the process.
        while !self.shared.is_searching.swap(false, Relaxed) {
            thread::park();
        }
        result
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.shared.end_children(GRACE);
    }
}

impl Shared {
    /// A child that ends before it has joined can tell us why only on its standard error.
    fn check_children(&self) -> Result<(), Error> {
        let mut children = self.children.lock().unwrap_or_else(PoisonError::into_inner);
        let ended = children.iter_mut().enumerate().find_map(|(at, (child, _))| Some((at, child.try_wait().ok()??)));
        let Some((index, status)) = ended else { return Ok(()) };
        let complaint = children.remove(index).1.join().ok().filter(|complaint| !complaint.is_empty());
        let why = complaint.unwrap_or_else(|| status.to_string());
        Err(Error::new(ErrorKind::Machine, format!("rank {} ended before all had joined: {why}", index + 1)))
    }

    /// The search may be inside the model, or a long spill, where it cannot notice that the run has failed.
    fn exit_if_still_busy(&self, error: &Error) {
        thread::sleep(GRACE);
        if self.is_searching.swap(false, Relaxed) {
            self.page.iter().for_each(|page| page.write(error));
            let mut out = Output::after(&self.printed.lock().unwrap_or_else(PoisonError::into_inner));
            if !self.reports {
                out.discard();
            }
            let status = failure::report(error, &mut out);
            _ = out.finish();
            self.end_children(Duration::ZERO);
            std::process::exit(status as i32);
        }
    }

    fn end_children(&self, patience: Duration) {
        let deadline = Instant::now() + patience;
        for (mut child, _) in self.children.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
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

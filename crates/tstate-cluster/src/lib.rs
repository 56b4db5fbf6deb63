//! One tstate exploration across several machines, on timely dataflow.
//!
//! Start the same program on every host, each with its own rank. All of them get the same report.
//!
//! ```no_run
//! use tstate::{Explorer, Sink, System};
//! use tstate_cluster::{Cluster, OnCluster};
//!
//! struct Counter;
//!
//! impl System for Counter {
//!     type State = u32;
//!
//!     fn init(&self, out: &mut Sink<u32>) {
//!         out.push(1);
//!     }
//!
//!     fn succ(&self, &n: &u32, out: &mut Sink<u32>) {
//!         out.extend([n.wrapping_mul(3), n.wrapping_add(2)]);
//!     }
//! }
//!
//! let rank = std::env::var("RANK")?.parse()?;
//! let cluster = Cluster::from_files("hosts.txt", rank, "secret.txt")?;
//! let report = Explorer::new(&Counter).on_cluster(&cluster).invariant("odd", |n| n % 2 == 1).run()?;
//! if rank == 0 {
//!     println!("{report}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Peers prove that they know the secret, but **traffic is not encrypted**, nor protected against changes on the way.

mod dataflow;
mod failure;
mod files;
mod handshake;
mod link;
mod meeting;
mod member;
mod sharing;
mod watch;

use std::fmt::{self, Debug, Formatter};
use std::path::Path;
use std::time::Duration;

use tstate::{Error, Explorable, Explorer};

use self::failure::bad_input;
use self::member::Member;

/// Leaves time to wind down, so that a lost peer ends the run within 30 s.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

/// One process's place in a cluster. Nothing listens or connects until a search starts.
pub struct Cluster(Member);

impl Cluster {
    /// The process that listens at `hosts[rank]`. Each host is `address:port`, and every process needs the same list in
    /// the same order, and the same `secret`.
    ///
    /// # Errors
    /// If a host is malformed or listed twice, there are more than 1,024, `rank` is not among them, or `secret` is empty.
    pub fn new(
        hosts: impl IntoIterator<Item = impl Into<String>>,
        rank: usize,
        secret: impl Into<Vec<u8>>,
    ) -> Result<Self, Error> {
        let hosts = hosts.into_iter().enumerate().map(|(rank, host)| (format!("host {rank}"), host.into()));
        let hosts = files::checked_hosts("the list of hosts", hosts)?;
        let secret = secret.into();
        if rank >= hosts.len() {
            return Err(bad_input(format!("there is no rank {rank}: the hosts have ranks 0 to {}", hosts.len() - 1)));
        } else if secret.is_empty() {
            return Err(bad_input("the secret is empty"));
        }
        Ok(Self(Member { hosts, rank, secret, timeout: DEFAULT_TIMEOUT, alarm: None, roll_call: None }))
    }

    /// As [`new`](Self::new), from a file of one host a line and a file that holds the secret.
    ///
    /// Blank lines and `#` comments among the hosts are ignored, and so is white space around each line of the secret.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if a file cannot be read or is larger than 1 MiB.
    pub fn from_files(hosts: impl AsRef<Path>, rank: usize, secret: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(files::read_hosts(hosts.as_ref())?, rank, files::read_secret(secret.as_ref())?)
    }

    /// Sets how long a peer may take to join, or stay silent, before the run fails. The default is 20 s, and the value is
    /// kept between a second and a day. A busy peer is not silent.
    #[must_use]
    pub fn peer_timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout = timeout.clamp(Duration::from_secs(1), Duration::from_secs(86_400));
        self
    }

    /// This process's position in the list of hosts.
    pub fn rank(&self) -> usize {
        self.0.rank
    }
}

/// The secret is left out.
impl Debug for Cluster {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Cluster").field("hosts", &self.0.hosts).field("rank", &self.0.rank).finish_non_exhaustive()
    }
}

/// Lets an [`Explorer`] run on a cluster.
pub trait OnCluster<'a>: sealed::Sealed {
    /// Shares the search with the other processes of `cluster`. Threads, memory and spilling apply to each process, and a
    /// visitor sees only its own process's states.
    ///
    /// The run then fails as [`Machine`](tstate::ErrorKind::Machine), naming the rank, if any process is missing, lost or fails; as
    /// [`Input`](tstate::ErrorKind::Input) if their models or options differ; and as [`Unsupported`](tstate::ErrorKind::Unsupported) if it needs the whole
    /// state graph.
    #[must_use]
    fn on_cluster(self, cluster: &'a Cluster) -> Self;
}

impl<'a, S: Explorable> OnCluster<'a> for Explorer<'a, S> {
    fn on_cluster(self, cluster: &'a Cluster) -> Self {
        self.share_with(&cluster.0)
    }
}

mod sealed {
    pub trait Sealed {}

    impl<S: tstate::Explorable> Sealed for tstate::Explorer<'_, S> {}
}

/// What the command line needs. It is not public API, and may change in any release.
#[doc(hidden)]
pub mod internal {
    use tstate::Error;

    use crate::Cluster;

    /// Calls `alarm`, from any thread, as soon as a search is known to have failed, however busy this process is.
    pub fn on_failure(cluster: &mut Cluster, alarm: impl Fn(&Error) + Send + Sync + 'static) {
        cluster.0.alarm = Some(std::sync::Arc::new(alarm));
    }

    /// Calls `roll_call` often while the peers are awaited. Its error ends the wait.
    pub fn while_waiting(cluster: &mut Cluster, roll_call: impl Fn() -> Result<(), Error> + Send + Sync + 'static) {
        cluster.0.roll_call = Some(Box::new(roll_call));
    }

    /// What the connections hold, whatever the engine's budget: timely cycles through up to three buffers of 1 MiB in
    /// each direction.
    pub fn buffer_bytes(cluster: &Cluster) -> u64 {
        (cluster.0.hosts.len() as u64 - 1) * (6 << 20)
    }

    pub fn fresh_secret() -> Result<String, Error> {
        let bytes = crate::handshake::nonce().map_err(|cause| crate::failure::machine_failure(cause.to_string()))?;
        Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }
}

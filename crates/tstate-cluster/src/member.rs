//! One process's place in a cluster.

use std::io;
use std::time::Duration;

use tstate::Error;

use crate::failure::machine_failure;
use crate::watch::Alarm;

/// Fails if a peer is known never to come.
type RollCall = Box<dyn Fn() -> Result<(), Error> + Send + Sync>;

pub struct Member {
    pub hosts: Vec<String>,
    pub rank: usize,
    pub secret: Vec<u8>,
    pub timeout: Duration,
    pub alarm: Option<Alarm>,
    pub roll_call: Option<RollCall>,
}

impl Member {
    pub fn name(&self, rank: usize) -> String {
        format!("rank {rank} ({})", self.hosts[rank])
    }

    pub fn cannot_start(&self, cause: &io::Error) -> Error {
        machine_failure(format!("{} cannot set up its connections: {cause}", self.name(self.rank)))
    }
}

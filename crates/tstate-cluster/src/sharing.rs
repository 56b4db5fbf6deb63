//! One process's part in a shared search: meet the others, agree with them, search, and end as they do.

use std::collections::BTreeMap;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread;

use tstate::{Error, ErrorKind};
use tstate_core::Run;
use tstate_core::outcome::{Outcome, Usage};
use tstate_core::peers::Peers;
use tstate_core::search::{Cluster, Plan};

use crate::dataflow::Dataflow;
use crate::failure::{bad_input, machine_failure};
use crate::link::{Link, Port};
use crate::meeting::meet;
use crate::member::Member;
use crate::watch::Watch;

type Search<'a> = dyn FnMut(&dyn Peers) -> Result<Outcome, Error> + 'a;

impl Cluster for Member {
    fn share(&self, run: &Run, plan: &Plan, search: &mut Search) -> Result<Outcome, Error> {
        let watch = Arc::new(Watch::new(self.alarm.clone()));
        let result = self.connect(run, &watch).and_then(|links| {
            let ports = links.iter().map(|link| link.clone().map(Port::new)).collect();
            let peers = Dataflow::new(ports, self.rank, &watch).map_err(|cause| self.cannot_start(&cause))?;
            // Dropping a timely worker while unwinding aborts the process, so a callback's panic waits until it is gone.
            let result = catch_unwind(AssertUnwindSafe(|| {
                agree(&peers, &terms(run, plan)).map_err(|error| watch.fail(error))?;
                let mut outcome = search(&peers)?;
                let bytes_sent = links.iter().flatten().map(|link| link.bytes_sent()).sum();
                outcome.processes = usage(&peers, outcome.peak_memory_bytes, bytes_sent)?;
                Ok(outcome)
            }));
            match result {
                Ok(result) => result.map_err(|error| watch.fail(self.own(&error))),
                Err(panic) => {
                    watch.fail(machine_failure(format!("{} panicked", self.name(self.rank))));
                    drop(peers);
                    resume_unwind(panic)
                }
            }
        });
        watch.end();
        result.inspect_err(|error| _ = watch.fail(error.clone()))
    }
}

impl Member {
    /// A failure of this process, as every process reports it.
    fn own(&self, error: &Error) -> Error {
        match error.kind() {
            ErrorKind::Input | ErrorKind::Unsupported => bad_input(format!("rank {}: {error}", self.rank)),
            _ => machine_failure(format!("{} failed: {error}", self.name(self.rank))),
        }
    }

    /// A link to each other rank. Its heartbeats start at once, since the peer may already be waiting for us.
    fn connect(&self, run: &Run, watch: &Arc<Watch>) -> Result<Vec<Option<Arc<Link>>>, Error> {
        let mut links = vec![None; self.hosts.len()];
        let mut hearts = Vec::new();
        let met = meet(self, &run.options.cancel, |peer, socket| {
            let open = || {
                let link = Arc::new(Link::new(socket, self.name(peer), self.timeout, watch.clone())?);
                links[peer] = Some(link.clone());
                thread::Builder::new().name(format!("tstate-heart-{peer}")).spawn(move || link.keep_alive())
            };
            open().map(|heart| hearts.push(heart)).map_err(|cause| self.cannot_start(&cause))
        });
        met.map(|()| links).inspect_err(|error| {
            let cancelled =
                || machine_failure(format!("{} was cancelled before the search began", self.name(self.rank)));
            watch.fail(if run.options.cancel.is_cancelled() { cancelled() } else { error.clone() });
            // They tell the peers why, which must happen before the process exits.
            hearts.into_iter().for_each(|heart| _ = heart.join());
        })
    }
}

/// All that the processes must have in common. Threads, memory, spilling and the limit on time are each one's own.
fn terms(run: &Run, plan: &Plan) -> Vec<(String, String)> {
    let options = run.options;
    let limit = |limit: Option<u64>| limit.map(|limit| limit.to_string()).unwrap_or_default();
    let settings = [
        ("limit on states", limit(options.max_states)),
        ("limit on depth", limit(options.max_depth)),
        ("setting for the last level", options.skip_last_level.to_string()),
        ("keep-going setting", options.keep_going.to_string()),
        ("use of checkpoints", options.checkpoint.directory.is_some().to_string()),
        ("resume setting", options.checkpoint.resume.to_string()),
        ("use of a visitor", plan.exhaustive.to_string()),
    ];
    run.identity(plan).into_iter().chain(settings).map(|(what, value)| (what.into(), value)).collect()
}

fn agree(peers: &dyn Peers, mine: &[(String, String)]) -> Result<(), Error> {
    let all = peers.exchange(vec![serde_json::to_vec(mine).map_err(garbled)?; peers.count()])?;
    let read = |bytes: &Vec<u8>| serde_json::from_slice::<Vec<(String, String)>>(bytes).map_err(garbled);
    let first = read(&all[0])?;
    for (rank, bytes) in all.iter().enumerate() {
        let other = read(bytes)?;
        let [ours, theirs] = [&first, &other].map(|terms| terms.iter().cloned().collect::<BTreeMap<_, _>>());
        if let Some((what, _)) = first.iter().chain(&other).find(|(what, _)| ours.get(what) != theirs.get(what)) {
            let [ours, theirs] = [ours, theirs].map(|terms| match terms.get(what).filter(|value| !value.is_empty()) {
                Some(value) => format!("`{value:.200}`"),
                None => "none".into(),
            });
            return Err(bad_input(format!("rank {rank} and rank 0 differ in their {what}: {theirs} against {ours}")));
        }
    }
    Ok(())
}

fn usage(peers: &Dataflow, peak_memory_bytes: u64, bytes_sent: u64) -> Result<Vec<Usage>, Error> {
    let all = peers.finish(serde_json::to_vec(&[peak_memory_bytes, bytes_sent]).map_err(garbled)?)?;
    let usage = |[peak_memory_bytes, bytes_sent]: [u64; 2]| Usage { peak_memory_bytes, bytes_sent };
    all.iter().map(|bytes| serde_json::from_slice(bytes).map(usage).map_err(garbled)).collect()
}

fn garbled(cause: serde_json::Error) -> Error {
    machine_failure(format!("a peer sent a message that this process cannot read: {cause}"))
}

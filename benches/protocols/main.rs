//! One checker on one of Stateright's examples: `protocols CHECKER EXAMPLE SIZE THREADS`. `cargo measure actors` runs it.

mod own_paxos;

use std::error::Error;
use std::fmt::Debug;
use std::hash::Hash;
use std::mem::ManuallyDrop;

use serde_json::{Value, json};
use stateright::{Checker, Model};
use tstate::{Explorer, Store, System, Verdict};
use tstate_stateright::Adapter;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A module of an example's own code, in which `run` can see the private model.
macro_rules! example {
    ($module:ident, $file:literal, |$checker:ident, $size:ident| $run:expr) => {
        #[allow(unused, clippy::all)]
        mod $module {
            include!(concat!(env!("OUT_DIR"), "/", $file));

            pub fn run($checker: &crate::Contender, $size: usize) -> crate::Result<serde_json::Value> {
                $run
            }
        }
    };
}

/// An example of a register, on this many servers.
macro_rules! register {
    ($module:ident, $file:literal, $configuration:ident, $servers:literal) => {
        example!($module, $file, |checker, client_count| {
            let network = Network::new_unordered_nonduplicating([]);
            let model = $configuration { client_count, server_count: $servers, network }.into_model();
            match &*checker.name {
                "actors" => checker.explore(tstate_stateright::Actors::new(model)),
                "history" => checker.explore(tstate_stateright::Actors::new(model).reads_only_history("linearizable")),
                _ => checker.run(model),
            }
        });
    };
}

example!(two_phase, "2pc.rs", |checker, size| checker.run(TwoPhaseSys { rms: 0..size }));
register!(paxos, "paxos.rs", PaxosModelCfg, 3);
register!(single_copy, "single-copy-register.rs", SingleCopyModelCfg, 1);
register!(quorum, "linearizable-register.rs", AbdModelCfg, 2);

struct Contender {
    name: String,
    threads: usize,
}

impl Contender {
    fn run<M>(&self, model: M) -> Result<Value>
    where
        M: Model<State: Clone + Debug + PartialEq + Hash + Send + Sync, Action: Clone + Debug + PartialEq + Send>,
        M: Send + Sync + 'static,
    {
        match &*self.name {
            "bfs" => Ok(finish(model.checker().threads(self.threads).spawn_bfs())),
            "dfs" => Ok(finish(model.checker().threads(self.threads).spawn_dfs())),
            "adapter" | "fingerprints" => self.explore(Adapter::new(model)),
            name => Err(format!("`{name}` cannot run this example").into()),
        }
    }

    /// Checks every property, and finds the trace of each goal.
    fn explore(&self, system: impl System) -> Result<Value> {
        // Like Stateright's tables, the system's are left for the process's end to free.
        let system = ManuallyDrop::new(system);
        let store = if self.name == "fingerprints" { Store::Fingerprint } else { Store::Exact };
        let report = Explorer::new(&*system).keep_going().store(store).threads(self.threads).run()?;
        assert!(
            report.properties().iter().all(|found| matches!(found.verdict(), Verdict::Holds | Verdict::ProbablyHolds))
        );
        Ok(json!({ "states": report.states(), "edges": report.edges(), "accounted_bytes": report.peak_memory_bytes() }))
    }
}

fn finish<M: Model<State: Debug, Action: Debug>>(checker: impl Checker<M>) -> Value
where
    M::State: Clone + PartialEq,
    M::Action: Clone + PartialEq,
{
    let checker = ManuallyDrop::new(checker.join());
    checker.assert_properties();
    json!({ "states": checker.unique_state_count() })
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [name, example, size, threads] = &arguments[..] else {
        return Err("usage: protocols CHECKER EXAMPLE SIZE THREADS".into());
    };
    let checker = Contender { name: name.clone(), threads: threads.parse()? };
    let size = size.parse()?;
    let output = match &**example {
        "paxos" if name == "own" => checker.explore(own_paxos::actors(size)),
        "paxos" => paxos::run(&checker, size),
        "2pc" => two_phase::run(&checker, size),
        "single-copy-register" => single_copy::run(&checker, size),
        "linearizable-register" => quorum::run(&checker, size),
        _ => Err(format!("there is no example `{example}`").into()),
    };
    println!("{}", output?);
    Ok(())
}

//! One checker on one model, in a process of its own. Every checker runs the same model code and the same invariant.

use std::fmt::Debug;
use std::hash::Hash;
use std::mem::ManuallyDrop;
use std::sync::Mutex;
use std::time::Instant;

use clap::ValueEnum;
use rayon::prelude::*;
use serde_json::{Value, json};
use stateright::{Checker, Model, Property};
use tstate::internal::{outcome_of, successors_into};
use tstate::{Explorer, Store, System};
use tstate_analysis::digraph::Digraph;
use tstate_models::chain::Chain;
use tstate_models::filter::{self, Filter};
use tstate_models::paxos::{self, Paxos};
use tstate_models::paxos_commit::{self, PaxosCommit};
use tstate_models::two_phase::{self, TwoPhase};
use tstate_stateright::Adapter;

use crate::standard_paxos_commit::{self, StandardPaxosCommit};
use crate::stateright_models::{Philosophers, election};
use crate::{Result, phases, plain};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Contender {
    Exact,
    Fingerprint,
    /// The exact store, with one state of each symmetry class.
    Symmetry,
    Plain,
    StaterightBfs,
    StaterightDfs,
    /// `succ` and the invariant on every state, storing nothing.
    Floor,
    /// Attractors by a hash map and petgraph.
    Petgraph,
    /// The component pass alone.
    Components,
    /// Every phase in turn, each with its time.
    Phases,
}

pub fn run(contender: Contender, model: &str, threads: usize) -> Result<()> {
    let child = Child { contender, threads };
    let output = match model {
        _ if contender == Contender::Phases => phases::run(model, threads),
        "two-phase:3" => child.run(TwoPhase::<3>, two_phase::State::is_consistent),
        "two-phase:7" => child.run(TwoPhase::<7>, two_phase::State::is_consistent),
        "two-phase:8" => child.run(TwoPhase::<8>, two_phase::State::is_consistent),
        "two-phase:9" => child.run(TwoPhase::<9>, two_phase::State::is_consistent),
        "two-phase:10" => child.run(TwoPhase::<10>, two_phase::State::is_consistent),
        "filter:4" => child.run(Filter::<4>, filter::State::is_exclusive),
        "filter:5" => child.run(Filter::<5>, filter::State::is_exclusive),
        "paxos:3,2" => child.run(Paxos::new(3, 2), paxos::State::agrees),
        "paxos:4,1" => child.run(Paxos::new(4, 1), paxos::State::agrees),
        "paxos-commit:2,3,2" => child.run(PaxosCommit::new(2, 3, 2), paxos_commit::State::is_consistent),
        "standard-paxos-commit:2,3,2" => {
            child.run(StandardPaxosCommit::new(2, 3, 2), standard_paxos_commit::State::is_consistent)
        }
        "chain:5000000" => child.run(Chain::new(5_000_000), |_| true),
        _ => match model.split_once(':') {
            Some(("philosophers", seats)) => child.run_stateright(Philosophers(seats.parse()?)),
            Some(("election", nodes)) => child.run_stateright(election(nodes.parse()?)),
            _ => Err(format!("`{model}` cannot run in this process").into()),
        },
    };
    println!("{}", output?);
    Ok(())
}

struct Child {
    contender: Contender,
    threads: usize,
}

/// What the peers ask of a state.
pub trait PeerState: Clone + Debug + Eq + Hash + Send + Sync + 'static {}
impl<S: Clone + Debug + Eq + Hash + Send + Sync + 'static> PeerState for S {}

impl Child {
    /// A Stateright model, on Stateright or else through the adapter.
    fn run_stateright<M>(&self, model: M) -> Result<Value>
    where
        M: Model<State: Clone + Debug + PartialEq + Hash + Send + Sync, Action: Clone + Debug + PartialEq + Send>,
        M: Send + Sync + 'static,
    {
        let states = match self.contender {
            Contender::StaterightBfs => finish(model.checker().threads(self.threads).spawn_bfs()),
            Contender::StaterightDfs => finish(model.checker().threads(self.threads).spawn_dfs()),
            _ => {
                // Like Stateright's tables, the adapter's are left for the process's end to free.
                let adapter = ManuallyDrop::new(Adapter::new(model));
                adapter.explorer().threads(self.threads).run()?.assert_holds().states()
            }
        };
        Ok(json!({ "states": states }))
    }

    fn run<S, F>(&self, system: S, invariant: F) -> Result<Value>
    where
        S: System<State: PeerState> + Send + 'static,
        F: Fn(&S::State) -> bool + Copy + Send + Sync + 'static,
    {
        let explorer = || Explorer::new(&system).threads(self.threads).invariant("invariant", invariant);
        let pool = || rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        Ok(match self.contender {
            Contender::Exact | Contender::Fingerprint => {
                let store = if self.contender == Contender::Exact { Store::Exact } else { Store::Fingerprint };
                let report = explorer().store(store).run()?;
                let timing = outcome_of(report.assert_holds()).timing;
                json!({ "states": report.states(), "edges": report.edges(), "buffer_bytes": timing.buffer_bytes })
            }
            Contender::Symmetry => json!({ "states": explorer().symmetry().run()?.assert_holds().states() }),
            Contender::Plain => pool()?.install(|| plain::explore(&system, invariant)),
            Contender::Phases => unreachable!("it has models of its own"),
            Contender::Petgraph => plain::attractors(&system),
            Contender::StaterightBfs | Contender::StaterightDfs => {
                self.run_stateright(AsStateright(system, invariant))?
            }
            Contender::Floor => {
                let states = Mutex::new(Vec::new());
                explorer()
                    .visit(|state| states.lock().expect("no visit panics").push(state.clone()))
                    .run()?
                    .assert_holds();
                let states = states.into_inner()?;
                let pool = pool()?;
                let start = Instant::now();
                let expand = |buffer: &mut Vec<_>, state| {
                    assert!(invariant(state));
                    successors_into(&system, state, buffer);
                    std::hint::black_box(buffer).len()
                };
                let edges: usize = pool.install(|| states.par_iter().map_init(Vec::new, expand).sum());
                json!({ "states": states.len(), "edges": edges, "timed_seconds": start.elapsed().as_secs_f64() })
            }
            Contender::Components => {
                let graph: Digraph = plain::digraph(&system);
                let pool = pool()?;
                let budget = tstate_core::Budget::unlimited();
                let start = Instant::now();
                let components = pool.install(|| tstate_analysis::components::components(&graph, &budget));
                let count = components.map_err(tstate::Error::from)?.count();
                let seconds = start.elapsed().as_secs_f64();
                json!({ "states": graph.vertex_count(), "components": count, "timed_seconds": seconds })
            }
        })
    }
}

fn finish<M: Model>(checker: impl Checker<M>) -> u64 {
    let checker = ManuallyDrop::new(checker.join());
    assert!(checker.is_done());
    checker.unique_state_count() as u64
}

/// An action is the successor itself, so that Stateright does the model's work once, as the others do.
struct AsStateright<S, F>(S, F);

impl<S: System<State: PeerState>, F: Fn(&S::State) -> bool> Model for AsStateright<S, F> {
    type State = S::State;
    type Action = S::State;

    fn init_states(&self) -> Vec<S::State> {
        tstate::initial_states(&self.0)
    }

    fn actions(&self, state: &S::State, actions: &mut Vec<S::State>) {
        successors_into(&self.0, state, actions);
    }

    fn next_state(&self, _: &S::State, action: S::State) -> Option<S::State> {
        Some(action)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("invariant", |model: &Self, state| model.1(state))]
    }
}

//! Formulas on graphs that are on disk, or shared among several ranks.

use std::sync::{Barrier, Mutex};

use fastrand::Rng;
use tstate::{Error, Explorer, Report, Stop, Verdict};
use tstate_core::outcome::Outcome;
use tstate_core::peers::Peers;
use tstate_core::search::{Cluster, Plan};

use crate::oracle::{check_lasso, with_fair_run};
use crate::random::{Generator, random_graph, verdict};
use crate::scale::{Wheels, explorer};

/// A rank on a thread, which leaves its messages on a board that all can read.
struct Rank<'a> {
    number: usize,
    board: &'a [Mutex<Vec<Vec<u8>>>],
    barrier: &'a Barrier,
}

impl Peers for Rank<'_> {
    fn rank(&self) -> usize {
        self.number
    }

    fn count(&self) -> usize {
        self.board.len()
    }

    fn exchange(&self, outgoing: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Error> {
        *self.board[self.number].lock().unwrap() = outgoing;
        self.barrier.wait();
        let incoming = self.board.iter().map(|row| std::mem::take(&mut row.lock().unwrap()[self.number])).collect();
        self.barrier.wait();
        Ok(incoming)
    }

    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

impl Cluster for Rank<'_> {
    fn share(
        &self,
        _: &tstate_core::Run,
        _: &Plan,
        search: &mut dyn FnMut(&dyn Peers) -> Result<Outcome, Error>,
    ) -> Result<Outcome, Error> {
        search(self)
    }
}

/// The report of each of `count` ranks.
fn shared(count: usize, run: impl Fn(&Rank) -> Report<u32> + Sync) -> Vec<Report<u32>> {
    let board: Vec<_> = (0..count).map(|_| Mutex::default()).collect();
    let barrier = Barrier::new(count);
    let ranks: Vec<_> = (0..count).map(|number| Rank { number, board: &board, barrier: &barrier }).collect();
    std::thread::scope(|scope| {
        let threads: Vec<_> = ranks.iter().map(|rank| scope.spawn(|| run(rank))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn verdicts(report: &Report<u32>) -> Vec<Verdict> {
    report.properties().iter().map(|found| found.verdict()).collect()
}

#[test]
fn sweeps_agree_with_the_oracle_on_disk_and_on_a_cluster() {
    let directory = tempfile::tempdir().unwrap();
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let (graph, count) = random_graph(random);
        let mut generator = Generator { graph: &graph, count, random };
        let formulas = [2, 3].map(|size| generator.ltl(size));
        let bits = [32, 1, 2][seed as usize % 3];
        let explorer = || {
            formulas.iter().fold(graph.explorer().vertex_bits(bits), |all, (text, _)| all.ltl(text.to_string(), text))
        };
        let reports = match seed % 2 {
            0 => vec![explorer().streamed().spill(directory.path()).run().unwrap()],
            _ => shared(2 + usize::from(seed % 8 == 1), |rank| explorer().share_with(rank).run().unwrap()),
        };
        assert!(reports.iter().all(|report| verdicts(report) == verdicts(&reports[0])), "seed {seed}");
        for ((formula, path), found) in formulas.iter().zip(reports[0].properties()) {
            let breaking = with_fair_run(&graph, count, graph.stutter, &path.clone().negated());
            let holds = !graph.initial.iter().any(|state| breaking.contains(state));
            assert_eq!(found.verdict(), verdict(holds), "seed {seed}: {formula} in {graph:?}");
            let lasso = found.trace().map(|trace| check_lasso(&graph, path, trace));
            assert_eq!(lasso, (!holds).then_some(Ok(())), "seed {seed}: {formula} in {graph:?}");
        }
    }
}

fn wheel_formulas(wheels: &Wheels) -> Explorer<'_, Wheels> {
    explorer(wheels).threads(2).weak_fair("turn(*)").ltl("holds", "G (away -> F home)").ltl("violated", "F G home")
}

fn assert_named_verdicts(report: &Report<u32>, wheels: &Wheels) {
    assert!(report.properties().iter().all(|found| found.verdict().to_string() == found.name()), "{report}");
    let lasso = report.assert_violated("violated");
    tstate::SavedTrace::new(lasso).replay(wheels).unwrap();
    let cycle = &lasso.steps()[lasso.loop_start().unwrap() + 1..];
    assert!((0..4).all(|wheel| cycle.iter().any(|step| step.action().unwrap().process() == Some(wheel))));
}

#[test]
fn a_graph_that_does_not_fit_is_spilled() {
    let wheels = Wheels { count: 4, size: 10 };
    let directory = tempfile::tempdir().unwrap();
    let explorer = || wheel_formulas(&wheels).ctl("holds", "AG AF home").memory_limit_bytes(400 << 10);
    assert_eq!(explorer().run().unwrap().stopped_by(), Some(Stop::Memory));
    assert_named_verdicts(&explorer().spill(directory.path()).run().unwrap(), &wheels);
}

#[test]
fn a_graph_that_outgrows_its_vertices_gives_the_same_report_as_any_on_a_tape() {
    let wheels = Wheels { count: 4, size: 10 };
    let directory = tempfile::tempdir().unwrap();
    let explorer = || wheel_formulas(&wheels).ctl("holds", "AG AF home").ctl("holds", "EX EF away");
    let expected = explorer().streamed().run().unwrap();
    assert_named_verdicts(&expected, &wheels);
    // With 13 bits the first page is narrow, and the last is wide.
    for wide in [
        explorer().vertex_bits(13).spill(directory.path()),
        explorer().vertex_bits(10).threads(1),
        explorer().vertex_bits(11),
    ] {
        assert_eq!(wide.run().unwrap().to_string(), expected.to_string());
    }
    let on_two = |bits| shared(2, |rank| wheel_formulas(&wheels).vertex_bits(bits).share_with(rank).run().unwrap());
    let wide = on_two(11);
    assert_named_verdicts(&wide[0], &wheels);
    assert_eq!(wide[0].to_string(), on_two(32)[0].to_string());
}

#[test]
fn a_limit_on_one_rank_ends_all_of_them() {
    let wheels = Wheels { count: 4, size: 6 };
    let run = |bytes: u64| {
        shared(2, |rank| {
            let budget = tstate::Budget::new(None, tstate::Cancel::new(), Some(1 << 30));
            // The first state that is judged takes most of this rank's memory away.
            let taken = Mutex::new(None);
            let squeeze = |_: &u32| {
                let rest = budget.available_bytes().saturating_sub(bytes);
                taken.lock().unwrap().get_or_insert_with(|| budget.reserve(rest * rank.number as u64));
                true
            };
            let explorer = wheel_formulas(&wheels).proposition("squeeze", squeeze).ltl("holds", "G squeeze");
            explorer.within(&budget).share_with(rank).run().unwrap()
        })
    };
    assert_named_verdicts(&run(1 << 30)[0], &wheels);
    for report in run(1 << 10) {
        assert_eq!((report.stopped_by(), verdicts(&report)), (Some(Stop::Memory), vec![Verdict::Unknown; 3]));
    }
}

//! Whatever goes wrong on one rank is an error on all, and what only looks wrong is not.

use std::io::Write;
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::time::Duration;

use tstate::{ErrorKind, Explorer, Store};
use tstate_cluster::{Cluster, OnCluster};

use crate::ranks::{Reported, Transport::Sockets, each, free_hosts, impatient, member, run};
use crate::web::Web;

const WEB: Web = Web { seed: 3, nodes: 20_000, wide: false };

fn count_on(cluster: &Cluster) -> Reported<Web> {
    Explorer::new(&WEB).threads(1).on_cluster(cluster).count()
}

#[track_caller]
fn assert_all_fail(results: impl IntoIterator<Item = Reported<Web>>, kind: ErrorKind, words: &[&str]) {
    for error in results.into_iter().map(Result::unwrap_err) {
        assert!(error.kind() == kind && words.iter().all(|word| error.message().contains(word)), "{error:?}");
    }
}

#[test]
fn a_model_that_panics_on_one_rank_fails_all() {
    let results = run(Sockets, 3, &WEB, |explorer, rank| {
        explorer.invariant("calm", move |node| rank != 2 || node.id % 100 != 99 || panic!("out of cheese"))
    });
    assert_all_fail(results, ErrorKind::Machine, &["rank 2", "out of cheese", "in state"]);
}

#[test]
fn a_callback_that_panics_unwinds_and_fails_the_others() {
    let hosts = free_hosts(2);
    let mut results = each(0..2, |rank| {
        let cluster = member(&hosts, rank);
        let slow = Once::new();
        let explorer = Explorer::new(&WEB).threads(1).on_cluster(&cluster).progress(|_| assert_eq!(rank, 0));
        let explorer = explorer.visit(|_| slow.call_once(|| std::thread::sleep(Duration::from_millis(200))));
        catch_unwind(AssertUnwindSafe(|| explorer.count())).ok()
    });
    assert!(results[1].is_none());
    assert_all_fail([results.remove(0).unwrap()], ErrorKind::Machine, &["rank 1", "panicked"]);
}

#[test]
fn a_disk_that_fails_on_one_rank_fails_all() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("tstate-checkpoint.part-1-1")).unwrap();
    let results = run(Sockets, 3, &WEB, |explorer, _| explorer.checkpoint(directory.path()).max_states(100));
    assert_all_fail(results, ErrorKind::Machine, &["rank 1", "part-1-1"]);
}

#[test]
fn ranks_that_find_different_checkpoints_are_refused() {
    let directories = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for (directory, states) in directories.iter().zip([100, 5000]) {
        assert!(!Explorer::new(&WEB).checkpoint(directory.path()).max_states(states).run().unwrap().is_complete());
    }
    let results = run(Sockets, 2, &WEB, |explorer, rank| explorer.checkpoint(directories[rank].path()).resume());
    assert_all_fail(results, ErrorKind::Input, &["different checkpoints"]);
}

#[test]
fn a_complete_checkpoint_differs_from_none() {
    let directories = [(); 2].map(|()| tempfile::tempdir().unwrap());
    assert!(Explorer::new(&WEB).checkpoint(directories[0].path()).run().unwrap().is_complete());
    std::fs::write(directories[1].path().join("tstate-checkpoint.lock"), "").unwrap();
    let results = run(Sockets, 2, &WEB, |explorer, rank| explorer.checkpoint(directories[rank].path()).resume());
    assert_all_fail(results, ErrorKind::Input, &["different checkpoints"]);
}

#[test]
fn a_difference_is_named() {
    for what in ["store", "limit on depth", "limit on states", "keep-going setting", "property set"] {
        let results = run(Sockets, 3, &WEB, |explorer, rank| match what {
            _ if rank != 1 => explorer,
            "store" => explorer.store(Store::Fingerprint),
            "limit on depth" => explorer.max_depth(3),
            "limit on states" => explorer.max_states(3),
            "keep-going setting" => explorer.keep_going(),
            _ => explorer.deadlock_free(),
        });
        assert_all_fail(results, ErrorKind::Input, &["rank 1 and rank 0", what]);
    }
    let hosts = free_hosts(3);
    let results = each(0..2, |rank| {
        Explorer::new(&Web { seed: 3 * rank as u64, ..WEB }).on_cluster(&member(&hosts[..2], rank)).run()
    });
    assert_all_fail(results, ErrorKind::Input, &["model behaviour"]);
    let results = each(0..2, |rank| count_on(&member(&hosts[..2 + rank], rank)));
    assert_all_fail(results, ErrorKind::Input, &["lists 2", "lists 3"]);
}

#[test]
fn a_missing_rank_is_named() {
    each(0..3, |absent| {
        let hosts = free_hosts(3);
        let results = each((0..3).filter(|&rank| rank != absent), |rank| count_on(&impatient(member(&hosts, rank))));
        assert_all_fail(results, ErrorKind::Machine, &[&format!("rank {absent} ({}) did not join", hosts[absent])]);
    });
}

#[test]
fn a_rank_may_be_busy_for_longer_than_the_timeout() {
    let hosts = free_hosts(2);
    let states = each(0..2, |rank| {
        let cluster = impatient(member(&hosts, rank));
        let slow = Once::new();
        let nap = || std::thread::sleep(Duration::from_secs(5 * rank as u64));
        Explorer::new(&WEB).on_cluster(&cluster).visit(|_| slow.call_once(nap)).count().unwrap().states()
    });
    assert_eq!(states, [Explorer::new(&WEB).count().unwrap().states(); 2]);
}

#[test]
fn strangers_neither_end_nor_stall_a_run() {
    let hosts = free_hosts(2);
    let states = each(0..2, |rank| {
        let connect = || loop {
            match TcpStream::connect(&hosts[0]) {
                Ok(socket) => break socket,
                Err(_) => std::thread::sleep(Duration::from_millis(5)),
            }
        };
        let mut silent = Vec::new();
        if rank == 1 {
            silent.extend(std::iter::repeat_with(connect).take(100));
            connect().write_all(&b"GET / HTTP/1.1\r\n".repeat(20)).unwrap();
            let impostor = count_on(&Cluster::new(&hosts, 1, "another secret").unwrap());
            assert_all_fail([impostor], ErrorKind::Machine, &["rank 0", "another secret"]);
        }
        count_on(&member(&hosts, rank)).unwrap().states()
    });
    assert_eq!(states, [Explorer::new(&WEB).count().unwrap().states(); 2]);
}

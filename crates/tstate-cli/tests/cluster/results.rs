//! A cluster answers as one process does, or says why it cannot.

use std::io::Write;
use std::net::TcpStream;

use crate::ranks::{Process, Site, report, wait_until};

#[test]
fn two_and_three_processes_give_the_results_and_traces_of_one() {
    for (count, line) in [
        (2, "explore two-phase:5"),
        (3, "check two-phase:4 --store fingerprint"),
        (2, "check two-phase:4 --invariant rm[2]!=Committed --reachable rm[0]==Aborted --keep-going"),
        (3, "check filter:3 --deadlock --max-depth 7"),
        (3, "check chain:30 --deadlock"),
        (3, "explore two-phase:5 --symmetry"),
        (2, "check two-phase:4 --symmetry --invariant !enabled(commit)"),
    ] {
        let site = Site::new(count);
        let line = format!("{line} --json");
        let alone = site.start(&line).end();
        let shared = report(site.all(&line));
        assert_eq!(shared.essence(), alone.essence(), "{line}");
        assert_eq!(site.start(&format!("{line} --processes {count}")).end().essence(), alone.essence(), "{line}");
        let sent = shared.json()["processes"].as_array().unwrap().iter().filter(|p| p["bytes_sent"] != 0).count();
        assert_eq!(sent, count);
    }
}

#[test]
fn a_checkpoint_of_three_processes_resumes_on_two() {
    let site = Site::new(3);
    let line = "check two-phase:5 --json";
    let cut = report(site.all(&format!("{line} --checkpoint saved --max-states 3000")));
    assert_eq!((cut.status, &cut.json()["states"]), (Some(3), &3000.into()));
    let resumed = site.start(&format!("{line} --checkpoint saved --resume --processes 2")).end();
    assert_eq!(resumed.json()["resumed"], true);
    assert_eq!(resumed.essence(), site.start(line).end().essence());
}

#[test]
fn one_cluster_serves_every_search_of_a_sweep() {
    let runs = Site::new(1).start("sweep two-phase:2..4 --json --processes 3").end().json()["runs"].take();
    assert_eq!([0, 1, 2].map(|run| runs[run]["states"].as_u64()), [56, 288, 1568].map(Some));
}

#[cfg(target_os = "linux")]
#[test]
fn the_memory_limit_covers_the_connections() {
    const BUDGET_KIB: u64 = 36 << 10;
    let site = Site::new(4);
    let mut ranks = site.all(&format!("explore two-phase:10 --json --quiet --memory {BUDGET_KIB}KiB"));
    let mut peak_kib = 0;
    wait_until("rank 0 ends", || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", ranks[0].child.id())).unwrap_or_default();
        let mark = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak_kib = mark.unwrap_or(peak_kib);
        ranks[0].child.try_wait().unwrap().is_some()
    });
    assert!((1..=BUDGET_KIB).contains(&peak_kib), "the peak was {peak_kib} KiB");
    let json = report(ranks).json();
    assert!(json["stopped_by"] == "memory" && json["states"].as_u64() > Some(100_000), "{json}");
}

#[test]
fn only_rank_0_writes_files() {
    for line in ["check chain:3 --invariant state<2 --save-trace", "sweep two-phase:2..3 --symmetry --csv --html"] {
        let site = Site::new(2);
        report([0, 1].map(|rank| site.rank(rank, &format!("{line} of-{rank}"))).into());
        assert_eq!(["of-0", "of-1"].map(|name| site.path(name).exists()), [true, false], "{line}");
    }
}

#[test]
fn slurm_gives_the_rank() {
    let site = Site::new(2);
    let line = "explore two-phase:3 --hosts hosts --secret-file secret";
    let ranks = ["0", "1"].map(|rank| Process::start(site.command(line).env("SLURM_PROCID", rank)));
    let text = report(ranks.into()).stdout;
    assert!(text.contains("288 states") && text.contains("2 processes held"), "{text}");
    site.start(line).end().fails(2, &["--rank"]);
    site.rank(2, "explore two-phase:3").end().fails(2, &["no rank 2"]);
}

#[test]
fn stray_connections_change_nothing() {
    let site = Site::new(2);
    let line = "explore two-phase:3 --json";
    let first = site.rank(0, line);
    wait_until("rank 0 listens", || TcpStream::connect(&site.hosts[0]).is_ok());
    let _silent = TcpStream::connect(&site.hosts[0]).unwrap();
    TcpStream::connect(&site.hosts[0]).unwrap().write_all(&[0xff; 500]).unwrap();
    assert_eq!(report(vec![first, site.rank(1, line)]).json()["states"], 288);
}

#[test]
fn a_different_model_is_named() {
    let site = Site::new(3);
    let ranks = [(0, 3), (1, 3), (2, 4)].map(|(rank, size)| site.rank(rank, &format!("check two-phase:{size}")));
    ranks.into_iter().for_each(|rank| rank.end().fails(2, &["rank 2 and rank 0 differ in their model"]));
}

#[test]
fn what_needs_the_whole_graph_is_refused_by_name() {
    let site = Site::new(2);
    for (command, name) in [
        ("attractors", "graph analysis"),
        ("cycles", "graph analysis"),
        ("symmetries", "graph analysis"),
        ("check --ctl true", "CTL"),
        ("check --ltl true --early", "lassos early"),
        ("check --ctl true", "CTL"),
        ("simulate", "simulation"),
    ] {
        site.rank(1, &format!("{command} two-phase:3")).end().fails(2, &[name, "cluster"]);
    }
}

//! A run that is cut short never ends as a success.

use std::io::Read;

use serde_json::json;

use crate::harness::{Desk, Ran, has};

#[test]
fn each_limit_is_named() {
    let limits = [
        ("--max-states 1000", "max-states"),
        ("--max-depth 1000", "max-depth"),
        ("--memory 64KiB", "memory"),
        ("--memory 64KiB --spill disk", "memory"),
        ("--timeout 0s", "time"),
    ];
    for (limit, name) in limits {
        let report = Desk::new().json(&format!("check chain:1000001 --invariant 'state < 1000000' {limit}"), 3);
        has(&report, json!({"complete": false, "stopped_by": name}));
        assert_eq!(report["properties"][0]["verdict"], "unknown");
    }
    let unlimited = Desk::new().run("check chain:1000001 --invariant 'state < 1000000'", 1);
    unlimited.prints(&["trace of 1,000,000 steps"]);
}

#[test]
fn a_budget_below_the_process_stops_every_command() {
    for command in ["explore", "check", "attractors", "cycles", "symmetries", "simulate"] {
        has(&Desk::new().json(&format!("{command} chain:1 --memory 1KiB"), 3), json!({"stopped_by": "memory"}));
    }
}

#[test]
fn a_violation_outranks_a_limit() {
    let report = Desk::new().json("check robot --keep-going --max-depth 6", 1);
    has(&report, json!({"stopped_by": "max-depth", "states": 28}));
}

#[cfg(target_os = "linux")]
#[test]
fn the_budget_bounds_the_whole_process() {
    const BUDGET_KIB: u64 = 24 << 10;
    let desk = Desk::new();
    let mut child = desk.command(&format!("explore paxos:4,2 --memory {BUDGET_KIB}KiB --threads 3")).spawn().unwrap();
    let status = format!("/proc/{}/status", child.id());
    let mut peak_kib = 0;
    while child.try_wait().unwrap().is_none() {
        let text = std::fs::read_to_string(&status).unwrap_or_default();
        let mark = text.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak_kib = mark.unwrap_or(peak_kib);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert!((1..=BUDGET_KIB).contains(&peak_kib), "the peak was {peak_kib} KiB");
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!(ran.status, Some(3));
    ran.prints(&["reached its memory budget", "try: --spill DIR", "try: --store fingerprint"]);
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    let desk = Desk::new();
    for (line, status) in [
        ("cycles filter:3 --json", 3),
        ("export two-phase:5", 0),
        ("check chain:99999 --invariant 'state < 99998' --json", 1),
    ] {
        let mut child = desk.command(line).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert!(ran.status == Some(status) && !ran.stderr.contains("error"), "{line}: {ran:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let desk = Desk::new();
    let full = std::fs::File::create("/dev/full").unwrap();
    let ran = Ran::from(desk.command("explore leader --json").stdout(full).output().unwrap());
    assert_eq!(ran.remarks(&["cannot write to standard output"]).status, Some(4));
    desk.run("export leader --format dot -o /dev/full", 4).remarks(&["cannot write /dev/full"]);
    let report = desk.json("check robot --save-trace /dev/full", 4);
    assert_eq!((&report["error"]["kind"], &report["stopped_by"]), (&json!("machine"), &json!("violation")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_ends_the_search() {
    let desk = Desk::new();
    let mut child = desk.command("explore robot --threads 1 --timeout 2m --html page").spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert!(desk.read("page").contains("cancelled"));
}

#[test]
fn a_long_list_of_traces_ends_at_a_limit() {
    const TEETH: u32 = 5000;
    let desk = Desk::new().graph((0..TEETH).flat_map(|link| [(link, link + 1), (link, TEETH + 1 + link)]));
    let report = desk.json("attractors g.aut --traces --timeout 1s", 3);
    assert!(report["stopped_by"] == "time" && report["truncated"] != false, "{}", report["stopped_by"]);

    let mut child = desk.command("attractors g.aut --traces --json").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));

    let report = desk.json("attractors g.aut --basins", 0);
    assert_eq!(report["attractors"][4000]["basin"], json!({"possible": 4002, "exclusive": 1, "inevitable": 1}));
}

#[test]
fn threads_give_way_to_a_small_budget() {
    let ran = Desk::new().run("explore two-phase:4 --threads 256 --memory 64MiB --json", 0);
    has(&ran.remarks(&["room for only 42 of the 256 threads"]).json(), json!({"threads": 42, "complete": true}));
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_budget_knows_of_ulimit_and_of_a_spill_into_memory() {
    use crate::harness::TSTATE;
    let limited = format!("-c 'ulimit -v 100000; exec \"$0\" attractors chain:1000000 --threads 2 --json' '{TSTATE}'");
    has(&Desk::of("sh").run(&limited, 3).json(), json!({"stopped_by": "memory"}));

    let mounts = std::fs::read_to_string("/proc/mounts").unwrap();
    if let Some(directory) = tempfile::tempdir_in("/dev/shm").ok().filter(|_| mounts.contains(" /dev/shm tmpfs ")) {
        Desk::new()
            .run(&format!("explore leader --spill '{}'", directory.path().display()), 0)
            .prints(&["itself in memory"]);
    }
}

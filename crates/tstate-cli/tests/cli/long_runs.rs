//! Signals, kills, full disks and resuming.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Desk, Ran, TSTATE, each, has};

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        sleep(Duration::from_millis(1));
    }
}

/// What must not depend on how the run was broken up.
fn answers(report: &Value) -> Vec<&Value> {
    ["states", "edges", "depth", "dead_ends", "complete", "properties", "coverage"].map(|field| &report[field]).into()
}

#[test]
fn a_signal_gives_the_partial_report_and_a_checkpoint() {
    for name in ["INT", "TERM", "USR1", "USR2", "XCPU"] {
        let desk = Desk::new();
        let line = "check robot --property outside-the-zone --checkpoint c --resume";
        let child = desk.command(&format!("{line} --json --timeout 2m")).spawn().unwrap();
        wait_until("the run began", || desk.path("c").exists());
        sleep(Duration::from_millis(200));
        signal(&child, name);
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!(ran.remarks(&["starting afresh"]).status, Some(3));
        let report = ran.json();
        has(&report, json!({"complete": false, "stopped_by": "cancelled"}));
        assert_eq!(report["properties"][0]["verdict"], "unknown");

        let depth = report["depth"].as_u64().unwrap() + 2;
        let resumed = desk.run(&format!("{line} --json --max-depth {depth}"), 3);
        has(&resumed.remarks(&["resuming"]).json(), json!({"states": (depth + 1) * (depth + 2) / 2, "resumed": true}));
    }
}

#[test]
fn a_second_interrupt_ends_a_process_that_is_stuck() {
    // Nobody reads this long trace, so the process blocks in writing it.
    let desk = Desk::new();
    let mut child = desk.command("check chain:99999 --invariant 'state < 99998' --json").spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    stdout.fill_buf().unwrap();
    wait_until("the process ended", || {
        signal(&child, "INT");
        sleep(Duration::from_millis(100));
        child.try_wait().unwrap().is_some()
    });
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_log_gets_plain_progress_lines() {
    let desk = Desk::new();
    let mut child = desk.command("explore robot --threads 1 --timeout 2m --json").spawn().unwrap();
    let line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    signal(&child, "TERM");
    assert!(line.starts_with("progress: ") && line.contains("states") && !line.contains('\x1b'), "{line}");
    has(&Ran::from(child.wait_with_output().unwrap()).json(), json!({"stopped_by": "cancelled"}));
}

#[test]
fn runs_killed_at_random_instants_resume_to_the_same_report() {
    const LINE: &str = "check two-phase:6 --property consistent --reachable all_committed --coverage";
    let expected = Desk::new().json(LINE, 0);
    let line = format!("{LINE} --json --checkpoint c --resume --timeout 2m");
    let mut kills = 0;
    for seed in 0..4 {
        let desk = Desk::new();
        let mut random = fastrand::Rng::with_seed(seed);
        let manifest = || std::fs::read(desk.path("c/tstate-checkpoint")).ok();
        for _ in 0..5 {
            let before = manifest();
            let options = format!("--threads {} --checkpoint-every {}ms", random.usize(1..8), random.u8(..4));
            let mut child = desk.command(&format!("{line} {options}")).spawn().unwrap();
            // Timed from a checkpoint, so that on a machine of any speed the kill falls among the writes.
            wait_until("it saved or ended", || manifest() != before || child.try_wait().unwrap().is_some());
            sleep(Duration::from_micros(random.u64(..40_000)));
            child.kill().unwrap();
            let ran = Ran::from(child.wait_with_output().unwrap());
            assert!(matches!(ran.status, None | Some(0)), "seed {seed}: {ran:?}");
            kills += u32::from(ran.status.is_none());
        }
        let report = desk.run(&format!("{line} --threads {}", random.usize(1..8)), 0).json();
        assert_eq!(answers(&report), answers(&expected), "seed {seed}");
    }
    assert!(kills > 0, "every run ended before it could be killed");
}

#[test]
fn a_spill_file_that_cannot_grow_is_a_failure_that_keeps_the_checkpoint() {
    const LINE: &str = "explore paxos:4,1 --checkpoint c --resume --threads 2";
    let desk = Desk::of("sh");
    desk.run(&format!("-c '\"$0\" {LINE} --max-depth 8' '{TSTATE}'"), 3);
    let limited = format!("ulimit -f 16; exec \"$0\" {LINE} --memory 16MiB --spill disk");
    desk.run(&format!("-c '{limited}' '{TSTATE}'"), 4).remarks(&["error:", "disk"]);
    assert_eq!(std::fs::read_dir(desk.path("disk")).map_or(0, Iterator::count), 0);

    let resumed = desk.run(&format!("-c '\"$0\" {LINE} --max-depth 10 --json' '{TSTATE}'"), 3).json();
    assert_eq!(resumed["resumed"], true);
    assert_eq!(answers(&resumed), answers(&Desk::new().json("explore paxos:4,1 --max-depth 10", 3)));
}

#[test]
fn liveness_after_a_resume_sees_a_loop_from_before_it() {
    // The loop closes beyond the first run's limit. One within it would be found at once.
    let desk = Desk::new().graph((0..50).map(|state| (state, state + 1)).chain([(20, 0)]));
    let line = "check g.aut --ltl 'F state == 50' --checkpoint c";
    has(&desk.json(&format!("{line} --max-depth 10"), 3), json!({"states": 11}));
    let report = desk.json(&format!("{line} --resume"), 1);
    has(&report, json!({"states": 51, "edges": 51, "resumed": true}));
    let lasso = &report["properties"][0]["trace"];
    assert_eq!(
        (each(&lasso["steps"], "/state/state"), &lasso["loop_start"]),
        (json!(Vec::from_iter((0..=20).chain([0]))), &json!(0))
    );
}

#[test]
fn a_checkpoint_is_neither_overwritten_nor_lent_to_another_model() {
    let desk = Desk::new();
    desk.run("explore chain:50 --checkpoint c --max-depth 5", 3).prints(&["try: --resume"]);
    desk.run("explore chain:50 --checkpoint c", 2).remarks(&["already holds one"]);
    desk.run("explore chain:51 --checkpoint c --resume", 2).remarks(&["model"]);
    desk.run("explore chain:50 --checkpoint c --resume --memory 1KiB", 3);
    has(&desk.json("explore chain:50 --checkpoint c --resume", 0), json!({"states": 50, "resumed": true}));
}

#[cfg(target_os = "linux")]
#[test]
fn a_hangup_ends_the_run_unless_it_is_ignored() {
    let desk = Desk::of("env");
    for (setting, stop) in [("default", "cancelled"), ("ignore", "time")] {
        let timeout = if stop == "time" { "1s" } else { "2m" };
        let line =
            format!("--{setting}-signal=HUP '{TSTATE}' explore robot --json --checkpoint {stop} --timeout {timeout}");
        let mut child = desk.command(&line).spawn().unwrap();
        wait_until("the run began", || desk.path(stop).exists() || child.try_wait().unwrap().is_some());
        if child.try_wait().unwrap().is_none() {
            signal(&child, "HUP");
        }
        has(&Ran::from(child.wait_with_output().unwrap()).json(), json!({"stopped_by": stop}));
    }
}

#[test]
fn the_manuals_slurm_script_passes_its_signal_on_and_requeues() {
    let manual = include_str!("../../../../docs/batch.md");
    let script = manual.split("```sh\n").find(|block| block.contains("#SBATCH")).unwrap().split("```").next().unwrap();
    let tools = format!(
        "tstate() {{ exec '{TSTATE}' explore robot --json --threads 1 --timeout 2m --checkpoint c --resume; }}
         scontrol() {{ echo \"$@\" > called; }}
         SLURM_JOB_ID=7\n"
    );
    for (name, requeues) in [("USR1", true), ("TERM", false)] {
        let desk = Desk::of("bash").file("job", tools.clone() + script);
        let child = desk.command("job").spawn().unwrap();
        wait_until("the run began", || desk.path("c").exists());
        sleep(Duration::from_millis(300));
        signal(&child, name);
        assert_eq!(child.wait_with_output().unwrap().status.code(), Some(3));
        has(&serde_json::from_str(&desk.read("result.json")).unwrap(), json!({"stopped_by": "cancelled"}));
        assert_eq!(std::fs::read_to_string(desk.path("called")).ok().as_deref(), requeues.then_some("requeue 7\n"));
    }
}

#[test]
fn an_output_that_is_cut_short_leaves_the_earlier_file() {
    let outputs =
        ["export chain:900 --format dot -o", "explore chain:9 --html", "check chain:99 --invariant !last --save-trace"];
    for line in outputs {
        let desk = Desk::of("sh").file("out", "earlier");
        desk.run(&format!("-c 'ulimit -f 1; exec \"$0\" {line} out' '{TSTATE}'"), 4).remarks(&["cannot write out"]);
        assert_eq!((desk.read("out"), desk.path("").read_dir().unwrap().count()), ("earlier".into(), 1), "{line}");
    }
}

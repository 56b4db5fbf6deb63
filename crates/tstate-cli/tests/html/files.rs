//! Asking for a page costs the user nothing else: no result, no report and no file.

use std::fs;

use serde_json::Value;

use crate::{Desk, LASSO, assert_says};

#[test]
fn the_printed_report_is_the_same_with_a_page() {
    let desk = Desk::new();
    // The robot's space is infinite, so only the early end of the search keeps it from the limit.
    for arguments in ["check robot --property visits-3-3 --max-depth 50", "check two-phase:3 --symmetry"] {
        let report = |more: &[&str]| {
            let arguments: Vec<_> = arguments.split(' ').chain(["--json"]).chain(more.iter().copied()).collect();
            let mut report: Value = serde_json::from_slice(&desk.run(&arguments).stdout).unwrap();
            (report["seconds"], report["memory_bytes"]) = (Value::Null, Value::Null);
            assert!(report["states"].is_u64(), "{report}");
            report
        };
        assert_eq!(report(&["--html", "page.html"]), report(&[]));
    }
}

#[test]
fn a_checkpoint_made_without_a_page_resumes_with_one() {
    let desk = Desk::new();
    let explore = ["explore", "two-phase:5", "--checkpoint", "saved"];
    assert_eq!(desk.run(&[&explore[..], &["--max-states", "100"]].concat()).status.code(), Some(3));
    assert_says(&desk.page(&[&explore[..], &["--resume"]].concat(), 0), &["8,832 states", "did not count actions"]);
}

#[test]
fn a_bad_destination_is_refused_before_the_run() {
    let desk = Desk::new().file("m.aut", LASSO);
    for path in ["missing/page.html", ".", &"long".repeat(100), "./m.aut"] {
        let output = desk.run(&["explore", "m.aut", "--html", path]);
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{path}");
        assert_says(&String::from_utf8_lossy(&output.stderr), &[&format!("cannot write {path}: ")]);
    }
    assert_eq!(fs::read_to_string(desk.path("m.aut")).unwrap(), LASSO);
    assert_eq!(desk.run(&["explore", "absent.aut", "--html", "page.html"]).status.code(), Some(2));
    assert!(!desk.path("page.html").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_does_not_lose_the_report() {
    let output = Desk::new().run(&["check", "two-phase:3", "--html", "/dev/full"]);
    assert_eq!(output.status.code(), Some(4));
    assert_says(&String::from_utf8_lossy(&output.stdout), &["holds: consistent"]);
    assert_says(&String::from_utf8_lossy(&output.stderr), &["cannot write /dev/full"]);
}

#[test]
fn a_failed_run_replaces_an_earlier_page() {
    let net = "<pnml><net id='n' type='http://www.pnml.org/version-2009/grammar/ptnet'><page id='g'>\
               <place id='p'><initialMarking><text>4294967294</text></initialMarking></place>\
               <transition id='t'/><arc id='a' source='t' target='p'/></page></net></pnml>";
    let desk = Desk::new().file("m.pnml", net).file("page.html", "all was well");
    assert_says(&desk.page(&["explore", "m.pnml"], 4), &["The run failed", "4294967295"]);
}

//! Murphi models on the command line.

use serde_json::json;

use crate::harness::{Desk, each, has};

const COUNTER: &str = "const TOP: 2; STEP: 1;
var x: 0..TOP;
startstate x := 0 end;
rule \"count\" x < TOP ==> x := x + STEP end;";

fn desk() -> Desk {
    Desk::new()
        .file("counter.m", COUNTER)
        .file("lock.MURPHI", include_str!("../../../../examples/murphi/lock_server.m"))
}

#[test]
fn a_model_is_checked_with_the_constants_given() {
    let desk = desk();
    let stuck = desk.json("check counter.m --const TOP=4", 1);
    assert_eq!(each(&stuck["properties"], "/name"), json!(["never-stuck"]));
    assert_eq!(stuck["properties"][0]["trace"]["steps"][4], json!({"action": "count", "state": {"x": 4}}));
    has(&desk.json("check counter.m --end 'x == 2'", 0), json!({"states": 3, "dead_ends": 1}));
    assert_eq!(each(&desk.json("sweep counter.m --const TOP=2..4", 0)["runs"], "/states"), json!([3, 4, 5]));
    desk.run("check lock.MURPHI", 0);
    desk.run("check lock.MURPHI --const EAGER=true --property exclusive --symmetry", 1).prints(&["enter("]);
}

#[test]
fn mistakes_name_their_place() {
    let desk = desk().file("wrong.m", "var x: 0..1;\nstartstate y := 0 end");
    desk.run("check wrong.m", 2).remarks(&["wrong.m:2:12: `y` is not declared", "2 | startstate y := 0 end"]);
    desk.run("check counter.m --const STEP=3", 4).remarks(&["counter.m:4:31: `x + STEP` is 3, outside the range 0..2"]);
    desk.run("check counter.m --const TOP", 2).remarks(&["NAME=VALUE"]);
    desk.run("check counter.m --const top=1", 2).remarks(&["no global constant `top`"]);
    desk.run("check two-phase:2 --const N=1", 2).remarks(&["--const is for Murphi models"]);
}

#[test]
fn reading_keeps_to_the_limits() {
    let rules = "rule x := 0 end;".repeat(20_000);
    let desk = desk()
        .file("long.m", format!("{COUNTER}{rules}"))
        .file("wide.txt", format!("{COUNTER} ruleset i: 0..999999 do rule end end"));
    desk.run("check long.m --memory 8MiB", 3).remarks(&["long.m", "memory budget while the file was being read"]);
    desk.run("check wide.txt --input-format murphi --memory 8MiB", 3).remarks(&["wide.txt", "memory budget"]);
    desk.run("check long.m --timeout 1ms", 3).remarks(&["long.m", "out of time while the file was being read"]);
}

#[test]
fn a_checkpoint_resumes_only_with_the_same_constants() {
    let desk = desk();
    desk.run("explore counter.m --const TOP=9 --max-states 4 --checkpoint saved", 3);
    desk.run("explore counter.m --const TOP=10 --checkpoint saved --resume", 2);
    has(&desk.json("explore counter.m --const TOP=9 --checkpoint saved --resume", 0), json!({"states": 10}));
}

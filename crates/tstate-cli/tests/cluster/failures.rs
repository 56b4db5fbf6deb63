//! A lost process ends the others with status 4, and with its rank.

use std::process::Command;

use crate::ranks::{Process, Site, report, wait_until};

/// A search that would outlast the test. Its first checkpoint shows that every rank has joined.
const ENDLESS: &str = "check two-phase:12 --quiet --checkpoint saved --checkpoint-every 200ms --peer-timeout 3s";

fn wait_for_the_search(site: &Site) {
    wait_until("the search is under way", || site.path("saved/tstate-checkpoint").exists());
}

fn signal(name: &str, pid: u32) -> bool {
    Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]).output().unwrap().status.success()
}

#[test]
fn a_killed_or_stopped_peer_ends_the_others() {
    for (count, victim, name, symptom) in
        [(2, 0, "KILL", "is gone"), (3, 1, "KILL", "is gone"), (3, 2, "STOP", "silent")]
    {
        let site = Site::new(count);
        let mut ranks = site.all(ENDLESS);
        wait_for_the_search(&site);
        let lost = ranks.remove(victim);
        assert!(signal(name, lost.child.id()));
        ranks.into_iter().for_each(|rank| rank.end().fails(4, &[&format!("error: rank {victim} "), symptom]));
        if name == "STOP" {
            assert!(signal("CONT", lost.child.id()));
            lost.end().fails(4, &["rank"]);
        }
    }
}

/// Rank 0 learns of the killed peer at once, but cannot wind down while it waits for the stopped one.
#[test]
fn a_process_that_cannot_wind_down_still_ends_its_json_and_its_page() {
    let site = Site::new(3);
    std::fs::write(site.path("page.html"), "an earlier verdict").unwrap();
    let mut ranks = site.all("sweep two-phase:2..12 --json --html page.html --peer-timeout 10m");
    wait_until("a long search is under way", || ranks[0].stderr().contains("progress:"));
    assert!(signal("STOP", ranks[2].child.id()) && signal("KILL", ranks[1].child.id()));
    let ended = ranks.remove(0).end();
    let json = ended.json();
    assert_eq!((ended.status, &json["runs"][0]["states"]), (Some(4), &56.into()));
    assert!(json["error"]["message"].as_str().unwrap().starts_with("rank 1 "), "{json}");
    assert!(std::fs::read_to_string(site.path("page.html")).unwrap().contains("The run failed"));
}

/// Only the first process finds the model on its standard input.
#[test]
fn a_child_that_cannot_start_says_why_at_once() {
    let site = Site::new(1);
    std::os::unix::fs::symlink("/dev/stdin", site.path("piped.aut")).unwrap();
    std::fs::write(site.path("model"), "des (0, 0, 1)").unwrap();
    let mut command = site.command("explore piped.aut --processes 2 --peer-timeout 10m");
    let ended = Process::start(command.stdin(std::fs::File::open(site.path("model")).unwrap())).end();
    ended.fails(4, &["rank 1 ended", "piped.aut:1: expected the header"]);
}

#[test]
fn a_missing_peer_is_named() {
    let site = Site::new(3);
    let ranks = [0, 2].map(|rank| site.rank(rank, ENDLESS));
    ranks.into_iter().for_each(|rank| rank.end().fails(4, &["rank 1 ", "did not join"]));
}

#[test]
fn a_wrong_secret_is_named() {
    let site = Site::new(2);
    std::fs::write(site.path("other"), "battery staple").unwrap();
    let ranks = [site.rank(0, ENDLESS), site.start(&format!("{ENDLESS} --hosts hosts --rank 1 --secret-file other"))];
    ranks.into_iter().for_each(|rank| rank.end().fails(4, &["rank 1", "another secret"]));
}

#[test]
fn a_signal_to_one_rank_stops_all_with_a_report() {
    let site = Site::new(3);
    let ranks = site.all(&format!("{ENDLESS} --json"));
    wait_for_the_search(&site);
    assert!(signal("TERM", ranks[2].child.id()));
    let ended = report(ranks);
    assert_eq!((ended.status, &ended.json()["stopped_by"]), (Some(3), &"cancelled".into()));
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_outlives_the_one_that_started_it() {
    fn children(parent: &Process) -> Vec<u32> {
        let is_child = |pid: &u32| status(*pid).contains(&format!("PPid:\t{}\n", parent.child.id()));
        let pids =
            std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.filter(is_child).collect()
    }
    fn status(pid: u32) -> String {
        std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default()
    }

    for (name, to_parent, exit) in [("TERM", true, Some(3)), ("KILL", true, None), ("STOP", false, Some(4))] {
        let site = Site::new(1);
        let parent = site.start(&format!("{ENDLESS} --processes 3"));
        wait_for_the_search(&site);
        let children = children(&parent);
        assert_eq!(children.len(), 2);
        assert!(signal(name, if to_parent { parent.child.id() } else { children[0] }));
        assert_eq!(parent.end().status, exit);
        let is_gone = |&pid: &u32| status(pid).is_empty() || status(pid).contains("zombie");
        wait_until("the children are gone", || children.iter().all(is_gone));
    }
}

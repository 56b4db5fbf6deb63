//! CMurphi's examples, against the answers in the corpus. The corpus has only the answers, so `TSTATE_CMURPHI` must name
//! a clone of `melver/cmurphi`.

use std::io::Write;
use std::process::Command;

use tstate::{Explorer, Verdict};
use tstate_murphi::Options;

/// A search of more states than this is not quick.
const MOST_STATES: u64 = 20_000;

#[test]
fn public_models_give_the_answers_of_cmurphi() {
    let table =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpus/murphi/expected.tsv"));
    let (Ok(table), Some(clone)) = (table, std::env::var_os("TSTATE_CMURPHI")) else {
        // Not `eprintln!`, whose output the test harness hides.
        _ = writeln!(std::io::stderr(), "skipped CMurphi's examples: they need the corpus and TSTATE_CMURPHI");
        return;
    };
    let mut searches = 0;
    for line in table.lines().skip(1) {
        let [_, commit, path, verdict, states, edges, classes] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("a row has seven cells: {line}");
        };
        let file =
            Command::new("git").arg("-C").arg(&clone).args(["show", &format!("{commit}:{path}")]).output().unwrap();
        assert!(file.status.success(), "{}", String::from_utf8_lossy(&file.stderr));
        // The compiler is slow in a build for tests.
        let murphi =
            Options::new().compile_after(u64::MAX).parse(path, &file.stdout).unwrap_or_else(|error| panic!("{error}"));
        let model = murphi.model();
        let is_quick = |count: &str| count.parse().is_ok_and(|count: u64| count <= MOST_STATES);
        let mut search = |explorer: Explorer<_>| {
            // The table's verdicts leave deadlocks out.
            let report = explorer.keep_going().max_states(MOST_STATES).run().unwrap_or_else(|error| panic!("{error}"));
            let mut violated = report.properties().iter().filter(|it| it.verdict() == Verdict::Violated);
            let is_violated = violated.any(|it| it.name() != "never-stuck");
            assert_eq!(is_violated, verdict == "violated", "{path}: {report}");
            searches += 1;
            [report.states(), report.edges()].map(|count| count.to_string())
        };
        if verdict == "violated" {
            // Far beyond its violation, a model may leave a range.
            search(Explorer::new(&model).max_depth(100));
        } else if is_quick(states) {
            assert_eq!(search(Explorer::new(&model)), [states, edges], "{path}");
        }
        if classes != states && is_quick(classes) {
            assert_eq!(search(Explorer::new(&model).symmetry())[0], classes, "{path}");
        }
    }
    assert!(searches > 0, "the table has no quick row");
}
